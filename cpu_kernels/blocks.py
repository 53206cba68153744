"""The stages that trade channels for pixels: one pixel of a *deep* image is a square block of a *wide* one."""

from typing import Any

import numpy as np

from ..core.arithmetic.blocks import deep_channel
from .block_groups import MOST_PIECES, PLACES_SIZE, Groups
from .stage import Stage, image_name, in_place_stage, job_at, pull, source_of, stage
from .strided import Strides, row_of
from .target import REGISTER
from .toolchain.compiler import inline
from .toolchain.instructions import WINDOW, WINDOWS, load_four, load_three, store_three, stream_three
from .toolchain.pointers import (
    STREAM_ALIGNMENT,
    Pointer,
    address_of,
    call_address,
    copy,
    load,
    on_stack,
    pointer,
    prefetch,
    store,
    stream,
)
from .toolchain.records import STATE, STATIC
from .toolchain.vectors import Vector, every, interleave, join

LARGEST_TUNED = 4
_AHEAD, _LINE = 2048, 64
_SPARE_ROW = 2 * REGISTER
"""The pixels that whole pieces leave take at most a register of a wide row. Another is for overruns."""
_SPARE_SIZE = 2 * MOST_PIECES * _SPARE_ROW


class Blocks(Stage):
    item: Any = STATIC
    lanes: int = STATIC
    bytes_per_item: int = STATIC
    to_space: int
    block: int
    channel_step: int
    place_step: int
    """As in `deep_channel`."""
    wide_channels: int
    deep_width: int
    streams: int = STATE
    """Whether the wide lines are written past the caches. Several deep ones at once would gain nothing by that."""


class BlocksOfStrips(Blocks):
    deep_row: int = STATE
    held: int = STATE
    """The number of the row at `deep_row`, counted on from its image's name."""


class BlocksOfMemory(Blocks):
    """Both images are planar, or both have their channels last without gaps."""

    deep: Strides
    wide: Strides
    exceeds_cache: int
    shuffle_groups: int
    """The address of that kernel, if the channels are last and it can move them."""
    groups: Groups


@inline
def _put(streams: int, line: Pointer, x: int, samples: Vector) -> None:
    if streams:
        stream(line, x, samples)
    else:
        store(line, x, samples)


@inline
def _ask_for(block: int, x: int, lines: Pointer, step: int) -> None:
    """Prefetch at `x` in `block` lines that are `step` items apart. A store that misses waits as a load does."""
    prefetch(lines, x)
    prefetch(lines, step + x)
    if block > 2:
        prefetch(lines, 2 * step + x)
    if block > 3:
        prefetch(lines, 3 * step + x)


