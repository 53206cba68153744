"""Transforms that prepare the input of a vision transformer."""

from collections.abc import Sequence
from typing import Any

from .. import functional as F
from ..core import arguments
from ..core.interpolation import Interpolation, stored_interpolation
from ..core.roles import GEOMETRY
from ..functional.patches import checked_budget, checked_patches
from ..pipeline.base import Transform
from ..pipeline.sample import Params


class Patchify(Transform):
    """Turn each image into a matrix with a row for each patch: see `functional.patchify`. Annotations stay as they are.

    >>> T.Patchify(14, merge_size=2, temporal_patch_size=2)(torch.zeros(3, 28, 56)).shape
    torch.Size([8, 1176])
    """

    __module__ = "pixmill.transforms"

    def __init__(
        self,
        patch_size: int | Sequence[int],
        merge_size: int = 1,
        temporal_patch_size: int = 1,
        video: bool = False,
        channels_last: bool = False,
    ) -> None:
        super().__init__()
        checked = checked_patches(patch_size, merge_size, temporal_patch_size)
        self.patch_size, self.merge_size, self.temporal_patch_size = checked
        self.video, self.channels_last = arguments.flag("video", video), arguments.flag("channels_last", channels_last)

    def transform(self, inpt: Any, params: Params) -> Any:
        depth = self.temporal_patch_size
        return F.patchify(inpt, self.patch_size, self.merge_size, depth, self.video, self.channels_last)


class ResizeToBudget(Transform):
    """Resize to sides that are multiples of `multiple`, within a budget of pixels: see `functional.resize_to_budget`.

    >>> T.ResizeToBudget(28, max_pixels=1024 * 1024)(PIL.Image.new("RGB", (500, 375))).size
    (504, 364)
    """

    __module__ = "pixmill.transforms"
    _roles = GEOMETRY

    def __init__(
        self,
        multiple: int,
        max_pixels: int,
        min_pixels: int = 0,
        interpolation: Interpolation = "bilinear",
        antialias: bool | None = True,
    ) -> None:
        super().__init__()
        arguments.flag("antialias", antialias)
        self.multiple, self.max_pixels, self.min_pixels = checked_budget(multiple, max_pixels, min_pixels)
        self.interpolation, self.antialias = stored_interpolation(interpolation), antialias

    def transform(self, inpt: Any, params: Params) -> Any:
        budget = self.multiple, self.max_pixels, self.min_pixels
        return F.resize_to_budget(inpt, *budget, self.interpolation, self.antialias)
