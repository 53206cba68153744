"""Kernels that weigh a list of a pixel's neighbours, or take their median. Both read straight from global memory."""

import numpy as np

from ..core.arithmetic import convert, view, where
from ..core.arithmetic.neighbours import LONGEST_RUN, sort_key
from .tiles import Pass, Spot, find_pass, find_tile, integer_at, is_idle, own_spot
from .toolchain.kernel import Launch, kernel
from .toolchain.language import PARAMETERS, REAL, SIGNED, WORD, WORD_SIZE, Lanes, afresh, load, scalar, spread
from .toolchain.records import Word
from .transfers import gather, gather_reals, planes_of, write


class Bordered(Pass):
    radius: int
    rows: int
    """The source row, as int32, under each output. The table goes on for `radius` either side."""
    columns: int


class Convolve(Bordered):
    tap_count: int
    offsets: int
    """Down and across, as int64, for each tap."""
    weights: int


class Median(Bordered):
    top_bit: Word
    flipped_below: Word
    flipped_above: Word


def neighbours_of(launch: Launch, this: Bordered, planes: Lanes, spot: Spot, down: int, across: int) -> Lanes:
    """Their addresses."""
    row = integer_at(launch, this.rows + 4 * (spot.y + down), np.int32)
    columns = load(PARAMETERS, launch.parameters + this.columns + 4 * (spot.xs + across), np.int32, np.int64)
    return afresh(planes + row * this.source.row_stride) + columns * this.source.pixel_stride


@kernel()
def convolve(launch: Launch) -> None:
    """Sums the runs of taps that have one weight, as the CPU does."""
    address, index = find_pass(launch)
    this = Convolve(address)
    tile = find_tile(this, index)
    if is_idle(this, tile):
        return
    spot, size = own_spot(this, tile), this.source.itemsize
    planes, zeros = planes_of(launch, this.source, spot), spread(convert(0, REAL))
    total, summed, shared, length = zeros, zeros, convert(0, REAL), 0
    for tap in range(this.tap_count):
        weight = load(PARAMETERS, launch.parameters + this.weights + WORD_SIZE * tap, REAL, REAL)
        if scalar(weight != 0):
            if scalar(weight != shared) or length == LONGEST_RUN:
                total, summed, shared, length = total + summed * shared, zeros, weight, 0
            down = integer_at(launch, this.offsets + 16 * tap, np.int64)
            across = integer_at(launch, this.offsets + 16 * tap + 8, np.int64)
            summed = summed + gather_reals(neighbours_of(launch, this, planes, spot, down, across), size)
            length += 1
    total = total + summed * shared
    words = view(convert(round(min(max(total, 0), 255)), SIGNED), WORD) if size == 1 else view(total, WORD)
    write(launch, this, tile, words)


@kernel()
def median(launch: Launch) -> None:
    """Finds it a bit at a time, by counting the samples that are below a guess."""
    address, index = find_pass(launch)
    this = Median(address)
    tile = find_tile(this, index)
    if is_idle(this, tile):
        return
    spot, size, radius = own_spot(this, tile), this.source.itemsize, this.radius
    planes, found, bit = planes_of(launch, this.source, spot), spread(convert(0, WORD)), this.top_bit
    for _ in range(8 * size):
        below = spread(convert(0, np.int32))
        for down in range(-radius, radius + 1):
            for across in range(-radius, radius + 1):
                words = gather(neighbours_of(launch, this, planes, spot, down, across), size)
                keys = sort_key(words, this.top_bit, this.flipped_below, this.flipped_above)
                below = where(keys < found | bit, below + 1, below)
        found, bit = where(below <= 2 * radius * (radius + 1), found | bit, found), bit >> 1
    write(launch, this, tile, sort_key(found, this.top_bit, this.flipped_above, this.flipped_below))
