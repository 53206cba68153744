"""Pixels that a user's code made from an image, on their way back into that image's container."""

from typing import Any

import numpy as np
import PIL.Image
import torch

from .containers import Container, open_array, open_tensor
from .layouts import Layout
from .pillow import DEFAULT_MODES, MODES, Mode, PillowContainer, open_pillow
from .pixels import Memory
from .roles import MASK


def _letters(layout: Layout, values: np.ndarray | torch.Tensor) -> str:
    """The layout's own, or with a channel axis dropped or added."""
    usual = layout.letters
    other = usual.replace("C", "") if layout.has_channels else usual + "C"
    if values.ndim not in (len(usual), len(other)):
        raise ValueError(f"new pixels must have the image's layout {usual!r}, got shape {tuple(values.shape)}")
    return usual if values.ndim == len(usual) else other


def opened_like(values: Any, layout: Layout) -> Memory:
    """A copy, since the pixels may be read only after the user's code has filled the same buffer again."""
    if isinstance(values, PIL.Image.Image):
        memory = open_pillow(values.copy())
    elif isinstance(values, np.ndarray):
        memory = open_array(np.array(values), _letters(layout, values))
    elif isinstance(values, torch.Tensor):
        memory = open_tensor(values.clone(), _letters(layout, values))
    else:
        raise TypeError(f"new pixels must be a NumPy array, a tensor or a PIL image, got {type(values).__name__}")
    if len(memory.batch) != sum(letter not in "CHW" for letter in layout.letters):
        raise ValueError(f"new pixels must have the image's layout {layout.letters!r}, got one PIL image")
    return memory


def container_like(container: Container, memory: Memory) -> Container:
    """`container`, or the nearest of its kind that can hold `memory`."""
    held = Mode(memory.dtype, memory.channels)
    if container.mode is None:
        if container.tensors is None and memory.dtype.numpy is None:
            raise TypeError(f"NumPy has no {memory.dtype}; apply ToImage first")
        return container if memory.channels == 1 else container.with_channel_axis()
    if memory.container.mode not in (None, container.mode) and container.role is not MASK:
        return memory.container
    if held == MODES[container.mode]:
        return container
    if held not in DEFAULT_MODES or container.role is MASK:
        raise TypeError(f"no PIL mode holds {memory.channels} channels of dtype {memory.dtype}; apply ToImage first")
    return PillowContainer(DEFAULT_MODES[held])
