"""The two libraries that can decode part of a JPEG file. Both release the GIL while they do."""

import contextlib
import ctypes
import functools
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import NamedTuple

import PIL._imaging

from ...cpu_kernels import jpeg, jpeg_scan


class Request(NamedTuple):
    """Rows of `width * components` bytes to fill, `pitch` apart from `origin`. Sizes count pixels after the shrink."""

    shrink: int
    components: int
    image_height: int
    image_width: int
    top: int
    left: int
    height: int
    width: int
    origin: int
    pitch: int


class Decoder(NamedTuple):
    name: str
    fill: Callable[[bytes, Request], bool]
    """False after an error or a warning, or if the file is not as the request says."""


class _Fraction(ctypes.Structure):
    _fields_ = [("numerator", c_int), ("denominator", c_int)]


class _Rectangle(ctypes.Structure):
    _fields_ = [("left", c_int), ("top", c_int), ("width", c_int), ("height", c_int)]


# From turbojpeg.h.
_DECOMPRESS = 1
_STOP_ON_WARNING, _JPEG_WIDTH, _JPEG_HEIGHT = 0, 5, 6
_PIXEL_FORMATS = {3: 0, 1: 6}
_TURBOJPEG_FILE = {"darwin": "libturbojpeg.0.dylib", "win32": "turbojpeg.dll"}.get(sys.platform, "libturbojpeg.so.0")
_HOMEBREW = "/opt/homebrew/opt/jpeg-turbo", "/usr/local/opt/jpeg-turbo"


def _turbojpeg_at(path: str) -> Decoder:
    """Versions before 3 lack these names."""
    quick, slow = ctypes.PyDLL(path), ctypes.CDLL(path)
    create, destroy, get, set_, read_header, scale, crop, decompress = (
        quick.tj3Init,
        quick.tj3Destroy,
        quick.tj3Get,
        quick.tj3Set,
        quick.tj3DecompressHeader,
        quick.tj3SetScalingFactor,
        quick.tj3SetCroppingRegion,
        slow.tj3Decompress8,
    )
    create.restype, destroy.argtypes, destroy.restype = c_void_p, [c_void_p], None
    get.argtypes, set_.argtypes = [c_void_p, c_int], [c_void_p, c_int, c_int]
    scale.argtypes, crop.argtypes = [c_void_p, _Fraction], [c_void_p, _Rectangle]
    read_header.argtypes = [c_void_p, c_char_p, c_size_t]
    decompress.argtypes = [c_void_p, c_char_p, c_size_t, c_void_p, c_int, c_int]

    def fill(data: bytes, request: Request) -> bool:
        shrink, components, image_height, image_width, top, left, height, width, origin, pitch = request
        handle = create(_DECOMPRESS)
        if not handle:
            return False
        try:
            return not (
                set_(handle, _STOP_ON_WARNING, 1)
                or read_header(handle, data, len(data))
                or -(-get(handle, _JPEG_HEIGHT) // shrink) != image_height
                or -(-get(handle, _JPEG_WIDTH) // shrink) != image_width
                or (shrink > 1 and scale(handle, _Fraction(1, shrink)))
                or crop(handle, _Rectangle(left, top, width, height))
                or decompress(handle, data, len(data), origin, pitch, _PIXEL_FORMATS[components])
            )
        finally:
            destroy(handle)

    return Decoder("TurboJPEG", fill)


def _turbojpeg() -> Iterator[Decoder]:
    chosen = os.environ.get("PIXMILL_TURBOJPEG", "")
    if chosen.lower() == "off":
        return
    if chosen:
        try:
            decoder = _turbojpeg_at(chosen)
        except (OSError, AttributeError) as error:
            message = f"PIXMILL_TURBOJPEG must be 'off' or the path of a TurboJPEG 3 library, got {chosen!r}: {error}"
            warnings.warn(message, RuntimeWarning, stacklevel=1)
        else:
            yield decoder
        return
    prefixes = filter(None, (sys.prefix, os.environ.get("CONDA_PREFIX"), *_HOMEBREW))
    paths = (Path(prefix, "Library/bin" if os.name == "nt" else "lib", _TURBOJPEG_FILE) for prefix in prefixes)
    for path in (*map(str, paths), _TURBOJPEG_FILE):
        with contextlib.suppress(OSError, AttributeError):
            yield _turbojpeg_at(path)


_STRUCT_SIZES = {62: 632, 80: 656}
"""Of `jpeg_decompress_struct` in each version of the interface, where pointers and longs have 64 bits."""


def _pillows_libjpeg() -> Iterator[Decoder]:
    """The shared library that Pillow has loaded, if it is libjpeg-turbo: no other can crop."""
    if os.environ.get("PIXMILL_LIBJPEG", "").lower() == "off" or os.name != "posix" or sys.maxsize < 1 << 32:
        return
    try:
        pillow = ctypes.CDLL(PIL._imaging.__file__)  # names are also looked up in the libraries that it needs
        library = [ctypes.cast(pillow[f"jpeg_{name}"], c_void_p).value for name in jpeg.Library.fields]
    except (OSError, AttributeError):
        return
    handlers = jpeg.leave_on_error.address(), jpeg.leave_on_warning.address()
    kernel = ctypes.CFUNCTYPE(c_int64, c_char_p)(jpeg.decode_region.address())

    def fill(interface: tuple[int, int], data: bytes, request: Request) -> bool:
        return bool(kernel(jpeg.Decoding.packing.pack(*library, *handlers, *interface, *_span(data), *request)))

    for interface in _STRUCT_SIZES.items():
        yield Decoder("libjpeg-turbo", functools.partial(fill, interface))


def _span(data: bytes) -> tuple[int, int]:
    return c_void_p.from_buffer(c_char_p(data)).value or 0, len(data)


def candidates() -> Iterator[Decoder]:
    """In order of preference. None has been tried yet."""
    yield from _turbojpeg()
    yield from _pillows_libjpeg()


@functools.cache
def _marker_after() -> Callable[[bytes, int, int], int]:
    return ctypes.PYFUNCTYPE(c_int64, c_char_p, c_int64, c_int64)(jpeg_scan.marker_after.address())


def scan_ends_the_image(data: bytes, start: int) -> bool:
    """Whether the first marker after the scan at `start` is the end marker."""
    address, size = _span(data)
    return _marker_after()(jpeg_scan.Scan.packing.pack(address), start, size) == 0xD9
