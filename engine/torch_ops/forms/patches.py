"""The forms of the primitives that cut images into patches or tiles."""

import torch
from torch import Tensor

from ...primitives.patches import Flatten, Patches
from ..registry import in_torch


@in_torch(Patches)
def _patches(self: Patches, images: Tensor) -> Tensor:
    clips = images.unflatten(0, (-1, self.frames))
    if self.frames % self.depth:
        frames = torch.arange(self.frames + -self.frames % self.depth, device=images.device)
        clips = clips.index_select(1, frames.clamp(max=self.frames - 1))
    clips = clips.unflatten(4, (-1, self.merge, self.patch_width)).unflatten(3, (-1, self.merge, self.patch_height))
    # Clip, channel; time, square's row and column, row and column in the square; frame, pixel's row and column.
    patches = clips.unflatten(1, (-1, self.depth)).permute(0, 3, 1, 4, 7, 5, 8, 2, 6, 9).flatten(2, 6)
    patches = patches.clone(memory_format=torch.contiguous_format)
    return patches.squeeze(3).transpose(1, 2).flatten(0, 1) if self.as_tiles else patches.flatten(3)


@in_torch(Flatten)
def _flatten(self: Flatten, images: Tensor) -> Tensor:
    return images.movedim(1, 3 if self.channels_last else 2).flatten(2)[:, None]
