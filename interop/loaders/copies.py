"""Shallow copies of other people's objects."""

import functools
import inspect
import types
from typing import Any

_HEAP_TYPE = 1 << 9


def why_not_copied(value: Any) -> str | None:
    if hasattr(type(value), "__del__"):
        return "it has a __del__, with which a copy would close what the original uses"
    in_python = all(base.__flags__ & _HEAP_TYPE for base in type(value).__mro__[:-1])
    return None if in_python and hasattr(value, "__dict__") else "it keeps its state outside its attributes"


def attributes_of(value: Any) -> dict[str, Any]:
    """Its own, and the callable objects that its class holds, which a copy can replace by its own."""
    if type(value) is functools.partial:
        return {"func": value.func, "args": value.args, "keywords": value.keywords}
    shared = {name: each for base in reversed(type(value).__mro__) for name, each in vars(base).items()}
    objects = {name: each for name, each in shared.items() if callable(each) and not hasattr(type(each), "__get__")}
    return objects | getattr(value, "__dict__", {})


def copy_with(value: Any, kind: type | None = None, /, **changes: Any) -> Any:
    """Unlike `copy.copy`, this runs none of the class's code, such as a `__getattr__` that needs the attributes."""
    twin: Any = object.__new__(kind or type(value))
    vars(twin).update(vars(value), **changes)
    state: Any = object.__getstate__(value)
    for name, item in state[1].items() if type(state) is tuple else ():  # those in slots
        object.__setattr__(twin, name, item)
    return twin


def rebound(twin: Any, original: Any) -> Any:
    """`twin`, in which attributes that were methods of the original are its own methods."""
    for name, value in vars(twin).items():
        if inspect.ismethod(value) and value.__self__ is original:
            vars(twin)[name] = types.MethodType(value.__func__, twin)
    return twin


def holder_with(holder: Any, changes: dict[str, Any]) -> Any:
    """A copy with other values for some of its `attributes_of`."""
    if type(holder) is not functools.partial:
        return rebound(copy_with(holder, **changes), holder)
    func, args, keywords = (attributes_of(holder) | changes).values()
    vars(twin := functools.partial(func, *args, **keywords)).update(vars(holder))
    return twin
