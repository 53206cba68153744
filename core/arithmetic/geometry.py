"""Where a nearest resize reads, for every back end."""

from typing import Any

import numpy as np

from . import formula

AS_TORCH, AS_PILLOW, AS_OPENCV = range(3)
"""How positions are rounded: to float32; in float64, by adding the scale to the last; in float64, as a product."""


@formula
def nearest_position(index: Any, scale: float, offset: float, detour: float) -> Any:
    """Where a nearest resize reads its source, rounded to float32 as in torch. `detour` decides some ties."""
    return np.float32(np.float32(scale * (index + offset) - detour) + detour)
