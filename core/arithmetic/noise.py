"""Noise that is a hash of a seed and a sample's place, so any part of an image can be made alone, on any device."""

import math

import numpy as np

from . import Number, convert, formula, fused, view, where
from .colour import clipped, hue_anchor, placed, ranked, turned_hue
from .mixing import noisy
from .power import exp2, log2
from .recolouring import TINY

ADD_NORMAL, MULTIPLY_UNIFORM, SENSOR = range(3)
"""The kinds of `Noise`."""
GIVEN_FILL, RANDOM_HOLES, RANDOM_SAMPLES = range(3)
"""What a `Cover` fills with: its colour, a random colour for each hole, or one for each pixel."""
CERTAIN = 1 << 24
"""A probability of 1, as a threshold for `is_hit`."""

_LN2, _QUARTER_TURN = math.log(2), math.pi / 2
_OTHER_STREAM = 1 << 30


@formula
def hashed(key: Number, count: Number) -> Number:
    """32 random bits, of uint32. The key goes in twice, so that the stream of one key is no shift of another's."""
    bits = key + count
    bits = (bits ^ bits >> 16) * 0x21F0AAAD
    bits = (bits ^ bits >> 15 ^ key) * 0x735A2D97
    return bits ^ bits >> 15


@formula
def line_key(seed: Number, channel: Number, y: Number) -> Number:
    """The key that a line's columns are hashed with."""
    return hashed(hashed(seed, channel), y)


@formula
def fill_key(seed: Number, channel: Number, y_or_hole: Number) -> Number:
    """The same for random fills, which must not depend on which samples are hit."""
    return line_key(seed + _OTHER_STREAM, channel, y_or_hole)


@formula
def _as_float(bits: Number) -> Number:
    return convert(view(bits, np.int32), np.float32)


@formula
def uniform(bits: Number) -> Number:
    """In [0, 1)."""
    return _as_float(bits >> 8) * (1 / CERTAIN)


@formula
def is_hit(bits: Number, threshold: Number) -> Number:
    return bits >> 8 < threshold


@formula
def random_sample(bits: Number, itemsize: int) -> Number:
    """The bits of any uint8 or uint16, or of a float32 in [0, 1)."""
    return view(uniform(bits), np.uint32) if itemsize == 4 else bits >> 32 - 8 * itemsize


@formula
def normal(bits: Number) -> Number:
    """By Box and Muller's method, with 20 bits for the radius and 12 for the angle. It reaches 5.4 deviations."""
    radius = math.sqrt(log2((_as_float(bits >> 12) + 0.5) * 2.0**-20) * (-2 * _LN2))
    angle = (_as_float(bits & 0xFFF) - 2047.5) * (_QUARTER_TURN / 2048)
    square = angle * angle
    series = fused(fused(fused(square, 1 / 362880, -1 / 5040), square, 1 / 120), square, -1 / 6)
    return radius * angle * fused(series, square, 1)


@formula
def with_noise(kind: int, value: Number, bits: Number, centre: Number, spread: Number, whole: bool) -> Number:
    """`ADD_NORMAL` with that mean and deviation, or `MULTIPLY_UNIFORM` from `centre` to `centre + spread`."""
    if kind == ADD_NORMAL:
        return noisy(value, normal(bits), centre, spread, whole)
    return value * (uniform(bits) * spread + centre)


@formula
def poisson_steps(rate: Number) -> tuple[Number, Number, Number, Number, Number]:
    """The chances of at most 0 to 4 events.

    No more are needed: an image is white after five steps of 0.2, and with smaller steps the rate is below 0.1.
    """
    none = exp2(rate * (-1 / _LN2))
    one = none * rate
    two = one * rate * 0.5
    three = two * rate * (1 / 3)
    up_to_three = none + one + two + three
    return none, none + one, none + one + two, up_to_three, up_to_three + three * rate * 0.25


@formula
def poisson(bits: Number, steps: tuple[Number, Number, Number, Number, Number]) -> Number:
    chance = uniform(bits)
    zero = chance * 0
    count = where(chance >= steps[1], zero + 2, where(chance >= steps[0], zero + 1, zero))
    return where(chance >= steps[4], 5, where(chance >= steps[3], 4, where(chance >= steps[2], 3, count)))


@formula
def with_sensor_noise(
    red: Number, green: Number, blue: Number, turn: Number, glare: Number, white: Number, zero: Number
) -> tuple[Number, Number, Number]:
    """In HLS: the hue is turned by a share of the circle, and the lightness goes `glare` of the way to white."""
    high, middle, low = ranked(red, green, blue)
    hue = turned_hue(high, middle, low, hue_anchor(red, green, blue, high, low, zero), turn)[0]
    lightness = (high + low) * 0.5
    saturation = (high - low) * 0.5 / max(min(lightness, white - lightness), TINY)
    lightness = clipped(lightness + glare * (white - lightness), white)
    reach = saturation * min(lightness, white - lightness)
    sixth = math.trunc(min(max(hue, 0), 6))  # never of a NaN
    sector, rise = convert(sixth, np.int32), (2 * (hue - sixth) - 1) * reach
    middle = lightness + where(sector & 1 == 0, rise, 0 - rise)
    return placed(clipped(lightness + reach, white), clipped(middle, white), clipped(lightness - reach, white), sector)
