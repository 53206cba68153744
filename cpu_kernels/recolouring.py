"""Stages that shift HSV or make grey as OpenCV does, on uint8, float32 or float64."""

from typing import Any

import numpy as np

from ..core.arithmetic import recolouring
from ..core.arithmetic.colour import hue_anchor, placed, ranked
from .colour import store_three
from .reals import as_items, as_reals, load_reals
from .stage import Stage, fetch_ahead, in_place_stage, pull
from .target import REGISTER
from .toolchain.compiler import inline
from .toolchain.pointers import Pointer, address_of, load, store
from .toolchain.records import STATIC
from .toolchain.vectors import Vector, convert, splat


class Recolour(Stage):
    item: Any = STATIC
    working: Any = STATIC
    whole: int = STATIC
    """Whether the samples are levels."""


class ShiftHsv(Recolour):
    hue_shift: float
    saturation_gain: float
    saturation_shift: float
    value_gain: float
    value_shift: float


class TowardsGrey(Recolour):
    kind: int
    colours: int
    share: float
    """Of each sample that is kept."""
    grey_share: float
    white: float


@in_place_stage
def shift_hsv(self: ShiftHsv, y: int, count: int) -> int:
    """White is 255."""
    rows, pitch, whole, turn = pull(self, y, count, self.item), self.pitch, self.whole != 0, self.hue_shift
    saturation_gain, saturation_shift = self.saturation_gain, self.saturation_shift
    value_gain, value_shift = self.value_gain, self.value_shift
    for r in range(count):
        line = rows + r * self.channels * pitch
        for x in range(0, self.width, REGISTER):
            if x & 127 == 0:
                fetch_ahead(self)
            red, green = load(line, x, REGISTER), load(line, x + pitch, REGISTER)
            blue = load(line, x + 2 * pitch, REGISTER)
            ranks = ranked(red, green, blue)
            anchor = hue_anchor(red, green, blue, ranks[0], ranks[2], splat(0, np.int8, REGISTER))
            high, middle, low = as_reals(ranks[0]), as_reals(ranks[1]), as_reals(ranks[2])
            hue = recolouring.shifted_hue(high, middle, low, convert(anchor, self.working), turn, whole)
            saturation = recolouring.shifted_saturation(high, low, saturation_gain, saturation_shift, whole)
            high = recolouring.shifted_level(high, value_gain, value_shift, whole)
            middle, low, sector = recolouring.from_hsv(hue, saturation, high)
            ranks = as_items(high, self.item), as_items(middle, self.item), as_items(low, self.item)
            store_three(line, x, pitch, placed(ranks[0], ranks[1], ranks[2], as_items(sector, np.uint8)))
    return address_of(rows)


@inline
def _move_towards(self: TowardsGrey, pixels: Pointer, colours: int, grey: Vector, pitch: int, share: float) -> None:
    if share == 0:
        items = as_items(grey, self.item)
        for c in range(colours):
            store(pixels, c * pitch, items)
        return
    grey_share, white, whole = self.grey_share, self.white, self.whole != 0
    for c in range(colours):
        blend = recolouring.towards_grey(load_reals(pixels, c * pitch), grey, share, grey_share, white, whole)
        store(pixels, c * pitch, as_items(blend, self.item))


@in_place_stage
def towards_luma(self: TowardsGrey, y: int, count: int) -> int:
    rows, pitch, share = pull(self, y, count, self.item), self.pitch, self.share
    for r in range(count):
        line = rows + r * self.channels * pitch
        for x in range(0, self.width, REGISTER):
            red, green, blue = load_reals(line, x), load_reals(line, x + pitch), load_reals(line, x + 2 * pitch)
            _move_towards(self, line + x, 3, recolouring.nearest_luma(red, green, blue, self.whole != 0), pitch, share)
    return address_of(rows)


@in_place_stage
def towards_grey_of_bands(self: TowardsGrey, y: int, count: int) -> int:
    rows, pitch, colours = pull(self, y, count, self.item), self.pitch, self.colours
    for r in range(count):
        line = rows + r * self.channels * pitch
        for x in range(0, self.width, REGISTER):
            total = low = high = load_reals(line, x)
            for c in range(1, colours):
                values = load_reals(line, x + c * pitch)
                total, low, high = total + values, min(values, low), max(values, high)
            grey = recolouring.grey_of_bands(self.kind, total, low, high, colours)
            _move_towards(self, line + x, colours, grey, pitch, self.share)
    return address_of(rows)
