"""What the warps share: OpenCV's filters and borders, and a fill each for images and masks."""

from typing import Any

from ..core import arguments
from ..core.arithmetic.borders import CONSTANT
from ..core.interpolation import CV_CUBIC, CV_LINEAR, CV_NEAREST
from ..core.roles import MASK
from ..core.warps import Mapping
from ..pipeline.sample import Params
from . import arguments as flags
from .base import DualTransform

_FILTERS = {
    flags.INTER_NEAREST: CV_NEAREST,
    flags.INTER_LINEAR: CV_LINEAR,
    flags.INTER_CUBIC: CV_CUBIC,
    flags.INTER_AREA: CV_LINEAR,  # as in OpenCV's warps
    flags.INTER_LINEAR_EXACT: CV_LINEAR,
    flags.INTER_NEAREST_EXACT: CV_NEAREST,
}


def _saturated(name: str, fill: Any, image: Any) -> tuple[float, ...]:
    """As OpenCV takes a fill: rounded and clipped to an integer dtype."""
    values, dtype = flags.fill_for(name, fill, image.pixels.channels), image.pixels.dtype
    if not dtype.is_integer:
        return values
    return tuple(min(max(round(arguments.number(name, value)), dtype.lowest), dtype.white) for value in values)


class Warping(DualTransform):
    def _keep_sampling(
        self, interpolation: int, mask_interpolation: int, border_mode: int, fill: Any, fill_mask: Any
    ) -> None:
        self.interpolation = flags.interpolation_flag("interpolation", interpolation, _FILTERS)
        self.mask_interpolation = flags.interpolation_flag("mask_interpolation", mask_interpolation, _FILTERS)
        self.border_mode = flags.border_flag(border_mode)
        self.fill, self.fill_mask = flags.fill_value("fill", fill), flags.fill_value("fill_mask", fill_mask)

    def _mapping(self, inpt: Any, params: Params) -> Mapping:
        """For an image or a mask."""
        raise NotImplementedError

    def _filter_for(self, inpt: Any) -> str:
        name = "mask_interpolation" if inpt.container.role is MASK else "interpolation"
        return _FILTERS[flags.interpolation_flag(name, getattr(self, name), _FILTERS)]

    def _change(self, inpt: Any, params: Params) -> Any:
        border = flags.BORDERS[flags.border_flag(self.border_mode)]
        name = "fill_mask" if inpt.container.role is MASK else "fill"
        fill = _saturated(name, getattr(self, name), inpt) if border == CONSTANT else (0,)
        return inpt._warped(self._mapping(inpt, params), self._filter_for(inpt), border, fill)
