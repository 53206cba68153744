"""`BboxParams` and `KeypointParams`: the formats of a call's boxes and keypoints, and which of them are kept."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import arguments, boxes
from ..core.boxes import Canvas
from .arguments import choice
from .coordinates import ANGLE, KEYPOINT_COLUMNS, SCALE, Z, corner_of

_KEYPOINT_FORMATS = "xy", "yx", "xya", "xys", "xyas", "xysa", "xyz"
_COLUMNS = {"x": 0, "y": 1, "z": Z, "a": ANGLE, "s": SCALE}
_TINY = 1e-7
_SLACK = 1e-5
"""How far rounding may put a given box outside the image, as a fraction of its side."""


class Params:
    format: str
    check_each_transform: bool

    def __init__(self, label_fields: Sequence[str] | None) -> None:
        if label_fields is not None and not (
            arguments.is_sequence(label_fields) and all(isinstance(name, str) for name in label_fields)
        ):
            raise TypeError(f"label_fields must be a list of names, or None; got {label_fields!r}")
        self.label_fields = None if label_fields is None else list(label_fields)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


class BboxParams(Params):
    """How a `Compose` reads `bboxes=`, and which boxes it keeps after each step.

    `format` is "pascal_voc" (corners in pixels), "albumentations" (corners in fractions), "coco" (corner and size in
    pixels) or "yolo" (centre and size in fractions). The arguments named in `label_fields` have an entry for each box.

    >>> crop = A.Compose([A.HorizontalFlip(p=1)], A.BboxParams("coco", ["names"], min_area=5))
    >>> result = crop(image=np.zeros((8, 8), np.uint8), bboxes=[[0, 0, 4, 2], [5, 5, 1, 1]], names=["cat", "flea"])
    >>> result["bboxes"], result["names"]
    ([[4.0, 0.0, 4.0, 2.0]], ['cat'])
    """

    def __init__(
        self,
        format: str,
        label_fields: Sequence[str] | None = None,
        min_area: float = 0.0,
        min_visibility: float = 0.0,
        min_width: float = 0.0,
        min_height: float = 0.0,
        check_each_transform: bool = True,
        clip: bool = False,
        filter_invalid_bboxes: bool = False,
        max_accept_ratio: float | None = None,
    ) -> None:
        self.format = choice("format", format, boxes.DATASET_FORMATS)
        super().__init__(label_fields)
        self.min_area = arguments.number("min_area", min_area)
        self.min_visibility = arguments.number("min_visibility", min_visibility)
        self.min_width = arguments.number("min_width", min_width)
        self.min_height = arguments.number("min_height", min_height)
        self.check_each_transform = arguments.flag("check_each_transform", check_each_transform)
        self.clip = arguments.flag("clip", clip)
        self.filter_invalid_bboxes = arguments.flag("filter_invalid_bboxes", filter_invalid_bboxes)
        self.max_accept_ratio = (
            None if max_accept_ratio is None else arguments.number("max_accept_ratio", max_accept_ratio, 1)
        )

    def _columns(self) -> int:
        return 4

    # These go over the boxes in Python: for the few that an image has, that is several times quicker than NumPy.

    def _table(self, given: np.ndarray, size: Canvas) -> np.ndarray:
        """The table for the caller's rows."""
        table = given
        if self.format != "pascal_voc":
            outlines = boxes.outlines(given[:, :4], boxes.DATASET_FORMATS[self.format])
            table = np.hstack(
                (outlines * corner_of(size) if self.format in boxes.IN_FRACTIONS else outlines, given[:, 4:])
            )
        if self.clip or self.filter_invalid_bboxes:
            table = np.hstack((np.minimum(np.maximum(table[:, :4], 0), corner_of(size)), table[:, 4:]))
        if self.filter_invalid_bboxes:
            return table[(table[:, 2:4] > table[:, :2]).all(1)]
        (height, width), across, down = size, _SLACK * size[1], _SLACK * size[0]
        for place, (left, top, right, bottom) in enumerate(table[:, :4].tolist()):
            if not (-across <= left < right <= width + across and -down <= top < bottom <= height + down):
                box = f"{given[place, :4].tolist()} in the format {self.format!r}"
                if right <= left or bottom <= top:
                    raise ValueError(
                        f"a box must have a width and a height above zero, got {box}; filter_invalid_bboxes=True "
                        "drops such boxes"
                    )
                raise ValueError(
                    f"a box must lie within the image of {height} x {width} pixels, got {box}; clip=True cuts "
                    "boxes to it"
                )
        return table

    def _rows(self, table: np.ndarray, size: Canvas) -> np.ndarray:
        """The reverse of `_table`, in place."""
        if self.format != "pascal_voc":
            outlines = table[:, :4] / corner_of(size) if self.format in boxes.IN_FRACTIONS else table[:, :4]
            table[:, :4] = boxes.from_outlines(outlines, boxes.DATASET_FORMATS[self.format])
        return table

    def _kept(self, rows: list[list[float]], size: Canvas) -> dict[int, list[float]]:
        """The boxes that stay, by their places, cut to the image. Visibility is measured against the uncut box."""
        (height, width), ratio, kept = size, self.max_accept_ratio, {}
        least_area, visibility = max(self.min_area - _TINY, _TINY), self.min_visibility - _TINY
        least_width, least_height = max(self.min_width - _TINY, 0), max(self.min_height - _TINY, 0)
        for place, box in enumerate(rows):
            left, top, right, bottom = box
            whole = (right - left) * (bottom - top)
            if left < 0 or top < 0 or right > width or bottom > height:
                left, top, right, bottom = box = [max(left, 0), max(top, 0), min(right, width), min(bottom, height)]
            across, down = right - left, bottom - top
            is_large = across >= least_width and down >= least_height and across * down >= least_area
            is_stout = ratio is None or (across <= ratio * (down + _TINY) and down <= ratio * (across + _TINY))
            if is_large and is_stout and across * down >= visibility * whole:
                kept[place] = box
        return kept


