"""Running a program on images that differ in nothing but their address, as a plan's do, or a dataset's arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ...core.addresses import address_of
from ...core.containers import Container
from ...core.pixels import Memory
from ...core.tensor_image import image_class
from ...cpu_kernels import stage
from ..border import memory_of, tag
from ..cpu.threads import SAMPLES_PER_THREAD
from ..destinations import Destination, form_number
from ..evaluation import watch
from ..tagged import TaggedArray
from . import jobs
from .images import FIRST_IMAGE, ImagePrograms, form_of_image
from .rows import JOB, OUTSIDE, READ, ROWS, SOURCE, TARGET, WRITTEN, start_of
from .running import Run
from .stand_ins import numbers_of

_SOURCE_ORIGIN, _TARGET_ORIGIN = SOURCE + 2, TARGET + 2
_ROW_SIZE = 8 * start_of(1)


class _Objects(list[Any]):
    """The objects of a run. The caller's image is tagged only if Python needs it, which is rare."""

    layout: str | None

    def __getitem__(self, handle: Any) -> Any:
        held = super().__getitem__(handle)
        return tag(held, self.layout) if handle == FIRST_IMAGE else held


class PinnedProgram:
    """The program for images like `image`, with its row filled in once for results that lie like `target`."""

    def __init__(
        self, programs: ImagePrograms, settings: Any, image: TaggedArray, target: TaggedArray, new: Callable[[], Any]
    ) -> None:
        """`new` makes the destination that takes any other result."""
        source, room = image.pixels, target.pixels
        assert type(source) is Memory
        assert type(room) is Memory
        self.program = programs._program((form_of_image(image),), [image._size()], new(), settings)
        self.layout, self.new, self.default_dtype = settings.layout, new, torch.get_default_dtype()
        self.row = 0, *numbers_of(source), form_number(room, target.container), *numbers_of(room)
        self.tables = source.image_offsets, room.image_offsets  # the row holds their addresses
        self.idle: list[tuple[Run, memoryview, int, _Objects, Destination]] = []

    def _new_state(self) -> tuple[Run, memoryview, int, _Objects, Destination]:
        row, objects = np.zeros(start_of(1), np.int64), _Objects([destination := self.new(), None])
        row[: len(self.row)], objects.layout = self.row, self.layout
        return Run(self.program), row.data[start_of(0) :], address_of(row), objects, destination

    def run(self, value: Any, origin: int, target: Any, target_origin: int, generator: Any) -> Any:
        """None once the result is in `target`, at that address. One that cannot go there is returned."""
        try:
            state = self.idle.pop()
        except IndexError:
            state = self._new_state()
        run, words, address, objects, destination = state
        words[_SOURCE_ORIGIN], words[_TARGET_ORIGIN] = origin, target_origin
        objects += value, target
        result = run.results(address, _ROW_SIZE, 1, objects, generator)[0][0][0]
        if result is None:
            if words[OUTSIDE] or words[WRITTEN] + words[READ] >= SAMPLES_PER_THREAD:
                jobs.run_one(words, objects, destination, 0)
            else:  # the same, without the calls that a small image would notice
                stage.run(words[JOB], 0, words[ROWS])
            result = destination.result(0, 0) if destination.rooms else None
        del objects[FIRST_IMAGE:]
        self.idle.append(state)
        return result


class AlikeArrays:
    """Pins a program while a pipeline's calls get arrays of one shape, and give results of one shape."""

    def __init__(self, programs: ImagePrograms, settings: Any) -> None:
        self.programs, self.settings = programs, settings
        self.last: Any = None
        """What the last array was like, and None or its pinned program with what makes and finishes a result."""

    def result_for(self, array: np.ndarray, generator: Any) -> Any:
        """None if the call must go the usual way, which tags and checks the array, and looks its program up."""
        last = self.last
        if last is None or last[1] is None or last[0] != _facts_of(array) or watch.on_call is not None:
            return None
        pinned, allocate, container = last[1]
        target, target_origin, _ = allocate()
        result = pinned.run(array, address_of(array), target, target_origin, generator)
        if result is None:
            return container.finished(target)
        if type(result) is TaggedArray:
            return result._deliver()
        self.last = pinned.program.offers[0] = None
        return result

    def note(self, array: np.ndarray, image: TaggedArray) -> None:
        """After a call that has gone the usual way."""
        facts, last = _facts_of(array), self.last
        self.last = facts, self._pinned(array, image) if last is not None and last[0] == facts else None

    def _pinned(self, array: np.ndarray, image: TaggedArray) -> tuple[PinnedProgram, Any, Container] | None:
        offer = self.programs._program((form_of_image(image),), [image._size()], Destination(), self.settings).offers[0]
        if offer is None or type(image.pixels) is not Memory or image.pixels.value is not array:  # a swapped copy
            return None
        if (container := offer.container or image.container).mode is not None:  # its rows have no one address
            return None
        target = TaggedArray(memory_of(offer.allocate()[0], container.layout.letters), container)
        return PinnedProgram(self.programs, self.settings, image, target, Destination), offer.allocate, container


def _facts_of(array: np.ndarray) -> tuple[Any, ...]:
    return array.shape, array.strides, array.dtype, torch.get_default_dtype(), image_class()
