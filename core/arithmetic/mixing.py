"""Formulas of two inputs."""

import math

from . import Number, formula, where


@formula
def weighted(first: Number, second: Number, first_weight: Number, second_weight: Number) -> Number:
    """Each product is rounded by itself, as in torchvision's AugMix and MixUp."""
    return first * first_weight + second * second_weight


@formula
def noisy(value: Number, noise: Number, mean: Number, sigma: Number, whole_steps: int) -> Number:
    change = noise * sigma + mean
    return value + (math.trunc(change) if whole_steps else change)


@formula
def clamped(value: Number, low: Number, high: Number) -> Number:
    """NaN stays NaN."""
    return where(value < low, low, where(value > high, high, value))
