"""Equalising histograms."""

from collections.abc import Sequence
from typing import Any

from .. import functional as F
from ..core import arguments
from ..core.arithmetic.histograms import BY_LOWER_AND_EQUAL, BY_SHARE
from ..functional.histograms import checked_grid, equalize_by
from ..pipeline import draws
from ..pipeline.sample import Params
from .arguments import choice, range_from, unsupported
from .base import ImageOnlyTransform

_RULES = {"cv": BY_SHARE, "pil": BY_LOWER_AND_EQUAL}


class CLAHE(ImageOnlyTransform):
    """Raise local contrast, with a limit drawn from `clip_limit`, or from 1 up to it: see `functional.clahe`.

    `tile_grid_size` is the number of tiles (across, down).

    >>> A.CLAHE((256, 256), (1, 1), p=1)(image=np.array([[100, 101, 102, 103]], np.uint8))["image"]
    array([[ 64, 128, 191, 255]], dtype=uint8)
    """

    def __init__(
        self, clip_limit: tuple[float, float] | float = 4.0, tile_grid_size: tuple[int, int] = (8, 8), p: float = 0.5
    ) -> None:
        super().__init__(p)
        self.clip_limit = range_from("clip_limit", clip_limit, 1, low=1)
        self.tile_grid_size = checked_grid(tile_grid_size, "tile_grid_size")

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"clip_limit": draws.uniform(*self.clip_limit)}

    def _change(self, inpt: Any, params: Params) -> Any:
        return F.clahe(inpt, params["clip_limit"], self.tile_grid_size)


class Equalize(ImageOnlyTransform):
    """Flatten the histogram of each channel or, without `by_channels`, of the luma. `mode` is "cv" or "pil".

    >>> A.Equalize(p=1)(image=np.array([[100, 101, 102, 103]], np.uint8))["image"]
    array([[  0,  85, 170, 255]], dtype=uint8)
    """

    def __init__(
        self,
        mode: str = "cv",
        by_channels: bool = True,
        mask: Any = None,
        mask_params: Sequence[str] = (),
        p: float = 0.5,
    ) -> None:
        super().__init__(p)
        if mask is not None or not arguments.is_sequence(mask_params) or len(mask_params):
            raise unsupported("Equalize's mask and mask_params", "leave both out to count every pixel")
        self.mode, self.by_channels = choice("mode", mode, _RULES), arguments.flag("by_channels", by_channels)
        self.mask, self.mask_params = None, ()

    def _change(self, inpt: Any, params: Params) -> Any:
        return equalize_by(inpt, _RULES[self.mode], self.by_channels)
