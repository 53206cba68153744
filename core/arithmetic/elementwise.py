"""Arithmetic between two samples of one dtype. Integers wrap."""

from . import Number, formula, where

ADD, SUBTRACT, MULTIPLY, AT_LEAST, AT_MOST, DISTANCE, DIVIDE = range(7)


@formula
def combined(operation: int, first: Number, second: Number) -> Number:
    """Any operation but `DIVIDE`. A bound leaves NaN as it is. `DISTANCE` is not for unsigned integers."""
    if operation == ADD:
        return first + second
    if operation == SUBTRACT:
        return first - second
    if operation == MULTIPLY:
        return first * second
    if operation == AT_LEAST:
        return where(first < second, second, first)
    if operation == AT_MOST:
        return where(first > second, second, first)
    return abs(first - second)


@formula
def whole_quotient(dividend: int, divisor: int) -> int:
    """Of scalars, rounded towards zero. The two cases in which a processor traps give 0 and the wrapped result."""
    if divisor == 0 or divisor == -1:
        return dividend * divisor
    floor = dividend // divisor
    # A literal 1 would turn uint64 into a float.
    return floor + divisor // divisor if floor < 0 and floor * divisor != dividend else floor


@formula
def tapped(value: Number, weight: Number) -> Number:
    """One term of a filter. An infinite pixel that has no weight must not count."""
    return where(weight != 0, value * weight, 0.0)
