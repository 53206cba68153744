"""Lowering a crop, a flip, a border, a plain patch or a curve to one stage, between memory of one layout."""

import functools
import sys
from typing import Any

from ...core.addresses import Constants
from ...core.arithmetic.borders import CONSTANT
from ...core.open_numbers import larger, settled, smaller
from ...core.pixels import Memory
from ...cpu_kernels import window
from ...cpu_kernels.direct import mirror_picks
from ...cpu_kernels.strided import Strides
from ...cpu_kernels.target import LANES
from ...cpu_kernels.toolchain.instructions import WINDOW
from ..primitives.blocks import Blocks, lower_blocks_directly
from ..primitives.colour import Tone, bit_fields_of, direct_tone, may_be_direct
from ..primitives.paste import Paste, paste_stage
from ..primitives.primitive import Region
from ..primitives.windows import PickChannels, Window
from .transfers import moves, strides_of, zeros

MAY_BE_DIRECT = Memory, Window, Tone, Paste, PickChannels, Blocks
_NO_HOLE = 0, 0, 0, 0
_CHANNEL_STRIDE = list(Strides.fields).index("channel_stride")


@functools.cache  # never evicted, as programs hold only the address
def _mirror_picks(pixel_size: int) -> Constants:
    return Constants(mirror_picks(pixel_size))


def _is_packed(memory: Memory) -> bool:
    """Whether a pixel is its channels in order, and nothing else."""
    size = memory.dtype.itemsize
    return memory.pixel_stride == memory.channels * size and memory.channel_stride == size


def _is_one_colour(patch: Any, channels: int) -> bool:
    """Whether it is one packed pixel, on the host, that is repeated."""
    if type(patch) is not Memory or patch.channels != channels or patch.batch or patch.device is not None:
        return False
    is_repeated = (patch.width == 1) & (patch.row_stride == 0) & (patch.row_table == 0)
    return bool(is_repeated & ((channels == 1) | (patch.channel_stride == patch.dtype.itemsize)))


def _has_plain_pixels(memory: Memory) -> bool:
    """Whether its rows hold nothing but samples, in order."""
    return memory.pixel_stride == memory.dtype.itemsize or _is_packed(memory)


def _overlap(start: int, count: int, size: int, backwards: bool) -> tuple[int, int, int]:
    """The start and length of the part of a span that lies in the source, and where it begins in the result."""
    first, stop = larger(start, 0), smaller(start + count, size)
    return first, stop - first, start + count - stop if backwards else first - start


def _planes(memory: Memory, out: Memory) -> int:
    """How many unbroken runs of pixels a row has in both, or 0 if their layouts differ."""
    size, stride = out.dtype.itemsize, out.pixel_stride
    if stride != memory.pixel_stride:
        return 0
    if stride == size:
        return out.channels
    whole = (out.padded and memory.padded) or _is_packed(out)
    return 1 if whole and out.channel_stride == memory.channel_stride else 0


@functools.lru_cache(maxsize=256)
def _masks(flipped: int, kept: int, colours: int) -> tuple[int, int]:
    """Those fields of `Bits` for four bytes, of which the first `colours` change."""
    masks = bytes([flipped & 255] * colours).ljust(4, b"\0"), bytes([kept & 255] * colours).ljust(4, b"\xff")
    return int.from_bytes(masks[0], sys.byteorder), int.from_bytes(masks[1], sys.byteorder)


def lower_directly(node: Any, region: Region, out: Memory, is_last: bool) -> tuple[bytes, Region] | None:
    """The stage that fills `out` with a region of `node`, and the region that it reads, if one will do.

    Unless it `is_last`, a later stage works on the rows that it has just written, so it must keep their order.
    """
    if type(node) is Blocks:
        return lower_blocks_directly(node, region, out)
    memory = node if type(node) is Memory else node.source.exposed(Memory)
    if type(memory) is not Memory or not (planes := _planes(memory, out)):
        return None
    top, left, height, width = region
    upside_down, mirrored, picks, threshold, flipped, kept = False, False, 0, 0, 0, -1
    above, before, rows, columns, fill, hole = 0, 0, height, width, 0, _NO_HOLE
    if type(node) is Window:
        upside_down, mirrored = node.y_step < 0, node.x_step < 0
        top = node.top - top - height + 1 if upside_down else node.top + top
        left = node.left - left - width + 1 if mirrored else node.left + left
        if top < 0 or left < 0 or top + height > memory.height or left + width > memory.width:
            if node.border != CONSTANT or not _has_plain_pixels(out):
                return None
            top, rows, above = _overlap(top, height, memory.height, upside_down)
            left, columns, before = _overlap(left, width, memory.width, mirrored)
            if (rows <= 0) | (columns <= 0):
                return None
            fill = (node.fill or zeros(node)).address
        if mirrored:
            if out.pixel_stride > WINDOW:
                return None
            picks = _mirror_picks(settled(out.pixel_stride)).address
    elif type(node) is Tone:
        # A row's last vector reads some bytes again, which in place would change them twice.
        if memory is out:
            return None
        if node.packed is not None:
            if not may_be_direct(node) or not _has_plain_pixels(out):
                return None
            if out.dtype.is_float and width < LANES:
                return None
            places = *strides_of(memory, top, left), *strides_of(out)
            return direct_tone(node, height, width, planes, is_last, *places), region
        threshold, flipped, kept = bit_fields_of(node)
        if out.pixel_stride == 4 and out.channel_stride == 1:
            flipped, kept = _masks(flipped, kept, node.colours)
        elif node.colours == node.channels:
            flipped, kept = _masks(flipped, kept, 4)
        else:
            return None
    elif type(node) is Paste:
        if memory is out or not _has_plain_pixels(out) or not _is_one_colour(node.patch, out.channels):
            return None
        fill, hole = node.patch.origin, (node.top - top, node.left - left, node.patch.height, node.columns)
        paste_stage(out.dtype)  # another draw may put a step before this one, and must not have to compile
    elif memory is out:
        planes = 0
    strides = [*strides_of(memory, top, left), *strides_of(out)]
    if type(node) is PickChannels:
        if memory.channels != 1 or out.pixel_stride != out.dtype.itemsize:
            return None
        strides[_CHANNEL_STRIDE] = 0  # each plane reads the only one
        window.pick_channels[out.dtype.bits,]  # as for `Paste`
    how = planes, upside_down, mirrored, picks, threshold, flipped, kept, is_last, above, before, rows, columns, fill
    return moves(out.dtype).direct(out.channels, height, width, *strides, *how, *hole), (top, left, rows, columns)
