"""Running a chain of primitives: one compiled call from the source's memory to the result's."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from ..core.arithmetic.borders import REFLECT, SYMMETRIC
from ..core.containers import Container, tensor_container
from ..core.pixels import Memory, Pixels, check_fits_memory, with_huge_pages
from ..cpu_kernels import stage
from .direct import MAY_BE_DIRECT, lower_directly
from .paste import Paste, lower_paste
from .primitive import LOWERINGS, Region, Stages
from .threads import SAMPLES_PER_THREAD, run_rows
from .transfers import lower_read, strides_of, writer
from .windows import Window

_MOST_STAGES = 256  # each is a frame on the machine's stack
FEW_STAGES = 12


class _Watch(threading.local):
    on_call: Callable[[Pixels, Stages, Region], None] | None = None
    """Told of each compiled call in this thread: what it makes, its stages, and the region that it reads."""


watch = _Watch()


@contextmanager
def unwatched() -> Iterator[None]:
    """For calls that only load kernels."""
    watcher, watch.on_call = watch.on_call, None
    try:
        yield
    finally:
        watch.on_call = watcher


def _reads_upwards(pixels: Pixels) -> bool:
    """A filter that is read upwards asks for its own rows twice, and along a chain that cost would multiply."""
    return type(pixels) is Window and (pixels.y_step < 0 or pixels.border in (REFLECT, SYMMETRIC))


def lowered(pixels: Pixels, out: Memory) -> tuple[Stages, Region, Memory]:
    """The stages that fill `out`, in running order; and the region and the memory that they read."""
    stages: Stages = []
    region, node = (0, 0, out.height, out.width), pixels
    while type(node) is Window and node.only_crops:
        region, node = LOWERINGS[Window](node, region, stages), node.source
    if type(node) is Paste and out.pixel_stride == out.dtype.itemsize:
        region, node = lower_paste(node, region, stages, out), node.source
    if type(node) in MAY_BE_DIRECT and (direct := lower_directly(node, region, out)):
        return [direct[0], *reversed(stages)], direct[1], direct[2]
    write, fields, source = writer(node, out)
    stages.append(write(out.channels, out.height, out.width, *strides_of(out), *fields))
    while type(source) is not Memory:
        if len(stages) < FEW_STAGES or (len(stages) < _MOST_STAGES and not _reads_upwards(source)):
            region, source = LOWERINGS[type(source)](source, region, stages), source.source
        else:
            source = in_memory(source)
    lower_read(source, region, stages)
    stages.reverse()
    return stages, region, source


def compute_into(pixels: Pixels, out: Memory) -> None:
    rows = out.height * math.prod(out.batch) if out.batch else out.height
    if not (rows and out.width and out.channels):
        return
    stages, region, source = lowered(pixels, out)
    if watch.on_call is not None:
        watch.on_call(pixels, stages, region)
    samples = out.channels * (out.width + region[2] * region[3] // out.height) * rows
    if samples < 2 * SAMPLES_PER_THREAD:
        stage.run(stage.program(stages), 0, rows)
    else:
        run_rows(stage.program(stages), rows, samples, (pixels, source, out))


def room_for(pixels: Pixels, container: Container) -> Memory:
    size = pixels.channels * pixels.height * pixels.width * pixels.dtype.itemsize
    if pixels.batch or size > 1 << 23:
        shape = container.layout.shape_of(pixels)
        check_fits_memory(size * math.prod(pixels.batch), f"a {pixels.dtype} result of shape {shape}")
        return with_huge_pages(container.allocate(pixels), size * math.prod(pixels.batch))
    return container.allocate(pixels)


def _computed(pixels: Pixels, container: Container) -> Memory:
    out = room_for(pixels, container)
    compute_into(pixels, out)
    return out


def in_memory(pixels: Pixels) -> Memory:
    """`pixels` themselves if they are in memory, else computed into planes."""
    if type(pixels) is Memory:
        return pixels
    return _computed(pixels, tensor_container(torch.Tensor, len(pixels.batch) + 3))


def in_container(pixels: Pixels, container: Container) -> Memory:
    """As `in_memory`, but laid out so that crops can be views, where the container has those."""
    if type(pixels) is Memory or container.mode is not None:
        return in_memory(pixels)
    memory = _computed(pixels, container)
    memory.value = container.wrap(memory)
    return memory


def deliver(pixels: Pixels, container: Container) -> Any:
    """The caller's object. An input that is unchanged, or only cropped, is shared where the container can do that."""
    shared = None
    if type(pixels) is Memory:
        shared = container.share(pixels, None)
    elif type(pixels) is Window and type(pixels.source) is Memory and pixels.only_crops:
        rows, columns = slice(pixels.top, pixels.top + pixels.height), slice(pixels.left, pixels.left + pixels.width)
        shared = container.share(pixels.source, (rows, columns))
    return container.wrap(_computed(pixels, container)) if shared is None else shared
