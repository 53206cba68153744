"""The two ends of a job: reading and writing pixels in the caller's memory, with any strides.

This memory is not ours, so no byte outside the given rows is touched. A row's last vector overlaps the one before it;
a row shorter than a vector is masked or copied.
"""

from typing import Any

import numpy as np

from ..core.arithmetic.values import rescaled
from .stage import NIBBLE, UPCOMING, Stage, fetch_pieces, in_place_stage, job_at, pull, stage
from .target import REGISTER
from .toolchain.compiler import inline
from .toolchain.instructions import load_four, load_three, store_three
from .toolchain.pointers import (
    STREAM_ALIGNMENT,
    Pointer,
    address_of,
    copy,
    load,
    load_at_most,
    on_stack,
    pointer,
    prefetch,
    store,
    store_at_most,
    stream,
)
from .toolchain.records import STATE, STATIC, Float32s, Record, record_at
from .toolchain.vectors import Vector, convert, interleave, iota, splat

_FOUR_REGISTERS = 4 * REGISTER
_PATIENCE = 16
"""A reader that has announced rows this often, with no stage fetching them, fetches them itself from then on."""
_SHORT_TURN = 6144
"""Reads and writes overlap in the memory system only if they take turns after no more bytes than this."""


class Strides(Record):
    """Where pixels lie. Strides are in bytes."""

    origin: int
    row_table: int
    """If not 0, the address of each row is read from here, and `origin` counts from it."""
    image_offsets: int
    """If not 0, a table with the offset of each image of the batch."""
    channel_stride: int
    row_stride: int
    pixel_stride: int
    padded: int
    """Whether each pixel of several channels has four samples that may be touched, as in Pillow."""


class Transfer(Stage):
    item: Any = STATIC
    lanes: int = STATIC
    bytes_per_item: int = STATIC
    memory: Strides
    latest: int = STATE
    """The first row of the last request, which tells a reader whether it is going upwards."""


reader_at = record_at(Transfer)


class Write(Transfer):
    by_rows: int
    """Whether the stages before lose nothing by making one row at a time."""


class ScaledWrite(Stage):
    memory: Strides
    gain: float
    second_gain: float
    normalization: Float32s
    """The mean and the inverse deviation of each channel in turn."""
    exceeds_cache: int
    """If so, aligned rows are written past the caches, which spares reading what they replace."""


@inline
def row_of(memory: Strides, job: int, y: int) -> int:
    address = memory.origin + (pointer(memory.row_table, np.int64)[y] if memory.row_table else y * memory.row_stride)
    if memory.image_offsets:
        address += pointer(memory.image_offsets, np.int64)[job_at(job).image]
    return int(address)


@inline
def row_address(self: Any, y: int) -> int:
    return row_of(self.memory, self.job, y)


@inline
def distance_ahead(self: Transfer, y: int, count: int) -> int:
    """From row `y` to the one that takes its place in the next strip, in bytes."""
    return row_address(self, max(min(y + count, self.height - 1), 0)) - row_address(self, y)


@inline
def prefetch_registers(place: Pointer, ahead: int, count: int) -> None:
    """`count` is 3 or 4."""
    start = pointer(place, np.uint8) + ahead
    prefetch(start, 0)
    prefetch(start, REGISTER)
    prefetch(start, 2 * REGISTER)
    if count == 4:
        prefetch(start, 3 * REGISTER)


@inline
def samples_per_pixel(self: Transfer) -> int:
    """1 for planar rows, 3 or 4 for interleaved ones that vectors can take apart, else 0."""
    size, stride = self.bytes_per_item, self.memory.pixel_stride
    if stride == size:
        return 1
    if abs(self.memory.channel_stride) != size or not 3 <= self.channels <= 4:
        return 0
    return stride // size if stride == (4 if self.memory.padded else self.channels) * size else 0


