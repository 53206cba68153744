"""What images, masks, boxes and keypoints have in common, so that one function body moves them all."""

from typing import Any, Protocol

from ..core.warps import Mapping


class Movable(Protocol):
    """A tagged array, or tagged coordinates. The methods trust their arguments, and give a new object."""

    @property
    def container(self) -> Any:
        """With the `role` that the object has in a sample, and the PIL `mode` if it has one."""

    def _size(self) -> tuple[int, int]:
        """The height and width of the image or the canvas."""

    def _window(
        self, top: int, left: int, height: int, width: int, border: int = ..., fill: tuple[float, ...] = ...
    ) -> "Movable":
        """A rectangle that may reach outside the image."""

    def _flipped(self, y_step: int, x_step: int) -> "Movable":
        """Each step is 1, or -1 to reverse that axis."""

    def _transposed(self) -> "Movable":
        """With rows and columns swapped."""

    def _resized(self, height: int, width: int, interpolation: str, antialias: bool) -> "Movable": ...

    def _warped(self, mapping: Mapping, interpolation: str, border: int, fill: tuple[float, ...]) -> "Movable": ...
