"""Lines of uint8 or float32, computed on as float32, a register of bytes at a time."""

from typing import Any

import numpy as np
from numba import types

from .target import REGISTER
from .toolchain.compiler import inline
from .toolchain.instructions import levels
from .toolchain.operations import Value, operation
from .toolchain.pointers import Pointer, load
from .toolchain.vectors import Vector, convert, part


@inline
def load_reals(line: Pointer, x: int) -> Vector:
    return convert(load(line, x, REGISTER), np.float32)


@operation
def as_items(values: Value, item: Any) -> Value:
    """As uint8 they are truncated and clipped, and must fit an int32."""
    if item != types.uint8:
        return convert(values, item)
    return levels(*(part(convert(values, types.int32), quarter, 4) for quarter in range(4)))
