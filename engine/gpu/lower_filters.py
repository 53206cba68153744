"""GPU lowerings of the primitives that make a pixel from several: resizes, stencils and warps."""

import functools
from typing import Any

import numpy as np

from ...core.arithmetic.borders import CONSTANT, REFLECT
from ...core.arithmetic.filters import RADIUS, UNCLIPPED
from ...core.arithmetic.warps import DISPLACED
from ...core.dtypes import FLOAT64, UINT8, DType
from ...core.open_numbers import single
from ...core.warps import Displacement
from ...cpu_kernels.taps import taps_on_host
from ...cpu_kernels.warp_cells import RIM
from ...cuda_kernels import resample, stencils, warp
from ...cuda_kernels.tiles import IN_PARAMETERS
from ..primitives.primitive import Region
from ..primitives.resampling import Resample, check_filter_fits, resized_region
from ..primitives.stencils import Blur, Sharpen, with_neighbours
from ..primitives.warping import Warp, edge_rule, lens_form, mapping_form, source_axis
from .lower_neighbours import added, bordered
from .lower_values import from_reals
from .parameters import border_table, deferred, fill_words
from .passes import Chain, lowers

_LARGEST_CACHED = 1 << 14


@functools.lru_cache(maxsize=2048)
def taps_table(
    kind: int, antialias: bool, rounding: int, dtype: DType, source: int, target: int, step: float = 0.0
) -> tuple[Any, ...]:
    """The entries of the kernels' `Taps`, their pitch and their bits. The CPU's own code computes them, in float64."""
    check_filter_fits(kind, source, target)
    first, count, weights, bits = taps_on_host(kind, RADIUS[kind], antialias, rounding, source, target, step)
    item = np.dtype(np.int16 if dtype is UINT8 else dtype.name)
    entries = np.zeros(target, np.dtype([("span", np.int32, 2), ("weights", item, weights.shape[:1])], align=True))
    entries["span"], entries["weights"] = np.stack((first, count), 1), weights.T
    return entries.tobytes(), entries.itemsize, bits


def _taps(self: Resample, chain: Chain, source: int, target: int, start: int, skipped: int) -> tuple[int, ...]:
    compute = taps_table if source + target <= _LARGEST_CACHED else taps_table.__wrapped__
    table = deferred(compute, self.kind, self.antialias, self.rounding, self.dtype, source, target, self.step)
    entries, pitch, bits = chain.parameters.add_described(table)
    return entries + start * pitch, pitch, bits, skipped


def _resample_reads(self: Resample, region: Region) -> Region:
    return resized_region(self, region, RADIUS[self.kind])


@lowers(Resample, _resample_reads)
def _resample(self: Resample, region: Region, chain: Chain) -> None:
    read = _resample_reads(self, region)
    down = _taps(self, chain, self.source.height, self.height, region[0], read[0])
    across = _taps(self, chain, self.source.width, self.width, region[1], read[1])
    chain.set_core(
        resample.resample[self.dtype is FLOAT64], resample.Resample, *down, *across, self.rounding != UNCLIPPED
    )


def _blur_reads(self: Blur, region: Region) -> Region:
    return with_neighbours(self.source, region, len(self.y_weights.values) - 1, len(self.x_weights.values) - 1)


def _blur_axis(chain: Chain, weights: Any, start: int, count: int, size: int) -> tuple[int, int, int]:
    radius = len(weights.values) - 1
    return radius, added(chain, weights), bordered(chain, start, count, radius, size, REFLECT)


@lowers(Blur, _blur_reads)
def _blur(self: Blur, region: Region, chain: Chain) -> None:
    top, left, rows, columns = _blur_reads(self, region)
    down = _blur_axis(chain, self.y_weights, region[0] - top, region[2], rows)
    across = _blur_axis(chain, self.x_weights, region[1] - left, region[3], columns)
    chain.set_core(stencils.blur[self.dtype is FLOAT64], stencils.Blur, *down, *across)


def _sharpen_reads(self: Sharpen, region: Region) -> Region:
    return with_neighbours(self.source, region, 1, 1)


@lowers(Sharpen, _sharpen_reads)
def _sharpen(self: Sharpen, region: Region, chain: Chain) -> None:
    top, left, rows, columns = _sharpen_reads(self, region)
    place = region[0] - top, region[1] - left, rows - 1, columns - 1
    how = self.colours, self.given.is_integer, self.smoothing, self.given.white
    chain.set_core(stencils.sharpen[self.dtype is FLOAT64], stencils.Sharpen, *place, *how)
    from_reals(chain, self.dtype)


def _field(self: Warp, field: np.ndarray, region: Region, chain: Chain) -> tuple[int, ...]:
    (top, left, height, width), (columns, rows), size = region, self.centres, self.real.itemsize
    rows_differ = field.strides[0] != 0
    part = field[top : top + (height if rows_differ else 1), left : left + width]
    origin = IN_PARAMETERS + chain.parameters.add(part.tobytes())
    centres = (chain.parameters.add(axis.tobytes()) for axis in (columns.values[left:], rows.values[top:]))
    return origin, 2 * size * width * rows_differ, 2 * size, size, *centres, size


@lowers(
    Warp,
    lambda self, _: (0, 0, self.source.height, self.source.width),
    lambda self: type(self.mapping) is not Displacement,
)
def _warp(self: Warp, region: Region, chain: Chain) -> None:
    kind, matrix, first_x, first_y = mapping_form(self, region)
    (rim, cubic, reach), add, real = edge_rule(self, kind == DISPLACED), chain.parameters.add, self.real.numpy
    axes: list[Any] = []
    for row, size in ((matrix[:3], self.source.width), (matrix[3:6], self.source.height)):
        half_size, *limits = source_axis(size, 0, size, self.border, reach)
        form = (each / half_size if self.real is FLOAT64 else single(each) / single(half_size) for each in row)
        axes += *form, half_size, *limits, add(deferred(border_table, -RIM, size + 2 * RIM, size, rim)) + 4 * RIM
    field = _field(self, self.mapping.field, region, chain) if type(self.mapping) is Displacement else (0,) * 7
    how = kind, self.interpolation == "nearest", self.border != CONSTANT, add(fill_words(self.fill, self.channels))
    variant = self.dtype.itemsize == 8, real
    kernel = next(each for each in warp.warp if (each.variant.wide, each.variant.position) == variant)
    chain.set_core(
        kernel, warp.Warp, *how, cubic, first_x, first_y, *axes, *matrix[6:], 1, *field, *lens_form(self.mapping)
    )
