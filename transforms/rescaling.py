"""Transforms that change how large the picture is and keep its aspect, as detection pipelines do."""

from collections.abc import Sequence
from typing import Any

import torch

from .. import functional as F
from ..core import arguments
from ..core.arguments import Fill, integer
from ..core.interpolation import Interpolation, stored_interpolation
from ..core.roles import GEOMETRY
from ..pipeline import draws
from ..pipeline.base import RandomlyApplied, Transform
from ..pipeline.sample import Params, query_size
from .per_type import WithFill, checked_fill, fill_for


def _size_with_aspect(inputs: list[Any]) -> tuple[int, int]:
    height, width = query_size(inputs)
    if not (height and width):
        raise ValueError(f"an image of {height} x {width} pixels has no aspect ratio to keep")
    return height, width


def _factor_within(bounds: Sequence[float]) -> torch.Tensor:
    """A tensor, so that the sizes made from it are rounded as torchvision's are."""
    return bounds[0] + torch.rand((), device="cpu", generator=draws.state.generator) * (bounds[1] - bounds[0])


def _scaled(height: int, width: int, factor: Any) -> tuple[int, int]:
    return max(int(height * factor), 1), max(int(width * factor), 1)


class _Rescale(Transform):
    """Resizes to the `size` that `make_params` gives."""

    _roles = GEOMETRY

    def __init__(self, interpolation: Interpolation, antialias: bool | None) -> None:
        super().__init__()
        arguments.flag("antialias", antialias)
        self.interpolation, self.antialias = stored_interpolation(interpolation), antialias

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.resize(inpt, params["size"], self.interpolation, None, self.antialias)


class RandomResize(_Rescale):
    """Resize so that the shorter side is a random size, at least `min_size` and less than `max_size`.

    >>> T.RandomResize(10, 11)(PIL.Image.new("RGB", (80, 40))).size
    (20, 10)
    """

    def __init__(
        self, min_size: int, max_size: int, interpolation: Interpolation = "bilinear", antialias: bool | None = True
    ) -> None:
        super().__init__(interpolation, antialias)
        self.min_size = integer("min_size", min_size, 1)
        self.max_size = integer("max_size", max_size, self.min_size + 1)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"size": [self.min_size + draws.below(self.max_size - self.min_size)]}


class RandomShortestSize(_Rescale):
    """Resize so that the shorter side is one of `min_size`, or less if the longer would exceed `max_size`.

    >>> T.RandomShortestSize([20, 30], max_size=32)(PIL.Image.new("RGB", (80, 40))).size
    (32, 16)
    """

    _draws_in_python = True

    def __init__(
        self,
        min_size: Sequence[int] | int,
        max_size: int | None = None,
        interpolation: Interpolation = "bilinear",
        antialias: bool | None = True,
    ) -> None:
        super().__init__(interpolation, antialias)
        given: Any = min_size if arguments.is_sequence(min_size) else [min_size]
        self.min_size = [integer("min_size", size, 1) for size in given]
        if not self.min_size:
            raise ValueError(f"min_size must hold at least one size, got {min_size!r}")
        self.max_size = None if max_size is None else integer("max_size", max_size, 1)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        size = _size_with_aspect(flat_inputs)
        factor = self.min_size[draws.below(len(self.min_size))] / min(size)
        return {"size": _scaled(*size, factor if self.max_size is None else min(factor, self.max_size / max(size)))}


class ScaleJitter(_Rescale):
    """Resize by the factor that fits the image inside `target_size`, times a random one from `scale_range`.

    As in torchvision, `target_size` is (width, height).

    >>> T.ScaleJitter((40, 40), scale_range=(0.5, 0.5))(PIL.Image.new("RGB", (80, 40))).size
    (20, 10)
    """

    _draws_in_python = True

    def __init__(
        self,
        target_size: tuple[int, int],
        scale_range: tuple[float, float] = (0.1, 2.0),
        interpolation: Interpolation = "bilinear",
        antialias: bool | None = True,
    ) -> None:
        super().__init__(interpolation, antialias)
        self.target_size = arguments.height_and_width("target_size", target_size)
        self.scale_range = arguments.number_pair("scale_range", scale_range, 0, arguments.MAX_SIDE)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        height, width = _size_with_aspect(flat_inputs)
        fitting = min(self.target_size[1] / height, self.target_size[0] / width)
        return {"size": _scaled(height, width, fitting * _factor_within(self.scale_range))}


class Letterbox(WithFill, _Rescale):
    """Resize to the largest size that fits inside (height, width), then pad evenly with `fill` to that size.

    An odd pixel of padding goes below or to the right. `fill` may be a dict by class, as in `Pad`.

    >>> T.Letterbox((3, 2), fill=9)(np.ones((2, 4), np.uint8)).tolist()
    [[9, 9], [1, 1], [9, 9]]
    """

    def __init__(
        self,
        size: int | Sequence[int],
        fill: Fill | dict[type | str, Fill] = 0,
        interpolation: Interpolation = "bilinear",
        antialias: bool | None = True,
    ) -> None:
        super().__init__(interpolation, antialias)
        self.size, self.fill = arguments.height_and_width("size", size), checked_fill(fill)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        (height, width), (rows, columns) = _size_with_aspect(flat_inputs), self.size
        factor = min(rows / height, columns / width)
        height, width = max(round(height * factor), 1), max(round(width * factor), 1)
        left, top = (columns - width) // 2, (rows - height) // 2
        return {"size": [height, width], "padding": [left, top, columns - width - left, rows - height - top]}

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.pad(super().transform(inpt, params), params["padding"], fill_for(inpt, self.fill))


class RandomZoomOut(WithFill, RandomlyApplied):
    """With probability `p`, put the image at a random place on a canvas of `fill`, larger by a factor in `side_range`.

    >>> T.RandomZoomOut(side_range=(2, 2), p=1)(PIL.Image.new("RGB", (8, 6))).size
    (16, 12)
    """

    _roles = GEOMETRY

    _draws_in_python = True

    def __init__(
        self, fill: Fill | dict[type | str, Fill] = 0, side_range: Sequence[float] = (1.0, 4.0), p: float = 0.5
    ) -> None:
        super().__init__(p)
        self.fill = checked_fill(fill)
        self.side_range = arguments.number_range("side_range", side_range, 1, arguments.MAX_SIDE)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        (height, width), factor = query_size(flat_inputs), _factor_within(self.side_range)
        spare_rows, spare_columns = int(height * factor) - height, int(width * factor) - width
        across, down = torch.rand(2, device="cpu", generator=draws.state.generator)
        left, top = int(spare_columns * across), int(spare_rows * down)
        return {"padding": [left, top, spare_columns - left, spare_rows - top]}

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.pad(inpt, params["padding"], fill_for(inpt, self.fill))
