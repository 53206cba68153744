"""What a resize is in primitives, for each dtype, filter and PIL mode."""

from ..core.arguments import MAX_SIDE
from ..core.arithmetic import filters
from ..core.arithmetic.filters import EXACT, LIKE_FLOAT32, LIKE_INT16, LIKE_PILLOW
from ..core.arithmetic.values import ROUND
from ..core.containers import Container
from ..core.dtypes import FLOAT32, FLOAT64, UINT8
from ..core.pillow import STRAIGHT_ALPHA_MODES, UNBLENDABLE_MODES
from ..core.pixels import Constants, Pixels
from ..core.roles import MASK
from .fusion import cast, normalized
from .primitives import Nearest, Resample, WeighByAlpha

_FILTERS = {
    "bilinear": filters.TRIANGLE,
    "bicubic": filters.CUBIC,
    "lanczos": filters.LANCZOS,
    "box": filters.BOX,
    "hamming": filters.HAMMING,
}


def resampled(
    pixels: Pixels, container: Container, height: int, width: int, interpolation: str, antialias: bool
) -> Pixels:
    if not (0 < pixels.height <= MAX_SIDE and 0 < pixels.width <= MAX_SIDE) and pixels.channels and all(pixels.batch):
        raise ValueError(
            f"an image to resize needs 1 to {MAX_SIDE} pixels a side, got {pixels.height} x {pixels.width}"
        )
    mode, kind = container.mode, _FILTERS.get(interpolation)
    if kind is None or mode in UNBLENDABLE_MODES or container.role is MASK:
        return Nearest(pixels, height, width, centred=mode is not None or interpolation == "nearest-exact")
    if mode in STRAIGHT_ALPHA_MODES:
        return WeighByAlpha(_filtered(WeighByAlpha(pixels, True), height, width, kind, True), False)
    return _filtered(pixels, height, width, kind, antialias or mode is not None)


def _filtered(pixels: Pixels, height: int, width: int, kind: int, antialias: bool) -> Pixels:
    dtype, pillow_only = pixels.dtype, kind in (filters.BOX, filters.HAMMING)
    if dtype is UINT8:
        if pillow_only:
            return _filtered_like_pillow(pixels, height, width, kind)
        return Resample(pixels, height, width, kind, antialias, LIKE_INT16)
    # float32 would lose the low bits of wide integers.
    working = FLOAT32 if dtype.itemsize <= 2 or dtype is FLOAT32 else FLOAT64
    rounding = LIKE_FLOAT32 if working is FLOAT32 and not pillow_only else EXACT
    return cast(Resample(cast(pixels, working), height, width, kind, antialias or pillow_only, rounding), dtype, ROUND)


def _filtered_like_pillow(pixels: Pixels, height: int, width: int, kind: int) -> Pixels:
    """Pillow's 22-bit weights are too fine for int16, and exact in float64. It rounds to levels after each pass."""
    down_first = pixels.height - height > 2 * max(pixels.width - width, 0)
    add_half = Constants(FLOAT64.array([-0.5, 1.0] * pixels.channels))
    for size in ((height, pixels.width) if down_first else (pixels.height, width), (height, width)):
        if size != (pixels.height, pixels.width):
            pixels = cast(normalized(Resample(cast(pixels, FLOAT64), *size, kind, True, LIKE_PILLOW), add_half), UINT8)
    return pixels
