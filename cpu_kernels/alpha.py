"""The stage that multiplies levels by their alpha, or divides them again. Alpha is the last channel."""

import numpy as np

from ..core.arithmetic.values import premultiplied, unpremultiplied
from .stage import Stage, in_place_stage, pull
from .target import LANES
from .toolchain.pointers import address_of, load, store
from .toolchain.vectors import convert, saturate


class Alpha(Stage):
    multiply: int


@in_place_stage
def weigh_by_alpha(self: Alpha, y: int, count: int) -> int:
    rows, last = pull(self, y, count, np.uint8), self.channels - 1
    for r in range(count):
        for c in range(last):
            line, alphas = rows + (r * self.channels + c) * self.pitch, rows + (r * self.channels + last) * self.pitch
            for x in range(0, self.width, LANES):
                level, alpha = load(line, x, LANES), load(alphas, x, LANES)
                if self.multiply:
                    level = convert(premultiplied(convert(level, np.uint16), convert(alpha, np.uint16)), np.uint8)
                else:
                    level = saturate(unpremultiplied(convert(level, np.float32), convert(alpha, np.float32)), np.uint8)
                store(line, x, level)
    return address_of(rows)
