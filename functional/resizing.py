"""Resizing."""

import warnings
from collections.abc import Sequence
from typing import Any

from ..core import arguments
from ..core.arguments import is_too_long
from ..core.geometry import scaled_size
from ..core.interpolation import Interpolation, InterpolationMode, interpolation_name
from ..core.roles import MASK, PICTURES
from ..engine.border import adjust_input
from ..engine.movable import Movable
from .windows import crop


def checked_size(size: Any, max_size: Any) -> tuple[list[int] | None, int | None]:
    if max_size is not None:
        max_size = arguments.integer("max_size", max_size, 1)
    if size is None:
        if max_size is None:
            raise ValueError("max_size must be an integer when size is None, got None")
        return None, max_size
    size = arguments.sides("size", size)
    if max_size is not None and len(size) == 2:
        raise ValueError(f"max_size goes with one size (the shorter side) or None, got size {size}")
    if max_size is not None and max_size <= size[0]:
        raise ValueError(f"max_size must be greater than size {size[0]}, got {max_size}")
    return size, max_size


def _output_size(height: int, width: int, size: Any, max_size: Any) -> Sequence[int]:
    size, max_size = checked_size(size, max_size)
    if size is not None and len(size) == 2:
        return list(size)
    if not (height and width):
        raise ValueError(f"an image of {height} x {width} pixels has no aspect ratio to keep")
    result = scaled_size(height, width, size[0] if size else 0, max_size or 0)
    if any(map(is_too_long, result)):
        raise MemoryError(f"size {size} makes an image of {height} x {width} pixels too large: {result}")
    return result


@adjust_input
def resize(
    inpt: Movable,
    size: int | Sequence[int] | None,
    interpolation: Interpolation = InterpolationMode.BILINEAR,
    max_size: int | None = None,
    antialias: bool | None = True,
) -> Any:
    """Resize to (height, width), or so that the shorter side is `size` and the longer at most `max_size`.

    The dtype is kept. `antialias` matters to bilinear and bicubic on tensors and arrays; PIL images, and the other
    filters, always have it.

    >>> F.resize(np.array([[0, 0, 0, 255, 0, 0, 0, 0]], np.uint8), [1, 2])
    array([[46, 27]], dtype=uint8)
    """
    name = interpolation_name(interpolation)
    if not arguments.flag("antialias", antialias) and inpt.container.role in PICTURES:
        if inpt.container.mode is None and name == "lanczos":
            raise ValueError(f"interpolation 'lanczos' needs antialias=True, got {antialias}")
        if inpt.container.mode is not None and antialias is False:
            warnings.warn("antialias=False is ignored: a PIL image is always antialiased", stacklevel=3)
    height, width = inpt._size()
    rows, columns = _output_size(height, width, size, max_size)
    return inpt._resized(rows, columns, name, bool(antialias))


@adjust_input
def resized_crop(
    inpt: Movable,
    top: int,
    left: int,
    height: int,
    width: int,
    size: int | Sequence[int],
    interpolation: Interpolation = InterpolationMode.BILINEAR,
    antialias: bool | None = True,
) -> Any:
    """`crop`, then `resize`. The filter never reads outside the crop.

    >>> F.resized_crop(PIL.Image.new("RGB", (60, 40)), 5, 5, 30, 30, [16, 16]).size
    (16, 16)
    """
    if inpt.container.role is MASK and interpolation_name(interpolation) == "nearest-exact":
        interpolation = "nearest"  # as in torchvision, where only `resize` has that choice for a mask
    return resize(crop(inpt, top, left, height, width), size, interpolation, None, antialias)
