"""An entry of a pixel cache: one file with a header, the rows of an image, and the image's `info` and palette.

Each of those parts, and each row, has a checksum that depends on what was decoded and how. So an entry needs no lock,
rename or flush: whatever a killed writer, a racing one or a bad disk has left fails its check, and is decoded again.
Rows are read and not mapped, since a mapping of a file that is cut short ends the process.
"""

import contextlib
import hashlib
import marshal
import os
import struct
from typing import Any, NamedTuple

import numpy as np
import PIL

from ...core.addresses import address_of
from ...core.pillow import MODES
from ...core.pixels import Memory
from ...cpu_kernels.checksums import CHECKSUM_SIZE, ROW_ALIGNMENT, sign
from .cache_folder import SUFFIX, CacheFolder, checked, with_check

_FIELDS = struct.Struct("<40s32sII8s34s?B")
_HEADER_SIZE = _FIELDS.size + 4
_CODECS = f"{PIL.__version__} {marshal.version}".encode()
"""Another Pillow may decode a file to other pixels. Its entries fail their checks, and are written over."""


class Facts(NamedTuple):
    """The header: what `open_image` must know of a source file without reading it."""

    stamp: bytes
    """What `stat` said while the file had this content. Zeros if the file could have changed without changing that."""
    digest: bytes
    """Of the file's content."""
    height: int
    width: int
    mode: str
    format: str
    can_draft: bool
    turn: int
    """The EXIF orientation that has been applied."""


class Entry:
    __slots__ = ("folder", "key", "name")

    def __init__(self, folder: CacheFolder, key: bytes) -> None:
        """`key` names the source and everything else that decides the pixels."""
        self.folder, self.name = folder, hashlib.blake2s(key, digest_size=16).hexdigest() + SUFFIX
        self.key = key + _CODECS

    def _seed(self, digest: bytes = b"") -> int:
        return int.from_bytes(hashlib.blake2s(self.key + digest, digest_size=7).digest(), "little")

    def _read(self, size: int, offset: int) -> bytes:
        """To its end if `size` is negative. Here and in `rows`, a context manager would take as long as the calls."""
        try:
            descriptor = self.folder.open(self.name, os.O_RDONLY)
            try:
                return os.pread(descriptor, size if size >= 0 else os.fstat(descriptor).st_size, offset)
            finally:
                os.close(descriptor)
        except OSError:
            return b""

    def facts(self) -> Facts | None:
        fields = checked(self._read(_HEADER_SIZE, 0), self._seed())
        if fields is None or len(fields) != _FIELDS.size:
            return None
        stamp, digest, height, width, mode, kind, *rest = _FIELDS.unpack(fields)
        return Facts(stamp, digest, height, width, mode.rstrip(b"\0").decode(), kind.rstrip(b"\0").decode(), *rest)

    def _header(self, facts: Facts) -> bytes:
        names = facts.mode.encode(), facts.format.encode("ascii", "replace")
        return with_check(_FIELDS.pack(*facts[:4], *names, *facts[6:]), self._seed())

    def restamp(self, facts: Facts) -> None:
        with contextlib.suppress(OSError), self.folder.opened(self.name, os.O_WRONLY) as descriptor:
            os.pwrite(descriptor, self._header(facts), 0)

    def rows(self, facts: Facts, width: int, top: int, count: int) -> Memory | None:
        """Those rows of an image of that width, or None if any is missing or damaged."""
        rows = blank_rows(facts.mode, count, width, np.empty)
        unread, offset = rows.value.data, _HEADER_SIZE + top * rows.row_stride
        try:
            descriptor = self.folder.open(self.name, os.O_RDONLY)
            try:
                while unread and (size := os.preadv(descriptor, (unread,), offset)):  # one call gives 2 GiB at most
                    unread, offset = unread[size:], offset + size
            finally:
                os.close(descriptor)
        except OSError:
            return None
        is_sound = not unread and sign(rows.origin, rows.row_stride, top, count, self._seed(facts.digest))
        return rows if is_sound else None

    def notes(self, facts: Facts, height: int, width: int) -> Any:
        """What was written after the rows, or None."""
        content = checked(self._read(-1, _rows_end(facts.mode, height, width)), self._seed(facts.digest))
        return content and marshal.loads(content)

    def reserve(self, mode: str, height: int, width: int) -> bool:
        """Whether the rows fit within the limit. Room is then set aside for them."""
        return self.folder.reserve(self.name, _rows_end(mode, height, width))

    def write(self, facts: Facts, rows: Memory, notes: Any) -> None:
        """`rows` are from `blank_rows`. The header goes last, so that others seldom find an entry half written."""
        seed, end = self._seed(facts.digest), _HEADER_SIZE + rows.value.size
        sign(rows.origin, rows.row_stride, 0, rows.height, seed)
        after = with_check(_marshalled(notes), seed)
        fits = self.folder.reserve(self.name, end + len(after))
        self.folder.fill(self.name, [(_HEADER_SIZE, rows.value), (end, after * fits), (0, self._header(facts))])


def _marshalled(notes: Any) -> bytes:
    """Empty unless they are plain values, which come back as they were. Unlike a pickle, they cannot run code."""
    with contextlib.suppress(ValueError):
        if marshal.loads(content := marshal.dumps(notes)) == notes:
            return content
    return b""


def _pitch(mode: str, width: int) -> int:
    dtype, channels = MODES[mode]
    size = channels * width * dtype.itemsize + CHECKSUM_SIZE
    return size + -size % ROW_ALIGNMENT


def _rows_end(mode: str, height: int, width: int) -> int:
    return _HEADER_SIZE + height * _pitch(mode, width)


def blank_rows(mode: str, height: int, width: int, allocate: Any = np.zeros) -> Memory:
    """Memory laid out as in an entry. A row has one channel after another, as stages pass them on."""
    (dtype, channels), pitch = MODES[mode], _pitch(mode, width)
    array, size = allocate(height * pitch, np.uint8), dtype.itemsize
    return Memory(None, array, dtype, address_of(array), (channels, height, width), (width * size, pitch, size))
