"""The plain numbers that go with keypoints, such as their visibility, and so change places when the keypoints do."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.roles import PLAIN
from ..engine.border import role_of
from ..engine.tracking import swapped_order


def _is_per_keypoint(key: Any) -> bool:
    name = key.lower() if isinstance(key, str) else ""
    return "visib" in name or "vis" in name.split("_") or ("keypoint" in name and ("score" in name or "weight" in name))


def with_scores_swapped(value: Any, shape: Sequence[int], pairs: Sequence[Sequence[int]]) -> Any:
    """A sample beside keypoints of that shape. Numbers are found by their key, and must have one entry a keypoint."""
    if isinstance(value, (list, tuple)):
        items = [with_scores_swapped(item, shape, pairs) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    if not isinstance(value, dict):
        return value
    result, axes = copy.copy(value), len(shape) - 1
    for key, item in value.items():
        numbers = np.array(item, object) if _is_per_keypoint(key) and isinstance(item, (list, tuple)) else item
        if _is_per_keypoint(key) and role_of(numbers) is PLAIN and tuple(numbers.shape[:axes]) == tuple(shape[:axes]):
            swapped = numbers[(slice(None),) * (axes - 1) + (swapped_order(pairs, shape),)]
            result[key] = swapped if numbers is item else type(item)(swapped.tolist())
        else:
            result[key] = with_scores_swapped(item, shape, pairs)
    return result
