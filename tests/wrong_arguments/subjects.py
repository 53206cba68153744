"""Everything that can be called, found through `__all__`, with arguments that work."""

import copy
import enum
import functools
import inspect
import json
import types
from collections.abc import Callable
from typing import NamedTuple

import hypothesis
import numpy as np
import torch

import pixmill
from pixmill import albumentations as A
from pixmill import functional as F
from pixmill import testing
from pixmill import transforms as T
from pixmill.core.annotations import Annotation
from support import to_pil
from support.every_transform import example, transform_names

from .values import floats, image, right_arguments, spec


class Subject(NamedTuple):
    name: str
    call: Callable
    """Takes keywords only."""
    right: dict
    parameters: list


def _public(module):
    for name in module.__all__:
        value = getattr(module, name)
        if isinstance(value, types.ModuleType):
            yield from _public(value)
        elif callable(value) and not (isinstance(value, type) and issubclass(value, (enum.Enum, Exception))):
            yield name, value


def _used(result, given):
    """An argument that was accepted must not fail later in some other way."""
    if isinstance(result, T.Transform) and type(result) is not T.Transform:
        result(copy.deepcopy(given))
    elif isinstance(result, pixmill.Plan):
        result.submit(given)
    elif isinstance(result, pixmill.Spec):
        pixmill.plan(T.Identity(), result)
    elif isinstance(result, pixmill.Collate):
        result([(given, 0), (given, 1)])
    elif isinstance(result, (Annotation, pixmill.Image)):
        F.hflip(result)
    elif isinstance(result, hypothesis.strategies.SearchStrategy):
        hypothesis.find(result, lambda value: True, settings=hypothesis.settings(database=None, phases=["generate"]))
    elif hasattr(result, "__array_interface__"):
        np.asarray(result)


def _subject(name, function, right=None, given=None):
    signature = inspect.signature(function)
    parameters, given = signature.parameters.values(), image() if given is None else given
    spread = next((each.name for each in parameters if each.kind is each.VAR_POSITIONAL), None)

    def call(**arguments):
        bound = signature.bind_partial()
        bound.arguments.update({key: (value,) if key == spread else value for key, value in arguments.items()})
        _used(function(*bound.args, **bound.kwargs), given)

    names = [each.name for each in parameters if each.kind is not each.VAR_KEYWORD]
    return Subject(name, call, right_arguments(name, parameters) | (right or {}), names)


def _places(value, path=()):
    """The path to every part of a JSON value, but for the later items of long lists."""
    yield path
    items = value.items() if isinstance(value, dict) else enumerate(value[:2]) if isinstance(value, list) else ()
    for key, item in items:
        yield from _places(item, (*path, key))


def _bounded(value):
    """No record that was read from a file holds a lazy sequence."""
    return list(value[:9]) if isinstance(value, range) else value


def _replay_subject(name, step, given):
    """Its parameters are the parts of a record. The longest of a few shows most of what the step can draw."""
    generators = (torch.Generator().manual_seed(seed) for seed in range(6))
    text = max((json.dumps(step.record(given, generator=each)[1]) for each in generators), key=len)
    places = {"/".join(map(str, path)): path for path in _places(json.loads(text)["steps"]) if len(path) > 1}
    places = {key: path for key, path in places.items() if path[-1] != "step" or name == "Compose"}

    def call(**changes):
        record = json.loads(text)
        for key in sorted(changes, reverse=True):  # a part before what holds it
            *way, last = places[key]
            functools.reduce(lambda value, each: value[each], way, record["steps"])[last] = _bounded(changes[key])
        step.replay(record, given)

    return Subject(f"{name}.replay with a changed record", call, {}, list(places))


def _of_a_transform(name, kind):
    step, given = example(T, name)
    right = {"lambd": step.lambd} if name == "Lambda" else kind._arguments_of(step)
    yield _subject(name, kind, right, given)
    if name != "Lambda":  # which hands anything to the caller's code
        yield Subject(f"a call of {name}", lambda inputs: step(inputs), {"inputs": given}, ["inputs"])
    yield _replay_subject(name, step, given)


