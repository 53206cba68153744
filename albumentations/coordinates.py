"""Boxes and keypoints as albumentations has them: tables whose further columns travel with the coordinates.

A table is a float64 array. A row of boxes is x_min, y_min, x_max, y_max in pixels, and a row of keypoints is x, y, z,
an angle in radians and a scale. Labels follow in further columns. Tagged coordinates hold the first four or two
columns, which any step can move, and their mark holds the rest.
"""

from typing import Any

import numpy as np

from ..core import boxes
from ..core.annotations import Boxes, KeyPoints
from ..core.boxes import Canvas
from ..core.dtypes import FLOAT64
from ..core.roles import BOXES, KEYPOINTS
from ..engine.border import TAGGED
from ..engine.coordinates import CoordinateContainer, TaggedBoxes, TaggedKeyPoints

Z, ANGLE, SCALE, KEYPOINT_COLUMNS = 2, 3, 4, 5


class _InTable:
    rest: np.ndarray
    """The columns after the coordinates."""
    params: Any
    """The `BboxParams` or `KeypointParams` of the call, or None."""


class _BoxesInTable(_InTable, Boxes):
    format, clamping_mode = "XYXY", None


class _KeyPointsInTable(_InTable, KeyPoints):
    pass


def tagged_table(table: np.ndarray, role: str, size: Canvas, params: Any) -> Any:
    """The leaf of a sample for a table of boxes or of keypoints, on an image of that height and width."""
    mark: Any = object.__new__(_BoxesInTable if role is BOXES else _KeyPointsInTable)
    count = 4 if role is BOXES else 2
    mark.data, mark.rest, mark.canvas_size, mark.params = table[:, :count], table[:, count:], size, params
    if role is BOXES:
        return TaggedBoxes(CoordinateContainer(mark, BOXES), mark.data, FLOAT64, size, "XYXY")
    return TaggedKeyPoints(CoordinateContainer(mark, KEYPOINTS), mark.data, FLOAT64, size)


def is_table(leaf: Any) -> bool:
    """Whether it came from `tagged_table`, and may have been computed since."""
    return isinstance(leaf.container.like if type(leaf) in TAGGED else leaf, _InTable)


def params_of(leaf: Any) -> Any:
    """The `BboxParams` or `KeypointParams` of tagged coordinates. Without those, no row may be added or dropped."""
    mark = leaf.container.like
    return mark.params if isinstance(mark, _InTable) else None


def _coordinates(leaf: Any) -> np.ndarray:
    """Those of a table, whose boxes another step may have converted."""
    return leaf.values if leaf.format in (None, "XYXY") else boxes.outlines(leaf.values, leaf.format)


def table_of(leaf: Any) -> np.ndarray:
    """A new table, for any tagged boxes or keypoints."""
    mark, values = leaf.container.like, leaf.values
    if isinstance(mark, _InTable):
        if len(values) != len(mark.rest):
            raise ValueError(
                f"a step has dropped {leaf.container.role} without their labels; within albumentations' pipelines, "
                "filter them with BboxParams or KeypointParams"
            )
        return np.concatenate((_coordinates(leaf), mark.rest), 1)
    if type(leaf) is TaggedKeyPoints:
        return np.pad(values.reshape(-1, 2).astype(np.float64), ((0, 0), (0, KEYPOINT_COLUMNS - 2)))
    if boxes.is_rotated(leaf.format):
        raise ValueError(f"this step of albumentations moves only upright boxes, got the format {leaf.format}")
    return boxes.outlines(values.astype(np.float64), leaf.format).reshape(-1, 4)


def with_table(leaf: Any, table: np.ndarray, size: Canvas | None = None) -> Any:
    """Tagged coordinates like `leaf`, with the rows of `table`, on an image of `size` or else of the same size."""
    mark, size = leaf.container.like, size or leaf.canvas
    if isinstance(mark, _InTable):
        return tagged_table(table, leaf.container.role, size, mark.params)
    if len(table) * leaf.shape[-1] != leaf.values.size:
        raise ValueError(
            f"this step of albumentations adds or drops {leaf.container.role}, which would leave their labels behind; "
            "give them by name to a Compose that has bbox_params or keypoint_params"
        )
    if type(leaf) is TaggedKeyPoints:
        return leaf._with(table[:, :2].reshape(leaf.shape), size)
    return leaf._fitted(table.reshape(leaf.shape), size, leaf.clamping_mode)


def with_angles(leaf: Any, sign: int, offset: Any) -> Any:
    """Keypoints whose angles are `sign * angle + offset`. Anything else has no angles, and comes back as it is."""
    if not isinstance(leaf.container.like, _KeyPointsInTable):
        return leaf
    table = table_of(leaf)
    table[:, ANGLE] = (sign * table[:, ANGLE] + offset) % (2 * np.pi)
    return with_table(leaf, table)


def filtered(leaf: Any, at_end: bool = False) -> Any:
    """Without the rows that the call's params drop after a step, and with boxes cut to the image."""
    params = params_of(leaf)
    if params is None or not (at_end or params.check_each_transform) or not len(leaf.values):
        return leaf
    coordinates = _coordinates(leaf)
    kept = params._kept(rows := coordinates.tolist(), leaf.canvas)
    if (changed := list(kept.values())) == rows:
        return leaf
    table = table_of(leaf) if len(kept) == len(rows) else table_of(leaf)[list(kept)]
    if changed:
        table[:, : coordinates.shape[1]] = changed
    return with_table(leaf, table)


def corner_of(size: Canvas) -> np.ndarray:
    """The far corner twice, by which a box is divided to be in fractions of the image."""
    return np.array((size[1], size[0], size[1], size[0]), np.float64)
