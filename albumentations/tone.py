"""Transforms that put each channel through a curve."""

import math
from collections.abc import Sequence
from typing import Any

from .. import functional as F
from ..core import arguments
from ..core.arithmetic.colour import TO_LEVELS
from ..core.arithmetic.moments import ADD_MEAN, ALL_CHANNELS
from ..core.dtypes import UINT8
from ..core.open_numbers import clamped, either, larger, smaller
from ..engine.primitives.colour import Fit
from ..functional.colour import MOST_GAIN
from ..functional.tone import along_lines, through_levels
from ..pipeline import draws
from ..pipeline.sample import Params
from .arguments import between, pair, range_from, unsupported, whole
from .base import ImageOnlyTransform

Limit = float | Sequence[float]
_GAMMA_GAIN = 255.0001 / TO_LEVELS  # levels are scaled back by 255, and white must survive the rounding


def limit(name: str, value: Any) -> tuple[float, float]:
    """A range, or a number x for (-x, x)."""
    return range_from(name, value, None, 1 - MOST_GAIN, MOST_GAIN - 1)


class RandomBrightnessContrast(ImageOnlyTransform):
    """Multiply by 1 plus a number from `contrast_limit`, and add a share of white from `brightness_limit`.

    Without `brightness_by_max` it is a share of the image's mean. `ensure_safe_range` keeps both so that nothing clips.

    >>> A.RandomBrightnessContrast((0.2, 0.2), (1, 1), p=1)(image=np.array([[10, 200]], np.uint8))["image"]
    array([[ 71, 255]], dtype=uint8)
    """

    def __init__(
        self,
        brightness_limit: Limit = (-0.2, 0.2),
        contrast_limit: Limit = (-0.2, 0.2),
        brightness_by_max: bool = True,
        ensure_safe_range: bool = False,
        p: float = 0.5,
    ) -> None:
        super().__init__(p)
        self.brightness_limit = limit("brightness_limit", brightness_limit)
        self.contrast_limit = limit("contrast_limit", contrast_limit)
        self.brightness_by_max = arguments.flag("brightness_by_max", brightness_by_max)
        self.ensure_safe_range = arguments.flag("ensure_safe_range", ensure_safe_range)
        if self.ensure_safe_range and not self.brightness_by_max:
            raise unsupported("ensure_safe_range=True together with brightness_by_max=False")

    def make_params(self, flat_inputs: list[Any]) -> Params:
        """`beta` is in the image's own range, or else a share of its mean."""
        alpha, beta = 1 + draws.uniform(*self.contrast_limit), draws.uniform(*self.brightness_limit)
        if self.ensure_safe_range:
            beta = either(alpha > 0, clamped(beta, 0.0, 1.0), smaller(beta, 1.0))
            alpha = either(alpha > 0, smaller(alpha, 1 - beta), larger(alpha, -beta))
        return {"alpha": alpha, "beta": beta * flat_inputs[0].pixels.dtype.white if self.brightness_by_max else beta}

    def _change(self, inpt: Any, params: Params) -> Any:
        line = arguments.number("alpha", params["alpha"]), arguments.number("beta", params["beta"])
        return along_lines(inpt, [line] if self.brightness_by_max else Fit(ALL_CHANNELS, ADD_MEAN, *line))


class RandomGamma(ImageOnlyTransform):
    """Raise to a power from `gamma_limit`, which is in hundredths. White is 1.

    >>> A.RandomGamma((200, 200), p=1)(image=np.array([[128, 255]], np.uint8))["image"]
    array([[ 64, 255]], dtype=uint8)
    """

    def __init__(self, gamma_limit: Limit = (80, 120), p: float = 0.5) -> None:
        super().__init__(p)
        self.gamma_limit = range_from("gamma_limit", gamma_limit, 1, 1)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"gamma": draws.uniform(*self.gamma_limit) / 100}

    def _change(self, inpt: Any, params: Params) -> Any:
        return F.adjust_gamma(inpt, params["gamma"], _GAMMA_GAIN if inpt.pixels.dtype is UINT8 else 1)


