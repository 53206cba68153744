"""Depth to space and back for rows whose channels are last, by shuffling bytes.

A *group* is as many deep pixels as give each wide row one shuffle's worth of bytes, a *piece*. The group's deep bytes
are a few pieces too. Every piece of the result is picked from all those of the source, which are loaded once.
"""

import itertools

import numpy as np
from numba import types

from .target import REGISTER
from .toolchain.instructions import NO_BYTE, WINDOW, WINDOWS
from .toolchain.kernel import Kernel
from .toolchain.operations import Value, operation
from .toolchain.picks import picked_from_each
from .toolchain.pointers import advance, copy, load, on_stack, pointer, prefetch, store
from .toolchain.records import STATIC, Bytes, Record
from .toolchain.vectors import join, largest_lane, part

MOST_PIECES = 4
PLACES_SIZE = 8 * 2 * MOST_PIECES
_PICKS_SIZE = MOST_PIECES**2 * REGISTER
_AHEAD, _LINE = 2048, 64


class Groups(Record):
    sources: int = STATIC
    results: int = STATIC
    """How many pieces a group has in the source, and in the result."""
    picks: Bytes
    size: int
    """The deep pixels in a group."""
    source_stride: int
    result_stride: int
    """The bytes that a deep pixel has in a row of the source, and in one of the result."""


def piece_picks(deep_byte_of: np.ndarray, to_space: bool) -> np.ndarray:
    """For each piece of a group of the result, and each piece of the source: the bytes to take, in a register.

    `deep_byte_of[row]` has the place among the group's deep bytes of each of its wide ones in that row of the block.
    The last deep piece ends with the group, and so may overlap the one before it.
    """
    (block, run), size = deep_byte_of.shape, deep_byte_of.size
    picks = np.full((block, -(-size // WINDOW), WINDOW), NO_BYTE, np.uint8)
    for piece, (row, wide_byte) in itertools.product(range(picks.shape[1]), np.ndindex(block, run)):
        deep_byte = deep_byte_of[row, wide_byte] - min(WINDOW * piece, size - WINDOW)
        if 0 <= deep_byte < WINDOW:
            picks[row, piece, wide_byte if to_space else deep_byte] = deep_byte if to_space else wide_byte
    return np.tile(picks if to_space else picks.swapaxes(0, 1), WINDOWS)


def _pieces(places: Value, index: int, offset: Value, step: Value) -> list[Value]:
    """The addresses of one piece in each of the groups that a register holds."""
    first = advance(pointer(largest_lane(load(places, index, 1)), types.uint8), offset)
    return list(itertools.accumulate([step] * (WINDOWS - 1), advance, initial=first))


@operation
def _shuffle(
    sources: int, results: int, picks: Value, places: Value, at: Value, step: Value, out_at: Value, out_step: Value
) -> None:
    given = [join(*(load(place, 0, WINDOW) for place in _pieces(places, i, at, step))) for i in range(sources)]
    for j in range(results):
        own = [load(picks, (j * sources + i) * REGISTER, REGISTER) for i in range(sources)]
        made = picked_from_each(given, own)
        pieces = _pieces(places, sources + j, out_at, out_step)
        for index, place in enumerate(pieces):  # in order, since a wide piece may overrun into the next
            store(place, 0, part(made, index, WINDOWS))


@operation
def _ask_for(sources: int, results: int, places: Value, at: Value, out_at: Value) -> None:
    """A cache line for each piece. Those of a deep row start close together, so each asks for one further on."""
    for i in range(sources):
        prefetch(_pieces(places, i, at, at)[0], _AHEAD + i * (_LINE - WINDOW))
    for j in range(results):
        prefetch(_pieces(places, sources + j, out_at, out_at)[0], _AHEAD + j * (_LINE - WINDOW), 1)


@Kernel
def shuffle_groups(self: Groups, first_pieces: int, width: int) -> int:
    """As many of `width` deep pixels as whole pieces reach. Gives their number.

    At `first_pieces` are the addresses of the first group's pieces, those of the source first.
    """
    size, stride, out_stride = self.size, self.source_stride, self.result_stride
    last = width - (WINDOW - 1) // min(stride, out_stride) - 1 - (WINDOWS - 1) * size
    if last < 0:
        return 0
    # In copies that no store can reach, so that they stay in registers.
    picks, places = on_stack(np.uint8, _PICKS_SIZE), on_stack(np.int64, PLACES_SIZE)
    copy(picks, self.picks, self.sources * self.results * REGISTER)
    copy(places, pointer(first_pieces, np.int64), self.sources + self.results)
    at, out_at, step, out_step, turn = 0, 0, size * stride, size * out_stride, 0
    while at < last * stride:
        if turn % (_LINE // REGISTER) == 0:
            _ask_for(self.sources, self.results, places, at, out_at)
        _shuffle(self.sources, self.results, picks, places, at, step, out_at, out_step)
        at, out_at, turn = at + WINDOWS * step, out_at + WINDOWS * out_step, turn + 1
    _shuffle(self.sources, self.results, picks, places, last * stride, step, last * out_stride, out_step)
    return last + WINDOWS * size
