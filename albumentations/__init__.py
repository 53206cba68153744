"""The names, arguments and defaults of albumentations 2.0.8.

`from pixmill import albumentations as A` takes the place of `import albumentations as A`. The classes fuse, and mix
with those in `pixmill.transforms`.
"""

import importlib.machinery
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

if __name__ == "albumentations":
    # Python was started in a checkout of pixmill, and has taken this folder for the package of the same name.
    _elsewhere = [entry for entry in sys.path if Path(entry).resolve() != Path(__file__).resolve().parents[1]]
    _spec = importlib.machinery.PathFinder.find_spec(__name__, _elsewhere)
    if _spec is None or _spec.loader is None:
        raise ModuleNotFoundError(f"No module named {__name__!r}", name=__name__)
    sys.modules[__name__] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules[__name__])
else:
    from .affine import Affine, Rotate, ShiftScaleRotate
    from .base import BasicTransform, DualTransform, ImageOnlyTransform
    from .blurs import Blur, GaussianBlur, MedianBlur, MotionBlur, Sharpen
    from .channels import ChannelDropout, ChannelShuffle
    from .colour import ColorJitter, HueSaturationValue, ToGray
    from .compose import Compose
    from .compression import ImageCompression
    from .containers import BaseCompose, OneOf, OneOrOther, RandomOrder, Sequential, SomeOf
    from .crops import CenterCrop, Crop, CropNonEmptyMaskIfExists, RandomCrop
    from .distortions import ElasticTransform, GridDistortion, OpticalDistortion
    from .dropout import CoarseDropout, GridDropout, PixelDropout
    from .flips import D4, HorizontalFlip, RandomRotate90, Transpose, VerticalFlip
    from .functions import Lambda, NoOp
    from .histograms import CLAHE, Equalize
    from .noise import GaussNoise, ISONoise, MultiplicativeNoise
    from .padding import Pad, PadIfNeeded
    from .params import BboxParams, KeypointParams
    from .perspective import Perspective
    from .pytorch import ToTensorV2
    from .replaying import ReplayCompose
    from .resizes import (
        Downscale,
        LongestMaxSize,
        RandomResizedCrop,
        RandomScale,
        RandomSizedBBoxSafeCrop,
        RandomSizedCrop,
        Resize,
        SmallestMaxSize,
    )
    from .tone import InvertImg, Posterize, RandomBrightnessContrast, RandomGamma, RGBShift, Solarize
    from .values import Normalize, ToFloat

    __all__ = [
        "CLAHE",
        "D4",
        "Affine",
        "BaseCompose",
        "BasicTransform",
        "BboxParams",
        "Blur",
        "CenterCrop",
        "ChannelDropout",
        "ChannelShuffle",
        "CoarseDropout",
        "ColorJitter",
        "Compose",
        "Crop",
        "CropNonEmptyMaskIfExists",
        "Downscale",
        "DualTransform",
        "ElasticTransform",
        "Equalize",
        "GaussNoise",
        "GaussianBlur",
        "GridDistortion",
        "GridDropout",
        "HorizontalFlip",
        "HueSaturationValue",
        "ISONoise",
        "ImageCompression",
        "ImageOnlyTransform",
        "InvertImg",
        "KeypointParams",
        "Lambda",
        "LongestMaxSize",
        "MedianBlur",
        "MotionBlur",
        "MultiplicativeNoise",
        "NoOp",
        "Normalize",
        "OneOf",
        "OneOrOther",
        "OpticalDistortion",
        "Pad",
        "PadIfNeeded",
        "Perspective",
        "PixelDropout",
        "Posterize",
        "RGBShift",
        "RandomBrightnessContrast",
        "RandomCrop",
        "RandomGamma",
        "RandomOrder",
        "RandomResizedCrop",
        "RandomRotate90",
        "RandomScale",
        "RandomSizedBBoxSafeCrop",
        "RandomSizedCrop",
        "ReplayCompose",
        "Resize",
        "Rotate",
        "Sequential",
        "Sharpen",
        "ShiftScaleRotate",
        "SmallestMaxSize",
        "Solarize",
        "SomeOf",
        "ToFloat",
        "ToGray",
        "ToTensorV2",
        "Transpose",
        "VerticalFlip",
    ]

    for _name in __all__:
        globals()[_name].__module__ = __name__  # what a pickle names, so that the files may move

    __version__ = "2.0.8"
    """Of albumentations, for programs that choose their arguments by it."""

    def _stand_in(path: str, *inner: str, **packages: tuple[str, ...]) -> ModuleType:
        """Many programs take a class from the module that defines it in albumentations. Here each has them all."""
        module = sys.modules[path] = ModuleType(path)
        vars(module).update({name: globals()[name] for name in __all__})
        for name in (*inner, *packages):
            setattr(module, name, _stand_in(f"{path}.{name}", *packages.get(name, ())))
        return module

    core = _stand_in(f"{__name__}.core", "transforms_interface", "composition", "bbox_utils", "keypoints_utils")
    augmentations = _stand_in(
        f"{__name__}.augmentations",
        blur=("transforms",),
        crops=("transforms",),
        dropout=("channel_dropout", "coarse_dropout", "grid_dropout", "transforms"),
        geometric=("distortion", "flip", "pad", "resize", "rotate", "transforms"),
        other=("lambda_transform", "type_transform"),
        pixel=("transforms",),
    )


if not TYPE_CHECKING:  # or a checker would accept any name

    def __getattr__(name):
        advice = "If it is a transform of albumentations, import it from there: it runs in pixmill's pipelines as it is"
        if name in ("save", "load", "to_dict", "from_dict"):
            advice = (
                "Use pixmill.save and pixmill.load, or for its own files pixmill.accelerate(albumentations.load(path))"
            )
        raise AttributeError(f"pixmill.albumentations has no {name!r}. {advice}", name=name)