class KeypointParams(Params):
    """How a `Compose` reads `keypoints=`, and whether it drops those that leave the image.

    `format` spells the columns, such as "xy" or "xyas", where a is an angle and s a scale.

    >>> flip = A.Compose([A.HorizontalFlip(p=1)], keypoint_params=A.KeypointParams("xya"))
    >>> flip(image=np.zeros((8, 8), np.uint8), keypoints=[[1, 2, 0]])["keypoints"]
    [[6.0, 2.0, 180.0]]
    """

    def __init__(
        self,
        format: str,
        label_fields: Sequence[str] | None = None,
        remove_invisible: bool = True,
        angle_in_degrees: bool = True,
        check_each_transform: bool = True,
    ) -> None:
        self.format = choice("format", format, _KEYPOINT_FORMATS)
        super().__init__(label_fields)
        self.remove_invisible = arguments.flag("remove_invisible", remove_invisible)
        self.angle_in_degrees = arguments.flag("angle_in_degrees", angle_in_degrees)
        self.check_each_transform = arguments.flag("check_each_transform", check_each_transform)

    def _columns(self) -> int:
        return len(self.format)

    def _table(self, given: np.ndarray, size: Canvas) -> np.ndarray:
        count = len(self.format)
        table = np.concatenate((np.zeros((len(given), KEYPOINT_COLUMNS)), given[:, count:]), 1)
        table[:, [_COLUMNS[letter] for letter in self.format]] = given[:, :count]
        if "a" in self.format:
            table[:, ANGLE] = (np.radians(table[:, ANGLE]) if self.angle_in_degrees else table[:, ANGLE]) % (2 * np.pi)
        if len(visible := self._kept(table[:, :2].tolist(), size)) < len(table):
            place = next(place for place in range(len(table)) if place not in visible)
            raise ValueError(
                f"a keypoint must lie within the image of {size[0]} x {size[1]} pixels, got "
                f"{given[place, :count].tolist()} in the format {self.format!r}; remove_invisible=False "
                "allows any"
            )
        return table

    def _rows(self, table: np.ndarray, size: Canvas) -> np.ndarray:
        if "a" in self.format:
            angles = table[:, ANGLE] % (2 * np.pi)
            table[:, ANGLE] = np.degrees(angles) if self.angle_in_degrees else angles
        return table[:, [*(_COLUMNS[letter] for letter in self.format), *range(KEYPOINT_COLUMNS, table.shape[1])]]

    def _kept(self, rows: list[list[float]], size: Canvas) -> dict[int, list[float]]:
        (height, width), keeps_all = size, not self.remove_invisible
        return {i: row for i, row in enumerate(rows) if keeps_all or (0 <= row[0] < width and 0 <= row[1] < height)}


def checked_params(name: str, value: Any, kind: type) -> Any:
    """An instance of `kind`, from one, from a dict of its arguments or from albumentations' own. Or None."""
    if value is None or isinstance(value, kind):
        return value
    if type(value).__name__ == kind.__name__:
        return kind(**vars(value))
    known = inspect.signature(kind).parameters.keys()
    if not isinstance(value, dict) or (value and not {"format"} <= value.keys() <= known):
        raise ValueError(f"{name} must be a {kind.__name__}, a dict of its arguments or None; got {value!r:.60}")
    return kind(**value) if value else None
