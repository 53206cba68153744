"""GPU lowerings of the primitives that make their own noise."""

from ...core.arithmetic.noise import SENSOR
from ...cuda_kernels import recolouring
from ..primitives.noise import LIGHTNESS_FIT, Cover, Noise
from ..primitives.primitive import Region
from .lower_colour import NO_TABLE, fit_lines
from .parameters import HostBytes, fill_words
from .passes import Chain, lowers


@lowers(Noise, lambda self, region: (0, 0, self.height, self.width) if self.kind == SENSOR else region)
def _noise(self: Noise, region: Region, chain: Chain) -> None:
    lines = fit_lines(self, 3, self.whole, LIGHTNESS_FIT, region, chain) if self.kind == SENSOR else NO_TABLE
    fields = *self.stream, *region[:2], self.kind, self.whole, *self.amounts, *self.bounds, *lines
    chain.set_core(recolouring.seeded_noise[0], recolouring.Noise, *fields, fuses=False)


@lowers(Cover)
def _cover(self: Cover, region: Region, chain: Chain) -> None:
    parameters = chain.parameters
    holes = parameters.append(HostBytes(self.holes.address, 32 * self.hole_count))
    covered = parameters.append(HostBytes(self.covered.address, 8 * self.stream.colours))
    fill = parameters.add(fill_words(self.fill, self.channels))
    fields = *self.stream, *region[:2], self.hole_count, holes, self.threshold, covered, self.filling, fill
    chain.set_core(recolouring.cover[self.dtype.itemsize == 8], recolouring.Cover, *fields, fuses=False)
