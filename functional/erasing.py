"""Erasing a rectangle."""

import functools
from typing import Any

import numpy as np
import torch

from ..core import arguments
from ..core.addresses import Constants
from ..core.arguments import integer
from ..core.containers import open_tensor
from ..core.dtypes import DType, dtype_of
from ..core.in_torch import IN_TORCH
from ..core.interception import aside, unmarked
from ..core.open_numbers import Held
from ..core.pixels import Memory, Pixels
from ..core.roles import MASK
from ..engine.border import adjust_input
from ..engine.in_place import overwrite
from ..engine.primitives.paste import Paste
from ..engine.program.stand_ins import lasting, memory_from
from ..engine.tagged import TaggedArray
from ..engine.torch_ops.operands import into_torch


def _as_samples(values: torch.Tensor, dtype: DType, mode: str | None) -> torch.Tensor:
    return (values.bool() * 255 if mode == "1" else values).to(dtype=dtype.torch)


@functools.lru_cache(maxsize=64)
def _colour(values: tuple[float, ...], channels: int, dtype: DType, mode: str | None) -> Constants:
    if len(values) not in (1, channels):
        raise ValueError(f"v must be one value or one for each of the image's {channels} channels, got {values}")
    with aside():
        samples = _as_samples(torch.tensor(values, dtype=torch.float64, device="cpu").expand(channels), dtype, mode)
        return Constants(samples.contiguous().view(torch.uint8).numpy())


def _broadcast(values: torch.Tensor, shape: tuple[int, ...]) -> Memory | None:
    """`values` repeated to `shape`, though a single column stays single. None if they do not fit."""
    # The usual three axes are spared torch's operations, which take as long as the kernel.
    patch = open_tensor(values, None) if values.ndim == 3 else None
    if type(patch) is not Memory:
        while values.ndim > len(shape) and len(values) == 1:
            values = values[0]
        try:
            values = values.expand(shape)
        except RuntimeError:
            return None
        if type(patch := open_tensor(values, None)) is not Memory:
            return patch
    channels, rows, columns = shape[-3:]
    if patch.channels == 1:
        patch.channels, patch.channel_stride = channels, 0
    if patch.height == 1:
        patch.height, patch.row_stride = rows, 0
    if patch.channels != channels or patch.height != rows or patch.width not in (1, columns):
        return None
    if patch.width == 1 or not patch.pixel_stride:
        patch.width, patch.pixel_stride = 1, 0
    return patch


def _patch(v: Any, pixels: Pixels, mode: str | None, rows: int, columns: int, copy: bool) -> Memory:
    dtype, channels = pixels.dtype, pixels.channels
    if isinstance(v, (torch.Tensor, Held)) or (isinstance(v, np.ndarray) and v.ndim > 1):
        return memory_from(pixels, _patch_of_pixels, v, (*pixels.batch, channels, rows, columns), dtype, mode, copy)
    colour = lasting(_colour(arguments.fill_values(v, "v"), channels, dtype, mode))
    return Memory(None, colour, dtype, colour.address, (channels, rows, 1), (dtype.itemsize, 0, 0))


def _patch_of_pixels(v: Any, shape: tuple[int, ...], dtype: DType, mode: str | None, copy: bool) -> Memory:
    if isinstance(v, np.ndarray):
        native = dtype_of(v.dtype.newbyteorder("="), "v's dtype").numpy
        v = torch.from_numpy(np.array(np.moveaxis(v, -1, -3) if v.ndim > 2 else v, native))
    values = unmarked(v)
    if values.dtype is not dtype.torch or mode == "1":
        values = _as_samples(values, dtype, mode)
    patch = _broadcast(values.clone() if copy else values, shape)
    if patch is None:
        raise ValueError(f"v must broadcast to the erased ...CHW shape {shape}, got {tuple(v.shape)}")
    return patch


def _sliced(start: int, count: int, size: int) -> tuple[int, int]:
    """The start and the length of `range(size)[start : start + count]`."""
    if 0 <= start <= start + count <= size:
        return start, count
    first, stop = (max(end + size, 0) if end < 0 else min(end, size) for end in (start, start + count))
    return first, max(stop - first, 0)


@adjust_input
def erase(inpt: Any, i: int, j: int, h: int, w: int, v: Any, inplace: bool = False) -> Any:
    """Set rows `i` to `i + h` of columns `j` to `j + w` to `v`.

    `v` is a number, a number for each channel, or pixels that broadcast: a ...CHW tensor, or an HW or ...HWC array.

    >>> F.erase(np.ones((2, 3), np.uint8), 0, 1, 1, 2, 7).tolist()
    [[1, 7, 7], [1, 1, 1]]
    """
    pixels, container = inpt.pixels, inpt.container
    if container.role is MASK:
        raise TypeError("erase needs an image, got a mask")
    i, j, inplace = integer("i", i), integer("j", j), arguments.flag("inplace", inplace)
    (top, rows), (left, columns) = _sliced(i, integer("h", h), pixels.height), _sliced(j, integer("w", w), pixels.width)
    patch = _patch(v, pixels, container.mode, rows, columns, copy=inplace)
    pixels = into_torch(pixels) if patch.device == IN_TORCH else pixels
    result = TaggedArray(Paste(pixels, patch, top, left, columns), container)
    return overwrite(inpt, result) if inplace else result
