"""Telling types of input apart, and users' kernels for types of their own."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import torch

from ..core.roles import PLAIN, ROLE_OF_TYPE, from_torchvision
from ..engine.user_kernels import KERNELS

Kernel = TypeVar("Kernel", bound=Callable[..., Any])
_PACKAGE = __name__.rpartition(".")[0]


def is_pure_tensor(inpt: Any) -> bool:
    """Whether `inpt` is a tensor that is not marked as an image, a mask or the like.

    >>> F.is_pure_tensor(torch.zeros(3, 4, 6)), F.is_pure_tensor(F.to_image(torch.zeros(3, 4, 6)))
    (True, False)
    """
    return isinstance(inpt, torch.Tensor) and ROLE_OF_TYPE[type(inpt)] is PLAIN


def register_kernel(functional: str | Callable[..., Any], tv_tensor_cls: type) -> Callable[[Kernel], Kernel]:
    """A decorator: use this code when `functional`, or a transform that calls it, meets your `TVTensor` subclass.

    >>> from torchvision import tv_tensors
    >>> class Heading(tv_tensors.TVTensor): ...
    >>> @F.register_kernel("hflip", Heading)
    ... def mirrored(degrees):
    ...     return (180 - degrees).as_subclass(Heading)
    >>> T.RandomHorizontalFlip(1.0)(torch.zeros(3, 4, 6), torch.tensor(30).as_subclass(Heading))[1].item()
    150
    """
    package = sys.modules[_PACKAGE]
    name = functional if isinstance(functional, str) else getattr(functional, "__name__", "")
    function: Any = getattr(package, name, None)
    if not hasattr(function, "__wrapped__") or not (isinstance(functional, str) or functional is function):
        raise ValueError(f"functional must be a function of pixmill.functional or its name, got {functional!r}")
    lineage = tv_tensor_cls.__mro__ if isinstance(tv_tensor_cls, type) else ()
    if not any(map(from_torchvision, lineage)) or from_torchvision(tv_tensor_cls):
        raise ValueError(f"tv_tensor_cls must be your own subclass of tv_tensors.TVTensor, got {tv_tensor_cls!r}")
    if function in KERNELS.get(tv_tensor_cls, ()):
        raise ValueError(f"{name} already has a kernel for {tv_tensor_cls.__name__}")

    def register(kernel: Kernel) -> Kernel:
        KERNELS.setdefault(tv_tensor_cls, {})[function] = kernel
        return kernel

    return register
