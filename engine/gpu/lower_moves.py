"""GPU lowerings of the primitives that move samples. Most only change the view that a pass reads."""

import functools
import math
from typing import Any

import numpy as np

from ...core.addresses import Constants
from ...core.arithmetic.blocks import deep_channel
from ...core.arithmetic.borders import CONSTANT, EDGE
from ...core.geometry import window_span
from ...core.open_numbers import larger, smaller
from ...cuda_kernels import pointwise, steps
from ...cuda_kernels.blocks import CHUNK, Trade, trade_blocks
from ...cuda_kernels.toolchain.language import THREADS
from ..primitives.blocks import Blocks, cuts_blocks, source_region
from ..primitives.gathering import Gather, gathered_region
from ..primitives.paste import Paste
from ..primitives.primitive import Region
from ..primitives.resampling import Nearest, nearest_axes, nearest_indices, resized_region
from ..primitives.warping import Transpose
from ..primitives.windows import PickChannels, Window
from .parameters import border_indices, deferred, fill_words
from .passes import ANYWHERE, BY_CHANNEL, BY_PLACE, Chain, lowers, never
from .views import CHANNELS, COLUMNS, ROWS, View, offsets_along


def _window_reads(self: Window, region: Region) -> Region:
    (top, left, height, width), y_step, x_step = region, self.y_step, self.x_step
    top, left = self.top + y_step * top, self.left + x_step * left
    if self.border is None:
        return top - (height - 1) * (y_step < 0), left - (width - 1) * (x_step < 0), height, width
    top, rows = window_span(top, y_step, height, self.source.height, self.border)
    left, columns = window_span(left, x_step, width, self.source.width, self.border)
    return top, left, rows, columns


@lowers(Window, _window_reads)
def _window(self: Window, region: Region, chain: Chain) -> None:
    (top, left, height, width), y_step, x_step = region, self.y_step, self.x_step
    if self.border is None:
        chain.flip(y_step, x_step)
        return
    source_top, source_left, rows, columns = _window_reads(self, region)
    top, left = self.top + y_step * top - source_top, self.left + x_step * left - source_left
    inside = -top if y_step > 0 else top - rows + 1, -left if x_step > 0 else left - columns + 1, rows, columns
    if (inside[0] == 0) & (inside[1] == 0) & (rows == height) & (columns == width):
        chain.flip(y_step, x_step)
        return
    # Where the fill value goes, the nearest edge is read, and a step then covers it.
    view, border = chain.movable_view(BY_CHANNEL), EDGE if self.border == CONSTANT else self.border
    view.pick(ROWS, deferred(border_indices, top, y_step, height, larger(rows, 1), border))
    view.pick(COLUMNS, deferred(border_indices, left, x_step, width, larger(columns, 1), border))
    if self.border == CONSTANT:
        chain.height, chain.width = height, width
        chain.begin_steps(BY_PLACE)
        chain.add_step(steps.Fill, steps.FILL, *inside, chain.parameters.add(fill_words(self.fill, self.channels)))


@lowers(PickChannels)
def _pick_channels(self: PickChannels, region: Region, chain: Chain) -> None:
    picks: Any = self.picks.values
    picks = picks if type(picks) is tuple else tuple(picks.tolist())  # an `OpenTable` has a tuple
    if self.channels <= 4 and self.source.channels <= 4 and chain.core | chain.has_steps:
        chain.begin_steps(BY_CHANNEL)
        chain.add_step(steps.Pick, steps.PICK, sum(pick << 4 * i for i, pick in enumerate(picks)))
        return
    view = chain.movable_view(ANYWHERE)
    view.pick(CHANNELS, picks)
    view.channels = self.channels


@lowers(Transpose, lambda _, region: (region[1], region[0], region[3], region[2]))
def _transpose(self: Transpose, region: Region, chain: Chain) -> None:
    axes = chain.movable_view(BY_CHANNEL).axes
    axes[ROWS], axes[COLUMNS] = axes[COLUMNS], axes[ROWS]


@lowers(Nearest, resized_region)
def _nearest(self: Nearest, region: Region, chain: Chain) -> None:
    view, (down, across, _) = chain.movable_view(BY_CHANNEL), nearest_axes(self, region)
    view.pick(ROWS, deferred(nearest_indices, down, region[2], chain.height))
    view.pick(COLUMNS, deferred(nearest_indices, across, region[3], chain.width))


