"""Rotations, and affine, perspective and elastic warps."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ..core import arguments
from ..core.arguments import Fill, number, number_pair
from ..core.arithmetic.borders import CONSTANT
from ..core.dtypes import dtype_of
from ..core.errors import NoTorchForm
from ..core.interception import needs_torch
from ..core.interpolation import Interpolation, InterpolationMode, interpolation_name
from ..core.open_numbers import RADIANS, cos, in_python, sin, single, tan
from ..core.warps import Affine, Displacement, Mapping, Perspective
from ..engine.border import adjust_input
from ..engine.movable import Movable
from ..engine.program.stand_ins import lazily_in_python
from ..engine.tagged import TaggedArray
from ..engine.torch_ops.operands import into_torch

Points = Sequence[Sequence[float]]
Size = int | Sequence[int] | None
_INTERPOLATIONS = {"nearest": "nearest", "nearest-exact": "nearest", "bilinear": "bilinear", "bicubic": "bicubic"}


def warp_interpolation(interpolation: Any) -> str:
    name = interpolation_name(interpolation)
    if name not in _INTERPOLATIONS:
        raise ValueError(f"interpolation must be nearest, bilinear or bicubic for a warp, got {interpolation!r}")
    return _INTERPOLATIONS[name]


def warp(inpt: Movable, mapping: Mapping, interpolation: Interpolation, fill: Fill, padding_mode: str) -> Any:
    border, values = arguments.border(padding_mode), arguments.fill_values(fill)
    return inpt._warped(mapping, warp_interpolation(interpolation), border, values if border == CONSTANT else (0,))


def result_size(size: Any, default: tuple[int, int]) -> tuple[int, int]:
    return default if size is None else arguments.height_and_width("size", size)


def _from_middle(center: Any, height: int, width: int) -> tuple[float, float]:
    if center is None:
        return 0.0, 0.0
    x, y = number_pair("center", center)
    return x - width / 2, y - height / 2


def _inverse_matrix(
    center: Sequence[float], angle: float, shift: Sequence[float], scale: float, shear: Sequence[float]
) -> tuple[float, ...]:
    """What undoes a shear, a scale and a clockwise turn about `center`, and then a shift."""
    turn, shear_y, slope = angle * RADIANS, shear[1] * RADIANS, tan(shear[0] * RADIANS)
    cosine, sine = cos(turn - shear_y) / (stretch := cos(shear_y)), sin(turn - shear_y) / stretch
    a, b = (cos(turn) - sine * slope) / scale, (cosine * slope + sin(turn)) / scale
    d, e = -sine / scale, cosine / scale
    x, y = center[0] + shift[0], center[1] + shift[1]
    return a, b, center[0] - a * x - b * y, d, e, center[1] - d * x - e * y


@in_python
def _expanded_size(matrix: Sequence[float], height: int, width: int) -> tuple[int, int]:
    """The size of the box around the mapped corners. It is found in float32, where torchvision's rounding decides."""
    rows, halves = np.array(matrix, np.float32).reshape(2, 3), np.array([[width / 2], [height / 2]], np.float32)
    xs, ys = halves * np.array([[-1, -1, 1, 1], [-1, 1, 1, -1]], np.float32)
    corners = (rows[:, :1] * xs + rows[:, 1:2].astype(np.float64) * ys).astype(np.float32) + rows[:, 2:] + halves
    corners = np.trunc(corners * np.float32(1e4)) * np.float32(1e-4)
    columns, lines = np.ceil(corners.max(1)) - np.floor(corners.min(1))
    return int(lines), int(columns)


def refuse_size_with_expand(size: Any) -> None:
    if size is not None:
        raise ValueError(f"size must be None when expand is True, got {size!r}")


@adjust_input
def rotate(
    inpt: Movable,
    angle: float,
    interpolation: Interpolation = InterpolationMode.NEAREST,
    expand: bool = False,
    center: Sequence[float] | None = None,
    fill: Fill = None,
    *,
    padding_mode: str = "constant",
    size: Size = None,
) -> Any:
    """Turn anticlockwise by `angle` degrees about `center`, an (x, y) that defaults to the middle.

    `expand` makes the result large enough for the whole image; or `size` gives its (height, width), about the same
    middle. `fill` and `padding_mode` say what lies around the image, as in `pad`. Quarter turns move pixels unchanged.

    >>> F.rotate(np.array([[1, 2, 3], [4, 5, 6]], np.uint8), 90, expand=True).tolist()
    [[3, 6], [2, 5], [1, 4]]
    """
    angle, (height, width) = number("angle", angle) % 360, inpt._size()
    middle = _from_middle(center, height, width)
    matrix = _inverse_matrix(middle, -angle, (0.0, 0.0), 1.0, (0.0, 0.0))
    if expand := arguments.flag("expand", expand):
        refuse_size_with_expand(size)
    if expand and height and width:
        if center is None and angle % 90 == 0:
            height, width = (width, height) if angle % 180 else (height, width)
        elif max(map(abs, middle)) > 1 << 22:
            raise ValueError(f"center must be within {1 << 22} pixels of the image's middle to expand, got {center!r}")
        else:
            height, width = _expanded_size(matrix, height, width)
    return warp(inpt, Affine(matrix, *result_size(size, (height, width)), expand), interpolation, fill, padding_mode)


