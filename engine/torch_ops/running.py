"""Running a chain of primitives that starts from `InTorch`, and handing its result back."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ...core.containers import Container, TensorContainer, open_plain_tensor
from ...core.errors import NoTorchForm
from ...core.in_torch import InTorch
from ...core.interception import check_has_values, has_derivative, is_recorded, is_wrapper
from ...core.mask_container import MaskContainer
from ...core.open_numbers import in_python
from ...core.pixels import Memory, Pixels
from ..primitives.windows import Window
from .registry import form_of, name_without_derivative


def source_of(pixels: Pixels) -> InTorch:
    while pixels.source is not None:
        pixels = pixels.source
    assert isinstance(pixels, InTorch)
    return pixels


def _primitives(pixels: Pixels) -> list[Any]:
    chain = []
    while pixels.source is not None:
        chain.append(pixels)
        pixels = pixels.source
    return chain[::-1]


def without_derivative(pixels: Pixels) -> str | None:
    """The name of the first step of the chain that has none. A conversion to integers counts only if no other does."""
    chain = _primitives(pixels)
    start = chain[0].source if chain else pixels  # in a program, it may stand for earlier steps
    if name := getattr(start, "without_derivative", None) or name_without_derivative(*chain):
        return name
    for each in chain:
        if not each.dtype.is_float:
            return f"the conversion to {each.dtype}"
    return None


def check_derivatives(pixels: Pixels, step: Callable[[], str] | None = None) -> None:
    """Raise if the chain would cut a gradient or drop a tangent. `step` gives the name of the one to blame."""
    if name := without_derivative(pixels):
        _check_none_is_needed(pixels, f"in {step()}, {name}" if step else name)


@in_python
def _check_none_is_needed(pixels: Pixels, name: str) -> None:
    if has_derivative(tensor := source_of(pixels).tensor):
        check_has_values(tensor, name)


def chain_of(pixels: Pixels) -> tuple[InTorch, list[Any]]:
    """The source, and the primitives in the order that they run."""
    check_derivatives(pixels)
    return source_of(pixels), _primitives(pixels)


def as_images(tensor: Tensor) -> Tensor:
    """...CHW as NCHW."""
    return tensor[None] if tensor.ndim == 3 else tensor.flatten(0, -4)


def in_batch(images: Tensor, batch: Sequence[int]) -> Tensor:
    """The reverse."""
    return images if len(batch) == 1 else images.unflatten(0, batch) if batch else images.squeeze(0)


def without_autocast(images: Tensor) -> contextlib.AbstractContextManager[Any]:
    """Autocast would round products and filters to half floats."""
    device = images.device.type
    casts = torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)
    return torch.autocast(device, enabled=False) if casts else contextlib.nullcontext()


def run(each: Sequence[Any], images: Tensor) -> Tensor:
    """Primitives that are alike."""
    with without_autocast(images):
        return form_of(each[0]).run(each, images)


def computed(pixels: Pixels) -> Tensor:
    """As ...CHW, with any strides."""
    source, chain = chain_of(pixels)
    if not chain:
        return source.tensor
    images = as_images(source.tensor)
    for primitive in chain:
        images = run([primitive], images)
    return in_batch(images, pixels.batch)


def marked(tensor: Tensor, container: TensorContainer) -> Tensor:
    """A view with the caller's class. A fake tensor cannot change its own."""
    if container.kind is Tensor or is_wrapper(type(tensor)):
        return tensor
    if not container.bare and is_recorded():
        raise NoTorchForm(f"a trace cannot follow a tensor of the class {container.kind.__name__}")
    return container.finished(tensor[...])


def in_container(tensor: Tensor, container: Container, is_view: bool = False) -> Any:
    """The caller's object for a ...CHW tensor. Unless it `is_view` of an input, it has the strides of a kernel's."""
    tensors = container.tensors
    assert tensors is not None
    if not tensors.layout.is_chw:
        order = tensors.layout.to_chw(range(tensor.ndim))
        tensor = tensor.permute([order.index(axis) for axis in range(tensor.ndim)])
        tensor = tensor if tensors.layout.has_channels else tensor.squeeze(-1)
    if not is_view:
        tensor = tensor.movedim(-3, -1).contiguous().movedim(-1, -3) if tensors.channels_last else tensor.contiguous()
    tensor = marked(tensor, tensors)
    return container.like._replace(data=tensor) if isinstance(container, MaskContainer) else tensor


def delivered(pixels: Pixels, container: Container) -> Any:
    """As `deliver`, for a container of tensors."""
    if type(pixels) is InTorch and pixels.container is container:
        return pixels.value
    crops = type(pixels) is Window and pixels.only_crops and not pixels.copies
    source = pixels.source if crops else pixels
    return in_container(computed(pixels), container, type(source) is InTorch and source.container is not None)


def on_host(pixels: Pixels, reader: str = "making a PIL image or a NumPy array") -> Memory:
    """For a PIL image, a NumPy array, or code that is not torch's."""
    check_has_values(source_of(pixels).tensor, reader)
    tensor = computed(pixels)
    check_has_values(tensor, reader)  # a second input may have a derivative
    return open_plain_tensor(tensor.cpu(), None)


def no_room() -> NoTorchForm:
    return NoTorchForm("this step writes to memory by itself, and has no form in torch's operations")
