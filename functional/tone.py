"""Curves that treat each channel by itself. They take any number of channels, and leave a PIL image's alpha alone."""

import math
from collections.abc import Callable
from typing import Any

import torch

from ..core import arguments
from ..core.arithmetic.colour import BRIGHTEN, EQUALIZE, GAMMA, POSTERIZE, SOLARIZE, STRETCH
from ..core.dtypes import UINT8
from ..core.open_numbers import settled, single
from ..core.pixels import Pixels
from ..engine.border import adjust_input
from ..engine.primitives.colour import Fit, Lines, on_lines, toned
from ..engine.torch_ops.learned import number_or_learned, toned_by_any
from .histograms import on_levels
from .modes import black_or_white, grey_or_rgb, in_mode, with_colours_changed, with_each_colour_changed
from .values import rescaled


class OutOfRange(ValueError, TypeError):
    """Also a TypeError, which is what torchvision raises."""


@adjust_input
def adjust_brightness(inpt: Any, brightness_factor: float) -> Any:
    """Multiply by `brightness_factor`: 0 gives black, and 1 the same image.

    >>> F.adjust_brightness(np.array([[10, 200]], np.uint8), 1.5)
    array([[ 15, 255]], dtype=uint8)
    """
    factor = number_or_learned("brightness_factor", brightness_factor, 0)
    return with_each_colour_changed(inpt, toned_by_any, BRIGHTEN, factor)


def through_levels(image: Any, change: Callable[..., Any], *arguments: Any) -> Any:
    """`change(image, *arguments)`, for which floats are rounded to uint8, and its result scaled back."""
    if not image.pixels.dtype.is_float:
        return change(image, *arguments)
    return image._with(on_levels(image.pixels, lambda levels: change(image._with(levels), *arguments).pixels))


def _along_lines(pixels: Pixels, colours: int, lines: Lines) -> Pixels:
    if not isinstance(lines, Fit):
        if len(lines) not in (1, colours):
            raise ValueError(f"there must be one value, or one for each of the {colours} channels; got {len(lines)}")
        if len(lines) == 1:
            return toned(pixels, colours, BRIGHTEN, *lines[0])
    return on_lines(pixels, colours, lines, (0, pixels.dtype.white))


@adjust_input
def along_lines(image: Any, lines: Lines) -> Any:
    """Times a gain plus an offset, clipped. `lines` has one such pair, or one for each channel, or fits them."""
    return with_colours_changed(image, _along_lines, lines)


@adjust_input
def adjust_gamma(inpt: Any, gamma: float, gain: float = 1) -> Any:
    """`gain * x ** gamma`, where white is 1. A gamma above 1 darkens the shadows.

    A negative sample has no fractional power, and counts as 0 there.

    >>> F.adjust_gamma(torch.tensor([[[0.5, 1.0]]]), 2)
    tensor([[[0.2500, 1.0000]]])
    """
    return with_each_colour_changed(
        inpt, toned_by_any, GAMMA, number_or_learned("gamma", gamma, 0), number_or_learned("gain", gain)
    )


@adjust_input
def invert(inpt: Any) -> Any:
    """The negative: white minus each sample.

    >>> F.invert(np.array([[0, 55]], np.uint8))
    array([[255, 200]], dtype=uint8)
    """
    if inpt.container.mode == "1":
        return inpt._with(toned(black_or_white(inpt.pixels), 1, SOLARIZE))
    return with_each_colour_changed(inpt, toned, SOLARIZE, -math.inf)


def checked_bits(bits: Any) -> int:
    try:
        return arguments.integer("bits", bits, 0, 8)
    except ValueError as error:
        raise OutOfRange(*error.args) from None


def _posterized(pixels: Pixels, colours: int, bits: int) -> Pixels:
    dtype = pixels.dtype
    if dtype.is_integer and bits >= dtype.white.bit_length():
        return pixels
    return toned(pixels, colours, POSTERIZE, 2**bits / (dtype.white + dtype.is_integer), 2**bits - 1)


@adjust_input
def posterize(inpt: Any, bits: int) -> Any:
    """Keep the highest `bits` bits of each sample, from 0 to 8.

    >>> F.posterize(np.array([[63, 64, 255]], np.uint8), 2)
    array([[  0,  64, 192]], dtype=uint8)
    """
    return with_each_colour_changed(inpt, _posterized, settled(checked_bits(bits)))


@adjust_input
def solarize(inpt: Any, threshold: float) -> Any:
    """Invert the samples that are at or above `threshold`, which is in the image's own range.

    >>> F.solarize(np.array([[127, 128, 255]], np.uint8), 128)
    array([[127, 127,   0]], dtype=uint8)
    """
    threshold, dtype = arguments.number("threshold", threshold), inpt.pixels.dtype
    if threshold > float(dtype.white):
        if inpt.container.mode is None:
            raise OutOfRange(f"threshold must be at most {dtype.white}, the white of dtype {dtype}; got {threshold}")
        return inpt
    if dtype.is_half or dtype.itemsize == 8:
        threshold = settled(threshold)
    if dtype.is_half:  # the comparison is in the image's precision
        threshold = float(torch.tensor(threshold, dtype=dtype.torch, device="cpu"))
    elif dtype.is_integer and dtype.itemsize <= 2:
        threshold = single(max(threshold, dtype.lowest))
    return with_each_colour_changed(inpt, toned, SOLARIZE, threshold)


@adjust_input
def autocontrast(inpt: Any) -> Any:
    """Stretch each channel of each image so that its lowest sample is black and its highest white.

    >>> F.autocontrast(torch.tensor([[[0.25, 0.5, 0.75]]]))
    tensor([[[0.0000, 0.5000, 1.0000]]])
    """
    return with_colours_changed(inpt, toned, STRETCH)


def _equalized(pixels: Pixels, colours: int) -> Pixels:
    return rescaled(toned(rescaled(pixels, UINT8), colours, EQUALIZE), pixels.dtype)


@adjust_input
def equalize(inpt: Any) -> Any:
    """Flatten the histogram of each channel of each image, over 256 levels. A palette image becomes RGB.

    >>> np.unique(F.equalize(np.arange(100, 104, dtype=np.uint8).repeat(255)[None]))
    array([  0,  85, 170, 255], dtype=uint8)
    """
    if inpt.container.mode == "P":
        inpt = in_mode(inpt, grey_or_rgb(inpt), "RGB")
    return with_colours_changed(inpt, _equalized)