def _shear_angles(shear: Any) -> tuple[float, float]:
    given = shear if arguments.is_sequence(shear) else (shear, 0.0)
    if len(given) not in (1, 2):
        raise ValueError(f"shear must be a number or a sequence of one or two numbers, got {shear!r}")
    x, y = number("shear", given[0]), number("shear", given[-1])
    if x % 180 == 90 or y % 180 == 90:
        raise ValueError(f"shear must not be a right angle, which makes the matrix singular; got {shear!r}")
    return x, y


@adjust_input
def affine(
    inpt: Movable,
    angle: float,
    translate: Sequence[float],
    scale: float,
    shear: float | Sequence[float],
    interpolation: Interpolation = InterpolationMode.NEAREST,
    fill: Fill = None,
    center: Sequence[float] | None = None,
    *,
    padding_mode: str = "constant",
    size: Size = None,
) -> Any:
    """Shear, scale and turn clockwise about `center`, then shift by `translate` (x, y). Angles are in degrees.

    `shear` is an angle along x, or one along each of x and y. The other arguments are as in `rotate`.

    >>> F.affine(np.array([[1, 2, 3]], np.uint8), 0, [1, 0], 1.0, 0, padding_mode="edge")
    array([[1, 1, 2]], dtype=uint8)
    """
    (height, width), scale = inpt._size(), number("scale", scale)
    if scale <= 0:
        raise ValueError(f"scale must be greater than 0, got {scale!r}")
    middle, shift = _from_middle(center, height, width), number_pair("translate", translate)
    matrix = _inverse_matrix(middle, number("angle", angle), shift, scale, _shear_angles(shear))
    if not abs(sum(matrix)) < math.inf:
        raise ValueError(f"scale {scale}, translate {translate} and center {center} give a matrix that is not finite")
    return warp(inpt, Affine(matrix, *result_size(size, (height, width))), interpolation, fill, padding_mode)


def _corners(name: str, points: Any) -> list[tuple[float, float]]:
    if not arguments.is_sequence(points) or len(points) != 4:
        raise ValueError(f"{name} must be four corners (x, y), got {points!r}")
    return [number_pair(name, point, -1e15, 1e15) for point in points]


def _from_unit_square(corners: Sequence[Sequence[float]]) -> tuple[float, ...] | None:
    """A multiple of the 3 x 3 matrix that takes the unit square to `corners`. None if three of them lie on a line."""
    (x0, y0), (x1, y1), (x2, y2), (x3, y3) = corners
    # Each corner's weight is the area of the triangle of the other three.
    w0 = (x2 - x1) * (y3 - y1) - (x3 - x1) * (y2 - y1)
    w1 = (x2 - x0) * (y3 - y0) - (x3 - x0) * (y2 - y0)
    w3 = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)
    if not (w0 and w1 and w3 and w1 + w3 - w0):
        return None
    x, y = w0 * x0, w0 * y0
    return w1 * x1 - x, w3 * x3 - x, x, w1 * y1 - y, w3 * y3 - y, y, w1 - w0, w3 - w0, w0


def adjugate_columns(matrix: Sequence[float]) -> tuple[tuple[float, float, float], ...]:
    """Those of a multiple of the inverse of a 3 x 3 matrix, which is given row after row."""
    a, b, c, d, e, f, g, h, i = matrix
    return (
        (e * i - f * h, f * g - d * i, d * h - e * g),
        (c * h - b * i, a * i - c * g, b * g - a * h),
        (b * f - c * e, c * d - a * f, a * e - b * d),
    )


