"""Blurs and sharpening."""

import math
import warnings
from typing import Any

from .. import functional as F
from ..core import arguments
from ..core.arguments import MOST_REPEATS
from ..core.open_numbers import either
from ..functional.filters import (
    LARGEST_KERNEL,
    MOST_LIGHTNESS,
    checked_sigmas,
    laplacian_sharpen,
    square_gaussian_blur,
    unsharp_mask,
)
from ..functional.histograms import on_levels
from ..pipeline import draws
from ..pipeline.sample import Params
from .arguments import between, choice, pair, range_from, unsupported, whole
from .base import ImageOnlyTransform

_MOST_SIGMA = MOST_REPEATS / 8


def _within_white(image: Any) -> Any:
    """albumentations clips floats to [0, 1] after a convolution."""
    return F.adjust_brightness(image, 1.0) if image.pixels.dtype.is_float else image


def _odd_sizes(blur_limit: Any, largest: int) -> tuple[int, int]:
    """Sizes that are even, below 3 or out of order are put right with a warning, as in albumentations."""
    ends = arguments.number_pair("blur_limit", blur_limit if arguments.is_sequence(blur_limit) else (3, blur_limit))
    given = math.trunc(ends[0]), math.trunc(ends[1])
    low, high = (max(end, 3) | 1 for end in given)
    if high > largest:
        raise unsupported(f"blur_limit={blur_limit!r}", f"use at most {largest}")
    if (sizes := (min(low, high), high)) != given:
        warnings.warn(f"blur_limit needs odd sizes from 3 up, in order; using {sizes} for {given}", stacklevel=4)
    return sizes


class Blur(ImageOnlyTransform):
    """The mean of a square, whose odd side is drawn from `blur_limit`: see `functional.box_blur`.

    >>> A.Blur(3, p=1)(image=np.array([[0, 0, 255, 0, 0]], np.uint8))["image"]
    array([[ 0, 85, 85, 85,  0]], dtype=uint8)
    """

    _largest = MOST_REPEATS

    def __init__(self, blur_limit: tuple[int, int] | int = (3, 7), p: float = 0.5) -> None:
        super().__init__(p)
        self.blur_limit = _odd_sizes(blur_limit, self._largest)

    def _size(self) -> int:
        low, high = self.blur_limit
        return 2 * between(low // 2, high // 2) + 1

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"kernel": self._size()}

    def _change(self, inpt: Any, params: Params) -> Any:
        return F.box_blur(inpt, params["kernel"])


class MedianBlur(Blur):
    """The median of a square, whose odd side is drawn from `blur_limit`. Floats are rounded to 256 levels first.

    >>> A.MedianBlur(3, p=1)(image=np.array([[10, 255, 10, 80, 80]], np.uint8))["image"]
    array([[10, 10, 80, 80, 80]], dtype=uint8)
    """

    _largest = LARGEST_KERNEL

    def _change(self, inpt: Any, params: Params) -> Any:
        if not inpt.pixels.dtype.is_float:
            return F.median_blur(inpt, params["kernel"])
        return inpt._with(on_levels(inpt.pixels, lambda x: F.median_blur(inpt._with(x), params["kernel"]).pixels))


