"""Stages that change the dtype or the scale of every sample."""

from typing import Any

import numpy as np
from numba import types

from ..core.arithmetic import where
from ..core.arithmetic.values import INFINITY_BITS, NONZERO, ROUND, bfloat16_bits, dropping_bits, rescaled
from .reals import as_items
from .stage import Stage, in_place_stage, pull, stage
from .target import LANES, REGISTER
from .toolchain.compiler import inline
from .toolchain.operations import Value, operation
from .toolchain.pointers import address_of, load, pointer, store
from .toolchain.records import STATIC, Items
from .toolchain.vectors import Vector, convert, maximum, minimum, saturate, splat, view


class Cast(Stage):
    given: Any = STATIC
    item: Any = STATIC
    rule: int


class Shift(Stage):
    item: Any = STATIC
    left: int
    right: int


class Half(Stage):
    """Between float32 and the bits of a 16-bit float."""

    item: Any = STATIC
    is_bfloat16: int


class Scale(Stage):
    item: Any = STATIC
    gain: float
    second_gain: float
    normalization: Items
    """The mean and the inverse deviation of each channel in turn."""


@operation
def _saturated(values: Value, item: Any) -> Value:
    """As `saturate`, for as many values as a register has bytes. Levels are packed, which is quicker."""
    if values.dtype != types.float32 or item != types.uint8:
        return saturate(values, item)
    return as_items(minimum(maximum(values, 0), 255), item)


@stage
def cast(self: Cast, y: int, count: int) -> int:
    rows, out, rule = pull(self, y, count, self.given), pointer(self.strip, self.item), self.rule
    pitch, width = self.pitch, self.width
    for start in range(0, count * self.channels * pitch, pitch):
        if rule == NONZERO:
            for x in range(start, start + width, LANES):
                store(out, x, convert(load(rows, x, LANES) != 0, self.item))
        elif rule == ROUND:
            for x in range(start, start + width, LANES):
                store(out, x, saturate(round(load(rows, x, LANES)), self.item))
        else:
            for x in range(start, start + width, REGISTER):
                store(out, x, _saturated(load(rows, x, REGISTER), self.item))
    return self.strip


@in_place_stage
def shift(self: Shift, y: int, count: int) -> int:
    rows, left, right = pull(self, y, count, self.item), self.left, self.right
    for x in range(0, count * self.channels * self.pitch, LANES):
        store(rows, x, load(rows, x, LANES) << left >> right)
    return address_of(rows)


@in_place_stage
def scale(self: Scale, y: int, count: int) -> int:
    rows = pull(self, y, count, self.item)
    gain, second_gain = splat(self.gain, self.item, REGISTER), splat(self.second_gain, self.item, REGISTER)
    for r in range(count):
        for c in range(self.channels):
            line = rows + (r * self.channels + c) * self.pitch
            mean, inverse_std = self.normalization[2 * c], self.normalization[2 * c + 1]
            for x in range(0, self.width, REGISTER):
                store(line, x, rescaled(load(line, x, REGISTER), gain, second_gain, mean, inverse_std))
    return address_of(rows)


# In integers, because a portable target may lack both the instructions and the library routines for float16.
_REBIAS = (127 - 15) << 23
_SMALLEST_NORMAL_HALF = (127 - 14) << 23


@inline
def from_float16(bits: Vector) -> Vector:
    magnitude = bits & 0x7FFF
    subnormal = view(convert(magnitude, np.float32) * 2.0**-24, np.int32)
    finite = where(magnitude < 0x400, subnormal, (magnitude << 13) + _REBIAS)
    return where(magnitude < 0x7C00, finite, magnitude << 13 | INFINITY_BITS) | (bits & 0x8000) << 16


@inline
def to_half(bits: Vector, is_bfloat16: int) -> Vector:
    if is_bfloat16:
        return bfloat16_bits(bits)
    magnitude = bits & 0x7FFFFFFF
    subnormal = view(view(magnitude, np.float32) + 0.5, np.int32) - 0x3F000000  # 0.5 has steps of 2 ** -24
    normal = min(dropping_bits(magnitude - _REBIAS, 13), 0x7C00)
    half = where(magnitude > INFINITY_BITS, 0x7E00, where(magnitude < _SMALLEST_NORMAL_HALF, subnormal, normal))
    return half | bits >> 16 & 0x8000


@stage
def widen_half(self: Half, y: int, count: int) -> int:
    rows, out = pull(self, y, count, np.uint16), pointer(self.strip, np.int32)
    for x in range(0, count * self.channels * self.pitch, LANES):
        bits = convert(load(rows, x, LANES), np.int32)
        store(out, x, bits << 16 if self.is_bfloat16 else from_float16(bits))
    return self.strip


@stage
def narrow_to_half(self: Half, y: int, count: int) -> int:
    rows, out = pull(self, y, count, np.int32), pointer(self.strip, np.uint16)
    for x in range(0, count * self.channels * self.pitch, LANES):
        store(out, x, convert(to_half(load(rows, x, LANES), self.is_bfloat16), np.uint16))
    return self.strip
