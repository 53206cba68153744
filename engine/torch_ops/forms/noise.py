"""The forms of the primitives that make their own noise. It does not depend on the pixels, so the kernels make it."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ....core.addresses import Constants
from ....core.arithmetic import noise
from ....core.containers import open_array
from ....core.pixels import Pixels
from ...primitives.noise import Cover, Noise
from ..operands import as_floats, first_channels, operand, samples, with_others_kept
from ..registry import chosen, has_no_derivative, in_torch

_NEUTRAL = {noise.ADD_NORMAL: 0, noise.MULTIPLY_UNIFORM: 1}


def _plain(self: Pixels, channels: int, value: int, dtype: Any) -> Pixels:
    return open_array(np.full((channels, int(self.height), int(self.width)), value, dtype), "CHW")


@in_torch(Noise)
def _noise(self: Noise, images: Tensor) -> Tensor:
    plain = _plain(self, self.stream.colours, chosen(self, "kind", self.kind, _NEUTRAL), np.float32)
    field = operand(Noise(plain, self.stream, self.kind, self.whole, self.amounts, (-math.inf, math.inf)), images)
    colours = as_floats(first_channels(images, self.stream.colours))
    changed = colours + field if self.kind == noise.ADD_NORMAL else colours * field
    return with_others_kept(changed.clamp(*self.bounds).to(images.dtype), images)


has_no_derivative(Noise, lambda self: "ISONoise" if self.kind == noise.SENSOR else None)


@in_torch(Cover)
def _cover(self: Cover, images: Tensor) -> Tensor:
    def on_zeros(dtype: Any, filling: int, fill: Constants) -> Tensor:
        holes, zeros = (self.hole_count, self.holes), _plain(self, self.channels, 0, dtype)
        return operand(Cover(zeros, self.stream, holes, self.threshold, self.covered, filling, fill), images)

    hit = on_zeros(np.uint8, noise.GIVEN_FILL, Constants(np.ones(self.channels, np.uint8))) != 0
    if self.filling == noise.GIVEN_FILL:
        return torch.where(hit, samples(self.fill, images).view(-1, 1, 1), images)
    return torch.where(hit, on_zeros(self.dtype.numpy, self.filling, self.fill), images)
