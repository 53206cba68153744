"""Resizing with a separable filter, across and then down. Levels are rounded after each pass, as on the CPU."""

import numpy as np

from ..core.arithmetic import convert, view
from ..core.arithmetic.colour import clipped
from .bands import ROW_WORDS, ROWS_AT_ONCE, first_own_row, held_row, hold_rows, own_column
from .steps import finish
from .tiles import TILE_HEIGHT, Pass, Tile, find_pass, find_tile, integer_at, is_idle, own_spot
from .toolchain.kernel import Launch, kernel
from .toolchain.language import (
    GLOBAL,
    PARAMETERS,
    REAL,
    SIGNED,
    WIDE,
    WORD,
    WORD_SIZE,
    Lanes,
    afresh,
    barrier,
    column_numbers,
    load,
    scalar,
    spread,
)
from .toolchain.records import Record
from .transfers import planes_of

_BAND = 32
ENTRY_HEAD = 8


class Taps(Record):
    entries: int
    """For each output: its first source pixel and their count as int32, then weights, as int16 for levels."""
    pitch: int
    bits: int
    """How many bits of an int16 weight are its fraction."""
    skipped: int
    """Source pixels before the first one in the view."""


class Resample(Pass):
    rows: Taps
    columns: Taps
    clips: int
    """Whether levels are clipped between the passes too."""


def taps_of(launch: Launch, taps: Taps, output: int) -> tuple[int, int, int]:
    """The first source pixel, the one after the last, and the address of the weights."""
    entry = taps.entries + output * taps.pitch
    first = integer_at(launch, entry, np.int32) - taps.skipped
    return first, first + integer_at(launch, entry + 4, np.int32), launch.parameters + entry + ENTRY_HEAD


def is_of_levels(this: Pass) -> bool:
    return not WIDE and this.source.itemsize == 1


def with_level_tap(totals: Lanes, levels: Lanes, weights: int, k: int) -> Lanes:
    return totals + levels * load(PARAMETERS, weights + 2 * k, np.int16, WORD)


def with_real_tap(totals: Lanes, words: Lanes, weights: int, k: int) -> Lanes:
    weight = load(PARAMETERS, weights + WORD_SIZE * k, REAL, REAL)
    if scalar(weight == 0):  # an infinite pixel outside the filter must not count
        return totals
    return view(view(totals, REAL) + view(words, REAL) * weight, WORD)


def rounded(totals: Lanes, bits: int, clips: int) -> Lanes:
    levels = view(totals, SIGNED) + (1 << bits >> 1) >> bits
    return view(clipped(levels, 255) if clips else levels, WORD)


def fill_band(launch: Launch, this: Resample, tile: Tile, top: int, rows: int) -> None:
    source, row = this.source, first_own_row()
    first, stop, weights = taps_of(launch, this.columns, own_column(this, tile))
    planes = planes_of(launch, source, own_spot(this, tile)) + first * source.pixel_stride
    while row < rows:
        lines = (top + min(column_numbers() + row, rows - 1)) * source.row_stride
        totals = spread(convert(0, WORD))
        if is_of_levels(this):
            for k in range(stop - first):
                levels = load(GLOBAL, afresh(planes + k * source.pixel_stride) + lines, np.uint8, WORD)
                totals = with_level_tap(totals, levels, weights, k)
            totals = rounded(totals, this.columns.bits, this.clips)
        else:
            for k in range(stop - first):
                words = load(GLOBAL, afresh(planes + k * source.pixel_stride) + lines, WORD, WORD)
                totals = with_real_tap(totals, words, weights, k)
        hold_rows(row, totals)
        row += ROWS_AT_ONCE


@kernel(shared_words=_BAND * ROW_WORDS, residents=4)
def resample(launch: Launch) -> None:
    """A tile takes as many bands as its rows reach, so no shrink is too strong."""
    address, index = find_pass(launch)
    this = Resample(address)
    tile = find_tile(this, index)
    first, stop, weights = taps_of(launch, this.rows, own_spot(this, tile).y)
    top = taps_of(launch, this.rows, tile.top)[0]
    bottom = taps_of(launch, this.rows, min(tile.top + TILE_HEIGHT, this.height) - 1)[1]
    totals = spread(convert(0, WORD))
    while top < bottom:
        fill_band(launch, this, tile, top, min(bottom - top, _BAND))
        barrier()
        for y in range(max(first, top), min(stop, top + _BAND)):
            if is_of_levels(this):
                totals = with_level_tap(totals, held_row(y - top), weights, y - first)
            else:
                totals = with_real_tap(totals, held_row(y - top), weights, y - first)
        top += _BAND
        if top < bottom:
            barrier()
    if not is_idle(this, tile):
        finish(launch, this, tile, rounded(totals, this.rows.bits, 1) if is_of_levels(this) else totals)
