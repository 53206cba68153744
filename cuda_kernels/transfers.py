"""Reading and writing a thread's samples, as words. Four neighbours move in one instruction where they are aligned."""

import numpy as np

from ..core.arithmetic import convert, view
from .tiles import Pass, Spot, Tile, View, integer_at, own_place, resolved
from .toolchain.kernel import Launch
from .toolchain.language import (
    GLOBAL,
    PARAMETERS,
    REAL,
    SIGNED,
    WIDE,
    WORD,
    Lanes,
    column,
    column_numbers,
    every,
    load,
    load_runs,
    row_numbers,
    scalar,
    shuffled,
    store,
    store_runs,
)


def image_address(launch: Launch, memory: View, image: int) -> int:
    offset = integer_at(launch, memory.images + 8 * image, np.int64) if memory.images else image * memory.image_stride
    return resolved(launch, memory.origin) + offset


def planes_of(launch: Launch, memory: View, spot: Spot) -> Lanes:
    """Where the spot's channels begin, in a view that has strides for them."""
    return image_address(launch, memory, spot.image) + min(spot.channels, memory.last_channel) * memory.channel_stride


def gather(addresses: Lanes, itemsize: int) -> Lanes:
    if itemsize == 1:
        return load(GLOBAL, addresses, np.uint8, WORD)
    if itemsize == 2:
        return load(GLOBAL, addresses, np.uint16, WORD)
    if WIDE and itemsize == 4:
        return load(GLOBAL, addresses, np.uint32, WORD)
    return load(GLOBAL, addresses, WORD, WORD)


def gather_runs(addresses: Lanes, itemsize: int) -> Lanes:
    if itemsize == 1:
        return load_runs(GLOBAL, addresses, np.uint8, WORD)
    if itemsize == 2:
        return load_runs(GLOBAL, addresses, np.uint16, WORD)
    if WIDE and itemsize == 4:
        return load_runs(GLOBAL, addresses, np.uint32, WORD)
    return load_runs(GLOBAL, addresses, WORD, WORD)


def as_reals(words: Lanes, itemsize: int) -> Lanes:
    """Of levels, or of the variant's floats."""
    return convert(view(words, SIGNED), REAL) if itemsize == 1 else view(words, REAL)


def gather_reals(addresses: Lanes, itemsize: int) -> Lanes:
    """As `as_reals` of `gather`."""
    return load(GLOBAL, addresses, np.uint8, REAL) if itemsize == 1 else load(GLOBAL, addresses, REAL, REAL)


def offsets_of(launch: Launch, table: int, stride: int, indices: Lanes) -> Lanes:
    return load(PARAMETERS, launch.parameters + table + 8 * indices, np.int64, np.int64) if table else indices * stride


def direction_of(columns: Lanes, size: int) -> int:
    """1 if those four offsets are of neighbouring samples of that size, -1 if they are in reverse, and else 0."""
    apart = columns - column(columns, 0)
    return 1 if every(apart == column_numbers() * size) else -1 if every(apart == column_numbers() * -size) else 0


def read_lines(lines: Lanes, columns: Lanes, size: int, direction: int) -> Lanes:
    """The samples at four offsets from each of four addresses. `direction` is `direction_of` the offsets."""
    runs = lines + min(column(columns, 0), column(columns, 3))
    if direction and every(runs & 4 * size - 1 == 0):
        words = gather_runs(runs, size)
        return words if direction > 0 else shuffled(words, "32107654ba98fedc")
    return gather(lines + columns, size)


def read(launch: Launch, memory: View, spot: Spot) -> Lanes:
    down = offsets_of(launch, memory.rows, memory.row_stride, convert(spot.y, np.int64))
    planes = offsets_of(launch, memory.channels, memory.channel_stride, min(spot.channels, memory.last_channel))
    lines = image_address(launch, memory, spot.image) + down + planes
    columns, size = offsets_of(launch, memory.columns, memory.pixel_stride, spot.xs), memory.itemsize
    return read_lines(lines, columns, size, direction_of(columns, size))


def scatter(addresses: Lanes, itemsize: int, words: Lanes, wanted: Lanes) -> None:
    if itemsize == 1:
        store(GLOBAL, addresses, np.uint8, words, wanted)
    elif itemsize == 2:
        store(GLOBAL, addresses, np.uint16, words, wanted)
    elif WIDE and itemsize == 4:
        store(GLOBAL, addresses, np.uint32, words, wanted)
    else:
        store(GLOBAL, addresses, WORD, words, wanted)


def scatter_runs(addresses: Lanes, itemsize: int, words: Lanes, wanted: Lanes) -> None:
    if itemsize == 1:
        store_runs(GLOBAL, addresses, np.uint8, words, wanted)
    elif itemsize == 2:
        store_runs(GLOBAL, addresses, np.uint16, words, wanted)
    elif WIDE and itemsize == 4:
        store_runs(GLOBAL, addresses, np.uint32, words, wanted)
    else:
        store_runs(GLOBAL, addresses, WORD, words, wanted)


def write(launch: Launch, this: Pass, tile: Tile, words: Lanes) -> None:
    """For a thread that is not idle. A target has strides for all axes but that of the images."""
    (y, x), image, channel, memory = own_place(this, tile), tile.image, tile.channel, this.target
    size, count = memory.itemsize, memory.last_channel + 1
    start = image_address(launch, memory, image) + y * memory.row_stride + x * memory.pixel_stride
    lines, wanted = start + (row_numbers() + channel) * memory.channel_stride, row_numbers() + channel < count
    interleaved = 3 <= count <= 4 and memory.channel_stride == size and memory.pixel_stride == count * size
    runs = start + row_numbers() * (4 * size) if interleaved else lines
    whole = x + 4 <= this.width and (interleaved or memory.pixel_stride == size)
    if whole and scalar(runs | memory.channel_stride * (count > 1 and not interleaved)) & 4 * size - 1 == 0:
        if interleaved:
            words = shuffled(words, "04815926a37bcdef") if count == 3 else shuffled(words, "048c159d26ae37bf")
        scatter_runs(runs, size, words, wanted)
    else:
        xs = column_numbers()
        scatter(lines + xs * memory.pixel_stride, size, words, wanted & (xs + x < this.width))
