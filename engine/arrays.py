"""Arrays of any rank, for graphs whose axes have no names.

Kernels know only batches of images. So each axis is given a *slot*, its place counted from the end of ...CHW, and a
transpose or a squeeze changes only which axis has which slot.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ..core.addresses import address_of
from ..core.arguments import MAX_SIDE
from ..core.containers import ArrayContainer, tensor_container
from ..core.dtypes import BFLOAT16, BY_NUMPY, UINT16, DType, dtype_of
from ..core.errors import NoTorchForm
from ..core.interception import check_has_values
from ..core.layouts import Layout, layout_for
from ..core.pixels import Memory, Pixels, check_fits_memory, device_of, lengths_of
from ..core.recycling import recycled
from .border import memory_of
from .evaluation import compute_into, room_for, uploaded
from .primitives.primitive import Primitive

CHANNELS, ROWS, COLUMNS = -3, -2, -1
Slots = tuple[int | None, ...]
"""A slot for each axis. An axis of length 1 needs none."""

_MOST_INTERLEAVED, _MOST_PLANES = 4, 16
_FLAT_ARRAYS = ArrayContainer(layout_for(3, "CHW"))


def slots_of(layout: Layout) -> Slots:
    rank = len(layout.letters)
    order = layout.in_chw_order(range(rank), range(rank))[1]
    # A layout without channels has a stand-in for them, which is no axis.
    places = {axis: slot for slot, axis in enumerate(order, -len(order)) if layout.has_channels or slot != CHANNELS}
    return tuple(places[axis] for axis in range(rank))


class Array:
    """Samples that may not have been computed yet. Never changed once made."""

    dtype: DType
    shape: tuple[int, ...]
    root: Pixels
    """Any pixels on the same device."""

    def write_into(self, out: "View") -> None:
        lazy = self.lazy()
        compute_into(lazy.pixels, out.laid(lazy.slots, len(lazy.pixels.batch) + 3).pixels)  # type: ignore[arg-type]

    def view(self) -> "View":
        """The samples in memory."""
        out = dense(self.dtype, self.shape, self.root, True)[1]
        self.write_into(out)
        return out

    def lazy(self) -> "Lazy":
        """The samples as pixels, in whichever slots are quickest."""
        return self.view().lazy()

    def with_sides(self, axes: Sequence[int]) -> "Lazy":
        """As `lazy`, with one or two axes among the rows and columns."""
        return self.view().with_sides(axes)

    def in_slots(self, slots: Slots) -> Pixels:
        return self.view().laid(slots).pixels

    def with_axes(self, axes: Sequence[int | None]) -> "Array":
        """Axis i is the present `axes[i]`, or a new one of length 1 for None. Those left out must have length 1."""
        return self.view().with_axes(axes)

    def on(self, device: int | None) -> "Array":
        """On that GPU. None leaves the samples where they are."""
        if device is None or device_of(self.root) == device or 0 in self.shape:
            return self
        lazy = self.lazy()
        return Lazy(uploaded([(lazy.pixels, None)], device)[0], lazy.slots)

    def deliver(self, as_tensor: bool) -> Any:
        """A new contiguous tensor or NumPy array."""
        value, out = dense(self.dtype, self.shape, self.root, as_tensor)
        if 0 not in self.shape:
            self.write_into(out)
        return value


class View(Array):
    """Samples in the memory of `root`. Strides are in bytes, and may be negative or zero."""

    root: Memory

    def __init__(self, root: Memory, dtype: DType, origin: int, shape: Sequence[int], strides: Sequence[int]) -> None:
        self.root, self.dtype, self.origin = root, dtype, origin
        self.shape, self.strides = tuple(shape), tuple(strides)

    def _like(self, shape: Sequence[int], strides: Sequence[int], offset: int = 0) -> "View":
        return View(self.root, self.dtype, self.origin + offset, shape, strides)

    def view(self) -> "View":
        return self

    def lazy(self) -> "Lazy":
        return self.with_sides(())

    def with_sides(self, axes: Sequence[int]) -> "Lazy":
        shape = self.shape

        def nearness(axis: int) -> tuple[bool, float, int]:
            return shape[axis] == 1, abs(self.strides[axis]) or math.inf, -axis

        spare = sorted((axis for axis in range(len(shape)) if axis not in axes), key=nearness)
        slots: dict[int, int] = {}
        nearest_first = sorted(range(len(shape)), key=nearness)
        few = spare and spare[0] == nearest_first[0] and shape[spare[0]] <= _MOST_INTERLEAVED
        if few and len(shape) > 1 and shape[nearest_first[1]] > 1:  # too few for a row of vectors
            slots[spare.pop(0)] = CHANNELS
        sides = [*axes, *(spare.pop(0) for _ in range(min(2 - len(axes), len(spare))))]
        slots.update(zip(sorted(sides, key=nearness), (COLUMNS, ROWS), strict=False))
        if spare and CHANNELS not in slots.values() and shape[spare[0]] <= _MOST_PLANES:
            slots[spare.pop(0)] = CHANNELS
        slots.update((axis, CHANNELS - 1 - place) for place, axis in enumerate(sorted(spare, reverse=True)))
        return self.laid(tuple(slots[axis] for axis in range(len(shape))))

    def laid(self, slots: Slots, depth: int = 3) -> "Lazy":
        """In those slots, of at least `depth` in all."""
        depth = max([depth, *(-slot for slot in slots if slot)])
        shape, strides = [1] * depth, [self.dtype.itemsize] * depth
        for slot, length, stride in zip(slots, self.shape, self.strides, strict=True):
            if slot and length != 1:
                shape[slot], strides[slot] = length, stride
        check_sides(*shape[CHANNELS:])
        memory = Memory(None, self.root.value, self.dtype, self.origin, shape, strides)
        memory.owner, memory.device = self.root, self.root.device  # without a container, `value` is never handed back
        return Lazy(memory, slots)

    def with_axes(self, axes: Sequence[int | None]) -> "View":
        shape = [1 if axis is None else self.shape[axis] for axis in axes]
        return self._like(shape, [0 if axis is None else self.strides[axis] for axis in axes])

    def sliced(self, axis: int, span: range) -> "View":
        """`span` lies inside the axis."""
        shape, strides, stride = list(self.shape), list(self.strides), self.strides[axis]
        shape[axis], strides[axis] = len(span), stride * span.step if len(span) > 1 else stride
        return self._like(shape, strides, stride * span.start if span else 0)

    def broadcast(self, shape: Sequence[int]) -> "View":
        own = self.with_axes([*[None] * (len(shape) - len(self.shape)), *range(len(self.shape))])
        return self._like(shape, [0 if n == 1 else stride for n, stride in zip(own.shape, own.strides, strict=True)])

    def unflattened(self, axis: int, lengths: Sequence[int]) -> "View":
        """One axis as several."""
        shape = *self.shape[:axis], *lengths, *self.shape[axis + 1 :]
        inner = _dense_strides(lengths, self.strides[axis])
        return self._like(shape, (*self.strides[:axis], *inner, *self.strides[axis + 1 :]))


class Constant(View):
    """Samples that are known before any input is. An `untyped` one came as Python numbers."""

    def __init__(self, values: np.ndarray, untyped: bool = False) -> None:
        self.values, self.untyped = np.array(values, order="C"), untyped
        view = opened(self.values)
        super().__init__(view.root, view.dtype, view.origin, view.shape, view.strides)

    def __reduce__(self) -> tuple[Any, ...]:
        return Constant, (self.values, self.untyped)


class Lazy(Array):
    def __init__(self, pixels: Pixels, slots: Slots) -> None:
        self.pixels, self.slots, self.root, self.dtype = pixels, slots, pixels, pixels.dtype
        lengths = lengths_of(pixels)
        self.shape = tuple(lengths[slot] if slot else 1 for slot in slots)

    def view(self) -> View:
        memory = self.pixels
        if type(memory) is not Memory or memory.row_table or math.prod(memory.batch) != 1:
            planes = Lazy(memory, tuple(range(-len(memory.batch) - 3, 0)))
            return Array.view(planes).with_axes(self.slots)
        origin = memory.origin + (0 if memory.image_offsets is None else int(memory.image_offsets.values.sum()))
        strides = {CHANNELS: memory.channel_stride, ROWS: memory.row_stride, COLUMNS: memory.pixel_stride}
        return View(memory, self.dtype, origin, self.shape, [strides.get(slot or 0, 0) for slot in self.slots])

    def lazy(self) -> "Lazy":
        return self

    def with_sides(self, axes: Sequence[int]) -> "Lazy":
        return self if all(self.slots[axis] in (ROWS, COLUMNS) for axis in axes) else super().with_sides(axes)

    def in_slots(self, slots: Slots) -> Pixels:
        fits = slots == self.slots and len(self.pixels.batch) == sum(1 for slot in slots if slot and slot < CHANNELS)
        return self.pixels if fits else super().in_slots(slots)

    def with_axes(self, axes: Sequence[int | None]) -> "Lazy":
        return Lazy(self.pixels, tuple(None if axis is None else self.slots[axis] for axis in axes))


class Joined(Array):
    """Arrays of one dtype, end to end along an axis. Each is computed straight into its part of the whole."""

    def __init__(self, parts: Sequence[Array], axis: int) -> None:
        self.parts, self.axis, self.dtype = parts, axis, parts[0].dtype
        self.root = next((part.root for part in parts if device_of(part.root) is not None), parts[0].root)
        shape = parts[0].shape
        self.shape = *shape[:axis], sum(part.shape[axis] for part in parts), *shape[axis + 1 :]

    def write_into(self, out: View) -> None:
        start = 0
        for part in self.parts:
            stop = start + part.shape[self.axis]
            if 0 not in part.shape:
                part.write_into(out.sliced(self.axis, range(start, stop)))
            start = stop


def check_sides(*lengths: int) -> None:
    if max(lengths) > MAX_SIDE:
        raise MemoryError(f"an axis of length {max(lengths)} is too large; it may have {MAX_SIDE}")


def check_room(dtype: DType, shape: Sequence[int]) -> None:
    check_sides(0, *shape)
    check_fits_memory(math.prod(shape) * dtype.itemsize, f"a {dtype} result of shape {tuple(shape)}")


def _dense_strides(shape: Sequence[int], step: int) -> list[int]:
    return [step * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def dense(dtype: DType, shape: Sequence[int], beside: Pixels, as_tensor: bool) -> tuple[Any, View]:
    """A new tensor on the device of `beside`, or a new NumPy array; and a view of it to fill."""
    check_room(dtype, shape)
    flat = Primitive(beside)
    flat.batch, flat.channels, flat.height, flat.width = (), 1, 1, math.prod(shape)
    flat.dtype = dtype if as_tensor or dtype.numpy is not None else UINT16
    container = tensor_container(torch.Tensor, 3) if as_tensor else _FLAT_ARRAYS
    memory = (device_of(beside) is None and recycled(flat, container)) or room_for(flat, container)
    value = memory.value.reshape(tuple(shape))
    view = View(memory, dtype, memory.origin, shape, _dense_strides(shape, dtype.itemsize))
    return value if flat.dtype is dtype else value.view(numpy_dtype(dtype)), view


def numpy_dtype(dtype: DType) -> np.dtype:
    if dtype.numpy is not None:
        return dtype.numpy
    import ml_dtypes  # comes with onnx

    return np.dtype(ml_dtypes.bfloat16)


def opened(value: np.ndarray | torch.Tensor) -> View:
    """The caller's array or tensor, without a copy."""
    if isinstance(value, torch.Tensor):
        check_has_values(value, "an ONNX graph")
        if not (value.is_cpu or value.is_cuda):
            raise NoTorchForm(f"an ONNX graph runs on the CPU or a CUDA GPU, got a tensor on '{value.device}'")
        plain = value.as_subclass(torch.Tensor)
        memory = memory_of(plain if plain.ndim > 1 else plain[None, None], None)
        strides = [stride * memory.dtype.itemsize for stride in memory.value.stride()]
        return View(memory, memory.dtype, memory.origin, value.shape, strides[len(strides) - value.ndim :])
    dtype = BFLOAT16 if value.dtype.name == "bfloat16" else BY_NUMPY.get(value.dtype)
    if dtype is None:
        dtype = dtype_of(value.dtype.newbyteorder("="), "an array's dtype")
        value = value.astype(dtype.numpy)
    root = Memory(None, value, dtype, address_of(value), (1, 1, 1), (0, 0, 0))
    return View(root, dtype, root.origin, value.shape, value.strides)
