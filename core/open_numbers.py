"""Open numbers: those that a program works out on each call, such as draws, sizes and addresses.

A program is made by tracing: a pipeline's ordinary Python runs on open numbers. Each has the value that it takes in the
traced call, and remembers the operation that made it. Where the Python branches on one, the program gets a check, and
the other branch is traced when a call first takes it.

Code that is traced uses operators, `round`, `math.floor`, `math.ceil`, `math.trunc` and the functions here, which take
plain numbers too. It cannot use `int()`, `float()`, the rest of `math`, NumPy or torch on an open number.
"""

import ctypes
import functools
import math
import operator
import threading
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar, cast

import numpy as np

from .arithmetic import operations as op

Function = TypeVar("Function", bound=Callable[..., Any])


class NotTraceable(Exception):
    """A fault in pixmill: code that is traced has done something that a program cannot repeat."""


class _Tracing(threading.local):
    tracer: Any = None
    """The `engine.program.tracer.Tracer` that is writing down what this thread does, if any."""


tracing = _Tracing()


def real(number: Any) -> Any:
    """`float`, for open numbers too."""
    if type(number) is not Open:
        return float(number)
    return number if type(number.value) is float else Open(float(number.value), op.TO_REAL, (number,))


def _binary(function: Callable[[Any, Any], Any], whole: int | None, of_reals: int | None, swapped: bool = False) -> Any:
    """The method for an operator, given its operations for two integers and for floats."""
    neutral = {op.ADD: 0, op.SUBTRACT: 0, op.MULTIPLY: 1, op.FLOOR_DIVIDE: 1}.get(whole)  # type: ignore[arg-type]
    divides = function in (operator.truediv, operator.floordiv, operator.mod)

    def method(self: "Open", other: Any) -> Any:
        if isinstance(other, np.generic):  # a user may set a step's attribute to one
            other = other.item()
        if type(other) is not Open and not isinstance(other, (int, float)):
            return NotImplemented
        first, second = (other, self) if swapped else (self, other)
        x, y = value_of(first), value_of(second)
        if divides and type(second) is Open and not second:
            raise ZeroDivisionError("division by zero")
        if whole is None or isinstance(x, float) or isinstance(y, float) or max(abs(x), abs(y)) > op.LARGEST_INTEGER:
            if of_reals is None:
                raise NotTraceable(f"{function.__name__} of {x} and {y}")
            return Open(function(float(x), float(y)), of_reals, (real(first), real(second)))
        if type(other) is not Open and type(self.value) is int:
            if other == neutral and (not swapped or whole in (op.ADD, op.MULTIPLY)):
                return self
            if other == 0 and whole == op.MULTIPLY:
                return 0
        return _whole(function(x, y), whole, (first, second))

    return method


def _whole(value: int, operation: int, operands: tuple[Any, ...]) -> "Open":
    if abs(value) > op.LARGEST_INTEGER:
        raise MemoryError(f"a size of {value} is too large")
    return Open(value, operation, operands)


def _rounding(function: Callable[[float], int], operation: int) -> Any:
    return lambda self: _whole(function(self.value), operation, (self,)) if type(self.value) is float else self


class Open:
    """An int, a float or a bool that is left open. `value` is what it is in the call that is being traced."""

    __slots__ = ("block", "operands", "operation", "register", "value")
    __array_ufunc__ = None

    def __init__(self, value: Any, operation: int | None = None, operands: tuple[Any, ...] = ()) -> None:
        self.value, self.operation, self.operands = value, operation, operands
        self.block: object = None
        self.register = 0
        """Where the program has it, within that block."""

    __add__ = __radd__ = _binary(operator.add, op.ADD, op.REAL_ADD)
    __mul__ = __rmul__ = _binary(operator.mul, op.MULTIPLY, op.REAL_MULTIPLY)
    __and__ = __rand__ = _binary(operator.and_, op.AND, None)
    __or__ = __ror__ = _binary(operator.or_, op.OR, None)
    __xor__ = __rxor__ = _binary(operator.xor, op.XOR, None)
    __sub__, __rsub__ = (_binary(operator.sub, op.SUBTRACT, op.REAL_SUBTRACT, swap) for swap in (False, True))
    __truediv__, __rtruediv__ = (_binary(operator.truediv, None, op.REAL_DIVIDE, swap) for swap in (False, True))
    __floordiv__, __rfloordiv__ = (_binary(operator.floordiv, op.FLOOR_DIVIDE, None, swap) for swap in (False, True))
    __mod__, __rmod__ = (_binary(operator.mod, op.REMAINDER, op.REAL_REMAINDER, swap) for swap in (False, True))
    __lshift__, __rlshift__ = (_binary(operator.lshift, op.SHIFT_LEFT, None, swap) for swap in (False, True))
    __rshift__, __rrshift__ = (_binary(operator.rshift, op.SHIFT_RIGHT, None, swap) for swap in (False, True))
    __lt__, __gt__ = (_binary(operator.lt, op.LESS, op.REAL_LESS, swap) for swap in (False, True))
    __le__, __ge__ = (_binary(operator.le, op.AT_MOST, op.REAL_AT_MOST, swap) for swap in (False, True))
    __eq__ = _binary(operator.eq, op.EQUAL, op.REAL_EQUAL)
    __ne__ = _binary(operator.ne, op.UNEQUAL, op.REAL_UNEQUAL)
    __trunc__ = _rounding(math.trunc, op.TRUNCATE)
    __floor__ = _rounding(math.floor, op.FLOOR)
    __round__ = _rounding(round, op.ROUND)

    def __ceil__(self) -> Any:
        return -math.floor(-self)

    def __neg__(self) -> Any:
        return self * -1.0 if type(self.value) is float else 0 - self

    def __abs__(self) -> Any:
        return Open(abs(self.value), op.ABSOLUTE, (self,)) if type(self.value) is float else larger(self, -self)

    def __bool__(self) -> bool:
        return bool(settled(self if type(self.value) is bool else self != 0))

    def __repr__(self) -> str:
        return repr(self.value)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec)

    def __index__(self) -> NoReturn:
        raise NotTraceable(f"the open number {self} was taken for a plain one")

    __int__ = __float__ = __hash__ = __index__


