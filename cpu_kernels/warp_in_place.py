"""The nearest and bilinear warps of interleaved uint8, which sample the caller's memory where it lies.

There is no rim here. A pixel's taps are moved inside the source, and its fractions count from where they were moved
to, so a fraction outside [0, 1) marks a pixel at or past the edge. `low` and `high` are the first and last places of
a top left tap, and indices are in bytes. Loads may touch the gaps between rows, but nothing before the first pixel or
after the last.
"""

import math

import numpy as np

from ..core.arithmetic import where
from .stage import out_of_memory, stage
from .strided import reader_at, row_address
from .target import LANES, REGISTER
from .toolchain.compiler import inline
from .toolchain.gathers import any_lane, gather_word_pairs, gather_words
from .toolchain.pointers import Pointer, call_address, load, pointer, prefetch
from .toolchain.records import STATE
from .toolchain.vectors import Vector, iota, splat, view
from .warp import Warp, allocate_positions, distance_ahead, filled_ends
from .warp_levels import blended_levels, levels_of, store_levels
from .warp_positions import SourceAxis

_ONE = 0x3F800000  # as bits, fractions that are negative or NaN lie above it too


class InPlaceWarp(Warp):
    read: int
    """The address of the kernel that reads memory."""
    general: int
    """That of the kernel that takes over if the stage before is another, or if its layout does not suit."""
    fill_cell: int = STATE


@inline
def even_row_stride(self: InPlaceWarp) -> int:
    """That of a source that can be sampled where it lies, else 0."""
    source = reader_at(self.source)
    if source.kernel != self.read or min(source.height, source.width) < 2:
        return 0
    memory, first = source.memory, row_address(source, 0)
    stride = row_address(source, 1) - first
    for y in range(source.height if memory.row_table else 0):
        if row_address(source, y) != first + y * stride:
            return 0
    suits = memory.channel_stride == 1 and memory.pixel_stride == (4 if memory.padded else self.channels)
    in_reach = stride >= source.width * memory.pixel_stride and (self.positions.down.high + 1) * stride < 2**30
    return stride if suits and in_reach else 0


@inline
def keep_taps_inside(axis: SourceAxis, size: int, taps: int) -> int:
    """Gives the source's first place."""
    axis.low += taps - 1
    axis.high = axis.low + size - taps
    return int(axis.low)


@inline
def prepare(self: InPlaceWarp, row_stride: int) -> None:
    positions, source = self.positions, reader_at(self.source)
    stride, taps = source.memory.pixel_stride, 1 if positions.nearest else 2
    left = keep_taps_inside(positions.across, source.width, taps)
    top = keep_taps_inside(positions.down, source.height, taps)
    positions.pixel_stride, positions.cell_pitch = stride, row_stride
    positions.first_cell = top * row_stride + left * stride
    for c in range(self.channels):
        self.fill_cell |= self.fill[c] << 8 * c
    self.ahead = distance_ahead(self, stride)
    allocate_positions(self)


@inline
def pair_picks(stride: int, lead: int) -> Vector:
    """What makes two cells of eight bytes: `lead` that are spare, and then two pixels."""
    places = iota(np.uint8, REGISTER)
    return (places & 8) + (lead + (places >> 2 & 1) * stride + (places & 3) & 7)


@inline
def moved_back(first: Vector, second: Vector, steps: Vector, fill: Vector) -> tuple[Vector, Vector]:
    """The two cells that lie `steps` after these."""
    before, after = where(steps == -1, first, fill), where(steps == 1, second, fill)
    return where(steps == 0, first, after), where(steps == 0, second, before)


@inline
def fetch_later_taps(later: Pointer, offsets: Pointer) -> None:
    """For every fourth pixel. Rows take turns, so that few cache lines are missed."""
    prefetch(later, offsets[0])
    if LANES > 4:
        prefetch(later, offsets[4])
    if LANES > 8:
        prefetch(later, offsets[8])
        prefetch(later, offsets[12])


@inline
def blend_row(self: InPlaceWarp, pixels: Pointer, lines: Pointer, y: int, channels: int) -> None:
    positions, pitch, fill = self.positions, self.pitch, splat(self.fill_cell, np.int32, LANES)
    stride, offsets = positions.pixel_stride, positions.indices
    acrosses, downs = pointer(positions.fractions_across, np.float32), pointer(positions.fractions_down, np.float32)
    lead = 8 - 2 * stride  # the spare bytes of a load lie after an upper pair, and before a lower one
    below, upper, lower = pixels + (positions.cell_pitch - lead), pair_picks(stride, 0), pair_picks(stride, lead)
    later, watched = pixels + self.ahead, offsets + (y & 3)
    for x in range(positions.start, positions.stop, LANES):
        across, down = load(acrosses, x, LANES), load(downs, x, LANES)
        fetch_later_taps(later, watched + x)
        (a, b), (c, d) = gather_word_pairs(pixels, offsets + x, upper), gather_word_pairs(below, offsets + x, lower)
        if any_lane(max(view(across, np.uint32), view(down, np.uint32)) >= _ONE):
            across, down = min(max(across, -2), 2), min(max(down, -2), 2)
            columns, rows = math.floor(across), math.floor(down)
            (a, b), (c, d) = moved_back(a, b, columns, fill), moved_back(c, d, columns, fill)
            (a, c), (b, d) = moved_back(a, c, rows, fill), moved_back(b, d, rows, fill)
            across, down = across - columns, down - rows
        store_levels(lines + x, pitch, channels, blended_levels(a, b, c, d, across, down, channels))


@inline
def pick_row(self: InPlaceWarp, pixels: Pointer, lines: Pointer, y: int) -> None:
    positions, pitch, channels, fill = self.positions, self.pitch, self.channels, self.fill_cell
    offsets, first, lead = positions.indices, positions.first_cell, 8 * (4 - positions.pixel_stride)
    acrosses, downs = pointer(positions.fractions_across, np.float32), pointer(positions.fractions_down, np.float32)
    later, watched = pixels + self.ahead, offsets + (y & 3)
    for x in range(positions.start, positions.stop, LANES):
        fetch_later_taps(later, watched + x)
        cells = gather_words(pixels, offsets + x, LANES)
        cells = where(load(offsets, x, LANES) == first, cells, cells >> lead)  # only the first has no byte before it
        inside = (load(acrosses, x, LANES) == 0) & (load(downs, x, LANES) == 0)
        store_levels(lines + x, pitch, channels, levels_of(where(inside, cells, fill)))


@stage
def warp_in_place(self: InPlaceWarp, y: int, count: int) -> int:
    """Three or four channels, and a constant border."""
    positions = self.positions
    if not self.prepared:
        row_stride = even_row_stride(self)
        if row_stride:
            self.prepared = 1
            prepare(self, row_stride)
    if not positions.pixel_stride:
        return call_address(self.general, self, y, count)
    pixels = pointer(row_address(reader_at(self.source), 0) - positions.first_cell, np.uint8)
    for r in range(0 if out_of_memory(self) else count):
        call_address(self.locate, positions, y + r, self.width)
        lines = filled_ends(self, r)
        if positions.nearest:
            pick_row(self, pixels, lines, y + r)
        elif self.channels == 3:
            blend_row(self, pixels, lines, y + r, 3)
        else:
            blend_row(self, pixels, lines, y + r, 4)
    return self.strip
