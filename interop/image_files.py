"""Opening image files lazily."""

import contextlib
import io
import os
from collections.abc import Sequence
from typing import IO, Any

import numpy as np
import PIL.Image
import PIL.ImageColor

from ..core.arguments import integer, is_sequence, without_null
from ..engine.files import png, tiff, unsupported
from ..engine.files.cached_file import Options, cached_file
from ..engine.files.image_file import ImageFile, naming
from ..engine.files.lazy_image import LazyImage
from ..engine.files.modes import Colour
from ..functional.conversion import check_mode
from .pixel_cache import PixelCache, check_cache

_READ_UNSEEN = 1 << 26
"""A larger file is read only once its header has passed for an image's."""


def open_image(
    source: str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes],
    mode: str | None = "RGB",
    *,
    draft: bool = False,
    exif: bool = False,
    background: int | str | Sequence[int] | None = None,
    cache: PixelCache | None = None,
) -> PIL.Image.Image:
    """A PIL image that is decoded when a pipeline needs its pixels, and of a JPEG file only where it needs them.

    `source` is a path, a file's content or a binary file, which is read at once and not kept open. The pixels equal
    those of `PIL.Image.open(source).convert(mode)`, except that samples of more than 8 bits are scaled, not clipped.
    `mode=None` keeps the file's mode and all its bits. `draft=True` lets the JPEG decoder do part of a large shrink,
    which changes pixels a little. `exif=True` turns the image as its EXIF orientation says. `background` is put under
    transparent pixels: a grey level, `(red, green, blue)` or a colour's name. A file that is unreadable, or that would
    come out black or clipped in `mode`, raises an `OSError` that names it. With a `PixelCache` as `cache`, the whole
    image is decoded on its first use and kept, and an unchanged file is then not read again.

    >>> import io
    >>> file = io.BytesIO()
    >>> PIL.Image.new("L", (640, 480)).save(file, "JPEG")
    >>> image = pixmill.open_image(file)
    >>> image.size, image.mode
    ((640, 480), 'RGB')
    >>> T.Compose([T.RandomResizedCrop(224), T.ToImage()])(image).shape
    torch.Size([3, 224, 224])
    """
    check_mode(mode)
    check_cache(cache)
    if not (_is_flag(draft) and _is_flag(exif)):
        raise TypeError(f"draft and exif must each be True or False, got draft={draft!r} and exif={exif!r}")
    options = Options(mode, bool(draft), bool(exif), None if background is None else _colour(background))
    if cache is None:
        content, name = _content_and_name(source)
        return LazyImage(ImageFile(content, name, *options))
    if isinstance(source, (str, os.PathLike)):
        path, name, read = os.fsdecode(source), _quoted(source), lambda: _content_and_name(source)[0]
    else:
        content, name = _content_and_name(source)
        path, read = None, lambda: content
    return LazyImage(cached_file(cache._folder, cache._max_side, path, name, read, options))


def _is_flag(value: Any) -> bool:
    return isinstance(value, (int, np.bool_)) and value in (False, True)


def _colour(background: Any) -> Colour:
    accepted = "a level from 0 to 255, three of them, or the name of an opaque colour such as 'white' or '#808080'"
    try:
        given = PIL.ImageColor.getrgb(background) if isinstance(background, str) else background
        levels = given if is_sequence(given) else [given] * 3
        red, green, blue = (integer("background", level, 0, 255) for level in levels)
    except (TypeError, ValueError) as error:
        raise type(error)(f"background must be {accepted}; got {background!r}") from None
    return red, green, blue


def _in_text_mode(file: Any) -> bool:
    """For wrappers, such as a temporary file. Only text has an encoding."""
    return isinstance(getattr(file, "encoding", None), str) and isinstance(getattr(file, "mode", None), str)


def _content_and_name(source: Any) -> tuple[bytes, str]:
    if isinstance(source, (str, os.PathLike)):
        path = os.fsdecode(source)
        name = _quoted(without_null("source", path))
        with io.FileIO(path) as file:
            if os.fstat(file.fileno()).st_size > _READ_UNSEEN:
                head = file.read(unsupported.HEAD)
                if not head.startswith((png.SIGNATURE, *tiff.SIGNATURES)):  # of which Pillow refuses some sound ones
                    with naming(name, head):
                        PIL.Image.open(file)
                file.seek(0)
            return file.readall(), name
    if isinstance(source, (bytes, bytearray, memoryview)):
        data = bytes(source)
        return data, f"the given {len(data)} bytes"
    if not hasattr(source, "read") or isinstance(source, io.TextIOBase) or _in_text_mode(source):
        raise TypeError(f"source must be a path, bytes or a file opened in binary mode, got {type(source).__name__}")
    with contextlib.suppress(AttributeError, OSError):  # from its start, as Pillow does, unless it is a stream
        source.seek(0)
    own = getattr(source, "name", None)
    name = _quoted(own) if isinstance(own, (str, os.PathLike)) else f"the given {type(source).__name__}"
    with naming(name):
        return bytes(source.read()), name


def _quoted(path: Any) -> str:
    """Unlike `repr`, this leaves a backslash single, and the message can be printed whatever bytes the path has."""
    return "'" + os.fsdecode(path).encode(errors="backslashreplace").decode() + "'"
