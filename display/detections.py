"""A detector's plain "boxes", "keypoints" and "masks", which are told by their keys, and marked for drawing."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.annotations import Boxes, KeyPoints, Mask
from ..core.arguments import as_numbers
from ..core.roles import PLAIN
from ..engine.border import role_of
from .rasters import as_array

Leaves = list[tuple[str | None, Any]]
"""Each with the key of the nearest dict."""


def as_table(key: str | None, value: Sequence[Any]) -> np.ndarray | None:
    """Boxes, keypoints or scores that came as lists of numbers. None for any other list."""
    if key in ("boxes", "keypoints", "scores") and not any(hasattr(item, "shape") and item.shape for item in value):
        with contextlib.suppress(TypeError, ValueError):
            return as_numbers(value) if value else np.zeros((0, 4) if key == "boxes" else 0)
    return None


def is_detection(key: str | None, leaf: Any, keys: set[str | None]) -> bool:
    """`keys` are all of the sample's. Plain masks without boxes are shown as pictures of their own."""
    if role_of(leaf) is not PLAIN or leaf.ndim < 2:
        return False
    widths = {"boxes": (4,), "keypoints": (2, 3)}.get(key or "", ())
    return leaf.shape[-1] in widths or (key == "masks" and "boxes" in keys and leaf.ndim > 2)


def _marked(key: str | None, leaf: Any, size: tuple[int, int]) -> Any:
    if key == "masks":
        return Mask(leaf)
    values = as_array(leaf).astype(np.float64)
    if key == "boxes":
        return Boxes(values, "XYXY", size)
    is_hidden = (values[..., 2:] == 0).any(-1, keepdims=True)  # a third number is the visibility
    return KeyPoints(np.where(is_hidden, np.nan, values[..., :2]), size)


def with_detections_marked(leaves: Leaves, sizes: list[tuple[int, int]]) -> Leaves:
    """The n-th under each key lies on the n-th picture if there are as many, and else on the first."""
    keys, marked = {key for key, _ in leaves}, list(leaves)
    for wanted in ("boxes", "keypoints", "masks"):
        places = [i for i, (key, leaf) in enumerate(leaves) if key == wanted and is_detection(key, leaf, keys)]
        for place, size in zip(places, sizes if len(sizes) == len(places) else sizes[:1] * len(places), strict=False):
            marked[place] = wanted, _marked(wanted, leaves[place][1], size)
    return marked
