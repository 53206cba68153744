"""The container of PIL images, whose pixels are read and written where Pillow keeps them."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import PIL.Image

from .containers import ArrayContainer, Container
from .dtypes import FLOAT32, INT32, UINT8, UINT16, DType
from .layouts import layout_for
from .pixels import Memory, Pixels
from .roles import IMAGE


class Mode(NamedTuple):
    dtype: DType
    channels: int


MODES = {
    **dict.fromkeys(("1", "L", "P"), Mode(UINT8, 1)),  # in mode 1, any byte but 0 is white
    **dict.fromkeys(("LA", "La", "PA"), Mode(UINT8, 2)),
    **dict.fromkeys(("RGB", "YCbCr", "HSV", "LAB"), Mode(UINT8, 3)),
    **dict.fromkeys(("RGBA", "RGBa", "RGBX", "CMYK"), Mode(UINT8, 4)),
    **dict.fromkeys(("I;16", "I;16L", "I;16B", "I;16N"), Mode(UINT16, 1)),
    "I": Mode(INT32, 1),
    "F": Mode(FLOAT32, 1),
}
DEFAULT_MODES = {
    **{MODES[name]: name for name in ("L", "LA", "RGB", "RGBA", "I", "F")},
    MODES["I;16"]: "I;16" if sys.byteorder == "little" else "I;16B",
}
_TIED_TO_MODE = frozenset({"transparency", "icc_profile"})
UNBLENDABLE_MODES = frozenset({"1", "P", "PA"})
STRAIGHT_ALPHA_MODES = frozenset({"LA", "RGBA"})
LAB_SIGN_BITS = np.array([0, 128, 128], np.uint8)
"""Pillow stores LAB's a and b with 128 added, and gives them to NumPy as signed bytes. These bits differ."""
_SWAPPED_MODES = {"I;16B"} if sys.byteorder == "little" else {"I;16", "I;16L"}

# Channel stride, row stride (unused) and pixel stride. Pillow gives every pixel of several channels four bytes.
# Two channels lie in the first and the last, and a write repeats the first in between: `paste` reads those as colours.
_STRIDES = {
    name: (3 if mode.channels == 2 else 1, 0, mode.dtype.itemsize if mode.channels == 1 else 4)
    for name, mode in MODES.items()
}
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_word_at = ctypes.c_size_t.from_address
_WORD = ctypes.sizeof(ctypes.c_size_t)


def _row_table_offset() -> int | None:
    """Where the struct behind `Image.getim()` points to its rows, or None if it is not as expected.

    The Arrow export would do for one block of memory, but fails above 16 MiB; the row table serves any size. It follows
    the image's size, its palette and two typed copies of itself, and nothing is read through it until those agree.
    """
    probe = PIL.Image.new("RGB", (5, 3))
    probe.putpixel((4, 2), (11, 22, 33))
    try:
        struct = _capsule_pointer(probe.getim(), b"Pillow Imaging")
    except (ValueError, AttributeError):
        return None
    size_at = ctypes.string_at(struct, 40).find(np.array([5, 3], np.int32).tobytes())
    palette_at = -(-(size_at + 8) // _WORD) * _WORD
    palette, narrow_rows, wide_rows, rows = (_word_at(struct + palette_at + i * _WORD).value for i in range(4))
    if size_at < 0 or _WORD != 8 or palette or narrow_rows or not rows or rows != wide_rows:
        return None
    found = ctypes.string_at(_word_at(rows + 2 * _WORD).value + 16, 3) == bytes([11, 22, 33])
    return palette_at + 3 * _WORD if found else None


ROW_TABLE_OFFSET = _row_table_offset()
_HW, _HWC = layout_for(2, "HW"), layout_for(3, "HWC")


def _row_table(core: Any) -> int:
    return _word_at(_capsule_pointer(core.ptr, b"Pillow Imaging") + ROW_TABLE_OFFSET).value


class PillowContainer(Container):
    kind, role = PIL.Image.Image, IMAGE
    mode: str

    def __init__(self, mode: str, like: PIL.Image.Image | None = None, converted: bool = False) -> None:
        self.mode, self.layout = mode, _HW if MODES[mode].channels == 1 else _HWC
        self.like = like
        """The image whose palette and info the result inherits."""
        self.form = mode, like is None, converted
        self.converted = converted
        """Whether the mode has been another, whose transparency and colour profile no longer hold."""
        self.in_place = ROW_TABLE_OFFSET is not None and mode not in _SWAPPED_MODES

    def info(self) -> dict[Any, Any]:
        info = {} if self.like is None else self.like.info.copy()
        return {key: value for key, value in info.items() if key not in _TIED_TO_MODE} if self.converted else info

    def memory_of(self, image: PIL.Image.Image, core: Any) -> Memory:
        """`core` is its attribute `im`."""
        dtype, channels = MODES[self.mode]
        if not self.in_place:
            array = np.asarray(image) * np.uint8(255) if self.mode == "1" else np.asarray(image, dtype.numpy)
            array = array ^ LAB_SIGN_BITS if self.mode == "LAB" else array
            memory = ArrayContainer(self.layout).memory_of(array, dtype)
            memory.container, memory.value, memory.owner = self, image, array
            return memory
        width, height = core.size
        memory = Memory(self, image, dtype, 0, (channels, height, width), _STRIDES[self.mode])
        memory.row_table, memory.owner, memory.padded = _row_table(core), core, 1
        return memory

    def allocate(self, pixels: Pixels) -> Memory:
        if not self.in_place:
            return ArrayContainer(self.layout).allocate(pixels)
        image = PIL.Image.new(self.mode, (pixels.width, pixels.height), None)
        return self.memory_of(image, image.im)

    def allocator(self, like: Memory) -> Callable[[], tuple[Any, int, int]]:
        mode, size = self.mode, (like.width, like.height)
        return lambda: (image := PIL.Image.new(mode, size, None), 0, _row_table(image.im))

    def wrap(self, memory: Memory) -> Any:
        image = memory.value
        if isinstance(image, np.ndarray):
            stored = image.byteswap() if self.mode in _SWAPPED_MODES else image
            stored = stored ^ LAB_SIGN_BITS if self.mode == "LAB" else stored
            packing = "1;8" if self.mode == "1" else self.mode
            image = PIL.Image.frombytes(self.mode, (memory.width, memory.height), stored.tobytes(), "raw", packing)
        return self.finished(image)

    def finished(self, image: Any) -> Any:
        if self.like is not None:
            image.info = self.info()
            if self.mode in ("P", "PA") and self.like.palette is not None:
                image.putpalette(self.like.getpalette(None) or [], self.like.palette.mode)
        return image

    def share(self, memory: Memory, region: tuple[slice, slice] | None) -> Any:
        return memory.value if memory.container is self and region is None else None


def open_pillow(image: PIL.Image.Image, layout: str | None = None) -> Memory:
    """Its mode decides its layout, whatever is asked for."""
    if type(image) is not PIL.Image.Image or image.palette is not None:  # else there is nothing to load
        image.load()
    core = image.im
    mode = core.mode  # what the memory holds, whatever a subclass says
    if mode not in MODES:
        raise ValueError(f"a PIL image's mode must be one of {', '.join(MODES)}; got {mode!r}")
    return PillowContainer(mode, image).memory_of(image, core)
