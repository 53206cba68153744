"""The instructions for each operator and each function of `language`.

These run at compile time. Lanes reach them as a `Value`, dtypes as Numba types, and literals as themselves. Every lane
is an LLVM scalar of its own, since a GPU's thread has no vector registers.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from ...core import arithmetic
from . import language, packages

types, cgutils = packages.compiler_parts().types, packages.compiler_parts().cgutils
SHARED_NAME = "shared_memory"
_I32 = ir.IntType(32)

INSTRUCTIONS: dict[Any, Callable[..., Any]] = {}
"""What emits each function's calls, given the builder and the arguments."""
OVERLOADED: dict[Any, Callable[..., Any]] = {}
"""The same for what Numba knows already. They apply where an argument is lanes."""


class Value(NamedTuple):
    dtype: Any
    lanes: np.ndarray
    """LLVM values: two axes of them for lanes, none for a scalar."""


def llvm_type(dtype: Any) -> ir.Type:
    if _is_real(dtype):
        return ir.FloatType() if dtype.bitwidth == 32 else ir.DoubleType()
    return ir.IntType(getattr(dtype, "bitwidth", 1))


def value_of(dtype: Any, items: Any, shape: tuple[int, ...] = ()) -> Value:
    lanes = np.empty(len(items), object)
    for index, item in enumerate(items):
        lanes[index] = item
    return Value(dtype, lanes.reshape(shape))


def _is_real(dtype: Any) -> bool:
    return isinstance(dtype, types.Float)


def _each(dtype: Any, emit: Callable[..., Any], *values: Value) -> Value:
    """`emit` of each lane, after broadcasting."""
    arrays = np.broadcast_arrays(*(value.lanes for value in values))
    return value_of(dtype, [emit(*items) for items in zip(*(a.flat for a in arrays), strict=True)], arrays[0].shape)


def _call(builder: Any, name: str, result: ir.Type, *arguments: Any) -> Any:
    prototype = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), arguments)


def _emits(*names: Any, table: dict[Any, Any] = INSTRUCTIONS) -> Callable[[Any], Any]:
    def register(emit: Any) -> Any:
        table.update(dict.fromkeys(names, emit))
        return emit

    return register


def _as_value(given: Any) -> Value:
    if isinstance(given, Value):
        return given
    dtype = types.boolean if isinstance(given, bool) else types.int64
    return value_of(dtype, [llvm_type(dtype)(given)])


@_emits(arithmetic.convert)
def convert(builder: Any, given: Any, dtype: Any) -> Value:
    """C's conversion: integers wrap, floats are truncated and must fit."""
    source, lanes = _as_value(given)
    value = Value(source, np.atleast_2d(lanes))
    signed, change = getattr(source, "signed", False), dtype.bitwidth - getattr(source, "bitwidth", 1)
    if _is_real(source) != _is_real(dtype):
        name = ("sitofp" if signed else "uitofp") if _is_real(dtype) else ("fptosi" if dtype.signed else "fptoui")
    elif change == 0:
        return Value(dtype, value.lanes)
    elif _is_real(dtype):
        name = "fpext" if change > 0 else "fptrunc"
    else:
        name = "trunc" if change < 0 else "sext" if signed else "zext"
    return _each(dtype, lambda item: getattr(builder, name)(item, llvm_type(dtype)), value)


@_emits(arithmetic.view)
def view(builder: Any, value: Value, dtype: Any) -> Value:
    return _each(dtype, lambda item: builder.bitcast(item, llvm_type(dtype)), value)


def _alike(builder: Any, *operands: Any) -> list[Value]:
    """All operands as lanes of the one dtype that is among them."""
    dtypes = {value.dtype for value in operands if isinstance(value, Value) and value.lanes.ndim}
    if len(dtypes) != 1:
        raise TypeError(f"operands must be lanes of one dtype, or scalars beside them; got {dtypes}")
    (dtype,) = dtypes
    return [_as_value(value) if dtype == types.boolean else convert(builder, value, dtype) for value in operands]


def _binary(builder: Any, left: Any, right: Any, names: tuple[str, ...], symbol: str = "") -> Value:
    """`names` are the builder's methods for signed integers, unsigned ones and floats."""
    left, right = _alike(builder, left, right)
    method = getattr(builder, names[2 if _is_real(left.dtype) else 0 if getattr(left.dtype, "signed", 0) else 1])
    if symbol:
        return _each(types.boolean, functools.partial(method, symbol), left, right)
    return _each(left.dtype, method, left, right)


