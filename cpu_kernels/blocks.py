"""The stages that trade channels for pixels: one pixel of a *deep* image is a square block of a *wide* one."""

import itertools
from typing import Any

import numpy as np

from ..core.arithmetic import where
from ..core.arithmetic.blocks import deep_channel
from .stage import Stage, image_name, in_place_stage, job_at, pull, source_of, stage
from .strided import Strides, row_of
from .target import REGISTER
from .toolchain.compiler import inline
from .toolchain.instructions import NO_BYTE, load_four, load_three, rearranged_by_sixteen, store_three, stream_three
from .toolchain.operations import Value, operation
from .toolchain.pointers import (
    STREAM_ALIGNMENT,
    Pointer,
    address_of,
    advance,
    load,
    on_stack,
    pointer,
    prefetch,
    store,
    stream,
)
from .toolchain.records import STATE, STATIC, Bytes
from .toolchain.vectors import Vector, every, interleave, join, part, view

LARGEST_TUNED = 4
PIECE = 16
"""The bytes that one shuffle chooses from."""
_PIECES = REGISTER // PIECE
_AHEAD = 1024
_SOURCES_SIZE = 8 * LARGEST_TUNED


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
    group: int
    """If not 0, the channels are last, and this many deep pixels move at once by `picks`."""
    picks: Bytes


def piece_picks(deep_byte_of: np.ndarray, to_space: bool) -> np.ndarray:
    """For each piece of a group of the result, and each piece of the source: the bytes to take, in a register.

    `deep_byte_of[row]` has the place among the group's deep bytes of each of its wide ones in that row of the block.
    """
    block, run = deep_byte_of.shape
    picks = np.full((block, block, PIECE), NO_BYTE, np.uint8)
    for piece in range(block):
        start = min(PIECE * piece, deep_byte_of.size - PIECE)
        for row, wide_byte in np.ndindex(block, run):
            deep_byte = deep_byte_of[row, wide_byte] - start
            if 0 <= deep_byte < PIECE and to_space:
                picks[row, piece, wide_byte] = deep_byte
            elif 0 <= deep_byte < PIECE:
                picks[piece, row, deep_byte] = wide_byte
    return np.tile(picks, _PIECES)


@inline
def _put(self: Blocks, line: Pointer, x: int, samples: Vector) -> None:
    if self.streams:
        stream(line, x, samples)
    else:
        store(line, x, samples)


