"""Taking a sample, a batch or a list of either apart into scenes: one picture each, with what is to be drawn on it."""

import contextlib
import math
import numbers
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from ..core import boxes
from ..core.annotations import Mask
from ..core.roles import BOXES, GEOMETRY, KEYPOINTS, MASK, PICTURES, PLAIN
from ..engine.border import role_of
from .detections import as_table, is_detection, with_detections_marked
from .rasters import Raster, as_array, raster_of

_BLANK = 40
_MOST_COORDINATES = 8  # of a box


@dataclass
class Scene:
    values: np.ndarray
    """HWC."""
    title: str = ""
    description: str = ""
    masks: list[np.ndarray] = field(default_factory=list)
    """Each is (1, H, W), a map of labels, or (objects, H, W)."""
    boxes: list[np.ndarray] = field(default_factory=list)
    """Each is (N, 4, 2): the corners' x and y, as shares of the width and the height."""
    keypoints: list[np.ndarray] = field(default_factory=list)
    """Each is (objects, points, 2), in the same units."""
    labels: list[Any] = field(default_factory=list)
    """One for each object, or one for the picture."""
    scores: list[float] = field(default_factory=list)
    """A detector's, one for each box."""
    has_alpha: bool = False


def _leaves(value: Any, key: str | None = None) -> Iterator[tuple[str | None, Any]]:
    """Each with the key of the nearest dict."""
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from _leaves(item, str(name))
    elif isinstance(value, (list, tuple)) and (table := as_table(key, value)) is not None:
        yield key, table
    elif isinstance(value, (list, tuple)) and not (value and all(map(_is_label, value))):
        for item in value:
            yield from _leaves(item, key)
    else:
        yield key, value


def _is_label(value: Any) -> bool:
    return isinstance(value, (str, numbers.Integral))


def _may_be_picture(leaf: Any) -> bool:
    return role_of(leaf) in PICTURES and (role_of(leaf) is not PLAIN or leaf.ndim >= 2)


def _is_batch_of_masks(leaf: Any, images: Any) -> bool:
    """Collating takes the mark off masks, and leaves a plane of integers for each image."""
    if role_of(leaf) is not PLAIN or getattr(images, "ndim", 0) != 4 or leaf.ndim != 3:
        return False
    fits = len(leaf) == len(images) and leaf.shape[1:] in (images.shape[-2:], images.shape[-3:-1])
    return fits and as_array(leaf).dtype.kind in "biu"


def _with_masks_marked(leaves: list[tuple[str | None, Any]]) -> list[tuple[str | None, Any]]:
    first = next((leaf for _, leaf in leaves if _may_be_picture(leaf)), None)
    return [(key, Mask(leaf) if _is_batch_of_masks(leaf, first) else leaf) for key, leaf in leaves]


def _has_picture_shape(raster: Raster) -> bool:
    """Whether it is grey or colour, and too large each way to be a matrix or rows of boxes."""
    return raster.values.shape[-1] in (1, 3, 4) and min(raster.size) > _MOST_COORDINATES


def _may_be_table(leaf: Any, raster: Raster) -> bool:
    """Such as a camera's matrix, boxes, or each object's keypoints, which have rows of 2 or 3 numbers."""
    return min(raster.size) <= _MOST_COORDINATES if leaf.ndim == 2 else raster.size[1] <= 3


def _is_like(leaf: Any, raster: Raster, shown: Raster) -> bool:
    """Whether a plain leaf is a picture too, beside one that is shown. Crops may have any size."""
    if shown.size in (raster.size, tuple(leaf.shape[-2:]), tuple(leaf.shape[-3:-1])):
        return True
    values, others = raster.values, shown.values
    alike = raster.layout == shown.layout and (values.dtype, values.shape[-1]) == (others.dtype, others.shape[-1])
    could_be_any = _has_picture_shape(raster) and (leaf.ndim > 2 or values.dtype == np.uint8)
    return (alike or could_be_any) and not _may_be_table(leaf, raster)


