"""Transforms that read red, green and blue together."""

import warnings
from collections.abc import Callable
from typing import Any

from .. import functional as F
from ..core import arguments
from ..core.arithmetic.colour_spaces import TO_LAB
from ..core.arithmetic.recolouring import AVERAGE, HIGHEST, MIDRANGE
from ..core.containers import array_container
from ..core.dtypes import UINT8
from ..core.open_numbers import settled
from ..engine.primitives.colour_spaces import ConvertColours
from ..engine.tagged import TaggedArray
from ..functional.colour import MOST_GAIN, check_grey_or_rgb
from ..functional.histograms import on_levels
from ..functional.hsv import grey_of_bands, scale_contrast, scale_saturation
from ..functional.tone import OutOfRange, through_levels
from ..pipeline import draws
from ..pipeline.sample import Params
from .arguments import choice, pair
from .base import ImageOnlyTransform
from .tone import Limit, limit

_OF_BANDS = {"desaturation": MIDRANGE, "average": AVERAGE, "max": HIGHEST}
_MOST_TURNS = 1000


class HueSaturationValue(ImageOnlyTransform):
    """Add a number from each range to the hue, saturation and value of 8-bit HSV: see `functional.shift_hsv`.

    >>> A.HueSaturationValue((60, 60), 0, 0, p=1)(image=np.array([[[255, 0, 0]]], np.uint8))["image"]
    array([[[  0, 255,   0]]], dtype=uint8)
    """

    def __init__(
        self,
        hue_shift_limit: Limit = (-20, 20),
        sat_shift_limit: Limit = (-30, 30),
        val_shift_limit: Limit = (-20, 20),
        p: float = 0.5,
    ) -> None:
        super().__init__(p)
        self.hue_shift_limit = limit("hue_shift_limit", hue_shift_limit)
        self.sat_shift_limit = limit("sat_shift_limit", sat_shift_limit)
        self.val_shift_limit = limit("val_shift_limit", val_shift_limit)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {
            "hue_shift": draws.uniform(*self.hue_shift_limit),
            "sat_shift": draws.uniform(*self.sat_shift_limit),
            "val_shift": draws.uniform(*self.val_shift_limit),
        }

    def _change(self, inpt: Any, params: Params) -> Any:
        return through_levels(inpt, F.shift_hsv, params["hue_shift"], params["sat_shift"], params["val_shift"])


def _jitter_range(name: str, value: Any) -> tuple[float, float]:
    """albumentations lets one number take the hue beyond half a turn, so a range may go there too."""
    centre, lowest, highest = (0, -_MOST_TURNS, _MOST_TURNS) if name == "hue" else (1, 0, MOST_GAIN)
    if not arguments.is_sequence(value):
        reach = arguments.number(name, value, 0, highest - centre)
        value = max(centre - reach, lowest), centre + reach
    return pair(name, value, lowest, highest)


def _hue_turned(image: Any, turn: float) -> Any:
    if image.pixels.dtype is UINT8:
        return F.shift_hsv(image, 180 * turn)
    return F.adjust_hue(image, (turn + 0.5) % 1 - 0.5)


_JITTERS: dict[str, Callable[[Any, float], Any]] = {
    "brightness": F.adjust_brightness,
    "contrast": scale_contrast,
    "saturation": scale_saturation,
    "hue": _hue_turned,
}


class ColorJitter(ImageOnlyTransform):
    """Change brightness, contrast, saturation and hue by random factors, in a random order, with OpenCV's rounding.

    Each argument is a range, or a number: how far the factor may be from 1, or for the hue from 0.

    >>> A.ColorJitter((2, 2), 0, 0, 0, p=1)(image=np.array([[10, 200]], np.uint8))["image"]
    array([[ 20, 255]], dtype=uint8)
    """

    def __init__(
        self,
        brightness: Limit = (0.8, 1.2),
        contrast: Limit = (0.8, 1.2),
        saturation: Limit = (0.8, 1.2),
        hue: Limit = (-0.5, 0.5),
        p: float = 0.5,
    ) -> None:
        super().__init__(p)
        self.brightness, self.contrast = _jitter_range("brightness", brightness), _jitter_range("contrast", contrast)
        self.saturation, self.hue = _jitter_range("saturation", saturation), _jitter_range("hue", hue)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {name: draws.uniform(*getattr(self, name)) for name in _JITTERS} | {"order": draws.permutation(4)}

    def _change(self, inpt: Any, params: Params) -> Any:
        check_grey_or_rgb("ColorJitter", inpt.pixels.channels)
        order, names = params["order"], list(_JITTERS)
        if not arguments.is_sequence(order):
            raise TypeError(f"order must be a sequence of numbers from 0 to 3, got {order!r}")
        for index in order:
            name = names[settled(arguments.integer("order", index, 0, 3))]
            amount = arguments.number(name, params[name])
            if amount != (0 if name == "hue" else 1):
                inpt = _JITTERS[name](inpt, amount)
        return inpt._copied()


class ToGray(ImageOnlyTransform):
    """Make grey, in `num_output_channels` equal channels.

    "weighted_average" is the luma of red, green and blue, and "from_lab" their lightness. "average", "max" and
    "desaturation", which is halfway from the lowest sample to the highest, take any number of channels.

    >>> A.ToGray(1, p=1)(image=np.array([[[255, 0, 0]]], np.uint8))["image"]
    array([[76]], dtype=uint8)
    """

    def __init__(self, num_output_channels: int = 3, method: str = "weighted_average", p: float = 0.5) -> None:
        super().__init__(p)
        self.num_output_channels = arguments.integer(
            "num_output_channels", num_output_channels, 1, arguments.MOST_REPEATS
        )
        self.method = choice("method", method, ("weighted_average", "from_lab", *_OF_BANDS), ("pca",))

    def _change(self, inpt: Any, params: Params) -> Any:
        channels, count = inpt.pixels.channels, self.num_output_channels
        if channels == 1:
            warnings.warn("ToGray leaves an image of one channel as it is", stacklevel=2)
            return inpt
        if self.method not in _OF_BANDS and channels != 3:
            raise OutOfRange(f"the method {self.method!r} needs 3 channels, got {channels}; 'average' takes any number")
        if self.method == "from_lab":
            grey = inpt._with(on_levels(inpt.pixels, lambda levels: ConvertColours(levels, TO_LAB)))
        else:
            grey = (
                grey_of_bands(inpt, _OF_BANDS[self.method]) if self.method in _OF_BANDS else scale_saturation(inpt, 0)
            )
        if count != channels or self.method == "from_lab":
            grey = F.select_channels(grey, [0] * count)
        if count > 1 or grey.layout != "HWC" or grey.container is not array_container(3, None):
            return grey
        return TaggedArray(grey.pixels, array_container(2, None))
