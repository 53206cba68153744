"""Flips, and turns by right angles."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.open_numbers import settled
from ..core.roles import KEYPOINTS
from ..functional.turns import rot90
from ..pipeline import draws
from ..pipeline.sample import Params
from .base import DualTransform
from .coordinates import ANGLE, table_of, with_angles


def _mirrored(inpt: Any) -> Any:
    return with_angles(inpt._flipped(1, -1), -1, math.pi)


def _upside_down(inpt: Any) -> Any:
    return with_angles(inpt._flipped(-1, 1), -1, 0.0)


class HorizontalFlip(DualTransform):
    """Swap left and right.

    >>> A.HorizontalFlip(p=1)(image=np.array([[1, 2, 3]], np.uint8))["image"]
    array([[3, 2, 1]], dtype=uint8)
    """

    def _change(self, inpt: Any, params: Params) -> Any:
        return _mirrored(inpt)


class VerticalFlip(DualTransform):
    """Swap top and bottom.

    >>> A.VerticalFlip(p=1)(image=np.array([[1], [2]], np.uint8))["image"].tolist()
    [[2], [1]]
    """

    def _change(self, inpt: Any, params: Params) -> Any:
        return _upside_down(inpt)


def _transposed(inpt: Any) -> Any:
    """albumentations turns an angle beyond a half turn by another half turn."""
    if inpt.container.role is not KEYPOINTS:
        return inpt._transposed()
    angles = table_of(inpt)[:, ANGLE]
    return with_angles(inpt._transposed(), -1, np.where(angles <= math.pi, math.pi / 2, 3 * math.pi / 2))


def _turned(inpt: Any, factor: int) -> Any:
    return with_angles(rot90(inpt, factor), 1, -factor * math.pi / 2)


class Transpose(DualTransform):
    """Swap rows and columns.

    >>> A.Transpose(p=1)(image=np.array([[1, 2]], np.uint8))["image"].tolist()
    [[1], [2]]
    """

    def _change(self, inpt: Any, params: Params) -> Any:
        return _transposed(inpt)


class RandomRotate90(DualTransform):
    """Turn anticlockwise by 0, 1, 2 or 3 quarter turns.

    >>> A.RandomRotate90()(image=np.zeros((4, 4, 3), np.uint8))["image"].shape
    (4, 4, 3)
    """

    def __init__(self, p: float = 1) -> None:
        super().__init__(p)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"factor": draws.below(4)}

    def _change(self, inpt: Any, params: Params) -> Any:
        return _turned(inpt, params["factor"])


_SYMMETRIES: dict[str, Callable[[Any], Any]] = {
    "e": lambda inpt: inpt,
    "r90": lambda inpt: _turned(inpt, 1),
    "r180": lambda inpt: _turned(inpt, 2),
    "r270": lambda inpt: _turned(inpt, 3),
    "v": _upside_down,
    "hvt": lambda inpt: _transposed(_turned(inpt, 2)),
    "h": _mirrored,
    "t": _transposed,
}


class D4(DualTransform):
    """One of the eight symmetries of a square: a turn by right angles, with or without a flip.

    >>> sorted(A.D4()(image=np.array([[1, 2], [3, 4]], np.uint8))["image"].flatten().tolist())
    [1, 2, 3, 4]
    """

    def __init__(self, p: float = 1) -> None:
        super().__init__(p)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"group_element": list(_SYMMETRIES)[settled(draws.below(len(_SYMMETRIES)))]}

    def _change(self, inpt: Any, params: Params) -> Any:
        return _SYMMETRIES[params["group_element"]](inpt)
