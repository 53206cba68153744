"""Reading any container's pixels into NumPy, and turning any values into levels that a screen can show."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
import torch

from ..core import arguments
from ..core.annotations import Mask
from ..core.dtypes import dtype_of
from ..core.layouts import layout_for
from ..core.roles import MASK
from ..engine.border import role_of, tag

Normalization = tuple[Sequence[float], Sequence[float]]
"""Mean and standard deviation."""

_OVERSHOOT = 0.25  # how far a sharp filter takes floats outside [0, 1]
_MOST_BANDS = 1024
_NOT_FINITE = (255, 0, 255)
_SHOWN_AS = {"La": "LA", "RGBa": "RGBA"}  # Pillow has no way from these to other modes


class Raster(NamedTuple):
    values: np.ndarray
    """...HWC, and possibly a view of the caller's memory."""
    layout: str
    description: str
    has_alpha: bool = False
    """Whether the last of four channels is known to be opacity. Only a PIL image says so."""

    @property
    def size(self) -> tuple[int, int]:
        return self.values.shape[-3], self.values.shape[-2]


def as_array(data: Any) -> np.ndarray:
    if not isinstance(data, torch.Tensor):
        return np.asarray(data)
    if data.is_meta or data.is_nested or data.layout is not torch.strided:
        raise TypeError("a tensor must be dense and hold values to be shown, got a sparse, nested or meta one")
    tensor = data.detach().as_subclass(torch.Tensor)
    return (tensor.float() if tensor.dtype is torch.bfloat16 else tensor).numpy(force=True)


def _colours_of(image: PIL.Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        return np.asarray(image)
    image = image.convert(_SHOWN_AS[image.mode]) if image.mode in _SHOWN_AS else image
    return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))


def raster_of(leaf: Any, layout: str | None) -> Raster:
    """Of an image, a clip, a batch or a mask."""
    is_mask, data = role_of(leaf) is MASK, leaf
    if isinstance(leaf, Mask):
        data, layout = leaf.data, leaf.layout
    elif is_mask:
        layout = None
    if not isinstance(data, (PIL.Image.Image, np.ndarray, torch.Tensor)):
        data = tag(data)._deliver()
    if isinstance(data, PIL.Image.Image):
        values, layout, usual = np.asarray(data) if is_mask else _colours_of(data), None, "HWC"
        description = f"{data.height} x {data.width} {data.mode}"
    else:
        dtype = dtype_of(
            data.dtype.newbyteorder("=") if isinstance(data, np.ndarray) else data.dtype, "an image's dtype"
        )
        values, usual = as_array(data), "CHW" if is_mask or isinstance(data, torch.Tensor) else "HWC"
        description = f"{' x '.join(map(str, values.shape))} {dtype}"
    axes = layout_for(values.ndim, usual, layout)
    values = values if axes.has_channels else values[..., None]
    values = np.moveaxis(values.transpose(axes.to_chw(range(values.ndim))), -3, -1)
    return Raster(values, axes.letters, description, isinstance(data, PIL.Image.Image) and values.shape[-1] == 4)


def _unnormalized(values: np.ndarray, normalization: Normalization | None) -> np.ndarray:
    if normalization is None or values.dtype.kind != "f":
        return values
    mean, std = normalization
    if not {len(mean), len(std)} <= {1, values.shape[-1]}:
        raise ValueError(
            f"mean and std must have one value, or one for each of the image's {values.shape[-1]} channels; "
            f"got {list(mean)} and {list(std)}"
        )
    return values * np.array(std) + np.array(mean)


