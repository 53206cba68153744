"""The rows of the main table, each with its targets. To add one, add an entry to WORKLOADS."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

import numpy as np
import torch
from PIL import Image

import pixmill

from .inputs import FLOAT_PHOTOS, NUMPY, PHOTOS, PIL, THUMBNAILS, TWELVE_MEGAPIXELS, Inputs
from .samples import Annotated, Clips, mask_class
from .targets import (
    ALBUMENTATIONS,
    BEST_PEER,
    OPENCV,
    TIMM,
    TORCHVISION_BEST,
    TORCHVISION_CHANNELS_LAST,
    TORCHVISION_PIL,
    Target,
)

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


@dataclass(frozen=True)
class Workload:
    build: Callable[[ModuleType], Callable[[Any], Any]]  # Given pixmill.transforms or torchvision's v2.
    albumentations: Callable[[ModuleType], list[Any]] | None = None  # The nearest equivalent steps.
    opencv: Callable[[ModuleType, np.ndarray], Any] | None = None
    inputs: Inputs = PHOTOS
    targets: tuple[Target, ...] = ()
    timm: Callable[[], Callable[[Any], Any]] | None = None  # If given, this is the only peer, and `build` needs timm.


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
        targets=(Target(2, TORCHVISION_BEST),),
    )


def timm_recipe(**options: Any) -> Workload:
    def theirs() -> Callable[[Any], Any]:
        return importlib.import_module("timm.data").create_transform(224, interpolation="bicubic", **options)

    return Workload(lambda T: pixmill.accelerate(theirs()), targets=(Target(5, TIMM, (PIL, NUMPY)),), timm=theirs)


def blur(size: int, sigma: float) -> Workload:
    return Workload(
        lambda T: T.GaussianBlur(size, sigma),
        albumentations=lambda A: [A.GaussianBlur((size, size), (sigma, sigma), p=1)],
        opencv=lambda cv2, pixels: cv2.GaussianBlur(pixels, (size, size), sigma),
        inputs=Inputs(limit=32),  # torchvision takes tens of milliseconds for each
        targets=(Target(10, TORCHVISION_BEST, (PIL, NUMPY)), Target(1.2, OPENCV)),
    )


def detection(T: ModuleType, *steps: Any) -> Callable[[Any], Any]:
    """With the last steps of torchvision's reference scripts."""
    floats = T.ToImage(), T.ToDtype(torch.float32, scale=True)
    return T.Compose(
        [*steps, T.RandomHorizontalFlip(), *floats, T.ConvertBoundingBoxFormat("XYXY"), T.SanitizeBoundingBoxes()]
    )


def segmentation(T: ModuleType) -> Callable[[Any], Any]:
    crop = T.RandomCrop(480, pad_if_needed=True, fill={mask_class(): 255, "others": 0})
    dtypes = T.ToDtype({mask_class(): torch.int64, "others": torch.float32}, scale=True)
    return T.Compose(
        [T.RandomResize(260, 1040), T.RandomHorizontalFlip(), crop, T.ToImage(), dtypes, T.Normalize(MEAN, STD)]
    )


THREE_TIMES = (Target(3, TORCHVISION_BEST),)


def warp(build: Callable[[ModuleType], Any], albumentations: Callable[[ModuleType], Any]) -> Workload:
    return Workload(
        build,
        albumentations=lambda A: [albumentations(A)],
        inputs=Inputs(limit=64),
        targets=(Target(10, TORCHVISION_BEST, (PIL, NUMPY)), Target(2, ALBUMENTATIONS)),
    )


