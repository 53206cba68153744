"""The forms of the primitives that move samples."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ....core.addresses import Constants
from ....core.arithmetic.borders import CONSTANT, EDGE, REFLECT, SYMMETRIC, WRAP
from ....core.pixels import Pixels
from ...primitives.blocks import Blocks
from ...primitives.paste import Paste
from ...primitives.warping import Transpose
from ...primitives.windows import PickChannels, Window
from ..operands import constant, for_each, operand, samples
from ..registry import chosen, in_torch, in_torch_for_each


def _mirrored(places: Tensor, last: int, period: Any) -> Tensor:
    places = places % period
    return torch.minimum(places, last - places)


_BORDERS: dict[int, Callable[[Tensor, int], Tensor]] = {
    EDGE: lambda places, size: places.clamp(0, size - 1),
    REFLECT: lambda places, size: _mirrored(places, 2 * size - 2, torch.sym_max(2 * size - 2, 1)),
    SYMMETRIC: lambda places, size: _mirrored(places, 2 * size - 1, 2 * size),
    WRAP: lambda places, size: places % size,
}
"""Which pixel stands for each place along an axis."""


def picker(
    self: Pixels, images: Tensor, border: int | None = None, fill: Constants | None = None
) -> Callable[[Tensor, Tensor], Tensor]:
    """A function from rows and columns, integers that broadcast to (N or 1, 1, height, width), to those pixels.

    `border` says what lies outside the images, and is None if nothing there is asked for.
    """
    count, channels, height, width = images.shape
    flat = images.flatten(2)
    if border == CONSTANT:  # the fill is one more pixel
        assert fill is not None
        flat = torch.cat([flat, samples(fill, images)[: self.channels, None].expand(count, channels, 1)], 2)

    def pick(rows: Tensor, columns: Tensor) -> Tensor:
        if border not in (None, CONSTANT):
            fold = chosen(self, "border", border, _BORDERS)
            rows, columns = fold(rows, height), fold(columns, width)
        places = rows * width + columns
        if border == CONSTANT:
            places = places.where(
                ((rows >= 0) & (rows < height)) & ((columns >= 0) & (columns < width)), height * width
            )
        return flat.gather(2, places.flatten(2).expand(count, channels, -1)).unflatten(2, places.shape[2:])

    return pick


def padded(self: Pixels, images: Tensor, rows: int, columns: int, border: int) -> Tensor:
    """With that many more on each side, which may be more than the image has."""
    down = torch.arange(-rows, images.shape[2] + rows, device=images.device)
    across = torch.arange(-columns, images.shape[3] + columns, device=images.device)
    return picker(self, images, border)(down.view(1, 1, -1, 1), across.view(1, 1, 1, -1))


def _places(firsts: Sequence[Any], steps: Sequence[int], count: int, images: Tensor) -> Tensor:
    counted = torch.arange(count, device=images.device).view(1, 1, 1, -1)
    if len(firsts) == 1:  # it may be symbolic
        return counted * steps[0] + firsts[0]
    return counted * for_each(steps, images, torch.int64) + for_each(firsts, images, torch.int64)


@in_torch_for_each(Window, lambda self: (self.border, self.fill))
def _window(each: Sequence[Window], images: Tensor) -> Tensor:
    self = each[0]
    if self.border is not None or len(each) > 1:
        rows = _places([one.top for one in each], [one.y_step for one in each], self.height, images)
        columns = _places([one.left for one in each], [one.x_step for one in each], self.width, images)
        return picker(self, images, self.border, self.fill)(rows.mT, columns)
    flipped = []
    for axis, first, step, count in (2, self.top, self.y_step, self.height), (3, self.left, self.x_step, self.width):
        if count is not (self.source.height, self.source.width)[axis - 2]:  # `!=` would narrow a free size
            images = images.narrow(axis, first if step > 0 else first - count + 1, count)
        flipped += [axis] * (step < 0)
    return images.flip(flipped) if flipped else images.clone() if self.copies else images


@in_torch_for_each(PickChannels, lambda self: ())
def _pick_channels(each: Sequence[PickChannels], images: Tensor) -> Tensor:
    if len(each) == 1:
        return images.index_select(1, constant(each[0].picks.values, images, torch.int64))
    picks = constant([one.picks.values.tolist() for one in each], images, torch.int64)
    return images.unflatten(0, (len(each), -1)).take_along_dim(picks[:, None, :, None, None], 2).flatten(0, 1)


@in_torch(Transpose)
def _transpose(self: Transpose, images: Tensor) -> Tensor:
    return images.mT.clone(memory_format=torch.contiguous_format)


@in_torch(Blocks)
def _blocks(self: Blocks, images: Tensor) -> Tensor:
    """torch's order has the wide image's channel first, and the place in the block last."""
    place_first, area = self.place_step > self.channel_step or self.wide_channels == 1, self.block**2
    if self.to_space:
        images = images.unflatten(1, (area, -1)).transpose(1, 2).flatten(1, 2) if place_first else images
        return torch.pixel_shuffle(images, self.block)
    images = torch.pixel_unshuffle(images, self.block)
    return images.unflatten(1, (-1, area)).transpose(1, 2).flatten(1, 2) if place_first else images


@in_torch(Paste)
def _paste(self: Paste, images: Tensor) -> Tensor:
    patch = operand(self.patch, images)
    channels, rows = (
        slice(self.channel, self.channel + self.patch.channels),
        slice(self.top, self.top + self.patch.height),
    )
    images = images + patch.new_zeros(()) if images.is_floating_point() else images.clone()  # vmap may be over either
    images[:, channels, rows, self.left : self.left + self.columns] = patch
    return images
