"""Pictures of images, samples and pipelines, for people to look at."""

from .previewing import preview
from .showing import show

__all__ = ["preview", "show"]
