"""The perspective warp. Its drawn `matrix` takes a pixel's column and row to those in the result."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ..core import arguments, warps
from ..core.boxes import Canvas
from ..functional.warps import adjugate_columns, perspective_coefficients
from ..pipeline import draws
from ..pipeline.sample import Params
from .arguments import BORDER_CONSTANT, INTER_LINEAR, INTER_NEAREST, range_from
from .coordinates import ANGLE, SCALE, table_of, with_table
from .warping import Warping

Points = Sequence[Sequence[float]]
_UNIT_SQUARE = (0, 0), (1, 0), (1, 1), (0, 1)
_MOST_INSET = 0.32  # of a side; a larger draw starts again from 0


def _matrix(start: Points, end: Points) -> list[list[float]]:
    """What takes four corners to four others. The identity, if three of them lie on a line."""
    numbers = [*(perspective_coefficients(end, start) or (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0)), 1.0]
    return [numbers[:3], numbers[3:6], numbers[6:]]


def _projected(matrix: Points, points: np.ndarray) -> np.ndarray:
    columns = np.array(matrix, np.float64).T
    moved = points @ columns[:2] + columns[2]
    with np.errstate(all="ignore"):  # a point on the horizon
        return moved[..., :2] / moved[..., 2:]


class Perspective(Warping):
    """Move each corner inwards, and stretch what they enclose over the image.

    The moves are normal, with a deviation drawn from `scale`, in fractions of the sides. Without `keep_size`, the
    result is as large as what the corners enclose. `fit_output` shows the whole image.

    >>> A.Perspective(p=1)(image=np.zeros((20, 30, 3), np.uint8))["image"].shape
    (20, 30, 3)
    """

    _draws_in_python = True

    def __init__(
        self,
        scale: float | Sequence[float] = (0.05, 0.1),
        keep_size: bool = True,
        fit_output: bool = False,
        interpolation: int = INTER_LINEAR,
        mask_interpolation: int = INTER_NEAREST,
        border_mode: int = BORDER_CONSTANT,
        fill: float | Sequence[float] = 0,
        fill_mask: float | Sequence[float] = 0,
        p: float = 0.5,
    ) -> None:
        super().__init__(p)
        self.scale, self.keep_size = range_from("scale", scale, 0, 0), arguments.flag("keep_size", keep_size)
        self.fit_output = arguments.flag("fit_output", fit_output)
        self._keep_sampling(interpolation, mask_interpolation, border_mode, fill, fill_mask)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        (height, width), deviation = flat_inputs[0]._size(), draws.uniform(*self.scale)
        normal = torch.randn(4, 2, generator=draws.state.generator, dtype=torch.float32, device="cpu").tolist()
        corners = [(x * width, y * height) for x, y in _UNIT_SQUARE]
        moved = [
            (abs(x - abs(dx * deviation) % _MOST_INSET) * width, abs(y - abs(dy * deviation) % _MOST_INSET) * height)
            for (x, y), (dx, dy) in zip(_UNIT_SQUARE, normal, strict=True)
        ]
        top, right, bottom, left = map(math.dist, moved, (*moved[1:], moved[0]))
        matrix, columns, rows = _matrix(moved, corners), max(top, bottom, 2), max(left, right, 2)
        if self.fit_output:
            ends = _projected(matrix, np.array(corners))
            ends = np.nan_to_num(ends - ends.min(0)).clip(0, arguments.MAX_SIDE).round()
            matrix, (columns, rows) = _matrix(corners, ends.tolist()), np.maximum(ends.max(0), 1)
        return {"matrix": matrix, "max_height": int(rows), "max_width": int(columns)}

    def _result(self, size: Canvas, params: Params) -> tuple[Canvas, float, float]:
        """Its size, and what x and y are multiplied by after the matrix."""
        rows, columns = (arguments.integer(name, params[name], 1) for name in ("max_height", "max_width"))
        return (size, size[1] / columns, size[0] / rows) if self.keep_size else ((rows, columns), 1, 1)

    def _mapping(self, inpt: Any, params: Params) -> warps.Mapping:
        size, across, down = self._result(inpt._size(), params)
        # Our warps count from the image's corner, which is half a pixel before the first pixel's centre.
        x, y, w = ([a, b, c - (a + b) / 2] for a, b, c in params["matrix"])
        forward = [factor * row[k] + w[k] / 2 for factor, row in ((across, x), (down, y)) for k in range(3)]
        *backward, last = (column[k] for k in range(3) for column in adjugate_columns([*forward, *w]))
        return warps.Perspective(tuple([arguments.number("matrix", each / (last or 1)) for each in backward]), *size)

    def _change_boxes(self, inpt: Any, params: Params) -> Any:
        (size, *factors), table = self._result(inpt.canvas, params), table_of(inpt)
        corners = _projected(params["matrix"], table[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]) * factors
        table[:, :2], table[:, 2:4] = corners.min(1), corners.max(1)
        return with_table(inpt, table, size)

    def _change_keypoints(self, inpt: Any, params: Params) -> Any:
        (size, *factors), table = self._result(inpt.canvas, params), table_of(inpt)
        (a, b, _), (d, e, _), _ = params["matrix"]
        table[:, :2] = _projected(params["matrix"], table[:, :2]) * factors
        table[:, ANGLE] = (table[:, ANGLE] + math.atan2(d, a)) % math.tau
        table[:, SCALE] *= max(math.copysign(math.hypot(a, b), a), math.copysign(math.hypot(d, e), e)) * max(factors)
        return with_table(inpt, table, size)
