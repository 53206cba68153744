"""Transform classes with the names, arguments and random draws of `torchvision.transforms.v2`."""

from .. import functional
from ..core.interpolation import InterpolationMode
from .base import Transform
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
    RandomSolarize,
)
from .containers import Compose, Identity, Lambda
from .conversion import PILToTensor, ToImage, ToPILImage, ToPureTensor, ToTensor
from .filters import GaussianBlur
from .resizing import RandomResizedCrop, Resize
from .sample import check_type, has_all, has_any, query_chw, query_size
from .values import ConvertImageDtype, Normalize, ToDtype
from .warps import ElasticTransform, RandomAffine, RandomPerspective, RandomRotation
from .windows import CenterCrop, Pad, RandomCrop, RandomHorizontalFlip, RandomVerticalFlip

__all__ = [
    "RGB",
    "CenterCrop",
    "ColorJitter",
    "Compose",
    "ConvertImageDtype",
    "ElasticTransform",
    "GaussianBlur",
    "Grayscale",
    "Identity",
    "InterpolationMode",
    "Lambda",
    "MultiView",
    "Normalize",
    "PILToTensor",
    "Pad",
    "RandomAffine",
    "RandomApply",
    "RandomAutocontrast",
    "RandomChannelPermutation",
    "RandomChoice",
    "RandomCrop",
    "RandomEqualize",
    "RandomGrayscale",
    "RandomHorizontalFlip",
    "RandomInvert",
    "RandomOrder",
    "RandomPerspective",
    "RandomPhotometricDistort",
    "RandomPosterize",
    "RandomResizedCrop",
    "RandomRotation",
    "RandomSolarize",
    "RandomVerticalFlip",
    "Resize",
    "ToDtype",
    "ToImage",
    "ToPILImage",
    "ToPureTensor",
    "ToTensor",
    "Transform",
    "check_type",
    "functional",
    "has_all",
    "has_any",
    "query_chw",
    "query_size",
]
