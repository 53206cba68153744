"""GPU lowerings of the primitives of tone and colour."""

from typing import Any

import numpy as np

from ...core.arithmetic.colour import (
    BRIGHTEN,
    CONTRAST,
    EQUALIZE,
    FITTED_LINE,
    GAMMA,
    LINE,
    LOOK_UP,
    POSTERIZE,
    SOLARIZE,
    STRETCH,
)
from ...core.arithmetic.moments import EACH_CHANNEL
from ...core.arithmetic.power import sign_of_negative_power
from ...core.dtypes import FLOAT64, UINT8, DType
from ...core.open_numbers import any_open, settled, smaller
from ...core.packing import OpenTable, table
from ...cpu_kernels.colour import MOST_RATIO
from ...cuda_kernels import moments, recolouring, statistics, steps
from ...cuda_kernels.tiles import IN_PARAMETERS, blocks_of
from ...cuda_kernels.toolchain.kernel import Kernel
from ..primitives.colour import GREY, HUE, SATURATION, Bits, Fit, Mix, Tone, bit_fields
from ..primitives.primitive import Primitive, Region
from ..primitives.recolouring import Recolour
from .lower_values import as_word, from_reals, mask_and_sign, to_reals
from .passes import BY_CHANNEL, Chain, lowers, tile_shift_of
from .views import COLUMNS, ROWS, View

_STEP_OF_CURVE = {
    BRIGHTEN: steps.CLIP,
    POSTERIZE: steps.POSTERIZE,
    SOLARIZE: steps.SOLARIZE,
    CONTRAST: steps.CONTRAST,
    STRETCH: steps.STRETCH,
    LINE: steps.LINE,
    FITTED_LINE: steps.LINE,
}
_STEP_OF_MIX = {GREY: steps.GREY, SATURATION: steps.SATURATE, HUE: steps.HUE}
_TILES_PER_PART, _MOST_PARTS = 8, 256
NO_TABLE = 0, 0


def _change_bits(chain: Chain, dtype: DType, colours: int, threshold: int, flipped: int, kept: int) -> None:
    mask, sign = mask_and_sign(dtype)
    chain.begin_steps(BY_CHANNEL)
    if dtype.itemsize == 8:  # the mask is too large for a program's integers
        threshold = settled(threshold)
    fields = colours, threshold & mask ^ sign, as_word(flipped), as_word(kept)
    chain.add_step(steps.Bits, steps.BITS, mask, sign, *fields)


@lowers(Bits)
def _bits(self: Bits, region: Region, chain: Chain) -> None:
    _change_bits(chain, self.dtype, self.colours, self.threshold, self.flipped, self.kept)


@lowers(Mix)
def _mix(self: Mix, region: Region, chain: Chain) -> None:
    amount = smaller(self.amount, MOST_RATIO) if self.dtype is UINT8 else self.amount
    chain.begin_steps(BY_CHANNEL)
    to_reals(chain, self.dtype)
    chain.add_step(steps.Colour, _STEP_OF_MIX[self.kind], 3, *NO_TABLE, amount, 1 - amount, self.white)
    from_reals(chain, self.dtype)


@lowers(Recolour)
def _recolour(self: Recolour, region: Region, chain: Chain) -> None:
    numbers = *self.numbers, *[0.0] * (5 - len(self.numbers))
    chain.set_core(
        recolouring.recolour[self.dtype is FLOAT64],
        recolouring.Recolour,
        self.kind,
        self.colours,
        *numbers,
        fuses=False,
    )


