"""The stages of a warp. For each row they find its positions, hold the cells that those reach, and sample them."""

import numpy as np

from ..core.arithmetic import where
from ..core.arithmetic.filters import cubic
from ..core.arithmetic.warps import AFFINE, DISPLACED, bilinear
from .stage import allocate, out_of_memory, stage
from .target import LANES
from .toolchain.compiler import inline, subroutine
from .toolchain.gathers import any_lane, gather, gather_pairs
from .toolchain.pointers import Pointer, call_address, load, pointer, prefetch, store
from .toolchain.records import STATE
from .toolchain.vectors import Vector, convert, largest_lane, smallest_lane, splat, view
from .warp_cells import Cells, allocate_cells, hold_cells, plane_of
from .warp_levels import blended_levels, levels_of, store_levels
from .warp_positions import OUTSIDE

_ROWS_AHEAD = 12


class Warp(Cells):
    locate: int
    cubic: float
    """The parameter of Keys's kernel; 0 for bilinear."""
    ahead: int = STATE
    """About how far, as an index, a pixel's taps lie from those of the pixel `_ROWS_AHEAD` below it."""


@inline
def distance_ahead(self: Warp, pixel_stride: int) -> int:
    positions = self.positions
    across, down = positions.across.form.y_factor, positions.down.form.y_factor
    if positions.kind == DISPLACED or not abs(across) + abs(down) < 1e6:
        across, down = 0.0, 1.0
    return int(_ROWS_AHEAD * down) * positions.cell_pitch + int(_ROWS_AHEAD * across) * pixel_stride


@inline
def allocate_positions(self: Warp) -> None:
    positions, block = self.positions, allocate(self.job, 20 * self.pitch)
    positions.indices = pointer(block, np.int32)
    positions.fractions_across, positions.fractions_down = block + 4 * self.pitch, block + 12 * self.pitch


@inline
def is_ready(self: Warp) -> bool:
    if not self.prepared:
        self.prepared, self.ahead = 1, distance_ahead(self, 1)
        allocate_positions(self)
        allocate_cells(self)
    return not out_of_memory(self)


@inline
def hold_row_cells(self: Warp) -> None:
    indices, before, last = self.positions.indices, splat(-1, np.uint32, LANES), splat(0, np.int32, LANES)
    start, stop = self.positions.start, self.positions.stop
    is_straight = self.positions.kind == AFFINE and not self.positions.padded  # then the ends reach furthest
    for x in range(start, stop, max(stop - start - LANES, LANES) if is_straight else LANES):
        index = load(indices, x, LANES)
        before, last = min(before, view(index - 1, np.uint32)), max(last, index)  # OUTSIDE wraps, and does not count
    hold_cells(self, convert(smallest_lane(before), np.int64) + 1, convert(largest_lane(last), np.int64))


@inline
def filled_ends(self: Warp, r: int) -> Pointer:
    """The lines of the strip's row `r`, filled before and after the part that is sampled."""
    start, stop = self.positions.start, self.positions.stop
    lines = pointer(self.strip, self.item) + r * self.channels * self.pitch
    for c in range(self.channels):
        line, fill = lines + c * self.pitch, splat(self.fill[c], self.item, 32)
        for x in range(0, start, 32):
            store(line, x, fill)
        for x in range(stop, self.width, 32):
            store(line, x, fill)
    return lines


@subroutine
def located_row(self: Warp, y: int, r: int) -> Pointer:
    """Find the positions of the strip's row `r`, hold the cells that they reach, and give its lines."""
    positions = self.positions
    call_address(self.locate, positions, y + r, self.width)
    indices, start, stop = positions.indices, positions.start, positions.stop
    while start < stop and not any_lane(load(indices, start, LANES) != OUTSIDE):
        start += LANES
    while start < stop and not any_lane(load(indices, stop - LANES, LANES) != OUTSIDE):
        stop -= LANES
    positions.start, positions.stop = start, stop
    if start < stop:
        hold_row_cells(self)
    return filled_ends(self, r)


