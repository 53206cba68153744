"""The one array that carries everything from the host to a schedule's kernels, and the tables that go into it."""

import functools

import numpy as np

from ...core.arithmetic.borders import border_index
from ...core.pixels import Constants

_ALIGNMENT = 16


class Parameters:
    """Equal tables are held once. No table lies at offset 0, which stands for none, and has zeros to read."""

    def __init__(self) -> None:
        self.parts: list[bytes] = [bytes(_ALIGNMENT)]
        self.size = _ALIGNMENT
        self.offsets: dict[bytes, int] = {}

    def append(self, content: bytes) -> int:
        offset, padding = self.size, -len(content) % _ALIGNMENT
        self.parts += content, bytes(padding)
        self.size += len(content) + padding
        return offset

    def add(self, table: bytes) -> int:
        return self.offsets.get(table) or self.offsets.setdefault(table, self.append(table))

    def array(self) -> np.ndarray:
        return np.frombuffer(bytearray().join(self.parts), np.uint8)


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
