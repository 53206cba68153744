"""A filter that is given as a list of taps: the offsets of some neighbours, and their weights."""

from typing import Annotated, Any

import numpy as np
from numba import types

from ..core.arithmetic.neighbours import LONGEST_RUN
from .reals import as_items
from .stage import allocate, fetch_ahead, out_of_memory, stage
from .stencil import Bordered, fill_padded_ring, prepare_padded_ring
from .toolchain.compiler import inline
from .toolchain.operations import Value, operation
from .toolchain.pointers import Pointer, load, pointer, store
from .toolchain.records import STATE, STATIC, Int64s
from .toolchain.vectors import convert, intrinsic, join, part, splat

Reals = Annotated[Any, "real"]


class Convolve(Bordered):
    total: Any = STATIC
    """A dtype that holds the sum of a run: of taps that follow each other and have one weight."""
    real: Any = STATIC
    block: int = STATIC
    """The totals in four registers."""
    tap_count: int
    offsets: Int64s
    """Down and across, for each tap."""
    weights: Reals
    places: Int64s = STATE
    """For each tap that has a weight, the address that it reads for the first result of a row."""
    run_count: int = STATE
    run_ends: Int64s = STATE
    run_weights: Reals = STATE


@operation
def rounded(totals: Value, item: Any) -> Value:
    """Levels are clamped too, and must fit an int32."""
    if item != types.uint8:
        return totals
    return join(*(as_items(intrinsic("rint", part(totals, half, 2)), item) for half in (0, 1)))


@inline
def find_runs(self: Convolve) -> None:
    runs, used, start = 0, 0, 0
    for tap in range(self.tap_count):
        weight = self.weights[tap]
        if weight != 0:
            if runs == 0 or weight != self.run_weights[runs - 1] or used - start == LONGEST_RUN:
                runs, start = runs + 1, used
            used += 1
            self.run_ends[runs - 1], self.run_weights[runs - 1] = used, weight
    self.run_count = runs


@inline
def find_places(self: Convolve, row: int) -> None:
    used = 0
    for tap in range(self.tap_count):
        down, across = self.offsets[2 * tap], self.offsets[2 * tap + 1]
        self.places[used] = self.rows[self.y_radius + row + down] + (self.margin + across) * self.itemsize
        used += self.weights[tap] != 0


@inline
def convolve_line(self: Convolve, start: int, out: Pointer) -> None:
    places, run_count, run_ends, run_weights = self.places, self.run_count, self.run_ends, self.run_weights
    for x in range(0, self.width, self.block):
        total, first = splat(0, self.real, self.block), 0
        for run in range(run_count):
            summed = convert(load(pointer(places[first], self.item), start + x, self.block), self.total)
            for tap in range(first + 1, run_ends[run]):
                summed += convert(load(pointer(places[tap], self.item), start + x, self.block), self.total)
            total, first = total + convert(summed, self.real) * run_weights[run], run_ends[run]
        store(out, x, rounded(total, self.item))


@stage
def convolve(self: Convolve, y: int, count: int) -> int:
    if not self.prepared:
        self.places = pointer(allocate(self.job, 24 * self.tap_count), np.int64)
        self.run_ends = self.places + self.tap_count
        self.run_weights = pointer(self.run_ends + self.tap_count, self.real)
        self.prepared = prepare_padded_ring(self)
        if self.prepared:
            find_runs(self)
    if out_of_memory(self):
        return self.strip
    fill_padded_ring(self, y, count)
    out = pointer(self.strip, self.item)
    for r in range(count):
        find_places(self, r)
        for c in range(self.channels):
            fetch_ahead(self)
            convolve_line(self, c * self.line_pitch, out + (r * self.channels + c) * self.pitch)
    return self.strip
