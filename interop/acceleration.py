"""Turning another library's pipeline into ours. Its classes are known by name, so that library is never imported."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import torch

from ..engine.foreign import lowering_of
from ..transforms.base import Transform
from ..transforms.containers import Compose, Container

FRAMEWORK = "torchvision"

_INERT = {"__init__", "__repr__", "__str__", "describe", "extra_repr"}
"""Methods that a subclass may replace and still behave as its base does."""


def type_name(kind: type) -> str:
    """The path of a class without its private modules, such as "torchvision.transforms.v2.Resize"."""
    parts = [part for part in kind.__module__.split(".") if not part.startswith("_")]
    return ".".join([*dict.fromkeys(parts), kind.__qualname__])


def _replaces_behaviour(namespace: dict[str, Any], base: type) -> bool:
    for name, value in namespace.items():
        if name.startswith("__"):
            if name not in _INERT and callable(value):
                return True
        elif name not in _INERT and (hasattr(base, name) or isinstance(value, property)):
            return True
    return False


def _lowered(step: Any) -> Any:
    """Our equivalent, or None."""
    if isinstance(step, torch.nn.Module) and (step._forward_hooks or step._forward_pre_hooks):
        return None
    lineage = type(step).__mro__
    for depth, base in enumerate(lineage):
        if (lowering := lowering_of(FRAMEWORK, type_name(base))) is not None:
            own = {name: value for name, value in vars(step).items() if not hasattr(torch.nn.Module, name)}
            methods = {name: value for name, value in vars(step).items() if callable(value)}
            if any(_replaces_behaviour(names, base) for names in (own, methods, *map(vars, lineage[:depth]))):  # type: ignore[arg-type]
                return None
            try:
                return lowering(step)
            except (AttributeError, TypeError, ValueError):  # another version's attributes, or arguments that we refuse
                return None
    return None


def accelerated(step: Any) -> Any:
    """Our equivalent of one step, or the step itself."""
    if isinstance(step, Container) and step._called_as_usual:
        twin = copy.copy(step)
        twin._modules = {name: module for name, module in step._modules.items() if name != "transforms"}
        twin.transforms = [accelerated(inner) for inner in step.transforms]
        return twin
    lowered = _lowered(step)
    return step if lowered is None else lowered


def accelerate(pipeline: Callable[..., Any]) -> Transform:
    """The pixmill equivalent of a torchvision (v1 or v2) or timm pipeline, or of a `weights.transforms()` preset.

    Each step draws as the one that it replaces did, from the same generator. A step that pixmill does not know stays
    and runs as it is; `explain` names those. The original pipeline is not changed.

    >>> from torchvision.transforms import v2
    >>> pixmill.accelerate(v2.Compose([v2.CenterCrop(8), v2.RandomHorizontalFlip()]))
    Compose(
        CenterCrop(size=(8, 8))
        RandomHorizontalFlip(p=0.5)
    )
    """
    if not callable(pipeline) or isinstance(pipeline, type):
        raise TypeError(f"pipeline must be a transform or another callable, got {pipeline!r}")
    if isinstance(pipeline, functools.partial) and isinstance(pipeline.func, type):
        raise TypeError(f"pipeline must be a transform, got what makes a {pipeline.func.__name__}: call it first")
    result = accelerated(pipeline)
    return result if isinstance(result, Transform) else Compose([result])
