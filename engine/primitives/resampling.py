"""The primitives of a resize, and which of them each dtype, filter and PIL mode needs."""

import functools
import math
from typing import Any

import numpy as np

from ...core.addresses import Constants
from ...core.arguments import MAX_SIDE, is_too_long
from ...core.arithmetic import filters
from ...core.arithmetic.filters import EXACT, LIKE_FLOAT32, LIKE_INT16, LIKE_PILLOW, RADIUS, UNCLIPPED
from ...core.arithmetic.geometry import AS_OPENCV, AS_PILLOW, AS_TORCH, nearest_position
from ...core.arithmetic.values import ROUND
from ...core.containers import Container
from ...core.dtypes import FLOAT32, FLOAT64, UINT8, DType, real_dtype
from ...core.geometry import resized_span
from ...core.interpolation import CV_AREA, CV_CUBIC, CV_LANCZOS, CV_LINEAR, CV_NEAREST, OPENCV_FILTERS
from ...core.open_numbers import single
from ...core.pillow import STRAIGHT_ALPHA_MODES, UNBLENDABLE_MODES
from ...core.pixels import Pixels, check_fits_memory
from ...core.roles import MASK
from ...cpu_kernels import alpha, strided, window
from ...cpu_kernels.resample_bytes import resample_bytes
from ...cpu_kernels.resample_down import MOST_ROWS
from ...cpu_kernels.resample_floats import resample_floats
from ...cpu_kernels.taps import compute_taps
from ...cpu_kernels.target import REGISTER
from ..files.drafts import drafted
from ..files.encoded import Encoded
from .primitive import Primitive, Region, Stages, lowers, lowers_pointwise
from .values import cast, normalized

_FILTERS = {
    "bilinear": filters.TRIANGLE,
    "bicubic": filters.CUBIC,
    "lanczos": filters.LANCZOS,
    "box": filters.BOX,
    "hamming": filters.HAMMING,
}
_OPENCV_KINDS = {
    CV_LINEAR: filters.TRIANGLE,
    CV_CUBIC: filters.CUBIC,
    CV_AREA: filters.AREA,
    CV_LANCZOS: filters.LANCZOS_4,
}
LARGE_NEAREST = 128  # torch has another routine for results whose sides add up to more, which rounds otherwise
_taps_kernel = functools.cache(compute_taps.address)


class Resample(Primitive):
    """A separable filter; for levels, across and then down. `rounding` says whose arithmetic the weights follow.

    Outputs lie `step` source pixels apart. With 0, they span the source exactly.
    """

    __slots__ = ("antialias", "kind", "rounding", "step")

    def __init__(
        self, source: Pixels, height: int, width: int, kind: int, antialias: bool, rounding: int, step: float = 0.0
    ) -> None:
        self.step = step
        self.source, self.dtype, self.batch, self.channels = source, source.dtype, source.batch, source.channels
        self.height, self.width, self.kind, self.antialias, self.rounding = height, width, kind, antialias, rounding


class Nearest(Primitive):
    """A resize that copies pixels: the one under each output's centre if `centred`, else under its corner.

    Where a centre lies between two pixels, the rounding of `rule` decides. `step` is as in `Resample`.
    """

    __slots__ = ("centred", "rule", "step")

    def __init__(self, source: Pixels, height: int, width: int, centred: bool, rule: int, step: float = 0.0) -> None:
        super().__init__(source)
        self.height, self.width, self.centred, self.rule, self.step = height, width, centred, rule, step


class WeighByAlpha(Primitive):
    """Levels multiplied by the last channel's, or divided by them."""

    __slots__ = ("multiply",)

    def __init__(self, source: Pixels, multiply: bool) -> None:
        super().__init__(source)
        self.multiply = multiply


