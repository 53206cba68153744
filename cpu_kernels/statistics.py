"""Stages that measure each whole image, and then pass on a region of it unchanged."""

import math
from typing import Any

import numpy as np

from ..core.arithmetic.colour import equalized, luma
from ..core.arithmetic.histograms import BY_LOWER, BY_SHARE, level_of_share
from .stage import MARGIN, STRIP, Stage, allocate, allocate_unset, image_name, out_of_memory, pull, source_of, stage
from .toolchain.compiler import inline, subroutine
from .toolchain.pointers import Pointer, address_of, copy, load, pointer, store
from .toolchain.records import STATE, STATIC, Float64s, Int64s, record_at
from .toolchain.vectors import convert, largest_lane, smallest_lane, splat, sum_of_lanes

LEVELS = 256
_EXACT_RUN = 4096  # so many levels add up exactly in float32
_COPIES, _COPY_SIZE = 4, LEVELS + 8  # of a histogram, so that equal neighbours do not wait for each other


class Measuring(Stage):
    top: int
    left: int
    colours: int
    """How many channels, from the first, are measured."""
    keeps: int
    """Whether the source is costly, and so is kept after its first reading."""
    kept: int = STATE
    measured: int = STATE
    """The name of the image that `statistics` describe."""
    statistics: Float64s = STATE
    """`LEVELS` numbers for each colour."""


class Measure(Measuring):
    item: Any = STATIC
    working: Any = STATIC
    lanes: int = STATIC
    item_lanes: int = STATIC
    integral: int
    """Whether the samples stand for integers."""


class Histogram(Measuring):
    rule: float
    counts: Int64s = STATE


measuring_at = record_at(Measuring)


@inline
def _row_bytes(self: Measuring) -> int:
    return int(self.channels * source_of(self).pitch * self.itemsize)


@subroutine
def is_new_image(address: int) -> bool:
    self = measuring_at(address)
    if not self.prepared:
        self.prepared = 1
        self.statistics = pointer(allocate(self.job, 8 * LEVELS * self.colours), np.float64)
        if self.keeps:
            self.kept = allocate_unset(self.job, source_of(self).height * _row_bytes(self) + MARGIN)
    previous, self.measured = self.measured, image_name(self)
    return bool(previous != self.measured and not out_of_memory(self))


@subroutine
def first_reading(address: int, y: int, count: int) -> Pointer:
    self = measuring_at(address)
    rows = pull(self, y, count, np.uint8)
    if self.keeps:
        copy(pointer(self.kept + y * _row_bytes(self), np.uint8), rows, count * _row_bytes(self))
    return rows


@subroutine
def passed_on(address: int, y: int, count: int) -> int:
    self = measuring_at(address)
    if out_of_memory(self):
        return int(self.strip)
    size, pitch, strip = self.itemsize, source_of(self).pitch, pointer(self.strip, np.uint8)
    if self.keeps:
        rows = pointer(self.kept + (self.top + y) * _row_bytes(self), np.uint8)
    else:
        rows = pull(self, self.top + y, count, np.uint8)
    if self.left or pitch != self.pitch:
        for line in range(count * self.channels):
            copy(strip + line * self.pitch * size, rows + (line * pitch + self.left) * size, self.width * size)
    elif self.keeps:
        copy(strip, rows, count * _row_bytes(self))
    else:
        return address_of(rows)
    return int(self.strip)


@inline
def _sum_of_luma(self: Measure, line: Pointer, width: int, pitch: int) -> float:
    total, coloured, integral = 0.0, self.colours == 3, self.integral
    for c in range(self.colours):
        store(line, c * pitch + width, splat(0, self.item, self.lanes))
    for start in range(0, width, _EXACT_RUN):
        sums = splat(0, self.working, self.lanes)
        for x in range(start, min(start + _EXACT_RUN, width), self.lanes):
            grey = convert(load(line, x, self.lanes), self.working)
            if coloured:
                green = convert(load(line, pitch + x, self.lanes), self.working)
                grey = luma(grey, green, convert(load(line, 2 * pitch + x, self.lanes), self.working))
            sums += math.floor(grey) if integral else grey
        total += sum_of_lanes(sums)
    return total


