"""The filter weights of one axis of a resize, computed as torch computes them, eight outputs at a time."""

import ctypes
import functools
import math
from typing import Any

import numpy as np

from ..core.arithmetic import fused, where
from ..core.arithmetic.filters import (
    AREA,
    LANCZOS_4,
    LIKE_FLOAT32,
    LIKE_INT16,
    LIKE_PILLOW,
    TRIANGLE,
    covered,
    filter_weight,
)
from .stage import ALLOCATOR, Job, allocate, error_of, job_at
from .toolchain.compiler import inline
from .toolchain.kernel import Kernel
from .toolchain.pointers import Pointer, load, pointer, store
from .toolchain.records import STATE, Float64s, Int32s, Record
from .toolchain.vectors import Vector, convert, iota, largest_lane, splat

_MOST_BITS = 22


class Axis(Record):
    kind: int
    radius: float
    antialias: int
    rounding: int
    source: int
    target: int
    step: float
    """Source pixels from one output to the next; 0 for `source / target`."""
    start: int
    """The first output that is wanted."""
    skipped: int
    """Source pixels before the first one that the stage before provides."""
    first: Int32s = STATE
    count: Int32s = STATE
    weights: Float64s = STATE
    """Tap k of output `start + i` weighs pixel `first[i] + k` with `weights[k * pitch + i]`, for k below `count[i]`.

    The rest are zero, from k = -1 to `taps + SPARE_TAPS`. With `LIKE_INT16` they are integers, scaled by 2 ** `bits`.
    """
    pitch: int = STATE
    taps: int = STATE
    bits: int = STATE


SPARE_TAPS = 3


@inline
def rounded_like(axis: Axis, value: Vector) -> Vector:
    return convert(convert(value, np.float32), np.float64) if axis.rounding == LIKE_FLOAT32 else value


@inline
def antialiased(axis: Axis, index: Vector, scale: float, taps: int, weights: Pointer) -> tuple[Vector, Vector, Vector]:
    """Fill in the weights of eight outputs; give their first pixels, their counts and their largest weights."""
    stretch = max(scale, 1.0)
    centre, support = rounded_like(axis, (index + 0.5) * scale), axis.radius * stretch
    if axis.kind == AREA:
        support = (scale + 1) / 2 - 1e-7  # no tap for a pixel that is only touched
    first = max(math.trunc(centre - support + 0.5), 0.0)
    count = min(min(math.trunc(centre + support + 0.5), axis.source) - first, taps)
    total = largest = splat(0, np.float64, 8)
    used = int(largest_lane(count))
    for k in range(used):
        if axis.kind == AREA:
            weight = covered(first + k, centre, scale)
        else:
            weight = filter_weight(axis.kind, (first + k - centre + 0.5) * (1 / stretch), 1)
        weight = where(count > k, weight, 0.0)
        store(weights, k * axis.pitch, weight)
        total += weight
    total = where(total == 0, 1.0, total)
    for k in range(used):
        weight = load(weights, k * axis.pitch, 8) / total
        store(weights, k * axis.pitch, weight)
        largest = max(weight, largest)
    return first, count, largest


