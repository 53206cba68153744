"""The forms of convolution and the median. CLAHE has none."""

import numpy as np
import torch
from torch import Tensor

from ....core.arithmetic.borders import EDGE, REFLECT
from ....core.dtypes import UINT8
from ...primitives.clahe import Clahe
from ...primitives.colour_spaces import ConvertColours
from ...primitives.stencils import Convolve, Median
from ..operands import as_floats, as_levels
from ..registry import has_no_derivative, in_torch
from .moves import picker
from .stencils import convolved


def _padded(self: Convolve | Median, images: Tensor, border: int) -> Tensor:
    """Unlike torch's padding, this may be wider than the image."""
    rows, columns = (torch.arange(-self.radius, side + self.radius, device=images.device) for side in images.shape[2:])
    return picker(self, images, border)(rows.view(1, 1, -1, 1), columns.view(1, 1, 1, -1))


@in_torch(Convolve)
def _convolve(self: Convolve, images: Tensor) -> Tensor:
    kernel = np.zeros((2 * self.radius + 1,) * 2)
    np.add.at(kernel, tuple(self.offsets.values.reshape(-1, 2).T + self.radius), self.weights.values)
    result = convolved(_padded(self, as_floats(images), REFLECT), kernel, self.channels)
    return as_levels(result) if self.dtype is UINT8 else result


@in_torch(Median)
def _median(self: Median, images: Tensor) -> Tensor:
    size, padded = 2 * self.radius + 1, _padded(self, images if self.dtype.is_float else images.long(), EDGE)
    squares = padded.unfold(2, size, 1).unfold(3, size, 1).flatten(4)
    return squares.sort(4).values[..., size * size // 2].to(images.dtype)


has_no_derivative(Clahe, "clahe")
has_no_derivative(ConvertColours, "clahe, or equalizing the luma,")