@stage
def measure_mean(self: Measure, y: int, count: int) -> int:
    """Gives every colour the mean luma."""
    source, address = source_of(self), address_of(self)
    if is_new_image(address):
        total = 0.0
        for top in range(0, source.height, STRIP):
            height = min(STRIP, source.height - top)
            rows = pointer(first_reading(address, top, height), self.item)
            for r in range(height):
                total += _sum_of_luma(self, rows + r * self.channels * source.pitch, source.width, source.pitch)
        for c in range(self.colours):
            self.statistics[LEVELS * c] = self.working(total) / self.working(source.height * source.width)
    return passed_on(address, y, count)


@stage
def measure_range(self: Measure, y: int, count: int) -> int:
    """Gives each colour its lowest and highest sample, NaN aside."""
    source, address = source_of(self), address_of(self)
    if is_new_image(address):
        for c in range(self.colours):
            ends = self.statistics + LEVELS * c
            ends[0], ends[1] = (255.0, 0.0) if self.itemsize == 1 else (math.inf, -math.inf)
        for top in range(0, source.height, STRIP):
            height = min(STRIP, source.height - top)
            rows = pointer(first_reading(address, top, height), self.item)
            for c in range(self.colours):
                ends = self.statistics + LEVELS * c
                low, high = splat(ends[0], self.item, self.item_lanes), splat(ends[1], self.item, self.item_lanes)
                for r in range(height):
                    line = rows + (r * self.channels + c) * source.pitch
                    store(line, source.width, splat(line[0], self.item, self.item_lanes))
                    for x in range(0, source.width, self.item_lanes):
                        values = load(line, x, self.item_lanes)
                        low, high = min(values, low), max(values, high)
                ends[0], ends[1] = smallest_lane(low), largest_lane(high)
    return passed_on(address, y, count)


@inline
def _count_levels(counts: Pointer, line: Pointer, width: int) -> None:
    whole = width & -_COPIES
    for x in range(0, whole, _COPIES):
        counts[np.int64(line[x])] += 1
        counts[np.int64(line[x + 1]) + _COPY_SIZE] += 1
        counts[np.int64(line[x + 2]) + 2 * _COPY_SIZE] += 1
        counts[np.int64(line[x + 3]) + 3 * _COPY_SIZE] += 1
    for x in range(whole, width):
        counts[np.int64(line[x])] += 1


@inline
def _equalizing_table(table: Pointer, counts: Pointer, rule: int) -> None:
    """Pixels of the highest level present do not count towards the step. Leaves `counts` empty."""
    below, lowest, total = 0, 0, 0
    for level in range(LEVELS):
        count = 0
        for place in range(level, _COPIES * _COPY_SIZE, _COPY_SIZE):
            count, counts[place] = count + counts[place], 0
        table[level] = total if rule == BY_LOWER else total + count
        below, lowest, total = total if count else below, lowest if total else count, total + count
    step = below // 255
    for level in range(LEVELS):
        if rule == BY_SHARE and below:
            counted, others = splat(max(table[level] - lowest, 0), np.int64, 1), splat(total - lowest, np.float32, 1)
            store(table, level, convert(level_of_share(counted, 255 / others), np.float64))
        else:
            table[level] = equalized(int(table[level]), step) if step else level


@stage
def measure_histogram(self: Histogram, y: int, count: int) -> int:
    """Gives each colour the table that equalises it."""
    source, address, size = source_of(self), address_of(self), _COPIES * _COPY_SIZE
    if not self.prepared:
        self.counts = pointer(allocate(self.job, 8 * size * self.colours), np.int64)
    if is_new_image(address):
        for top in range(0, source.height, STRIP):
            height = min(STRIP, source.height - top)
            rows = first_reading(address, top, height)
            for c in range(self.colours):
                for r in range(height):
                    _count_levels(self.counts + size * c, rows + (r * self.channels + c) * source.pitch, source.width)
        for c in range(self.colours):
            _equalizing_table(self.statistics + LEVELS * c, self.counts + size * c, int(self.rule))
    return passed_on(address, y, count)
