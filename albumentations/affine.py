"""Rotations, and other affine warps.

A drawn `matrix` takes a pixel's column and row to those in the result. `bbox_matrix` does that for the sides of boxes,
which count from the image's corner.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..core import arguments, warps
from ..core.arguments import MAX_SIDE, MOST_DRAWN, MOST_REPEATS
from ..core.boxes import Canvas
from ..core.interpolation import CV_NEAREST
from ..core.open_numbers import RADIANS, clamped, cos, either, larger, sin, smaller, tan
from ..pipeline import draws
from ..pipeline.sample import Params
from .arguments import (
    BORDER_CONSTANT,
    BORDER_REFLECT,
    BORDER_REFLECT_101,
    INTER_LINEAR,
    INTER_NEAREST,
    between,
    choice,
    range_from,
)
from .coordinates import ANGLE, SCALE, params_of, table_of, with_table
from .crops import cropped
from .reflections import reflected
from .resizes import drawn
from .warping import Warping

Range = float | Sequence[float]
Ranges = Range | Mapping[str, Range]
Fill = float | Sequence[float]
Matrix = Sequence[Sequence[float]]
_METHODS = "largest_box", "ellipse"
_TIE_BREAK = 1 / 64


def _about(linear: Sequence[float], x: float, y: float, shift: Sequence[float] = (0, 0)) -> list[list[float]]:
    """The matrix that applies `linear` about (x, y), and then shifts."""
    a, b, d, e = linear
    return [[a, b, x + shift[0] - a * x - b * y], [d, e, y + shift[1] - d * x - e * y]]


def _centred(linear: Sequence[float], size: Canvas, shift: Sequence[float] = (0, 0)) -> Params:
    x, y = size[1] / 2, size[0] / 2
    return {"matrix": _about(linear, x - 0.5, y - 0.5, shift), "bbox_matrix": _about(linear, x, y, shift)}


def _inverse(matrix: Matrix) -> list[list[float]]:
    """Zeros if there is none, as in OpenCV."""
    (a, b, c), (d, e, f) = matrix[:2]
    determinant = a * e - b * d
    factor = either(determinant == 0, 0.0, 1 / either(determinant == 0, 1.0, determinant))
    a, b, d, e = e * factor, -b * factor, -d * factor, a * factor
    return [[a, b, -a * c - b * f], [d, e, -d * c - e * f]]


def _bounds(matrix: Matrix, left: float, top: float, right: float, bottom: float) -> list[float]:
    """The left, top, right and bottom of a rectangle after `matrix`."""
    return [
        pick(a * left, a * right) + pick(b * top, b * bottom) + c
        for pick in (smaller, larger)
        for a, b, c in matrix[:2]
    ]


def _fitted(matrix: Matrix, size: Canvas) -> tuple[list[list[float]], Canvas]:
    """`matrix` shifted so that the whole image shows, and the size that it needs."""
    left, top, right, bottom = _bounds(matrix, 0, 0, size[1], size[0])
    left, top, (a, b, c), (d, e, f) = math.floor(left), math.floor(top), *matrix
    return [[a, b, c - left], [d, e, f - top]], (math.ceil(bottom) - top + 1, math.ceil(right) - left + 1)


def _is_identity(matrix: Matrix) -> Any:
    (a, b, c), (d, e, f) = matrix[:2]
    return abs(a - 1) + abs(b) + abs(c) + abs(d) + abs(e - 1) + abs(f) < 1e-8


class _AffineWarping(Warping):
    rotate_method: str

    def _new_size(self, size: Canvas, params: Params) -> Canvas:
        height, width = params.get("output_shape", size)[:2]
        return arguments.integer("the result's height", height, 0), arguments.integer("the result's width", width, 0)

    def _mapping(self, inpt: Any, params: Params) -> warps.Mapping:
        size = inpt._size()
        (height, width), ((a, b, c), (d, e, f)) = self._new_size(size, params), _inverse(params["matrix"])
        x, y, nudge = (width - 1) / 2, (height - 1) / 2, 0.0
        if self._filter_for(inpt) == CV_NEAREST:
            # Halving, say, puts every position between two pixels. OpenCV takes the later one; float32 would waver.
            nudge = either(sum(abs((2 * each + 0.5) % 1 - 0.5) for each in (a, b, d, e)) < 1e-9, _TIE_BREAK, 0.0)
        c, f = a * x + b * y + c - (size[1] - 1) / 2 + nudge, d * x + e * y + f - (size[0] - 1) / 2 + nudge
        return warps.Affine(tuple([arguments.number("matrix", each) for each in (a, b, c, d, e, f)]), height, width)

    def _table(self, inpt: Any, matrix: Matrix) -> np.ndarray:
        """With the copies that a mirroring border shows."""
        table, (height, width) = table_of(inpt), inpt.canvas
        if self.border_mode not in (BORDER_REFLECT, BORDER_REFLECT_101) or params_of(inpt) is None or not len(table):
            return table
        left, top, right, bottom = _bounds(matrix, 0, 0, width, height)
        both = min(left, 0), min(top, 0), max(right, width), max(bottom, height)
        left, top, right, bottom = _bounds(_inverse(matrix), *both)
        if not (right - left) * (bottom - top) <= MOST_REPEATS * height * width:
            raise ValueError(
                f"scale is too small for a mirroring border_mode: it would repeat the {inpt.container.role} more than "
                f"{MOST_REPEATS} times"
            )
        top, bottom, left, right = (max(math.ceil(each), 0) for each in (-top, bottom - height, -left, right - width))
        return reflected(table, inpt.container.role, inpt.canvas, (top, bottom, left, right))

    def _change_boxes(self, inpt: Any, params: Params) -> Any:
        size, table = self._new_size(inpt.canvas, params), self._table(inpt, params["bbox_matrix"])
        rows = np.array(params["bbox_matrix"][:2], np.float64).T
        linear, halves = rows[:2], (table[:, 2:4] - table[:, :2]) / 2
        centres = (table[:, :2] + halves) @ linear + rows[2]
        halves = np.sqrt(halves**2 @ linear**2) if self.rotate_method == "ellipse" else halves @ abs(linear)
        table[:, :2], table[:, 2:4] = centres - halves, centres + halves
        rules = params_of(inpt)
        if rules is not None and not rules.check_each_transform:  # otherwise the check after this step drops them
            table = table[((table[:, 2:4] > 0) & (table[:, :2] < size[::-1])).all(1)]
        return with_table(inpt, table, size)

    def _change_keypoints(self, inpt: Any, params: Params) -> Any:
        table, rows = self._table(inpt, params["matrix"]), np.array(params["matrix"][:2], np.float64).T
        table[:, :2] = table[:, :2] @ rows[:2] + rows[2]
        table[:, ANGLE] = (table[:, ANGLE] + math.atan2(-rows[0, 1], rows[0, 0])) % math.tau
        table[:, SCALE] *= max(params["scale"].values()) if "scale" in params else 1
        return with_table(inpt, table, self._new_size(inpt.canvas, params))


def _largest_inner_box(height: int, width: int, angle: float) -> Params:
    """The corners of the largest upright rectangle within an image that is turned by `angle` radians."""
    sine, cosine, short = abs(sin(angle)), abs(cos(angle)), smaller(height, width)
    if (short <= 2 * sine * cosine * larger(height, width)) | (abs(sine - cosine) < 1e-10):  # two corners touch
        columns = short / 2 / larger(either(width >= height, sine, cosine), 1e-30)
        rows = short / 2 / larger(either(width >= height, cosine, sine), 1e-30)
    else:
        gap = cosine * cosine - sine * sine
        columns, rows = (width * cosine - height * sine) / gap, (height * cosine - width * sine) / gap
    corners = {}
    for axis, side, length in ("x", width, columns), ("y", height, rows):
        corners[f"{axis}_min"] = start = larger(math.trunc((side - length) / 2), 0)
        corners[f"{axis}_max"] = clamped(math.trunc((side + length) / 2), start + 1, side)
    return corners


class Rotate(_AffineWarping):
    """Turn anticlockwise by an angle in degrees drawn from `limit`. `crop_border` cuts off the empty corners.

    A box becomes the one around its turned corners, or with `rotate_method="ellipse"` around its turned ellipse.

    >>> A.Rotate((90, 90), p=1)(image=np.array([[1, 2], [3, 4]], np.uint8))["image"].tolist()
    [[2, 4], [1, 3]]
    """

    def __init__(
        self,
        limit: Range = (-90, 90),
        interpolation: int = INTER_LINEAR,
        border_mode: int = BORDER_CONSTANT,
        rotate_method: str = "largest_box",
        crop_border: bool = False,
        mask_interpolation: int = INTER_NEAREST,
        fill: Fill = 0,
        fill_mask: Fill = 0,
        p: float = 0.5,
    ) -> None:
        super().__init__(p)
        self.limit, self.rotate_method = range_from("limit", limit), choice("rotate_method", rotate_method, _METHODS)
        self.crop_border = arguments.flag("crop_border", crop_border)
        self._keep_sampling(interpolation, mask_interpolation, border_mode, fill, fill_mask)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        size, angle = flat_inputs[0]._size(), drawn(*self.limit) % 360 * RADIANS
        params = _centred((cos(angle), sin(angle), -sin(angle), cos(angle)), size)
        return params | _largest_inner_box(size[0], size[1], angle) if self.crop_border else params

    def _inner(self, turned: Any, params: Params) -> Any:
        if not self.crop_border:
            return turned
        return cropped(self, turned, [params[name] for name in ("x_min", "y_min", "x_max", "y_max")])

    def _change(self, inpt: Any, params: Params) -> Any:
        return self._inner(super()._change(inpt, params), params)

    def _change_boxes(self, inpt: Any, params: Params) -> Any:
        return self._inner(super()._change_boxes(inpt, params), params)

    def _change_keypoints(self, inpt: Any, params: Params) -> Any:
        return self._inner(super()._change_keypoints(inpt, params), params)


def _exact_or_range(name: str, value: Any, most: float = MOST_DRAWN) -> tuple[float, float]:
    return range_from(name, value if arguments.is_sequence(value) else (value, value), None, -most, most)


def _for_each_axis(name: str, value: Any, default: float, most: float = MOST_DRAWN) -> dict[str, tuple[float, float]]:
    if not isinstance(value, Mapping):
        value = {"x": value, "y": value}
    elif not value or set(value) - {"x", "y"}:
        raise ValueError(f"{name} as a dict must have the keys 'x' or 'y' and no others, got {value!r}")
    return {axis: _exact_or_range(name, value.get(axis, default), most) for axis in "xy"}


def _balanced(low: float, high: float) -> float:
    """As likely to shrink as to grow."""
    if low < 1 < high:
        grows = draws.below(2) == 1
        return draws.uniform(either(grows, 1.0, low), either(grows, high, 1.0))
    return drawn(min(low, 1.0), max(high, 1.0))


class Affine(_AffineWarping):
    """Scale, turn, shear and shift. Each is a number or a range to draw from, or a dict with one for "x" and "y".

    Angles are in degrees. `fit_output` makes the result large enough for the whole image. `keep_ratio` scales both
    axes alike, and `balanced_scale` shrinks as often as it grows. `rotate_method` is as in `Rotate`.

    >>> A.Affine(translate_px={"x": 1}, fill=9, p=1)(image=np.array([[1, 2, 3]], np.uint8))["image"]
    array([[9, 1, 2]], dtype=uint8)
    """

    def __init__(
        self,
        scale: Ranges = (1.0, 1.0),
        translate_percent: Ranges | None = None,
        translate_px: Ranges | None = None,
        rotate: Range = 0.0,
        shear: Ranges = (0.0, 0.0),
        interpolation: int = INTER_LINEAR,
        mask_interpolation: int = INTER_NEAREST,
        fit_output: bool = False,
        keep_ratio: bool = False,
        rotate_method: str = "largest_box",
        balanced_scale: bool = False,
        border_mode: int = BORDER_CONSTANT,
        fill: Fill = 0,
        fill_mask: Fill = 0,
        p: float = 0.5,
    ) -> None:
        super().__init__(p)
        if translate_percent is not None and translate_px is not None:
            raise ValueError(f"give translate_percent or translate_px, got {translate_percent!r} and {translate_px!r}")
        self.scale, self.rotate = _for_each_axis("scale", scale, 1.0), _exact_or_range("rotate", rotate)
        self.shear = _for_each_axis("shear", shear, 1.0)  # albumentations shears an axis that is left out by 1 degree
        self.translate_percent = self.translate_px = None
        if translate_percent is not None:
            self.translate_percent = _for_each_axis("translate_percent", translate_percent, 0.0, MAX_SIDE)
        else:
            self.translate_px = _for_each_axis("translate_px", 0 if translate_px is None else translate_px, 0, MAX_SIDE)
        self.fit_output = arguments.flag("fit_output", fit_output)
        self.keep_ratio = arguments.flag("keep_ratio", keep_ratio)
        self.balanced_scale = arguments.flag("balanced_scale", balanced_scale)
        self.rotate_method = choice("rotate_method", rotate_method, _METHODS)
        if self.keep_ratio and self.scale["x"] != self.scale["y"]:
            raise ValueError(f"with keep_ratio, scale must be the same for x and y; got {scale!r}")
        self._keep_sampling(interpolation, mask_interpolation, border_mode, fill, fill_mask)

    def _shift(self, axis: str, side: int) -> int:
        if self.translate_percent is not None:
            return math.trunc(drawn(*self.translate_percent[axis]) * side)
        low, high = map(math.trunc, self.translate_px[axis])  # type: ignore[index]
        return low if low == high else between(low, high)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        size, draw_scale = flat_inputs[0]._size(), _balanced if self.balanced_scale else drawn
        shift = self._shift("x", size[1]), self._shift("y", size[0])
        x_slope, y_slope = (tan(-drawn(*self.shear[axis]) * RADIANS) for axis in "xy")
        across = draw_scale(*self.scale["x"])
        down, rotate = across if self.keep_ratio else draw_scale(*self.scale["y"]), drawn(*self.rotate)
        sine, cosine = sin(rotate % 360 * RADIANS), cos(rotate % 360 * RADIANS)
        a, b, d, e = cosine * across, sine * down, -sine * across, cosine * down
        params = _centred((a + x_slope * d, b + x_slope * e, d + y_slope * a, e + y_slope * b), size, shift)
        if self.fit_output:
            params["bbox_matrix"], _ = _fitted(params["bbox_matrix"], size)
            params["matrix"], fitting = _fitted(params["matrix"], size)
            size = size if _is_identity(params["matrix"]) else fitting
        return params | {"rotate": rotate, "scale": {"x": across, "y": down}, "output_shape": size}


class ShiftScaleRotate(Affine):
    """An `Affine` that shifts by fractions of the sides, scales by 1 plus a number from `scale_limit`, and turns.

    Each limit is a range, or as much to either side.

    >>> A.ShiftScaleRotate(p=1)(image=np.zeros((20, 30, 3), np.uint8))["image"].shape
    (20, 30, 3)
    """

    def __init__(
        self,
        shift_limit: Range = (-0.0625, 0.0625),
        scale_limit: Range = (-0.1, 0.1),
        rotate_limit: Range = (-45, 45),
        interpolation: int = INTER_LINEAR,
        border_mode: int = BORDER_CONSTANT,
        shift_limit_x: Range | None = None,
        shift_limit_y: Range | None = None,
        rotate_method: str = "largest_box",
        mask_interpolation: int = INTER_NEAREST,
        fill: Fill = 0,
        fill_mask: Fill = 0,
        p: float = 0.5,
    ) -> None:
        x, y = (
            range_from(*(("shift_limit", shift_limit) if own is None else (f"shift_limit_{axis}", own)), None, -1, 1)
            for axis, own in (("x", shift_limit_x), ("y", shift_limit_y))
        )
        low, high = range_from("scale_limit", scale_limit, None, -1)
        super().__init__(
            *((1 + low, 1 + high), {"x": x, "y": y}, None, range_from("rotate_limit", rotate_limit)),
            interpolation=interpolation,
            mask_interpolation=mask_interpolation,
            rotate_method=rotate_method,
            border_mode=border_mode,
            fill=fill,
            fill_mask=fill_mask,
            p=p,
        )
        # As in albumentations, the attribute `scale_limit` has the 1 added.
        self.shift_limit_x, self.shift_limit_y, self.scale_limit, self.rotate_limit = x, y, self.scale["x"], self.rotate

    @classmethod
    def _arguments_of(cls, step: Any) -> dict[str, Any]:
        names = "shift_limit_x", "shift_limit_y", "rotate_limit", "rotate_method", "interpolation", "mask_interpolation"
        kept = {name: getattr(step, name) for name in (*names, "border_mode", "fill", "fill_mask", "p")}
        placed = {name: value for name in ("layout", "device") if (value := getattr(step, name, None)) is not None}
        return {"scale_limit": tuple(each - 1 for each in step.scale_limit), **kept, **placed}
