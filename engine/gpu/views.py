"""Where the samples of an image lie, as a kernel will read them. Moving samples about only changes a view."""

import ctypes
from typing import Any

import numpy as np

from ...core.pixels import Memory
from .parameters import Parameters

IMAGES, CHANNELS, ROWS, COLUMNS = range(4)
Extent = tuple[int, int]
"""The first byte, and the one after the last."""


class View:
    """A sample's address is the origin plus an offset for each axis, which has a stride or a table of offsets."""

    __slots__ = ("axes", "channels", "itemsize", "origin")

    def __init__(self, origin: int, itemsize: int, channels: int, axes: list[Any]) -> None:
        self.origin, self.itemsize, self.channels, self.axes = origin, itemsize, channels, axes

    def has_strides(self) -> bool:
        """Within an image."""
        _, channels, rows, columns = self.axes
        return type(channels) is type(rows) is type(columns) is int

    def is_turned(self) -> bool:
        """Whether columns lie in memory as rows usually do."""
        _, _, rows, columns = self.axes
        return type(rows) is type(columns) is int and 0 < abs(rows) < abs(columns)

    def flip(self, axis: int, length: int) -> None:
        stride = self.axes[axis]
        if type(stride) is int:
            self.origin += (length - 1) * stride
        self.axes[axis] = -stride if type(stride) is int else stride[::-1]

    def offsets(self, axis: int, indices: Any) -> np.ndarray:
        stride = self.axes[axis]
        return indices * stride if type(stride) is int else stride[indices]

    def pick(self, axis: int, indices: np.ndarray) -> None:
        """Entry i along that axis becomes what entry `indices[i]` was."""
        self.axes[axis] = self.offsets(axis, indices)

    def fields(self, parameters: Parameters) -> tuple[int, ...]:
        """Those of the kernels' `View`."""
        head, axes = (self.origin, self.itemsize, self.channels - 1), self.axes
        if type(axes[IMAGES]) is int and self.has_strides():
            return (*head, *axes, 0, 0, 0, 0)
        tables = [0 if type(axis) is int else parameters.add(axis.tobytes()) for axis in axes]
        return (*head, *(0 if table else axis for axis, table in zip(axes, tables, strict=True)), *tables)


def _gap(axis: Any) -> int:
    """Between the first two entries."""
    return abs(axis if type(axis) is int else axis.item(1) - axis.item(0))


def as_planes(source: View, target: View, width: int) -> tuple[View, View, int, int] | None:
    """Views for `move_and_convert`, their number of planes and their width, if both have the same kind of layout."""
    (images, channels, rows, columns), count, size = source.axes, target.channels, target.itemsize
    interleaved = count > 1 and 0 < _gap(channels) < width * source.itemsize
    if source.is_turned() or interleaved != (count > 1 and target.axes[CHANNELS] == size) or count * width >> 32:
        return None
    if not interleaved:
        axes = [images, rows, channels, columns], [target.axes[axis] for axis in (IMAGES, ROWS, CHANNELS, COLUMNS)]
    elif target.axes[COLUMNS] == count * size:
        if not (source.has_strides() and columns == count * channels):
            offsets = source.offsets(COLUMNS, np.arange(width)), source.offsets(CHANNELS, np.arange(count))
            channels = np.add.outer(*offsets).reshape(-1)
        axes = [images, rows, 0, channels], [target.axes[IMAGES], target.axes[ROWS], 0, size]
        count, width = 1, count * width
    else:
        return None
    return View(source.origin, source.itemsize, 0, axes[0]), View(target.origin, size, 0, axes[1]), count, width


def view_of(memory: Memory) -> View:
    origin, images = memory.origin, 0
    if memory.image_offsets is not None:
        offsets = memory.image_offsets.values.reshape(-1)
        origin += offsets.item(0)
        if len(offsets) > 1:
            steps = np.diff(offsets)
            images = steps.item(0) if (steps == steps[0]).all() else offsets - offsets[0]
    axes = [images, int(memory.channel_stride), int(memory.row_stride), int(memory.pixel_stride)]
    return View(origin, memory.dtype.itemsize, memory.channels, axes)


def extent_of(view: View, images: int, height: int, width: int) -> Extent:
    low, high = view.origin, view.origin + view.itemsize
    for axis, length in zip(view.axes, (images, view.channels, height, width), strict=True):
        if type(axis) is not int:
            low, high = low + int(axis.min()), high + int(axis.max())
        elif axis < 0:
            low += axis * (length - 1)
        else:
            high += axis * (length - 1)
    return low, high


def bytes_in(extent: Extent) -> bytes:
    """Of the host's memory."""
    return bytes((ctypes.c_char * (extent[1] - extent[0])).from_address(extent[0]))
