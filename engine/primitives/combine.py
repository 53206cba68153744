"""The primitives with a second input, which is in memory and may be broadcast by strides of zero."""

from ...core.addresses import Constants
from ...core.pixels import Memory, Pixels
from ...cpu_kernels import combine
from ..cpu.transfers import lower_read
from .primitive import Primitive, Region, Stages, lowers


class WeightedSum(Primitive):
    __slots__ = ("second", "weights")

    def __init__(self, source: Pixels, second: Memory, weights: Constants) -> None:
        super().__init__(source)
        self.second, self.weights = second, weights


class AddNoise(Primitive):
    """The first `colours` channels plus `noise * sigma + mean`, truncated if `whole_steps`, within `bounds`.

    The source has the floats of the noise, or is uint8 beside float32.
    """

    __slots__ = ("fields", "noise")
    by_rows = True

    def __init__(
        self,
        source: Pixels,
        noise: Memory,
        colours: int,
        mean: float,
        sigma: float,
        whole_steps: bool,
        bounds: tuple[float, float],
    ) -> None:
        super().__init__(source)
        self.noise, self.fields = noise, (colours, mean, sigma, whole_steps, *bounds)


def _reading(second: Memory, region: Region) -> Stages:
    stages: Stages = []
    lower_read(second, region, stages)
    return stages


@lowers(WeightedSum)
def _weighted_sum(self: WeightedSum, region: Region, stages: Stages) -> Region:
    second, step = _reading(self.second, region), 2 if len(self.weights.values) > 1 else 0
    pack = combine.weighted_sum[self.dtype.name, self.second.dtype.arithmetic]
    stages += pack(self.channels, *region[2:], len(second), self.weights.address, step), *second
    return region


@lowers(AddNoise)
def _add_noise(self: AddNoise, region: Region, stages: Stages) -> Region:
    second = _reading(self.noise, region)
    stages += (
        combine.add_noise[self.dtype.name, self.noise.dtype.name](
            self.channels, *region[2:], len(second), *self.fields
        ),
        *second,
    )
    return region
