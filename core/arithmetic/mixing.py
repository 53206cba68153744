"""Formulas that mix a sample with another, with noise or with its neighbours."""

import math

from . import Number, formula, fused, where


@formula
def weighted(first: Number, second: Number, first_weight: Number, second_weight: Number) -> Number:
    """Each product is rounded by itself, as in torchvision's AugMix and MixUp."""
    return first * first_weight + second * second_weight


@formula
def noisy(value: Number, noise: Number, mean: Number, sigma: Number, whole_steps: int) -> Number:
    change = noise * sigma + mean
    return value + (math.trunc(change) if whole_steps else change)


@formula
def sharpened(value: Number, total: Number, smoothing: Number, whole: int) -> Number:
    """`total` is the 3 x 3 square around `value`, with the centre counted five times."""
    smooth = total * (1 / 13)
    return fused((round(smooth) if whole else smooth) - value, smoothing, value)


@formula
def clamped(value: Number, low: Number, high: Number) -> Number:
    """NaN stays NaN."""
    value = where(value > high, high, value)
    return where(value < low, low, value)


@formula
def blur_bias(y_radius: int, x_radius: int) -> int:
    """In 256ths of a level: half of one to round, and what the truncated products of a blur lost on average."""
    return 128 + (x_radius + y_radius + 2 >> 1)
