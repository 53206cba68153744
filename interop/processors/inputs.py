"""A call's images in our layouts. Those in RGB are taken as they are, and the original converts the others."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import PIL.Image
import torch

from ...core.interception import needs_torch
from ...engine.files.lazy_image import LazyImage
from .classes import Unsupported

_CHANNEL_COUNTS = 1, 3, 4
"""transformers takes the first axis of such a length for the channels."""


def is_rgb(image: Any) -> bool:
    """Whether it is a PIL image that a conversion to RGB leaves as it is."""
    if not isinstance(image, PIL.Image.Image) or image.mode != "RGB":
        return False
    if type(image) is LazyImage and "info" not in vars(image):  # asking for that would read or decode the file
        if image._file.format in ("JPEG", "WEBP"):
            return True
        if image._file.format == "PNG":
            with image._file.opened() as header:
                if "transparency" not in header.info:
                    return True
    return image.info.get("transparency") is None


def rgb_axis(image: Any, data_format: Any) -> int | None:
    """That of an array's or a tensor's three channels, if there is no doubt about it."""
    if not isinstance(image, (np.ndarray, torch.Tensor)) or image.ndim != 3:
        return None
    if data_format is None:
        axes = [axis for axis in (0, 2) if image.shape[axis] in _CHANNEL_COUNTS]
    else:
        axes = [2 if data_format == "channels_last" else 0]
    return axes[0] if len(axes) == 1 and image.shape[axes[0]] == 3 else None


def laid_out(image: Any, channel_axis: int) -> Any:
    """A view, as an HWC array or a plain CHW tensor. `channel_axis` is that of one image, or of a clip's frame."""
    if isinstance(image, np.ndarray):
        return np.asarray(image) if channel_axis else np.moveaxis(np.asarray(image), -3, -1)
    if needs_torch(image):
        raise Unsupported("a tensor requires a gradient, or has no memory that pixmill's kernels can read")
    image = image.detach().as_subclass(torch.Tensor)
    return image.movedim(-1, -3) if channel_axis else image


def converted_by(processor: Any, image: Any, do_convert_rgb: bool | None, data_format: Any) -> Any:
    """What a mode or an alpha channel means differs between versions of transformers, so the original decides."""
    convert = getattr(processor, "process_image", None) or processor._process_image
    return laid_out(convert(image, do_convert_rgb=do_convert_rgb, input_data_format=data_format), 0)


def prepared(processor: Any, images: Sequence[Any], options: Any) -> list[Any]:
    """Lists within the list stay."""

    def each(image: Any) -> Any:
        if is_rgb(image):
            return image
        if isinstance(image, (list, tuple)):
            return list(map(each, image))
        if (axis := rgb_axis(image, options.input_data_format)) is not None:
            return laid_out(image, axis)
        return converted_by(processor, image, options.do_convert_rgb, options.input_data_format)

    return list(map(each, images))


def form_of(image: Any) -> tuple[str, int]:
    """The dtype's name and the number of channels of a prepared image, or of a clip."""
    if isinstance(image, PIL.Image.Image):
        return "uint8", 3
    if isinstance(image, np.ndarray):
        return image.dtype.name, image.shape[-1]
    return str(image.dtype).removeprefix("torch."), image.shape[-3]


def size_of(image: Any) -> tuple[int, int]:
    """The height and width of a prepared image."""
    if isinstance(image, PIL.Image.Image):
        return image.height, image.width
    height, width = image.shape[-3:-1] if isinstance(image, np.ndarray) else image.shape[-2:]
    return height, width
