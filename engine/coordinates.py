"""Boxes and keypoints under the methods through which geometric functions reach a tagged array.

So one function body, with one set of parameters, moves both pixels and coordinates. The numbers are held as floats;
each step computes with those and then rounds once, to what the caller's dtype can hold.
"""

import sys
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import numpy as np
import torch

from ..core import boxes, rotated_boxes
from ..core.annotations import Annotation, check_coordinates, checked_canvas
from ..core.arithmetic.borders import BORDERS, CONSTANT
from ..core.boxes import Canvas
from ..core.containers import check_dense
from ..core.dtypes import BOOL, FLOAT32, FLOAT64, DType, dtype_of
from ..core.interception import check_has_values
from ..core.roles import BOXES, KEYPOINTS, ROLE_OF_TYPE
from ..core.warps import Affine, Displacement, Mapping, landing_places, outline_points

Tagged = TypeVar("Tagged", bound="TaggedCoordinates")


class CoordinateContainer:
    """How numbers go back into an object like the caller's: one of our marks, one of torchvision's, or a plain one."""

    mode = None

    def __init__(self, like: Any, role: str) -> None:
        self.like, self.kind, self.role = like, type(like), role
        self.data = like.data if isinstance(like, Annotation) else like

    def read(self) -> tuple[np.ndarray, DType]:
        data = self.data
        if isinstance(data, torch.Tensor):
            with torch._C.DisableTorchFunctionSubclass():
                check_dense(data)
                check_has_values(data, f"moving {self.role}")
                dtype = dtype_of(data.dtype, f"the dtype of {self.role}")
                data = (data.float() if dtype.is_half else data).numpy(force=True)
        elif isinstance(data, np.ndarray):
            dtype = dtype_of(data.dtype.newbyteorder("="), f"the dtype of {self.role}")
        else:
            raise TypeError(f"{self.role} must be a torch tensor or a NumPy array, got {type(data).__name__}")
        if dtype is BOOL:
            raise TypeError(f"{self.role} must have an integer or a float dtype, got bool")
        return np.asarray(data, _held_as(dtype)), dtype

    def native_dtype(self, dtype: DType) -> Any:
        return dtype.torch if isinstance(self.data, torch.Tensor) else dtype.numpy

    def wrap(self, values: np.ndarray, dtype: DType, **facts: Any) -> Any:
        data: Any = np.array(values, dtype.numpy, order="C")
        if isinstance(self.data, torch.Tensor):
            data = torch.from_numpy(data) if dtype.numpy is not None else torch.from_numpy(data).to(dtype.torch)
            data = data if self.data.is_cpu else data.to(self.data.device)
        if isinstance(self.like, Annotation):
            return self.like._replace(data=data, **facts)
        if ROLE_OF_TYPE[self.kind] is not self.role:
            return data
        # Only recent versions of torchvision have `wrap` as a method too.
        return sys.modules["torchvision.tv_tensors"].wrap(data, like=self.like, **facts)


def _held_as(dtype: DType) -> type:
    """float32 rounds as torchvision does, which decides what a later step keeps; float64 holds integers exactly."""
    return np.float32 if dtype is FLOAT32 or dtype.is_half else np.float64


def _rounded(values: np.ndarray, dtype: DType) -> np.ndarray:
    if dtype.is_integer:  # fmax makes NaN the lowest value; not every int64 is a float64
        whole = np.trunc(values, dtype=np.float64)
        return np.minimum(np.fmax(whole, float(dtype.lowest)), float(min(dtype.white, 1 << 62)))
    if dtype.is_half:
        return torch.tensor(values, device="cpu").to(dtype.torch).float().numpy()
    return values.astype(dtype.numpy, copy=False)


