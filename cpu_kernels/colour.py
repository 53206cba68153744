"""Stages that mix the first three channels: grey, saturation and hue."""

import math
from typing import Any

import numpy as np

from ..core.arithmetic import colour, where
from ..core.arithmetic.colour import TO_LEVELS, TO_UNIT
from .reals import as_items, load_reals
from .stage import Stage, fetch_ahead, in_place_stage, pull
from .target import REGISTER
from .toolchain.compiler import inline
from .toolchain.gathers import any_lane
from .toolchain.instructions import upper_product
from .toolchain.pointers import Pointer, address_of, load, store
from .toolchain.records import STATIC
from .toolchain.vectors import Vector, convert, join, part, splat, view

MOST_RATIO = 2.0**22
"""For levels: with more, a blend might not fit an int32."""
_GAIN = round((TO_UNIT * TO_LEVELS - 1) * 2**23)  # of the way from levels to [0, 1] and back
_DOUBT = 22  # in 2 ** -15 of a level: the float formula errs by less than 18, and the integer one by less than 4


class Mix(Stage):
    amount: float


class FloatMix(Mix):
    item: Any = STATIC
    lanes: int = STATIC
    white: float


@inline
def as_levels(values: Vector) -> Vector:
    """Truncated and clipped. The values must fit an int32."""
    return as_items(values, np.uint8)


@inline
def store_three(line: Pointer, x: int, pitch: int, samples: tuple[Vector, Vector, Vector]) -> None:
    store(line, x, samples[0])
    store(line, x + pitch, samples[1])
    store(line, x + 2 * pitch, samples[2])


@in_place_stage
def grey_levels(self: Mix, y: int, count: int) -> int:
    rows, pitch = pull(self, y, count, np.uint8), self.pitch
    for r in range(count):
        line = rows + r * self.channels * pitch
        for x in range(0, self.width, REGISTER):
            grey = as_levels(
                colour.luma(load_reals(line, x), load_reals(line, x + pitch), load_reals(line, x + 2 * pitch))
            )
            store_three(line, x, pitch, (grey, grey, grey))
    return address_of(rows)


@in_place_stage
def saturate_levels(self: Mix, y: int, count: int) -> int:
    rows, pitch, ratio = pull(self, y, count, np.uint8), self.pitch, self.amount
    for r in range(count):
        line = rows + r * self.channels * pitch
        for x in range(0, self.width, REGISTER):
            red, green, blue = load_reals(line, x), load_reals(line, x + pitch), load_reals(line, x + 2 * pitch)
            grey = math.floor(colour.luma(red, green, blue))
            store(line, x, as_levels(colour.blended(red, grey, ratio)))
            store(line, x + pitch, as_levels(colour.blended(green, grey, ratio)))
            store(line, x + 2 * pitch, as_levels(colour.blended(blue, grey, ratio)))
    return address_of(rows)


@inline
def _turned_in_floats(high: Vector, middle: Vector, low: Vector, anchor: Vector, turn: float) -> tuple[Vector, Vector]:
    """The new middle level and sector, with the reference's rounding errors."""
    floats = convert(high, np.float32), convert(middle, np.float32), convert(low, np.float32)
    level, sector = colour.turned_middle_level(floats[0], floats[1], floats[2], convert(anchor, np.float32), turn)
    return as_levels(level), as_levels(sector)


@inline
def _words(values: Vector) -> Vector:
    """Bytes as uint16, the even ones first, which takes no shuffle."""
    pairs = view(values, np.uint16)
    return join(pairs & 0xFF, pairs >> 8)


@inline
def _high_bytes(words: Vector) -> Vector:
    """Of words in the order that `_words` gives."""
    return view(part(words, 0, 2) >> 8 | part(words, 1, 2) & 0xFF00, np.uint8)


