"""The primitives that make each pixel from its neighbours: blurs, the median and sharpness."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...core.addresses import Constants
from ...core.arithmetic.borders import EDGE, REFLECT
from ...core.arithmetic.values import ROUND
from ...core.dtypes import BOOL, FLOAT32, FLOAT64, UINT8, UINT16, DType, real_dtype
from ...core.open_numbers import cached_when_plain, exp, larger, settled, smaller
from ...core.packing import table
from ...core.pixels import Pixels
from ...core.symbols import Symbol
from ...cpu_kernels.blur import blur
from ...cpu_kernels.convolve import convolve
from ...cpu_kernels.median import make_keys, median, median_of_levels
from ...cpu_kernels.sharpen import sharpen
from ...cpu_kernels.target import REGISTER
from .primitive import Primitive, Region, Stages, lowers
from .values import cast

_REACH = {UINT8: 4.7, FLOAT32: 6.0, FLOAT64: 9.0}
"""In deviations. A tap beyond that weighs less than the last bit of the sums."""
_MOST_FIXED_POINT_TAPS = 128  # each adds its rounding error
_SLIDING_RADIUS = 6  # from here on, a histogram finds the median sooner than counting does


class Blur(Primitive):
    """A symmetric filter with mirrored borders. The weights of each axis run from the centre outwards."""

    __slots__ = ("x_weights", "y_weights")

    def __init__(self, source: Pixels, y_weights: Constants, x_weights: Constants) -> None:
        super().__init__(source)
        self.y_weights, self.x_weights = y_weights, x_weights


class Convolve(Primitive):
    """A weighted sum of neighbours within `radius`, with mirrored borders, on uint8, float32 or float64.

    `offsets` has how far down and across each tap lies. Levels are rounded and clamped, and their weighted sum
    must fit an int32.
    """

    __slots__ = ("offsets", "radius", "weights")

    def __init__(self, source: Pixels, radius: int, offsets: Constants, weights: Constants) -> None:
        super().__init__(source)
        self.radius, self.offsets, self.weights = radius, offsets, weights


class Median(Primitive):
    """The median of the square within `radius`, from 1 to 127, with the edges repeated."""

    __slots__ = ("radius",)

    def __init__(self, source: Pixels, radius: int) -> None:
        super().__init__(source)
        self.radius = radius


class Sharpen(Primitive):
    """The first `colours` channels, moved `smoothing` of the way to a smoothed image. They were of dtype `given`."""

    __slots__ = ("colours", "given", "smoothing")

    def __init__(self, source: Pixels, colours: int, smoothing: float, given: DType) -> None:
        super().__init__(source)
        self.colours, self.smoothing, self.given = colours, smoothing, given


def gaussian_weights(size: int, sigma: float, dtype: DType = FLOAT32) -> list[float]:
    """From the centre, which is 1, outwards."""
    radius = settled(math.trunc(smaller(size // 2, _REACH[dtype] * sigma)))
    return [1.0] + [exp(-0.5 * (k / sigma * (k / sigma))) for k in range(1, radius + 1)]


@cached_when_plain
def _gaussian(size: int, sigma: float, dtype: DType) -> Constants:
    return blur_weights(gaussian_weights(size, sigma, dtype), dtype)


@cached_when_plain
def _box(size: int, dtype: DType) -> Constants:
    return blur_weights([1.0] * (settled(size) // 2 + 1), dtype)


def blur_weights(weights: list[float], dtype: DType) -> Constants:
    """One axis of a `Blur` of `dtype`, from weights of any sum."""
    total = 2 * functools.reduce(operator.add, weights) - 1  # `sum` rounds otherwise in some versions of Python
    if dtype is not UINT8:
        return table([weight / total for weight in weights], dtype.numpy)
    pairs = [pair for weight in weights[1:] if (pair := round(weight * 2**17 / total))]
    return table([smaller(2**16 - sum(pairs), 2**16 - 1), *pairs], np.uint16)


def _filtered(pixels: Pixels, takes_levels: bool, apply: Callable[[Pixels], Pixels]) -> Pixels:
    """`apply` of the pixels in a dtype that filters have kernels for, rounded to their own again."""
    dtype = pixels.dtype
    filtered = apply(pixels if dtype is UINT8 and takes_levels else cast(pixels, real_dtype(dtype)))
    return cast(cast(filtered, UINT8, ROUND) if dtype is BOOL else filtered, dtype, ROUND)


def gaussian_blurred(pixels: Pixels, x_size: int, y_size: int, x_sigma: float, y_sigma: float) -> Pixels:
    def apply(given: Pixels) -> Pixels:
        return Blur(given, _gaussian(y_size, y_sigma, given.dtype), _gaussian(x_size, x_sigma, given.dtype))

    return _filtered(pixels, x_size + y_size <= _MOST_FIXED_POINT_TAPS, apply)


def box_blurred(pixels: Pixels, x_size: int, y_size: int) -> Pixels:
    def apply(given: Pixels) -> Pixels:
        return Blur(given, _box(y_size, given.dtype), _box(x_size, given.dtype))

    return _filtered(pixels, x_size + y_size <= _MOST_FIXED_POINT_TAPS, apply)


def convolved(pixels: Pixels, radius: int, offsets: Sequence[tuple[int, int]], weights: Sequence[float]) -> Pixels:
    """Taps of one weight cost less if they follow each other, and those of none cost nothing."""

    def apply(given: Pixels) -> Pixels:
        places = table([each for offset in offsets for each in offset], np.int64)
        return Convolve(given, radius, places, table(weights, real_dtype(given.dtype).numpy))

    return _filtered(pixels, True, apply)


def key_masks(dtype: DType) -> tuple[int, int, int]:
    """The arguments with which `sort_key` orders samples of `dtype`."""
    top_bit = 1 << 8 * dtype.itemsize - 1
    return (top_bit, top_bit, 2 * top_bit - 1) if dtype.is_float else (top_bit, -dtype.lowest, -dtype.lowest)


def sharpened(pixels: Pixels, colours: int, factor: float) -> Pixels:
    dtype = pixels.dtype
    if not isinstance(pixels.height + pixels.width, Symbol) and (pixels.height <= 2 or pixels.width <= 2):
        return pixels
    smoothing = 1 - min(factor, 1e30)  # finite in float32, so that it never makes a NaN
    return cast(
        Sharpen(pixels if dtype is UINT8 else cast(pixels, real_dtype(dtype)), colours, smoothing, dtype), dtype
    )


def with_neighbours(source: Pixels, region: Region, y_radius: int, x_radius: int) -> Region:
    """What `region` reads. Its edges are the image's wherever the filter reaches past them."""
    top, left, height, width = region
    bottom, right = smaller(top + height + y_radius, source.height), smaller(left + width + x_radius, source.width)
    top, left = larger(top - y_radius, 0), larger(left - x_radius, 0)
    return top, left, bottom - top, right - left


