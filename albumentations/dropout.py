"""Transforms that blank rectangles or single pixels, and what that does to masks, boxes and keypoints."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ..core import arguments
from ..core.open_numbers import either, smaller
from ..engine.evaluation import unwatched
from ..functional.noise import FILLINGS, checked_holes, drop_pixels, fill_holes
from ..pipeline import draws
from ..pipeline.sample import Params
from .arguments import between, choice, fill_value, pair, whole
from .base import DualTransform
from .coordinates import params_of, table_of, with_table
from .noise import drawn_seed

Fill = float | Sequence[float]
_MOST_TRACED_HOLES = 256
_SLACK = 1e-4
"""A corner that rounding has put this little below a whole number counts as that number."""


def _optional_fill(name: str, value: Any) -> Any:
    return None if value is None else fill_value(name, value)


def _extent(visible: Any) -> tuple[int, int]:
    return int(visible.argmax()), len(visible) - int(visible[::-1].argmax())


class BaseDropout(DualTransform):
    """Fills the `holes` of its params. Boxes shrink to what is left of them, and keypoints in a hole are dropped."""

    def __init__(self, fill: Fill | str, fill_mask: Fill | None, p: float) -> None:
        super().__init__(p)
        if isinstance(fill, str):
            self.fill = choice("fill", fill, FILLINGS, ("inpaint_telea", "inpaint_ns"))
        else:
            self.fill = fill_value("fill", fill)
        self.fill_mask = _optional_fill("fill_mask", fill_mask)

    def _change(self, inpt: Any, params: Params) -> Any:
        return fill_holes(inpt, params["holes"], self.fill, params["seed"] if isinstance(self.fill, str) else 0)

    def _change_mask(self, inpt: Any, params: Params) -> Any:
        return inpt if self.fill_mask is None else fill_holes(inpt, params["holes"], self.fill_mask)

    def _change_boxes(self, inpt: Any, params: Params) -> Any:
        if (rules := params_of(inpt)) is None:
            return inpt
        table, holes, kept = table_of(inpt), checked_holes(params["holes"]), []
        for row, corners in enumerate((table[:, :4] + _SLACK).astype(np.int64).tolist()):
            left, top, right, bottom = corners
            within = np.maximum(holes - (left, top, left, top), 0)
            height, width = max(min(bottom, inpt.canvas[0]) - top, 0), max(min(right, inpt.canvas[1]) - left, 0)
            visible = np.ones((height, width), bool)
            for x_min, y_min, x_max, y_max in within[
                (within[:, :2] < np.minimum(within[:, 2:], (width, height))).all(1)
            ]:
                visible[y_min:y_max, x_min:x_max] = False
            area = np.count_nonzero(visible)
            if area and area >= rules.min_area and area / visible.size >= rules.min_visibility:
                (x_min, x_max), (y_min, y_max) = _extent(visible.any(0)), _extent(visible.any(1))
                table[row, :4] = left + x_min, top + y_min, left + x_max, top + y_max
                kept.append(row)
        return with_table(inpt, table[kept])

    def _change_keypoints(self, inpt: Any, params: Params) -> Any:
        if (rules := params_of(inpt)) is None or not rules.remove_invisible:
            return inpt
        table, holes = table_of(inpt), checked_holes(params["holes"])
        points: Any = table[:, None, :2]
        return with_table(inpt, table[~((points >= holes[:, :2]) & (points < holes[:, 2:])).all(2).any(1)])


class CoarseDropout(BaseDropout):
    """Fill a number of rectangles from `num_holes_range`. Their sides are shares of the image's, or from 1 up pixels.

    `fill` is a number, one for each channel, "random" for noise, or "random_uniform" for a random colour in each hole.
    Masks are filled only if there is a `fill_mask`.

    >>> A.CoarseDropout((1, 1), (2, 2), (3, 3), p=1)(image=np.ones((8, 8), np.uint8))["image"].sum().item()
    58
    """

    def __init__(
        self,
        num_holes_range: Sequence[int] = (1, 2),
        hole_height_range: Sequence[float] = (0.1, 0.2),
        hole_width_range: Sequence[float] = (0.1, 0.2),
        fill: Fill | str = 0,
        fill_mask: Fill | None = None,
        p: float = 0.5,
    ) -> None:
        super().__init__(fill, fill_mask, p)
        counts = pair("num_holes_range", num_holes_range, 1, arguments.MOST_REPEATS)
        self.num_holes_range = whole("num_holes_range", counts)
        self.hole_height_range = pair("hole_height_range", hole_height_range, 0, arguments.MAX_SIDE)
        self.hole_width_range = pair("hole_width_range", hole_width_range, 0, arguments.MAX_SIDE)
        if self.hole_height_range[1] < 1 < self.hole_width_range[1]:
            raise ValueError(f"hole_width_range must be in shares, as hole_height_range is; got {hole_width_range!r}")

    def _why_in_python(self, annotated: bool) -> str | None:
        return f"it draws over {_MOST_TRACED_HOLES} holes" if self.num_holes_range[1] > _MOST_TRACED_HOLES else None

    def _start_and_stop(self, ends: Sequence[float], side: int) -> tuple[int, int]:
        if self.hole_height_range[1] >= 1:
            length = between(smaller(int(ends[0]), side), smaller(int(ends[1]), side))
        else:
            length = math.trunc(side * draws.uniform(*ends))
        start = draws.below(side - length + 1)
        return start, start + length

    def make_params(self, flat_inputs: list[Any]) -> Params:
        """The most holes are always drawn, so that a program needs no branch. Those beyond the count are empty."""
        (height, width), count, holes = flat_inputs[0]._size(), between(*self.num_holes_range), []
        for index in range(self.num_holes_range[1]):
            top, bottom = self._start_and_stop(self.hole_height_range, height)
            left, right = self._start_and_stop(self.hole_width_range, width)
            holes += [left, top, right, either(index < count, bottom, top)]
        return {"holes": holes, "seed": drawn_seed()}


def _optional_pair(name: str, value: Any, least: int) -> tuple[int, int] | None:
    return None if value is None else whole(name, arguments.number_pair(name, value, least))


class GridDropout(BaseDropout):
    """Fill a rectangle in each cell of a grid, with `ratio` of the cell's height and width.

    The grid has `holes_number_xy` rows and columns, or square cells with a side from `unit_size_range`, or else about
    10 by 10 cells. A hole lies anywhere in its cell, or without `random_offset` at `shift_xy` from the corner.

    >>> grid = A.GridDropout(random_offset=False, holes_number_xy=(1, 2), p=1)
    >>> grid(image=np.ones((2, 4), np.uint8))["image"].tolist()
    [[0, 1, 0, 1], [1, 1, 1, 1]]
    """

    _draws_in_python = True

    def __init__(
        self,
        ratio: float = 0.5,
        random_offset: bool = True,
        unit_size_range: Sequence[int] | None = None,
        holes_number_xy: Sequence[int] | None = None,
        shift_xy: Sequence[int] = (0, 0),
        fill: Fill | str = 0,
        fill_mask: Fill | None = None,
        p: float = 0.5,
    ) -> None:
        super().__init__(fill, fill_mask, p)
        self.ratio = arguments.number("ratio", ratio, 1e-30, 1)
        self.random_offset = arguments.flag("random_offset", random_offset)
        sizes = None if unit_size_range is None else pair("unit_size_range", unit_size_range)
        self.unit_size_range = _optional_pair("unit_size_range", sizes, 2)
        self.holes_number_xy = _optional_pair("holes_number_xy", holes_number_xy, 1)
        self.shift_xy = whole("shift_xy", arguments.number_pair("shift_xy", shift_xy, 0))

    def _grid(self, height: int, width: int) -> tuple[int, int]:
        if self.holes_number_xy is not None:
            return min(self.holes_number_xy[0], height), min(self.holes_number_xy[1], width)
        if self.unit_size_range is None:
            return height // max(height // 10, 2), width // max(width // 10, 2)
        low, high = self.unit_size_range
        if high > min(height, width):
            raise ValueError(f"unit_size_range must fit the image of {height} x {width} pixels, got {(low, high)}")
        unit = between(low, max(high - 1, low))
        return height // unit, width // unit

    def _spans(self, side: int, shift: int, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where holes start and stop along one axis.

        `chances` has a row for each cell on that axis. Its first number decides if the cell is one of the larger ones,
        and the others place the holes of the cells beside it.
        """
        size, larger = divmod(side, len(chances))
        smaller_hole, larger_hole = (max(int(min(max(each * self.ratio, 1), each - 1)), 0) for each in (size, size + 1))
        extra = (chances[:, 0].argsort() < larger)[:, None]
        sizes, lengths = size + extra, np.where(extra, larger_hole, smaller_hole)
        starts = sizes.cumsum(0) - sizes
        if self.random_offset:
            starts = starts + (chances[:, 1:] * (sizes - lengths + 1)).astype(np.int64)
        else:
            starts = np.minimum(starts + shift, side - lengths)
        return starts, starts + lengths

    def make_params(self, flat_inputs: list[Any]) -> Params:
        height, width = flat_inputs[0]._size()
        rows, columns = (max(count, 1) for count in self._grid(height, width))
        shape, holes = (2, rows + 1, columns + 1), np.empty((rows, columns, 4), np.int64)
        down, across = torch.rand(shape, dtype=torch.float32, device="cpu", generator=draws.state.generator).numpy()
        holes[..., 1], holes[..., 3] = self._spans(height, self.shift_xy[1], down[1:])
        holes.T[0], holes.T[2] = self._spans(width, self.shift_xy[0], across.T[1:])
        return {"holes": holes.reshape(-1, 4), "seed": drawn_seed() if isinstance(self.fill, str) else 0}


