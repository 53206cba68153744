"""Several crops of one image."""

import math
from collections.abc import Sequence
from typing import Any

from ..core import arguments
from ..core.geometry import centred
from ..core.roles import MASK
from ..core.views import Crops
from ..engine.border import adjust_input


def corners_and_centre(inpt: Any, size: Any) -> tuple[Any, ...]:
    (height, width), (rows, columns) = inpt._size(), arguments.height_and_width("size", size)
    if inpt.container.role is MASK:
        raise TypeError("five_crop and ten_crop need an image, got a mask")
    if rows > height or columns > width:
        raise ValueError(f"crop size {(rows, columns)} is larger than the image, which is {(height, width)}")
    corners = [inpt._window(top, left, rows, columns) for top in (0, height - rows) for left in (0, width - columns)]
    return Crops([*corners, inpt._window(centred(height, rows), centred(width, columns), rows, columns)])


@adjust_input
def five_crop(inpt: Any, size: int | Sequence[int]) -> tuple[Any, ...]:
    """The top left, top right, bottom left and bottom right corners, and the centre.

    >>> [crop.item() for crop in F.five_crop(np.arange(9).reshape(3, 3), 1)]
    [0, 2, 6, 8, 4]
    """
    return corners_and_centre(inpt._computed(), size)


@adjust_input
def ten_crop(inpt: Any, size: int | Sequence[int], vertical_flip: bool = False) -> tuple[Any, ...]:
    """`five_crop` of the image, then of its mirror image: left to right, or top to bottom with `vertical_flip`.

    >>> [crop.item() for crop in F.ten_crop(np.arange(9).reshape(3, 3), 1)]
    [0, 2, 6, 8, 4, 2, 0, 8, 6, 4]
    """
    steps = (-1, 1) if arguments.flag("vertical_flip", vertical_flip) else (1, -1)
    inpt = inpt._computed()
    crops, mirrored = corners_and_centre(inpt, size), inpt._flipped(*steps)
    if inpt.container.mode is None and 5 * math.prod(crops[0]._size()) > math.prod(inpt._size()):
        mirrored = mirrored._computed()  # five views of one flip are less work than five flips
    return crops + corners_and_centre(mirrored, size)
