"""An image as it would come back from a JPEG file that libjpeg-turbo had saved with its usual settings."""

import functools

import numpy as np

from ...core.addresses import Constants
from ...core.dtypes import UINT8
from ...core.pixels import Memory, Pixels, check_fits_memory
from ...cpu_kernels import stage
from ...cpu_kernels.jpeg.artefacts import UNIT, compress
from ...cpu_kernels.jpeg.quantization import ORDER
from ...cpu_kernels.jpeg.records import SLACK
from ..evaluation import lower_chain, watch
from .jpeg_planes import NARROWEST_SMOOTH, Planes, aligned_empty, memory_of

_LUMA_STEPS = (
    (16, 11, 10, 16, 24, 40, 51, 61),
    (12, 12, 14, 19, 26, 58, 60, 55),
    (14, 13, 16, 24, 40, 57, 69, 56),
    (14, 17, 22, 29, 51, 87, 80, 62),
    (18, 22, 37, 56, 68, 109, 103, 77),
    (24, 35, 55, 64, 81, 104, 113, 92),
    (49, 64, 78, 87, 103, 121, 120, 101),
    (72, 92, 95, 98, 112, 100, 103, 99),
)
_CHROMA_STEPS = np.pad(
    [(17, 18, 24, 47), (18, 21, 26, 66), (24, 26, 56, 99), (47, 66, 99, 99)], (0, 4), constant_values=99
)
"""The tables of the JPEG standard's annex K, which libjpeg takes for a quality of 50."""
_TIES_OUTWARDS = 1 + 2**-16
"""JPEG rounds halves away from zero. This much more than a reciprocal does that, and moves no other quotient."""


@functools.cache
def _tables(quality: int) -> tuple[Constants, Constants]:
    """The steps, and their reciprocals for a DCT whose results are eight times too large."""
    percent = 5000 // quality if quality < 50 else 200 - 2 * quality
    usual = np.array([table[row][column] for table in (_LUMA_STEPS, _CHROMA_STEPS) for row, column in ORDER])
    steps = np.clip((usual * percent + 50) // 100, 1, 255)
    return Constants(steps.astype(np.int16)), Constants((_TIES_OUTWARDS / (8 * steps)).astype(np.float32))


def through_jpeg(pixels: Pixels, quality: int) -> Memory:
    """For one image of levels on the host, which is not empty."""
    channels, height, width = shape = pixels.channels, pixels.height, pixels.width
    pitch = width + 2 * SLACK & -SLACK
    size = (height + UNIT - 1 & -UNIT) * pitch
    check_fits_memory(channels * size, f"a JPEG image of {height} x {width} pixels")
    (owner, first), (steps, reciprocals) = aligned_empty(channels * size), _tables(quality)
    stages = [compress[()](*shape, first, pitch, size, steps.address, reciprocals.address)]
    region, _source = lower_chain(pixels, (0, 0, height, width), stages)
    stages.reverse()
    if watch.on_call is not None:
        watch.on_call(pixels, stages, region)
    stage.run(stage.job(stages), 0, height)
    planes = Memory(None, None, UINT8, first, (1, height, width) if channels == 3 else shape, (size, pitch, 1))
    planes.owner = owner
    if channels != 3:
        return planes
    chroma = first + size, first + 2 * size, pitch, height - 1 >> 1, 1, 1, width >= NARROWEST_SMOOTH
    return memory_of(Planes(planes, chroma).in_colour((0, 0, height, width), 3))
