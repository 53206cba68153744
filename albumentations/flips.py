"""Flips, and turns by right angles."""

import math
from typing import Any

from ..pipeline.sample import Params
from .base import DualTransform
from .coordinates import with_angles


class HorizontalFlip(DualTransform):
    """Swap left and right.

    >>> A.HorizontalFlip(p=1)(image=np.array([[1, 2, 3]], np.uint8))["image"]
    array([[3, 2, 1]], dtype=uint8)
    """

    def _change(self, inpt: Any, params: Params) -> Any:
        return inpt._flipped(1, -1)

    def _change_keypoints(self, inpt: Any, params: Params) -> Any:
        return with_angles(self._change(inpt, params), -1, math.pi)


class VerticalFlip(DualTransform):
    """Swap top and bottom.

    >>> A.VerticalFlip(p=1)(image=np.array([[1], [2]], np.uint8))["image"].tolist()
    [[2], [1]]
    """

    def _change(self, inpt: Any, params: Params) -> Any:
        return inpt._flipped(-1, 1)

    def _change_keypoints(self, inpt: Any, params: Params) -> Any:
        return with_angles(self._change(inpt, params), -1, 0.0)
