"""Formulas of tone and colour. The order of their operations is the reference's, as its rounding decides the bytes."""

import math

import numpy as np

from . import Number, convert, formula, fused, where

BRIGHTEN, GAMMA, POSTERIZE, SOLARIZE, LOOK_UP, LINE, CONTRAST, STRETCH, EQUALIZE, FITTED_LINE = range(10)
"""The kinds of tone curve. Those from `CONTRAST` on depend on statistics of the image."""

TO_UNIT, TO_LEVELS = 1 / 255, 255.999
LUMA = _OF_RED, _OF_GREEN, _OF_BLUE = 0.2989, 0.587, 0.114
_NEGLIGIBLE = 1e-30  # changes no divisor that matters, and makes 0 / 0 zero


@formula
def clipped(value: Number, white: Number) -> Number:
    """NaN stays."""
    return min(white, max(0, value))


@formula
def brightened(value: Number, gain: Number, offset: Number, white: Number) -> Number:
    return clipped(value * gain + offset, white)


@formula
def luma(red: Number, green: Number, blue: Number) -> Number:
    return fused(blue, _OF_BLUE, fused(green, _OF_GREEN, red * _OF_RED))


@formula
def shares_of(value: Number, other: Number, share: Number, other_share: Number) -> Number:
    return fused(other, other_share, value * share)


@formula
def blended(value: Number, other: Number, ratio: Number) -> Number:
    """`ratio` of `value`, and the rest of `other`."""
    return shares_of(value, other, ratio, 1 - ratio)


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


@formula
def bits_changed(value: Number, reaches_threshold: Number, flipped: Number, kept: Number) -> Number:
    return where(reaches_threshold, value ^ flipped, value) & kept


@formula
def equalized(lower_pixels: Number, step: Number) -> Number:
    """The new level of one that so many pixels lie below, with `step` pixels to a level."""
    return min((lower_pixels + step // 2) // step, 255)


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


@formula
def turned_middle(high: Number, middle: Number, low: Number, anchor: Number, turn: Number) -> tuple[Number, Number]:
    """The new middle sample and its sector, where white is 1."""
    hue, saturation = turned_hue(high, middle, low, anchor, turn)
    whole = math.trunc(max(hue, 0))  # never of a NaN
    sector = convert(whole, np.int32)
    return middle_sample(high, saturation, hue - whole, sector), sector


@formula
def turned_middle_level(
    high: Number, middle: Number, low: Number, anchor: Number, turn: Number
) -> tuple[Number, Number]:
    """The same for levels, held in floats. The result is still to be truncated."""
    middle, sector = turned_middle(high * TO_UNIT, middle * TO_UNIT, low * TO_UNIT, anchor, turn)
    return middle * TO_LEVELS, sector


@formula
def hue_turned(
    red: Number, green: Number, blue: Number, turn: Number, zero: Number, levels: bool
) -> tuple[Number, Number, Number]:
    high, middle, low = ranked(red, green, blue)
    anchor = hue_anchor(red, green, blue, high, low, zero)
    if levels:
        middle, sector = turned_middle_level(high, middle, low, anchor, turn)
        return placed(high, middle, low, sector)
    middle, sector = turned_middle(high, middle, low, anchor, turn)
    return placed(high, clipped(middle, 1), clipped(low, 1), sector)
