"""`torch.fx.symbolic_trace`, whose values have no shape or dtype. A whole call of ours becomes one node."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch.fx import Proxy


def _as_argument(value: Any, tracer: Any) -> Any:
    """A graph can refer only to modules that its root holds."""
    if not isinstance(value, torch.nn.Module):
        return value
    if value is tracer.root:
        value = copy.copy(value)
        vars(value)["_modules"] = dict(value._modules)
    if not any(value is module for module in tracer.root.modules()):
        tracer.root.add_module(f"_pixmill_step{len(tracer.root._modules)}", value)
    return value


def recorded(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], proxy: Proxy) -> Proxy:
    """The graph calls `function` when it runs, so a random step draws anew each time."""
    given = tuple(_as_argument(value, proxy.tracer) for value in args)
    return proxy.tracer.create_proxy("call_function", function, given, kwargs)
