"""Reading any container's pixels into NumPy, and turning any values into levels that a screen can show."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
import torch

from ..core.annotations import Mask
from ..core.dtypes import dtype_of
from ..core.layouts import layout_for
from ..core.roles import MASK
from ..engine.border import role_of, tag

Normalization = tuple[Sequence[float], Sequence[float]]
"""Mean and standard deviation."""

_OVERSHOOT = 0.25  # how far a sharp filter takes floats outside [0, 1]
_NOT_FINITE = (255, 0, 255)
_SHOWN_AS = {"La": "LA", "RGBa": "RGBA"}  # Pillow has no way from these to other modes


class Raster(NamedTuple):
    values: np.ndarray
    """...HWC, and possibly a view of the caller's memory."""
    layout: str
    description: str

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
    return Raster(np.moveaxis(values.transpose(axes.to_chw(range(values.ndim))), -3, -1), axes.letters, description)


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


def levels(values: np.ndarray, normalization: Normalization | None) -> tuple[np.ndarray, str]:
    """HWC values as uint8, and a remark if their range was stretched for that."""
    if values.dtype == np.uint8:
        return values, ""
    has_own_range = values.dtype.kind in "fb"
    values = _unnormalized(values, normalization).astype(np.float64)
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    remark = ""
    if not (has_own_range and low >= -_OVERSHOOT and high <= 1 + _OVERSHOOT):
        first, last = (f"{end:.0f}" if 100 < abs(end) < 1e7 else f"{end:.3g}" for end in (low, high))
        remark = f"stretched from {first} to {last}" if low < high else f"all {first}"
        values = (values / 2 - low / 2) / (high / 2 - low / 2) if low < high else values - low + 0.5
    return np.rint(np.nan_to_num(values).clip(0, 1) * 255).astype(np.uint8), remark


def planes(values: np.ndarray, normalization: Normalization | None) -> list[tuple[PIL.Image.Image, str]]:
    """A picture of HWC values, with its remark; or one of each channel, if they are not grey, RGB or RGBA."""
    shown, remark = levels(values, normalization)
    channels = values.shape[-1]
    as_one = channels in (1, 3) or (channels == 4 and not remark and normalization is None)
    pictures = []
    for part in [slice(None)] if as_one else [slice(c, c + 1) for c in range(channels)]:
        colours = np.repeat(shown[..., part], 3 if shown[..., part].shape[-1] == 1 else 1, -1)
        broken = ~np.isfinite(values[..., part]).all(-1)
        colours[broken] = (*_NOT_FINITE, 255)[: colours.shape[-1]]
        remarks = [remark, f"{broken.sum()} not finite (magenta)" if broken.any() else ""]
        pictures.append((PIL.Image.fromarray(colours), "\n".join(filter(None, remarks))))
    return pictures
