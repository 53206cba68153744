"""The stage that is a whole job: between equal layouts, crops, flips, fills and changes of bits need no strip.

It always reads forwards, and prefetches. That is quicker than `memcpy` on pixels that no cache holds.
"""

from typing import Any

import numpy as np

from ..core.arithmetic.colour import bits_changed
from .stage import Stage, allocate, in_place_stage, job_at, out_of_memory
from .strided import Strides, row_of
from .target import REGISTER
from .toolchain.compiler import inline
from .toolchain.instructions import WINDOW, rearranged
from .toolchain.pointers import (
    Pointer,
    address_of,
    copy,
    load,
    load_at_most,
    on_stack,
    pointer,
    prefetch,
    store,
    store_at_most,
)
from .toolchain.records import STATE, Bytes
from .toolchain.vectors import Vector, splat, view

_WORDS = REGISTER // 4
_PAGE = 4096


class Direct(Stage):
    """A row is `planes` runs of pixels. All of a pixel's `pixel_stride` bytes move: if mirrored, at most `WINDOW`."""

    source_memory: Strides
    memory: Strides
    planes: int
    upside_down: int
    mirrored: int
    picks: Bytes
    """From `mirror_picks`."""
    threshold: int
    flipped: int
    kept: int
    """As in `tone_bits`, for rows that are not mirrored. The masks hold four bytes, which repeat along a row."""
    is_last: int
    """Whether no stage follows, so that the result may be filled in any order. It is then that of the source."""
    top: int
    left: int
    rows: int
    columns: int
    """The rectangle of the result that the source covers."""
    fill: Bytes
    """For each plane, a pixel of the border around that rectangle. It may be the caller's, and change between runs."""
    hole_top: int
    hole_left: int
    hole_rows: int
    hole_columns: int
    """A rectangle that gets the fill instead, and may reach outside. Only a plain copy can have one."""
    border: Bytes = STATE
    """For each plane, a whole row of the fill."""


def mirror_picks(pixel_size: int) -> np.ndarray:
    """The whole pixels at the start of a window, moved to its end with the first one last."""
    pixel, byte = np.divmod(np.arange(WINDOW)[::-1], pixel_size)
    return (((pixel + 1) * pixel_size - 1 - byte) % WINDOW).astype(np.uint8)


@inline
def _source_row(self: Direct, y: int) -> int:
    """For a row of the result, or the nearest one that the source covers."""
    y = min(max(y - self.top, 0), self.rows - 1)
    return row_of(self.source_memory, self.job, self.rows - 1 - y if self.upside_down else y)


@inline
def next_lines(self: Any, y: int, count: int, done: int) -> tuple[int, int, int]:
    """A plane, a row and a number of rows: the next work for a call that has `done` so many lines.

    The last stage does as many lines as it is asked for, but takes whole planes in turn. Going between planes every few
    rows takes half as long again.
    """
    top, rows, line = (0, self.height, y * self.planes + done) if self.is_last else (y, count, done)
    return line // rows, top + line % rows, min(rows - line % rows, count * self.planes - done)


@inline
def rows_in_a_run(self: Any, count: int) -> int:
    """`count` if rows follow each other with no gap in both memories, and so are one run of bytes. Else 1."""
    size, source, memory = self.width * self.memory.pixel_stride, self.source_memory, self.memory
    has_tables = source.row_table != 0 or memory.row_table != 0
    return count if source.row_stride == size and memory.row_stride == size and not has_tables else 1


