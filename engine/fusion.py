"""Adding a primitive to a chain. Where it can merge with the last one and change no bit, it does."""

import functools

import numpy as np

from ..core.arithmetic.values import NONZERO, TRUNCATE
from ..core.dtypes import BOOL, FLOAT32, DType
from ..core.pixels import Constants, Pixels
from .primitives import Cast, PickChannels, Scale, Window


def inner_window(pixels: Pixels, top: int, left: int, height: int, width: int, y_step: int, x_step: int) -> Pixels:
    """A crop or flip that stays inside `pixels`. After another window, the two are one."""
    if type(pixels) is not Window:
        return Window(pixels, top, left, height, width, y_step, x_step)
    top, left = pixels.top + pixels.y_step * top, pixels.left + pixels.x_step * left
    y_step, x_step = pixels.y_step * y_step, pixels.x_step * x_step
    return Window(pixels.source, top, left, height, width, y_step, x_step, pixels.border, pixels.fill)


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
    if type(pixels) is Scale and pixels.normalization is None:
        return Scale(pixels.source, pixels.gains, normalization)
    return Scale(pixels, (1.0, 1.0), normalization)


@functools.lru_cache(maxsize=256)
def _picks(channels: tuple[int, ...]) -> Constants:
    return Constants(np.array(channels, np.int64))


def picked_channels(pixels: Pixels, channels: tuple[int, ...]) -> Pixels:
    """Channel i of the result is channel `channels[i]`."""
    return pixels if channels == tuple(range(pixels.channels)) else PickChannels(pixels, _picks(channels))
