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
from .toolchain.pointers import Pointer, address_of, load, store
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
    bytes_per_item: int = STATIC
    hole_count: int
    holes: Int64s
    thresholds: Int64s
    filling: int
    fill: Items


@inline
def _line_key(self: Any, channel: int, y: int) -> Vector:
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
def _cover_line(self: Cover, line: Pointer, channel: int, y: int, start: int, stop: int, hole: int) -> None:
    threshold, filling, fill = self.thresholds[channel], self.filling, splat(self.fill[channel], self.item, LANES)
    key = random_key = splat(self.seed, np.uint32, LANES)
    if threshold < noise.CERTAIN:
        key = _line_key(self, channel, y)
    if filling != noise.GIVEN_FILL:
        random_key = noise.fill_key(random_key, channel, hole if filling == noise.RANDOM_HOLES else self.top + y)
        fill = convert(noise.random_sample(noise.hashed(random_key, 0), self.bytes_per_item), self.item)
    left = self.left
    for x in range(start, stop, LANES):
        columns, old = iota(np.uint32, LANES) + (left + x), load(line, x, LANES)
        if filling == noise.RANDOM_SAMPLES:
            fill = convert(noise.random_sample(noise.hashed(random_key, columns), self.bytes_per_item), self.item)
        new = fill
        if threshold < noise.CERTAIN:
            new = where(noise.is_hit(noise.hashed(key, columns), threshold), fill, old)
        store(line, x, new if x + LANES <= stop else where(columns < left + stop, new, old))


@in_place_stage
def cover(self: Cover, y: int, count: int) -> int:
    rows = pull(self, y, count, self.item)
    for index in range(self.hole_count):
        hole = self.holes + 4 * index
        start, stop = max(hole[0] - self.left, 0), min(hole[2] - self.left, self.width)
        for row in range(max(hole[1] - self.top, y), min(hole[3] - self.top, y + count)):
            for c in range(self.colours):
                if self.thresholds[c]:
                    _cover_line(self, rows + ((row - y) * self.channels + c) * self.pitch, c, row, start, stop, index)
    return address_of(rows)
