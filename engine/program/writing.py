"""The last part of a trace: getting room for each result, and lowering its chain to a job or to a GPU's passes."""

import functools
import math
from typing import Any

from ...core.containers import Container
from ...core.open_numbers import Held, in_python
from ...core.packing import joined
from ...core.pixels import Memory, Pixels, dense, device_of, shape_only
from ...cpu_kernels import stage
from ..cpu.transfers import lower_read
from ..destinations import Destination, form_number
from ..evaluation import lower_write
from ..primitives.primitive import LOWERINGS, Region, Stages
from ..primitives.windows import Window, is_view
from ..tagged import TaggedArray
from . import rows
from .sealing import MOST_COST, Sealed, cost_of
from .stand_ins import MEMORY_NUMBERS, Outside, memory_with, numbers_of
from .tracer import Tracer

DESTINATION = 0
"""The handle of a run's destination."""


def written(tracer: Tracer, images: list[TaggedArray], kind: type[Destination]) -> list[Any]:
    """For each image: None if the program writes it to the destination, or else itself, for Python to finish."""
    with tracer.carrying([0, *images]) as state:
        for place in range(len(images)):
            image, state[0], state[1 + place] = state[1 + place], place, None
            if _is_left_to_python(image, kind):
                state[1 + place] = image
            elif device_of(image.pixels) is None:
                _write(tracer, image.container, image.pixels, place, kind.usual_batch_size)
            else:
                from .gpu_writing import write_passes  # imports the CUDA packages

                state[1 + place] = write_passes(tracer, image, place, functools.partial(_target, tracer, place))
        return state[1:]


def _is_left_to_python(image: TaggedArray, kind: type[Destination]) -> bool:
    if cost_of(image.pixels) > MOST_COST:
        return True
    if not kind.shares:
        return image.container.mode == "1"  # a batch holds it as bool
    if device_of(image.pixels) is not None and image.container.tensors is None:
        return True  # it is computed as it is downloaded
    pixels = image.pixels.exposed(Memory, Window)
    if is_view(pixels) and image.container.mode is None:
        pixels = pixels.source.exposed(Memory)
    return type(pixels) is Memory and image.container.may_share(pixels)


@in_python
def _room(destination: Any, sample: Any, place: int, like: Pixels, container: Container, device: int | None) -> Any:
    like = like if device is None else dense(like, None, 0, False, device)
    return numbers_of(destination.room(sample, place, like, container))[2:]


def _target(tracer: Tracer, place: int, container: Container, pixels: Pixels) -> Memory:
    start, size = rows.start_of(place), (pixels.height, pixels.width)
    form, height, width, *numbers = (tracer.input(start + rows.TARGET_FORM + i) for i in range(1 + MEMORY_NUMBERS))
    if not (form == form_number(pixels, container)) & (height == size[0]) & (width == size[1]):
        numbers = _room(Held(DESTINATION), tracer.sample, place, shape_only(pixels), container, device_of(pixels))
    return memory_with((*size, *numbers), pixels)


def _write(tracer: Tracer, container: Container, pixels: Pixels, place: int, batch_size: int) -> None:
    def note(word: int, *numbers: Any) -> None:
        for offset, number in enumerate(numbers, rows.start_of(place) + word):
            tracer.store(tracer.row, 8 * offset, number)

    stages: Stages = []

    def flush() -> Any:
        """Each stage goes just before the one that pulls from it, so the job ends up in running order."""
        address = tracer.written(joined(stages[::-1]), high=True)
        stages.clear()
        return address

    images = math.prod(pixels.batch)
    pixels, out = tracer.join("writing", pixels, _target(tracer, place, container, pixels))
    note(rows.ROWS, images * out.height, tracer.reserved(0, high=True), images * out.channels * out.height * out.width)
    region: Region
    region, node = lower_write(pixels, out, stages, batch_size)
    while node is not None and type(node) is not Memory and type(node) is not Outside:
        if type(node) is Sealed:
            flush()
            node, region = tracer.join("lowering", node, region)
            node = node.opened()
        else:
            region, node = LOWERINGS[type(node)](node, region, stages), node.source
    note(rows.READ, images * (node or out).channels * region[2] * region[3])
    if type(node) is Outside:
        note(rows.OUTSIDE, node.stands_for.handle, *region)
        note(rows.JOB, flush())
        return
    if type(node) is Memory:
        lower_read(node, region, stages)
    note(rows.OUTSIDE, 0, *region)
    end = tracer.load(tracer.row, 8 * (rows.start_of(place) + rows.END), 0)
    size = end - flush() + stage.Job.packing.size
    note(rows.JOB, tracer.written(joined([stage.pack_head(size)]), high=True))
