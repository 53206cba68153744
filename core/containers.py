"""Containers: how pixels go back into the kind of object that they came in. Here, arrays and tensors."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from . import simulation
from .addresses import address_of
from .dtypes import BY_NUMPY, BY_TORCH, DType, dtype_of
from .in_torch import InTorch
from .interception import aside, is_intercepted, is_wrapper, needs_torch, unmarked
from .layouts import Layout, layout_for
from .pixels import Memory, Pixels
from .roles import PLAIN, ROLE_OF_TYPE, from_torchvision
from .simulation import SIMULATED
from .tensor_image import Image

_CPU = torch.device("cpu")
# torch's compiler has a way round the dispatcher, which takes longer than a small kernel.
empty_tensor = getattr(
    getattr(getattr(torch._C, "_dynamo", None), "guards", None),
    "_empty_strided_cpu",
    lambda shape, strides, dtype: torch.empty_strided(shape, strides, dtype=dtype, device=_CPU),
)


def _empty(shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
    if is_intercepted():  # a trace would allocate the result and never fill it
        with aside():
            return _empty(shape, dtype)
    return torch.empty(*shape, dtype=dtype, device=_CPU)


class Container:
    kind: type
    """The caller's class."""
    role: str
    layout: Layout
    mode: str | None = None
    """A PIL image's mode. Nothing else has one."""
    channels_last = False
    """Whether a batch of tensors keeps its pixels interleaved."""
    form: Any
    """Equal for containers that differ only in their metadata."""
    like: Any = None
    """The caller's object whose metadata the result inherits, if it has any."""

    @property
    def tensors(self) -> "TensorContainer | None":
        """The container of the tensor that the caller's object is or holds. Only those can stay on a GPU."""
        return None

    def allocate(self, pixels: Pixels) -> Memory:
        """Room for `pixels`, in a new object."""
        raise NotImplementedError

    def allocator(self, like: Memory) -> Callable[[], tuple[Any, int, int]]:
        """A quick way to more objects like one from `allocate`. It gives each with its origin and row table."""
        raise NotImplementedError

    def wrap(self, memory: Memory) -> Any:
        """The caller's object for memory from `allocate`, once it is filled."""
        return self.finished(memory.value)

    def finished(self, value: Any) -> Any:
        """A new object with the caller's class and metadata."""
        return value

    def share(self, memory: Memory, region: tuple[slice, slice] | None) -> Any:
        """The caller's object for (some rows and columns of) an input, without a copy. None if there is none."""
        raise NotImplementedError

    def may_share(self, memory: Memory) -> bool:
        """Whether `share` may give anything for that memory."""
        return type(memory.container) is type(self)

    def with_channel_axis(self) -> "Container":
        return self

    def native_dtype(self, dtype: DType) -> Any:
        """`dtype` as the caller's library names it."""
        return dtype.numpy


class ArrayContainer(Container):
    kind, role = np.ndarray, PLAIN

    def __init__(self, layout: Layout) -> None:
        self.layout = self.form = layout

    def memory_of(self, array: np.ndarray, dtype: DType) -> Memory:
        return Memory(self, array, dtype, address_of(array), *self.layout.in_chw_order(array.shape, array.strides))

    def allocate(self, pixels: Pixels) -> Memory:
        if self.layout.letters == "HWC":  # the usual case, spelt out because every call pays for it
            dtype, channels, height, width = pixels.dtype, pixels.channels, pixels.height, pixels.width
            array, size = np.empty((height, width, channels), dtype.numpy), dtype.itemsize
            strides = size, width * channels * size, channels * size
            return Memory(self, array, dtype, address_of(array), (channels, height, width), strides)
        return self.memory_of(np.empty(self.layout.shape_of(pixels), pixels.dtype.numpy), pixels.dtype)

    def allocator(self, like: Memory) -> Callable[[], tuple[Any, int, int]]:
        shape, dtype = like.value.shape, like.value.dtype
        return lambda: (array := np.empty(shape, dtype), address_of(array), 0)

    def wrap(self, memory: Memory) -> Any:
        return memory.value

    def share(self, memory: Memory, region: tuple[slice, slice] | None) -> Any:
        # torch refuses negative strides, so they never reach a result.
        if memory.container is not self or min(memory.value.strides) < 0:
            return None
        return memory.value if region is None else memory.value[self.layout.region(*region)]

    def with_channel_axis(self) -> Container:
        letters = self.layout.letters
        return self if self.layout.has_channels else array_container(len(letters) + 1, letters + "C")


