"""The primitives that change the dtype or the scale of every sample."""

import functools
from typing import Any

import numpy as np

from ...core.addresses import Constants
from ...core.arithmetic.values import NONZERO, TRUNCATE
from ...core.dtypes import BFLOAT16, BOOL, FLOAT32, DType
from ...core.pixels import Pixels
from ...cpu_kernels import casts
from .primitive import Primitive, lowers_pointwise

LEVELS_TO_UNIT = 3.0, 1 / 765
"""The gains of a `Scale` that divides levels by 255, in float32, to the last bit."""


class Cast(Primitive):
    """Integers wrap; floats that do not fit an integer dtype saturate. Half floats go to and from float32 only."""

    __slots__ = ("rule",)
    by_rows = True

    def __init__(self, source: Pixels, dtype: DType, rule: int = TRUNCATE) -> None:
        self.source, self.dtype, self.batch, self.channels = source, dtype, source.batch, source.channels
        self.height, self.width, self.rule = source.height, source.width, rule


class Shift(Primitive):
    """Integers times 2 ** bits, rounded down."""

    __slots__ = ("bits",)
    by_rows = True

    def __init__(self, source: Pixels, bits: int) -> None:
        super().__init__(source)
        self.bits = bits


class Scale(Primitive):
    """(x * gains[0] * gains[1] - mean) * inverse deviation, on float32 or float64.

    `normalization` holds those last two for each channel in turn; None leaves them out.
    """

    __slots__ = ("gains", "normalization")
    by_rows = True

    def __init__(self, source: Pixels, gains: tuple[float, float], normalization: Constants | None = None) -> None:
        self.source, self.dtype, self.batch, self.channels = source, source.dtype, source.batch, source.channels
        self.height, self.width, self.gains, self.normalization = source.height, source.width, gains, normalization


def cast(pixels: Pixels, dtype: DType, rule: int = TRUNCATE) -> Pixels:
    """Any dtype to any other."""
    source = pixels.dtype
    if source is dtype:
        return pixels
    if (source.is_half or dtype.is_half) and FLOAT32 not in (source, dtype):
        return cast(cast(pixels, FLOAT32), dtype, rule)
    return Cast(pixels, dtype, NONZERO if source is BOOL or dtype is BOOL else rule)


def normalized(pixels: Pixels, normalization: Constants) -> Pixels:
    """After a plain gain, such as that from levels to [0, 1], the two are one."""
    if type(pixels := pixels.exposed(Scale)) is Scale and pixels.normalization is None:
        return Scale(pixels.source, pixels.gains, normalization)
    return Scale(pixels, (1.0, 1.0), normalization)


def no_normalization(channels: int, dtype: DType) -> Constants:
    return repeated((0.0, 1.0), channels.bit_length(), dtype)


@functools.cache  # never evicted, as programs hold only the address
def repeated(values: tuple[float, ...], doublings: int, dtype: DType) -> Constants:
    return Constants(np.tile(dtype.array(values), 1 << doublings))


@lowers_pointwise(Cast)
def _cast(self: Cast) -> tuple[Any, ...]:
    given = self.source.dtype
    if given.is_half:
        return casts.widen_half["float32",], given is BFLOAT16
    if self.dtype.is_half:
        return casts.narrow_to_half["uint16",], self.dtype is BFLOAT16
    return casts.cast[given.arithmetic, self.dtype.arithmetic], self.rule


@lowers_pointwise(Shift)
def _shift(self: Shift) -> tuple[Any, ...]:
    return casts.shift[self.dtype.name,], max(self.bits, 0), max(-self.bits, 0)


@lowers_pointwise(Scale)
def _scale(self: Scale) -> tuple[Any, ...]:
    normalization = self.normalization or no_normalization(self.channels, self.dtype)
    return casts.scale[self.dtype.name,], *self.gains, normalization.address
