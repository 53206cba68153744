"""Kernels that make each sample from one place in the source, or from the same place in two."""

import numpy as np

from ..core.arithmetic import convert, view, where
from ..core.arithmetic.elementwise import DIVIDE, MULTIPLY, combined, tapped
from .jobs import Job, Spot, Tile, View, find_job, find_tile, is_idle, own_place, own_spot
from .steps import after_conversions, after_steps
from .toolchain.kernel import NARROW_VARIANT, Launch, kernel
from .toolchain.language import (
    PARAMETERS,
    REAL,
    SIGNED,
    WORD,
    WORD_SIZE,
    Lanes,
    column_numbers,
    load,
    row_numbers,
    scalar,
    spread,
)
from .toolchain.records import Word
from .transfers import read, write, write_at


@kernel(residents=5)
def pointwise(launch: Launch) -> None:
    address, index = find_job(launch)
    job = Job(address)
    tile = find_tile(job, index)
    if not is_idle(job, tile):
        spot = own_spot(job, tile)
        write(launch, job, tile, after_steps(launch, job, spot, read(launch, job.source, spot)))


class Convert(Job):
    """Its views have rows for channels and channels for rows. It counts four channels for each, and rows by fours."""

    period: int
    """If not 0, there is one plane, whose rows hold this many channels in turn."""


@kernel(residents=5, variants=(NARROW_VARIANT,))
def move_and_convert(launch: Launch) -> None:
    """For jobs that memory alone should limit. Few steps need few registers, so more loads are under way at once.

    A thread has four rows of one plane, and so sixteen samples whatever the number of channels. If the job
    has fewer rows than its views, the thread goes on that far down, and finds its place only once.
    """
    address, index = find_job(launch)
    job = Convert(address)
    tile = find_tile(job, index)
    if is_idle(job, tile):
        return
    (band, x), plane = own_place(job, tile), tile.channel >> 2
    xs = min(column_numbers() + x, job.width - 1)
    channels = xs * 0 + plane
    if job.period:
        channels = xs - convert(convert(xs, np.uint32) // job.period, np.int64) * job.period
    while 4 * band <= job.source.last_channel:
        words = read(launch, job.source, Spot(tile.image, row_numbers() + 4 * band, plane, xs))
        write_at(launch, job, Tile(tile.image, 4 * band, plane, x), after_conversions(launch, job, channels, words))
        band += job.height


class IntegerArithmetic(Job):
    operand: View
    operation: int
    swapped: int
    signed: int
    spare: Word
    """The bits of a word above a sample."""


def truncated_quotient(job: IntegerArithmetic, left: Lanes, right: Lanes) -> Lanes:
    """As `whole_quotient`, which branches and so takes only scalars."""
    negative = (view(left ^ right, SIGNED) < 0) & (job.signed != 0)
    if job.signed:
        left, right = view(abs(view(left, SIGNED)), WORD), view(abs(view(right, SIGNED)), WORD)
    size = where(right == 0, 0, left // max(right, 1))
    return where(negative, 0 - size, size)


@kernel()
def integer_arithmetic(launch: Launch) -> None:
    """On samples moved to the top of their words, where they wrap and compare as in their own dtype."""
    address, index = find_job(launch)
    job = IntegerArithmetic(address)
    tile = find_tile(job, index)
    if is_idle(job, tile):
        return
    spot, operation = own_spot(job, tile), job.operation
    own, other = read(launch, job.source, spot) << job.spare, read(launch, job.operand, spot)
    if operation != MULTIPLY:
        other = other << job.spare
    left, right = (other, own) if job.swapped else (own, other)
    if operation == DIVIDE:
        words = truncated_quotient(job, left, right)
    elif job.signed:
        words = view(combined(operation, view(left, SIGNED), view(right, SIGNED)), WORD) >> job.spare
    else:
        words = combined(operation, left, right) >> job.spare
    write(launch, job, tile, words)


class Gather(Job):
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
    address, index = find_job(launch)
    job = Gather(address)
    tile = find_tile(job, index)
    if is_idle(job, tile):
        return
    spot, words = own_spot(job, tile), spread(convert(0, WORD))
    for k in range(job.taps):
        entries = (spot.xs * 0 + spot.y if job.down else spot.xs) + k * job.pitch
        indices = load(PARAMETERS, launch.parameters + job.indices + 4 * entries, np.int32, np.int64)
        inside = max(min(indices, job.length - 1), 0)
        y, xs = (scalar(inside), spot.xs) if job.down else (spot.y, inside)
        tap = where(indices < job.length, read(launch, job.source, Spot(spot.image, spot.channels, y, xs)), job.fill)
        if job.weights:
            weights = load(PARAMETERS, launch.parameters + job.weights + WORD_SIZE * entries, REAL, REAL)
            term = tapped(view(tap, REAL), weights)
            tap = view(view(words, REAL) + term if k else term, WORD)
        words = tap
    write(launch, job, tile, words)
