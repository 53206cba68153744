"""Lines of levels or floats, computed on as floats, as many at a time as a register has bytes."""

from typing import Any

from numba import types

from .target import REGISTER
from .toolchain.compiler import inline
from .toolchain.instructions import levels
from .toolchain.operations import Value, operation
from .toolchain.pointers import Pointer, load
from .toolchain.vectors import Vector, convert, part


@operation
def as_reals(samples: Value) -> Value:
    """Integers as float32, and floats as they are."""
    return samples if samples.dtype in types.real_domain else convert(samples, types.float32)


@inline
def load_reals(line: Pointer, x: int) -> Vector:
    return as_reals(load(line, x, REGISTER))


@operation
def as_items(values: Value, item: Any) -> Value:
    """As uint8 they are truncated and clipped, and must fit an int32."""
    if item != types.uint8:
        return convert(values, item)
    return levels(*(part(convert(values, types.int32), quarter, 4) for quarter in range(4)))