def resampled(
    pixels: Pixels,
    container: Container,
    height: int,
    width: int,
    interpolation: str,
    antialias: bool,
    step: float = 0.0,
) -> Pixels:
    """Only OpenCV's filters take a `step`."""
    fits = pixels.height and pixels.width and not (is_too_long(pixels.height) or is_too_long(pixels.width))
    if not fits and pixels.channels and all(pixels.batch):
        raise ValueError(
            f"an image to resize needs 1 to {MAX_SIDE} pixels a side, got {pixels.height} x {pixels.width}"
        )
    mode, kind = container.mode, _FILTERS.get(interpolation)
    if interpolation in OPENCV_FILTERS:
        return _like_opencv(pixels, height, width, CV_NEAREST if mode in UNBLENDABLE_MODES else interpolation, step)
    if kind is None or mode in UNBLENDABLE_MODES or container.role is MASK:
        as_pillow = mode is not None and container.role is not MASK  # a mask is the same in every container
        centred = as_pillow or interpolation == "nearest-exact"
        return Nearest(
            pixels, height, width, centred, AS_PILLOW if as_pillow and mode in UNBLENDABLE_MODES else AS_TORCH
        )
    if (mode is not None or antialias) and Encoded in (type(pixels), type(pixels.source)):
        resize = functools.partial(resampled, container=container, interpolation=interpolation, antialias=True)
        if draft := drafted(pixels, height, width, resize):
            return draft
    if mode in STRAIGHT_ALPHA_MODES:
        return WeighByAlpha(_filtered(WeighByAlpha(pixels, True), height, width, kind, True), False)
    return _filtered(pixels, height, width, kind, antialias or mode is not None)


def _like_opencv(pixels: Pixels, height: int, width: int, interpolation: str, step: float) -> Pixels:
    dtype, kind = pixels.dtype, _OPENCV_KINDS.get(interpolation)
    if interpolation == CV_NEAREST:
        return Nearest(pixels, height, width, False, AS_OPENCV, step)
    if kind is None:
        return Nearest(pixels, height, width, True, AS_PILLOW)
    antialias = kind == filters.AREA and bool((height <= pixels.height) & (width <= pixels.width))
    if dtype is UINT8:
        return Resample(pixels, height, width, kind, antialias, UNCLIPPED, step)
    return cast(Resample(cast(pixels, real_dtype(dtype)), height, width, kind, antialias, EXACT, step), dtype, ROUND)


def _filtered(pixels: Pixels, height: int, width: int, kind: int, antialias: bool) -> Pixels:
    dtype, pillow_only = pixels.dtype, kind in (filters.BOX, filters.HAMMING)
    if dtype is UINT8:
        if pillow_only:
            return _filtered_like_pillow(pixels, height, width, kind)
        return Resample(pixels, height, width, kind, antialias, LIKE_INT16)
    working = real_dtype(dtype)
    rounding = LIKE_FLOAT32 if working is FLOAT32 and not pillow_only else EXACT
    return cast(Resample(cast(pixels, working), height, width, kind, antialias or pillow_only, rounding), dtype, ROUND)


def pillow_filters_down_first(source: Pixels, height: int, width: int) -> bool:
    """From version 13. The order matters, as each pass rounds and clips."""
    return source.height - height > 2 * max(source.width - width, 0)


def _filtered_like_pillow(pixels: Pixels, height: int, width: int, kind: int) -> Pixels:
    """Pillow's 22-bit weights are too fine for int16, and exact in float64. It rounds to levels after each pass."""
    down_first = pillow_filters_down_first(pixels, height, width)
    add_half = Constants(FLOAT64.array([-0.5, 1.0] * pixels.channels))
    for size in ((height, pixels.width) if down_first else (pixels.height, width), (height, width)):
        if size != (pixels.height, pixels.width):
            pixels = cast(normalized(Resample(cast(pixels, FLOAT64), *size, kind, True, LIKE_PILLOW), add_half), UINT8)
    return pixels


def check_filter_fits(kind: int, source: int, target: int) -> None:
    size = 24 * (RADIUS[kind] * max(source, target) + 4 * target) * (1 + 8 / target)
    check_fits_memory(math.trunc(size), f"the filter from {source} to {target} pixels")


