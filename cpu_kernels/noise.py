"""Stages that make their own noise from a seed: they add it, multiply by it, or cover samples where it says."""

from typing import Any

import numpy as np

from ..core.arithmetic import noise, where
from ..core.arithmetic.mixing import clamped
from .reals import as_items, load_reals
from .stage import Stage, fetch_ahead, in_place_stage, out_of_memory, pull
from .statistics import measuring_at
from .target import LANES, REGISTER
from .toolchain.compiler import inline
from .toolchain.pointers import Pointer, address_of, load, store, store_at_most
from .toolchain.records import STATIC, Int64s, Items
from .toolchain.vectors import Vector, convert, iota, join, splat


class Seeded(Stage):
    item: Any = STATIC
    seed: int
    channel_step: int
    """1 if each channel has noise of its own, else 0."""
    colours: int
    top: int
    left: int
    """Where the stage's first pixel is in the image."""


class Noise(Seeded):
    kind: int
    whole: int
    first: float
    second: float
    low: float
    high: float


class Cover(Seeded):
    lanes: int = STATIC
    bytes_per_item: int = STATIC
    hole_count: int
    holes: Int64s
    threshold: int
    covered: Int64s
    filling: int
    fill: Items


@inline
def _line_key(self: Noise, channel: int, y: int) -> Vector:
    return noise.line_key(splat(self.seed, np.uint32, LANES), channel * self.channel_step, self.top + y)


@inline
def _bits(self: Noise, key: Vector, x: int) -> Vector:
    return noise.hashed(join(key, key, key, key), iota(np.uint32, REGISTER) + (self.left + x))


@in_place_stage
def seeded_noise(self: Noise, y: int, count: int) -> int:
    rows, kind, whole = pull(self, y, count, self.item), self.kind, self.whole != 0
    centre, spread, low, high = self.first, self.second, self.low, self.high
    for r in range(count):
        for c in range(self.colours):
            line, key = rows + (r * self.channels + c) * self.pitch, _line_key(self, c, y + r)
            fetch_ahead(self)
            for x in range(0, self.width, REGISTER):
                values = noise.with_noise(kind, load_reals(line, x), _bits(self, key, x), centre, spread, whole)
                store(line, x, as_items(clamped(values, low, high), self.item))
    return address_of(rows)


@in_place_stage
def sensor_noise(self: Noise, y: int, count: int) -> int:
    """The stage before it has fitted a line to the lightness, whose gain is 1 over the deviation."""
    rows, pitch, turn, glare, white = pull(self, y, count, self.item), self.pitch, self.first, self.second, self.high
    if out_of_memory(self):
        return address_of(rows)
    gain = splat(measuring_at(self.source).statistics[1], np.float32, REGISTER)
    steps, zero = noise.poisson_steps(glare / (gain * white)), splat(0, np.float32, REGISTER)
    for r in range(count):
        line = rows + r * self.channels * pitch
        hue_key, glare_key = _line_key(self, 0, y + r), _line_key(self, 1, y + r)
        for x in range(0, self.width, REGISTER):
            red, green, blue = load_reals(line, x), load_reals(line, x + pitch), load_reals(line, x + 2 * pitch)
            turns, glares = noise.normal(_bits(self, hue_key, x)), noise.poisson(_bits(self, glare_key, x), steps)
            colours = noise.with_sensor_noise(red, green, blue, turns * turn, glares * glare, white, zero)
            for c in range(3):
                store(line, x + c * pitch, as_items(round(colours[c]) if self.whole else colours[c], self.item))
    return address_of(rows)


@inline
def _random_fill(self: Cover, channel: int, y: int, hole: int, columns: Vector) -> Vector:
    by_hole = self.filling == noise.RANDOM_HOLES
    key = noise.fill_key(splat(self.seed, np.uint32, self.lanes), channel, hole if by_hole else self.top + y)
    bits = noise.hashed(key, columns * 0 if by_hole else columns)
    return convert(noise.random_sample(bits, self.bytes_per_item), self.item)


@inline
def _cover_by_chance(self: Cover, lines: Pointer, y: int, start: int, stop: int, hole: int) -> None:
    """One row of a hole. Channels that share their noise are done together."""
    together, threshold, left, pitch = 1 if self.channel_step else self.colours, self.threshold, self.left, self.pitch
    for first in range(0, self.colours, together):
        key = noise.line_key(splat(self.seed, np.uint32, self.lanes), first, self.top + y)
        for x in range(start, stop, self.lanes):
            columns = iota(np.uint32, self.lanes) + (left + x)
            hit = noise.is_hit(noise.hashed(key, columns), threshold) & (columns < left + stop)
            for c in range(first, first + together):
                if self.covered[c]:
                    fill = splat(self.fill[c], self.item, self.lanes)
                    if self.filling != noise.GIVEN_FILL:
                        fill = _random_fill(self, c, y, hole, columns)
                    store(lines, c * pitch + x, where(hit, fill, load(lines, c * pitch + x, self.lanes)))


@inline
def _cover_solidly(self: Cover, lines: Pointer, count: int, start: int, stop: int) -> None:
    """`count` rows of a hole."""
    pitch, step = self.pitch, self.channels * self.pitch
    for c in range(self.colours):
        fill = splat(self.fill[c], self.item, self.lanes)
        for row in range(count if self.covered[c] else 0):
            line = lines + (row * step + c * pitch)
            for x in range(start, stop, self.lanes):
                store_at_most(line, x, stop - x, fill)


@in_place_stage
def cover(self: Cover, y: int, count: int) -> int:
    rows, step = pull(self, y, count, self.item), self.channels * self.pitch
    holes, top, left, width = self.holes, self.top, self.left, self.width
    is_solid = self.threshold >= noise.CERTAIN and self.filling == noise.GIVEN_FILL
    for index in range(self.hole_count):
        first, beyond = max(holes[4 * index + 1] - top, y), min(holes[4 * index + 3] - top, y + count)
        if first >= beyond:
            continue
        start, stop = max(holes[4 * index] - left, 0), min(holes[4 * index + 2] - left, width)
        if start >= stop:
            continue
        if is_solid:
            _cover_solidly(self, rows + (first - y) * step, beyond - first, start, stop)
        else:
            for row in range(first, beyond):
                _cover_by_chance(self, rows + (row - y) * step, row, start, stop, index)
    return address_of(rows)
