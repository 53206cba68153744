"""Transforms that destroy information: erasing, noise and compression."""

from collections.abc import Sequence
from typing import Any

import torch

from .. import functional as F
from ..core import arguments
from ..core.open_numbers import in_python
from ..engine.program.normals import normals
from ..engine.program.stand_ins import lazily_in_python
from ..functional.degradation import checked_quality
from ..pipeline import draws
from ..pipeline.base import RandomlyApplied, Transform, listed
from ..pipeline.sample import Params, query_chw
from .ranges import first_two
from .resizing import checked_ranges, random_sides


def _checked_value(value: Any) -> str | list[float]:
    if not isinstance(value, str):
        return [float(each) for each in arguments.fill_values(value, "value")]
    if value != "random":
        raise ValueError(f"value must be a number, a number for each channel or 'random', got {value!r}")
    return value


@in_python
def _noise(*shape: int) -> torch.Tensor:
    return normals(shape, torch.float32, draws.state.generator)


def _random_patch(shape: Sequence[int], scale: Sequence[float], ratio: Sequence[float], value: Any) -> Params:
    """`v` is None if no rectangle fits in ten tries."""
    channels, height, width = shape
    value = _checked_value("random" if value is None else value)
    if value != "random" and len(value) not in (1, channels):
        raise ValueError(f"value must be one number or one for each of the image's {channels} channels, got {value}")
    for _ in range(10):
        rows, columns = random_sides(height * width, scale, ratio, height + width)
        if (rows < height) & (columns < width):
            if value == "random":
                v = _noise(channels, rows, columns)
            else:
                v = torch.tensor(value, device="cpu").view(-1, 1, 1)
            top, left = draws.below(height - rows + 1), draws.below(width - columns + 1)
            return {"i": top, "j": left, "h": rows, "w": columns, "v": v}
    return {"i": 0, "j": 0, "h": height, "w": width, "v": None}


def _checked_ranges(scale: Any, ratio: Any) -> tuple[tuple[float, float], tuple[float, float]]:
    return arguments.number_range("scale", scale, 0, 1), arguments.number_range("ratio", ratio, 1e-30, 1e30)


class RandomErasing(RandomlyApplied):
    """With probability `p`, set a random rectangle to `value`: a number, one for each channel, or "random" for noise.

    The rectangle's share of the area is within `scale`, and its height over its width within `ratio`.

    >>> T.RandomErasing(1.0, scale=(0.25, 0.25), ratio=(1, 1))(torch.ones(1, 8, 8)).sum()
    tensor(48.)
    """

    def __init__(
        self,
        p: float = 0.5,
        scale: Sequence[float] = (0.02, 0.33),
        ratio: Sequence[float] = (0.3, 3.3),
        value: float | Sequence[float] | str = 0.0,
        inplace: bool = False,
    ) -> None:
        super().__init__(p)
        self.scale, self.ratio = _checked_ranges(scale, ratio)
        self.value, self.inplace = _checked_value(value), arguments.flag("inplace", inplace)

    @classmethod
    def _arguments_of(cls, step: Any) -> dict[str, Any]:
        return super()._arguments_of(step) | {"value": "random" if step.value is None else step.value}

    @property
    def _recorded_as_state(self) -> bool:  # type: ignore[override]
        return self.value is None or isinstance(self.value, str)

    @staticmethod
    def get_params(
        img: Any, scale: tuple[float, float], ratio: tuple[float, float], value: list[float] | None = None
    ) -> tuple[int, int, int, int, Any]:
        """The arguments of `functional.erase` for a random rectangle, with noise if `value` is None."""
        ranges = checked_ranges(first_two(scale), first_two(ratio))
        i, j, h, w, v = _random_patch(F.get_dimensions(img), *ranges, value).values()
        return i, j, h, w, img if v is None else v

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return _random_patch(query_chw(flat_inputs), self.scale, self.ratio, self.value)

    def transform(self, inpt: Any, params: Params) -> Any:
        v = params["v"]
        if v is None:
            return inpt
        if isinstance(v, torch.Tensor) and v.shape[1:] == (1, 1) and not self._recorded_as_state:
            v = listed(v)  # a colour, which needs no patch in memory
        return F.erase(inpt, params["i"], params["j"], params["h"], params["w"], v, self.inplace)


@lazily_in_python
def _noisy(image: Any, mean: float, sigma: float, clip: bool) -> Any:
    return F.gaussian_noise(image, mean, sigma, clip, generator=draws.state.generator)


class GaussianNoise(Transform):
    """Add normal noise, drawn anew for each image: see `functional.gaussian_noise`.

    >>> T.GaussianNoise(mean=0.25, sigma=0.0)(torch.zeros(1, 1, 2))
    tensor([[[0.2500, 0.2500]]])
    """

    _recorded_as_state = True

    def __init__(self, mean: float = 0.0, sigma: float = 0.1, clip: bool = True) -> None:
        super().__init__()
        self.mean, self.sigma = arguments.number("mean", mean), arguments.number("sigma", sigma, 0)
        self.clip = arguments.flag("clip", clip)

    def transform(self, inpt: Any, params: Params) -> Any:
        return _noisy(inpt, self.mean, self.sigma, self.clip)


class JPEG(Transform):
    """Compress as JPEG and decompress. `quality` is from 1 to 100, or a range to draw it from, both ends included.

    >>> T.JPEG((5, 50))(torch.zeros(3, 8, 8, dtype=torch.uint8)).shape
    torch.Size([3, 8, 8])
    """

    _in_python = "it compresses the whole image at once"

    def __init__(self, quality: int | Sequence[int]) -> None:
        super().__init__()
        given: Any = quality if arguments.is_sequence(quality) else [quality, quality]
        self.quality = [checked_quality(each) for each in given]
        if len(self.quality) != 2 or self.quality[0] > self.quality[1]:
            raise ValueError(f"quality must be an integer or (lowest, highest), got {quality!r}")

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"quality": self.quality[0] + draws.below(self.quality[1] - self.quality[0] + 1)}

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.jpeg(inpt, params["quality"])
