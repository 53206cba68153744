"""Raising float32 to a power."""

import math

import numpy as np

from . import Number, convert, formula, fused, view, where

_ROOT_OF_HALF = 0x3F3504F3
_SMALLEST_NORMAL = 2.0**-126
_LN2 = math.log(2)


@formula
def log2(values: Number) -> Number:
    tiny = values < _SMALLEST_NORMAL
    bits = view(where(tiny, values * 2.0**24, values), np.int32)
    exponent = bits - _ROOT_OF_HALF >> 23
    mantissa = view(bits - (exponent << 23), np.float32)
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    series = fused(fused(fused(square, 2 / 7 / _LN2, 2 / 5 / _LN2), square, 2 / 3 / _LN2), square, 2 / _LN2)
    return fused(series, ratio, convert(where(tiny, exponent - 24, exponent), np.float32))


@formula
def exp2(values: Number) -> Number:
    values = min(max(values, -127), 128)
    whole = round(values)
    rest = (values - whole) * _LN2
    series = fused(fused(fused(fused(rest, 1 / 720, 1 / 120), rest, 1 / 24), rest, 1 / 6), rest, 0.5)
    return fused(fused(series, rest, 1), rest, 1) * view(convert(whole, np.int32) + 127 << 23, np.float32)


@formula
def sign_of_negative_power(exponent: float) -> float:
    """1 for an even exponent and -1 for an odd one. 0 for a fraction, whose base must be `without_negatives`."""
    half = np.floor(exponent / 2)
    return 1.0 if exponent == 2 * half else -1.0 if exponent == 2 * half + 1 else 0.0


@formula
def without_negatives(values: Number) -> Number:
    """Negative values become 0, and NaN stays."""
    return where(values < 0, 0, values)


@formula
def power(values: Number, exponent: Number, negative_sign: Number) -> Number:
    """For a positive exponent, and its `sign_of_negative_power`. Within 1e-6 of the truth on [0, 1]."""
    size = abs(values)
    result = where(size + size > size, exp2(log2(size) * exponent), size)  # 0, infinity and NaN stay
    return where(values < 0, result * negative_sign, result)
