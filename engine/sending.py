"""Putting a worker's results into few blocks of shared memory.

Left to itself, torch copies each tensor into a fresh block, and opens a connection to send each block.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch

from ..core.annotations import Annotation, plain_tensor
from ..core.containers import tensor_container
from ..core.pixels import dense_size, device_of
from ..core.shared_memory import SharedBlock
from .border import untag
from .evaluation import compute_into
from .tagged import TaggedArray

LARGE = 1 << 16
"""Tensors of fewer bytes, such as labels, share a block of their own, so that keeping one does not keep the images."""
_ALIGNMENT = 64


def _movable_size(value: Any) -> int:
    """The bytes of a tensor whose values are all in them, or else 0."""
    tensor = value.data if isinstance(value, Annotation) else value
    if not isinstance(tensor, torch.Tensor) or not tensor_container(type(tensor), 3).bare:
        return 0
    tensor = plain_tensor(tensor)
    dense = tensor.is_cpu and tensor.layout is torch.strided and not (tensor.is_nested or tensor.is_quantized)
    return tensor.nbytes if dense and not tensor.requires_grad else 0


def stacked_for_sending(items: Sequence[Any]) -> torch.Tensor | None:
    """Tensors of one shape, stacked; or None if they are small or unusual."""
    size, first = _movable_size(items[0]) * len(items), items[0]
    if size < LARGE or not all(_movable_size(item) and item.dtype is first.dtype for item in items):
        return None
    batch, twin = SharedBlock(size).views((len(items), *first.shape), first.dtype)
    torch.stack(list(map(plain_tensor, items)), out=twin)
    return batch


def _pending_size(leaf: Any) -> int:
    """The bytes of a tensor that is yet to be computed on the CPU, or else 0."""
    pending = type(leaf) is TaggedArray and leaf.container.tensors is not None and device_of(leaf.pixels) is None
    return dense_size(leaf.pixels) if pending else 0


def _computed_in(block: SharedBlock, start: int, image: TaggedArray) -> Any:
    assert image.container.tensors is not None
    tensor, twin = block.views(image.shape, image.pixels.dtype.torch, start)
    out = image.container.tensors.memory_of(twin, image.pixels.dtype)
    compute_into(image.pixels, out)
    out.value = tensor
    return image.container.wrap(out)


def _copied_to(block: SharedBlock, start: int, value: Any) -> Any:
    if isinstance(value, Annotation):
        return value._replace(data=_copied_to(block, start, value.data))
    tensor, twin = block.views(value.shape, value.dtype, start)
    twin.copy_(plain_tensor(value))
    tensor = tensor.as_subclass(type(value))
    vars(tensor).update(vars(value))  # such as the format of boxes
    return tensor


def pack_for_sending(leaves: list[Any]) -> None:
    """Replace each leaf by the caller's object for it, whose tensor, if it has one, is a view of a shared block."""
    leaves[:] = [leaf if _pending_size(leaf) else untag(leaf) for leaf in leaves]
    sizes = [_pending_size(leaf) or _movable_size(leaf) for leaf in leaves]
    for large in (True, False):
        places = [i for i, size in enumerate(sizes) if size and (size >= LARGE) is large]
        if places:
            *starts, total = accumulate((sizes[i] + -sizes[i] % _ALIGNMENT for i in places), initial=0)
            block = SharedBlock(total)
            for i, start in zip(places, starts, strict=True):
                leaves[i] = (_computed_in if type(leaves[i]) is TaggedArray else _copied_to)(block, start, leaves[i])
