"""The forms of the primitives that change values, or combine two images."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ....core.arithmetic import elementwise
from ....core.arithmetic.values import NONZERO, ROUND, TRUNCATE
from ...primitives.combine import AddNoise, WeightedSum
from ...primitives.elementwise import Elementwise
from ...primitives.gathering import Gather
from ...primitives.pointwise import UserFunction
from ...primitives.values import Cast, Scale, Shift
from ..operands import beside, constant, first_channels, operand, with_others_kept
from ..registry import chosen, has_no_derivative, in_torch

_RULES: dict[int, Callable[[Tensor], Tensor]] = {
    TRUNCATE: lambda x: x,
    ROUND: lambda x: x.round() if x.is_floating_point() else x,
    NONZERO: lambda x: x != 0,
}
_OPERATIONS: dict[int, Callable[[Tensor, Tensor], Tensor]] = {
    elementwise.ADD: torch.add,
    elementwise.SUBTRACT: torch.sub,
    elementwise.MULTIPLY: torch.mul,
    elementwise.DIVIDE: lambda x, y: x.div(y, rounding_mode=None if x.is_floating_point() else "trunc"),
    elementwise.AT_LEAST: lambda x, y: y.where(x < y, x),
    elementwise.AT_MOST: lambda x, y: y.where(x > y, x),
    elementwise.DISTANCE: lambda x, y: (x - y).abs(),
}


@in_torch(Cast)
def _cast(self: Cast, images: Tensor) -> Tensor:
    dtype, rule = self.dtype, chosen(self, "rule", self.rule, _RULES)
    if dtype.is_float and self.rule != NONZERO:
        return images.to(dtype.torch)
    images = rule(images)
    if not images.is_floating_point():
        return images.to(dtype.torch)
    highest = np.dtype(self.source.dtype.name).type(dtype.white)
    if int(highest) == dtype.white:
        return images.nan_to_num().clamp(dtype.lowest, dtype.white).to(dtype.torch)
    below = images.nan_to_num().clamp(float(dtype.lowest), float(np.nextafter(highest, highest * 0))).to(dtype.torch)
    return constant(dtype.array([dtype.white]), below).where(images >= float(highest), below)


@in_torch(Shift)
def _shift(self: Shift, images: Tensor) -> Tensor:
    if self.bits > 0:
        return (images.long() << self.bits).to(images.dtype)
    shifted = images.long() >> -self.bits
    return (shifted if self.dtype.lowest or not self.bits else shifted & (1 << 64 + self.bits) - 1).to(images.dtype)


@in_torch(Scale)
def _scale(self: Scale, images: Tensor) -> Tensor:
    if self.normalization is None:
        return images * self.gains[0] if self.gains[1] == 1 else images * self.gains[0] * self.gains[1]
    mean, inverse_std = self.normalization.values.reshape(-1, 2)[: self.channels].astype(np.float64).T[..., None, None]
    gain = inverse_std * self.gains[0] * self.gains[1]
    return (images * constant(gain, images)).sub_(constant(mean * inverse_std, images))


@in_torch(Elementwise)
def _elementwise(self: Elementwise, images: Tensor) -> Tensor:
    operation, second = chosen(self, "operation", self.operation, _OPERATIONS), operand(self.second, images)
    return operation(second, images) if self.swapped else operation(images, second)


@in_torch(WeightedSum)
def _weighted_sum(self: WeightedSum, images: Tensor) -> Tensor:
    first, second = constant(self.weights.values.T[..., None, None, None], images)
    return images * first + operand(self.second, images).to(images.dtype) * second


@in_torch(AddNoise)
def _add_noise(self: AddNoise, images: Tensor) -> Tensor:
    colours, mean, sigma, whole_steps, low, high = self.fields
    change = first_channels(operand(self.noise, images), colours) * beside(sigma, images) + beside(mean, images)
    noisy = first_channels(images, colours) + (change.trunc() if whole_steps else change)
    noisy = noisy if (low, high) == (-math.inf, math.inf) else noisy.clamp(low, high)
    return with_others_kept(noisy.to(images.dtype), images)


has_no_derivative(UserFunction, lambda self: f"pointwise({self.function.__name__})")
has_no_derivative(Gather, "an ONNX graph")
