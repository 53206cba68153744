"""What forms compute with besides their source: constants, a number for each image, and second inputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...core.addresses import Constants
from ...core.containers import tensor_container
from ...core.dtypes import BFLOAT16, BY_TORCH, real_dtype
from ...core.in_torch import IN_TORCH, InTorch
from ...core.interception import aside, is_intercepted
from ...core.pixels import Pixels, device_of
from ..evaluation import deliver
from ..primitives.windows import copied
from .running import as_images, computed


def constant(values: Any, like: Tensor, dtype: torch.dtype | None = None) -> Tensor:
    """Numbers, or an array, on the device of `like`. They get its dtype unless another is given."""
    values = np.array(values) if isinstance(values, np.ndarray) else values  # torch refuses some strides
    return torch.tensor(values, dtype=dtype or like.dtype, device="cpu").to(like.device)


def for_each(values: Sequence[Any], images: Tensor, dtype: torch.dtype | None = None) -> Tensor:
    """A number for each equal share of the images, with the shape (N or 1, 1, 1, 1)."""
    numbers = constant(list(values), images, dtype)
    return repeated(numbers, images).view(-1, 1, 1, 1)


def repeated(rows: Tensor, images: Tensor) -> Tensor:
    """A row for each equal share of the images, as one for each image. A single row stays single."""
    if rows.shape[0] in (1, images.shape[0]):
        return rows
    return rows.repeat_interleave(images.shape[0] // rows.shape[0], 0)


def samples(values: Constants, like: Tensor) -> Tensor:
    """Constants that lie in memory as samples of the dtype of `like` do, such as a fill."""
    if like.dtype is BFLOAT16.torch:  # its bits are the high half of a float32's
        return constant((values.values.view(np.int16).astype(np.int32) << 16).view(np.float32), like)
    return constant(values.values.view(BY_TORCH[like.dtype].numpy), like)


def as_floats(images: Tensor) -> Tensor:
    return images.to(real_dtype(BY_TORCH[images.dtype]).torch)


def as_levels(values: Tensor) -> Tensor:
    """Rounded and clipped to uint8."""
    return values.round().clamp(0, 255).to(torch.uint8)


def tensor_of(pixels: Pixels) -> Tensor:
    """Any pixels as a ...CHW tensor. The kernels compute those that do not start from `InTorch`."""
    if device_of(pixels) == IN_TORCH:
        return computed(pixels)
    with aside():
        tensor = deliver(copied(pixels), tensor_container(torch.Tensor, len(pixels.batch) + 3))
        values = (tensor.float() if pixels.dtype is BFLOAT16 else tensor).numpy(force=True)
    # A trace takes a constant only from a function that it sees.
    return torch.tensor(values, dtype=tensor.dtype, device=tensor.device) if is_intercepted() else tensor


def into_torch(pixels: Pixels) -> Pixels:
    """The same pixels, for a step whose other input needs torch's operations."""
    return pixels if device_of(pixels) == IN_TORCH else InTorch(tensor_of(pixels))


def beside(argument: Any, images: Tensor) -> Any:
    """A tensor on the device of `images`, or a number as it is."""
    if not isinstance(argument, Tensor):
        return argument
    if argument.is_meta and not images.is_meta:
        raise ValueError(f"an image on '{images.device}' needs arguments that have values, got a meta tensor")
    return argument.to(images.device)


def operand(pixels: Pixels, images: Tensor) -> Tensor:
    """A primitive's second input, as NCHW on the device of `images`."""
    return beside(as_images(tensor_of(pixels)), images)


def with_others_kept(changed: Tensor, images: Tensor) -> Tensor:
    """The first channels of `images` replaced."""
    colours = changed.shape[1]
    return changed if colours == images.shape[1] else torch.cat([changed, images[:, colours:]], 1)


def first_channels(images: Tensor, count: int) -> Tensor:
    return images if count == images.shape[1] else images[:, :count]
