"""Blurs, sharpness and local contrast."""

from collections.abc import Sequence
from typing import Any

from .. import functional as F
from ..core import arguments
from ..functional.filters import checked_box_size, checked_kernel_size, checked_side, checked_sigmas
from ..functional.histograms import checked_grid
from ..pipeline import draws
from ..pipeline.base import RandomlyApplied, Transform
from ..pipeline.sample import Params


def _range(name: str, value: Any, low: float, high: float) -> tuple[float, float]:
    """One number stands for both ends."""
    return arguments.number_range(name, value if arguments.is_sequence(value) else (value, value), low, high)


def _drawn(ends: tuple[float, float]) -> float:
    return ends[0] if ends[0] == ends[1] else draws.uniform(*ends)


class GaussianBlur(Transform):
    """Blur with a deviation drawn from the range `sigma`: see `functional.gaussian_blur`.

    >>> T.GaussianBlur(5, sigma=(0.1, 2.0))(PIL.Image.new("RGB", (8, 6), "teal")).getpixel((0, 0))
    (0, 128, 128)
    """

    def __init__(self, kernel_size: int | Sequence[int], sigma: float | Sequence[float] = (0.1, 2.0)) -> None:
        super().__init__()
        self.kernel_size = checked_kernel_size(kernel_size)
        self.sigma = list(arguments.number_range("sigma", checked_sigmas(sigma), 0, arguments.MOST_DRAWN))

    @staticmethod
    def get_params(sigma_min: float, sigma_max: float) -> float:
        """A random deviation."""
        return draws.uniform(*arguments.drawn_range("(sigma_min, sigma_max)", (sigma_min, sigma_max)))

    def make_params(self, flat_inputs: list[Any]) -> Params:
        sigma = draws.uniform(self.sigma[0], self.sigma[1])
        return {"sigma": [sigma, sigma]}

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.gaussian_blur(inpt, self.kernel_size, params["sigma"])


class BoxBlur(Transform):
    """The mean of a rectangle around each pixel: see `functional.box_blur`.

    >>> T.BoxBlur(3)(PIL.Image.new("RGB", (8, 6), "teal")).getpixel((0, 0))
    (0, 128, 128)
    """

    __module__ = "pixmill.transforms"

    def __init__(self, kernel_size: int | Sequence[int]) -> None:
        super().__init__()
        self.kernel_size = checked_box_size(kernel_size)

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.box_blur(inpt, self.kernel_size)


class MedianBlur(Transform):
    """The median of a square around each pixel: see `functional.median_blur`.

    >>> T.MedianBlur(3)(torch.tensor([[[0.0, 1.0, 0.0]]]))
    tensor([[[0., 0., 0.]]])
    """

    __module__ = "pixmill.transforms"

    def __init__(self, kernel_size: int) -> None:
        super().__init__()
        self.kernel_size = checked_side(kernel_size)

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.median_blur(inpt, self.kernel_size)


class MotionBlur(Transform):
    """Blur along a line: see `functional.motion_blur`. `angle` and `direction` are numbers, or ranges to draw from.

    >>> T.MotionBlur(3, angle=0)(np.array([[0, 0, 255, 0, 0]], np.uint8))
    array([[ 0, 85, 85, 85,  0]], dtype=uint8)
    """

    __module__ = "pixmill.transforms"

    def __init__(
        self, kernel_size: int, angle: float | Sequence[float] = (0.0, 360.0), direction: float | Sequence[float] = 0.0
    ) -> None:
        super().__init__()
        self.kernel_size = checked_side(kernel_size)
        self.angle = _range("angle", angle, -arguments.MOST_DRAWN, arguments.MOST_DRAWN)
        self.direction = _range("direction", direction, -1, 1)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"angle": _drawn(self.angle), "direction": _drawn(self.direction)}

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.motion_blur(inpt, self.kernel_size, params["angle"], params["direction"])


class CLAHE(Transform):
    """Raise local contrast: see `functional.clahe`. `clip_limit` is a number, or a range to draw from.

    >>> T.CLAHE(clip_limit=(1, 4))(PIL.Image.new("RGB", (32, 24))).size
    (32, 24)
    """

    __module__ = "pixmill.transforms"

    def __init__(
        self, clip_limit: float | Sequence[float] = 4.0, grid_size: int | Sequence[int] = 8, per_channel: bool = False
    ) -> None:
        super().__init__()
        self.clip_limit = _range("clip_limit", clip_limit, 0, arguments.MOST_DRAWN)
        self.grid_size, self.per_channel = checked_grid(grid_size), arguments.flag("per_channel", per_channel)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"clip_limit": _drawn(self.clip_limit)}

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.clahe(inpt, params["clip_limit"], self.grid_size, self.per_channel)


class RandomAdjustSharpness(RandomlyApplied):
    """With probability `p`, smooth (factor 0) or sharpen (above 1): see `functional.adjust_sharpness`.

    >>> T.RandomAdjustSharpness(2.0)(PIL.Image.new("RGB", (8, 6))).size
    (8, 6)
    """

    def __init__(self, sharpness_factor: float, p: float = 0.5) -> None:
        super().__init__(p)
        self.sharpness_factor = arguments.number("sharpness_factor", sharpness_factor, 0)

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.adjust_sharpness(inpt, self.sharpness_factor)
