"""Resampling of float32 and float64. The order of the sums is fixed, so every instruction set gives the same bits.

Floats are not rounded between the passes, so the cheaper one goes first: down. Across, a mild shrink or a growth picks
each tap of a register of outputs from a few registers of the line. A strong shrink has too many of those, and
multiplies each output's taps side by side instead.
"""

import numpy as np

from ..core.arithmetic import where
from .resample import prepare_taps
from .resample_down import Downward, filtered_down, prepare_down
from .stage import allocate, fetch_ahead, fetch_pieces, job_at, out_of_memory, source_of, stage
from .target import LANES
from .toolchain.compiler import inline, subroutine
from .toolchain.permutes import picked_words
from .toolchain.pointers import Pointer, load, pointer, store
from .toolchain.records import STATE, Int32s, Items
from .toolchain.vectors import Vector, add_neighbours, convert, join, splat, view

Four = tuple[Vector, Vector, Vector, Vector]
_MOST_PICKED_SHRINK = 3


class ResampleFloats(Downward):
    windows: int = STATE
    """How many registers of a line hold one tap of a register of outputs. 0 for a strong shrink."""
    picks: Int32s = STATE
    """For each 32 bits of each output: where its first tap lies in those registers."""
    steps: int = STATE
    weights: Items = STATE
    """For each register of outputs, one for each tap. Or for each four outputs and each step, four taps of each."""


@inline
def prepare_picks(self: ResampleFloats) -> None:
    axis, lanes, last, words = self.columns, self.lanes, self.width - 1, self.itemsize >> 2
    self.picks = pointer(allocate(self.job, (self.width + lanes) * self.itemsize), np.int32)
    self.weights = pointer(allocate(self.job, (self.width + lanes) * axis.taps * self.itemsize), self.item)
    for x in range(0, 0 if out_of_memory(self) else self.width, lanes):
        for lane in range(lanes):
            for word in range(words):
                self.picks[(x + lane) * words + word] = (axis.first[min(x + lane, last)] - axis.first[x]) * words + word
        self.windows = max(self.windows, (axis.first[min(x + lanes - 1, last)] - axis.first[x]) // lanes + 1)
        for k in range(axis.taps):
            weights = convert(load(axis.weights, k * axis.pitch + x, self.lanes), self.item)
            store(self.weights, x * axis.taps + k * lanes, weights)


@inline
def prepare_steps(self: ResampleFloats) -> None:
    axis = self.columns
    self.steps = (axis.taps + 3) >> 2
    self.weights = pointer(allocate(self.job, 4 * (self.width + 3) * self.steps * self.itemsize), self.item)
    for x in range(0 if out_of_memory(self) else self.width):
        for k in range(axis.count[x]):
            place = 16 * ((x >> 2) * self.steps + (k >> 2)) + 4 * (x & 3) + (k & 3)
            self.weights[place] = axis.weights[k * axis.pitch + x]


@subroutine
def prepare(self: ResampleFloats) -> bool:
    prepare_taps(self)
    prepare_down(self)
    if out_of_memory(self):
        return False
    if self.columns.source <= _MOST_PICKED_SHRINK * self.columns.target and self.columns.step <= _MOST_PICKED_SHRINK:
        prepare_picks(self)
    else:
        prepare_steps(self)
    self.prepared = 1
    return not out_of_memory(self)


@inline
def picked_tap(line: Pointer, picks: Vector, windows: int) -> Vector:
    words = pointer(line, np.int32)
    tap = picked_words(load(words, 0, LANES), picks)
    if windows > 1:  # loops are not unrolled
        tap = where(picks >= LANES, picked_words(load(words, LANES, LANES), picks), tap)
    for start in range(2 * LANES, windows * LANES, LANES):
        tap = where(picks >= start, picked_words(load(words, start, LANES), picks), tap)
    return tap


@inline
def weighed_taps(self: ResampleFloats, line: Pointer, row: int, picks: Vector, weight: Vector, windows: int) -> Four:
    counts = weight != 0  # an infinite pixel outside the filter must not count
    return (
        where(counts, view(picked_tap(line, picks, windows), self.item), 0.0) * weight,
        where(counts, view(picked_tap(line + row, picks, windows), self.item), 0.0) * weight,
        where(counts, view(picked_tap(line + 2 * row, picks, windows), self.item), 0.0) * weight,
        where(counts, view(picked_tap(line + 3 * row, picks, windows), self.item), 0.0) * weight,
    )


@inline
def pick_across(self: ResampleFloats, strip: Pointer, made: Pointer, windows: int) -> None:
    """Four rows at once, so that picks and weights are loaded once for all of them."""
    first, taps, lanes, pitch, job = self.columns.first, self.columns.taps, self.lanes, self.pitch, job_at(self.job)
    row, out_row = self.channels * source_of(self).pitch, self.channels * pitch
    all_picks = pointer(self.picks, self.item)
    pace = (job.announced - job.fetched) * lanes // (self.channels * self.width) + 1
    for c in range(self.channels):
        lines, out, weights = strip + c * source_of(self).pitch, made + c * pitch, self.weights
        for x in range(0, self.width, lanes):
            line, picks = lines + first[x], view(load(all_picks, x, self.lanes), np.int32)
            fetch_pieces(job, pace)
            t0, t1, t2, t3 = weighed_taps(self, line, row, picks, load(weights, 0, self.lanes), windows)
            for k in range(1, taps):
                terms = weighed_taps(self, line + k, row, picks, load(weights, k * lanes, self.lanes), windows)
                t0, t1, t2, t3 = t0 + terms[0], t1 + terms[1], t2 + terms[2], t3 + terms[3]
            store(out, x, t0)
            store(out, out_row + x, t1)
            store(out, 2 * out_row + x, t2)
            store(out, 3 * out_row + x, t3)
            weights += taps * lanes


@inline
def step_across(self: ResampleFloats, line: Pointer, out: Pointer) -> None:
    first, weights, last, steps = self.columns.first, self.weights, self.width - 1, self.steps
    for x in range(0, last + 1, 4):
        a, b = line + first[x], line + first[min(x + 1, last)]
        c, d = line + first[min(x + 2, last)], line + first[min(x + 3, last)]
        total = splat(0, self.item, 16)
        for k in range(0, 4 * steps, 4):
            weight, taps = load(weights, 0, 16), join(load(a, k, 4), load(b, k, 4), load(c, k, 4), load(d, k, 4))
            total += where(weight != 0, taps * weight, 0.0)
            weights += 16
        store(out, x, add_neighbours(add_neighbours(total)))


@stage
def resample_floats(self: ResampleFloats, y: int, count: int) -> int:
    if out_of_memory(self) or not (self.prepared or prepare(self)):
        return self.strip
    rows, made = filtered_down(self, y, count), pointer(self.strip, self.item)
    # The usual counts get loops of their own.
    if self.windows == 1:
        pick_across(self, rows, made, 1)
    elif self.windows == 2:
        pick_across(self, rows, made, 2)
    elif self.windows == 3:
        pick_across(self, rows, made, 3)
    elif self.windows:
        pick_across(self, rows, made, self.windows)
    else:
        for line in range(count * self.channels):
            fetch_ahead(self)
            step_across(self, rows + line * source_of(self).pitch, made + line * self.pitch)
    return self.strip
