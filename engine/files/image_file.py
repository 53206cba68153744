"""An image file in memory: what its header says, and decoding all of it with Pillow."""

import contextlib
import io
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import PIL.Image

from ...core.pillow import MODES
from ...core.pixels import check_fits_memory
from ...core.switches import switched
from . import orientation
from .jpeg_header import MODE_OF_COMPONENTS, jpeg_header

_SIXTEEN_BITS = frozenset({"I;16", "I;16L", "I;16B", "I;16N"})
Listener = Callable[[str, "ImageFile", int, int, int], None]
"""Told of each decoding in its thread: the decoder, the file, the height and width made, and the shrink."""


class TooManyPixels(OSError, PIL.Image.DecompressionBombError):
    """Handlers for unreadable files and those for Pillow's own refusal both catch it."""


class _Watch(threading.local):
    on_decode: Listener | None = None


watch = _Watch()


def decodings_told_to(listener: Listener | None) -> contextlib.AbstractContextManager[None]:
    return switched(watch, "on_decode", listener)


@contextlib.contextmanager
def naming(name: str) -> Iterator[None]:
    """Pillow's plugins raise all sorts of errors for a damaged file, and none says which file it is."""
    try:
        yield
    except PIL.UnidentifiedImageError:
        raise PIL.UnidentifiedImageError(
            f"cannot read {name}: it is not an image in a known format, or its header is damaged"
        ) from None
    except PIL.Image.DecompressionBombError as error:
        raise TooManyPixels(f"cannot read {name}: {error} The limit is twice PIL.Image.MAX_IMAGE_PIXELS.") from None
    except MemoryError as error:
        raise MemoryError(f"cannot read {name}: there is not enough memory") from error
    except Exception as error:
        raise OSError(f"cannot read {name}: {error or type(error).__name__}") from error


class ImageFile:
    """Never changed once made. `height`, `width` and `mode` are those of the decoded image, turned and converted."""

    __slots__ = ("arguments", "data", "draft", "format", "height", "jpeg", "mode", "name", "orientation", "width")

    def __init__(self, data: bytes, name: str, mode: str | None, draft: bool, exif: bool) -> None:
        self.arguments = data, name, mode, draft, exif
        self.data, self.name, self.jpeg, self.orientation = data, name, jpeg_header(data), orientation.UPRIGHT
        if not data:
            raise PIL.UnidentifiedImageError(f"cannot read {name}: it is empty")
        if self.jpeg is not None:
            height, width, own_mode = self.jpeg.height, self.jpeg.width, MODE_OF_COMPONENTS[self.jpeg.components]
            self.format = "JPEG"
        else:
            with self.opened() as image:
                (width, height), own_mode, self.format = image.size, image.mode, image.format or "image"
        self._check_size(height, width)
        if exif and (self.jpeg is None or self.jpeg.may_be_turned):
            with self.opened() as image:
                self.orientation = orientation.of(image, data)
        self.height, self.width = (width, height) if self.orientation.transposed else (height, width)
        self.mode, self.draft = mode or own_mode, draft and self.jpeg is not None
        if self.mode not in MODES:
            raise OSError(f"cannot read {name}: pixmill has no mode {self.mode!r}; pass mode='RGB'")

    def __reduce__(self) -> tuple[Any, ...]:
        return ImageFile, self.arguments

    def _check_size(self, height: int, width: int) -> None:
        limit = PIL.Image.MAX_IMAGE_PIXELS
        if limit is not None and height * width > 2 * limit:
            raise TooManyPixels(
                f"cannot read {self.name}: its header claims {height} x {width} pixels, and the limit is "
                f"{2 * limit} pixels, twice PIL.Image.MAX_IMAGE_PIXELS"
            )
        if height * width > 1 << 26:
            check_fits_memory(4 * height * width, self.name)

    @contextlib.contextmanager
    def opened(self) -> Iterator[PIL.Image.Image]:
        with naming(self.name):
            yield PIL.Image.open(io.BytesIO(self.data))

    def jpeg_info(self) -> dict[Any, Any]:
        """What `decoded().info` would hold."""
        with self.opened() as image:
            return self.orientation.upright_info(image.info)

    def decoded(self, shrink: int = 1) -> PIL.Image.Image:
        """The whole image, by Pillow. Only a JPEG file can be shrunk."""
        with self.opened() as image:
            if shrink > 1:
                image.draft(None, (image.width // shrink, image.height // shrink))
            image.load()
            result = self.orientation.applied(_converted(image, self.mode))
            if result.size != (-(-self.width // shrink), -(-self.height // shrink)):
                raise OSError(f"it has {result.height} x {result.width} pixels, and its header says otherwise")
        if watch.on_decode is not None:
            watch.on_decode("Pillow", self, result.height, result.width, shrink)
        return result


def _converted(image: PIL.Image.Image, mode: str) -> PIL.Image.Image:
    if image.mode == mode:
        return image
    sixteen_bits = image.mode in _SIXTEEN_BITS or (image.mode == "I" and image.format in ("PNG", "PPM"))
    if sixteen_bits and MODES[mode].dtype.itemsize == 1:  # Pillow would clip to 255
        samples, info = np.asarray(image), image.info
        image = PIL.Image.fromarray((samples >> 8).astype(np.uint8))
        if (clear := info.pop("transparency", None)) is not None and mode in ("LA", "RGBA"):
            image.putalpha(PIL.Image.fromarray((samples != clear) * np.uint8(255)))
        image.info = info
    elif mode in ("L", "RGB") and isinstance(image.info.get("transparency"), bytes):
        del image.info["transparency"]  # as Pillow does, but with a warning for each file
    return image.convert(mode)