def perspective_coefficients(startpoints: Points, endpoints: Points) -> list[float] | None:
    """Those that take `endpoints` to `startpoints`, rounded to float32 as torchvision's are. None if there are none."""
    start, end = _from_unit_square(startpoints), _from_unit_square(endpoints)
    if start is None or end is None:
        return None
    adjugate = adjugate_columns(end)
    *matrix, last = [start[k] * p + start[k + 1] * q + start[k + 2] * r for k in (0, 3, 6) for p, q, r in adjugate]
    return [single(value / last) for value in matrix] if last else None


def _checked_coefficients(startpoints: Any, endpoints: Any, coefficients: Any) -> tuple[float, ...]:
    if (coefficients is None) == (startpoints is None or endpoints is None):
        raise ValueError("perspective needs either both startpoints and endpoints, or coefficients")
    if coefficients is None:
        coefficients = perspective_coefficients(_corners("startpoints", startpoints), _corners("endpoints", endpoints))
        if coefficients is None:
            raise ValueError(
                f"startpoints {startpoints} and endpoints {endpoints} give a singular matrix: "
                "no three corners may lie on a line, nor the origin on the horizon"
            )
    if not arguments.is_sequence(coefficients) or len(coefficients) != 8:
        raise ValueError(f"coefficients must be eight numbers, got {coefficients!r}")
    a, b, c, d, e, f, g, h = values = tuple([number("coefficients", value) for value in coefficients])
    if a * (e - f * h) - b * (d - f * g) + c * (d * h - e * g) == 0:
        raise ValueError(f"coefficients must not make a singular matrix, got {coefficients!r}")
    return values


@adjust_input
def perspective(
    inpt: Movable,
    startpoints: Points | None,
    endpoints: Points | None,
    interpolation: Interpolation = InterpolationMode.BILINEAR,
    fill: Fill = None,
    coefficients: Sequence[float] | None = None,
    *,
    padding_mode: str = "constant",
    size: Size = None,
) -> Any:
    """Move the four corners `startpoints`, each an (x, y), to `endpoints`, keeping straight lines straight.

    Or give None for both, and eight `coefficients`: the result at (x, y) then shows the image at
    (a x + b y + c, d x + e y + f) / (g x + h y + 1). `size` is the result's (height, width), from its top left corner.
    The other arguments are as in `rotate`.

    >>> corners = [[0, 0], [4, 0], [4, 1], [0, 1]]
    >>> F.perspective(np.array([[10, 20, 30, 40]], np.uint8), corners, [[0, 0], [2, 0], [2, 1], [0, 1]])
    array([[15, 35,  0,  0]], dtype=uint8)
    """
    mapping = Perspective(_checked_coefficients(startpoints, endpoints, coefficients), *result_size(size, inpt._size()))
    return warp(inpt, mapping, interpolation, fill, padding_mode)


def displacement_field(displacement: Any, height: int, width: int) -> Displacement:
    if not isinstance(displacement, (torch.Tensor, np.ndarray)):
        raise TypeError(f"displacement must be a tensor or a NumPy array, got {type(displacement).__name__}")
    if displacement.shape != (1, height, width, 2):
        raise ValueError(f"displacement must have the shape {(1, height, width, 2)}, got {tuple(displacement.shape)}")
    dtype = dtype_of(displacement.dtype, "displacement's dtype")
    if isinstance(displacement, torch.Tensor):
        if needs_torch(displacement):  # only the torch back end takes a tensor
            return Displacement(displacement[0], height, width)  # type: ignore[arg-type]
        displacement = (displacement.float() if dtype.is_half else displacement).numpy(force=True)
    return Displacement(np.asarray(displacement)[0], height, width)


@adjust_input
@lazily_in_python
def elastic(
    inpt: Movable,
    displacement: torch.Tensor | np.ndarray,
    interpolation: Interpolation = InterpolationMode.BILINEAR,
    fill: Fill = None,
    *,
    padding_mode: str = "constant",
) -> Any:
    """Take each pixel from its own place plus `displacement`, in which 2 is the image's whole width or height.

    `displacement` has the shape (1, height, width, 2), with x before y. The other arguments are as in `rotate`.

    >>> F.elastic(np.array([[10, 20, 30, 40]], np.uint8), torch.tensor([0.25, 0]).expand(1, 1, 4, 2))
    array([[15, 25, 35, 20]], dtype=uint8)
    """
    mapping = displacement_field(displacement, *inpt._size())
    if isinstance(mapping.field, torch.Tensor):
        if not isinstance(inpt, TaggedArray):
            raise NoTorchForm(f"{inpt.container.role} cannot follow a displacement that is learned or traced")
        inpt = inpt._with(into_torch(inpt.pixels))
    return warp(inpt, mapping, interpolation, fill, padding_mode)


elastic_transform = elastic
