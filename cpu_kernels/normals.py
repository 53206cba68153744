"""The numbers of `torch.randn`, made a vector at a time from a copy of its generator's state.

torch turns each 16 uniform draws into 16 normal ones by Box and Muller's method, with Cephes' polynomials for the
logarithm, sine and cosine. Operations here round in the order of its x86 builds.
"""

import math

import numpy as np

from ..core.arithmetic import fused, where
from .generator import WORDS, tempered, twisted
from .target import LANES
from .toolchain.compiler import inline
from .toolchain.kernel import Kernel
from .toolchain.operations import Value, operation
from .toolchain.pointers import Pointer, load, on_stack, pointer, store
from .toolchain.records import Float32s, Record
from .toolchain.vectors import Vector, convert, interleave_runs, join, view

GROUP = 16
_PAIRS = 4 * LANES
"""Made side by side. Each is a long chain of instructions, and the processor overlaps only those that are near."""
_HALF, _TURN = GROUP // 2, 2 * _PAIRS
SLACK = _TURN
"""The floats that may be written after the last one."""
_BUFFER_SIZE = 4 * (_TURN + 2 * WORDS)
_ROOT_OF_HALF = 0x3F3504F3


class Normals(Record):
    state: int
    """The address of the bytes of `get_state`, whose words are replaced."""
    out: Float32s


@inline
def _logarithm(values: Vector) -> Vector:
    bits = view(values, np.int32)
    exponent = bits - _ROOT_OF_HALF >> 23
    rest, twos = view(bits - (exponent << 23), np.float32) - 1, convert(exponent, np.float32)
    series = fused(fused(fused(rest, 7.0376836292e-2, -1.1514610310e-1), rest, 1.1676998740e-1), rest, -1.2420140846e-1)
    series = fused(fused(fused(series, rest, 1.4249322787e-1), rest, -1.6668057665e-1), rest, 2.0000714765e-1)
    series = fused(fused(series, rest, -2.4999993993e-1), rest, 3.3333331174e-1)
    square = rest * rest
    return fused(twos, 0.693359375, rest + fused(square, -0.5, fused(series * rest, square, twos * -2.12194440e-4)))


@inline
def _with_sign(values: Vector, eighths: Vector) -> Vector:
    """Negated in the second half of the circle."""
    return view(view(values, np.int32) ^ (eighths & 4) << 29, np.float32)


@inline
def _cosine_and_sine(angle: Vector) -> tuple[Vector, Vector]:
    """From 0 to a whole turn."""
    eighths = convert(angle * (4 / math.pi), np.int32) + 1 & -2
    whole = convert(eighths, np.float32)
    rest = fused(
        whole, -3.77489497744594108e-8, fused(whole, -2.4187564849853515625e-4, fused(whole, -0.78515625, angle))
    )
    square = rest * rest
    even = fused(fused(square, 2.443315711809948e-5, -1.388731625493765e-3), square, 4.166664568298827e-2) * square
    odd = fused(fused(square, -1.9515295891e-4, 8.3321608736e-3), square, -1.6666654611e-1) * square
    cosine, sine, upright = fused(even, square, square * -0.5) + 1, fused(odd, rest, rest), eighths & 2 == 0
    return _with_sign(where(upright, cosine, sine), eighths + 2), _with_sign(where(upright, sine, cosine), eighths)


@operation
def _half_of_each(groups: Value, which: int) -> Value:
    return join(*(load(groups, start + which * _HALF, _HALF) for start in range(0, _TURN, GROUP)))


@inline
def _make_normal(words: Pointer, out: Pointer, count: int) -> None:
    draws = on_stack(np.float32, _BUFFER_SIZE)  # uniform, times 2 ** 24
    for i in range(0, (count + _TURN - 1) & -_TURN, _PAIRS):
        store(draws, i, convert(view(tempered(load(words, i, _PAIRS)) & 0xFFFFFF, np.int32), np.float32))
    for i in range(0, count, _TURN):
        radius = math.sqrt(_logarithm(fused(_half_of_each(draws + i, 0), -(2.0**-24), 1)) * -2)
        cosine, sine = _cosine_and_sine(_half_of_each(draws + i, 1) * (2 * math.pi * 2.0**-24))
        store(out, i, interleave_runs(_HALF, fused(radius, cosine, 0), fused(radius, sine, 0)))  # never -0


@inline
def _twist(words: Pointer) -> None:
    """The last words stay, before the new ones."""
    store(words, -_TURN, load(words, WORDS - _TURN, _TURN))
    for i in range(0, WORDS, GROUP):
        new = twisted(load(words, i, GROUP), load(words, i + 1, GROUP), load(words, i + 397, GROUP))
        store(words, i, new)
        store(words, WORDS + i, new)


@Kernel
def make_normals(self: Normals, count: int, position: int) -> int:
    """`count` is at least `GROUP`. `position` counts the words of the state that are used up; gives the new one."""
    out, words, held = self.out, on_stack(np.uint32, _BUFFER_SIZE) + _TURN, pointer(self.state, np.int64) + 3
    for i in range(0, WORDS, GROUP):
        store(words, i, convert(load(held, i, GROUP), np.uint32))
    made = 0
    while made < count:
        left = count - made
        if left < GROUP:  # torch skips as many words, and draws the last group anew
            position, made, left = position + left, count - GROUP, GROUP
        least = min(left & -GROUP, _TURN)
        if position + least > WORDS:
            _twist(words)
            position -= WORDS
        taken = max(min(WORDS - position, left) & -_TURN, least)
        _make_normal(words + position, out + made, taken)
        position, made = position + taken, made + taken
    for i in range(0, WORDS, GROUP):
        store(held, i, convert(load(words, i, GROUP), np.int64))
    return position