class MotionBlur(Blur):
    """The mean along a line, whose length, clockwise angle and direction are drawn: see `functional.motion_blur`.

    With `allow_shifted`, the line moves off the centre by up to a quarter of its length each way.

    >>> step = A.MotionBlur(3, allow_shifted=False, angle_range=(0, 0), direction_range=(0, 0), p=1)
    >>> step(image=np.array([[0, 0, 255, 0, 0]], np.uint8))["image"]
    array([[ 0, 85, 85, 85,  0]], dtype=uint8)
    """

    _largest = LARGEST_KERNEL

    def __init__(
        self,
        blur_limit: tuple[int, int] | int = (3, 7),
        allow_shifted: bool = True,
        angle_range: tuple[float, float] = (0, 360),
        direction_range: tuple[float, float] = (-1.0, 1.0),
        p: float = 0.5,
    ) -> None:
        super().__init__(blur_limit, p)
        self.allow_shifted = arguments.flag("allow_shifted", allow_shifted)
        self.angle_range = pair("angle_range", angle_range, 0, 360)
        self.direction_range = pair("direction_range", direction_range, -1, 1)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        size, angle, direction = self._size(), draws.uniform(*self.angle_range), draws.uniform(*self.direction_range)
        shift = [draws.uniform(-0.5, 0.5) * (size // 2) if self.allow_shifted else 0.0 for _ in range(2)]
        return {"kernel_size": size, "angle": angle, "direction": direction, "shift": shift}

    def _change(self, inpt: Any, params: Params) -> Any:
        line = params["kernel_size"], -params["angle"], params["direction"], params["shift"]
        return _within_white(F.motion_blur(inpt, *line))


class GaussianBlur(ImageOnlyTransform):
    """A Gaussian blur whose deviation is drawn from `sigma_limit`, and its size from `blur_limit`.

    A size of 0 reaches 3.5 deviations each way. A `sigma_limit` of 0 takes the deviation from the size.

    >>> A.GaussianBlur((3, 3), (0.8, 0.8), p=1)(image=np.array([[0, 0, 255, 0, 0]], np.uint8))["image"]
    array([[  0,  61, 133,  61,   0]], dtype=uint8)
    """

    def __init__(
        self,
        blur_limit: tuple[int, int] | int = 0,
        sigma_limit: tuple[float, float] | float = (0.5, 3.0),
        p: float = 0.5,
    ) -> None:
        super().__init__(p)
        self.blur_limit = whole("blur_limit", range_from("blur_limit", blur_limit, 0, 0, MOST_REPEATS))
        self.sigma_limit = range_from("sigma_limit", 0 if sigma_limit is None else sigma_limit, 0, 0, _MOST_SIGMA)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        sigma, size = draws.uniform(*self.sigma_limit), between(*self.blur_limit)
        size = either(size == 0, 2 * math.trunc(3.5 * sigma), size) | 1
        return {"kernel_size": size, "sigma": sigma if self.sigma_limit[1] else 0.15 * size + 0.35}

    def _change(self, inpt: Any, params: Params) -> Any:
        return _within_white(square_gaussian_blur(inpt, params["kernel_size"], params["sigma"]))


class Sharpen(ImageOnlyTransform):
    """Blend `alpha` of a sharpened image in. That is its Laplacian plus `lightness` times the image.

    With `method="gaussian"`, add `alpha` times the difference from a blur of `kernel_size` and `sigma` instead.

    >>> A.Sharpen((0.5, 0.5), (1, 1), p=1)(image=np.array([[50, 50, 60, 50, 50]], np.uint8))["image"]
    array([[50, 35, 90, 35, 50]], dtype=uint8)
    """

    def __init__(
        self,
        alpha: tuple[float, float] = (0.2, 0.5),
        lightness: tuple[float, float] = (0.5, 1.0),
        method: str = "kernel",
        kernel_size: int = 5,
        sigma: float = 1.0,
        p: float = 0.5,
    ) -> None:
        super().__init__(p)
        self.alpha = range_from("alpha", arguments.number_pair("alpha", alpha), low=0, high=1)
        self.lightness = range_from(
            "lightness", arguments.number_pair("lightness", lightness), low=0, high=MOST_LIGHTNESS
        )
        self.method = choice("method", method, ("kernel", "gaussian"))
        self.kernel_size = arguments.integer("kernel_size", kernel_size, 3, LARGEST_KERNEL) | 1
        self.sigma = checked_sigmas(arguments.number("sigma", sigma))[0]

    def make_params(self, flat_inputs: list[Any]) -> Params:
        alpha = draws.uniform(*self.alpha)
        return {"alpha": alpha, "lightness": draws.uniform(*self.lightness) if self.method == "kernel" else None}

    def _change(self, inpt: Any, params: Params) -> Any:
        if self.method == "kernel":
            return _within_white(laplacian_sharpen(inpt, params["alpha"], params["lightness"]))
        return _within_white(unsharp_mask(inpt, params["alpha"], self.kernel_size, self.sigma))
