"""From a chain of primitives to a program of CPU stages.

The walk goes from the result to the source, carrying the region that is needed. So a crop emits no stage: it narrows
the region, and everything before it computes only that.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ..core.arithmetic.borders import CONSTANT, EDGE
from ..core.arithmetic.filters import RADIUS, TRIANGLE
from ..core.dtypes import BFLOAT16, FLOAT32, FLOAT64, UINT8, DType
from ..core.pixels import Constants, Memory, Pixels, check_fits_memory
from ..cpu_kernels import alpha, casts, strided, window
from ..cpu_kernels.resample_bytes import resample_bytes
from ..cpu_kernels.resample_floats import resample_floats
from ..cpu_kernels.taps import compute_taps
from ..cpu_kernels.target import REGISTER
from .primitives import Cast, Nearest, PickChannels, Primitive, Resample, Scale, Shift, WeighByAlpha, Window

Region = tuple[int, int, int, int]
"""Top, left, height and width."""
Stages = list[bytes]
"""Packed stages, the last to run first."""
Lowering = TypeVar("Lowering", bound=Callable[[Any, Region, Stages], Region])

LOWERINGS: dict[type, Callable[[Any, Region, Stages], Region]] = {}
"""For each primitive: add the stages that make a region of it, and give the region of its source that they read."""


def lowers(primitive: type[Primitive]) -> Callable[[Lowering], Lowering]:
    def register(lowering: Lowering) -> Lowering:
        if LOWERINGS.setdefault(primitive, lowering) is not lowering:
            raise ValueError(f"{primitive.__name__} has a CPU lowering already")
        return lowering

    return register


class _Moves:
    """The stages that move samples of one size. They load together, so that no later draw has to compile one."""

    def __init__(self, dtype: DType) -> None:
        lanes = REGISTER // dtype.itemsize
        self.read = strided.read[dtype.bits, lanes, dtype.itemsize]
        self.write = strided.write[dtype.bits, lanes, dtype.itemsize]
        self.window = window.window[dtype.bits, lanes]


_moves = functools.cache(_Moves)
_taps_kernel = functools.cache(compute_taps.address)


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
    moves, stride = _moves(memory.dtype), memory.pixel_stride
    if stride < 0:  # vectors read forwards
        stages.append(
            moves.window(memory.channels, height, width, 0, width - 1, 1, -1, CONSTANT, _zeros(memory).address)
        )
        left, stride = left + width - 1, -stride
    stages.append(moves.read(memory.channels, height, width, *_strides(memory, top, left, stride)))


def lower_write(pixels: Pixels, region: Region, out: Memory, stages: Stages) -> Pixels:
    """Add the stage that fills `out`. Gives what is left to lower, as the write may do some of the work."""
    strides = _strides(out, 0, 0, out.pixel_stride)
    if type(pixels) is Scale and pixels.dtype is FLOAT32 and out.pixel_stride == 4:
        cast = pixels.source
        if type(cast) is Cast and cast.source.dtype is UINT8:
            normalization = (pixels.normalization or _no_normalization(out.channels, FLOAT32)).address
            stages.append(strided.write_scaled[()](out.channels, *region[2:], *strides, *pixels.gains, normalization))
            return cast.source
    stages.append(_moves(out.dtype).write(out.channels, *region[2:], *strides))
    return pixels


def _zeros(pixels: Pixels) -> Constants:
    return _repeated((0.0,), pixels.channels.bit_length(), FLOAT64)


def _no_normalization(channels: int, dtype: DType) -> Constants:
    return _repeated((0.0, 1.0), channels.bit_length(), dtype)


@functools.cache  # never evicted, as programs hold only the address
def _repeated(values: tuple[float, ...], doublings: int, dtype: DType) -> Constants:
    return Constants(np.tile(dtype.array(values), 1 << doublings))


def _window_span(first: int, step: int, count: int, size: int, border: int | None) -> tuple[int, int]:
    """The start and length of the source pixels that `count` window pixels along one axis read."""
    start = first if step > 0 else first - count + 1
    if start >= 0 and start + count <= size:
        return start, count
    if size and border in (CONSTANT, EDGE):
        low = min(max(start, 0), size - 1)
        return low, max(min(start + count, size) - low, 1)
    return 0, size


@lowers(Window)
def _window(self: Window, region: Region, stages: Stages) -> Region:
    top, left, height, width = region
    y_step, x_step, border = self.y_step, self.x_step, self.border
    top, left = self.top + y_step * top, self.left + x_step * left
    if border is None and y_step == x_step == 1:
        return top, left, height, width
    source_top, rows = _window_span(top, y_step, height, self.source.height, border)
    source_left, columns = _window_span(left, x_step, width, self.source.width, border)
    fields = (
        top - source_top,
        left - source_left,
        y_step,
        x_step,
        border or CONSTANT,
        (self.fill or _zeros(self)).address,
    )
    stages.append(_moves(self.dtype).window(self.channels, height, width, *fields))
    return source_top, source_left, rows, columns


def _resized_span(source: int, target: int, start: int, count: int, reach: float) -> tuple[int, int]:
    """A range of source pixels that holds all within `reach` of those outputs, however their centres are rounded."""
    if count == target:
        return 0, source
    scale, reach = source / target, reach + 2 + (source >> 20)
    low = max(int(scale * start - reach), 0)
    return low, min(int(scale * (start + count) + reach), source) - low


def _axis(self: Resample, source: int, target: int, start: int, count: int) -> tuple[tuple[Any, ...], int]:
    kind = TRIANGLE if source == target else self.kind
    reach = RADIUS[kind] * (source / target if self.antialias and source > target else 1)
    if source + target > 1 << 24:
        check_fits_memory(int(24 * (reach + 4) * (target + 8)), f"the filter from {source} to {target} pixels")
    skipped, length = _resized_span(source, target, start, count, reach)
    return (kind, RADIUS[kind], self.antialias, self.rounding, source, target, start, skipped), length


@lowers(Resample)
def _resample(self: Resample, region: Region, stages: Stages) -> Region:
    top, left, height, width = region
    down, rows = _axis(self, self.source.height, self.height, top, height)
    across, columns = _axis(self, self.source.width, self.width, left, width)
    pack = resample_bytes[()] if self.dtype is UINT8 else resample_floats[self.dtype.name,]
    stages.append(pack(self.channels, height, width, _taps_kernel(), *down, *across))
    return down[-1], across[-1], rows, columns


@lowers(Nearest)
def _nearest(self: Nearest, region: Region, stages: Stages) -> Region:
    top, left, height, width = region
    # torch's scale is a float32, but for large float64 results.
    precision = np.float64 if self.dtype is FLOAT64 and self.height + self.width > 128 else np.float32
    y_scale, x_scale = (
        float(precision(source) / precision(target))
        for source, target in ((self.source.height, self.height), (self.source.width, self.width))
    )
    source_top, rows = _resized_span(self.source.height, self.height, top, height, 0)
    source_left, columns = _resized_span(self.source.width, self.width, left, width, 0)
    offset = 0.5 if self.centred else 0.0
    fields = y_scale, top + offset, source_top, x_scale, left + offset, source_left
    stages.append(window.nearest[self.dtype.bits,](self.channels, height, width, *fields))
    return source_top, source_left, rows, columns


def lowers_pointwise(primitive: type[Primitive]) -> Callable[[Callable[[Any], tuple[Any, ...]]], Any]:
    """For a primitive of one stage that reads the region that it makes. The function gives the stage and its fields."""

    def register(describe: Callable[[Any], tuple[Any, ...]]) -> Any:
        @lowers(primitive)
        def lowering(self: Primitive, region: Region, stages: Stages) -> Region:
            pack, *fields = describe(self)
            stages.append(pack(self.channels, region[2], region[3], *fields))
            return region

        return describe

    return register


@lowers_pointwise(PickChannels)
def _pick_channels(self: PickChannels) -> tuple[Any, ...]:
    return window.pick_channels[self.dtype.bits,], self.picks.address


@lowers_pointwise(Cast)
def _cast(self: Cast) -> tuple[Any, ...]:
    given = self.source.dtype
    if given.is_half:
        return casts.widen_half["float32",], given is BFLOAT16
    if self.dtype.is_half:
        return casts.narrow_to_half["uint16",], self.dtype is BFLOAT16
    return casts.cast[given.arithmetic, self.dtype.arithmetic], self.rule


@lowers_pointwise(Shift)
def _shift(self: Shift) -> tuple[Any, ...]:
    return casts.shift[self.dtype.name,], max(self.bits, 0), max(-self.bits, 0)


@lowers_pointwise(Scale)
def _scale(self: Scale) -> tuple[Any, ...]:
    normalization = self.normalization or _no_normalization(self.channels, self.dtype)
    return casts.scale[self.dtype.name,], *self.gains, normalization.address


@lowers_pointwise(WeighByAlpha)
def _weigh_by_alpha(self: WeighByAlpha) -> tuple[Any, ...]:
    return alpha.weigh_by_alpha[()], self.multiply