class TaggedCoordinates:
    __slots__ = ("canvas", "clamping_mode", "container", "format", "numbers", "untouched", "values")
    layout = "HW"
    """Of the canvas, for functions that name the image's axes."""

    def __init__(
        self,
        container: CoordinateContainer,
        values: np.ndarray,
        numbers: DType,
        canvas: Canvas,
        format: Any = None,
        clamping_mode: str | None = None,
    ) -> None:
        self.container, self.values, self.canvas = container, values, canvas
        self.numbers = numbers
        """The caller's dtype."""
        self.format, self.clamping_mode, self.untouched = format, clamping_mode, False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def dtype(self) -> Any:
        return self.container.native_dtype(self.numbers)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, self.numbers.numpy if dtype is None else dtype)

    def _computed(self) -> NoReturn:
        raise TypeError(f"this function needs an image, got {self.container.role} ({self.container.kind.__name__})")

    pixels = property(_computed)

    def _size(self) -> Canvas:
        return self.canvas

    def _with(self: Tagged, values: np.ndarray, canvas: Canvas | None = None, dtype: DType | None = None) -> Tagged:
        dtype = dtype or self.numbers
        return type(self)(
            self.container, _rounded(values, dtype), dtype, canvas or self.canvas, self.format, self.clamping_mode
        )

    def _deliver(self) -> Any:
        if self.untouched:
            return self.container.like
        facts = {"format": self.format, "clamping_mode": self.clamping_mode} if self.format else {}
        return self.container.wrap(self.values, self.numbers, canvas_size=self.canvas, **facts)

    def _slack(self, epsilon: float = 0.0) -> float:
        return boxes.rounding_slack(self.canvas, epsilon) if self.numbers.is_float else 0.0

    def _shifted(self, top: int, left: int, border: int, points: int) -> np.ndarray:
        """The values, with the origin of the first `points` pairs moved."""
        if border != CONSTANT:
            mode = next(name for name, code in BORDERS.items() if code == border)
            raise ValueError(f"padding_mode must be 'constant' for a sample with {self.container.role}, got {mode!r}")
        values = self.values
        if not (top or left):
            return values
        return values - np.array((left, top) * points + (0,) * (values.shape[-1] - 2 * points), values.dtype)

    def _scaled(self, points: np.ndarray, height: int, width: int) -> np.ndarray:
        if not all(self.canvas):
            raise ValueError(f"{self.container.role} on a canvas of {self.canvas} pixels cannot be resized")
        real = np.float64 if self.numbers is FLOAT64 else np.float32  # its rounding decides how integers truncate
        factors = (width / self.canvas[1], height / self.canvas[0]) * (points.shape[-1] // 2)
        return (points.astype(real) if self.numbers.is_integer else points) * np.array(factors, real)

    def _landed(self, points: np.ndarray, mapping: Mapping, whole: Callable[..., Any]) -> np.ndarray:
        moved = landing_places(mapping, points.reshape(-1, 2), self.canvas, whole).reshape(points.shape)
        return moved.round(6) if self.numbers.is_integer else moved  # a quarter turn must not truncate 10 to 9


class TaggedKeyPoints(TaggedCoordinates):
    __slots__ = ()

    def _window(
        self, top: int, left: int, height: int, width: int, border: int = CONSTANT, fill: Any = None
    ) -> "TaggedKeyPoints":
        return self._with(self._shifted(top, left, border, 1), (height, width))

    def _flipped(self, y_step: int, x_step: int) -> "TaggedKeyPoints":
        """A keypoint names a pixel, where a box's side lies between two."""
        (height, width), values = self.canvas, self.values
        ends = (width - 1) * (x_step < 0), (height - 1) * (y_step < 0)
        return self._with(values * np.array((x_step, y_step), values.dtype) + np.array(ends, values.dtype))

    def _transposed(self) -> "TaggedKeyPoints":
        return self._with(self.values[..., ::-1], self.canvas[::-1])

    def _resized(self, height: int, width: int, interpolation: str, antialias: bool) -> "TaggedKeyPoints":
        if (height, width) == self.canvas:
            return self
        return self._with(self._scaled(self.values, height, width), (height, width))

    def _warped(self, mapping: Mapping, interpolation: str, border: int, fill: Any) -> "TaggedKeyPoints":
        return self._with(self._landed(self.values, mapping, np.trunc), (mapping.height, mapping.width))

    def _clamped(self) -> "TaggedKeyPoints":
        return self._with(np.minimum(np.maximum(self.values, 0), np.array(self.canvas[::-1]) - 1))

    def _usable(self) -> Any:
        """For each entry of the first axis, whether all its points are on the canvas."""
        inside = (self.values >= -self._slack()) & (self.values < self.canvas[::-1])
        return inside.all(tuple(range(min(inside.ndim - 1, 1), inside.ndim)))


class TaggedBoxes(TaggedCoordinates):
    __slots__ = ()

    def _outlines(self) -> np.ndarray:
        points = boxes.outlines(self.values, self.format)
        return np.trunc(points) if self.numbers.is_integer else points

    def _fitted(self, points: np.ndarray, canvas: Canvas, mode: str | None) -> "TaggedBoxes":
        """The boxes with these outlines, clamped."""
        return self._with(boxes.from_outlines(boxes.clamped(points, canvas, mode), self.format), canvas)

    def _placed(self, values: np.ndarray, canvas: Canvas, mode: str | None) -> "TaggedBoxes":
        """The boxes with these values, clamped."""
        if mode is None:
            return self._with(values, canvas)
        return self._fitted(boxes.outlines(values, self.format), canvas, mode)

    def _window(
        self, top: int, left: int, height: int, width: int, border: int = CONSTANT, fill: Any = None
    ) -> "TaggedBoxes":
        values = self._shifted(top, left, border, self.format.count("XY") or 1)
        cuts = max(top, left, self.canvas[0] - top - height, self.canvas[1] - left - width) > 0
        if cuts and self.format == "XYXYXYXY":
            values = rotated_boxes.squared_up(values)
        return self._placed(values, (height, width), self.clamping_mode)

    def _flipped(self, y_step: int, x_step: int) -> "TaggedBoxes":
        values = self.values
        for axis, step in enumerate((x_step, y_step)):
            if step < 0:
                values = boxes.mirrored(values, self.format, axis, self.canvas[1 - axis])
        return self._with(values)

    def _transposed(self) -> "TaggedBoxes":
        """A rotated box keeps its first corner, and its corners stay clockwise."""
        if self.format == "XYXYXYXY":
            return self._with(self.values[..., [1, 0, 7, 6, 5, 4, 3, 2]], self.canvas[::-1])
        swapped = np.concatenate((self.values[..., [1, 0, 3, 2]], -self.values[..., 4:]), -1)
        return self._with(swapped, self.canvas[::-1])

    def _resized(self, height: int, width: int, interpolation: str, antialias: bool) -> "TaggedBoxes":
        if (height, width) == self.canvas:
            return self
        if not boxes.is_rotated(self.format):
            return self._with(self._scaled(self.values, height, width), (height, width))
        points = rotated_boxes.squared_up(self._scaled(self._outlines(), height, width))
        return self._fitted(points, (height, width), self.clamping_mode)

    def _warped(self, mapping: Mapping, interpolation: str, border: int, fill: Any) -> "TaggedBoxes":
        canvas, mode = (mapping.height, mapping.width), self.clamping_mode
        if boxes.is_rotated(self.format):
            if type(mapping) is not Displacement:
                points = self._landed(self._outlines(), mapping, np.ceil)
                return self._fitted(rotated_boxes.squared_up(points), canvas, mode)
            centred = self._converted("CXCYWHR")  # a displacement field moves only the centre
            values = np.concatenate(
                (self._landed(centred.values[..., :2], mapping, np.ceil), centred.values[..., 2:]), -1
            )
            return centred._placed(values, canvas, mode)._converted(self.format)
        points = boxes.outlines(self.values, self.format) if type(mapping) is Affine else self._outlines()
        corners = self._landed(outline_points(mapping, points), mapping, np.ceil)
        corners = corners.reshape(*points.shape[:-1], corners.shape[-1] // 2, 2)
        points = np.concatenate((corners.min(-2), corners.max(-2)), -1)
        if type(mapping) is Displacement and self.numbers.is_integer:  # where torchvision truncates
            points = np.trunc(points)
        return self._fitted(points, canvas, mode)

    def _converted(self, format: str) -> "TaggedBoxes":
        if format == self.format:
            return self
        result = self._with(boxes.converted(self.values, self.format, format, self.numbers.is_integer))
        result.format = format
        return result

    def _usable(self, min_size: float, min_area: float) -> np.ndarray:
        epsilon = torch.finfo(self.numbers.torch).eps if self.numbers.is_half else 0.0
        return boxes.usable(self._outlines(), self.canvas, min_size, min_area, self._slack(epsilon))


def tag_keypoints(value: Any, canvas_size: Any) -> TaggedKeyPoints:
    container = CoordinateContainer(value, KEYPOINTS)
    tagged = TaggedKeyPoints(container, *container.read(), checked_canvas(canvas_size))
    check_coordinates(tagged.shape, None)
    tagged.untouched = True
    return tagged


def check_box_dtype(tagged: TaggedBoxes) -> None:
    if boxes.is_rotated(tagged.format) and not tagged.numbers.is_float:
        raise ValueError(f"rotated boxes ({tagged.format}) must have a float dtype, got {tagged.numbers}")


def tag_boxes(value: Any, format: Any, canvas_size: Any, clamping_mode: Any = "soft") -> TaggedBoxes:
    container, format = CoordinateContainer(value, BOXES), boxes.format_name(format)
    canvas, mode = checked_canvas(canvas_size), boxes.checked_clamping_mode(clamping_mode)
    tagged = TaggedBoxes(container, *container.read(), canvas, format, mode)
    check_coordinates(tagged.shape, format)
    check_box_dtype(tagged)
    tagged.untouched = True
    return tagged
