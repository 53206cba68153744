"""The median of a square of unsigned integers. Other samples are turned into those and back, by `make_keys`.

Squares of up to 7 x 7 go through sorting networks. Each column is sorted once, for all the squares that hold it. In a
larger square the median is found a bit at a time, by counting the samples that are below a guess. For levels in a
very large one, `median_of_levels` slides a histogram along, whose cost does not grow with the square.
"""

from itertools import accumulate, zip_longest
from typing import Any

import numpy as np

from ..core.arithmetic import where
from ..core.arithmetic.neighbours import sort_key
from .stage import Stage, allocate, fetch_ahead, image_name, in_place_stage, out_of_memory, pull, stage
from .statistics import LEVELS
from .stencil import Bordered, fill_padded_ring, prepare_padded_ring
from .toolchain.compiler import inline
from .toolchain.operations import Value, operation
from .toolchain.pointers import Pointer, address_of, advance, load, pointer, store
from .toolchain.records import STATE, STATIC, Bytes, Items
from .toolchain.vectors import Vector, convert, iota, maximum, minimum, smallest_lane, splat, sum_of_lanes

_MOST_SORTED = 7


class Median(Bordered):
    columns: Items = STATE
    """Padded lines: of the lowest sample in each column of the squares, of the second lowest, and so on."""


class SlidingMedian(Bordered):
    columns: Bytes = STATE
    """For each channel and padded column: how many samples are at most each level, in all its rows but the last."""
    next_row: int = STATE
    """The image and the row that `columns` are for."""


class Keys(Stage):
    item: Any = STATIC
    lanes: int = STATIC
    top_bit: int
    flipped_below: int
    flipped_above: int


def _merged(first: list[Value], second: list[Value]) -> list[Value]:
    """Batcher's odd-even merge of two sorted lists. LLVM drops the comparisons that nothing needs."""
    if not (first and second):
        return first + second
    if len(first) == len(second) == 1:
        return [minimum(*first, *second), maximum(*first, *second)]
    (lowest, *even), odd = _merged(first[::2], second[::2]), _merged(first[1::2], second[1::2])
    pairs = zip_longest(([each] for each in odd), ([each] for each in even), fillvalue=list[Value]())
    return [lowest, *(each for pair in pairs for each in _merged(*pair))]


def _all_merged(lists: list[list[Value]]) -> list[Value]:
    half = len(lists) // 2
    return _merged(_all_merged(lists[:half]), _all_merged(lists[half:])) if half else lists[0]


@operation
def sort_columns(rows: Value, x: Value, columns: Value, pitch: Value, size: int, lanes: int) -> None:
    """`rows` holds the addresses of `size` lines."""
    lines = (pointer(smallest_lane(load(rows, k, 1)), columns.dtype) for k in range(size))
    for ranked in _all_merged([[load(line, x, lanes)] for line in lines]):
        store(columns, 0, ranked)
        columns = advance(columns, pitch)


