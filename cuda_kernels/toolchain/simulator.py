"""Running a kernel in Numba's simulator: as Python, a thread for each of the GPU's, on NumPy arrays for lanes."""

import functools
import math
import threading
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from ...core import arithmetic
from . import language, packages
from .kernel import Kernel, Launch, Variant, rebound
from .records import Record

cuda = packages.cuda()  # the simulator puts its own in place of this global while a kernel runs
_one_at_a_time = threading.Lock()


def _where(condition: Any, yes: Any, no: Any) -> Any:
    return (yes if condition else no) if type(condition) is bool else np.where(condition, yes, no)


def _fused(factor: Any, other: Any, addend: Any) -> Any:
    dtype = factor.dtype
    operands = np.broadcast_arrays(*(np.asarray(value, dtype).astype(np.float64) for value in (factor, other, addend)))
    result = operands[0] * operands[1] + operands[2]  # a product of float32 is exact in float64
    if dtype == np.float64:
        finite = np.abs(result) < 1e308
        result[finite] = list(map(arithmetic.fused, *(operand[finite] for operand in operands)))
    return result.astype(dtype)


_MEANINGS: dict[Any, Any] = {
    min: lambda left, right: _where(left < right, left, right),
    max: lambda left, right: _where(left > right, left, right),
    round: np.rint,
    math: SimpleNamespace(floor=np.floor, trunc=np.trunc, sqrt=np.sqrt, pow=np.power),
    arithmetic.where: _where,
    arithmetic.fused: _fused,
    arithmetic.convert: lambda values, dtype: np.atleast_2d(values).astype(dtype),
}


class _Fields:
    def __init__(self, record: type[Record], variant: Variant, address: int) -> None:
        self._place = record, variant, address

    def __getattr__(self, name: str) -> Any:
        record, variant, address = self._place
        offset, kind = record.fields[name]
        if kind is int or isinstance(kind, str):
            dtype = np.int64 if kind is int else getattr(variant, str(kind))
            lanes = language.load(language.PARAMETERS, address + offset, dtype, dtype)
            value = lanes.item() if kind is int else lanes
        else:
            value = _Fields(kind, variant, address + offset)
        setattr(self, name, value)
        return value


def _meaning(value: Any, variant: Variant) -> Any:
    if isinstance(value, type) and issubclass(value, Record):
        return functools.partial(_Fields, value, variant)
    known = next((meaning for name, meaning in _MEANINGS.items() if name is value), None)
    if known is None and isinstance(value, FunctionType) and value.__module__ != language.__name__:
        return _translated(value, variant)
    return known or value


@functools.cache
def _translated(function: Any, variant: Variant) -> Any:
    return rebound(function, variant, _meaning)


@cuda.jit
def _run(function: Any, arguments: Launch) -> None:
    state = language.simulated
    state.thread, state.block, state.barrier = cuda.threadIdx.x, cuda.blockIdx.x, cuda.syncthreads
    state.shared = cuda.shared.array(0, np.dtype(np.uint8))
    with np.errstate(all="ignore"):
        function(arguments)


def launch(kernel: Kernel, blocks: int, arguments: Launch) -> None:
    with _one_at_a_time:
        _run[blocks, language.THREADS, 0, kernel.shared_size](_translated(kernel.function, kernel.variant), arguments)
