"""Stages that make each row, or each column, from those of the source that a table lists.

An index equal to the source's length stands for the fill value.
"""

from typing import Any

from ..core.arithmetic.elementwise import tapped
from .stage import Stage, pull, source_of, stage
from .toolchain.compiler import inline
from .toolchain.gathers import gather
from .toolchain.pointers import Pointer, copy, load, pointer, store
from .toolchain.records import STATIC, Int32s, Items
from .toolchain.vectors import splat


class Gather(Stage):
    item: Any = STATIC
    down: int
    taps: int
    table_pitch: int
    indices: Int32s
    """Tap k of output i is at `k * table_pitch + i`. Eight more entries may be read after the last."""
    weights: Items
    fill: Items


@inline
def line_with_fill(self: Any, rows: Pointer, line: int) -> Pointer:
    given = rows + line * source_of(self).pitch
    given[source_of(self).width] = self.fill[0]
    return given


@stage
def pick_samples(self: Gather, y: int, count: int) -> int:
    strip, size, indices = pointer(self.strip, self.item), self.channels * self.pitch, self.indices
    if self.down:
        for r in range(count):
            if indices[y + r] < source_of(self).height:
                copy(strip + r * size, pull(self, indices[y + r], 1, self.item), size)
            else:
                for x in range(r * size, (r + 1) * size, 8):
                    store(strip, x, splat(self.fill[0], self.item, 8))
        return self.strip
    rows = pull(self, y, count, self.item)
    for line in range(count * self.channels):
        given, out = line_with_fill(self, rows, line), strip + line * self.pitch
        for x in range(0, self.width, 8):
            store(out, x, gather(given, indices + x, 8))
    return self.strip


@inline
def weigh_rows(self: Gather, y: int, out: Pointer) -> None:
    size, fill = self.channels * self.pitch, splat(self.fill[0], self.item, 8)
    for k in range(self.taps):
        row, weight = self.indices[k * self.table_pitch + y], self.weights[k * self.table_pitch + y]
        if k and weight == 0:
            continue
        inside, weights = row < source_of(self).height, splat(weight, self.item, 8)
        given = pull(self, row, 1, self.item) if inside else out
        for x in range(0, size, 8):
            term = tapped(load(given, x, 8) if inside else fill, weights)
            store(out, x, load(out, x, 8) + term if k else term)


@stage
def weigh_samples(self: Gather, y: int, count: int) -> int:
    strip, indices, weights, step = pointer(self.strip, self.item), self.indices, self.weights, self.table_pitch
    if self.down:
        for r in range(count):
            weigh_rows(self, y + r, strip + r * self.channels * self.pitch)
        return self.strip
    rows = pull(self, y, count, self.item)
    for line in range(count * self.channels):
        given, out = line_with_fill(self, rows, line), strip + line * self.pitch
        for x in range(0, self.width, 8):
            total = tapped(gather(given, indices + x, 8), load(weights, x, 8))
            for place in range(x + step, x + self.taps * step, step):
                total += tapped(gather(given, indices + place, 8), load(weights, place, 8))
            store(out, x, total)
    return self.strip
