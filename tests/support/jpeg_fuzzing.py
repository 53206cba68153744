"""A quick fuzzer of our JPEG decoder. From the tests' folder: `python -m support.jpeg_fuzzing SEED ROUNDS`.

The file and every buffer of the decoder lie against a protected page. A mutant must be declined, or give the pixels
that Pillow's decoder gives without an error. The seeds are small, so that a round is quick.
"""

import collections
import faulthandler
import functools
import itertools
import random
import sys
import types

import numpy as np
import PIL.Image

from pixmill.cpu_kernels.jpeg import steps, tables
from pixmill.cpu_kernels.jpeg.records import BLOCK
from pixmill.engine.files import jpeg_planes
from pixmill.engine.files.jpeg_header import jpeg_header

from .guards import between_guards
from .image_files import picture, saved
from .jpeg_coding import jpeg_coded

_PATIENCE, _BATCH = 300, 1000
"""Seconds after which a batch of rounds counts as a hang, and ends the process."""
_ROOMS = 12 * BLOCK, 24 * BLOCK, 120 * BLOCK, 600 * BLOCK
_TELLING_BYTES = 0, 1, 2, 3, 4, 8, 15, 16, 0x11, 0x12, 0x21, 0x22, 0x3F, 0x7F, 0x80, 0xD0, 0xD9, 0xF0, 0xFE, 0xFF
_MARKERS = 0, 0, 0xFF, 0xC0, 0xC4, *range(0xD0, 0xDE), 0xE0, 0xEE


def originals():
    rng, full, files = random.Random(0), (1, 1), []
    for height, width, grain in ((1, 1, 60), (9, 4, 60), (17, 35, 60), (40, 24, 120), (48, 56, 5)):
        photo = picture(height, width, grain=grain)
        for quality, sampling, interval in ((20, 2, 0), (75, 2, 2), (85, 1, 0), (90, 0, 0), (100, 0, 5), (95, 2, 0)):
            options = {"quality": quality, "restart_marker_blocks": interval, "optimize": quality % 10 == 0}
            files += [saved(photo, subsampling=sampling, **options), saved(photo.convert("L"), **options)]
    files.append(saved(PIL.Image.new("RGB", (160, 128), "red"), optimize=True))
    for luma, chroma in ((full, full), ((2, 2), full), ((1, 2), full), ((2, 2), (1, 2)), ((2, 1), (2, 1))):
        files += [jpeg_coded(rng, [luma, chroma, chroma], 27, 33, interval) for interval in (0, 1, 4)]
    return [*files, jpeg_coded(rng, [full], 40, 47), jpeg_coded(rng, [full], 40, 47, 11)]


@functools.cache
def _pages(_number, size):
    pages = between_guards(size)
    return pages, pages.ctypes.data


class _GuardedMemory:
    """Takes the place of the decoder's allocations for good. Each buffer of a decoding has pages of its own."""

    def __init__(self):
        self.workspace = types.SimpleNamespace()
        jpeg_planes.aligned_empty, jpeg_planes._in_place = self.empty, self.copied
        jpeg_planes._workspace = lambda: self.workspace

    def begin(self, at_end, room):
        self.numbers, self.at_end, self.workspace.room = itertools.count(), at_end, room
        self.workspace.tables = self.empty(steps.STATE_SIZE + tables.SIZE)
        self.workspace.blocks = self.empty(steps.LANE_COUNT * room)

    def empty(self, size):
        pages, address = _pages(next(self.numbers), 1 << max(size.bit_length(), 17))
        return pages, address + self.at_end * (len(pages) - size)

    def copied(self, data):
        pages, address = self.empty(len(data))
        start = self.at_end * (len(pages) - len(data))
        pages.data[start : start + len(data)] = data
        return pages, address


def _mutate(below, data, header, donor):
    """Once, in place. `below(n)` draws an integer."""
    kind, area, length = below(16), below(8), 1 << below(8)
    if area == 0:
        at = header.frame[0] + below(15)
    elif area <= 2:
        _, start, end = header.segments[below(len(header.segments))]
        at = start - 4 + below(min(end - start, 24) + 4) if area == 1 else start + below(end - start)
    else:
        at = header.scan + below(max(len(data) - header.scan, 1))
    if kind < 5 and at < len(data):
        data[at] ^= 1 << below(8)
    elif kind < 10:
        data[at : at + 1] = (_TELLING_BYTES[below(len(_TELLING_BYTES))] if kind < 8 else below(256),)
    elif kind == 10:
        data[at : at + 2 * below(2)] = 255, _MARKERS[below(len(_MARKERS))]
    elif kind == 11:
        data[at : at + length] = (b"\0\0", b"\xff\0", b"\xfe\xff\0", b"\xaa")[below(4)] * length
    elif kind == 12:
        data[at : at + length if below(4) else len(data) - 2 * below(2)] = b""
    else:
        start = below(len(donor))
        data[at : at + length * (kind == 13)] = donor[start : start + length * (kind - 12)]


def _check(below, data):
    header = jpeg_header(data)
    if header is None:
        return "declined"
    shrink, channels = 2 << below(3) if below(16) == 0 else 1, min(header.components, 3)
    height, width = jpeg_planes.shrunk(header.height, shrink), jpeg_planes.shrunk(header.width, shrink)
    top = left = 0
    if below(2):
        top, left = below(height), below(width)
        height, width = 1 + below(height - top), 1 + below(width - left)
    planes = jpeg_planes.decoded_planes(data, header, (top, left, height, width), shrink, channels)
    if planes is None:
        return "declined"
    found = planes.in_colour((top, left, height, width), channels)
    if shrink > 1:
        return "drafted"
    mode = "L" if channels == 1 else "RGB"  # this is Pillow's decoder without its slow reading of metadata
    image = PIL.Image.frombytes(mode, (header.width, header.height), data, "jpeg", mode, "")
    expected = np.ndarray((header.height, header.width, channels), np.uint8, image.tobytes())
    assert found.tobytes() == expected[top : top + height, left : left + width].tobytes()
    return "decoded"


def fuzz(seed, count, report=lambda outcomes: None):
    """How many mutants were declined, drafted, and decoded to Pillow's pixels. Give it a process of its own."""
    files, memory, outcomes = (
        [(data, jpeg_header(data)) for data in originals()],
        _GuardedMemory(),
        collections.Counter(),
    )
    draw = random.Random(seed).random

    def below(limit):
        return int(draw() * limit)

    for index in range(count):
        if index % _BATCH == 0:
            faulthandler.dump_traceback_later(_PATIENCE, exit=True)
            report(outcomes)
        original, header = files[below(len(files))]
        data = bytearray(original)
        while data == original or below(3) == 0:
            _mutate(below, data, header, files[below(len(files))][0])
        memory.begin(below(2), _ROOMS[below(len(_ROOMS))])
        try:
            outcomes[_check(below, bytes(data))] += 1
        except Exception as error:
            raise AssertionError(f"mutant {index} of seed {seed}: {data.hex()}") from error
    faulthandler.cancel_dump_traceback_later()
    return dict(outcomes)


def _print_progress(outcomes):
    if outcomes.total() % 100_000 == 0:
        print(outcomes.total(), dict(outcomes), flush=True)


if __name__ == "__main__":
    faulthandler.enable()
    print(fuzz(*map(int, sys.argv[1:]), _print_progress))
