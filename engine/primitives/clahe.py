"""The primitive of contrast-limited adaptive histogram equalisation."""

import math
from typing import Any

from ...core.open_numbers import clamped, either, single, smaller
from ...core.pixels import Pixels
from ...cpu_kernels.clahe import clahe
from .colour import measuring_fields
from .primitive import Primitive, Region, Stages, lowers


class Clahe(Primitive):
    """The first `colours` channels of uint8 or uint16, equalised by tiles, which mirror the image past its end.

    No level of a tile counts for more than `clip_limit` times the mean count.
    """

    __slots__ = ("clip_limit", "colours", "tiles_across", "tiles_down")

    def __init__(self, source: Pixels, colours: int, clip_limit: float, tiles_across: int, tiles_down: int) -> None:
        super().__init__(source)
        self.colours, self.clip_limit = colours, clip_limit
        self.tiles_across, self.tiles_down = tiles_across, tiles_down

    def tile_size(self) -> tuple[int, int]:
        """As in OpenCV, tiles grow both ways if the grid fails to divide either side."""
        uneven = either((self.height % self.tiles_down != 0) | (self.width % self.tiles_across != 0), 1, 0)
        return self.height // self.tiles_down + uneven, self.width // self.tiles_across + uneven

    def fields(self) -> tuple[Any, ...]:
        """What the kernels of both back ends are told of the tiles."""
        (height, width), white = self.tile_size(), self.dtype.white
        area = height * width
        limit = clamped(math.trunc(smaller(self.clip_limit, white + 1) * area / (white + 1)), 1, area)
        reals = white / single(area), 1 / single(height), 1 / single(width)
        return self.tiles_down, self.tiles_across, height, width, limit, *reals


@lowers(Clahe)
def _clahe(self: Clahe, region: Region, stages: Stages) -> Region:
    pack = clahe[self.dtype.name, f"uint{32 * self.dtype.itemsize}", 8 * self.dtype.itemsize]
    stages.append(pack(*measuring_fields(self, self.colours, region), *self.fields()))
    return 0, 0, self.height, self.width
