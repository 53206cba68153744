"""Turning another library's pipeline into ours. Its classes are known by name, so that library is never imported."""

import copy
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import torch

from ..core.arguments import check_pipeline
from ..core.errors import InvalidArgument
from ..engine.foreign import TORCHVISION, lowerings_of, type_name
from ..pipeline.base import Transform
from ..transforms.containers import Compose, Container
from .albumentations_steps import converted_albumentations, is_albumentations_step
from .graphs.building import Builder, Operation
from .graphs.nodes import Network, Value
from .graphs.steps import as_transform

_INERT = {"__init__", "__repr__", "__str__", "describe", "extra_repr"}
"""Methods that a subclass may replace and still behave as its base does."""
_BEHAVIOUR = ("__call__", "forward", "check_inputs", "make_params", "get_params", "transform")


class LoweringFailed(InvalidArgument):
    """A user's lowering is at fault. The lowering of a container around its step must not hide that."""


def replaces_behaviour(namespace: dict[str, Any], base: type) -> bool:
    for name, value in namespace.items():
        if name.startswith("__"):
            if name not in _INERT and callable(value):
                return True
        elif name not in _INERT and (hasattr(base, name) or isinstance(value, property)):
            return True
    return False


def _attributes(step: Any) -> dict[str, Any]:
    names = [*getattr(step, "__dict__", ()), *getattr(type(step), "__slots__", ())]
    if isinstance(step, torch.nn.Module):
        names = [name for name in (*names, *step._buffers, *step._parameters, *step._modules) if name != "training"]
    return {name: getattr(step, name) for name in names if not name.startswith("_") and hasattr(step, name)}


def _behaves_as(step: Any, subclasses: Sequence[type], base: type) -> bool:
    state = getattr(step, "__dict__", {})
    own = {name: value for name, value in state.items() if not hasattr(torch.nn.Module, name)}
    methods = {name: value for name, value in state.items() if callable(value)}
    return not any(replaces_behaviour(names, base) for names in (own, methods, *map(vars, subclasses)))  # type: ignore[arg-type]


def _is_patched(base: type) -> bool:
    """Whether one of a library's own classes has been given a method from elsewhere."""
    packages = {kind.__module__.partition(".")[0] for kind in base.__mro__}
    methods = (inspect.getattr_static(base, name, None) for name in _BEHAVIOUR)
    # A wrapper copies `__module__` from what it wraps, but not the globals.
    homes = (getattr(getattr(each, "__func__", each), "__globals__", {}) for each in methods if each is not None)
    return any(home.get("__name__", "").partition(".")[0] not in packages for home in homes)


def _lowered(step: Any) -> Any:
    """Our equivalent, or None."""
    if isinstance(step, torch.nn.Module) and (step._forward_hooks or step._forward_pre_hooks):
        return None
    if inspect.isfunction(step):  # a library's helper. A wrapper copies its name, but not its globals.
        names = [f"{step.__globals__.get('__name__')}.{step.__qualname__}"]
        return _subgraph(step, names) if lowerings_of(TORCHVISION, names) else None
    lineage = type(step).__mro__
    for depth, base in enumerate(lineage):
        names = list(dict.fromkeys([type_name(base), f"{base.__module__}.{base.__qualname__}", base.__name__]))
        if lowerings_of(TORCHVISION, names):
            patched = base.__module__.startswith(("torchvision.", "timm.", "open_clip.")) and _is_patched(base)
            return _subgraph(step, names) if not patched and _behaves_as(step, lineage[:depth], base) else None
    return None


def _subgraph(step: Any, names: Sequence[str]) -> Transform | None:
    builder = Builder(TORCHVISION, {})
    builder.original_type, image = names[0], builder.value()
    try:
        outputs = builder.lowered(Operation(names[0], _attributes(step), [image], None, step), names)
        if outputs is not None and not all(isinstance(output, Value) for output in outputs):
            raise ValueError("its outputs must come from the image, got a constant")
    except LoweringFailed:
        raise
    except (AttributeError, TypeError, ValueError) as error:
        raise LoweringFailed(f"cannot lower {names[0]}: {error}") from error
    return outputs and as_transform(type(step).__name__, Network([image], builder.nodes, outputs))  # type: ignore[return-value]


def with_steps(container: Container, steps: list[Any]) -> Container:
    twin = copy.copy(container)
    twin._modules = {name: module for name, module in container._modules.items() if name != "transforms"}
    twin.transforms = steps
    return twin


def accelerated(step: Any) -> Any:
    """Our equivalent of one step, or the step itself."""
    if isinstance(step, Container) and step._called_as_usual:
        return with_steps(step, [accelerated(inner) for inner in step.transforms])
    if is_albumentations_step(step):
        return converted_albumentations(step)
    lowered = _lowered(step)
    return step if lowered is None else lowered


def accelerate_pipeline(pipeline: Callable[..., Any]) -> Transform:
    check_pipeline(pipeline)
    if isinstance(pipeline, functools.partial) and isinstance(pipeline.func, type):
        raise TypeError(f"pipeline must be a transform, got what makes a {pipeline.func.__name__}: call it first")
    result = accelerated(pipeline)
    # One of albumentations that stays as it is must still take its targets by name.
    return result if isinstance(result, Transform) or is_albumentations_step(result) else Compose([result])
