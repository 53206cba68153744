"""The stage that swaps rows and columns, in tiles of 4 x 4 samples.

It holds the whole source as tiles. Four columns of one strip lie together, so a strip of the result is one tile from
each strip of the source.
"""

from typing import Any

from .stage import STRIP, Stage, allocate_unset, image_name, out_of_memory, pull, source_of, stage
from .toolchain.compiler import inline
from .toolchain.pointers import load, pointer, store
from .toolchain.records import STATE, STATIC, Items
from .toolchain.vectors import interleave, interleave_runs, part

_RUN = 16


class Transpose(Stage):
    item: Any = STATIC
    tiles: Items = STATE
    held: int = STATE
    """The name of the image that the tiles hold."""


@inline
def hold_tiles(self: Transpose, pitch: int) -> None:
    source = source_of(self)
    row_size, out = self.channels * source.pitch, self.tiles
    for y in range(0, source.height, STRIP):
        strip = pull(self, y, min(STRIP, source.height - y), self.item)
        for c in range(self.channels):
            line = strip + c * source.pitch
            for x in range(0, source.width, _RUN):
                first, second = load(line, x, _RUN), load(line, row_size + x, _RUN)
                third, fourth = load(line, 2 * row_size + x, _RUN), load(line, 3 * row_size + x, _RUN)
                store(out, STRIP * x, interleave(first, second, third, fourth))
            out += pitch


@stage
def transpose(self: Transpose, y: int, count: int) -> int:
    pitch = STRIP * ((self.height + 2 * _RUN) & -_RUN | _RUN)  # an odd number of runs spreads a column over the cache
    step, row_size = self.channels * pitch, self.channels * self.pitch
    if not self.prepared:
        size = (self.width + _RUN) // STRIP * step * self.itemsize
        self.prepared, self.tiles = 1, pointer(allocate_unset(self.job, size), self.item)
    if out_of_memory(self):
        return self.strip
    if self.held != image_name(self):
        self.held = image_name(self)
        hold_tiles(self, pitch)
    for c in range(self.channels):
        tile, line = self.tiles + (c * pitch + STRIP * y), pointer(self.strip, self.item) + c * self.pitch
        for x in range(0, self.width, _RUN):
            tiles = load(tile, 0, 16), load(tile, step, 16), load(tile, 2 * step, 16), load(tile, 3 * step, 16)
            rows = interleave_runs(STRIP, tiles[0], tiles[1], tiles[2], tiles[3])
            store(line, x, part(rows, 0, 4))
            store(line, row_size + x, part(rows, 1, 4))
            store(line, 2 * row_size + x, part(rows, 2, 4))
            store(line, 3 * row_size + x, part(rows, 3, 4))
            tile += 4 * step
    return self.strip
