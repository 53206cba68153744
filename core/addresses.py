"""The addresses of NumPy arrays, for kernels."""

import ctypes
from collections.abc import Callable

import numpy as np


def _quickest_address() -> Callable[[np.ndarray], int]:
    """`array.ctypes.data` takes longer than a small kernel. The pointer is the first field of NumPy's C struct."""
    after_header = ctypes.cast(object.__basicsize__, ctypes.POINTER(ctypes.c_size_t))
    word = ctypes.sizeof(ctypes.c_size_t)

    def from_struct(array: np.ndarray) -> int:
        return after_header[id(array) // word]

    probe = np.zeros(2)[1:]
    return from_struct if from_struct(probe) == probe.ctypes.data else lambda array: array.ctypes.data


address_of = _quickest_address()


class Constants:
    """A small array that a kernel reads."""

    __slots__ = ("address", "values")

    def __init__(self, values: np.ndarray) -> None:
        self.values = np.ascontiguousarray(values)
        self.address = address_of(self.values)
