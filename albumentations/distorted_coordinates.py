"""Boxes and keypoints under a distortion. As in albumentations, they go to the pixels that show them.

Each function takes a table, and the x and y in the source that each pixel shows. It changes the table in place, and
tells for each row whether any pixel shows it.
"""

import numpy as np

from ..core.boxes import Canvas

Places = tuple[np.ndarray, np.ndarray]


def _last_pixel(size: Canvas) -> np.ndarray:
    return np.array(size[::-1]) - 1


def move_boxes(table: np.ndarray, places: Places, size: Canvas) -> np.ndarray:
    """A box ends at the last pixel that shows it, not after it."""
    (x, y), shown = map(np.rint, places), np.zeros(len(table), bool)
    for row, (left, top, right, bottom) in enumerate(
        table[:, :4].round().clip(0, np.tile(_last_pixel(size), 2)).tolist()
    ):
        inside = ((x >= left) & (x <= right)) & ((y >= top) & (y <= bottom))
        columns, rows = np.flatnonzero(inside.any(0)), np.flatnonzero(inside.any(1))
        if len(rows):
            table[row, :4], shown[row] = (columns[0], rows[0], columns[-1], rows[-1]), True
    return shown


def move_keypoints_by_mask(table: np.ndarray, places: Places, size: Canvas) -> np.ndarray:
    """A keypoint goes to the first pixel that shows it or one of its four neighbours."""
    (height, width), (x, y), shown = size, map(np.rint, places), np.zeros(len(table), bool)
    x, y = (np.where((each >= 0) & (each < side), each, -9) for each, side in ((x, width), (y, height)))
    lowest, highest = y.min(1, initial=height), y.max(1, initial=-1)
    x, y = np.broadcast_arrays(x, y)
    for row, (left, top) in enumerate(table[:, :2].round().tolist()):
        lines = np.flatnonzero((lowest <= top + 1) & (highest >= top - 1))
        hits = np.argwhere(abs(x[lines] - left) + abs(y[lines] - top) <= 1)
        if len(hits) and 0 <= left < width and 0 <= top < height:
            table[row, :2], shown[row] = (hits[0, 1], lines[hits[0, 0]]), True
    return shown


def move_keypoints_directly(table: np.ndarray, places: Places, size: Canvas) -> np.ndarray:
    """A keypoint goes to one of the pixels whose blend it is a part of."""
    (x, y), shown = np.broadcast_arrays(*places), np.zeros(len(table), bool)
    inside, columns, rows = (x >= 0) & (x < size[1]) & (y >= 0) & (y < size[0]), np.floor(x), np.floor(y)
    for row, (left, top) in enumerate(np.trunc(table[:, :2].clip(0, _last_pixel(size))).tolist()):
        blends = inside & (abs(columns + 0.5 - left) < 1) & (abs(rows + 0.5 - top) < 1)
        best = 0, 0
        for line, column in np.argwhere(blends).tolist():
            distance = abs(left - x[line, column]) + abs(top - y[line, column])
            if best[0] == 0 or distance < abs(left - best[0]) + abs(top - best[1]):  # albumentations' choice
                table[row, :2] = best = column, line
                shown[row] = True
    return shown
