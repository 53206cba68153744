"""Other people's worlds: torchvision and timm pipelines, and files."""

from . import timm_lowerings, torchvision_lowerings  # noqa: F401  (they fill the registry)
from .acceleration import accelerate
from .saving import load, save

__all__ = ["accelerate", "load", "save"]
