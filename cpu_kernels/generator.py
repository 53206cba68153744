"""torch's CPU generator, a Mersenne Twister, run on a copy of its state. The caller then advances the real one."""

import numpy as np

from ..core.arithmetic import geometry
from .toolchain.compiler import inline, stand_in, subroutine
from .toolchain.pointers import Pointer, pointer
from .toolchain.records import STATE, Record

STATE_SIZE = 5056
"""The bytes of `torch.Generator.get_state()`: a seed, the words left, the next word's index, then the words."""
_WORDS = 624


class Draws(Record):
    state: int
    used: int = STATE
    """Words drawn so far."""
    unsure: int = STATE
    """Set if a result might differ from torch's own."""


@inline
def twist(words: Pointer) -> None:
    for i in range(_WORDS):
        mixed = words[i] & 0x80000000 | words[(i + 1) % _WORDS] & 0x7FFFFFFF
        words[i] = words[(i + 397) % _WORDS] ^ mixed >> 1 ^ (mixed & 1) * 0x9908B0DF


@subroutine
def next_word(draws: Draws) -> int:
    left, position = pointer(draws.state + 8, np.int32), pointer(draws.state + 16, np.int64)
    left[0] = left[0] - 1
    if left[0] <= 0 or position[0] >= _WORDS:
        twist(position + 1)
        left[0], position[0] = _WORDS, 0
    word = position[1 + position[0]]
    position[0] = position[0] + 1
    draws.used += 1
    word ^= word >> 11
    word ^= word << 7 & 0x9D2C5680
    word ^= word << 15 & 0xEFC60000
    return word ^ word >> 18


@stand_in(geometry.uniform)
def uniform(draws: Draws, low: float, high: float) -> float:
    """As a float32 draw, to within its last bit; exact from 0 to 1."""
    fraction = (next_word(draws) & 0xFFFFFF) / 2**24
    if low < high and np.float32(low + (fraction + 2**-22) * (high - low)) >= np.float32(high):
        draws.unsure = 1  # torch may have a rule for a draw that rounds to `high`
    return low + fraction * (high - low)


@stand_in(geometry.below)
def below(draws: Draws, count: int) -> int:
    """For a count under 2 ** 28."""
    return next_word(draws) % count


@stand_in(geometry.rounded_exponential)
def give_up(draws: Draws, value: float) -> float:
    draws.unsure = 1
    return 1.0
