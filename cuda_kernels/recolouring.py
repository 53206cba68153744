"""Kernels that shift HSV, make grey, and make noise from a seed."""

import numpy as np

from ..core.arithmetic import convert, view, where
from ..core.arithmetic.colour import hue_anchor, placed, ranked
from ..core.arithmetic.mixing import clamped
from ..core.arithmetic.noise import (
    GIVEN_FILL,
    RANDOM_HOLES,
    SENSOR,
    fill_key,
    hashed,
    is_hit,
    line_key,
    normal,
    poisson,
    poisson_steps,
    random_sample,
    with_noise,
    with_sensor_noise,
)
from ..core.arithmetic.recolouring import (
    NEAREST_LUMA,
    SHIFT_HSV,
    from_hsv,
    grey_of_bands,
    nearest_luma,
    shifted_hue,
    shifted_level,
    shifted_saturation,
    towards_grey,
)
from .tiles import Pass, Spot, find_pass, find_tile, integer_at, is_idle, own_spot, resolved
from .toolchain.kernel import NARROW_VARIANT, Launch, kernel
from .toolchain.language import GLOBAL, PARAMETERS, REAL, WORD, Lanes, load, row, saturated, scalar, spread, stacked
from .toolchain.records import Real
from .transfers import as_reals, read, write


class Recolour(Pass):
    kind: int
    colours: int
    first: Real
    second: Real
    third: Real
    fourth: Real
    fifth: Real
    """The `numbers` of the primitive."""


class Seeded(Pass):
    seed: int
    channel_step: int
    colours: int
    top: int
    left: int


class Noise(Seeded):
    kind: int
    whole: int
    first: Real
    second: Real
    low: Real
    high: Real
    lines: int
    image_stride: int
    """For `SENSOR`, where the line that is fitted to each image's lightness lies."""


class Cover(Seeded):
    hole_count: int
    holes: int
    threshold: int
    covered: int
    filling: int
    fill: int


def as_words(reals: Lanes, itemsize: int) -> Lanes:
    """The inverse of `as_reals`."""
    return min(saturated(reals, WORD), 255) if itemsize == 1 else view(reals, WORD)


def hsv_shifted(this: Recolour, reals: Lanes, whole: bool) -> Lanes:
    red, green, blue = row(reals, 0), row(reals, 1), row(reals, 2)
    high, middle, low = ranked(red, green, blue)
    anchor = hue_anchor(red, green, blue, high, low, convert(0, REAL))
    hue = shifted_hue(high, middle, low, anchor, this.first, whole)
    saturation = shifted_saturation(high, low, this.second, this.third, whole)
    high = shifted_level(high, this.fourth, this.fifth, whole)
    middle, low, sector = from_hsv(hue, saturation, high)
    red, green, blue = placed(high, middle, low, sector)
    return stacked(red, green, blue, blue)


def read_grey(launch: Launch, this: Recolour, spot: Spot) -> Lanes:
    total = row(convert(spread(spot.xs * 0), REAL), 0)
    low, high = total + np.inf, total - np.inf
    for channel in range(this.colours):
        words = read(launch, this.source, Spot(spot.image, spot.channels * 0 + channel, spot.y, spot.xs))
        values = as_reals(row(words, 0), this.source.itemsize)
        total, low, high = total + values, min(values, low), max(values, high)
    return spread(grey_of_bands(this.kind, total, low, high, this.colours))


@kernel()
def recolour(launch: Launch) -> None:
    address, index = find_pass(launch)
    this = Recolour(address)
    tile = find_tile(this, index)
    if is_idle(this, tile):
        return
    spot, size = own_spot(this, tile), this.source.itemsize
    words = read(launch, this.source, spot)
    reals = as_reals(words, size)
    if this.kind == SHIFT_HSV:
        reals = hsv_shifted(this, reals, size == 1)
    else:
        if this.kind == NEAREST_LUMA:
            grey = spread(nearest_luma(row(reals, 0), row(reals, 1), row(reals, 2), size == 1))
        else:
            grey = read_grey(launch, this, spot)
        blend = towards_grey(reals, grey, this.first, this.second, this.third, size == 1)
        reals = grey if scalar(this.first == 0) else blend
    write(launch, this, tile, where(spot.channels < this.colours, as_words(reals, size), words))


