"""Formulas that change a sample's scale or encoding."""

import math

from . import Number, formula, where

TRUNCATE, ROUND, NONZERO = range(3)
"""How a cast treats a value."""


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