WORKLOADS = {
    "train": Workload(
        lambda T: normalized(T, T.RandomResizedCrop(224), T.RandomHorizontalFlip()),
        albumentations=lambda A: albumentations_normalized(A, A.RandomResizedCrop((224, 224)), A.HorizontalFlip()),
        targets=(Target(10, TORCHVISION_PIL, (PIL,)), Target(4, BEST_PEER)),
    ),
    "eval": Workload(
        lambda T: normalized(T, T.Resize(256), T.CenterCrop(224)),
        albumentations=lambda A: albumentations_normalized(A, A.SmallestMaxSize(256), A.CenterCrop(224, 224)),
        targets=(Target(12, TORCHVISION_PIL, (PIL,)), Target(4, BEST_PEER)),
    ),
    "small": Workload(
        lambda T: normalized(T, T.RandomCrop(32, padding=4), T.RandomHorizontalFlip()),
        albumentations=lambda A: albumentations_normalized(A, A.Pad(4), A.RandomCrop(32, 32), A.HorizontalFlip()),
        inputs=THUMBNAILS,
        targets=(Target(8, TORCHVISION_PIL, (PIL,)), Target(2, BEST_PEER)),
    ),
    "simclr": Workload(
        lambda T: normalized(
            T,
            *(T.RandomResizedCrop(224), T.RandomHorizontalFlip()),
            T.RandomApply([T.ColorJitter(0.4, 0.4, 0.4, 0.1)], 0.8),
            T.RandomGrayscale(0.2),
            T.RandomApply([T.GaussianBlur(23)], 0.5),
        ),
        albumentations=lambda A: albumentations_normalized(
            A,
            *(A.RandomResizedCrop((224, 224)), A.HorizontalFlip()),
            A.ColorJitter(0.4, 0.4, 0.4, 0.1, p=0.8),
            A.ToGray(p=0.2),
            A.GaussianBlur((23, 23), (0.1, 2.0), p=0.5),
        ),
        targets=(Target(15, TORCHVISION_BEST, (PIL, NUMPY)), Target(1.5, ALBUMENTATIONS, (PIL, NUMPY))),
    ),
    "randaugment": Workload(
        lambda T: T.Compose(
            [
                *(T.RandomResizedCrop(224), T.RandomHorizontalFlip()),
                *normalized(T, T.RandAugment(interpolation=T.InterpolationMode.BILINEAR)).transforms,
                T.RandomErasing(0.25),
            ]
        ),
        targets=(Target(5, TORCHVISION_BEST, (PIL, NUMPY)),),
    ),
    "timm-eval": timm_recipe(),
    "timm-train": timm_recipe(is_training=True, auto_augment="rand-m9-mstd0.5-inc1", re_prob=0.25, re_mode="pixel"),
    "ssd": Workload(
        lambda T: detection(T, T.RandomPhotometricDistort(), T.RandomZoomOut((123, 117, 104)), T.RandomIoUCrop()),
        inputs=Annotated(boxes=True),
        targets=THREE_TIMES,
    ),
    "large-scale-jitter": Workload(
        lambda T: detection(T, T.ScaleJitter((1024, 1024)), T.RandomCrop(1024, pad_if_needed=True)),
        inputs=Annotated(limit=32, boxes=True, masks=True),
        targets=THREE_TIMES,
    ),
    "segmentation": Workload(segmentation, inputs=Annotated(masks=True), targets=THREE_TIMES),
    "clip": Workload(
        lambda T: normalized(T, T.RandomResizedCrop(224), T.RandomHorizontalFlip()),
        inputs=Clips((340, 256), limit=16),
        targets=THREE_TIMES,
    ),
    "resize-bilinear": resize(pillow_filter=2, opencv_filter=1),
    "resize-bicubic": resize(pillow_filter=3, opencv_filter=2),
    "jitter": Workload(
        lambda T: T.ColorJitter(0.4, 0.4, 0.4, 0.1),
        albumentations=lambda A: [A.ColorJitter(0.4, 0.4, 0.4, 0.1, p=1)],
        targets=(Target(15, TORCHVISION_BEST, (PIL, NUMPY)), Target(1.5, ALBUMENTATIONS, (PIL, NUMPY))),
    ),
    "rotate": warp(lambda T: T.RandomRotation((30, 30), "bilinear"), lambda A: A.Rotate((30, 30), p=1)),
    "affine": warp(
        lambda T: T.RandomAffine(15, (0.1, 0.1), (0.9, 1.1), 10, "bilinear"),
        lambda A: A.Affine(scale=(0.9, 1.1), translate_percent=(-0.1, 0.1), rotate=(-15, 15), shear=(-10, 10), p=1),
    ),
    "perspective": warp(lambda T: T.RandomPerspective(p=1), lambda A: A.Perspective(p=1)),
    "blur5": blur(5, 1.0),
    "blur23": blur(23, 2.0),
}
WORKLOADS |= {
    "resize-float32": replace(
        WORKLOADS["resize-bilinear"], inputs=FLOAT_PHOTOS, targets=(Target(4, TORCHVISION_BEST),)
    ),
    "resize-float32-aliased": replace(
        WORKLOADS["resize-bilinear"],
        build=function("resize", [224, 224], antialias=False),
        inputs=FLOAT_PHOTOS,
        targets=(Target(1, OPENCV),),
    ),
    "12mp-train": replace(WORKLOADS["train"], inputs=TWELVE_MEGAPIXELS, targets=()),
    "12mp-eval": replace(WORKLOADS["eval"], inputs=TWELVE_MEGAPIXELS, targets=()),
    "12mp-resize": replace(
        WORKLOADS["resize-bilinear"], inputs=TWELVE_MEGAPIXELS, targets=(Target(1.5, TORCHVISION_CHANNELS_LAST),)
    ),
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
