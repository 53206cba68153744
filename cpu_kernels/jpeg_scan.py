"""Kernels over the Huffman-coded scan of a JPEG file: finding its end, and copying the part that a draft needs.

Stepping over codes, several to a look-up, is much quicker than decoding them.
"""

import numpy as np

from ..core.arithmetic import where
from .toolchain.compiler import inline
from .toolchain.kernel import Kernel
from .toolchain.pointers import Pointer, load, on_stack, pointer, store
from .toolchain.records import Bytes, Record, record_at
from .toolchain.vectors import iota, largest_lane, smallest_lane
from .toolchain.words import bit_length, load_big_endian, shifted_down, store_big_endian

_LANES = 64
SLACK = 1024
"""Bytes that may be touched after the end of either buffer of `thin_scan`: more than a block's codes can take."""
QUICK_BITS = 12
"""A Huffman table is 2 ** this many quick entries of 16 bits, and then an exact entry for any next 16 bits.

An exact entry is `symbol << 8 | length`, or 0 for no code. A quick DC entry is the same, or 0 for a longer code.
A quick AC entry is `coefficients << 8 | bits` for a run of codes with their values, plus `ENDS` if it ends the block.
"""
ENDS = 1 << 15
_EXACT, _TO_QUICK = 1 << QUICK_BITS, 64 - QUICK_BITS
_MOST_DC_BITS = 11


class Scan(Record):
    data: Bytes


@Kernel
def marker_after(self: Scan, start: int, size: int) -> int:
    """The code of the marker that ends the scan at `start`, or 0 if the file ends first."""
    data = self.data
    for block in range(start, size - 1, _LANES):
        if block + _LANES < size:
            codes = where(load(data, block, _LANES) == 255, load(data, block + 1, _LANES), 0)
            if largest_lane(codes) == 0:
                continue
        for place in range(block, min(block + _LANES, size - 1)):
            code = data[place + 1]
            # Stuffed zeros, fill bytes and restart markers belong to the scan.
            if data[place] == 255 and code != 0 and code != 255 and code & 0xF8 != 0xD0:
                return int(np.int64(code))
    return 0


class Block(Record):
    """One of the blocks that make up a unit of the scan."""

    component: int
    dc_table: int
    ac_table: int
    last_kept: int
    """A place in zigzag order."""
    end_code: int
    end_length: int


class Thinning(Record):
    data: Bytes
    size: int
    """Of the scan, with anything after it."""
    unstuffed: Bytes
    out: Bytes
    blocks: int
    block_count: int
    restart_interval: int
    units_across: int
    top: int
    bottom: int
    left: int
    right: int
    """The units to copy."""


block_at, _BLOCK_SIZE = record_at(Block), Block.packing.size


@inline
def _unstuff(data: Pointer, size: int, out: Pointer) -> int:
    """Copy the bytes without the zero after each 255, and count them."""
    place = count = 0
    while place < size - 1:
        if place + _LANES < size:
            vector = load(data, place, _LANES)
            store(out, count, vector)
            plain = int(np.int64(smallest_lane(where(vector == 255, iota(np.uint8, _LANES), _LANES - 1))))
            place, count = place + plain, count + plain
        out[count], count = data[place], count + 1
        place += 2 if data[place] == 255 and data[place + 1] == 0 else 1
    return count


@inline
def _bits_at(data: Pointer, place: int) -> int:
    """At least 57 bits, at the top of a word."""
    return int(load_big_endian(data, place >> 3) << (place & 7))


@inline
def _append(out: Pointer, place: int, bits: int, count: int) -> int:
    """Write the top 0 to 56 of `bits` at a place counted in bits, with zeros after them."""
    kept = bits & ~shifted_down(np.int64(-1), count)
    store_big_endian(out, place >> 3, np.int64(out[place >> 3]) << 56 | shifted_down(kept, place & 7))
    return place + count


