"""Vectors from scattered places. They use plain loads, as gather instructions are slow on many processors."""

from llvmlite import ir
from numba import types

from .operations import Value, code, operation
from .pointers import advance, load, pointer
from .vectors import join, shuffle, view


def _place(start: Value, indices: Value, lane: int) -> Value:
    place = code().bitcast(advance(indices, lane).ir, ir.IntType(32).as_pointer())
    return advance(start, Value(types.uint32, code().load(place, align=1)))


@operation
def gather(start: Value, indices: Value, lanes: int) -> Value:
    """`start[i]` for the first `lanes` of `indices`, which are 32 bits wide and not negative."""
    return join(*(load(_place(start, indices, lane), 0, 1) for lane in range(lanes)))


@operation
def gather_pairs(start: Value, indices: Value, lanes: int) -> tuple[Value, ...]:
    """As `gather`, for both `start[i]` and `start[i + 1]`."""
    # In this order, the pairs come apart without leaving their 128 bits.
    order = [lane for half in (0, 2) for lane in range(lanes) if lane & 2 == half]
    places = [_place(start, indices, lane) for lane in order]
    if start.dtype.bitwidth == 32:
        pairs = view(join(*(load(pointer(place, types.float64), 0, 1) for place in places)), start.dtype)
    else:
        pairs = join(*(load(place, 0, 2) for place in places))
    return tuple(shuffle(pairs, (2 * order.index(lane) + which for lane in range(lanes))) for which in (0, 1))


@operation
def any_lane(condition: Value) -> Value:
    bits = code().bitcast(condition.ir, ir.IntType(condition.lanes))
    return Value(types.boolean, code().icmp_unsigned("!=", bits, bits.type(0)))
