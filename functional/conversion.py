"""Moving an image to another container. Inside a pipeline this copies nothing: it decides what the last write fills."""

from typing import Any

import numpy as np
import torch

from ..core.containers import array_container, tensor_container
from ..core.dtypes import BOOL, BY_TORCH, FLOAT32, FLOAT64, INT16, INT32, UINT8, UINT16
from ..core.mask_container import MaskContainer
from ..core.pillow import DEFAULT_MODES, LAB_SIGN_BITS, MODES, PillowContainer
from ..core.pixels import Pixels
from ..core.tensor_image import image_class
from ..engine.border import adjust_input
from ..engine.primitives.colour import looked_up
from ..engine.primitives.values import LEVELS_TO_UNIT, Scale, cast
from ..engine.tagged import TaggedArray
from .values import multiplied

_LAB_SIGNS_FLIPPED = np.arange(256) ^ LAB_SIGN_BITS[:, None]


def _array_values(image: TaggedArray) -> Pixels:
    """The values that `numpy.asarray` gives for a PIL image. In two modes Pillow stores others."""
    pixels, mode = image.pixels, image.container.mode
    return cast(pixels, BOOL) if mode == "1" else looked_up(pixels, _LAB_SIGNS_FLIPPED) if mode == "LAB" else pixels


def as_tensor(image: TaggedArray, kind: type) -> TaggedArray:
    """`image` on its way to a ...CHW tensor of class `kind`."""
    pixels, source = _array_values(image), image.container
    return TaggedArray(pixels, tensor_container(kind, len(pixels.batch) + 3, None, source.channels_last))


def as_array(image: TaggedArray) -> TaggedArray:
    """A PIL image, or a mask that holds one, on its way to the array that `numpy.asarray` gives."""
    container = array_container(2 if image.pixels.channels == 1 else 3, None)
    is_marked = isinstance(image.container, MaskContainer)
    return TaggedArray(_array_values(image), image.container.around(container) if is_marked else container)  # type: ignore[attr-defined]


@adjust_input
def to_image(inpt: Any) -> Any:
    """A ...CHW tensor marked as an image: a `tv_tensors.Image` if torchvision is imported, else a `pixmill.Image`.

    Values and dtype are kept. A tensor shares its memory with the result.

    >>> F.to_image(np.zeros((4, 6, 3), np.uint8)).shape
    torch.Size([3, 4, 6])
    """
    return as_tensor(inpt, image_class())


@adjust_input
def pil_to_tensor(pic: Any) -> Any:
    """A PIL image as a plain CHW tensor of the same values.

    >>> F.pil_to_tensor(PIL.Image.new("L", (2, 1), 7))
    tensor([[[7, 7]]], dtype=torch.uint8)
    """
    if pic.container.mode is None:
        raise TypeError(f"pic must be a PIL image, got {pic.container.kind.__name__}")
    return as_tensor(pic, torch.Tensor)


@adjust_input
def to_tensor(inpt: Any) -> Any:
    """A PIL image or an array as a plain CHW tensor. uint8 becomes floats in [0, 1].

    Other values are kept, as they may be depths or labels. A 16-bit PIL image gives int32.

    >>> F.to_tensor(PIL.Image.new("L", (2, 1), 51))
    tensor([[[0.2000, 0.2000]]])
    """
    pixels, mode = _array_values(inpt), inpt.container.mode
    if mode is None and inpt.container.kind is not np.ndarray:
        raise TypeError(f"inpt must be a PIL image or a NumPy array, got {inpt.container.kind.__name__}")
    dtype = BY_TORCH[torch.get_default_dtype()]
    if mode == "1":
        pixels = cast(pixels, dtype)
    elif pixels.dtype is UINT16 and mode is not None:
        pixels = cast(pixels, INT32)
    elif pixels.dtype is UINT8 and dtype is FLOAT32:
        pixels = Scale(cast(pixels, FLOAT32), LEVELS_TO_UNIT)
    elif pixels.dtype is UINT8:
        pixels = cast(multiplied(cast(pixels, FLOAT64), 1 / pixels.dtype.white), dtype)
    return TaggedArray(pixels, tensor_container(torch.Tensor, len(pixels.batch) + 3))


def check_mode(mode: Any) -> None:
    if mode is not None and not (isinstance(mode, str) and mode in MODES):
        raise ValueError(f"mode must be None or one of {', '.join(MODES)}; got {mode!r}")


@adjust_input
def to_pil_image(pic: Any, mode: str | None = None) -> Any:
    """One tensor or array as a PIL image. Floats are scaled from [0, 1] to levels and clipped, unless `mode` is "F".

    >>> F.to_pil_image(torch.full((3, 4, 6), 1.02)).getpixel((0, 0))
    (255, 255, 255)
    """
    check_mode(mode)
    pixels = pic.pixels
    if pic.container.mode is not None:
        raise TypeError("pic must be a tensor or a NumPy array, got a PIL image")
    if pixels.batch or not 1 <= pixels.channels <= 4:
        raise ValueError(f"pic must be one image of 1 to 4 channels, got shape {pic.shape} ({pic.layout})")
    if pixels.dtype is BOOL and pixels.channels == 1 and mode in (None, "1"):
        return TaggedArray(cast(multiplied(cast(pixels, FLOAT32), 255), UINT8), PillowContainer("1"))
    if pixels.dtype.is_float:
        pixels = cast(pixels, FLOAT32) if mode == "F" else cast(multiplied(pixels, 255), UINT8)
    elif pixels.dtype is INT16:
        pixels = cast(pixels, UINT16)
    fitting = [name for name, held in MODES.items() if held == (pixels.dtype, pixels.channels) and name != "1"]
    if not fitting:
        raise TypeError(f"no PIL mode holds {pixels.channels} channels of dtype {pixels.dtype}")
    if mode is not None and mode not in fitting:
        raise ValueError(f"mode must be one of {fitting} for {pixels.channels} channels of {pic.dtype}, got {mode!r}")
    if mode == "LAB":
        pixels = looked_up(pixels, _LAB_SIGNS_FLIPPED)
    return TaggedArray(pixels, PillowContainer(mode or DEFAULT_MODES[MODES[fitting[0]]]))