@inline
def _read_dc(data: Pointer, place: int, table: Pointer) -> tuple[int, int]:
    """The difference from the block before, and the place after it, which is -1 for a bad code."""
    bits = _bits_at(data, place)
    entry = int(np.int64(table[shifted_down(bits, _TO_QUICK)]))
    if entry == 0:
        entry = int(np.int64(table[_EXACT + shifted_down(bits, 48)]))
    length, size = entry & 255, entry >> 8
    if length == 0 or size > _MOST_DC_BITS:
        return 0, -1
    value, ones = shifted_down(bits << length, 1) >> (63 - size), (1 << size) - 1
    return value if value > ones >> 1 else value - ones, place + length + size


@inline
def _skip_ac(data: Pointer, place: int, table: Pointer, last_kept: int) -> tuple[int, int]:
    """A place between codes that is past coefficient `last_kept`, and the block's end, which is -1 for a bad code."""
    cut, coefficient, bits = place, 1, _bits_at(data, place)
    index = shifted_down(bits, _TO_QUICK)
    while True:
        entry = int(np.int64(table[index]))
        count, after = entry & 63, coefficient + (entry >> 8)
        if after >= 64:
            if entry < ENDS or after >= 128 + 64:  # a long code, or a run that may reach into the next block
                entry = int(np.int64(table[_EXACT + shifted_down(bits, 48)]))
                if entry == 0:
                    return 0, -1
                zeros, size = entry >> 12, entry >> 8 & 15
                count, after = (entry & 255) + size, coefficient + zeros + 1 if size or zeros == 15 else 64
            if after >= 64:
                return place + count if coefficient <= last_kept else cut, place + count
        # From the word at hand, so that the next look-up does not wait for the next load.
        index, place = shifted_down(bits << count, _TO_QUICK), place + count
        cut = place if coefficient <= last_kept else cut
        coefficient, bits = after, _bits_at(data, place)


@Kernel
def thin_scan(self: Thinning, _: int, __: int) -> int:
    """Write the chosen units, each block cut short and its DC size coded as a plain four bits, with no stuffing.

    Gives the number of bits, or 0 if the scan is damaged.
    """
    data, out = self.unstuffed, self.out
    end, place, written, since_restart = 8 * _unstuff(self.data, self.size, data), 0, 0, 0
    levels, written_levels = on_stack(np.int64, 32), on_stack(np.int64, 32)
    for component in range(4):
        levels[component] = written_levels[component] = out[0] = 0
    for y in range(self.bottom):
        for x in range(self.units_across):
            if self.restart_interval and since_restart == self.restart_interval:
                place, since_restart = (place + 7) & -8, 0
                if shifted_down(_bits_at(data, place), 51) != 0xFFD0 >> 3:
                    return 0
                place += 16
                for component in range(4):
                    levels[component] = 0
            since_restart += 1
            wanted = y >= self.top and x >= self.left and x < self.right
            for number in range(self.block_count):
                block = block_at(self.blocks + number * _BLOCK_SIZE)
                difference, start = _read_dc(data, place, pointer(block.dc_table, np.uint16))
                if start < 0:
                    return 0
                cut, place = _skip_ac(data, start, pointer(block.ac_table, np.uint16), block.last_kept)
                if place < 0 or place > end:
                    return 0
                levels[block.component] += difference
                if not wanted:
                    continue
                difference = levels[block.component] - written_levels[block.component]
                written_levels[block.component], size = levels[block.component], bit_length(abs(difference))
                if size > _MOST_DC_BITS:
                    return 0
                value = (difference + (difference >> 63)) & ((1 << size) - 1)
                written = _append(out, written, (size << size | value) << (60 - size), 4 + size)
                while cut - start > 56:
                    written, start = _append(out, written, _bits_at(data, start), 56), start + 56
                written = _append(out, written, _bits_at(data, start), cut - start)
                ending = block.end_code << (64 - block.end_length)
                written = _append(out, written, ending, block.end_length if cut < place else 0)
    return written
