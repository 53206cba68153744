"""The inverse DCT of several blocks at once, one in every 16 bytes of a register.

libjpeg's accurate integer method rounds only at the end of each of its two passes. So each pass equals a product with
a matrix of integers, which is how it is computed here.
"""

import functools

from llvmlite import ir
from numba import types

from ..target import LANES, REGISTER
from ..toolchain.gathers import any_lane
from ..toolchain.instructions import add_pair_products, narrowed_by_sixteen
from ..toolchain.operations import Value, code, operation
from ..toolchain.pointers import advance, load, pointer, store
from ..toolchain.vectors import (
    add,
    bit_and,
    bit_or,
    constant,
    join,
    multiply,
    part,
    shift_right,
    shuffle,
    splat,
    subtract,
    unequal,
    view,
)

Places = list[tuple[int, int]]
"""Coefficients of a block, each by its row and column."""

GROUP = REGISTER // 16
"""The blocks that are done at once."""
OUT_OF_RANGE = -1024
"""The bits that `inverse_dct` sets for a sample more than 512 from the middle level. Only damage gives one, and builds
of libjpeg-turbo then overflow in different ways. Within that range, none overflows in either pass."""

WEIGHTS = (
    (8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260),
    (8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436),
    (8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633),
    (8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363),
)
"""Of each frequency in samples 0 to 3, with 13 bits of fraction. Samples 7 to 4 negate those of odd frequencies."""
_FIRST_SHIFT, _SECOND_SHIFT = 11, 18
_ZIGZAG = sorted(
    ((row, column) for row in range(8) for column in range(8)), key=lambda at: (sum(at), at[1 - sum(at) % 2])
)


def in_each_block(vector: Value, picks: list[int | None]) -> Value:
    """The same shuffle of every 16 bytes. None gives zero."""
    starts = range(0, vector.lanes, len(picks))
    indices = (vector.lanes if pick is None else start + pick for start in starts for pick in picks)
    return shuffle(vector, indices, splat(0, vector.dtype, vector.lanes))


def _gathered(eighths: list[Value], order: Places, places: Places) -> Value:
    """The coefficients at eight places, out of those that `eighths` hold in `order`."""
    wanted = [divmod(order.index(place), 8) for place in places]
    pieces = (
        in_each_block(eighths[source], [lane if eighth == source else None for eighth, lane in wanted])
        for source in sorted({eighth for eighth, _ in wanted})
    )
    return functools.reduce(bit_or, pieces)


def _pairs(side: int) -> list[tuple[int, int]]:
    """The frequencies below `side`, as they are multiplied: two even ones, then two odd ones."""
    return [(first, first + 2) for first in (0, 1, 4, 5) if first < side]


def _samples(pairs: dict[tuple[int, int], Value], samples: list[int], start: int, shift: int) -> tuple[Value, Value]:
    """One pass: the sample from 0 to 3 that each of a block's four lanes stands for, and its mirror image."""
    sums = [splat(value, types.int32, LANES) for value in ((start << shift) + (1 << shift - 1), 0)]
    for pair, coefficients in pairs.items():
        weights = constant(
            types.int16, [WEIGHTS[sample][frequency] for sample in samples for frequency in pair] * GROUP
        )
        sums[pair[0] % 2] = add_pair_products(sums[pair[0] % 2], coefficients, weights)
    return shift_right(add(*sums), shift), shift_right(subtract(*sums), shift)


def _down_columns(eighths: list[Value], order: Places, columns: range, side: int) -> list[Value]:
    """The first pass over four columns: a register for each row."""
    pairs = {pair: _gathered(eighths, order, [(y, x) for x in columns for y in pair]) for pair in _pairs(side)}
    upper, lower = zip(*(_samples(pairs, [row] * 4, 0, _FIRST_SHIFT) for row in range(4)), strict=True)
    return [*upper, *reversed(lower)]


def _along_row(row: Value, side: int) -> Value:
    """The second pass: the levels of columns 0, 1, 2, 3, 7, 6, 5, 4, not yet clamped."""
    pairs = {pair: in_each_block(row, [*pair] * 4) for pair in _pairs(side)}
    return narrowed_by_sixteen(*_samples(pairs, [0, 1, 2, 3], 128, _SECOND_SHIFT))


@operation
def load_blocks(blocks: Value, offsets: Value, zero: Value) -> tuple[Value, ...]:
    """The coefficients of the `GROUP` blocks at `offsets`, which are stored relative to `zero`: 8 to a register."""
    starts = (Value(offsets.dtype, code().extract_element(offsets.ir, ir.IntType(32)(i))) for i in range(GROUP))
    places = [pointer(advance(blocks, start), types.int16) for start in starts]
    return tuple(subtract(join(*(load(place, 8 * eighth, 8) for place in places)), zero) for eighth in range(8))


@operation
def has_detail(*eighths: Value) -> Value:
    """Whether any frequency is 4 or more. Without those, `inverse_dct` has about half the work."""
    masks = ([-(max(at) >= 4) for at in _ZIGZAG[start : start + 8]] * GROUP for start in range(0, 64, 8))
    fine = (bit_and(each, constant(types.int16, mask)) for each, mask in zip(eighths, masks, strict=True))
    return any_lane(unequal(functools.reduce(bit_or, fine), 0))


def write_samples(eighths: list[Value], order: Places, side: int, out: Value, pitch: Value) -> list[Value]:
    """Write blocks side by side, from their frequencies below `side`. Gives the rows before they were clamped."""
    halves = [_down_columns(eighths, order, range(start, start + 4), side) for start in range(0, side, 4)]
    rows = [_along_row(narrowed_by_sixteen(*row), side) for row in zip(halves[0], halves[-1], strict=True)]
    for y in range(0, 8, 2):
        levels = in_each_block(narrowed_by_sixteen(*rows[y : y + 2]), [i ^ 3 if i & 4 else i for i in range(16)])
        by_row = shuffle(view(levels, types.int64), [*range(0, 2 * GROUP, 2), *range(1, 2 * GROUP, 2)])
        for half in (0, 1):
            store(out, 0, view(part(by_row, half, 2), types.uint8))
            out = advance(out, pitch)
    return rows


@operation
def inverse_dct(side: int, factors: Value, out: Value, pitch: Value, *stored: Value) -> Value:
    """`write_samples` for a file's coefficients. Gives int16 lanes to test for `OUT_OF_RANGE`.

    `factors` has a register for each eighth of the quantization table.
    """
    eighths = [multiply(each, load(factors, 8 * GROUP * i, 8 * GROUP)) for i, each in enumerate(stored)]
    return functools.reduce(bit_or, (add(row, 512 - 128) for row in write_samples(eighths, _ZIGZAG, side, out, pitch)))