def _pictures(leaves: list[tuple[str | None, Any]], layout: str | None) -> list[tuple[str | None, Raster]]:
    """The marked pictures or else the first likely plain one, and the plain ones that are like one of those."""
    keys = {key for key, _ in leaves}
    found = [(key, leaf) for key, leaf in leaves if _may_be_picture(leaf) and not is_detection(key, leaf, keys)]
    rasters = {id(leaf): raster_of(leaf, layout) for _, leaf in found if role_of(leaf) is not PLAIN}
    certain = list(rasters.values())
    plain = [leaf for _, leaf in found if role_of(leaf) is PLAIN]
    for leaf in plain:
        with contextlib.suppress(TypeError):  # a table of strings, say
            rasters[id(leaf)] = raster_of(leaf, layout if leaf.ndim >= len(layout or "") else None)
    if plain and not certain:
        likely = (leaf for leaf in plain if id(leaf) in rasters and not _may_be_table(leaf, rasters[id(leaf)]))
        certain = [raster_of(next(likely, plain[0]), layout)]
    return [
        (key, raster)
        for key, leaf in found
        if (raster := rasters.get(id(leaf))) is not None
        and (role_of(leaf) is not PLAIN or any(_is_like(leaf, raster, shown) for shown in certain))
    ]


def _labels(leaves: list[tuple[str | None, Any]]) -> list[Any]:
    """The leaves that hold class numbers or names: those under a key such as "labels", else those under no key."""

    def usable(leaf: Any) -> bool:
        if role_of(leaf) is PLAIN:
            return leaf.ndim <= 1 and as_array(leaf).dtype.kind in "iuU"
        return _is_label(leaf) or isinstance(leaf, (list, tuple))

    for wanted in (lambda key: key == "labels", lambda key: "label" in (key or "").lower(), lambda key: key is None):
        if found := [leaf for key, leaf in leaves if wanted(key) and usable(leaf)]:
            return [as_array(leaf) if role_of(leaf) is PLAIN else np.array(leaf, object) for leaf in found]
    return []


def _corners(leaf: Any) -> np.ndarray:
    points = boxes.outlines(_numbers(leaf), boxes.format_name(leaf.format))
    points = points if points.shape[-1] == 8 else points[..., [0, 1, 2, 1, 2, 3, 0, 3]]
    return points.reshape(*points.shape[:-1], 4, 2)


def _numbers(leaf: Any) -> np.ndarray:
    return as_array(leaf if isinstance(leaf, torch.Tensor) else leaf.data).astype(np.float64)


