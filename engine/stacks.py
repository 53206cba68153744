"""Computing the results for many images straight into one stacked batch, in one compiled call for each thread."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from ..core.containers import ArrayContainer, Container, TensorContainer
from ..core.dtypes import BOOL
from ..core.layouts import layout_for
from ..core.mask_container import MaskContainer
from ..core.pixels import Constants, Memory, Pixels
from ..core.recycling import recycled
from ..core.roles import MASK
from ..cpu_kernels import stage
from .evaluation import lowered, room_for, watch
from .primitive import Primitive
from .routes import Route
from .tagged import TaggedArray
from .threads import run_programs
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


def _check_alike(images: Sequence[TaggedArray], place_of: Callable[[int], int]) -> None:
    first = images[0]
    for i, image in enumerate(images):
        if (image.shape, image.layout, image.pixels.dtype) != (first.shape, first.layout, first.pixels.dtype):
            raise ValueError(
                f"results must have one shape and dtype to be stacked, got {first.pixels.dtype} {first.shape} for "
                f"sample 0 and {image.pixels.dtype} {image.shape} for sample {place_of(i)}"
            )


def stack(results: Sequence[TaggedArray | bytes], route: Route | None, plain: bool, sources: Sequence[Memory]) -> Any:
    """One batch of results that are yet to be computed: tagged arrays, or what `route` drew for `sources`.

    With `plain` it is a plain tensor, as from a DataLoader's default collate; else it has the results' own type.
    """
    # Routed results can differ in size alone, so one of each size stands for them.
    keys = [Route.size_of(result) if type(result) is bytes else index for index, result in enumerate(results)]
    examples = dict.fromkeys(keys)
    images: list[Any] = [route.result(*key) if route and type(key) is tuple else results[key] for key in examples]  # type: ignore[index]
    _check_alike(images, lambda i: keys.index(list(examples)[i]))
    whole = Primitive(_pixels_of(images[0]))
    whole.batch = (len(results), *whole.batch)
    container = _stacked_container(images[0].container, plain)
    out = recycled(whole, container) or room_for(whole, container)
    rows = out.height * math.prod(out.batch[1:])
    if out.image_offsets is None:
        return container.wrap(out)
    programs = []
    buffers = [out, results, sources]
    routed = [index for index, key in enumerate(keys) if type(key) is tuple]
    if route and routed:
        drawn: list[Any] = [results[index] for index in routed]
        programs.append(route.programs(drawn, out, out.image_offsets.values[routed]))
    pixel_count = len(results) * rows * out.width + sum([m.height * m.width * math.prod(m.batch) for m in sources])
    for index, image in zip(examples, images, strict=True):
        if not isinstance(index, int):
            continue
        pixels, entry = _pixels_of(image), _entry(out, index)
        stages, region, source = lowered(pixels, entry)
        if index == 0 and watch.on_call is not None:
            watch.on_call(whole, stages, region)
        programs.append(np.frombuffer(stage.program(stages), np.int64)[None])
        buffers += pixels, entry, source
        pixel_count += region[2] * region[3] * math.prod(entry.batch)
    run_programs(programs, rows, pixel_count * out.channels, buffers)
    return container.wrap(out)
