"""Memory for the batches that a worker hands to another process, used again once nobody holds the last batch in it.

Fresh shared memory costs several times as much as filling it. So a worker keeps its segments mapped, and lends one out
by opening it anew under a lock. The system keeps that lock until every descriptor and mapping that stems from the
opening is gone, in whichever process, and while it is in transit. A segment that can be locked is therefore unused.
"""

import contextlib
import ctypes
import functools
import math
import mmap
import os
import sys
import weakref
from collections import deque
from collections.abc import Sequence
from itertools import chain, repeat
from multiprocessing import reduction
from typing import Any

import numpy as np
import torch
import torch.multiprocessing
import torch.utils.data
from torch.multiprocessing.reductions import reduce_storage

from .addresses import address_of
from .pixels import HUGE_PAGE, check_fits_memory

if sys.platform == "linux":
    import fcntl

    _libc = ctypes.CDLL(None, use_errno=True)
    _mmap = _libc.mmap
    _mmap.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long
    _mmap.restype = ctypes.c_void_p

_MAP_FIXED, _MADV_COLLAPSE, _MFD_CLOEXEC = 0x10, 25, 1
_BATCHES_REMEMBERED = 16
"""A segment that none of the last so many batches has used goes back to the system."""


def _sent(storage: torch.UntypedStorage) -> Any:
    """Torch's receiver knows a storage by its file, and would take a new batch for a kept one that has left that file.

    A batch leaves it when a receiver that shares by file name, as a spawned worker's parent may, sends it on.
    """
    if not hasattr(storage, "pixmill_lent"):
        return reduce_storage(storage)
    descriptor, size = storage._share_fd_cpu_()
    return _received, (reduction.DupFd(descriptor), size)


def _received(descriptor: Any, size: int) -> torch.UntypedStorage:
    return _mapped(descriptor.detach(), size)


def _mapped(opening: int, size: int) -> torch.UntypedStorage:
    """The storage has its own copy of `opening`, which is closed."""
    try:
        return torch.UntypedStorage._new_shared_fd_cpu(opening, size)  # type: ignore[attr-defined]
    finally:
        os.close(opening)


def _last_error() -> OSError:
    return OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


class _Segment:
    """A file in memory. It is no part of /dev/shm, which containers keep small, and takes room only where backed."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.backed = capacity, 0
        self.file = _libc.memfd_create(b"pixmill", _MFD_CLOEXEC)  # conda-forge's Python has no `os.memfd_create`
        if self.file < 0:
            raise _last_error()
        weakref.finalize(self, os.close, self.file).atexit = False
        os.ftruncate(self.file, capacity)
        # Huge pages need an aligned address, so the file is mapped into a larger stretch, which also unmaps it.
        self.stretch = mmap.mmap(-1, capacity + HUGE_PAGE, mmap.MAP_PRIVATE)
        self.skip = -address_of(np.frombuffer(self.stretch, np.uint8)) % HUGE_PAGE
        self.window = np.frombuffer(self.stretch, np.uint8, capacity, self.skip)
        address, access = address_of(self.window), mmap.PROT_READ | mmap.PROT_WRITE
        if _mmap(address, capacity, access, mmap.MAP_SHARED | _MAP_FIXED, self.file, 0) != address:
            raise _last_error()

    def lock(self) -> int | None:
        """A new opening that holds the lock, or None if an earlier one still does."""
        opening = os.open(f"/proc/self/fd/{self.file}", os.O_RDWR)
        try:
            fcntl.flock(opening, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            os.close(opening)
            if isinstance(error, BlockingIOError):
                return None
            raise
        return opening

    def back(self, size: int) -> None:
        """Take the memory now, when a lack of it is an error. At a kernel's write it would be a fatal signal."""
        if size <= self.backed:
            return
        if self.capacity >= HUGE_PAGE:
            size += -size % HUGE_PAGE
            with contextlib.suppress(OSError):  # small pages do too, at a third of the speed
                for offset in range(self.backed, size, HUGE_PAGE):
                    os.pwrite(self.file, b"\0", offset)  # an empty stretch is not collapsed
                self.stretch.madvise(_MADV_COLLAPSE, self.skip + self.backed, size - self.backed)
        os.posix_fallocate(self.file, self.backed, size - self.backed)
        self.backed = size

    def lend(self, size: int) -> torch.UntypedStorage | None:
        if (opening := self.lock()) is None:
            return None
        storage = _mapped(opening, size)
        vars(storage)["pixmill_lent"] = True
        reduction.ForkingPickler.register(torch.UntypedStorage, _sent)  # only in a process that lends
        self.back(size)
        return storage


@functools.cache
def _locks_hold() -> bool:
    """Whether this system and this version of torch keep a segment locked for as long as its storage lives."""
    try:
        segment = _Segment(mmap.PAGESIZE)
        storage = segment.lend(1)
        return storage is not None and segment.lend(1) is None
    except (AttributeError, OSError, RuntimeError):
        return False


_recent: deque[list[_Segment]] = deque([[]], maxlen=_BATCHES_REMEMBERED)
"""The segments of each of the last batches, the newest first."""


def _forget() -> None:
    _recent.clear()
    _recent.append([])


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)


def begin_batch() -> None:
    if _recent[0]:
        _recent.appendleft([])


def _lent(size: int) -> tuple[torch.UntypedStorage, np.ndarray]:
    capacity = max(1 << (size - 1).bit_length(), mmap.PAGESIZE)
    known = dict.fromkeys(segment for batch in list(_recent) for segment in batch if segment.capacity == capacity)
    segments, storage = chain(known, map(_Segment, repeat(capacity))), None
    while storage is None:
        segment = next(segments)
        storage = segment.lend(size)
    _recent[0].append(segment)
    return storage, segment.window[:size]


def in_worker() -> bool:
    return torch.utils.data.get_worker_info() is not None


class SharedBlock:
    """Bytes that torch sends to another process without a copy."""

    def __init__(self, size: int) -> None:
        check_fits_memory(size, "the batch")
        by_descriptor = torch.multiprocessing.get_sharing_strategy() == "file_descriptor"
        try:
            if sys.platform == "linux" and by_descriptor and _locks_hold():
                storage, window = _lent(size)
            else:
                storage, window = torch.UntypedStorage._new_shared(size), None
        except (OSError, RuntimeError) as error:
            raise MemoryError(f"cannot get {size / 2**20:,.1f} MiB of shared memory for a batch: {error}") from error
        self.bytes = torch.empty(0, dtype=torch.uint8, device="cpu").set_(storage)
        self.window = self.bytes if window is None else torch.from_numpy(window)
        """The same bytes where their pages are mapped already, and so quicker to write."""

    def views(self, shape: Sequence[int], dtype: torch.dtype, start: int = 0) -> tuple[torch.Tensor, torch.Tensor]:
        """A dense tensor to hand over, and its twin to write to."""
        part = slice(start, start + math.prod(shape) * dtype.itemsize)
        return self.bytes[part].view(dtype).view(shape), self.window[part].view(dtype).view(shape)
