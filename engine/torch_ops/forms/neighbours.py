"""The forms of convolution and the median. CLAHE has none."""

import numpy as np
from torch import Tensor

from ....core.arithmetic.borders import EDGE, REFLECT
from ....core.dtypes import UINT8
from ...primitives.clahe import Clahe
from ...primitives.colour_spaces import ConvertColours
from ...primitives.stencils import Convolve, Median
from ..operands import as_floats, as_levels
from ..registry import has_no_derivative, in_torch
from .moves import padded
from .stencils import convolved


@in_torch(Convolve)
def _convolve(self: Convolve, images: Tensor) -> Tensor:
    kernel = np.zeros((2 * self.radius + 1,) * 2)
    np.add.at(kernel, tuple(self.offsets.values.reshape(-1, 2).T + self.radius), self.weights.values)
    result = convolved(padded(self, as_floats(images), self.radius, self.radius, REFLECT), kernel, self.channels)
    return as_levels(result) if self.dtype is UINT8 else result


@in_torch(Median)
def _median(self: Median, images: Tensor) -> Tensor:
    size, samples = 2 * self.radius + 1, images if self.dtype.is_float else images.long()
    squares = padded(self, samples, self.radius, self.radius, EDGE).unfold(2, size, 1).unfold(3, size, 1).flatten(4)
    return squares.sort(4).values[..., size * size // 2].to(images.dtype)


has_no_derivative(Clahe, "clahe")
has_no_derivative(ConvertColours, "clahe, or equalizing the luma,")
