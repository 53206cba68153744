"""Computing the results for many images straight into one stacked batch, in one compiled call for each thread."""

import copy
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from ..core.containers import ArrayContainer, Container, TensorContainer, tensor_container
from ..core.dtypes import BOOL
from ..core.layouts import layout_for
from ..core.mask_container import MaskContainer
from ..core.pixels import Constants, Memory, Pixels, dense_size, device_of
from ..core.recycling import recycled
from ..core.roles import MASK
from ..core.shared_memory import SharedBlock, in_worker
from ..cpu_kernels import stage
from .evaluation import compute_into, deliver, lowered, note_reading, room_for, watch
from .files.encoded import Encoded, encoded_source
from .files.image_file import decodings_told_to
from .gpu import handover, queue
from .primitive import Primitive, Region
from .routes import Route, Source, with_file_decoded
from .tagged import TaggedArray
from .threads import run_each, run_programs
from .values import cast


def _stacked_container(container: Container, plain: bool) -> Container:
    letters = "N" + container.layout.letters
    layout = layout_for(len(letters), letters, letters)
    if container.mode is not None and container.role is not MASK:
        raise TypeError("PIL images cannot be stacked into a batch; end the pipeline with ToImage or ToTensor")
    if plain:
        return TensorContainer(torch.Tensor, layout, False)
    if isinstance(container, MaskContainer):
        like = container.like._replace(layout=container.like.layout and letters)
        inner = ArrayContainer(layout) if container.mode else _stacked_container(container.inner, plain)
        return MaskContainer(inner, like)
    if isinstance(container, TensorContainer):
        return TensorContainer(container.kind, layout, False, container.like)
    return ArrayContainer(layout)


def _pixels_of(image: TaggedArray) -> Pixels:
    return cast(image.pixels, BOOL) if image.container.mode == "1" else image.pixels


def _entry(out: Memory, index: int) -> Memory:
    """One entry along the first axis."""
    assert out.image_offsets is not None
    entry = copy.copy(out)
    entry.batch, entry.image_offsets = out.batch[1:], Constants(out.image_offsets.values[index])
    return entry


def _batch_of(image: TaggedArray, count: int) -> Pixels:
    whole = Primitive(_pixels_of(image))
    whole.batch = (count, *whole.batch)
    return whole


def _room(whole: Pixels, container: Container, plain: bool) -> Memory:
    """A plain batch in a DataLoader's worker is on its way to another process."""
    if not (plain and in_worker() and (size := dense_size(whole))):
        return recycled(whole, container) or room_for(whole, container)
    assert isinstance(container, TensorContainer)
    tensor, twin = SharedBlock(size).views(container.layout.shape_of(whole), whole.dtype.torch)
    out = container.memory_of(twin, whole.dtype)
    out.value, out.owner = tensor, twin
    return out


def _form(image: TaggedArray) -> tuple[Any, ...]:
    return image.shape, image.layout, _pixels_of(image).dtype


class OpenStack:
    """A plain batch that is filled one image at a time, so that what an image is made from can go before the next."""

    def __init__(self, like: TaggedArray, count: int) -> None:
        self.form = _form(like)
        self.out = _room(_batch_of(like, count), _stacked_container(like.container, plain=True), plain=True)
        self.tensor: torch.Tensor = self.out.value

    def takes(self, image: TaggedArray) -> bool:
        return _form(image) == self.form

    def write(self, index: int, image: TaggedArray) -> None:
        if self.out.image_offsets is not None:
            compute_into(_pixels_of(image), _entry(self.out, index))


def _check_alike(images: Sequence[TaggedArray], place_of: Callable[[int], int]) -> None:
    first = images[0]
    for i, image in enumerate(images):
        if _form(image) != _form(first):
            raise ValueError(
                f"results must have one shape and dtype to be stacked, got {first.pixels.dtype} {first.shape} for "
                f"sample 0 and {image.pixels.dtype} {image.shape} for sample {place_of(i)}"
            )


