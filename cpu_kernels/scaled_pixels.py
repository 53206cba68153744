"""The last stage for normalised RGB with its channels last, which is what albumentations' `Normalize` gives."""

import numpy as np

from ..core.arithmetic.values import rescaled
from .stage import fetch_ahead, pull, stage
from .strided import ScaledWrite, row_address
from .target import LANES, REGISTER
from .toolchain.instructions import store_three
from .toolchain.pointers import load, on_stack, pointer, prefetch, store, store_at_most
from .toolchain.vectors import convert

_PATTERN_SIZE = 4 * 4 * LANES


@stage
def write_scaled_pixels(self: ScaledWrite, y: int, count: int) -> int:
    """As `write_scaled`. A row is interleaved while it is still bytes, which are a quarter as much to shuffle."""
    strip, pitch, size = pull(self, y, count, np.uint8), self.pitch, 3 * self.width
    levels, gain, second_gain = pointer(self.strip, np.uint8), self.gain, self.second_gain
    means, inverse_stds = on_stack(np.float32, _PATTERN_SIZE), on_stack(np.float32, _PATTERN_SIZE)
    for x in range(3 * LANES):
        means[x], inverse_stds[x] = self.normalization[2 * (x % 3)], self.normalization[2 * (x % 3) + 1]
    ahead = self.memory.row_stride
    for r in range(count):
        lines, out = strip + 3 * r * pitch, pointer(row_address(self, y + r), np.float32)
        for x in range(0, self.width, REGISTER):
            green, blue = load(lines, pitch + x, REGISTER), load(lines, 2 * pitch + x, REGISTER)
            store_three(levels, 3 * x, load(lines, x, REGISTER), green, blue)
            fetch_ahead(self)
        for k in range(0, 3 * LANES, LANES):  # every third vector has the same channels in its lanes
            mean, inverse_std, x = load(means, k, LANES), load(inverse_stds, k, LANES), k
            while x + LANES <= size:
                prefetch(pointer(out + x, np.uint8), ahead, 1)
                values = convert(load(levels, x, LANES), np.float32)
                store(out, x, rescaled(values, gain, second_gain, mean, inverse_std))
                x += 3 * LANES
            if x < size:
                values = convert(load(levels, x, LANES), np.float32)
                store_at_most(out, x, size - x, rescaled(values, gain, second_gain, mean, inverse_std))
    return 0
