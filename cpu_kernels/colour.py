"""Stages that mix the first three channels: grey, saturation and hue."""

import math
from typing import Any

import numpy as np

from ..core.arithmetic import colour
from ..core.arithmetic.colour import TO_LEVELS, TO_UNIT
from .stage import Stage, in_place_stage, pull
from .target import REGISTER
from .toolchain.compiler import inline
from .toolchain.instructions import levels
from .toolchain.pointers import Pointer, address_of, load, store
from .toolchain.records import STATIC
from .toolchain.vectors import Vector, convert, part, splat, view

MOST_SATURATION = 2.0**22
"""For levels: with more, a blend might not fit an int32."""


class Mix(Stage):
    amount: float


class FloatMix(Mix):
    item: Any = STATIC
    lanes: int = STATIC
    white: float


@inline
def _floats(line: Pointer, x: int) -> Vector:
    return convert(load(line, x, REGISTER), np.float32)


@inline
def _levels(values: Vector) -> Vector:
    whole = convert(values, np.int32)
    return levels(part(whole, 0, 4), part(whole, 1, 4), part(whole, 2, 4), part(whole, 3, 4))


@inline
def _store_three(line: Pointer, x: int, pitch: int, samples: tuple[Vector, Vector, Vector]) -> None:
    store(line, x, samples[0])
    store(line, x + pitch, samples[1])
    store(line, x + 2 * pitch, samples[2])


@in_place_stage
def grey_levels(self: Mix, y: int, count: int) -> int:
    rows, pitch = pull(self, y, count, np.uint8), self.pitch
    for r in range(count):
        line = rows + r * self.channels * pitch
        for x in range(0, self.width, REGISTER):
            grey = _levels(colour.luma(_floats(line, x), _floats(line, x + pitch), _floats(line, x + 2 * pitch)))
            _store_three(line, x, pitch, (grey, grey, grey))
    return address_of(rows)


@in_place_stage
def saturate_levels(self: Mix, y: int, count: int) -> int:
    rows, pitch, ratio = pull(self, y, count, np.uint8), self.pitch, self.amount
    for r in range(count):
        line = rows + r * self.channels * pitch
        for x in range(0, self.width, REGISTER):
            red, green, blue = _floats(line, x), _floats(line, x + pitch), _floats(line, x + 2 * pitch)
            grey = math.floor(colour.luma(red, green, blue))
            store(line, x, _levels(colour.blended(red, grey, ratio)))
            store(line, x + pitch, _levels(colour.blended(green, grey, ratio)))
            store(line, x + 2 * pitch, _levels(colour.blended(blue, grey, ratio)))
    return address_of(rows)


@in_place_stage
def turn_hue_levels(self: Mix, y: int, count: int) -> int:
    """Samples are ranked and placed as bytes; only the middle one needs floats."""
    rows, pitch, turn = pull(self, y, count, np.uint8), self.pitch, self.amount
    for r in range(count):
        line = rows + r * self.channels * pitch
        for x in range(0, self.width, REGISTER):
            red, green = load(line, x, REGISTER), load(line, x + pitch, REGISTER)
            blue = load(line, x + 2 * pitch, REGISTER)
            high, middle, low = colour.ranked(red, green, blue)
            anchor = colour.hue_anchor(red, green, blue, high, low, splat(0, np.int8, REGISTER))
            value = convert(high, np.float32) * TO_UNIT
            hue, saturation = colour.turned_hue(
                value,
                convert(middle, np.float32) * TO_UNIT,
                convert(low, np.float32) * TO_UNIT,
                convert(anchor, np.float32),
                turn,
            )
            sector = convert(hue, np.int32)
            middle = _levels(
                colour.middle_sample(value, saturation, hue - convert(sector, np.float32), sector) * TO_LEVELS
            )
            _store_three(line, x, pitch, colour.placed(high, middle, low, view(_levels(sector), np.int8)))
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
            _store_three(line, x, pitch, (grey, grey, grey))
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
            high, middle, low = colour.ranked(red, green, blue)
            anchor = colour.hue_anchor(red, green, blue, high, low, splat(0, self.item, self.lanes))
            hue, saturation = colour.turned_hue(high, middle, low, anchor, turn)
            sector = convert(max(hue, 0), np.int32)  # never of a NaN
            middle = colour.middle_sample(high, saturation, hue - convert(sector, self.item), sector)
            _store_three(line, x, pitch, colour.placed(high, colour.clipped(middle, 1), colour.clipped(low, 1), sector))
    return address_of(rows)
