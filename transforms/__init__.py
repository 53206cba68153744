"""Transform classes with the names, arguments and random draws of `torchvision.transforms.v2`."""

from .. import functional
from ..core.interpolation import InterpolationMode
from .base import Transform
from .branching import MultiView, RandomApply, RandomChoice, RandomOrder
from .containers import Compose, Identity, Lambda
from .conversion import PILToTensor, ToImage, ToPILImage, ToPureTensor, ToTensor
from .filters import GaussianBlur
from .resizing import RandomResizedCrop, Resize
from .sample import check_type, has_all, has_any, query_chw, query_size
from .values import ConvertImageDtype, Normalize, ToDtype
from .windows import CenterCrop, Pad, RandomCrop, RandomHorizontalFlip, RandomVerticalFlip

__all__ = [
    "CenterCrop",
    "Compose",
    "ConvertImageDtype",
    "GaussianBlur",
    "Identity",
    "InterpolationMode",
    "Lambda",
    "MultiView",
    "Normalize",
    "PILToTensor",
    "Pad",
    "RandomApply",
    "RandomChoice",
    "RandomCrop",
    "RandomHorizontalFlip",
    "RandomOrder",
    "RandomResizedCrop",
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
