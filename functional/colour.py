"""Changes that read red, green and blue together, and the order of channels."""

from collections.abc import Sequence
from typing import Any

from ..core import arguments
from ..core.arithmetic.colour import CONTRAST
from ..core.arithmetic.moments import ADD_MEAN, ALL_CHANNELS
from ..core.arithmetic.recolouring import AVERAGE
from ..core.open_numbers import smaller
from ..core.pixels import Pixels
from ..engine.border import adjust_input
from ..engine.primitives.colour import GREY, HUE, SATURATION, Fit, mixed, on_lines, toned
from ..engine.primitives.recolouring import towards_grey
from ..engine.primitives.windows import picked_channels
from ..engine.torch_ops.learned import is_learned, number_or_learned, with_learned_hue
from .modes import (
    check_colours,
    grey_or_rgb,
    in_mode,
    with_colours_changed,
    with_each_colour_changed,
    with_other_channels,
)
from .tone import OutOfRange

MOST_GAIN = 1e6
"""Times any level, it fits an int32."""


def check_grey_or_rgb(name: str, colours: int) -> None:
    if colours != 3 and colours != 1:
        raise OutOfRange(f"{name} needs an image of 1 or 3 channels, got {colours}; SelectChannels picks some")


def _contrasted(pixels: Pixels, colours: int, factor: float) -> Pixels:
    if colours in (1, 3):
        return toned(pixels, colours, CONTRAST, factor)
    factor = smaller(factor, MOST_GAIN)
    return on_lines(pixels, colours, Fit(ALL_CHANNELS, ADD_MEAN, factor, 1 - factor), (0, pixels.dtype.white))


def _mixed(pixels: Pixels, colours: int, name: str, kind: int, amount: Any = 0.0) -> Pixels:
    if kind != HUE and colours not in (0, 1, 3):
        return towards_grey(pixels, colours, AVERAGE, smaller(amount, MOST_GAIN))
    check_grey_or_rgb(name, colours)
    if colours == 1:
        return pixels
    return with_learned_hue(pixels, amount) if is_learned(amount) else mixed(pixels, kind, amount)


@adjust_input
def adjust_contrast(inpt: Any, contrast_factor: float) -> Any:
    """Scale the distance from each image's mean grey: 0 gives that grey, and 1 the same image.

    With other than three channels, the grey is the mean of them all.

    >>> F.adjust_contrast(np.array([[100, 140]], np.uint8), 2)
    array([[ 80, 160]], dtype=uint8)
    """
    return with_colours_changed(inpt, _contrasted, arguments.number("contrast_factor", contrast_factor, 0))


@adjust_input
def adjust_saturation(inpt: Any, saturation_factor: float) -> Any:
    """Scale each pixel's distance from its own grey: 0 gives a grey image, and 1 the same image.

    With other than three channels, the grey is the mean of them all.

    >>> F.adjust_saturation(PIL.Image.new("RGBA", (1, 1), (200, 100, 0, 9)), 0.5).getpixel((0, 0))
    (159, 109, 59, 9)
    """
    factor = arguments.number("saturation_factor", saturation_factor, 0)
    return with_each_colour_changed(inpt, _mixed, "adjust_saturation", SATURATION, factor)


@adjust_input
def adjust_hue(inpt: Any, hue_factor: float) -> Any:
    """Turn each hue by `hue_factor` of the colour circle, from -0.5 to 0.5.

    >>> F.adjust_hue(PIL.Image.new("RGB", (1, 1), "red"), -0.5).getpixel((0, 0))
    (0, 255, 255)
    """
    turn = number_or_learned("hue_factor", hue_factor, -0.5, 0.5)
    return inpt if inpt.container.mode == "1" else with_each_colour_changed(inpt, _mixed, "adjust_hue", HUE, turn)


def checked_output_channels(count: Any) -> int:
    if arguments.integer("num_output_channels", count) not in (1, 3):
        raise ValueError(f"num_output_channels must be 1 or 3, got {count!r}")
    return int(count)


