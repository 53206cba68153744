"""A symmetric separable filter with mirrored borders, across and then down.

Levels are filtered in 16-bit fixed point, with 8 bits of fraction that are kept between the passes. So they are rounded
once, as in torchvision's two-dimensional convolution, and differ from it only beside a tie.
"""

from typing import Annotated, Any

import numpy as np
from numba import types

from ..core.arithmetic.borders import REFLECT, border_index
from ..core.arithmetic.mixing import blur_bias
from .ring import claim_slot, pull_strip
from .stage import STRIP, allocate, out_of_memory, source_of, stage
from .stencil import Stencil, prepare_ring, ring_row
from .toolchain.compiler import inline, subroutine
from .toolchain.instructions import high_product, mean_of_two
from .toolchain.operations import Value, operation
from .toolchain.pointers import Pointer, load, pointer, store
from .toolchain.records import STATE, STATIC, Int64s
from .toolchain.vectors import add, convert, multiply, shift_left, shift_right

Reals = Annotated[Any, "real"]


class Blur(Stencil):
    item: Any = STATIC
    real: Any = STATIC
    """What the sums are made in: the same floats, or uint16 for levels."""
    real_size: int = STATIC
    block: int = STATIC
    """The samples in four registers."""
    y_radius: int
    x_radius: int
    y_weights: Reals
    """From the centre outwards. In fixed point they are in 65536ths, and all but the first are doubled."""
    x_weights: Reals
    lines: Reals = STATE
    """One source row, widened, with its mirrored borders."""
    line_pitch: int = STATE
    mirrored: Int64s = STATE
    """For each place in a line that lies outside the image: that place, and the one that it repeats."""
    mirrored_count: int = STATE
    rows: Int64s = STATE
    """The addresses of the ring rows that the strip being made reads, from the top."""


@subroutine
def prepare(self: Blur) -> bool:
    radius, source_width = self.x_radius, source_of(self).width
    self.line_pitch = self.pitch + (2 * radius + 127 & -64)
    self.lines = pointer(allocate(self.job, self.channels * self.line_pitch * self.real_size), self.real)
    self.mirrored = pointer(allocate(self.job, 32 * radius), np.int64)
    self.rows = pointer(allocate(self.job, 8 * (2 * self.y_radius + STRIP)), np.int64)
    if not prepare_ring(self, self.y_radius, self.channels * self.pitch * self.real_size):
        return False
    start = radius - self.left
    for outside in range(self.width + 2 * radius - source_width):
        x = outside - start if outside < start else outside - start + source_width
        self.mirrored[2 * outside] = start + x
        self.mirrored[2 * outside + 1] = border_index(x, source_width, REFLECT)
        self.mirrored_count = outside + 1
    self.prepared = 1
    return True


@operation
def widened(samples: Value) -> Value:
    return shift_left(convert(samples, types.uint16), 8) if samples.dtype == types.uint8 else samples


@operation
def narrowed(totals: Value, bias: Value) -> Value:
    return convert(shift_right(add(totals, bias), 8), types.uint8) if totals.dtype == types.uint16 else totals


@operation
def weighed(values: Value, weight: Value) -> Value:
    return high_product(values, weight) if values.dtype == types.uint16 else multiply(values, weight)


@operation
def paired(before: Value, after: Value) -> Value:
    """Their sum; in fixed point, where that would overflow, their mean."""
    return mean_of_two(before, after) if before.dtype == types.uint16 else add(before, after)


@inline
def widen_row(self: Blur, row: Pointer) -> None:
    source, mirrored, mirrored_count = source_of(self), self.mirrored, self.mirrored_count
    for c in range(self.channels):
        given, line = row + c * source.pitch, self.lines + c * self.line_pitch
        inside = line + (self.x_radius - self.left)
        for x in range(0, source.width, self.block):
            store(inside, x, widened(load(given, x, self.block)))
        for outside in range(mirrored_count):
            store(line, mirrored[2 * outside], widened(load(given, mirrored[2 * outside + 1], 1)))


@inline
def filter_across(self: Blur, out: Pointer) -> None:
    radius, weights, width = self.x_radius, self.x_weights, self.width
    central = weights[0]
    for c in range(self.channels):
        line, filtered = self.lines + (c * self.line_pitch + radius), out + c * self.pitch
        for x in range(0, width, self.block):
            total = weighed(load(line, x, self.block), central)
            for k in range(1, radius + 1):
                total += weighed(paired(load(line, x - k, self.block), load(line, x + k, self.block)), weights[k])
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
    if out_of_memory(self) or not (self.prepared or prepare(self)):
        return self.strip
    source, first = source_of(self), self.top + y - self.y_radius
    for k in range(count + 2 * self.y_radius):
        row = border_index(first + k, source.height, REFLECT)
        self.rows[k] = ring_row(self, row)
        if claim_slot(self, row // STRIP):
            strip = pull_strip(self, row // STRIP, self.item)
            for r in range(STRIP):
                widen_row(self, strip + r * self.channels * source.pitch)
                filter_across(self, pointer(ring_row(self, (row & -STRIP) + r), self.real))
    filter_down(self, count)
    return self.strip
