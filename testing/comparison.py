"""Comparing images and samples, whatever their containers."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import PIL.Image
import torch

from ..core.annotations import Annotation, Mask, plain_tensor
from ..core.arguments import number
from ..core.boxes import format_name
from ..core.dtypes import dtype_of
from ..core.layouts import check_layout
from ..core.roles import ANNOTATIONS, BOXES, MASK, OTHER, ROLE_OF_TYPE
from .containers import as_chw, container_of

_FLOAT_TOLERANCE = 1e-4


def _numbers(tensor: torch.Tensor) -> np.ndarray:
    tensor = tensor.detach().cpu().resolve_neg()
    return (tensor.double() if tensor.is_floating_point() else tensor).numpy()


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    if first.dtype.kind != "f":  # in 64 unsigned bits the larger less the smaller is exact, whatever their signs
        return np.maximum(first, second).astype(np.uint64) - np.minimum(first, second).astype(np.uint64)
    with np.errstate(invalid="ignore", over="ignore"):
        distances = np.nan_to_num(np.abs(first - second), nan=np.inf, posinf=np.inf)
    return np.where((first == second) | (np.isnan(first) & np.isnan(second)), 0, distances)


def _place(index: tuple[int, ...], raster: bool) -> str:
    if not raster or len(index) < 2:
        return f"index {index}"
    parts = [f"image {', '.join(map(str, index[:-3]))}"] if len(index) > 3 else []
    parts += [f"channel {index[-3]}"] if len(index) > 2 else []
    return ", ".join([*parts, f"row {index[-2]}", f"column {index[-1]}"])


def _values_differ(
    actual: torch.Tensor, expected: torch.Tensor, atol: float | None, rtol: float, raster: bool
) -> Iterator[str]:
    if actual.shape != expected.shape:
        axes = " (channels, height, width)" if raster and actual.ndim == expected.ndim == 3 else ""
        yield f"the shapes{axes} differ: {tuple(actual.shape)} and {tuple(expected.shape)}"
        return
    if actual.dtype != expected.dtype:
        yield f"the dtypes differ: {actual.dtype} and {expected.dtype}".replace("torch.", "")
        return
    if actual.device == expected.device and torch.equal(actual, expected):
        return
    if atol is None:
        atol = max(_FLOAT_TOLERANCE, torch.finfo(actual.dtype).eps) if actual.is_floating_point() else 0
    first, second = np.atleast_1d(_numbers(actual), _numbers(expected))
    distances = _distances(first, second)
    wrong = distances > (atol + rtol * np.abs(np.nan_to_num(second.astype(float), posinf=0, neginf=0)))
    if not wrong.any():
        return
    worst = tuple(map(int, np.unravel_index(np.where(wrong, distances, 0).argmax(), wrong.shape)))
    spec = ".7g" if first.dtype.kind == "f" else "d"
    most, one, other = (format(values[worst].item(), spec) for values in (distances, first, second))
    allowed = f"{atol:g}" + (f" + {rtol:g} * |expected|" if rtol else "")
    text = (
        f"{wrong.sum()} of {wrong.size} values differ by more than {allowed}. "
        f"The largest difference is {most}, at {_place(worst, raster)}: {one} where {other} was expected."
    )
    if raster and wrong.ndim > 1 and wrong.sum() > 1:
        rows, columns = wrong.nonzero()[-2:]
        text += f" All lie in rows {rows.min()} to {rows.max()} and columns {columns.min()} to {columns.max()}."
    yield text


def _facts(leaf: Any) -> dict[str, Any]:
    """What two leaves must share, if both have it."""
    if isinstance(leaf, PIL.Image.Image):
        return {"modes": leaf.mode} | ({"palettes": leaf.getpalette()} if leaf.mode in ("P", "PA") else {})
    facts = {"canvas sizes": tuple(leaf.canvas_size)} if hasattr(leaf, "canvas_size") else {}
    if ROLE_OF_TYPE[type(leaf)] is BOXES:
        return facts | {"formats": format_name(leaf.format), "clamping modes": leaf.clamping_mode}
    return facts


def _tensor(leaf: Any, layout: str | None) -> torch.Tensor:
    data = leaf.data if isinstance(leaf, Annotation) else leaf
    if isinstance(data, torch.Tensor):
        if data.is_meta or data.layout is not torch.strided or data.is_nested:
            raise TypeError("a tensor to compare must be dense and hold values, got a sparse, nested or meta one")
        dtype_of(data.dtype, "the dtype of a tensor to compare")
    if ROLE_OF_TYPE[type(leaf)] not in ANNOTATIONS:
        return as_chw(data, layout)
    return as_chw(data, leaf.layout) if isinstance(leaf, Mask) and leaf.layout else plain_tensor(data)


def _holds_words(leaf: Any) -> bool:
    """Such as class names or paths in a sample."""
    return isinstance(leaf, np.ndarray) and leaf.dtype.kind in "SU"


def _equal(actual: Any, expected: Any) -> bool:
    if _holds_words(actual):
        return np.array_equal(actual, expected)
    return actual == expected or (actual != actual and expected != expected)  # NaN equals NaN


def _leaves_differ(actual: Any, expected: Any, atol: float | None, rtol: float, layout: str | None) -> Iterator[str]:
    roles = {ROLE_OF_TYPE[type(actual)], ROLE_OF_TYPE[type(expected)]}
    if roles == {OTHER} or (_holds_words(actual) and _holds_words(expected)):
        if not _equal(actual, expected):
            yield f"{actual!r:.60} where {expected!r:.60} was expected"
        return
    if OTHER in roles or (len(roles) > 1 and roles <= ANNOTATIONS):
        yield f"a {type(actual).__name__} where a {type(expected).__name__} was expected"
        return
    ours, theirs = _facts(actual), _facts(expected)
    for name in ours:
        if name in theirs and ours[name] != theirs[name]:
            yield f"the {name} differ: {ours[name]!r:.60} and {theirs[name]!r:.60}"
    first, second = _tensor(actual, layout), _tensor(expected, layout)
    if not roles & ANNOTATIONS and container_of(actual) != container_of(expected):
        first, second = (tensor[None] if tensor.ndim == 2 else tensor for tensor in (first, second))
    yield from _values_differ(first, second, atol, rtol, raster=not roles & ANNOTATIONS - {MASK})


def differences(
    actual: Any, expected: Any, atol: float | None = None, rtol: float = 0, layout: str | None = None, path: str = ""
) -> Iterator[str]:
    """A sentence for each way in which two images, or two structures that hold images, differ."""
    where = f"in {path}, " if path else ""
    if isinstance(actual, Mapping) and isinstance(expected, Mapping):
        keys = list(actual), list(expected)
    elif isinstance(actual, (list, tuple)) and isinstance(expected, (list, tuple)):
        keys = list(range(len(actual))), list(range(len(expected)))
    else:
        yield from (where + text for text in _leaves_differ(actual, expected, atol, rtol, layout))
        return
    if set(keys[0]) != set(keys[1]):
        yield f"{where}the entries differ: {keys[0]} and {keys[1]}"
        return
    for key in keys[1]:
        yield from differences(actual[key], expected[key], atol, rtol, layout, f"{path}[{key!r}]")


def assert_images_close(
    a: Any, b: Any, *, atol: float | None = None, rtol: float = 0, layout: str | None = None, msg: str = ""
) -> None:
    """Raise an AssertionError, saying where and by how much, unless `a` has the pixels of `b`, the expected image.

    Each may be a PIL image, a tensor, an array, a batch or a whole sample. Shapes and dtypes must be equal. Values may
    be `atol + rtol * abs(b)` apart; `atol` is 0 for integers and 1e-4 for floats unless given. NaN equals NaN.

    >>> from pixmill.testing import assert_images_close
    >>> assert_images_close(PIL.Image.new("RGB", (6, 4)), torch.zeros(3, 4, 6, dtype=torch.uint8))
    >>> assert_images_close(np.uint8([[0, 9]]), torch.zeros(1, 1, 2, dtype=torch.uint8), atol=1)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    AssertionError: 1 of 2 values differ by more than 1. The largest difference is 9, at channel 0, row 0, column 1: ...
    """
    __tracebackhide__ = True
    for name, value in ("a", a), ("b", b):
        if ROLE_OF_TYPE[type(value)] is OTHER and not isinstance(value, (Mapping, list, tuple)):
            raise TypeError(f"{name} must be a PIL image, a tensor, an array or a sample, got {type(value).__name__}")
    if not isinstance(msg, str):
        raise TypeError(f"msg must be a string, got {msg!r:.60}")
    atol, rtol = None if atol is None else number("atol", atol, 0), number("rtol", rtol, 0)
    found = list(differences(a, b, atol, rtol, None if layout is None else check_layout(layout)))
    if found:
        raise AssertionError("\n".join(filter(None, [msg, *found])))
