"""Users' own implementations of our functions, for their subclasses of torchvision's `TVTensor`."""

import functools
import inspect
import itertools
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from ..core.roles import FOREIGN, ROLE_OF_TYPE, from_torchvision
from ..core.switches import switched
from .tracking import is_built_in

KERNELS: dict[type, dict[Callable[..., Any], Callable[..., Any]]] = {}
"""For each class, the kernel that stands in for each function."""
_THEIR_FUNCTIONS = "torchvision.transforms.v2.functional"


class _Mode(threading.local):
    passing_through = False


_mode = _Mode()


def passing_through() -> AbstractContextManager[None]:
    """In a transform, a function that has no kernel for a user's class returns its input, where else it would raise."""
    return switched(_mode, "passing_through", True)


@functools.cache
def _users_classes(kind: type) -> tuple[type, ...]:
    """`kind` and those of its bases that derive from one of torchvision's and are not one. Only they have kernels."""
    own = tuple(itertools.takewhile(lambda base: not from_torchvision(base), kind.__mro__))
    return own if own != kind.__mro__ else ()


def _their_kernels() -> dict[Any, dict[type, Callable[..., Any]]]:
    """What torchvision's `register_kernel` has registered: for each of its functions, the kernel for each class."""
    module = sys.modules.get(_THEIR_FUNCTIONS + "._utils")
    return {} if module is None else module._KERNEL_REGISTRY


def may_have_kernels(kind: type) -> bool:
    """Now or later."""
    return bool(_users_classes(kind))


def has_kernels(kind: type) -> bool:
    classes = _users_classes(kind)
    return bool(classes) and any(
        base in KERNELS or any(base in kernels for kernels in _their_kernels().values()) for base in classes
    )


def _kernel_for(function: Callable[..., Any], kind: type) -> Callable[..., Any] | None:
    """The nearest class decides. For one class, a kernel that was registered here comes before torchvision's."""
    for base in _users_classes(kind):
        twin = getattr(sys.modules.get(_THEIR_FUNCTIONS), function.__name__, None) if is_built_in(function) else None
        if kernel := KERNELS.get(base, {}).get(function) or _their_kernels().get(twin, {}).get(base):
            return kernel
    return None


def stand_in(function: Callable[..., Any], kind: type) -> Callable[..., Any] | None:
    """What to call instead of `function` on an input of class `kind`, if anything."""
    kernel = _kernel_for(function, kind)
    if kernel is None:
        return (lambda inpt, *_, **__: inpt) if _mode.passing_through and ROLE_OF_TYPE[kind] is FOREIGN else None

    def call(*args: Any, **kwargs: Any) -> Any:
        """As in torchvision, a kernel gets the other arguments by name. It gets our added keywords only if set."""
        bound = inspect.signature(function).bind(*args, **kwargs)
        bound.apply_defaults()
        (_, inpt), *rest = bound.arguments.items()
        added = {name: p.default for name, p in bound.signature.parameters.items() if p.kind is p.KEYWORD_ONLY}
        return kernel(inpt, **{name: value for name, value in rest if name not in added or value != added[name]})

    return call
