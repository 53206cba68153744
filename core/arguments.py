"""Rules for arguments. Each returns the value in one plain form, or names the argument and what it accepts."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from .arithmetic.borders import BORDERS

MAX_SIDE = 2**30 - 1
"""Kernels index a row with 32 bits."""

MOST_DRAWN = 1e30
"""The ends of a range to draw from, and the distance between them, must fit float32."""

Fill = float | Sequence[float] | None


def is_sequence(value: Any) -> bool:
    if isinstance(value, (np.ndarray, torch.Tensor)):
        return value.ndim > 0
    return isinstance(value, (list, tuple, Sequence)) and not isinstance(value, (str, bytes))


def _scalar(name: str, value: Any, accepted: str) -> Any:
    if isinstance(value, (np.ndarray, np.generic, torch.Tensor)) and math.prod(value.shape) == 1:
        value = value.item()
    if not isinstance(value, (int, float, numbers.Real)):
        raise TypeError(f"{name} must be {accepted}, got {value!r}")
    if isinstance(value, int) and abs(value) > 1e300:
        raise ValueError(f"{name} must be {accepted}, got an integer of {value.bit_length()} bits: too large")
    return value


def integer(name: str, value: Any, low: int = -MAX_SIDE, high: int = MAX_SIDE) -> int:
    if type(value) is int and low <= value <= high:
        return value
    value = _scalar(name, value, "an integer")
    if not low <= value <= high or value != int(value):
        hint = ": that is too large for memory" if value > high == MAX_SIDE else ""
        raise ValueError(f"{name} must be an integer from {low} to {high}, got {value!r}{hint}")
    return int(value)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number within the bounds."""
    if type(value) is not float:
        value = _scalar(name, value, "a number")
    if not (low <= value <= high and -1e300 < value < 1e300):
        bounds = (f" from {low} to {high}" if high < math.inf else f" of at least {low}") if low > -math.inf else ""
        raise ValueError(f"{name} must be a finite number{bounds}, got {value!r}")
    return float(value)


def probability(value: Any, name: str = "p") -> float:
    return number(name, value, 0, 1)


def number_pair(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> tuple[float, float]:
    if not is_sequence(value) or len(value) != 2:
        raise TypeError(f"{name} must be a sequence of two numbers, got {value!r}")
    return number(name, value[0], low, high), number(name, value[1], low, high)


def number_range(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> tuple[float, float]:
    pair = number_pair(name, value, low, high)
    if pair[0] > pair[1]:
        raise ValueError(f"{name} must be (lowest, highest), got {pair}")
    return pair


def flag(name: str, value: Any) -> bool:
    if value is True or value is False:
        return value
    if value is not None and not isinstance(_scalar(name, value, "True or False"), int):
        raise TypeError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def sides(name: str, value: Any) -> list[int]:
    """One or two sizes in pixels."""
    if type(value) not in (list, tuple) and not is_sequence(value):
        return [integer(name, value, 1)]
    if len(value) == 2:
        return [integer(name, value[0], 1), integer(name, value[1], 1)]
    if len(value) != 1:
        raise ValueError(f"{name} must be an integer or a sequence of one or two integers, got {value!r}")
    return [integer(name, value[0], 1)]


def height_and_width(name: str, value: Any) -> tuple[int, int]:
    """One size stands for both; if it has a fraction, that is dropped, as in torchvision."""
    given = sides(name, int(value) if isinstance(value, float) and math.isfinite(value) else value)
    return given[0], given[-1]


def left_top_right_bottom(padding: Any) -> tuple[int, int, int, int]:
    if type(padding) not in (list, tuple) and not is_sequence(padding):
        padding = (padding,)
    if len(padding) not in (1, 2, 4):
        raise ValueError(f"padding must be an integer or a sequence of 1, 2 or 4 integers, got {padding!r}")
    amounts = [integer("padding", amount) for amount in padding] * (4 // len(padding))
    return amounts[0], amounts[1], amounts[2], amounts[3]


def border(padding_mode: Any) -> int:
    if not isinstance(padding_mode, str) or padding_mode not in BORDERS:
        raise ValueError(f"padding_mode must be one of {tuple(BORDERS)}, got {padding_mode!r}")
    return BORDERS[padding_mode]


def fill_values(fill: Any, name: str = "fill") -> tuple[float, ...]:
    """One value, or one for each channel. None is 0."""
    if type(fill) is int and abs(fill) < 1e300:
        return (fill,)
    given = (0,) if fill is None else fill if is_sequence(fill) else (fill,)
    return tuple(_scalar(name, value, "a number or a sequence of numbers") for value in given)


def check_device(device: Any) -> None:
    name = str(device) if isinstance(device, (str, torch.device)) else ""
    if name == "gpu" or name.partition(":")[0] == "cuda":
        raise ValueError(f"device={name!r} is not available: pixmill runs on the CPU, so pass 'cpu' or None")
    if name != "cpu":
        raise ValueError(f"device must be 'cpu' or None, got {device!r}")