_HWC = ArrayContainer(layout_for(3, "HWC"))


@functools.lru_cache(maxsize=256)
def array_container(ndim: int, layout: str | None) -> ArrayContainer:
    return _HWC if ndim == 3 and layout is None else ArrayContainer(layout_for(ndim, "HWC", layout))


def open_array(array: np.ndarray, layout: str | None) -> Memory:
    dtype = BY_NUMPY.get(array.dtype)
    if dtype is None:
        dtype = dtype_of(array.dtype.newbyteorder("="), "the image's dtype")
        array = array.astype(dtype.numpy)
    if layout is None and array.ndim == 3:  # the usual case, spelt out because every call pays for it
        (height, width, channels), (row, pixel, channel) = array.shape, array.strides
        return Memory(_HWC, array, dtype, address_of(array), (channels, height, width), (channel, row, pixel))
    return array_container(array.ndim, layout).memory_of(array, dtype)


class TensorContainer(Container):
    kind: type[torch.Tensor]

    def __init__(self, kind: type[torch.Tensor], layout: Layout, channels_last: bool, like: Any = None) -> None:
        self.kind, self.role, self.layout = kind, ROLE_OF_TYPE[kind], layout
        self.channels_last, self.form = channels_last, (kind, layout, channels_last, like is None)
        self.bare = kind in (torch.Tensor, Image) or from_torchvision(kind)
        """Whether the class adds nothing to a tensor's memory."""
        self.like = like
        """A tensor whose metadata the result inherits."""

    @property
    def tensors(self) -> "TensorContainer":
        return self

    def new(self, pixels: Pixels, empty: Callable[[tuple[int, ...], torch.dtype], torch.Tensor]) -> torch.Tensor:
        """A tensor for `pixels`, from a function that allocates contiguous ones."""
        shape, dtype = self.layout.shape_of(pixels), pixels.dtype.torch
        if self.channels_last:
            return empty((*shape[:-3], *shape[-2:], shape[-3]), dtype).movedim(-1, -3)
        return empty(shape, dtype)

    def memory_of(self, tensor: torch.Tensor, dtype: DType) -> Memory:
        strides, size = tensor.stride(), dtype.itemsize
        if self.layout.letters == "CHW":
            in_bytes = strides[0] * size, strides[1] * size, strides[2] * size
            return Memory(self, tensor, dtype, tensor.data_ptr(), tensor.shape, in_bytes)
        in_order = self.layout.in_chw_order(tensor.shape, [stride * size for stride in strides])
        return Memory(self, tensor, dtype, tensor.data_ptr(), *in_order)

    def allocate(self, pixels: Pixels) -> Memory:
        dtype = pixels.dtype
        try:
            if self.layout.letters == "CHW":  # the usual case, spelt out because every call pays for it
                _, height, width = shape = pixels.channels, pixels.height, pixels.width
                tensor, size = empty_tensor(shape, (height * width, width, 1), dtype.torch), dtype.itemsize
                strides = height * width * size, width * size, size
                return Memory(self, tensor, dtype, tensor.data_ptr(), shape, strides)
            tensor = self.new(pixels, _empty)
        except RuntimeError as error:
            result = f"a {dtype} result of shape {self.layout.shape_of(pixels)}"
            raise MemoryError(f"there is not enough memory for {result}") from error
        return self.memory_of(tensor, dtype)

    def allocator(self, like: Memory) -> Callable[[], tuple[Any, int, int]]:
        shape, strides, dtype = tuple(like.value.shape), like.value.stride(), like.dtype.torch
        return lambda: (tensor := empty_tensor(shape, strides, dtype), tensor.data_ptr(), 0)

    def finished(self, value: Any) -> Any:
        if self.kind is torch.Tensor:
            return value
        if self.like is not None or not self.bare:
            return self._as_kind(value)
        value.__class__ = self.kind  # `as_subclass` would make a second tensor
        return value

    def _as_kind(self, tensor: torch.Tensor) -> Any:
        if self.like is not None:
            return self.like.wrap(tensor, self.like)
        return tensor if type(tensor) is self.kind else tensor.as_subclass(self.kind)

    def share(self, memory: Memory, region: tuple[slice, slice] | None) -> Any:
        tensor, source = memory.value, memory.container
        if source is self and region is None:
            return tensor
        if not isinstance(source, TensorContainer):
            return None
        if self.layout.letters == source.layout.letters and type(tensor) is torch.Tensor:
            return self._as_kind(tensor if region is None else tensor[self.layout.region(*region)])
        if self.layout.letters not in (source.layout.letters, "C" + source.layout.letters):
            return None
        with torch._C.DisableTorchFunctionSubclass():
            if region is not None:
                tensor = tensor[source.layout.region(*region)]
            return self._as_kind(tensor if self.layout.has_channels == source.layout.has_channels else tensor[None])

    def with_channel_axis(self) -> Container:
        if self.layout.has_channels:
            return self
        letters = self.layout.letters.replace("H", "CH")
        return TensorContainer(self.kind, layout_for(len(letters), letters, letters), False, self.like)

    def native_dtype(self, dtype: DType) -> Any:
        return dtype.torch


