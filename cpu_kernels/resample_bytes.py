"""Resampling of uint8 with torch's integer arithmetic: int16 weights, and levels rounded after each pass.

That rounding fixes the order of the passes: across, into a ring of rows, and then down.

Both passes multiply pairs of taps. Across, each step gives each 32-bit lane a pair out of a window of the line. The
stronger the shrink, the fewer outputs fit a window, so each output spreads over more lanes, which are summed at the
end. The ring holds two rows in each 32-bit lane, so the pass down needs no shuffles.
"""

from typing import Any

import numpy as np

from ..core.arithmetic import where
from ..core.arithmetic.filters import TRIANGLE, UNCLIPPED
from .resample import Separable, prepare_taps
from .ring import allocate_ring, claim_slot, pull_strip, slot_of
from .stage import STRIP, allocate, fetch_until, job_at, out_of_memory, source_of, stage
from .target import LANES, REGISTER
from .toolchain.compiler import inline, subroutine
from .toolchain.instructions import (
    NO_BYTE,
    WINDOW,
    WINDOWS,
    add_pair_products,
    level_pairs,
    levels,
    load_windows,
    narrowed_by_sixteen,
    pick_bytes,
)
from .toolchain.pointers import Pointer, address_of, load, pointer, store
from .toolchain.records import STATE, Int32s, Int64s
from .toolchain.sums import add_halves, add_neighbours_by_sixteen
from .toolchain.vectors import Vector, convert, every, halves, iota, join, part, splat, view

Four = tuple[Vector, Vector, Vector, Vector]
_WINDOW_LANES = WINDOW // 4
_BOTH_TAPS = NO_BYTE << 24 | 1 << 16 | NO_BYTE << 8  # added to a pick that is repeated in bytes 0 and 2
_WORDS = 2 * LANES
_RING_BUDGET = 1 << 20  # bytes; a taller filter filters rows again rather than hold them
_HEAD = 2 * LANES  # a block's table starts with its picks, then where its windows start


class ResampleBytes(Separable):
    folds: int = STATE
    """Each output has 2 ** folds lanes."""
    steps: int = STATE
    doubled: int = STATE
    """How many windows hold the taps of two steps, which spares loading one for each."""
    shared: int = STATE
    """Whether there are at most three steps, and all find their taps in the first one's windows."""
    window_lanes: int = STATE
    """The lanes that pick from one window. Where all of a register's can, it is loaded once for them."""
    bounded: int = STATE
    """Whether the sums need no clamp, and have at most 16 bits of fraction."""
    block_share: int = STATE
    """A block's part of a strip, out of 2 ** 32. The next strip is fetched at that pace: a burst would stall."""
    blocks: Int32s = STATE
    """For each register of outputs: a head, then a register of weight pairs for each step."""
    row_weights: Int32s = STATE
    """The weights of each result's first pair of ring rows, then those of each one's second pair, and so on."""
    pairs: Int64s = STATE
    """For the row being made: the address and the weight pair of each pair of ring rows."""
    partial: Int32s = STATE


@inline
def fits_windows(self: ResampleBytes, outputs: int, taps: int) -> bool:
    x, first, width = 0, self.columns.first, self.width
    while x < width and first[min(x + outputs, width) - 1] - first[x] + taps <= WINDOW:
        x += outputs
    return x >= width


@inline
def weight_pair(weights: Pointer, pitch: int) -> int:
    return int(weights[0]) & 0xFFFF | int(weights[pitch]) << 16


@inline
def share_of(lane: Any, folds: int) -> Any:
    """Which of its output's lanes this is. Two outputs of two lanes take turns, which makes their sums cheaper."""
    return lane >> 1 & 1 if folds == 1 else lane & ((1 << folds) - 1)


