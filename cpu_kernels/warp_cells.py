"""Where a warp holds its source: planes of cells, filled a band of rows at a time when a row first reaches them.

A cell is one sample, or up to four channels of bytes, so that one load fetches two whole neighbours. Each plane has a
rim of fill or padding, so no tap needs a test of its own. A thread never touches the bands that its rows do not reach,
so those take neither time nor memory.
"""

from typing import Any

import numpy as np

from ..core.arithmetic.borders import CONSTANT, border_index
from .stage import STRIP, Stage, allocate, allocate_unset, image_name, pull, source_of
from .toolchain.compiler import inline, subroutine
from .toolchain.pointers import Pointer, copy, load, pointer, prefetch, store
from .toolchain.records import STATE, STATIC, Int64s, Items
from .toolchain.vectors import interleave, splat
from .warp_positions import OUTSIDE, Positions

RIM = 4
PACKED = 32
"""Cells that are packed at a time. A row has room for as many after its last pixel."""
_BAND = 32


class Cells(Stage):
    item: Any = STATIC
    cell: Any = STATIC
    channels_per_cell: int
    """4 if `cell` is wider than `item`, else 1."""
    border: int
    """What the rim holds."""
    fill: Items
    positions: Positions
    cells: int = STATE
    plane_size: int = STATE
    held: Int64s = STATE
    """For each band, the number of the image that it holds, plus one."""


@inline
def plane_of(self: Cells, channel: int) -> Pointer:
    return pointer(self.cells, self.cell) + (channel if self.channels_per_cell == 1 else channel >> 2) * self.plane_size


@inline
def allocate_cells(self: Cells) -> None:
    pitch, rows, step = self.positions.cell_pitch, source_of(self).height + 2 * RIM, self.channels_per_cell
    self.plane_size, self.held = rows * pitch, pointer(allocate(self.job, 8 * (rows // _BAND + 1)), np.int64)
    size, lead = step * self.itemsize, pitch + 16  # bicubic taps reach back from OUTSIDE
    block = allocate_unset(self.job, size * (lead + (self.channels + step - 1) // step * self.plane_size))
    self.cells = block + size * lead
    for c in range(0, self.channels if block else 0, step):
        copy(pointer(plane_of(self, c) + OUTSIDE, self.item), self.fill + c, min(step, self.channels - c))


@inline
def pack_levels(cells: Pointer, line: Pointer, pitch: int, last: int, width: int, ahead: int) -> None:
    """Lines 0 to `last`, or the first four, as cells. The memory that is `ahead` bytes further will be written soon."""
    second, third, fourth = line + min(1, last) * pitch, line + min(2, last) * pitch, line + min(3, last) * pitch
    for x in range(0, width, PACKED):
        prefetch(cells, 4 * x + ahead, 1)
        prefetch(cells, 4 * x + ahead + 64, 1)
        one, two = load(line, x, PACKED), load(second, x, PACKED)
        store(cells, 4 * x, interleave(one, two, load(third, x, PACKED), load(fourth, x, PACKED)))


@inline
def hold_row(self: Cells, y: int, lines: Pointer, exists: bool) -> None:
    """Row `y` of the source, or of the rim above or below it."""
    source, border, step = source_of(self), self.border, self.channels_per_cell
    width = source.width
    for c in range(0, self.channels, step):
        plane, line = plane_of(self, c), lines + c * source.pitch
        row, fill = plane + ((y + RIM) * self.positions.cell_pitch + RIM), splat(plane[OUTSIDE], self.cell, RIM)
        if not exists:
            for x in range(0, width, RIM):
                store(row, x, fill)
        elif step == 1:
            copy(pointer(row, self.item), line, width)
        else:
            last, ahead = self.channels - 1 - c, 4 * STRIP * self.positions.cell_pitch
            pack_levels(pointer(row, np.uint8), pointer(line, np.uint8), source.pitch, last, width, ahead)
        if border == CONSTANT:
            store(row, -RIM, fill)
            store(row, width, fill)
            continue
        for x in range(RIM):
            row[-1 - x] = row[border_index(-1 - x, width, border)]
            row[width + x] = row[border_index(width + x, width, border)]


@subroutine
def hold_cells(self: Cells, first: int, last: int) -> None:
    """Make sure of all taps around the cells from index `first` to index `last`."""
    source, pitch, name = source_of(self), self.positions.cell_pitch, image_name(self)
    for band in range((first - pitch) // (_BAND * pitch), (last + 2 * pitch) // (_BAND * pitch) + 1):
        if self.held[band] == name:
            continue
        self.held[band] = name
        y = max(band * _BAND, 1) - RIM  # no tap reaches the first row, which keeps the fill
        stop = min((band + 1) * _BAND - RIM, source.height + RIM)
        while y < stop:
            row = border_index(y, source.height, self.border)
            count = min(STRIP, source.height - y) if 0 <= y < source.height else 1
            strip = pull(self, row, count, self.item) if row >= 0 else pointer(0, self.item)
            for r in range(count):
                hold_row(self, y + r, strip + r * self.channels * source.pitch, row >= 0)
            y += count