def _stacked_on(device: int, results: Sequence[Any], route: Route | None, whole: Pixels, container: Container) -> Any:
    out = handover.room_on(device, whole, container.tensors or tensor_container(torch.Tensor, len(whole.batch) + 3))
    if out.image_offsets is not None:
        routed = [index for index, result in enumerate(results) if type(result) is bytes]
        queue.run([(_pixels_of(each), _entry(out, i)) for i, each in enumerate(results) if type(each) is not bytes])
        if route and routed:
            from .gpu.routed import schedule_route  # only work on a GPU needs its kernels

            drawn = [results[index] for index in routed]
            handover.launch(device, schedule_route(route, drawn, out, out.image_offsets.values[routed]))
    return container.wrap(out) if container.tensors else deliver(out, container)


def stack(results: Sequence[TaggedArray | bytes], route: Route | None, plain: bool, sources: Sequence[Source]) -> Any:
    """One batch of results that are yet to be computed: tagged arrays, or what `route` drew for `sources`.

    With `plain` it is a plain tensor, as from a DataLoader's default collate; else it has the results' own type.
    """
    note_reading("PerSample")
    # Routed results can differ in size alone, so one of each size stands for them.
    keys = [Route.size_of(result) if type(result) is bytes else index for index, result in enumerate(results)]
    examples = dict.fromkeys(keys)
    images: list[Any] = [route.result(*key) if route and type(key) is tuple else results[key] for key in examples]  # type: ignore[index]
    _check_alike(images, lambda i: keys.index(list(examples)[i]))
    whole = _batch_of(images[0], len(results))
    container = _stacked_container(images[0].container, plain)
    devices = {sources[0].device if type(key) is tuple else device_of(results[key].pixels) for key in examples}  # type: ignore[index,union-attr]
    if len(devices) > 1:
        places = " and ".join(sorted("the CPU" if device is None else f"cuda:{device}" for device in devices))
        raise ValueError(f"results must be on one device to be stacked, got some on {places}")
    if (device := devices.pop()) is not None:
        return _stacked_on(device, results, route, whole, container)
    out = _room(whole, container, plain)
    if out.image_offsets is not None:
        _fill(out, whole, results, route, sources)
    return container.wrap(out)


def _fill(out: Memory, whole: Pixels, results: Sequence[Any], route: Route | None, sources: Sequence[Source]) -> None:
    assert out.image_offsets is not None
    rows, offsets = out.height * math.prod(out.batch[1:]), out.image_offsets.values
    buffers: list[Any] = [out, results, sources]
    pixel_count = len(results) * rows * out.width + sum([m.height * m.width * math.prod(m.batch) for m in sources])
    programs, routed, from_files = [], [], []

    def lowered_program(index: int) -> tuple[bytes, tuple[Any, ...], Region]:
        pixels, entry = _pixels_of(results[index]), _entry(out, index)
        stages, region, source = lowered(pixels, entry)
        if index == 0 and watch.on_call is not None:
            watch.on_call(whole, stages, region)
        return stage.program(stages), (pixels, entry, source), region

    def fill_from_file(index: int, file: Encoded) -> None:
        """The decoded pixels are read while they are in the cache, and their memory serves the next file."""
        if route and type(results[index]) is bytes:
            stage.run(route.finisher(out)(with_file_decoded(results[index], file), int(offsets[index])), 0, rows)
        else:
            program, _held, _ = lowered_program(index)
            stage.run(program, 0, rows)
        file.forget()

    has_files = Encoded in set(map(type, sources))
    for index, result in enumerate(results):
        if type(result) is bytes:
            if has_files and isinstance(source := sources[index], Encoded):
                from_files.append(functools.partial(fill_from_file, index, source))
            else:
                routed.append(index)
        elif file := encoded_source(result.pixels):
            from_files.append(functools.partial(fill_from_file, index, file))
        else:
            program, held, region = lowered_program(index)
            programs.append(np.frombuffer(program, np.int64)[None])
            buffers += held
            pixel_count += region[2] * region[3] * math.prod(out.batch[1:])
    if route and routed:
        programs.append(route.programs([results[index] for index in routed], out, offsets[routed]))
    if programs:
        run_programs(programs, rows, pixel_count * out.channels, buffers)
    if from_files:
        if watch.on_call is not None:  # the first stands for all
            from_files.pop(0)()
        with decodings_told_to(None):
            run_each(from_files)
