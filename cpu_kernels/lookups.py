"""Looking lines up in tables that have more than 256 entries, or entries wider than a byte."""

import numpy as np
from numba import types

from .target import LANES, REGISTER
from .toolchain.compiler import inline
from .toolchain.instructions import LOOKS_UP_QUICKLY, look_up
from .toolchain.operations import Value, operation
from .toolchain.pointers import Pointer, advance, load, pointer, store
from .toolchain.vectors import bit_and, convert, interleave, shift_right, smallest_lane, unequal, view, where


def laid_out(table: np.ndarray) -> np.ndarray:
    """The bytes of a table as `look_up_register` takes it: in planes, lowest first, if it looks up bytes."""
    entries = table.view(np.uint8).reshape(len(table), -1)
    return (entries.T if LOOKS_UP_QUICKLY else entries).reshape(-1)


@operation
def _look_up_each(table: Value, indices: Value, out: Value, count: int) -> None:
    """Storing each entry is quicker than building a vector of them."""
    for lane in range(count):
        store(out, lane, load(table, smallest_lane(load(indices, lane, 1)), 1))


@inline
def look_up_line(table: Pointer, indices: Pointer, out: Pointer, width: int) -> None:
    """Whole vectors of indices, in a plain table."""
    for x in range(0, width, LANES):
        _look_up_each(table, indices + x, out + x, LANES)


def _in_pages(plane: Value, pages: int, page: Value, place: Value) -> Value:
    """`place` is looked up in each page of 256 bytes, and the bits of `page` choose among the results."""
    if pages == 1:
        return look_up(plane, place)
    half = pages // 2
    lower, upper = (_in_pages(advance(plane, 256 * first), half, page, place) for first in (0, half))
    return where(unequal(bit_and(page, half), 0), upper, lower)


@operation
def look_up_register(table: Value, entries: int, indices: Value, out: Value) -> None:
    """`REGISTER` indices, which `out` may overwrite, in a table that is `laid_out`, of 2 ** 8 or more `entries`."""
    if not LOOKS_UP_QUICKLY:
        return _look_up_each(table, indices, out, REGISTER)
    words, planes = convert(load(indices, 0, REGISTER), types.uint16), pointer(table, types.uint8)
    page, place = convert(shift_right(words, 8), types.uint8), convert(words, types.uint8)
    starts = range(0, entries * table.dtype.bitwidth // 8, entries)
    found = (_in_pages(advance(planes, start), entries // 256, page, place) for start in starts)
    return store(out, 0, view(interleave(*found), out.dtype))
