"""Which pixel stands for a position outside the image."""

from . import formula

CONSTANT, EDGE, REFLECT, SYMMETRIC, WRAP = range(5)
BORDERS = {"constant": CONSTANT, "edge": EDGE, "reflect": REFLECT, "symmetric": SYMMETRIC}
"""The values of `padding_mode`. Only OpenCV has a name for `WRAP`, which repeats the image like tiles."""


@formula
def border_index(position: int, size: int, border: int) -> int:
    """An index in [0, size), or -1 for the fill value."""
    if 0 <= position < size:
        return position
    if border == CONSTANT:
        return -1
    if border == EDGE or size == 1:
        return 0 if position < 0 else size - 1
    if border == WRAP:
        return position % size
    last = 2 * size - 2 if border == REFLECT else 2 * size - 1
    position %= last if border == REFLECT else last + 1
    return position if position < size else last - position
