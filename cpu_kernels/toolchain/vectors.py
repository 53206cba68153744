"""SIMD vectors as Numba values, in portable LLVM.

A vector has any number of lanes; LLVM splits it over registers. Operators work lane by lane in the vector's own dtype
(nothing widens, nothing is fused), and a scalar operand is converted to that dtype.
"""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types

from ...core import arithmetic
from .operations import Value, VectorType, call, code, implement, llvm_type, operation

Vector: TypeAlias = Any


def like(value: Value, dtype: Any) -> Any:
    """The type with `value`'s shape and another dtype."""
    return VectorType(dtype, value.lanes) if isinstance(value.type, VectorType) else dtype


def intrinsic(name: str, first: Value, *others: Value) -> Value:
    """An overloaded LLVM intrinsic whose result has the type of its first argument."""
    return Value(
        first.type, call(f"llvm.{name}.{suffix(first.type)}", first.ir.type, first.ir, *(v.ir for v in others))
    )


def suffix(kind: Any) -> str:
    if isinstance(kind, VectorType):
        return f"v{kind.lanes}{suffix(kind.dtype)}"
    return str(llvm_type(kind).intrinsic_name)


def constant(dtype: Any, values: Iterable[float]) -> Value:
    values = list(values)
    kind = VectorType(dtype, len(values))
    return Value(kind, ir.Constant(llvm_type(kind), values))


@operation
def convert(value: Any, dtype: Any) -> Value:
    """C's conversion: integers wrap, floats are truncated and must fit."""
    if not isinstance(value, Value):
        return Value(dtype, llvm_type(dtype)(float(value) if dtype in types.real_domain else int(value)))
    source, kind = value.dtype, like(value, dtype)
    if source == dtype:
        return value
    signed, grows = getattr(source, "signed", False), getattr(source, "bitwidth", 1) < dtype.bitwidth
    if source in types.real_domain and dtype in types.real_domain:
        instruction = "fpext" if grows else "fptrunc"
    elif source in types.real_domain:
        instruction = "fptosi" if dtype.signed else "fptoui"
    elif dtype in types.real_domain:
        instruction = "sitofp" if signed else "uitofp"
    elif grows:
        instruction = "sext" if signed else "zext"
    else:
        instruction = "bitcast" if source.bitwidth == dtype.bitwidth else "trunc"
    return Value(kind, getattr(code(), instruction)(value.ir, llvm_type(kind)))


@operation
def saturate(vector: Value, dtype: Any) -> Value:
    """As `convert`, but a float outside an integer dtype's range gives the nearest end, and NaN gives 0."""
    if vector.dtype not in types.real_domain or dtype in types.real_domain:
        return convert(vector, dtype)
    if dtype.bitwidth < 32:
        numbers = where(equal(vector, vector), vector, 0) if dtype.signed else vector
        return convert(convert(minimum(maximum(numbers, dtype.minval), dtype.maxval), types.int32), dtype)
    kind = like(vector, dtype)
    name = f"llvm.fpto{'s' if dtype.signed else 'u'}i.sat.{suffix(kind)}.{suffix(vector.type)}"
    return Value(kind, call(name, llvm_type(kind), vector.ir))


