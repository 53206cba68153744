"""A linear map of whole images. The product is torch's, as no fusion could speed up a dense one."""

import functools
from typing import Any

import torch

from ..core.containers import open_tensor, tensor_container
from ..core.in_torch import IN_TORCH
from ..core.interception import aside
from ..core.pixels import Memory, device_of
from ..engine.border import adjust_input
from ..engine.evaluation import deliver, note_reading
from ..engine.tagged import TaggedArray


def _product(rows: torch.Tensor, matrix: torch.Tensor, mean: torch.Tensor) -> torch.Tensor:
    centred = rows - mean.to(rows.device)
    return centred @ matrix.to(centred)


@functools.cache
def _has_product(image: torch.dtype, matrix: torch.dtype, device: torch.device) -> bool:
    """torch's lists of dtypes differ by device and by release, so it is asked."""
    try:
        with aside():
            one = torch.ones(1, 1, dtype=matrix, device="cpu")
            return not _product(torch.ones(1, 1, dtype=image, device=device), one, one).is_complex()
    except RuntimeError:
        return False


@adjust_input
def linear_transformation(inpt: Any, matrix: torch.Tensor, mean: torch.Tensor) -> Any:
    """(image - mean) @ matrix, with each image flattened in CHW order."""
    pixels, container = inpt.pixels, inpt.container
    if container.mode is not None:
        raise TypeError("no PIL mode can hold the result of LinearTransformation; apply ToImage first")
    if pixels.channels * pixels.height * pixels.width != len(matrix):
        raise ValueError(
            f"transformation_matrix needs images of {len(matrix)} samples, "
            f"got {pixels.channels} x {pixels.height} x {pixels.width}"
        )
    device = device_of(pixels)
    if device is None and not mean.is_cpu:
        raise ValueError(f"mean_vector must be on the image's device, the CPU; got device '{mean.device}'")
    note_reading("LinearTransformation")
    images = deliver(pixels, tensor_container(torch.Tensor, len(pixels.batch) + 3))
    if not _has_product(images.dtype, matrix.dtype, images.device):
        raise TypeError(
            f"LinearTransformation cannot multiply an image of {images.dtype} by a transformation_matrix of "
            f"{matrix.dtype} on '{images.device}'; make both floats"
        )
    result = open_tensor(_product(images.flatten(-3), matrix, mean).view(images.shape), None)
    if type(result) is Memory:
        result.device = result.device if device == IN_TORCH else device
    if container.native_dtype(result.dtype) is None:
        raise TypeError(f"a NumPy array cannot hold the {result.dtype} result of LinearTransformation")
    return TaggedArray(result, container)
