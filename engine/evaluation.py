"""Running a chain of primitives: one compiled call from the source's memory to the result's."""

import itertools
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, cast

import torch

from ..core.arithmetic.borders import REFLECT, SYMMETRIC
from ..core.containers import Container, tensor_container
from ..core.in_torch import IN_TORCH, InTorch
from ..core.open_numbers import tracing
from ..core.pixels import Memory, Pixels, check_fits_memory, dense, dense_size, device_of, with_huge_pages
from ..core.switches import switched
from ..cpu_kernels import stage
from .cpu.direct import MAY_BE_DIRECT, lower_directly
from .cpu.threads import SAMPLES_PER_THREAD, run_rows
from .cpu.transfers import lower_read, strides_of, writer
from .gpu import handover, queue
from .primitives.paste import Paste, lower_paste
from .primitives.patches import Flatten, unflattened
from .primitives.primitive import LOWERINGS, Region, Stages
from .primitives.windows import Window, is_view
from .torch_ops import running

_MOST_STAGES = 256  # each is a frame on the machine's stack
_FEW_STAGES = 12
_MAY_BE_LAST = Flatten, *MAY_BE_DIRECT
_MOST_UNCHECKED = 1 << 23  # bytes of a result
_ALIGNMENT = 16  # a GPU's widest load


class _Watch(threading.local):
    on_call: Callable[[Pixels, Stages, Region], None] | None = None
    """Told of each compiled call in this thread: what it makes, its stages, and the region that it reads."""
    on_job: Callable[[Pixels, Memory, Stages], None] | None = None
    """While `on_call` is set, also told which memory each call fills."""
    on_read: Callable[[str], None] | None = None
    """Told what looks at pixels, or works on them, outside the kernels."""


watch = _Watch()


@contextmanager
def unwatched() -> Iterator[None]:
    """For calls that are no work of the pipeline's, such as those that only load kernels."""
    with switched(watch, "on_call", None), switched(tracing, "tracer", None):
        yield


def note_reading(reader: str) -> None:
    """Call this before pixels go to code that is no kernel: a plan can replay only kernels."""
    if watch.on_read is not None:
        watch.on_read(reader)


def reads_upwards(pixels: Pixels) -> bool:
    """A filter that is read upwards asks for its own rows twice, and along a chain that cost would multiply."""
    return type(pixels) is Window and (pixels.y_step < 0 or pixels.border in (REFLECT, SYMMETRIC))


def lower_write(pixels: Pixels, out: Memory, stages: Stages, batch_size: int = 1) -> tuple[Region, Any]:
    """Add the last stages of a job. Gives the region that they read, and of which pixels: None if they are all.

    About `batch_size` results like this one are written before any is read.
    """
    if type(node := pixels.exposed(*_MAY_BE_LAST)) is Flatten:
        out, node = unflattened(node, out), node.source
    region = 0, 0, out.height, out.width
    while type(node) is Window and node.only_crops:
        region, node = LOWERINGS[Window](node, region, stages), node.source.exposed(*MAY_BE_DIRECT)
    direct = type(node) in MAY_BE_DIRECT and lower_directly(node, region, out, True)
    if not direct and type(node) is Paste and out.pixel_stride == out.dtype.itemsize:
        region, node = lower_paste(node, region, stages, out), node.source.exposed(*MAY_BE_DIRECT)
        direct = type(node) in MAY_BE_DIRECT and lower_directly(node, region, out, not stages)
    if direct:
        stages.append(direct[0])
        return direct[1], None
    write, fields, source = writer(node, out, batch_size)
    stages.append(write(out.channels, out.height, out.width, *strides_of(out), *fields))
    return region, source


def lower_chain(source: Any, region: Region, stages: Stages) -> tuple[Region, Memory]:
    """Add the stages that make a region of `source`. Gives the region and the memory that they read."""
    while type(source) is not Memory:
        if len(stages) < _FEW_STAGES or (len(stages) < _MOST_STAGES and not reads_upwards(source)):
            region, source = LOWERINGS[type(source)](source, region, stages), source.source
        else:
            source = in_memory(source)
    lower_read(source, region, stages)
    return region, source


def run_job(job: bytes | int, rows: int, samples: int, buffers: object) -> None:
    """`samples` is how many it reads and writes, which decides how many threads it gets."""
    if samples < 2 * SAMPLES_PER_THREAD:
        stage.run(job, 0, rows)
    else:
        run_rows(job, rows, samples, buffers)


def _note_gpu_job(pixels: Pixels, out: Memory) -> None:
    if watch.on_call is not None and watch.on_job is not None:
        watch.on_job(pixels, out, [])


def compute_into(pixels: Pixels, out: Memory) -> None:
    if not (out.height and out.width and out.channels) or 0 in out.batch:
        return
    if out.device is not None:
        on_gpu = pixels if device_of(pixels) == out.device else uploaded([(pixels, out.container)], out.device)[0]
        _note_gpu_job(on_gpu, out)
        queue.run([(on_gpu, out)])
    else:
        _compute_on_host(pixels if device_of(pixels) is None else downloaded(pixels, out.container), out)