def columns_of(this: Seeded, spot: Spot) -> Lanes:
    return convert(spot.xs + this.left, np.uint32)


def bits_of(this: Seeded, spot: Spot) -> Lanes:
    channels = convert(spot.channels * this.channel_step, np.uint32)
    key = line_key(convert(this.seed, np.uint32), channels, this.top + spot.y)
    return hashed(key, columns_of(this, spot))


def sensed(launch: Launch, this: Noise, image: int, bits: Lanes, reals: Lanes) -> Lanes:
    place = convert(resolved(launch, this.lines) + image * this.image_stride + 4, np.int64)
    steps = poisson_steps(this.second / (load(GLOBAL, place, REAL, REAL) * this.high))
    turn, glare = normal(row(bits, 0)) * this.first, poisson(row(bits, 1), steps) * this.second
    red, green, blue = with_sensor_noise(
        row(reals, 0), row(reals, 1), row(reals, 2), turn, glare, this.high, convert(0, REAL)
    )
    reals = stacked(red, green, blue, blue)
    return round(reals) if this.whole else reals


@kernel(variants=(NARROW_VARIANT,))
def seeded_noise(launch: Launch) -> None:
    address, index = find_pass(launch)
    this = Noise(address)
    tile = find_tile(this, index)
    if is_idle(this, tile):
        return
    spot, size = own_spot(this, tile), this.source.itemsize
    words, bits = read(launch, this.source, spot), bits_of(this, spot)
    reals = as_reals(words, size)
    if this.kind == SENSOR:
        reals = sensed(launch, this, spot.image, bits, reals)
    else:
        reals = with_noise(this.kind, reals, bits, this.first, this.second, this.whole != 0)
        reals = clamped(reals, this.low, this.high)
    write(launch, this, tile, where(spot.channels < this.colours, as_words(reals, size), words))


def last_hole(launch: Launch, this: Cover, spot: Spot) -> Lanes:
    """The number of the last hole that each pixel is in, or -1."""
    xs, y, found = spot.xs + this.left, spot.y + this.top, spot.xs * 0 - 1
    for hole in range(this.hole_count):
        place = this.holes + 32 * hole
        if integer_at(launch, place + 8, np.int64) <= y < integer_at(launch, place + 24, np.int64):
            inside = (xs >= integer_at(launch, place, np.int64)) & (xs < integer_at(launch, place + 16, np.int64))
            found = where(inside, hole, found)
    return found


@kernel()
def cover(launch: Launch) -> None:
    address, index = find_pass(launch)
    this = Cover(address)
    tile = find_tile(this, index)
    if is_idle(this, tile):
        return
    spot = own_spot(this, tile)
    hole, entries = last_hole(launch, this, spot), launch.parameters + 8 * min(spot.channels, this.colours - 1)
    fill = spread(load(PARAMETERS, entries + this.fill, WORD, WORD))
    if this.filling != GIVEN_FILL:
        by_hole, columns = this.filling == RANDOM_HOLES, columns_of(this, spot)
        line = convert(hole if by_hole else hole * 0 + (this.top + spot.y), np.uint32)
        key = fill_key(convert(this.seed, np.uint32), convert(spot.channels, np.uint32), line)
        bits = hashed(key, columns * 0 if by_hole else columns)
        fill = convert(random_sample(bits, this.source.itemsize), WORD)
    hit = is_hit(bits_of(this, spot), this.threshold) & (hole >= 0)
    covered = hit & (spot.channels < this.colours) & (load(PARAMETERS, entries + this.covered, np.int64, np.int64) != 0)
    write(launch, this, tile, where(covered, fill, read(launch, this.source, spot)))
