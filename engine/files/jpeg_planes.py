"""Decoding one region of a JPEG file with our own kernels, to the pixels that Pillow has there."""

import functools
import threading
from typing import NamedTuple

import numpy as np
import PIL.features

from ...core.addresses import address_of
from ...core.dtypes import UINT8
from ...core.pixels import Memory
from ...cpu_kernels import stage
from ...cpu_kernels.jpeg import colour, scan, tables
from ...cpu_kernels.jpeg.records import BLOCK, SLACK, Component, Scan
from ...cpu_kernels.jpeg.steps import LANE_COUNT, STATE_SIZE
from ..cpu.threads import run_rows
from ..cpu.transfers import lower_read, moves, strides_of
from ..primitives.primitive import Region, Stages
from .jpeg_header import JpegHeader
from .jpeg_layout import jpeg_layout

_ROOM = 4096 * BLOCK
"""For each lane's blocks."""
NARROWEST_SMOOTH = 5
"""In a narrower image, libjpeg repeats chroma of half the width, and does not interpolate it."""
_pack_scan, _pack_component = Scan.packing.pack, Component.packing.pack


def shrunk(length: int, shrink: int) -> int:
    return -(-length // shrink)


class Planes(NamedTuple):
    """The luma and chroma around a region."""

    luma: Memory
    """It owns the chroma too. Its origin is where the image's first pixel would be."""
    chroma: tuple[int, ...]
    """The fields of `colour.Chroma` up to the region's place. Empty for a grey file."""

    def lower(self, region: Region, stages: Stages) -> Memory:
        """Add the stage that gives a part of the region its colour. Gives the memory to read that part from."""
        if self.chroma:
            stages.append(colour.to_rgb[()](3, region[2], region[3], *self.chroma, region[0], region[1]))
        return self.luma

    def in_colour(self, region: Region, channels: int) -> np.ndarray:
        """A part of the region as an HWC array."""
        height, width = region[2:]
        array = np.empty((channels, height, width), np.uint8).transpose(1, 2, 0)
        stages = [moves(UINT8).write(channels, height, width, *strides_of(memory_of(array)), False)]
        lower_read(self.lower(region, stages), region, stages)
        run_rows(stage.job(stages[::-1]), height, array.size, (self, array))
        return array


def memory_of(array: np.ndarray) -> Memory:
    """Of an HWC array of levels."""
    height, width, channels = array.shape
    strides = array.strides[2], *array.strides[:2]
    return Memory(None, array, UINT8, address_of(array), (channels, height, width), strides)


def aligned_empty(size: int, alignment: int = 64) -> tuple[np.ndarray, int]:
    """Memory, and its address."""
    array = np.empty(size + alignment, np.uint8)
    return array, address_of(array) + alignment - 1 & -alignment


def _in_place(data: bytes) -> tuple[np.ndarray, int]:
    array = np.frombuffer(data, np.uint8)
    return array, address_of(array)


class _Workspace(threading.local):
    """What a thread decodes in. It is kept, since touching fresh pages takes about as long as decoding a photo."""

    def __init__(self) -> None:
        self.tables = aligned_empty(STATE_SIZE + tables.SIZE)
        self.blocks, self.room = aligned_empty(LANE_COUNT * _ROOM, BLOCK), _ROOM


_workspace = functools.cache(_Workspace)


@functools.cache
def _pillow_has_our_pixels() -> bool:
    """Other builds of libjpeg interpolate chroma in other ways."""
    return bool(PIL.features.check_feature("libjpeg_turbo"))


class _Axis(NamedTuple):
    """The rows, or the columns, of the units around a region. Lengths are those of the shrunk image."""

    units: int
    """In the whole image."""
    first: int
    stop: int
    start: int
    """The pixel at which unit `first` begins."""
    length: int
    """The pixels of these units."""
    side: int
    """The pixels of the image."""
    half: int
    """1 if the planes have a sample of chroma for every two pixels, else 0."""
    chroma_halvings: int


def _axis(start: int, length: int, full_side: int, luma: int, chroma: int, halvings: int) -> _Axis:
    """`luma` and `chroma` are their blocks along a unit. A draft shrinks chroma less, and need not interpolate it."""
    half, unit, side = 0 if halvings else luma - chroma, 8 * luma >> halvings, -(-full_side >> halvings)
    units = -(-side // unit)
    first, stop = max(start - half, 0) // unit, min(-(-(start + length + half) // unit), units)
    return _Axis(units, first, stop, first * unit, (stop - first) * unit, side, half, halvings + half + chroma - luma)


def decoded_planes(data: bytes, header: JpegHeader, region: Region, shrink: int, channels: int) -> Planes | None:
    """For a region of the image with each side divided by `shrink`. None if the file is Pillow's to decode.

    A grey file's luma stands for all of `channels`.
    """
    layout = jpeg_layout(data, header)
    if layout is None or not _pillow_has_our_pixels():
        return None
    components, codes, quantizations, interval = layout
    luma, chroma, halvings = components[0], components[-1], shrink.bit_length() - 1
    y = _axis(region[0], region[2], header.height, luma.down, chroma.down, halvings)
    x = _axis(region[1], region[3], header.width, luma.across, chroma.across, halvings)
    units, blocks, size = y.units * x.units, chroma.first_block + chroma.across * chroma.down, len(data) - header.scan
    intervals = shrunk(units, interval or units)
    if 2 * intervals > size or units * blocks > 4 * size:  # a marker takes two bytes, and a block two bits
        return None

    pitch, chroma_pitch = x.length + 2 * SLACK - 1 & -SLACK, (x.length >> x.half) + 2 * SLACK & -SLACK
    chroma_size = (y.length >> y.half) * chroma_pitch
    planes, first = aligned_empty(y.length * pitch + SLACK + (len(components) - 1) * chroma_size)
    blue = first + y.length * pitch + SLACK
    last_column = x.side - 1 - x.start >> x.half if x.stop == x.units else -1
    in_chroma = chroma_pitch, x.chroma_halvings, y.chroma_halvings, last_column
    outputs = (first, pitch, halvings, halvings, -1), (blue, *in_chroma), (blue + chroma_size, *in_chroma)

    _file, file = _in_place(data)
    (_copy, copy), (_bounds, bounds) = aligned_empty(size + SLACK), aligned_empty(8 * intervals + 8)
    workspace, unit_size = _workspace(), blocks * BLOCK
    packed = _pack_scan(
        file, len(data), header.scan, len(components), unit_size, x.units, units, interval or units, intervals,
        y.first, x.first, y.stop, x.stop,
        copy, bounds, workspace.tables[1] + STATE_SIZE, workspace.blocks[1], workspace.room // unit_size * unit_size,
    )  # fmt: skip
    for (across, down, first_block, pair, dc, ac, table), output in zip(components, outputs, strict=False):
        packed += _pack_component(across, down, first_block, pair, codes[dc], codes[ac], quantizations[table], *output)
    if not scan.entry()(packed):
        return None

    shape = channels if luma is chroma else 1, y.side, x.side
    memory = Memory(None, None, UINT8, first - y.start * pitch - x.start, shape, (0, pitch, 1))
    memory.owner = planes
    if luma is chroma:
        return Planes(memory, ())
    blue -= (y.start >> y.half) * chroma_pitch + (x.start >> x.half)
    smooth = not x.half or x.side >= NARROWEST_SMOOTH
    return Planes(memory, (blue, blue + chroma_size, chroma_pitch, y.side - 1 >> y.half, x.half, y.half, smooth))
