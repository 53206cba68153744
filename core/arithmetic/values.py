"""Formulas that change a sample's scale or encoding."""

import math

from . import Number, formula, where

TRUNCATE, ROUND, NONZERO = range(3)
"""How a cast treats a value."""
INFINITY_BITS = 0x7F800000
"""Of a float32."""


@formula
def rescaled(value: Number, gain: Number, second_gain: Number, mean: Number, inverse_std: Number) -> Number:
    """Two gains, because (3 x) (1 / 765) is x / 255 to the last bit for every level, and much quicker."""
    return (value * gain * second_gain - mean) * inverse_std


@formula
def premultiplied(level: Number, alpha: Number) -> Number:
    """level * alpha / 255, rounded, on integers of 16 bits or more."""
    product = level * alpha + 128
    return (product + (product >> 8)) >> 8


@formula
def unpremultiplied(level: Number, alpha: Number) -> Number:
    """The inverse, on floats, truncated as Pillow does."""
    return where(alpha == 0, level, min(math.trunc(level * 255 / alpha), 255))


@formula
def dropping_bits(bits: Number, count: int) -> Number:
    """Shifted right, rounding ties to even."""
    return (bits + ((1 << count - 1) - 1) + (bits >> count & 1)) >> count


@formula
def bfloat16_bits(bits: Number) -> Number:
    """Of the bfloat16 nearest to the float32 that has `bits`."""
    magnitude = bits & 0x7FFFFFFF
    return where(magnitude > INFINITY_BITS, 0x7FC0, dropping_bits(magnitude, 16)) | bits >> 16 & 0x8000
