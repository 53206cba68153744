"""Pixels apart from any container: their geometry, and where they lie in memory."""

import ctypes
import functools
import math
import mmap
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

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


class Memory(Pixels):
    """Pixels at an address. Strides are in bytes, and may be negative or zero."""

    __slots__ = (
        "channel_stride",
        "container",
        "image_offsets",
        "origin",
        "owner",
        "padded",
        "pixel_stride",
        "row_stride",
        "row_table",
        "value",
    )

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


def _quickest_address() -> Callable[[np.ndarray], int]:
    """`array.ctypes.data` takes longer than a small kernel. The pointer is the first field of NumPy's C struct."""
    read, header = ctypes.c_size_t.from_address, object.__basicsize__

    def from_struct(array: np.ndarray) -> int:
        return read(id(array) + header).value

    probe = np.zeros(2)[1:]
    return from_struct if from_struct(probe) == probe.ctypes.data else lambda array: array.ctypes.data


address_of = _quickest_address()


class Constants:
    """A small array that a kernel reads."""

    __slots__ = ("address", "values")

    def __init__(self, values: np.ndarray) -> None:
        self.values = np.ascontiguousarray(values)
        self.address = address_of(self.values)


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


_HUGE_PAGE = 1 << 21
_madvise = ctypes.CDLL(None).madvise if hasattr(mmap, "MADV_HUGEPAGE") else None


def with_huge_pages(memory: Memory, size: int) -> Memory:
    """A new, dense result of `size` bytes. Faulting a large one in by small pages takes longer than computing it."""
    if _madvise is not None and size >= 4 * _HUGE_PAGE and not memory.row_table:
        start, end = -(-memory.origin // _HUGE_PAGE) * _HUGE_PAGE, (memory.origin + size) // _HUGE_PAGE * _HUGE_PAGE
        _madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_HUGEPAGE)
    return memory
