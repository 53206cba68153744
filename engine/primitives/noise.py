"""The primitives that make their own noise from a seed. All images of a batch get the same."""

from typing import NamedTuple

from ...core.addresses import Constants
from ...core.arithmetic.moments import LIGHTNESS, STANDARDISE
from ...core.arithmetic.noise import SENSOR
from ...core.pixels import Pixels
from ...cpu_kernels import noise
from ...cpu_kernels.target import REGISTER
from .colour import Fit, lower_fit
from .primitive import Primitive, Region, Stages, lowers

LIGHTNESS_FIT = Fit(LIGHTNESS, STANDARDISE, 0.0)
"""The gain of this line is 1 over the deviation that `SENSOR` needs."""


class Stream(NamedTuple):
    """Which noise the first `colours` channels get."""

    seed: int
    per_channel: bool
    colours: int


class Noise(Primitive):
    """Noise of a `kind` on uint8 or float32, kept within `bounds`. `whole` says that the samples stand for integers.

    `amounts` are those of `with_noise`. For `SENSOR` they are the deviation of the hue and the step of the lightness.
    """

    __slots__ = ("amounts", "bounds", "kind", "stream", "whole")
    by_rows = True

    def __init__(
        self,
        source: Pixels,
        stream: Stream,
        kind: int,
        whole: bool,
        amounts: tuple[float, float],
        bounds: tuple[float, float],
    ) -> None:
        super().__init__(source)
        self.stream, self.kind, self.whole, self.amounts, self.bounds = stream, kind, whole, amounts, bounds


class Cover(Primitive):
    """Samples that lie in a hole are replaced as `filling` says, with the chance of `threshold` in `CERTAIN`.

    `holes` has the left, top, right and bottom of each as int64; they may reach outside.
    `covered` has an int64 for each colour, which is 0 if that one is left alone.
    """

    __slots__ = ("covered", "fill", "filling", "hole_count", "holes", "stream", "threshold")
    by_rows = True

    def __init__(
        self,
        source: Pixels,
        stream: Stream,
        holes: tuple[int, Constants],
        threshold: int,
        covered: Constants,
        filling: int,
        fill: Constants,
    ) -> None:
        super().__init__(source)
        self.stream, (self.hole_count, self.holes) = stream, holes
        self.threshold, self.covered, self.filling, self.fill = threshold, covered, filling, fill


@lowers(Noise)
def _noise(self: Noise, region: Region, stages: Stages) -> Region:
    pack = (noise.sensor_noise if self.kind == SENSOR else noise.seeded_noise)[self.dtype.name,]
    fields = self.kind, self.whole, *self.amounts, *self.bounds
    stages.append(pack(self.channels, *region[2:], *self.stream, *region[:2], *fields))
    return lower_fit(self, 3, self.whole, LIGHTNESS_FIT, region, stages) if self.kind == SENSOR else region


@lowers(Cover)
def _cover(self: Cover, region: Region, stages: Stages) -> Region:
    pack = noise.cover[self.dtype.bits, REGISTER // self.dtype.itemsize, self.dtype.itemsize]
    fields = self.hole_count, self.holes.address, self.threshold, self.covered.address, self.filling, self.fill.address
    stages.append(pack(self.channels, *region[2:], *self.stream, *region[:2], *fields))
    return region
