"""The labels of boxes and keypoints, as a column that stays with its rows when those are dropped or repeated.

Numbers that a float64 can hold stand for themselves, so that hooks can read them. Other labels go by their place.
"""

from typing import Any

import numpy as np
import torch

from ..core.arguments import is_sequence

_MOST_EXACT = 1 << 53


def _number_type(labels: Any) -> Any:
    """int or float, if the labels stand for themselves."""
    if isinstance(labels, torch.Tensor) or (isinstance(labels, np.ndarray) and labels.ndim != 1):
        return None
    values = labels.tolist() if isinstance(labels, np.ndarray) and labels.dtype.kind in "iuf" else labels
    kinds = set(map(type, values))
    if kinds == {int}:
        return int if max(map(abs, values)) < _MOST_EXACT else None
    return float if kinds == {float} else None


def label_column(field: str, data: dict[str, Any], target: str, count: int) -> Any:
    if field not in data:
        raise ValueError(f"label_fields names {field!r}, which the call lacks; it has {list(data)}")
    labels = data[field]
    # An image without objects often comes with a label all the same, which albumentations drops.
    if not (type(labels) is list or is_sequence(labels)) or count not in (0, len(labels)):
        got = len(labels) if is_sequence(labels) else repr(labels)
        raise ValueError(f"{field} must have a label for each of the {count} {target}, got {got}")
    return labels if count and _number_type(labels) else range(count)


def labels_like(given: Any, column: np.ndarray) -> Any:
    """The labels that a column stands for, in the type that the caller gave."""
    if kind := _number_type(given):
        return column.astype(given.dtype) if isinstance(given, np.ndarray) else list(map(kind, column.tolist()))
    places = list(map(int, column.tolist()))
    return given[places] if isinstance(given, (np.ndarray, torch.Tensor)) else [given[place] for place in places]