@functools.lru_cache(maxsize=256)
def tensor_container(kind: type, ndim: int, layout: str | None = None, channels_last: bool = False) -> TensorContainer:
    return TensorContainer(
        torch.Tensor if kind is torch.nn.Parameter else kind, layout_for(ndim, "CHW", layout), channels_last
    )


def check_dense(tensor: torch.Tensor) -> None:
    if tensor.layout is not torch.strided or tensor.is_nested:
        raise TypeError("a tensor must be dense, got a sparse or nested one")


def gpu_of(value: Any) -> int | None:
    """The index of the GPU that holds a tensor. Anything else is on the host."""
    if not isinstance(value, torch.Tensor):
        return None
    return value.get_device() if value.is_cuda else 0 if simulation.tensors.on_gpu else None


def open_in_torch(tensor: torch.Tensor, layout: str | None) -> Any:
    kind, ndim = torch.Tensor if is_wrapper(type(tensor)) else type(tensor), tensor.ndim
    channels_last = ndim > 3 and layout is None and not is_intercepted() and _has_channels_last(tensor)
    container = tensor_container(kind, ndim, layout, channels_last)
    chw = unmarked(tensor)
    if not container.layout.is_chw:
        chw = chw if container.layout.has_channels else chw.unsqueeze(-1)
        chw = chw.permute(container.layout.to_chw(range(chw.ndim)))
    return InTorch(chw, container, tensor)


def _has_channels_last(tensor: torch.Tensor) -> bool:
    return tensor.stride(-3) == 1 and tensor.stride(-1) == tensor.size(-3) > 1


def open_plain_tensor(tensor: torch.Tensor, layout: str | None) -> Memory:
    """It gives `InTorch` in place of memory that no kernel may read."""
    check_dense(tensor)
    if needs_torch(tensor):
        return open_in_torch(tensor, layout)
    if tensor.is_neg():
        tensor = tensor.resolve_neg()
    dtype = BY_TORCH.get(tensor.dtype) or dtype_of(tensor.dtype, "the image's dtype")
    ndim = tensor.ndim
    channels_last = ndim > 3 and layout is None and _has_channels_last(tensor)
    memory = tensor_container(type(tensor), ndim, layout, channels_last).memory_of(tensor, dtype)
    if not memory.origin and tensor.numel():
        raise ValueError(f"this {type(tensor).__name__} has no memory of its own to read pixels from")
    if tensor.is_cuda or SIMULATED:
        memory.device = gpu_of(tensor)
    return memory


def open_tensor(tensor: torch.Tensor, layout: str | None) -> Memory:
    kind = type(tensor)
    if kind is torch.Tensor:
        return open_plain_tensor(tensor, layout)
    with torch._C.DisableTorchFunctionSubclass():  # each attribute would be a call to Python
        memory = open_plain_tensor(tensor, layout)
    if not from_torchvision(kind) and hasattr(kind, "wrap") and any(map(from_torchvision, kind.__mro__)):
        memory.container = TensorContainer(kind, memory.container.layout, memory.container.channels_last, tensor)
    return memory
