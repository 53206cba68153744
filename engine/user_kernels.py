"""Users' own implementations of our functions, for their subclasses of torchvision's `TVTensor`."""

import inspect
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from ..core.roles import FOREIGN, ROLE_OF_TYPE
from ..core.switches import switched

KERNELS: dict[type, dict[Callable[..., Any], Callable[..., Any]]] = {}
"""For each class, the kernel that stands in for each function."""


class _Mode(threading.local):
    passing_through = False


_mode = _Mode()


def passing_through() -> AbstractContextManager[None]:
    """In a transform, a function that has no kernel for a user's class returns its input, where else it would raise."""
    return switched(_mode, "passing_through", True)


def has_kernels(kind: type) -> bool:
    return any(base in KERNELS for base in kind.__mro__)


def stand_in(function: Callable[..., Any], kind: type) -> Callable[..., Any] | None:
    """What to call instead of `function` on an input of class `kind`, if anything."""
    kernel = next((KERNELS[base][function] for base in kind.__mro__ if function in KERNELS.get(base, ())), None)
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
