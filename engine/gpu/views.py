"""Where the samples of an image lie, as a kernel will read them. Moving samples about only changes a view."""

import math
from typing import Any

import numpy as np

from ...core.addresses import Constants
from ...core.open_numbers import Open, either, larger, smaller
from ...core.pixels import Memory
from .parameters import Buffer, Deferred, HostBytes, deferred

IMAGES, CHANNELS, ROWS, COLUMNS = range(4)
Extent = tuple[int, int]
"""The first byte, and the one after the last."""


def is_stride(axis: Any) -> bool:
    return type(axis) is int or type(axis) is Open


def offsets_along(axis: Any, indices: Any) -> np.ndarray:
    return np.asarray(indices, np.int64) * axis if type(axis) is int else axis[np.asarray(indices)]


class View:
    """A sample's address is the origin plus an offset for each axis, which has a stride or a table of offsets."""

    __slots__ = ("axes", "channels", "itemsize", "origin")

    def __init__(self, origin: int, itemsize: int, channels: int, axes: list[Any]) -> None:
        self.origin, self.itemsize, self.channels, self.axes = origin, itemsize, channels, axes

    def has_strides(self) -> bool:
        """Whether no axis within an image has a table."""
        return all(map(is_stride, self.axes[CHANNELS:]))

    def is_planar(self) -> Any:
        """Whether each row of a channel is packed. The view must have strides."""
        return self.axes[COLUMNS] == self.itemsize

    def is_channels_last(self) -> Any:
        """Whether each row is packed with all its channels. The view must have strides."""
        _, channels, _, columns = self.axes
        return (columns == self.channels * self.itemsize) & ((channels == self.itemsize) | (self.channels == 1))

    def is_turned(self) -> Any:
        """Whether columns lie in memory as rows usually do."""
        _, _, rows, columns = self.axes
        return is_stride(rows) and is_stride(columns) and (rows != 0) & (abs(rows) < abs(columns))

    def flip(self, axis: int, length: int, wanted: Any = True) -> None:
        """`wanted` may be open if the axis has a stride."""
        stride = self.axes[axis]
        if is_stride(stride):
            self.origin += (length - 1) * stride * wanted
            self.axes[axis] = either(wanted, -stride, stride)
        elif wanted:
            self.axes[axis] = deferred(np.flip, stride)

    def pick(self, axis: int, indices: Any) -> None:
        """Entry i along that axis becomes what entry `indices[i]` was."""
        self.axes[axis] = deferred(offsets_along, self.axes[axis], indices)

    def fields(self, parameters: Buffer) -> tuple[int, ...]:
        """The fields of the kernels' `View`. Any tables are added to the parameters."""
        strides, tables = self.axes.copy(), [0, 0, 0, 0]
        for index, axis in enumerate(self.axes):
            if not is_stride(axis):
                strides[index], tables[index] = 0, parameters.add(axis)
        return self.origin, self.itemsize, self.channels - 1, *strides, *tables


def _channel_gap(axis: Any) -> Any:
    """The bytes between the first two channels. It only chooses a kernel, so for picks of picks a guess will do."""
    if type(axis) is Deferred:
        inner, picks = axis.arguments
        return _channel_gap(inner) * abs(picks[1] - picks[0] if len(picks) > 1 else 0)
    return abs(axis if is_stride(axis) else axis.item(1) - axis.item(0))


def _interleaved_offsets(columns: Any, channels: Any, width: int, count: int) -> np.ndarray:
    return np.add.outer(offsets_along(columns, np.arange(width)), offsets_along(channels, np.arange(count))).reshape(-1)


def as_planes(source: View, target: View, width: int) -> tuple[View, View, int, int] | None:
    """Views for `move_and_convert`, their number of planes and their width, if both are planar or both interleaved."""
    (images, channels, rows, columns), count, size = source.axes, target.channels, target.itemsize
    interleaved = count > 1 and ((gap := _channel_gap(channels)) > 0) & (gap < width * source.itemsize)
    differ = interleaved != (count > 1 and target.axes[CHANNELS] == size)
    if source.is_turned() | differ | (count * width >> 32):
        return None
    if not interleaved:
        axes = [images, rows, channels, columns], [target.axes[axis] for axis in (IMAGES, ROWS, CHANNELS, COLUMNS)]
    elif target.axes[COLUMNS] == count * size:
        if not (source.has_strides() and columns == count * channels):
            channels = deferred(_interleaved_offsets, columns, channels, width, count)
        axes = [images, rows, 0, channels], [target.axes[IMAGES], target.axes[ROWS], 0, size]
        count, width = 1, count * width
    else:
        return None
    return View(source.origin, source.itemsize, 0, axes[0]), View(target.origin, size, 0, axes[1]), count, width


def view_of(memory: Memory) -> View:
    origin, strides = memory.origin, (memory.channel_stride, memory.row_stride, memory.pixel_stride)
    images: Any = 0
    if type(memory.image_offsets) is Constants:
        offsets = memory.image_offsets.values.reshape(-1)
        origin += offsets.item(0)
        if len(offsets) > 1:
            steps = np.diff(offsets)
            images = steps.item(0) if (steps == steps[0]).all() else offsets - offsets[0]
    elif memory.batch and memory.image_offsets is not None:  # a program has only the table's address
        images = HostBytes(memory.image_offsets.address, 8 * math.prod(memory.batch))
    axes = [images, *(stride if is_stride(stride) else int(stride) for stride in strides)]
    return View(origin, memory.dtype.itemsize, memory.channels, axes)


def extent_of(view: View, images: int, height: int, width: int) -> Extent:
    low, high = view.origin, view.origin + view.itemsize
    for axis, length in zip(view.axes, (images, view.channels, height, width), strict=True):
        if is_stride(axis):
            reach = axis * (length - 1)
            low, high = low + smaller(reach, 0), high + larger(reach, 0)
        else:
            low, high = low + int(axis.min()), high + int(axis.max())
    return low, high
