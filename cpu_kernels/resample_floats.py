"""Resampling of float32 and float64. The order of the sums is fixed, so every instruction set gives the same bits."""

from typing import Any

from ..core.arithmetic import where
from .resample import Separable, prepare_ring
from .ring import claim_slot, pull_strip, slot_of
from .stage import STRIP, allocate, out_of_memory, source_of, stage
from .target import LANES
from .toolchain.compiler import inline, subroutine
from .toolchain.pointers import Pointer, load, pointer, store
from .toolchain.records import STATE, STATIC, Items
from .toolchain.vectors import add_neighbours, join, splat


class ResampleFloats(Separable):
    item: Any = STATIC
    steps: int = STATE
    weights: Items = STATE
    """For each four outputs and each step: four taps of each output."""


@subroutine
def prepare(self: ResampleFloats) -> bool:
    if not prepare_ring(self, STRIP * self.channels * self.pitch * self.itemsize):
        return False
    axis = self.columns
    self.steps = (axis.taps + 3) >> 2
    self.weights = pointer(allocate(self.job, 4 * (self.width + 3) * self.steps * self.itemsize), self.item)
    if out_of_memory(self):
        return False
    for x in range(self.width):
        for k in range(axis.count[x]):
            place = 16 * ((x >> 2) * self.steps + (k >> 2)) + 4 * (x & 3) + (k & 3)
            self.weights[place] = axis.weights[k * axis.pitch + x]
    self.prepared = 1
    return True


@inline
def filter_across(self: ResampleFloats, line: Pointer, out: Pointer) -> None:
    first, weights, last, steps = self.columns.first, self.weights, self.width - 1, self.steps
    for x in range(0, last + 1, 4):
        a, b = line + first[x], line + first[min(x + 1, last)]
        c, d = line + first[min(x + 2, last)], line + first[min(x + 3, last)]
        total = splat(0, self.item, 16)
        for k in range(0, 4 * steps, 4):
            weight, taps = load(weights, 0, 16), join(load(a, k, 4), load(b, k, 4), load(c, k, 4), load(d, k, 4))
            total += where(weight != 0, taps * weight, 0.0)  # an infinite pixel outside the filter must not count
            weights += 16
        store(out, x, add_neighbours(add_neighbours(total)))


@stage
def resample_floats(self: ResampleFloats, y: int, count: int) -> int:
    if out_of_memory(self) or not (self.prepared or prepare(self)):
        return self.strip
    axis, size, source = self.rows, self.channels * self.pitch, source_of(self)
    for r in range(count):
        lines, begun = pointer(self.strip, self.item) + r * size, False
        for k in range(axis.count[y + r]):
            row, weight = axis.first[y + r] + k, axis.weights[k * axis.pitch + y + r]
            if weight == 0:
                continue
            slot = pointer(slot_of(self, row // STRIP), self.item)
            if claim_slot(self, row // STRIP):
                strip = pull_strip(self, row // STRIP, self.item)
                for line in range(STRIP * self.channels):
                    filter_across(self, strip + line * source.pitch, slot + line * self.pitch)
            filtered = slot + row % STRIP * size
            for x in range(0, size, LANES):
                term = load(filtered, x, LANES) * weight
                store(lines, x, load(lines, x, LANES) + term if begun else term)
            begun = True
    return self.strip
