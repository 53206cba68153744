"""Stages that put each sample through curves. On levels the curves run once, over a ramp, and become one table."""

import math
from typing import Any

import numpy as np

from ..core.arithmetic import colour
from ..core.arithmetic.colour import BRIGHTEN, CONTRAST, FITTED_LINE, GAMMA, LINE, POSTERIZE, SOLARIZE, STRETCH
from ..core.arithmetic.moments import on_line
from ..core.arithmetic.power import power, sign_of_negative_power, without_negatives
from .colour import as_levels
from .direct import next_lines, rows_ahead, rows_in_a_run
from .reals import load_reals
from .stage import Stage, allocate, image_name, in_place_stage, out_of_memory, pull
from .statistics import LEVELS, measuring_at
from .strided import Strides, row_of
from .target import LANES, REGISTER
from .toolchain.compiler import inline
from .toolchain.instructions import look_up, prepare_table
from .toolchain.pointers import Pointer, address_of, load, load_at_most, pointer, prefetch, store, store_at_most
from .toolchain.records import STATE, STATIC, Bytes, Float64s
from .toolchain.vectors import Vector, convert, iota, saturate, splat


class Tone(Stage):
    item: Any = STATIC
    """The float dtype that curves are computed in."""
    lanes: int = STATIC
    exact_power: int = STATIC
    colours: int
    """How many channels, from the first, are changed."""
    white: float
    curve_count: int
    curves: Float64s
    """The kind and the two parameters of each curve in turn."""
    lookup: Float64s
    """For `LOOK_UP`, a table for each colour. For `LINE`, the centre, gain and offset of each, and a spare."""
    planes: int
    """If not 0, the stage is a whole job that treats all samples alike, and a row is that many runs in both memories.

    A run of floats is then at least a vector long.
    """
    is_last: int
    source_memory: Strides
    memory: Strides
    ahead: int = STATE
    """From the samples that a whole job is reading to those that it prefetches, in bytes."""


class Tables(Tone):
    tables: Bytes = STATE


class Bits(Stage):
    item: Any = STATIC
    lanes: int = STATIC
    colours: int
    threshold: int
    flipped: int
    """The bits to flip in samples from `threshold` up."""
    kept: int


@inline
def _numbers_for(self: Tone, channel: int) -> Pointer:
    """What the first curve needs besides its parameters."""
    if self.curves[0] >= CONTRAST:
        return measuring_at(self.source).statistics + LEVELS * channel
    return self.lookup + (4 if self.curves[0] == LINE else LEVELS) * channel


@inline
def _fetching(self: Tone, given: Pointer, x: int) -> Vector:
    prefetch(pointer(given + x, np.uint8), self.ahead)
    return load(given, x, self.lanes)


@inline
def _multiply(self: Tone, given: Pointer, line: Pointer, length: int, factor: float) -> None:
    for x in range(0, length, self.lanes):
        store(line, x, load(given, x, self.lanes) * factor)


@inline
def _raise(self: Tone, line: Pointer, length: int, gamma: float) -> None:
    sign = sign_of_negative_power(gamma)
    for x in range(0, length if sign == 0 else 0, self.lanes):
        store(line, x, without_negatives(load(line, x, self.lanes)))
    if gamma == 0.5 or gamma == 2 or gamma == 3:
        for x in range(0, length, self.lanes):
            values = load(line, x, self.lanes)
            square = values * values
            store(line, x, square if gamma == 2 else square * values if gamma == 3 else math.sqrt(values))
    elif self.exact_power or gamma == 0:
        for x in range(length):
            line[x] = math.pow(np.float64(line[x]), np.float64(self.item(gamma)))
    elif gamma != 1:
        for x in range(0, length, self.lanes):
            store(line, x, convert(power(convert(load(line, x, self.lanes), np.float32), gamma, sign), self.item))


