"""The stage that is a whole program: between equal layouts, crops, flips and changes of bits need no strip."""

import numpy as np

from ..core.arithmetic import where
from .stage import Stage, in_place_stage
from .strided import Strides, row_of
from .target import REGISTER
from .toolchain.compiler import inline
from .toolchain.instructions import WINDOW, rearranged
from .toolchain.pointers import copy, load, load_at_most, pointer, prefetch, store, store_at_most
from .toolchain.records import Bytes
from .toolchain.vectors import Vector, splat, view

_WORDS = REGISTER // 4


class Direct(Stage):
    """A row is `planes` runs of pixels. All of a pixel's `pixel_stride` bytes move, which must be at most `WINDOW`."""

    source_memory: Strides
    memory: Strides
    planes: int
    upside_down: int
    mirrored: int
    picks: Bytes
    """From `mirror_picks`."""
    threshold: int
    flipped: int
    kept: int
    """As in `tone_bits`, for rows that are not mirrored. The masks hold four bytes, which repeat along a row."""


def mirror_picks(pixel_size: int) -> np.ndarray:
    """The whole pixels at the end of a window, last first."""
    pixel, byte = np.divmod(np.arange(WINDOW), pixel_size)
    return ((WINDOW - (pixel + 1) * pixel_size + byte) % WINDOW).astype(np.uint8)


@inline
def _source_row(self: Direct, y: int) -> int:
    return row_of(self.source_memory, self.job, self.height - 1 - y if self.upside_down else y)


@inline
def _repeated(mask: int) -> Vector:
    return view(splat(mask, np.uint32, _WORDS), np.uint8)


@in_place_stage
def move_rows(self: Direct, y: int, count: int) -> int:
    pixel = self.memory.pixel_stride
    size, step = self.width * pixel, WINDOW // pixel * pixel
    spare = 0 if step == WINDOW else pixel  # a window that ends in part of a pixel must stop short of the last one
    last, picks = size - step - spare, load(self.picks, 0, WINDOW)
    threshold, flipped, kept = self.threshold, _repeated(self.flipped), _repeated(self.kept)
    for r in range(y, y + count):
        source_row, row = _source_row(self, r), row_of(self.memory, self.job, r)
        following = min(r + 1, self.height - 1)
        source_ahead, ahead = _source_row(self, following) - source_row, row_of(self.memory, self.job, following) - row
        for plane in range(self.planes):
            given = pointer(source_row + plane * self.source_memory.channel_stride, np.uint8)
            line = pointer(row + plane * self.memory.channel_stride, np.uint8)
            if not self.mirrored:
                for block in range(0, size, REGISTER):
                    x = min(block, max(size - REGISTER, 0))
                    prefetch(given, source_ahead + x)
                    prefetch(line, ahead + x)
                    values = load_at_most(given, x, size, REGISTER)
                    store_at_most(line, x, size, where(values >= threshold, values ^ flipped, values) & kept)
                continue
            for block in range(0, size - spare if last >= 0 else 0, step):
                x = min(block, last)
                prefetch(given, source_ahead + x)
                prefetch(line, ahead + x)
                store(line, x, rearranged(load(given, size - WINDOW - x, WINDOW), picks))
            for x in range(size - spare if last >= 0 else 0, size, pixel):
                copy(line + x, given + (size - pixel - x), pixel)
    return 0
