"""Straight tone curves that are fitted to an image's mean, deviation or range."""

import math

from . import Number, formula
from .mixing import clamped
from .recolouring import TINY, nearest_luma

EACH_CHANNEL, ALL_CHANNELS, LUMA, LIGHTNESS = range(4)
"""What is measured. The last two need three channels."""
ADD_MEAN, STANDARDISE, SPAN = range(3)
"""The rules of `fitted_line`."""


@formula
def on_line(value: Number, centre: Number, gain: Number, offset: Number, low: Number, high: Number) -> Number:
    return clamped((value - centre) * gain + offset, low, high)


@formula
def brightness(subject: int, red: Number, green: Number, blue: Number, whole: bool) -> Number:
    """The `LUMA` or the `LIGHTNESS` of a pixel."""
    if subject == LUMA:
        return nearest_luma(red, green, blue, whole)
    return (max(max(red, green), blue) + min(min(red, green), blue)) * 0.5


@formula
def fitted_line(
    rule: int, first: Number, second: Number, mean: Number, mean_square: Number, low: Number, high: Number
) -> tuple[Number, Number, Number]:
    """The centre, gain and offset for `on_line`.

    `ADD_MEAN` multiplies by `first` and adds `second` times the mean. The other rules subtract the mean or the lowest
    sample, and divide by the deviation or the range plus `first`.
    """
    zero = low - low
    if rule == ADD_MEAN:
        return zero, zero + first, mean * second
    if rule == STANDARDISE:
        return mean, 1 / max(math.sqrt(max(mean_square - mean * mean, 0)) + first, TINY), zero
    return low, 1 / max(high - low + first, TINY), zero
