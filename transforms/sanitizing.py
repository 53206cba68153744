"""Transforms that drop objects, with all that belongs to them."""

import itertools
from typing import Any

import numpy as np
import torch
from torch.utils._pytree import tree_leaves, tree_map

from ..core.annotations import Annotation
from ..core.arguments import number
from ..core.roles import ANNOTATIONS, BOXES, KEYPOINTS, MASK, OTHER
from ..engine.border import like_input, tag, tagged, untag
from ..engine.primitives.windows import picked_channels
from ..engine.tagged import TaggedArray
from ..pipeline.sample import Params, Sample, role_of
from .coordinates import get_bounding_boxes, get_keypoints
from .labels import LabelsGetter, WithLabels


def kept_rows(data: Any, valid: np.ndarray) -> Any:
    if isinstance(data, Annotation):
        return data._replace(data=kept_rows(data.data, valid))
    if isinstance(data, np.ndarray):
        return data[valid]
    rows = data.index_select(0, torch.from_numpy(valid.nonzero()[0]).to(data.device))
    return rows.as_subclass(type(data)) if role_of(data) is MASK else rows


def kept_objects(leaf: Any, valid: np.ndarray) -> Any:
    """The valid objects of a tagged annotation, if it has an entry for each object."""
    if type(leaf) is not TaggedArray:
        return leaf._with(leaf.values[valid]) if leaf.shape[0] == len(valid) else leaf
    pixels = leaf.pixels
    if pixels.batch:
        return (
            tag(kept_rows(leaf._deliver(), valid))
            if leaf.shape[0] == len(valid) and leaf.layout[0] not in "HW"
            else leaf
        )
    if leaf.ndim == 3 and leaf.container.mode is None and pixels.channels == len(valid):
        return TaggedArray(picked_channels(pixels, tuple(valid.nonzero()[0].tolist())), leaf.container)
    return leaf


def _is_list(value: Any) -> bool:
    return isinstance(value, (list, tuple))


def _is_part(part: Any, sample: Any) -> bool:
    return any(leaf is part for leaf in tree_leaves(sample, lambda node: node is part))


def _label_columns(found: Any, sample: Any) -> list[Any]:
    """The arrays and lists that a getter has found. Each must have an entry for every object.

    A list of the sample's is one of those, unless it holds arrays alone: that is several, as in torchvision.
    """
    if not _is_list(found):
        return [] if found is None else [found]
    arrays = [role_of(entry) is not OTHER and getattr(entry, "shape", None) != () for entry in found]
    if all(arrays):
        return list(found)
    nested = all(is_array or _is_list(entry) for is_array, entry in zip(arrays, found, strict=True))
    return list(found) if nested and (isinstance(found, tuple) or not _is_part(found, sample)) else [found]


def _check_labels(labels: Any, count: int, sample: Any) -> None:
    if _is_list(labels):
        if not _is_part(labels, sample):
            raise ValueError(f"a list of labels must be the sample's own, not a copy; got {labels!r:.80}")
    elif role_of(labels) is OTHER:
        raise ValueError(f"labels must be tensors, NumPy arrays, lists or tuples, got {type(labels).__name__}")
    shape = (len(labels),) if _is_list(labels) else tuple(labels.shape)
    if shape[:1] != (count,):
        raise ValueError(f"labels must have an entry for each of the {count} objects, got shape {shape}")


def _with_lists_filtered(sample: Any, lists: list[Any], valid: np.ndarray) -> Any:
    def is_wanted(node: Any) -> bool:
        return any(node is labels for labels in lists)

    def filtered(node: Any) -> Any:
        return type(node)(itertools.compress(node, valid)) if is_wanted(node) else node

    return tree_map(filtered, sample, is_leaf=is_wanted)


class _Sanitize(WithLabels):
    def _valid(self, flat_inputs: list[Any]) -> np.ndarray:
        raise NotImplementedError

    def transform(self, inpt: Any, params: Params) -> Any:
        valid, role = params["valid"], role_of(inpt)
        if role not in self._roles and not any(inpt is label for label in params["labels"]):
            return inpt
        return (
            like_input(inpt, kept_objects(tagged(inpt), valid))
            if role in ANNOTATIONS
            else kept_rows(untag(inpt), valid)
        )

    def _why_in_python(self, annotated: bool) -> str | None:
        return "its labels_getter is the user's" if callable(self.labels_getter) else None

    def _run(self, sample: Sample) -> None:
        sample.change_annotations(self._sanitize)

    def _sanitize(self, sample: Sample) -> None:
        value, found = self._sample_and_labels(sample)
        labels, valid = _label_columns(found, value), self._valid(sample.leaves)
        for column in labels:
            _check_labels(column, len(valid), value)
        if lists := list(filter(_is_list, labels)):
            sample.become(_with_lists_filtered(value, lists, valid))
        self._params(sample, [])  # nothing is drawn, but a record lists every step
        self._transform_leaves(sample, range(len(sample.leaves)), {"valid": valid, "labels": labels})


class SanitizeBoundingBoxes(_Sanitize):
    """Drop boxes that are too small or leave the canvas, with their labels and their instance masks.

    `labels_getter` is "default" (a key such as "labels"), a list of keys, None, or a function from the sample to one or
    several arrays or lists.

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
