"""Kernels that measure whole images, four channels at a time.

One launch measures each image in parts, and a second joins the parts. So nothing has to be zeroed first, and sums of
floats are made in the same order on every run. Of levels, all that is needed follows from a histogram.
"""

import math

import numpy as np

from ..core.arithmetic import convert, view, where
from ..core.arithmetic.colour import CONTRAST, EQUALIZE, equalized, luma
from ..core.arithmetic.histograms import BY_LOWER, BY_SHARE, level_of_share
from .steps import STATISTICS
from .tiles import Pass, Tile, find_pass, find_tile, own_place, own_spot, resolved, tiles_across, tiles_down
from .toolchain.kernel import NARROW_VARIANT, Launch, kernel
from .toolchain.language import (
    GLOBAL,
    REAL,
    SHARED,
    THREADS,
    WORD_SIZE,
    Lanes,
    barrier,
    column,
    column_numbers,
    count_in_shared,
    load,
    load_runs,
    quotient,
    row,
    row_numbers,
    spread,
    store_runs,
    thread,
)
from .toolchain.records import Real, Record
from .transfers import as_reals, read

LEVELS = 256
HISTOGRAMS_SIZE = 4 * 4 * LEVELS
SUMMARY_WORDS = 4 * STATISTICS


class Measure(Pass):
    """Has `parts` blocks for each plane: each four channels of each image. Only the target's origin counts."""

    kind: int
    parts: int
    integral: int


class Join(Record):
    """Has a block for each plane."""

    kind: int
    parts: int
    source: int
    target: int
    pixels: Real
    rule: int
    """Of `EQUALIZE`."""


def own_tiles(this: Measure, index: int) -> tuple[int, int]:
    """This block's first tile, and the end of its plane's tiles. The blocks of a plane take its tiles in turn."""
    plane = quotient(index, this.parts)
    tiles = tiles_across(this.width, this.tile_shift) * tiles_down(this.height, this.tile_shift)
    return plane * tiles + index - plane * this.parts, (plane + 1) * tiles


def existing(this: Measure, tile: Tile) -> Lanes:
    y, x = own_place(this, tile)
    return (column_numbers() + x < this.width) & (y < this.height)


def grey_of(this: Measure, reals: Lanes) -> Lanes:
    grey = luma(row(reals, 0), row(reals, 1), row(reals, 2)) if this.channels == 3 else row(reals, 0)
    return math.floor(grey) if this.integral else grey


@kernel(shared_words=4 * LEVELS, variants=(NARROW_VARIANT,))
def count_levels(launch: Launch) -> None:
    address, index = find_pass(launch)
    this = Measure(address)
    bins = 16 * thread() + row_numbers() * (16 * THREADS)
    has_bins = bins < HISTOGRAMS_SIZE
    store_runs(SHARED, bins, np.uint32, spread(convert(0, np.uint32)), has_bins)
    barrier()
    current, stop = own_tiles(this, index)
    while current < stop:
        tile = find_tile(this, current)
        spot = own_spot(this, tile)
        levels, counted = read(launch, this.source, spot), spot.channels < this.channels
        if this.kind == CONTRAST:
            levels, counted = spread(convert(grey_of(this, as_reals(levels, 1)), np.uint32)), spot.channels == 0
        count_in_shared(4 * (convert(levels, np.int64) + row_numbers() * LEVELS), counted & existing(this, tile))
        current += this.parts
    barrier()
    counts = load_runs(SHARED, bins & HISTOGRAMS_SIZE - 1, np.uint32, np.uint32)
    part = resolved(launch, this.target.origin) + index * HISTOGRAMS_SIZE
    store_runs(GLOBAL, part + bins, np.uint32, counts, has_bins)


def counts_of(level: int) -> Lanes:
    return load(SHARED, 8 * (row_numbers() * LEVELS + level), np.uint64, np.uint64)


def summarise_levels(this: Join, target: int) -> None:
    total = convert(row_numbers() * 0, np.uint64)
    lowest, highest = total + 255, total
    for level in range(LEVELS):
        counts = counts_of(level)
        total = total + counts * level
        lowest, highest = where(counts == 0, lowest, min(lowest, level)), where(counts == 0, highest, level)
    mean = convert(row(total, 0), REAL) / this.pixels
    ends = convert(where(column_numbers() == 1, lowest, highest), REAL)
    store_summary(target, where(column_numbers() == 0, mean, ends))


def store_summary(target: int, summary: Lanes) -> None:
    store_runs(GLOBAL, target + row_numbers() * (STATISTICS * WORD_SIZE), REAL, summary, True)


