"""GPU lowerings of convolution, the median, and CLAHE with its colour spaces."""

from typing import Any

from ...core.arithmetic.borders import EDGE, REFLECT
from ...core.packing import OpenTable
from ...cuda_kernels import clahe, colour_spaces, neighbours
from ..primitives.clahe import Clahe
from ..primitives.colour_spaces import ConvertColours, lab_tables
from ..primitives.primitive import Region
from ..primitives.stencils import Convolve, Median, key_masks, with_neighbours
from .parameters import border_table, deferred
from .passes import Chain, lowers
from .views import COLUMNS, ROWS


def added(chain: Chain, table: Any) -> int:
    """The offset in the parameters of a `table`, whose numbers may be open."""
    return chain.parameters.add(table.packed if type(table) is OpenTable else table.values.tobytes())


def bordered(chain: Chain, start: int, count: int, radius: int, size: int, border: int) -> int:
    """The offset of a table with the source pixel under each output, which goes on for `radius` either side."""
    return chain.parameters.add(deferred(border_table, start - radius, count + 2 * radius, size, border)) + 4 * radius


def _square_reads(self: Convolve | Median, region: Region) -> Region:
    return with_neighbours(self.source, region, self.radius, self.radius)


def _square(self: Convolve | Median, region: Region, chain: Chain, border: int) -> tuple[int, int, int]:
    (top, left, rows, columns), radius = _square_reads(self, region), self.radius
    down = bordered(chain, region[0] - top, region[2], radius, rows, border)
    return radius, down, bordered(chain, region[1] - left, region[3], radius, columns, border)


@lowers(Convolve, _square_reads)
def _convolve(self: Convolve, region: Region, chain: Chain) -> None:
    taps = len(self.weights.values), added(chain, self.offsets), added(chain, self.weights)
    fields = *_square(self, region, chain, REFLECT), *taps
    chain.set_core(neighbours.convolve[self.dtype.itemsize == 8], neighbours.Convolve, *fields, fuses=False)


@lowers(Median, _square_reads)
def _median(self: Median, region: Region, chain: Chain) -> None:
    fields = *_square(self, region, chain, EDGE), *key_masks(self.dtype)
    chain.set_core(neighbours.median[self.dtype.itemsize == 8], neighbours.Median, *fields, fuses=False)


@lowers(ConvertColours)
def _convert_colours(self: ConvertColours, region: Region, chain: Chain) -> None:
    fields = self.kind, added(chain, lab_tables(True))
    chain.set_core(colour_spaces.convert_colours[0], colour_spaces.ConvertColours, *fields, fuses=False)


@lowers(Clahe, lambda self, _: (0, 0, self.height, self.width))
def _clahe(self: Clahe, region: Region, chain: Chain) -> None:
    view, (height, width) = chain.in_memory(), self.tile_size()
    count = chain.images * self.colours * self.tiles_down * self.tiles_across
    tables = chain.work.space.scratch(count * (self.dtype.white + 1) * self.dtype.itemsize)
    grid, views = (self.colours, tables, *self.fields()), 2 * view.fields(chain.parameters)
    rows = bordered(chain, 0, self.tiles_down * height, 0, self.height, REFLECT)
    columns = bordered(chain, 0, self.tiles_across * width, 0, self.width, REFLECT)
    chain.add_pass(clahe.count_tiles[0], count, clahe.CountTiles, *[0] * 6, *views, *grid, rows, columns)
    view.origin += region[0] * view.axes[ROWS] + region[1] * view.axes[COLUMNS]
    chain.set_core(clahe.blend_tiles[0], clahe.BlendTiles, *grid, *region[:2], fuses=False)
