"""What kernels compute with, defined in NumPy. The simulator runs these very functions; `instructions` compiles them.

A thread works on *lanes*: up to four channels (rows) of up to four pixels (columns), held in registers. They broadcast
as arrays do, and operators work in their own dtype: nothing widens, nothing is fused, and a scalar operand is converted
to that dtype. So the formulas of `core.arithmetic` round exactly as they do on the CPU's vectors. Scalars are int64.
"""

import functools
import threading
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

Lanes: TypeAlias = Any

THREADS = 128
"""In every block."""
GLOBAL, PARAMETERS, SHARED = range(3)
"""Where an address points: any device memory, the part that no kernel writes, or the block's own, counted from 0."""


class Static:
    """A name for the attribute of a kernel's `Variant`, fixed when the kernel is compiled."""

    def __init__(self, name: str) -> None:
        self.name = name


WORD: Any = Static("word")
SIGNED: Any = Static("signed")
REAL: Any = Static("real")
POSITION: Any = Static("position")
WORD_SIZE: Any = Static("word_size")
WIDE: Any = Static("wide")
FUSES: Any = Static("fuses")


class _Simulated(threading.local):
    """The thread that the simulator is running."""

    thread: int
    block: int
    shared: np.ndarray
    barrier: Callable[[], None]


simulated = _Simulated()
watchers: list[Callable[[np.ndarray, int, bool], None]] = []
"""Told of each simulated access to global memory: the addresses, the bytes at each, and whether they are written."""
_FIRST_ADDRESS = 4096
_adding = threading.Lock()


@functools.cache
def _address_space(item: Any) -> np.ndarray:
    dtype = np.dtype(item)
    layout = {"data": (_FIRST_ADDRESS, False), "shape": (2**56 // dtype.itemsize,), "typestr": dtype.str, "version": 3}
    return np.asarray(SimpleNamespace(__array_interface__=layout))


def _items(space: int, addresses: Lanes, item: Any, run: int, writes: bool) -> tuple[np.ndarray, np.ndarray]:
    """An array, and the indices in it of `run` items at each address."""
    addresses, size = np.atleast_2d(addresses), np.dtype(item).itemsize
    if (addresses & (run * size - 1)).any() or (addresses < 0).any():
        raise IndexError(f"{run * size} bytes cannot be accessed at the addresses {addresses.tolist()}")
    if space == SHARED:
        return simulated.shared.view(item), addresses // size + np.arange(run)
    for watcher in watchers:
        watcher(addresses, run * size, writes)
    return _address_space(item), (addresses - _FIRST_ADDRESS) // size + np.arange(run)


def load(space: int, addresses: Lanes, item: Any, dtype: Any) -> Lanes:
    """The `item` at each address, converted to `dtype`."""
    memory, indices = _items(space, addresses, item, 1, False)
    return memory[indices].astype(dtype)


def load_runs(space: int, addresses: Lanes, item: Any, dtype: Any) -> Lanes:
    """Four items in one instruction from each of a column of addresses, which are multiples of that many bytes."""
    memory, indices = _items(space, addresses, item, 4, False)
    return memory[indices].astype(dtype)


def store(space: int, addresses: Lanes, item: Any, values: Lanes, wanted: Lanes) -> None:
    addresses, values, wanted = np.broadcast_arrays(np.atleast_2d(addresses), values, wanted)
    memory, indices = _items(space, addresses[wanted][:, None], item, 1, True)
    memory[indices[:, 0]] = values[wanted].astype(item)


def store_runs(space: int, addresses: Lanes, item: Any, values: Lanes, wanted: Lanes) -> None:
    addresses, wanted = np.broadcast_arrays(np.atleast_2d(addresses), wanted)
    memory, indices = _items(space, addresses[wanted[:, 0]], item, 4, True)
    memory[indices] = values[wanted[:, 0]].astype(item)


def count_in_shared(addresses: Lanes, wanted: Lanes) -> None:
    """Add 1, atomically, to the uint32 at each address."""
    addresses, wanted = np.broadcast_arrays(addresses, wanted)
    memory, indices = _items(SHARED, addresses[wanted][:, None], np.uint32, 1, True)
    with _adding:
        np.add.at(memory, indices, 1)


def thread() -> int:
    return simulated.thread


def block() -> int:
    return simulated.block


def barrier() -> None:
    """Wait for the block's other threads, all of which must come here."""
    simulated.barrier()


def quotient(dividend: int, divisor: int) -> int:
    """Of numbers below 2 ** 32. A division of 64 bits is a long subroutine."""
    return int(np.uint32(dividend) // np.uint32(divisor))


def afresh(values: Lanes) -> Lanes:
    """The same int64, which the compiler must not see through.

    It would compute all that follows from them before a loop, such as sixteen addresses, and hold that in registers.
    """
    return values


def row_numbers() -> Lanes:
    return np.arange(4, dtype=np.int64)[:, None]


def column_numbers() -> Lanes:
    return np.arange(4, dtype=np.int64)[None]


def spread(values: Lanes) -> Lanes:
    """Repeated to four by four. A variable keeps one shape."""
    return np.broadcast_to(values, (4, 4))


def row(values: Lanes, index: int) -> Lanes:
    """`index` is a literal, like that of `column` and the order of `shuffled`: registers cannot be indexed."""
    return values[index : index + 1]


def column(values: Lanes, index: int) -> Lanes:
    return values[:, index : index + 1]


def stacked(first: Lanes, second: Lanes, third: Lanes, fourth: Lanes) -> Lanes:
    return np.concatenate((first, second, third, fourth))


def shuffled(values: Lanes, order: str) -> Lanes:
    """Four by four lanes, picked by one hexadecimal digit each from those of `values`, counted row by row."""
    return values.reshape(-1)[[int(digit, 16) for digit in order]].reshape(4, 4)


def scalar(values: Lanes) -> Any:
    """The first lane, of integers or of conditions."""
    return values.item(0)


def every(conditions: Lanes) -> bool:
    return bool(conditions.all())


def saturated(reals: Lanes, dtype: Any) -> Lanes:
    """Truncated to integers of 32 or 64 bits. A value that does not fit gives the nearest end, and NaN gives 0."""
    limits = np.iinfo(dtype)
    fits = (reals > float(limits.min)) & (reals < float(limits.max + 1))
    ends = np.where(reals > 0, dtype(limits.max), np.where(reals < 0, dtype(limits.min), dtype(0)))
    return np.where(fits, np.where(fits, reals, 0).astype(dtype), ends)


def from_float16(bits: Lanes) -> Lanes:
    return bits.astype(np.uint16).view(np.float16).astype(np.float32)


def to_float16(reals: Lanes) -> Lanes:
    return reals.astype(np.float16).view(np.uint16).astype(np.uint32)
