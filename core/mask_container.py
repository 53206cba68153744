"""The container of a `pixmill.Mask`: that of its data, with the mark put back on."""

from collections.abc import Callable
from typing import Any

from .annotations import Mask
from .containers import Container, TensorContainer
from .dtypes import DType
from .pixels import Memory, Pixels
from .roles import MASK


class MaskContainer(Container):
    role = MASK

    def __init__(self, inner: Container, like: Mask, kind: type | None = None) -> None:
        self.inner, self.like, self.kind = inner, like, kind or type(like)
        self.layout, self.mode, self.channels_last = inner.layout, inner.mode, inner.channels_last
        self.form = self.kind, inner.form

    def around(self, inner: Container) -> "MaskContainer":
        """The same mark on other data."""
        return MaskContainer(inner, self.like, self.kind)

    @property
    def tensors(self) -> TensorContainer | None:
        return self.inner.tensors

    def allocate(self, pixels: Pixels) -> Memory:
        return self.inner.allocate(pixels)

    def allocator(self, like: Memory) -> Callable[[], tuple[Any, int, int]]:
        return self.inner.allocator(like)

    def finished(self, value: Any) -> Any:
        return self.like._replace(data=self.inner.finished(value))

    def wrap(self, memory: Memory) -> Any:
        return self.like._replace(data=self.inner.wrap(memory))

    def share(self, memory: Memory, region: tuple[slice, slice] | None) -> Any:
        data = self.inner.share(memory, region)
        if data is None:
            return None
        return self.like if data is self.like.data else self.like._replace(data=data)

    def may_share(self, memory: Memory) -> bool:
        return self.inner.may_share(memory)

    def with_channel_axis(self) -> Container:
        if not self.layout.has_channels:
            raise TypeError("this function needs an image, got a mask of one channel")
        return self

    def native_dtype(self, dtype: DType) -> Any:
        return self.inner.native_dtype(dtype)
