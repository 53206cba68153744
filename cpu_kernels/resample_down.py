"""The first pass of a resize of floats. It reads the caller's memory where it lies if it can, else from a ring.

A source row is one *run* of interleaved samples, or a run for each plane. Rows of weight 0 are never read.
"""

from typing import Any

import numpy as np

from .resample import Separable
from .ring import allocate_ring, claim_slot, pull_strip, slot_of
from .stage import MARGIN, STRIP, allocate, source_of
from .strided import announce_next_rows, reader_at, row_address
from .toolchain.compiler import inline, subroutine
from .toolchain.instructions import load_four, load_three
from .toolchain.pointers import Pointer, address_of, copy, load, on_stack, pointer, prefetch, store
from .toolchain.records import STATE, STATIC, Items
from .toolchain.vectors import Vector, splat

_MOST_SLOTS = 8
MOST_ROWS = (_MOST_SLOTS + 1) * (STRIP + 1) + 1
"""At most how many rows of the source's width the ring and the sums take."""


class Downward(Separable):
    item: Any = STATIC
    lanes: int = STATIC
    """Items in a register."""
    read: int
    """The address of the kernel that reads memory."""
    samples: int = STATE
    """Of a pixel in each run."""
    run_stride: int = STATE
    ahead: int = STATE
    """From a source row to the one that takes its place in the next strip. Both are in bytes."""
    sums: Items = STATE
    """A spare row, and then a strip of runs. Interleaved ones are taken apart into the row before."""


@inline
def samples_in_memory(self: Downward) -> int:
    """`samples` of a source that can be filtered where it lies, else 0."""
    source, size = reader_at(self.source), self.itemsize
    if source.kernel != self.read or source.width < self.lanes:
        return 0
    if source.memory.pixel_stride == size:
        return 1
    is_packed = source.memory.channel_stride == size and source.memory.pixel_stride == self.channels * size
    return self.channels if is_packed and 3 <= self.channels <= 4 else 0


@inline
def prepare_down(self: Downward) -> None:
    line = source_of(self).pitch * self.itemsize
    self.samples = samples_in_memory(self)
    if self.samples:
        self.run_stride = reader_at(self.source).memory.channel_stride
    else:
        self.samples, self.run_stride = 1, line
        allocate_ring(self, 4 if self.rows.taps <= 8 else _MOST_SLOTS, (STRIP * self.channels + 1) * line + 2 * MARGIN)
    self.sums = pointer(allocate(self.job, ((STRIP + 1) * self.channels + 1) * line + MARGIN), self.item)


@subroutine
def fill_slot(self: Downward, strip: int) -> None:
    """A slot has a strip's margins. It is lent to the stage that makes the rows, which most often spares a copy."""
    source, slot = source_of(self), slot_of(self, strip) + MARGIN
    maker = source
    while not maker.itemsize:
        maker = source_of(maker)
    own = maker.strip
    if maker.itemsize == self.itemsize and maker.pitch == source.pitch and maker.channels == self.channels:
        maker.strip = slot
    given = pull_strip(self, strip, np.uint8)
    maker.strip = own
    if address_of(given) != slot:
        copy(pointer(slot, np.uint8), given, STRIP * self.channels * self.run_stride)


