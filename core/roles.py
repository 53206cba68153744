"""What an object is within a sample, told from its type alone and without importing torchvision."""

import numpy as np
import PIL.Image
import torch

from .annotations import Boxes, KeyPoints, Mask
from .tensor_image import Image

PLAIN, IMAGE, VIDEO, MASK, BOXES, KEYPOINTS = "plain", "image", "video", "mask", "boxes", "keypoints"
FOREIGN = "foreign"
"""A torchvision `TVTensor` of the user's own."""
OTHER = "other"

PICTURES = frozenset({PLAIN, IMAGE, VIDEO})
RASTERS = PICTURES | {MASK}
ANNOTATIONS = frozenset({MASK, BOXES, KEYPOINTS})
GEOMETRY = PICTURES | ANNOTATIONS

_OURS = {PIL.Image.Image: IMAGE, Image: IMAGE, torch.Tensor: PLAIN, np.ndarray: PLAIN}
_OURS |= {Mask: MASK, Boxes: BOXES, KeyPoints: KEYPOINTS}
_TORCHVISION = {
    "Image": IMAGE,
    "Video": VIDEO,
    "Mask": MASK,
    "BoundingBoxes": BOXES,
    "KeyPoints": KEYPOINTS,
    "TVTensor": FOREIGN,
}


def from_torchvision(kind: type) -> bool:
    return kind.__module__.startswith("torchvision.tv_tensors")


class _Roles(dict[type, str]):
    def __missing__(self, kind: type) -> str:
        found = (
            _TORCHVISION.get(base.__name__) if from_torchvision(base) else _OURS.get(base) for base in kind.__mro__
        )
        self[kind] = next(filter(None, found), OTHER)
        return self[kind]


ROLE_OF_TYPE = _Roles()
