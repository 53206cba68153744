"""Typed pointers for kernels: `p[i]`, `p + i`, and vector loads and stores. Only `stream` needs alignment."""

import operator
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .. import target
from .operations import (
    ADDRESS,
    AddressType,
    PointerType,
    Value,
    VectorType,
    call,
    code,
    implement,
    llvm_type,
    operation,
)
from .vectors import convert, iota, less, part, suffix

Pointer: TypeAlias = Any
STREAM_ALIGNMENT = 16


@operation
def pointer(address: Any, dtype: Any) -> Value:
    """An integer address, or another pointer, as a pointer to `dtype`."""
    if isinstance(address, Value) and isinstance(address.type, AddressType):
        return Value(PointerType(dtype), address.ir)
    return Value(PointerType(dtype), code().inttoptr(convert(address, types.int64).ir, ADDRESS))


@operation
def address_of(place: Value) -> Value:
    return Value(types.int64, code().ptrtoint(place.ir, ir.IntType(64)))


def _typed(place: Value, kind: Any) -> Any:
    return code().bitcast(place.ir, llvm_type(kind).as_pointer())


def advance(start: Value, count: Any) -> Value:
    place = code().gep(_typed(start, start.dtype), [convert(count, types.int64).ir])
    return Value(start.type, code().bitcast(place, ADDRESS))


def _read(place: Value, kind: Any) -> Value:
    return Value(kind, code().load(_typed(place, kind), align=1))


@operation
def load(start: Value, index: Any, lanes: int) -> Value:
    return _read(advance(start, index), VectorType(start.dtype, lanes))


@operation
def store(start: Value, index: Any, value: Value) -> None:
    if value.dtype != start.dtype:
        raise TypeError(f"cannot store {value.type} through {start.type}")
    code().store(value.ir, _typed(advance(start, index), value.type), align=1)


@operation
def stream(start: Value, index: Any, vector: Value) -> None:
    """As `store` to a multiple of `STREAM_ALIGNMENT`, past the caches: what was there is not read first.

    Other threads see the result after any locked instruction, and handing it to one always involves those.
    """
    count = vector.lanes * vector.dtype.bitwidth // (8 * STREAM_ALIGNMENT)
    for piece in range(count):
        value = part(vector, piece, count)
        place = _typed(advance(advance(start, index), piece * value.lanes), value.type)
        stored = code().store(value.ir, place, align=STREAM_ALIGNMENT)
        stored.set_metadata("nontemporal", code().module.add_metadata([ir.IntType(32)(1)]))


@operation
def copy(destination: Value, source: Value, count: Any) -> None:
    """`count` items between places that do not overlap."""
    size = code().mul(convert(count, types.int64).ir, ir.IntType(64)(source.dtype.bitwidth // 8))
    call("llvm.memcpy.p0.p0.i64", ir.VoidType(), destination.ir, source.ir, size, cgutils.false_bit)


def _on_stack(kind: VectorType) -> Value:
    with code().goto_entry_block():
        return Value(PointerType(kind.dtype), code().bitcast(code().alloca(llvm_type(kind)), ADDRESS))


@operation
def on_stack(dtype: Any, size: int) -> Value:
    """`size` bytes that last until the kernel returns."""
    return _on_stack(VectorType(dtype, 8 * size // dtype.bitwidth))


def _first(count: Value, lanes: int) -> Value:
    return less(iota(types.uint8 if lanes <= 256 else types.int16, lanes), count)


@operation
def load_at_most(start: Value, index: Any, count: Value, lanes: int, times: int = 1) -> Value:
    """As `load` of `lanes * times` items, touching no more than `count`; the other lanes are zero."""
    lanes *= times
    kind, place = VectorType(start.dtype, lanes), advance(start, index)
    result = _on_stack(kind)
    with code().if_else(code().icmp_signed(">=", count.ir, count.ir.type(lanes)), likely=True) as (whole, short):
        with whole:
            store(result, 0, _read(place, kind))
        with short:
            zeros, mask = llvm_type(kind)(None), _first(count, lanes).ir
            if target.INSTRUCTION_SET == "avx512":
                name = f"llvm.masked.load.{suffix(kind)}.p0"
                store(result, 0, Value(kind, call(name, zeros.type, place.ir, ir.IntType(32)(1), mask, zeros)))
            else:
                staged = _on_stack(kind)
                store(staged, 0, Value(kind, zeros))
                copy(staged, place, count)
                store(result, 0, _read(staged, kind))
    return _read(result, kind)


@operation
def store_at_most(start: Value, index: Any, count: Value, vector: Value) -> None:
    """As `store`, touching no more than `count` items."""
    place = advance(start, index)
    with code().if_else(code().icmp_signed(">=", count.ir, count.ir.type(vector.lanes)), likely=True) as (whole, short):
        with whole:
            store(place, 0, vector)
        with short:
            if target.INSTRUCTION_SET == "avx512":
                name, mask = f"llvm.masked.store.{suffix(vector.type)}.p0", _first(count, vector.lanes).ir
                call(name, ir.VoidType(), vector.ir, place.ir, ir.IntType(32)(1), mask)
            else:
                staged = _on_stack(vector.type)
                store(staged, 0, vector)
                copy(place, staged, count)


@operation
def prefetch(start: Value, index: Any, for_writing: int = 0) -> None:
    """Ask for a cache line. Any address is safe."""
    settings = [ir.IntType(32)(setting) for setting in (for_writing, 3, 1)]
    call("llvm.prefetch.p0", ir.VoidType(), advance(start, index).ir, *settings)


@operation
def take_ticket(counter: Value) -> Value:
    """Add 1 to an aligned counter that threads share, and give its value from before."""
    one = llvm_type(counter.dtype)(1)
    return Value(counter.dtype, code().atomic_rmw("add", _typed(counter, counter.dtype), one, "monotonic"))


@operation
def call_address(function: Value, *args: Any) -> Value:
    """Call the C function at an integer address, with pointers and integers, for an integer result."""
    words = [
        arg.ir if isinstance(arg, Value) and isinstance(arg.type, AddressType) else convert(arg, types.int64).ir
        for arg in args
    ]
    prototype = ir.FunctionType(ir.IntType(64), [word.type for word in words])
    return Value(types.int64, code().call(code().inttoptr(function.ir, prototype.as_pointer()), words))


def _set_item(start: Value, index: Any, value: Any) -> None:
    store(start, index, convert(value, start.dtype))


_INDEXED = PointerType, types.Integer
implement(operator.add, advance, _INDEXED)
implement(operator.iadd, advance, _INDEXED)
implement(operator.getitem, lambda start, index: _read(advance(start, index), start.dtype), _INDEXED)
implement(operator.setitem, _set_item, (*_INDEXED, types.Number))
