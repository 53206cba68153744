"""Resizes, and crops that are resized. None antialiases unless it is given `cv2.INTER_AREA`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import transforms as T
from ..core import arguments
from ..core.arguments import MAX_SIDE
from ..core.arithmetic.values import ROUND
from ..core.boxes import Canvas
from ..core.dtypes import UINT8
from ..core.interpolation import CV_AREA, CV_CUBIC, CV_LANCZOS, CV_LINEAR, CV_NEAREST, CV_NEAREST_EXACT
from ..core.open_numbers import entry, larger, smaller
from ..core.roles import BOXES
from ..engine.primitives.resampling import resampled
from ..engine.primitives.values import cast
from ..functional.values import multiplied, rescaled
from ..pipeline import draws
from ..pipeline.sample import Params
from .arguments import INTER_LINEAR, INTER_NEAREST, between, choice, interpolation_flag, pair, range_from
from .base import DualTransform, ImageOnlyTransform
from .coordinates import SCALE, corner_of, table_of, with_table
from .crops import cropped

_FILTERS = CV_NEAREST, CV_LINEAR, CV_CUBIC, CV_AREA, CV_LANCZOS, CV_LINEAR, CV_NEAREST_EXACT
"""For each of OpenCV's flags."""
Corners = tuple[int, int, int, int]
"""x_min, y_min, x_max and y_max."""


def _checked_flag(name: str, value: Any) -> int:
    return interpolation_flag(name, value, range(len(_FILTERS)))


def _filter(name: str, flag: Any) -> str:
    return _FILTERS[_checked_flag(name, flag)]


def _side(length: Any) -> int:
    if type(length) is int and 0 < length <= MAX_SIDE:
        return length
    return arguments.integer("a side of the result", larger(length, 1), 1)


def drawn(low: float, high: float) -> float:
    """A number that is not random stays exact, where a draw would round it to float32."""
    return low if low == high else draws.uniform(low, high)


class _Resizing(DualTransform):
    area_for_downscale: str | None = None

    def _keep_filters(self, interpolation: int, mask_interpolation: int, area_for_downscale: str | None) -> None:
        self.interpolation = _checked_flag("interpolation", interpolation)
        self.mask_interpolation = _checked_flag("mask_interpolation", mask_interpolation)
        self.area_for_downscale = choice("area_for_downscale", area_for_downscale, (None, "image", "image_mask"))

    def _part(self, inpt: Any, params: Params) -> Any:
        """What is resized."""
        return inpt

    def _new_size(self, size: Canvas, params: Params) -> Canvas:
        raise NotImplementedError

    def _factors(self, size: Canvas, params: Params) -> tuple[float, float]:
        """What a keypoint's x and y are multiplied by."""
        height, width = self._new_size(size, params)
        return width / size[1], height / size[0]

    def _shrinks(self, size: Canvas, params: Params) -> Any:
        across, down = self._factors(size, params)
        return (across < 1) | (down < 1)

    def _resized(self, inpt: Any, params: Params, interpolation: str, averages: bool) -> Any:
        part = self._part(inpt, params)
        size = part._size()
        if not (size[0] and size[1]):
            raise ValueError(f"an image of {size[0]} x {size[1]} pixels cannot be resized")
        if averages and self._shrinks(size, params):
            interpolation = CV_AREA
        return part._resized(*self._new_size(size, params), interpolation, False)

    def _change(self, inpt: Any, params: Params) -> Any:
        interpolation = _filter("interpolation", self.interpolation)
        return self._resized(inpt, params, interpolation, self.area_for_downscale is not None)

    def _change_mask(self, inpt: Any, params: Params) -> Any:
        interpolation = _filter("mask_interpolation", self.mask_interpolation)
        return self._resized(inpt, params, interpolation, self.area_for_downscale == "image_mask")

    def _change_boxes(self, inpt: Any, params: Params) -> Any:
        return self._resized(inpt, params, CV_NEAREST, False)

    def _change_keypoints(self, inpt: Any, params: Params) -> Any:
        part = self._part(inpt, params)
        table, factors = table_of(part), self._factors(part.canvas, params)
        table[:, :2] *= factors
        table[:, SCALE] *= max(factors)
        return with_table(part, table, self._new_size(part.canvas, params))