@operation
def view(vector: Value, dtype: Any) -> Value:
    """The same bits, read as `dtype`."""
    kind = VectorType(dtype, vector.lanes * vector.dtype.bitwidth // dtype.bitwidth)
    return Value(kind, code().bitcast(vector.ir, llvm_type(kind)))


def shuffle(vector: Value, indices: Iterable[int], second: Value | None = None) -> Value:
    lanes = constant(types.int32, indices)
    picked = code().shuffle_vector(vector.ir, (second or vector).ir, lanes.ir)
    return Value(VectorType(vector.dtype, lanes.lanes), picked)


@operation
def splat(value: Any, dtype: Any, lanes: int) -> Value:
    """`value` as `dtype` in every lane."""
    kind = VectorType(dtype, 1)
    single = code().insert_element(llvm_type(kind)(ir.Undefined), convert(value, dtype).ir, ir.IntType(32)(0))
    return shuffle(Value(kind, single), [0] * lanes)


@operation
def iota(dtype: Any, lanes: int) -> Value:
    """0, 1, 2, ..."""
    return convert(constant(types.int32, range(lanes)), dtype)


@operation
def join(*vectors: Value) -> Value:
    """One vector after another."""
    if len(vectors) == 1:
        return vectors[0]
    if len(vectors) == 3:
        return shuffle(join(*vectors, vectors[0]), range(3 * vectors[0].lanes))
    low, high = join(*vectors[: len(vectors) // 2]), join(*vectors[len(vectors) // 2 :])
    return shuffle(low, range(2 * low.lanes), high)


@operation
def part(vector: Value, index: int, parts: int) -> Value:
    """The `index`-th of `parts` equal pieces."""
    lanes = vector.lanes // parts
    return shuffle(vector, range(index * lanes, (index + 1) * lanes))


@operation
def every(vector: Value, start: int, step: int) -> Value:
    """vector[start::step]"""
    return shuffle(vector, range(start, vector.lanes, step))


@operation
def interleave(*vectors: Value) -> Value:
    """The first lane of each, then the second of each, and so on."""
    lanes = vectors[0].lanes
    return shuffle(join(*vectors), (which * lanes + lane for lane in range(lanes) for which in range(len(vectors))))


@operation
def interleave_runs(run: int, *vectors: Value) -> Value:
    """As `interleave`, `run` lanes at a time."""
    lanes = vectors[0].lanes
    starts = (which * lanes + lane for lane in range(0, lanes, run) for which in range(len(vectors)))
    return shuffle(join(*vectors), (start + k for start in starts for k in range(run)))


@operation
def halves(low: Value, high: Value) -> Value:
    """Each 32-bit lane gets its lower 16 bits from `low` and its upper from `high`."""
    lanes = 2 * low.lanes
    mixed = shuffle(view(low, types.int16), (i + i % 2 * lanes for i in range(lanes)), view(high, types.int16))
    return view(mixed, low.dtype)


@operation
def reverse(vector: Value) -> Value:
    return shuffle(vector, reversed(range(vector.lanes)))


@operation
def add_neighbours(vector: Value) -> Value:
    """Half as many lanes: the sums of lanes 0 and 1, 2 and 3, and so on."""
    return add(every(vector, 0, 2), every(vector, 1, 2))


def _aligned(*operands: Any) -> list[Value]:
    """All operands as vectors of the one type that is among them."""
    kinds = {value.type for value in operands if isinstance(value, Value) and isinstance(value.type, VectorType)}
    if len(kinds) != 1:
        raise TypeError(f"operands must be vectors of one type, or scalars beside one; got {kinds}")
    (kind,) = kinds
    return [v if isinstance(v, Value) and v.type == kind else splat(v, kind.dtype, kind.lanes) for v in operands]


_BINARY = (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)


def _arithmetic(name: str, signed: str, unsigned: str, floating: str) -> Callable[[Any, Any], Value]:
    def apply(left: Any, right: Any) -> Value:
        left, right = _aligned(left, right)
        on_integers = signed if getattr(left.dtype, "signed", False) else unsigned
        instruction = floating if left.dtype in types.real_domain else on_integers
        return Value(left.type, getattr(code(), instruction)(left.ir, right.ir))

    implement(getattr(operator, f"__{name}__"), apply, *_BINARY)
    implement(getattr(operator, f"__i{name}__"), apply, *_BINARY)
    return apply


def _comparison(name: Any, symbol: str) -> Callable[[Any, Any], Value]:
    def apply(left: Any, right: Any) -> Value:
        left, right = _aligned(left, right)
        if left.dtype in types.real_domain:
            compare = code().fcmp_unordered if symbol == "!=" else code().fcmp_ordered
        else:
            compare = code().icmp_signed if left.dtype.signed else code().icmp_unsigned
        return Value(like(left, types.boolean), compare(symbol, left.ir, right.ir))

    implement(name, apply, *_BINARY)
    return apply


add = _arithmetic("add", "add", "add", "fadd")
subtract = _arithmetic("sub", "sub", "sub", "fsub")
multiply = _arithmetic("mul", "mul", "mul", "fmul")
divide = _arithmetic("truediv", "", "", "fdiv")
bit_and = _arithmetic("and", "and_", "and_", "")
bit_or = _arithmetic("or", "or_", "or_", "")
bit_xor = _arithmetic("xor", "xor", "xor", "")
shift_left = _arithmetic("lshift", "shl", "shl", "")
shift_right = _arithmetic("rshift", "ashr", "lshr", "")
equal, unequal = _comparison(operator.eq, "=="), _comparison(operator.ne, "!=")
less, at_most = _comparison(operator.lt, "<"), _comparison(operator.le, "<=")
greater, at_least = _comparison(operator.gt, ">"), _comparison(operator.ge, ">=")


def where(condition: Value, yes: Any, no: Any) -> Value:
    yes, no = _aligned(yes, no)
    return Value(yes.type, code().select(condition.ir, yes.ir, no.ir))


def minimum(left: Any, right: Any) -> Value:
    """`right` where either is NaN, so `min(max(x, low), high)` is always within its bounds."""
    return where(less(left, right), left, right)


def maximum(left: Any, right: Any) -> Value:
    return where(greater(left, right), left, right)


def _rounding(name: str) -> Callable[[Value], Value]:
    return lambda vector: intrinsic(name, vector) if vector.dtype in types.real_domain else vector


def _absolute(vector: Value) -> Value:
    return intrinsic("fabs", vector) if vector.dtype in types.real_domain else maximum(vector, subtract(0, vector))


def _reduction(combine: Callable[[Value, Value], Value]) -> Callable[..., Any]:
    def reduce(vector: Value) -> Value:
        while vector.lanes > 1:
            vector = combine(part(vector, 0, 2), part(vector, 1, 2))
        return Value(vector.dtype, code().extract_element(vector.ir, ir.IntType(32)(0)))

    return operation(reduce)


largest_lane, smallest_lane, sum_of_lanes = _reduction(maximum), _reduction(minimum), _reduction(add)

implement(min, minimum, *_BINARY)
implement(max, maximum, *_BINARY)
implement(abs, _absolute, (VectorType,))
implement(math.floor, _rounding("floor"), (VectorType,))
implement(math.trunc, _rounding("trunc"), (VectorType,))
implement(round, _rounding("rint"), (VectorType,))
implement(math.sqrt, lambda vector: intrinsic("sqrt", vector), (VectorType,))
implement(math.sin, lambda vector: intrinsic("sin", vector), (VectorType,))
implement(math.cos, lambda vector: intrinsic("cos", vector), (VectorType,))
implement(arithmetic.convert, convert)
implement(arithmetic.view, view)
implement(arithmetic.where, where, *((types.Type, *operands) for operands in _BINARY))
implement(
    arithmetic.fused, lambda *operands: intrinsic("fma", *_aligned(*operands)), (VectorType, types.Type, types.Type)
)
