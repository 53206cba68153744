"""Photos with made-up annotations, and clips made of photos."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from PIL import Image

import pixmill

from .inputs import CHANNELS_LAST, CHW, NUMPY, Inputs

OBJECTS = 7  # About COCO's mean.


def mask_class() -> type:
    """For the keys of per-type dicts, where pixmill takes either library's class."""
    return getattr(sys.modules.get("torchvision.tv_tensors"), "Mask", pixmill.Mask)


@dataclass(frozen=True)
class Annotated(Inputs):
    """Pairs of an image and its target: in torchvision's classes, but in pixmill's beside a NumPy image."""

    boxes: bool = False
    masks: bool = False  # One for each box; without boxes, one map of labels.

    def by_container(self, photos: Sequence[Image.Image]) -> dict[str, list[Any]]:
        return {
            name: [
                (image, self.target(seed, *pixmill.functional.get_size(image), name))
                for seed, image in enumerate(images)
            ]
            for name, images in super().by_container(photos).items()
        }

    def target(self, seed: int, height: int, width: int, container: str) -> Any:
        theirs = None if container == NUMPY else sys.modules.get("torchvision.tv_tensors")
        ends = np.sort(np.random.default_rng(seed).random((OBJECTS, 2, 2)), 1) * (width, height)
        boxes, masks = ends.reshape(-1, 4).astype(np.float32), np.zeros((OBJECTS, height, width), np.uint8)
        for mask, (left, top, right, bottom) in zip(masks, boxes.astype(int), strict=True):
            mask[top:bottom, left:right] = 1
        if not self.boxes:
            return (theirs or pixmill).Mask(masks.sum(0, np.uint8))
        mark = theirs.BoundingBoxes if theirs else pixmill.Boxes
        target = {"boxes": mark(boxes, format="XYXY", canvas_size=(height, width)), "labels": torch.arange(OBJECTS)}
        return target | ({"masks": (theirs or pixmill).Mask(masks)} if self.masks else {})


@dataclass(frozen=True)
class Clips(Inputs):
    """Each photo panned sideways, as a clip."""

    frames: int = 16

    def by_container(self, photos: Sequence[Image.Image]) -> dict[str, list[Any]]:
        stills = super().by_container(photos)[NUMPY]
        clips = [np.stack([np.roll(pixels, frame, 1) for frame in range(self.frames)]) for pixels in stills]
        views = [torch.from_numpy(clip).permute(0, 3, 1, 2) for clip in clips]
        return {NUMPY: clips, CHW: [view.contiguous() for view in views], CHANNELS_LAST: views}