@inline
def _apply_curve(self: Tone, curve: Pointer, numbers: Pointer, given: Pointer, line: Pointer, length: int) -> None:
    kind, first, second, white = int(curve[0]), curve[1], curve[2], self.white
    if kind == BRIGHTEN:
        for x in range(0, length, self.lanes):
            store(line, x, colour.brightened(_fetching(self, given, x), first, second, white))
    elif kind == CONTRAST:
        mean = splat(numbers[0], self.item, self.lanes)
        for x in range(0, length, self.lanes):
            store(line, x, colour.clipped(colour.blended(load(given, x, self.lanes), mean, first), white))
    elif kind == LINE or kind == FITTED_LINE:  # noqa: SIM109
        centre, gain, offset = numbers[0], numbers[1], numbers[2]
        for x in range(0, length, self.lanes):
            store(line, x, on_line(load(given, x, self.lanes), centre, gain, offset, first, second))
    elif kind == STRETCH:
        flat = numbers[0] == numbers[1]
        low, high = splat(numbers[0], self.item, self.lanes), splat(numbers[1], self.item, self.lanes)
        for x in range(0, length, self.lanes):
            values = load(given, x, self.lanes)
            store(line, x, colour.clipped(values if flat else colour.stretched(values, low, high, white), white))
    elif kind == POSTERIZE:
        for x in range(0, length, self.lanes):
            store(line, x, colour.posterized(_fetching(self, given, x), first, second))
    elif kind == SOLARIZE:
        for x in range(0, length, self.lanes):
            store(line, x, colour.solarized(_fetching(self, given, x), first, white))
    elif kind == GAMMA:
        if white > 1 or address_of(given) != address_of(line):
            _multiply(self, given, line, length, 1 / white)
        _raise(self, line, length, first)
        for x in range(0, length if second != 1 else 0, self.lanes):
            store(line, x, colour.clipped(load(line, x, self.lanes) * second, 1))
        if white > 1:
            _multiply(self, line, line, length, white + 1 - 1e-3)


@inline
def _apply_curves(self: Tone, numbers: Pointer, given: Pointer, line: Pointer, length: int) -> None:
    for index in range(self.curve_count):
        _apply_curve(self, self.curves + 3 * index, numbers, line if index else given, line, length)


@inline
def _next_run(self: Tone, y: int, count: int, done: int) -> tuple[int, int, int]:
    """For a whole job: the addresses of a run in the source and the result, and its rows. It also sets `ahead`."""
    (plane, r, rows), source, memory = next_lines(self, y, count, done), self.source_memory, self.memory
    given = row_of(source, self.job, r)
    self.ahead = row_of(source, self.job, min(r + rows_ahead(self), self.height - 1)) - given
    line = row_of(memory, self.job, r) + plane * memory.channel_stride
    return given + plane * source.channel_stride, line, rows_in_a_run(self, rows)


