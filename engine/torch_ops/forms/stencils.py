"""The forms of blur and sharpness."""

import numpy as np
from torch import Tensor
from torch.nn.functional import conv2d, pad

from ....core.arithmetic.borders import REFLECT
from ....core.dtypes import UINT8
from ...primitives.stencils import Blur, Sharpen
from ..operands import as_floats, as_levels, constant, first_channels, with_others_kept
from ..registry import in_torch
from .moves import padded


def convolved(images: Tensor, kernel: np.ndarray | Tensor, channels: int) -> Tensor:
    """Each channel by itself, where the whole kernel lies on the image."""
    weights = kernel if isinstance(kernel, Tensor) else constant(kernel, images)
    return conv2d(images, weights.repeat(channels, 1, 1, 1), groups=channels)


def _mirrored(self: Blur, images: Tensor, rows: int, columns: int) -> Tensor:
    if rows < self.height and columns < self.width:  # torch mirrors only once
        return pad(images, [columns, columns, rows, rows], "reflect")
    return padded(self, images, rows, columns, REFLECT)


@in_torch(Blur)
def _blur(self: Blur, images: Tensor) -> Tensor:
    down, across = (weights.values.astype(np.float64) for weights in (self.y_weights, self.x_weights))
    images = _mirrored(self, as_floats(images), len(down) - 1, len(across) - 1)
    for half, shape in (across, (1, -1)), (down, (-1, 1)):
        half[1:] /= 2 if self.dtype is UINT8 else 1  # those weigh a pair of pixels each
        kernel = np.concatenate([half[:0:-1], half])
        images = convolved(images, (kernel / kernel.sum()).reshape(shape), self.channels)
    return as_levels(images) if self.dtype is UINT8 else images


@in_torch(Sharpen)
def _sharpen(self: Sharpen, images: Tensor) -> Tensor:
    colours = as_floats(first_channels(images, self.colours))
    smooth = convolved(colours, np.array([[1, 1, 1], [1, 5, 1], [1, 1, 1]]) / 13, self.colours)
    change = (smooth.round() if self.given.is_integer else smooth) - colours[:, :, 1:-1, 1:-1]
    sharpened = colours.add(pad(change, [1] * 4), alpha=self.smoothing).clamp(0, self.given.white)
    return with_others_kept(sharpened.to(images.dtype), images)
