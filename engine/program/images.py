"""Programs of images: one for each form of input, run on one sample or on many."""

import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from ...core.addresses import Constants, address_of
from ...core.containers import Container
from ...core.mask_container import MaskContainer
from ...core.open_numbers import Held
from ...core.pixels import Memory, dense_size, device_of
from ...core.tensor_image import image_class
from ..destinations import Destination, form_number
from ..evaluation import watch
from ..tagged import TaggedArray
from . import jobs, rows
from .running import Program, Run
from .stand_ins import MEMORY_NUMBERS, Outside, container_like, memory_with, numbers_of
from .tracer import Tracer
from .writing import written

COMPANION, FIRST_IMAGE = 1, 2
"""The handles of an object that the body's own calls to Python may use, and of the first sample's first image."""
MOST_FORMS = 64
_DEVICE = 4
"""Its place in `form_of_image`."""
_MOST_OFFERED = 1 << 23
"""Bytes. Beside the work on a larger result, asking for its room takes no time."""
_FIRST_TARGET, _IMAGE_SIZE = 8 * (rows.start_of(0) + rows.TARGET_FORM), 8 * rows.WORDS
_pack_target = struct.Struct(f"={rows.JOB - rows.TARGET_FORM}q").pack_into
_NO_MEMORY = (0,) * (MEMORY_NUMBERS - 2)

Body = Callable[[Tracer, list[TaggedArray], Any], tuple[list[TaggedArray], Any]]
"""Given stand-ins for the images and the call's settings, it gives the new images and anything else worth keeping."""


def can_be_traced(image: TaggedArray) -> bool:
    pixels = image.pixels
    return bool(pixels.height and pixels.width and pixels.channels and all(pixels.batch))


def form_of_image(image: TaggedArray) -> tuple[Any, ...]:
    """All that traced code can tell of it."""
    pixels: Any = image.pixels
    if type(pixels) is not Memory:
        return pixels.dtype, pixels.channels, pixels.batch, image.container.form, device_of(pixels)
    own = pixels.container is image.container or (pixels.container and pixels.container.form)
    return pixels.dtype, pixels.channels, pixels.batch, image.container.form, pixels.device, own


def _numbers(image: TaggedArray) -> tuple[int, ...]:
    pixels = image.pixels
    return numbers_of(pixels) if type(pixels) is Memory else (pixels.height, pixels.width, *_NO_MEMORY)


class _Offer(NamedTuple):
    """Room for a result that is like the last ones, so that the program need not call out for it."""

    allocate: Callable[[], tuple[Any, int, int]]
    container: Container | None
    """None for the input's own. That of a marked mask is without the mark, which is the input's."""
    before: Any
    after: tuple[int, ...]
    """The target's words on either side of its origin and row table."""
    offsets: Constants | None

    def make(self, row: memoryview, place: int) -> Any:
        """A new object for the image at that place, which the row is told of."""
        value, origin, row_table = self.allocate()
        _pack_target(row, _FIRST_TARGET + place * _IMAGE_SIZE, *self.before, origin, row_table, *self.after)
        return value

    def finished(self, value: Any, given: Container) -> Any:
        if self.container is None:
            return given.finished(value)
        return (given.around(self.container) if type(given) is MaskContainer else self.container).finished(value)


def _offer_like(memory: Memory, container: Container, given: Container, result: Any) -> _Offer | None:
    """For a result in `container`, of an input in `given`."""
    if memory.device is not None or dense_size(memory) > _MOST_OFFERED or (container.mode and not memory.row_table):
        return None
    other = None
    if container is not given:
        other = container.inner if type(container) is MaskContainer else container
        if other.like is not None or (type(container) is MaskContainer) != (type(given) is MaskContainer):
            return None
    return _Offer(container.allocator(memory), other, result, numbers_of(memory)[4:], memory.image_offsets)


