"""The forms of the primitive that shifts HSV or makes grey."""

from collections.abc import Callable

import torch
from torch import Tensor

from ....core.arithmetic import recolouring
from ....core.dtypes import UINT8
from ...primitives.recolouring import Recolour
from ..operands import as_floats, constant, first_channels, with_others_kept
from ..registry import chosen, in_torch


def nearest_luma(images: Tensor, whole: bool) -> Tensor:
    grey = (images * constant(recolouring.LUMA_SHARES, images).view(3, 1, 1)).sum(1, keepdim=True)
    return (grey + 0.5).floor() if whole else grey


def _ratio(dividend: Tensor, divisor: Tensor, scale: int, whole: bool) -> Tensor:
    divisor = divisor.masked_fill(divisor <= 0, 1)
    if whole:
        return (dividend * (torch.full_like(divisor, 4096 * scale) / divisor).round() / 4096 + 0.5).floor()
    return dividend * scale / divisor


def _shifted(levels: Tensor, gain: float, shift: float, whole: bool) -> Tensor:
    return (((levels * gain).floor() if whole else levels * gain) + shift).clamp(0, 255)


def _hsv_shifted(images: Tensor, numbers: tuple[float, ...], whole: bool) -> Tensor:
    (red, green, blue), high = images.split(1, 1), images.amax(1, keepdim=True)
    spread = high - images.amin(1, keepdim=True)
    rise = (green - blue).where(red == high, (blue - red + 2 * spread).where(green == high, red - green + 4 * spread))
    hue, saturation = _ratio(rise, spread, 30, whole) + numbers[0], _ratio(spread, high, 255, whole)
    saturation = _shifted(saturation, numbers[1], numbers[2], whole).masked_fill(saturation == 0, 0)
    # How far each channel's own hue is, less the sixth in which that channel is the highest.
    fall = (((hue + constant([90, 30, 150], images).view(3, 1, 1)).remainder(180) - 90).abs() - 30).clamp(0, 30)
    return _shifted(high, numbers[3], numbers[4], whole) * (7650 - saturation * fall) / 7650


_GREYS: dict[int, Callable[[Tensor, bool], Tensor]] = {
    recolouring.NEAREST_LUMA: nearest_luma,
    recolouring.AVERAGE: lambda x, _: x.mean(1, keepdim=True),
    recolouring.HIGHEST: lambda x, _: x.amax(1, keepdim=True),
    recolouring.MIDRANGE: lambda x, _: (x.amin(1, keepdim=True) + x.amax(1, keepdim=True)) / 2,
}


@in_torch(Recolour)
def _recolour(self: Recolour, images: Tensor) -> Tensor:
    colours, whole = as_floats(first_channels(images, self.colours)), self.dtype is UINT8
    if self.kind == recolouring.SHIFT_HSV:
        return with_others_kept(_hsv_shifted(colours, self.numbers, whole).to(images.dtype), images)
    (share, grey_share, white), grey = self.numbers, chosen(self, "kind", self.kind, _GREYS)(colours, whole)
    if share == 0:
        changed = grey.repeat(1, self.colours, 1, 1)
    else:
        changed = (colours * share + grey * grey_share).clamp(0, white)
        changed = changed.round() if whole else changed
    return with_others_kept(changed.to(images.dtype), images)
