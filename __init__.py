"""torchvision's image transforms, fused and vectorised, for PIL images, torch tensors and NumPy arrays."""

from . import functional, transforms
from .core.annotations import Boxes, KeyPoints, Mask
from .core.tensor_image import Image
from .engine.border import adjust_input
from .interop import accelerate, load, save
from .transforms.explain import explain

__all__ = [
    "Boxes",
    "Image",
    "KeyPoints",
    "Mask",
    "accelerate",
    "adjust_input",
    "explain",
    "functional",
    "load",
    "save",
    "transforms",
]
