"""Transforms of tone and colour."""

import math
from collections.abc import Sequence
from typing import Any

from .. import functional as F
from ..core import arguments
from ..core.open_numbers import settled
from ..engine.border import adjust_input
from ..functional.colour import MOST_GAIN, checked_channels, checked_output_channels, greyed
from ..functional.modes import has_alpha
from ..functional.tone import checked_bits
from ..pipeline import draws
from ..pipeline.base import RandomlyApplied, Transform, listed
from ..pipeline.sample import Params, query_chw
from .ranges import first_range

Range = tuple[float, float]
_FACTORS = "brightness_factor", "contrast_factor", "saturation_factor", "hue_factor"
_ADJUSTMENTS = F.adjust_brightness, F.adjust_contrast, F.adjust_saturation, F.adjust_hue
_HSV_AMOUNTS = "hue_shift", "sat_shift", "val_shift", "sat_gain", "val_gain"
_LARGEST_FACTOR = 3e38  # they are drawn as float32


def _range(name: str, value: Any) -> Range:
    bounds = (-0.5, 0.5) if name == "hue" else (0, math.inf)
    low, high = arguments.number_pair(name, value, *bounds)
    if not low <= high <= _LARGEST_FACTOR:
        raise ValueError(f"{name} must be (low, high) with low <= high <= {_LARGEST_FACTOR}, got {value!r}")
    return low, high


def _jitter_range(name: str, value: Any) -> Range | None:
    """None if nothing would change."""
    if value is None:
        return None
    centre = 0 if name == "hue" else 1
    if not arguments.is_sequence(value):
        reach = arguments.number(name, value, 0, 0.5 if name == "hue" else math.inf)
        value = (-reach if name == "hue" else max(1 - reach, 0), centre + reach)
    low, high = _range(name, value)
    return None if low == high == centre else (low, high)


def _adjusted(image: Any, params: Params, order: Sequence[int]) -> Any:
    for index in map(settled, order):
        factor = params[_FACTORS[index]]
        if factor is not None:
            image = _ADJUSTMENTS[index](image, factor)
    return image


@adjust_input
def _shuffled(image: Any, permutation: Sequence[int]) -> Any:
    """Alpha stays last, and the colours take the order that they have among the others."""
    last, permutation = image.pixels.channels - 1, listed(permutation)
    if has_alpha(image):
        permutation = [*(pick for pick in permutation if pick != last), last]
    return F.permute_channels(image, permutation)


class ColorJitter(Transform):
    """Change brightness, contrast, saturation and hue by random factors, in a random order.

    Each argument is a range (low, high), or a number: how far the factor may be from 1 (from 0 for hue, up to 0.5).

    >>> T.ColorJitter(brightness=(2, 2))(np.array([[10, 200]], np.uint8))
    array([[ 20, 255]], dtype=uint8)
    """

    def __init__(
        self,
        brightness: float | Sequence[float] | None = None,
        contrast: float | Sequence[float] | None = None,
        saturation: float | Sequence[float] | None = None,
        hue: float | Sequence[float] | None = None,
    ) -> None:
        super().__init__()
        self.brightness, self.contrast = _jitter_range("brightness", brightness), _jitter_range("contrast", contrast)
        self.saturation, self.hue = _jitter_range("saturation", saturation), _jitter_range("hue", hue)

    @staticmethod
    def get_params(
        brightness: Sequence[float] | None,
        contrast: Sequence[float] | None,
        saturation: Sequence[float] | None,
        hue: Sequence[float] | None,
    ) -> tuple[Any, ...]:
        """A tensor with the order of the four changes, then a factor (or None) from each range."""
        given = {"brightness": brightness, "contrast": contrast, "saturation": saturation, "hue": hue}
        ranges = [None if each is None else first_range(name, each) for name, each in given.items()]
        return draws.permutation_tensor(4), *(None if each is None else draws.uniform(*each) for each in ranges)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        params: Params = {"fn_idx": draws.permutation_tensor(4)}
        for key, each in zip(_FACTORS, (self.brightness, self.contrast, self.saturation, self.hue), strict=True):
            params[key] = None if each is None else draws.uniform(*each)
        return params

    def transform(self, inpt: Any, params: Params) -> Any:
        return _adjusted(inpt, params, listed(params["fn_idx"]))


