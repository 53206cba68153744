"""Kernels that make each sample from one place in the source, or from the same place in two."""

import numpy as np

from ..core.arithmetic import convert, view, where
from ..core.arithmetic.elementwise import DIVIDE, MULTIPLY, combined, tapped
from .steps import after_steps
from .tiles import Pass, Spot, View, find_pass, find_tile, is_idle, own_spot
from .toolchain.kernel import Launch, kernel
from .toolchain.language import (
    PARAMETERS,
    REAL,
    SIGNED,
    WORD,
    WORD_SIZE,
    Lanes,
    load,
    scalar,
    spread,
)
from .toolchain.records import Word
from .transfers import read, write


@kernel(residents=5)
def pointwise(launch: Launch) -> None:
    address, index = find_pass(launch)
    this = Pass(address)
    tile = find_tile(this, index)
    if not is_idle(this, tile):
        spot = own_spot(this, tile)
        write(launch, this, tile, after_steps(launch, this, spot, read(launch, this.source, spot)))


class IntegerArithmetic(Pass):
    operand: View
    operation: int
    swapped: int
    signed: int
    spare: Word
    """The bits of a word above a sample."""


def truncated_quotient(this: IntegerArithmetic, left: Lanes, right: Lanes) -> Lanes:
    """As `whole_quotient`, which branches and so takes only scalars."""
    negative = (view(left ^ right, SIGNED) < 0) & (this.signed != 0)
    if this.signed:
        left, right = view(abs(view(left, SIGNED)), WORD), view(abs(view(right, SIGNED)), WORD)
    size = where(right == 0, 0, left // max(right, 1))
    return where(negative, 0 - size, size)


@kernel()
def integer_arithmetic(launch: Launch) -> None:
    """On samples moved to the top of their words, where they wrap and compare as in their own dtype."""
    address, index = find_pass(launch)
    this = IntegerArithmetic(address)
    tile = find_tile(this, index)
    if is_idle(this, tile):
        return
    spot, operation = own_spot(this, tile), this.operation
    own, other = read(launch, this.source, spot) << this.spare, read(launch, this.operand, spot)
    if operation != MULTIPLY:
        other = other << this.spare
    left, right = (other, own) if this.swapped else (own, other)
    if operation == DIVIDE:
        words = truncated_quotient(this, left, right)
    elif this.signed:
        words = view(combined(operation, view(left, SIGNED), view(right, SIGNED)), WORD) >> this.spare
    else:
        words = combined(operation, left, right) >> this.spare
    write(launch, this, tile, words)


class Gather(Pass):
    down: int
    length: int
    """Of the source along that axis. An index of that much stands for `fill`."""
    taps: int
    pitch: int
    indices: int
    """Tap k of output i is int32 number `k * pitch + i` there, and so is its weight among the reals."""
    weights: int
    fill: Word


@kernel()
def gather_along_axis(launch: Launch) -> None:
    address, index = find_pass(launch)
    this = Gather(address)
    tile = find_tile(this, index)
    if is_idle(this, tile):
        return
    spot, words = own_spot(this, tile), spread(convert(0, WORD))
    for k in range(this.taps):
        entries = (spot.xs * 0 + spot.y if this.down else spot.xs) + k * this.pitch
        indices = load(PARAMETERS, launch.parameters + this.indices + 4 * entries, np.int32, np.int64)
        inside = max(min(indices, this.length - 1), 0)
        y, xs = (scalar(inside), spot.xs) if this.down else (spot.y, inside)
        tap = where(indices < this.length, read(launch, this.source, Spot(spot.image, spot.channels, y, xs)), this.fill)
        if this.weights:
            weights = load(PARAMETERS, launch.parameters + this.weights + WORD_SIZE * entries, REAL, REAL)
            term = tapped(view(tap, REAL), weights)
            tap = view(view(words, REAL) + term if k else term, WORD)
        words = tap
    write(launch, this, tile, words)
