"""The primitives of tone and colour, and which of them each dtype needs.

They change the first `colours` channels, or the first three, and pass on the others. That is how alpha is kept.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core.addresses import Constants
from ...core.arithmetic.colour import (
    BRIGHTEN,
    CONTRAST,
    EQUALIZE,
    FITTED_LINE,
    LINE,
    LOOK_UP,
    POSTERIZE,
    SOLARIZE,
    STRETCH,
)
from ...core.dtypes import FLOAT32, FLOAT64, UINT8, DType, real_dtype
from ...core.open_numbers import cached_when_plain
from ...core.packing import table
from ...core.pixels import Pixels, check_fits_memory
from ...cpu_kernels import colour, moments, statistics, tone, window
from ...cpu_kernels.strided import Strides
from ...cpu_kernels.target import LANES, REGISTER
from ...cpu_kernels.toolchain.instructions import LOOKS_UP_QUICKLY
from .primitive import Primitive, Region, Stages, lowers, lowers_pointwise
from .values import Scale, cast

GREY, SATURATION, HUE = range(3)
_NOT_DIRECT = (0,) * (2 + 2 * len(Strides.fields))


class Fit(NamedTuple):
    """How a straight curve follows from each image: what is measured, and the arguments of `fitted_line`."""

    subject: int
    rule: int
    first: float
    second: float = 0.0


Lines = Sequence[tuple[float, float]] | Fit
"""A gain and an offset for each colour, or how to find them."""


class Tone(Primitive):
    """Each sample through some curves in turn, on uint8, float32 or float64.

    `curves` holds the kind and the two parameters of each. Only the first may need statistics, a `lookup` or a `fit`.
    Those of `BRIGHTEN` are a gain and an offset. Those of `LINE` and `FITTED_LINE` are the bounds of the result.
    """

    __slots__ = ("colours", "curves", "fit", "lookup", "packed", "white")
    by_rows = True

    def __init__(
        self,
        source: Pixels,
        colours: int,
        white: int,
        curves: tuple[float, ...],
        lookup: Constants | None = None,
        fit: Fit | None = None,
    ) -> None:
        self.source, self.dtype, self.batch, self.channels = source, source.dtype, source.batch, source.channels
        self.height, self.width, self.colours, self.white = source.height, source.width, colours, white
        self.curves, self.lookup, self.fit = curves, lookup, fit
        is_bits = self.dtype is UINT8 and len(curves) == 3 and curves[0] in (POSTERIZE, SOLARIZE)
        self.packed: Any = None if is_bits else table(curves, np.float64)
        """The curves for a kernel. None where `Bits` does the same, which is quicker than a table of levels."""


class Bits(Primitive):
    """Integers from `threshold` up have the bits `flipped` flipped; then all keep only the bits `kept`."""

    __slots__ = ("colours", "flipped", "kept", "threshold")
    by_rows = True

    def __init__(self, source: Pixels, colours: int, threshold: int, flipped: int, kept: int) -> None:
        super().__init__(source)
        self.colours, self.threshold, self.flipped, self.kept = colours, threshold, flipped, kept


class Mix(Primitive):
    """Red, green and blue made grey, saturated or turned in hue, on uint8, float32 or float64."""

    __slots__ = ("amount", "kind", "white")
    by_rows = True

    def __init__(self, source: Pixels, kind: int, amount: float, white: int) -> None:
        self.source, self.dtype, self.batch, self.channels = source, source.dtype, source.batch, source.channels
        self.height, self.width, self.kind, self.amount, self.white = source.height, source.width, kind, amount, white


def _as_floats(pixels: Pixels) -> Pixels:
    return cast(pixels, real_dtype(pixels.dtype))


@cached_when_plain
def bit_fields(dtype: DType, kind: float, first: float, second: float) -> tuple[int, int, int]:
    """A curve of kind `POSTERIZE` or `SOLARIZE` as the fields of `Bits`, each wrapped to fit an int64."""
    if kind == POSTERIZE:
        fields = 0, 0, int(second) * int(1 / first)
    else:
        fields = dtype.lowest if first < dtype.lowest else min(math.ceil(first), dtype.white), dtype.white, -1
    threshold, flipped, kept = (field - 2**64 if field >> 63 > 0 else field for field in fields)
    return threshold, flipped, kept


def bit_fields_of(self: Tone) -> tuple[int, int, int]:
    """The fields of the `Bits` that stands for one with nothing `packed`."""
    _stages(UINT8)  # another draw may need the others
    return bit_fields(UINT8, *self.curves)


def toned(pixels: Pixels, colours: int, kind: int, first: float = 0.0, second: float = 0.0) -> Pixels:
    """Through one curve. After another curve, the two are one pass, and on levels one table."""
    dtype = pixels.dtype
    if dtype is UINT8 or dtype is FLOAT32 or dtype is FLOAT64:
        if type(pixels) is Tone and kind < LOOK_UP and pixels.colours == colours:
            curves = *pixels.curves, kind, first, second
            return Tone(pixels.source, colours, dtype.white, curves, pixels.lookup, pixels.fit)
        return Tone(pixels, colours, dtype.white, (kind, first, second))
    if dtype.is_integer and kind in (POSTERIZE, SOLARIZE):
        return Bits(pixels, colours, *bit_fields(dtype, kind, first, second))
    return cast(Tone(_as_floats(pixels), colours, dtype.white, (kind, first, second)), dtype)


def looked_up(pixels: Pixels, tables: np.ndarray) -> Pixels:
    """Levels replaced by their entries in `tables`, which has 256 for each channel."""
    return Tone(pixels, pixels.channels, 255, (LOOK_UP, 0, 0), Constants(tables.astype(np.float64)))


def on_lines(pixels: Pixels, colours: int, lines: Lines, bounds: Sequence[float]) -> Pixels:
    """Each colour times its gain plus its offset, or through a line that is fitted to each image; within `bounds`."""
    dtype = pixels.dtype
    source = pixels if dtype is UINT8 else _as_floats(pixels)
    if isinstance(lines, Fit):
        return cast(Tone(source, colours, dtype.white, (FITTED_LINE, *bounds), fit=lines), dtype)
    numbers = table([number for gain, offset in lines for number in (0.0, gain, offset, 0.0)], np.float64)
    return cast(Tone(source, colours, dtype.white, (LINE, *bounds), numbers), dtype)


def mixed(pixels: Pixels, kind: int, amount: float = 0.0) -> Pixels:
    dtype = pixels.dtype
    if dtype is UINT8:
        return Mix(pixels, kind, amount, 255)
    if kind == HUE and dtype.is_integer:
        turned = Mix(Scale(_as_floats(pixels), (1 / dtype.white, 1.0)), HUE, amount, 1)
        return cast(Scale(turned, (dtype.white + 1 - 1e-3, 1.0)), dtype)
    return cast(Mix(_as_floats(pixels), kind, amount, dtype.white), dtype)


class _LevelStages:
    """The stages for uint8. They load together, so that no later draw has to compile one."""

    def __init__(self) -> None:
        measuring, toning = ("uint8", "float32", 2 * LANES, REGISTER), ("float32", LANES, 1)
        self.tone, self.bits = tone.tone_levels[toning], tone.tone_bits["uint8", REGISTER]
        self.blend = self.tone if LOOKS_UP_QUICKLY else tone.blend_levels[toning]
        self.mean, self.range = statistics.measure_mean[measuring], statistics.measure_range[measuring]
        self.histogram = statistics.measure_histogram[()]
        self.mix = colour.grey_levels[()], colour.saturate_levels[()], colour.turn_hue_levels[()]
        window.pick_channels["uint8",]


class _FloatStages:
    def __init__(self, dtype: DType) -> None:
        statics = dtype.name, REGISTER // dtype.itemsize
        measuring = dtype.name, *statics, statics[1]
        self.tone = tone.tone_floats[*statics, int(dtype is FLOAT64)]
        # The order of a sum of floats shows, so it has as many lanes on every instruction set.
        self.mean = statistics.measure_mean[dtype.name, dtype.name, 16, 16]
        self.range = statistics.measure_range[measuring]
        self.mix = colour.grey_floats[statics], colour.saturate_floats[statics], colour.turn_hue_floats[statics]
        window.pick_channels[dtype.bits,]


@functools.cache
def _stages(dtype: DType) -> Any:
    return _LevelStages() if dtype is UINT8 else _FloatStages(dtype)


def measuring_fields(self: Primitive, colours: int, region: Region) -> tuple[int, ...]:
    keeps = 1 - self.source.in_memory
    size = self.channels * self.height * (self.width + 127) * self.dtype.itemsize
    if size > 1 << 26 and keeps:
        check_fits_memory(size, f"an image of {self.height} x {self.width} pixels")
    return self.channels, region[2], region[3], region[0], region[1], colours, keeps


def lower_fit(self: Primitive, colours: int, whole: bool, fit: Fit, region: Region, stages: Stages) -> Region:
    """Add the stage that fits lines to the source, for the last stage to use."""
    stages.append(moments.fit_line[self.dtype.name,](*measuring_fields(self, colours, region), whole, *fit))
    return 0, 0, self.height, self.width


def _lower_statistics(self: Tone, region: Region, stages: Stages) -> Region:
    if self.fit is not None:
        return lower_fit(self, self.colours, self.white > 1, self.fit, region, stages)
    kind, packs, fields = self.curves[0], _stages(self.dtype), measuring_fields(self, self.colours, region)
    if kind == EQUALIZE:
        stages.append(packs.histogram(*fields, self.curves[1]))
    else:
        stages.append((packs.range if kind == STRETCH else packs.mean)(*fields, self.white > 1))
    return 0, 0, self.height, self.width


def _is_blended(self: Tone) -> bool:
    """Whether levels are computed, as that is quicker than a table here."""
    if LOOKS_UP_QUICKLY or self.dtype is not UINT8 or len(self.curves) > 3:
        return False
    kind, ratio, offset = self.curves
    return kind in (BRIGHTEN, CONTRAST) and bool((ratio >= 0) & (ratio <= colour.MOST_RATIO) & (offset == 0))


def _curve_fields(self: Tone) -> tuple[int, ...]:
    return self.white, len(self.curves) // 3, self.packed.address, 0 if self.lookup is None else self.lookup.address


def may_be_direct(self: Tone) -> bool:
    """Whether all its samples go through the same curves, which need nothing of the image."""
    return self.curves[0] < LOOK_UP and self.colours == self.channels and not _is_blended(self)


def direct_tone(self: Tone, height: int, width: int, *fields: int) -> bytes:
    """The whole job of one that `may_be_direct`. `fields` are those of the stage from `planes` on."""
    return _stages(self.dtype).tone(self.channels, height, width, self.colours, *_curve_fields(self), *fields)


@lowers(Tone)
def _tone(self: Tone, region: Region, stages: Stages) -> Region:
    curves, packs, shape = self.curves, _stages(self.dtype), (self.channels, region[2], region[3], self.colours)
    if self.packed is None:
        stages.append(packs.bits(*shape, *bit_fields_of(self)))
        return region
    pack = packs.blend if _is_blended(self) else packs.tone
    stages.append(pack(*shape, *_curve_fields(self), *_NOT_DIRECT))
    return region if curves[0] < CONTRAST else _lower_statistics(self, region, stages)


@lowers_pointwise(Bits)
def _bits(self: Bits) -> tuple[Any, ...]:
    pack = tone.tone_bits[self.dtype.name, REGISTER // self.dtype.itemsize]
    return pack, self.colours, self.threshold, self.flipped, self.kept


@lowers_pointwise(Mix)
def _mix(self: Mix) -> tuple[Any, ...]:
    pack = _stages(self.dtype).mix[self.kind]
    return (pack, min(self.amount, colour.MOST_RATIO)) if self.dtype is UINT8 else (pack, self.amount, self.white)
