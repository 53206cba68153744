"""The rows of the main table, each with its targets. To add one, add an entry to WORKLOADS."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

import numpy as np
import torch
from PIL import Image

from .inputs import CHANNELS_LAST, CHW, FLOAT_PHOTOS, NUMPY, PHOTOS, PIL, THUMBNAILS, TWELVE_MEGAPIXELS, Inputs
from .targets import BEST_PEER, TORCHVISION_BEST, TORCHVISION_PIL, Target

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


@dataclass(frozen=True)
class Workload:
    build: Callable[[ModuleType], Callable[[Any], Any]]  # Given pixmill.transforms or torchvision's v2.
    albumentations: Callable[[ModuleType], list[Any]] | None = None  # The nearest equivalent steps.
    opencv: Callable[[ModuleType, np.ndarray], Any] | None = None
    inputs: Inputs = PHOTOS
    targets: tuple[Target, ...] = ()


def normalized(T: ModuleType, *steps: Any) -> Callable[[Any], Any]:
    return T.Compose([*steps, T.ToImage(), T.ToDtype(torch.float32, scale=True), T.Normalize(MEAN, STD)])


def albumentations_normalized(A: ModuleType, *steps: Any) -> list[Any]:
    return [*steps, A.Normalize(MEAN, STD), A.ToTensorV2()]


def function(name: str, *args: Any, **kwargs: Any) -> Callable[[ModuleType], Callable[[Any], Any]]:
    """A `build` for one call of the functional API."""

    def build(T: ModuleType) -> Callable[[Any], Any]:
        call = getattr(T.functional, name)
        return lambda image: call(image, *args, **kwargs)

    return build


def resize(pillow_filter: int, opencv_filter: int) -> Workload:
    return Workload(
        function("resize", [224, 224], interpolation=pillow_filter, antialias=True),
        albumentations=lambda A: [A.Resize(224, 224, interpolation=opencv_filter)],
        opencv=lambda cv2, pixels: cv2.resize(pixels, (224, 224), interpolation=opencv_filter),
        targets=(Target(1.5, TORCHVISION_BEST),),
    )


WORKLOADS = {
    "train": Workload(
        lambda T: normalized(T, T.RandomResizedCrop(224), T.RandomHorizontalFlip()),
        albumentations=lambda A: albumentations_normalized(A, A.RandomResizedCrop((224, 224)), A.HorizontalFlip()),
        targets=(Target(10, TORCHVISION_PIL, (PIL,)), Target(2.5, BEST_PEER, (NUMPY, CHW, CHANNELS_LAST))),
    ),
    "eval": Workload(
        lambda T: normalized(T, T.Resize(256), T.CenterCrop(224)),
        albumentations=lambda A: albumentations_normalized(A, A.SmallestMaxSize(256), A.CenterCrop(224, 224)),
        targets=(Target(12, TORCHVISION_PIL, (PIL,)), Target(2.5, BEST_PEER)),
    ),
    "small": Workload(
        lambda T: normalized(T, T.RandomCrop(32, padding=4), T.RandomHorizontalFlip()),
        albumentations=lambda A: albumentations_normalized(A, A.Pad(4), A.RandomCrop(32, 32), A.HorizontalFlip()),
        inputs=THUMBNAILS,
        targets=(Target(8, TORCHVISION_PIL, (PIL,)), Target(2, BEST_PEER)),
    ),
    "resize-bilinear": resize(pillow_filter=2, opencv_filter=1),
    "resize-bicubic": resize(pillow_filter=3, opencv_filter=2),
}
WORKLOADS |= {
    "resize-float32": replace(WORKLOADS["resize-bilinear"], inputs=FLOAT_PHOTOS, targets=()),
    "12mp-train": replace(WORKLOADS["train"], inputs=TWELVE_MEGAPIXELS, targets=()),
    "12mp-eval": replace(WORKLOADS["eval"], inputs=TWELVE_MEGAPIXELS, targets=()),
    "12mp-resize": replace(WORKLOADS["resize-bilinear"], inputs=TWELVE_MEGAPIXELS, targets=()),
}


def halve(T: ModuleType) -> Callable[[Any], Any]:
    """A resize whose output grows with its input, for the scaling and memory tables."""

    def call(image: Any) -> Any:
        if isinstance(image, Image.Image):
            height, width = image.height, image.width
        else:
            height, width = image.shape[:2] if isinstance(image, np.ndarray) else image.shape[1:]
        return T.functional.resize(image, [height // 2, width // 2])

    return call
