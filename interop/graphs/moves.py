"""The operations that move samples without changing them."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
import torch

from ... import functional as F
from ...core.addresses import Constants
from ...core.arithmetic.borders import BORDERS
from ...core.containers import tensor_container
from ...core.dtypes import DType
from ...engine.arrays import CHANNELS, COLUMNS, ROWS, Array, Constant, Joined, Lazy, check_room, dense, numpy_dtype
from ...engine.evaluation import note_reading
from ...engine.primitives.gathering import Gather
from ...engine.primitives.windows import Window, inner_window, picked_channels
from ...engine.tagged import TaggedArray
from .operations import check_count, checked_axes, in_one_dtype, operation

_NCHW = (CHANNELS - 1, CHANNELS, ROWS, COLUMNS)
_MOST_AXES, _MOST_PICKED_CHANNELS = 32, 64


def numbers_in(array: Array) -> np.ndarray:
    """Sizes, axes and the like, which Python must see."""
    if isinstance(array, Constant):
        return array.values
    note_reading("an ONNX graph")
    return array.deliver(False)


def empty(like: Array, shape: Sequence[int]) -> Array:
    return dense(like.dtype, shape, like.root, True)[1]


def in_pairs(axes: Sequence[int]) -> Iterator[Sequence[int]]:
    """From the last, as an image has two sides."""
    return (sorted(axes)[max(stop - 2, 0) : stop] for stop in range(len(axes), 0, -2))


def samples(dtype: DType, value: float, count: int = 1) -> Constants:
    if dtype.is_integer and not dtype.lowest <= value <= dtype.white:
        raise ValueError(f"the value to fill with must fit dtype {dtype}, got {value!r}")
    return Constants(dtype.array([value]).repeat(count))


def taken(data: Array, axis: int, indices: np.ndarray, fill: float = 0) -> Array:
    """Entry i of the axis is entry `indices[i]`, or `fill` where that is the axis's length."""
    if np.array_equal(indices, np.arange(len(indices))) and len(indices) == data.shape[axis]:
        return data
    few = len(indices) <= _MOST_PICKED_CHANNELS and indices.max() < data.shape[axis]
    data = data.view() if isinstance(data, Joined) else data
    if few and (lazy := data.lazy()).slots[axis] == CHANNELS:
        return Lazy(picked_channels(lazy.pixels, tuple(indices.tolist())), lazy.slots)
    lazy = data.with_sides([axis])
    return Lazy(
        Gather(lazy.pixels, lazy.slots[axis] == ROWS, indices[None], None, samples(data.dtype, fill)), lazy.slots
    )


def _sliced(data: Array, axis: int, span: range) -> Array:
    if span == range(data.shape[axis]):
        return data
    if not span or 0 in data.shape:
        return empty(data, (*data.shape[:axis], len(span), *data.shape[axis + 1 :]))
    if isinstance(data, Lazy):  # a window lets the steps before compute only what is kept
        pixels, slot, step = data.pixels, data.slots[axis], span.step if len(span) > 1 else 1
        if slot == CHANNELS:
            return Lazy(picked_channels(pixels, tuple(span)), data.slots)
        if slot == ROWS and abs(step) == 1:
            return Lazy(inner_window(pixels, span.start, 0, len(span), pixels.width, step, 1), data.slots)
        if slot == COLUMNS and abs(step) == 1:
            return Lazy(inner_window(pixels, 0, span.start, pixels.height, len(span), 1, step), data.slots)
    return data.view().sliced(axis, span)


@operation("Identity")
def identity(input: Array) -> Array:
    return input


@operation("Constant")
def constant(
    *,
    value: Array | None = None,
    value_float: float | None = None,
    value_floats: list[float] | None = None,
    value_int: int | None = None,
    value_ints: list[int] | None = None,
) -> Array:
    plain = (value_float, np.float32), (value_floats, np.float32), (value_int, np.int64), (value_ints, np.int64)
    given: list[Array] = [Constant(np.array(numbers, dtype)) for numbers, dtype in plain if numbers is not None]
    given += [] if value is None else [value]
    check_count("the list of its attributes", given, 1)
    return given[0]