@inline
def _weave(self: Blocks, deep: Pointer, step: int, wide: Pointer, ahead: int) -> None:
    """`block` planar lines, `step` items apart, into one."""
    block, width, last = self.block, self.deep_width, self.deep_width - self.lanes
    for start in range(0, width, self.lanes):
        x = min(start, last)
        a, b = load(deep, x, self.lanes), load(deep, step + x, self.lanes)
        prefetch(deep, x + ahead)
        prefetch(deep, step + x + ahead)
        for i in range(0 if self.streams else block):  # a store that misses the cache waits as a load does
            prefetch(wide, block * x + i * self.lanes + _AHEAD // self.bytes_per_item, 1)
        if block == 2:
            _put(self, wide, 2 * x, interleave(a, b))
            continue
        c = load(deep, 2 * step + x, self.lanes)
        prefetch(deep, 2 * step + x + ahead)
        if block == 3 and self.streams:
            stream_three(wide, 3 * x, a, b, c)
        elif block == 3:
            store_three(wide, 3 * x, a, b, c)
        else:
            prefetch(deep, 3 * step + x + ahead)
            _put(self, wide, 4 * x, interleave(a, b, c, load(deep, 3 * step + x, self.lanes)))


@inline
def _unweave(self: Blocks, deep: Pointer, step: int, wide: Pointer, ahead: int) -> None:
    block, width, last = self.block, self.deep_width, self.deep_width - self.lanes
    for start in range(0, width, self.lanes):
        x = min(start, last)
        for i in range(block):
            prefetch(wide, block * x + i * self.lanes + ahead)
            prefetch(deep, i * step + x + _AHEAD // self.bytes_per_item, 1)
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
def _move_samples(self: Blocks, deep: int, deep_stride: int, wide: int, wide_stride: int, start: int) -> None:
    """One channel of the deep pixels from `start` on."""
    if self.to_space:
        for x in range(start, self.deep_width):
            pointer(wide + x * wide_stride, self.item)[0] = pointer(deep + x * deep_stride, self.item)[0]
    else:
        for x in range(start, self.deep_width):
            pointer(deep + x * deep_stride, self.item)[0] = pointer(wide + x * wide_stride, self.item)[0]


@inline
def _channel(self: Blocks, channel: int, row: int, column: int) -> int:
    return deep_channel(channel, row, column, self.block, self.channel_step, self.place_step)


@inline
def _move_line(self: Blocks, deep: int, step: int, wide: int, ahead: int) -> None:
    """A wide line, and `block` planar deep ones that are `step` bytes apart. The source's next is `ahead` bytes on."""
    size = self.bytes_per_item
    if self.block > LARGEST_TUNED or self.deep_width < self.lanes:
        for column in range(self.block):
            _move_samples(self, deep + column * step, size, wide + column * size, self.block * size, 0)
    elif self.to_space:
        _weave(self, pointer(deep, self.item), step // size, pointer(wide, self.item), ahead // size)
    else:
        _unweave(self, pointer(deep, self.item), step // size, pointer(wide, self.item), ahead // size)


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


@operation
def _load_pieces(start: Value, step: Value) -> Value:
    places = itertools.accumulate([step] * (_PIECES - 1), advance, initial=start)
    return join(*(load(place, 0, PIECE) for place in places))


@operation
def _store_pieces(start: Value, step: Value, pieces: Value) -> None:
    """In order, since each may overrun into the next."""
    for index, place in enumerate(itertools.accumulate([step] * (_PIECES - 1), advance, initial=start)):
        store(place, 0, part(pieces, index, _PIECES))


@inline
def _with_picked(result: Vector, source: Pointer, step: int, picks: Vector) -> Vector:
    return where(view(picks, np.int8) < 0, result, rearranged_by_sixteen(_load_pieces(source, step), picks))


@inline
def _gather_pieces(self: BlocksOfMemory, index: int, sources: Pointer, result: int, groups: int) -> None:
    """Piece `index` of each group of the result, from a piece of the group at each of `sources`."""
    block, wide_step = self.block, self.group * self.block * self.wide.pixel_stride
    step, result_step = (block * wide_step, wide_step) if self.to_space else (wide_step, block * wide_step)
    table, out = self.picks + index * block * REGISTER, pointer(result, np.uint8)
    first, second = pointer(sources[0], np.uint8), pointer(sources[1], np.uint8)
    third, fourth = pointer(sources[min(2, block - 1)], np.uint8), pointer(sources[block - 1], np.uint8)
    a, b = load(table, 0, REGISTER), load(table, REGISTER, REGISTER)
    c, d = load(table, min(2, block - 1) * REGISTER, REGISTER), load(table, (block - 1) * REGISTER, REGISTER)
    for group in range(0, groups, _PIECES):
        at = group * step
        prefetch(out, group * result_step + _AHEAD)
        prefetch(first, at + _AHEAD)
        pieces = _with_picked(rearranged_by_sixteen(_load_pieces(first + at, step), a), second + at, step, b)
        if block > 2:
            pieces = _with_picked(pieces, third + at, step, c)
        if block > 3:
            pieces = _with_picked(pieces, fourth + at, step, d)
        _store_pieces(out + group * result_step, result_step, pieces)


@inline
def _move_groups(self: BlocksOfMemory, y: int) -> int:
    """As many deep pixels of a row of the result as whole registers reach. Gives their number."""
    block, run = self.block, self.block * self.wide.pixel_stride
    groups = max((self.deep_width * run - PIECE) // (self.group * run) + 1, 0) // _PIECES * _PIECES
    sources, last = on_stack(np.int64, _SOURCES_SIZE), self.group * run * block - PIECE
    deep = row_of(self.deep, self.job, y // block if self.to_space else y)
    for i in range(block):
        sources[i] = deep + min(i * PIECE, last) if self.to_space else row_of(self.wide, self.job, y * block + i)
    for i in range(1 if self.to_space else (last - 1) // PIECE + 2):
        index = y % block if self.to_space else i
        result = row_of(self.wide, self.job, y) if self.to_space else deep + min(i * PIECE, last)
        _gather_pieces(self, index, sources, result, groups)
    return groups * self.group


@inline
def _move_interleaved(self: BlocksOfMemory, y: int) -> None:
    """A row of the result."""
    deep, wide, block, rows = self.deep, self.wide, self.block, 1 if self.to_space else self.block
    done = _move_groups(self, y) if self.group else 0
    for wide_y in range(y * rows, (y + 1) * rows):
        deep_row, wide_row = row_of(deep, self.job, wide_y // block), row_of(wide, self.job, wide_y)
        for column in range(block):
            for c in range(self.wide_channels):
                deep_sample = deep_row + _channel(self, c, wide_y % block, column) * self.bytes_per_item
                wide_sample = wide_row + column * wide.pixel_stride + c * self.bytes_per_item
                _move_samples(self, deep_sample, deep.pixel_stride, wide_sample, block * wide.pixel_stride, done)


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
    for line in range(y * lines, (y + count) * lines):
        plane, r = (line // height, line % height) if by_planes else (line % lines, line // lines)
        c, wide_y = plane // rows, r * rows + plane % rows
        first = row_of(deep, self.job, wide_y // block) + _channel(self, c, wide_y % block, 0) * deep.channel_stride
        _move_line(self, first, step, row_of(wide, self.job, wide_y) + c * wide.channel_stride, ahead)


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