for _name, *_methods in (
    ("add", "add", "add", "fadd"),
    ("sub", "sub", "sub", "fsub"),
    ("mul", "mul", "mul", "fmul"),
    ("truediv", "", "", "fdiv"),
    ("and", "and_", "and_", ""),
    ("or", "or_", "or_", ""),
    ("xor", "xor", "xor", ""),
    ("lshift", "shl", "shl", ""),
    ("rshift", "ashr", "lshr", ""),
):
    for _form in (f"__{_name}__", f"__i{_name}__"):
        OVERLOADED[getattr(operator, _form)] = functools.partial(_binary, names=tuple(_methods))
for _name, _symbol in {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _comparisons = "icmp_signed", "icmp_unsigned", "fcmp_unordered" if _name == "ne" else "fcmp_ordered"
    OVERLOADED[getattr(operator, _name)] = functools.partial(_binary, names=_comparisons, symbol=_symbol)


@_emits(operator.floordiv, table=OVERLOADED)
def floor_divide(builder: Any, left: Any, right: Any) -> Value:
    """Of unsigned integers."""
    return _binary(builder, left, right, ("", "udiv", ""))


@_emits(operator.neg, table=OVERLOADED)
def negative(builder: Any, value: Value) -> Value:
    return OVERLOADED[operator.mul](builder, value, -1)


@_emits(arithmetic.where)
def where(builder: Any, condition: Value, yes: Any, no: Any) -> Value:
    yes, no = _alike(builder, yes, no)
    return _each(yes.dtype, builder.select, condition, yes, no)


@_emits(min, table=OVERLOADED)
def minimum(builder: Any, left: Any, right: Any) -> Value:
    """`right` where either is NaN, as on the CPU."""
    return where(builder, OVERLOADED[operator.lt](builder, left, right), left, right)


@_emits(max, table=OVERLOADED)
def maximum(builder: Any, left: Any, right: Any) -> Value:
    return where(builder, OVERLOADED[operator.gt](builder, left, right), left, right)


def _from_libdevice(name: str, builder: Any, *operands: Any) -> Value:
    values = _alike(builder, *operands)
    dtype = values[0].dtype
    name = f"__nv_{name}f" if dtype.bitwidth == 32 else f"__nv_{name}"
    return _each(dtype, functools.partial(_call, builder, name, llvm_type(dtype)), *values)


for _function, _name in {math.floor: "floor", math.trunc: "trunc", round: "rint", math.sqrt: "sqrt"}.items():
    OVERLOADED[_function] = functools.partial(_from_libdevice, _name)
OVERLOADED[math.pow] = functools.partial(_from_libdevice, "pow")
INSTRUCTIONS[arithmetic.fused] = functools.partial(_from_libdevice, "fma")


@_emits(abs, table=OVERLOADED)
def absolute(builder: Any, value: Value) -> Value:
    if _is_real(value.dtype):
        return _from_libdevice("fabs", builder, value)
    return maximum(builder, value, negative(builder, value)) if value.dtype.signed else value


@_emits(language.saturated)
def saturated(builder: Any, reals: Value, dtype: Any) -> Value:
    """The GPU's conversion saturates by itself, but of 64 bits it does not make NaN zero."""
    target = ("" if dtype.signed else "u") + ("int" if dtype.bitwidth == 32 else "ll")
    name = f"__nv_{'float' if reals.dtype.bitwidth == 32 else 'double'}2{target}_rz"
    whole = _each(dtype, functools.partial(_call, builder, name, llvm_type(dtype)), reals)
    if reals.dtype.bitwidth == dtype.bitwidth == 32:
        return whole
    return where(builder, OVERLOADED[operator.eq](builder, reals, reals), whole, 0)


def _assembly(builder: Any, text: str, constraints: str, dtype: Any, value: Value, volatile: bool = False) -> Value:
    prototype = ir.FunctionType(llvm_type(dtype), [llvm_type(value.dtype)])
    return _each(dtype, lambda item: builder.asm(prototype, text, constraints, [item], volatile), value)


@_emits(language.afresh)
def afresh(builder: Any, values: Value) -> Value:
    return _assembly(builder, "mov.b64 $0, $1;", "=l,l", types.int64, values, volatile=True)


@_emits(language.from_float16)
def from_float16(builder: Any, bits: Value) -> Value:
    return _assembly(builder, "cvt.f32.f16 $0, $1;", "=f,h", types.float32, convert(builder, bits, types.uint16))


@_emits(language.to_float16)
def to_float16(builder: Any, reals: Value) -> Value:
    return convert(builder, _assembly(builder, "cvt.rn.f16.f32 $0, $1;", "=h,f", types.uint16, reals), types.uint32)


def _pointer(builder: Any, space: int, address: Any, kind: ir.Type) -> Any:
    if space != language.SHARED:
        return builder.inttoptr(address, kind.as_pointer(1))
    shared = builder.module.globals.get(SHARED_NAME)
    if shared is None:
        shared = ir.GlobalVariable(builder.module, ir.ArrayType(ir.IntType(8), 0), SHARED_NAME, addrspace=3)
        shared.linkage, shared.align = "external", 32
    return builder.bitcast(builder.gep(shared, [_I32(0), builder.trunc(address, _I32)]), kind.as_pointer(3))


def _load(builder: Any, space: int, address: Any, kind: ir.Type, size: int) -> Any:
    loaded = builder.load(_pointer(builder, space, address, kind), align=size)
    if space == language.PARAMETERS:
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
    return loaded


def _store(builder: Any, space: int, address: Any, value: Any, size: int, wanted: Any) -> None:
    with builder.if_then(wanted):
        builder.store(value, _pointer(builder, space, address, value.type), align=size)


@_emits(language.load)
def load(builder: Any, space: int, addresses: Value, item: Any, dtype: Any) -> Value:
    kind, size = llvm_type(item), item.bitwidth // 8
    return convert(builder, _each(item, lambda at: _load(builder, space, at, kind, size), addresses), dtype)


@_emits(language.load_runs)
def load_runs(builder: Any, space: int, addresses: Value, item: Any, dtype: Any) -> Value:
    kind, size = ir.VectorType(llvm_type(item), 4), item.bitwidth // 2
    runs = [_load(builder, space, address, kind, size) for address in addresses.lanes.flat]
    items = [builder.extract_element(run, _I32(index)) for run in runs for index in range(4)]
    return convert(builder, value_of(item, items, (len(runs), 4)), dtype)


@_emits(language.store)
def store(builder: Any, space: int, addresses: Value, item: Any, values: Value, wanted: Any) -> None:
    def emit(address: Any, value: Any, condition: Any) -> None:
        _store(builder, space, address, value, item.bitwidth // 8, condition)

    _each(item, emit, addresses, convert(builder, values, item), _as_value(wanted))


@_emits(language.store_runs)
def store_runs(builder: Any, space: int, addresses: Value, item: Any, values: Value, wanted: Any) -> None:
    def emit(address: Any, condition: Any, *items: Any) -> None:
        run = ir.VectorType(llvm_type(item), 4)(ir.Undefined)
        for index, value in enumerate(items):
            run = builder.insert_element(run, value, _I32(index))
        _store(builder, space, address, run, item.bitwidth // 2, condition)

    items = convert(builder, values, item)
    _each(item, emit, addresses, _as_value(wanted), *(Value(item, language.column(items.lanes, i)) for i in range(4)))


@_emits(language.count_in_shared)
def count_in_shared(builder: Any, addresses: Value, wanted: Value) -> None:
    def emit(address: Any, condition: Any) -> None:
        with builder.if_then(condition):
            builder.atomic_rmw("add", _pointer(builder, language.SHARED, address, _I32), _I32(1), "monotonic")

    _each(types.uint32, emit, addresses, wanted)


def _scalar_of(builder: Any, item: Any) -> Value:
    return value_of(types.int64, [builder.zext(item, ir.IntType(64))])


for _function, _name in {language.thread: "tid", language.block: "ctaid"}.items():
    INSTRUCTIONS[_function] = lambda builder, name=_name: _scalar_of(
        builder, _call(builder, f"llvm.nvvm.read.ptx.sreg.{name}.x", _I32)
    )


@_emits(language.barrier)
def barrier(builder: Any) -> None:
    _call(builder, "llvm.nvvm.barrier0", ir.VoidType())


@_emits(language.quotient)
def quotient(builder: Any, dividend: Any, divisor: Any) -> Value:
    left, right = (convert(builder, value, types.uint32).lanes.item() for value in (dividend, divisor))
    return _scalar_of(builder, builder.udiv(left, right))


@_emits(language.scalar)
def scalar(builder: Any, values: Value) -> Value:
    dtype, lanes = values if values.dtype == types.boolean else convert(builder, values, types.int64)
    return value_of(dtype, [lanes.item(0)])


@_emits(language.every)
def every(builder: Any, conditions: Value) -> Value:
    return value_of(types.boolean, [functools.reduce(builder.and_, conditions.lanes.flat)])


def _numbers(function: Callable[[], np.ndarray], _: Any) -> Value:
    return value_of(types.int64, [ir.IntType(64)(number) for number in range(4)], function().shape)


def _rearranged(function: Callable[..., np.ndarray], _: Any, first: Value, *others: Any) -> Value:
    """These only choose among registers, as their NumPy forms do among the items of an array."""
    return Value(first.dtype, function(first.lanes, *(getattr(other, "lanes", other) for other in others)))


INSTRUCTIONS.update({f: functools.partial(_numbers, f) for f in (language.row_numbers, language.column_numbers)})
_REARRANGING: Any = language.spread, language.row, language.column, language.stacked, language.shuffled
INSTRUCTIONS.update({function: functools.partial(_rearranged, function) for function in _REARRANGING})
