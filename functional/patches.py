"""Patches and tiles for vision transformers, and the resize that makes an image fit them."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from ..core import arguments
from ..core.arguments import MAX_SIDE, MOST_REPEATS, integer
from ..core.containers import ArrayContainer, Container, TensorContainer, tensor_container
from ..core.errors import InvalidArgument
from ..core.interpolation import Interpolation, InterpolationMode
from ..core.layouts import layout_for
from ..core.open_numbers import larger, smaller, sqrt
from ..core.pixels import Pixels, check_fits_memory
from ..core.roles import ANNOTATIONS
from ..engine.border import adjust_input
from ..engine.movable import Movable
from ..engine.primitives.patches import Flatten, cut_up
from ..engine.tagged import TaggedArray
from ..engine.tracking import UNKNOWN, after
from .conversion import as_tensor
from .resizing import resize


def checked_patches(patch_size: Any, merge_size: Any, temporal_patch_size: Any) -> tuple[tuple[int, int], int, int]:
    sides = arguments.sides("patch_size", patch_size)
    depth = integer("temporal_patch_size", temporal_patch_size, 1, MOST_REPEATS)
    return (sides[0], sides[-1]), integer("merge_size", merge_size, 1), depth


def checked_budget(multiple: Any, max_pixels: Any, min_pixels: Any) -> tuple[int, int, int]:
    multiple = integer("multiple", multiple, 1, math.isqrt(MAX_SIDE))
    max_pixels = integer("max_pixels", max_pixels, multiple**2)
    return multiple, max_pixels, integer("min_pixels", min_pixels, 0, max_pixels)


def _image_to_cut(name: str, inpt: Any, rows: int, columns: int) -> TaggedArray:
    """`inpt`, whose sides must be multiples of `rows` and `columns`, in a container that can hold the pieces."""
    if inpt.container.role in ANNOTATIONS:
        raise TypeError(f"{name} needs an image or a video, got {inpt.container.role}")
    height, width = inpt._size()
    if height % rows or width % columns or not (height and width):
        raise InvalidArgument(
            f"{name} needs a height and width that are positive multiples of {rows} and {columns}, "
            f"got {height} x {width}; resize or pad the image first"
        )
    return inpt if inpt.container.mode is None else as_tensor(inpt, torch.Tensor)


def _pieces(inpt: Any, pixels: Pixels, like: Container, letters: str) -> TaggedArray:
    """`pixels` on their way to a plain tensor or array, whose last axes are `letters`."""
    ndim = len(pixels.batch) + len(letters)
    if isinstance(like, TensorContainer):
        return after(inpt, TaggedArray(pixels, tensor_container(torch.Tensor, ndim, letters)), UNKNOWN)
    return after(inpt, TaggedArray(pixels, ArrayContainer(layout_for(ndim, letters, letters))), UNKNOWN)


@adjust_input
def patchify(
    inpt: Any,
    patch_size: int | Sequence[int],
    merge_size: int = 1,
    temporal_patch_size: int = 1,
    video: bool = False,
    channels_last: bool = False,
) -> Any:
    """An image as a matrix with a row for each patch. A batch gives one for each image, and a PIL image a tensor.

    Patches come in reading order, but each square of `merge_size` patches a side stays together. A row is ordered by
    channel, frame, y and x, or with `channels_last` by frame, y, x and channel. A patch spans `temporal_patch_size`
    frames, so an image is repeated. With `video`, the batch's last axis holds the frames of one matrix, and the last
    frame is repeated to fill its patches.

    >>> F.patchify(torch.arange(8).reshape(1, 2, 4), 2).tolist()
    [[0, 1, 4, 5], [2, 3, 6, 7]]
    >>> F.patchify(torch.zeros(6, 3, 28, 56), 14, merge_size=2, temporal_patch_size=2, video=True).shape
    torch.Size([24, 1176])
    """
    size, merge, depth = checked_patches(patch_size, merge_size, temporal_patch_size)
    video, channels_last = arguments.flag("video", video), arguments.flag("channels_last", channels_last)
    image = _image_to_cut("patchify", inpt, size[0] * merge, size[1] * merge)
    if video and not (image.pixels.batch and image.pixels.batch[-1]):
        raise InvalidArgument(f"video=True needs an axis with one frame or more, got {inpt.shape} ({inpt.layout})")
    pixels = Flatten(cut_up(image.pixels, size, merge, depth, video), channels_last)
    if pixels.height > MAX_SIDE or pixels.width > MAX_SIDE:
        raise MemoryError(f"{pixels.height} patches of {pixels.width} values are too large; a side may have {MAX_SIDE}")
    return _pieces(inpt, pixels, image.container, "HW")


@adjust_input
def tile(inpt: Any, size: int | Sequence[int]) -> Any:
    """An image as a batch of the tiles of (height, width) that cover it, in reading order.

    The tiles' axis comes after those of a batch, and before the image's own. A PIL image gives a tensor.

    >>> F.tile(torch.arange(8).reshape(1, 2, 4), 2)[:, 0].tolist()
    [[[0, 1], [4, 5]], [[2, 3], [6, 7]]]
    """
    size = arguments.height_and_width("size", size)
    image = _image_to_cut("tile", inpt, *size)
    count = math.prod((*image.pixels.batch, *image._size())) // math.prod(size)
    check_fits_memory(8 * count, f"a batch of {count} tiles")
    letters = "".join(letter for letter in image.layout if letter in "CHW")
    return _pieces(inpt, cut_up(image.pixels, size, as_tiles=True), image.container, letters)


def _size_in_budget(height: int, width: int, multiple: int, most: int, least: int) -> tuple[int, int]:
    """Counted in squares of `multiple` pixels a side."""
    rows, columns, area = round(height / multiple), round(width / multiple), multiple**2
    if rows * columns * area < least:
        growth = sqrt(least / (height * width))
        rows, columns = math.ceil(height * growth / multiple), math.ceil(width * growth / multiple)
    rows, columns = larger(rows, 1), larger(columns, 1)
    if rows * columns * area > most:
        excess = sqrt(height * width / most)
        rows, columns = (larger(math.floor(side / excess / multiple), 1) for side in (height, width))
        # Where a thin image has been given one row or column, the other side pays for it.
        rows, columns = smaller(rows, most // area), smaller(columns, most // area)
    return rows, columns


@adjust_input
def resize_to_budget(
    inpt: Movable,
    multiple: int,
    max_pixels: int,
    min_pixels: int = 0,
    interpolation: Interpolation = InterpolationMode.BILINEAR,
    antialias: bool | None = True,
) -> Any:
    """Resize each side to the nearest multiple of `multiple`, within a budget of pixels.

    An image that would have more than `max_pixels`, or fewer than `min_pixels`, is scaled with about its own aspect
    until it fits. Where no size meets both bounds, `max_pixels` holds.

    >>> F.resize_to_budget(PIL.Image.new("RGB", (500, 375)), 28, max_pixels=256 * 256).size
    (280, 196)
    """
    (height, width), budget = inpt._size(), checked_budget(multiple, max_pixels, min_pixels)
    if not (height and width):
        raise ValueError(f"an image of {height} x {width} pixels has no aspect ratio to keep")
    size = [count * budget[0] for count in _size_in_budget(height, width, *budget)]
    return resize(inpt, size, interpolation, None, antialias)
