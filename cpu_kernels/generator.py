"""torch's CPU generator, a Mersenne Twister, run on a copy of its state. The caller then advances the real one."""

import numpy as np

from ..core.arithmetic import Number, fused
from .toolchain.compiler import inline, subroutine
from .toolchain.pointers import Pointer, pointer
from .toolchain.records import STATE, Record
from .toolchain.vectors import largest_lane, splat

STATE_SIZE = 5056
"""The bytes of `torch.Generator.get_state()`: a seed, the words left, the next word's index, then the words."""
WORDS = 624


class Generator(Record):
    fuses: int
    """Whether this build of torch rounds a uniform draw once, where others round its product too."""
    wraps: int
    """Whether it gives the low end for a draw that rounds to the high end."""
    state: int = STATE
    used: int = STATE
    """How many words have been drawn."""


@inline
def twisted(word: Number, following: Number, far: Number) -> Number:
    """What takes the place of `word` in the next block. Of scalars, or of vectors of uint32."""
    mixed = word & 0x80000000 | following & 0x7FFFFFFF
    return far ^ mixed >> 1 ^ 0 - (mixed & 1) & 0x9908B0DF


@inline
def tempered(word: Number) -> Number:
    word ^= word >> 11
    word ^= word << 7 & 0x9D2C5680
    word ^= word << 15 & 0xEFC60000
    return word ^ word >> 18


@inline
def _twist(words: Pointer) -> None:
    for i in range(WORDS):
        words[i] = twisted(words[i], words[(i + 1) % WORDS], words[(i + 397) % WORDS])


@subroutine
def next_word(self: Generator) -> int:
    left, position = pointer(self.state + 8, np.int32), pointer(self.state + 16, np.int64)
    left[0] = left[0] - 1
    if left[0] <= 0 or position[0] >= WORDS:
        _twist(position + 1)
        left[0], position[0] = WORDS, 0
    word = position[1 + position[0]]
    position[0] = position[0] + 1
    self.used += 1
    return tempered(word)


@inline
def uniform(self: Generator, word: int, lowest: float, highest: float) -> float:
    """The float32 that torch makes of a word."""
    fraction, low, high = np.float32((word & 0xFFFFFF) / 2**24), np.float32(lowest), np.float32(highest)
    value = fraction * (high - low) + low
    if self.fuses:
        value = largest_lane(fused(splat(fraction, np.float32, 4), high - low, low))
    return np.float64(low if self.wraps and value == high else value)
