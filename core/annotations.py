"""Light marks that say what an array is, for callers without torchvision's `tv_tensors`."""

import copy
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import PIL.Image
import torch
from torch.utils.data._utils.collate import collate, default_collate_fn_map

from .arguments import as_numbers, integer, is_sequence
from .boxes import NUMBERS_IN, Canvas, checked_clamping_mode, format_name
from .dtypes import dtype_of
from .interception import unmarked
from .layouts import check_layout, layout_for

Marked = TypeVar("Marked", bound="Annotation")


def checked_canvas(canvas_size: Any) -> Canvas:
    if not (type(canvas_size) is tuple or is_sequence(canvas_size)) or len(canvas_size) != 2:
        raise TypeError(f"canvas_size must be (height, width), got {canvas_size!r}")
    return integer("canvas_size", canvas_size[0], 0), integer("canvas_size", canvas_size[1], 0)


def check_coordinates(shape: Sequence[int], format: str | None) -> None:
    """Keypoints have no format."""
    count, what = (NUMBERS_IN[format], f"{format} boxes") if format else (2, "keypoints")
    if not shape or shape[-1] != count:
        raise ValueError(f"{what} must have the shape (N, {count}), got {tuple(shape)}")


def _coordinates(data: Any, format: str | None) -> Any:
    if not isinstance(data, (np.ndarray, torch.Tensor)):
        data = as_numbers(data)
        data = data.astype(np.float32) if data.dtype.kind == "f" else data  # as torch reads Python's floats
    if data.ndim == 1:
        data = data[None] if len(data) else data.reshape(0, NUMBERS_IN[format] if format else 2)
    check_coordinates(data.shape, format)
    return data


class Annotation:
    """`data` is what was marked. `np.asarray` gives it as an array, and a DataLoader collates it as a plain tensor."""

    data: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(np.shape(self.data))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> Any:
        return (np.asarray(self.data) if isinstance(self.data, PIL.Image.Image) else self.data).dtype

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        """Plain data, as indexing one of torchvision's classes gives."""
        return (np.asarray(self.data) if isinstance(self.data, PIL.Image.Image) else self.data)[index]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        array = np.asarray(self.data, dtype)
        return array.copy() if copy else array

    def __repr__(self) -> str:
        facts = (f"{name}={value!r}" for name, value in vars(self).items() if name != "data" and value is not None)
        return f"{type(self).__name__}({', '.join([repr(self.data), *facts])})"

    def pin_memory(self: Marked) -> Marked:
        """For a DataLoader with `pin_memory=True`."""
        return self._replace(data=self.data.pin_memory()) if isinstance(self.data, torch.Tensor) else self

    def _replace(self: Marked, **changes: Any) -> Marked:
        other = copy.copy(self)
        vars(other).update(changes)
        return other


class Mask(Annotation):
    """Marks a PIL image, NumPy array or tensor of labels: it moves with the image, and is never blended or recoloured.

    The last two axes are the height and width, in arrays too, unless `layout` says otherwise.

    >>> image, mask = T.RandomHorizontalFlip(1.0)(np.zeros((1, 3, 3), np.uint8), pixmill.Mask(np.array([[0, 1, 2]])))
    >>> mask.data
    array([[2, 1, 0]])
    """

    def __init__(self, data: Any, *, layout: str | None = None) -> None:
        if isinstance(data, (np.ndarray, torch.Tensor)):
            layout_for(data.ndim, "CHW", None if layout is None else check_layout(layout))
        elif not isinstance(data, PIL.Image.Image):
            raise TypeError(f"a mask must be a PIL image, a torch tensor or a NumPy array, got {type(data).__name__}")
        self.data, self.layout = data, layout


class Boxes(Annotation):
    """Marks an array or tensor of bounding boxes, one a row, on an image of `canvas_size` (height, width).

    `format` is XYXY, XYWH or CXCYWH, or for rotated boxes XYWHR, CXCYWHR or XYXYXYXY. `clamping_mode` is "soft",
    "hard" or None, as for torchvision's `BoundingBoxes`.

    >>> F.horizontal_flip(pixmill.Boxes([[10, 0, 30, 5]], "XYXY", (50, 100))).data
    array([[70,  0, 90,  5]])
    """

    def __init__(self, data: Any, format: Any, canvas_size: Sequence[int], clamping_mode: str | None = "soft") -> None:
        self.format, self.canvas_size = format_name(format), checked_canvas(canvas_size)
        self.data, self.clamping_mode = _coordinates(data, self.format), checked_clamping_mode(clamping_mode)


class KeyPoints(Annotation):
    """Marks an array or tensor of points (x, y), with any axes in front, on an image of `canvas_size` (height, width).

    >>> F.horizontal_flip(pixmill.KeyPoints([[10, 0]], (50, 100))).data
    array([[89,  0]])
    """

    def __init__(self, data: Any, canvas_size: Sequence[int]) -> None:
        self.data, self.canvas_size = _coordinates(data, None), checked_canvas(canvas_size)


def plain_tensor(data: Any) -> torch.Tensor:
    if isinstance(data, torch.Tensor):
        return unmarked(data)
    array = np.asarray(data)
    dtype_of(array.dtype.newbyteorder("="), "an array's dtype")
    array = np.require(array != 0 if array.dtype == bool else array, array.dtype.type, ["A", "C", "W"])
    # A reversed axis of length 1 counts as contiguous, but torch refuses its stride.
    return torch.from_numpy(array.copy() if min(array.strides, default=0) < 0 else array)


def _collate(batch: Sequence[Annotation], *, collate_fn_map: Any = None) -> Any:
    return collate([plain_tensor(item.data) for item in batch], collate_fn_map=collate_fn_map)


default_collate_fn_map[Annotation] = _collate  # the way that torch documents to extend its default
