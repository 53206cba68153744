"""The copies of boxes and keypoints that a mirroring border shows."""

import numpy as np

from ..core.boxes import Canvas
from ..core.roles import BOXES
from .coordinates import ANGLE


def _mirrored(table: np.ndarray, role: str, axis: int, side: int, tile: int) -> np.ndarray:
    """The rows as they appear that many images further along x (axis 0) or y (axis 1)."""
    table, columns = table.copy(), [axis, axis + 2] if role is BOXES else [axis]
    if tile % 2:
        table[:, columns] = side - table[:, columns[::-1]]
        if role is not BOXES:
            table[:, ANGLE] *= -1
    table[:, columns] += tile * side
    return table


def reflected(table: np.ndarray, role: str, size: Canvas, padding: tuple[int, int, int, int]) -> np.ndarray:
    """The rows for each mirror image that reaches into the padding (top, bottom, left, right), and for the image.

    Images come row by row, and positions still count from the corner of the real one.
    """
    (height, width), (top, bottom, left, right) = size, padding
    across = [_mirrored(table, role, 0, width, tile) for tile in range(-left // width, 1 - (-right // width))]
    row = np.concatenate(across)
    return np.concatenate([_mirrored(row, role, 1, height, i) for i in range(-top // height, 1 - (-bottom // height))])