@inline
def source_row(self: Downward, row: int) -> int:
    if not self.ring:
        return row_address(reader_at(self.source), row)
    if claim_slot(self, row // STRIP):
        fill_slot(self, row // STRIP)
    return slot_of(self, row // STRIP) + MARGIN + row % STRIP * self.channels * self.run_stride


@inline
def weighed(self: Downward, runs: Any, weights: Any, count: int, sums: Pointer, begun: bool, x: int) -> Vector:
    total = load(runs[0], x, self.lanes) * weights[0]
    if begun:
        total += load(sums, x, self.lanes)
    if count > 1:
        total += load(runs[1], x, self.lanes) * weights[1]
    if count > 2:
        total += load(runs[2], x, self.lanes) * weights[2]
    if count > 3:
        total += load(runs[3], x, self.lanes) * weights[3]
    return total


@inline
def add_runs(self: Downward, sums: Pointer, rows: Pointer, given: Pointer, count: int, begun: bool) -> None:
    source, item = source_of(self), self.item
    last = max(source.width * self.samples - self.lanes, 0)
    first, second = splat(given[0], item, self.lanes), splat(given[1], item, self.lanes)
    weights = first, second, splat(given[2], item, self.lanes), splat(given[3], item, self.lanes)
    for c in range(0, self.channels, self.samples):
        offset, line = c * self.run_stride, sums + c * source.pitch
        a, b = pointer(rows[0] + offset, item), pointer(rows[1] + offset, item)
        runs = a, b, pointer(rows[2] + offset, item), pointer(rows[3] + offset, item)
        later = pointer(rows[count - 1] + offset + self.ahead, item)
        end = weighed(self, runs, weights, count, line, begun, last)  # before the vector that it overlaps is stored
        for x in range(0, last, self.lanes):
            prefetch(later, x)
            store(line, x, weighed(self, runs, weights, count, line, begun, x))
        store(line, last, end)


@subroutine
def add_rows(self: Downward, sums: Pointer, rows: Pointer, weights: Pointer, count: int, begun: bool) -> None:
    """Up to four. Each count gets a loop of its own."""
    if count == 1:
        add_runs(self, sums, rows, weights, 1, begun)
    elif count == 2:
        add_runs(self, sums, rows, weights, 2, begun)
    elif count == 3:
        add_runs(self, sums, rows, weights, 3, begun)
    else:
        add_runs(self, sums, rows, weights, 4, begun)


@inline
def take_apart(self: Downward, run: Pointer, lines: Pointer) -> None:
    pitch, has_fourth = source_of(self).pitch, self.samples == 4
    for x in range(0, source_of(self).width, self.lanes):
        if has_fourth:
            first, second, third, fourth = load_four(run, 4 * x, self.lanes)
            store(lines, 3 * pitch + x, fourth)
        else:
            first, second, third = load_three(run, 3 * x, self.lanes)
        store(lines, x, first)
        store(lines, pitch + x, second)
        store(lines, 2 * pitch + x, third)


@inline
def end_of_taps(self: Downward, y: int) -> int:
    return int(self.rows.first[y] + self.rows.count[y])


@inline
def sum_rows(self: Downward, y: int, count: int) -> int:
    """All outputs take their taps from one band of source rows before the next, and the ring holds a whole band.

    Gives a bit for each output that has had a tap.
    """
    axis, rows, weights = self.rows, on_stack(np.int64, 32), on_stack(np.float64, 32)
    band, row_size, begun = STRIP * (max(self.slots, 4) - 1), self.channels * source_of(self).pitch, 0
    for top in range(axis.first[y], end_of_taps(self, y + count - 1), band):
        for r in range(count):
            sums, first = self.sums + (r + 1) * row_size, axis.first[y + r]
            stop, found = min(end_of_taps(self, y + r), top + band), 0
            for row in range(max(first, top), stop):
                weights[found] = axis.weights[(row - first) * axis.pitch + y + r]
                if weights[found] != 0:
                    rows[found] = source_row(self, row)
                    found += 1
                if found == 4 or (found and row == stop - 1):
                    add_rows(self, sums, rows, weights, found, begun >> r & 1 != 0)
                    found, begun = 0, begun | 1 << r
            if self.samples > 1 and top < end_of_taps(self, y + r) <= top + band:
                take_apart(self, sums, sums + -row_size)
    return begun


@inline
def look_ahead(self: Downward, y: int, count: int) -> None:
    """Say where in memory the strip after this one lies."""
    source, first = reader_at(self.source), self.rows.first
    following, last = min(y + count, self.height - 1), min(y + 2 * count, self.height) - 1
    self.ahead = (first[following] - first[y]) * source.memory.row_stride
    top = max(end_of_taps(self, y + count - 1), first[following])
    announce_next_rows(source, top, end_of_taps(self, last) - top, self.samples)


@inline
def filtered_down(self: Downward, y: int, count: int) -> Pointer:
    """Those rows of the result, as a strip that is still as wide as the source."""
    if not self.ring:
        look_ahead(self, y, count)
    begun, row_size = sum_rows(self, y, count), self.channels * source_of(self).pitch
    rows = self.sums + (row_size if self.samples == 1 else 0)
    for r in range(count):
        if not begun >> r & 1:  # on a very long side, float32 can round a centre to beyond the last row
            for x in range(r * row_size, (r + 1) * row_size, self.lanes):
                store(rows, x, splat(0, self.item, self.lanes))
    return rows
