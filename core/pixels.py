"""Pixels apart from any container: their geometry, and where they lie in memory."""

import ctypes
import functools
import math
import mmap
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .addresses import Constants
from .dtypes import DType


class Pixels:
    """A batch of images that exists in memory, or that can be computed. Never changed once made."""

    __slots__ = ("batch", "channels", "dtype", "height", "width")
    dtype: DType
    batch: tuple[int, ...]
    channels: int
    height: int
    width: int
    by_rows = False
    """Whether these are made from a source, and as quickly one row at a time as several."""
    source: Any = None
    """The pixels that these are made from, if any."""
    device: int | None = None
    """The index of the GPU whose memory these lie in. For pixels that are yet to be made, see `device_of`."""
    in_memory: Any = False
    """Whether these are all or a rectangle of pixels in memory, and so are cheap to read again."""

    @property
    def streams(self) -> Any:
        """Whether these and all that they are made from are `by_rows`."""
        node = self
        while node.by_rows:
            node = node.source
        return node is not self and node.streams

    def exposed(self, *classes: type) -> Any:
        """These pixels, as their own class if that is one of `classes`. While tracing, a stand-in may hide it."""
        return self


def lengths_of(pixels: Pixels) -> tuple[int, ...]:
    """In the order ...CHW."""
    return *pixels.batch, pixels.channels, pixels.height, pixels.width


def shape_only(pixels: Pixels) -> Pixels:
    """The dtype and the lengths, and nothing that they are made from."""
    shape = Pixels()
    shape.dtype, shape.batch, shape.channels = pixels.dtype, pixels.batch, pixels.channels
    shape.height, shape.width = pixels.height, pixels.width
    return shape


def device_of(pixels: Pixels) -> int | None:
    """The GPU that `pixels` are made on, or None for the CPU."""
    while pixels.source is not None:
        pixels = pixels.source
    return pixels.device


class Memory(Pixels):
    """Pixels at an address. Strides are in bytes, and may be negative or zero."""

    __slots__ = (
        "channel_stride",
        "container",
        "device",
        "image_offsets",
        "origin",
        "owner",
        "padded",
        "pixel_stride",
        "row_stride",
        "row_table",
        "stands_for",
        "value",
    )
    in_memory = streams = True

    def __init__(
        self, container: Any, value: Any, dtype: DType, origin: int, shape: Sequence[int], strides: Sequence[int]
    ) -> None:
        """`shape` and `strides` are in the order ...CHW."""
        self.container = container
        self.value = value
        """The caller's object that these are the pixels of."""
        self.owner: Any = None
        """What else must live for the address to stay good."""
        self.dtype, self.origin = dtype, origin
        self.row_table = self.padded = 0
        self.device = None
        self.image_offsets: Constants | None = None
        if len(shape) == 3:
            self.batch = ()
            self.channels, self.height, self.width = shape
            self.channel_stride, self.row_stride, self.pixel_stride = strides
        else:
            self.batch = tuple(shape[:-3])
            self.channels, self.height, self.width = shape[-3:]
            self.channel_stride, self.row_stride, self.pixel_stride = strides[-3:]
            if 0 not in shape:
                self.image_offsets = _offsets(self.batch, tuple(strides[:-3]))


def dense_size(pixels: Pixels) -> int:
    return math.prod(pixels.batch) * pixels.channels * pixels.height * pixels.width * pixels.dtype.itemsize


def dense(pixels: Pixels, owner: Any, origin: int, interleaved: bool, device: int | None) -> Memory:
    """Room for `pixels` with no gaps, in bytes that `owner` holds and that are no caller's object."""
    size, channels, height, width = pixels.dtype.itemsize, pixels.channels, pixels.height, pixels.width
    row = width * size
    strides = (size, row * channels, size * channels) if interleaved else (height * row, row, size)
    steps = [channels * height * row * math.prod(pixels.batch[axis + 1 :]) for axis in range(len(pixels.batch))]
    memory = Memory(None, None, pixels.dtype, origin, (*pixels.batch, channels, height, width), (*steps, *strides))
    memory.owner, memory.device = owner, device
    return memory


def _offsets(batch: tuple[int, ...], strides: tuple[int, ...]) -> Constants:
    check_fits_memory(8 * math.prod(batch), f"a batch of shape {batch}")
    steps = (np.arange(count, dtype=np.int64) * stride for count, stride in zip(batch, strides, strict=True))
    return Constants(functools.reduce(np.add.outer, steps))


@functools.cache
def _memory_size() -> float:
    limits = [math.inf]
    if hasattr(os, "sysconf"):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for name in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        try:
            limits.append(int(Path(name).read_text()))
        except (OSError, ValueError):
            continue
    return min(limits)


def check_fits_memory(size: int, what: str) -> None:
    """The system may grant an allocation that it cannot back, and kill the process when the kernel fills it."""
    if size > _memory_size():
        raise MemoryError(
            f"{what} is too large: it needs {size / 2**30:,.1f} GiB, "
            f"and this machine has {_memory_size() / 2**30:,.1f} GiB of memory"
        )


HUGE_PAGE = 1 << 21
_madvise = ctypes.CDLL(None).madvise if hasattr(mmap, "MADV_HUGEPAGE") else None


def with_huge_pages(memory: Memory, size: int) -> Memory:
    """A new, dense result of `size` bytes. Faulting a large one in by small pages takes longer than computing it."""
    if _madvise is not None and size >= 4 * HUGE_PAGE and not memory.row_table:
        start, end = -(-memory.origin // HUGE_PAGE) * HUGE_PAGE, (memory.origin + size) // HUGE_PAGE * HUGE_PAGE
        _madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_HUGEPAGE)
    return memory
