"""What filters over a pixel's neighbours share: a ring that holds every source row that one strip of results reads."""

from typing import Any

import numpy as np

from ..core.arithmetic.borders import border_index
from .ring import Ringed, allocate_ring, claim_slot, pull_strip, slot_of
from .stage import STRIP, allocate, out_of_memory, source_of
from .toolchain.compiler import inline
from .toolchain.pointers import Pointer, load, pointer, store
from .toolchain.records import STATE, STATIC, Int64s


class Stencil(Ringed):
    """Pixel (y, x) is centred on the source's pixel (top + y, left + x)."""

    top: int
    left: int


class Bordered(Stencil):
    """A filter that reads padded lines: copies of the source's, with the pixels that stand for those outside."""

    item: Any = STATIC
    lanes: int = STATIC
    """The items in a register."""
    y_radius: int
    x_radius: int
    border: int
    margin: int = STATE
    """The place in a padded line of the pixel under the first result."""
    line_pitch: int = STATE
    outside: Int64s = STATE
    """For each place in a padded line that lies outside the image: that place, and the column that it repeats."""
    outside_count: int = STATE
    rows: Int64s = STATE
    """The addresses of the ring rows that the strip being made reads, from the top."""


@inline
def prepare_ring(self: Any, radius: int, row_size: int) -> bool:
    slots, rows = 1, min(2 * (radius + STRIP) - 1, source_of(self).height)
    while slots * STRIP < rows:
        slots *= 2
    return allocate_ring(self, slots, STRIP * row_size)


@inline
def ring_row(self: Any, row: int) -> int:
    return int(slot_of(self, row // STRIP) + row % STRIP * (self.slot_size // STRIP))


@inline
def prepare_borders(self: Any) -> None:
    radius, source_width = self.x_radius, source_of(self).width
    self.margin = radius + 64 & -64
    self.line_pitch = self.pitch + 2 * self.margin
    self.outside = pointer(allocate(self.job, 32 * radius), np.int64)
    self.rows = pointer(allocate(self.job, 8 * (2 * self.y_radius + STRIP)), np.int64)
    self.outside_count = 0 if out_of_memory(self) else self.width + 2 * radius - source_width
    before = radius - self.left
    for index in range(self.outside_count):
        x = index - before if index < before else index - before + source_width
        self.outside[2 * index] = self.margin - self.left + x
        self.outside[2 * index + 1] = border_index(x, source_width, self.border)


@inline
def pad_line(self: Any, given: Pointer, line: Pointer) -> None:
    inside, outside = line + (self.margin - self.left), self.outside
    for x in range(0, source_of(self).width, self.lanes):
        store(inside, x, load(given, x, self.lanes))
    for index in range(self.outside_count):
        line[outside[2 * index]] = given[outside[2 * index + 1]]


@inline
def find_row(self: Any, y: int, k: int) -> int:
    """Set `rows[k]` for the strip of results at `y`. Gives the source strip that the ring lacks for it, or -1."""
    row = border_index(self.top + y - self.y_radius + k, source_of(self).height, self.border)
    self.rows[k] = ring_row(self, row)
    return row // STRIP if claim_slot(self, row // STRIP) else -1


@inline
def prepare_padded_ring(self: Any) -> bool:
    """For a filter whose ring holds the padded lines themselves."""
    prepare_borders(self)
    return prepare_ring(self, self.y_radius, self.channels * self.line_pitch * self.itemsize)


@inline
def fill_padded_ring(self: Any, y: int, count: int) -> None:
    for k in range(count + 2 * self.y_radius):
        missing = find_row(self, y, k)
        if missing >= 0:
            given, lines = pull_strip(self, missing, self.item), pointer(slot_of(self, missing), self.item)
            for line in range(STRIP * self.channels):
                pad_line(self, given + line * source_of(self).pitch, lines + line * self.line_pitch)
