"""The table of ONNX's operations, and the checks of their arguments.

An operation is a function whose parameters have ONNX's names. Inputs come by position and attributes by name, so one
function serves the opsets in which an attribute became an input. Its annotations say what each parameter takes: an
`Array` stays on the kernels, and anything else is read as Python numbers.
"""

import inspect
import numbers
import typing
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

import numpy as np

from ...core.dtypes import (
    BFLOAT16,
    BOOL,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    DType,
    dtype_of,
)
from ...engine.arrays import Array, Constant, numpy_dtype

Function = TypeVar("Function", bound=Callable[..., Any])

OPERATIONS: dict[str, Callable[..., Any]] = {}
_NUMBERED = FLOAT32, UINT8, INT8, UINT16, INT16, INT32, INT64, None, BOOL, FLOAT16, FLOAT64, UINT32, UINT64
DTYPES = {number: dtype for number, dtype in enumerate(_NUMBERED, 1) if dtype} | {16: BFLOAT16}
"""By their numbers in `onnx.TensorProto`."""
_NAMED = {dtype.name.upper(): dtype for dtype in DTYPES.values()} | {"FLOAT": FLOAT32, "DOUBLE": FLOAT64}


def operation(name: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        OPERATIONS[name] = function
        return function

    return register


def kind_of(parameter: inspect.Parameter) -> Any:
    """The parameter's annotation, without None."""
    kind = parameter.annotation
    return typing.get_args(kind)[0] if type(None) in typing.get_args(kind) else kind


def _number(name: str, value: Any, kind: type) -> Any:
    if not isinstance(value, numbers.Integral if kind is int else numbers.Real):
        raise TypeError(f"{name} must hold {'integers' if kind is int else 'numbers'}, got {value!r:.60}")
    return int(value) if isinstance(value, numbers.Integral) else float(value)


def _dtype(name: str, value: Any) -> DType:
    if not isinstance(value, (int, str)):
        return dtype_of(value, name)
    found = DTYPES.get(value) if isinstance(value, int) else _NAMED.get(value.upper())
    if found is None:
        raise ValueError(f"{name}={value!r} is not supported; the dtypes are {', '.join(map(str, DTYPES.values()))}")
    return found


def checked(name: str, value: Any, kind: Any) -> Any:
    """`value` as the plain Python that a parameter of that kind takes."""
    if kind is DType:
        return _dtype(name, value)
    if isinstance(value, (np.ndarray, np.generic)):
        value = (value.astype(np.float32) if value.dtype.name == "bfloat16" else value).reshape(-1).tolist()
    if typing.get_origin(kind) is Literal:
        if not isinstance(value, (str, int)) or value not in typing.get_args(kind):
            raise ValueError(f"{name}={value!r:.60} is not supported; it must be one of {typing.get_args(kind)}")
        return value
    values = value if isinstance(value, (list, tuple, range)) else [value]
    if typing.get_origin(kind) is list:
        return [_number(name, each, typing.get_args(kind)[0]) for each in values]
    if len(values) != 1:
        raise ValueError(f"{name} must be one number, got {len(values)}")
    return _number(name, values[0], kind)


def checked_axes(axes: Sequence[int] | None, rank: int) -> list[int]:
    """Counted from the front. None is all of them."""
    if axes is None:
        return list(range(rank))
    if not all(-rank <= axis < rank for axis in axes):
        raise ValueError(f"axes must be from {-rank} to {rank - 1} for rank {rank}, got {list(axes)}")
    found = [axis % rank for axis in axes]
    if len(set(found)) < len(found):
        raise ValueError(f"axes must not repeat, got {list(axes)}")
    return found


def check_count(name: str, values: Sequence[Any], count: int) -> None:
    if len(values) != count:
        raise ValueError(f"{name} must have {count} entries, got {len(values)}: {list(values)!r:.80}")


def _is_untyped(array: Array) -> bool:
    return isinstance(array, Constant) and array.untyped


def _typed(constant: Any, dtype: DType) -> Constant:
    with np.errstate(all="ignore"):
        values = constant.values.astype(numpy_dtype(dtype))
    if not dtype.is_float and not np.array_equal(values, constant.values):
        raise ValueError(f"the constant {constant.values.tolist()!r:.60} does not fit the other input's {dtype}")
    return Constant(values)


def in_one_dtype(arrays: Sequence[Array]) -> list[Array]:
    """Python's numbers take the dtype of what they meet, and among themselves a float wins."""
    dtypes = [array.dtype for array in arrays if not _is_untyped(array)]
    if any(dtype is not dtypes[0] for dtype in dtypes):
        raise TypeError(f"the inputs must have one dtype, got {' and '.join(map(str, dtypes))}")
    dtype = dtypes[0] if dtypes else max((array.dtype for array in arrays), key=lambda each: each.is_float)
    return [_typed(array, dtype) if _is_untyped(array) else array for array in arrays]
