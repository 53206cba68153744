"""Crops that keep the scale."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import arguments
from ..core.open_numbers import larger
from ..core.roles import MASK
from ..engine.tagged import TaggedArray
from ..pipeline import draws
from ..pipeline.sample import Params
from .arguments import BORDER_CONSTANT, between, choice
from .base import DualTransform
from .padding import POSITIONS, Fill, Padding, padding_params


class CropSizeError(ValueError):
    """A crop does not fit the image."""


def _check_fits(step: Any, height: int, width: int, size: tuple[int, int], advice: str = "") -> None:
    if (height > size[0]) | (width > size[1]):
        raise CropSizeError(
            f"{type(step).__name__} needs an image of at least {height} x {width} pixels, got {size[0]} x {size[1]}"
            + advice
        )


def cropped(step: Any, inpt: Any, corners: Sequence[int]) -> Any:
    """Pixels come in new memory, as programs that use albumentations draw on them, or give them to OpenCV."""
    left, top, right, bottom = corners
    if not isinstance(inpt, TaggedArray):
        return inpt._window(top, left, bottom - top, right - left)
    _check_fits(step, bottom, right, inpt._size())
    if (left < 0) | (top < 0) | (right <= left) | (bottom <= top):
        raise ValueError(f"crop_coords must be (x_min, y_min, x_max, y_max) within the image, got {corners}")
    return inpt._window(top, left, bottom - top, right - left)._copied()


class PaddingCrop(Padding):
    """The base of crops that may pad an image which is too small."""

    def _set_padding(self, pad_if_needed: bool, pad_position: str) -> None:
        self.pad_if_needed = arguments.flag("pad_if_needed", pad_if_needed)
        self.pad_position = choice("pad_position", pad_position, POSITIONS)

    def _padding_for(self, height: int, width: int, size: tuple[int, int]) -> Params | None:
        if (height <= size[0]) & (width <= size[1]):
            return None
        if not self.pad_if_needed:
            _check_fits(self, height, width, size, "; pad_if_needed=True pads a smaller one")
        return padding_params(larger(height - size[0], 0), larger(width - size[1], 0), self.pad_position)

    def _change(self, inpt: Any, params: Params) -> Any:
        padding = params.get("pad_params")
        return cropped(self, inpt if padding is None else self._padded(inpt, padding), params["crop_coords"])


class Crop(PaddingCrop):
    """The rectangle from (`x_min`, `y_min`) up to (`x_max`, `y_max`).

    >>> A.Crop(1, 0, 3, 1)(image=np.array([[1, 2, 3], [4, 5, 6]], np.uint8))["image"]
    array([[2, 3]], dtype=uint8)
    """

    def __init__(
        self,
        x_min: int = 0,
        y_min: int = 0,
        x_max: int = 1024,
        y_max: int = 1024,
        pad_if_needed: bool = False,
        pad_position: str = "center",
        border_mode: int = BORDER_CONSTANT,
        fill: Fill = 0,
        fill_mask: Fill = 0,
        p: float = 1.0,
    ) -> None:
        super().__init__(p)
        self.x_min, self.y_min = arguments.integer("x_min", x_min, 0), arguments.integer("y_min", y_min, 0)
        self.x_max = arguments.integer("x_max", x_max, self.x_min + 1)
        self.y_max = arguments.integer("y_max", y_max, self.y_min + 1)
        self._set_padding(pad_if_needed, pad_position)
        self._set_border(border_mode, fill, fill_mask)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        padding = self._padding_for(self.y_max, self.x_max, flat_inputs[0]._size())
        if padding is not None:  # albumentations puts all that is missing after the image, and a share before it too
            padding["pad_bottom"] += padding["pad_top"]
            padding["pad_right"] += padding["pad_left"]
        return {"crop_coords": (self.x_min, self.y_min, self.x_max, self.y_max), "pad_params": padding}


class SizedCrop(PaddingCrop):
    """The base of crops of a given size, which differ in where they start."""

    def __init__(
        self,
        height: int,
        width: int,
        pad_if_needed: bool = False,
        pad_position: str = "center",
        border_mode: int = BORDER_CONSTANT,
        fill: Fill = 0.0,
        fill_mask: Fill = 0.0,
        p: float = 1.0,
    ) -> None:
        super().__init__(p)
        self.height, self.width = arguments.integer("height", height, 1), arguments.integer("width", width, 1)
        self._set_padding(pad_if_needed, pad_position)
        self._set_border(border_mode, fill, fill_mask)

    def _start(self, margin: int) -> int:
        """Where the crop starts along a side that is longer by `margin`."""
        raise NotImplementedError

    def make_params(self, flat_inputs: list[Any]) -> Params:
        height, width = size = flat_inputs[0]._size()
        padding = self._padding_for(self.height, self.width, size)
        top, left = self._start(larger(height - self.height, 0)), self._start(larger(width - self.width, 0))
        return {"crop_coords": (left, top, left + self.width, top + self.height), "pad_params": padding}


class CenterCrop(SizedCrop):
    """The middle of the image. A smaller image raises, unless `pad_if_needed`.

    >>> A.CenterCrop(1, 2)(image=np.array([[1, 2, 3, 4]], np.uint8))["image"]
    array([[2, 3]], dtype=uint8)
    """

    def _start(self, margin: int) -> int:
        return margin // 2


class RandomCrop(SizedCrop):
    """A rectangle at a random place. A smaller image raises, unless `pad_if_needed`.

    >>> A.RandomCrop(4, 6)(image=np.zeros((8, 8, 3), np.uint8))["image"].shape
    (4, 6, 3)
    """

    def _start(self, margin: int) -> int:
        return between(0, margin)


def _integers(name: str, values: Any) -> list[int] | None:
    if values is not None and not arguments.is_sequence(values):
        raise TypeError(f"{name} must be a list of integers or None, got {values!r}")
    return None if values is None else [arguments.integer(name, value, -(1 << 63), 1 << 63) for value in values]


class CropNonEmptyMaskIfExists(DualTransform):
    """A random crop that holds a pixel at which the mask is not zero, or any crop if there is none.

    `ignore_values` count as zero, and so do the channels in `ignore_channels`.

    >>> mask = np.zeros((50, 50), np.uint8)
    >>> mask[40, 7] = 3
    >>> int(A.CropNonEmptyMaskIfExists(4, 4)(image=mask, mask=mask)["mask"].sum())
    3
    """

    _in_python = "it looks at the mask"

    def __init__(
        self,
        height: int,
        width: int,
        ignore_values: Sequence[int] | None = None,
        ignore_channels: Sequence[int] | None = None,
        p: float = 1.0,
    ) -> None:
        super().__init__(p)
        self.height, self.width = arguments.integer("height", height, 1), arguments.integer("width", width, 1)
        self.ignore_values = _integers("ignore_values", ignore_values)
        self.ignore_channels = _integers("ignore_channels", ignore_channels)

    def _occupied(self, mask: TaggedArray) -> Any:
        """For each pixel, whether any mask of a stack has a value there that counts."""
        values, layout = np.asarray(mask), mask.layout
        if self.ignore_channels and "C" in layout:
            kept = [channel for channel in range(mask.pixels.channels) if channel not in self.ignore_channels]
            values = values.take(kept, layout.index("C"))
        occupied = values != 0
        for value in self.ignore_values or ():
            occupied &= values != value
        others = tuple(axis for axis, letter in enumerate(layout) if letter not in "HW")
        return occupied.any(others) if others else occupied

    def make_params(self, flat_inputs: list[Any]) -> Params:
        mask = next((leaf for leaf in flat_inputs if leaf.container.role is MASK), None)
        if mask is None:
            raise ValueError("CropNonEmptyMaskIfExists needs a mask in mask= or masks=, got none")
        height, width = size = mask._size()
        _check_fits(self, self.height, self.width, size)
        if (place := _random_place(self._occupied(mask))) is None:
            top, left = between(0, height - self.height), between(0, width - self.width)
        else:
            top = min(max(place // width - draws.below(self.height), 0), height - self.height)
            left = min(max(place % width - draws.below(self.width), 0), width - self.width)
        return {"crop_coords": (left, top, left + self.width, top + self.height)}

    def _change(self, inpt: Any, params: Params) -> Any:
        return cropped(self, inpt, params["crop_coords"])


def _random_place(occupied: np.ndarray) -> int | None:
    """Draw one of the true entries, as a flat index. Halving by counts is far quicker than listing them all."""
    flat, start = occupied.reshape(-1), 0
    if not (count := int(np.count_nonzero(flat))):
        return None
    rank = draws.below(count)
    while len(flat) > 4096:
        half = len(flat) // 2
        before = int(np.count_nonzero(flat[:half]))
        flat, start, rank = (flat[:half], start, rank) if rank < before else (flat[half:], start + half, rank - before)
    return start + int(np.flatnonzero(flat)[rank])
