"""The first half of a warp: where in the source each pixel of a row lies."""

import math
from typing import Any

import numpy as np

from ..core.arithmetic import where
from ..core.arithmetic.warps import AFFINE, DISPLACED, LENS, PERSPECTIVE, folded, grid_to_pixels, lens_gain, linear_form
from .target import LANES
from .toolchain.compiler import inline
from .toolchain.kernel import Kernel
from .toolchain.pointers import load_at_most, pointer, store
from .toolchain.records import STATE, STATIC, Int32s, Record
from .toolchain.vectors import Vector, convert, every, iota, splat

OUTSIDE = 0
"""The index of a pixel that gets the fill value: a cell of the rim that no position reaches."""


class Form(Record):
    x_factor: float
    y_factor: float
    constant: float


class SourceAxis(Record):
    form: Form
    half_size: float
    low: float
    high: float
    """Positions from `low` up to `high` are sampled, which keeps every index inside the cells."""
    mirror: float
    period: float
    """0 if the border does not mirror; negative if it wraps."""


class Field(Record):
    """Displacements of the dtype `real`: x and y in turn, or y a `plane` of items after x."""

    origin: int
    row_stride: int
    plane: int
    columns: int
    rows: int
    """The places that the displacements are added to."""


class Lens(Record):
    """The arguments of `lens_gain`, and what is added after it."""

    u_weight: float
    v_weight: float
    first: float
    second: float
    u_shift: float
    v_shift: float


class Positions(Record):
    kind: int
    nearest: int
    padded: int
    """Whether the image goes on past its edges, so that no pixel gets the fill value."""
    first_x: float
    first_y: float
    across: SourceAxis
    down: SourceAxis
    divisor: Form
    field: Field
    lens: Lens
    cell_pitch: int
    first_cell: int
    """The index that the source's pixel (0, 0) has, or would have."""
    pixel_stride: int = STATE
    """Not 0 if the source is sampled where it lies, which gives the other fields the meanings in `warp_in_place`."""
    start: int = STATE
    stop: int = STATE
    """The part of the current row that is sampled, in whole vectors."""
    sure_start: int = STATE
    sure_stop: int = STATE
    """The part of that whose positions lie well inside, and need no test."""
    indices: Int32s = STATE
    fractions_across: int = STATE
    fractions_down: int = STATE


class TypedPositions(Positions):
    real: Any = STATIC
    fraction: Any = STATIC


@inline
def factors(self: TypedPositions, form: Form, unit: float) -> tuple[Vector, Vector, Vector]:
    divisor = convert(unit, self.real)
    return (
        splat(convert(form.x_factor, self.real) / divisor, self.real, LANES),
        splat(convert(form.y_factor, self.real) / divisor, self.real, LANES),
        splat(convert(form.constant, self.real) / divisor, self.real, LANES),
    )


@inline
def displaced(self: TypedPositions, row: int, x: int, count: int) -> tuple[Vector, Vector]:
    field = self.field
    line = pointer(field.origin + row * field.row_stride, self.real)
    if field.plane:
        du, dv = load_at_most(line, x, count, LANES), load_at_most(line, field.plane + x, count, LANES)
    else:
        pairs = load_at_most(line, 2 * x, 2 * count, LANES, 2)
        du, dv = every(pairs, 0, 2), every(pairs, 1, 2)
    columns, rows = pointer(field.columns, self.real), pointer(field.rows, self.real)
    return du + load_at_most(columns, x, count, LANES), dv + rows[row]


@inline
def padded_position(position: Vector, low: float, high: float, mirror: float, period: float) -> Vector:
    """The same pixels, at most one pixel outside the image."""
    return folded(position, low, high, mirror, period, period)


@inline
def along_row(form: Form, x: float, y: float, width: int) -> tuple[float, float, float]:
    """The form's values at the ends of a row that starts at (x, y), and far more than float32 could be off by."""
    first = form.x_factor * x + form.y_factor * y + form.constant
    size = abs(form.x_factor) * (abs(x) + width) + abs(form.y_factor) * (abs(y) + 1) + abs(form.constant)
    return first, first + form.x_factor * width, 1e-5 * size


@inline
def not_negative(start: float, stop: float, first: float, last: float) -> tuple[float, float]:
    """What is left of a part of [0, 1] where the line from `first` to `last` is not below 0."""
    if first < 0 <= last:
        return max(start, first / (first - last)), stop
    if last < 0 <= first:
        return start, min(stop, first / (first - last))
    return start, 0.0 if first < 0 and last < 0 else stop


@inline
def narrow_row(self: TypedPositions, row: int, width: int) -> None:
    """Leave out the ends of the row that are sure to lie outside, and find the middle that is sure to lie inside."""
    x, y, start, stop = self.first_x, self.first_y + row, 0.0, 1.0
    sure_start, sure_stop = start, stop
    first_divisor, last_divisor, divisor_error = along_row(self.divisor, x, y, width)
    if not min(first_divisor, last_divisor) > 10 * divisor_error:
        return
    for axis in (self.across, self.down):
        first, last, error = along_row(axis.form, x, y, width)
        middle = axis.half_size if self.kind == AFFINE else 0.0
        error += divisor_error * (2 * axis.half_size + 4)
        if not error < 1e20:
            return
        for sign, bound in ((1, axis.low - middle + 1), (-1, axis.high - middle)):  # half a pixel inside
            first_gap, last_gap = sign * (first - bound * first_divisor), sign * (last - bound * last_divisor)
            sure_start, sure_stop = not_negative(sure_start, sure_stop, first_gap - error, last_gap - error)
            first_gap, last_gap = first_gap + 3 * first_divisor, last_gap + 3 * last_divisor
            start, stop = not_negative(start, stop, first_gap + error, last_gap + error)
    self.sure_start, self.sure_stop = (int(sure_start * width) + LANES) & -LANES, int(sure_stop * width) & -LANES
    self.stop = min(self.stop, (int(stop * width) + LANES) & -LANES) if start < stop else 0
    self.start = min(self.stop, int(start * width) & -LANES)