class RandomPhotometricDistort(Transform):
    """The colour changes of the SSD paper: four adjustments and a shuffle of the channels, each with probability `p`.

    >>> T.RandomPhotometricDistort(p=1)(PIL.Image.new("RGB", (6, 4))).mode
    'RGB'
    """

    def __init__(
        self,
        brightness: Range = (0.875, 1.125),
        contrast: Range = (0.5, 1.5),
        saturation: Range = (0.5, 1.5),
        hue: Range = (-0.05, 0.05),
        p: float = 0.5,
    ) -> None:
        super().__init__()
        self.brightness, self.contrast = _range("brightness", brightness), _range("contrast", contrast)
        self.hue, self.saturation = _range("hue", hue), _range("saturation", saturation)
        self.p = arguments.probability(p)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        channels, params = query_chw(flat_inputs)[0], Params()
        for key, each in zip(_FACTORS, (self.brightness, self.contrast, self.saturation, self.hue), strict=True):
            params[key] = draws.uniform(*each) if draws.chance(self.p) else None
        params["contrast_before"] = draws.chance(0.5)
        params["channel_permutation"] = draws.permutation_tensor(channels) if draws.chance(self.p) else None
        return params

    def transform(self, inpt: Any, params: Params) -> Any:
        inpt = _adjusted(inpt, params, (0, 1, 2, 3) if params["contrast_before"] else (0, 2, 3, 1))
        return inpt if params["channel_permutation"] is None else _shuffled(inpt, params["channel_permutation"])


def _around(name: str, value: Any, centre: float, lowest: float) -> Range:
    """A range as it is, or one that reaches `value` to both sides of `centre`."""
    if not arguments.is_sequence(value):
        reach = arguments.number(name, value, 0, MOST_GAIN - centre)
        value = max(centre - reach, lowest), centre + reach
    return arguments.number_range(name, value, lowest, MOST_GAIN)


class RandomShiftHSV(RandomlyApplied):
    """With probability `p`, change hue, saturation and value by random amounts: see `functional.shift_hsv`.

    Each argument is a range (low, high), or a number: how far a shift may be from 0, or a gain from 1.

    >>> T.RandomShiftHSV(hue_shift=(60, 60), p=1)(PIL.Image.new("RGB", (1, 1), "red")).getpixel((0, 0))
    (0, 255, 0)
    """

    __module__ = "pixmill.transforms"

    def __init__(
        self,
        hue_shift: float | Sequence[float] = 0.0,
        sat_shift: float | Sequence[float] = 0.0,
        val_shift: float | Sequence[float] = 0.0,
        sat_gain: float | Sequence[float] = 0.0,
        val_gain: float | Sequence[float] = 0.0,
        p: float = 0.5,
    ) -> None:
        super().__init__(p)
        self.hue_shift = _around("hue_shift", hue_shift, 0, -MOST_GAIN)
        self.sat_shift = _around("sat_shift", sat_shift, 0, -MOST_GAIN)
        self.val_shift = _around("val_shift", val_shift, 0, -MOST_GAIN)
        self.sat_gain, self.val_gain = _around("sat_gain", sat_gain, 1, 0), _around("val_gain", val_gain, 1, 0)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {name: draws.uniform(*getattr(self, name)) for name in _HSV_AMOUNTS}

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.shift_hsv(inpt, **{name: params[name] for name in _HSV_AMOUNTS})


