"""Writing a result over the caller's own pixels, for `inplace=True`."""

import numpy as np
import torch

from ..core.containers import open_in_torch
from ..core.in_torch import IN_TORCH, InTorch
from ..core.open_numbers import in_python, tracing
from ..core.pixels import Memory, device_of
from .evaluation import compute_into
from .program.stand_ins import lazily_in_python
from .tagged import TaggedArray
from .torch_ops.running import computed


def overwrite(image: TaggedArray, result: TaggedArray) -> TaggedArray:
    """`image`, now holding `result`, each row of which must depend on the same row of `image` alone.

    Where earlier steps would have made a copy there is nothing of the caller's to change, and `result` stays lazy.
    """
    if tracing.tracer is not None and device_of(image.pixels) == IN_TORCH:  # only Python has the tensor
        return lazily_in_python(overwrite)(image, result)
    memory = image.pixels.exposed(Memory)
    if (
        type(memory) not in (Memory, InTorch)
        or type(memory.container) is not type(image.container)
        or image.container.mode
    ):
        return result
    if device_of(result.pixels) == IN_TORCH and image.container.tensors is not None:  # a second input may be the cause
        memory = open_in_torch(memory.value, memory.container.layout.letters)
        image = TaggedArray(InTorch(memory.tensor, image.container, memory.value), image.container)
    _write_over(memory, image, result)
    return image


@in_python
def _write_over(memory: Memory | InTorch, image: TaggedArray, result: TaggedArray) -> None:
    if result.shape != image.shape:
        raise ValueError(f"inplace=True cannot turn an image of shape {image.shape} into one of shape {result.shape}")
    value = memory.value
    if isinstance(memory, InTorch):
        memory.tensor.copy_(computed(result.pixels))
        return
    strides = value.strides if isinstance(value, np.ndarray) else value.stride()
    if any(stride == 0 and length > 1 for stride, length in zip(strides, value.shape, strict=True)) and all(
        value.shape
    ):
        raise ValueError("inplace=True needs an image whose pixels do not share memory, got a broadcast one")
    if isinstance(value, np.ndarray) and not value.flags.writeable:
        raise ValueError("inplace=True needs a writable image, got a read-only array")
    compute_into(result.pixels, memory)
    if isinstance(value, torch.Tensor) and not value.is_inference():
        torch.autograd.graph.increment_version(value)
