"""The arithmetic of rotated boxes. Angles are in degrees, anticlockwise; corners go clockwise, and y points down.

A point or a direction is a complex number x + iy here.
"""

import numpy as np


def _points(corners: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(corners, np.float64).view(np.complex128)


def _numbers(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points).view(np.float64)


def _direction(boxes: np.ndarray) -> np.ndarray:
    """Of the first side."""
    return np.exp(-1j * np.radians(boxes[..., 4:], dtype=np.float64))


def _rectangles(anchor: np.ndarray, width: np.ndarray, height: np.ndarray, along: np.ndarray, at: float) -> np.ndarray:
    """The corners of boxes whose `anchor` lies the share `at` along each side."""
    across, down = np.array([0, 1, 1, 0]) - at, np.array([0, 0, 1, 1]) - at
    return _numbers(anchor + (width * across + 1j * height * down) * along)


def corners(boxes: np.ndarray, centred: bool) -> np.ndarray:
    return _rectangles(_points(boxes[..., :2]), boxes[..., 2:3], boxes[..., 3:4], _direction(boxes), centred / 2)


def with_anchor_moved(boxes: np.ndarray, across: float, down: float | None = None) -> np.ndarray:
    """The first two numbers, moved by shares of the box's own sides."""
    step = across * boxes[..., 2:3] + 1j * (across if down is None else down) * boxes[..., 3:4]
    return np.concatenate((boxes[..., :2] + _numbers(step * _direction(boxes)), boxes[..., 2:]), -1)


def _angle(direction: np.ndarray) -> np.ndarray:
    """Anticlockwise, in radians. Straight to the left is always +pi."""
    return np.arctan2(0.0 - direction.imag, direction.real)


def from_corners(corners: np.ndarray, centred: bool) -> np.ndarray:
    sides = np.diff(_points(corners)[..., :3])
    boxes = np.concatenate((corners[..., :2], abs(sides), np.degrees(_angle(sides[..., :1]))), -1)
    return with_anchor_moved(boxes, 0.5) if centred else boxes


def squared_up(corners: np.ndarray) -> np.ndarray:
    """The rectangles that torchvision fits to parallelograms: about the same centre, along the longer side."""
    first, second, third, fourth = np.split(_points(corners), 4, -1)
    top, side = second - first, fourth - first
    width, height, between = abs(top), abs(side), _angle(top) - _angle(side)
    overhang, upright = np.cos(between) * np.where(between > np.pi / 2, -1, 1), np.sin(between)
    return _rectangles(
        (first + third) / 2,
        np.where(width < height, width * upright, width + height * overhang),
        np.where(width > height, height * upright, height + width * overhang),
        np.exp(-1j * np.where(height > width, _angle(side) + np.pi / 2, _angle(top))),
        0.5,
    )


def _lines(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slope of each side, and its y where x is 0. The first axis counts the sides."""
    sides = points[[1, 2, 3, 0]] - points
    slopes = sides.imag / sides.real
    return slopes, points.imag - slopes * points.real


def _within(values: np.ndarray, low: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
    return np.minimum(np.maximum(values, low), high)


def _sides_moved_in(points: np.ndarray, whole: np.ndarray, height: int, width: int, hard: bool) -> np.ndarray:
    """Slanted boxes whose first corner is left of the canvas, with their sides shifted but never beyond `whole`."""
    slopes, (upper, far_upper, far_lower, lower) = _lines(points)
    rise, fall, far_rise, near_fall = slopes
    upper = _within(_within(far_upper, upper, far_lower), 0, height)
    lower = _within(_within(far_lower, far_upper, lower), 0, height)
    if hard:  # the near sides meet on the left edge, and the far ones stop where a corner reaches another edge
        upper = lower = (upper + lower) / 2
        ends = (rise, upper), (far_rise, far_lower)
        stops = [stop for slope, y in ends for stop in (y * fall / slope, y + (slope - fall) * width)]
        far_upper = np.minimum(far_upper, np.max(stops, 0))
        ends = (near_fall, lower), (fall, far_upper)
        stops = [
            stop
            for slope, y in ends
            for stop in (height + (y - height) * far_rise / slope, y + (slope - far_rise) * width)
        ]
        far_lower = np.maximum(far_lower, np.min(stops, 0))
    limits = _lines(whole)[1]
    heights = _within(np.array([upper, far_upper, far_lower, lower]), limits[[0, 1, 0, 1]], limits[[2, 3, 2, 3]])
    x = (heights[[3, 0, 1, 2]] - heights) / (slopes - slopes[[3, 0, 1, 2]])
    return x + 1j * (slopes * x + heights)


def _near(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return abs(first - second) <= 1e-8 + 1e-5 * abs(second)


def _clamped_on_the_left(points: np.ndarray, whole: np.ndarray, height: int, width: int, hard: bool) -> np.ndarray:
    x, y = points.real, points.imag
    level = _near(y[[0, 2]], y[[1, 3]]).any(0)
    gone = (x <= 0).all(0) | _near(y[:2], y[[3, 2]]).any(0) | (level & _near(x[0], x[1]))
    result, slanted = points.copy(), (x[0] < 0) & ~level
    if slanted.any():
        moved = _sides_moved_in(points, whole, height, width, hard)
        result = np.where(slanted & ~np.isnan(moved).any(0), moved, result)
    result.real[::3] = np.where(level, np.maximum(x[::3], 0), result.real[::3])
    return np.where(gone, 0, result)


def clamped(corners: np.ndarray, canvas: tuple[int, int], hard: bool) -> np.ndarray:
    """Cut to the canvas by torchvision's rules: hard leaves every corner on it, soft keeps all that shows."""
    points = whole = _points(corners).reshape(-1, 4).T
    (height, width), boxes = canvas, np.arange(points.shape[1])
    with np.errstate(all="ignore"):  # upright sides have no slope
        for _ in range(4):  # a quarter turn brings each edge of the canvas to the left
            x, y = points.real, points.imag
            leftmost = (100 * x / abs(x).max(0) + y / abs(y).max(0)).argmin(0)
            order = (leftmost + np.arange(4)[:, None]) % 4, boxes
            points = _clamped_on_the_left(points[order], whole := whole[order], height, width, hard)
            # Rolling on, not back, gives torchvision's first corner; over the four turns the rolls cancel.
            points, whole = (points[order] - width) * -1j, (whole[order] - width) * -1j
            height, width = width, height
    return _numbers(points.T).reshape(corners.shape)
