"""Changes of colour with OpenCV's conventions: its 8-bit HSV, and its greys."""

import math
from typing import Any

from ..core import arguments
from ..core.arithmetic.colour import BRIGHTEN
from ..core.arithmetic.moments import ADD_MEAN, ALL_CHANNELS, LUMA
from ..core.arithmetic.recolouring import NEAREST_LUMA, SHIFT_HSV
from ..core.arithmetic.values import ROUND, TRUNCATE
from ..core.dtypes import UINT8, real_dtype
from ..core.open_numbers import real, smaller
from ..core.pixels import Pixels
from ..engine.border import adjust_input
from ..engine.primitives.colour import Fit, on_lines, toned
from ..engine.primitives.recolouring import Recolour, towards_grey
from ..engine.primitives.values import Scale, cast
from ..engine.primitives.windows import copied
from .colour import MOST_GAIN, check_grey_or_rgb
from .modes import with_colours_changed, with_each_colour_changed


def _shift(name: str, value: Any) -> float:
    return arguments.number(name, value, -MOST_GAIN, MOST_GAIN)


def _hsv_shifted(pixels: Pixels, colours: int, hue: float, *lines: float) -> Pixels:
    """`lines` are the gain and the shift of the saturation, then those of the value."""
    check_grey_or_rgb("shift_hsv", colours)
    dtype, white = pixels.dtype, pixels.dtype.white
    if (hue == 0) & (lines[0] == 1) & (lines[1] == 0) & (lines[2] == 1) & (lines[3] == 0):
        return copied(pixels)  # the way to 8-bit HSV and back would change levels
    if dtype is UINT8:
        hue = real(math.floor(hue))
        lines = lines[0], real(math.trunc(lines[1])), lines[2], real(math.trunc(lines[3]))
    if colours == 1:
        return toned(pixels, 1, BRIGHTEN, lines[2], lines[3] * white / 255)
    if dtype is UINT8:
        return Recolour(pixels, 3, SHIFT_HSV, (hue % 180, *lines))
    shifted = Recolour(Scale(cast(pixels, real_dtype(dtype)), (255 / white, 1.0)), 3, SHIFT_HSV, (hue % 180, *lines))
    return cast(Scale(shifted, (white / 255, 1.0)), dtype, ROUND if dtype.is_integer else TRUNCATE)


@adjust_input
def shift_hsv(
    inpt: Any,
    hue_shift: float = 0.0,
    sat_shift: float = 0.0,
    val_shift: float = 0.0,
    *,
    sat_gain: float = 1.0,
    val_gain: float = 1.0,
) -> Any:
    """Add to each pixel's hue, saturation and value. The last two are first multiplied by their gains.

    For every dtype the units are those of OpenCV's 8-bit HSV: 180 is a whole turn of hue, and 255 is full saturation
    or white. Grey pixels stay grey. On uint8 the three are whole numbers, as in OpenCV.

    >>> F.shift_hsv(PIL.Image.new("RGB", (1, 1), "red"), hue_shift=60, val_shift=-55).getpixel((0, 0))
    (0, 200, 0)
    """
    hue = _shift("hue_shift", hue_shift)
    saturation = arguments.number("sat_gain", sat_gain, 0, MOST_GAIN), _shift("sat_shift", sat_shift)
    value = arguments.number("val_gain", val_gain, 0, MOST_GAIN), _shift("val_shift", val_shift)
    return with_each_colour_changed(inpt, _hsv_shifted, hue, *saturation, *value)


def _towards_luma(pixels: Pixels, colours: int, factor: float) -> Pixels:
    check_grey_or_rgb("a change of saturation", colours)
    return pixels if colours == 1 else towards_grey(pixels, 3, NEAREST_LUMA, factor)


@adjust_input
def scale_saturation(image: Any, factor: float) -> Any:
    """As `adjust_saturation`, but levels are rounded to the nearest, the grey's too."""
    return with_each_colour_changed(image, _towards_luma, smaller(arguments.number("factor", factor, 0), MOST_GAIN))


def _around_luma(pixels: Pixels, colours: int, factor: float) -> Pixels:
    fit = Fit(LUMA if colours == 3 else ALL_CHANNELS, ADD_MEAN, factor, 1 - factor)
    return on_lines(pixels, colours, fit, (0, pixels.dtype.white))


@adjust_input
def scale_contrast(image: Any, factor: float) -> Any:
    """As `adjust_contrast`, around the mean of the grey that `scale_saturation` has."""
    return with_colours_changed(image, _around_luma, smaller(arguments.number("factor", factor, 0), MOST_GAIN))


@adjust_input
def grey_of_bands(image: Any, kind: int) -> Any:
    """Every colour becomes the pixel's `AVERAGE`, `HIGHEST` or `MIDRANGE`."""
    return with_colours_changed(image, towards_grey, kind, 0.0)
