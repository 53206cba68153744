"""Pixels that only torch's own operations may read. A chain that starts from them runs in `engine/torch_ops/`."""

import warnings
from typing import Any, NoReturn

import torch

from .dtypes import dtype_of
from .errors import NoTorchForm
from .interception import aside
from .pixels import Pixels

IN_TORCH = -1
"""What `device_of` gives for such a chain, wherever its tensor is."""


class InTorch(Pixels):
    """`tensor` is ...CHW. Its lengths may be symbolic. `value` is the caller's object, if it came in `container`."""

    __slots__ = ("container", "tensor", "value")
    device = IN_TORCH

    def __init__(self, tensor: torch.Tensor, container: Any = None, value: Any = None) -> None:
        self.tensor, self.container, self.value = tensor, container, value
        self.dtype = dtype_of(tensor.dtype, "the image's dtype")
        *batch, channels, self.height, self.width = _lengths(tensor)
        self.batch, self.channels = tuple(batch), int(channels)

    @property
    def origin(self) -> NoReturn:
        raise NoTorchForm("this step works on an image's memory, and has no form in torch's operations")

    image_offsets = row_table = channel_stride = row_stride = pixel_stride = origin


def _lengths(tensor: torch.Tensor) -> torch.Size:
    if not torch._C._is_tracing():
        return tensor.shape
    warnings.warn(
        "torch.jit.trace holds the sizes that pixmill works out from this image's shape as constants; "
        "torch.export can leave them free",
        torch.jit.TracerWarning,  # type: ignore[attr-defined]
        stacklevel=1,
    )
    with aside():  # or each length would be a tensor
        return tensor.shape
