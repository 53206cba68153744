"""The pixels of a ...CHW tensor in every container, layout and arrangement in memory, and the way back."""

from collections.abc import Callable
from typing import Any

import numpy as np
import PIL.Image
import torch

from ..core.annotations import plain_tensor
from ..core.layouts import layout_for
from ..core.pillow import MODES

PLAIN_MODES = {
    (torch.uint8, 1): "L",
    (torch.uint8, 3): "RGB",
    (torch.uint16, 1): "I;16",
    (torch.int32, 1): "I",
    (torch.float32, 1): "F",
}
"""Modes whose channels mean no more than a tensor's: RGBA and LA would resample by their alpha."""
CLASSES: dict[str, type] = {"torch": torch.Tensor, "numpy": np.ndarray, "pil": PIL.Image.Image}
USUAL_LAYOUTS = {"torch": "CHW", "numpy": "HWC", "pil": "HWC"}


def container_of(value: Any) -> str | None:
    return next((name for name, kind in CLASSES.items() if isinstance(value, kind)), None)


def as_chw(image: Any, layout: str | None = None) -> torch.Tensor:
    """Any container's pixels as a plain ...CHW tensor. A tensor with no `layout` keeps its axes."""
    tensor = plain_tensor(image)
    if tensor.ndim < 2 or (layout is None and isinstance(image, torch.Tensor)):
        return tensor
    found = layout_for(tensor.ndim, "HWC", None if isinstance(image, PIL.Image.Image) else layout)
    tensor = tensor if found.has_channels else tensor[..., None]
    return tensor.permute(found.to_chw(range(tensor.ndim)))


def to_array(image: torch.Tensor) -> np.ndarray:
    """A new contiguous ...HWC array."""
    return np.moveaxis(image.numpy(), -3, -1).copy()


def to_pil(image: torch.Tensor, mode: str | None = None) -> PIL.Image.Image:
    """A palette image gets a palette in which no two colours are alike."""
    mode = mode or PLAIN_MODES[image.dtype, len(image)]
    array = to_array(image)
    if mode == "1":
        return PIL.Image.fromarray(array[..., 0] % 2 == 1)
    content = (array.astype(">u2") if mode == "I;16B" else array).tobytes()
    result = PIL.Image.frombytes(mode, (image.shape[-1], image.shape[-2]), content)
    if mode in ("P", "PA"):
        result.putpalette([index * step % 256 for index in range(256) for step in (37, 101, 171)])
    return result


def mode_holds(mode: str) -> tuple[torch.dtype, int]:
    """The dtype and the number of channels."""
    return MODES[mode].dtype.torch, MODES[mode].channels


def _stored_in_order(array: np.ndarray, axes: list[int]) -> np.ndarray:
    return array.transpose(axes).copy().transpose(np.argsort(axes))


def _channels_at(last: bool) -> Callable[[np.ndarray, str], np.ndarray]:
    def arrange(array: np.ndarray, letters: str) -> np.ndarray:
        ranks = {"C": 3 if last else 1, "H": 2, "W": 2}
        return _stored_in_order(array, sorted(range(array.ndim), key=lambda axis: ranks.get(letters[axis], 0)))

    return arrange


def _transposed(array: np.ndarray, letters: str) -> np.ndarray:
    swapped = {letters.index("H"): letters.index("W"), letters.index("W"): letters.index("H")}
    return _stored_in_order(array, [swapped.get(axis, axis) for axis in range(array.ndim)])


def _part_of_larger(**gaps: tuple[int, int]) -> Callable[[np.ndarray, str], np.ndarray]:
    """Each named axis has a step, and a number of spare entries at its end."""

    def arrange(array: np.ndarray, letters: str) -> np.ndarray:
        steps = [gaps.get(letter, (1, 0)) for letter in letters]
        larger = [side * step + spare for side, (step, spare) in zip(array.shape, steps, strict=True)]
        view = np.ones(larger, array.dtype)[tuple(slice(0, -spare or None, step) for step, spare in steps)]
        view[...] = array
        return view

    return arrange


def _reversed(named: str) -> Callable[[np.ndarray, str], np.ndarray]:
    def arrange(array: np.ndarray, letters: str) -> np.ndarray:
        axes = tuple(axis for axis, letter in enumerate(letters) if letter in named)
        return np.flip(np.flip(array, axes).copy(), axes)

    return arrange


def _read_only(array: np.ndarray, letters: str) -> np.ndarray:
    array.flags.writeable = False
    return array


def _unaligned(array: np.ndarray, letters: str) -> np.ndarray:
    return np.frombuffer(bytearray(b"\0" + array.tobytes()), array.dtype, offset=1).reshape(array.shape)


_FOR_BOTH: dict[str, Callable[[np.ndarray, str], np.ndarray]] = {
    "contiguous": lambda array, letters: array,
    "interleaved": _channels_at(last=True),
    "planar": _channels_at(last=False),
    "transposed": _transposed,
    "spread": _part_of_larger(H=(2, 1), W=(3, 2)),
    "some channels": _part_of_larger(C=(1, 1)),
}
STRIDES = _FOR_BOTH | {
    "reversed channels": _reversed("C"),
    "reversed rows and columns": _reversed("HW"),
    "read-only": _read_only,
    "unaligned": _unaligned,
}
"""Each gives the values of a new contiguous array, whose layout is `letters`, in another arrangement in memory."""
STRIDES_OF = {"torch": tuple(_FOR_BOTH), "numpy": tuple(STRIDES), "pil": ("contiguous",)}


def in_container(image: torch.Tensor, container: str, strides: str = "contiguous", layout: str | None = None) -> Any:
    """A new object with the pixels of a ...CHW tensor."""
    if container == "pil":
        return to_pil(image)
    array = (image.view(torch.int16) if image.dtype is torch.bfloat16 else image).numpy()
    letters = layout or USUAL_LAYOUTS[container]
    found = layout_for(array.ndim - ("C" not in letters), letters, letters)
    array = array.transpose(np.argsort(found.to_chw(range(array.ndim))))
    array = STRIDES[strides]((array if found.has_channels else array[..., 0]).copy(), found.letters)
    if container == "numpy":
        return array
    tensor = torch.from_numpy(array)
    return tensor.view(torch.bfloat16) if image.dtype is torch.bfloat16 else tensor
