"""Lowering the two ends of a chain: the read of its source and the write of its result."""

import functools
from collections.abc import Callable
from typing import Any

from ...core.addresses import Constants
from ...core.arithmetic.borders import CONSTANT
from ...core.dtypes import FLOAT32, FLOAT64, UINT8, DType
from ...core.pixels import Memory, Pixels, dense_size
from ...cpu_kernels import direct, strided, window
from ...cpu_kernels.scaled_pixels import write_scaled_pixels
from ...cpu_kernels.target import REGISTER, last_cache_size
from ..primitives.primitive import Region, Stages
from ..primitives.values import Cast, Scale, no_normalization, repeated


class _Moves:
    """The stages that move samples of one size. They load together, so that no later draw has to compile one."""

    def __init__(self, dtype: DType) -> None:
        lanes = REGISTER // dtype.itemsize
        self.read = strided.read[dtype.bits, lanes, dtype.itemsize]
        self.write = strided.write[dtype.bits, lanes, dtype.itemsize]
        self.window = window.window[dtype.bits, lanes]
        self.direct = direct.move_rows[()]


moves = functools.cache(_Moves)


def zeros(pixels: Pixels) -> Constants:
    return repeated((0.0,), pixels.channels.bit_length(), FLOAT64)


def exceeds_cache(out: Memory, count: int = 1) -> Any:
    """Whether `count` such results are too large to stay in the last cache beside what they are made from."""
    return 2 * count * dense_size(out) > last_cache_size()


def strides_of(memory: Memory, top: int = 0, left: int = 0) -> tuple[int, ...]:
    """The fields of a `Strides` record whose first pixel is (top, left)."""
    if memory.device is not None:
        raise ValueError(f"all inputs must be on one device, got one on the CPU and one on 'cuda:{memory.device}'")
    return (
        memory.origin + top * memory.row_stride + left * memory.pixel_stride,
        memory.row_table and memory.row_table + 8 * top,
        0 if memory.image_offsets is None else memory.image_offsets.address,
        memory.channel_stride,
        memory.row_stride,
        memory.pixel_stride,
        memory.padded,
    )


def lower_read(memory: Memory, region: Region, stages: Stages) -> None:
    top, left, height, width = region
    pack = moves(memory.dtype)
    if memory.pixel_stride >= 0:
        stages.append(pack.read(memory.channels, height, width, *strides_of(memory, top, left)))
        return
    # Vectors read forwards, so read the mirror image and flip it.
    *place, pixel_stride, padded = strides_of(memory, top, left + width - 1)
    stages.append(pack.window(memory.channels, height, width, 0, width - 1, 1, -1, CONSTANT, zeros(memory).address))
    stages.append(pack.read(memory.channels, height, width, *place, -pixel_stride, padded))


def writer(pixels: Pixels, out: Memory, batch_size: int) -> tuple[Callable[..., bytes], tuple[Any, ...], Any]:
    """The stage that fills `out`, its fields after the strides, and what is left to lower after it."""
    if pixels.dtype is FLOAT32 and type(pixels := pixels.exposed(Scale)) is Scale:
        cast, is_planar = pixels.source, bool(out.pixel_stride == 4)
        is_rgb = not is_planar and out.channels == 3 and out.pixel_stride == 12 and out.channel_stride == 4
        if (is_planar or is_rgb) and type(cast) is Cast and cast.source.dtype is UINT8:
            kernel = strided.write_scaled if is_planar else write_scaled_pixels
            normalization = pixels.normalization or no_normalization(out.channels, FLOAT32)
            return kernel[()], (*pixels.gains, normalization.address, exceeds_cache(out, batch_size)), cast.source
    return moves(out.dtype).write, (pixels.streams,), pixels