@inline
def _weave(self: Blocks, block: int, streams: int, deep: Pointer, step: int, wide: Pointer, ahead: int) -> None:
    """`block` planar lines, `step` items apart, into one."""
    width, last, line = self.deep_width, self.deep_width - self.lanes, _LINE // self.bytes_per_item
    for start in range(0, width, self.lanes):
        x = min(start, last)
        if start % line == 0:
            _ask_for(block, x + ahead, deep, step)
            if not streams:
                _ask_for(block, block * x + _AHEAD // self.bytes_per_item, wide, line)
        a, b = load(deep, x, self.lanes), load(deep, step + x, self.lanes)
        if block == 2:
            _put(streams, wide, 2 * x, interleave(a, b))
            continue
        c = load(deep, 2 * step + x, self.lanes)
        if block == 3 and streams:
            stream_three(wide, 3 * x, a, b, c)
        elif block == 3:
            store_three(wide, 3 * x, a, b, c)
        else:
            _put(streams, wide, 4 * x, interleave(a, b, c, load(deep, 3 * step + x, self.lanes)))


@inline
def _unweave(self: Blocks, block: int, deep: Pointer, step: int, wide: Pointer, ahead: int) -> None:
    width, last, line = self.deep_width, self.deep_width - self.lanes, _LINE // self.bytes_per_item
    for start in range(0, width, self.lanes):
        x = min(start, last)
        if start % line == 0:
            _ask_for(block, block * x + ahead, wide, line)
            _ask_for(block, x + _AHEAD // self.bytes_per_item, deep, step)
        if block == 2:
            both = join(load(wide, 2 * x, self.lanes), load(wide, 2 * x + self.lanes, self.lanes))
            a, b = every(both, 0, 2), every(both, 1, 2)
        elif block == 3:
            a, b, c = load_three(wide, 3 * x, self.lanes)
            store(deep, 2 * step + x, c)
        else:
            a, b, c, d = load_four(wide, 4 * x, self.lanes)
            store(deep, 2 * step + x, c)
            store(deep, 3 * step + x, d)
        store(deep, x, a)
        store(deep, step + x, b)


@inline
def _move_samples(self: Blocks, deep: int, deep_stride: int, wide: int, wide_stride: int) -> None:
    """One channel of the deep pixels."""
    if self.to_space:
        for x in range(self.deep_width):
            pointer(wide + x * wide_stride, self.item)[0] = pointer(deep + x * deep_stride, self.item)[0]
    else:
        for x in range(self.deep_width):
            pointer(deep + x * deep_stride, self.item)[0] = pointer(wide + x * wide_stride, self.item)[0]


@inline
def _channel(self: Blocks, channel: int, row: int, column: int) -> int:
    return deep_channel(channel, row, column, self.block, self.channel_step, self.place_step)


@inline
def _move_vectors(self: Blocks, block: int, deep: Pointer, step: int, wide: Pointer, ahead: int) -> None:
    if not self.to_space:
        _unweave(self, block, deep, step, wide, ahead)
    elif self.streams:
        _weave(self, block, 1, deep, step, wide, ahead)
    else:
        _weave(self, block, 0, deep, step, wide, ahead)


@inline
def _move_line(self: Blocks, deep: int, step: int, wide: int, ahead: int) -> None:
    """A wide line, and `block` planar deep ones that are `step` bytes apart. The source's next is `ahead` bytes on."""
    size, first, line = self.bytes_per_item, pointer(deep, self.item), pointer(wide, self.item)
    if self.block > LARGEST_TUNED or self.deep_width < self.lanes:
        for column in range(self.block):
            _move_samples(self, deep + column * step, size, wide + column * size, self.block * size)
    elif self.block == 2:  # each block gets loops of its own
        _move_vectors(self, 2, first, step // size, line, ahead // size)
    elif self.block == 3:
        _move_vectors(self, 3, first, step // size, line, ahead // size)
    else:
        _move_vectors(self, 4, first, step // size, line, ahead // size)


@stage
def rearrange_blocks(self: BlocksOfStrips, y: int, count: int) -> int:
    source, block = source_of(self), self.block
    plane, source_plane = self.pitch * self.bytes_per_item, source.pitch * self.bytes_per_item
    for r in range(count):
        lines = self.strip + r * self.channels * plane
        for turn in range(1 if self.to_space else block):
            if self.to_space:
                number = image_name(self) * source.height + (y + r) // block
                if self.held != number:
                    self.held, self.deep_row = number, address_of(pull(self, (y + r) // block, 1, self.item))
                row, deep, deep_plane, wide, wide_plane = (y + r) % block, self.deep_row, source_plane, lines, plane
            else:
                wide = address_of(pull(self, (y + r) * block + turn, 1, self.item))
                row, deep, deep_plane, wide_plane = turn, lines, plane, source_plane
            for c in range(self.wide_channels):
                first = deep + _channel(self, c, row, 0) * deep_plane
                _move_line(self, first, self.place_step * deep_plane, wide + c * wide_plane, 0)
    return self.strip


@inline
def _shuffle_rows(self: BlocksOfMemory, deep_row: int, wide_rows: Pointer, width: int) -> int:
    """Of `width` deep pixels, as many as whole pieces reach. Gives their number."""
    block, size = self.block, self.groups.size * self.deep.pixel_stride
    places, pieces = on_stack(np.int64, PLACES_SIZE), (size - 1) // WINDOW + 1
    deep, wide = (places, places + pieces) if self.to_space else (places + block, places)
    for i in range(pieces):
        deep[i] = deep_row + min(i * WINDOW, size - WINDOW)
    for i in range(block):
        wide[i] = wide_rows[i]
    return int(call_address(self.shuffle_groups, self.groups, places, width))


@inline
def _move_groups(self: BlocksOfMemory, y: int) -> None:
    """That row of the deep image. Its last pixels, whose pieces would overrun it, are shuffled in a copy."""
    block, run, deep_row = self.block, self.block * self.wide.pixel_stride, row_of(self.deep, self.job, y)
    rows, spare_rows = on_stack(np.int64, PLACES_SIZE), on_stack(np.int64, PLACES_SIZE)
    spare = on_stack(np.uint8, _SPARE_SIZE)
    for i in range(block):
        rows[i] = row_of(self.wide, self.job, y * block + i)
        spare_rows[i] = address_of(spare) + (block + i) * _SPARE_ROW
    done = _shuffle_rows(self, deep_row, rows, self.deep_width)
    left, deep_end = self.deep_width - done, pointer(deep_row + done * block * run, np.uint8)
    if not left:
        return
    if self.to_space:
        copy(spare, deep_end, left * block * run)
    for i in range(0 if self.to_space else block):
        copy(pointer(spare_rows[i], np.uint8), pointer(rows[i] + done * run, np.uint8), left * run)
    _shuffle_rows(self, address_of(spare), spare_rows, left + WINDOWS * self.groups.size)
    for i in range(block if self.to_space else 0):
        copy(pointer(rows[i] + done * run, np.uint8), pointer(spare_rows[i], np.uint8), left * run)
    if not self.to_space:
        copy(deep_end, spare, left * block * run)


@inline
def _move_interleaved(self: BlocksOfMemory, y: int) -> None:
    """A row of the result. Unless a later stage needs the rows in turn, a block's first wide row brings the rest."""
    deep, wide, block = self.deep, self.wide, self.block
    top, rows = (y, 1) if self.to_space else (y * block, block)
    if self.shuffle_groups and job_at(self.job).last == address_of(self):
        if top % block == 0:
            _move_groups(self, top // block)
        return
    for wide_y in range(top, top + rows):
        deep_row, wide_row = row_of(deep, self.job, wide_y // block), row_of(wide, self.job, wide_y)
        row = wide_y % block
        for column in range(block):
            for c in range(self.wide_channels):
                deep_sample = deep_row + _channel(self, c, row, column) * self.bytes_per_item
                wide_sample = wide_row + column * wide.pixel_stride + c * self.bytes_per_item
                _move_samples(self, deep_sample, deep.pixel_stride, wide_sample, block * wide.pixel_stride)


@inline
def _move_planar(self: BlocksOfMemory, y: int, count: int) -> None:
    """As many wide lines as those rows of the result have.

    Memory is much quicker along a few planes than across all. So unless a later stage needs the rows themselves, the
    lines are numbered along the result's planes.
    """
    deep, wide, block, height = self.deep, self.wide, self.block, self.height
    rows = 1 if self.to_space else block
    lines, by_planes = self.wide_channels * rows, job_at(self.job).last == address_of(self)
    step = self.place_step * deep.channel_stride
    ahead = deep.row_stride if self.to_space else block * wide.row_stride
    line, stop = y * lines, (y + count) * lines
    while line < stop:
        plane, top = (line // height, line % height) if by_planes else (line % lines, line // lines)
        c, wide_y, turns = plane // rows, top * rows + plane % rows, min(stop - line, height - top) if by_planes else 1
        deep_y, row = wide_y // block, wide_y % block
        for _ in range(turns):  # without dividing again
            first = row_of(deep, self.job, deep_y) + _channel(self, c, row, 0) * deep.channel_stride
            _move_line(self, first, step, row_of(wide, self.job, deep_y * block + row) + c * wide.channel_stride, ahead)
            deep_y, row = (deep_y, row + rows) if row + rows < block else (deep_y + 1, row + rows - block)
        line += turns


@in_place_stage
def move_blocks(self: BlocksOfMemory, y: int, count: int) -> int:
    """A whole program, from memory to memory."""
    if self.deep.pixel_stride != self.bytes_per_item:
        for r in range(y, y + count):
            _move_interleaved(self, r)
        return 0
    # A plan may move the result to any address, so this is decided here.
    wide, size = self.wide, self.deep_width * self.bytes_per_item
    places = row_of(wide, self.job, 0) | wide.channel_stride | wide.row_stride | size
    self.streams = self.to_space and self.exceeds_cache and not wide.row_table and places % STREAM_ALIGNMENT == 0
    _move_planar(self, y, count)
    return 0