class _ImageProgram(Program):
    """While all images of its form have had one size, that is a constant, which saves most of the arithmetic."""

    def __init__(self, owner: "ImagePrograms", forms: Sequence[Any], sizes: Any, kind: Any, settings: Any) -> None:
        super().__init__(self._trace, owner.rules)
        count, devices = len(forms), [form[_DEVICE] for form in forms]
        self.steps, self.count, self.sizes, self.kind, self.settings = owner.body, count, sizes, kind, settings
        self.devices = devices if kind and devices.count(None) < count else None
        """Those of its images, if it writes any on a GPU."""
        self.row = struct.Struct("=8x" + f"{MEMORY_NUMBERS}q{8 * (rows.WORDS - MEMORY_NUMBERS)}x" * count)
        self.offers: list[_Offer | None] = [None] * count
        self.last_results: list[Any] = [None] * count

    def row_of(self, run: Run) -> tuple[memoryview, int]:
        """Memory for one sample's row, and its address."""
        run.row = (array := np.empty(self.row.size // 8, np.int64)).data, address_of(array)
        return run.row

    def results_on_gpu(self, run: Run, table: np.ndarray, objects: list[Any], generator: Any) -> list[Any]:
        """As `run.results` for the rows of `table`. The GPU's passes are launched, or wait in its queue."""
        from .gpu_workspace import collecting_passes  # imports the CUDA packages

        with collecting_passes(table, self.devices or (), objects):
            return run.results(address_of(table), table.strides[0], len(table), objects, generator)

    def learn(self, place: int, image: TaggedArray, room: tuple[Memory, Container] | None) -> None:
        """Once two results in a row have had to ask for the same room, the next ones get it beforehand."""
        result = room and (form_number(*room), room[0].height, room[0].width)
        repeats, self.last_results[place] = result == self.last_results[place], result
        self.offers[place] = _offer_like(*room, image.container, result) if room and repeats else None

    def _stand_in(self, tracer: Tracer, place: int) -> TaggedArray:
        handle = tracer.sample * self.count + (FIRST_IMAGE + place)
        image: Any = tracer.objects[handle.value]
        numbers = [tracer.input(rows.start_of(place) + rows.SOURCE + i) for i in range(MEMORY_NUMBERS)]
        numbers[:2] = self.sizes[place] if self.sizes else numbers[:2]
        container, real = container_like(image.container, Held(handle, "container")), Held(handle, "pixels")
        if type(image.pixels) is not Memory:
            return TaggedArray(Outside(image.pixels, device_of(image.pixels), numbers[:2], real), container)
        memory: Any = memory_with(numbers, image.pixels, image.pixels.device)
        memory.container = container_like(image.pixels.container, Held(handle, "pixels.container"))
        memory.stands_for = real
        return TaggedArray(memory, container)

    def _trace(self, tracer: Tracer) -> Any:
        images, rest = self.steps(tracer, [self._stand_in(tracer, i) for i in range(self.count)], self.settings)
        with tracer.carrying([rest]) as kept:
            return tuple(images if self.kind is None else written(tracer, images, self.kind)), kept[0]


class _Entries(list[Any]):
    """The objects of a run on many images. An image's tagged array is made only if Python needs it, which is rare."""

    entry: Callable[[int], TaggedArray]

    def __getitem__(self, handle: Any) -> Any:
        held = super().__getitem__(handle)
        return self.entry(handle - FIRST_IMAGE) if held is None and handle >= FIRST_IMAGE else held


class ImagePrograms:
    """The programs of one body. `settings` is all else that the body depends on, and must have a hash."""

    def __init__(self, body: Body, rules: Any) -> None:
        self.body, self.rules = body, rules
        self.programs: dict[Any, _ImageProgram] = {}

    def _program(self, forms: tuple[Any, ...], sizes: Any, destination: Any, settings: Any) -> _ImageProgram:
        kind = destination and type(destination)
        key = forms, kind, settings, torch.get_default_dtype(), image_class()
        program = self.programs.get(key)
        if program is None or (program.sizes is not None and program.sizes != sizes):
            if len(self.programs) >= MOST_FORMS:
                self.programs.clear()
            program = self.programs[key] = _ImageProgram(self, forms, None if program else sizes, kind, settings)
        return program

    def run(
        self, images: list[TaggedArray], destination: Destination | None, settings: Any, companion: Any, generator: Any
    ) -> tuple[list[Any], Any]:
        """One sample's results, and whatever else the body gives. Without a destination, the results stay lazy."""
        numbers = list(map(_numbers, images))
        program = self._program(tuple(map(form_of_image, images)), [n[:2] for n in numbers], destination, settings)
        run, objects = program.take_run(), [destination, companion, *images]
        row, address = run.row or program.row_of(run)
        program.row.pack_into(row, 0, *sum(numbers, ()))
        learns = type(destination) is Destination and not program.devices and watch.on_call is None
        offers = list(program.offers) if learns else []
        offered = [offer and offer.make(row, place) for place, offer in enumerate(offers)]
        objects.append(offered)
        if destination is not None:
            destination.expect(None)
        if program.devices:
            ((results, rest),) = program.results_on_gpu(run, np.asarray(row).reshape(1, -1), objects, generator)
        else:
            ((results, rest),) = run.results(address, program.row.size, 1, objects, generator)
        results = list(results)
        for place, result in enumerate(results):
            if result is None and destination is not None:
                words = row[rows.start_of(place) : rows.start_of(place + 1)]
                if words[rows.OUTSIDE] and destination.waits:
                    run.give_up_room()
                    destination.soon(functools.partial(jobs.run_one, words.tolist(), objects, destination, place))
                elif words[rows.JOB]:
                    jobs.run_one(words, objects, destination, place)
                if learns and (room := destination.rooms.get((0, place))) is None:
                    results[place] = offers[place].finished(offered[place], images[place].container)  # type: ignore[union-attr]
                    continue
                if learns:
                    program.learn(place, images[place], room)
                results[place] = destination.result(0, place)
            elif destination is not None:
                results[place] = destination.taken(result, place)
        if destination is not None:
            destination.advance(len(results))
        run.put_back()
        return results, rest

    def run_each(
        self, images: Sequence[TaggedArray], destination: Destination, settings: Any, generator: Any
    ) -> list[Any]:
        """The result for each of some images of one form, each being a sample."""
        numbers = np.array(list(map(_numbers, images)), np.int64)
        return self._run_table(numbers, [destination, None, *images], settings, generator)

    def run_described(
        self, numbers: np.ndarray, entry: Callable[[int], TaggedArray], destination: Destination, *rest: Any
    ) -> list[Any]:
        """As `run_each`, given the `numbers_of` each image's memory. `entry` tags the image with that index."""
        objects = _Entries([destination, None, entry(0), *[None] * (len(numbers) - 1)])
        objects.entry = entry
        return self._run_table(numbers, objects, *rest)

    def _run_table(self, numbers: np.ndarray, objects: list[Any], settings: Any, generator: Any) -> list[Any]:
        destination, sizes, table = objects[0], numbers[:, :2], np.zeros((len(numbers), rows.start_of(1)), np.int64)
        size = [tuple(sizes[0].tolist())] if (sizes == sizes[0]).all() else None
        program = self._program((form_of_image(objects[FIRST_IMAGE]),), size, destination, settings)
        run, table[:, 1 : 1 + MEMORY_NUMBERS] = program.take_run(), numbers
        destination.expect(table[:, 1 + rows.TARGET_FORM : 1 + rows.JOB])
        if program.devices:
            results = program.results_on_gpu(run, table, objects, generator)
        else:
            results = run.results(address_of(table), table.strides[0], len(table), objects, generator)
            if destination.waits:
                run.give_up_room()
            jobs.run_all(table[:, 1:], objects, destination)
        run.put_back()
        return destination.results([images[0] for images, _ in results])