def value_of(number: Any) -> Any:
    """In the call that is being traced. Nothing that a program does may depend on it."""
    return number.value if type(number) is Open else number


def any_open(*numbers: Any) -> bool:
    return Open in map(type, numbers)


def settled(number: Any) -> Any:
    """A plain number. A program gets a branch for each value, so there should be few."""
    return tracing.tracer.settled(number) if type(number) is Open else number


def either(condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, for which a program needs no branch."""
    if type(condition) is not Open:
        return yes if condition else no
    if isinstance(value_of(yes), float) or isinstance(value_of(no), float):
        yes, no = real(yes), real(no)
    value = value_of(yes if condition.value else no)
    if type(value_of(yes)) is not type(value_of(no)):
        value = int(value)
    return Open(value, op.SELECT, (condition if type(condition.value) is not float else condition != 0, yes, no))


def smaller(first: Any, second: Any) -> Any:
    """`min`, for which a program needs no branch."""
    is_less = second < first
    return first if is_less is False else second if is_less is True else either(is_less, second, first)


def larger(first: Any, second: Any) -> Any:
    is_more = second > first
    return first if is_more is False else second if is_more is True else either(is_more, second, first)


def clamped(number: Any, low: Any, high: Any) -> Any:
    return smaller(larger(number, low), high)


def entry(numbers: Sequence[Any], index: Any) -> Any:
    """`numbers[index]`, of plain numbers of one type, for which a program needs no branch."""
    return tracing.tracer.entry(numbers, index) if type(index) is Open else numbers[index]


def _of_reals(function: Callable[[float], float], operation: int) -> Callable[[Any], Any]:
    return lambda x: Open(function(x.value), operation, (real(x),)) if type(x) is Open else function(x)


single = _of_reals(lambda x: ctypes.c_float(x).value, op.SINGLE)
"""A number rounded to float32. The sum, product or quotient of two such, rounded again, is float32's own."""
sqrt, exp, atan = _of_reals(math.sqrt, op.SQRT), _of_reals(math.exp, op.EXP), _of_reals(math.atan, op.ATAN)
sin, cos, tan = _of_reals(math.sin, op.SIN), _of_reals(math.cos, op.COS), _of_reals(math.tan, op.TAN)
RADIANS, DEGREES = math.pi / 180, 180 / math.pi
"""The factors of `math.radians` and `math.degrees`."""


def in_python(function: Function) -> Function:
    """Leave a function untraced: a program calls out to it each time, with real arguments, and takes what it returns.

    That costs a few microseconds. Numbers in the result, also within tuples, lists and dicts, come back open. Any
    other object but a string, a bool or None comes back as a `Held`.
    """

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        tracer = tracing.tracer
        return function(*arguments) if tracer is None else tracer.call_out(function, arguments)

    return cast(Function, call)


def cached_when_plain(function: Function) -> Function:
    """`functools.lru_cache`, for a function that may also be given open numbers."""
    cached = functools.lru_cache(maxsize=256)(function)

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        try:
            return cached(*arguments)
        except NotTraceable:  # an open number has no hash
            return function(*arguments)

    return cast(Function, call)


class Held:
    """Stands for an object that differs between calls. Traced code can only pass it on to a function `in_python`."""

    __slots__ = ("handle", "path")

    def __init__(self, handle: Any, path: str = "") -> None:
        self.handle = handle
        """A place in the list of objects that a run keeps."""
        self.path = path
        """The attribute of that object which is meant, such as "container.like". Empty for the object itself."""
