"""The primitive of rotations and other warps, and what each dtype and PIL mode needs around it."""

import functools
import math
from typing import Any

import numpy as np
import torch

from ...core.addresses import Constants, address_of
from ...core.arithmetic.borders import CONSTANT, EDGE, REFLECT, SYMMETRIC, WRAP
from ...core.arithmetic.values import ROUND, premultiplied
from ...core.arithmetic.warps import AFFINE, DISPLACED, LENS, PERSPECTIVE
from ...core.containers import Container
from ...core.dtypes import BOOL, FLOAT32, FLOAT64, UINT8, DType, real_dtype
from ...core.in_torch import IN_TORCH
from ...core.interception import aside
from ...core.interpolation import CV_CUBIC, CV_LINEAR, CV_NEAREST
from ...core.open_numbers import clamped, larger, settled
from ...core.pillow import STRAIGHT_ALPHA_MODES, UNBLENDABLE_MODES
from ...core.pixels import Pixels, check_fits_memory, device_of
from ...core.roles import MASK
from ...core.warps import Affine, Displacement, Grid, Lens, Mapping, Perspective
from ...cpu_kernels import strided, warp
from ...cpu_kernels.target import REGISTER
from ...cpu_kernels.transpose import transpose
from ...cpu_kernels.warp_cells import PACKED, RIM
from ...cpu_kernels.warp_cubic import warp_cubic_bytes
from ...cpu_kernels.warp_in_place import warp_in_place
from ...cpu_kernels.warp_positions import locate
from .primitive import Primitive, Region, Stages, lowers
from .resampling import WeighByAlpha
from .values import cast
from .windows import Window

_LONGEST_IN_FLOAT32 = 1 << 18
"""On a longer side, float32 would be off by a noticeable part of a pixel."""
HARD_BILINEAR = "hard-bilinear"
"""Bilinear as Pillow has it: the image stops at its edge, and is not blended with the fill."""
_OPENCV_FILTERS = {CV_NEAREST: "nearest", CV_LINEAR: "bilinear", CV_CUBIC: CV_CUBIC}
_MOST_CELLS = 2**31 - 1
_PILLOW_CUBIC, _TORCH_CUBIC = -1.0, -0.75


class Warp(Primitive):
    """The source, sampled where `mapping` says. Positions are computed in the dtype `real`.

    A displacement is added to `centres`, the places of the columns and the rows, from -1 to 1. So a `Grid` is kept as
    a displacement of zero with centres of its own.
    """

    __slots__ = ("border", "centres", "fill", "interpolation", "mapping", "real")
    centres: tuple[Constants, ...]

    def __init__(
        self, source: Pixels, mapping: Mapping, interpolation: str, border: int, fill: Constants, real: DType
    ) -> None:
        self.source, self.dtype, self.batch, self.channels = source, source.dtype, source.batch, source.channels
        self.height, self.width, self.mapping = mapping.height, mapping.width, mapping
        self.interpolation, self.border, self.fill, self.real = interpolation, border, fill, real
        if type(mapping) is Displacement:
            self.centres = _centres(int(self.width), real), _centres(int(self.height), real)
        elif isinstance(mapping, Grid):
            axes = (mapping.columns, source.width), (mapping.rows, source.height)
            self.centres = tuple(Constants(((2 * places + 1.0) / size - 1).astype(real.numpy)) for places, size in axes)
            zeros = np.broadcast_to(np.zeros((self.width, 2), real.numpy), (self.height, self.width, 2))
            self.mapping = Displacement(zeros, self.height, self.width)


class Transpose(Primitive):
    __slots__ = ()

    def __init__(self, source: Pixels) -> None:
        super().__init__(source)
        self.height, self.width = source.width, source.height


@functools.lru_cache(maxsize=64)
@aside()
def _centres(size: int, real: DType) -> Constants:
    """Of the pixels along a side that runs from -1 to 1. No short formula rounds as torch's does."""
    return Constants(torch.linspace((1 - size) / size, (size - 1) / size, size, dtype=real.torch, device="cpu").numpy())


