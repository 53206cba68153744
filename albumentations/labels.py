"""The labels of boxes and keypoints, as a column that stays with its rows when those are dropped or repeated."""

from typing import Any

import numpy as np
import torch

from ..core.arguments import is_sequence

_MOST_EXACT = 1 << 53


def _as_numbers(labels: Any) -> np.ndarray | None:
    """Labels that a float64 can hold stand for themselves, so that hooks can read them. Others go by their place."""
    if isinstance(labels, torch.Tensor) or (type(labels) is not np.ndarray and set(map(type, labels)) - {int, float}):
        return None
    values = np.asarray(labels)
    if values.ndim != 1 or values.dtype.kind not in "iuf":
        return None
    return values if values.dtype.kind == "f" or not len(values) or abs(values).max() < _MOST_EXACT else None


def label_column(field: str, data: dict[str, Any], target: str, count: int) -> np.ndarray:
    if field not in data:
        raise ValueError(f"label_fields names {field!r}, which the call lacks; it has {list(data)}")
    labels = data[field]
    if not is_sequence(labels) or len(labels) != count:
        got = len(labels) if is_sequence(labels) else repr(labels)
        raise ValueError(f"{field} must have a label for each of the {count} {target}, got {got}")
    values = _as_numbers(labels)
    return np.arange(count) if values is None else values


def labels_like(given: Any, column: np.ndarray) -> Any:
    """The labels that a column stands for, in the type that the caller gave."""
    if (values := _as_numbers(given)) is not None:
        kept = column.astype(values.dtype)
        return kept if isinstance(given, np.ndarray) else kept.tolist()
    places = column.astype(np.intp).tolist()
    return given[places] if isinstance(given, (np.ndarray, torch.Tensor)) else [given[place] for place in places]