class Resize(_Resizing):
    """Resize to `height` x `width`.

    `area_for_downscale` averages when shrinking: "image" for images, "image_mask" for masks too.

    >>> A.Resize(1, 2)(image=np.array([[0, 10, 20, 30]], np.uint8))["image"]
    array([[ 5, 25]], dtype=uint8)
    """

    def __init__(
        self,
        height: int,
        width: int,
        interpolation: int = INTER_LINEAR,
        mask_interpolation: int = INTER_NEAREST,
        area_for_downscale: str | None = None,
        p: float = 1,
    ) -> None:
        super().__init__(p)
        self.height, self.width = arguments.integer("height", height, 1), arguments.integer("width", width, 1)
        self._keep_filters(interpolation, mask_interpolation, area_for_downscale)

    def _new_size(self, size: Canvas, params: Params) -> Canvas:
        return _side(self.height), _side(self.width)


class _Scaling(_Resizing):
    """By the drawn `scale`."""

    def _rounded(self, length: float) -> int:
        return round(length)

    def _factors(self, size: Canvas, params: Params) -> tuple[float, float]:
        scale = arguments.number("scale", params["scale"], 0, MAX_SIDE)
        return scale, scale

    def _new_size(self, size: Canvas, params: Params) -> Canvas:
        scale = self._factors(size, params)[0]
        return _side(self._rounded(size[0] * scale)), _side(self._rounded(size[1] * scale))


class RandomScale(_Scaling):
    """Resize by a factor of 1 plus a number drawn from `scale_limit`.

    >>> A.RandomScale((0.5, 0.5), p=1)(image=np.zeros((4, 6), np.uint8))["image"].shape
    (6, 9)
    """

    def __init__(
        self,
        scale_limit: float | Sequence[float] = (-0.1, 0.1),
        interpolation: int = INTER_LINEAR,
        mask_interpolation: int = INTER_NEAREST,
        area_for_downscale: str | None = None,
        p: float = 0.5,
    ) -> None:
        super().__init__(p)
        self.scale_limit = range_from("scale_limit", scale_limit, None, -1)
        self._keep_filters(interpolation, mask_interpolation, area_for_downscale)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"scale": 1 + drawn(*self.scale_limit)}

    def _rounded(self, length: float) -> int:
        return math.trunc(length)


class _ToMaxSize(_Scaling):
    def __init__(
        self,
        max_size: int | Sequence[int] | None = None,
        max_size_hw: Sequence[int | None] | None = None,
        interpolation: int = INTER_LINEAR,
        mask_interpolation: int = INTER_NEAREST,
        area_for_downscale: str | None = None,
        p: float = 1,
    ) -> None:
        super().__init__(p)
        if (max_size is None) == (max_size_hw is None):
            raise ValueError(f"give either max_size or max_size_hw, got {max_size!r} and {max_size_hw!r}")
        self.max_size: Any = None
        self.max_size_hw: Any = None
        if max_size_hw is not None:
            if not arguments.is_sequence(max_size_hw) or len(max_size_hw) != 2 or all(n is None for n in max_size_hw):
                raise ValueError(f"max_size_hw must be (height, width), at most one of them None; got {max_size_hw!r}")
            self.max_size_hw = tuple(n if n is None else arguments.integer("max_size_hw", n, 1) for n in max_size_hw)
        elif arguments.is_sequence(max_size) and len(max_size):  # type: ignore[arg-type]
            self.max_size = [arguments.integer("max_size", each, 1) for each in max_size]  # type: ignore[union-attr]
        else:
            self.max_size = arguments.integer("max_size", max_size, 1)
        self._keep_filters(interpolation, mask_interpolation, area_for_downscale)

    def _candidates(self, flat_inputs: list[Any]) -> tuple[float, float]:
        """The scales that give the height its limit, and the width."""
        limits = self.max_size_hw
        if limits is None:
            sizes = self.max_size
            limits = (entry(sizes, draws.below(len(sizes))) if arguments.is_sequence(sizes) else sizes,) * 2
        sides = zip(limits, flat_inputs[0]._size(), strict=True)
        scales = [limit / larger(side, 1) for limit, side in sides if limit is not None]
        return scales[0], scales[-1]


class LongestMaxSize(_ToMaxSize):
    """Resize so that the longer side is `max_size`, or one drawn from a list; or so as to fit into `max_size_hw`.

    >>> A.LongestMaxSize(12)(image=np.zeros((4, 6), np.uint8))["image"].shape
    (8, 12)
    """

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"scale": smaller(*self._candidates(flat_inputs))}