@operation("Transpose")
def transpose(data: Array, *, perm: list[int] | None = None) -> Array:
    rank = len(data.shape)
    order = list(reversed(range(rank))) if perm is None else perm
    check_count("perm", order, rank)
    return data.with_axes(checked_axes(order, rank))


@operation("Squeeze")
def squeeze(data: Array, axes: list[int] | None = None) -> Array:
    shape = data.shape
    gone = [axis for axis in range(len(shape)) if shape[axis] == 1] if not axes else checked_axes(axes, len(shape))
    if any(shape[axis] != 1 for axis in gone):
        raise ValueError(f"axes {axes} must have length 1, got shape {shape}")
    return data.with_axes([axis for axis in range(len(shape)) if axis not in gone])


@operation("Unsqueeze")
def unsqueeze(data: Array, axes: list[int]) -> Array:
    rank, old = len(data.shape) + len(axes), iter(range(len(data.shape)))
    if rank > _MOST_AXES:
        raise ValueError(f"a result may have {_MOST_AXES} axes, got {rank}")
    new = checked_axes(axes, rank)
    return data.with_axes([None if axis in new else next(old) for axis in range(rank)])


@operation("Slice")
def slice_(
    data: Array, starts: list[int], ends: list[int], axes: list[int] | None = None, steps: list[int] | None = None
) -> Array:
    axes = checked_axes(range(len(starts)) if axes is None else axes, len(data.shape))
    steps = [1] * len(starts) if steps is None else steps
    for name, values in ("ends", ends), ("axes", axes), ("steps", steps):
        check_count(name, values, len(starts))
    if 0 in steps:
        raise ValueError(f"steps must not be 0, got {steps}")
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        length = data.shape[axis]  # unlike Python, ONNX starts at 0 where the start lies before it and steps go back
        data = _sliced(data, axis, range(length)[max(start, -length) : end : step])
    return data


