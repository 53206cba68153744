"""Bounding boxes as float arrays whose last axis is one box: their formats, and the arithmetic of upright ones."""

import enum
from typing import Any

import numpy as np

from . import rotated_boxes

Canvas = tuple[int, int]
"""Height and width."""

NUMBERS_IN = {"XYXY": 4, "XYWH": 4, "CXCYWH": 4, "XYWHR": 5, "CXCYWHR": 5, "XYXYXYXY": 8}
DATASET_FORMATS = {"coco": "XYWH", "pascal_voc": "XYXY", "albumentations": "XYXY", "yolo": "CXCYWH"}
"""albumentations' names for formats."""
IN_FRACTIONS = "albumentations", "yolo"
"""Those of them whose numbers are fractions of the width and the height."""


def format_name(value: Any, name: str = "format") -> str:
    """The string for torchvision's enum, or for a string in any case."""
    given = value._name_ if isinstance(value, enum.Enum) else value
    if not isinstance(given, str) or given.upper() not in NUMBERS_IN:
        raise ValueError(f"{name} must be one of {', '.join(NUMBERS_IN)}; got {value!r}")
    return given.upper()


def checked_clamping_mode(value: Any, *more: str) -> str | None:
    if value is not None and not (isinstance(value, str) and value in ("soft", "hard", *more)):
        raise ValueError(f"clamping_mode must be one of {('soft', 'hard', *more, None)}, got {value!r}")
    return value


def is_rotated(format: str) -> bool:
    return NUMBERS_IN[format] > 4


def outlines(boxes: np.ndarray, format: str) -> np.ndarray:
    """The boxes as points: XYXY for upright ones, and XYXYXYXY for rotated ones."""
    if format in ("XYXY", "XYXYXYXY"):
        return boxes
    if is_rotated(format):
        return rotated_boxes.corners(boxes, centred=format == "CXCYWHR")
    sizes = boxes[..., 2:]
    starts = boxes[..., :2] if format == "XYWH" else boxes[..., :2] - sizes / 2
    return np.concatenate((starts, starts + sizes), -1)


def from_outlines(points: np.ndarray, format: str) -> np.ndarray:
    if format in ("XYXY", "XYXYXYXY"):
        return points
    if is_rotated(format):
        return rotated_boxes.from_corners(points, centred=format == "CXCYWHR")
    starts = points[..., :2]
    sizes = points[..., 2:] - starts
    return np.concatenate((starts if format == "XYWH" else starts + sizes / 2, sizes), -1)


def converted(boxes: np.ndarray, old: str, new: str, whole: bool) -> np.ndarray:
    """With `whole`, corners are truncated and centres rounded down, as torchvision does for integers."""
    if is_rotated(old) != is_rotated(new):
        raise ValueError(f"boxes cannot be converted between an upright and a rotated format, got {old} to {new}")
    if NUMBERS_IN[old] == NUMBERS_IN[new] == 5:  # the angle stays as it is, even beyond a half turn
        return rotated_boxes.with_anchor_moved(boxes, 0.5 if new == "CXCYWHR" else -0.5)
    points = outlines(boxes, old)
    return np.floor(from_outlines(np.trunc(points), new)) if whole else from_outlines(points, new)


def clamped(points: np.ndarray, canvas: Canvas, mode: str | None) -> np.ndarray:
    """Outlines cut to the canvas."""
    if mode is None:
        return points
    if points.shape[-1] == 8:
        return rotated_boxes.clamped(points, canvas, hard=mode == "hard")
    return np.minimum(np.maximum(points, 0), np.array(canvas[::-1] * 2, points.dtype))


def mirrored(boxes: np.ndarray, format: str, axis: int, size: int) -> np.ndarray:
    """Flipped along x (axis 0) or y (axis 1). A rotated box starts from what was its second corner."""
    if format == "XYXYXYXY":
        result = boxes[..., [2, 3, 0, 1, 6, 7, 4, 5]]
        result[..., axis::2] = size - result[..., axis::2]
        return result
    result = rotated_boxes.with_anchor_moved(boxes, 1, 0) if format == "XYWHR" else boxes.copy()
    if format == "XYXY":
        result[..., axis::2] = size - boxes[..., axis + 2 :: -2]
    else:
        result[..., axis] = size - (boxes[..., axis] + boxes[..., axis + 2] if format == "XYWH" else result[..., axis])
    if is_rotated(format):
        result[..., 4] = 180 * axis - boxes[..., 4]
    return result


def rounding_slack(canvas: Canvas, epsilon: float = 0.0) -> float:
    """How far rounding alone may put a point beyond an edge: a few steps of float32, or one of a coarser `epsilon`."""
    return max(1e-3, max(canvas) * max(epsilon, 2.0**-21))


def usable(points: np.ndarray, canvas: Canvas, min_size: float, min_area: float, slack: float) -> np.ndarray:
    """Which outlines are large enough, and lie on the canvas or within `slack` of it."""
    if points.shape[-1] == 4:
        width, height = points[..., 2] - points[..., 0], points[..., 3] - points[..., 1]
    else:
        sizes = rotated_boxes.from_corners(points, centred=False)
        width, height = sizes[..., 2], sizes[..., 3]
    limits = np.array(canvas[::-1] * (points.shape[-1] // 2)) + slack
    inside = ((points >= -slack) & (points <= limits)).all(-1)
    return inside & (np.minimum(width, height) >= min_size) & (width * height >= min_area)
