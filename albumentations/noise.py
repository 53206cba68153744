"""Transforms that add noise. They draw a seed, from which a kernel makes the noise as it goes."""

from collections.abc import Sequence
from typing import Any

from ..core import arguments
from ..functional import noise
from ..functional.colour import MOST_GAIN
from ..functional.tone import along_lines
from ..pipeline import draws
from ..pipeline.sample import Params
from .arguments import pair
from .base import ImageOnlyTransform
from .tone import numbers


def drawn_seed() -> int:
    return draws.below(noise.SEEDS)


class GaussNoise(ImageOnlyTransform):
    """Add normal noise, with a deviation from `std_range` and a mean from `mean_range`, where white is 1.

    With a `noise_scale_factor` below 1, the noise is drawn that much smaller and enlarged, which makes it coarser.

    >>> A.GaussNoise((0, 0), (0.1, 0.1), p=1)(image=np.array([[0, 250]], np.uint8))["image"]
    array([[ 25, 255]], dtype=uint8)
    """

    def __init__(
        self,
        std_range: Sequence[float] = (0.2, 0.44),
        mean_range: Sequence[float] = (0.0, 0.0),
        per_channel: bool = True,
        noise_scale_factor: float = 1,
        p: float = 0.5,
    ) -> None:
        super().__init__(p)
        self.std_range, self.mean_range = pair("std_range", std_range, 0, 1), pair("mean_range", mean_range, -1, 1)
        self.per_channel = arguments.flag("per_channel", per_channel)
        self.noise_scale_factor = arguments.number("noise_scale_factor", noise_scale_factor, 1e-30, 1)

    def _why_in_python(self, annotated: bool) -> str | None:
        return "it enlarges its noise in a pass of its own" if self.noise_scale_factor < 1 else None

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"sigma": draws.uniform(*self.std_range), "mean": draws.uniform(*self.mean_range), "seed": drawn_seed()}

    def _change(self, inpt: Any, params: Params) -> Any:
        which = params["seed"], params["mean"], params["sigma"], self.per_channel
        if self.noise_scale_factor < 1:
            return noise.coarse_normal_noise(inpt, *which, self.noise_scale_factor)
        return noise.normal_noise(inpt, *which)


class MultiplicativeNoise(ImageOnlyTransform):
    """Multiply by a number from `multiplier`: another one for each channel, for each pixel (`elementwise`), or both.

    >>> A.MultiplicativeNoise((2, 2), p=1)(image=np.array([[10, 200]], np.uint8))["image"]
    array([[ 20, 255]], dtype=uint8)
    """

    def __init__(
        self,
        multiplier: Sequence[float] = (0.9, 1.1),
        per_channel: bool = False,
        elementwise: bool = False,
        p: float = 0.5,
    ) -> None:
        super().__init__(p)
        self.multiplier = pair("multiplier", multiplier, 0, MOST_GAIN)
        self.per_channel = arguments.flag("per_channel", per_channel)
        self.elementwise = arguments.flag("elementwise", elementwise)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        if self.elementwise:
            return {"seed": drawn_seed()}
        count = flat_inputs[0].pixels.channels if self.per_channel else 1
        return {"multiplier": [draws.uniform(*self.multiplier) for _ in range(count)]}

    def _change(self, inpt: Any, params: Params) -> Any:
        if self.elementwise:
            return noise.uniform_gain_noise(inpt, params["seed"], *self.multiplier, self.per_channel)
        gains = numbers("multiplier", params["multiplier"])[: inpt.pixels.channels]
        return along_lines(inpt, [(gain, 0.0) for gain in gains])


class ISONoise(ImageOnlyTransform):
    """A camera's noise at high ISO, on an RGB image: the hue wavers by `color_shift`, and some pixels light up.

    >>> A.ISONoise(p=1)(image=np.full((1, 1, 3), 90, np.uint8))["image"]
    array([[[90, 90, 90]]], dtype=uint8)
    """

    def __init__(
        self, color_shift: Sequence[float] = (0.01, 0.05), intensity: Sequence[float] = (0.1, 0.5), p: float = 0.5
    ) -> None:
        super().__init__(p)
        self.color_shift = pair("color_shift", color_shift, 0, 1)
        self.intensity = pair("intensity", intensity, 0, MOST_GAIN)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        color_shift, intensity = draws.uniform(*self.color_shift), draws.uniform(*self.intensity)
        return {"color_shift": color_shift, "intensity": intensity, "random_seed": drawn_seed()}

    def _change(self, inpt: Any, params: Params) -> Any:
        color_shift, intensity = (arguments.number(name, params[name], 0) for name in ("color_shift", "intensity"))
        return noise.sensor_noise(inpt, params["random_seed"], color_shift * intensity, intensity)
