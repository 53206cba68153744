"""The table of torch forms. A form is a function of a primitive and its source, as an NCHW tensor, to its result.

N is any number of images: the batch's axes are flattened, and `PerSample` puts several samples together. A form must
not change its source, read values from it, or take N from `self.batch`. Heights and widths may be symbolic.
"""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from torch import Tensor

from ...core.addresses import Constants
from ...core.errors import NoTorchForm
from ...core.pixels import Pixels
from . import forms

Function = TypeVar("Function", bound=Callable[..., Tensor])
Choice = TypeVar("Choice")


class Form(NamedTuple):
    run: Callable[[Sequence[Any], Tensor], Tensor]
    """Takes primitives that are `alike`, each for an equal share of the images."""
    alike: Callable[[Any], Hashable]
    """What primitives must agree in, besides the shape and dtype of their results."""


_FORMS: dict[type, Form] = {}
_NAMES: dict[type, Callable[[Any], str | None]] = {}


def _comparable(value: Any) -> Hashable:
    if isinstance(value, (Constants, np.ndarray)):
        values = value.values if isinstance(value, Constants) else value
        return values.shape, values.tobytes()
    if isinstance(value, (tuple, list)):
        return tuple(map(_comparable, value))
    return value if isinstance(value, Hashable) and not isinstance(value, Tensor) else id(value)


def fields_of(primitive: type) -> list[str]:
    """Besides the source, and the shape and dtype of the result."""
    names = (name for base in primitive.__mro__ for name in vars(base).get("__slots__", ()))
    return [name for name in names if name != "source" and name not in Pixels.__slots__]


def _all_fields(self: Pixels) -> Hashable:
    return _comparable([getattr(self, name, None) for name in fields_of(type(self))])


def _register(primitive: type, form: Form) -> None:
    if _FORMS.setdefault(primitive, form) is not form:
        raise ValueError(f"{primitive.__name__} has a torch form already")


def in_torch(primitive: type) -> Callable[[Function], Function]:
    """A decorator for `form(self, images)`."""

    def register(form: Function) -> Function:
        _register(primitive, Form(functools.wraps(form)(lambda each, images: form(each[0], images)), _all_fields))
        return form

    return register


def in_torch_for_each(primitive: type, alike: Callable[[Any], Any]) -> Callable[[Function], Function]:
    """A decorator for `form(each, images)`, which takes a draw for each image in one go. See `Form`."""

    def register(form: Function) -> Function:
        _register(primitive, Form(form, alike))
        return form

    return register


def has_no_derivative(primitive: type, name: str | Callable[[Any], str | None]) -> None:
    """`name` is the step's, as its user knows it, or a function that gives None where there is a derivative.

    The primitive may have a form too, which then serves traces and other devices.
    """
    _NAMES[primitive] = name if callable(name) else lambda _: name


@functools.cache
def _import_forms() -> None:
    for module in pkgutil.iter_modules(forms.__path__, forms.__name__ + "."):
        importlib.import_module(module.name)


def declared() -> dict[type, Form | None]:
    """Each primitive that this back end knows of, with its form if it has one."""
    _import_forms()
    return {**dict.fromkeys(_NAMES), **_FORMS}


def name_without_derivative(*primitives: Pixels) -> str | None:
    """That of the first of them which has none."""
    _import_forms()
    for each in primitives:
        if type(each) in _NAMES and (name := _NAMES[type(each)](each)):
            return name
    return None


def form_of(self: Pixels) -> Form:
    if type(self) not in _FORMS and declared().get(type(self)) is None:
        raise NoTorchForm(
            f"{name_without_derivative(self) or type(self).__name__} has no form in torch's operations, so it needs a "
            "real tensor on the CPU or a CUDA GPU, outside any trace or torch.func transform"
        )
    return _FORMS[type(self)]


def chosen(self: Pixels, option: str, value: Any, choices: Mapping[Any, Choice]) -> Choice:
    """`choices[value]`. A form looks up every option so, and one that it does not know is refused by name."""
    if value not in choices:
        raise NoTorchForm(f"{type(self).__name__} with the {option} {value!r} has no form in torch's operations")
    return choices[value]
