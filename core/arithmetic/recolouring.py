"""Formulas of OpenCV's HSV and grey. On levels they round where OpenCV does, since an error in hue is amplified."""

import math

import numpy as np

from . import Number, convert, formula, fused, where
from .colour import TO_UNIT, clipped, shares_of

SHIFT_HSV, NEAREST_LUMA, AVERAGE, HIGHEST, MIDRANGE = range(5)
"""The kinds of `Recolour`. All but the first name a grey, and the last three take any number of channels."""

TINY = 1e-30
"""Changes no divisor that matters, and makes 0 / 0 zero."""
LUMA_SHARES = _OF_RED, _OF_GREEN, _OF_BLUE = 9798 / 2**15, 19235 / 2**15, 3735 / 2**15
"""Such sums of levels are exact in float32."""


@formula
def nearest_luma(red: Number, green: Number, blue: Number, whole: bool) -> Number:
    grey = fused(blue, _OF_BLUE, fused(green, _OF_GREEN, fused(red, _OF_RED, 0.5 if whole else 0.0)))
    return math.floor(grey) if whole else grey


@formula
def towards_grey(value: Number, grey: Number, share: Number, grey_share: Number, white: Number, whole: bool) -> Number:
    blend = clipped(shares_of(grey, value, grey_share, share), white)
    return round(blend) if whole else blend


@formula
def grey_of_bands(kind: int, total: Number, low: Number, high: Number, count: int) -> Number:
    """From the sum, the lowest and the highest of a pixel's `count` samples."""
    return total / count if kind == AVERAGE else high if kind == HIGHEST else (low + high) * 0.5


@formula
def _ratio(dividend: Number, divisor: Number, scale: int, whole: bool) -> Number:
    """`scale * dividend / divisor`. Of levels: through an inverse with 12 bits of fraction, then rounded."""
    if whole:
        return math.floor(fused(dividend * round(4096 * scale / max(divisor, 1)), 2.0**-12, 0.5))
    return dividend * scale / max(divisor, TINY)


@formula
def shifted_hue(high: Number, middle: Number, low: Number, anchor: Number, shift: Number, whole: bool) -> Number:
    """In sixths of the circle, from 0 to 6. `shift` is from 0 to 180, in steps of two degrees."""
    spread = high - low
    falling = anchor * spread - (middle - low)
    hue = _ratio(where(anchor < 0, 0 - spread - falling, falling), spread, 30, whole) + shift
    hue = where(hue < 0, hue + 180, where(hue >= 180, hue - 180, hue))
    return (hue if whole else min(max(hue, 0), 180)) * (1 / 30)  # never NaN


@formula
def shifted_level(level: Number, gain: Number, shift: Number, whole: bool) -> Number:
    scaled = level * gain
    return clipped((math.floor(scaled) if whole else scaled) + shift, 255)


@formula
def shifted_saturation(high: Number, low: Number, gain: Number, shift: Number, whole: bool) -> Number:
    """From 0 to 1. A grey has no hue to saturate, and stays grey."""
    saturation = _ratio(high - low, high, 255, whole)
    return where(saturation == 0, 0, shifted_level(saturation, gain, shift, whole) * TO_UNIT)


@formula
def from_hsv(hue: Number, saturation: Number, value: Number) -> tuple[Number, Number, Number]:
    """The middle and the lowest sample, on the scale of `value`, where white is 255; and the sector for `placed`."""
    sector, unit = convert(hue, np.int32), value * TO_UNIT
    fraction = hue - math.trunc(hue)
    left = fused(0 - saturation, where(sector & 1 == 0, 1 - fraction, fraction), 1)
    return unit * left * 255, unit * (1 - saturation) * 255, sector
