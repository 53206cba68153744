"""Noise and compression artefacts."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ..core import arguments
from ..core.containers import ArrayContainer, open_array, open_tensor
from ..core.dtypes import BOOL, INT32, INT64, UINT8, real_dtype
from ..core.errors import NoTorchForm
from ..core.in_torch import IN_TORCH
from ..core.layouts import layout_for
from ..core.pillow import UNBLENDABLE_MODES
from ..core.pixels import Pixels, device_of, lengths_of
from ..core.roles import MASK
from ..engine.border import adjust_input, tag
from ..engine.evaluation import deliver, downloaded, note_reading, uploaded
from ..engine.files.jpeg_artefacts import through_jpeg
from ..engine.primitives.colour import looked_up
from ..engine.primitives.combine import AddNoise
from ..engine.primitives.values import cast
from ..engine.program.normals import normals
from ..engine.tagged import TaggedArray
from ..engine.torch_ops.learned import is_learned, number_or_learned
from ..engine.torch_ops.operands import into_torch
from .modes import has_alpha

_JPEG_MAX_SIDE = 65500
_JPEG_MODES = {1: "L", 3: "RGB"}
_INKS_INVERTED = np.tile(np.arange(255, -1, -1), (4, 1))


def _described(image: TaggedArray) -> str:
    if image.container.role is MASK:
        return "a mask"
    if image.container.mode is not None:
        return f"a PIL image of mode {image.container.mode}"
    return f"{image.pixels.channels} channels of dtype {image.pixels.dtype}"


@adjust_input
def gaussian_noise(
    inpt: Any, mean: float = 0.0, sigma: float = 0.1, clip: bool = True, *, generator: torch.Generator | None = None
) -> Any:
    """Add normal noise. `mean` and `sigma` are on the scale where white is 1.

    Without `clip`, floats may leave [0, 1] and integers wrap around. A PIL image keeps its alpha.

    >>> F.gaussian_noise(np.array([[0, 250]], np.uint8), mean=0.1, sigma=0.0)
    array([[ 25, 255]], dtype=uint8)
    """
    mean, sigma = number_or_learned("mean", mean), number_or_learned("sigma", sigma, 0)
    arguments.generator(generator)
    pixels, container, clip = inpt.pixels, inpt.container, arguments.flag("clip", clip)
    dtype, levels = pixels.dtype, pixels.dtype.is_integer
    if dtype is BOOL or container.role is MASK or container.mode in UNBLENDABLE_MODES:
        raise ValueError(f"gaussian_noise needs an image of intensities, got {_described(inpt)}")
    working, white = real_dtype(dtype), dtype.white
    noise = normals(lengths_of(pixels), torch.float32 if levels else dtype.torch, generator)
    pixels = into_torch(pixels) if is_learned(mean, sigma) else pixels
    bounds = (0, white) if clip else (-math.inf, math.inf)
    colours, drawn = pixels.channels - has_alpha(inpt), open_tensor(noise.to(working.torch), None)
    pixels = pixels if dtype is UINT8 and clip else cast(pixels, working)
    pixels = AddNoise(pixels, drawn, colours, mean * white, sigma * white, levels, bounds)
    if levels and not clip:  # a cast from floats would saturate, and one from integers wraps
        pixels = cast(pixels, INT32 if dtype.itemsize < 4 else INT64)
    return TaggedArray(cast(pixels, dtype), container)


def checked_quality(quality: Any) -> int:
    if isinstance(quality, bool):
        raise TypeError(f"quality must be an integer from 1 to 100, got {quality}")
    return arguments.integer("quality", quality, 1, 100)


@adjust_input
def jpeg(image: Any, quality: int) -> Any:
    """Compress a uint8 image of 1 or 3 channels as JPEG, at a `quality` from 1 to 100, and decompress it.

    >>> F.jpeg(PIL.Image.new("L", (8, 8), 100), quality=1).getpixel((0, 0))
    96
    """
    pixels, container, quality = image.pixels, image.container, checked_quality(quality)
    mode = container.mode or _JPEG_MODES.get(pixels.channels)
    if pixels.dtype is not UINT8 or container.role is MASK or mode not in ("L", "RGB", "CMYK"):
        raise ValueError(f"jpeg needs 1 or 3 channels of uint8, or mode L, RGB or CMYK; got {_described(image)}")
    if max(pixels.height, pixels.width) > _JPEG_MAX_SIDE:
        raise ValueError(f"a JPEG image has at most {_JPEG_MAX_SIDE} pixels a side, got {image._size()}")
    if mode == "CMYK":  # which JPEG holds inverted
        inverted = recoded(image, "JPEG", lambda inks: through_jpeg(looked_up(inks, _INKS_INVERTED), quality))
        return inverted._with(looked_up(inverted.pixels, _INKS_INVERTED))
    return recoded(image, "JPEG", lambda levels: through_jpeg(levels, quality))


def recoded(image: TaggedArray, codec: str, recode: Callable[[Pixels], Pixels]) -> TaggedArray:
    """Each image of levels, put through `recode` on the host."""
    pixels, container, name = image.pixels, image.container, codec.lower()
    if 0 in lengths_of(pixels):
        return image
    if (device := device_of(pixels)) == IN_TORCH:
        raise NoTorchForm(
            f"{name} has no derivative and no form in torch's operations; give it a real, detached tensor"
        )
    if device is not None:
        message = f"{name}'s codec runs on the CPU, so the image is copied from the GPU and back"
        warnings.warn(message, stacklevel=4)
        result = recoded(TaggedArray(downloaded(pixels, container), container), codec, recode)
        return TaggedArray(uploaded([(result.pixels, container)], device)[0], container)
    note_reading(codec)
    if pixels.batch:
        batch = deliver(pixels, ArrayContainer(layout_for(len(pixels.batch) + 3, "HWC")))
        for each in batch.reshape(-1, *batch.shape[-3:]):
            each[...] = recoded(tag(each), codec, recode)
        return TaggedArray(open_array(batch, None), container)
    return TaggedArray(recode(pixels), container)