@inline
def locate_row(self: TypedPositions, row: int, width: int, kind: int, nearest: int, padded: int, stride: int) -> None:
    across, down, indices = self.across, self.down, self.indices
    half_width, half_height = across.half_size, down.half_size
    left, right, top, bottom = across.low, across.high, down.low, down.high
    x_mirror, x_period, y_mirror, y_period = across.mirror, across.period, down.mirror, down.period
    lens = self.lens
    weights, strengths, shifts = (lens.u_weight, lens.v_weight), (lens.first, lens.second), (lens.u_shift, lens.v_shift)
    a, b, c = factors(self, across.form, half_width)
    d, e, f = factors(self, down.form, half_height)
    g, h, i = factors(self, self.divisor, 1.0)
    fractions_across = pointer(self.fractions_across, self.fraction)
    fractions_down = pointer(self.fractions_down, self.fraction)
    cell_pitch, first_cell, sure_start, sure_stop = self.cell_pitch, self.first_cell, self.sure_start, self.sure_stop
    xs, ys = iota(self.real, LANES) + (self.first_x + self.start), splat(self.first_y + row, self.real, LANES)
    for x in range(self.start, self.stop, LANES):
        u, v = linear_form(xs, ys, a, b, c), linear_form(xs, ys, d, e, f)
        if kind == PERSPECTIVE:
            divisor = linear_form(xs, ys, g, h, i)
            u, v = u / divisor - 1, v / divisor - 1
        elif kind == DISPLACED:
            u, v = displaced(self, row, x, width - x)
        elif kind == LENS:
            gain = lens_gain(u, v, weights[0], weights[1], strengths[0], strengths[1])
            u, v = u * gain + shifts[0], v * gain + shifts[1]
        u, v = grid_to_pixels(u, half_width), grid_to_pixels(v, half_height)
        if nearest:
            u, v = round(u), round(v)
        xs += LANES
        if kind <= PERSPECTIVE and not (nearest or padded) and sure_start <= x < sure_stop:
            column, line = convert(math.floor(u), np.int32), convert(math.floor(v), np.int32)
            store(fractions_across, x, convert(u - math.floor(u), self.fraction))
            store(fractions_down, x, convert(v - math.floor(v), self.fraction))
            store(indices, x, line * cell_pitch + (column * stride if stride else column + first_cell))
            continue
        if stride:
            column, line = convert(min(max(u, left), right), np.int32), convert(min(max(v, top), bottom), np.int32)
            store(fractions_across, x, convert(u - convert(column, self.real), self.fraction))
            store(fractions_down, x, convert(v - convert(line, self.real), self.fraction))
            offsets = line * cell_pitch + column * stride
            store(indices, x, max(offsets - (4 - stride), first_cell) if nearest else offsets)
            continue
        if padded:
            u = padded_position(u, left, right, x_mirror, x_period)
            v = padded_position(v, top, bottom, y_mirror, y_period)
            column, line = math.floor(u), math.floor(v)
            store(fractions_across, x, convert(u - column, self.fraction))
            store(fractions_down, x, convert(v - line, self.fraction))
            store(indices, x, convert(line, np.int32) * cell_pitch + convert(column, np.int32) + first_cell)
            continue
        inside = (u >= left) & (u < right) & (v >= top) & (v < bottom)
        if not nearest:
            column, line = math.floor(u), math.floor(v)
            store(fractions_across, x, convert(where(inside, u - column, 0.0), self.fraction))
            store(fractions_down, x, convert(where(inside, v - line, 0.0), self.fraction))
            u, v = column, line
        store(indices, x, where(inside, convert(v, np.int32) * cell_pitch + convert(u, np.int32) + first_cell, OUTSIDE))


@Kernel
def locate(self: TypedPositions, row: int, width: int) -> int:
    kind, nearest, stride = self.kind, self.nearest, self.pixel_stride
    self.start, self.stop, self.sure_stop = 0, (width + LANES - 1) & -LANES, 0
    if kind <= PERSPECTIVE and not self.padded:
        narrow_row(self, row, width)
    # The usual cases get loops of their own, with these choices folded in.
    if self.padded and kind == AFFINE:
        locate_row(self, row, width, AFFINE, nearest, 1, 0)
    elif self.padded or kind > PERSPECTIVE or (kind == PERSPECTIVE and nearest):
        locate_row(self, row, width, kind, nearest, self.padded, stride)
    elif kind == PERSPECTIVE:
        locate_row(self, row, width, PERSPECTIVE, 0, 0, stride)
    elif nearest:
        locate_row(self, row, width, AFFINE, 1, 0, stride)
    else:
        locate_row(self, row, width, AFFINE, 0, 0, stride)
    return 0