@inline
def fill_block(self: ResampleBytes, block: Pointer, x: int) -> None:
    axis, folds, last = self.columns, self.folds, self.width - 1
    for lane in range(LANES):
        output = min(x + (lane >> 2 << 1 | lane & 1 if folds == 1 else lane >> folds), last)
        share = share_of(lane, folds)
        start = axis.first[min(x + ((lane & -self.window_lanes) >> folds), last)]
        block[lane] = (axis.first[output] - start + 2 * share) * 0x10001 + _BOTH_TAPS
        block[LANES + lane // _WINDOW_LANES] = start
        if folds:
            for k in range(2 * share, axis.taps, 2 << folds):
                pair = weight_pair(axis.weights + (k * axis.pitch + output), axis.pitch)
                block[_HEAD + (k >> (folds + 1)) * LANES + lane] = pair
    if not folds:
        for step in range(self.steps):
            low = convert(load(axis.weights, 2 * step * axis.pitch + x, LANES), np.int32)
            high = convert(load(axis.weights, (2 * step + 1) * axis.pitch + x, LANES), np.int32)
            store(block, _HEAD + step * LANES, low & 0xFFFF | high << 16)


@inline
def fill_row_weights(self: ResampleBytes) -> None:
    """A filter that starts on an odd row gives the row before it no weight."""
    axis = self.rows
    for y in range(0, self.height, 8):
        odd = load(axis.first, y, 8) & 1 == 1
        for pair in range(axis.taps // 2 + 1):
            weights = axis.weights + (2 * pair * axis.pitch + y)
            before, at = convert(load(weights, -axis.pitch, 8), np.int32), convert(load(weights, 0, 8), np.int32)
            after = convert(load(weights, axis.pitch, 8), np.int32)
            both = where(odd, before, at) & 0xFFFF | where(odd, at, after) << 16
            store(self.row_weights, pair * axis.pitch + y, both)


@inline
def prepare_ring(self: ResampleBytes, slot_size: int) -> bool:
    slots = 2
    while (slots - 1) * STRIP + 1 < self.rows.taps and (slots < 8 or slots * slot_size < _RING_BUDGET):
        slots *= 2
    return allocate_ring(self, slots, slot_size)


@subroutine
def prepare(self: ResampleBytes) -> bool:
    row_size = 4 * self.channels * self.pitch
    prepare_taps(self)
    if not prepare_ring(self, 2 * row_size):
        return False
    while not fits_windows(self, _WINDOW_LANES >> self.folds, 2 << self.folds):
        self.folds += 1
    taps = self.columns.taps
    self.steps = ((taps - 1) >> (self.folds + 1)) + 1
    self.shared = self.steps <= 3 and not self.folds and fits_windows(self, _WINDOW_LANES, taps)
    self.window_lanes = LANES if WINDOWS > 1 and self.shared and fits_windows(self, LANES, taps) else _WINDOW_LANES
    if not self.shared and fits_windows(self, _WINDOW_LANES >> self.folds, 4 << self.folds):
        self.doubled = self.steps >> 1
    self.bounded = (self.columns.kind == TRIANGLE or self.columns.rounding == UNCLIPPED) and self.columns.bits <= 16
    outputs, size = LANES >> self.folds, _HEAD + self.steps * LANES
    count = (self.width + outputs - 1) // outputs
    self.block_share = (1 << 32) // (count * self.channels)
    self.blocks = pointer(allocate(self.job, 4 * count * size), np.int32)
    self.row_weights = pointer(allocate(self.job, 4 * (self.rows.taps // 2 + 1) * self.rows.pitch), np.int32)
    self.pairs = pointer(allocate(self.job, 32 * self.slots), np.int64)
    if self.rows.taps > 4 * self.slots - 3:
        self.partial = pointer(allocate(self.job, row_size), np.int32)
    if out_of_memory(self):
        return False
    for block in range(count):
        fill_block(self, self.blocks + block * size, block * outputs)
    fill_row_weights(self)
    self.prepared = 1
    return True


@inline
def four_windows(line: Pointer, row: int, first: int, last: int) -> Four:
    return (
        load_windows(line, first, last),
        load_windows(line + row, first, last),
        load_windows(line + 2 * row, first, last),
        load_windows(line + 3 * row, first, last),
    )


@inline
def add_taps(totals: Four, windows: Four, picks: Vector, weights: Vector) -> Four:
    return (
        add_pair_products(totals[0], pick_bytes(windows[0], picks), weights),
        add_pair_products(totals[1], pick_bytes(windows[1], picks), weights),
        add_pair_products(totals[2], pick_bytes(windows[2], picks), weights),
        add_pair_products(totals[3], pick_bytes(windows[3], picks), weights),
    )


@inline
def ring_words(upper: Vector, lower: Vector, clips: bool) -> Vector:
    return level_pairs(upper, lower) if clips else halves(upper, lower << 16)


@inline
def store_folded(totals: Four, bits: Vector, folds: int, limits: Any, out: Pointer, second_pair: int) -> None:
    """Sum each output's lanes. The sums leave the rows side by side, as the ring holds them."""
    upper, lower = add_halves(totals[0], totals[1], 1), add_halves(totals[2], totals[3], 1)
    if folds > 1:
        upper = add_halves(upper, lower, 2)
        for _ in range(2, folds):
            upper = add_neighbours_by_sixteen(upper)
        lower = upper
    words = min(max(narrowed_by_sixteen(upper >> bits, lower >> bits), limits[0]), limits[1])
    if folds > 1:
        store(out, 0, every(view(words, np.int32), 0, 4))
        store(out, second_pair, every(view(words, np.int32), 1, 4))
    else:
        store(out, 0, view(every(view(words, np.int64), 0, 2), np.int32))
        store(out, second_pair, view(every(view(words, np.int64), 1, 2), np.int32))


@inline
def filter_across(self: ResampleBytes, strip: Pointer, slot: Pointer, folds: int, steps: int, shared: int) -> None:
    """Four rows at once, so that picks and weights are loaded once for all of them.

    `shared` is how many windows a register has if all steps share them, else 0.
    """
    source, width, bounded, job = source_of(self), self.width, shared and self.bounded, job_at(self.job)
    row, second_pair, doubled = self.channels * source.pitch, self.channels * self.pitch, self.doubled
    bits, clips = splat(self.columns.bits, np.int32, LANES), self.columns.rounding != UNCLIPPED
    half = where(share_of(iota(np.int32, LANES), folds) == 0, 1 << bits >> 1, 0)
    limits = splat(0 if clips else -0x8000, np.int16, _WORDS), splat(255 if clips else 0x7FFF, np.int16, _WORDS)
    upcoming, fetched, due = job.upcoming, job.fetched, (job.fetched + 1 << 32) - 1
    pace = (job.announced - fetched) * self.block_share
    for c in range(self.channels):
        lines, out, block = strip + c * source.pitch, slot + c * self.pitch, self.blocks
        x = 0
        while x < width:
            due += pace
            fetched = fetch_until(upcoming, fetched, due >> 32)
            picks, first = view(load(block, 0, LANES), np.uint8), block[LANES]
            last = first if shared == 1 else block[LANES + WINDOWS - 1]
            totals, weights = (half, half, half, half), block + _HEAD
            if shared:
                windows = four_windows(lines, row, first, last)
                totals = add_taps(totals, windows, picks, load(weights, 0, LANES))
                if steps > 1:
                    totals = add_taps(totals, windows, picks + 2, load(weights, LANES, LANES))
                if steps > 2:
                    totals = add_taps(totals, windows, picks + 4, load(weights, 2 * LANES, LANES))
            else:
                line, singles, end = lines, weights + 2 * doubled * LANES, weights + steps * LANES
                while address_of(weights) != address_of(singles):
                    windows = four_windows(line, row, first, last)
                    totals = add_taps(totals, windows, picks, load(weights, 0, LANES))
                    totals = add_taps(totals, windows, picks + (2 << folds), load(weights, LANES, LANES))
                    line, weights = line + (4 << folds), weights + 2 * LANES
                while address_of(weights) != address_of(end):
                    totals = add_taps(totals, four_windows(line, row, first, last), picks, load(weights, 0, LANES))
                    line, weights = line + (2 << folds), weights + LANES
            t0, t1, t2, t3 = totals
            if folds:
                store_folded(totals, bits, folds, limits, out + x, second_pair)
            elif bounded:
                store(out, x, halves(t0 >> bits, t1 << 16 - bits))
                store(out, second_pair + x, halves(t2 >> bits, t3 << 16 - bits))
            else:
                store(out, x, ring_words(t0 >> bits, t1 >> bits, clips))
                store(out, second_pair + x, ring_words(t2 >> bits, t3 >> bits, clips))
            block, x = block + (_HEAD + steps * LANES), x + (LANES >> folds)
    job.fetched = fetched


@inline
def filter_shared(self: ResampleBytes, strip: Pointer, slot: Pointer, windows: int) -> None:
    if self.steps == 1:
        filter_across(self, strip, slot, 0, 1, windows)
    elif self.steps == 2:
        filter_across(self, strip, slot, 0, 2, windows)
    else:
        filter_across(self, strip, slot, 0, 3, windows)


@subroutine
def fill_slot(self: ResampleBytes, strip: int) -> None:
    rows, slot = pull_strip(self, strip, np.uint8), pointer(slot_of(self, strip), np.int32)
    # The usual cases get loops of their own, with these numbers folded in.
    if WINDOWS > 1 and self.window_lanes == LANES:
        filter_shared(self, rows, slot, 1)
    elif self.shared:
        filter_shared(self, rows, slot, WINDOWS)
    elif self.folds == 0:
        filter_across(self, rows, slot, 0, self.steps, 0)
    elif self.folds == 1:
        filter_across(self, rows, slot, 1, self.steps, 0)
    elif self.folds == 2 or _WINDOW_LANES == 4:
        filter_across(self, rows, slot, 2, self.steps, 0)
    else:
        filter_across(self, rows, slot, self.folds, self.steps, 0)


@inline
def ring_pair(pairs: Pointer, k: int) -> tuple[Pointer, Vector]:
    return pointer(pairs[2 * k], np.int32), splat(pairs[2 * k + 1], np.int32, LANES)


@inline
def add_rows(totals: Four, pair: tuple[Pointer, Vector], x: int) -> Four:
    samples, weights = pair[0] + x, pair[1]
    return (
        add_pair_products(totals[0], load(samples, 0, LANES), weights),
        add_pair_products(totals[1], load(samples, LANES, LANES), weights),
        add_pair_products(totals[2], load(samples, 2 * LANES, LANES), weights),
        add_pair_products(totals[3], load(samples, 3 * LANES, LANES), weights),
    )


@inline
def filter_down(self: ResampleBytes, lines: Pointer, count: int, begins: bool, ends: bool) -> None:
    """Sum `count` pairs of ring rows. A filter taller than the ring takes several turns, through `partial`."""
    pairs, partial, width, pitch = self.pairs, self.partial, self.width, self.pitch
    bits = splat(self.rows.bits, np.int32, LANES)
    half, first, second = 1 << bits >> 1, ring_pair(pairs, 0), ring_pair(pairs, 1)
    for c in range(self.channels):
        x, end = c * pitch, c * pitch + width
        while x < end:
            totals = half, half, half, half
            if not begins:
                sums = load(partial, x, REGISTER)
                totals = part(sums, 0, 4), part(sums, 1, 4), part(sums, 2, 4), part(sums, 3, 4)
            totals = add_rows(totals, first, x)
            if count > 1:
                totals = add_rows(totals, second, x)
            for k in range(2, count):
                totals = add_rows(totals, ring_pair(pairs, k), x)
            t0, t1, t2, t3 = totals
            if ends:
                store(lines, x, levels(t0 >> bits, t1 >> bits, t2 >> bits, t3 >> bits))
            else:
                store(partial, x, join(t0, t1, t2, t3))
            x += REGISTER


@stage
def resample_bytes(self: ResampleBytes, y: int, count: int) -> int:
    if out_of_memory(self) or not (self.prepared or prepare(self)):
        return self.strip
    axis = self.rows
    for r in range(count):
        lines, top = pointer(self.strip, np.uint8) + r * self.channels * self.pitch, axis.first[y + r]
        first, end = top >> 1, (top + axis.count[y + r] + 1) >> 1
        start = first
        while start < end:
            stop = min(end, (start & -2) + 2 * self.slots)
            for strip in range(start >> 1, (stop + 1) >> 1):
                if claim_slot(self, strip):
                    fill_slot(self, strip)
            pairs, ring, last_pair, size = self.pairs, self.ring, 2 * self.slots - 1, self.slot_size >> 1
            weights, pitch = self.row_weights + ((start - first) * axis.pitch + y + r), axis.pitch
            for k in range(stop - start):
                pairs[2 * k], pairs[2 * k + 1] = ring + (start + k & last_pair) * size, weights[k * pitch]
            if end - first == 1:  # again, loops of their own
                filter_down(self, lines, 1, True, True)
            elif end - first == 2:
                filter_down(self, lines, 2, True, True)
            else:
                filter_down(self, lines, stop - start, start == first, stop == end)
            start = stop
    return self.strip
