"""Transforms that drop objects, with all that belongs to them."""

from typing import Any

import numpy as np
import torch

from ..core.annotations import Annotation
from ..core.arguments import number
from ..core.roles import ANNOTATIONS, BOXES, KEYPOINTS, MASK, OTHER
from ..engine.border import like_input, tag, tagged, untag
from ..engine.tagged import TaggedArray
from ..engine.windows import picked_channels
from .coordinates import get_bounding_boxes, get_keypoints
from .labels import LabelsGetter, WithLabels
from .sample import Params, Sample, role_of


def _rows(data: Any, valid: np.ndarray) -> Any:
    if isinstance(data, Annotation):
        return data._replace(data=_rows(data.data, valid))
    if isinstance(data, np.ndarray):
        return data[valid]
    rows = data.index_select(0, torch.from_numpy(valid.nonzero()[0]).to(data.device))
    return rows.as_subclass(type(data)) if role_of(data) is MASK else rows


def _kept(leaf: Any, valid: np.ndarray) -> Any:
    """The valid objects of a tagged annotation, if it has an entry for each object."""
    if type(leaf) is not TaggedArray:
        return leaf._with(leaf.values[valid]) if leaf.shape[0] == len(valid) else leaf
    pixels = leaf.pixels
    if pixels.batch:
        return (
            tag(_rows(leaf._deliver(), valid)) if leaf.shape[0] == len(valid) and leaf.layout[0] not in "HW" else leaf
        )
    if leaf.ndim == 3 and leaf.container.mode is None and pixels.channels == len(valid):
        return TaggedArray(picked_channels(pixels, tuple(valid.nonzero()[0].tolist())), leaf.container)
    return leaf


class _Sanitize(WithLabels):
    def _valid(self, flat_inputs: list[Any]) -> np.ndarray:
        raise NotImplementedError

    def transform(self, inpt: Any, params: Params) -> Any:
        valid, role = params["valid"], role_of(inpt)
        if role not in self._roles and not any(inpt is label for label in params["labels"]):
            return inpt
        return like_input(inpt, _kept(tagged(inpt), valid)) if role in ANNOTATIONS else _rows(untag(inpt), valid)

    def _run(self, sample: Sample) -> None:
        found = self._labels(sample)
        labels = () if found is None else found if isinstance(found, (tuple, list)) else (found,)
        valid = self._valid(sample.leaves)
        for label in labels:
            if role_of(label) is OTHER:
                raise ValueError(f"labels must be tensors or NumPy arrays, got {type(label).__name__}")
            if label.shape[:1] != valid.shape:
                raise ValueError(
                    f"labels must have an entry for each of the {len(valid)} objects, got shape {tuple(label.shape)}"
                )
        self._params(sample, [])  # nothing is drawn, but a record lists every step
        self._transform_leaves(sample, range(len(sample.leaves)), {"valid": valid, "labels": labels})


class SanitizeBoundingBoxes(_Sanitize):
    """Drop boxes that are too small or leave the canvas, with their labels and their instance masks.

    `labels_getter` is "default" (a key such as "labels"), None, or a function from the sample to one or several arrays.

    >>> boxes = pixmill.Boxes([[0, 0, 4, 4], [3, 3, 3, 9]], "XYXY", (10, 10))
    >>> T.SanitizeBoundingBoxes()({"boxes": boxes, "labels": torch.tensor([7, 8])})["labels"]
    tensor([7])
    """

    _roles = frozenset({BOXES, MASK})

    def __init__(self, min_size: float = 1.0, min_area: float = 1.0, labels_getter: LabelsGetter = "default") -> None:
        super().__init__(labels_getter)
        self.min_size, self.min_area = number("min_size", min_size, 1), number("min_area", min_area, 1)

    def _valid(self, flat_inputs: list[Any]) -> np.ndarray:
        boxes = tagged(get_bounding_boxes(flat_inputs))
        if len(boxes.shape) != 2:
            raise ValueError(f"the boxes to sanitize must have the shape (N, {boxes.shape[-1]}), got {boxes.shape}")
        return boxes._usable(self.min_size, self.min_area)


class SanitizeKeyPoints(_Sanitize):
    """Drop each keypoint, or group of keypoints, that is not wholly on the canvas, with its labels.

    >>> T.SanitizeKeyPoints()(pixmill.KeyPoints([[2, 3], [10, 3]], (10, 10))).data
    array([[2, 3]])
    """

    _roles = frozenset({KEYPOINTS})

    def __init__(self, labels_getter: LabelsGetter = None) -> None:
        super().__init__(labels_getter)

    def _valid(self, flat_inputs: list[Any]) -> np.ndarray:
        return tagged(get_keypoints(flat_inputs))._usable()
