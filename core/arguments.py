"""Rules for arguments. Each returns the value in one plain form, or names the argument and what it accepts."""

import contextlib
import math
import numbers
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .arithmetic.borders import BORDERS
from .interception import check_has_values, has_derivative, is_recorded, is_wrapper
from .open_numbers import Open, real
from .symbols import FREE_SIZES

MAX_SIDE = 2**30 - 1
"""Kernels index a row with 32 bits."""

MOST_DRAWN = 1e30
"""The ends of a range to draw from, and the distance between them, must fit float32."""

MOST_REPEATS = 1 << 16
"""Of anything that Python does in a loop for each image, so that a mistaken count is an error and no hang."""

Fill = float | Sequence[float] | None


def is_too_long(side: Any) -> bool:
    """A size that torch leaves free reaches no kernel, and comparing it would narrow the sizes that a trace serves."""
    return type(side) is not torch.SymInt and side > MAX_SIDE


def _readable(value: Any) -> bool:
    return not isinstance(value, torch.Tensor) or not (value.is_meta or value.is_nested or value.is_sparse)


def is_sequence(value: Any) -> bool:
    if type(value) is list or type(value) is tuple:
        return True
    if isinstance(value, (np.ndarray, torch.Tensor)):
        return value.ndim > 0 and _readable(value)
    if type(value) is range:  # it may stand for more numbers than memory holds
        return not value[MOST_REPEATS:]
    return isinstance(value, Sequence) and not isinstance(value, (str, bytes))


def _scalar(name: str, value: Any, accepted: str) -> Any:
    if type(value) is float or type(value) is Open or (type(value) is int and -1e300 <= value <= 1e300):
        return value
    if isinstance(value, (np.ndarray, np.generic, torch.Tensor)) and math.prod(value.shape) == 1 and _readable(value):
        if isinstance(value, torch.Tensor) and (has_derivative(value) or is_recorded() or is_wrapper(type(value))):
            check_has_values(value, f"reading {name} as a number")
        value = value.item()
    if isinstance(value, (torch.SymInt, torch.SymFloat)):  # torch notes that its trace holds for this value only
        return int(value) if isinstance(value, torch.SymInt) else float(value)
    if not isinstance(value, (int, float, numbers.Real)):
        raise TypeError(f"{name} must be {accepted}, got {value!r}")
    if isinstance(value, int) and abs(value) > 1e300:
        raise ValueError(f"{name} must be {accepted}, got an integer of {value.bit_length()} bits: too large")
    return value


def integer(name: str, value: Any, low: int = -MAX_SIDE, high: int = MAX_SIDE) -> int:
    if type(value) is int and low <= value <= high:
        return value
    if type(value) in FREE_SIZES:  # a free size, on its way into an exported model
        return value
    value = _scalar(name, value, "an integer")
    if not low <= value <= high or value != math.trunc(value):
        hint = ": that is too large for memory" if value > high == MAX_SIDE else ""
        raise ValueError(f"{name} must be an integer from {low} to {high}, got {value!r}{hint}")
    return math.trunc(value)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number within the bounds."""
    plain = float(value) if type(value) is int and -MAX_SIDE <= value <= MAX_SIDE else value
    if type(plain) is float and low <= plain <= high and -1e300 < plain < 1e300:
        return plain
    value = _scalar(name, value, "a number")
    if not (low <= value <= high and -1e300 < value < 1e300):
        bounds = (f" from {low} to {high}" if high < math.inf else f" of at least {low}") if low > -math.inf else ""
        raise ValueError(f"{name} must be a finite number{bounds}, got {value!r}")
    return real(value)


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


def drawn_range(name: str, value: Any) -> tuple[float, float]:
    return number_range(name, value, -MOST_DRAWN, MOST_DRAWN)


def flag(name: str, value: Any) -> bool:
    if value is True or value is False:
        return value
    if value is not None and not isinstance(_scalar(name, value, "True or False"), int):
        raise TypeError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def as_numbers(data: Any, kinds: str = "iuf") -> np.ndarray:
    """Nested lists, or the like, as an array. `kinds` are the letters of the NumPy dtypes that will do."""
    with contextlib.suppress(RuntimeError, TypeError, ValueError):
        if (type(data) is not range or is_sequence(data)) and (array := np.asarray(data)).dtype.kind in kinds:
            return array
    raise TypeError(f"data must be a NumPy array, a tensor or nested lists of numbers, got {data!r:.60}")


def index_pairs(name: str, value: Any) -> tuple[tuple[int, int], ...] | None:
    """Pairs of indices, of which none occurs twice. None stays None."""
    if value is None:
        return None
    if not is_sequence(value) or not all(is_sequence(pair) and len(pair) == 2 for pair in value):
        raise TypeError(f"{name} must be pairs of indices, such as [(1, 2), (3, 4)], or None; got {value!r:.60}")
    pairs = tuple([(integer(name, first, 0), integer(name, second, 0)) for first, second in value])
    if len({index for pair in pairs for index in pair}) < 2 * len(pairs):
        raise ValueError(f"{name} must name each index at most once, got {value!r:.60}")
    return pairs


def without_null(name: str, path: str) -> str:
    if "\0" in path:
        raise ValueError(f"{name} must be a path with no null character, got {path!r}")
    return path


def file_path(name: str, value: Any) -> Path:
    if not isinstance(value, (str, os.PathLike)):
        raise TypeError(f"{name} must be a string or a path, got {value!r:.60}")
    return Path(without_null(name, str(Path(value))))


def check_pipeline(value: Any) -> None:
    needs_instance = isinstance(value, type) and issubclass(value, Callable)  # type: ignore[arg-type]
    if needs_instance or not callable(value):
        hint = ": make an instance of that class" if needs_instance else ""
        raise TypeError(f"pipeline must be a transform or another callable, got {value!r:.60}{hint}")


def generator(value: Any) -> torch.Generator | None:
    if value is not None and not (isinstance(value, torch.Generator) and value.device.type == "cpu"):
        raise TypeError(f"generator must be a torch.Generator on the CPU, or None; got {value!r}")
    return value


def sides(name: str, value: Any) -> list[int]:
    """One or two sizes in pixels."""
    if not is_sequence(value):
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
    if not is_sequence(padding):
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
    if fill is None:
        return (0,)
    if type(fill) is int and abs(fill) < 1e300:
        return (fill,)
    given = fill if is_sequence(fill) else (fill,)
    return tuple([_scalar(name, value, "a number or a sequence of numbers") for value in given])


def check_device(device: Any) -> None:
    name = str(device) if isinstance(device, (str, torch.device)) else ""
    if name != "cpu" and not re.fullmatch("gpu|cuda(:[0-9]{1,3})?", name):
        raise ValueError(f"device must be 'cpu', 'gpu', 'cuda', one such as 'cuda:1', or None; got {device!r}")
