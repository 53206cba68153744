"""Warps that bend straight lines: a stretched grid, and a lens."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import arguments
from ..core.arguments import MOST_DRAWN, Fill, number
from ..core.interpolation import Interpolation, InterpolationMode
from ..core.open_numbers import sqrt
from ..core.warps import Grid, Lens
from ..engine.border import adjust_input
from ..engine.movable import Movable
from ..engine.program.stand_ins import lazily_in_python
from .warps import warp

LENS_MODES = ("camera", "fisheye")


def _places(name: str, steps: Any, size: int) -> np.ndarray:
    """Where in the image each of `size` pixels lies."""
    if not arguments.is_sequence(steps) or not len(steps):
        raise TypeError(f"{name} must be a sequence of at least one number, got {steps!r}")
    ends = np.cumsum([0.0, *(number(name, step, 0, MOST_DRAWN) for step in steps)])
    if not ends[-1]:
        raise ValueError(f"{name} must have a number greater than 0, got {steps!r}")
    return np.interp(np.linspace(0, len(steps), size), np.arange(len(ends)), ends / ends[-1] * (size - 1))


@adjust_input
@lazily_in_python
def grid_distortion(
    inpt: Movable,
    x_steps: Sequence[float],
    y_steps: Sequence[float],
    interpolation: Interpolation = InterpolationMode.BILINEAR,
) -> Any:
    """Cut the image into a grid of uneven cells, and stretch all cells to one size. The edges stay in place.

    The cells' widths are in proportion to `x_steps`, and their heights to `y_steps`.

    >>> F.grid_distortion(np.array([[0, 10, 20, 30, 40]], np.uint8), [1, 3], [1])
    array([[ 0,  5, 10, 25, 40]], dtype=uint8)
    """
    height, width = inpt._size()
    mapping = Grid(_places("x_steps", x_steps, width), _places("y_steps", y_steps, height), height, width)
    return warp(inpt, mapping, interpolation, None, "edge")


def checked_lens_mode(mode: Any) -> str:
    if not isinstance(mode, str) or mode not in LENS_MODES:
        raise ValueError(f"mode must be one of {LENS_MODES}, got {mode!r}")
    return mode


def lens(k: float, mode: str, height: int, width: int) -> Lens:
    """About the middle."""
    across, down = width or 1, height or 1
    if mode == "camera":
        return Lens((k, k), (across, down), 0.0, 0.0, height, width)
    radius = sqrt(across * across + down * down) / 2
    return Lens((k, 0.0), (radius, radius), 0.0, 0.0, height, width)


@adjust_input
def optical_distortion(
    inpt: Movable,
    k: float,
    mode: str = "camera",
    interpolation: Interpolation = InterpolationMode.BILINEAR,
    fill: Fill = None,
    *,
    padding_mode: str = "constant",
) -> Any:
    """Bend the image as a lens does: into a barrel if `k` is positive, and a pincushion if it is negative.

    A pixel at a distance r from the middle shows the image further out: by a factor of 1 + k r^2 + k r^4 for a
    "camera", where r is in widths and heights; by 1 + k r^2 for a "fisheye", where r is 1 in the corners.
    `fill` and `padding_mode` are as in `rotate`.

    >>> F.optical_distortion(np.array([[0, 50, 100, 150, 200]], np.uint8), -0.5)
    array([[  9,  51, 100, 149, 191]], dtype=uint8)
    """
    mapping = lens(number("k", k, -MOST_DRAWN, MOST_DRAWN), checked_lens_mode(mode), *inpt._size())
    return warp(inpt, mapping, interpolation, fill, padding_mode)
