"""Contrast-limited adaptive histogram equalisation: one launch makes a table for each tile, and a second blends them.

These tiles are those of the equalisation's grid, and not the ones that a block computes.
"""

import numpy as np

from ..core.arithmetic import convert, view, where
from ..core.arithmetic.histograms import between_tiles, blend_of_two, level_of_share, with_excess
from .tiles import Pass, find_pass, find_tile, is_idle, own_spot, resolved
from .toolchain.kernel import NARROW_VARIANT, Launch, kernel
from .toolchain.language import (
    PARAMETERS,
    REAL,
    SHARED,
    SIGNED,
    THREADS,
    WORD,
    Lanes,
    afresh,
    barrier,
    column,
    column_numbers,
    count_in_shared,
    load,
    load_runs,
    quotient,
    row,
    row_numbers,
    scalar,
    spread,
    store,
    store_runs,
    thread,
)
from .toolchain.records import Real, Record
from .transfers import gather, image_address, read, scatter, write

_PART = 16 * THREADS
"""The levels that are counted at once. Each thread then takes sixteen."""
_SUMS = 4 * _PART


class Grid(Record):
    colours: int
    tables: int
    """By image, colour and tile."""
    tiles_down: int
    tiles_across: int
    tile_height: int
    tile_width: int
    limit: int
    scale: Real
    inverse_height: Real
    inverse_width: Real


class CountTiles(Pass):
    """Has a block for each table. Only the source counts."""

    grid: Grid
    rows: int
    """The source row, as int32, under each row of the grid."""
    columns: int


class BlendTiles(Pass):
    grid: Grid
    top: int
    left: int


def own_bins() -> Lanes:
    return 16 * thread() + 4 * row_numbers()


def count_part(launch: Launch, this: CountTiles, table: int, first: int) -> None:
    """The histogram of the levels from `first` on, into shared memory."""
    grid, source = this.grid, this.source
    band = quotient(table, grid.tiles_across)
    plane = quotient(band, grid.tiles_down)
    image = quotient(plane, grid.colours)
    start = image_address(launch, source, image) + (plane - image * grid.colours) * source.channel_stride
    rows = launch.parameters + this.rows + 4 * (band - plane * grid.tiles_down) * grid.tile_height
    columns = launch.parameters + this.columns + 4 * (table - band * grid.tiles_across) * grid.tile_width
    store_runs(SHARED, 4 * own_bins(), np.uint32, spread(convert(0, np.uint32)), True)
    barrier()
    patch, across = thread(), grid.tile_width + 3 >> 2
    while patch < across * (grid.tile_height + 3 >> 2):
        down = quotient(patch, across)
        ys, xs = row_numbers() + 4 * down, column_numbers() + 4 * (patch - down * across)
        lines = load(PARAMETERS, rows + 4 * min(ys, grid.tile_height - 1), np.int32, np.int64) * source.row_stride
        places = load(PARAMETERS, columns + 4 * min(xs, grid.tile_width - 1), np.int32, np.int64) * source.pixel_stride
        bins = gather(start + lines + places, source.itemsize) - first
        counted = (bins < _PART) & (ys < grid.tile_height) & (xs < grid.tile_width)
        count_in_shared(4 * convert(bins, np.int64), counted)
        patch += THREADS
    barrier()


def across_rows(values: Lanes) -> Lanes:
    return column(values, 0) + column(values, 1) + column(values, 2) + column(values, 3)


def sum_of_lanes(values: Lanes) -> int:
    sums = across_rows(values)
    return int(scalar(row(sums, 0) + row(sums, 1) + row(sums, 2) + row(sums, 3)))


def running_totals(limit: int) -> tuple[Lanes, int]:
    """Of the clipped counts: up to each of this thread's levels, and of the whole part."""
    order, own, total = 4 * row_numbers() + column_numbers(), spread(convert(0, SIGNED)), convert(0, SIGNED)
    for k in range(16):
        count = min(load(SHARED, 4 * (16 * thread() + k), SIGNED, SIGNED), limit)
        own, total = where(order >= k, own + count, own), total + count
    store(SHARED, _SUMS + 4 * thread(), SIGNED, total, True)
    barrier()
    before, everyone = spread(convert(0, SIGNED)), spread(convert(0, SIGNED))
    for first in range(0, THREADS, 16):
        sums = load_runs(SHARED, _SUMS + 4 * (first + 4 * row_numbers()), SIGNED, SIGNED)
        before, everyone = where(order + first < thread(), before + sums, before), everyone + sums
    return own + sum_of_lanes(before), sum_of_lanes(everyone)


@kernel(shared_words=_PART + THREADS, variants=(NARROW_VARIANT,))
def count_tiles(launch: Launch) -> None:
    """No entry is known before all that was clipped is. So a histogram of several parts is counted twice."""
    address, table = find_pass(launch)
    this = CountTiles(address)
    grid, size = this.grid, this.source.itemsize
    bits = 8 * size
    excess, counted = grid.tile_height * grid.tile_width, 0
    for sweep in range(0 if 1 << bits > _PART else 1, 2):
        for first in range(0, 1 << bits, _PART):
            count_part(launch, this, table, first)
            running, total = running_totals(grid.limit)
            if sweep == 0 or 1 << bits <= _PART:
                excess -= total
            if sweep == 1:
                levels, rest = own_bins() + column_numbers() + first, excess & (1 << bits) - 1
                spacing = quotient(1 << bits, max(rest, 1))
                running = with_excess(running + counted, convert(levels, SIGNED), excess >> bits, rest, spacing)
                entries = view(convert(level_of_share(running, grid.scale), SIGNED), WORD)
                places = resolved(launch, grid.tables) + ((table << bits) + levels) * size
                scatter(places, size, entries, levels < 1 << bits)
                counted += total


def blend_across(this: BlendTiles, entries: Lanes, cells: Lanes, weights: Lanes) -> Lanes:
    """`entries` are the addresses of the pixels' own in the first table of a row of tiles."""
    size, last = this.source.itemsize, this.grid.tiles_across - 1
    left = gather(afresh(entries) + (convert(max(cells - 1, 0), np.int64) * size << 8 * size), size)
    right = gather(afresh(entries) + (convert(min(cells, last), np.int64) * size << 8 * size), size)
    return blend_of_two(convert(left, REAL), convert(right, REAL), weights)


@kernel(variants=(NARROW_VARIANT,))
def blend_tiles(launch: Launch) -> None:
    address, index = find_pass(launch)
    this = BlendTiles(address)
    tile = find_tile(this, index)
    if is_idle(this, tile):
        return
    grid, spot, size = this.grid, own_spot(this, tile), this.source.itemsize
    words, row_size = read(launch, this.source, spot), grid.tiles_across * size << 8 * size
    bands, y_weight = between_tiles(spot.y + this.top, grid.inverse_height, grid.tiles_down)
    cells, weights = between_tiles(spot.xs + this.left, grid.inverse_width, grid.tiles_across)
    planes = spot.image * grid.colours + min(spot.channels, grid.colours - 1)
    entries = resolved(launch, grid.tables) + planes * (grid.tiles_down * row_size) + convert(words, np.int64) * size
    above = blend_across(this, entries + max(scalar(bands) - 1, 0) * row_size, cells, weights)
    below = blend_across(this, entries + min(scalar(bands), grid.tiles_down - 1) * row_size, cells, weights)
    blended = view(convert(round(blend_of_two(above, below, y_weight)), SIGNED), WORD)
    write(launch, this, tile, where(spot.channels < grid.colours, blended, words))
