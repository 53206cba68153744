"""`ToTensorV2`, under the name of albumentations' module for it."""

import sys
from typing import Any

import torch

from ..core import arguments
from ..core.containers import tensor_container
from ..core.mask_container import MaskContainer
from ..core.roles import MASK, RASTERS
from ..engine.tagged import TaggedArray
from ..functional.conversion import as_tensor
from ..pipeline.overrides import Untouched
from ..pipeline.sample import Params
from .base import IMAGE_HOOKS, BasicTransform

__all__ = ["ToTensorV2"]


class ToTensorV2(BasicTransform):
    """Images become CHW tensors of the same values. Masks become tensors too, and with `transpose_mask` CHW ones.

    >>> A.ToTensorV2()(image=np.zeros((4, 6, 3), np.uint8))["image"].shape
    torch.Size([3, 4, 6])
    """

    keeps_geometry = True
    _roles = RASTERS
    _lazy = Untouched(*IMAGE_HOOKS, "apply_to_mask", "apply_to_masks")

    def __init__(self, transpose_mask: bool = False, p: float = 1.0) -> None:
        super().__init__(p)
        self.transpose_mask = arguments.flag("transpose_mask", transpose_mask)

    def _change(self, inpt: Any, params: Params) -> Any:
        container = inpt.container
        if container.role is not MASK:
            return inpt if container.tensors else as_tensor(inpt, torch.Tensor)
        letters = inpt.layout.replace("HWC", "CHW") if self.transpose_mask else inpt.layout
        inner = tensor_container(torch.Tensor, len(letters), letters)
        if letters != inpt.layout:  # such a mask is never traced, so its mark is at hand
            return TaggedArray(inpt.pixels, MaskContainer(inner, container.like._replace(layout=letters)))
        return inpt if container.tensors else TaggedArray(inpt.pixels, container.around(inner))

    @property
    def targets(self) -> dict[str, Any]:
        return super().targets | {"mask": self.apply_to_mask, "masks": self.apply_to_masks}

    def apply_to_mask(self, mask: Any, *args: Any, **params: Any) -> Any:
        """Convert one mask."""
        return self._by_own_change("mask", mask, params)

    def apply_to_masks(self, masks: Any, *args: Any, **params: Any) -> Any:
        """Convert a stack of masks."""
        return torch.stack([self.apply_to_mask(mask, **params) for mask in masks])


# albumentations defines the class in `albumentations.pytorch.transforms`, and many programs import that.
transforms = sys.modules[f"{__name__}.transforms"] = sys.modules[__name__]
