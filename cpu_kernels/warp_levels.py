"""Sampling uint8, for all warp stages. A cell is a pixel's four bytes; a result is a quarter register a channel."""

import numpy as np

from ..core.arithmetic.warps import bilinear
from .toolchain.compiler import inline
from .toolchain.instructions import levels, low_bytes
from .toolchain.pointers import Pointer, store
from .toolchain.vectors import Vector, convert, part, view


@inline
def level(cells: Vector, channel: int) -> Vector:
    return cells >> 8 * channel & 255


@inline
def levels_of(cells: Vector) -> Vector:
    return levels(level(cells, 0), level(cells, 1), level(cells, 2), level(cells, 3))


@inline
def blended_level(a: Vector, b: Vector, c: Vector, d: Vector, across: Vector, down: Vector, shift: int) -> Vector:
    """Of the byte `shift` bits up. It is blended there, as a power of two changes no rounding."""
    mask = 255 << shift
    top_left, top_right = convert(a & mask, np.float32), convert(b & mask, np.float32)
    bottom_left, bottom_right = convert(c & mask, np.float32), convert(d & mask, np.float32)
    value = bilinear(top_left, top_right, bottom_left, bottom_right, across, down)
    return view(-(1 << 23 + shift) - value, np.int32)  # the difference has steps of one level, so it is rounded


@inline
def blended_levels(a: Vector, b: Vector, c: Vector, d: Vector, across: Vector, down: Vector, channels: int) -> Vector:
    first = second = third = fourth = blended_level(a, b, c, d, across, down, 0)
    if channels > 1:
        second, third = blended_level(a, b, c, d, across, down, 8), blended_level(a, b, c, d, across, down, 16)
    if channels > 3:
        fourth = blended_level(a >> 24, b >> 24, c >> 24, d >> 24, across, down, 0)
    return low_bytes(first, second, third, fourth)


@inline
def store_levels(place: Pointer, pitch: int, channels: int, quarters: Vector) -> None:
    store(place, 0, part(quarters, 0, 4))
    if channels > 1:
        store(place, pitch, part(quarters, 1, 4))
    if channels > 2:
        store(place, 2 * pitch, part(quarters, 2, 4))
    if channels > 3:
        store(place, 3 * pitch, part(quarters, 3, 4))
