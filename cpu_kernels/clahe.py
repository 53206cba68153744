"""Contrast-limited adaptive histogram equalisation: a table for each tile, and a blend of the nearest four.

The centres of four tiles enclose a cell. For the band of cells that a row lies in, the four tables are interleaved, so
that a pixel needs one lookup.
"""

from typing import Annotated, Any

import numpy as np

from ..core.arithmetic.borders import REFLECT, border_index
from ..core.arithmetic.histograms import between_tiles, blend_of_two, level_of_share, with_excess
from .lookups import look_up_line
from .stage import STRIP, allocate, allocate_unset, out_of_memory, source_of, stage
from .statistics import Measuring, first_reading, is_new_image, passed_on
from .target import LANES
from .toolchain.compiler import inline
from .toolchain.operations import Value, operation
from .toolchain.pointers import Pointer, address_of, advance, load, pointer, store
from .toolchain.records import STATE, STATIC, Float32s, Int32s, Items
from .toolchain.vectors import Vector, add, convert, interleave, iota, smallest_lane, splat

Corners = Annotated[Any, "corners"]
_STREAMS = 8  # parts of a line that are counted in turn, so that equal neighbours do not wait for each other


class Clahe(Measuring):
    item: Any = STATIC
    corners: Any = STATIC
    """An integer of four items."""
    bits: int = STATIC
    tiles_down: int
    tiles_across: int
    tile_height: int
    tile_width: int
    limit: int
    """The most pixels of a tile that count for one level."""
    scale: float
    inverse_height: float
    inverse_width: float
    counts: Int32s = STATE
    """For each colour, the histograms of one row of tiles."""
    tables: Items = STATE
    """By row of tiles, colour and tile."""
    cells: Corners = STATE
    """For each colour, the tables of one band of cells."""
    band: int = STATE
    tile_starts: Int32s = STATE
    """For each column of the tiles, where its histogram starts."""
    cell_starts: Int32s = STATE
    weights: Float32s = STATE
    indices: Int32s = STATE
    found: Corners = STATE


@inline
def prepare(self: Clahe) -> None:
    job, row_size = self.job, self.colours * self.tiles_across << self.bits
    pitch = self.tiles_across * self.tile_width + 127 & -64
    self.counts = pointer(allocate(job, 4 * row_size), np.int32)
    self.tables = pointer(allocate_unset(job, self.tiles_down * row_size * self.itemsize), self.item)
    band_size = self.colours * (self.tiles_across + 1) << self.bits
    self.cells = pointer(allocate_unset(job, 4 * band_size * self.itemsize), self.corners)
    self.tile_starts = pointer(allocate(job, 24 * pitch), np.int32)
    self.cell_starts, self.indices = self.tile_starts + pitch, self.tile_starts + 2 * pitch
    self.weights = pointer(self.tile_starts + 3 * pitch, np.float32)
    self.found = pointer(self.tile_starts + 4 * pitch, self.corners)
    if out_of_memory(self):
        return
    for tile in range(self.tiles_across):
        for x in range(tile * self.tile_width, (tile + 1) * self.tile_width):
            self.tile_starts[x] = tile << self.bits
    for x in range(0, self.width, LANES):
        cell, weight = between_tiles(iota(np.int32, LANES) + (self.left + x), self.inverse_width, self.tiles_across)
        store(self.cell_starts, x, max(cell, 0) << self.bits)
        store(self.weights, x, weight)


@inline
def find_indices(self: Clahe, starts: Pointer, line: Pointer, width: int) -> None:
    indices = self.indices
    for x in range(0, width, LANES):
        store(indices, x, load(starts, x, LANES) + convert(load(line, x, LANES), np.int32))


@operation
def count_streams(counts: Value, indices: Value, length: Value) -> None:
    for _ in range(_STREAMS):
        index = smallest_lane(load(indices, 0, 1))
        store(counts, index, add(load(counts, index, 1), 1))
        indices = advance(indices, length)


@inline
def count_line(self: Clahe, line: Pointer, counts: Pointer) -> None:
    """The tiles may reach past the image, which is mirrored there."""
    width, covered, indices = source_of(self).width, self.tiles_across * self.tile_width, self.indices
    find_indices(self, self.tile_starts, line, width)
    for x in range(width, covered):
        indices[x] = self.tile_starts[x] + line[border_index(x, width, REFLECT)]
    length = covered // _STREAMS
    for x in range(length):
        count_streams(counts, indices + x, length)
    for x in range(_STREAMS * length, covered):
        counts[indices[x]] += 1