@inline
def interpolated(axis: Axis, index: Vector, scale: float, taps: int, weights: Pointer) -> tuple[Vector, Vector, Vector]:
    """As `antialiased`, with a filter that does not stretch. Taps beyond an edge add to the pixel at the edge."""
    position = rounded_like(axis, fused(index + 0.5, scale, -0.5))
    if axis.kind == AREA:  # OpenCV's, where either side grows: an output blends only if it spans two pixels
        pixel = math.floor(index * scale)
        overhang = max(index + 1 - (pixel + 1) * (axis.target / axis.source if axis.step == 0 else 1 / scale), 0.0)
        position = pixel + (overhang - math.floor(overhang))
    if taps == 2:
        position = max(position, 0.0)
    whole = min(math.floor(convert(convert(position, np.float32), np.float64)), axis.source - 1)
    fraction, lowest = min(max(position - whole, 0.0), 1.0), whole - (taps // 2 - 1)
    first, largest = max(lowest, 0.0), splat(0, np.float64, 8)
    total = splat(0, np.float64, 8)
    for j in range(taps if axis.kind == LANCZOS_4 else 0):  # the other filters sum to 1 by themselves
        total += filter_weight(axis.kind, (j + 1 - taps // 2) - fraction, 0)
    for j in range(taps):
        weight = filter_weight(axis.kind, (j + 1 - taps // 2) - fraction, 0)
        if axis.kind == LANCZOS_4:
            weight /= total
        tap = min(max(lowest + j, 0.0), axis.source - 1) - first
        for k in range(j + 1):
            summed = load(weights, k * axis.pitch, 8) + where(tap == k, weight, 0.0)
            store(weights, k * axis.pitch, summed)
            largest = max(summed, largest)
    return first, min(lowest + taps, axis.source) - first, largest


@inline
def quantize(axis: Axis, weights: Pointer, largest: float) -> None:
    bits = _MOST_BITS if axis.rounding == LIKE_PILLOW else 0
    while bits < _MOST_BITS and 0.5 + largest * (2 << bits) < 1 << 15:
        bits += 1
    axis.bits, unit = bits, 1 / (1 << bits) if axis.rounding == LIKE_PILLOW else 1.0
    for i in range(0, axis.taps * axis.pitch, 8):
        scaled = load(weights, i, 8) * (1 << bits)
        store(weights, i, math.trunc(where(scaled < 0, scaled - 0.5, scaled + 0.5)) * unit)


@Kernel
def compute_taps(self: Axis, job: int, _: Any) -> int:
    """The whole axis is computed, even for a crop of it: its largest weight decides the precision of all."""
    scale = self.source / self.target if self.step == 0 else self.step
    if self.kind == AREA and self.step == 0:
        scale = 1 / (self.target / self.source)
    if scale == 1:  # torch skips the pass
        self.kind, self.radius = TRIANGLE, 1.0
    if self.rounding == LIKE_FLOAT32:
        scale = np.float64(np.float32(scale))
    taps = int(2 * self.radius)
    if self.antialias:
        taps = int(min(2 * self.radius * max(scale, 1.0) + 2, np.float64(self.source)))
    self.pitch = (self.target + 7) & -8
    # Sixteen more outputs may be read after the last.
    memory = allocate(job, 8 * (taps + SPARE_TAPS + 2) * self.pitch + 128)
    if job_at(job).out_of_memory:
        return 0
    firsts = pointer(memory, np.int32)
    counts, weights = firsts + self.pitch, pointer(memory, np.float64) + 2 * self.pitch
    most = largest = splat(0, np.float64, 8)
    for i in range(0, self.target, 8):
        index = min(iota(np.float64, 8) + i, self.target - 1)
        if self.antialias:
            first, count, weight = antialiased(self, index, scale, taps, weights + i)
        else:
            first, count, weight = interpolated(self, index, scale, taps, weights + i)
        store(firsts, i, convert(first - self.skipped, np.int32))
        store(counts, i, convert(count, np.int32))
        most, largest = max(count, most), max(weight, largest)
    self.taps = int(largest_lane(most))
    if self.rounding >= LIKE_INT16:
        quantize(self, weights, largest_lane(largest))
    self.first, self.count, self.weights = firsts + self.start, counts + self.start, weights + self.start
    return 0


@functools.cache
def _from_python() -> Any:
    return ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)(compute_taps.address())


def _copied(address: int, dtype: Any, count: int) -> np.ndarray:
    return np.frombuffer((ctypes.c_char * (count * dtype().itemsize)).from_address(address), dtype).copy()


def taps_on_host(
    kind: int, radius: float, antialias: bool, rounding: int, source: int, target: int, step: float = 0.0
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """`first`, `count`, `weights` (a row for each tap) and `bits` of a whole axis, for another back end."""
    packed = Axis.packing.pack(kind, radius, antialias, rounding, source, target, step, 0, 0)
    axis = np.frombuffer(packed, np.int64).copy()
    job = np.frombuffer(Job.packing.pack(*ALLOCATOR, 0), np.int64).copy()
    _from_python()(axis.ctypes.data, job.ctypes.data, 0)
    block, field = job.item(Job.fields["blocks"].offset // 8), dict(zip(Axis.fields, axis.tolist(), strict=True))
    if not block:
        raise error_of(1)
    try:
        weights = _copied(field["weights"], np.float64, field["taps"] * field["pitch"]).reshape(-1, field["pitch"])
        first, count = _copied(field["first"], np.int32, target), _copied(field["count"], np.int32, target)
        return first, count, weights[:, :target], field["bits"]
    finally:
        free: Any = ALLOCATOR[2]
        ctypes.CFUNCTYPE(None, ctypes.c_void_p)(free)(block)