def _methods():
    step, plan = T.Compose([T.RandomCrop(4)]), pixmill.plan(T.CenterCrop(4), spec())
    yield _subject("Transform.forward", step.forward)
    yield _subject("Transform.record", step.record)
    yield _subject("Transform.replay", step.replay, {"params": step.record(image())[1]})
    yield _subject("Plan.submit", plan.submit, {next(iter(inspect.signature(plan.submit).parameters)): image()})
    collate = pixmill.Collate(step)
    yield Subject("a call of Collate", lambda batch: collate(batch), {"batch": [image()]}, ["batch"])
    yield Subject("an item for Collate", lambda item: collate([image(), item]), {"item": image()}, ["item"])


def _of_a_rule(name, rule):
    if issubclass(rule, pixmill.DataValidateRule):
        return Subject(name, lambda data: rule.verify(data), {"data": floats()}, ["data"])
    keywords = list(getattr(rule, "keywords", ())) or [*inspect.signature(rule.verify).parameters][:1]
    right = {"PaddingMode": "edge", "Range": (0, 1)}.get(name, 1)
    return Subject(name, rule.verify, dict.fromkeys(keywords, right), keywords)


_FIRST_API = {
    "normalize": {"right": {"tensor": floats()}},
    **{name: {"given": to_pil(image())} for name in ("PILToTensor", "ToTensor")},
}
"""Where `pixmill.v1` takes less than its namesake."""


_REQUIRED = {"height": 4, "width": 4, "size": (4, 4), "min_max_height": (4, 5), "transforms": [A.NoOp()]}
_CHANGED = {
    "BboxParams": {"format": "coco"},
    "Crop": {"x_max": 4, "y_max": 4},
    "KeypointParams": {"format": "xy"},
    "OneOrOther": {"first": A.NoOp(), "second": A.NoOp()},
    "PadIfNeeded": {"min_height": 9, "min_width": 9},
    **{name: {"max_size": 9} for name in ("LongestMaxSize", "SmallestMaxSize")},
}


def _of_albumentations(name, kind):
    """Its steps take their targets by name."""
    if name in ("BaseCompose", "BasicTransform", "DualTransform", "ImageOnlyTransform"):
        return
    pixels, parameters = np.full((16, 18, 3), 7, np.uint8), inspect.signature(kind.__init__).parameters
    data = {"image": pixels, "mask": pixels[..., 0], "bboxes": [[1, 1, 9, 9]], "labels": [3], "keypoints": [[2, 3]]}
    rules = {"bbox_params": A.BboxParams("coco", ["labels"]), "keypoint_params": A.KeypointParams("xy")}

    def call(**arguments):
        made = kind(**arguments)
        if isinstance(made, (A.BboxParams, A.KeypointParams)):
            A.Compose([A.D4()], **rules | {"bbox_params" if kind is A.BboxParams else "keypoint_params": made})(**data)
        elif name != "Lambda":  # which hands anything to the caller's code
            made(**data) if isinstance(made, A.Compose) else A.Compose([made], **rules)(**data)

    right = {key: value for key, value in _REQUIRED.items() if key in parameters and name != "OneOrOther"}
    right |= {"p": 1} if "p" in parameters else {}
    right |= rules if "bbox_params" in parameters else _CHANGED.get(name, {})
    yield Subject(f"A.{name}", call, right, list(parameters)[1:])
    if kind is A.Compose:
        composed = A.Compose([A.D4(), A.Pad(1), A.ToTensorV2()], **rules)
        yield Subject("a call of A.Compose", lambda **given: composed(**given), data, [*data, "images", "masks"])


def subjects():
    rules, transforms = (pixmill.ArgumentValidateRule, pixmill.DataValidateRule), transform_names()
    for name, value in dict.fromkeys(each for module in (pixmill, testing) for each in _public(module)):
        if value.__module__ == A.__name__:
            yield from _of_albumentations(name, value)
            continue
        if value.__module__.startswith("pixmill.v1") and name in _FIRST_API:
            yield _subject(name, value, **_FIRST_API[name])
        elif name in transforms:
            yield from _of_a_transform(name, value)
        elif isinstance(value, type) and issubclass(value, rules):
            yield from [] if value in rules else [_of_a_rule(name, value)]
        elif inspect.isabstract(value):
            yield _subject(name, type(name, (value,), dict.fromkeys(value.__abstractmethods__, lambda self, x: x)))
        else:
            yield _subject(name, value)
        if hasattr(value, "get_params"):
            yield _subject(f"{name}.get_params", value.get_params)
    yield from _methods()
