"""The primitive that shifts HSV or makes grey, with OpenCV's rounding."""

from typing import Any

from ...core.arithmetic.recolouring import SHIFT_HSV, TOWARDS_LUMA
from ...core.dtypes import UINT8
from ...core.pixels import Pixels
from ...cpu_kernels import recolouring
from .primitive import Primitive, lowers_pointwise


class Recolour(Primitive):
    """The first `colours` channels of uint8 or float32, changed together.

    `numbers` are the fields of the stage for `kind`: those of `ShiftHsv` or of `TowardsLuma`, or none.
    """

    __slots__ = ("colours", "kind", "numbers")
    by_rows = True

    def __init__(self, source: Pixels, colours: int, kind: int, numbers: tuple[float, ...] = ()) -> None:
        super().__init__(source)
        self.colours, self.kind, self.numbers = colours, kind, numbers


@lowers_pointwise(Recolour)
def _recolour(self: Recolour) -> tuple[Any, ...]:
    statics = self.dtype.name, int(self.dtype is UINT8)
    if self.kind == SHIFT_HSV:
        return recolouring.shift_hsv[statics], *self.numbers
    if self.kind == TOWARDS_LUMA:
        return recolouring.towards_luma[statics], *self.numbers
    return recolouring.grey_of_bands[statics], self.kind, self.colours
