"""Resampling filters, as functions of the distance in pixels from the centre."""

import math

from . import Number, formula, fused, where

TRIANGLE, CUBIC, LANCZOS, BOX, HAMMING, AREA, LANCZOS_4 = range(7)
RADIUS = (1.0, 2.0, 3.0, 0.5, 1.0, 1.0, 4.0)
EXACT, LIKE_FLOAT32, LIKE_INT16, LIKE_PILLOW, UNCLIPPED = range(5)
"""Whose rounding the weights follow: none, torch's for float32, torch's for uint8, Pillow's for 8 bits.

`UNCLIPPED` is `LIKE_INT16` with levels that may overshoot between the passes, as they do in OpenCV.
"""

# Pillow writes these two as float32 literals.
HAMMING_BASE, HAMMING_SWING = 0.5400000214576721, 0.46000000834465027


@formula
def cubic(distance: Number, a: float) -> Number:
    """Keys's kernel, rounded where torch rounds: some weights lie exactly between two int16 values."""
    near = fused(fused(distance, a + 2, -(a + 3)) * distance, distance, 1.0)
    far = fused(fused(fused(distance, a, -5 * a), distance, 8 * a), distance, -4 * a)
    return where(distance < 1, near, where(distance < 2, far, 0.0))


@formula
def sinc(x: Number) -> Number:
    return where(x == 0, 1.0, math.sin(x * math.pi) / (x * math.pi))


@formula
def covered(pixel: Number, centre: Number, length: float) -> Number:
    """How much of a source pixel lies within an output pixel of that length."""
    return max(min(pixel + 1, centre + length / 2) - max(pixel, centre - length / 2), 0.0)


@formula
def filter_weight(kind: int, offset: Number, antialias: int) -> Number:
    distance = abs(offset)
    if (kind == TRIANGLE) | (kind == AREA):
        return max(1 - distance, 0.0)
    if kind == CUBIC:
        return cubic(distance, -0.5 if antialias else -0.75)
    if (kind == LANCZOS) | (kind == LANCZOS_4):
        lobes = 3 if kind == LANCZOS else 4
        return where(distance < lobes, sinc(distance) * sinc(distance / lobes), 0.0)
    if kind == BOX:
        return where((offset > -0.5) & (offset <= 0.5), distance * 0 + 1, 0.0)
    return where(distance < 1, sinc(distance) * (HAMMING_BASE + HAMMING_SWING * math.cos(distance * math.pi)), 0.0)
