"""The primitive that shifts HSV or makes grey, with OpenCV's rounding."""

from typing import Any

from ...core.arithmetic.recolouring import NEAREST_LUMA, SHIFT_HSV
from ...core.arithmetic.values import ROUND, TRUNCATE
from ...core.dtypes import UINT8, real_dtype
from ...core.pixels import Pixels
from ...cpu_kernels import recolouring
from .primitive import Primitive, lowers_pointwise
from .values import cast


class Recolour(Primitive):
    """The first `colours` channels of uint8, float32 or float64, changed together.

    `numbers` are the fields of `ShiftHsv`, or for a grey the last three of `TowardsGrey`.
    """

    __slots__ = ("colours", "kind", "numbers")
    by_rows = True

    def __init__(self, source: Pixels, colours: int, kind: int, numbers: tuple[float, ...]) -> None:
        super().__init__(source)
        self.colours, self.kind, self.numbers = colours, kind, numbers


def towards_grey(pixels: Pixels, colours: int, kind: int, share: float) -> Pixels:
    """`share` of each sample, and the rest of its pixel's grey of that kind."""
    dtype = pixels.dtype
    result = Recolour(
        pixels if dtype is UINT8 else cast(pixels, real_dtype(dtype)), colours, kind, (share, 1 - share, dtype.white)
    )
    return cast(result, dtype, ROUND if dtype.is_integer else TRUNCATE)


@lowers_pointwise(Recolour)
def _recolour(self: Recolour) -> tuple[Any, ...]:
    statics = self.dtype.name, real_dtype(self.dtype).name, int(self.dtype is UINT8)
    if self.kind == SHIFT_HSV:
        return recolouring.shift_hsv[statics], *self.numbers
    kernel = recolouring.towards_luma if self.kind == NEAREST_LUMA else recolouring.towards_grey_of_bands
    return kernel[statics], self.kind, self.colours, *self.numbers