class Rendering:
    """Which bands of an image are shown, and which of their values are black and white."""

    def __init__(self, value_range: Any = None, percentiles: Any = None, bands: Any = None, alpha: Any = False) -> None:
        if value_range is not None and percentiles is not None:
            raise ValueError(f"give either value_range or percentiles, got {value_range!r} and {percentiles!r}")
        self.value_range = None if value_range is None else _rising("value_range", value_range)
        self.percentiles = None if percentiles is None else _rising("percentiles", percentiles, 0, 100)
        self.alpha, self.bands = arguments.flag("alpha", alpha), None
        if bands is not None:
            listed = bands if arguments.is_sequence(bands) else [bands]
            if not 1 <= len(listed) <= _MOST_BANDS:
                raise ValueError(f"bands must be an index, or 1 to {_MOST_BANDS} of them; got {bands!r:.60}")
            self.bands = [arguments.integer("bands", band) for band in listed]

    def chosen(self, channels: int) -> list[int]:
        if not all(-channels <= band < channels for band in self.bands or ()):
            raise ValueError(f"bands must be below the image's {channels} channels, got {self.bands}")
        return [band % channels for band in self.bands or range(channels)]

    def is_one_picture(self, channels: int, has_alpha: bool) -> bool:
        count = len(self.chosen(channels))
        return count in (1, 3) or (count == 4 and (self.alpha or (has_alpha and self.bands is None)))


def _rising(name: str, value: Any, *bounds: float) -> tuple[float, float]:
    low, high = arguments.number_pair(name, value, *bounds)
    if low >= high:
        raise ValueError(f"{name} must be two numbers, the lower first; got {value!r}")
    return low, high


def _stretched(values: np.ndarray, low: float, high: float) -> np.ndarray:
    with np.errstate(over="ignore"):
        shares = (values / 2 - low / 2) / (high / 2 - low / 2) if low < high else np.sign(values - low) / 2 + 0.5
    return np.rint(np.nan_to_num(shares).clip(0, 1) * 255).astype(np.uint8)


def _remark(low: float, high: float) -> str:
    first, last = (f"{end:.0f}" if 100 < abs(end) < 1e7 else f"{end:.3g}" for end in (low, high))
    return f"stretched from {first} to {last}" if low < high else f"all {first}"


def _finite(values: np.ndarray) -> np.ndarray:
    finite = values[np.isfinite(values)]
    return finite if finite.size else np.array([0.0, 1.0])


def levels(values: np.ndarray, rendering: Rendering) -> tuple[np.ndarray, str]:
    """HWC values as uint8, and a remark if their range was stretched for that."""
    if values.dtype == np.uint8 and not (rendering.value_range or rendering.percentiles):
        return values, ""
    has_own_range, values = values.dtype.kind in "fb", values.astype(np.float64)
    if rendering.percentiles:  # of each band, as their ranges often differ
        bands = np.moveaxis(values, -1, 0)
        shown = [_stretched(band, *np.percentile(_finite(band), rendering.percentiles)) for band in bands]
        return np.stack(shown, -1), "percentiles {:g} to {:g}".format(*rendering.percentiles)
    low, high = rendering.value_range or (float(_finite(values).min()), float(_finite(values).max()))
    if not rendering.value_range and has_own_range and low >= -_OVERSHOOT and high <= 1 + _OVERSHOOT:
        return _stretched(values, 0, 1), ""
    return _stretched(values, low, high), _remark(low, high)


def planes(
    values: np.ndarray, normalization: Normalization | None, rendering: Rendering, has_alpha: bool
) -> list[tuple[PIL.Image.Image, str]]:
    """A picture of HWC values, with its remark; or one of each band, if they are not grey, RGB or RGBA."""
    as_one, opacity = rendering.is_one_picture(values.shape[-1], has_alpha), []
    values = _unnormalized(values, normalization)[..., rendering.chosen(values.shape[-1])]
    if as_one and values.shape[-1] == 4:  # opacity is never stretched
        white = np.iinfo(values.dtype).max if values.dtype.kind in "iu" else 1
        values, opacity = values[..., :3], [_stretched(values[..., 3:].astype(np.float64), 0, white)]
    shown, remark = levels(values, rendering)
    pictures = []
    for part in [slice(None)] if as_one else [slice(c, c + 1) for c in range(values.shape[-1])]:
        colours = np.concatenate([shown[..., part]] * (3 if shown[..., part].shape[-1] == 1 else 1) + opacity, -1)
        broken = ~np.isfinite(values[..., part]).all(-1)
        colours[broken] = (*_NOT_FINITE, 255)[: colours.shape[-1]]
        remarks = [remark, f"{broken.sum()} not finite (magenta)" if broken.any() else ""]
        pictures.append((PIL.Image.fromarray(colours), "\n".join(filter(None, remarks))))
    return pictures
