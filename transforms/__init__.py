"""Transform classes with the names, arguments and random draws of `torchvision.transforms.v2`."""

import sys

from .. import functional
from ..core.interpolation import InterpolationMode
from ..pipeline.base import Transform
from ..pipeline.sample import check_type, has_all, has_any, query_chw, query_size
from . import _transform, _utils  # noqa: F401
from .blocks import DepthToSpace, SpaceToDepth
from .branching import MultiView, RandomApply, RandomChoice, RandomOrder
from .colour import (
    RGB,
    ColorJitter,
    Grayscale,
    RandomAutocontrast,
    RandomChannelPermutation,
    RandomEqualize,
    RandomGrayscale,
    RandomInvert,
    RandomPhotometricDistort,
    RandomPosterize,
    RandomShiftHSV,
    RandomSolarize,
    SelectChannels,
)
from .containers import Compose, Identity, Lambda
from .conversion import PILToTensor, ToImage, ToPILImage, ToPureTensor, ToTensor
from .coordinates import (
    ClampBoundingBoxes,
    ClampKeyPoints,
    ConvertBoundingBoxFormat,
    SetClampingMode,
    get_bounding_boxes,
    get_keypoints,
)
from .degradation import JPEG, GaussianNoise, RandomErasing
from .distortions import RandomGridDistortion, RandomOpticalDistortion
from .filters import CLAHE, BoxBlur, GaussianBlur, MedianBlur, MotionBlur, RandomAdjustSharpness
from .iou_crop import RandomIoUCrop
from .learned_policies import AutoAugmentPolicy
from .linear import LinearTransformation
from .mixing import CutMix, MixUp
from .multi_crop import FiveCrop, TenCrop
from .patches import Patchify, ResizeToBudget
from .per_sample import PerSample
from .policies import AugMix, AutoAugment, RandAugment, TrivialAugmentWide
from .rescaling import Letterbox, RandomResize, RandomShortestSize, RandomZoomOut, ScaleJitter
from .resizing import RandomResizedCrop, Resize
from .sample_mixing import CopyPaste, DetectionMixUp, Mosaic
from .sanitizing import SanitizeBoundingBoxes, SanitizeKeyPoints
from .turns import RandomRot90, RandomTranspose
from .values import ConvertImageDtype, Normalize, ToDtype
from .video import UniformTemporalSubsample
from .warps import ElasticTransform, RandomAffine, RandomPerspective, RandomRotation
from .windows import CenterCrop, Pad, RandomCrop, RandomHorizontalFlip, RandomVerticalFlip

sys.modules[f"{__name__}.functional"] = functional  # for `import pixmill.transforms.functional`

__all__ = [
    "CLAHE",
    "JPEG",
    "RGB",
    "AugMix",
    "AutoAugment",
    "AutoAugmentPolicy",
    "BoxBlur",
    "CenterCrop",
    "ClampBoundingBoxes",
    "ClampKeyPoints",
    "ColorJitter",
    "Compose",
    "ConvertBoundingBoxFormat",
    "ConvertImageDtype",
    "CopyPaste",
    "CutMix",
    "DepthToSpace",
    "DetectionMixUp",
    "ElasticTransform",
    "FiveCrop",
    "GaussianBlur",
    "GaussianNoise",
    "Grayscale",
    "Identity",
    "InterpolationMode",
    "Lambda",
    "Letterbox",
    "LinearTransformation",
    "MedianBlur",
    "MixUp",
    "Mosaic",
    "MotionBlur",
    "MultiView",
    "Normalize",
    "PILToTensor",
    "Pad",
    "Patchify",
    "PerSample",
    "RandAugment",
    "RandomAdjustSharpness",
    "RandomAffine",
    "RandomApply",
    "RandomAutocontrast",
    "RandomChannelPermutation",
    "RandomChoice",
    "RandomCrop",
    "RandomEqualize",
    "RandomErasing",
    "RandomGrayscale",
    "RandomGridDistortion",
    "RandomHorizontalFlip",
    "RandomInvert",
    "RandomIoUCrop",
    "RandomOpticalDistortion",
    "RandomOrder",
    "RandomPerspective",
    "RandomPhotometricDistort",
    "RandomPosterize",
    "RandomResize",
    "RandomResizedCrop",
    "RandomRot90",
    "RandomRotation",
    "RandomShiftHSV",
    "RandomShortestSize",
    "RandomSolarize",
    "RandomTranspose",
    "RandomVerticalFlip",
    "RandomZoomOut",
    "Resize",
    "ResizeToBudget",
    "SanitizeBoundingBoxes",
    "SanitizeKeyPoints",
    "ScaleJitter",
    "SelectChannels",
    "SetClampingMode",
    "SpaceToDepth",
    "TenCrop",
    "ToDtype",
    "ToImage",
    "ToPILImage",
    "ToPureTensor",
    "ToTensor",
    "Transform",
    "TrivialAugmentWide",
    "UniformTemporalSubsample",
    "check_type",
    "functional",
    "get_bounding_boxes",
    "get_keypoints",
    "has_all",
    "has_any",
    "query_chw",
    "query_size",
]