@inline
def make_table(self: Clahe, counts: Pointer, table: Pointer) -> None:
    """Leaves `counts` empty."""
    levels, limit, scale, total = 1 << self.bits, self.limit, self.scale, 0
    for level in range(levels):
        total += min(counts[level], limit)
        counts[level] = total
    excess = self.tile_height * self.tile_width - total
    each, rest = excess >> self.bits, excess & levels - 1
    spacing = levels // max(rest, 1)
    for level in range(0, levels, LANES):
        counted = with_excess(load(counts, level, LANES), iota(np.int32, LANES) + level, each, rest, spacing)
        store(table, level, convert(convert(level_of_share(counted, scale), np.int32), self.item))
        store(counts, level, splat(0, np.int32, LANES))


@inline
def measure_tiles(self: Clahe) -> None:
    source, address, tiles = source_of(self), address_of(self), self.colours * self.tiles_across
    rows = pointer(self.strip, self.item)
    for y in range(self.tiles_down * self.tile_height):
        if y >= source.height or y % STRIP == 0:
            count = max(min(STRIP, source.height - y), 1)
            rows = pointer(first_reading(address, border_index(y, source.height, REFLECT), count), self.item)
        else:
            rows += self.channels * source.pitch
        for c in range(self.colours):
            count_line(self, rows + c * source.pitch, self.counts + (c * self.tiles_across << self.bits))
        if (y + 1) % self.tile_height == 0:
            tables = self.tables + (y // self.tile_height * tiles << self.bits)
            for tile in range(tiles):
                make_table(self, self.counts + (tile << self.bits), tables + (tile << self.bits))


@inline
def table_of(self: Clahe, down: int, colour: int, across: int) -> Pointer:
    """Of the nearest tile that exists."""
    down, across = min(max(down, 0), self.tiles_down - 1), min(max(across, 0), self.tiles_across - 1)
    return self.tables + ((down * self.colours + colour) * self.tiles_across + across << self.bits)


@inline
def make_cells(self: Clahe, band: int) -> None:
    out = pointer(self.cells, self.item)
    for c in range(self.colours):
        for cell in range(self.tiles_across + 1):
            first, second = table_of(self, band - 1, c, cell - 1), table_of(self, band - 1, c, cell)
            third, fourth = table_of(self, band, c, cell - 1), table_of(self, band, c, cell)
            for level in range(0, 1 << self.bits, LANES):
                above = load(first, level, LANES), load(second, level, LANES)
                store(out, 0, interleave(above[0], above[1], load(third, level, LANES), load(fourth, level, LANES)))
                out += 4 * LANES


@inline
def corner(self: Clahe, found: Vector, which: int) -> Vector:
    return convert(convert(found >> which * self.bits & (1 << self.bits) - 1, np.int32), np.float32)


@inline
def blend_line(self: Clahe, line: Pointer, cells: Pointer, y_weight: Vector) -> None:
    width, weights, corners = self.width, self.weights, self.found
    find_indices(self, self.cell_starts, line, width)
    look_up_line(cells, self.indices, corners, width)
    for x in range(0, width, LANES):
        found, weight = load(corners, x, LANES), load(weights, x, LANES)
        above = blend_of_two(corner(self, found, 0), corner(self, found, 1), weight)
        below = blend_of_two(corner(self, found, 2), corner(self, found, 3), weight)
        store(line, x, convert(convert(round(blend_of_two(above, below, y_weight)), np.int32), self.item))


@stage
def clahe(self: Clahe, y: int, count: int) -> int:
    if not self.prepared:
        prepare(self)
    if is_new_image(address_of(self)):
        measure_tiles(self)
        self.band = -1
    rows = pointer(passed_on(address_of(self), y, count), self.item)
    for r in range(0 if out_of_memory(self) else count):
        bands, weight = between_tiles(splat(self.top + y + r, np.int32, LANES), self.inverse_height, self.tiles_down)
        if smallest_lane(bands) != self.band:
            self.band = smallest_lane(bands)
            make_cells(self, self.band)
        for c in range(self.colours):
            cells = self.cells + (c * (self.tiles_across + 1) << self.bits)
            blend_line(self, rows + (r * self.channels + c) * self.pitch, cells, weight)
    return address_of(rows)