@inline
def rows_ahead(self: Any) -> int:
    """How many rows ahead to prefetch: past the page in which the processor prefetches by itself, and at least two."""
    return int(max(_PAGE // (self.width * self.memory.pixel_stride) + 1, 2))


@inline
def _repeated(mask: int) -> Vector:
    return view(splat(mask, np.uint32, _WORDS), np.uint8)


@inline
def _prepare_border(self: Direct) -> None:
    pixel = self.memory.pixel_stride
    size = self.width * pixel
    if not self.prepared:
        self.border = pointer(allocate(self.job, self.planes * size), np.uint8)
    for plane in range(0 if out_of_memory(self) else self.planes):
        line, done = self.border + plane * size, pixel
        copy(line, self.fill + plane * pixel, pixel)
        while done < size:
            copy(line + done, line, min(done, size - done))
            done *= 2


@inline
def _move_line(self: Direct, line: Pointer, given: Pointer, size: int, ahead: int) -> None:
    threshold, flipped, kept = self.threshold, _repeated(self.flipped), _repeated(self.kept)
    last = max(size - REGISTER, 0)
    # Between the ends, stores are aligned, which spares each a second cache line. The masks must stay in step.
    for x in range(-address_of(line) & (REGISTER - 4), last, REGISTER):
        prefetch(given, ahead + x)
        values = load(given, x, REGISTER)
        store(line, x, bits_changed(values, values >= threshold, flipped, kept))
    head, tail = load_at_most(given, 0, size, REGISTER), load_at_most(given, last, size, REGISTER)
    store_at_most(line, 0, size, bits_changed(head, head >= threshold, flipped, kept))
    store_at_most(line, last, size, bits_changed(tail, tail >= threshold, flipped, kept))


@inline
def _mirror_window(end: Pointer, given: Pointer, x: int, picks: Vector) -> None:
    store(end, -WINDOW - x, rearranged(load(given, x, WINDOW), picks))


@inline
def _mirror_line(self: Direct, line: Pointer, given: Pointer, step: int, ahead: int) -> None:
    """`step` is the size of the whole pixels in a window."""
    pixel, picks = self.memory.pixel_stride, load(self.picks, 0, WINDOW)
    size = self.columns * pixel
    spare = 0 if step == WINDOW else pixel  # a window that ends in part of a pixel must stop short of the last one
    end, last, x = line + size, size - step - spare, 0
    if last < 0:
        staged = on_stack(np.uint8, WINDOW)
        store(staged, 0, rearranged(load_at_most(given, 0, size, WINDOW), picks))
        copy(line, staged + (WINDOW - size), size)
        return
    while x + 3 * step < last:
        prefetch(given, ahead + x)
        if WINDOW == 64:  # each is a cache line
            prefetch(given, ahead + x + 64)
            prefetch(given, ahead + x + 128)
            prefetch(given, ahead + x + 192)
        _mirror_window(end, given, x, picks)
        _mirror_window(end, given, x + step, picks)
        _mirror_window(end, given, x + 2 * step, picks)
        _mirror_window(end, given, x + 3 * step, picks)
        x += 4 * step
    while x < last:
        prefetch(given, ahead + x)
        _mirror_window(end, given, x, picks)
        x += step
    _mirror_window(end, given, last, picks)
    if spare:
        copy(line, given + (size - pixel), pixel)


@inline
def _move_lines(self: Direct, plane: int, first: int, count: int) -> None:
    pixel, has_border = self.memory.pixel_stride, self.rows < self.height or self.columns < self.width
    size, start, stop = self.width * pixel, self.left * pixel, (self.left + self.columns) * pixel
    hole_start = min(max(self.hole_left, 0), self.width) * pixel
    hole_stop = min(max(self.hole_left + self.hole_columns, 0), self.width) * pixel
    has_hole = hole_start < hole_stop and first < self.hole_top + self.hole_rows and self.hole_top < first + count
    together = 1 if has_border or has_hole or self.mirrored or self.upside_down else rows_in_a_run(self, count)
    first, way = (self.height - 1 - first, -1) if self.is_last and self.upside_down else (first, 1)
    ahead = _source_row(self, first + way * rows_ahead(self)) - _source_row(self, first)
    border, step, done = self.border + plane * size, WINDOW // pixel * pixel, 0
    while done < count:
        r, done = first + way * done, done + together
        given = pointer(_source_row(self, r) + plane * self.source_memory.channel_stride, np.uint8)
        line = pointer(row_of(self.memory, self.job, r) + plane * self.memory.channel_stride, np.uint8)
        if not self.top <= r < self.top + self.rows:
            copy(line, border, size)
            continue
        if has_border:
            copy(line, border, start)
            copy(line + stop, border, size - stop)
        if self.mirrored:
            _mirror_line(self, line + start, given, step, ahead)
        elif has_hole and self.hole_top <= r < self.hole_top + self.hole_rows:
            _move_line(self, line, given, hole_start, ahead)
            copy(line + hole_start, border, hole_stop - hole_start)
            _move_line(self, line + hole_stop, given + hole_stop, size - hole_stop, ahead)
        else:
            _move_line(self, line + start, given, (stop - start) * together, ahead)


@in_place_stage
def move_rows(self: Direct, y: int, count: int) -> int:
    has_hole = self.hole_rows > 0 and self.hole_columns > 0  # else there may be no fill to read
    run = job_at(self.job).earlier + 1  # new each time that a plan runs the job again
    if self.prepared != run and (self.rows < self.height or self.columns < self.width or has_hole):
        _prepare_border(self)
        self.prepared = run
    done = 0
    while done < count * self.planes and not out_of_memory(self):
        plane, first, rows = next_lines(self, y, count, done)
        _move_lines(self, plane, first, rows)
        done += rows
    return 0
