"""The stage that measures each whole image, and fits a straight tone curve for each of its colours."""

import math
from typing import Any

import numpy as np

from ..core.arithmetic import moments, where
from .stage import STRIP, source_of, stage
from .statistics import LEVELS, Measuring, first_reading, is_new_image, passed_on
from .toolchain.compiler import inline
from .toolchain.pointers import Pointer, address_of, load, pointer
from .toolchain.records import STATIC
from .toolchain.vectors import Vector, convert, iota, largest_lane, smallest_lane, splat, sum_of_lanes

_LANES = 16  # the order of a sum of floats shows, so it is the same on every instruction set


class FitLine(Measuring):
    item: Any = STATIC
    whole: int
    subject: int
    rule: int
    first: float
    second: float


@inline
def _doubles(line: Pointer, x: int) -> Vector:
    return convert(load(line, x, _LANES), np.float64)


@inline
def _add_lines(self: FitLine, line: Pointer, count: int, moments_so_far: Pointer) -> None:
    """One channel of `count` rows. The moments are the sum, the sum of squares, the lowest and the highest."""
    width, pitch, subject, whole = source_of(self).width, source_of(self).pitch, self.subject, self.whole != 0
    sums = squares = splat(0, np.float64, _LANES)
    low, high = sums + moments_so_far[2], sums + moments_so_far[3]
    for start in range(0, count * self.channels * pitch, self.channels * pitch):
        for x in range(start, start + width, _LANES):
            values = _doubles(line, x)
            if subject >= moments.LUMA:
                values = moments.brightness(
                    subject, values, _doubles(line, x + pitch), _doubles(line, x + 2 * pitch), whole
                )
            terms = values
            if x + _LANES > start + width:
                inside = iota(np.int32, _LANES) < start + width - x
                terms, values = where(inside, values, 0), where(inside, values, math.nan)
            sums, squares, low, high = sums + terms, squares + terms * terms, min(values, low), max(values, high)
    moments_so_far[0] += sum_of_lanes(sums)
    moments_so_far[1] += sum_of_lanes(squares)
    moments_so_far[2], moments_so_far[3] = smallest_lane(low), largest_lane(high)


@stage
def fit_line(self: FitLine, y: int, count: int) -> int:
    """Gives each colour a centre, a gain and an offset."""
    source, address = source_of(self), address_of(self)
    if is_new_image(address):
        step = LEVELS if self.subject == moments.EACH_CHANNEL else 0
        measured = 1 if self.subject >= moments.LUMA else self.colours
        for c in range(self.colours):
            own = self.statistics + LEVELS * c
            own[0], own[1], own[2], own[3] = 0.0, 0.0, math.inf, -math.inf
        for top in range(0, source.height, STRIP):
            height = min(STRIP, source.height - top)
            rows = pointer(first_reading(address, top, height), self.item)
            for c in range(measured):
                _add_lines(self, rows + c * source.pitch, height, self.statistics + step * c)
        samples = source.height * source.width * (1 if step else measured)
        for c in range(self.colours - 1, -1, -1):  # the first holds the moments that the others share
            own, found = self.statistics + LEVELS * c, self.statistics + step * c
            own[0], own[1], own[2] = moments.fitted_line(
                self.rule, self.first, self.second, found[0] / samples, found[1] / samples, found[2], found[3]
            )
    return passed_on(address, y, count)
