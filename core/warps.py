"""Descriptions of warps. Each says where a pixel of the result lies in the source, in torchvision's conventions."""

from typing import NamedTuple

import numpy as np


class Affine(NamedTuple):
    """Source (x, y) is (a x + b y + c, d x + e y + f), both counted from their image's centre."""

    matrix: tuple[float, ...]
    height: int
    width: int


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
