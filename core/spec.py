"""`Spec`: what an array is like, apart from its values."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import torch

from .arguments import check_device, integer, is_sequence
from .dtypes import ALL, DType, dtype_of
from .errors import InvalidArgument
from .layouts import check_layout

_BY_NAME = {dtype.name: dtype for dtype in ALL}


@dataclasses.dataclass(frozen=True, init=False, eq=False)
class Spec:
    """The shape, dtype, layout and device of a tensor or array, for `plan` and `to_onnx`.

    `dtype` is a torch or NumPy dtype, or the name of one; specs that differ only in which are equal. `layout` has a
    letter for each axis, or is None where the axes are not an image's. `to_onnx` takes None for a free length.

    >>> pixmill.Spec((3, 480, 640), torch.uint8, "CHW")
    Spec(shape=(3, 480, 640), dtype=torch.uint8, layout='CHW', device='cpu')
    """

    shape: tuple[Any, ...]
    dtype: Any
    layout: str | None
    device: str

    def __init__(self, shape: Sequence[int | None], dtype: Any, layout: str | None, device: Any = "cpu") -> None:
        if not is_sequence(shape):
            raise TypeError(f"shape must be a sequence of integers, got {shape!r}")
        try:
            lengths = tuple(None if length is None else integer("each length in shape", length, 0) for length in shape)
            if layout is not None and len(check_layout(layout)) != len(lengths):
                raise ValueError(f"layout must have a letter for each axis of shape {lengths}, got {layout!r}")
        except ValueError as error:
            raise InvalidArgument(str(error)) from None
        if device is not None:
            check_device(device)
        found = _BY_NAME[dtype] if isinstance(dtype, str) and dtype in _BY_NAME else dtype_of(dtype)
        native = found.torch if isinstance(dtype, torch.dtype) or found.numpy is None else found.numpy
        vars(self).update(shape=lengths, dtype=native, layout=layout, device=str(device or "cpu"))

    @property
    def _item(self) -> DType:
        return dtype_of(self.dtype)

    def _key(self) -> tuple[Any, ...]:
        return self.shape, self._item, self.layout, self.device

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, Spec) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())
