"""Random warps that bend straight lines."""

from collections.abc import Sequence
from typing import Any

from .. import functional as F
from ..core import arguments
from ..core.interpolation import Interpolation, stored_interpolation
from ..core.roles import GEOMETRY
from ..functional.distortions import checked_lens_mode
from ..functional.warps import warp_interpolation
from ..pipeline import draws
from ..pipeline.base import RandomlyApplied
from ..pipeline.sample import Params
from .per_type import WithFill, fill_for
from .warps import Fills, checked_sampling, signed_ranges

MOST_GRID_STEPS = 1024


class RandomGridDistortion(RandomlyApplied):
    """With probability `p`, stretch the cells of a `num_steps` x `num_steps` grid. See `functional.grid_distortion`.

    Each width and height is drawn from within `distortion_scale` of 1.

    >>> T.RandomGridDistortion(4, p=1.0)(PIL.Image.new("L", (30, 20), 200)).getextrema()
    (200, 200)
    """

    __module__ = "pixmill.transforms"
    _roles = GEOMETRY

    def __init__(
        self,
        num_steps: int = 5,
        distortion_scale: float = 0.3,
        p: float = 0.5,
        interpolation: Interpolation = "bilinear",
    ) -> None:
        super().__init__(p)
        self.num_steps = arguments.integer("num_steps", num_steps, 1, MOST_GRID_STEPS)
        self.distortion_scale = arguments.number("distortion_scale", distortion_scale, 0, 1)
        warp_interpolation(interpolation)
        self.interpolation = stored_interpolation(interpolation)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        reach = self.distortion_scale  # a draw stays below its upper bound, so no step is 0
        return {
            name: [1 - draws.uniform(-reach, reach) for _ in range(self.num_steps)] for name in ("x_steps", "y_steps")
        }

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.grid_distortion(inpt, params["x_steps"], params["y_steps"], self.interpolation)


class RandomOpticalDistortion(WithFill, RandomlyApplied):
    """With probability `p`, bend the image as a lens does. See `functional.optical_distortion`.

    `k` is a (low, high), or as much to either side.

    >>> T.RandomOpticalDistortion(0.5, "fisheye", p=1.0)(torch.zeros(3, 20, 30)).shape
    torch.Size([3, 20, 30])
    """

    __module__ = "pixmill.transforms"
    _roles = GEOMETRY

    def __init__(
        self,
        k: float | Sequence[float] = 0.05,
        mode: str = "camera",
        p: float = 0.5,
        interpolation: Interpolation = "bilinear",
        fill: Fills = 0,
        *,
        padding_mode: str = "constant",
    ) -> None:
        super().__init__(p)
        self.k, self.mode = signed_ranges("k", k), checked_lens_mode(mode)
        self.interpolation, self.fill, self.padding_mode = checked_sampling(interpolation, fill, padding_mode)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"k": draws.uniform(self.k[0], self.k[1])}

    def transform(self, inpt: Any, params: Params) -> Any:
        how = self.mode, self.interpolation, fill_for(inpt, self.fill)
        return F.optical_distortion(inpt, params["k"], *how, padding_mode=self.padding_mode)
