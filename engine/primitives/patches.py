"""The primitives that cut images into patches or tiles."""

import copy

from ...core.arithmetic.borders import CONSTANT
from ...core.dtypes import UINT8
from ...core.pixels import Memory, Pixels, device_of
from ...cpu_kernels import patches
from ...cpu_kernels.target import REGISTER
from ..cpu.transfers import moves, zeros
from .batches import tiles_of
from .primitive import Primitive, Region, Stages, lowers
from .values import Cast, Scale


class Patches(Primitive):
    """Rectangles that cover the source, in the order of `patch_row` and `patch_column`. The channels stay apart.

    Each patch is one row, which holds its pixels in `depth` frames in turn. In a `video`, those are entries of the
    batch's last axis, which the result does not have. Where frames run out, the last is repeated.
    With `as_tiles`, each is an image instead, along a new last axis of the batch.
    """

    __slots__ = ("as_tiles", "depth", "frames", "merge", "patch_height", "patch_width", "video")

    def __init__(
        self, source: Pixels, size: tuple[int, int], merge: int, depth: int, video: bool, as_tiles: bool
    ) -> None:
        super().__init__(source)
        (self.patch_height, self.patch_width), self.merge, self.depth = size, merge, depth
        self.video, self.as_tiles, self.frames = video, as_tiles, source.batch[-1] if video else 1
        count = source.height // size[0] * (source.width // size[1]) * -(-self.frames // depth)
        if as_tiles:
            self.batch, (self.height, self.width) = (*source.batch, count), size
        else:
            self.batch = source.batch[:-1] if video else source.batch
            self.height, self.width = count, depth * size[0] * size[1]


class Flatten(Primitive):
    """One channel, whose rows hold all of the source's: one after another, or pixel by pixel if `channels_last`."""

    __slots__ = ("channels_last",)

    def __init__(self, source: Pixels, channels_last: bool) -> None:
        super().__init__(source)
        self.channels, self.width, self.channels_last = 1, source.channels * source.width, channels_last


def cut_up(
    pixels: Pixels, size: tuple[int, int], merge: int = 1, depth: int = 1, video: bool = False, as_tiles: bool = False
) -> Pixels:
    """`Patches`, or a view for tiles of memory.

    On the CPU, levels are cut before they become floats: there are fewer bytes to move, and the write scales them.
    """
    if device_of(pixels) is None and type(pixels := pixels.exposed(Scale)) is Scale:
        cast = pixels.source
        if type(cast) is Cast and cast.source.dtype is UINT8:
            levels = cut_up(cast.source, size, merge, depth, video, as_tiles)
            return Scale(Cast(levels, cast.dtype, cast.rule), pixels.gains, pixels.normalization)
    if as_tiles and type(pixels) is Memory and not pixels.row_table:
        return tiles_of(pixels, *size)
    return Patches(pixels, size, merge, depth, video, as_tiles)


def unflattened(self: Flatten, out: Memory) -> Memory:
    """The room for a `Flatten`, seen as room for its source. Writing that needs no stage of its own."""
    view, step = copy.copy(out), out.pixel_stride
    view.channels, view.width = self.source.channels, self.source.width
    view.channel_stride = step if self.channels_last else step * view.width
    view.pixel_stride = step * view.channels if self.channels_last else step
    return view


def whole_source(self: Patches, region: Region) -> Region:
    return 0, 0, self.source.height, self.source.width


def whole_rows(self: Flatten, region: Region) -> Region:
    return region[0], 0, region[2], self.source.width


def _statics(self: Primitive) -> tuple[str, int]:
    return self.dtype.bits, REGISTER // self.dtype.itemsize


def _crop_columns(self: Primitive, region: Region, stages: Stages) -> None:
    """After a stage that makes only whole rows."""
    _, left, height, width = region
    if width != self.width:
        fields = 0, left, 1, 1, CONSTANT, zeros(self).address
        stages.append(moves(self.dtype).window(self.channels, height, width, *fields))


@lowers(Patches)
def _patches(self: Patches, region: Region, stages: Stages) -> Region:
    _crop_columns(self, region, stages)
    patch = self.patch_height, self.patch_width, self.merge, self.depth, self.frames
    lines = 1 if self.as_tiles else self.patch_height, self.height, region[0]
    stages.append(patches.cut_patches[_statics(self)](self.channels, region[2], self.width, *patch, *lines))
    return whole_source(self, region)


@lowers(Flatten)
def _flatten(self: Flatten, region: Region, stages: Stages) -> Region:
    _crop_columns(self, region, stages)
    stages.append(patches.flatten_channels[_statics(self)](1, region[2], self.width, self.channels_last))
    return whole_rows(self, region)
