"""Formulas of tone and colour. The order of their operations is the reference's, as its rounding decides the bytes."""

import math

from . import Number, formula, fused, where

BRIGHTEN, GAMMA, POSTERIZE, SOLARIZE, LOOK_UP, CONTRAST, STRETCH, EQUALIZE = range(8)
"""The kinds of tone curve. Those from `CONTRAST` on depend on statistics of the image."""

TO_UNIT, TO_LEVELS = 1 / 255, 255.999
_NEGLIGIBLE = 1e-30  # changes no divisor that matters, and makes 0 / 0 zero


@formula
def clipped(value: Number, white: Number) -> Number:
    """NaN stays."""
    return min(white, max(0, value))


@formula
def luma(red: Number, green: Number, blue: Number) -> Number:
    return fused(blue, 0.114, fused(green, 0.587, red * 0.2989))


@formula
def blended(value: Number, other: Number, ratio: Number) -> Number:
    """`ratio` of `value`, and the rest of `other`."""
    return fused(other, 1 - ratio, value * ratio)


@formula
def stretched(value: Number, low: Number, high: Number, white: Number) -> Number:
    return (value - low) / ((high - low) * (1 / white))


@formula
def posterized(value: Number, scale: Number, top: Number) -> Number:
    """`scale` is a power of two."""
    return clipped(math.floor(value * scale), top) * (1 / scale)


@formula
def solarized(value: Number, threshold: Number, white: Number) -> Number:
    return where(value >= threshold, white - value, value)


# A turn of hue keeps a pixel's highest and lowest sample. Only the middle one changes, and which channel has which.


@formula
def ranked(red: Number, green: Number, blue: Number) -> tuple[Number, Number, Number]:
    """The highest, the middle and the lowest."""
    upper, lower = max(red, green), min(red, green)
    return max(upper, blue), max(lower, min(upper, blue)), min(lower, blue)


@formula
def hue_anchor(red: Number, green: Number, blue: Number, high: Number, low: Number, zero: Number) -> Number:
    """0 to 5 for the sixths of the circle from magenta on, negative in those where the middle sample rises."""
    reddish, greenish = where(low == blue, zero - 1, zero), where(low == blue, zero + 2, zero - 3)
    return where(high == red, reddish, where(high == green, greenish, where(low == red, zero + 4, zero - 5)))


@formula
def turned_hue(high: Number, middle: Number, low: Number, anchor: Number, turn: Number) -> tuple[Number, Number]:
    """The new hue, in sixths of the circle from 0 to 6, and the saturation."""
    spread = high - low
    offset = anchor + (high - middle) / (spread + _NEGLIGIBLE)
    hue = where(anchor < 0, abs(offset), offset - 1) * (1 / 6) + 1
    hue = hue - math.floor(hue) + turn
    return (hue - math.floor(hue)) * 6, spread / (high + _NEGLIGIBLE)


@formula
def middle_sample(high: Number, saturation: Number, fraction: Number, sector: Number) -> Number:
    """At `fraction` of the way through a sixth of the circle."""
    gone = saturation * fraction
    return where(sector & 1 == 0, gone + (1 - saturation), 1 - gone) * high


@formula
def placed(high: Number, middle: Number, low: Number, sector: Number) -> tuple[Number, Number, Number]:
    """Red, green and blue. Sector 6 is the very end of sector 5."""
    first, second, third, fourth, fifth = sector < 1, sector < 2, sector < 3, sector < 4, sector < 5
    red = where(first, high, where(second, middle, where(fourth, low, where(fifth, middle, high))))
    green = where(first, middle, where(third, high, where(fourth, middle, low)))
    return red, green, where(second, low, where(third, middle, where(fifth, high, middle)))
