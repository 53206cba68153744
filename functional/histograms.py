"""Equalising by tiles (CLAHE), and equalising the lightness of a colour image alone."""

from collections.abc import Callable, Sequence
from typing import Any

from ..core import arguments
from ..core.arithmetic.colour import EQUALIZE
from ..core.arithmetic.colour_spaces import FROM_LAB, FROM_YCRCB, TO_LAB, TO_YCRCB
from ..core.arithmetic.values import ROUND
from ..core.dtypes import UINT8, UINT16, DType, real_dtype
from ..core.open_numbers import either
from ..core.pixels import Pixels, check_fits_memory
from ..engine.border import adjust_input
from ..engine.primitives.clahe import Clahe
from ..engine.primitives.colour import toned
from ..engine.primitives.colour_spaces import ConvertColours
from ..engine.primitives.values import cast
from ..engine.tagged import TaggedArray
from .modes import with_colours_changed
from .values import multiplied

_MOST_TILES = 1024
_LARGEST_TILE = 1 << 30  # kernels count in 32 bits


def _rounded_to(pixels: Pixels, dtype: DType) -> Pixels:
    """White stays white, and each sample goes to the nearest value of `dtype`."""
    if pixels.dtype is dtype:
        return pixels
    real = real_dtype(max(dtype, pixels.dtype, key=lambda each: each.itemsize))
    return cast(multiplied(cast(pixels, real), dtype.white / pixels.dtype.white), dtype, ROUND)


def on_levels(pixels: Pixels, change: Callable[[Pixels], Pixels], levels: DType = UINT8) -> Pixels:
    """`change` of the pixels as `levels`, in their own dtype again."""
    return _rounded_to(change(_rounded_to(pixels, levels)), pixels.dtype)


def checked_grid(grid_size: Any, name: str = "grid_size") -> tuple[int, int]:
    across, down = arguments.height_and_width(name, grid_size)
    if max(across, down) > _MOST_TILES:
        raise ValueError(f"{name} must be at most {_MOST_TILES} tiles each way, got {grid_size!r}")
    return across, down


def _by_tiles(pixels: Pixels, colours: int, clip_limit: float, grid: tuple[int, int]) -> Pixels:
    result = Clahe(pixels, colours, clip_limit, *grid)
    height, width = result.tile_size()
    if height * width > _LARGEST_TILE:
        raise ValueError(f"a grid_size of {grid} gives tiles of {height} x {width} pixels, too large to count")
    size = colours * (grid[0] + 1) * (grid[1] + 8) * (pixels.dtype.white + 1) * pixels.dtype.itemsize
    if size > 1 << 26:
        check_fits_memory(size, f"the tables for a grid_size of {grid}")
    return result


def _clahe(pixels: Pixels, colours: int, clip_limit: float, grid: tuple[int, int], per_channel: bool) -> Pixels:
    def equalized(levels: Pixels) -> Pixels:
        if per_channel or colours != 3 or levels.dtype is not UINT8:
            return _by_tiles(levels, colours, clip_limit, grid)
        return ConvertColours(_by_tiles(ConvertColours(levels, TO_LAB), 1, clip_limit, grid), FROM_LAB)

    return on_levels(pixels, equalized, UINT16 if pixels.dtype.white > 255 else UINT8)


@adjust_input
def clahe(inpt: Any, clip_limit: float = 4.0, grid_size: int | Sequence[int] = 8, per_channel: bool = False) -> Any:
    """Raise local contrast: equalise each tile of a grid, and blend between the tiles.

    `grid_size` is the number of tiles, or (across, down). `clip_limit` bounds how far contrast grows; 0 sets no bound.
    An RGB image of 8 bits or of floats has only its lightness changed, unless `per_channel`. In any other, each channel
    is equalised by itself. Integers of 16 bits or more have 65536 levels, and other images 256.

    >>> F.clahe(np.array([[100, 101, 102, 103]], np.uint8), clip_limit=0, grid_size=1)
    array([[ 64, 128, 191, 255]], dtype=uint8)
    """
    clip_limit, grid = arguments.number("clip_limit", clip_limit, 0), checked_grid(grid_size)
    settings = either(clip_limit == 0, 1e9, clip_limit), grid, arguments.flag("per_channel", per_channel)
    return inpt if 0 in inpt.shape else with_colours_changed(inpt, _clahe, *settings)


def equalize_by(image: TaggedArray, rule: int, per_channel: bool) -> TaggedArray:
    """Equalise over 256 levels by a rule of `core.arithmetic.histograms`: each channel, or else the luma of RGB."""

    def equalized(levels: Pixels, colours: int) -> Pixels:
        if per_channel or colours != 3:
            return toned(levels, colours, EQUALIZE, rule)
        return ConvertColours(toned(ConvertColours(levels, TO_YCRCB), 1, EQUALIZE, rule), FROM_YCRCB)

    return with_colours_changed(image, lambda pixels, colours: on_levels(pixels, lambda x: equalized(x, colours)))
