"""The stage that is a whole job: between equal layouts, crops, flips, borders and changes of bits need no strip.

It always reads forwards, which the processor fetches ahead by itself. Prefetching as well, or `memcpy`, is slower.
"""

from typing import Any

import numpy as np

from ..core.arithmetic.colour import bits_changed
from .stage import Stage, allocate, in_place_stage, out_of_memory
from .strided import Strides, row_of
from .target import REGISTER
from .toolchain.compiler import inline
from .toolchain.instructions import WINDOW, rearranged
from .toolchain.pointers import Pointer, address_of, copy, load, load_at_most, on_stack, pointer, store, store_at_most
from .toolchain.records import STATE, Bytes
from .toolchain.vectors import Vector, splat, view

_WORDS = REGISTER // 4


class Direct(Stage):
    """A row is `planes` runs of pixels. All of a pixel's `pixel_stride` bytes move, which must be at most `WINDOW`."""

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
    upwards: int
    """Whether the result is filled from its last row on. Reading upwards instead takes almost twice as long."""
    top: int
    left: int
    rows: int
    columns: int
    """The rectangle of the result that the source covers."""
    fill: Bytes
    """For each plane, a pixel of the border around that rectangle."""
    border: Bytes = STATE
    """For each plane, a whole row of those."""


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
def rows_in_a_run(self: Any, count: int) -> int:
    """`count` if rows follow each other with no gap in both memories, so that a strip is one run of bytes. Else 1."""
    size, source, memory = self.width * self.memory.pixel_stride, self.source_memory, self.memory
    has_tables = source.row_table != 0 or memory.row_table != 0
    return count if source.row_stride == size and memory.row_stride == size and not has_tables else 1


@inline
def _repeated(mask: int) -> Vector:
    return view(splat(mask, np.uint32, _WORDS), np.uint8)


@inline
def _prepare_border(self: Direct) -> None:
    pixel = self.memory.pixel_stride
    size = self.width * pixel
    self.prepared, self.border = 1, pointer(allocate(self.job, self.planes * size), np.uint8)
    for plane in range(0 if out_of_memory(self) else self.planes):
        line, done = self.border + plane * size, pixel
        copy(line, self.fill + plane * pixel, pixel)
        while done < size:
            copy(line + done, line, min(done, size - done))
            done *= 2


@inline
def _move_line(self: Direct, line: Pointer, given: Pointer, size: int) -> None:
    threshold, flipped, kept = self.threshold, _repeated(self.flipped), _repeated(self.kept)
    last = max(size - REGISTER, 0)
    # Between the ends, stores are aligned, which spares each a second cache line. The masks must stay in step.
    for x in range(-address_of(line) & (REGISTER - 4), last, REGISTER):
        values = load(given, x, REGISTER)
        store(line, x, bits_changed(values, values >= threshold, flipped, kept))
    for x in range(0, last + 1, max(last, 1)):
        values = load_at_most(given, x, size, REGISTER)
        store_at_most(line, x, size, bits_changed(values, values >= threshold, flipped, kept))


@inline
def _mirror_window(end: Pointer, given: Pointer, x: int, picks: Vector) -> None:
    store(end, -WINDOW - x, rearranged(load(given, x, WINDOW), picks))


@inline
def _mirror_line(self: Direct, line: Pointer, given: Pointer) -> None:
    pixel, picks = self.memory.pixel_stride, load(self.picks, 0, WINDOW)
    size, step = self.columns * pixel, WINDOW // pixel * pixel
    spare = 0 if step == WINDOW else pixel  # a window that ends in part of a pixel must stop short of the last one
    end, last, x = line + size, size - step - spare, 0
    if last < 0:
        staged = on_stack(np.uint8, WINDOW)
        store(staged, 0, rearranged(load_at_most(given, 0, size, WINDOW), picks))
        copy(line, staged + (WINDOW - size), size)
        return
    while x + 3 * step < last:
        _mirror_window(end, given, x, picks)
        _mirror_window(end, given, x + step, picks)
        _mirror_window(end, given, x + 2 * step, picks)
        _mirror_window(end, given, x + 3 * step, picks)
        x += 4 * step
    while x < last:
        _mirror_window(end, given, x, picks)
        x += step
    _mirror_window(end, given, last, picks)
    if spare:
        copy(line, given + (size - pixel), pixel)


@in_place_stage
def move_rows(self: Direct, y: int, count: int) -> int:
    pixel, has_border = self.memory.pixel_stride, self.rows < self.height or self.columns < self.width
    size, start, stop = self.width * pixel, self.left * pixel, (self.left + self.columns) * pixel
    if has_border and not self.prepared:
        _prepare_border(self)
    together = 1 if has_border or self.mirrored or self.upside_down else rows_in_a_run(self, count)
    for turn in range(y, y if out_of_memory(self) else y + count, together):
        r = self.height - 1 - turn if self.upwards else turn
        source_row, row = _source_row(self, r), row_of(self.memory, self.job, r)
        for plane in range(self.planes):
            given = pointer(source_row + plane * self.source_memory.channel_stride, np.uint8)
            line = pointer(row + plane * self.memory.channel_stride, np.uint8)
            if not self.top <= r < self.top + self.rows:
                copy(line, self.border + plane * size, size)
                continue
            if has_border:
                copy(line, self.border + plane * size, start)
                copy(line + stop, self.border + plane * size, size - stop)
            if self.mirrored:
                _mirror_line(self, line + start, given)
            else:
                _move_line(self, line + start, given, (stop - start) * together)
    return 0