class SmallestMaxSize(_ToMaxSize):
    """Resize so that the shorter side is `max_size`, or one drawn from a list; or so as to cover `max_size_hw`.

    >>> A.SmallestMaxSize(12)(image=np.zeros((4, 6), np.uint8))["image"].shape
    (12, 18)
    """

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"scale": larger(*self._candidates(flat_inputs))}


def _checked_size(size: Any) -> Canvas:
    height, width = arguments.number_pair("size", size)
    return arguments.integer("size", height, 1), arguments.integer("size", width, 1)


def _anywhere(size: Canvas, rows: int, columns: int) -> Corners:
    """A random place for a crop, which is cut to the image's size."""
    rows, columns = smaller(larger(rows, 1), size[0]), smaller(larger(columns, 1), size[1])
    top, left = between(0, size[0] - rows), between(0, size[1] - columns)
    return left, top, left + columns, top + rows


class _ResizedCrop(_Resizing):
    size: Canvas

    def _part(self, inpt: Any, params: Params) -> Any:
        return cropped(self, inpt, params["crop_coords"])

    def _new_size(self, size: Canvas, params: Params) -> Canvas:
        return _side(self.size[0]), _side(self.size[1])

    def _change_mask(self, inpt: Any, params: Params) -> Any:
        if self.area_for_downscale == "image_mask":  # as in albumentations, even where the crop grows
            return self._resized(inpt, params, CV_AREA, False)
        return super()._change_mask(inpt, params)


class RandomResizedCrop(_ResizedCrop):
    """A random part of the image, resized to `size`.

    The part's share of the area is within `scale`, and its width over its height within `ratio`.

    >>> A.RandomResizedCrop((8, 8))(image=np.zeros((40, 60, 3), np.uint8))["image"].shape
    (8, 8, 3)
    """

    def __init__(
        self,
        size: Sequence[int],
        scale: Sequence[float] = (0.08, 1.0),
        ratio: Sequence[float] = (0.75, 1.3333333333333333),
        interpolation: int = INTER_LINEAR,
        mask_interpolation: int = INTER_NEAREST,
        area_for_downscale: str | None = None,
        p: float = 1.0,
    ) -> None:
        super().__init__(p)
        self.size, self.scale, self.ratio = _checked_size(size), pair("scale", scale, 0, 1), pair("ratio", ratio, 1e-30)
        self._keep_filters(interpolation, mask_interpolation, area_for_downscale)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        top, left, height, width = T.RandomResizedCrop.get_params(flat_inputs[0], self.scale, self.ratio)
        return {"crop_coords": (left, top, left + width, top + height)}


class RandomSizedCrop(_ResizedCrop):
    """A crop whose height is drawn from `min_max_height` and whose width is `w2h_ratio` times that, resized to `size`.

    >>> A.RandomSizedCrop((10, 30), (8, 8))(image=np.zeros((40, 60, 3), np.uint8))["image"].shape
    (8, 8, 3)
    """

    def __init__(
        self,
        min_max_height: Sequence[int],
        size: Sequence[int],
        w2h_ratio: float = 1.0,
        interpolation: int = INTER_LINEAR,
        mask_interpolation: int = INTER_NEAREST,
        area_for_downscale: str | None = None,
        p: float = 1.0,
    ) -> None:
        super().__init__(p)
        low, high = range_from("min_max_height", min_max_height, 1, 1, MAX_SIDE)
        self.min_max_height, self.size = (math.trunc(low), math.trunc(high)), _checked_size(size)
        self.w2h_ratio = arguments.number("w2h_ratio", w2h_ratio, 1e-30, MAX_SIDE)
        self._keep_filters(interpolation, mask_interpolation, area_for_downscale)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        rows = between(*self.min_max_height)
        return {"crop_coords": _anywhere(flat_inputs[0]._size(), rows, math.trunc(rows * self.w2h_ratio))}