class PixelDropout(DualTransform):
    """Set each pixel, or with `per_channel` each sample, to `drop_value` with the probability `dropout_prob`.

    A `drop_value` of None is a random colour. Masks lose the same pixels if there is a `mask_drop_value`.

    >>> A.PixelDropout(1.0, drop_value=7, p=1)(image=np.zeros((1, 2), np.uint8))["image"]
    array([[7, 7]], dtype=uint8)
    """

    def __init__(
        self,
        dropout_prob: float = 0.01,
        per_channel: bool = False,
        drop_value: Fill | None = 0,
        mask_drop_value: Fill | None = None,
        p: float = 0.5,
    ) -> None:
        super().__init__(p)
        self.dropout_prob = arguments.probability(dropout_prob, "dropout_prob")
        self.per_channel = arguments.flag("per_channel", per_channel)
        self.drop_value = _optional_fill("drop_value", drop_value)
        self.mask_drop_value = _optional_fill("mask_drop_value", mask_drop_value)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"seed": drawn_seed()}

    def _dropped(self, image: Any, params: Params, fill: Any) -> Any:
        return drop_pixels(image, params["seed"], self.dropout_prob, fill, self.per_channel)

    def _filled(self, inpt: Any, params: Params, fill: Any) -> Any:
        is_colour_for_grey = arguments.is_sequence(fill) and inpt.pixels.channels == 1
        return self._dropped(inpt, params, fill[0] if is_colour_for_grey else fill)

    def _change(self, inpt: Any, params: Params) -> Any:
        return self._filled(inpt, params, "random_uniform" if self.drop_value is None else self.drop_value)

    def _change_mask(self, inpt: Any, params: Params) -> Any:
        return inpt if self.mask_drop_value is None else self._filled(inpt, params, self.mask_drop_value)

    def _change_boxes(self, inpt: Any, params: Params) -> Any:
        rules = params_of(inpt)
        if rules is None or self.per_channel or (rules.min_area <= 0 and rules.min_visibility <= 0):
            return inpt
        with unwatched():
            visible = self._dropped(np.ones(inpt.canvas, np.uint8), params, 0)
        table = table_of(inpt)
        spans = np.concatenate((np.ceil(table[:, :2] - _SLACK), np.floor(table[:, 2:4] + _SLACK) + 1), 1)
        areas = np.array([np.count_nonzero(visible[b:d, a:c]) for a, b, c, d in np.maximum(spans, 0).astype(np.int64)])
        whole_areas = (table[:, 2:4] - table[:, :2]).prod(1)
        return with_table(inpt, table[(areas >= rules.min_area) & (areas >= rules.min_visibility * whole_areas)])

    def _change_keypoints(self, inpt: Any, params: Params) -> Any:
        return inpt
