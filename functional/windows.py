"""Crops, padding and flips."""

from collections.abc import Sequence
from typing import Any

from ..core import arguments
from ..core.arguments import Fill, integer
from ..core.arithmetic.borders import CONSTANT, SYMMETRIC
from ..core.geometry import centred
from ..engine.border import adjust_input
from ..engine.movable import Movable
from ..engine.tagged import TaggedArray
from ..engine.tracking import keypoints_swapped


@adjust_input
def crop(inpt: Movable, top: int, left: int, height: int, width: int) -> Any:
    """A rectangle of the image, zero where it reaches outside. One that lies inside a tensor or array is a view of it.

    >>> F.crop(np.array([[1, 2], [3, 4]], np.uint8), 1, 0, 1, 3)
    array([[3, 4, 0]], dtype=uint8)
    """
    return inpt._window(
        integer("top", top), integer("left", left), integer("height", height, 1), integer("width", width, 1)
    )


@adjust_input
def center_crop(inpt: Movable, output_size: int | Sequence[int]) -> Any:
    """The middle of the image, padded with zeros if the image is smaller.

    >>> F.center_crop(torch.zeros(3, 20, 30), [8, 10]).shape
    torch.Size([3, 8, 10])
    """
    (height, width), (rows, columns) = inpt._size(), arguments.height_and_width("output_size", output_size)
    return inpt._window(centred(height, rows), centred(width, columns), rows, columns)


@adjust_input
def pad(inpt: Movable, padding: int | Sequence[int], fill: Fill = None, padding_mode: str = "constant") -> Any:
    """Add a border, or cut one off where `padding` is negative.

    `padding` is one amount, (left and right, top and bottom) or (left, top, right, bottom). `padding_mode` is
    "constant" (with `fill`, one value or one for each channel), "edge", "reflect" or "symmetric".

    >>> F.pad(np.array([[1, 2, 3]], np.uint8), [2, 0], padding_mode="reflect")
    array([[3, 2, 1, 2, 3, 2, 1]], dtype=uint8)
    """
    left, top, right, bottom = arguments.left_top_right_bottom(padding)
    border, values = arguments.border(padding_mode), arguments.fill_values(fill)
    height, width = inpt._size()
    if left < 0 or top < 0 or right < 0 or bottom < 0:
        rows, columns = height + top + bottom, width + left + right
        if border == SYMMETRIC:  # this mode alone mirrors what is left after the cut
            rows, columns = height + min(top, 0) + min(bottom, 0), width + min(left, 0) + min(right, 0)
        if rows < 1 or columns < 1:
            raise ValueError(f"padding {padding} leaves nothing of an image of {height} x {width} pixels")
        if border == SYMMETRIC:
            inpt = inpt._window(max(-top, 0), max(-left, 0), rows, columns)
            return pad(inpt, [max(amount, 0) for amount in (left, top, right, bottom)], None, padding_mode)
    padded = inpt._window(
        -top, -left, height + top + bottom, width + left + right, border, values if border == CONSTANT else (0,)
    )
    return padded._copied() if isinstance(padded, TaggedArray) else padded


@adjust_input
def horizontal_flip(inpt: Movable, *, keypoint_pairs: Sequence[Sequence[int]] | None = None) -> Any:
    """Swap left and right. Each of `keypoint_pairs` names two keypoints that change places, such as a person's eyes.

    >>> F.horizontal_flip(np.array([[1, 2, 3]], np.uint8))
    array([[3, 2, 1]], dtype=uint8)
    """
    return keypoints_swapped(inpt._flipped(1, -1), arguments.index_pairs("keypoint_pairs", keypoint_pairs))


@adjust_input
def vertical_flip(inpt: Movable, *, keypoint_pairs: Sequence[Sequence[int]] | None = None) -> Any:
    """Swap top and bottom. `keypoint_pairs` is as in `horizontal_flip`.

    >>> F.vertical_flip(np.array([[1], [2]], np.uint8)).tolist()
    [[2], [1]]
    """
    return keypoints_swapped(inpt._flipped(-1, 1), arguments.index_pairs("keypoint_pairs", keypoint_pairs))
