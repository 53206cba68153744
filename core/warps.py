"""Descriptions of warps. Each says where a pixel of the result lies in the source, in torchvision's conventions."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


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


Mapping = Affine | Perspective | Displacement


def landing_places(
    mapping: Mapping, points: np.ndarray, size: tuple[int, int], whole: Callable[..., Any]
) -> np.ndarray:
    """Where points (x, y) of a source of `size` (height, width) lie in the result.

    A displacement field has no inverse: a point moves against the field at the pixel that `whole` rounds it to.
    """
    extent = np.array(size[::-1], np.float64)
    if isinstance(mapping, Displacement):
        if not extent.all():
            return points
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