@adjust_input
def rgb_to_grayscale(inpt: Any, num_output_channels: int = 1) -> Any:
    """The luma of each pixel, or the mean of its bands, in 1 or 3 channels. A PIL image of any mode becomes L or RGB.

    >>> F.rgb_to_grayscale(PIL.Image.new("RGB", (1, 1), "red")).getpixel((0, 0))
    76
    """
    count, is_pil = checked_output_channels(num_output_channels), inpt.container.mode is not None
    check_colours(inpt)
    pixels = grey_or_rgb(inpt) if is_pil else inpt.pixels
    grey = _mixed(pixels, pixels.channels, "rgb_to_grayscale", GREY)
    if grey.channels != count:
        grey = picked_channels(grey, (0,) * count)
    return in_mode(inpt, grey, "L" if count == 1 else "RGB") if is_pil else inpt._with(grey)._copied()


@adjust_input
def greyed(image: Any) -> Any:
    """An image in grey, with the channels that it had. Alpha is kept."""
    if image.container.mode in ("1", "P"):
        return rgb_to_grayscale(image)
    grey = with_colours_changed(image, _mixed, "RandomGrayscale", GREY)
    return grey._copied() if image.pixels.channels == 1 and image.container.mode is None else grey


@adjust_input
def grayscale_to_rgb(inpt: Any) -> Any:
    """One channel repeated as three; three or more stay as they are. A PIL image of any mode becomes RGB.

    >>> F.grayscale_to_rgb(np.zeros((4, 6), np.uint8)).shape
    (4, 6, 3)
    """
    pixels = inpt.pixels
    if inpt.container.mode is not None:
        check_colours(inpt)
        pixels = grey_or_rgb(inpt)
        return in_mode(inpt, pixels if pixels.channels == 3 else picked_channels(pixels, (0, 0, 0)), "RGB")
    if pixels.channels in (0, 2):
        raise ValueError(f"grayscale_to_rgb needs an image of 1 channel, or of 3 or more; got {pixels.channels}")
    return inpt._with(picked_channels(pixels, (0, 0, 0))) if pixels.channels == 1 else inpt


def _picks(name: str, channels: Sequence[int], count: int) -> tuple[int, ...]:
    if not arguments.is_sequence(channels):
        raise TypeError(f"{name} must be a sequence of channel numbers, got {channels!r}")
    return tuple([arguments.integer(name, pick, -count, count - 1) % count for pick in channels])


@adjust_input
def permute_channels(inpt: Any, permutation: Sequence[int]) -> Any:
    """Channel i of the result is channel `permutation[i]`.

    >>> F.permute_channels(PIL.Image.new("RGB", (1, 1), (1, 2, 3)), [2, 0, 1]).getpixel((0, 0))
    (3, 1, 2)
    """
    count = inpt.pixels.channels
    if arguments.is_sequence(permutation) and len(permutation) != count:
        raise ValueError(f"permutation must have an entry for each of the {count} channels, got {permutation!r}")
    return inpt._with(picked_channels(inpt.pixels, _picks("permutation", permutation, count)))._copied()


def checked_channels(channels: Any) -> list[int]:
    given = channels if arguments.is_sequence(channels) else [channels]
    if not 0 < len(given) <= arguments.MOST_REPEATS:
        raise ValueError(f"channels must name from 1 to {arguments.MOST_REPEATS} channels, got {len(given)}")
    return [arguments.integer("channels", each) for each in given]


@adjust_input
def select_channels(inpt: Any, channels: int | Sequence[int]) -> Any:
    """Those channels, in that order. They may repeat. A PIL image gets the usual mode for their number.

    >>> F.select_channels(torch.arange(13).view(13, 1, 1), [3, 2, 1]).flatten()
    tensor([3, 2, 1])
    """
    picks = _picks("channels", checked_channels(channels), inpt.pixels.channels)
    return with_other_channels(inpt, picked_channels(inpt.pixels, picks))._copied()
