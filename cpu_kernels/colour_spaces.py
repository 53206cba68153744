"""Stages that take the first three channels of levels to and from Lab and YCrCb."""

from typing import Annotated, Any

import numpy as np

from ..core.arithmetic import colour_spaces as spaces
from ..core.arithmetic.colour_spaces import (
    CUBE_ROOTS,
    GAMMAS,
    LINEAR_STEPS,
    LUMINANCE_ROOTS,
    LUMINANCES,
    ROOT_COUNT,
    TO_YCRCB,
)
from .lookups import look_up_register
from .stage import Stage, allocate, fetch_ahead, in_place_stage, out_of_memory, pull
from .target import LANES, REGISTER
from .toolchain.compiler import inline
from .toolchain.pointers import Pointer, address_of, load, pointer, store
from .toolchain.records import STATE
from .toolchain.vectors import Vector, convert

Words = Annotated[Any, "uint16"]


class ColourSpace(Stage):
    kind: int
    tables: Words
    words: Words = STATE
    """Three lines, for a row on its way."""


@inline
def load_colours(lines: Pointer, x: int, pitch: int) -> tuple[Vector, Vector, Vector]:
    first, second = convert(load(lines, x, LANES), np.int32), convert(load(lines, pitch + x, LANES), np.int32)
    return first, second, convert(load(lines, 2 * pitch + x, LANES), np.int32)


@inline
def store_colours(lines: Pointer, x: int, pitch: int, colours: Any, dtype: Any) -> None:
    store(lines, x, convert(colours[0], dtype))
    store(lines, pitch + x, convert(colours[1], dtype))
    store(lines, 2 * pitch + x, convert(colours[2], dtype))


@inline
def has_words(self: ColourSpace) -> bool:
    if not self.prepared:
        self.prepared, self.words = 1, pointer(allocate(self.job, 6 * self.pitch), np.uint16)
    return not out_of_memory(self)


@in_place_stage
def to_lab(self: ColourSpace, y: int, count: int) -> int:
    rows, pitch, tables = pull(self, y, count, np.uint8), self.pitch, self.tables
    width = self.width + REGISTER - 1 & -REGISTER  # every index that is looked up must have been computed
    for r in range(count if has_words(self) else 0):
        lines, words = rows + r * self.channels * pitch, self.words
        for start in range(0, 3 * pitch, pitch):
            fetch_ahead(self)
            for x in range(start, start + width, REGISTER):
                look_up_register(tables, 256, lines + x, words + x)
        for x in range(0, width, LANES):
            red, green, blue = load_colours(words, x, pitch)
            store_colours(words, x, pitch, spaces.xyz_of_linear(red, green, blue), np.uint16)
        for start in range(0, 3 * pitch, pitch):
            for x in range(start, start + width, REGISTER):
                look_up_register(tables + CUBE_ROOTS, ROOT_COUNT, words + x, words + x)
        for x in range(0, width, LANES):
            first, second, third = load_colours(words, x, pitch)
            store_colours(lines, x, pitch, spaces.lab_of_roots(first, second, third), np.uint8)
    return address_of(rows)


@in_place_stage
def from_lab(self: ColourSpace, y: int, count: int) -> int:
    rows, pitch, tables = pull(self, y, count, np.uint8), self.pitch, self.tables
    width = self.width + REGISTER - 1 & -REGISTER
    for r in range(count if has_words(self) else 0):
        lines, words = rows + r * self.channels * pitch, self.words
        for x in range(0, width, REGISTER):
            look_up_register(tables + LUMINANCES, 256, lines + x, words + x)
            look_up_register(tables + LUMINANCE_ROOTS, 256, lines + x, words + pitch + x)
        for x in range(0, width, LANES):
            (luminance, root, _), (_, a, b) = load_colours(words, x, pitch), load_colours(lines, x, pitch)
            store_colours(words, x, pitch, spaces.linear_of_lab(luminance, root, a, b), np.uint16)
        for start in range(0, 3 * pitch, pitch):
            for x in range(start, start + width, REGISTER):
                look_up_register(pointer(tables + GAMMAS, np.uint8), LINEAR_STEPS, words + x, lines + x)
    return address_of(rows)


@in_place_stage
def convert_ycrcb(self: ColourSpace, y: int, count: int) -> int:
    rows, pitch, forwards = pull(self, y, count, np.uint8), self.pitch, self.kind == TO_YCRCB
    for r in range(count):
        lines = rows + r * self.channels * pitch
        for x in range(0, self.width, LANES):
            first, second, third = load_colours(lines, x, pitch)
            new = spaces.ycrcb_of(first, second, third) if forwards else spaces.rgb_of_ycrcb(first, second, third)
            levels = min(max(new[0], 0), 255), min(max(new[1], 0), 255), min(max(new[2], 0), 255)
            store_colours(lines, x, pitch, levels, np.uint8)
    return address_of(rows)
