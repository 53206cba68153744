"""The bicubic warp of uint8. Four channels share each fetch and each weight, and round as the float stage does."""

import numpy as np

from ..core.arithmetic import where
from ..core.arithmetic.filters import cubic
from .stage import stage
from .target import LANES
from .toolchain.compiler import inline
from .toolchain.gathers import gather_pairs
from .toolchain.instructions import levels
from .toolchain.pointers import Pointer, load, pointer
from .toolchain.vectors import Vector, convert, splat, view
from .warp import Warp, is_ready, located_row
from .warp_cells import plane_of
from .warp_levels import level, store_levels
from .warp_positions import OUTSIDE

Four = tuple[Vector, Vector, Vector, Vector]
_ROUNDER = 1.5 * 2.0**23  # a sum with it has steps of 1, and holds the integer in its low bits


@inline
def along_row(taps: Four, weights: Four, channel: int) -> Vector:
    t0, t1 = convert(level(taps[0], channel), np.float32), convert(level(taps[1], channel), np.float32)
    t2, t3 = convert(level(taps[2], channel), np.float32), convert(level(taps[3], channel), np.float32)
    return t0 * weights[0] + t1 * weights[1] + t2 * weights[2] + t3 * weights[3]


@inline
def rounded_or_fill(total: Vector, indices: Vector, fill: int) -> Vector:
    rounded = view(total + _ROUNDER, np.int32) - view(splat(_ROUNDER, np.float32, LANES), np.int32)
    return where(indices != OUTSIDE, rounded, splat(fill, np.int32, LANES))


@inline
def sample_cubic(self: Warp, channel: int, lines: Pointer) -> None:
    positions, pitch, a, plane = self.positions, self.pitch, self.cubic, plane_of(self, channel)
    acrosses, downs = pointer(positions.fractions_across, np.float32), pointer(positions.fractions_down, np.float32)
    last, fill = self.channels - 1 - channel, self.fill + channel
    for x in range(positions.start, positions.stop, LANES):
        indices, across, down = positions.indices + x, load(acrosses, x, LANES), load(downs, x, LANES)
        weights = cubic(across + 1, a), cubic(across, a), cubic(1 - across, a), cubic(2 - across, a)
        first = second = third = fourth = splat(0, np.float32, LANES)
        for k in range(-1, 3):
            row, weight = plane + k * positions.cell_pitch, cubic(abs(down - k), a)
            (t0, t1), (t2, t3) = gather_pairs(row + -1, indices, LANES), gather_pairs(row + 1, indices, LANES)
            taps = t0, t1, t2, t3
            first += along_row(taps, weights, 0) * weight
            if last > 0:
                second += along_row(taps, weights, 1) * weight
                third += along_row(taps, weights, 2) * weight
            if last > 2:
                fourth += along_row(taps, weights, 3) * weight
        places = load(indices, 0, LANES)
        result = levels(
            rounded_or_fill(first, places, fill[0]),
            rounded_or_fill(second, places, fill[min(1, last)]),
            rounded_or_fill(third, places, fill[min(2, last)]),
            rounded_or_fill(fourth, places, fill[min(3, last)]),
        )
        store_levels(lines + x, pitch, last + 1, result)


@stage
def warp_cubic_bytes(self: Warp, y: int, count: int) -> int:
    for r in range(count if is_ready(self) else 0):
        lines = located_row(self, y, r)
        for c in range(0, self.channels, 4):
            sample_cubic(self, c, lines + c * self.pitch)
    return self.strip