class RandomSizedBBoxSafeCrop(_ResizedCrop):
    """A random crop that holds all boxes, resized to `height` x `width`.

    With several boxes, the crop may cut `erosion_rate` of the rectangle around them.

    >>> crop = A.Compose([A.RandomSizedBBoxSafeCrop(8, 8)], A.BboxParams("pascal_voc"))
    >>> len(crop(image=np.zeros((40, 60, 3), np.uint8), bboxes=[[20, 10, 25, 15]])["bboxes"])
    1
    """

    _draws_in_python = True

    def __init__(
        self,
        height: int,
        width: int,
        erosion_rate: float = 0.0,
        interpolation: int = INTER_LINEAR,
        mask_interpolation: int = INTER_NEAREST,
        p: float = 1.0,
    ) -> None:
        super().__init__(p)
        self.height, self.width = arguments.integer("height", height, 1), arguments.integer("width", width, 1)
        self.erosion_rate = arguments.number("erosion_rate", erosion_rate, 0, 1)
        self.interpolation = _checked_flag("interpolation", interpolation)
        self.mask_interpolation = _checked_flag("mask_interpolation", mask_interpolation)

    def _kept(self, flat_inputs: list[Any]) -> list[float] | None:
        """The corners of what the crop must hold, in fractions of the image."""
        tables = [
            table_of(leaf)[:, :4] / corner_of(leaf.canvas) for leaf in flat_inputs if leaf.container.role is BOXES
        ]
        if not any(map(len, tables)) or self.erosion_rate == 1:
            return None
        boxes = np.concatenate(tables)
        start, end = boxes[:, :2].min(0), boxes[:, 2:].max(0)
        eroded = (end - start) * (self.erosion_rate / 2 if len(boxes) > 1 else 0)
        return [min(max(0.0, each), 1.0) for each in (*(start + eroded).tolist(), *(end - eroded).tolist())]

    def make_params(self, flat_inputs: list[Any]) -> Params:
        (height, width), kept = flat_inputs[0]._size(), self._kept(flat_inputs)
        if kept is None:
            rows = between(math.trunc(height * (1 - self.erosion_rate)), height)
            return {"crop_coords": _anywhere((height, width), rows, math.trunc(rows * width / max(height, 1)))}
        ends = zip(kept, (0, 0, 1, 1), (width, height) * 2, strict=True)
        left, top, right, bottom = (int((at + (edge - at) * draws.uniform(0.0, 1.0)) * n) for at, edge, n in ends)
        left, top = min(left, width - 1), min(top, height - 1)
        return {"crop_coords": (left, top, max(right, left + 1), max(bottom, top + 1))}

    def _new_size(self, size: Canvas, params: Params) -> Canvas:
        return _side(self.height), _side(self.width)


class Downscale(ImageOnlyTransform):
    """Lose detail: shrink by a factor drawn from `scale_range`, and grow back.

    `interpolation_pair` has OpenCV's flags for "downscale" and "upscale". Floats pass through uint8.

    >>> A.Downscale((0.5, 0.5), p=1)(image=np.array([[1, 2, 3, 4]] * 2, np.uint8))["image"][0]
    array([1, 1, 3, 3], dtype=uint8)
    """

    def __init__(
        self,
        scale_range: Sequence[float] = (0.25, 0.25),
        interpolation_pair: Mapping[str, int] = {"upscale": INTER_NEAREST, "downscale": INTER_NEAREST},
        p: float = 0.5,
    ) -> None:
        super().__init__(p)
        self.scale_range = pair("scale_range", scale_range, 0, 1)
        if not isinstance(interpolation_pair, Mapping) or set(interpolation_pair) != {"downscale", "upscale"}:
            raise ValueError(
                f"interpolation_pair must be a dict with the keys 'downscale' and 'upscale', got {interpolation_pair!r}"
            )
        self.interpolation_pair = {way: _checked_flag("interpolation_pair", n) for way, n in interpolation_pair.items()}

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"scale": drawn(*self.scale_range)}

    def _change(self, inpt: Any, params: Params) -> Any:
        pixels, size, dtype = inpt.pixels, inpt._size(), inpt.pixels.dtype
        scale = larger(arguments.number("scale", params["scale"], 0, 1), 1 / MAX_SIDE)
        down, up = (_filter("interpolation_pair", self.interpolation_pair[way]) for way in ("downscale", "upscale"))
        rows, columns = _side(round(size[0] * scale)), _side(round(size[1] * scale))
        if dtype.is_float:
            pixels = cast(multiplied(pixels, 255), UINT8, ROUND)
        if (rows < size[0]) | (columns < size[1]):
            step = smaller(1 / scale, 2.0 * larger(*size))  # OpenCV steps by the factor, not by the rounded sizes
            pixels = resampled(pixels, inpt.container, rows, columns, down, False, step)
            pixels = resampled(pixels, inpt.container, size[0], size[1], up, False)
        return inpt._with(rescaled(pixels, dtype) if dtype.is_float else pixels)._copied()
