"""What `accelerate` makes of open_clip's helpers. Pickles, saved pipelines and records name these classes."""

from typing import Any

import torch

from .. import functional as F
from .. import transforms as T
from ..pipeline.global_random import python_random
from ..pipeline.sample import Params, is_pil, kind_of
from .acceleration import accelerated
from .timm_steps import TimmCenterCropOrPad, TimmResizeKeepRatio
from .torchvision_lowerings import Replacement, register_step


class OpenClipResizeKeepRatio(TimmResizeKeepRatio):
    """As timm's, but the change of aspect is drawn evenly, and each side gets all of it."""

    def _stretch(self, random: Any) -> float:
        return float(random.uniform(*self.random_aspect_range))


class OpenClipRandomApply(T.RandomApply):
    """With the chance drawn from Python's generator."""

    _draws_in_python = True

    def _draw(self, inputs: list[Any]) -> Params | None:
        return {} if python_random().random() < self.p else None


class OpenClipRGB(T.RGB):
    """Only a PIL image is converted."""

    def transform(self, inpt: Any, params: Params) -> Any:
        return super().transform(inpt, params) if is_pil(inpt) else inpt


class OpenClipToTensor(T.ToTensor):
    """A tensor of integers is scaled to floats too."""

    def transform(self, inpt: Any, params: Params) -> Any:
        if issubclass(kind_of(inpt), torch.Tensor) and not inpt.dtype.is_floating_point:
            return F.to_dtype(inpt, torch.float32, scale=True)
        return super().transform(inpt, params)


def _resize(step: Any) -> OpenClipResizeKeepRatio:
    scale = step.random_scale_prob, step.random_scale_range, False
    aspect = step.random_aspect_prob, step.random_aspect_range
    return OpenClipResizeKeepRatio(step.size, step.longest, step.interpolation, *scale, *aspect)


def _sometimes(step: Any) -> OpenClipRandomApply:
    return OpenClipRandomApply([accelerated(step.transf)], step.p)


_LOWERINGS: dict[str, Replacement] = {
    "CenterCropOrPad": lambda step: TimmCenterCropOrPad(step.size, step.fill),
    "MaybeConvertMode": lambda step: OpenClipRGB() if step.mode == "RGB" else None,
    "MaybeToTensor": lambda step: OpenClipToTensor(),
    "ResizeKeepRatio": _resize,
    "_convert_to_rgb": lambda step: OpenClipRGB(),
    "color_jitter": _sometimes,
    "gray_scale": _sometimes,
}
for _name, _lowering in _LOWERINGS.items():
    register_step(f"open_clip.transform.{_name}", _lowering)