@inline
def _turned_in_integers(
    high: Vector, middle: Vector, low: Vector, anchor: Vector, sixths: int
) -> tuple[Vector, Vector, bool]:
    """The same without those errors, and whether any pixel is so near the edge of a level that they could matter.

    Through one sector the middle sample travels `high - low` levels, so a turn moves it by a share of that.
    `sixths` is the turn plus five sectors, with 24 bits of fraction.
    """
    spread = _words(high - low)
    fine = upper_product(spread << 8, sixths)
    coarse = spread * (sixths >> 16 & 0xFF) + (fine >> 8)
    step, fraction = _high_bytes(coarse), coarse << 8 | fine & 0xFF
    travelled = where(anchor < 0, middle - low, high - middle)
    remaining = high - low - travelled
    crosses = step >= remaining
    travelled = where(crosses, step - remaining, travelled + step)
    sector = view(abs(anchor), np.uint8) + (sixths >> 24) % 6 + convert(crosses, np.uint8)
    sector = min(sector, sector - 6)
    level = where(sector & 1 == 0, low + travelled, high - 1 - travelled)
    fraction ^= 0 - (_words(sector) & 1)
    excess = (fraction >> 1) + upper_product(_words(level) << 8 | fraction >> 8, _GAIN)
    margin = where(spread == 0, 0x7FFF, excess + _DOUBT & 0x7FFF)
    doubtful = any_lane(min(part(margin, 0, 2), part(margin, 1, 2)) < 2 * _DOUBT)
    return min(max(level + _high_bytes(excess >> 7), low), high), sector, doubtful


@in_place_stage
def turn_hue_levels(self: Mix, y: int, count: int) -> int:
    rows, pitch, turn = pull(self, y, count, np.uint8), self.pitch, self.amount
    sixths = int((np.float64(np.float32(turn)) * 6 + 5) * 2**24 + 0.5)
    for r in range(count):
        line = rows + r * self.channels * pitch
        for x in range(0, self.width, REGISTER):
            if x & 127 == 0:
                fetch_ahead(self)
            red, green = load(line, x, REGISTER), load(line, x + pitch, REGISTER)
            blue = load(line, x + 2 * pitch, REGISTER)
            high, middle, low = colour.ranked(red, green, blue)
            anchor = colour.hue_anchor(red, green, blue, high, low, splat(0, np.int8, REGISTER))
            level, sector, doubtful = _turned_in_integers(high, middle, low, anchor, sixths)
            if doubtful:
                level, sector = _turned_in_floats(high, middle, low, anchor, turn)
            store_three(line, x, pitch, colour.placed(high, level, low, view(sector, np.int8)))
    return address_of(rows)


@inline
def _load_three(self: FloatMix, line: Pointer, x: int, pitch: int) -> tuple[Vector, Vector, Vector]:
    return load(line, x, self.lanes), load(line, x + pitch, self.lanes), load(line, x + 2 * pitch, self.lanes)


@in_place_stage
def grey_floats(self: FloatMix, y: int, count: int) -> int:
    rows, pitch = pull(self, y, count, self.item), self.pitch
    for r in range(count):
        line = rows + r * self.channels * pitch
        for x in range(0, self.width, self.lanes):
            red, green, blue = _load_three(self, line, x, pitch)
            grey = colour.luma(red, green, blue)
            store_three(line, x, pitch, (grey, grey, grey))
    return address_of(rows)


@in_place_stage
def saturate_floats(self: FloatMix, y: int, count: int) -> int:
    rows, pitch, ratio, white = pull(self, y, count, self.item), self.pitch, self.amount, self.white
    for r in range(count):
        line = rows + r * self.channels * pitch
        for x in range(0, self.width, self.lanes):
            red, green, blue = _load_three(self, line, x, pitch)
            grey = colour.luma(red, green, blue)
            grey = math.floor(grey) if white > 1 else grey
            store(line, x, colour.clipped(colour.blended(red, grey, ratio), white))
            store(line, x + pitch, colour.clipped(colour.blended(green, grey, ratio), white))
            store(line, x + 2 * pitch, colour.clipped(colour.blended(blue, grey, ratio), white))
    return address_of(rows)


@in_place_stage
def turn_hue_floats(self: FloatMix, y: int, count: int) -> int:
    """White is 1."""
    rows, pitch, turn = pull(self, y, count, self.item), self.pitch, self.amount
    for r in range(count):
        line = rows + r * self.channels * pitch
        for x in range(0, self.width, self.lanes):
            red, green, blue = _load_three(self, line, x, pitch)
            zero = splat(0, self.item, self.lanes)
            store_three(line, x, pitch, colour.hue_turned(red, green, blue, turn, zero, False))
    return address_of(rows)
