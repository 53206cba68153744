"""The primitives that move samples: crops, flips, borders and the order of channels."""

from typing import Any

import numpy as np

from ...core.addresses import Constants
from ...core.arithmetic.borders import CONSTANT
from ...core.geometry import window_span
from ...core.open_numbers import any_open, cached_when_plain
from ...core.packing import table
from ...core.pixels import Memory, Pixels
from ...cpu_kernels import window
from ..cpu.transfers import moves, zeros
from .primitive import Primitive, Region, Stages, lowers, lowers_pointwise


class Window(Primitive):
    """Pixel (y, x) is the source's pixel (top + y_step * y, left + x_step * x), with steps of 1 or -1.

    `border` is None when all of those exist; otherwise it says what stands for the others.
    `copies` keeps the caller from getting a view of the source, where torchvision would give a copy.
    """

    __slots__ = ("border", "copies", "fill", "left", "top", "x_step", "y_step")
    by_rows = True

    def __init__(
        self,
        source: Pixels,
        top: int,
        left: int,
        height: int,
        width: int,
        y_step: int = 1,
        x_step: int = 1,
        border: int | None = None,
        fill: Constants | None = None,
        copies: bool = False,
    ) -> None:
        self.source, self.dtype, self.batch, self.channels = source, source.dtype, source.batch, source.channels
        self.top, self.left, self.height, self.width = top, left, height, width
        self.y_step, self.x_step, self.border, self.fill, self.copies = y_step, x_step, border, fill, copies

    @property
    def only_crops(self) -> bool:
        return self.border is None and self.y_step == self.x_step == 1

    @property
    def in_memory(self) -> Any:
        return self.only_crops and self.source.in_memory


class PickChannels(Primitive):
    __slots__ = ("picks",)
    by_rows = True

    def __init__(self, source: Pixels, picks: Constants) -> None:
        super().__init__(source)
        self.picks, self.channels = picks, len(picks.values)


def inner_window(pixels: Pixels, top: int, left: int, height: int, width: int, y_step: int, x_step: int) -> Pixels:
    """A crop or flip that stays inside `pixels`. After another window, the two are one."""
    if type(pixels := pixels.exposed(Window)) is not Window:
        return Window(pixels, top, left, height, width, y_step, x_step)
    top, left = pixels.top + pixels.y_step * top, pixels.left + pixels.x_step * left
    copies = pixels.copies or y_step < 0 or x_step < 0  # a second flip undoes the first, and still gives a copy
    y_step, x_step = pixels.y_step * y_step, pixels.x_step * x_step
    return Window(pixels.source, top, left, height, width, y_step, x_step, pixels.border, pixels.fill, copies)


def is_view(pixels: Pixels) -> bool:
    """Whether `pixels` are a crop that the caller may get as a view of its source."""
    crops = type(pixels) is Window and not pixels.copies and pixels.only_crops
    return crops and type(pixels.source.exposed(Memory)) is Memory


def copied(pixels: Pixels) -> Pixels:
    """The same pixels, which the caller will get in new memory. It costs nothing if a later step makes new ones."""
    if type(pixels := pixels.exposed(Memory, Window)) is Memory:
        return Window(pixels, 0, 0, pixels.height, pixels.width, copies=True)
    if type(pixels) is Window and is_view(pixels):
        return Window(pixels.source, pixels.top, pixels.left, pixels.height, pixels.width, copies=True)
    return pixels


@cached_when_plain
def _picks(channels: tuple[int, ...]) -> Constants:
    return table(channels, np.int64)


def picked_channels(pixels: Pixels, channels: tuple[int, ...]) -> Pixels:
    """Channel i of the result is channel `channels[i]`."""
    unchanged = not any_open(*channels) and channels == tuple(range(pixels.channels))
    return pixels if unchanged else PickChannels(pixels, _picks(channels))


@lowers(Window)
def _window(self: Window, region: Region, stages: Stages) -> Region:
    top, left, height, width = region
    y_step, x_step, border = self.y_step, self.x_step, self.border
    top, left = self.top + y_step * top, self.left + x_step * left
    if border is None and y_step == x_step == 1:
        return top, left, height, width
    source_top, rows = window_span(top, y_step, height, self.source.height, border or CONSTANT)
    source_left, columns = window_span(left, x_step, width, self.source.width, border or CONSTANT)
    fields = (
        top - source_top,
        left - source_left,
        y_step,
        x_step,
        border or CONSTANT,
        (self.fill or zeros(self)).address,
    )
    stages.append(moves(self.dtype).window(self.channels, height, width, *fields))
    return source_top, source_left, rows, columns


@lowers_pointwise(PickChannels)
def _pick_channels(self: PickChannels) -> tuple[Any, ...]:
    return window.pick_channels[self.dtype.bits,], self.picks.address