@inline
def read_interleaved(self: Transfer, row: int, lines: Pointer, samples: int, ahead: int) -> None:
    width, pitch, lanes = self.width, self.pitch, self.lanes
    if self.memory.channel_stride < 0:  # such as BGR seen as RGB
        row, lines, pitch = row - (self.channels - 1) * self.bytes_per_item, lines + (self.channels - 1) * pitch, -pitch
    pixels, last = pointer(row, self.item), max(width - lanes, 0)
    if width < lanes:
        pixels = on_stack(self.item, _FOUR_REGISTERS)
        copy(pixels, pointer(row, self.item), samples * width)
    has_fourth = self.channels == 4
    for block in range(0, width, self.lanes):
        x = min(block, last)
        if ahead:
            prefetch_registers(pixels + samples * x, ahead, samples)
        if samples == 3:
            first, second, third = load_three(pixels, 3 * x, self.lanes)
        else:
            first, second, third, fourth = load_four(pixels, 4 * x, self.lanes)
            if has_fourth:
                store(lines, 3 * pitch + x, fourth)
        store(lines, x, first)
        store(lines, pitch + x, second)
        store(lines, 2 * pitch + x, third)


@inline
def announce_next_rows(self: Transfer, y: int, count: int, samples: int) -> None:
    job, size = job_at(self.job), self.width * self.memory.pixel_stride
    queue, queued = pointer(job.upcoming, np.int64), 0
    for r in range(max(y, 0), min(y + count, self.height)):
        row = row_address(self, r)
        for c in range(self.channels if samples == 1 else 1):
            start = row + c * self.memory.channel_stride
            pieces = min((size + (start & 63) + NIBBLE - 1) // NIBBLE, UPCOMING - 8 - queued)
            for piece in range(0, pieces, 8):
                store(queue, queued + piece, iota(np.int64, 8) * NIBBLE + ((start & -64) + piece * NIBBLE))
            queued += pieces
    job.fetched, job.announced = 0, queued


@stage
def read(self: Transfer, y: int, count: int) -> int:
    memory, width, samples = self.memory, self.width, samples_per_pixel(self)
    last, stride = max(width - self.lanes, 0), memory.pixel_stride
    step, self.latest = -count if y == self.latest - count else count, y
    if job_at(self.job).fetched:  # `prepared` counts announcements until one is answered
        self.prepared = -1
    for r in range(count):
        row, ahead = row_address(self, y + r), distance_ahead(self, y + r, step) if self.prepared > _PATIENCE else 0
        lines = pointer(self.strip, self.item) + r * self.channels * self.pitch
        if samples > 1:
            if samples == 3:  # a loop for each, with the number folded in
                read_interleaved(self, row, lines, 3, ahead)
            else:
                read_interleaved(self, row, lines, 4, ahead)
            continue
        for c in range(self.channels):
            start, line = row + c * memory.channel_stride, lines + c * self.pitch
            if samples == 1:
                for block in range(0, width, self.lanes):
                    x = min(block, last)
                    if ahead:
                        prefetch(pointer(start, np.uint8), ahead + x * self.bytes_per_item)
                    store(line, x, load_at_most(pointer(start, self.item), x, width, self.lanes))
            else:
                for x in range(width):
                    line[x] = pointer(start + x * stride, self.item)[0]
    if samples and self.prepared <= _PATIENCE:
        self.prepared += self.prepared >= 0
        announce_next_rows(self, y + step, count, samples)
    return self.strip


@inline
def write_interleaved(self: Transfer, lines: Pointer, row: Pointer, samples: int, ahead: int) -> None:
    width, pitch, last = self.width, self.pitch, max(self.width - self.lanes, 0)
    spare = on_stack(self.item, _FOUR_REGISTERS)
    pixels, has_fourth = spare if width < self.lanes else row, self.channels != 3
    step = 0 if self.channels == 2 else pitch  # Pillow stores grey and alpha as L, L, L, A
    alpha = (self.channels - 1) * pitch
    for block in range(0, width, self.lanes):
        x = min(block, last)
        prefetch_registers(pixels + samples * x, ahead, samples)
        first, second = load(lines, x, self.lanes), load(lines, step + x, self.lanes)
        third = load(lines, 2 * step + x, self.lanes)
        if samples == 3:
            store_three(pixels, 3 * x, first, second, third)
        else:
            fourth = load(lines, alpha + x, self.lanes) if has_fourth else splat(255, self.item, self.lanes)
            store(pixels, 4 * x, interleave(first, second, third, fourth))
    if width < self.lanes:
        copy(row, spare, samples * width)


@inline
def write_rows(self: Transfer, y: int, count: int) -> None:
    memory, width = self.memory, self.width
    samples = 4 if self.channels == 2 and memory.padded else samples_per_pixel(self)
    strip, last, stride = pull(self, y, count, self.item), max(width - self.lanes, 0), memory.pixel_stride
    for r in range(count):
        row, lines = row_address(self, y + r), strip + r * self.channels * self.pitch
        ahead = distance_ahead(self, y + r, count)
        if samples > 1 and memory.channel_stride > 0:
            write_interleaved(self, lines, pointer(row, self.item), samples, ahead)
            continue
        for c in range(self.channels):
            start, line = row + c * memory.channel_stride, lines + c * self.pitch
            if samples == 1:
                for block in range(0, width, self.lanes):
                    x = min(block, last)
                    prefetch(pointer(start, np.uint8), ahead + x * self.bytes_per_item)
                    store_at_most(pointer(start, self.item), x, width, load(line, x, self.lanes))
            else:
                for x in range(width):
                    pointer(start + x * stride, self.item)[0] = line[x]


@in_place_stage
def write(self: Write, y: int, count: int) -> int:
    step = 1 if self.by_rows and count * self.channels * self.width * self.bytes_per_item > _SHORT_TURN else count
    for top in range(y, y + count, step):
        write_rows(self, top, step)
    return 0


@inline
def scaled_at(line: Pointer, x: int, numbers: Any) -> Vector:
    return rescaled(convert(load(line, x, 16), np.float32), numbers[0], numbers[1], numbers[2], numbers[3])


@inline
def write_scaled_line(line: Pointer, out: Pointer, width: int, numbers: Any, ahead: int) -> None:
    """All but the ends fill whole cache lines. A store that misses waits as a load does, so the next row is fetched."""
    x, last = -(address_of(out) >> 2) & 15, max(width - 16, 0)
    if x or width < 16:
        store_at_most(out, 0, width, scaled_at(line, 0, numbers))
    while x < last:
        prefetch(pointer(out + x, np.uint8), ahead, 1)
        store(out, x, scaled_at(line, x, numbers))
        x += 16
    if width >= 16:
        store(out, last, scaled_at(line, last, numbers))


@inline
def write_scaled_rows(self: ScaledWrite, strip: Pointer, y: int, count: int, second_gain: float) -> None:
    width, pitch, channels, normalization = self.width, self.pitch, self.channels, self.normalization
    gain, plane, streams, last = self.gain, self.memory.channel_stride, self.exceeds_cache and width > 16, width - 16
    for r in range(count):
        row = row_address(self, y + r)
        fetch_pieces(job_at(self.job), 3 * channels)
        for c in range(channels):
            line, out = strip + (r * channels + c) * pitch, pointer(row + c * plane, np.float32)
            numbers = gain, second_gain, normalization[2 * c], normalization[2 * c + 1]
            if streams and (address_of(out) | 4 * width) % STREAM_ALIGNMENT == 0:
                for block in range(0, width, 16):
                    stream(out, min(block, last), scaled_at(line, min(block, last), numbers))
            else:
                write_scaled_line(line, out, width, numbers, self.memory.row_stride)


@in_place_stage
def write_scaled(self: ScaledWrite, y: int, count: int) -> int:
    """Levels to normalised planar float32, on their way out."""
    strip = pull(self, y, count, np.uint8)
    if self.second_gain == 1:  # a loop of its own, with one product fewer
        write_scaled_rows(self, strip, y, count, 1.0)
    else:
        write_scaled_rows(self, strip, y, count, self.second_gain)
    return 0
