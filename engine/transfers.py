"""Lowering the two ends of a chain: the read of its source and the write of its result."""

import functools

from ..core.arithmetic.borders import CONSTANT
from ..core.dtypes import FLOAT32, FLOAT64, UINT8, DType
from ..core.pixels import Constants, Memory, Pixels
from ..cpu_kernels import strided, window
from ..cpu_kernels.target import REGISTER
from .primitive import Region, Stages
from .values import Cast, Scale, no_normalization, repeated


class _Moves:
    """The stages that move samples of one size. They load together, so that no later draw has to compile one."""

    def __init__(self, dtype: DType) -> None:
        lanes = REGISTER // dtype.itemsize
        self.read = strided.read[dtype.bits, lanes, dtype.itemsize]
        self.write = strided.write[dtype.bits, lanes, dtype.itemsize]
        self.window = window.window[dtype.bits, lanes]


moves = functools.cache(_Moves)


def zeros(pixels: Pixels) -> Constants:
    return repeated((0.0,), pixels.channels.bit_length(), FLOAT64)


def _strides(memory: Memory, top: int, left: int, pixel_stride: int) -> tuple[int, ...]:
    return (
        memory.origin + top * memory.row_stride + left * memory.pixel_stride,
        memory.row_table and memory.row_table + 8 * top,
        0 if memory.image_offsets is None else memory.image_offsets.address,
        memory.channel_stride,
        memory.row_stride,
        pixel_stride,
        memory.padded,
    )


def lower_read(memory: Memory, region: Region, stages: Stages) -> None:
    top, left, height, width = region
    pack, stride = moves(memory.dtype), memory.pixel_stride
    if stride < 0:  # vectors read forwards
        stages.append(pack.window(memory.channels, height, width, 0, width - 1, 1, -1, CONSTANT, zeros(memory).address))
        left, stride = left + width - 1, -stride
    stages.append(pack.read(memory.channels, height, width, *_strides(memory, top, left, stride)))


def lower_write(pixels: Pixels, region: Region, out: Memory, stages: Stages) -> Pixels:
    """Add the stage that fills `out`. Gives what is left to lower, as the write may do some of the work."""
    strides = _strides(out, 0, 0, out.pixel_stride)
    if type(pixels) is Scale and pixels.dtype is FLOAT32 and out.pixel_stride == 4:
        cast = pixels.source
        if type(cast) is Cast and cast.source.dtype is UINT8:
            normalization = (pixels.normalization or no_normalization(out.channels, FLOAT32)).address
            stages.append(strided.write_scaled[()](out.channels, *region[2:], *strides, *pixels.gains, normalization))
            return cast.source
    stages.append(moves(out.dtype).write(out.channels, *region[2:], *strides))
    return pixels
