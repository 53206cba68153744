"""Borders around an image."""

from collections.abc import Sequence
from typing import Any

from ..core import arguments
from ..core.arithmetic.borders import CONSTANT, REFLECT, SYMMETRIC
from ..core.open_numbers import larger
from ..core.roles import BOXES, MASK
from ..engine.tagged import TaggedArray
from ..pipeline.sample import Params
from .arguments import BORDER_CONSTANT, BORDERS, between, border_flag, choice, fill_for, fill_value
from .base import DualTransform
from .coordinates import table_of, with_table
from .reflections import reflected

Fill = float | Sequence[float]
POSITIONS = "center", "top_left", "top_right", "bottom_left", "bottom_right", "random"


def padding_params(rows: int, columns: int, position: str) -> Params:
    """That many more rows and columns, shared among the sides so that the image lies at `position`."""
    if position == "random":
        top, left = between(0, rows), between(0, columns)
    elif position == "center":
        top, left = rows // 2, columns // 2
    else:
        top, left = rows * position.startswith("bottom"), columns * position.endswith("right")
    return {"pad_top": top, "pad_bottom": rows - top, "pad_left": left, "pad_right": columns - left}


class Padding(DualTransform):
    """The base of steps that may add a border."""

    def _set_border(self, border_mode: int, fill: Fill, fill_mask: Fill) -> None:
        self.border_mode = border_flag(border_mode)
        self.fill, self.fill_mask = fill_value("fill", fill), fill_value("fill_mask", fill_mask)

    def _padded(self, inpt: Any, params: Params) -> Any:
        top, bottom, left, right = padding = tuple(params[f"pad_{side}"] for side in ("top", "bottom", "left", "right"))
        (height, width), border, role = inpt._size(), BORDERS[self.border_mode], inpt.container.role
        window = -top, -left, height + top + bottom, width + left + right
        if isinstance(inpt, TaggedArray):
            name = "fill_mask" if role is MASK else "fill"
            fill = fill_for(name, getattr(self, name), inpt.pixels.channels) if border == CONSTANT else (0,)
            if inpt.pixels.dtype.is_integer:  # OpenCV rounds, where a window would truncate
                fill = tuple(round(value, 0) for value in fill)
            return inpt._window(*window, border, fill)._copied()  # new memory, even where nothing is added
        if border not in (REFLECT, SYMMETRIC):
            return inpt._window(*window)
        table = reflected(table_of(inpt), role, (height, width), padding)
        count = 2 if role is BOXES else 1
        table[:, : 2 * count] += (left, top) * count
        reaches_in = table[:, 2:4] > 0 if role is BOXES else table[:, :2] >= 0
        return with_table(inpt, table[(reaches_in & (table[:, :2] < (window[3], window[2]))).all(1)], window[2:])


class Pad(Padding):
    """Add a border. `padding` is one amount, (left and right, top and bottom) or (left, top, right, bottom).

    A mirroring `border_mode` also repeats the boxes and keypoints that it shows.

    >>> A.Pad((1, 0), fill=9)(image=np.array([[1, 2]], np.uint8))["image"]
    array([[9, 1, 2, 9]], dtype=uint8)
    """

    def __init__(
        self,
        padding: int | Sequence[int] = 0,
        fill: Fill = 0,
        fill_mask: Fill = 0,
        border_mode: int = BORDER_CONSTANT,
        p: float = 1.0,
    ) -> None:
        super().__init__(p)
        amounts = [arguments.integer("padding", amount, 0) for amount in arguments.left_top_right_bottom(padding)]
        self.padding = tuple(amounts[: len(padding)]) if arguments.is_sequence(padding) else amounts[0]  # type: ignore[arg-type]
        self._set_border(border_mode, fill, fill_mask)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        left, top, right, bottom = arguments.left_top_right_bottom(self.padding)
        return {"pad_top": top, "pad_bottom": bottom, "pad_left": left, "pad_right": right}

    def _change(self, inpt: Any, params: Params) -> Any:
        return self._padded(inpt, params)


def _one_of_two(side: str, least: Any, divisor: Any) -> tuple[int | None, int | None]:
    names = f"min_{side}", f"pad_{side}_divisor"
    if (least is None) == (divisor is None):
        raise ValueError(f"exactly one of {names[0]} and {names[1]} must be None, got {least!r} and {divisor!r}")
    if divisor is None:
        return arguments.integer(names[0], least, 1), None
    return None, arguments.integer(names[1], divisor, 1)


def _missing(side: int, least: int | None, divisor: Any) -> int:
    return -side % divisor if least is None else larger(least - side, 0)


class PadIfNeeded(Pad):
    """Pad each side up to a least length, or to a multiple of a divisor, with the image at `position`.

    >>> A.PadIfNeeded(None, 5, pad_height_divisor=4)(image=np.zeros((6, 3), np.uint8))["image"].shape
    (8, 5)
    """

    def __init__(
        self,
        min_height: int | None = 1024,
        min_width: int | None = 1024,
        pad_height_divisor: int | None = None,
        pad_width_divisor: int | None = None,
        position: str = "center",
        border_mode: int = BORDER_CONSTANT,
        fill: Fill = 0,
        fill_mask: Fill = 0,
        p: float = 1.0,
    ) -> None:
        super().__init__(0, fill, fill_mask, border_mode, p)
        self.min_height, self.pad_height_divisor = _one_of_two("height", min_height, pad_height_divisor)
        self.min_width, self.pad_width_divisor = _one_of_two("width", min_width, pad_width_divisor)
        self.position = choice("position", position, POSITIONS)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        height, width = flat_inputs[0]._size()
        rows = _missing(height, self.min_height, self.pad_height_divisor)
        return padding_params(rows, _missing(width, self.min_width, self.pad_width_divisor), self.position)
