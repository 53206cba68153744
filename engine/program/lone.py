"""Running a program on a sample that is one image. It is the commonest call, which counts microseconds."""

import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from torch import get_default_dtype

from ...core.addresses import address_of
from ...core.pixels import Memory
from ...core.tensor_image import image_class
from ...cpu_kernels import stage
from ..cpu.threads import SAMPLES_PER_THREAD
from ..destinations import Destination
from ..evaluation import watch
from ..tagged import TaggedArray
from ..user_kernels import may_have_kernels
from . import jobs
from .images import MOST_FORMS, ImagePrograms, form_of_image
from .rows import JOB, OUTSIDE, READ, ROWS, SOURCE, TARGET, TARGET_FORM, WRITTEN, start_of
from .running import Run
from .stand_ins import MEMORY_NUMBERS, ORIGIN, numbers_of

_pack_numbers = struct.Struct(f"={MEMORY_NUMBERS}q").pack_into
_ROW_SIZE, _TARGET_ORIGIN, _TARGET_TABLE = 8 * start_of(1), TARGET + ORIGIN, TARGET + ORIGIN + 1


class _Call:
    """All that one call changes. It serves call after call, on images of one form."""

    __slots__ = ("address", "destination", "offer", "program", "run", "size", "words")

    def __init__(self, program: Any) -> None:
        self.program, self.run, self.destination = program, Run(program), Destination()
        self.size = program.sizes and program.sizes[0]
        """The only one that its program takes, if any."""
        row = np.zeros(start_of(1), np.int64)
        self.words, self.address = row.data[start_of(0) :], address_of(row)
        self.offer: Any = None
        """The one that the row describes."""

    def describe(self, offer: Any) -> None:
        self.offer = offer
        self.words[TARGET_FORM] = 0 if offer is None else offer.before[0]
        if offer is not None:
            _pack_numbers(self.words, 8 * TARGET, *offer.before[1:], 0, 0, *offer.after)


class LoneImages:
    """`why_untraceable` is asked once for each form of image in the host's memory, and else on every call."""

    def __init__(self, programs: ImagePrograms, settings: Any, why_untraceable: Callable[[TaggedArray], Any]) -> None:
        self.programs, self.settings, self.why_untraceable = programs, settings, why_untraceable
        self.idle: dict[Any, list[_Call]] = {}

    def result_for(self, image: TaggedArray, generator: Any) -> Any:
        """The caller's result for an image that has just been tagged. None if no program can take it."""
        pixels, container = image.pixels, image.container
        if type(pixels) is not Memory or pixels.device is not None or watch.on_call is not None:
            return self._as_any_sample(image, generator)
        form, size = (pixels.dtype, pixels.channels, pixels.batch, container.form), (pixels.height, pixels.width)
        try:
            call = (idle := self.idle[form, get_default_dtype(), image_class()]).pop()
        except LookupError:
            call = None
        if call is None or (call.size or size) != size or 0 in size:
            if may_have_kernels(container.kind) or self.why_untraceable(image):
                return self._as_any_sample(image, generator)
            if len(self.idle) >= MOST_FORMS:
                self.idle.clear()
            idle = self.idle.setdefault((form, get_default_dtype(), image_class()), [])
            call = _Call(self.programs._program((form_of_image(image),), [size], Destination(), self.settings))

        words, destination, offer = call.words, call.destination, call.program.offers[0]
        _pack_numbers(words, 8 * SOURCE, *numbers_of(pixels))
        if offer is not call.offer:
            call.describe(offer)
        target = None
        if offer is not None:
            target, words[_TARGET_ORIGIN], words[_TARGET_TABLE] = offer.allocate()
        objects = [destination, None, image, target]
        result = call.run.results(call.address, _ROW_SIZE, 1, objects, generator)[0][0][0]
        if result is not None:
            if offer is not None and words[_TARGET_TABLE]:  # Pillow clears its images, so an unused one takes time
                call.program.learn(0, image, None)
            result = destination.taken(result)
        else:
            if words[OUTSIDE] or words[WRITTEN] + words[READ] >= SAMPLES_PER_THREAD:
                jobs.run_one(words, objects, destination, 0)
            else:  # the same, without the calls that a small image would notice
                stage.run(words[JOB], 0, words[ROWS])
            if destination.rooms:
                call.program.learn(0, image, destination.rooms[0, 0])
                result = destination.result(0, 0)
            else:
                result = offer.finished(target, container)
        objects.clear()
        idle.append(call)
        return result

    def _as_any_sample(self, image: TaggedArray, generator: Any) -> Any:
        if self.why_untraceable(image):
            return None
        return self.programs.run([image], Destination(), self.settings, None, generator)[0][0]
