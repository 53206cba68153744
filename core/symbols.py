"""Numbers that depend on sizes which are not known yet, for writing a pipeline down as a formula.

Arithmetic on a symbol gives another. A comparison gives a real bool, and `explore` runs the code again for the other
answer. So code that was written for integers, with its `min`, `max` and `if`, yields the formula for every size.
"""

import itertools
import math
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

import torch

Result = TypeVar("Result")
_MOST_RUNS = 20_000
FREE = "<free>"
NEEDS_A_NUMBER = (
    "needs a free size as a Python number, as int(), range() and NumPy do; use //, round or math.trunc in place of "
    "int(), or give the spec a fixed size"
)


class NotExportable(Exception):
    """Says what a step does that no formula can hold. No handler of ordinary errors catches it."""


class Symbol:
    """`kind` of `parts`. Equal formulas are one object. A "sum" has a constant, then each term and its factor."""

    __slots__ = ("__weakref__", "high", "is_whole", "kind", "low", "parts", "serial")

    def __init__(self, kind: str, parts: tuple[Any, ...], is_whole: bool, low: float, high: float) -> None:
        self.kind, self.parts, self.is_whole, self.low, self.high = kind, parts, is_whole, low, high
        self.serial = next(_serials)

    def __repr__(self) -> str:
        return FREE

    def __format__(self, spec: str) -> str:
        """For the messages of errors that only some sizes raise."""
        return repr(self)

    def __hash__(self) -> int:
        return self.serial

    def __add__(self, other: Any) -> Any:
        if not _is_number(other):
            return NotImplemented
        if not (self.is_whole and is_whole(other)):
            return _symbol("add", self, other)
        first, second = _terms(self), _terms(other)
        return _sum({term: first.get(term, 0) + second.get(term, 0) for term in first | second})

    def __mul__(self, other: Any) -> Any:
        if not _is_number(other):
            return NotImplemented
        if self.is_whole and isinstance(other, int):
            return _sum({term: factor * other for term, factor in _terms(self).items()})
        return _symbol("multiply", self, other, whole=self.is_whole and is_whole(other))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Any:
        return self * -1

    def __abs__(self) -> Any:
        return larger(self, -self)

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> Any:
        return _symbol("divide", self, other) if _is_number(other) else NotImplemented

    def __rtruediv__(self, other: Any) -> Any:
        return _symbol("divide", other, self) if _is_number(other) else NotImplemented

    def __floordiv__(self, other: Any) -> Any:
        return math.floor(self / other)

    def __rfloordiv__(self, other: Any) -> Any:
        return math.floor(other / self)

    def __mod__(self, other: Any) -> Any:
        return self - self // other * other

    def __rmod__(self, other: Any) -> Any:
        return other - other // self * self

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __floor__(self) -> Any:
        return self if self.is_whole else _symbol("floor", self, whole=True)

    def __ceil__(self) -> Any:
        return -math.floor(-self)

    def __trunc__(self) -> Any:
        return self if self.is_whole else _symbol("truncate", self, whole=True)

    def __round__(self) -> Any:
        return self if self.is_whole else _symbol("round", self, whole=True)

    def __index__(self) -> int:
        raise NotExportable(NEEDS_A_NUMBER)

    def __lt__(self, other: Any) -> bool:
        return _is_negative(self - other)

    def __gt__(self, other: Any) -> bool:
        return _is_negative(other - self)

    def __le__(self, other: Any) -> bool:
        return not self > other

    def __ge__(self, other: Any) -> bool:
        return not self < other

    def __eq__(self, other: object) -> bool:
        return _is_number(other) and not self - other

    def __bool__(self) -> bool:
        return self.low > 0 or self.high < 0 or not _decided(_symbol("is_zero", self))


FREE_SIZES = Symbol, torch.SymInt
"""Ours, and those of `torch.compile` and `torch.export`. Comparing one narrows the sizes that a trace serves."""
_serials = itertools.count()
_made: weakref.WeakValueDictionary[tuple[Any, ...], Symbol] = weakref.WeakValueDictionary()


