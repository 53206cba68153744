"""Pixel formulas, written once for every back end.

A formula uses only operators, `min`, `max`, `abs`, `round`, `math` and the functions here, so it means the same on
a scalar and on a vector.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeAlias, TypeVar

import numpy as np

Number: TypeAlias = Any
"""A scalar or a vector of them."""
Formula = TypeVar("Formula", bound=Callable[..., Any])

_formulas: list[Callable[..., Any]] = []
_back_ends: list[Callable[[Any], Any]] = []


def formula(function: Formula) -> Formula:
    """Make `function` callable from the kernels of every back end."""
    _formulas.append(function)
    for register in _back_ends:
        register(function)
    return function


def share_with(register: Callable[[Any], Any]) -> None:
    """Call `register` with each formula, those defined later included."""
    _back_ends.append(register)
    for function in _formulas:
        register(function)


def where(condition: Number, yes: Number, no: Number) -> Number:
    return yes if condition else no


def fused(factor: Number, other: Number, addend: Number) -> Number:
    """`factor * other + addend`, rounded once. Only for matching a reference that rounds so."""
    return float(Fraction(factor) * Fraction(other) + Fraction(addend))


def convert(value: Number, dtype: Any) -> Number:
    """C's conversion: integers wrap, floats are truncated and must fit."""
    return np.asarray(value).astype(dtype)


def view(value: Number, dtype: Any) -> Number:
    """The same bits, read as a dtype of the same size."""
    return value.view(dtype)
