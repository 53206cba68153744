"""Learning how a user's code moves an image's pixels, so that the same can be done to its annotations.

The code runs once, on the image. So its draws, and whatever it decides from the pixels, hold for the whole sample.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core.arithmetic.borders import CONSTANT
from ..core.containers import Container
from ..core.pixels import Pixels
from ..core.roles import KEYPOINTS
from ..core.warps import Mapping
from .movable import Movable
from .placement import placed
from .tagged import TaggedArray

Move = tuple[Any, ...]
"""The name of a method that masks and coordinates share, and its arguments."""
Moves = tuple[Move, ...]
UNKNOWN: Move = ()
"""A move that annotations cannot follow."""
SWAP = "swap"
"""In place of a method's name: the move by which pairs of keypoints change places."""

_FUNCTIONS = __name__.partition(".")[0] + ".functional."


def is_built_in(function: Callable[..., Any]) -> bool:
    return str(getattr(function, "__module__", "")).startswith(_FUNCTIONS)


class Tracked(TaggedArray):
    """A tagged array that knows the moves that led to it. An image that is not of this class may have had any."""

    __slots__ = ("is_blank", "moves")

    def __init__(self, pixels: Pixels, container: Container, moves: Moves = (), is_blank: bool = False) -> None:
        self.pixels, self.container, self.moves, self.is_blank = pixels, container, moves, is_blank

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if self.is_blank:
            raise TypeError("this operator reads pixels, and so needs an image; got a sample of annotations alone")
        return super().__array__(dtype, copy)

    def through(self, function: Callable[..., Any], device: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """The call of a function under `adjust_input`. Ours move pixels only by the methods below, or say so."""
        result = function(self if device is None else after(self, placed(self, device)), *args, **kwargs)
        return self._unmoved(result) if is_built_in(function) else result

    def _unmoved(self, result: Any) -> Any:
        return after(self, result) if type(result) is TaggedArray and result._size() == self._size() else result

    def _with(self, pixels: Pixels) -> TaggedArray:
        return self._unmoved(super()._with(pixels))

    def _computed(self) -> TaggedArray:
        return after(self, super()._computed())

    def _window(
        self, top: int, left: int, height: int, width: int, border: int = CONSTANT, fill: tuple[float, ...] = (0,)
    ) -> TaggedArray:
        result = super()._window(top, left, height, width, border, fill)
        return self if result is self else after(self, result, ("_window", top, left, height, width, border))

    def _flipped(self, y_step: int, x_step: int) -> TaggedArray:
        return after(self, super()._flipped(y_step, x_step), ("_flipped", y_step, x_step))

    def _transposed(self) -> TaggedArray:
        return after(self, super()._transposed(), ("_transposed",))

    def _resized(self, *how: Any) -> TaggedArray:
        result = super()._resized(*how)
        return self if result is self else after(self, result, ("_resized", *how))

    def _warped(self, mapping: Mapping, interpolation: str, border: int, fill: tuple[float, ...]) -> TaggedArray:
        result = super()._warped(mapping, interpolation, border, fill)
        return after(self, result, ("_warped", mapping, interpolation, border, (0,)))


def after(image: TaggedArray, result: TaggedArray, *moves: Move) -> TaggedArray:
    """`result`, which is `image` after these moves and no others."""
    if type(image) is not Tracked:
        return result
    return Tracked(result.pixels, result.container, (*image.moves, *moves), image.is_blank)


def untracked(result: Any) -> Any:
    return TaggedArray(result.pixels, result.container) if type(result) is Tracked else result


def moves_to(result: Any) -> Moves | None:
    """None if they are not known."""
    return result.moves if type(result) is Tracked and all(result.moves) else None


def same_moves(first: Any, second: Any) -> bool:
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(same_moves, first, second))
    return type(first) is type(second) and bool(np.array_equal(first, second))


def swapped_order(pairs: Sequence[Sequence[int]], shape: Sequence[int]) -> list[int]:
    """The order of an object's keypoints after each pair has changed places. `shape` is that of all keypoints."""
    if len(shape) < 2 or max(map(max, pairs)) >= shape[-2]:
        raise ValueError(
            f"keypoint_pairs has the index {max(map(max, pairs))}, which keypoints of shape {tuple(shape)} lack; "
            "the shape must be (objects, points, 2) or (points, 2)"
        )
    order = list(range(shape[-2]))
    for first, second in pairs:
        order[first], order[second] = second, first
    return order


def keypoints_swapped(inpt: Any, pairs: Sequence[Sequence[int]] | None) -> Any:
    """Anything but keypoints stays as it is, though a tracked image notes the swap."""
    if not pairs:
        return inpt
    if inpt.container.role is not KEYPOINTS:
        return after(inpt, inpt, (SWAP, pairs))
    return inpt._with(inpt.values[..., swapped_order(pairs, inpt.shape), :]) if inpt.values.size else inpt


def moved(annotation: Movable, moves: Moves) -> Movable:
    for method, *arguments in moves:
        annotation = (
            keypoints_swapped(annotation, *arguments) if method == SWAP else getattr(annotation, method)(*arguments)
        )
    return annotation
