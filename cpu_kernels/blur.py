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
from .toolchain.vectors import add, bit_and, bit_or, join, multiply, part, shift_left, shift_right, view

Reals = Annotated[Any, "real"]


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


@operation
def widened(line: Value, x: Value, block: int) -> Value:
    samples = load(line, x, block)
    if line.dtype != types.uint8:
        return samples
    pairs = view(samples, types.uint16)
    return join(shift_left(pairs, 8), bit_and(pairs, 0xFF00))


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
def filter_across(self: Blur, given: Pointer, out: Pointer) -> None:
    radius, weights, width, pitch = self.x_radius, self.x_weights, self.width, self.pitch
    central = weights[0]
    for c in range(self.channels):
        pad_line(self, given + c * source_of(self).pitch, self.lines + c * self.line_pitch)
    for c in range(self.channels):
        line, filtered = self.lines + (c * self.line_pitch + self.margin), out + c * pitch
        fetch_ahead(self)
        for x in range(0, width, self.block):
            total = weighed(widened(line, x, self.block), central)
            for k in range(1, radius + 1):
                total += weighed(paired(widened(line, x - k, self.block), widened(line, x + k, self.block)), weights[k])
            store(filtered, x, total)


@inline
def filter_down(self: Blur, count: int) -> None:
    """The rows of the strip take turns, so that what one has loaded is still in the cache for the next."""
    radius, weights, rows, width = self.y_radius, self.y_weights, self.rows + self.y_radius, self.width
    out, row_size, central = pointer(self.strip, self.item), self.channels * self.pitch, weights[0]
    bias = blur_bias(radius, self.x_radius)
    for c in range(self.channels):
        for x in range(c * self.pitch, c * self.pitch + width, self.block):
            for r in range(count):
                total = weighed(load(pointer(rows[r], self.real), x, self.block), central)
                for k in range(1, radius + 1):
                    above, below = pointer(rows[r - k], self.real), pointer(rows[r + k], self.real)
                    total += weighed(paired(load(above, x, self.block), load(below, x, self.block)), weights[k])
                store(out, r * row_size + x, narrowed(total, bias))


@stage
def blur(self: Blur, y: int, count: int) -> int:
    row_size = self.channels * self.pitch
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
    filter_down(self, count)
    return self.strip
