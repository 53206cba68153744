"""The primitive that takes sRGB levels to and from Lab and YCrCb."""

import functools
from typing import Any

import numpy as np
import torch

from ...core.addresses import Constants
from ...core.arithmetic.colour_spaces import FROM_LAB, LINEAR_STEPS, LINEAR_WHITE, ROOT_COUNT, TO_LAB
from ...core.pixels import Pixels
from ...cpu_kernels.colour_spaces import convert_ycrcb, from_lab, to_lab
from ...cpu_kernels.lookups import laid_out
from .primitive import Primitive, lowers_pointwise

_DARK = 216 / 24389
"""Below this share of white's light, Lab has a line in place of the cube root."""


class ConvertColours(Primitive):
    """The first three channels of uint8, converted as `kind` says. The others are passed on."""

    __slots__ = ("kind",)
    by_rows = True

    def __init__(self, source: Pixels, kind: int) -> None:
        super().__init__(source)
        self.kind = kind


@functools.cache  # never evicted, as programs hold only the address
def lab_tables(on_gpu: bool) -> Constants:
    """The curves of sRGB and Lab, laid out as `core.arithmetic.colour_spaces` says."""
    level = np.arange(256) / 255
    linear = np.rint(LINEAR_WHITE * np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4))
    light = np.arange(ROOT_COUNT) / LINEAR_WHITE
    roots = np.rint(32768 * np.where(light < _DARK, light * 841 / 108 + 4 / 29, np.cbrt(light)))
    roots[[49, 628]] = 9454, 22126  # all but ties, which OpenCV's float32 rounds the other way
    root = (100 * level + 16) / 116
    luminance = np.where(root**3 < _DARK, (root - 4 / 29) * 108 / 841, root**3)
    light = np.arange(LINEAR_STEPS) / LINEAR_STEPS
    gammas = np.rint(255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055))
    words = linear, np.rint(16384 * luminance), np.rint(16384 * root), roots
    tables = *(each.astype(np.uint16) for each in words), gammas.astype(np.uint8)
    content = np.concatenate([each.view(np.uint8) if on_gpu else laid_out(each) for each in tables])
    aligned = torch.empty(len(content), dtype=torch.uint8, device="cpu").numpy()  # at a cache line, unlike NumPy's
    aligned[:] = content
    return Constants(aligned)


@lowers_pointwise(ConvertColours)
def _convert_colours(self: ConvertColours) -> tuple[Any, ...]:
    kernel = {TO_LAB: to_lab, FROM_LAB: from_lab}.get(self.kind, convert_ycrcb)
    return kernel[()], self.kind, lab_tables(False).address
