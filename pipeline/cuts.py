"""Which steps a program can hold, and noticing when one of those changes. Any other step cuts its pipeline."""

import functools
import inspect
import operator
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch

from ..engine.border import takes_tagged_arrays
from .overrides import is_built_in
from .sample import name_of
from .steps import Runnable, is_called_as_usual

_HARMLESS = frozenset({"__init__", "__repr__", "extra_repr", "__module__", "__doc__", "__annotations__", "__dict__"})
"""What a subclass may replace without changing what the step does."""
_MODULE_INTERNALS = frozenset(vars(torch.nn.Module()))
_CALL_HOOKS = "_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks"


class Cut(NamedTuple):
    step: Any
    reason: str
    needs_real_images: bool
    """Else its work fuses with that of the steps before it."""


def adds_only(cls: type) -> bool:
    """Whether the user's classes among its bases replace nothing that a built-in one reads."""
    built_in = [base for base in cls.__mro__ if is_built_in(base)]
    return not any(
        inspect.isdatadescriptor(value) or any(name in vars(base) for base in built_in)
        for own in cls.__mro__
        if own not in built_in
        for name, value in vars(own).items()
        if name not in _HARMLESS and not (name.startswith(("__", "_abc_")) and not callable(value))
    )


def _holds(value: Any, kinds: tuple[type, ...]) -> bool:
    items = value.values() if type(value) is dict else value if type(value) in (list, tuple) else ()
    return isinstance(value, kinds) or any(_holds(item, kinds) for item in items)


def own_cut(step: Any, annotated: bool) -> Cut | None:
    """Why no program can do what the `_run` of one of our steps does, its inner steps aside."""
    if not step._lazy:
        return Cut(step, "its methods are the user's", True)
    if reason := step._why_in_python(annotated):
        return Cut(step, reason, step._needs_real_images)
    attributes = vars(step)
    if not adds_only(type(step)) or any(callable(attributes[name]) for name in attributes if hasattr(type(step), name)):
        return Cut(step, "a part of it is the user's", False)
    if _holds(attributes, (np.ndarray, torch.Tensor)):
        return Cut(step, "it holds a tensor or an array, which may change unseen", False)
    if _holds(attributes, (np.float16, np.float32)):
        return Cut(step, "it holds a narrow NumPy float, whose arithmetic rounds in its own way", False)
    return None


def cut_by(step: Any, annotated: bool, device: str | None, layout: str | None) -> Cut | None:
    """The same for any step of a pipeline that has this device and layout, with all that is in it."""
    if not is_called_as_usual(step):
        if takes_tagged_arrays(step):
            return Cut(step, "it is a function of the user's", False)
        return Cut(
            step, "it has hooks, or a forward of the user's" if isinstance(step, Runnable) else "it is not ours", True
        )
    if step.device not in (None, "cpu", device) or step.layout not in (None, layout):
        return Cut(step, "it has a device or a layout of its own", step.layout not in (None, layout))
    return own_cut(step, annotated) or inner_cut(step, annotated, device, layout)


def inner_cut(step: Any, annotated: bool, device: str | None, layout: str | None) -> Cut | None:
    cuts = [cut for inner in step._inner_steps() if (cut := cut_by(inner, annotated, device, layout))]
    if not cuts:
        return None
    return Cut(step, f"it holds {name_of(cuts[0].step)}: {cuts[0].reason}", any(cut.needs_real_images for cut in cuts))


class _Contents:
    """Equals a sequence of any class while that holds these items."""

    def __init__(self, items: Any) -> None:
        self.kind, self.items = type(items), list(items)

    def __eq__(self, other: Any) -> bool:
        return type(other) is self.kind and list(other) == self.items


def _frozen(value: Any) -> Any:
    """What equals `value` until that is changed."""
    if isinstance(value, dict):
        return {key: item if key in _MODULE_INTERNALS else _frozen(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_frozen, value))
    holds_items = isinstance(value, (Collection, torch.nn.ModuleList, torch.nn.Sequential))
    return (
        _Contents(value)
        if holds_items and not isinstance(value, (str, bytes, tuple, frozenset, np.ndarray, torch.Tensor))
        else value
    )


def _built_in_steps(step: Any) -> Iterator[Any]:
    if isinstance(step, Runnable) and adds_only(type(step)):
        yield step
        for inner in (*step._inner_steps(), *step._unwrapped_steps()):
            yield from _built_in_steps(inner)


@functools.lru_cache(maxsize=256)
def _reader_of(kind: Any) -> Any:
    """What gets the attributes that users replace on a class: its methods, and its tables, which are in capitals."""
    tables = [name for name in dir(kind) if name.isupper() and type(getattr(kind, name)) is dict]
    return operator.attrgetter(*inspect.getattr_static(kind, "_lazy").names, "forward", "__call__", *tables)


class Snapshot:
    """The attributes of a pipeline's steps and of their classes, as they were when its programs were begun."""

    def __init__(self, pipeline: Any) -> None:
        steps = list({id(step): step for step in _built_in_steps(pipeline)}.values())
        for step in steps:  # so that a later call of one by itself adds no attribute
            vars(step).setdefault("_segments", None)
        self._steps, self._kinds = steps, list(map(type, steps))
        self._classes = list(dict.fromkeys(self._kinds))
        self._readers = list(map(_reader_of, self._classes))
        self._live = [*map(vars, steps), *(step._modules for step in steps if step._modules)]
        hooks = (getattr(step, name) for step in steps for name in _CALL_HOOKS[: 4 if step is pipeline else 2])
        self._empty = [each for each in hooks if not each]
        self._frozen = _frozen([self._live, list(map(operator.call, self._readers, self._classes))])

    def holds(self) -> bool:
        try:
            now = [self._live, list(map(operator.call, self._readers, self._classes))]
            return self._frozen == now and not any(self._empty) and self._kinds == list(map(type, self._steps))
        except (RuntimeError, ValueError):  # a new array has no one truth value
            return False