class SelectChannels(Transform):
    """Keep those channels of each image, in that order, such as three bands of a satellite's thirteen.

    >>> T.SelectChannels([3, 2, 1])(np.zeros((4, 6, 13), np.uint16)).shape
    (4, 6, 3)
    """

    __module__ = "pixmill.transforms"

    def __init__(self, channels: int | Sequence[int]) -> None:
        super().__init__()
        self.channels = checked_channels(channels)

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.select_channels(inpt, self.channels)


class RandomChannelPermutation(Transform):
    """Put the channels in a random order. A PIL image's alpha stays.

    >>> sorted(T.RandomChannelPermutation()(PIL.Image.new("RGB", (1, 1), (1, 2, 3))).getpixel((0, 0)))
    [1, 2, 3]
    """

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"permutation": draws.permutation_tensor(query_chw(flat_inputs)[0])}

    def transform(self, inpt: Any, params: Params) -> Any:
        return _shuffled(inpt, params["permutation"])


class Grayscale(Transform):
    """The luma of each pixel, in 1 or 3 channels. A PIL image becomes L or RGB.

    >>> T.Grayscale()(torch.zeros(3, 4, 6)).shape
    torch.Size([1, 4, 6])
    """

    def __init__(self, num_output_channels: int = 1) -> None:
        super().__init__()
        self.num_output_channels = checked_output_channels(num_output_channels)

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.rgb_to_grayscale(inpt, self.num_output_channels)


class RandomGrayscale(RandomlyApplied):
    """With probability `p`, make an image grey, with as many channels as it had.

    >>> T.RandomGrayscale(p=1)(PIL.Image.new("RGBA", (1, 1), (255, 0, 0, 9))).getpixel((0, 0))
    (76, 76, 76, 9)
    """

    def __init__(self, p: float = 0.1) -> None:
        super().__init__(p)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"num_input_channels": query_chw(flat_inputs)[0]}

    def transform(self, inpt: Any, params: Params) -> Any:
        return greyed(inpt)


class RGB(Transform):
    """Repeat one channel as three. A PIL image of any mode becomes RGB.

    >>> T.RGB()(PIL.Image.new("CMYK", (1, 1), (255, 0, 0, 0))).getpixel((0, 0))
    (0, 255, 255)
    """

    def __init__(self) -> None:
        super().__init__()

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.grayscale_to_rgb(inpt)


class RandomInvert(RandomlyApplied):
    """With probability `p`, take the negative.

    >>> T.RandomInvert(p=1)(np.array([[0, 55]], np.uint8))
    array([[255, 200]], dtype=uint8)
    """

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.invert(inpt)


class RandomPosterize(RandomlyApplied):
    """With probability `p`, keep only the highest `bits` bits of each sample.

    >>> T.RandomPosterize(1, p=1)(np.array([[127, 255]], np.uint8))
    array([[  0, 128]], dtype=uint8)
    """

    def __init__(self, bits: int, p: float = 0.5) -> None:
        super().__init__(p)
        self.bits = checked_bits(bits)

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.posterize(inpt, self.bits)


class RandomSolarize(RandomlyApplied):
    """With probability `p`, invert the samples at or above `threshold`, which is in the image's own range.

    >>> T.RandomSolarize(0.5, p=1)(torch.tensor([[[0.25, 1.0]]]))
    tensor([[[0.2500, 0.0000]]])
    """

    def __init__(self, threshold: float, p: float = 0.5) -> None:
        super().__init__(p)
        self.threshold = arguments.number("threshold", threshold)

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.solarize(inpt, self.threshold)


class RandomAutocontrast(RandomlyApplied):
    """With probability `p`, stretch each channel from black to white.

    >>> T.RandomAutocontrast(p=1)(torch.tensor([[[0.25, 0.75]]]))
    tensor([[[0., 1.]]])
    """

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.autocontrast(inpt)


class RandomEqualize(RandomlyApplied):
    """With probability `p`, flatten the histogram of each channel.

    >>> T.RandomEqualize(p=1)(np.array([100, 101], np.uint8).repeat(255)[None]).max().item()
    255
    """

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.equalize(inpt)
