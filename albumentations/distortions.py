"""Warps that bend straight lines."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core import arguments, warps
from ..core.arguments import MOST_DRAWN
from ..core.open_numbers import larger, smaller
from ..engine.program.stand_ins import lazily_in_python
from ..functional.distortions import LENS_MODES, lens
from ..functional.warps import displacement_field
from ..pipeline import draws
from ..pipeline.sample import Params
from ..transforms.distortions import MOST_GRID_STEPS
from .arguments import BORDER_CONSTANT, INTER_LINEAR, INTER_NEAREST, choice, range_from
from .coordinates import params_of, table_of, with_table
from .distorted_coordinates import move_boxes, move_keypoints_by_mask, move_keypoints_directly
from .elastic_fields import random_field
from .warping import Warping

Fill = float | Sequence[float]
_KEYPOINT_MOVES = {"direct": move_keypoints_directly, "mask": move_keypoints_by_mask}
_WIDEST_BLUR = 1e4


class _Distortion(Warping):
    def _keep_method(self, method: str) -> None:
        self.keypoint_remapping_method = choice("keypoint_remapping_method", method, _KEYPOINT_MOVES)

    def _mapping(self, inpt: Any, params: Params) -> warps.Distortion:
        raise NotImplementedError

    def _moved(self, inpt: Any, params: Params, move: Callable[..., np.ndarray]) -> Any:
        table = table_of(inpt)
        if not len(table):
            return inpt
        mapping = self._mapping(inpt, params)
        if params_of(inpt) is None:  # no row may be dropped
            return inpt._warped(mapping, "nearest", 0, (0,))
        with np.errstate(all="ignore"):
            return with_table(inpt, table[move(table, warps.source_places(mapping), inpt.canvas)])

    def _change_boxes(self, inpt: Any, params: Params) -> Any:
        return self._moved(inpt, params, move_boxes)

    def _change_keypoints(self, inpt: Any, params: Params) -> Any:
        return self._moved(inpt, params, _KEYPOINT_MOVES[self.keypoint_remapping_method])


@lazily_in_python
def _warped_in_python(image: Any, step: Warping, params: Params) -> Any:
    """For a mapping that holds arrays."""
    return Warping._change(step, image, params)


class ElasticTransform(_Distortion):
    """Move pixels by noise that is blurred with a deviation of `sigma`, and multiplied by `alpha`.

    `approximate` cuts the blur to 17 pixels. With `same_dxdy`, x and y move alike.

    >>> A.ElasticTransform(120, 6, p=1)(image=np.zeros((20, 30, 3), np.uint8))["image"].shape
    (20, 30, 3)
    """

    _recorded_as_state = _draws_in_python = True

    def __init__(
        self,
        alpha: float = 1,
        sigma: float = 50,
        interpolation: int = INTER_LINEAR,
        approximate: bool = False,
        same_dxdy: bool = False,
        mask_interpolation: int = INTER_NEAREST,
        noise_distribution: str = "gaussian",
        keypoint_remapping_method: str = "mask",
        border_mode: int = BORDER_CONSTANT,
        fill: Fill = 0,
        fill_mask: Fill = 0,
        p: float = 0.5,
    ) -> None:
        super().__init__(p)
        self.alpha = arguments.number("alpha", alpha, 0, MOST_DRAWN)
        self.sigma = arguments.number("sigma", sigma, 1, _WIDEST_BLUR)
        self.approximate = arguments.flag("approximate", approximate)
        self.same_dxdy = arguments.flag("same_dxdy", same_dxdy)
        self.noise_distribution = choice("noise_distribution", noise_distribution, ("gaussian", "uniform"))
        self._keep_method(keypoint_remapping_method)
        self._keep_sampling(interpolation, mask_interpolation, border_mode, fill, fill_mask)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        height, width = flat_inputs[0]._size()
        how = 1 if self.same_dxdy else 2, self.noise_distribution == "gaussian", self.approximate
        return {"displacement": random_field(height, width, self.alpha, self.sigma, *how)[None]}

    def _mapping(self, inpt: Any, params: Params) -> warps.Distortion:
        return displacement_field(params["displacement"], *inpt._size())

    def _change(self, inpt: Any, params: Params) -> Any:
        return _warped_in_python(inpt, self, params)


def _grid_places(steps: Sequence[float], size: int) -> np.ndarray:
    """Where each pixel along a side lies. A cell's last pixel shows the same place as the next one's first."""
    length, place, knots = max(size // (len(steps) - 1), 1), 0.0, list[tuple[int, float]]()
    for start, step in zip(range(0, size, length), steps, strict=False):
        last = min(start + length, size) - 1
        knots.append((start, place))
        place += step * length
        if last > start:
            knots.append((last, place))
    pixels, places = zip(*knots, strict=True)
    return np.interp(np.arange(size), pixels, places).astype(np.float32)


class GridDistortion(_Distortion):
    """Stretch each row and column of a `num_steps` x `num_steps` grid by 1 plus a number drawn from `distort_limit`.

    With `normalized`, all of the image stays in view.

    >>> A.GridDistortion(p=1)(image=np.zeros((20, 30, 3), np.uint8))["image"].shape
    (20, 30, 3)
    """

    def __init__(
        self,
        num_steps: int = 5,
        distort_limit: float | Sequence[float] = (-0.3, 0.3),
        interpolation: int = INTER_LINEAR,
        normalized: bool = True,
        mask_interpolation: int = INTER_NEAREST,
        keypoint_remapping_method: str = "mask",
        p: float = 0.5,
        border_mode: int = BORDER_CONSTANT,
        fill: Fill = 0,
        fill_mask: Fill = 0,
    ) -> None:
        super().__init__(p)
        self.num_steps = arguments.integer("num_steps", num_steps, 1, MOST_GRID_STEPS)
        self.distort_limit = range_from("distort_limit", distort_limit, None, -1, 1)
        self.normalized = arguments.flag("normalized", normalized)
        self._keep_method(keypoint_remapping_method)
        self._keep_sampling(interpolation, mask_interpolation, border_mode, fill, fill_mask)

    def _steps(self, size: int) -> list[float]:
        """One more than `num_steps`, for the pixels that are left over."""
        if size < self.num_steps:
            raise ValueError(f"num_steps must be at most the image's side of {size} pixels, got {self.num_steps}")
        steps = [1 + draws.uniform(*self.distort_limit) for _ in range(self.num_steps + 1)]
        if not self.normalized:
            return steps
        length, total = size // self.num_steps, 0.0
        steps[-1] *= smaller(size % self.num_steps, length) / length
        for step in steps:  # `sum` rounds otherwise in some versions of Python
            total += step
        return [step * (size / length / larger(total, 1e-9)) for step in steps]

    def make_params(self, flat_inputs: list[Any]) -> Params:
        height, width = flat_inputs[0]._size()
        return {"steps_x": self._steps(width), "steps_y": self._steps(height)}

    def _mapping(self, inpt: Any, params: Params) -> warps.Distortion:
        height, width = inpt._size()
        return warps.Grid(
            _grid_places(params["steps_x"], width), _grid_places(params["steps_y"], height), height, width
        )

    def _change(self, inpt: Any, params: Params) -> Any:
        return _warped_in_python(inpt, self, params)


class OpticalDistortion(_Distortion):
    """Bend the image as a lens does, by a `k` drawn from `distort_limit`. See `functional.optical_distortion`.

    >>> A.OpticalDistortion(0.5, mode="fisheye", p=1)(image=np.zeros((20, 30, 3), np.uint8))["image"].shape
    (20, 30, 3)
    """

    def __init__(
        self,
        distort_limit: float | Sequence[float] = (-0.05, 0.05),
        interpolation: int = INTER_LINEAR,
        mask_interpolation: int = INTER_NEAREST,
        mode: str = "camera",
        keypoint_remapping_method: str = "mask",
        p: float = 0.5,
        border_mode: int = BORDER_CONSTANT,
        fill: Fill = 0,
        fill_mask: Fill = 0,
    ) -> None:
        super().__init__(p)
        self.distort_limit, self.mode = range_from("distort_limit", distort_limit), choice("mode", mode, LENS_MODES)
        self._keep_method(keypoint_remapping_method)
        self._keep_sampling(interpolation, mask_interpolation, border_mode, fill, fill_mask)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"k": draws.uniform(*self.distort_limit)}

    def _mapping(self, inpt: Any, params: Params) -> warps.Distortion:
        # albumentations' centre lies half a pixel after the middle. With a camera, only in the source.
        about_middle = lens(arguments.number("k", params["k"], -MOST_DRAWN, MOST_DRAWN), self.mode, *inpt._size())
        return about_middle._replace(centre=0.0 if self.mode == "camera" else 0.5, source_centre=0.5)
