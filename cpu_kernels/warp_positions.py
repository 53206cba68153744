"""The first half of a warp: where in the source each pixel of a row lies."""

import math
from typing import Any

import numpy as np

from ..core.arithmetic import where
from ..core.arithmetic.warps import grid_to_pixels, linear_form, mirrored
from .target import LANES
from .toolchain.compiler import inline
from .toolchain.kernel import Kernel
from .toolchain.pointers import load_at_most, pointer, store
from .toolchain.records import STATE, STATIC, Int32s, Record
from .toolchain.vectors import Vector, convert, every, iota, splat

AFFINE, PERSPECTIVE, DISPLACED = range(3)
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
    """Positions from `low` up to `high` are sampled. This test alone keeps every index inside the cells."""
    mirror: float
    period: float
    """0 if the border does not mirror."""


class Field(Record):
    """Displacements of the dtype `real`: x and y in turn, or y a `plane` of items after x."""

    origin: int
    row_stride: int
    plane: int
    columns: int
    rows: int
    """The places that the displacements are added to."""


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
    cell_pitch: int
    first_cell: int
    """The index that the source's pixel (0, 0) has, or would have."""
    indices: Int32s = STATE
    fractions_across: int = STATE
    fractions_down: int = STATE


class TypedPositions(Positions):
    real: Any = STATIC
    fraction: Any = STATIC


@inline
def factors(self: TypedPositions, form: Form, unit: float) -> tuple[Vector, Vector, Vector]:
    divisor = splat(unit, self.real, LANES)
    return (
        splat(form.x_factor, self.real, LANES) / divisor,
        splat(form.y_factor, self.real, LANES) / divisor,
        splat(form.constant, self.real, LANES) / divisor,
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
def folded(position: Vector, axis: SourceAxis) -> Vector:
    """The same pixels, at most one pixel outside the image."""
    if axis.period:
        position = mirrored(position, axis.mirror, axis.period)
    return min(max(position, axis.low), axis.high - 1)


@inline
def locate_row(self: TypedPositions, row: int, width: int, kind: int, nearest: int, padded: int) -> None:
    across, down, indices = self.across, self.down, self.indices
    half_width, half_height = across.half_size, down.half_size
    left, right, top, bottom = across.low, across.high, down.low, down.high
    a, b, c = factors(self, across.form, half_width)
    d, e, f = factors(self, down.form, half_height)
    g, h, i = factors(self, self.divisor, 1.0)
    fractions_across = pointer(self.fractions_across, self.fraction)
    fractions_down = pointer(self.fractions_down, self.fraction)
    cell_pitch, first_cell = self.cell_pitch, self.first_cell
    xs, ys = iota(self.real, LANES) + self.first_x, splat(self.first_y + row, self.real, LANES)
    for x in range(0, width, LANES):
        u, v = linear_form(xs, ys, a, b, c), linear_form(xs, ys, d, e, f)
        if kind == PERSPECTIVE:
            divisor = linear_form(xs, ys, g, h, i)
            u, v = u / divisor - 1, v / divisor - 1
        elif kind == DISPLACED:
            u, v = displaced(self, row, x, width - x)
        u, v = grid_to_pixels(u, half_width), grid_to_pixels(v, half_height)
        if nearest:
            u, v = round(u), round(v)
        if padded:
            u, v = folded(u, across), folded(v, down)
        inside = (u >= left) & (u < right) & (v >= top) & (v < bottom)
        if not nearest:
            column, line = math.floor(u), math.floor(v)
            store(fractions_across, x, convert(where(inside, u - column, 0.0), self.fraction))
            store(fractions_down, x, convert(where(inside, v - line, 0.0), self.fraction))
            u, v = column, line
        store(indices, x, where(inside, convert(v, np.int32) * cell_pitch + convert(u, np.int32) + first_cell, OUTSIDE))
        xs += LANES


@Kernel
def locate(self: TypedPositions, row: int, width: int) -> int:
    # The usual cases get loops of their own, with these choices folded in.
    if self.padded or self.kind == DISPLACED:
        locate_row(self, row, width, self.kind, self.nearest, self.padded)
    elif self.kind == PERSPECTIVE:
        locate_row(self, row, width, PERSPECTIVE, self.nearest, 0)
    elif self.nearest:
        locate_row(self, row, width, AFFINE, 1, 0)
    else:
        locate_row(self, row, width, AFFINE, 0, 0)
    return 0
