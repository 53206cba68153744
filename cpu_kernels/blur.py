"""A symmetric separable filter with mirrored borders, across and then down.

The rows between the passes stay floats, so levels are rounded once, as in torchvision's two-dimensional convolution.
"""

from typing import Annotated, Any

import numpy as np

from ..core.arithmetic import fused
from ..core.arithmetic.borders import REFLECT, border_index
from .resample import claim_slot, pull_strip
from .stage import STRIP, allocate, out_of_memory, source_of, stage
from .stencil import Stencil, as_items, prepare_ring, ring_row
from .target import LANES, REGISTER
from .toolchain.compiler import inline, subroutine
from .toolchain.pointers import Pointer, load, pointer, store
from .toolchain.records import STATE, STATIC, Int64s
from .toolchain.vectors import Vector, convert, join, splat

Reals = Annotated[Any, "real"]


class Blur(Stencil):
    item: Any = STATIC
    real: Any = STATIC
    real_size: int = STATIC
    y_radius: int
    x_radius: int
    y_weights: Reals
    """From the centre outwards."""
    x_weights: Reals
    bias: float
    """Added to each result: a half turns truncation into rounding."""
    lines: Reals = STATE
    """One source row as floats, with its mirrored borders."""
    line_pitch: int = STATE
    mirrored: Int64s = STATE
    """For each place in a line that lies outside the image: that place, and the one that it repeats."""
    mirrored_count: int = STATE
    rows: Int64s = STATE
    """The addresses of the ring rows that the strip being made reads, from the top."""


@subroutine
def prepare(self: Blur) -> bool:
    radius, source_width = self.x_radius, source_of(self).width
    self.line_pitch = self.pitch + (2 * radius + 63 & -64)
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


@inline
def first_taps(centre: Pointer, weight: Vector, bias: Vector) -> tuple[Vector, ...]:
    return (
        fused(load(centre, 0, LANES), weight, bias),
        fused(load(centre, LANES, LANES), weight, bias),
        fused(load(centre, 2 * LANES, LANES), weight, bias),
        fused(load(centre, 3 * LANES, LANES), weight, bias),
    )


@inline
def add_taps(totals: tuple[Vector, ...], before: Pointer, after: Pointer, weight: Vector) -> tuple[Vector, ...]:
    t0, t1, t2, t3 = totals
    return (
        fused(load(before, 0, LANES) + load(after, 0, LANES), weight, t0),
        fused(load(before, LANES, LANES) + load(after, LANES, LANES), weight, t1),
        fused(load(before, 2 * LANES, LANES) + load(after, 2 * LANES, LANES), weight, t2),
        fused(load(before, 3 * LANES, LANES) + load(after, 3 * LANES, LANES), weight, t3),
    )


@inline
def widen_row(self: Blur, row: Pointer) -> None:
    source, mirrored = source_of(self), self.mirrored
    for c in range(self.channels):
        given, line = row + c * source.pitch, self.lines + c * self.line_pitch
        inside = line + (self.x_radius - self.left)
        for x in range(0, source.width, LANES):
            store(inside, x, convert(load(given, x, LANES), self.real))
        for outside in range(self.mirrored_count):
            line[mirrored[2 * outside]] = given[mirrored[2 * outside + 1]]


@inline
def filter_across(self: Blur, out: Pointer) -> None:
    radius, weights, width = self.x_radius, self.x_weights, self.width
    central, zero = splat(weights[0], self.real, LANES), splat(0, self.real, LANES)
    for c in range(self.channels):
        line, filtered = self.lines + (c * self.line_pitch + radius), out + c * self.pitch
        for x in range(0, width, REGISTER):
            totals = first_taps(line + x, central, zero)
            for k in range(1, radius + 1):
                totals = add_taps(totals, line + (x - k), line + (x + k), splat(weights[k], self.real, LANES))
            store(filtered, x, join(*totals))


@inline
def filter_down(self: Blur, count: int) -> None:
    """The rows of the strip take turns, so that what one has loaded is still in the cache for the next."""
    radius, weights, rows, width = self.y_radius, self.y_weights, self.rows + self.y_radius, self.width
    central, bias = splat(weights[0], self.real, LANES), splat(self.bias, self.real, LANES)
    out, row_size = pointer(self.strip, self.item), self.channels * self.pitch
    for c in range(self.channels):
        for x in range(c * self.pitch, c * self.pitch + width, REGISTER):
            for r in range(count):
                totals = first_taps(pointer(rows[r], self.real) + x, central, bias)
                for k in range(1, radius + 1):
                    above, below = pointer(rows[r - k], self.real), pointer(rows[r + k], self.real)
                    totals = add_taps(totals, above + x, below + x, splat(weights[k], self.real, LANES))
                store(out, r * row_size + x, as_items(join(*totals), self.item))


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
