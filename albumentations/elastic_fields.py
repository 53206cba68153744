"""Random smooth fields, with the distribution of albumentations' blurred noise.

A wide blur leaves no fine detail, so its noise is drawn for cells of a third of its deviation, and the blurred cells
are enlarged. That takes a hundredth of the time.
"""

import math
import statistics
from typing import Any

import torch

from .. import functional as F
from ..core.pixels import check_fits_memory
from ..engine.border import adjust_input
from ..pipeline import draws

_LEAST_COARSE_SIGMA = 8
_CELLS_PER_SIGMA = 3
_SHORT_RADIUS = 8


@adjust_input
def _blurred(noise: Any, sigmas: list[float], radii: list[int]) -> Any:
    """With the edges repeated. Both lists have x before y."""
    padded = F.pad(noise, radii, padding_mode="edge")
    return F.crop(F.gaussian_blur(padded, [2 * radius + 1 for radius in radii], sigmas), *radii[::-1], *noise._size())


def _inner(side: int) -> int:
    """How many pixels lie between the first and the last, which the blur repeats and so are cells of their own."""
    return max(side - 2, 1)


@adjust_input
def _enlarged(cells: Any, height: int, width: int) -> Any:
    """Of the outer ring of cells, one pixel is kept."""
    rows, columns = _inner(height), _inner(width)
    top, left = (round(side / (count - 2)) for side, count in zip((rows, columns), cells._size(), strict=True))
    whole = F.resize(cells, [rows + 2 * top, columns + 2 * left], antialias=False)
    return F.crop(whole, top - 1, left - 1, height, width)


def _noise(rows: int, columns: int, gaussian: bool) -> torch.Tensor:
    noise, generator = torch.empty(1, rows, columns, dtype=torch.float32, device="cpu"), draws.state.generator
    return noise.normal_(generator=generator) if gaussian else noise.uniform_(-1, 1, generator=generator)


def _largest_of(count: int) -> float:
    """Draw the largest magnitude among that many normal numbers."""
    tail = -math.expm1(math.log(max(draws.uniform(0.0, 1.0), 1e-9)) / count)
    return -statistics.NormalDist().inv_cdf(min(max(tail / 2, 1e-300), 0.499))


def _deviations(cells: int, size: float) -> torch.Tensor:
    """A cell is the mean of `size` pixels. Those at the ends are single pixels."""
    return torch.tensor([1, *[size**-0.5] * cells, 1], dtype=torch.float32, device="cpu")


def random_field(
    height: int, width: int, alpha: float, sigma: float, planes: int, gaussian: bool, short: bool
) -> torch.Tensor:
    """A displacement for `functional.elastic`, without its first axis. With one of `planes`, x and y move alike.

    As in albumentations, the planes are blurred as one tall image, and normal noise is divided by its largest value.
    """
    check_fits_memory(16 * height * width, f"a displacement of {height} x {width} pixels")
    if not (height and width):
        return torch.empty(height, width, 2, device="cpu")
    gains = torch.tensor([[[2 * alpha / width]], [[2 * alpha / height]]], dtype=torch.float32, device="cpu")
    if short or sigma < _LEAST_COARSE_SIGMA:
        noise, radius = _noise(planes * height, width, gaussian), _SHORT_RADIUS if short else round(8 * sigma + 1) // 2
        largest = max(-noise.min().item(), noise.max().item(), 1e-6) if gaussian else 1
        field = _blurred(noise, [sigma] * 2, [radius] * 2).view(planes, height, width) * (gains / largest)
        return field.permute(1, 2, 0)
    rows, columns = (math.ceil(_inner(side) * _CELLS_PER_SIGMA / sigma) for side in (height, width))
    across, down = _inner(width) / columns, _inner(height) / rows
    noise = _noise(planes * rows + 2, columns + 2, gaussian)
    noise *= _deviations(planes * rows, down)[:, None] * _deviations(columns, across)
    sigmas = [math.sqrt((sigma / size) ** 2 - 1 / 6) for size in (across, down)]  # enlarging blurs by the rest
    cells = _blurred(noise, sigmas, [math.ceil(4 * each) for each in sigmas])[0]
    largest = _largest_of(planes * height * width) if gaussian else 1
    cells = torch.stack((cells[: rows + 2], cells[-rows - 2 :])) * (gains / largest)
    return _enlarged(cells, height, width).permute(1, 2, 0)
