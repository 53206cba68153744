"""The kernel for passes that only move samples or change their dtype and scale, which memory alone should limit."""

import numpy as np

from ..core.arithmetic import convert
from .steps import END, Step, after_conversions
from .tiles import Pass, find_pass, find_tile, is_idle, own_place
from .toolchain.kernel import NARROW_VARIANT, Launch, kernel
from .toolchain.language import (
    SHARED,
    THREADS,
    WORD,
    Lanes,
    afresh,
    barrier,
    column_numbers,
    every,
    load,
    row_numbers,
    scalar,
    store_runs,
    thread,
)
from .transfers import direction_of, image_address, offsets_of, read_lines, scatter, scatter_runs

_MOST_TABLES = THREADS // 16
"""A thread makes 16 of the 256 entries of a channel's table."""


class Convert(Pass):
    """The channel and row axes of its views are swapped. `channels` is four for each plane; `height` counts bands."""

    period: int
    """If not 0, there is one plane, whose rows hold this many channels in turn."""


def make_tables(launch: Launch, this: Convert, plane: int) -> None:
    """Put in shared memory what the steps make of each value of a byte, for each channel that the plane holds."""
    table = thread() >> 4
    if table < max(this.period, 1):
        entries = 16 * thread() + 4 * row_numbers()
        levels = convert(entries + column_numbers() & 255, WORD)
        words = after_conversions(launch, this, convert(plane + table, np.int64), levels)
        store_runs(SHARED, 4 * entries, WORD, words, True)
    barrier()


def channels_within(this: Convert, xs: Lanes) -> Lanes:
    """Which of the plane's channels those columns hold."""
    if this.period:
        return xs - convert(convert(xs, np.uint32) // this.period, np.int64) * this.period
    return xs * 0


@kernel(shared_words=256 * _MOST_TABLES, residents=5, variants=(NARROW_VARIANT,))
def move_and_convert(launch: Launch) -> None:
    """A thread has four rows of one plane, and so sixteen samples whatever the number of channels.

    If the pass has fewer rows than its views, the thread goes on that far down, and finds its columns only once.
    Samples of one byte are looked up, so they cost the same however many steps there are.
    """
    address, index = find_pass(launch)
    this = Convert(address)
    tile, source, target = find_tile(this, index), this.source, this.target
    plane, has_steps = tile.channel >> 2, Step(launch.parameters + this.steps).kind != END
    looks_up = has_steps and source.itemsize == 1 and this.period <= _MOST_TABLES
    if looks_up:
        make_tables(launch, this, plane)
    if is_idle(this, tile):
        return
    band, x = own_place(this, tile)
    xs = min(column_numbers() + x, this.width - 1)
    channels, columns = channels_within(this, xs), offsets_of(launch, source.columns, source.pixel_stride, xs)
    planes = offsets_of(launch, source.rows, source.row_stride, convert(plane, np.int64))
    read_from = image_address(launch, source, tile.image) + planes
    write_to = image_address(launch, target, tile.image) + plane * target.row_stride + x * target.pixel_stride
    direction = scalar(afresh(convert(direction_of(columns, source.itemsize), np.int64)))
    tables, size, left = afresh(4 * 256 * channels), target.itemsize, this.width - x
    in_runs = left >= 4 and target.pixel_stride == size
    down, target_down, last = source.channel_stride, target.channel_stride, source.last_channel
    top = 4 * band
    while top <= last:
        if source.channels or top + 3 > last:
            lines = read_from + offsets_of(launch, source.channels, down, min(row_numbers() + top, last))
        else:
            lines = read_from + top * down + row_numbers() * down
        words = read_lines(lines, columns, source.itemsize, direction)
        if looks_up:
            words = load(SHARED, tables + convert(4 * words, np.int64), WORD, WORD)
        elif has_steps:
            words = after_conversions(launch, this, (afresh(tables) >> 10) + plane, words)
        lines, wanted = write_to + top * target_down + row_numbers() * target_down, row_numbers() <= last - top
        if in_runs and every(lines & 4 * size - 1 == 0):
            scatter_runs(lines, size, words, wanted)
        else:
            scatter(lines + column_numbers() * target.pixel_stride, size, words, wanted & (column_numbers() < left))
        top += 4 * this.height
