"""Packing numbers into the bytes that kernels read, whether the numbers are plain or open."""

import functools
import re
import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .addresses import Constants
from .open_numbers import NotTraceable, Open, tracing


class OpenBytes:
    """Bytes of a known length, in which some numbers are open."""

    __slots__ = ("content", "holes")

    def __init__(self, content: bytes, holes: tuple[tuple[int, str, Open], ...]) -> None:
        self.content = content
        """With zeros in the holes."""
        self.holes = holes
        """The offset, the `struct` code and the number of each."""

    def __len__(self) -> int:
        return len(self.content)


Packed = bytes | OpenBytes


@functools.cache
def _places(layout: str) -> list[tuple[int, str]]:
    """The offset and the code of each number in a `struct` format that has no alignment."""
    places, offset = [], 0
    for count, code in re.findall(r"(\d*)([a-zA-Z])", layout):
        for _ in range(int(count or 1)):
            places += [] if code == "x" else [(offset, code)]
            offset += struct.calcsize("=" + code)
    return places


def _with_holes(packing: struct.Struct, numbers: Sequence[Any]) -> OpenBytes:
    holes = zip(_places(packing.format), numbers, strict=True)
    content = packing.pack(*(0 if type(number) is Open else number for number in numbers))
    return OpenBytes(content, tuple((*place, number) for place, number in holes if type(number) is Open))


def packer(packing: struct.Struct, *first: Any) -> Callable[..., Any]:
    """`packing.pack` with its first numbers given. It gives `OpenBytes` if any of the others is open."""
    pack_plain = functools.partial(packing.pack, *first)

    def pack(*numbers: Any) -> Packed:
        try:
            return pack_plain(*numbers)
        except (NotTraceable, struct.error):  # looking for an open number first would slow every plain call
            return _with_holes(packing, (*first, *numbers))

    return pack


def joined(parts: Sequence[Packed]) -> OpenBytes:
    content, holes = b"", list[tuple[int, str, Open]]()
    for part in parts:
        if isinstance(part, OpenBytes):
            holes += [(len(content) + offset, code, number) for offset, code, number in part.holes]
        content += part.content if isinstance(part, OpenBytes) else part
    return OpenBytes(content, tuple(holes))


class OpenTable:
    """Stands for `Constants` of which some values are open. A program writes them out when their address is needed."""

    __slots__ = ("dtype", "values")

    def __init__(self, values: tuple[Any, ...], dtype: Any) -> None:
        self.values, self.dtype = values, np.dtype(dtype)

    @property
    def packed(self) -> OpenBytes:
        code = "q" if self.dtype == np.int64 else self.dtype.char
        return _with_holes(struct.Struct(f"={len(self.values)}{code}"), self.values)

    @property
    def address(self) -> Any:
        return tracing.tracer.written(self.packed)

    def _real(self, _: Any) -> Constants:
        return table(self.values, self.dtype)


def table(values: Sequence[Any], dtype: Any) -> Any:
    """Numbers for a kernel to read, as float64, float32, int64 or uint16."""
    return OpenTable(tuple(values), dtype) if Open in map(type, values) else Constants(np.array(values, dtype))
