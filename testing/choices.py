"""The arguments of strategies, which may each be one value or several to choose from."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

from ..core.arguments import integer

Value = TypeVar("Value")
ANY = "any"
MOST_SIDE = 4096


def several(
    name: str, given: Any, check: Callable[[Any], Value], usual: Collection[Value], every: Collection[Value]
) -> list[Value]:
    """None is the `usual` values, and "any" is `every` one."""
    if given is None or (isinstance(given, str) and given == ANY):
        return list(usual if given is None else every)
    values = given if isinstance(given, (list, tuple, range)) else [given]
    if not 0 < len(values[:10_001]) <= 10_000:
        raise ValueError(f"{name} must hold from 1 to 10000 values to choose from, got {given!r:.60}")
    return [check(value) for value in values]


def names(name: str, given: Any, every: Collection[str], usual: Collection[str] | None = None) -> list[str]:
    def check(value: Any) -> str:
        if not isinstance(value, str) or value not in every:
            raise ValueError(f"{name} must be one or several of {tuple(every)}, or {ANY!r}; got {value!r:.60}")
        return value

    return several(name, given, check, every if usual is None else usual, every)


def shapes(name: str, given: Any, low: int, high: int) -> list[tuple[int, ...]]:
    """One shape is a tuple of integers, and several are a sequence of those."""
    many = isinstance(given, (list, tuple)) and given and all(isinstance(shape, (list, tuple)) for shape in given)
    found = given if many else [given]
    if not all(isinstance(shape, (list, tuple)) for shape in found):
        raise TypeError(f"{name} must be a tuple of integers or a list of such tuples, got {given!r:.60}")
    return [tuple(integer(name, side, low, high) for side in shape) for shape in found]
