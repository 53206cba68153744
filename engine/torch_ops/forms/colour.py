"""The forms of the primitives of tone and colour."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import hardtanh

from ....core.arithmetic import colour, moments
from ....core.arithmetic.histograms import BY_LOWER, BY_LOWER_AND_EQUAL, BY_SHARE
from ....core.arithmetic.recolouring import TINY
from ....core.dtypes import UINT8
from ...primitives.colour import GREY, HUE, SATURATION, Bits, Mix, Tone
from ..operands import as_floats, constant, first_channels, for_each, with_others_kept
from ..registry import chosen, has_no_derivative, in_torch, in_torch_for_each
from .recolouring import nearest_luma

_CLAMP_IS_HARDTANH = torch.__version__ >= "2.14"
"""Whether neither passes a gradient at its bounds. The backward pass of `hardtanh` is several times quicker."""


def luma(images: Tensor) -> Tensor:
    red, green, blue = first_channels(images, 3).split(1, 1)
    return (red * colour.LUMA[0]).add(green, alpha=colour.LUMA[1]).add(blue, alpha=colour.LUMA[2])


def _grey(images: Tensor, white: int) -> Tensor:
    return images if images.shape[1] == 1 else luma(images).trunc() if white > 1 else luma(images)


def _clipped(images: Tensor, white: int) -> Tensor:
    return hardtanh(images, 0, white) if _CLAMP_IS_HARDTANH else images.clamp(0, white)


def _blended(images: Tensor, other: Tensor, ratio: Tensor, white: int) -> Tensor:
    return _clipped((images * ratio).add_(other * (1 - ratio)), white)


def _gamma(images: Tensor, self: Tone, gamma: Any, gain: Any) -> Tensor:
    images = images * (1 / self.white) if self.white > 1 else images
    images = (images if not isinstance(gamma, Tensor) and gamma % 1 == 0 else images.clamp(min=0)).pow(gamma)
    images = images if not isinstance(gain, Tensor) and gain == 1 else (images * gain).clamp(0, 1)
    return images * (self.white + 1 - 1e-3) if self.white > 1 else images


def _stretched(images: Tensor, self: Tone, *_: Any) -> Tensor:
    low = images.nan_to_num(math.inf, math.inf, -math.inf).amin((2, 3), keepdim=True)
    high = images.nan_to_num(-math.inf, math.inf, -math.inf).amax((2, 3), keepdim=True)
    flat = low == high
    stretched = (images - low.masked_fill(flat, 0)) / ((high - low) * (1 / self.white)).masked_fill(flat, 1)
    return stretched.clamp(0, self.white)


def _equalized(images: Tensor, self: Tone, rule: int, _: Any) -> Tensor:
    levels = images.flatten(2).long()
    counts = levels.new_zeros(*levels.shape[:2], 256).scatter_add(2, levels, torch.ones_like(levels))
    running = counts.cumsum(2)
    darker = running - counts
    counted = chosen(self, "rule", rule, {BY_LOWER: darker, BY_LOWER_AND_EQUAL: running, BY_SHARE: running})
    if rule == BY_SHARE:
        above_lowest = counted - counts.gather(2, levels.amin(2, keepdim=True))
        total = above_lowest[..., -1:]
        table = (above_lowest.float() * (255 / total.clamp(min=1).float())).round().long()
    else:
        total = (darker * (counts > 0)).amax(2, keepdim=True) // 255  # the pixels to a level
        table = ((counted + total // 2) // total.clamp(min=1)).clamp(max=255)
    return levels.where(total == 0, table.gather(2, levels)).view_as(images)


def _looked_up(images: Tensor, self: Tone, *_: Any) -> Tensor:
    assert self.lookup is not None
    tables = constant(self.lookup.values.reshape(-1, 256)[: self.colours], images)
    return tables.expand(images.shape[0], -1, -1).gather(2, images.flatten(2).long()).view_as(images)


def _on_lines(images: Tensor, self: Tone, low: float, high: float) -> Tensor:
    assert self.lookup is not None
    _, gains, offsets, _ = constant(self.lookup.values, images).view(-1, 4, 1, 1).unbind(1)
    return (images * gains + offsets).clamp(low, high)


def _on_fitted_lines(images: Tensor, self: Tone, low: float, high: float) -> Tensor:
    assert self.fit is not None
    subject, rule, first, second = self.fit
    planes = {moments.EACH_CHANNEL: (2, 3), moments.ALL_CHANNELS: (1, 2, 3), moments.LUMA: (2, 3)}
    axes = chosen(self, "subject", subject, planes)
    measured = nearest_luma(images, self.white > 1) if subject == moments.LUMA else images
    centre = measured.amin(axes, keepdim=True) if rule == moments.SPAN else measured.mean(axes, keepdim=True)
    if rule == moments.ADD_MEAN:
        return (images * first + centre * second).clamp(low, high)
    if chosen(self, "rule", rule, {moments.SPAN: True, moments.STANDARDISE: False}):
        spread = measured.amax(axes, keepdim=True) - centre
    else:
        spread = measured.std(axes, correction=0, keepdim=True)
    return ((images - centre) / (spread + first).clamp(min=TINY)).clamp(low, high)


CURVES: dict[float, Callable[[Tensor, Tone, Any, Any], Tensor]] = {
    colour.BRIGHTEN: lambda x, self, factor, offset: _clipped(
        x * factor + offset if offset else x * factor, self.white
    ),
    colour.CONTRAST: lambda x, self, ratio, _: _blended(
        x, _grey(x, self.white).mean((2, 3), keepdim=True), ratio, self.white
    ),
    colour.GAMMA: _gamma,
    colour.POSTERIZE: lambda x, _, scale, top: (x * scale).floor().clamp(0, top) * (1 / scale),
    colour.SOLARIZE: lambda x, self, threshold, _: torch.where(x >= threshold, self.white - x, x),
    colour.STRETCH: _stretched,
    colour.EQUALIZE: _equalized,
    colour.LOOK_UP: _looked_up,
    colour.LINE: _on_lines,
    colour.FITTED_LINE: _on_fitted_lines,
}
_FOR_EACH_IMAGE = colour.BRIGHTEN, colour.CONTRAST, colour.SOLARIZE
"""The curves whose first parameter may differ from image to image."""


def _shared_by_tones(self: Tone) -> Hashable:
    curves = (self.curves[start : start + 3] for start in range(0, len(self.curves), 3))
    shared = (curve[::2] if curve[0] in _FOR_EACH_IMAGE else curve for curve in curves)
    return self.colours, self.white, self.lookup, self.fit, *shared


@in_torch_for_each(Tone, _shared_by_tones)
def _tone(each: Sequence[Tone], images: Tensor) -> Tensor:
    self = each[0]
    changed = first_channels(images, self.colours)
    for start in range(0, len(self.curves), 3):
        kind, first, second = self.curves[start : start + 3]
        curve, changed = chosen(self, "curve", kind, CURVES), as_floats(changed)
        given = for_each([one.curves[start + 1] for one in each], changed) if kind in _FOR_EACH_IMAGE else first
        changed = curve(changed, self, given, second)
        changed = (changed.clamp(0, 255) if self.dtype is UINT8 else changed).to(images.dtype)
    return with_others_kept(changed, images)


has_no_derivative(Tone, lambda self: "equalize" if self.curves[0] == colour.EQUALIZE else None)


@in_torch(Bits)
def _bits(self: Bits, images: Tensor) -> Tensor:
    samples = first_channels(images, self.colours).long()
    changed = torch.where(samples >= self.threshold, samples ^ self.flipped, samples) & self.kept
    return with_others_kept(changed.to(images.dtype), images)


def _marks_of_highest(red: Tensor, green: Tensor) -> tuple[Tensor, Tensor]:
    """For samples less the blue one: 1 where red is the first of the highest, and the same for green."""
    reddish = (red >= green.clamp(min=0)).to(red.dtype)
    return reddish, (1 - reddish).mul_(green >= 0)


def hue_turned(images: Tensor, turn: Tensor, white: int) -> Tensor:
    """Hues are in sixths of the circle. Each channel falls from the highest sample to the lowest, and rises again.

    The result is linear in the samples, piece by piece. So the pieces are found without derivatives, which is quicker.
    """
    red, green, blue = images.split(1, 1)
    red, green = red - blue, green - blue
    reddish, greenish = _marks_of_highest(red.detach(), green.detach())
    least_red, least_green = _marks_of_highest(-red.detach(), -green.detach())
    bluish = (1 - reddish).sub_(greenish)
    high = (red * reddish).add_(green * greenish).add_(blue)
    spread = (red * (reddish - least_red)).add_(green * (greenish - least_green))
    rise = (red * (bluish - greenish)).add_(green * (reddish - bluish))
    share = rise.detach() / (spread.detach() + 1e-30)
    hue = share.add(greenish, alpha=2).add_(bluish, alpha=4)
    away = hue + (6 * turn - constant([0, 2, 4], images).view(3, 1, 1))  # from each channel's own hue
    away = away.sub_((away.detach() * (1 / 6)).round_(), alpha=6)  # the short way round
    fall = _clipped(away.abs().sub_(1), 1)
    slope = fall.detach().frac().ceil_().mul_(away.detach().sign())
    turned = (spread * (slope * share).sub_(fall)).add_(high).sub_(rise * slope)
    if white > 1:
        return turned * (colour.TO_LEVELS * colour.TO_UNIT)
    return torch.lerp(turned, _clipped(turned, 1), fall.detach().ceil())  # all but the highest are clipped


_MIXES: dict[int, Callable[[Tensor, Tensor, int], Tensor]] = {
    GREY: lambda x, *_: luma(x).repeat(1, 3, 1, 1),
    SATURATION: lambda x, ratio, white: _blended(x, _grey(x, white), ratio, white),
    HUE: hue_turned,
}


@in_torch_for_each(Mix, lambda self: (self.kind, self.white))
def _mix(each: Sequence[Mix], images: Tensor) -> Tensor:
    self, colours = each[0], as_floats(first_channels(images, 3))
    mixed = chosen(self, "kind", self.kind, _MIXES)(
        colours, for_each([one.amount for one in each], colours), self.white
    )
    return with_others_kept(mixed.to(images.dtype), images)
