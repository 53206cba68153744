"""A symmetric separable filter, across and then down.

Levels are filtered in 16-bit fixed point, with 8 bits of fraction that are kept between the passes. So they are rounded
once, as in torchvision's two-dimensional convolution, and differ from it only beside a tie.

A block of levels is held as its even pixels and then its odd ones. Masks and shifts part and join those, which is
quicker than widening and narrowing in order.
"""

from typing import Annotated, Any

from numba import types

from ..core.arithmetic.mixing import blur_bias
from .ring import pull_strip, slot_of
from .stage import STRIP, allocate, fetch_ahead, out_of_memory, source_of, stage
from .stencil import Bordered, find_row, pad_line, prepare_borders, prepare_ring
from .toolchain.compiler import inline
from .toolchain.instructions import high_product, mean_of_two
from .toolchain.operations import Value, operation
from .toolchain.pointers import Pointer, load, pointer, store
from .toolchain.records import STATE, STATIC, Items
from .toolchain.vectors import Vector, add, bit_and, bit_or, join, multiply, part, shift_right, view

Reals = Annotated[Any, "real"]
_TURN = 1024  # the rows of a strip take turns after so many bytes, so that what one has loaded is still in the cache


class Blur(Bordered):
    real: Any = STATIC
    """What the sums are made in: the same floats, or uint16 for levels."""
    real_size: int = STATIC
    block: int = STATIC
    """The sums in four registers."""
    y_weights: Reals
    """From the centre outwards. In fixed point they are in 65536ths, and all but the first are doubled."""
    x_weights: Reals
    lines: Items = STATE
    """The padded lines of one source row."""


def _odd_levels(line: Value, x: Any, block: int) -> Value:
    return bit_and(view(load(line, x, block), types.uint16), 0xFF00)


@operation
def widened(line: Value, block: int) -> Value:
    if line.dtype != types.uint8:
        return load(line, 0, block)
    return join(_odd_levels(line, -1, block), _odd_levels(line, 0, block))


@operation
def moved(held: Value, line: Value, step: int) -> Value:
    """`widened` of `line`, which is one `step` from that of `held`. Of levels, half is there already."""
    if line.dtype != types.uint8:
        return load(line, 0, held.lanes)
    if step > 0:
        return join(part(held, 1, 2), _odd_levels(line, 0, held.lanes))
    return join(_odd_levels(line, -1, held.lanes), part(held, 0, 2))


@operation
def narrowed(totals: Value, bias: Value) -> Value:
    if totals.dtype != types.uint16:
        return totals
    even, odd = (part(add(totals, bias), half, 2) for half in (0, 1))
    return view(bit_or(shift_right(even, 8), bit_and(odd, 0xFF00)), types.uint8)


@operation
def weighed(values: Value, weight: Value) -> Value:
    return high_product(values, weight) if values.dtype == types.uint16 else multiply(values, weight)


@operation
def paired(before: Value, after: Value) -> Value:
    """Their sum; in fixed point, where that would overflow, their mean."""
    return mean_of_two(before, after) if before.dtype == types.uint16 else add(before, after)


@inline
def nearest_three(values: Pointer, radius: int, step: int) -> tuple[Any, Any, Any]:
    """The loops below spell out the first three pairs of taps, which keeps these in registers."""
    return values[step * min(radius, 1)], values[step * min(radius, 2)], values[step * min(radius, 3)]


@inline
def add_across(state: Any, centre: Pointer, k: int, weight: Any) -> tuple[Vector, Vector, Vector]:
    """`state` is the total, and the pair of blocks that was added last."""
    before, after = moved(state[1], centre + -k, -1), moved(state[2], centre + k, 1)
    return state[0] + weighed(paired(before, after), weight), before, after


@inline
def filter_across(self: Blur, given: Pointer, out: Pointer) -> None:
    radius, weights, width, pitch = self.x_radius, self.x_weights, self.width, self.pitch
    central, near = weights[0], nearest_three(weights, radius, 1)
    for c in range(self.channels):
        pad_line(self, given + c * source_of(self).pitch, self.lines + c * self.line_pitch)
    for c in range(self.channels):
        line, filtered = self.lines + (c * self.line_pitch + self.margin), out + c * pitch
        fetch_ahead(self)
        for x in range(0, width, self.block):
            own = widened(line + x, self.block)
            state = weighed(own, central), own, own
            if radius > 0:
                state = add_across(state, line + x, 1, near[0])
            if radius > 1:
                state = add_across(state, line + x, 2, near[1])
            if radius > 2:
                state = add_across(state, line + x, 3, near[2])
                for k in range(4, radius + 1):
                    state = add_across(state, line + x, k, weights[k])
            store(filtered, x, state[0])


@inline
def pair_down(self: Blur, above: int, below: int, x: int, weight: Any) -> Vector:
    first, second = load(pointer(above, self.real), x, self.block), load(pointer(below, self.real), x, self.block)
    return weighed(paired(first, second), weight)


@inline
def filter_down(self: Blur, row: int, start: int, stop: int) -> None:
    radius, weights, rows = self.y_radius, self.y_weights, self.rows + (self.y_radius + row)
    central, near, bias = weights[0], nearest_three(weights, radius, 1), blur_bias(radius, self.x_radius)
    own, above, below = pointer(rows[0], self.real), nearest_three(rows, radius, -1), nearest_three(rows, radius, 1)
    out = pointer(self.strip, self.item) + row * self.channels * self.pitch
    for x in range(start, stop, self.block):
        total = weighed(load(own, x, self.block), central)
        if radius > 0:
            total += pair_down(self, above[0], below[0], x, near[0])
        if radius > 1:
            total += pair_down(self, above[1], below[1], x, near[1])
        if radius > 2:
            total += pair_down(self, above[2], below[2], x, near[2])
            for k in range(4, radius + 1):
                total += pair_down(self, rows[-k], rows[k], x, weights[k])
        store(out, x, narrowed(total, bias))


@stage
def blur(self: Blur, y: int, count: int) -> int:
    row_size, turn = self.channels * self.pitch, _TURN // self.real_size
    if not self.prepared:
        prepare_borders(self)
        self.lines = pointer(allocate(self.job, self.channels * self.line_pitch * self.itemsize), self.item)
        self.prepared = prepare_ring(self, self.y_radius, row_size * self.real_size)
    if out_of_memory(self):
        return self.strip
    for k in range(count + 2 * self.y_radius):
        missing = find_row(self, y, k)
        if missing >= 0:
            given, out = pull_strip(self, missing, self.item), pointer(slot_of(self, missing), self.real)
            for r in range(STRIP):
                filter_across(self, given + r * self.channels * source_of(self).pitch, out + r * row_size)
    for line in range(0, row_size, self.pitch):
        for x in range(line, line + self.width, turn):
            for r in range(count):
                filter_down(self, r, x, min(x + turn, line + self.width))
    return self.strip