@inline
def _tone_directly(self: Tone, y: int, count: int) -> None:
    done = 0
    while done < count * self.planes:
        given, line, rows = _next_run(self, y, count, done)
        last, done = rows * self.width * (self.channels // self.planes) - self.lanes, done + rows
        for turn in range(2):  # the last vector overlaps the one before it
            x, length = (last, self.lanes) if turn else (0, last)
            _apply_curves(self, self.lookup, pointer(given, self.item) + x, pointer(line, self.item) + x, length)


@in_place_stage
def tone_floats(self: Tone, y: int, count: int) -> int:
    if self.planes:
        _tone_directly(self, y, count)
        return 0
    rows = pull(self, y, count, self.item)
    if out_of_memory(self):
        return address_of(rows)
    for r in range(count):
        for c in range(self.colours):
            line = rows + (r * self.channels + c) * self.pitch
            _apply_curves(self, _numbers_for(self, c), line, line, self.width)
    return address_of(rows)


@inline
def _build_table(self: Tables, table: Pointer, numbers: Pointer, ramp: Pointer) -> None:
    given = self.curves[0] == colour.LOOK_UP or self.curves[0] == colour.EQUALIZE
    for x in range(0, LEVELS, LANES):
        store(ramp, x, convert(load(numbers, x, LANES), np.float32) if given else iota(np.float32, LANES) + x)
    for index in range(self.curve_count):
        _apply_curve(self, self.curves + 3 * index, numbers, ramp, ramp, LEVELS)
        for x in range(0, LEVELS, LANES):
            levels = saturate(load(ramp, x, LANES), np.uint8)
            store(table, x, levels)
            store(ramp, x, convert(levels, np.float32))
    prepare_table(table)


@inline
def _look_up_directly(self: Tables, y: int, count: int) -> None:
    table, done = self.tables, 0
    while done < count * self.planes:
        source, result, rows = _next_run(self, y, count, done)
        given, line, ahead = pointer(source, np.uint8), pointer(result, np.uint8), self.ahead
        size, done = rows * self.width * self.memory.pixel_stride, done + rows
        last = max(size - REGISTER, 0)
        for x in range(-result & (REGISTER - 1), last, REGISTER):  # aligned, between the ends
            prefetch(given, ahead + x)
            store(line, x, look_up(table, load(given, x, REGISTER)))
        for x in range(0, last + 1, max(last, 1)):
            store_at_most(line, x, size, look_up(table, load_at_most(given, x, size, REGISTER)))


@in_place_stage
def tone_levels(self: Tables, y: int, count: int) -> int:
    rows = pointer(0, np.uint8) if self.planes else pull(self, y, count, np.uint8)
    kind, width = int(self.curves[0]), self.width
    shared = kind < colour.LOOK_UP or kind == CONTRAST
    tables, version = 1 if shared else self.colours, image_name(self) if kind >= CONTRAST else 1
    if not self.prepared:
        self.tables = pointer(allocate(self.job, LEVELS * (tables + 4)), np.uint8)
    if out_of_memory(self):
        return address_of(rows)
    if self.prepared != version:
        self.prepared, ramp = version, pointer(self.tables + LEVELS * tables, np.float32)
        for c in range(tables):
            _build_table(self, self.tables + LEVELS * c, _numbers_for(self, c), ramp)
    if self.planes:
        _look_up_directly(self, y, count)
        return 0
    for c in range(self.colours):
        table = self.tables + (0 if shared else LEVELS * c)
        for r in range(count):
            line = rows + (r * self.channels + c) * self.pitch
            for x in range(0, width, REGISTER):
                store(line, x, look_up(table, load(line, x, REGISTER)))
    return address_of(rows)


@in_place_stage
def blend_levels(self: Tables, y: int, count: int) -> int:
    """One curve of brightness or contrast, for processors that look bytes up more slowly than they compute it."""
    rows, ratio = pull(self, y, count, np.uint8), self.curves[1]
    if out_of_memory(self):
        return address_of(rows)
    other = splat(_numbers_for(self, 0)[0] if self.curves[0] == CONTRAST else 0.0, np.float32, REGISTER)
    for r in range(count):
        for c in range(self.colours):
            line = rows + (r * self.channels + c) * self.pitch
            for x in range(0, self.width, REGISTER):
                store(line, x, as_levels(colour.blended(load_reals(line, x), other, ratio)))
    return address_of(rows)


@in_place_stage
def tone_bits(self: Bits, y: int, count: int) -> int:
    """Inverts, solarises or posterises integers, exactly at any width."""
    rows, threshold, flipped, kept = pull(self, y, count, self.item), self.threshold, self.flipped, self.kept
    for r in range(count):
        lines = rows + r * self.channels * self.pitch
        for x in range(0, self.colours * self.pitch, self.lanes):
            values = load(lines, x, self.lanes)
            store(lines, x, colour.bits_changed(values, values >= threshold, flipped, kept))
    return address_of(rows)
