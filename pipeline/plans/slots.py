"""Slots: the places that a plan has for its caller's arrays, and the checks of what is put there.

A call has microseconds, and looking a name up in `numpy` or `torch` is slow, so the classes are imported by name.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor, strided
from torch.autograd import forward_ad

from ...core.addresses import address_of
from ...core.containers import empty_tensor, tensor_container
from ...core.dtypes import BY_NUMPY, BY_TORCH, UINT8
from ...core.errors import InvalidArgument
from ...core.interception import has_derivative
from ...core.pixels import HUGE_PAGE, Memory, check_fits_memory, with_huge_pages
from ...core.simulation import SIMULATED
from ...core.spec import Spec
from ...engine.gpu import handover
from ...engine.gpu.devices import device_name, gpu_index


def is_packed(value: Any) -> bool:
    return bool(value.flags.c_contiguous if isinstance(value, ndarray) else value.is_contiguous())


class Slot:
    """An input or an output of a plan. What fills it must be contiguous, so that only its address differs."""

    def __init__(self, name: str, spec: Spec, written: bool) -> None:
        self.name, self.spec, self.written = name, spec, written
        self.shape, self.dtype, self.numpy, self.torch = spec.shape, spec._item, spec._item.numpy, spec._item.torch
        self.strides = tuple(math.prod(spec.shape[axis + 1 :]) for axis in range(len(spec.shape)))
        self.size = math.prod(spec.shape) * self.dtype.itemsize
        self.gpu = None if spec.device == "cpu" else gpu_index(spec.device, None)

    def address(self, value: Any) -> int:
        """Where the items of `value` lie. Raises if it does not fit."""
        if type(value) is ndarray:
            fits = value.shape == self.shape and value.dtype is self.numpy and self.gpu is None
            if fits and (value.flags.carray if self.written else value.flags.c_contiguous):
                return address_of(value)
        elif type(value) is Tensor:
            return self._address_of_tensor(value)
        if isinstance(value, ndarray):
            return self._address_of_array(value)
        if not isinstance(value, Tensor):
            raise TypeError(f"{self.name} must be a tensor or a NumPy array, got {type(value).__name__}")
        with torch._C.DisableTorchFunctionSubclass():  # each attribute would be a call to Python
            return self._address_of_tensor(value)

    def misfit(self, expected: str, got: str) -> InvalidArgument:
        return InvalidArgument(f"{self.name} does not fit the plan: expected {expected}, got {got}")

    def check_form(self, shape: Sequence[int], dtype: Any, device: str = "cpu") -> None:
        """`dtype` is torch's, NumPy's or ours."""
        if device != device_name(self.gpu):
            raise self.misfit(f"device {device_name(self.gpu)!r}", f"device {device!r}")
        if tuple(shape) != self.shape:
            raise self.misfit(f"shape {self.shape}", f"shape {tuple(shape)}")
        if (BY_TORCH if isinstance(dtype, torch.dtype) else BY_NUMPY).get(dtype, dtype) is not self.dtype:
            raise self.misfit(f"dtype {self.dtype}", f"dtype {str(dtype).removeprefix('torch.')}")

    def _unpacked(self, strides: Sequence[int], itemsize: int, remedy: str) -> InvalidArgument:
        packed = tuple(stride * itemsize for stride in self.strides)
        hint = "" if self.written else f"; pass {remedy}, or plan for the layout that its memory has"
        return self.misfit(f"contiguous packing, with strides {packed}", f"strides {tuple(strides)}{hint}")

    def _address_of_array(self, array: ndarray) -> int:
        self.check_form(array.shape, array.dtype)
        if self.written and not array.flags.writeable:
            raise self.misfit("a writable array", "a read-only one")
        if not array.flags.c_contiguous:
            raise self._unpacked(array.strides, array.itemsize, "np.ascontiguousarray(x)")
        return address_of(array)

    def _address_of_tensor(self, tensor: Tensor) -> int:
        if tensor.layout is not strided or tensor.is_nested:
            raise self.misfit("a dense tensor", "a sparse or nested one")
        on_device = tensor.is_cpu if self.gpu is None else tensor.is_cuda and tensor.get_device() == self.gpu
        if not on_device or tensor.shape != self.shape or tensor.dtype is not self.torch:
            self.check_form(tensor.shape, tensor.dtype, device_name(self.gpu) if SIMULATED else str(tensor.device))
        if not tensor.is_contiguous():
            raise self._unpacked(tensor.stride(), 1, "x.contiguous()")
        if (tensor.requires_grad or forward_ad._current_level >= 0) and has_derivative(tensor):
            remedy = "call the plan's pipeline, which has derivatives"
            raise self.misfit("a tensor without gradients", f"one with requires_grad=True or a tangent; {remedy}")
        if tensor.is_neg():
            raise self.misfit("a tensor that holds its values", "a negated view; pass tensor.resolve_neg()")
        address = tensor.data_ptr()
        if self.size and not address:
            raise self.misfit("a tensor with memory of its own", f"a {type(tensor).__name__} without")
        return address

    def allocator(self, kind: type) -> Callable[[], tuple[Any, int]]:
        """Makes empty objects of class `kind` that fit, and gives each with its address."""
        shape, strides, numpy, dtype, size = self.shape, self.strides, self.numpy, self.torch, self.size
        what, empty = f"{self.name}, a {self.dtype} array of shape {shape}", np.empty
        if (gpu := self.gpu) is not None:
            as_kind = tensor_container(kind, 3).finished
            return lambda: (as_kind(tensor := handover.empty_on(shape, dtype, gpu)), tensor.data_ptr())
        check_fits_memory(size, what + ",")
        if not issubclass(kind, Tensor):
            return lambda: (array := empty(shape, numpy), address_of(array))
        finished = tensor_container(kind, 3).finished

        def allocate() -> tuple[Any, int]:
            try:
                tensor = empty_tensor(shape, strides, dtype)
            except RuntimeError as error:
                raise MemoryError(f"there is not enough memory for {what}") from error
            address = tensor.data_ptr()
            if size >= HUGE_PAGE:
                with_huge_pages(Memory(None, None, UINT8, address, (1, 1, size), (0, 0, 1)), size)
            return tensor if kind is Tensor else finished(tensor), address

        return allocate


def check_apart(slots: Sequence[Slot], addresses: Sequence[int]) -> None:
    """No output may share memory with an input, or with another output. Inputs come first."""
    for i, (slot, start) in enumerate(zip(slots, addresses, strict=True)):
        for other, other_start in zip(slots[:i] if slot.written else (), addresses, strict=False):
            shared = min(start + slot.size, other_start + other.size) - max(start, other_start)
            if shared > 0:
                raise slot.misfit(f"memory apart from that of {other.name}", f"an overlap of {shared} bytes")
