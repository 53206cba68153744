"""The primitive that rearranges or filters one axis by a table. It serves what windows and resamples cannot say."""

import numpy as np

from ...core.addresses import Constants
from ...core.pixels import Pixels
from ...cpu_kernels.gather import pick_samples, weigh_samples
from .primitive import Primitive, Region, Stages, lowers

_SPARE = 8  # the kernels read whole vectors


class Gather(Primitive):
    """Row i (if `down`; else column i) is the sum over k of `weights[k, i]` times the source's row `indices[k, i]`.

    An index equal to the source's length stands for `fill`, one sample. Weights need float32 or float64; without them
    there is one tap, and samples of any dtype are copied.
    """

    __slots__ = ("down", "fill", "indices", "weights")

    def __init__(
        self, source: Pixels, down: bool, indices: np.ndarray, weights: np.ndarray | None, fill: Constants
    ) -> None:
        super().__init__(source)
        self.down, self.fill = down, fill
        self.height, self.width = (indices.shape[1], self.width) if down else (self.height, indices.shape[1])
        self.indices = _table(indices, np.dtype(np.int32))
        self.weights = None if weights is None else _table(weights, np.dtype(self.dtype.name))


def _table(values: np.ndarray, dtype: np.dtype) -> Constants:
    table = np.zeros((len(values), values.shape[1] + _SPARE), dtype)
    table[:, :-_SPARE] = values
    return Constants(table)


def gathered_region(self: Gather, region: Region) -> Region:
    top, left, height, width = region
    return (0, left, self.source.height, width) if self.down else (top, 0, height, self.source.width)


@lowers(Gather)
def _gather(self: Gather, region: Region, stages: Stages) -> Region:
    top, left, height, width = region
    start = top if self.down else left
    if self.weights is None:
        pack, weights = pick_samples[self.dtype.bits,], 0
    else:
        pack, weights = weigh_samples[self.dtype.name,], self.weights.address + start * self.dtype.itemsize
    tables = *self.indices.values.shape, self.indices.address + 4 * start, weights, self.fill.address
    stages.append(pack(self.channels, height, width, self.down, *tables))
    return gathered_region(self, region)
