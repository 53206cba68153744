"""Other people's worlds: torchvision and timm pipelines, ONNX, and files."""

from . import moved, open_clip_steps, timm_lowerings, torchvision_lowerings  # noqa: F401  (they fill the registries)
from .export.model import to_onnx
from .image_files import open_image
from .loaders.conversion import accelerate
from .loaders.explaining import explain
from .onnx_reading import from_onnx
from .pixel_cache import PixelCache
from .saving import load, save

__all__ = ["PixelCache", "accelerate", "explain", "from_onnx", "load", "open_image", "save", "to_onnx"]