def _compute_on_host(pixels: Pixels, out: Memory) -> None:
    """`out` is not empty."""
    stages: Stages = []
    region, source = lower_write(pixels, out, stages)
    if source is not None:
        region, source = lower_chain(source, region, stages)
    stages.reverse()
    if watch.on_call is not None:
        watch.on_call(pixels, stages, region)
        if watch.on_job is not None:
            watch.on_job(pixels, out, stages)
    rows = out.height * math.prod(out.batch) if out.batch else out.height
    samples = out.channels * (out.width + region[2] * region[3] // out.height) * rows
    run_job(stage.job(stages), rows, samples, (pixels, source, out))


def room_for(pixels: Pixels, container: Container) -> Memory:
    """On the device that makes `pixels`, if the container can be there."""
    return _room_on(device_of(pixels), pixels, container)


def _room_on(device: int | None, pixels: Pixels, container: Container) -> Memory:
    if device is not None and container.tensors is not None:
        if device == IN_TORCH:
            raise running.no_room()
        return handover.room_on(device, pixels, container.tensors)
    size = pixels.channels * pixels.height * pixels.width * pixels.dtype.itemsize
    if pixels.batch or size > _MOST_UNCHECKED:
        shape = container.layout.shape_of(pixels)
        check_fits_memory(size * math.prod(pixels.batch), f"a {pixels.dtype} result of shape {shape}")
        return with_huge_pages(container.allocate(pixels), size * math.prod(pixels.batch))
    return container.allocate(pixels)


def _computed(pixels: Pixels, container: Container, device: int | None = None) -> Memory:
    out = _room_on(device, pixels, container)
    compute_into(pixels, out)
    return out


def in_memory(pixels: Pixels) -> Memory:
    """`pixels` themselves if they are in memory, else computed into planes. The torch back end gives `InTorch`."""
    if type(pixels) is Memory:
        return pixels
    if (device := device_of(pixels)) == IN_TORCH:
        return cast(Memory, pixels if type(pixels) is InTorch else InTorch(running.computed(pixels)))
    out = _room_on(device, pixels, tensor_container(torch.Tensor, len(pixels.batch) + 3))
    if out.device is None:
        compute_into(pixels, out)
    else:
        _note_gpu_job(pixels, out)
        queue.run_soon((pixels, out))
    return out


def _interleaved(like: Container | None) -> bool:
    """Pixels travel in the order that the caller has them in, which makes the host's part a plain copy."""
    return like is not None and (like.channels_last or like.layout.letters.endswith("C"))


def uploaded(images: Sequence[tuple[Pixels, Container | None]], device: int) -> list[Memory]:
    """Pixels, each with a container that it is like, in that GPU's memory. They are from one place, and go as one."""
    if device == IN_TORCH:
        raise running.no_room()
    sizes = [dense_size(pixels) for pixels, _ in images]
    starts = [0, *itertools.accumulate(-(-size // _ALIGNMENT) * _ALIGNMENT for size in sizes)]
    holding = device_of(images[0][0])

    def laid_out(block: torch.Tensor, place: int | None) -> list[Memory]:
        origins = (block.data_ptr() + start for start in starts)
        return [dense(pixels, block, next(origins), _interleaved(like), place) for pixels, like in images]

    staging = handover.block_on(holding, starts[-1])
    for (pixels, _), staged in zip(images, laid_out(staging, holding), strict=True):
        with unwatched() if type(pixels) is Memory else nullcontext():  # a plain copy is a part of the upload
            compute_into(pixels, staged)
    return laid_out(handover.copied_to(device, staging), device)


def downloaded(pixels: Pixels, like: Container | None) -> Memory:
    """`pixels`, made on their GPU, in the host's memory. This alone waits for the GPU."""
    if device_of(pixels) == IN_TORCH:
        return running.on_host(pixels)
    note_reading("a copy from the GPU")
    device, interleaved = device_of(pixels), _interleaved(like)
    block = handover.block_on(device, dense_size(pixels))
    compute_into(pixels, dense(pixels, block, block.data_ptr(), interleaved, device))
    block = block.cpu()
    return dense(pixels, block, block.data_ptr(), interleaved, None)


def in_container(pixels: Pixels, container: Container) -> Memory:
    """As `in_memory`, but laid out so that crops can be views, where the container has those."""
    if type(pixels) is Memory or container.mode is not None or device_of(pixels) is not None:
        return in_memory(pixels)
    memory = _computed(pixels, container)
    memory.value = container.wrap(memory)
    return memory


def _shared(pixels: Any, container: Container) -> Any:
    """For memory, or a view of it."""
    if type(pixels) is Memory:
        shared = container.share(pixels, None)
    else:
        rows, columns = slice(pixels.top, pixels.top + pixels.height), slice(pixels.left, pixels.left + pixels.width)
        shared = container.share(pixels.source, (rows, columns))
    if shared is not None and queue.state.waiting:
        queue.run()
    return shared


def deliver(pixels: Pixels, container: Container) -> Any:
    """The caller's object. An input that is unchanged, or only cropped, is shared where the container can do that."""
    may_share = type(pixels) is Memory or (type(pixels) is Window and type(pixels.source) is Memory and is_view(pixels))
    if may_share and (shared := _shared(pixels, container)) is not None:
        return shared
    device, size = device_of(pixels), pixels.channels * pixels.height * pixels.width * pixels.dtype.itemsize
    if device is None and 0 < size <= _MOST_UNCHECKED and not pixels.batch:  # the usual case, with nothing to decide
        _compute_on_host(pixels, out := container.allocate(pixels))
        return container.wrap(out)
    if device == IN_TORCH and container.tensors is not None:
        return running.delivered(pixels, container)
    return container.wrap(_computed(pixels, container, device))
