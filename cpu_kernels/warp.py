"""The stages of a warp. They hold the source in planes of cells, and sample those at the positions of each row.

A cell is one sample, or up to four channels of uint8, so that one load fetches two whole neighbours. Each plane has a
rim of fill or padding, so no tap needs a test of its own.
"""

from typing import Any

import numpy as np

from ..core.arithmetic import where
from ..core.arithmetic.borders import CONSTANT, border_index
from ..core.arithmetic.filters import cubic
from ..core.arithmetic.warps import bilinear
from .stage import STRIP, Stage, allocate, job_at, out_of_memory, pull, source_of, stage
from .target import LANES, REGISTER
from .toolchain.compiler import inline, subroutine
from .toolchain.gathers import any_lane, gather, gather_pairs
from .toolchain.instructions import levels
from .toolchain.pointers import Pointer, call_address, copy, load, pointer, store
from .toolchain.records import STATE, STATIC, Items
from .toolchain.vectors import Vector, convert, interleave, part, splat, view
from .warp_positions import OUTSIDE, Positions

RIM = 4


class Warp(Stage):
    item: Any = STATIC
    cell: Any = STATIC
    locate: int
    border: int
    """What the rim holds."""
    fill: Items
    cubic: float
    """The parameter of Keys's kernel; 0 for bilinear."""
    positions: Positions
    cells: int = STATE
    plane_size: int = STATE
    held: int = STATE
    """The number of the image that the cells hold, plus one."""
    start: int = STATE
    stop: int = STATE
    """The part of the current row that is sampled, in whole vectors."""


@inline
def channels_per_cell(self: Warp) -> int:
    return 4 if self.itemsize == 1 else 1


@inline
def plane_of(self: Warp, channel: int) -> Pointer:
    return pointer(self.cells, self.cell) + (channel >> 2 if self.itemsize == 1 else channel) * self.plane_size


@inline
def pack_levels(destination: Pointer, lines: Pointer, pitch: int, last: int, width: int) -> None:
    """Lines 0 to `last`, as cells. It overruns into cells that are written later."""
    cells, line = pointer(destination, np.uint8), pointer(lines, np.uint8)
    second, third, fourth = line + min(1, last) * pitch, line + min(2, last) * pitch, line + min(3, last) * pitch
    for x in range(0, width, REGISTER):
        one, two = load(line, x, REGISTER), load(second, x, REGISTER)
        store(cells, 4 * x, interleave(one, two, load(third, x, REGISTER), load(fourth, x, REGISTER)))


@inline
def draw_rim(self: Warp, channel: int) -> None:
    source, pitch, border = source_of(self), self.positions.cell_pitch, self.border
    height, width, plane = source.height, source.width, plane_of(self, channel)
    copy(pointer(plane, self.item), self.fill + channel, min(channels_per_cell(self), self.channels - channel))
    fill, image = splat(plane[0], self.cell, RIM), plane + (RIM * pitch + RIM)
    for y in range(height):
        row = image + y * pitch
        if border == CONSTANT:
            store(row, -RIM, fill)
            store(row, width, fill)
            continue
        for x in range(RIM):
            row[-1 - x] = row[border_index(-1 - x, width, border)]
            row[width + x] = row[border_index(width + x, width, border)]
    for k in range(-RIM, RIM):
        y = k if k < 0 else height + k
        row = image + (y * pitch - RIM)
        if border == CONSTANT:
            for x in range(0, pitch, RIM):
                store(row, x, fill)
        else:
            copy(row, image + (border_index(y, height, border) * pitch - RIM), pitch)


@subroutine
def hold_source(self: Warp) -> bool:
    """Fill the cells, unless they hold this image already. False if memory ran out."""
    source, positions, step = source_of(self), self.positions, channels_per_cell(self)
    if not self.prepared:
        self.prepared, self.plane_size = 1, (source.height + 2 * RIM) * positions.cell_pitch + REGISTER
        planes = (self.channels + step - 1) // step
        lead = (positions.cell_pitch + REGISTER) * step * self.itemsize  # bicubic taps reach back from OUTSIDE
        self.cells = allocate(self.job, lead + planes * self.plane_size * step * self.itemsize) + lead
        positions.indices = pointer(allocate(self.job, 4 * self.pitch), np.int32)
        positions.fractions_across = allocate(self.job, 8 * self.pitch)
        positions.fractions_down = allocate(self.job, 8 * self.pitch)
    if out_of_memory(self):
        return False
    if self.held == job_at(self.job).image + 1:
        return True
    self.held = job_at(self.job).image + 1
    for y in range(0, source.height, STRIP):
        count = min(STRIP, source.height - y)
        strip = pull(self, y, count, self.item)
        for r in range(count):
            for c in range(0, self.channels, step):
                line = strip + (r * self.channels + c) * source.pitch
                cells = pointer(plane_of(self, c) + ((y + r + RIM) * positions.cell_pitch + RIM), self.item)
                if step == 1:
                    copy(cells, line, source.width)
                else:
                    pack_levels(cells, line, source.pitch, self.channels - 1 - c, source.width)
    for c in range(0, self.channels, step):
        draw_rim(self, c)
    return True


