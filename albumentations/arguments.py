"""albumentations' conventions for arguments: ranges given as one number, and OpenCV's flags as plain integers."""

import math
from collections.abc import Collection
from typing import Any

from ..core import arguments
from ..core.arguments import MOST_DRAWN
from ..core.arithmetic.borders import CONSTANT, EDGE, REFLECT, SYMMETRIC, WRAP
from ..pipeline import draws

INTER_NEAREST, INTER_LINEAR, INTER_CUBIC, INTER_AREA, INTER_LANCZOS4, INTER_LINEAR_EXACT, INTER_NEAREST_EXACT = range(7)
BORDER_CONSTANT, BORDER_REPLICATE, BORDER_REFLECT, BORDER_WRAP, BORDER_REFLECT_101 = range(5)

_INTERPOLATIONS = "NEAREST", "LINEAR", "CUBIC", "AREA", "LANCZOS4", "LINEAR_EXACT", "NEAREST_EXACT"
_BORDER_MODES = "CONSTANT", "REPLICATE", "REFLECT", "WRAP", "REFLECT_101"
BORDERS = {
    BORDER_CONSTANT: CONSTANT,
    BORDER_REPLICATE: EDGE,
    BORDER_REFLECT: SYMMETRIC,
    BORDER_WRAP: WRAP,
    BORDER_REFLECT_101: REFLECT,
}
"""Our border for each `border_mode`. OpenCV's REFLECT repeats the last pixel, which torchvision calls symmetric."""


class Unsupported(NotImplementedError, ValueError):
    """albumentations has this, and pixmill does not. `accelerate` leaves such a step to albumentations."""


def unsupported(what: str, advice: str = "") -> Unsupported:
    """The error to raise. `what` names the argument and its value."""
    return Unsupported(f"pixmill.albumentations lacks {what}" + (f"; {advice}" if advice else ""))


def _flag(name: str, value: Any, prefix: str, names: tuple[str, ...], supported: Collection[int]) -> int:
    flag = arguments.integer(name, value, 0, len(names) - 1)
    if flag not in supported:
        accepted = ", ".join(f"{prefix}{names[each]} ({each})" for each in supported)
        raise unsupported(f"{name}={prefix}{names[flag]}", f"use one of {accepted}")
    return flag


def interpolation_flag(name: str, value: Any, supported: Collection[int]) -> int:
    return _flag(name, value, "cv2.INTER_", _INTERPOLATIONS, supported)


def border_flag(value: Any, supported: Collection[int] = tuple(BORDERS)) -> int:
    return _flag("border_mode", value, "cv2.BORDER_", _BORDER_MODES, supported)


def choice(name: str, value: Any, accepted: Collection[Any], lacking: Collection[Any] = ()) -> Any:
    """One of some strings, or None. `lacking` are those that only albumentations takes."""
    if value is None or isinstance(value, str):
        if value in accepted:
            return value
        if value in lacking:
            raise unsupported(f"{name}={value!r}", f"use one of {tuple(accepted)}")
    raise ValueError(f"{name} must be one of {tuple(accepted)}, got {value!r}")


def fill_value(name: str, value: Any) -> Any:
    """One number, or a tuple with one for each channel."""
    if not (values := arguments.fill_values(value, name)):
        raise ValueError(f"{name} must be a number, or one for each channel; got {value!r}")
    return values if arguments.is_sequence(value) else values[0]


def fill_for(name: str, fill: Any, channels: int) -> tuple[float, ...]:
    """One value, or one for each channel. As in OpenCV, a grey image or a mask takes the start of a colour."""
    values = arguments.fill_values(fill, name)[: max(channels, 1)]
    if len(set(values)) == 1:
        return values[:1]
    if len(values) < channels:
        raise ValueError(f"{name} must be one value, or one for each of the {channels} channels; got {fill!r}")
    return values


def pair(name: str, value: Any, low: float = -MOST_DRAWN, high: float = MOST_DRAWN) -> tuple[float, float]:
    """(lowest, highest), which must be given in that order."""
    return arguments.number_range(name, value, low, high)


def range_from(
    name: str, value: Any, start: float | None = None, low: float = -MOST_DRAWN, high: float = MOST_DRAWN
) -> tuple[float, float]:
    """Two numbers in any order. One number x stands for (start, x), or without a `start` for (-x, x)."""
    if not arguments.is_sequence(value):
        end = arguments.number(name, value)
        value = -end if start is None else start, end
    first, second = arguments.number_pair(name, value, low, high)
    return min(first, second), max(first, second)


def whole(name: str, ends: tuple[float, float]) -> tuple[int, int]:
    """A checked range whose ends must be integers."""
    return arguments.integer(name, ends[0]), arguments.integer(name, ends[1])


def between(low: Any, high: Any) -> Any:
    """Draw an integer, both ends included, as `random.randint` does."""
    return low + draws.below(high - low + 1)


def weighted(weights: Collection[float]) -> Any:
    """Draw a place among `weights`."""
    drawn, passed, place = draws.uniform(0.0, 1.0), 0.0, 0
    total = math.fsum(weights)
    for weight in list(weights)[:-1]:
        passed += weight
        place += drawn >= passed / total
    return place