@operation("Split")
def split_(input: Array, split: list[int] | None = None, *, axis: int = 0, num_outputs: int) -> tuple[Array, ...]:
    (axis,) = checked_axes([axis], len(input.shape))
    length = input.shape[axis]
    if not split:
        most = -(-length // num_outputs)
        split = [most] * (num_outputs - 1) + [length - most * (num_outputs - 1)]
    check_count("split", split, num_outputs)
    if min(split) < 0 or sum(split) != length:
        raise ValueError(f"an axis of length {length} cannot be split into {split}")
    whole, ends = input.view() if 0 not in input.shape else input, np.cumsum(split).tolist()
    return tuple(_sliced(whole, axis, range(end - size, end)) for size, end in zip(split, ends, strict=True))


@operation("Concat")
def concat(first: Array, /, *others: Array, axis: int) -> Array:
    parts = in_one_dtype([first, *others])
    (axis,) = checked_axes([axis], len(first.shape))
    if len({(len(part.shape), part.shape[:axis], part.shape[axis + 1 :]) for part in parts}) > 1:
        raise ValueError(f"shapes must agree on all axes but {axis}, got {[part.shape for part in parts]}")
    return Joined([part.view() if isinstance(part, Joined) else part for part in parts], axis)


@operation("Gather")
def gather(data: Array, indices: Array, *, axis: int = 0) -> Array:
    (axis,) = checked_axes([axis], len(data.shape))
    picks, length = numbers_in(indices).reshape(-1), data.shape[axis]
    if not indices.dtype.is_integer or (picks.size and not -length <= int(picks.min()) <= int(picks.max()) < length):
        raise ValueError(f"indices must be integers from {-length} to {length - 1}, got {picks.tolist()!r:.80}")
    shape = *data.shape[:axis], *indices.shape, *data.shape[axis + 1 :]
    check_room(data.dtype, shape)
    if 0 in shape:
        return empty(data, shape)
    result = taken(data, axis, picks.astype(np.int64) % length)
    return result if len(indices.shape) == 1 else result.view().unflattened(axis, indices.shape)


def _padded(data: Array, amounts: dict[int, tuple[int, int]], mode: str, value: float) -> Array:
    """What a negative amount cuts off is gone before the rest is mirrored or repeated."""
    shape = [length + sum(amounts.get(axis, ())) for axis, length in enumerate(data.shape)]
    if min(shape, default=0) < 0:
        raise ValueError(f"pads cut off more than there is of shape {data.shape}, leaving {tuple(shape)}")
    check_room(data.dtype, shape)
    if 0 in shape:
        return empty(data, shape)
    for axis, (before, after) in amounts.items():
        data = _sliced(data, axis, range(max(-before, 0), data.shape[axis] - max(-after, 0)))
    if 0 in data.shape:
        if mode != "constant":
            raise ValueError(f"an empty input can only be padded with a constant, got mode {mode!r}")
        return Constant(samples(data.dtype, value).values.view(numpy_dtype(data.dtype))).broadcast(shape)
    starts = {axis: -max(before, 0) for axis, (before, after) in amounts.items() if max(before, after) > 0}
    if mode == "wrap":
        for axis, start in starts.items():
            data = taken(data, axis, np.arange(start, start + shape[axis]) % data.shape[axis])
        return data
    for pair in in_pairs(list(starts)):
        lazy = data.with_sides(pair)
        pixels, spans = lazy.pixels, {lazy.slots[axis]: (starts[axis], shape[axis]) for axis in pair}
        (top, height), (left, width) = spans.get(ROWS, (0, pixels.height)), spans.get(COLUMNS, (0, pixels.width))
        fill = samples(data.dtype, value if mode == "constant" else 0, pixels.channels)
        data = Lazy(Window(pixels, top, left, height, width, 1, 1, BORDERS[mode], fill), lazy.slots)
    return data


@operation("Pad")
def pad(
    data: Array,
    pads: list[int],
    constant_value: list[float] | None = None,
    axes: list[int] | None = None,
    *,
    mode: Literal["constant", "edge", "reflect", "wrap"] = "constant",
    value: float = 0,
) -> Array:
    axes = checked_axes(axes, len(data.shape))
    check_count("pads", pads, 2 * len(axes))
    check_count("constant_value", constant_value or [value], 1)
    amounts = {axis: (pads[place], pads[place + len(axes)]) for place, axis in enumerate(axes)}
    return _padded(data, amounts, mode, constant_value[0] if constant_value else value)


@operation("CenterCropPad")
def center_crop_pad(input_data: Array, shape: list[int], *, axes: list[int] | None = None) -> Array:
    axes = checked_axes(axes, len(input_data.shape))
    check_count("shape", shape, len(axes))
    gains = {axis: length - input_data.shape[axis] for axis, length in zip(axes, shape, strict=True)}
    halves = {axis: math.trunc(gain / 2) for axis, gain in gains.items()}
    return _padded(input_data, {axis: (half, gains[axis] - half) for axis, half in halves.items()}, "constant", 0)


def _in_blocks(function: Any, data: Array, blocksize: int, mode: str) -> Array:
    if len(data.shape) != 4:
        raise ValueError(f"the input must have the 4 axes NCHW, got shape {data.shape}")
    image = TaggedArray(data.in_slots(_NCHW), tensor_container(torch.Tensor, 4))
    return Lazy(function(image, blocksize, mode).pixels, _NCHW)


@operation("DepthToSpace")
def depth_to_space(input: Array, *, blocksize: int, mode: Literal["DCR", "CRD"] = "DCR") -> Array:
    return _in_blocks(F.depth_to_space, input, blocksize, mode)


@operation("SpaceToDepth")
def space_to_depth(input: Array, *, blocksize: int, mode: Literal["DCR", "CRD"] = "DCR") -> Array:
    return _in_blocks(F.space_to_depth, input, blocksize, mode)
