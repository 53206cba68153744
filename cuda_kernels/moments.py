"""Kernels that measure whole images in float64, and fit a straight tone curve for each of their colours.

As in `statistics`, one launch measures each image in parts and a second joins them. A summary's fourth column, which
is spare there, holds the sum of squares.
"""

import numpy as np

from ..core.arithmetic import convert, view, where
from ..core.arithmetic.moments import LUMA, brightness, fitted_line
from .statistics import (
    SUMMARY_WORDS,
    Measure,
    empty_summary,
    existing,
    merged,
    merged_across_block,
    own_tiles,
    store_summary,
)
from .steps import STATISTICS
from .tiles import find_pass, find_tile, own_spot, resolved
from .toolchain.kernel import WIDE_VARIANT, Launch, kernel
from .toolchain.language import (
    GLOBAL,
    REAL,
    THREADS,
    Lanes,
    barrier,
    column,
    column_numbers,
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

PART_SIZE = 8 * SUMMARY_WORDS


class Fit(Record):
    """Has a block for each plane."""

    parts: int
    pooled: int
    """How many planes are measured as one, with all their channels. 0 keeps each channel apart."""
    source: int
    target: int
    target_is_wide: int
    rule: int
    first: Real
    second: Real
    samples: Real


def no_moments() -> Lanes:
    return where(column_numbers() == 3, 0, empty_summary())


def added(new: Lanes, summary: Lanes) -> Lanes:
    return where(column_numbers() == 3, new + summary, merged(new, summary))


def added_across_block(summary: Lanes) -> Lanes:
    """Only thread 0 gets the result."""
    squares = merged_across_block(spread(column(summary, 3)))
    barrier()
    return where(column_numbers() == 3, column(squares, 0), merged_across_block(summary))


def with_sample(values: Lanes, counted: Lanes, summary: Lanes) -> Lanes:
    return where(counted, added(where(column_numbers() == 3, values * values, values), summary), summary)


@kernel(shared_words=THREADS * SUMMARY_WORDS, variants=(WIDE_VARIANT,))
def measure_moments(launch: Launch) -> None:
    """`kind` is the subject."""
    address, index = find_pass(launch)
    this, summary = Measure(address), no_moments()
    current, stop = own_tiles(this, index)
    while current < stop:
        tile = find_tile(this, current)
        spot, size = own_spot(this, tile), this.source.itemsize
        words = read(launch, this.source, spot)
        reals = convert(view(convert(words, np.uint32), np.float32), REAL) if size == 4 else as_reals(words, size)
        if this.kind >= LUMA:
            whole = this.integral != 0
            reals = spread(brightness(this.kind, row(reals, 0), row(reals, 1), row(reals, 2), whole))
        counted = existing(this, tile) & (spot.channels < this.channels)
        summary = with_sample(column(reals, 0), column(counted, 0), summary)
        summary = with_sample(column(reals, 1), column(counted, 1), summary)
        summary = with_sample(column(reals, 2), column(counted, 2), summary)
        summary = with_sample(column(reals, 3), column(counted, 3), summary)
        current += this.parts
    summary = added_across_block(summary)
    if thread() == 0:
        store_summary(resolved(launch, this.target.origin) + index * PART_SIZE, summary)


@kernel(shared_words=THREADS * SUMMARY_WORDS, variants=(WIDE_VARIANT,))
def fit_lines(launch: Launch) -> None:
    address, plane = find_pass(launch)
    this, summary, part = Fit(address), no_moments(), thread()
    planes = max(this.pooled, 1)
    start = resolved(launch, this.source) + quotient(plane, planes) * planes * this.parts * PART_SIZE
    while part < planes * this.parts:
        summary = added(load_runs(GLOBAL, start + part * PART_SIZE + row_numbers() * 32, REAL, REAL), summary)
        part += THREADS
    summary = added_across_block(summary)
    if thread() != 0:
        return
    if this.pooled:
        summary = spread(added(added(row(summary, 0), row(summary, 1)), added(row(summary, 2), row(summary, 3))))
    mean, mean_square = column(summary, 0) / this.samples, column(summary, 3) / this.samples
    centre, gain, offset = fitted_line(
        this.rule, this.first, this.second, mean, mean_square, column(summary, 1), column(summary, 2)
    )
    lines = where(column_numbers() == 0, centre, where(column_numbers() == 1, gain, offset))
    target, places = resolved(launch, this.target), plane * SUMMARY_WORDS + row_numbers() * STATISTICS
    if this.target_is_wide:
        store_runs(GLOBAL, target + 8 * places, REAL, lines, True)
    else:
        store_runs(GLOBAL, target + 4 * places, np.float32, lines, True)
