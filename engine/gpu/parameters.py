"""The parameters: the one array that carries everything from the host to a schedule's kernels. And its tables."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...core.addresses import Constants, address_of
from ...core.arithmetic.borders import border_index
from ...core.open_numbers import tracing

ADDRESS, CAPACITY, SIZE = range(3)
"""The words of a `Buffer`."""
TABLE_ALIGNMENT = 16


class HostBytes(NamedTuple):
    """Bytes that are given by where they lie, since a program knows no more of them."""

    address: Any
    size: Any

    def __bytes__(self) -> bytes:
        return bytes((ctypes.c_char * self.size).from_address(self.address))


def size_of(content: Any) -> int:
    return content.size if type(content) is HostBytes else len(content)


class Deferred(NamedTuple):
    """A call that makes a table. A trace cannot make it, as the arguments may be open numbers or deferred calls."""

    make: Callable[..., Any]
    arguments: tuple[Any, ...]

    def made(self) -> Any:
        return self.make(*(each.made() if type(each) is Deferred else each for each in self.arguments))


def deferred(make: Callable[..., Any], *arguments: Any) -> Any:
    """`make(*arguments)`, or a `Deferred` for it while tracing."""
    return make(*arguments) if tracing.tracer is None else Deferred(make, arguments)


class Buffer:
    """Bytes that grow at their end. Programs append to them too, so the address and the sizes are kept in `words`."""

    def __init__(self, words: memoryview, alignment: int) -> None:
        self.words, self.alignment = words, alignment
        self.content = np.empty(0, np.uint8).data
        self.offsets: dict[bytes, int] = {}

    def grow(self, size: int) -> None:
        """Make room for at least that many bytes in all."""
        content, used = np.empty(2 * size + 4096, np.uint8), self.words[SIZE]
        content.data[:used] = self.content[:used]
        self.content, self.words[ADDRESS], self.words[CAPACITY] = content.data, address_of(content), len(content)

    def append(self, *parts: Any) -> int:
        """Gives the offset at which the parts now lie, one after another."""
        content, offset = b"".join(map(bytes, parts)), self.words[SIZE]
        end = offset + len(content) + -len(content) % self.alignment
        if end > self.words[CAPACITY]:
            self.grow(end)
        self.content[offset : offset + len(content)], self.words[SIZE] = content, end
        return offset

    def add(self, *parts: Any) -> int:
        """As `append`, but equal tables are held once."""
        table = b"".join(map(bytes, parts))
        return self.offsets.get(table) or self.offsets.setdefault(table, self.append(table))

    def add_described(self, table: Any) -> tuple[int, ...]:
        """As `add`, for a `deferred` call that gives a table and two numbers. The numbers follow the offset."""
        return self.add(table[0]), *table[1:]

    def array(self) -> np.ndarray:
        return np.asarray(self.content[: self.words[SIZE]])


@functools.lru_cache(maxsize=256)
def for_channels(constants: Constants, channels: int, count: int) -> bytes:
    """`count` values for each channel, and zeros for the channels that a thread has beyond them."""
    values = constants.values.reshape(-1)[: channels * count]
    return values.tobytes() + bytes(-channels % 4 * count * values.itemsize)


@functools.lru_cache(maxsize=256)
def fill_words(fill: Constants, channels: int) -> bytes:
    """The bits of each channel's value, in eight bytes."""
    words = fill.values.view(f"u{fill.values.itemsize}").astype(np.uint64)
    return for_channels(Constants(words), channels, 1)


@functools.lru_cache(maxsize=1024)
def border_indices(first: int, step: int, count: int, size: int, border: int) -> np.ndarray:
    """`border_index` of `count` positions."""
    indices = first + step * np.arange(count, dtype=np.int64)
    outside = (indices < 0) | (indices >= size)
    indices[outside] = [border_index(position, size, border) for position in indices[outside].tolist()]
    return indices


@functools.lru_cache(maxsize=1024)
def border_table(first: int, count: int, size: int, border: int) -> bytes:
    return border_indices(first, 1, count, size, border).astype(np.int32).tobytes()
