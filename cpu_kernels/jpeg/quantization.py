"""What JPEG does to blocks of samples: the DCT, rounding to a table's steps, and the inverse DCT.

Like its inverse, libjpeg's accurate integer DCT rounds only after each pass, and so equals two products with a matrix.
"""

from numba import types

from ..target import LANES
from ..toolchain.instructions import add_pair_products, narrowed_by_sixteen
from ..toolchain.operations import Value, operation
from ..toolchain.pointers import advance, load
from ..toolchain.vectors import add, constant, convert, intrinsic, join, multiply, shift_right, splat, subtract
from .colour import paired
from .idct import GROUP, WEIGHTS, in_each_block, write_samples

_EVEN, _ODD = (0, 2, 4, 6), (1, 3, 5, 7)
ORDER = [(row, column) for row in range(8) for column in _EVEN + _ODD]
"""Of a block's coefficients here, and so of the tables."""
_FIRST_SHIFT, _SECOND_SHIFT = 11, 15


def _coefficients(pairs: tuple[Value, Value], frequencies: tuple[int, ...], shift: int) -> Value:
    """One pass: the frequency that each of a block's four lanes stands for, from samples 0 and 1, and 2 and 3."""
    total = splat(1 << shift - 1, types.int32, LANES)
    for samples, pair in zip((WEIGHTS[:2], WEIGHTS[2:]), pairs, strict=True):
        weights = constant(types.int16, [sample[frequency] for frequency in frequencies for sample in samples] * GROUP)
        total = add_pair_products(total, pair, weights)
    return shift_right(total, shift)


def _along_row(row: Value) -> Value:
    """Even frequencies come from the sums of mirrored samples, and odd ones from their differences."""
    a, b, mirrored_a, mirrored_b = (in_each_block(row, [*pair] * 4) for pair in ((0, 1), (2, 3), (7, 6), (5, 4)))
    even = _coefficients((add(a, mirrored_a), add(b, mirrored_b)), _EVEN, _FIRST_SHIFT)
    odd = _coefficients((subtract(a, mirrored_a), subtract(b, mirrored_b)), _ODD, _FIRST_SHIFT)
    return narrowed_by_sixteen(even, odd)


def _down_columns(rows: list[Value]) -> list[list[Value]]:
    """For each vertical frequency, the int32 of the even horizontal ones and those of the odd."""
    pairs = []
    for fold in (add, subtract):
        folded = [fold(rows[y], rows[7 - y]) for y in range(4)]
        pairs.append(list(zip(paired(*folded[:2]), paired(*folded[2:]), strict=True)))
    return [[_coefficients(half, (row,) * 4, _SECOND_SHIFT) for half in pairs[row % 2]] for row in range(8)]


def _for_each_block(table: Value, start: int, lanes: int) -> Value:
    return join(*[load(table, start, lanes)] * GROUP)


def _in_steps(coefficients: Value, reciprocals: Value, start: int) -> Value:
    steps = multiply(convert(coefficients, types.float32), _for_each_block(reciprocals, start, 4))
    return convert(intrinsic("rint", steps), types.int32)


@operation
def quantize_blocks(blocks: Value, pitch: Value, steps: Value, reciprocals: Value) -> None:
    """`GROUP` blocks side by side, in place. `reciprocals` turn the DCT's results into numbers of `steps`."""
    rows, line = [], blocks
    for _ in range(8):
        rows.append(_along_row(subtract(convert(load(line, 0, 8 * GROUP), types.int16), 128)))
        line = advance(line, pitch)
    eighths = []
    for row, (even, odd) in enumerate(_down_columns(rows)):
        counts = narrowed_by_sixteen(_in_steps(even, reciprocals, 8 * row), _in_steps(odd, reciprocals, 8 * row + 4))
        eighths.append(multiply(counts, _for_each_block(steps, 8 * row, 8)))
    write_samples(eighths, ORDER, 8, blocks, pitch)