@functools.lru_cache(maxsize=64)
def _held_places(order: tuple[int, ...], block: int, units: int, itemsize: int) -> bytes:
    """Where `trade_blocks` finds each byte in shared memory. A thread beyond the last unit keeps its own chunk.

    `order` says where each sample of a deep pixel's share of the lines, line after line, goes in the joined row.
    """
    places = np.arange(THREADS * CHUNK, dtype=np.uint16)
    used = places[: units * block * CHUNK]
    by_pixel = used.reshape(block, -1, len(order) // block, itemsize).swapaxes(0, 1).reshape(-1, len(order), itemsize)
    used[:] = by_pixel[:, np.argsort(order)].flatten()
    return places.reshape(-1, 4).T.tobytes()


def _trade_blocks(self: Blocks, chain: Chain, source: View, target: View) -> bool:
    """Add a pass of `trade_blocks`, if both images have the same layout and their rows are whole chunks."""
    (deep, wide), block, size = (source, target) if self.to_space else (target, source), self.block, source.itemsize
    height, width = (side // block if self.to_space else side for side in (chain.height, chain.width))
    (deep_images, deep_channels, deep_rows, _), (wide_images, wide_channels, wide_rows, _) = deep.axes, wide.axes
    if planar := deep.is_planar() and wide.is_planar():
        line, planes, phases, order = deep_channels * self.place_step, wide.channels, block, np.arange(block)
        lines = View(deep.origin, size, planes, [deep_images, deep_channels * self.channel_step, deep_rows, line])
        joined = View(wide.origin, size, planes, [wide_images, wide_channels, block * wide_rows, wide_rows])
    elif deep.is_channels_last() and wide.is_channels_last():
        line, planes, phases, (row, column, channel) = wide_rows, 1, 1, np.indices((block, block, wide.channels))
        order = np.ravel(deep_channel(channel, row, column, block, self.channel_step, self.place_step))
        lines = View(wide.origin, size, planes, [wide_images, 0, block * wide_rows, line])
        joined = View(deep.origin, size, planes, [deep_images, 0, deep_rows, 0])
    else:
        return False
    pixel_size = len(order) // block * size  # the bytes of a deep pixel in one line
    fewest = math.lcm(pixel_size, CHUNK) // CHUNK  # a tile holds whole pixels, so a multiple of this many units
    units, (chunks, rest) = THREADS // (block * fewest) * fewest, divmod(width * pixel_size, CHUNK)
    if rest or not units:
        return False
    tiles, parameters = -(-chunks * (height + 3 >> 2) // units), chain.parameters
    views, joins = (*lines.fields(parameters), *joined.fields(parameters)), planar == self.to_space
    places = parameters.add(_held_places(tuple(order.tolist()), block, units, size))
    fields = joins, block, phases, block * line, height, chunks, units, tiles, places
    chain.add_pass(trade_blocks[0], chain.images * planes * phases * tiles, Trade, *views, *fields)
    return True


@lowers(Blocks, source_region, never)
def _blocks(self: Blocks, region: Region, chain: Chain) -> None:
    (top, left, height, width), block, view = region, self.block, chain.movable_view(ANYWHERE)
    order = block, self.channel_step, self.place_step
    if not chain.steps and view.has_strides() and not cuts_blocks(self, region):
        source = View(view.origin, view.itemsize, view.channels, view.axes.copy())
        chain.shortcut = functools.partial(_trade_blocks, self, chain, source)
    if self.to_space:
        if type(view.axes[CHANNELS]) is not int:
            view = chain.in_memory()
        ys: Any = np.arange(height) + top % block
        xs: Any = np.arange(width) + left % block
        _, channels, rows, columns = view.axes
        view.axes[CHANNELS:] = (
            channels * self.channel_step,
            offsets_along(rows, ys // block) + channels * deep_channel(0, ys % block, 0, *order),
            offsets_along(columns, xs // block) + channels * deep_channel(0, 0, xs % block, *order),
        )
    else:
        if not view.has_strides():
            view = chain.in_memory()
        (channel, row, column), offsets = np.indices((self.wide_channels, block, block)), np.empty(self.channels, int)
        _, channels, rows, columns = view.axes
        offsets[deep_channel(channel, row, column, *order)] = channel * channels + row * rows + column * columns
        view.axes[CHANNELS:] = offsets, rows * block, columns * block
    view.channels = self.channels


@lowers(Gather, gathered_region, never)
def _gather(self: Gather, region: Region, chain: Chain) -> None:
    start, count = (region[0], region[2]) if self.down else (region[1], region[3])
    length, indices = chain.height if self.down else chain.width, self.indices.values[:, start : start + count]
    if self.weights is None and indices.max() < length:
        chain.movable_view(BY_CHANNEL).pick(ROWS if self.down else COLUMNS, indices[0].astype(np.int64))
        return
    add, fill = chain.parameters.add, int.from_bytes(fill_words(self.fill, 1)[:8], "little")
    weights = 0 if self.weights is None else add(self.weights.values[:, start : start + count].tobytes())
    fields = self.down, length, *indices.shape, add(indices.tobytes()), weights, fill
    chain.set_core(pointwise.gather_along_axis[self.dtype.itemsize == 8], pointwise.Gather, *fields, fuses=False)


@lowers(Paste, traceable=lambda self: not self.patch.batch or type(self.patch.image_offsets) is Constants)
def _paste(self: Paste, region: Region, chain: Chain) -> None:
    top, left, patch = larger(self.top, region[0]), larger(self.left, region[1]), self.patch
    rows = smaller(self.top + patch.height, region[0] + region[2]) - top
    columns = smaller(self.left + self.columns, region[1] + region[3]) - left
    if (rows <= 0) | (columns <= 0):
        return
    start, width = (0, 1) if patch.width == 1 else (left - self.left, columns)
    view = chain.work.reading(patch, (top - self.top, start, rows, width))
    if patch.width == 1:
        view.axes[COLUMNS] = 0
    chain.begin_steps(BY_PLACE)
    covered = chain.rectangle(top - region[0], left - region[1], rows, columns)
    chain.add_step(steps.Paste, steps.PASTE, *chain.operand(view, rows, columns), *covered)