def _is_number(value: Any) -> bool:
    return isinstance(value, (Symbol, int, float))


def is_whole(value: Any) -> bool:
    return value.is_whole if isinstance(value, Symbol) else isinstance(value, int)


def bounds(value: Any) -> tuple[float, float]:
    return (value.low, value.high) if isinstance(value, Symbol) else (value, value)


def same(first: Any, second: Any) -> bool:
    """Whether two numbers are equal for every size."""
    return first is second if Symbol in (type(first), type(second)) else bool(first == second)


def _symbol(kind: str, *parts: Any, whole: bool = False, low: float = -math.inf, high: float = math.inf) -> Symbol:
    key = kind, *((Symbol, part.serial) if isinstance(part, Symbol) else (type(part), part) for part in parts)
    return _made.setdefault(key, Symbol(kind, parts, whole, low, high))


def length_of_axis(axis: int, most: int) -> Symbol:
    return _symbol("length", axis, whole=True, low=1, high=most)


def _terms(value: Any) -> dict[Any, int]:
    """The constant is under None."""
    if not isinstance(value, Symbol):
        return {None: value}
    parts = value.parts if value.kind == "sum" else (0, value, 1)
    return dict(zip((None, *parts[1::2]), parts[::2], strict=True))


def _sum(terms: dict[Any, int]) -> Any:
    constant = terms.pop(None, 0)
    pairs = sorted(((term, factor) for term, factor in terms.items() if factor), key=lambda pair: pair[0].serial)
    if not pairs:
        return constant
    if len(pairs) == 1 and pairs[0][1] == 1 and not constant:
        return pairs[0][0]
    ends = [sorted((term.low * factor, term.high * factor)) for term, factor in pairs]
    low, high = (constant + sum(side) for side in zip(*ends, strict=True))
    return _symbol("sum", constant, *itertools.chain(*pairs), whole=True, low=low, high=high)


def larger(first: Any, second: Any) -> Any:
    """`max`, without a comparison."""
    low, high = bounds(first - second)
    if low >= 0 or high <= 0:
        return first if low >= 0 else second
    low, high = map(max, bounds(first), bounds(second))
    return _symbol("larger", first, second, whole=is_whole(first) and is_whole(second), low=low, high=high)


def chosen(condition: Symbol, yes: Any, no: Any) -> Any:
    if same(yes, no):
        return yes
    lows, highs = zip(bounds(yes), bounds(no), strict=True)
    return _symbol("choose", condition, yes, no, whole=is_whole(yes) and is_whole(no), low=min(lows), high=max(highs))


def _is_negative(value: Any) -> bool:
    low, high = bounds(value)
    if high < 0 or low >= 0:
        return high < 0
    if value.kind == "sum" and value.parts[2] < 0:  # so that a question and its opposite are one
        return not _is_negative(-value - 1)
    return _decided(_symbol("is_negative", value))


class _Path(threading.local):
    answers: dict[Symbol, bool] | None = None


_path = _Path()


def _decided(question: Symbol) -> bool:
    if _path.answers is None:
        raise NotExportable("compares a free size where only one answer can be followed")
    return _path.answers.setdefault(question, True)


def explore(run: Callable[[], Result], merge: Callable[[Symbol, Result, Result], Result]) -> Result:
    """What `run` gives, merged over all answers to its comparisons.

    Answers that lead to an error, as for an image that is too small, are left out. If all do, the first is raised.
    """
    runs = itertools.count()

    def given(answers: dict[Symbol, bool]) -> Any:
        if next(runs) > _MOST_RUNS:
            raise NotExportable("compares free sizes too often; give the spec a fixed size")
        known, previous, _path.answers = len(answers), _path.answers, answers
        try:
            result: Any = run()
        except (ValueError, MemoryError, ArithmeticError, AssertionError) as error:
            result = error
        finally:
            _path.answers = previous
        while len(answers) > known:
            question, _ = answers.popitem()
            other = given(answers | {question: False})
            if not isinstance(other, Exception):
                result = other if isinstance(result, Exception) else merge(question, result, other)
        return result

    result = given({})
    if isinstance(result, Exception):
        raise result
    return result