@operation
def median_of_columns(columns: Value, pitch: Value, size: int, lanes: int) -> Value:
    ranks = accumulate([pitch] * (size - 1), advance, initial=columns)
    by_rank = [[load(rank, x - size // 2, lanes) for x in range(size)] for rank in ranks]
    return _all_merged([list(column) for column in zip(*by_rank, strict=True)])[size * size // 2]


@inline
def sort_line(self: Median, rows: Pointer, start: int, out: Pointer) -> None:
    radius, columns, pitch, width = self.x_radius, self.columns + self.margin, self.line_pitch, self.width
    for x in range(-max(self.lanes, 4), width + radius, self.lanes):
        if radius == 1:
            sort_columns(rows, start + x, columns + x, pitch, 3, self.lanes)
        elif radius == 2:
            sort_columns(rows, start + x, columns + x, pitch, 5, self.lanes)
        else:
            sort_columns(rows, start + x, columns + x, pitch, 7, self.lanes)
    for x in range(0, width, self.lanes):
        if radius == 1:
            store(out, x, median_of_columns(columns + x, pitch, 3, self.lanes))
        elif radius == 2:
            store(out, x, median_of_columns(columns + x, pitch, 5, self.lanes))
        else:
            store(out, x, median_of_columns(columns + x, pitch, 7, self.lanes))


@inline
def count_line(self: Median, rows: Pointer, start: int, out: Pointer) -> None:
    """A side is at most 255, so a row's count fits any item and a square's fits 16 bits."""
    radius, size = self.x_radius, 2 * self.x_radius + 1
    for x in range(0, self.width, self.lanes):
        found = splat(0, self.item, self.lanes)
        for bit in range(8 * self.itemsize - 1, -1, -1):
            guess, below = found | 1 << bit, splat(0, np.uint16, self.lanes)
            for k in range(size):
                line, in_row = pointer(rows[k], self.item) + (start + x - radius), splat(0, self.item, self.lanes)
                for across in range(size):
                    in_row = where(load(line, across, self.lanes) < guess, in_row + 1, in_row)
                below += convert(in_row, np.uint16)
            found = where(below <= size * size // 2, guess, found)
        store(out, x, found)


@stage
def median(self: Median, y: int, count: int) -> int:
    if not self.prepared:
        self.prepared = prepare_padded_ring(self)
        self.columns = pointer(allocate(self.job, _MOST_SORTED * self.line_pitch * self.itemsize), self.item)
    if out_of_memory(self):
        return self.strip
    fill_padded_ring(self, y, count)
    for c in range(self.channels):
        start = c * self.line_pitch + self.margin
        for r in range(count):
            out = pointer(self.strip, self.item) + (r * self.channels + c) * self.pitch
            fetch_ahead(self)
            if 2 * self.x_radius < _MOST_SORTED:
                sort_line(self, self.rows + r, start, out)
            else:
                count_line(self, self.rows + r, start, out)
    return self.strip


@inline
def counted(counts: Vector, level: int, step: int) -> Vector:
    return where(iota(np.uint8, LEVELS) >= level, counts + step, counts)


@inline
def slide_line(self: SlidingMedian, top: Pointer, bottom: Pointer, columns: Pointer, out: Pointer) -> None:
    """Leaves `columns` ready for the next row."""
    span, square, zeros = 2 * self.x_radius, splat(0, np.uint16, LEVELS), splat(0, np.uint8, LEVELS)
    half = span * (span + 2) // 2
    for x in range(self.width + span):
        entering = counted(load(columns, LEVELS * x, LEVELS), bottom[x], 1)
        store(columns, LEVELS * x, counted(entering, top[x], -1))
        square += convert(entering, np.uint16)
        if x >= span:
            out[x - span] = sum_of_lanes(where(square <= half, zeros + 1, zeros))
            square -= convert(counted(load(columns, LEVELS * (x - span), LEVELS), top[x - span], 1), np.uint16)


@stage
def median_of_levels(self: SlidingMedian, y: int, count: int) -> int:
    span, place = 2 * self.x_radius, (image_name(self) << 30) + y
    if not self.prepared:
        self.prepared = prepare_padded_ring(self)
        self.columns = pointer(allocate(self.job, self.channels * (self.width + span) * LEVELS), np.uint8)
    if out_of_memory(self):
        return self.strip
    fill_padded_ring(self, y, count)
    for c in range(self.channels):
        start = c * self.line_pitch + self.margin - self.x_radius
        columns = self.columns + c * (self.width + span) * LEVELS
        for x in range(0 if place == self.next_row else self.width + span):
            counts = splat(0, np.uint8, LEVELS)
            for k in range(span):
                counts = counted(counts, pointer(self.rows[k], np.uint8)[start + x], 1)
            store(columns, LEVELS * x, counts)
        for r in range(count):
            top, bottom = pointer(self.rows[r] + start, np.uint8), pointer(self.rows[r + span] + start, np.uint8)
            slide_line(self, top, bottom, columns, pointer(self.strip, np.uint8) + (r * self.channels + c) * self.pitch)
    self.next_row = place + count
    return self.strip


@in_place_stage
def make_keys(self: Keys, y: int, count: int) -> int:
    rows, top_bit, below, above = pull(self, y, count, self.item), self.top_bit, self.flipped_below, self.flipped_above
    for x in range(0, count * self.channels * self.pitch, self.lanes):
        store(rows, x, sort_key(load(rows, x, self.lanes), top_bit, below, above))
    return address_of(rows)