def warped(
    pixels: Pixels, container: Container, mapping: Mapping, interpolation: str, border: int, fill: Constants
) -> Pixels:
    """`fill` has the dtype of `pixels`."""
    dtype, mode = pixels.dtype, container.mode
    if not (pixels.height and pixels.width):
        return Window(pixels, 0, 0, mapping.height, mapping.width, 1, 1, CONSTANT, fill)
    if mode in UNBLENDABLE_MODES or (container.role is MASK and interpolation not in _OPENCV_FILTERS):
        interpolation = "nearest"
    interpolation = _OPENCV_FILTERS.get(interpolation, interpolation)
    most = _LONGEST_IN_FLOAT32
    is_long = pixels.height > most or pixels.width > most or mapping.height > most or mapping.width > most
    real = FLOAT64 if dtype is FLOAT64 or is_long else FLOAT32
    working = dtype
    if interpolation != "nearest" and dtype is not UINT8:
        working = real_dtype(dtype)
    in_torch = device_of(pixels) == IN_TORCH
    if not in_torch:  # load the kernels now, so that no later draw has to compile them
        _kernels(working, real, interpolation in ("bicubic", CV_CUBIC)), transpose[dtype.bits,]
    if type(mapping) is Displacement and not in_torch:
        mapping = mapping._replace(field=_readable(mapping.field, real))
    elif type(mapping) is Affine and (steps := _whole_steps(mapping, pixels, interpolation == "nearest")):
        left, top, (a, b, d, e) = steps[2], steps[5], (settled(steps[i]) for i in (0, 1, 3, 4))
        if b:
            return Transpose(Window(pixels, top, left, mapping.width, mapping.height, d, b, border, fill))
        return Window(pixels, top, left, mapping.height, mapping.width, e, a, border, fill)
    weighed = mode in STRAIGHT_ALPHA_MODES and interpolation != "nearest"
    if weighed:
        *colour, alpha = fill.values.tolist()
        pixels = WeighByAlpha(pixels, True)
        fill = Constants(UINT8.array([*(premultiplied(level, alpha) for level in colour), alpha]))
    if working is not dtype:
        pixels, fill = cast(pixels, working), _widened(fill, dtype, working)
    pixels = Warp(pixels, mapping, interpolation, border, fill, real)
    if working is not dtype:
        pixels = cast(cast(pixels, UINT8 if dtype is BOOL else dtype, ROUND), dtype)
    return WeighByAlpha(pixels, False) if weighed else pixels


def _widened(fill: Constants, dtype: DType, working: DType) -> Constants:
    if dtype.numpy is None:  # the bits of a bfloat16 are the high half of a float32's
        return Constants((fill.values.astype(np.int32) << 16).view(np.float32))
    return Constants(fill.values.astype(working.numpy))


def _readable(field: np.ndarray, real: DType) -> np.ndarray:
    """`field` with x and y in turn, or with each in rows of its own."""
    size, (_, pixel, plane) = real.itemsize, field.strides
    in_planes = pixel == size and plane and plane % size == 0
    if field.dtype == real.numpy and (in_planes or (pixel, plane) == (2 * size, size)):
        return field
    with np.errstate(over="ignore"):
        return np.array(field, real.numpy, order="C")


def _in_pixels(mapping: Affine, source: Pixels) -> tuple[float, ...]:
    """The matrix between the indices of pixels."""
    a, b, c, d, e, f = mapping.matrix
    x, y = (1 - mapping.width) / 2, (1 - mapping.height) / 2
    return a, b, a * x + b * y + c + (source.width - 1) / 2, d, e, d * x + e * y + f + (source.height - 1) / 2


def _whole_steps(mapping: Affine, source: Pixels, nearest: bool) -> list[int] | None:
    """The matrix between pixels, if it only shifts, flips and turns by quarters, and so moves pixels unchanged."""
    a, b, _, d, e, _ = mapping.matrix
    a, b, d, e = abs(a), abs(b), abs(d), abs(e)
    if not (abs(a - 1.0) + abs(e - 1.0) + b + d < 2e-14) | (abs(b - 1.0) + abs(d - 1.0) + a + e < 2e-14):
        return None
    matrix = _in_pixels(mapping, source)
    # A nearest warp rounds its shift, unless that is so near a tie that float32's errors decide.
    extent = mapping.height + mapping.width + source.height + source.width
    slack = max(0.5 - 2e-6 * (extent + abs(matrix[2]) + abs(matrix[5])), 1e-9) if nearest else 1e-9
    if all(abs(value) < 1 << 30 and abs(value - round(value)) < slack for value in matrix):
        return [round(value) for value in matrix]
    return None


