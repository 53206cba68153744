"""The forms of the primitives of a resize."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from ....core.arithmetic import filters
from ....core.arithmetic.geometry import AS_TORCH
from ....core.dtypes import UINT8
from ....cpu_kernels.taps import taps_on_host
from ...primitives.primitive import Primitive
from ...primitives.resampling import Nearest, Resample, WeighByAlpha, nearest_axis, nearest_indices
from ...primitives.windows import Window
from ..operands import as_floats, as_levels, constant, repeated
from ..registry import has_no_derivative, in_torch, in_torch_for_each
from .moves import picker

_TORCH_MODES = {filters.TRIANGLE: "bilinear", filters.CUBIC: "bicubic"}


def _matrices(self: Resample, spans: Sequence[tuple[int, int]], size: int, target: int, images: Tensor) -> Tensor:
    """For each start and length on an axis of `size`, the kernel's weights, with a row for each of `target` outputs."""
    rounding = filters.EXACT if self.dtype is UINT8 else self.rounding
    filter = self.kind, filters.RADIUS[self.kind], self.antialias, rounding
    axes = [taps_on_host(*filter, length, target, self.step) for _, length in spans]
    taps = np.arange(max(len(axis[2]) for axis in axes))
    places, weights = np.empty((len(axes), target, len(taps)), np.int64), np.zeros((len(axes), target, len(taps)))
    for share, ((start, _), (first, count, values, _)) in enumerate(zip(spans, axes, strict=True)):
        places[share] = np.minimum(start + first[:, None] + taps, size - 1)
        weights[share, :, : len(values)] = np.where(taps[: len(values)] < count[:, None], values.T, 0)
    empty = images.new_zeros(len(axes), target, size)
    matrices = empty.scatter_add(2, constant(places, images, torch.int64), constant(weights, images))
    return repeated(matrices, images)[:, None]


def _resampled(self: Resample, images: Tensor, boxes: Sequence[tuple[int, int, int, int]] | None) -> Tensor:
    """With `boxes`, each share of the images is cropped to its top, left, height and width first."""
    height, width, mode = self.source.height, self.source.width, _TORCH_MODES.get(self.kind)
    # A filter that overshoots is clipped between its passes, as in the kernel.
    images, clips = as_floats(images), self.dtype is UINT8 and self.kind not in (filters.TRIANGLE, filters.AREA)
    clips = clips and self.rounding != filters.UNCLIPPED
    # torch's antialiased filters go wrong for a result of one column.
    if boxes is None and mode is not None and not self.step and not (type(self.width) is int and self.width == 1):
        if clips:
            images = as_levels(interpolate(images, (height, self.width), mode=mode, antialias=self.antialias)).float()
        images = interpolate(images, (self.height, self.width), mode=mode, antialias=self.antialias)
    else:
        boxes = boxes or [(0, 0, int(height), int(width))]
        rows, columns = map(int, images.shape[2:])
        images = images @ _matrices(self, [box[1::2] for box in boxes], columns, int(self.width), images).mT
        images = as_levels(images).float() if clips else images
        images = _matrices(self, [box[::2] for box in boxes], rows, int(self.height), images) @ images
    return as_levels(images) if self.dtype is UINT8 else images


@in_torch(Resample)
def _resample(self: Resample, images: Tensor) -> Tensor:
    return _resampled(self, images, None)


def _nearest_places(self: Nearest, source: int, target: int) -> Any:
    source, target = int(source), int(target)
    return nearest_indices(nearest_axis(self, source, target, 0, 0), target, source)


def _picked_nearest(each: Sequence[Nearest], corners: Sequence[tuple[int, int]], images: Tensor) -> Tensor:
    rows, columns = [], []
    for self, (top, left) in zip(each, corners, strict=True):
        rows.append((_nearest_places(self, self.source.height, self.height) + top).tolist())
        columns.append((_nearest_places(self, self.source.width, self.width) + left).tolist())
    down, across = (
        repeated(constant(places, images, torch.int64), images)[:, None, None] for places in (rows, columns)
    )
    return picker(each[0], images)(down.mT, across)


@in_torch(Nearest)
def _nearest(self: Nearest, images: Tensor) -> Tensor:
    if self.rule != AS_TORCH or type(self.height + self.width + self.source.height + self.source.width) is int:
        return _picked_nearest([self], [(0, 0)], images)
    mode = "nearest-exact" if self.centred else "nearest"  # with free sizes, torch finds the places
    return interpolate(as_floats(images), (self.height, self.width), mode=mode).to(images.dtype)


class ResizedCrop(Primitive):
    """A crop and the resize after it. As one step, crops of different sizes are resized together."""

    __slots__ = ("crop", "resize")

    def __init__(self, crop: Window, resize: Resample | Nearest) -> None:
        super().__init__(resize)
        self.source, self.crop, self.resize = crop.source, crop, resize


def _filter_of(self: ResizedCrop) -> Any:
    resize = self.resize
    return (resize.kind, resize.antialias, resize.rounding, resize.step) if isinstance(resize, Resample) else ()


@in_torch_for_each(ResizedCrop, _filter_of)
def _resized_crop(each: Sequence[Any], images: Tensor) -> Tensor:
    boxes = [(one.crop.top, one.crop.left, one.crop.height, one.crop.width) for one in each]
    if isinstance(each[0].resize, Resample):
        return _resampled(each[0].resize, images, boxes)
    return _picked_nearest([one.resize for one in each], [box[:2] for box in boxes], images)


has_no_derivative(WeighByAlpha, "a step on a PIL image with alpha")
