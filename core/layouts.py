"""Layouts: a letter for each axis. H and W are the image's, C its channels, and any other letter a batch axis."""

import functools
import operator
from collections.abc import Sequence

from .pixels import Pixels

_ALL = slice(None)


class Layout:
    def __init__(self, letters: str) -> None:
        self.letters = letters
        self.has_channels, self.is_chw = "C" in letters, letters.endswith("CHW")
        batch = [axis for axis, letter in enumerate(letters) if letter not in "CHW"]
        # Without a channel axis, callers append one of length 1.
        order = [*batch, letters.find("C") if self.has_channels else len(letters), *map(letters.index, "HW")]
        self.to_chw = operator.itemgetter(*order)
        self._from_chw = operator.itemgetter(*map(order.index, range(len(letters))))
        self._sliced = operator.itemgetter(*("HW".find(letter) for letter in letters))

    def shape_of(self, pixels: Pixels) -> tuple[int, ...]:
        return self._from_chw((*pixels.batch, pixels.channels, pixels.height, pixels.width))

    def in_chw_order(self, shape: Sequence[int], strides: Sequence[int]) -> tuple[Sequence[int], Sequence[int]]:
        if not self.has_channels:
            shape, strides = (*shape, 1), (*strides, 0)
        return self.to_chw(shape), self.to_chw(strides)

    def region(self, rows: slice, columns: slice) -> tuple[slice, ...]:
        return self._sliced((rows, columns, _ALL))


def check_layout(letters: object) -> str:
    if not isinstance(letters, str):
        raise TypeError(f"layout must be a string such as 'HWC' or 'NCHW', got {letters!r}")
    capitals = letters.isascii() and letters.isalpha() and letters.isupper()
    if not capitals or letters.count("H") != 1 or letters.count("W") != 1 or letters.count("C") > 1:
        raise ValueError(f"layout must be capital letters with one H, one W and at most one C, got {letters!r}")
    return letters


_named = functools.cache(Layout)
"""One object for each spelling, for good: programs tell layouts apart by identity."""


@functools.lru_cache(maxsize=256)
def layout_for(ndim: int, usual: str, given: str | None = None) -> Layout:
    """The layout of `ndim` axes: `given`, else the container's `usual` one, with any more axes in front as a batch."""
    if ndim < 2:
        raise ValueError(f"an image needs at least 2 axes (height and width), got {ndim}")
    letters = given if given is not None else "HW" if ndim == 2 else usual
    if len(letters) > ndim:
        raise ValueError(f"layout {letters!r} names {len(letters)} axes, but the input has {ndim}")
    return _named(letters.rjust(ndim, "N"))