@functools.cache
def _kernels(dtype: DType, real: DType, cubic: bool) -> tuple[Any, int]:
    """The stage, and the address of the kernel that finds its positions."""
    if dtype is UINT8 and cubic:
        pack = warp_cubic_bytes["uint8", "int32"]
        _kernels(dtype, real, False)  # some pipelines draw one filter or the other
    elif dtype.itemsize == 1:
        pack = warp.warp_bytes["uint8", "int32"]
        _in_place(), warp.warp_nearest["uint8", "uint8"]
    elif dtype is FLOAT32 or dtype is FLOAT64:
        pack = warp.warp_floats[dtype.name, dtype.name]
    else:
        pack = warp.warp_nearest[dtype.bits, dtype.bits]
    return pack, locate.address(real.name, "float64" if dtype is FLOAT64 else "float32")


@functools.cache
def _in_place() -> tuple[Any, int, int]:
    """The stage that samples memory where it lies, and the addresses that its record ends with."""
    general = warp.warp_bytes.kernel.address("uint8", "int32")
    return warp_in_place["uint8", "int32"], strided.read.kernel.address("uint8", REGISTER, 1), general


def _span(self: Warp, region: Region, row: tuple[float, ...], size: int) -> tuple[int, int]:
    """The start and length of source pixels that hold all taps, given that axis's row of the matrix between pixels."""
    (top, left, height, width), (a, b, c) = region, row
    error = 1e-6 * (abs(a) * self.width + abs(b) * self.height + abs(c) + size)
    if not error < size:
        return 0, size
    middle = a * (left + (width - 1) / 2) + b * (top + (height - 1) / 2) + c
    reach = (abs(a) * width + abs(b) * height) / 2 + error + RIM
    low = math.trunc(clamped(middle - reach, 0, size - 1))
    return low, larger(math.trunc(clamped(middle + reach, -1, size - 1)) + 1 - low, 1)


def source_axis(size: int, start: int, count: int, border: int, reach: float) -> tuple[float, ...]:
    """The fields of a `SourceAxis` after its form."""
    if border == CONSTANT:
        return size / 2, start - reach, start + count - 1 + (reach or 1), 0, 0
    if border == WRAP:
        return size / 2, -1, size + 1, (size - 1) / 2, -size
    mirror, period = (0, 2 * size - 2) if border == REFLECT else (-0.5, 2 * size if border == SYMMETRIC else 0)
    return size / 2, -1, size + 1, mirror, period


def _field(self: Warp, field: np.ndarray, top: int, left: int) -> tuple[int, ...]:
    """The fields of a `Field`."""
    size, (row, pixel, plane), (columns, rows) = self.real.itemsize, field.strides, self.centres
    origin, plane = address_of(field) + top * row + left * pixel, plane // size if pixel == size else 0
    return origin, row, plane, columns.address + left * size, rows.address + top * size


def mapping_form(self: Warp, region: Region) -> tuple[int, tuple[float, ...], float, float]:
    """The kind of mapping, its eight coefficients, and the x and y that they take for the region's first pixel."""
    top, left, mapping = region[0], region[1], self.mapping
    if isinstance(mapping, Perspective):
        return PERSPECTIVE, mapping.coefficients, left + 0.5, top + 0.5
    if isinstance(mapping, Lens):
        x, y = left + (1 - self.width) / 2 - mapping.centre, top + (1 - self.height) / 2 - mapping.centre
        return LENS, (1, 0, 0, 0, 1, 0, 0, 0), x, y
    kind, matrix = (AFFINE, (*mapping.matrix, 0, 0)) if isinstance(mapping, Affine) else (DISPLACED, (0,) * 8)
    return kind, matrix, left + (1 - self.width) / 2, top + (1 - self.height) / 2


