"""The stage that fills planes with what libjpeg-turbo would decode, had it saved the pixels.

Huffman coding loses nothing, so no file is made. Three channels are RGB, and become luma and chroma of half the width
and height. Any other number of them are planes as they stand.
"""

from typing import Annotated, Any

import numpy as np

from ..stage import Stage, fetch_ahead, in_place_stage, pull
from ..target import REGISTER
from ..toolchain.compiler import inline
from ..toolchain.operations import Value, operation
from ..toolchain.pointers import Pointer, copy, store
from ..toolchain.records import Bytes, Float32s
from ..toolchain.vectors import Vector, add, convert, iota, splat, subtract, view
from .colour import even_and_odd, paired, weighted
from .idct import GROUP
from .quantization import quantize_blocks

UNIT = 16
"""The side of the pixels that one block of chroma covers."""
_HALF = REGISTER // 2
_LUMA, _BLUE, _RED = (-19595, -7471), (11059, -32768), (-32768, 5329)
"""The weights of green minus red and of green minus blue, with 16 bits of fraction. Luma also has green itself."""
_MIDDLE = (128 << 16) + (1 << 15) - 1


class Compress(Stage):
    """Its rows must be made in order, by one thread."""

    planes: Bytes
    """One for each channel, of whole units. A row has room for a register after its last unit."""
    plane_pitch: int
    plane_size: int
    steps: Annotated[Any, "int16"]
    """The quantization table of luma, and then that of chroma."""
    reciprocals: Float32s


@operation
def _luma_and_chroma(red: Value, green: Value, blue: Value) -> tuple[Value, Value, Value]:
    pairs = paired(subtract(green, red), subtract(green, blue))
    luma = add(green, weighted(pairs, _LUMA))
    return luma, weighted(pairs, _BLUE, _MIDDLE), weighted(pairs, _RED, _MIDDLE)


@inline
def _convert(self: Compress, line: Pointer, luma: Pointer, x: int) -> tuple[Vector, Vector]:
    """Write a register of luma. Gives the sums of blue, and of red, over each two columns."""
    even_red, odd_red = even_and_odd(line, x)
    even_green, odd_green = even_and_odd(line, x + self.pitch)
    even_blue, odd_blue = even_and_odd(line, x + 2 * self.pitch)
    even, odd = _luma_and_chroma(even_red, even_green, even_blue), _luma_and_chroma(odd_red, odd_green, odd_blue)
    store(luma, x, view(even[0] | odd[0] << 8, np.uint8))
    return even[1] + odd[1], even[2] + odd[2]


@inline
def _convert_two_rows(self: Compress, upper: Pointer, lower: Pointer, y: int, width: int) -> None:
    pitch, size = self.plane_pitch, self.plane_size
    luma, chroma = self.planes + y * pitch, self.planes + (size + (y >> 1) * pitch)
    rounding = (iota(np.int16, _HALF) & 1) + 1  # ties go down and up in turn
    for x in range(0, width, REGISTER):
        above, below = _convert(self, upper, luma, x), _convert(self, lower, luma + pitch, x)
        store(chroma, x >> 1, convert(above[0] + below[0] + rounding >> 2, np.uint8))
        store(chroma, size + (x >> 1), convert(above[1] + below[1] + rounding >> 2, np.uint8))


@inline
def _quantize_rows(self: Compress, channel: int, top: int, bottom: int) -> None:
    """Rows of the image, from the start of a unit. The last of them is repeated to fill its blocks."""
    half, pitch = 1 if self.channels == 3 and channel > 0 else 0, self.plane_pitch
    top, bottom, width = top >> half, bottom + half >> half, self.width + half >> half
    plane, steps, reciprocals = self.planes + channel * self.plane_size, self.steps, self.reciprocals
    for y in range(bottom, bottom + 7 & -8):
        copy(plane + y * pitch, plane + (bottom - 1) * pitch, width + 7 & -8)
    for y in range(top, bottom, 8):
        for x in range(0, width, 8 * GROUP):
            quantize_blocks(plane + (y * pitch + x), pitch, steps + 64 * half, reciprocals + 64 * half)
    for y in range(top, bottom if half else top):  # neighbours for the first and last chroma to be interpolated with
        row = plane + y * pitch
        row[-1], row[width] = row[0], row[width - 1]


@in_place_stage
def compress(self: Compress, y: int, count: int) -> int:
    strip, pitch, channels, width = pull(self, y, count, np.uint8), self.pitch, self.channels, self.width
    whole_units = width + UNIT - 1 & -UNIT
    for index in range(count * channels):
        line = strip + index * pitch
        store(line, width, splat(line[width - 1], np.uint8, UNIT))
        fetch_ahead(self)
        if channels != 3:
            place = index % channels * self.plane_size + (y + index // channels) * self.plane_pitch
            copy(self.planes + place, line, whole_units)
    for r in range(0, count if channels == 3 else 0, 2):
        _convert_two_rows(self, strip + 3 * r * pitch, strip + 3 * min(r + 1, count - 1) * pitch, y + r, whole_units)
    if (y + count) % UNIT == 0 or y + count == self.height:
        for channel in range(channels):
            _quantize_rows(self, channel, y & -UNIT, y + count)
    return 0
