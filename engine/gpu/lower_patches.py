"""GPU lowerings of patches and tiles. They only change the view that a pass reads."""

import math

import numpy as np

from ...core.arithmetic.patches import patch_column, patch_row
from ..primitives.patches import Flatten, Patches, whole_rows, whole_source
from ..primitives.primitive import Region
from .passes import ANYWHERE, BY_CHANNEL, Chain, lowers, never
from .views import CHANNELS, COLUMNS, IMAGES, ROWS, offsets_along


def _space_frames_evenly(self: Patches, chain: Chain) -> None:
    """Leaves a view with a stride between frames, in which each clip is as long as its patches reach."""
    length = self.frames + -self.frames % self.depth
    if length != self.frames or type(chain.view.axes[IMAGES]) is not int:
        starts = np.arange(0, chain.images, self.frames)
        chain.view.pick(IMAGES, np.add.outer(starts, np.minimum(np.arange(length), self.frames - 1)).ravel())
        chain.images = len(starts) * length
        chain.close()


@lowers(Patches, whole_source, never)
def _patches(self: Patches, region: Region, chain: Chain) -> None:
    if not chain.movable_view(BY_CHANNEL).has_strides() or not chain.only_converts:  # a step may be one for each image
        chain.close()
    if self.frames > 1:
        _space_frames_evenly(self, chain)
    (top, left, height, width), view = region, chain.view
    images, _, rows, columns = view.axes
    across = self.source.width // self.patch_width
    index = np.arange(across * (self.source.height // self.patch_height))
    corners = patch_row(index, across, self.merge) * self.patch_height * rows
    corners += patch_column(index, across, self.merge) * self.patch_width * columns
    if self.as_tiles:
        view.origin += top * rows + left * columns
        view.axes[IMAGES] = np.add.outer(offsets_along(images, np.arange(chain.images)), corners).ravel()
    else:
        frame, spans = images if self.frames > 1 else 0, self.height // len(index)
        t, y, x = np.indices((self.depth, self.patch_height, self.patch_width)).reshape(3, -1)[:, left : left + width]
        view.axes[ROWS] = np.add.outer(np.arange(spans) * self.depth * frame, corners).ravel()[top : top + height]
        view.axes[COLUMNS] = t * frame + y * rows + x * columns
        view.axes[IMAGES] = spans * self.depth * frame if self.frames > 1 else images
    chain.images = math.prod(self.batch)


@lowers(Flatten, whole_rows, never)
def _flatten(self: Flatten, region: Region, chain: Chain) -> None:
    view, (_, left, _, width) = chain.movable_view(ANYWHERE), region
    channels = offsets_along(view.axes[CHANNELS], np.arange(self.source.channels))
    offsets = np.add.outer(channels, offsets_along(view.axes[COLUMNS], np.arange(self.source.width)))
    view.axes[COLUMNS] = offsets.ravel("F" if self.channels_last else "C")[left : left + width]
    view.axes[CHANNELS], view.channels = 0, 1
