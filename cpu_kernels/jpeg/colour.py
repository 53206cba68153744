"""The stage that turns rows of luma into RGB, with chroma from its planes, rounding as libjpeg-turbo does."""

from typing import Any

import numpy as np
from numba import types

from ..stage import Stage, fetch_ahead, pull, stage
from ..target import LANES, REGISTER
from ..toolchain.compiler import inline
from ..toolchain.instructions import add_pair_products, narrowed_by_sixteen, rounded_product
from ..toolchain.operations import Value, operation
from ..toolchain.pointers import Pointer, advance, load, pointer, store
from ..toolchain.vectors import (
    Vector,
    add,
    bit_and,
    constant,
    convert,
    shift_right,
    shuffle,
    splat,
    subtract,
    view,
)

_HALF = REGISTER // 2
_RED_FROM_RED, _BLUE_FROM_BLUE = 13173, 25297
"""1.402 - 1 and 1.772 - 1, with 15 bits of fraction. For every level they round as libjpeg's 16 bits do."""
_GREEN_FROM_BOTH = -22554, 18734
"""-0.34414 and 1 - 0.71414, with 16 bits of fraction."""


class Chroma(Stage):
    blue: int
    """The address that the image's first sample would have. The planes hold only those around the region."""
    red: int
    chroma_pitch: int
    last_row: int
    """Of the image's chroma."""
    half_width: int
    """1 if there is a sample for every two columns, else 0."""
    half_height: int
    smooth: int
    """1 to interpolate between samples, 0 to repeat them."""
    top: int
    """Where the region begins in the image."""
    left: int


@operation
def even_and_odd(line: Value, x: Value) -> tuple[Value, Value]:
    """A register of bytes as two of int16: those of the even columns, and of the odd ones."""
    words = view(load(line, x, REGISTER), types.uint16)
    return view(bit_and(words, 255), types.int16), view(shift_right(words, 8), types.int16)


def paired(first: Value, second: Value) -> list[Value]:
    """Two registers of int16 as two of pairs, in the order that `narrowed_by_sixteen` undoes."""
    picks = ([i // 8 * 8 + start + i % 8 // 2 + i % 2 * _HALF for i in range(_HALF)] for start in (0, 4))
    return [shuffle(first, each, second) for each in picks]


def weighted(pairs: list[Value], weights: tuple[int, int], start: int = 1 << 15) -> Value:
    """`start` plus the weighted sum of each pair, as int16. Those numbers have 16 bits of fraction."""
    total, both = splat(start, types.int32, LANES), constant(types.int16, weights * LANES)
    return narrowed_by_sixteen(*(shift_right(add_pair_products(total, each, both), 16) for each in pairs))


def _channels(luma: Value, blue: Value, red: Value) -> list[Value]:
    """Red, green and blue as int16, not yet clamped. Chroma is from -128 to 127."""
    return [
        add(add(luma, red), rounded_product(red, _RED_FROM_RED)),
        add(subtract(luma, red), weighted(paired(blue, red), _GREEN_FROM_BOTH)),
        add(add(luma, blue), rounded_product(blue, _BLUE_FROM_BLUE)),
    ]


@operation
def _store_rgb(lines: Value, pitch: Value, *samples: Value) -> None:
    """`samples` are luma, blue and red of the even columns, then of the odd ones."""
    in_order = [i // 16 * 16 + i % 16 // 2 + i % 2 * 8 for i in range(REGISTER)]
    for even, odd in zip(_channels(*samples[:3]), _channels(*samples[3:]), strict=True):
        store(lines, 0, shuffle(narrowed_by_sixteen(even, odd), in_order))
        lines = advance(lines, pitch)


@inline
def _between_rows(near: Pointer, to_far: int, x: int) -> Vector:
    """Four times the chroma at a pixel's height."""
    return 3 * convert(load(near, x, _HALF), np.int16) + convert(load(near, to_far + x, _HALF), np.int16)


@inline
def _half_width(near: Pointer, to_far: int, x: int, smooth: int, roundings: tuple[int, int]) -> tuple[Any, Any]:
    """Chroma for the even and the odd pixels of the samples from `x` on: three parts their own, one a neighbour's."""
    own = 3 * _between_rows(near, to_far, x)
    even, odd = own + _between_rows(near, to_far, x - smooth), own + _between_rows(near, to_far, x + smooth)
    return even + (roundings[0] - 16 * 128) >> 4, odd + (roundings[1] - 16 * 128) >> 4


@inline
def _full_width(near: Pointer, to_far: int, x: int, rounding: int) -> tuple[Any, Any]:
    even, odd = even_and_odd(near, x)
    if to_far == 0:
        return even - 128, odd - 128
    far_even, far_odd = even_and_odd(near, to_far + x)
    return 3 * even + far_even + (rounding - 4 * 128) >> 2, 3 * odd + far_odd + (rounding - 4 * 128) >> 2


@stage
def to_rgb(self: Chroma, y: int, count: int) -> int:
    luma, pitch, width, smooth = pull(self, y, count, np.uint8), self.pitch, self.width, self.smooth
    half_width, roundings = self.half_width, (8, 7) if self.half_height else (4, 8)
    early = self.left & half_width  # to begin with a sample's first pixel, which falls in the room before a line
    for r in range(count):
        row = self.top + y + r
        near = row >> self.half_height
        far = min(max(near + (2 * (row & 1) - 1) * self.half_height * smooth, 0), self.last_row)
        to_far, start = (far - near) * self.chroma_pitch, near * self.chroma_pitch + (self.left >> half_width)
        blue, red = pointer(self.blue + start, np.uint8), pointer(self.red + start, np.uint8)
        line, lines = luma + (r * pitch - early), pointer(self.strip, np.uint8) + (3 * r * pitch - early)
        fetch_ahead(self)
        for x in range(0, width + early, REGISTER):
            if half_width:
                even_blue, odd_blue = _half_width(blue, to_far, x >> 1, smooth, roundings)
                even_red, odd_red = _half_width(red, to_far, x >> 1, smooth, roundings)
            else:
                even_blue, odd_blue = _full_width(blue, to_far, x, 1 + (row & 1))
                even_red, odd_red = _full_width(red, to_far, x, 1 + (row & 1))
            even, odd = even_and_odd(line, x)
            _store_rgb(lines + x, pitch, even, even_blue, even_red, odd, odd_blue, odd_red)
    return self.strip