class RGBShift(ImageOnlyTransform):
    """Add a number to each of red, green and blue. A range within -1 to 1 is a share of white, any other in 255ths.

    >>> A.RGBShift((9.5, 9.5), 0, (-1, -1), p=1)(image=np.full((1, 1, 3), 100, np.uint8))["image"]
    array([[[109, 100,   0]]], dtype=uint8)
    """

    def __init__(
        self,
        r_shift_limit: Limit = (-20, 20),
        g_shift_limit: Limit = (-20, 20),
        b_shift_limit: Limit = (-20, 20),
        p: float = 0.5,
    ) -> None:
        super().__init__(p)
        self.r_shift_limit = range_from("r_shift_limit", r_shift_limit, None, -255, 255)
        self.g_shift_limit = range_from("g_shift_limit", g_shift_limit, None, -255, 255)
        self.b_shift_limit = range_from("b_shift_limit", b_shift_limit, None, -255, 255)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        """`noise_map` has a shift for each channel, in the image's own range."""
        pixels, limits = flat_inputs[0].pixels, (self.r_shift_limit, self.g_shift_limit, self.b_shift_limit)
        if pixels.channels > 3:
            raise ValueError(f"RGBShift needs an image of at most 3 channels, got {pixels.channels}")
        white = pixels.dtype.white
        units = [white / 255 if max(map(abs, ends)) > 1 else white for ends in limits[: pixels.channels]]
        return {"noise_map": [draws.uniform(*ends) * unit for ends, unit in zip(limits, units, strict=False)]}

    def _change(self, inpt: Any, params: Params) -> Any:
        shifts = numbers("noise_map", params["noise_map"])[: inpt.pixels.channels]
        is_whole = inpt.pixels.dtype.is_integer
        return along_lines(inpt, [(1.0, math.trunc(shift) if is_whole else shift) for shift in shifts])


def numbers(name: str, values: Any) -> list[float]:
    """Params that may come from a record: one number or several."""
    given = values if arguments.is_sequence(values) else [values]
    return [arguments.number(name, value, -1e18, 1e18) for value in given]


def _bit_range(value: Any, least: int = 0, most: int = 8) -> tuple[int, int]:
    ends = value if arguments.is_sequence(value) else (value, value)
    return whole("num_bits", range_from("num_bits", ends, None, least, most))


def _posterized(image: Any, bits: Any) -> Any:
    if not arguments.is_sequence(bits):
        return F.posterize(image, bits)
    steps = [(image.pixels.dtype.white + 1) / (1 << arguments.integer("num_bits", each, 0, 8)) for each in bits]
    return along_lines(along_lines(image, [(1 / step, 0.0) for step in steps]), [(step, 0.0) for step in steps])


class Posterize(ImageOnlyTransform):
    """Keep the highest `num_bits` bits of each level: a number, a range, or a list with a range for each channel.

    >>> A.Posterize(2, p=1)(image=np.array([[63, 64, 255]], np.uint8))["image"]
    array([[  0,  64, 192]], dtype=uint8)
    """

    def __init__(self, num_bits: int | Sequence[int] | Sequence[Sequence[int]] = 4, p: float = 0.5) -> None:
        super().__init__(p)
        given: Any = num_bits
        if not arguments.is_sequence(given):
            self.num_bits: Any = _bit_range(given, 1, 7)
        elif len(given) > 2 or any(map(arguments.is_sequence, given)):
            self.num_bits = [_bit_range(each) for each in given]
        else:
            self.num_bits = _bit_range(given)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        if arguments.is_sequence(self.num_bits[0]):
            return {"num_bits": [between(*ends) for ends in self.num_bits]}
        low, high = self.num_bits
        return {"num_bits": low if low == high else between(low, high)}

    def _change(self, inpt: Any, params: Params) -> Any:
        return through_levels(inpt, _posterized, params["num_bits"])._copied()


class Solarize(ImageOnlyTransform):
    """Invert the samples at or above a threshold from `threshold_range`, where white is 1.

    >>> A.Solarize(p=1)(image=np.array([[127, 128, 255]], np.uint8))["image"]
    array([[127, 127,   0]], dtype=uint8)
    """

    def __init__(self, threshold_range: Sequence[float] = (0.5, 0.5), p: float = 0.5) -> None:
        super().__init__(p)
        self.threshold_range = pair("threshold_range", threshold_range, 0, 1)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        low, high = self.threshold_range
        return {"threshold": low if low == high else draws.uniform(low, high)}

    def _change(self, inpt: Any, params: Params) -> Any:
        dtype = inpt.pixels.dtype
        result = F.solarize(inpt, arguments.number("threshold", params["threshold"], 0, 1) * dtype.white)
        return F.adjust_brightness(result, 1.0) if dtype.is_float else result  # which clips


class InvertImg(ImageOnlyTransform):
    """The negative: white minus each sample.

    >>> A.InvertImg(p=1)(image=np.array([[0, 55]], np.uint8))["image"]
    array([[255, 200]], dtype=uint8)
    """

    def _change(self, inpt: Any, params: Params) -> Any:
        return F.invert(inpt)
