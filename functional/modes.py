"""What a PIL mode means to a change of colour: which channels are colours, and how the others become RGB."""

from collections.abc import Callable
from typing import Any

import numpy as np
import PIL.Image

from ..core.arithmetic.colour import SOLARIZE
from ..core.dtypes import BOOL, FLOAT32, UINT8, UINT16
from ..core.pillow import DEFAULT_MODES, Mode, PillowContainer
from ..core.pixels import Pixels
from ..core.roles import MASK
from ..engine.border import tag
from ..engine.primitives.colour import looked_up, toned
from ..engine.primitives.resampling import WeighByAlpha
from ..engine.primitives.values import cast
from ..engine.primitives.windows import picked_channels
from ..engine.tagged import TaggedArray
from .values import rescaled

_LAST_IS_NO_COLOUR = frozenset({"LA", "RGBA", "RGBX"})
_NEED_RGB_FIRST = frozenset({"1", "P", "PA"})
_NOT_RGB = frozenset({"HSV", "YCbCr", "LAB", "La", "RGBa"})
_RGB_TO_CMYK = np.outer([1, 1, 1, 0], np.arange(256)[::-1])
_ANY_BYTE_TO_WHITE = np.array([[0] + [255] * 255])


def has_alpha(image: TaggedArray) -> bool:
    return image.container.mode in _LAST_IS_NO_COLOUR


def check_colours(image: TaggedArray) -> None:
    """Raise unless the samples are intensities, or can be made so."""
    container = image.container
    if container.role is MASK or image.pixels.dtype is BOOL:
        given = "a mask" if container.role is MASK else "dtype bool"
        raise TypeError(f"colours can be changed in an image of integers or floats, got {given}")
    if container.mode in _NOT_RGB:
        raise ValueError(
            f"colours cannot be changed in mode {container.mode!r}; convert the image to RGB or RGBA first"
        )


def with_colours_changed(image: TaggedArray, change: Callable[..., Pixels], *arguments: Any) -> TaggedArray:
    """`image` after `change(pixels, colours, *arguments)`, which must pass on all but the first `colours` channels."""
    pixels, container = image.pixels, image.container
    mode = container.mode
    if mode == "RGB" or (mode is None and container.role is not MASK and pixels.dtype is not BOOL):
        return TaggedArray(change(pixels, pixels.channels, *arguments), container)
    check_colours(image)
    if mode in _NEED_RGB_FIRST:
        raise ValueError(f"an image of mode {mode!r} cannot hold changed colours; apply RGB or Grayscale first")
    if mode == "CMYK":
        changed = change(grey_or_rgb(image), 3, *arguments)
        return TaggedArray(looked_up(picked_channels(changed, (0, 1, 2, 0)), _RGB_TO_CMYK), container)
    return TaggedArray(change(pixels, pixels.channels - has_alpha(image), *arguments), container)


def with_each_colour_changed(image: TaggedArray, change: Callable[..., Pixels], *arguments: Any) -> TaggedArray:
    """The same for a change that looks at one pixel at a time, and so can be made to a palette."""
    container: Any = image.container
    if container.mode not in ("P", "PA") or container.like is None or container.like.palette is None:
        return with_colours_changed(image, change, *arguments)
    entries, kind = container.like.getpalette(None) or [], container.like.palette.mode
    palette = tag(np.array(entries, np.uint8).reshape(1, -1, len(kind)))
    like = PIL.Image.new(container.mode, (1, 1))
    like.putpalette(np.asarray(palette._with(change(palette.pixels, 3, *arguments))).tobytes(), kind)
    like.info = container.like.info
    return TaggedArray(image.pixels, PillowContainer(container.mode, like))


def _palette_tables(container: Any) -> np.ndarray:
    """Indices beyond the palette are black."""
    entries = [] if container.like is None else container.like.getpalette("RGB") or []
    return np.array(entries + [0] * (768 - len(entries))).reshape(256, 3).T


def black_or_white(pixels: Pixels) -> Pixels:
    """An image of mode 1 as 0 and 255. Pillow keeps whichever non-zero byte was drawn."""
    return looked_up(pixels, _ANY_BYTE_TO_WHITE)


def grey_or_rgb(image: TaggedArray) -> Pixels:
    """The colours of a PIL image as one or three channels of levels, without alpha."""
    pixels, mode = image.pixels, image.container.mode
    if mode in ("P", "PA"):
        return looked_up(picked_channels(pixels, (0, 0, 0)), _palette_tables(image.container))
    if mode == "1":
        return black_or_white(pixels)
    if mode == "CMYK":  # the light that each ink leaves, times what black leaves
        pixels = WeighByAlpha(toned(pixels, 4, SOLARIZE), True)
    elif pixels.dtype is not UINT8:
        pixels = rescaled(pixels, UINT8) if pixels.dtype is UINT16 else cast(cast(pixels, FLOAT32), UINT8)
    return picked_channels(pixels, (0,) if pixels.channels < 3 else (0, 1, 2))


def in_mode(image: TaggedArray, pixels: Pixels, mode: str) -> TaggedArray:
    """`pixels` on their way to a PIL image of `mode`."""
    container: Any = image.container
    if container.mode == mode:
        return TaggedArray(pixels, container)
    return TaggedArray(pixels, PillowContainer(mode, container.like, converted=True))


def with_other_channels(image: TaggedArray, pixels: Pixels) -> TaggedArray:
    """`pixels` in the container of `image`. A PIL image gets the usual mode for their number of channels."""
    mode = image.container.mode
    if mode is None or pixels.channels == image.pixels.channels:
        return image._with(pixels)
    held = Mode(pixels.dtype, pixels.channels)
    if mode in _NEED_RGB_FIRST or held not in DEFAULT_MODES:
        raise TypeError(f"no PIL mode holds {pixels.channels} channels made from mode {mode!r}; apply ToImage first")
    return in_mode(image, pixels, DEFAULT_MODES[held])