def lens_form(mapping: Mapping) -> tuple[float, ...]:
    """The fields of the kernels' `Lens`, for positions that run from -1 to 1."""
    if not isinstance(mapping, Lens):
        return (0,) * 6
    u, v = mapping.width / 2 / mapping.units[0], mapping.height / 2 / mapping.units[1]
    shift = 2 * mapping.source_centre
    return u * u, v * v, *mapping.strengths, shift / mapping.width, shift / mapping.height


def edge_rule(self: Warp, displaced: bool) -> tuple[int, float, float]:
    """The border that taps outside follow, the bicubic's parameter, and how far past its last centres the image shows.

    Pillow's bicubic stops hard at the edge.
    """
    border = self.border
    if self.interpolation in ("bicubic", CV_CUBIC):
        if displaced or self.interpolation == CV_CUBIC or isinstance(self.mapping, Lens):
            return border, _TORCH_CUBIC, 2.0
        return EDGE if border == CONSTANT else border, _PILLOW_CUBIC, 0.5
    if self.interpolation == HARD_BILINEAR and border == CONSTANT:
        return EDGE, 0.0, 0.5
    return border, 0.0, 0.0 if self.interpolation == "nearest" else 1.0


@lowers(Transpose)
def _transpose(self: Transpose, region: Region, stages: Stages) -> Region:
    top, left, height, width = region
    check_fits_memory(self.channels * height * width * self.dtype.itemsize, "a copy of the image to turn")
    stages.append(transpose[self.dtype.bits,](self.channels, height, width))
    return left, top, width, height


@lowers(Warp)
def _warp(self: Warp, region: Region, stages: Stages) -> Region:
    top, left, height, width = region
    source, mapping, border = self.source, self.mapping, self.border
    source_top, source_left, rows, columns = 0, 0, source.height, source.width
    kind, matrix, first_x, first_y = mapping_form(self, region)
    rim, cubic, reach = edge_rule(self, kind == DISPLACED)
    field = _field(self, mapping.field, top, left) if isinstance(mapping, Displacement) else (0,) * 5
    whole = larger(self.height * self.width, rows * columns)
    if isinstance(mapping, Affine) and border == CONSTANT and height * width < whole:
        between = _in_pixels(mapping, source)
        source_left, columns = _span(self, region, between[:3], columns)
        source_top, rows = _span(self, region, between[3:], rows)

    cell_pitch = (RIM + columns + PACKED + 15) & -16 | 16  # an odd count of lines spreads a column over the cache
    cells = cell_pitch * (rows + 2 * RIM)
    if cells * self.channels > 1 << 24:
        size = (self.channels + 3) & -4 if self.dtype.itemsize == 1 else self.channels * self.dtype.itemsize
        check_fits_memory(cells * size, f"a warp of {rows} x {columns} pixels")
        if cells > _MOST_CELLS:
            raise MemoryError(f"an image of {rows} x {columns} pixels is too large to warp; the limit is about 2 ** 31")
    pack, locate_row = _kernels(self.dtype, self.real, bool(cubic))
    per_cell = 4 if self.dtype.itemsize == 1 else 1
    if (
        per_cell == 4 and self.channels == 1 and self.interpolation == "nearest"
    ):  # a mask would leave cells mostly empty
        pack, per_cell = warp.warp_nearest["uint8", "uint8"], 1
    addresses: list[int] = []
    if self.dtype is UINT8 and 3 <= self.channels <= 4 and rim == CONSTANT and self.real is FLOAT32 and not cubic:
        pack, *addresses = _in_place()
    stages.append(
        pack(
            *(self.channels, height, width, per_cell, rim, self.fill.address),
            *(kind, self.interpolation == "nearest", border != CONSTANT, first_x, first_y),
            *matrix[:3],
            *source_axis(source.width, source_left, columns, border, reach),
            *matrix[3:6],
            *source_axis(source.height, source_top, rows, border, reach),
            *(*matrix[6:], 1, *field, *lens_form(mapping)),
            *(cell_pitch, (RIM - source_top) * cell_pitch + RIM - source_left),
            *(locate_row, cubic, *addresses),
        )
    )
    return source_top, source_left, rows, columns
