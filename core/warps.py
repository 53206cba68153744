"""Descriptions of warps. Each says where a pixel of the result lies in the source, in torchvision's conventions."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .arithmetic.warps import lens_gain


class Affine(NamedTuple):
    """Source (x, y) is (a x + b y + c, d x + e y + f), both counted from their image's centre."""

    matrix: tuple[float, ...]
    height: int
    width: int
    expanded: bool = False
    """Whether the size was chosen to hold the whole turned image."""


class Perspective(NamedTuple):
    """Source (x, y) is (a x + b y + c, d x + e y + f) / (g x + h y + 1), counted from the top left corner."""

    coefficients: tuple[float, ...]
    height: int
    width: int


class Displacement(NamedTuple):
    """Source (x, y) is (x, y) + `field[y, x]`, in halves of the width and the height."""

    field: np.ndarray
    height: int
    width: int


class Grid(NamedTuple):
    """Pixel (x, y) shows the source at (`columns[x]`, `rows[y]`), counted from its first pixel's centre."""

    columns: np.ndarray
    rows: np.ndarray
    height: int
    width: int


class Lens(NamedTuple):
    """A radial distortion of an image that keeps its size.

    An offset (x, y) from `centre` in the result is multiplied by 1 + k1 r^2 + k2 r^4, where r is the length of
    (x, y) / `units`, and then counts from `source_centre`. Both centres count from the image's middle.
    """

    strengths: tuple[float, float]
    units: tuple[float, float]
    centre: float
    source_centre: float
    height: int
    width: int


Distortion = Displacement | Grid | Lens
Mapping = Affine | Perspective | Distortion
_LENS_SAMPLES = 4096


def source_places(mapping: Distortion) -> tuple[np.ndarray, np.ndarray]:
    """The x and y that each pixel shows, counted from the first pixel's centre. They broadcast to the result's size."""
    if isinstance(mapping, Grid):
        return mapping.columns[None], mapping.rows[:, None]
    height, width = mapping.height, mapping.width
    x, y = np.arange(width, dtype=np.float32)[None], np.arange(height, dtype=np.float32)[:, None]
    if isinstance(mapping, Displacement):
        return x + mapping.field[..., 0] * (width / 2), y + mapping.field[..., 1] * (height / 2)
    left, top = (width - 1) / 2, (height - 1) / 2
    x, y = x - (left + mapping.centre), y - (top + mapping.centre)
    gain = lens_gain(x, y, mapping.units[0] ** -2, mapping.units[1] ** -2, *mapping.strengths)
    return x * gain + (left + mapping.source_centre), y * gain + (top + mapping.source_centre)


def _undone(values: np.ndarray, results: np.ndarray, arguments: np.ndarray) -> np.ndarray:
    """The inverse of a rising function that is given as a table. It goes on with a slope of 1 past the ends."""
    return np.interp(values, results, arguments) + (values - np.clip(values, results[0], results[-1]))


def _through_grid(mapping: Grid, points: np.ndarray) -> np.ndarray:
    tables = mapping.columns, mapping.rows
    moved = [_undone(points[..., axis] - 0.5, table, np.arange(len(table))) for axis, table in enumerate(tables)]
    return np.stack(moved, -1) + 0.5


def _through_lens(mapping: Lens, points: np.ndarray, middle: np.ndarray) -> np.ndarray:
    """A strong lens folds the image over, and shows a point twice. This gives the place nearer to the centre."""
    offsets, units = points - (middle + mapping.source_centre), np.array(mapping.units)
    radii = np.linspace(0, 2 * np.hypot(*(middle / units)), _LENS_SAMPLES)
    shown = radii * lens_gain(radii, 0, 1, 0, *mapping.strengths)
    rising = np.logical_and.accumulate(np.diff(shown, prepend=-1) > 0)
    distances = np.maximum(np.linalg.norm(offsets / units, axis=-1, keepdims=True), 1e-9)
    return offsets * (_undone(distances, shown[rising], radii[rising]) / distances) + (middle + mapping.centre)


def landing_places(
    mapping: Mapping, points: np.ndarray, size: tuple[int, int], whole: Callable[..., Any]
) -> np.ndarray:
    """Where points (x, y) of a source of `size` (height, width) lie in the result.

    A displacement field has no inverse: a point moves against the field at the pixel that `whole` rounds it to.
    """
    extent = np.array(size[::-1], np.float64)
    if isinstance(mapping, Distortion) and not extent.all():
        return points
    if isinstance(mapping, Grid):
        return _through_grid(mapping, points)
    if isinstance(mapping, Lens):
        return _through_lens(mapping, points, extent / 2)
    if isinstance(mapping, Displacement):
        pixels = np.minimum(np.fmax(whole(points), 0), extent - 1).astype(np.intp)
        return pixels - mapping.field[pixels[..., 1], pixels[..., 0]] * extent / 2
    a, b, c, d, e, f, g, h = (*mapping.matrix, 0, 0) if isinstance(mapping, Affine) else mapping.coefficients
    # The adjugate is a multiple of the inverse, for points as rows.
    linear = np.array([(e - f * h, f * g - d, d * h - e * g), (c * h - b, a - c * g, b * g - a * h)])
    constant = np.array((b * f - c * e, c * d - a * f, a * e - b * d))
    with np.errstate(all="ignore"):  # a point on the horizon
        moved = (points - extent / 2 if isinstance(mapping, Affine) else points) @ linear + constant
        moved = moved[..., :2] / moved[..., 2:]
    if not isinstance(mapping, Affine):
        return moved
    if mapping.expanded and size != (mapping.height, mapping.width) and not (c or f):
        # An expanded turn about the middle: torchvision counts from the turned corners, not from the whole pixel.
        return moved + extent / 2 @ abs(linear[:, :2] / constant[2])
    return moved + np.array((mapping.width, mapping.height)) / 2


def outline_points(mapping: Mapping, boxes: np.ndarray) -> np.ndarray:
    """For XYXY boxes: the x and y in turn of those points of each outline that may land furthest out."""
    if not isinstance(mapping, Lens):
        return boxes[..., [0, 1, 2, 1, 2, 3, 0, 3]]
    # A lens bends a side most where it passes the centre.
    centre = np.array((mapping.width, mapping.height)) / 2 + mapping.source_centre
    boxes = np.concatenate((boxes, np.clip(centre, boxes[..., :2], boxes[..., 2:])), -1)
    return boxes[..., [0, 1, 2, 1, 2, 3, 0, 3, 4, 1, 2, 5, 4, 3, 0, 5]]
