"""Stages that shift HSV or make grey as OpenCV does, on uint8 or float32."""

from typing import Any

import numpy as np

from ..core.arithmetic import recolouring
from ..core.arithmetic.colour import hue_anchor, placed, ranked
from .colour import store_three
from .reals import as_items, load_reals
from .stage import Stage, fetch_ahead, in_place_stage, pull
from .target import REGISTER
from .toolchain.pointers import address_of, load, store
from .toolchain.records import STATIC
from .toolchain.vectors import convert, splat


class Recolour(Stage):
    item: Any = STATIC
    whole: int = STATIC
    """Whether the samples are levels."""


class ShiftHsv(Recolour):
    hue_shift: float
    saturation_gain: float
    saturation_shift: float
    value_gain: float
    value_shift: float


class TowardsLuma(Recolour):
    share: float
    grey_share: float
    white: float


class GreyOfBands(Recolour):
    kind: int
    colours: int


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
            anchor = convert(hue_anchor(red, green, blue, ranks[0], ranks[2], splat(0, np.int8, REGISTER)), np.float32)
            high, low = convert(ranks[0], np.float32), convert(ranks[2], np.float32)
            hue = recolouring.shifted_hue(high, convert(ranks[1], np.float32), low, anchor, turn, whole)
            saturation = recolouring.shifted_saturation(high, low, saturation_gain, saturation_shift, whole)
            high = recolouring.shifted_level(high, value_gain, value_shift, whole)
            middle, low, sector = recolouring.from_hsv(hue, saturation, high)
            ranks = as_items(high, self.item), as_items(middle, self.item), as_items(low, self.item)
            store_three(line, x, pitch, placed(ranks[0], ranks[1], ranks[2], as_items(sector, np.uint8)))
    return address_of(rows)


@in_place_stage
def towards_luma(self: TowardsLuma, y: int, count: int) -> int:
    rows, pitch, whole = pull(self, y, count, self.item), self.pitch, self.whole != 0
    share, grey_share, white = self.share, self.grey_share, self.white
    for r in range(count):
        line = rows + r * self.channels * pitch
        for x in range(0, self.width, REGISTER):
            red, green, blue = load_reals(line, x), load_reals(line, x + pitch), load_reals(line, x + 2 * pitch)
            grey = recolouring.nearest_luma(red, green, blue, whole)
            if share == 0:
                items = as_items(grey, self.item)
                store_three(line, x, pitch, (items, items, items))
                continue
            for place in range(x, x + 3 * pitch, pitch):
                blend = recolouring.towards_grey(load_reals(line, place), grey, share, grey_share, white, whole)
                store(line, place, as_items(blend, self.item))
    return address_of(rows)


@in_place_stage
def grey_of_bands(self: GreyOfBands, y: int, count: int) -> int:
    rows, pitch, colours = pull(self, y, count, self.item), self.pitch, self.colours
    for r in range(count):
        line = rows + r * self.channels * pitch
        for x in range(0, self.width, REGISTER):
            total = low = high = load_reals(line, x)
            for c in range(1, colours):
                values = load_reals(line, x + c * pitch)
                total, low, high = total + values, min(values, low), max(values, high)
            grey = as_items(recolouring.grey_of_bands(self.kind, total, low, high, colours), self.item)
            for c in range(colours):
                store(line, x + c * pitch, grey)
    return address_of(rows)
