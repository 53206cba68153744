"""The primitive that trades channels for pixels, or pixels for channels."""

import functools
from typing import Any

import numpy as np

from ...core.addresses import Constants
from ...core.arithmetic.blocks import deep_channel
from ...core.arithmetic.borders import CONSTANT
from ...core.pixels import Memory, Pixels
from ...cpu_kernels import block_groups, blocks
from ...cpu_kernels.target import REGISTER
from ...cpu_kernels.toolchain.instructions import WINDOW
from ..cpu.transfers import exceeds_cache, moves, strides_of, zeros
from .primitive import Primitive, Region, Stages, lowers


class Blocks(Primitive):
    """Depth to space, or the reverse, with a `block` of 2 or more.

    Channel c of the wide image's pixel (y, x) is, of the deep image's pixel (y // block, x // block), the channel
    `deep_channel(c, y % block, x % block, block, channel_step, place_step)`.
    """

    __slots__ = ("block", "channel_step", "place_step", "to_space", "wide_channels")

    def __init__(self, source: Pixels, to_space: bool, block: int, mode: str) -> None:
        super().__init__(source)
        self.to_space, self.block, area = to_space, block, block * block
        if to_space:
            self.channels, self.height, self.width = (
                source.channels // area,
                source.height * block,
                source.width * block,
            )
        else:
            self.channels, self.height, self.width = (
                source.channels * area,
                source.height // block,
                source.width // block,
            )
        self.wide_channels = min(self.channels, source.channels)
        self.channel_step, self.place_step = (1, self.wide_channels) if mode == "DCR" else (area, 1)


def _statics(self: Blocks) -> tuple[Any, ...]:
    return self.dtype.bits, REGISTER // self.dtype.itemsize, self.dtype.itemsize


def _fields(self: Blocks, deep_width: int) -> tuple[int, ...]:
    return self.to_space, self.block, self.channel_step, self.place_step, self.wide_channels, deep_width


def source_region(self: Blocks, region: Region) -> Region:
    (top, left, height, width), block = region, self.block
    if not self.to_space:
        return top * block, left * block, height * block, width * block
    return top // block, left // block, -(-(top % block + height) // block), -(-(left % block + width) // block)


def cuts_blocks(self: Blocks, region: Region) -> bool:
    return self.to_space and any(number % self.block for number in region)


@lowers(Blocks)
def _blocks(self: Blocks, region: Region, stages: Stages) -> Region:
    (top, left, height, width), block = region, self.block
    read = source_region(self, region)
    if cuts_blocks(self, region):
        fields = top % block, left % block, 1, 1, CONSTANT, zeros(self).address
        stages.append(moves(self.dtype).window(self.channels, height, width, *fields))
        height, width = read[2] * block, read[3] * block
    stages.append(
        blocks.rearrange_blocks[_statics(self)](self.channels, height, width, *_fields(self, min(width, read[3])))
    )
    return read


@functools.cache  # never evicted, as programs hold only the address
def _grouped(to_space: bool, block: int, channel_step: int, place_step: int, channels: int, size: int) -> Any:
    """For pixels with their channels last: the address of the kernel that shuffles them, and its `Groups`."""
    run = block * channels * size
    row, pixel, column, channel, byte = np.indices((block, WINDOW // run, block, channels, size))
    sample = pixel * block * block * channels + deep_channel(channel, row, column, block, channel_step, place_step)
    picks = block_groups.piece_picks((sample * size + byte).reshape(block, -1), to_space)
    strides = (block * run, run) if to_space else (run, block * run)
    return block_groups.shuffle_groups.address(picks.shape[1], len(picks)), Constants(picks), WINDOW // run, *strides


def _is_planar(memory: Memory) -> bool:
    return memory.pixel_stride == memory.dtype.itemsize and not memory.channel_stride % memory.dtype.itemsize


def _has_channels_last(memory: Memory) -> bool:
    size = memory.dtype.itemsize
    return memory.pixel_stride == memory.channels * size and (memory.channel_stride == size or memory.channels == 1)


def lower_blocks_directly(self: Blocks, region: Region, out: Memory) -> tuple[bytes, Region] | None:
    """As `lower_directly`."""
    source, size, groups = self.source.exposed(Memory), self.dtype.itemsize, [0] * 5
    if type(source) is not Memory or cuts_blocks(self, region):
        return None
    if not (_is_planar(source) and _is_planar(out)):
        if not (_has_channels_last(source) and _has_channels_last(out)):
            return None
        if self.block <= block_groups.MOST_PIECES and self.block * self.wide_channels * size <= WINDOW:
            kernel, picks, *sizes = _grouped(*_fields(self, size))
            groups = [kernel, picks.address, *sizes]
    read = source_region(self, region)
    given, made = strides_of(source, *read[:2]), strides_of(out)
    deep, wide = (given, made) if self.to_space else (made, given)
    fields = *_fields(self, min(region[3], read[3])), *deep, *wide, exceeds_cache(out), *groups
    return blocks.move_blocks[_statics(self)](self.channels, *region[2:], *fields), read
