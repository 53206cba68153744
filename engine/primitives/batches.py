"""Other views of a batch in memory. Kernels find each image through a table of offsets, so these copy no pixels."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ...core.addresses import Constants
from ...core.in_torch import InTorch
from ...core.pixels import Memory


def _view(memory: Memory) -> Memory:
    view = copy.copy(memory)
    view.container = None  # the caller's object is no longer these pixels, and must not be handed back for them
    return view


def picked_images(memory: Memory | InTorch, axis: int, indices: Sequence[int]) -> Any:
    """Entry i along that batch axis is entry `indices[i]`."""
    if isinstance(memory, InTorch):
        places = torch.tensor(list(indices), dtype=torch.int64, device=memory.tensor.device)
        return InTorch(memory.tensor.index_select(axis % len(memory.batch), places))
    view, batch = _view(memory), list(memory.batch)
    batch[axis] = len(indices)
    view.batch = tuple(batch)
    if memory.image_offsets is not None:
        view.image_offsets = Constants(memory.image_offsets.values.take(np.array(indices, np.intp), axis))
    return view


def entry_of(memory: Memory, index: int) -> Memory:
    """One entry along the first axis."""
    assert memory.image_offsets is not None
    entry, offsets = _view(memory), memory.image_offsets.values[index]
    entry.batch, entry.origin = memory.batch[1:], memory.origin + offsets.item(0)
    entry.image_offsets = Constants(offsets - offsets.item(0)) if entry.batch else None
    return entry


def rolled(memory: Memory | InTorch) -> Any:
    """Each entry of the first axis is the one before it."""
    if isinstance(memory, InTorch):
        return InTorch(memory.tensor.roll(1, 0))
    return picked_images(memory, 0, range(-1, memory.batch[0] - 1))


def rectangle(memory: Memory | InTorch, top: int, left: int, height: int, width: int) -> Any:
    """A part that lies inside each image of a batch."""
    if isinstance(memory, InTorch):
        return InTorch(memory.tensor[..., top : top + height, left : left + width])
    view = _view(memory)
    view.origin += top * memory.row_stride + left * memory.pixel_stride
    view.row_table = memory.row_table and memory.row_table + 8 * top
    view.height, view.width = height, width
    return view


def tiles_of(memory: Memory, height: int, width: int) -> Memory:
    """The tiles that cover each image, in reading order along a new last axis. The rows must have a stride."""
    view = rectangle(memory, 0, 0, height, width)
    tops, lefts = np.arange(0, memory.height, height), np.arange(0, memory.width, width)
    corners = np.add.outer(tops * memory.row_stride, lefts * memory.pixel_stride).ravel()
    view.batch = (*memory.batch, len(corners))
    view.image_offsets = Constants(np.add.outer(memory.image_offsets.values if memory.image_offsets else 0, corners))
    return view