@subroutine
def located_row(self: Warp, y: int, r: int) -> Pointer:
    """Find the positions of the strip's row `r`, fill its two ends as far as they lie outside, and give its lines."""
    call_address(self.locate, self.positions, y + r, self.width)
    indices, start, stop, end = self.positions.indices, 0, (self.width + LANES - 1) & -LANES, self.width
    while start < stop and not any_lane(load(indices, start, LANES) != OUTSIDE):
        start += LANES
    while start < stop and not any_lane(load(indices, stop - LANES, LANES) != OUTSIDE):
        stop -= LANES
    self.start, self.stop = start, stop
    lines = pointer(self.strip, self.item) + r * self.channels * self.pitch
    for c in range(self.channels):
        line, fill = lines + c * self.pitch, splat(self.fill[c], self.item, 32)
        for x in range(0, start, 32):
            store(line, x, fill)
        for x in range(stop, end, 32):
            store(line, x, fill)
    return lines


@inline
def level(cells: Vector, channel: int) -> Vector:
    return cells >> 8 * channel & 255


@inline
def blended_level(a: Vector, b: Vector, c: Vector, d: Vector, across: Vector, down: Vector, channel: int) -> Vector:
    top_left, top_right = convert(level(a, channel), np.float32), convert(level(b, channel), np.float32)
    bottom_left, bottom_right = convert(level(c, channel), np.float32), convert(level(d, channel), np.float32)
    value = bilinear(top_left, top_right, bottom_left, bottom_right, across, down)
    return view(value + 2.0**23, np.int32) & 255  # the sum has steps of 1, so it is rounded


@inline
def sample_levels(self: Warp, plane: Pointer, lines: Pointer, channels: int, nearest: int) -> None:
    positions, pitch = self.positions, self.pitch
    indices, below = positions.indices, plane + positions.cell_pitch
    acrosses, downs = pointer(positions.fractions_across, np.float32), pointer(positions.fractions_down, np.float32)
    for x in range(self.start, self.stop, LANES):
        if nearest:
            cells = gather(plane, indices + x, LANES)
            result = levels(level(cells, 0), level(cells, 1), level(cells, 2), level(cells, 3))
        else:
            (a, b), (c, d) = gather_pairs(plane, indices + x, LANES), gather_pairs(below, indices + x, LANES)
            across, down = load(acrosses, x, LANES), load(downs, x, LANES)
            first = second = third = fourth = blended_level(a, b, c, d, across, down, 0)
            if channels > 1:
                second = blended_level(a, b, c, d, across, down, 1)
                third = blended_level(a, b, c, d, across, down, 2)
            if channels > 3:
                fourth = blended_level(a, b, c, d, across, down, 3)
            result = levels(first, second, third, fourth)
        store(lines, x, part(result, 0, 4))
        if channels > 1:
            store(lines, pitch + x, part(result, 1, 4))
        if channels > 2:
            store(lines, 2 * pitch + x, part(result, 2, 4))
        if channels > 3:
            store(lines, 3 * pitch + x, part(result, 3, 4))


@stage
def warp_bytes(self: Warp, y: int, count: int) -> int:
    """Nearest or bilinear."""
    for r in range(count if hold_source(self) else 0):
        lines = located_row(self, y, r)
        for c in range(0, self.channels, 4):
            plane, out, channels = plane_of(self, c), lines + c * self.pitch, self.channels - c
            if self.positions.nearest:
                sample_levels(self, plane, out, channels, 1)
            elif channels == 3:  # the usual case gets a loop of its own
                sample_levels(self, plane, out, 3, 0)
            else:
                sample_levels(self, plane, out, channels, 0)
    return self.strip


@inline
def pick_samples(self: Warp, plane: Pointer, line: Pointer) -> None:
    indices = self.positions.indices
    for x in range(self.start, self.stop, 4):
        store(line, x, gather(plane, indices + x, 4))


@stage
def warp_nearest(self: Warp, y: int, count: int) -> int:
    for r in range(count if hold_source(self) else 0):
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
    for x in range(self.start, self.stop, LANES):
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
    for r in range(count if hold_source(self) else 0):
        lines = located_row(self, y, r)
        for c in range(self.channels):
            if self.positions.nearest:
                pick_samples(self, plane_of(self, c), lines + c * self.pitch)
            else:
                blend_samples(self, plane_of(self, c), lines + c * self.pitch, self.fill[c])
    return self.strip
