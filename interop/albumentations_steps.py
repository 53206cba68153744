"""Turning a pipeline of albumentations 2.0 into one of `pixmill.albumentations`. Steps that we lack stay in it."""

import copy
import sys
import warnings
from types import MethodType
from typing import Any

from .. import albumentations as A
from ..albumentations.compose import steps_in
from ..pipeline.steps import is_called_as_usual

_PACKAGE = "albumentations"
_NEED_THEIR_COMPOSE = frozenset({"Mosaic", "OverlayElements", "Transform3D"})
"""These add labels in albumentations' own encoding, or work on volumes."""


def _is_theirs(kind: type) -> bool:
    return kind.__module__.partition(".")[0] == _PACKAGE


def _their_names(step: Any) -> set[str]:
    return {kind.__name__ for kind in type(step).__mro__ if _is_theirs(kind)}


def is_albumentations_step(step: Any) -> bool:
    """One of theirs or a container of ours, or a subclass of either."""
    return isinstance(step, A.BaseCompose) or not _their_names(step).isdisjoint(("BasicTransform", "BaseCompose"))


def _is_unpatched(step: Any) -> bool:
    """Whether all its methods are the library's own."""
    methods = [each for kind in type(step).__mro__ if _is_theirs(kind) for each in vars(kind).values()]
    homes = {each.__globals__["__name__"].partition(".")[0] for each in methods if hasattr(each, "__globals__")}
    replaced = any(callable(value) and callable(getattr(type(step), name, None)) for name, value in vars(step).items())
    return _is_theirs(type(step)) and homes <= {_PACKAGE, "albucore"} and not replaced


def _own_copy(step: Any) -> Any:
    """For a step that stays. Our pipeline reseeds it, which the original must not notice."""
    twin = copy.copy(step)
    for name, value in vars(step).items():
        if type(value) in (dict, set):
            vars(twin)[name] = copy.copy(value)
    for name, method in getattr(step, "_key2func", {}).items():
        if getattr(method, "__self__", None) is step:
            twin._key2func[name] = MethodType(method.__func__, twin)
    if "BaseCompose" in _their_names(step):
        twin.transforms = [_own_copy(inner) if _their_names(inner) else inner for inner in step.transforms]
    return twin


def _compose_arguments(step: Any) -> dict[str, Any]:
    boxes, points = (getattr(step.processors.get(kind), "params", None) for kind in ("bboxes", "keypoints"))
    kept = {name: getattr(step, name) for name in ("additional_targets", "p", "is_check_shapes", "strict")}
    return {"transforms": step.transforms, "bbox_params": boxes, "keypoint_params": points, **kept}


def _equivalent(step: Any) -> Any:
    """Ours for one of theirs, or None."""
    name = type(step).__name__
    if name not in A.__all__ or name == "Lambda" or not _is_unpatched(step):
        return None
    if name == "ReplayCompose" or getattr(step, "save_applied_params", False):
        return None  # what those save is read by albumentations' own code
    kind = getattr(A, name)
    try:
        given = _compose_arguments(step) if name == "Compose" else kind._arguments_of(step)
        if "transforms" in given:
            given["transforms"] = [_member(inner) for inner in given["transforms"]]
        with warnings.catch_warnings(action="ignore"):  # albumentations has said the same
            ours = kind(**given)
        ours.add_targets(step._additional_targets)
    except (AttributeError, TypeError, ValueError):  # an argument that we lack
        return None
    if name == "OneOf":
        ours.transforms_ps = list(step.transforms_ps)
    return ours


def _member(step: Any) -> Any:
    result = converted_albumentations(step)
    return _own_copy(step) if result is step and _their_names(step) else result


def converted_albumentations(step: Any) -> Any:
    """Our equivalent, or the step itself."""
    if isinstance(step, A.BaseCompose):
        inner = [converted_albumentations(each) for each in step.transforms]
        is_plain = type(step).__module__ == A.__name__ and is_called_as_usual(step)
        if not is_plain or all(new is old for new, old in zip(inner, step.transforms, strict=True)):
            return step
        given: dict[str, Any] = {**step._arguments_of(step), "transforms": inner}
        twin = type(step)(**given)
        twin.add_targets(step._additional_targets)
        return twin
    if not _their_names(step) or not sys.modules[_PACKAGE].__version__.startswith("2.0."):
        return step
    if hasattr(step, "transforms") and any(_their_names(each) & _NEED_THEIR_COMPOSE for each in steps_in(step)):
        return step
    ours = _equivalent(step)
    if ours is not None and step.seed is not None:
        ours.set_random_seed(step.seed)
    return step if ours is None else ours