def resized_region(self: Resample | Nearest, region: Region, radius: float = 0.0) -> Region:
    """What a filter of that radius reads for `region`."""
    if self.step:
        return 0, 0, self.source.height, self.source.width
    top, rows = resized_span(self.source.height, self.height, region[0], region[2], radius)
    left, columns = resized_span(self.source.width, self.width, region[1], region[3], radius)
    return top, left, rows, columns


def _axis(self: Resample, source: int, target: int, start: int, skipped: int) -> tuple[Any, ...]:
    if source + target > 1 << 24:
        check_filter_fits(self.kind, source, target)
    return self.kind, RADIUS[self.kind], self.antialias, self.rounding, source, target, self.step, start, skipped


@functools.cache
def _float_kernels(dtype: DType) -> tuple[Any, int]:
    """The stage, and the address that its record ends with."""
    lanes = REGISTER // dtype.itemsize
    return resample_floats[dtype.name, lanes], strided.read.kernel.address(dtype.bits, lanes, dtype.itemsize)


@lowers(Resample)
def _resample(self: Resample, region: Region, stages: Stages) -> Region:
    (top, left, height, width), read = region, resized_region(self, region, RADIUS[self.kind])
    down = _axis(self, self.source.height, self.height, top, read[0])
    across = _axis(self, self.source.width, self.width, left, read[1])
    if self.dtype is not UINT8 and (row := self.channels * read[3] * self.dtype.itemsize) > 1 << 22:
        check_fits_memory(MOST_ROWS * row, f"a resize of rows of {read[3]} pixels")
    pack, *addresses = (resample_bytes[()],) if self.dtype is UINT8 else _float_kernels(self.dtype)
    stages.append(pack(self.channels, height, width, _taps_kernel(), *down, *across, *addresses))
    return read


def nearest_axis(self: Nearest, source: int, target: int, start: int, skipped: int) -> tuple[Any, ...]:
    """The fields of a `NearestAxis`, for the outputs from `start` on."""
    if self.rule == AS_OPENCV:
        return self.step or 1 / (target / source), start, 0, self.rule, skipped
    offset, large = 0.5 * self.centred, self.height + self.width > LARGE_NEAREST
    precise = self.rule == AS_PILLOW or (self.dtype is FLOAT64 and large)
    scale = source / target if precise else single(single(source) / single(target))
    return scale, start + offset, offset * large, self.rule, skipped


def nearest_axes(self: Nearest, region: Region) -> tuple[tuple[Any, ...], tuple[Any, ...], Region]:
    """For the rows and the columns: the fields of a `NearestAxis`. Then the region that is read."""
    read = resized_region(self, region)
    down = nearest_axis(self, self.source.height, self.height, region[0], read[0])
    across = nearest_axis(self, self.source.width, self.width, region[1], read[1])
    return down, across, read


@functools.lru_cache(maxsize=1024)
def nearest_indices(axis: tuple[Any, ...], count: int, size: int) -> np.ndarray:
    """The source pixel of each output along a `nearest_axis`, for back ends that take a table."""
    scale, offset, detour, rule, skipped = axis
    if rule == AS_OPENCV:
        positions = scale * (np.arange(count) + offset)
    elif rule == AS_PILLOW:
        positions = np.cumsum([scale * 0.5] + [scale] * (int(offset) + count - 1))[int(offset) :]
    else:
        positions = nearest_position(np.arange(count), scale, offset, detour)
    return np.clip(positions.astype(np.int64) - skipped, 0, size - 1)


@lowers(Nearest)
def _nearest(self: Nearest, region: Region, stages: Stages) -> Region:
    down, across, read = nearest_axes(self, region)
    stages.append(window.nearest[self.dtype.bits,](self.channels, *region[2:], *down, *across))
    return read


@lowers_pointwise(WeighByAlpha)
def _weigh_by_alpha(self: WeighByAlpha) -> tuple[Any, ...]:
    return alpha.weigh_by_alpha[()], self.multiply
