"""Forms: all of a value but its open numbers. A program keeps the numbers, and Python keeps the form."""

import functools
import itertools
import operator
import struct
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np
import torch

from ...core.addresses import Constants
from ...core.containers import Container
from ...core.dtypes import DType
from ...core.layouts import Layout
from ...core.open_numbers import Held, NotTraceable, Open
from ...core.packing import OpenBytes, OpenTable
from ...core.pixels import Pixels
from ..tagged import TaggedArray
from .stand_ins import OpenAddress

COMPOSITES: list[type] = [Container, Held, OpenAddress, OpenBytes, OpenTable, Pixels, TaggedArray]
"""The classes whose attributes may hold open numbers. Any other object must be the same in every call.

In Python's hands, one with the attribute `stands_for` becomes that, and one with the method `_real` what that gives.
"""
_SCALARS = frozenset({bool, int, str, type(None), DType})


class Store(Protocol):
    """Where the real objects of a run are."""

    objects: list[Any]

    def stowed(self, address: int) -> Any: ...


Build = Callable[[Iterator[Any], Store | None], Any]


class Form:
    """`build(numbers, store)` gives a value of this form: with open numbers, or given a store, a real one."""

    __slots__ = ("build", "codes", "is_constant", "number")

    def __init__(self, number: int, codes: str, build: Build, is_constant: bool) -> None:
        self.number, self.build, self.is_constant = number, build, is_constant
        self.codes = codes
        """For each open number in turn, its `struct` code: q or d."""

    def unpacked(self, content: bytes) -> Iterator[Any]:
        return iter(struct.unpack("=" + self.codes, content))


@functools.cache
def _slots(kind: type) -> list[str]:
    return [name for base in kind.__mro__ for name in vars(base).get("__slots__", ())]


def _attributes(value: Any) -> dict[str, Any]:
    kind: type = type(value)
    slots = {name: getattr(value, name) for name in _slots(kind) if hasattr(value, name)}
    return slots | getattr(value, "__dict__", {})


def _identity(value: Any) -> Any:
    """Equal for objects that mean the same, since each trace makes its own."""
    if isinstance(value, Constants):
        return value.values.dtype, value.values.shape, value.values.tobytes()
    if isinstance(value, (np.ndarray, torch.Tensor, torch.Generator)):
        raise NotTraceable(
            f"a {type(value).__name__} may change between calls, and must come from a function in_python"
        )
    return value.hex() if type(value) is float else value.letters if type(value) is Layout else value


def _number_builder(kind: type) -> Build:
    if kind is bool:
        return lambda numbers, store: next(numbers) if store is None else bool(next(numbers))
    return lambda numbers, store: next(numbers)


def _held_builder(handle: Form, path: str) -> Build:
    build, follow = handle.build, operator.attrgetter(path) if path else lambda held: held
    return lambda numbers, store: (
        Held(build(numbers, None), path) if store is None else follow(store.objects[build(numbers, store)])
    )


def _builder(kind: Any, names: tuple[Any, ...] | None, parts: tuple[Form, ...]) -> Build:
    builds = [part.build for part in parts]
    if names is None:
        make = getattr(kind, "_make", kind)
        return lambda numbers, store: make([build(numbers, store) for build in builds])

    if kind is dict:
        return lambda numbers, store: {name: build(numbers, store) for name, build in zip(names, builds, strict=True)}
    named = list(zip(names, builds, strict=True))

    def build_object(numbers: Iterator[Any], store: Store | None) -> Any:
        made = object.__new__(kind)
        for name, build in named:
            setattr(made, name, build(numbers, store))
        return made._real(store) if store is not None and hasattr(kind, "_real") else made

    if "stands_for" not in names:
        return build_object
    place = names.index("stands_for")
    count, start = (sum(len(part.codes) for part in some) for some in (parts, parts[:place]))

    def build_stand_in(numbers: Iterator[Any], store: Store | None) -> Any:
        if store is None:
            return build_object(numbers, None)
        return builds[place](iter(list(itertools.islice(numbers, count))[start:]), store)

    return build_stand_in


class Forms:
    """Those of one program. Equal forms are one object, which keeps alive whatever the program has addresses of."""

    def __init__(self) -> None:
        self.numbered: list[Form] = []
        self._known: dict[Any, Form] = {}

    def _added(self, key: Any, codes: str, build: Build, is_constant: bool = False) -> Form:
        self._known[key] = form = Form(len(self.numbered), codes, build, is_constant)
        self.numbered.append(form)
        return form

    def _constant(self, key: Any, value: Any) -> Form:
        return self._known.get(key) or self._added(key, "", lambda numbers, store: value, True)

    def of(self, value: Any, numbers: list[Open]) -> Form:
        """Adds the open numbers of `value` to `numbers`."""
        kind, names = type(value), None
        if kind in _SCALARS:
            return self._known.get((kind, value)) or self._constant((kind, value), value)
        if kind is Open:
            numbers.append(value)
            key: Any = Open, type(value.value)
            return self._known.get(key) or self._added(key, "d" if key[1] is float else "q", _number_builder(key[1]))
        if isinstance(value, (tuple, list)):
            items = value
        elif kind is dict or isinstance(value, tuple(COMPOSITES)):
            attributes = value if kind is dict else _attributes(value)
            names, items = tuple(attributes), list(attributes.values())
        else:
            return self._constant((kind, _identity(value)), value)
        parts = tuple([self.of(item, numbers) for item in items])
        key = kind, names, parts
        if key in self._known:
            return self._known[key]
        if kind is Held:
            return self._added(key, parts[0].codes, _held_builder(parts[0], value.path))
        if (kind is Pixels or isinstance(value, (tuple, Container))) and all(part.is_constant for part in parts):
            return self._constant(key, value if names else _builder(kind, names, parts)(iter(()), None))
        return self._added(key, "".join(part.codes for part in parts), _builder(kind, names, parts))

    def kept(self, value: Any) -> Any:
        """The first object that meant the same as `value`, which holds no open number."""
        return self.of(value, []).build(iter(()), None)


def taken_apart(answer: Any, numbers: list[Any], objects: list[Any]) -> Any:
    """The shape of what a function `in_python` has returned. Adds its numbers, and handles for its other objects."""
    kind = type(answer)
    if kind is int or kind is float:
        numbers.append(answer)
        return kind
    if kind is tuple or kind is list:
        return kind, *[taken_apart(item, numbers, objects) for item in answer]
    if kind is dict:
        return kind, tuple(answer), *[taken_apart(item, numbers, objects) for item in answer.values()]
    if answer is None or kind is str or kind is bool:
        return None, answer
    numbers.append(len(objects))
    objects.append(answer)
    return Held


def put_together(shape: Any, numbers: Iterator[Open]) -> Any:
    if type(shape) is not tuple:
        return Held(next(numbers)) if shape is Held else next(numbers)
    kind, *parts = shape
    if kind is dict:
        return {key: put_together(part, numbers) for key, part in zip(parts[0], parts[1:], strict=True)}
    return parts[0] if kind is None else kind([put_together(part, numbers) for part in parts])
