"""Stages that move samples without changing them: flips and borders, nearest resizing, and picking channels."""

from typing import Any

import numpy as np

from ..core.arithmetic.borders import CONSTANT, border_index
from ..core.arithmetic.geometry import AS_PILLOW, AS_TORCH, nearest_position
from .stage import Stage, allocate, out_of_memory, pull, source_of, stage
from .toolchain.compiler import inline
from .toolchain.instructions import WINDOW, rearranged
from .toolchain.pointers import Pointer, copy, load, pointer, store
from .toolchain.records import STATE, STATIC, Bytes, Int32s, Int64s, Items, Record
from .toolchain.vectors import reverse, splat


class Window(Stage):
    """Pixel (y, x) is the source's pixel (top + y_step * y, left + x_step * x). The steps are 1 or -1."""

    item: Any = STATIC
    lanes: int = STATIC
    top: int
    left: int
    y_step: int
    x_step: int
    border: int
    fill: Items
    columns: Int32s = STATE


class NearestAxis(Record):
    scale: float
    offset: float
    """Output i reads the source at `scale * (i + offset)`, rounded to float32 as in torch."""
    detour: float
    """Taken off before that rounding and added again after it, which decides some ties."""
    rule: int
    """`AS_TORCH`, or another library's rounding instead."""
    skipped: int
    """Source pixels before the first one that the stage before provides."""


class Nearest(Stage):
    item: Any = STATIC
    rows: NearestAxis
    across: NearestAxis
    source_rows: Int32s = STATE
    runs: int = STATE
    """A run is as many pixels as one vector can take from one vector of the source."""
    starts: Int64s = STATE
    """For each run, its first byte in a line of the source and in one of the result."""
    picks: Bytes = STATE


class Channels(Stage):
    item: Any = STATIC
    picks: Int64s


@inline
def fill_span(self: Window, line: Pointer, start: int, stop: int, channel: int) -> None:
    value = splat(self.fill[channel], self.item, self.lanes)
    for x in range(start, stop, self.lanes):
        store(line, x, value)


@inline
def gather(line: Pointer, source: Pointer, columns: Pointer, start: int, stop: int) -> None:
    for x in range(start, stop):
        line[x] = source[columns[x]]


@stage
def window(self: Window, y: int, count: int) -> int:
    source, width, left, forward = source_of(self), self.width, self.left, self.x_step > 0
    if self.border != CONSTANT and not self.prepared:
        self.columns = pointer(allocate(self.job, 4 * width), np.int32)
        if out_of_memory(self):
            return self.strip
        for x in range(width):
            self.columns[x] = border_index(left + self.x_step * x, source.width, self.border)
        self.prepared = 1
    entry = -left if forward else left - source.width + 1
    start, stop = min(max(entry, 0), width), min(max(entry + source.width, 0), width)
    for r in range(count):
        row = border_index(self.top + self.y_step * (y + r), source.height, self.border)
        lines = pointer(self.strip, self.item) + r * self.channels * self.pitch
        if row < 0:
            for c in range(self.channels):
                fill_span(self, lines + c * self.pitch, 0, width, c)
            continue
        rows = pull(self, row, 1, self.item)
        for c in range(self.channels):  # left to right, since each part may overrun into the next
            line, given = lines + c * self.pitch, rows + c * source.pitch
            if self.border == CONSTANT:
                fill_span(self, line, 0, start, c)
            if forward:
                for x in range(start, stop, self.lanes):
                    store(line, x, load(given, left + x, self.lanes))
            else:
                for x in range(start, stop, self.lanes):
                    store(line, x, reverse(load(given, left - x - self.lanes + 1, self.lanes)))
            if self.border == CONSTANT:
                fill_span(self, line, stop, width, c)
            else:
                gather(line, given, self.columns, 0, start)
                gather(line, given, self.columns, stop, width)
    return self.strip


@inline
def find_nearest(axis: NearestAxis, indices: Pointer, count: int, size: int) -> None:
    """Fill `indices` with the source pixel of each output."""
    total = axis.scale * 0.5
    for _ in range(int(axis.offset) if axis.rule == AS_PILLOW else 0):
        total += axis.scale
    for index in range(count):
        position = total if axis.rule == AS_PILLOW else axis.scale * (index + axis.offset)
        if axis.rule == AS_TORCH:
            position = np.float64(nearest_position(index, axis.scale, axis.offset, axis.detour))
        indices[index] = min(max(int(position) - axis.skipped, 0), size - 1)
        total += axis.scale


@inline
def run_from(self: Nearest, columns: Pointer, start: int) -> int:
    """Where the run that begins at `start` ends."""
    stop, most = start + 1, WINDOW // self.itemsize
    while stop < min(self.width, start + most) and columns[stop] - columns[start] < most:
        stop += 1
    return stop


@inline
def plan_runs(self: Nearest) -> None:
    columns, size = pointer(allocate(self.job, 4 * self.width), np.int32), self.itemsize
    self.source_rows = pointer(allocate(self.job, 4 * self.height), np.int32)
    if out_of_memory(self):
        return
    find_nearest(self.rows, self.source_rows, self.height, source_of(self).height)
    find_nearest(self.across, columns, self.width, source_of(self).width)
    start = 0
    while start < self.width:
        start, self.runs = run_from(self, columns, start), self.runs + 1
    self.starts = pointer(allocate(self.job, 16 * self.runs), np.int64)
    self.picks = pointer(allocate(self.job, WINDOW * self.runs), np.uint8)
    start = 0
    for run in range(0 if out_of_memory(self) else self.runs):
        stop = run_from(self, columns, start)
        self.starts[2 * run], self.starts[2 * run + 1] = columns[start] * size, start * size
        for x in range(start, stop):
            for byte in range(size):
                self.picks[run * WINDOW + (x - start) * size + byte] = (columns[x] - columns[start]) * size + byte
        start = stop


@stage
def nearest(self: Nearest, y: int, count: int) -> int:
    source, pitch = source_of(self), self.pitch * self.itemsize
    if not self.prepared:
        plan_runs(self)
        self.prepared = 1
    if out_of_memory(self):
        return self.strip
    previous, size, runs, starts, picks = -1, self.channels * pitch, self.runs, self.starts, self.picks
    for r in range(count):
        row, lines = int(self.source_rows[y + r]), pointer(self.strip, np.uint8) + r * size
        if row == previous:
            copy(lines, lines + -size, size)
            continue
        rows, previous = pull(self, row, 1, np.uint8), row
        for c in range(self.channels):
            line, given = lines + c * pitch, rows + c * source.pitch * self.itemsize
            for run in range(runs):  # left to right, since each run overruns into the next
                taken = rearranged(load(given, starts[2 * run], WINDOW), load(picks, run * WINDOW, WINDOW))
                store(line, starts[2 * run + 1], taken)
    return self.strip


@stage
def pick_channels(self: Channels, y: int, count: int) -> int:
    rows, strip, pitch = pull(self, y, count, self.item), pointer(self.strip, self.item), self.pitch
    for r in range(count):
        for c in range(self.channels):
            given = rows + (r * source_of(self).channels + self.picks[c]) * pitch
            copy(strip + (r * self.channels + c) * pitch, given, self.width)
    return self.strip
