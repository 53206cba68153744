"""The dtypes of samples, under one name for torch, NumPy and the kernels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch


class DType:
    def __init__(self, name: str) -> None:
        self.name = name
        self.torch: torch.dtype = getattr(torch, name)
        self.numpy = None if name == "bfloat16" else np.dtype(name)
        self.itemsize = self.torch.itemsize
        self.is_float = self.torch.is_floating_point
        self.is_half = self.is_float and self.itemsize == 2
        self.is_integer = not self.is_float and name != "bool"
        self.bits = f"uint{8 * self.itemsize}"
        """The kernel dtype that moves these samples."""
        self.arithmetic = "uint8" if name == "bool" else name
        """The kernel dtype that computes with them. Half floats have none."""
        self.white: int = np.iinfo(name).max if self.is_integer else 1
        """The value of full intensity."""
        self.lowest: int = np.iinfo(name).min if self.is_integer else 0

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        """By the name of its constant, as dtypes are compared by identity."""
        return self.name.upper()

    def array(self, values: Sequence[Any]) -> np.ndarray:
        """`values` as they lie in memory with this dtype."""
        if self.numpy is None:
            return torch.tensor(values, dtype=self.torch, device="cpu").view(torch.int16).numpy()
        with np.errstate(over="ignore"):
            return np.array(values, self.numpy)


ALL = UINT8, INT8, UINT16, INT16, UINT32, INT32, UINT64, INT64, BOOL, FLOAT16, BFLOAT16, FLOAT32, FLOAT64 = tuple(
    DType(name)
    for name in (
        *(f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("u", "")),
        *("bool", "float16", "bfloat16", "float32", "float64"),
    )
)
BY_TORCH = {dtype.torch: dtype for dtype in ALL}
BY_NUMPY = {dtype.numpy: dtype for dtype in ALL if dtype.numpy is not None}


def real_dtype(dtype: DType) -> DType:
    """The floats to compute in. float32 would lose the low bits of wide integers."""
    return FLOAT32 if dtype.itemsize <= 2 or dtype is FLOAT32 else FLOAT64


def dtype_of(value: Any, name: str = "dtype") -> DType:
    """The dtype that a torch or NumPy dtype stands for."""
    found = None
    if isinstance(value, torch.dtype):
        found = BY_TORCH.get(value)
    elif isinstance(value, np.dtype):
        found = BY_NUMPY.get(value)
    elif isinstance(value, type):
        found = next((dtype for key, dtype in BY_NUMPY.items() if key.type is value), None)
    if found is None:
        raise TypeError(f"{name} must be a torch or NumPy dtype, one of {', '.join(map(str, ALL))}; got {value!r}")
    return found
