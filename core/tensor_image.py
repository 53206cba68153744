"""`pixmill.Image`, and which tensor class marks an image."""

import sys
from typing import Any

import torch

from .arguments import as_numbers


class Image(torch.Tensor):
    """A tensor marked as the image of a sample: what `ToImage` gives when torchvision has not been imported.

    Like torchvision's `tv_tensors.Image`, it stays an `Image` when cloned, moved or detached, and any other operation
    gives a plain tensor.

    >>> import pixmill, torch
    >>> image = pixmill.Image(torch.zeros(4, 6))
    >>> tuple(image.shape), type(image.clone()).__name__, type(image + 1).__name__
    ((1, 4, 6), 'Image', 'Tensor')
    """

    __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]

    def __new__(cls, data: Any, *, dtype: torch.dtype | None = None, device: Any = None) -> "Image":
        if not isinstance(data, torch.Tensor):
            as_numbers(data, "biufc")
        try:
            tensor = torch.as_tensor(data, dtype=dtype, device=device)
        except (AssertionError, OverflowError, RuntimeError, TypeError, ValueError) as error:
            given = f"a {type(data).__name__} with dtype={dtype!r:.60} and device={device!r:.60}"
            raise ValueError(f"torch cannot make a tensor from {given}: {error}") from error
        if tensor.layout is not torch.strided or tensor.is_nested:
            raise TypeError("a tensor must be dense, got a sparse or nested one")
        if tensor.ndim < 2:
            raise ValueError(f"an image needs at least 2 axes (height and width), got shape {tuple(tensor.shape)}")
        return (tensor[None] if tensor.ndim == 2 else tensor).as_subclass(cls)

    def __deepcopy__(self, memo: dict[int, Any]) -> torch.Tensor:
        return self.detach().clone().requires_grad_(self.requires_grad)


def _keeping_class(name: str) -> Any:
    def method(self: Image, *args: Any, **kwargs: Any) -> Any:
        return getattr(torch.Tensor, name)(self, *args, **kwargs).as_subclass(type(self))

    return method


for _name in ("clone", "to", "detach", "pin_memory"):
    setattr(Image, _name, _keeping_class(_name))


def image_class() -> type[torch.Tensor]:
    """torchvision's class if the caller has imported it, so that its own transforms know the result."""
    return getattr(sys.modules.get("torchvision.tv_tensors"), "Image", Image)
