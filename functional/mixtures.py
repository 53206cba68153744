"""Blending an image with changed copies of itself."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core.addresses import Constants
from ..core.arguments import number
from ..core.dtypes import FLOAT32, FLOAT64
from ..core.pixels import Pixels
from ..engine.border import adjust_input
from ..engine.evaluation import in_memory
from ..engine.primitives.combine import WeightedSum
from ..engine.primitives.values import cast
from ..engine.tagged import TaggedArray

Weight = float | Sequence[float]
"""One for the whole batch, or one for each image of it in the order of their indices."""


def weighted_sum(first: Pixels, second: Pixels, first_weight: Weight, second_weight: Weight) -> Pixels:
    """`first * first_weight + second * second_weight`, as float32, or as float64 if either input is.

    `second` is computed now if it is not in memory; `first` stays lazy, so it is the place for a running total.
    """
    shape = first.batch, first.channels, first.height, first.width
    if shape != (second.batch, second.channels, second.height, second.width):
        raise ValueError("the images of a weighted sum must have the same shape")
    dtype = FLOAT64 if FLOAT64 in (first.dtype, second.dtype) else FLOAT32
    if isinstance(first_weight, Sequence) or isinstance(second_weight, Sequence):
        weights = np.empty((math.prod(first.batch), 2), dtype.numpy)
        weights[:, 0], weights[:, 1] = first_weight, second_weight
    else:
        weights = dtype.array([(first_weight, second_weight)])
    second = in_memory(cast(second, FLOAT32) if second.dtype.is_half else second)
    return WeightedSum(cast(first, dtype), second, Constants(weights))


@adjust_input
def mixture(
    image: Any, changes: Sequence[Callable[[TaggedArray], TaggedArray]], weights: Sequence[Sequence[float]]
) -> Any:
    """The weighted sum of the image and of what each change makes of it, truncated to the image's dtype.

    A row of `weights` has the image's weight and then each change's. There is one row, or one for each index of the
    first axis of a batch.
    """
    pixels, mode = image.pixels, image.container.mode
    if mode in ("1", "P", "PA"):
        raise TypeError(f"the values of a PIL image of mode {mode} cannot be blended; convert it to 'L' or 'RGB' first")
    if not changes or len(weights) not in (1, *pixels.batch[:1]) or {*map(len, weights)} - {len(changes) + 1}:
        raise ValueError(f"weights {weights} do not fit {len(changes)} chains and a batch of shape {pixels.batch}")
    if 0 in pixels.batch:
        return image
    rows = [[number("weights", weight) for weight in row] for row in weights]
    repeats = math.prod(pixels.batch[1:])
    columns: Any = (
        rows[0] if len(rows) == 1 else [[w for w in ws for _ in range(repeats)] for ws in zip(*rows, strict=True)]
    )
    source = TaggedArray(in_memory(pixels), image.container)
    total, total_weight = source.pixels, columns[0]
    for change, weight in zip(changes, columns[1:], strict=True):
        total, total_weight = weighted_sum(total, change(source).pixels, total_weight, weight), 1.0
    return TaggedArray(cast(total, pixels.dtype), image.container)
