"""Changing the dtype and the range of values."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ..core import arguments
from ..core.addresses import Constants
from ..core.containers import ArrayContainer
from ..core.dtypes import BOOL, BY_TORCH, FLOAT16, FLOAT32, FLOAT64, DType, dtype_of
from ..core.in_torch import InTorch
from ..core.interception import aside, needs_torch
from ..core.pixels import Pixels
from ..core.roles import ANNOTATIONS, MASK
from ..engine.border import Function, adjust_input
from ..engine.in_place import overwrite
from ..engine.primitives.values import Scale, Shift, cast, normalized
from ..engine.primitives.windows import picked_channels
from ..engine.tagged import TaggedArray
from ..engine.torch_ops.operands import beside, constant, tensor_of


class UnsafeConversion(ValueError, RuntimeError):
    """Also a RuntimeError, which is what torchvision raises."""


def multiplied(pixels: Pixels, factor: float) -> Pixels:
    """Floats times `factor`, rounded to their own dtype."""
    if pixels.dtype.is_half:
        return cast(Scale(cast(pixels, FLOAT32), (factor, 1.0)), pixels.dtype)
    return Scale(pixels, (factor, 1.0))


def rescaled(pixels: Pixels, dtype: DType) -> Pixels:
    """In `dtype`, with white staying white."""
    source = pixels.dtype
    if source is dtype or (source.is_float and dtype.is_float):
        return cast(pixels, dtype)
    # torchvision computes in the float dtype, and float16 overflows on the wider integers.
    if dtype.is_float:
        if dtype is FLOAT16 and source.white > 1 << 15:
            return cast(rescaled(pixels, FLOAT32), dtype)
        return multiplied(cast(pixels, dtype), 1.0 / source.white)
    if source.is_float:
        if not source.is_half and dtype.itemsize >= source.itemsize:
            raise UnsafeConversion(f"{source} has too few digits to be scaled to dtype {dtype} safely")
        if source is FLOAT16 and dtype.white > 1 << 15:
            pixels = cast(pixels, FLOAT32)
        return cast(multiplied(pixels, dtype.white + 1.0 - 1e-3), dtype)
    if BOOL in (source, dtype):
        raise TypeError(f"scale=True has no meaning from {source} to dtype {dtype}; pass scale=False")
    bits = dtype.white.bit_length() - source.white.bit_length()
    return Shift(cast(pixels, dtype), bits) if bits > 0 else cast(Shift(pixels, bits), dtype)


def _annotation_as(inpt: Any, dtype: DType) -> Any:
    if inpt.container.mode is not None:  # few dtypes have a PIL mode, so such a mask becomes an array
        pixels = cast(inpt.pixels, BOOL) if inpt.container.mode == "1" else inpt.pixels
        inpt = TaggedArray(pixels, inpt.container.around(ArrayContainer(inpt.container.layout)))
    container = inpt.container
    if container.native_dtype(dtype) is None or (dtype is BOOL and container.role is not MASK):
        raise TypeError(f"the {container.role} in a {container.kind.__name__} cannot be converted to dtype {dtype}")
    if container.role is MASK:
        return TaggedArray(cast(inpt.pixels, dtype), container)
    return inpt._with(inpt.values, dtype=dtype)


def _of_any_rank(function: Function) -> Function:
    """Tell `adjust_input` that the function treats each number alone, and so needs no height or width."""
    function.takes_any_rank = True  # type: ignore[attr-defined]
    return function


@adjust_input
@_of_any_rank
def to_dtype(inpt: Any, dtype: torch.dtype = torch.float, scale: bool = False) -> Any:
    """Convert to a torch or NumPy dtype. With `scale`, the range follows: 255 in uint8 is 1.0 in floats.

    A float outside an integer dtype's range gives the nearest end. Annotations are never scaled.

    >>> F.to_dtype(torch.tensor([[0, 51, 255]], dtype=torch.uint8), torch.float32, scale=True)
    tensor([[0.0000, 0.2000, 1.0000]])
    """
    container = inpt.container
    target = (type(dtype) is torch.dtype and BY_TORCH.get(dtype)) or dtype_of(dtype)
    if container.role in ANNOTATIONS:
        return _annotation_as(inpt, target)
    if container.mode is not None or container.native_dtype(target) is None:
        held_in = "PIL image" if container.mode else "NumPy array"
        raise TypeError(f"a {held_in} cannot be converted to dtype {target}; make it a tensor with ToImage first")
    convert = rescaled if arguments.flag("scale", scale) else cast
    return TaggedArray(convert(inpt.pixels, target), container)


@adjust_input
@_of_any_rank
def convert_image_dtype(image: Any, dtype: torch.dtype = torch.float32) -> Any:
    """`to_dtype` with `scale=True`.

    >>> F.convert_image_dtype(torch.ones(1, 1, 1), torch.uint8)
    tensor([[[255]]], dtype=torch.uint8)
    """
    return to_dtype(image, dtype, True)


def per_channel(name: str, values: Any) -> tuple[float, ...]:
    """One finite number, or one for each channel."""
    if isinstance(values, (np.ndarray, torch.Tensor)) and values.ndim > 1:
        if values.ndim < 3 or values.reshape(-1).shape[0] != values.shape[-3]:
            raise ValueError(f"{name} must have one value for each channel, got shape {tuple(values.shape)}")
        values = values.reshape(-1)
    given = tuple(arguments.number(name, value) for value in (values if arguments.is_sequence(values) else [values]))
    if not given:
        raise ValueError(f"{name} must have one value, or one for each channel; got none")
    if name == "std" and not all(given):
        raise ValueError(f"std must not be zero, as the image is divided by it; got {list(given)}")
    return given


@functools.lru_cache(maxsize=256)
@aside()
def _normalization(mean: tuple[float, ...], std: tuple[float, ...], channels: int, dtype: DType) -> list[Constants]:
    """What to apply in turn. Half floats round after subtracting, as in torchvision, and so take two steps."""
    mean, std = per_channel("mean", mean), per_channel("std", std)
    if len({len(mean), len(std), channels} - {1}) > 1:
        raise ValueError(
            f"mean and std must have 1 value or one for each of the image's {channels} channels, "
            f"got {len(mean)} and {len(std)}, which do not broadcast"
        )
    count = channels and max(len(mean), len(std), channels)
    working = torch.float64 if dtype is FLOAT64 else torch.float32
    means, stds = (torch.tensor(x, dtype=dtype.torch, device="cpu").to(working).expand(count) for x in (mean, std))
    if not (means.isfinite().all() and (1 / stds).isfinite().all()):
        raise ValueError(f"mean {list(mean)} and std {list(std)} must be finite, and std not zero, in {dtype}")
    steps = (
        [(means, torch.ones_like(stds)), (torch.zeros_like(means), 1 / stds)] if dtype.is_half else [(means, 1 / stds)]
    )
    return [Constants(torch.stack(step, dim=1).numpy()) for step in steps]


def _in_torch(values: Any) -> bool:
    return isinstance(values, torch.Tensor) and needs_torch(values)


def _normalized_by_tensors(pixels: Pixels, mean: Any, std: Any) -> Pixels:
    """For a `mean` or `std` that is learned or traced, and so cannot be read."""
    images, numbers, count = tensor_of(pixels), [], pixels.channels
    for name, values in ("mean", mean), ("std", std):
        values = beside(values, images) if _in_torch(values) else constant(per_channel(name, values), images)
        is_a_row = values.ndim < 2 or (values.ndim > 2 and values.shape[-3] == values.numel())
        if not (is_a_row and values.numel() and (count == 1 or values.numel() in (1, count))):
            raise ValueError(f"{name} must have one value, or one for each channel; got shape {tuple(values.shape)}")
        numbers.append(values.to(images.dtype).reshape(-1, 1, 1))
        count = max(count, values.numel())
    return InTorch((images - numbers[0]) / numbers[1])


def _normalized(pixels: Pixels, mean: Any, std: Any) -> Pixels:
    dtype = pixels.dtype
    if not (type(mean) is list is type(std)) and (_in_torch(mean) or _in_torch(std)):
        return _normalized_by_tensors(pixels, mean, std)
    try:  # lists of numbers are checked once, behind the cache
        plain = type(mean[0]) is float is type(std[0])
        steps = _normalization(tuple(mean), tuple(std), pixels.channels, dtype) if plain else None
    except (TypeError, LookupError):
        steps = None
    if steps is None:
        steps = _normalization(per_channel("mean", mean), per_channel("std", std), pixels.channels, dtype)
    if len(steps[0].values) != pixels.channels:
        pixels = picked_channels(pixels, (0,) * len(steps[0].values))
    if not dtype.is_half:
        return normalized(pixels, steps[0])
    for step in steps:
        pixels = cast(normalized(cast(pixels, FLOAT32), step), dtype)
    return pixels


def check_floats(name: str, image: TaggedArray) -> None:
    if not image.pixels.dtype.is_float or image.container.role is MASK:
        given = "a mask" if image.container.role is MASK else f"dtype {image.pixels.dtype}"
        raise TypeError(f"{name} needs a float image, got {given}; apply ToDtype(torch.float32, scale=True) first")


@adjust_input
def normalize(inpt: Any, mean: Sequence[float], std: Sequence[float], inplace: bool = False) -> Any:
    """(x - mean) / std for each channel of a float image. A grey image grows to as many channels as `mean` has.

    >>> F.normalize(torch.ones(1, 1, 2), [0.5], [0.25])
    tensor([[[2., 2.]]])
    """
    if inpt.container.mode is not None:
        raise TypeError("no PIL mode can hold a normalised image; apply ToImage and ToDtype(torch.float32) first")
    check_floats("normalize", inpt)
    result = inpt._with(_normalized(inpt.pixels, mean, std))
    return overwrite(inpt, result) if inplace is not False and arguments.flag("inplace", inplace) else result