def _measure_parts(
    self: Primitive, colours: int, whole: bool, region: Region, chain: Chain, kernel: Kernel, kind: int, part_size: int
) -> tuple[int, int, int]:
    """Add a pass that measures each whole image in parts, then crop to `region`.

    Gives the number of planes, the number of parts in each, and the address of the parts.
    """
    view = chain.in_memory()
    shift = tile_shift_of(view, self.height, self.width)
    parts = smaller(-(-blocks_of(1, 1, self.height, self.width, shift) // _TILES_PER_PART), _MOST_PARTS)
    planes = chain.images * (colours + 3 >> 2)
    address = chain.work.spare_scratch(planes * parts * part_size)
    views = *view.fields(chain.parameters), *View(address, 1, 1, [0] * 4).fields(chain.parameters)
    shape = colours, self.height, self.width
    chain.add_pass(kernel, planes * parts, statistics.Measure, *shape, shift, 0, 0, *views, kind, parts, whole)
    view.origin += region[0] * view.axes[ROWS] + region[1] * view.axes[COLUMNS]
    chain.height, chain.width = region[2:]
    return planes, parts, address


def _measure(self: Tone, region: Region, chain: Chain) -> tuple[int, int]:
    """Gives the address of each image's statistics, and their stride."""
    kind, wide = int(self.curves[0]), self.dtype.itemsize == 8
    part_size = size = statistics.SUMMARY_WORDS * (8 if wide else 4)
    if self.dtype is UINT8:
        measure, join, part_size = statistics.count_levels[0], statistics.join_levels[0], statistics.HISTOGRAMS_SIZE
        size = 4 * statistics.LEVELS if kind == EQUALIZE else size
    else:
        measure, join = statistics.measure_reals[wide], statistics.join_reals[wide]
    planes, parts, address = _measure_parts(self, self.colours, self.white > 1, region, chain, measure, kind, part_size)
    joined = chain.work.space.scratch(planes * size)
    rule = int(self.curves[1]) if kind == EQUALIZE else 0
    chain.add_pass(join, planes, statistics.Join, kind, parts, address, joined, self.height * self.width, rule)
    return joined, (self.colours + 3 >> 2) * size


def fit_lines(self: Primitive, colours: int, whole: bool, fit: Fit, region: Region, chain: Chain) -> tuple[int, int]:
    """As `_measure`, for the line that is fitted to each colour."""
    measuring = moments.measure_moments[0], fit.subject, moments.PART_SIZE
    planes, parts, address = _measure_parts(self, colours, whole, region, chain, *measuring)
    wide, groups, apart = self.dtype is FLOAT64, colours + 3 >> 2, fit.subject == EACH_CHANNEL
    size = statistics.SUMMARY_WORDS * (8 if wide else 4)
    lines, samples = chain.work.space.scratch(planes * size), self.height * self.width * (1 if apart else colours)
    fields = parts, 0 if apart else groups, address, lines, wide, *fit[1:], samples
    chain.add_pass(moments.fit_lines[0], planes, moments.Fit, *fields)
    return lines, groups * size


def _first_table(self: Tone, region: Region, chain: Chain) -> tuple[int, int]:
    """The address of what the first curve needs for each colour, and its stride from image to image."""
    if self.fit is not None:
        return fit_lines(self, self.colours, self.white > 1, self.fit, region, chain)
    if self.curves[0] >= CONTRAST:
        return _measure(self, region, chain)
    if self.lookup is None:
        return NO_TABLE
    dtype = np.uint8 if self.curves[0] == LOOK_UP else np.float64 if self.dtype is FLOAT64 else np.float32
    values: Any = self.lookup.values
    with np.errstate(over="ignore"):
        numbers = table(values, dtype)
    content = numbers.packed if type(numbers) is OpenTable else numbers.values.tobytes()
    return IN_PARAMETERS + chain.parameters.add(content), 0


def _curve(self: Tone, kind: float, first: float, second: float) -> list[tuple[int, float, float, float]]:
    """The kind, the two parameters and the white of each step on reals."""
    white = self.white
    if kind != GAMMA:
        return [(_STEP_OF_CURVE[int(kind)], first, 1 - first if kind == CONTRAST else second, white)]
    negative_sign = sign_of_negative_power(first)
    optional = (
        (white > 1, (steps.MULTIPLY, 1 / white, 0.0, 0.0)),
        (negative_sign == 0, (steps.CLIP, 1.0, 0.0, np.inf)),  # within POWER, this would need more registers
        (first != 1, (steps.POWER, first, negative_sign, 0.0)),
        (second != 1, (steps.CLIP, second, 0.0, 1.0)),
        (white > 1, (steps.MULTIPLY, white + 1 - 1e-3, 0.0, 0.0)),
    )
    return [step for needed, step in optional if needed]


def _tone_reads(self: Tone, region: Region) -> Region:
    return region if self.curves[0] < CONTRAST else (0, 0, self.height, self.width)


@lowers(Tone, _tone_reads, lambda self: GAMMA not in self.curves[::3] or not any_open(*self.curves))
def _tone(self: Tone, region: Region, chain: Chain) -> None:
    curves = self.curves
    if self.dtype is UINT8 and len(curves) == 3 and curves[0] in (POSTERIZE, SOLARIZE):
        _change_bits(chain, UINT8, self.colours, *bit_fields(UINT8, *curves))
        return
    place = _first_table(self, region, chain)
    chain.begin_steps(BY_CHANNEL)
    for kind, first, second in zip(curves[::3], curves[1::3], curves[2::3], strict=True):
        if kind in (LOOK_UP, EQUALIZE):
            chain.add_step(steps.Colour, steps.LOOK_UP, self.colours, *place, 0, 0, 0)
            continue
        to_reals(chain, self.dtype)
        for step, *numbers in _curve(self, kind, first, second):
            chain.add_step(steps.Colour, step, self.colours, *place, *numbers)
        from_reals(chain, self.dtype)
