"""Formulas of equalisation, of a whole image and by tiles (CLAHE). They round where OpenCV does."""

import math

import numpy as np

from . import Number, convert, formula

BY_LOWER, BY_LOWER_AND_EQUAL, BY_SHARE = range(3)
"""What sets a level's new value in `EQUALIZE`: the pixels below it, as in Pillow; those and its own, as in
albumentations' mode "pil"; or their share of all the pixels above the lowest level, as in OpenCV.
"""


@formula
def level_of_share(count: Number, scale: Number) -> Number:
    """`scale` is white over all the pixels that count, in float32."""
    return round(convert(count, np.float32) * scale)


@formula
def with_excess(counted: Number, level: Number, each: int, rest: int, spacing: int) -> Number:
    """A running total of clipped counts, with what was clipped handed back.

    Every level gets `each`. The `rest` go to one level in every `spacing`, from the first on.
    """
    extras = convert(convert(level, np.float32) / spacing, np.int32) + 1
    return counted + (level + 1) * each + min(extras, rest)


@formula
def between_tiles(place: Number, inverse_size: Number, tiles: int) -> tuple[Number, Number]:
    """How many tiles have their centre at or before a row or column, and the weight of the next."""
    position = convert(place, np.float32) * inverse_size - 0.5
    before = math.floor(position)
    return min(convert(before, np.int32) + 1, tiles), position - before


@formula
def blend_of_two(first: Number, second: Number, weight: Number) -> Number:
    return first * (1 - weight) + second * weight