def _shares(items: list[np.ndarray], batch: tuple[int, ...], rank: int) -> list[list[np.ndarray]]:
    """What each frame gets of arrays that need `rank` axes: one array each, one entry of each array, or everything."""
    count = math.prod(batch)
    if count > 1 and len(items) == count:
        return [[item] for item in items]
    if count > 1 and len(items) == batch[0]:  # one for each clip
        return [[item] for item in items for _ in range(count // batch[0])]
    shares: list[list[np.ndarray]] = [[] for _ in range(count)]
    for item in items:
        axes = next((n for n in range(len(batch), 0, -1) if item.shape[:n] == batch[:n] and item.ndim >= rank + n), 0)
        for share, index in zip(shares, np.ndindex(batch), strict=True):
            share.append(item[(*index[:axes], ...)])
    return shares


def _canvas(leaf: Any) -> tuple[int, int]:
    return raster_of(leaf, None).size if role_of(leaf) is MASK else tuple(leaf.canvas_size)


def _annotate(scenes: list[Scene], batch: tuple[int, ...], leaves: list[tuple[str | None, Any]]) -> None:
    def arrays(role: str, read: Any) -> list[np.ndarray]:
        return [read(leaf) for _, leaf in leaves if role_of(leaf) is role]

    def in_canvas_units(read: Any) -> Any:
        return lambda leaf: read(leaf) / np.maximum(leaf.canvas_size[::-1], 1)

    masks = _shares(arrays(MASK, lambda leaf: np.moveaxis(raster_of(leaf, None).values, -1, -3)), batch, 2)
    corners = _shares(arrays(BOXES, in_canvas_units(_corners)), batch, 3)
    points = _shares(arrays(KEYPOINTS, in_canvas_units(lambda leaf: _numbers(leaf) + 0.5)), batch, 2)
    has_objects = any(corners) or any(mask.ndim > 2 and len(mask) > 1 for share in masks for mask in share)
    labels = _shares(_labels(leaves), batch, int(has_objects))
    scores = _shares([as_array(leaf) for key, leaf in leaves if key == "scores" and role_of(leaf) is PLAIN], batch, 1)
    for scene, *shares in zip(scenes, masks, corners, points, labels, scores, strict=True):
        scene.masks = [mask.reshape(math.prod(mask.shape[:-2]), *mask.shape[-2:]) for mask in shares[0]]
        scene.boxes = [box.reshape(-1, 4, 2) for box in shares[1]]
        scene.keypoints = [group.reshape(-1, group.shape[-2], 2) for group in shares[2] if group.size]
        scene.labels = shares[3][0].reshape(-1).tolist() if shares[3] else []
        scene.scores = shares[4][0].reshape(-1).tolist() if shares[4] and shares[4][0].dtype.kind in "fiu" else []


def _targets(sample: Any) -> Sequence[Any]:
    """The dicts of a pair (images, targets), as a detector takes and gives them. Any other sample has none."""
    if not (isinstance(sample, (list, tuple)) and len(sample) == 2 and isinstance(sample[1], (list, tuple))):
        return ()
    images, targets = sample
    are_images = all(_may_be_picture(leaf) for _, leaf in _leaves(images))
    return targets if are_images and all(isinstance(target, Mapping) for target in targets) else ()


def _scenes_of_sample(sample: Any, layout: str | None) -> list[Scene]:
    leaves = _with_masks_marked(list(_leaves(sample)))
    pictures = _pictures(leaves, layout)
    leaves = with_detections_marked(leaves, [raster.size for _, raster in pictures])
    if not pictures:  # annotations alone, on an empty canvas
        canvases = [_canvas(leaf) for _, leaf in leaves if role_of(leaf) in GEOMETRY - PICTURES]
        blank = [np.broadcast_to(np.uint8(_BLANK), (*canvas, 1)) for canvas in canvases[:1]]
        pictures = [(None, Raster(values, "HW", "{} x {}".format(*values.shape))) for values in blank]
    scenes: list[Scene] = []
    for key, raster in pictures:
        batch = raster.values.shape[:-3]
        name = key if key is not None and len(pictures) > 1 else ""
        for index in np.ndindex(batch):
            title = f"{name}[{', '.join(map(str, index))}]" if batch else name
            scenes.append(Scene(raster.values[index], title, raster.description, has_alpha=raster.has_alpha))
    batches = {raster.values.shape[:-3] for _, raster in pictures}
    if len(targets := _targets(sample)) == len(scenes):  # their keys may differ, so the leaves cannot be counted off
        for scene, target in zip(scenes, targets, strict=True):
            _annotate([scene], (), with_detections_marked(list(_leaves(target)), [scene.values.shape[:2]]))
    elif len(batches) == 1 and (len(pictures) == 1 or batches != {()}):  # views of one batch share its annotations
        batch, count = batches.pop(), len(scenes) // len(pictures)
        for view in range(len(pictures)):
            _annotate(scenes[view * count : (view + 1) * count], batch, leaves)
    elif scenes:
        _annotate(scenes, (len(scenes),), leaves)
    return scenes


def _is_collection(value: Any) -> bool:
    """Whether each item has a picture of its own, as opposed to being a part of one sample."""
    if not isinstance(value, (list, tuple)) or not value:
        return False
    pictures = [[(key, leaf) for key, leaf in _leaves(item) if _may_be_picture(leaf)] for item in value]
    if not all(pictures):
        return False
    (first_key, first), *others = (found[0] for found in pictures)

    def belongs_to_first(key: str | None, leaf: Any) -> bool:
        """Such as plain boxes in a target, or a row of class shares for each image of a batch."""
        is_shares = getattr(first, "ndim", 3) > 3 and leaf.shape[:-1] == first.shape[:1]
        return is_shares or _is_batch_of_masks(leaf, first) or (key is not None and first_key is None)

    return not any(role_of(leaf) is PLAIN and belongs_to_first(key, leaf) for key, leaf in others)


def grouped_scenes(value: Any, layout: str | None) -> list[list[Scene]]:
    """The scenes of each item of a list, or of a single sample."""
    if _is_collection(value):
        return [[scene for group in grouped_scenes(item, layout) for scene in group] for item in value]
    return [_scenes_of_sample(value, layout)]
