"""The primitives: pixels described by what to do to other pixels. Making one computes nothing.

Their arguments are trusted; functions check them.
"""

from ..core.arithmetic.values import TRUNCATE
from ..core.dtypes import DType
from ..core.pixels import Constants, Pixels


class Primitive(Pixels):
    __slots__ = ("source",)

    def __init__(self, source: Pixels) -> None:
        self.source = source
        self.dtype, self.batch, self.channels = source.dtype, source.batch, source.channels
        self.height, self.width = source.height, source.width


class Window(Primitive):
    """Pixel (y, x) is the source's pixel (top + y_step * y, left + x_step * x), with steps of 1 or -1.

    `border` is None when all of those exist; otherwise it says what stands for the others.
    """

    __slots__ = ("border", "fill", "left", "top", "x_step", "y_step")

    def __init__(
        self,
        source: Pixels,
        top: int,
        left: int,
        height: int,
        width: int,
        y_step: int = 1,
        x_step: int = 1,
        border: int | None = None,
        fill: Constants | None = None,
    ) -> None:
        self.source, self.dtype, self.batch, self.channels = source, source.dtype, source.batch, source.channels
        self.top, self.left, self.height, self.width = top, left, height, width
        self.y_step, self.x_step, self.border, self.fill = y_step, x_step, border, fill

    @property
    def only_crops(self) -> bool:
        return self.border is None and self.y_step == self.x_step == 1


class Resample(Primitive):
    """A separable filter, across and then down. `rounding` says whose arithmetic the weights follow."""

    __slots__ = ("antialias", "kind", "rounding")

    def __init__(self, source: Pixels, height: int, width: int, kind: int, antialias: bool, rounding: int) -> None:
        self.source, self.dtype, self.batch, self.channels = source, source.dtype, source.batch, source.channels
        self.height, self.width, self.kind, self.antialias, self.rounding = height, width, kind, antialias, rounding


class Nearest(Primitive):
    """A resize that copies pixels: the one under each output's centre if `centred`, else under its corner."""

    __slots__ = ("centred",)

    def __init__(self, source: Pixels, height: int, width: int, centred: bool) -> None:
        super().__init__(source)
        self.height, self.width, self.centred = height, width, centred


class PickChannels(Primitive):
    __slots__ = ("picks",)

    def __init__(self, source: Pixels, picks: Constants) -> None:
        super().__init__(source)
        self.picks, self.channels = picks, len(picks.values)


class Cast(Primitive):
    """Integers wrap; floats that do not fit an integer dtype saturate. Half floats go to and from float32 only."""

    __slots__ = ("rule",)

    def __init__(self, source: Pixels, dtype: DType, rule: int = TRUNCATE) -> None:
        self.source, self.dtype, self.batch, self.channels = source, dtype, source.batch, source.channels
        self.height, self.width, self.rule = source.height, source.width, rule


class Shift(Primitive):
    """Integers times 2 ** bits, rounded down."""

    __slots__ = ("bits",)

    def __init__(self, source: Pixels, bits: int) -> None:
        super().__init__(source)
        self.bits = bits


class Scale(Primitive):
    """(x * gains[0] * gains[1] - mean) * inverse deviation, on float32 or float64.

    `normalization` holds those last two for each channel in turn; None leaves them out.
    """

    __slots__ = ("gains", "normalization")

    def __init__(self, source: Pixels, gains: tuple[float, float], normalization: Constants | None = None) -> None:
        self.source, self.dtype, self.batch, self.channels = source, source.dtype, source.batch, source.channels
        self.height, self.width, self.gains, self.normalization = source.height, source.width, gains, normalization


class WeighByAlpha(Primitive):
    """Levels multiplied by the last channel's, or divided by them."""

    __slots__ = ("multiply",)

    def __init__(self, source: Pixels, multiply: bool) -> None:
        super().__init__(source)
        self.multiply = multiply
