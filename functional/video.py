"""The frames of a clip, which lie along the last axis before the image's own."""

from typing import Any

import torch

from ..core.arguments import integer
from ..core.interception import aside
from ..engine.border import adjust_input
from ..engine.evaluation import in_memory
from ..engine.primitives.batches import picked_images
from .size import get_num_frames

MOST_FRAMES = 1 << 24


@adjust_input
def uniform_temporal_subsample(inpt: Any, num_samples: int) -> Any:
    """`num_samples` evenly spaced frames, from the first to the last. Frames repeat if there are too few.

    >>> F.uniform_temporal_subsample(torch.arange(10).reshape(10, 1, 1, 1), 4).flatten()
    tensor([0, 3, 6, 9])
    """
    frames, count = get_num_frames(inpt), integer("num_samples", num_samples, 0, MOST_FRAMES)
    if count and not frames:
        raise ValueError(f"a video needs at least one frame to sample from, got shape {inpt.shape}")
    with aside():
        indices = torch.linspace(0, frames - 1, count, device="cpu").long().clamp_(max=frames - 1).tolist()
    return inpt._with(picked_images(in_memory(inpt.pixels), -1, indices))
