"""Memory beside a protected page, so that a kernel that strays kills the process. Use these in a subprocess."""

import contextlib
import ctypes
import functools
import mmap
import sys

import numpy as np
import PIL.Image
import torch

from pixmill.core import containers
from pixmill.core.addresses import Constants
from pixmill.core.pillow import MODES
from pixmill.cpu_kernels import stage
from pixmill.engine.cpu import transfers

SIDES = ("start", "end")
_PAGE, _POISON = mmap.PAGESIZE, 0xA5
_mprotect = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)(
    ("mprotect", ctypes.CDLL(None))
)


def between_guards(size):
    """Whole pages that hold `size` bytes, filled with poison, with a protected page on either side."""
    inner = -(-size // _PAGE) * _PAGE
    whole = np.frombuffer(mmap.mmap(-1, inner + 2 * _PAGE), np.uint8)
    for offset in (0, _PAGE + inner):
        assert _mprotect(whole.ctypes.data + offset, _PAGE, 0) == 0
    pages = whole[_PAGE : _PAGE + inner]
    pages[:] = _POISON
    return pages


def _guarded_pil(image, side):
    dtype, channels = MODES[image.mode]
    row = image.width * (dtype.itemsize if channels == 1 else 4)
    memory = guarded(np.zeros(image.height * row, np.uint8), side)
    core = PIL.Image.core.map_buffer(memory, image.size, "raw", 0, (image.mode, row, 1))
    core.paste(image.im, (0, 0, *image.size))
    copy = image._new(core)
    if image.palette is not None:
        copy.putpalette(image.getpalette())
    return copy


def guarded(image, side="end"):
    """A copy of an image, with its strides, whose first ("start") or last ("end") byte touches a guard."""
    if isinstance(image, PIL.Image.Image):
        return _guarded_pil(image, side) if image.width and image.height and image.mode != "1" else image
    if not image.nbytes:
        return image
    if isinstance(image, torch.Tensor):
        stand_in = image.view(torch.int16) if image.dtype is torch.bfloat16 else image
        return torch.from_numpy(guarded(stand_in.numpy(), side)).view(image.dtype)
    low, high = np.lib.array_utils.byte_bounds(image)
    pages = between_guards(high - low)
    offset = image.ctypes.data - low + (0 if side == "start" else len(pages) - (high - low))
    copy = np.ndarray(image.shape, image.dtype, pages, offset, image.strides)
    copy[...] = image
    copy.flags.writeable = image.flags.writeable
    return copy


class Scratch:
    """A `calloc`, a `malloc` and a `free` that give each block pages of its own."""

    def __init__(self, side, fail_from):
        self.side, self.fail_from = side, fail_from
        self.requests, self.blocks, self.faults = 0, {}, []

    def calloc(self, count, size):
        self.requests += 1
        if self.fail_from is not None and self.requests > self.fail_from:
            return None
        size *= count
        pages = between_guards(size)
        # A block that starts a cache line has the least room to spare once the driver has aligned it.
        start = 0 if self.side == "start" else (len(pages) - size) & -64
        pages[start : start + size] = 0
        self.blocks[pages.ctypes.data + start] = pages[:start], pages[start + size :]
        return pages.ctypes.data + start

    def malloc(self, size):
        address = self.calloc(1, size)
        if address is not None:
            ctypes.memset(address, 0xFF, size)  # NaN in every float dtype
        return address

    def free(self, address):
        if address not in self.blocks:
            self.faults.append("a block was freed twice, or never allocated")
        elif any((beside != _POISON).any() for beside in self.blocks.pop(address)):
            self.faults.append("a kernel wrote outside its scratch block")


class _Allocator:
    """Passes each request on to `scratch`, or to the system. Its addresses never change, since programs keep them."""

    def __init__(self):
        self.scratch, pointer, size = None, ctypes.c_void_p, ctypes.c_size_t
        types = ctypes.CFUNCTYPE(pointer, size, size), ctypes.CFUNCTYPE(pointer, size), ctypes.CFUNCTYPE(None, pointer)
        self.callbacks = list(map(self._callback, ("calloc", "malloc", "free"), types, stage.ALLOCATOR))
        self.addresses = [ctypes.cast(callback, pointer).value for callback in self.callbacks]

    def _callback(self, name, kind, address):
        usual = kind(address)
        return kind(lambda *arguments: getattr(self.scratch, name, usual)(*arguments))


_allocator = _Allocator()


@contextlib.contextmanager
def guarded_scratch(side="end", fail_from=None):
    """Kernels get their scratch against a guard, and must free it. `fail_from=n` refuses all but the first n blocks."""
    scratch, usual = Scratch(side, fail_from), (_allocator.scratch, stage.ALLOCATOR[:])
    _allocator.scratch, stage.ALLOCATOR[:] = scratch, _allocator.addresses
    try:
        yield scratch
    finally:
        _allocator.scratch, stage.ALLOCATOR[:] = usual
    assert not scratch.faults, scratch.faults
    assert not scratch.blocks, f"{len(scratch.blocks)} scratch blocks were never freed"


class Guards:
    """From now on, pixmill's new arrays, tensors, PIL images and tables lie against a guard. It cannot be undone."""

    def __init__(self):
        self.side, self.buffers, self.scratch_blocks, self.unset = "start", 0, 0, 0
        stage.ALLOCATOR[:] = _allocator.addresses
        np.empty, torch.empty, PIL.Image.new = map(self._against_guard, (np.empty, torch.empty, PIL.Image.new))
        transfers.last_cache_size = lambda: 0  # small results are streamed too, where they are aligned
        empty_strided, keep_table = containers.empty_tensor, Constants.__init__
        for name, module in list(sys.modules.items()):
            if name.startswith("pixmill.") and vars(module).get("empty_tensor") is empty_strided:
                module.empty_tensor = self._against_guard(empty_strided)
        Constants.__init__ = lambda table, values: keep_table(table, self.beside(np.ascontiguousarray(values)))

    def beside(self, image):
        self.buffers += 1
        return guarded(image, self.side)

    @contextlib.contextmanager
    def around(self, side):
        """Scratch memory too, and all on one side."""
        self.side = side
        with guarded_scratch(side) as scratch:
            yield
        self.scratch_blocks += scratch.requests

    def _against_guard(self, empty):
        @functools.wraps(empty)
        def replacement(*args, **kwargs):
            made = empty(*args, **kwargs)
            if not sys._getframe(1).f_globals["__name__"].startswith("pixmill."):
                return made
            if not isinstance(made, PIL.Image.Image):
                # Other bytes each time, so that a pixel that is never written shows.
                self.unset = self.unset % 61 + 1
                address = made.ctypes.data if isinstance(made, np.ndarray) else made.data_ptr()
                ctypes.memset(address, self.unset, made.nbytes)
            return self.beside(made)

        return replacement
