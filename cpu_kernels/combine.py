"""Stages with two inputs.

The stages that read the second input lie between those of the first and the stage that combines them. The earliest of
them reads memory and asks nothing of the stage before it, so the program is still one chain.
"""

from typing import Any

from ..core.arithmetic.mixing import clamped, noisy, weighted
from .reals import as_items, load_reals
from .stage import Stage, in_place_stage, job_at, pull, source_of, stage_at
from .strided import Strides, prefetch_registers, reader_at, row_address
from .target import LANES, REGISTER
from .toolchain.compiler import inline
from .toolchain.pointers import (
    Pointer,
    address_of,
    call_address,
    copy,
    load,
    load_at_most,
    pointer,
    store,
    store_at_most,
)
from .toolchain.records import STATIC, Items
from .toolchain.vectors import convert, splat


class Combine(Stage):
    item: Any = STATIC
    second_stages: int


class WeightedSum(Combine):
    given: Any = STATIC
    """The dtype of the second input."""
    weights: Items
    """The weights of the first and the second input."""
    weights_step: int
    """2 if each image of the batch has its own pair, else 0."""


class AddNoise(Combine):
    working: Any = STATIC
    """The dtype of the noise."""
    colours: int
    mean: float
    sigma: float
    whole_steps: int
    low: float
    high: float


class Paste(Combine):
    """The second input covers a rectangle of the first. If it is one pixel wide, that pixel fills the row."""

    lanes: int = STATIC
    top: int
    left: int
    columns: int
    channel: int
    """The first that is covered."""
    after_write: int
    """Whether the first input has been written to `memory`, in planes, and is to be covered there."""
    memory: Strides


@inline
def pull_first(self: Any, y: int, count: int) -> Pointer:
    place = self.source
    for _ in range(self.second_stages):
        place = stage_at(place).source
    return pointer(call_address(stage_at(place).kernel, place, y, count), self.item)


@in_place_stage
def weighted_sum(self: WeightedSum, y: int, count: int) -> int:
    first, second, width = pull_first(self, y, count), pull(self, y, count, self.given), self.width
    weights = self.weights + job_at(self.job).image * self.weights_step
    first_weight, second_weight = weights[0], weights[1]
    for line in range(count * self.channels):
        for x in range(line * self.pitch, line * self.pitch + width, LANES):
            other = convert(load(second, x, LANES), self.item)
            store(first, x, weighted(load(first, x, LANES), other, first_weight, second_weight))
    return address_of(first)


@in_place_stage
def add_noise(self: AddNoise, y: int, count: int) -> int:
    """Planar noise is read where it lies."""
    rows, reader, width = pull_first(self, y, count), reader_at(self.source), self.width
    is_planar = self.second_stages == 1 and reader.memory.pixel_stride == reader.itemsize
    strip = pointer(0, self.working) if is_planar else pull(self, y, count, self.working)
    mean, sigma, whole_steps, low, high = self.mean, self.sigma, self.whole_steps, self.low, self.high
    ahead = count * reader.memory.row_stride if is_planar else 0
    for r in range(count):
        for c in range(self.colours):
            start = (r * self.channels + c) * self.pitch
            line, noise = rows + start, strip + start
            if is_planar:
                noise = pointer(row_address(reader, y + r) + c * reader.memory.channel_stride, self.working)
            for x in range(0, width, REGISTER):
                prefetch_registers(noise + x, ahead, 4)
                drawn = load_at_most(noise, x, width - x, REGISTER)
                values = noisy(load_reals(line, x), drawn, mean, sigma, whole_steps)
                store(line, x, as_items(clamped(values, low, high), self.item))
    return address_of(rows)


@in_place_stage
def paste(self: Paste, y: int, count: int) -> int:
    rows, second, columns = pull_first(self, y, count), source_of(self), self.columns
    start, stop = max(y, self.top), min(y + count, self.top + second.height)
    if start >= stop:
        return address_of(rows)
    patch = pull(self, start - self.top, stop - start, self.item)
    for row in range(start, stop):
        for c in range(self.channel, self.channel + second.channels):
            if self.after_write:
                line = pointer(row_address(self, row) + c * self.memory.channel_stride, self.item) + self.left
            else:
                line = rows + (((row - y) * self.channels + c) * self.pitch + self.left)
            given = patch + ((row - start) * second.channels + c - self.channel) * second.pitch
            if second.width == columns:
                copy(line, given, columns)
                continue
            value, last = splat(given[0], self.item, self.lanes), max(columns - self.lanes, 0)
            for x in range(0, columns, self.lanes):
                store_at_most(line, min(x, last), columns, value)
    return address_of(rows)
