"""What traced code has in place of a call's real memory, containers and lazy pixels."""

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any, cast

from ...core.addresses import Constants
from ...core.open_numbers import Function, Held, tracing
from ...core.pixels import Memory, Pixels, device_of
from ..primitives.primitive import Primitive
from ..tagged import TaggedArray

MEMORY_NUMBERS, ORIGIN, STRIDES = 9, 2, slice(5, 8)
"""How many `numbers_of` gives, and where some are among them."""


class OpenAddress:
    """Stands for `Constants` that differ between calls."""

    __slots__ = ("address",)

    def __init__(self, address: Any) -> None:
        self.address = address


class Outside(Primitive):
    """Pixels that Python has described: a file, or the work of code that is not traced. Python lowers those too."""

    __slots__ = ("device", "stands_for")

    def __init__(self, like: Pixels, device: int | None, size: Sequence[Any], real: Held) -> None:
        self.source, self.dtype, self.batch, self.channels = None, like.dtype, like.batch, like.channels  # type: ignore[assignment]
        (self.height, self.width), self.device, self.stands_for = size, device, real


def numbers_of(memory: Memory) -> tuple[int, ...]:
    """All of it that a program leaves open."""
    offsets = 0 if memory.image_offsets is None else memory.image_offsets.address
    strides = memory.channel_stride, memory.row_stride, memory.pixel_stride
    return memory.height, memory.width, memory.origin, memory.row_table, offsets, *strides, memory.padded


def memory_with(numbers: Sequence[Any], like: Pixels, device: int | None = None) -> Memory:
    """Memory of the dtype, batch and channels of `like`, with numbers as `numbers_of` gives them."""
    height, width, origin, row_table, offsets, *strides, padded = numbers
    memory = Memory(None, None, like.dtype, origin, (like.channels, height, width), strides)
    memory.batch, memory.row_table, memory.padded, memory.device = like.batch, row_table, padded, device
    memory.image_offsets = cast(Constants, OpenAddress(offsets))
    return memory


def container_like(container: Any, real: Held) -> Any:
    if container is None:
        return None
    stand_in = copy.copy(container)
    stand_in.stands_for = real
    if container.like is not None:
        stand_in.like = Held(real.handle, real.path + ".like")
    if hasattr(container, "inner"):
        stand_in.inner = container_like(container.inner, Held(real.handle, real.path + ".inner"))
    return stand_in


def lasting(constants: Constants) -> Constants:
    """Equal constants, whose address a program may keep."""
    return constants if tracing.tracer is None else tracing.tracer.forms.kept(constants)


def _with_numbers(make: Callable[..., Memory], *arguments: Any) -> tuple[Any, ...]:
    memory = make(*arguments)
    return memory, *numbers_of(memory)


def memory_from(like: Pixels, make: Callable[..., Memory], *arguments: Any) -> Memory:
    """`make(*arguments)`, as if `in_python`. It must have the dtype and the channels of `like`, on the host."""
    if tracing.tracer is None:
        return make(*arguments)
    real, *numbers = tracing.tracer.call_out(_with_numbers, (make, *arguments))
    memory = memory_with(numbers, like)
    memory.stands_for = real  # type: ignore[attr-defined]
    return memory


def _called(function: Callable[..., Any], arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
    return function(*arguments, **keywords)


def lazily_in_python(function: Function) -> Function:
    """As `in_python`, for a function of an image that keeps its shape, dtype and container. Its work still fuses."""

    @functools.wraps(function)
    def call(image: TaggedArray, *arguments: Any, **keywords: Any) -> Any:
        if tracing.tracer is None:
            return function(image, *arguments, **keywords)
        real = Held(tracing.tracer.call_out(_called, (function, (image, *arguments), keywords)).handle, "pixels")
        return TaggedArray(Outside(image.pixels, device_of(image.pixels), image._size(), real), image.container)

    return cast(Function, call)
