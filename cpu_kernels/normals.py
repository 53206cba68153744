"""The numbers of `torch.randn`, made a vector at a time from a copy of its generator's state.

torch turns each 16 uniform draws into 16 normal ones by Box and Muller's method, with Cephes' polynomials for the
logarithm, sine and cosine. Operations here round in the order of its x86 builds.
"""

import math

import numpy as np

from ..core.arithmetic import fused, where
from .generator import WORDS, tempered, twisted
from .toolchain.compiler import inline
from .toolchain.kernel import Kernel
from .toolchain.pointers import Pointer, load, on_stack, pointer, store
from .toolchain.records import Float32s, Record
from .toolchain.vectors import Vector, convert, join, part, view

GROUP = 16
SLACK = 2 * GROUP
"""The floats that may be written after the last one."""
_BUFFER_SIZE = 4 * (2 * WORDS + GROUP)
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


@inline
def _make_normal(first: Pointer, second: Pointer) -> None:
    """Two groups of uniform draws, in place. They may be the same group."""
    one, other = load(first, 0, GROUP), load(second, 0, GROUP)
    radius = math.sqrt(_logarithm(1 - join(part(one, 0, 2), part(other, 0, 2))) * -2)
    cosine, sine = _cosine_and_sine(join(part(one, 1, 2), part(other, 1, 2)) * (2 * math.pi))
    across, down = fused(radius, cosine, 0), fused(radius, sine, 0)  # never -0
    store(first, 0, join(part(across, 0, 2), part(down, 0, 2)))
    store(second, 0, join(part(across, 1, 2), part(down, 1, 2)))


@inline
def _twist(words: Pointer) -> None:
    for i in range(0, WORDS, GROUP):
        store(words, WORDS + i, twisted(load(words, i, GROUP), load(words, i + 1, GROUP), load(words, i + 397, GROUP)))
    for i in range(0, WORDS, GROUP):
        store(words, i, load(words, WORDS + i, GROUP))


@Kernel
def make_normals(self: Normals, count: int, position: int) -> int:
    """`count` is at least `GROUP`. `position` counts the words of the state that are used up; gives the new one."""
    out, words, held = self.out, on_stack(np.uint32, _BUFFER_SIZE), pointer(self.state, np.int64) + 3
    for i in range(0, WORDS, GROUP):
        store(words, i, convert(load(held, i, GROUP), np.uint32))
    whole = count & -GROUP
    wanted, drawn, made = count if whole == count else count + GROUP, 0, 0
    while drawn < wanted:
        if position == WORDS:
            _twist(words)
            position = 0
        taken = min(WORDS - position, wanted - drawn)
        for i in range(0, taken, GROUP):
            fraction = view(tempered(load(words, position + i, GROUP)) & 0xFFFFFF, np.int32)
            store(out, drawn + i, convert(fraction, np.float32) * 2.0**-24)
        position, drawn = position + taken, drawn + taken
        while made + 2 * GROUP <= min(drawn, whole):
            _make_normal(out + made, out + (made + GROUP))
            made += 2 * GROUP
    if made < whole:
        _make_normal(out + made, out + made)
    if whole != count:  # the last group is drawn anew
        _make_normal(out + count, out + count)
        store(out, count - GROUP, load(out, count, GROUP))
    for i in range(0, WORDS, GROUP):
        store(held, i, convert(load(words, i, GROUP), np.int64))
    return position
