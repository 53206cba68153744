"""The form of a warp. It picks its own taps wherever `grid_sample` lacks the filter, the border or a derivative."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from ....core.arithmetic.borders import CONSTANT
from ....core.arithmetic.warps import PERSPECTIVE
from ....core.dtypes import UINT8, real_dtype
from ....core.interception import has_tangents
from ....core.interpolation import CV_CUBIC
from ....core.warps import Affine, Displacement, Lens, Perspective, source_places
from ...primitives.warping import HARD_BILINEAR, Warp, edge_rule, mapping_form
from ..operands import as_levels, beside, constant, repeated, samples
from ..registry import chosen, in_torch_for_each
from .moves import picker

_FAR = 2.0**30
_SAMPLING_HAS_SECOND_DERIVATIVES = torch.__version__ >= "2.14"
_TAPS = {"nearest": 1, "bilinear": 2, HARD_BILINEAR: 2, "bicubic": 4, CV_CUBIC: 4}


def _stacked(values: Iterable[Any], self: Warp, images: Tensor) -> Tensor:
    """An array or a tensor for each share of the images, with the axes N and C in front."""
    real = self.real.torch
    given = [
        beside(each, images).to(real) if isinstance(each, Tensor) else constant(each, images, real) for each in values
    ]
    return repeated(torch.stack(given), images)[:, None]


def _displaced(each: Sequence[Any], images: Tensor) -> list[Tensor]:
    across, down = _stacked((one.mapping.field for one in each), each[0], images).unbind(-1)
    columns, rows = (_stacked((one.centres[axis].values for one in each), each[0], images) for axis in (0, 1))
    return [across + columns[..., None, :], down + rows[..., None]]


def _through_lens(each: Sequence[Any], images: Tensor) -> list[Tensor]:
    self, axes = each[0], zip(*(source_places(one.mapping) for one in each), strict=True)
    sizes = self.source.width, self.source.height
    return [(2 * _stacked(axis, self, images) + 1) / size - 1 for axis, size in zip(axes, sizes, strict=True)]


def _projected(each: Sequence[Warp], images: Tensor) -> list[Tensor]:
    self, real = each[0], each[0].real.torch
    forms = [mapping_form(one, (0, 0, one.height, one.width)) for one in each]
    kind, _, first_x, first_y = forms[0]
    numbers = repeated(constant([list(map(float, form[1])) for form in forms], images, real), images)
    numbers = numbers[..., None, None, None]
    x, y = (torch.arange(length, dtype=real, device=images.device) for length in (self.width, self.height))
    x, y = x + first_x, y[:, None] + first_y
    rows = numbers[:, :3] / (self.source.width / 2), numbers[:, 3:6] / (self.source.height / 2)
    grid = [torch.addcmul(x * row[:, 0], y, row[:, 1]) + row[:, 2] for row in rows]
    if kind == PERSPECTIVE:
        divisor = torch.addcmul(x * numbers[:, 6], y, numbers[:, 7]) + 1
        grid = [axis / divisor - 1 for axis in grid]
    return grid


_POSITIONS: dict[type, Callable[[Sequence[Any], Tensor], list[Tensor]]] = {
    Affine: _projected,
    Perspective: _projected,
    Displacement: _displaced,
    Lens: _through_lens,
}
"""x and y in the source, with -1 and 1 at its edges, as (N or 1, 1, height, width)."""


def _cubic(distance: Tensor, a: float) -> Tensor:
    """Keys's kernel, up to a distance of 2."""
    near = ((a + 2) * distance - (a + 3)) * distance * distance + 1
    return near.where(distance < 1, a * (((distance - 5) * distance + 8) * distance - 4))


def _taps(position: Tensor, count: int, a: float, dtype: torch.dtype) -> list[tuple[Tensor, Tensor]]:
    """The place and the weight of each along one axis."""
    whole = position.detach().floor()
    place, fraction = whole.long(), (position - whole).to(dtype)
    if count == 2:
        return [(place, 1 - fraction), (place + 1, fraction)]
    return [(place + k, _cubic(k - fraction if k > 0 else fraction - k, a)) for k in range(-1, 3)]


def _sampled(self: Warp, images: Tensor, grid: Sequence[Tensor]) -> Tensor:
    """Bilinear, on a constant."""
    places = torch.stack(list(grid), -1)[:, 0]
    places = places if type(self.mapping) is Affine else places.nan_to_num(-_FAR).clamp(-_FAR, _FAR)
    places = places.expand(images.shape[0], -1, -1, -1)
    if not self.fill.values.any():
        return grid_sample(images, places, align_corners=False)
    fill = samples(self.fill, images)[: self.channels, None, None]
    return grid_sample(images - fill, places, align_corners=False) + fill


def _in_pixels(axis: Tensor, size: int) -> Tensor:
    """It rounds as torch's sampling does, which decides ties."""
    return torch.add(axis.new_full((), -0.5), axis + 1, alpha=size / 2).nan_to_num(-_FAR).clamp(-_FAR, _FAR)


@in_torch_for_each(Warp, lambda self: (type(self.mapping), self.interpolation, self.border, self.fill, self.real))
def _warp(each: Sequence[Warp], images: Tensor) -> Tensor:
    self = each[0]
    count = chosen(self, "interpolation", self.interpolation, _TAPS)
    grid = chosen(self, "mapping", type(self.mapping), _POSITIONS)(each, images)
    is_usual = (self.interpolation, self.border, self.dtype) == ("bilinear", CONSTANT, self.real)
    if is_usual and _SAMPLING_HAS_SECOND_DERIVATIVES and not has_tangents() and np.isfinite(self.fill.values).all():
        return _sampled(self, images, grid)
    x, y = _in_pixels(grid[0], self.source.width), _in_pixels(grid[1], self.source.height)
    if count == 1:
        return picker(self, images, self.border, self.fill)(y.round().long(), x.round().long())
    rim, a, reach = edge_rule(self, type(self.mapping) is Displacement)
    pick, dtype = picker(self, images, rim, self.fill), real_dtype(self.dtype).torch
    result: Any = None
    across = _taps(x, count, a, dtype)
    for row, row_weight in _taps(y, count, a, dtype):
        for column, column_weight in across:
            tap, weight = pick(row, column).to(dtype), row_weight * column_weight
            result = tap * weight if result is None else torch.addcmul(result, tap, weight)
    result = as_levels(result) if self.dtype is UINT8 else result
    if self.border != CONSTANT or rim == CONSTANT:
        return result
    inside = (x >= -reach) & (x < self.source.width - 1 + reach) & (y >= -reach) & (y < self.source.height - 1 + reach)
    return result.where(inside, samples(self.fill, images)[: self.channels, None, None])
