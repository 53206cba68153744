"""The kernel that takes the first three channels of levels to and from Lab and YCrCb."""

import numpy as np

from ..core.arithmetic import convert, view
from ..core.arithmetic.colour_spaces import (
    CUBE_ROOTS,
    FROM_LAB,
    GAMMAS,
    LUMINANCE_ROOTS,
    LUMINANCES,
    TO_LAB,
    TO_YCRCB,
    lab_of_roots,
    linear_of_lab,
    rgb_of_ycrcb,
    xyz_of_linear,
    ycrcb_of,
)
from .tiles import Pass, find_pass, find_tile, is_idle, own_spot
from .toolchain.kernel import NARROW_VARIANT, Launch, kernel
from .toolchain.language import PARAMETERS, SIGNED, WORD, Lanes, load, row, stacked
from .transfers import read, write


class ConvertColours(Pass):
    kind: int
    tables: int


def entries(table: int, indices: Lanes) -> Lanes:
    return load(PARAMETERS, table + 2 * convert(indices, np.int64), np.uint16, SIGNED)


def gamma_of(tables: int, linear: Lanes) -> Lanes:
    return load(PARAMETERS, tables + 2 * GAMMAS + convert(linear, np.int64), np.uint8, SIGNED)


def converted(kind: int, tables: int, first: Lanes, second: Lanes, third: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    if kind == TO_LAB:
        x, y, z = xyz_of_linear(entries(tables, first), entries(tables, second), entries(tables, third))
        roots = tables + 2 * CUBE_ROOTS
        return lab_of_roots(entries(roots, x), entries(roots, y), entries(roots, z))
    if kind == FROM_LAB:
        y, root = entries(tables + 2 * LUMINANCES, first), entries(tables + 2 * LUMINANCE_ROOTS, first)
        red, green, blue = linear_of_lab(y, root, second, third)
        return gamma_of(tables, red), gamma_of(tables, green), gamma_of(tables, blue)
    return ycrcb_of(first, second, third) if kind == TO_YCRCB else rgb_of_ycrcb(first, second, third)


@kernel(variants=(NARROW_VARIANT,))
def convert_colours(launch: Launch) -> None:
    address, index = find_pass(launch)
    this = ConvertColours(address)
    tile = find_tile(this, index)
    if is_idle(this, tile):
        return
    levels = view(read(launch, this.source, own_spot(this, tile)), SIGNED)
    if tile.channel == 0:
        new = converted(this.kind, launch.parameters + this.tables, row(levels, 0), row(levels, 1), row(levels, 2))
        levels = min(max(stacked(new[0], new[1], new[2], row(levels, 3)), 0), 255)
    write(launch, this, tile, view(levels, WORD))