@inline
def sample_levels(self: Warp, plane: Pointer, lines: Pointer, y: int, channels: int) -> None:
    positions, pitch, nearest = self.positions, self.pitch, self.positions.nearest
    indices, below = positions.indices, plane + positions.cell_pitch
    acrosses, downs = pointer(positions.fractions_across, np.float32), pointer(positions.fractions_down, np.float32)
    later, watched = plane + self.ahead, indices + (y & 7)
    for x in range(self.positions.start, self.positions.stop, LANES):
        prefetch(later, watched[x])  # for every eighth pixel; rows take turns
        if LANES > 8:
            prefetch(later, watched[x + 8])
        if nearest:
            result = levels_of(gather(plane, indices + x, LANES))
        else:
            (a, b), (c, d) = gather_pairs(plane, indices + x, LANES), gather_pairs(below, indices + x, LANES)
            result = blended_levels(a, b, c, d, load(acrosses, x, LANES), load(downs, x, LANES), channels)
        store_levels(lines + x, pitch, channels, result)


@stage
def warp_bytes(self: Warp, y: int, count: int) -> int:
    """Nearest or bilinear."""
    for r in range(count if is_ready(self) else 0):
        lines = located_row(self, y, r)
        for c in range(0, self.channels, 4):
            plane, out, channels = plane_of(self, c), lines + c * self.pitch, self.channels - c
            if channels == 3:  # the usual case gets a loop of its own
                sample_levels(self, plane, out, y + r, 3)
            else:
                sample_levels(self, plane, out, y + r, channels)
    return self.strip


@inline
def pick_samples(self: Warp, plane: Pointer, line: Pointer) -> None:
    indices = self.positions.indices
    for x in range(self.positions.start, self.positions.stop, LANES):
        store(line, x, gather(plane, indices + x, LANES))


@stage
def warp_nearest(self: Warp, y: int, count: int) -> int:
    for r in range(count if is_ready(self) else 0):
        lines = located_row(self, y, r)
        for c in range(self.channels):
            pick_samples(self, plane_of(self, c), lines + c * self.pitch)
    return self.strip


@inline
def bicubic(self: Warp, plane: Pointer, indices: Pointer, across: Vector, down: Vector) -> Vector:
    a, total = self.cubic, splat(0, self.item, LANES)
    w0, w1, w2, w3 = cubic(across + 1, a), cubic(across, a), cubic(1 - across, a), cubic(2 - across, a)
    for k in range(-1, 3):
        row = plane + k * self.positions.cell_pitch
        (t0, t1), (t2, t3) = gather_pairs(row + -1, indices, LANES), gather_pairs(row + 1, indices, LANES)
        total += (t0 * w0 + t1 * w1 + t2 * w2 + t3 * w3) * cubic(abs(down - k), a)
    return total


@inline
def blend_samples(self: Warp, plane: Pointer, line: Pointer, fill: float) -> None:
    positions = self.positions
    indices, below = positions.indices, plane + positions.cell_pitch
    acrosses, downs = pointer(positions.fractions_across, self.item), pointer(positions.fractions_down, self.item)
    for x in range(self.positions.start, self.positions.stop, LANES):
        across, down = load(acrosses, x, LANES), load(downs, x, LANES)
        if self.cubic:
            value = bicubic(self, plane, indices + x, across, down)
        else:
            (a, b), (c, d) = gather_pairs(plane, indices + x, LANES), gather_pairs(below, indices + x, LANES)
            value = bilinear(a, b, c, d, across, down)
        store(line, x, where(load(indices, x, LANES) != OUTSIDE, value, fill))


@stage
def warp_floats(self: Warp, y: int, count: int) -> int:
    """Nearest, bilinear or bicubic."""
    for r in range(count if is_ready(self) else 0):
        lines = located_row(self, y, r)
        for c in range(self.channels):
            if self.positions.nearest:
                pick_samples(self, plane_of(self, c), lines + c * self.pitch)
            else:
                blend_samples(self, plane_of(self, c), lines + c * self.pitch, self.fill[c])
    return self.strip