def _bordered(self: Primitive, region: Region, y_radius: int, x_radius: int, border: int) -> tuple[Region, Any]:
    """The region that a `Bordered` stage reads, and its first fields."""
    read = with_neighbours(self.source, region, y_radius, x_radius)
    return read, (self.channels, *region[2:], region[0] - read[0], region[1] - read[1], y_radius, x_radius, border)


@lowers(Blur)
def _blur(self: Blur, region: Region, stages: Stages) -> Region:
    dtype, real = self.dtype, UINT16 if self.dtype is UINT8 else self.dtype
    read, fields = _bordered(self, region, len(self.y_weights.values) - 1, len(self.x_weights.values) - 1, REFLECT)
    pack = blur[dtype.name, REGISTER // dtype.itemsize, real.name, real.itemsize, 4 * REGISTER // real.itemsize]
    stages.append(pack(*fields, self.y_weights.address, self.x_weights.address))
    return read


@lowers(Convolve)
def _convolve(self: Convolve, region: Region, stages: Stages) -> Region:
    dtype, total = self.dtype, UINT16 if self.dtype is UINT8 else self.dtype
    read, fields = _bordered(self, region, self.radius, self.radius, REFLECT)
    sums = total.name, real_dtype(dtype).name, 4 * REGISTER // total.itemsize
    pack = convolve[dtype.name, REGISTER // dtype.itemsize, *sums]
    stages.append(pack(*fields, len(self.weights.values), self.offsets.address, self.weights.address))
    return read


@lowers(Median)
def _median(self: Median, region: Region, stages: Stages) -> Region:
    read, fields = _bordered(self, region, self.radius, self.radius, EDGE)
    statics = self.dtype.bits, REGISTER // self.dtype.itemsize
    top_bit, below, above = (mask - (mask >> 63 << 64) for mask in key_masks(self.dtype))  # as int64
    if below:
        stages.append(make_keys[statics](self.channels, *region[2:], top_bit, above, below))
    kernel = median_of_levels if self.dtype.itemsize == 1 and self.radius >= _SLIDING_RADIUS else median
    stages.append(kernel[statics](*fields))
    if below:
        stages.append(make_keys[statics](self.channels, *read[2:], top_bit, below, above))
    return read


@lowers(Sharpen)
def _sharpen(self: Sharpen, region: Region, stages: Stages) -> Region:
    read, name = with_neighbours(self.source, region, 1, 1), self.dtype.name
    pack = sharpen[
        name, "int16" if self.dtype is UINT8 else name, real_dtype(self.dtype).name, int(self.given.is_integer)
    ]
    fields = region[0] - read[0], region[1] - read[1], self.colours, self.smoothing, self.given.white
    stages.append(pack(self.channels, region[2], region[3], *fields))
    return read