def equalize_four_levels(target: int, first: int, rule: int) -> None:
    levels, total = column_numbers() + first, convert(row_numbers() * 0, np.uint64)
    before, below_highest, lowest = total, total, total
    for level in range(LEVELS):
        counts = counts_of(level)
        before, below_highest = total if level == first else before, where(counts == 0, below_highest, total)
        lowest, total = where(total == 0, counts, lowest), total + counts
    below = spread(before)
    for level in range(first, first + 4):
        below = below + where(levels > level if rule == BY_LOWER else levels >= level, counts_of(level), 0)
    step = below_highest if rule == BY_SHARE else below_highest // 255
    if rule == BY_SHARE:
        scale = 255 / convert(max(total - lowest, 1), REAL)
        table = convert(level_of_share(max(below, lowest) - lowest, scale), np.uint64)
    else:
        table = equalized(below, max(step, 1))
    table = where(step == 0, convert(levels, np.uint64), table)
    store_runs(GLOBAL, target + row_numbers() * LEVELS + first, np.uint8, table, True)


@kernel(shared_words=8 * LEVELS, variants=(NARROW_VARIANT,))
def join_levels(launch: Launch) -> None:
    address, plane = find_pass(launch)
    this, has_levels = Join(address), 4 * thread() < LEVELS
    if has_levels:
        places, totals = row_numbers() * LEVELS + 4 * thread(), spread(convert(0, np.uint64))
        parts = resolved(launch, this.source) + plane * this.parts * HISTOGRAMS_SIZE + 4 * places
        for part in range(this.parts):
            totals = totals + load_runs(GLOBAL, parts + part * HISTOGRAMS_SIZE, np.uint32, np.uint64)
        store_runs(SHARED, 8 * places, np.uint64, totals, True)
    barrier()
    target = resolved(launch, this.target)
    if this.kind == EQUALIZE:
        if has_levels:
            equalize_four_levels(target + plane * 4 * LEVELS, 4 * thread(), this.rule)
    elif thread() == 0:
        summarise_levels(this, target + plane * SUMMARY_WORDS * WORD_SIZE)


def empty_summary() -> Lanes:
    """A summary has a row for each channel: a sum, the lowest sample and the highest."""
    slots, zero = column_numbers(), convert(0, REAL)
    return spread(where(slots == 0, zero, where(slots == 1, zero + np.inf, zero - np.inf)))


def merged(new: Lanes, summary: Lanes) -> Lanes:
    """NaN counts towards the sum alone."""
    slots = column_numbers()
    return where(slots == 0, new + summary, where(slots == 1, min(new, summary), max(new, summary)))


def summary_place(owner: int) -> Lanes:
    return (row_numbers() * THREADS + owner) * (STATISTICS * WORD_SIZE)


def merged_across_block(summary: Lanes) -> Lanes:
    """Combines the summaries of a block's threads. Only thread 0 gets the result."""
    remaining = THREADS
    while remaining > 1:
        if thread() < remaining:
            store_runs(SHARED, summary_place(thread()), REAL, summary, True)
        barrier()
        share = min(remaining, 16)
        remaining = quotient(remaining, share)
        for other in range(1, share if thread() < remaining else 0):
            summary = merged(load_runs(SHARED, summary_place(thread() + other * remaining), REAL, REAL), summary)
    return summary


@kernel(shared_words=THREADS * SUMMARY_WORDS)
def measure_reals(launch: Launch) -> None:
    address, index = find_pass(launch)
    this, summary, sums = Measure(address), empty_summary(), column_numbers() == 0
    current, stop = own_tiles(this, index)
    while current < stop:
        tile = find_tile(this, current)
        reals = view(read(launch, this.source, own_spot(this, tile)), REAL)
        grey = where(existing(this, tile), grey_of(this, reals), 0)
        summary = merged(where(sums, column(grey, 0), column(reals, 0)), summary)
        summary = merged(where(sums, column(grey, 1), column(reals, 1)), summary)
        summary = merged(where(sums, column(grey, 2), column(reals, 2)), summary)
        summary = merged(where(sums, column(grey, 3), column(reals, 3)), summary)
        current += this.parts
    summary = merged_across_block(summary)
    if thread() == 0:
        store_summary(resolved(launch, this.target.origin) + index * SUMMARY_WORDS * WORD_SIZE, summary)


@kernel(shared_words=THREADS * SUMMARY_WORDS)
def join_reals(launch: Launch) -> None:
    address, plane = find_pass(launch)
    this, summary, size, part = Join(address), empty_summary(), SUMMARY_WORDS * WORD_SIZE, thread()
    parts = resolved(launch, this.source) + plane * this.parts * size + row_numbers() * (STATISTICS * WORD_SIZE)
    while part < this.parts:
        summary = merged(load_runs(GLOBAL, parts + part * size, REAL, REAL), summary)
        part += THREADS
    summary = merged_across_block(summary)
    if thread() == 0:
        means = where(column_numbers() == 0, summary / this.pixels, summary)
        store_summary(resolved(launch, this.target) + plane * size, means)
