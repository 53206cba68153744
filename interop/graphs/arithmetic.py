"""The operations that compute each sample from those at the same place."""

import functools
from typing import Literal

import numpy as np

from ...core.addresses import Constants
from ...core.arithmetic.elementwise import ADD, AT_LEAST, AT_MOST, DISTANCE, DIVIDE, MULTIPLY, SUBTRACT
from ...core.dtypes import BOOL, FLOAT32, FLOAT64, UINT8, DType
from ...core.pixels import Pixels, device_of
from ...engine.arrays import CHANNELS, Array, Constant, Lazy, check_room
from ...engine.primitives.elementwise import Elementwise
from ...engine.primitives.values import LEVELS_TO_UNIT, Cast, Scale, cast, normalized
from .moves import empty
from .operations import OPERATIONS, in_one_dtype, operation


def converted(data: Array, dtype: DType) -> Array:
    if data.dtype is dtype:
        return data
    lazy = data.lazy()
    return Lazy(cast(lazy.pixels, dtype), lazy.slots)


def _broadcast_shape(first: Array, second: Array) -> tuple[int, ...]:
    rank = max(len(first.shape), len(second.shape))
    pairs = list(zip(*((1,) * (rank - len(each.shape)) + each.shape for each in (first, second)), strict=True))
    if any(1 not in pair and pair[0] != pair[1] for pair in pairs):
        raise ValueError(f"the shapes {first.shape} and {second.shape} do not broadcast")
    return tuple(other if own == 1 else own for own, other in pairs)


def _scaled(lazy: Lazy, kind: int, constant: Constant) -> Pixels | None:
    """The same bits from a `Scale`, if one will do: those merge with each other, and with the write of the result."""
    pixels, slots = lazy.pixels, lazy.slots[len(lazy.slots) - len(constant.shape) :]
    if any(length > 1 and slot != CHANNELS for length, slot in zip(constant.shape, slots, strict=True)):
        return None
    values, pairs = constant.values.reshape(-1), np.tile(pixels.dtype.array([0, 1]), (pixels.channels, 1))
    if kind == DIVIDE:
        levels = type(pixels) is Cast and pixels.source.dtype is UINT8 and pixels.dtype is FLOAT32
        return Scale(pixels, LEVELS_TO_UNIT) if levels and (values == 255).all() else None
    if kind in (ADD, SUBTRACT):
        pairs[:, 0] = values if kind == SUBTRACT else -values
        return normalized(pixels, Constants(pairs))
    if kind != MULTIPLY:
        return None
    if type(pixels) is Scale and pixels.normalization is not None:
        earlier = pixels.normalization.values.reshape(-1, 2)[: pixels.channels]
        if (earlier[:, 1] == 1).all():
            pairs[:, 0], pairs[:, 1] = earlier[:, 0], values
            return Scale(pixels.source, pixels.gains, Constants(pairs))
    if values.size == 1:
        if type(pixels) is Scale and pixels.normalization is None and pixels.gains[1] == 1:
            return Scale(pixels.source, (pixels.gains[0], float(values[0])))
        return Scale(pixels, (float(values[0]), 1.0))
    pairs[:, 1] = values
    return normalized(pixels, Constants(pairs))


def _combined(kind: int, first: Array, second: Array) -> Array:
    first, second = in_one_dtype([first, second])
    dtype, shape = first.dtype, _broadcast_shape(first, second)
    if dtype is BOOL:
        raise TypeError("arithmetic needs integers or floats, got bool")
    check_room(dtype, shape)
    if 0 in shape:
        return empty(first, shape)
    if dtype.is_half:
        return converted(_combined(kind, converted(first, FLOAT32), converted(second, FLOAT32)), dtype)
    # One input may stay uncomputed, if it needs no broadcast.
    swapped = second.shape == shape and (first.shape != shape or (type(second) is Lazy and type(first) is not Lazy))
    first, second = (second, first) if swapped else (first, second)
    first = first.on(device_of(second.root))
    lazy = (first if first.shape == shape else first.view().broadcast(shape)).lazy()
    if isinstance(second, Constant) and dtype in (FLOAT32, FLOAT64) and (not swapped or kind in (ADD, MULTIPLY)):
        scaled = _scaled(lazy, kind, second)
        if scaled is not None:
            return Lazy(scaled, lazy.slots)
    memory = second.on(device_of(first.root)).view().broadcast(shape).laid(lazy.slots, len(lazy.pixels.batch) + 3)
    return Lazy(Elementwise(lazy.pixels, kind, memory.pixels, swapped), lazy.slots)  # type: ignore[arg-type]


def _binary(kind: int, A: Array, B: Array, *, broadcast: Literal[0, 1] = 0, axis: int | None = None) -> Array:
    """Before opset 7, `axis` said where the axes of B start among those of A."""
    if broadcast and axis is not None:
        after = len(A.shape) - len(B.shape) - (axis + len(A.shape) if axis < 0 else axis)
        if not 0 <= after <= len(A.shape) - len(B.shape):
            raise ValueError(f"shape {B.shape} does not fit shape {A.shape} from axis {axis} on")
        B = B.with_axes([*range(len(B.shape)), *[None] * after])
    return _combined(kind, A, B)


_BINARY = {"Add": ADD, "Sub": SUBTRACT, "Mul": MULTIPLY, "Div": DIVIDE}
OPERATIONS.update({name: functools.partial(_binary, kind) for name, kind in _BINARY.items()})


@operation("Sum")
def sum_(first: Array, /, *others: Array) -> Array:
    return functools.reduce(functools.partial(_combined, ADD), in_one_dtype([first, *others]))


@operation("Abs")
def abs_(X: Array) -> Array:
    return X if X.dtype.is_integer and not X.dtype.lowest else _combined(DISTANCE, X, Constant(np.array(0), True))


@operation("Clip")
def clip(input: Array, min: Array | None = None, max: Array | None = None) -> Array:
    for name, kind, bound in ("min", AT_LEAST, min), ("max", AT_MOST, max):
        if bound is not None:
            if set(bound.shape) - {1}:
                raise ValueError(f"{name} must be one number, got shape {bound.shape}")
            input = _combined(kind, input, bound.with_axes([]) if bound.shape else bound)
    return input


@operation("Cast")
def cast_(
    input: Array, *, to: DType, saturate: Literal[0, 1] = 1, round_mode: Literal["up", "down", "nearest"] = "up"
) -> Array:
    """`saturate` and `round_mode` matter only to floats of 8 bits."""
    return converted(input, to)
