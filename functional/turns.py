"""Swapping rows and columns, and turning by right angles."""

from typing import Any

from ..core.arguments import integer
from ..core.open_numbers import settled
from ..engine.border import adjust_input
from ..engine.movable import Movable


@adjust_input
def transpose(inpt: Movable) -> Any:
    """Swap rows and columns: a flip about the diagonal from the top left corner.

    >>> F.transpose(np.array([[1, 2, 3], [4, 5, 6]], np.uint8)).tolist()
    [[1, 4], [2, 5], [3, 6]]
    """
    return inpt._transposed()


@adjust_input
def rot90(inpt: Movable, k: int = 1) -> Any:
    """Turn anticlockwise by `k` quarter turns, as `torch.rot90` does. As in a flip, a keypoint stays on its pixel.

    >>> F.rot90(np.array([[1, 2, 3], [4, 5, 6]], np.uint8)).tolist()
    [[3, 6], [2, 5], [1, 4]]
    """
    turns = settled(integer("k", k) % 4)
    if turns == 0:
        return inpt
    if turns == 2:
        return inpt._flipped(-1, -1)
    return (inpt._flipped(1, -1) if turns == 1 else inpt._flipped(-1, 1))._transposed()
