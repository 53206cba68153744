"""Transforms that turn samples into the floats that a model takes."""

from collections.abc import Sequence
from typing import Any

from ..core import arguments
from ..core.arithmetic.moments import ALL_CHANNELS, EACH_CHANNEL, SPAN, STANDARDISE
from ..core.dtypes import FLOAT32, UINT8
from ..engine.primitives.colour import Fit, on_lines
from ..engine.primitives.values import LEVELS_TO_UNIT, Scale, cast
from ..functional.values import normalize, per_channel
from ..pipeline.sample import Params
from .arguments import choice
from .base import ImageOnlyTransform

_PER_IMAGE = {
    "image": (ALL_CHANNELS, STANDARDISE),
    "image_per_channel": (EACH_CHANNEL, STANDARDISE),
    "min_max": (ALL_CHANNELS, SPAN),
    "min_max_per_channel": (EACH_CHANNEL, SPAN),
}
_MOST_DEVIATIONS, _EPSILON = 20.0, 1e-4
_SMALLEST_WHITE = 1e-30


def _as_given(name: str, value: Any) -> float | tuple[float, ...]:
    values = per_channel(name, value)
    return values if arguments.is_sequence(value) else values[0]


def _for_channels(values: Any, channels: int, scale: float) -> list[float]:
    """Further values are dropped. If there are too few, the first serves every channel."""
    values = values if arguments.is_sequence(values) else [values]
    return [value * scale for value in values[: channels if len(values) >= channels else 1]]


def _fit(normalization: str, is_levels: bool, channels: int) -> Fit:
    subject, rule = _PER_IMAGE[normalization]
    pooled = subject == ALL_CHANNELS or channels == 1
    return Fit(subject, rule, _EPSILON if is_levels or pooled == (rule == STANDARDISE) else 0.0)


class Normalize(ImageOnlyTransform):
    """(x - mean * max_pixel_value) / (std * max_pixel_value), in float32.

    Any other `normalization` uses the image's own numbers: "image" and "image_per_channel" its mean and deviation, and
    "min_max" and "min_max_per_channel" its range.

    >>> A.Normalize(0.5, 0.25)(image=np.array([[0, 255]], np.uint8))["image"]
    array([[-2.,  2.]], dtype=float32)
    """

    def __init__(
        self,
        mean: float | Sequence[float] = (0.485, 0.456, 0.406),
        std: float | Sequence[float] = (0.229, 0.224, 0.225),
        max_pixel_value: float = 255.0,
        normalization: str = "standard",
        p: float = 1.0,
    ) -> None:
        super().__init__(p)
        self.mean, self.std = _as_given("mean", mean), _as_given("std", std)
        self.max_pixel_value = arguments.number("max_pixel_value", max_pixel_value, _SMALLEST_WHITE)
        self.normalization = choice("normalization", normalization, ("standard", *_PER_IMAGE))

    def _change(self, inpt: Any, params: Params) -> Any:
        floats, channels = cast(inpt.pixels, FLOAT32), inpt.pixels.channels
        if self.normalization == "standard":
            mean, std = (_for_channels(each, channels, self.max_pixel_value) for each in (self.mean, self.std))
            return normalize(inpt._with(floats), mean, std)
        fit = _fit(self.normalization, inpt.pixels.dtype is UINT8, channels)
        return inpt._with(on_lines(floats, channels, fit, (-_MOST_DEVIATIONS, _MOST_DEVIATIONS)))


class ToFloat(ImageOnlyTransform):
    """Divide integers by `max_value`, by default their dtype's largest, into float32. Floats keep their values.

    >>> A.ToFloat()(image=np.array([[0, 51]], np.uint8))["image"]
    array([[0. , 0.2]], dtype=float32)
    """

    def __init__(self, max_value: float | None = None, p: float = 1.0) -> None:
        super().__init__(p)
        self.max_value = None if max_value is None else arguments.number("max_value", max_value, _SMALLEST_WHITE)

    def _change(self, inpt: Any, params: Params) -> Any:
        dtype, floats = inpt.pixels.dtype, cast(inpt.pixels, FLOAT32)
        if dtype.is_float:
            return inpt._with(floats)
        white = self.max_value or dtype.white
        return inpt._with(Scale(floats, LEVELS_TO_UNIT if white == 255 else (1 / white, 1.0)))
