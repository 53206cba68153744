"""Warps: each thread finds where its pixels lie in the source, and samples it there."""

import math

import numpy as np

from ..core.arithmetic import convert, view, where
from ..core.arithmetic.colour import clipped
from ..core.arithmetic.filters import cubic
from ..core.arithmetic.warps import (
    DISPLACED,
    LENS,
    PERSPECTIVE,
    bilinear,
    folded,
    grid_to_pixels,
    lens_gain,
    linear_form,
)
from .steps import finish
from .tiles import Pass, Spot, find_pass, find_tile, is_idle, own_spot, resolved
from .toolchain.kernel import NARROW_VARIANT, VARIANTS, WIDE_VARIANT, Launch, kernel
from .toolchain.language import GLOBAL, PARAMETERS, POSITION, REAL, WORD, Lanes, load, scalar, spread
from .toolchain.records import Position, Record
from .transfers import as_reals, gather, planes_of


class Form(Record):
    x_factor: Position
    y_factor: Position
    constant: Position


class SourceAxis(Record):
    form: Form
    half_size: Position
    low: Position
    high: Position
    """Positions from `low` up to `high` are sampled. This test alone keeps every index inside `pixels`."""
    mirror: Position
    period: Position
    pixels: int
    """The source pixel, as int32, at each whole position, with a rim either side. -1 stands for the fill value."""


class Field(Record):
    """Displacements, and the places that they are added to, all in the dtype of positions."""

    origin: int
    row_stride: int
    pixel_stride: int
    plane_stride: int
    columns: int
    rows: int
    itemsize: int


class Lens(Record):
    u_weight: Position
    v_weight: Position
    first: Position
    second: Position
    u_shift: Position
    v_shift: Position


class Warp(Pass):
    kind: int
    nearest: int
    padded: int
    fill: int
    cubic: Position
    """The parameter of Keys's kernel; 0 for bilinear."""
    first_x: Position
    first_y: Position
    across: SourceAxis
    down: SourceAxis
    divisor: Form
    field: Field
    lens: Lens


def value_at(this: Warp, form: Form, spot: Spot) -> Lanes:
    xs, y = convert(spot.xs, POSITION) + this.first_x, convert(spot.y, POSITION) + this.first_y
    return linear_form(xs, y, form.x_factor, form.y_factor, form.constant)


def grid_positions(launch: Launch, this: Warp, spot: Spot) -> tuple[Lanes, Lanes]:
    if this.kind == DISPLACED:
        field = this.field
        places = resolved(launch, field.origin) + spot.y * field.row_stride + spot.xs * field.pixel_stride
        xs = load(PARAMETERS, launch.parameters + field.columns + spot.xs * field.itemsize, POSITION, POSITION)
        y = load(PARAMETERS, launch.parameters + field.rows + spot.y * field.itemsize, POSITION, POSITION)
        du, dv = load(GLOBAL, places, POSITION, POSITION), load(GLOBAL, places + field.plane_stride, POSITION, POSITION)
        return du + xs, dv + y
    u, v = value_at(this, this.across.form, spot), value_at(this, this.down.form, spot)
    if this.kind == PERSPECTIVE:
        divisor = value_at(this, this.divisor, spot)
        return u / divisor - 1, v / divisor - 1
    if this.kind == LENS:
        lens = this.lens
        gain = lens_gain(u, v, lens.u_weight, lens.v_weight, lens.first, lens.second)
        return u * gain + lens.u_shift, v * gain + lens.v_shift
    return u, v


def located(this: Warp, axis: SourceAxis, grid: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Whether each position is sampled, its whole part and its fraction."""
    position = grid_to_pixels(grid, axis.half_size)
    if this.nearest:
        position = round(position)
    if this.padded:
        position = folded(position, axis.low, axis.high, axis.mirror, axis.period, scalar(axis.period))
    inside = (position >= axis.low) & (position < axis.high)
    position = where(inside, position, 0)
    whole = math.floor(position)
    return inside, convert(whole, np.int64), convert(position - whole, REAL)


def tap(launch: Launch, this: Warp, planes: Lanes, fill: Lanes, ys: Lanes, xs: Lanes) -> Lanes:
    rows = load(PARAMETERS, launch.parameters + this.down.pixels + 4 * ys, np.int32, np.int64)
    columns = load(PARAMETERS, launch.parameters + this.across.pixels + 4 * xs, np.int32, np.int64)
    offsets = max(rows, 0) * this.source.row_stride + max(columns, 0) * this.source.pixel_stride
    return where(rows | columns < 0, fill, gather(planes + offsets, this.source.itemsize))


def real_tap(launch: Launch, this: Warp, planes: Lanes, fill: Lanes, ys: Lanes, xs: Lanes) -> Lanes:
    return as_reals(tap(launch, this, planes, fill, ys, xs), this.source.itemsize)


def bicubic(launch: Launch, this: Warp, planes: Lanes, fill: Lanes, places: Lanes, fractions: Lanes) -> Lanes:
    (ys, xs), (down, across), a = places, fractions, convert(this.cubic, REAL)
    total = spread(convert(0, REAL))
    for k in range(-1, 3):
        line = spread(convert(0, REAL))
        for j in range(-1, 3):
            line = line + real_tap(launch, this, planes, fill, ys + k, xs + j) * cubic(abs(across - j), a)
        total = total + line * cubic(abs(down - k), a)
    return total


@kernel(
    residents=3,
    variants=(
        *VARIANTS,
        NARROW_VARIANT._replace(name="narrow_long", position=np.float64, fuses=False),
        WIDE_VARIANT._replace(name="wide_short", position=np.float32),
    ),
)
def warp(launch: Launch) -> None:
    """The last two variants serve sides too long for float32, and wide integers."""
    address, index = find_pass(launch)
    this = Warp(address)
    tile = find_tile(this, index)
    if is_idle(this, tile):
        return
    spot = own_spot(this, tile)
    u, v = grid_positions(launch, this, spot)
    (inside_across, xs, across), (inside_down, ys, down) = located(this, this.across, u), located(this, this.down, v)
    planes = planes_of(launch, this.source, spot)
    fill = load(PARAMETERS, launch.parameters + this.fill + 8 * spot.channels, WORD, WORD)
    if this.nearest:
        words = tap(launch, this, planes, fill, ys, xs)
    else:
        if scalar(this.cubic != 0):
            reals = bicubic(launch, this, planes, fill, (ys, xs), (down, across))
        else:
            reals = bilinear(
                real_tap(launch, this, planes, fill, ys, xs),
                real_tap(launch, this, planes, fill, ys, xs + 1),
                real_tap(launch, this, planes, fill, ys + 1, xs),
                real_tap(launch, this, planes, fill, ys + 1, xs + 1),
                across,
                down,
            )
        words = convert(clipped(round(reals), 255), WORD) if this.source.itemsize == 1 else view(reals, WORD)
    finish(launch, this, tile, where(inside_across & inside_down, words, fill))
