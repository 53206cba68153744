"""Raising float32 vectors to a power."""

import math

import numpy as np

from ..core.arithmetic import fused, where
from .toolchain.compiler import inline
from .toolchain.vectors import Vector, convert, view

_ROOT_OF_HALF = 0x3F3504F3
_SMALLEST_NORMAL = 2.0**-126
_LN2 = math.log(2)


@inline
def _log2(values: Vector) -> Vector:
    tiny = values < _SMALLEST_NORMAL
    bits = view(where(tiny, values * 2.0**24, values), np.int32)
    exponent = bits - _ROOT_OF_HALF >> 23
    mantissa = view(bits - (exponent << 23), np.float32)
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    series = fused(fused(fused(square, 2 / 7 / _LN2, 2 / 5 / _LN2), square, 2 / 3 / _LN2), square, 2 / _LN2)
    return fused(series, ratio, convert(where(tiny, exponent - 24, exponent), np.float32))


@inline
def _exp2(values: Vector) -> Vector:
    values = min(max(values, -127), 128)
    whole = round(values)
    rest = (values - whole) * _LN2
    series = fused(fused(fused(fused(rest, 1 / 720, 1 / 120), rest, 1 / 24), rest, 1 / 6), rest, 0.5)
    return fused(fused(series, rest, 1), rest, 1) * view(convert(whole, np.int32) + 127 << 23, np.float32)


@inline
def power(values: Vector, exponent: float) -> Vector:
    """For a positive exponent. Within 1e-6 of the truth on [0, 1]."""
    size, half = abs(values), np.floor(exponent / 2)
    result = where(size + size > size, _exp2(_log2(size) * exponent), size)  # 0, infinity and NaN stay
    sign = 1.0 if exponent == 2 * half else -1.0 if exponent == 2 * half + 1 else math.nan
    return where(values < 0, result * sign, result)
