"""sRGB levels to and from 8-bit Lab and YCrCb, on int32.

The fixed point is that of OpenCV's conversions, as equalising makes many levels of a difference of one. The curves of
sRGB and Lab are tables, which the kernels look up between these formulas.
"""

import numpy as np

from . import Number, convert, formula, where

TO_LAB, FROM_LAB, TO_YCRCB, FROM_YCRCB = range(4)
LINEAR_WHITE, LINEAR_STEPS = 2040, 4096
"""Linear light counts up to the first on the way to Lab, and stays below the second on the way back."""
ROOT_COUNT = 2048
LUMINANCES, LUMINANCE_ROOTS, CUBE_ROOTS, GAMMAS = 256, 512, 768, 768 + ROOT_COUNT
"""Where the tables begin, in uint16. The first gives each level's linear light. The last is of bytes."""


@formula
def xyz_of_linear(red: Number, green: Number, blue: Number) -> tuple[Number, Number, Number]:
    """Relative to the white of D65. The weights are in 4096ths, and those of each result add up to one."""
    x = 1777 * red + 1541 * green + 778 * blue + 2048 >> 12
    y = 871 * red + 2929 * green + 296 * blue + 2048 >> 12
    return x, y, 73 * red + 448 * green + 3575 * blue + 2048 >> 12


@formula
def lab_of_roots(x: Number, y: Number, z: Number) -> tuple[Number, Number, Number]:
    """From cube roots in 32768ths. L is scaled by 2.55, and a and b have 128 added."""
    middle = 257 << 14
    return 296 * y - 1320550 >> 15, 500 * (x - y) + middle >> 15, 200 * (y - z) + middle >> 15


@formula
def cubed(root: Number) -> Number:
    """Undoes Lab's cube root, which is a line of slope 841 / 108 near black. In 16384ths."""
    line = convert(convert(root, np.float32) * 0.1284186, np.int32) - 290
    return where(root <= 3390, line, (root * root >> 14) * root >> 14)


@formula
def linear_step(total: Number) -> Number:
    return min(max(total + 8192 >> 14, 0), LINEAR_STEPS - 1)


@formula
def linear_of_lab(y: Number, root: Number, a: Number, b: Number) -> tuple[Number, Number, Number]:
    """The luminance and its cube root are from the tables of L, in 16384ths."""
    x = cubed(root + (268435 * a + 128 >> 13) - 4194)  # (a - 128) / 500, in 16384ths
    z = cubed(root - (41943 * b + 16 >> 9) + 10484)  # (b - 128) / 200
    red, green = linear_step(12615 * x - 6296 * y - 2223 * z), linear_step(7684 * y - 3773 * x + 185 * z)
    return red, green, linear_step(217 * x - 836 * y + 4715 * z)


@formula
def ycrcb_of(red: Number, green: Number, blue: Number) -> tuple[Number, Number, Number]:
    """The weights of BT.601, in 16384ths. The results may lie beyond the levels."""
    luma, middle = 4899 * red + 9617 * green + 1868 * blue + 8192 >> 14, 257 << 13
    return luma, 11682 * (red - luma) + middle >> 14, 9241 * (blue - luma) + middle >> 14


@formula
def rgb_of_ycrcb(luma: Number, redness: Number, blueness: Number) -> tuple[Number, Number, Number]:
    cr, cb = redness - 128, blueness - 128
    green = luma + (8192 - 5636 * cb - 11698 * cr >> 14)
    return luma + (22987 * cr + 8192 >> 14), green, luma + (29049 * cb + 8192 >> 14)
