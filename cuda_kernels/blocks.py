"""Depth to space and back, between planar images or channels-last ones, sixteen bytes to an access whatever the dtype.

Either way, `block` *lines* of one image hold the samples of one *joined* row of the other. In planes, the lines are the
same row of `block` deep channels. With channels last, they are the wide rows that one deep row becomes.

A *unit* is one chunk from each line, and so `block` chunks of the joined row. A tile is as many units as its threads
can hold, four rows high. Its bytes change places in shared memory, where they lie line after line.
"""

import numpy as np

from ..core.arithmetic import convert
from .tiles import View, find_pass
from .toolchain.kernel import NARROW_VARIANT, Launch, kernel
from .toolchain.language import (
    GLOBAL,
    PARAMETERS,
    SHARED,
    THREADS,
    WORD,
    Lanes,
    barrier,
    column_numbers,
    every,
    load,
    load_runs,
    quotient,
    row_numbers,
    spread,
    store,
    store_runs,
    thread,
)
from .toolchain.records import Record
from .transfers import image_address

CHUNK = 16
_HELD_ROW = CHUNK * THREADS


class Trade(Record):
    lines: View
    """Its `pixel_stride` leads from one line to the next."""
    joined: View
    joins: int
    """Whether the lines are the source."""
    block: int
    phases: int
    """How many joined rows a channel has for each deep row. They lie `joined.pixel_stride` apart."""
    phase_stride: int
    """From the lines of one of those to the lines of the next."""
    height: int
    """The height of the deep image, which is the one with more channels."""
    chunks: int
    """How many chunks a line has."""
    units: int
    """How many units a tile has."""
    tiles: int
    """How many tiles one phase of a channel has."""
    places: int
    """Where each byte of the joined order is held: uint16, by the byte in its word, the thread and the word."""


def split(number: int, divisor: int) -> tuple[int, int]:
    whole = quotient(number, divisor)
    return whole, number - whole * divisor


def chunks_of(this: Trade, start: int, row_stride: int, unit_size: int, unit: int) -> tuple[Lanes, Lanes]:
    """The addresses of a thread's four chunks, and which of them are its to write."""
    band, x = split(unit, this.chunks)
    ys = row_numbers() + 4 * band
    wanted = (ys < this.height) & (thread() < this.units * this.block)
    return min(ys, this.height - 1) * row_stride + (start + x * unit_size), wanted


def read_chunks(addresses: Lanes) -> Lanes:
    if every(addresses & CHUNK - 1 == 0):
        return load_runs(GLOBAL, addresses, WORD, WORD)
    words = spread(convert(0, WORD))
    for byte in range(4):
        words = words << 8 | load(GLOBAL, addresses + (3 - byte) + 4 * column_numbers(), np.uint8, WORD)
    return words


def write_chunks(addresses: Lanes, words: Lanes, wanted: Lanes) -> None:
    if every(addresses & CHUNK - 1 == 0):
        store_runs(GLOBAL, addresses, WORD, words, wanted)
        return
    for byte in range(4):
        store(GLOBAL, addresses + byte + 4 * column_numbers(), np.uint8, words >> 8 * byte, wanted)


def held_places(launch: Launch, this: Trade, byte: int) -> Lanes:
    entry = convert(launch.parameters + this.places + 8 * (byte * THREADS + thread()), np.int64)
    return load_runs(PARAMETERS, entry, np.uint16, np.int64) + row_numbers() * _HELD_ROW


@kernel(shared_words=_HELD_ROW, residents=6, variants=(NARROW_VARIANT,))
def trade_blocks(launch: Launch) -> None:
    address, index = find_pass(launch)
    this = Trade(address)
    lines, joined, block = this.lines, this.joined, this.block
    index, phase = split(index, this.phases)
    plane, tile = split(index, this.tiles)
    image, channel = split(plane, joined.last_channel + 1)

    line, unit = split(thread(), this.units)
    start = image_address(launch, lines, image) + channel * lines.channel_stride + phase * this.phase_stride
    start += min(line, block - 1) * lines.pixel_stride
    in_lines, lines_wanted = chunks_of(this, start, lines.row_stride, CHUNK, tile * this.units + unit)

    unit, part = split(thread(), block)
    start = image_address(launch, joined, image) + channel * joined.channel_stride + phase * joined.pixel_stride
    start += part * CHUNK
    in_joined, joined_wanted = chunks_of(this, start, joined.row_stride, block * CHUNK, tile * this.units + unit)

    own = row_numbers() * _HELD_ROW + CHUNK * thread()
    if this.joins:
        store_runs(SHARED, own, WORD, read_chunks(in_lines), True)
        barrier()
        words = spread(convert(0, WORD))
        for byte in range(4):
            words = words << 8 | load(SHARED, held_places(launch, this, 3 - byte), np.uint8, WORD)
        write_chunks(in_joined, words, joined_wanted)
    else:
        words = read_chunks(in_joined)
        for byte in range(4):
            store(SHARED, held_places(launch, this, byte), np.uint8, words >> 8 * byte, True)
        barrier()
        write_chunks(in_lines, load_runs(SHARED, own, WORD, WORD), lines_wanted)
