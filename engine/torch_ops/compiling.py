"""`torch.compile`. Its front end, Dynamo, reads bytecode and cannot follow ours, so a whole call becomes one node.

Dynamo reads only this file. It turns the arguments, and the attributes of steps, into nested tuples, and so compiles
again when one of them changes. The node builds them anew and makes the call, which torch's back ends trace like any
other. If that raises `NoTorchForm`, as a random step does, the graph breaks and the call runs by itself.

Importing this imports Dynamo, which takes seconds. Do so only while it is running.
"""

import enum
import inspect
import pkgutil
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.compiler import allow_in_graph, assume_constant_result, disable
from torch.utils._pytree import tree_leaves

from ...core.errors import NoTorchForm
from ...core.interception import is_recorded
from ...core.views import LISTS_AND_TUPLES

_NOT_ATTRIBUTES = (*vars(torch.nn.Module()), "_compiled_call_impl", "_segments")
_LISTS_ATTRIBUTES = torch.__version__ >= "2.14"
"""Whether Dynamo is known to be able to go through an object's `__dict__`."""
_KEPT: dict[str, Any] = {}
"""A node's arguments cannot be classes, so they are keys to these."""


@assume_constant_result
def key_of(thing: Any) -> str:
    _KEPT[key := f"{thing.__qualname__} at {id(thing)}"] = thing
    return key


@assume_constant_result
def _names_in_methods(kind: type) -> str:
    """For an older Dynamo: all that a class's methods mention, of which some are attributes of its instances."""
    members = (member for base in kind.__mro__ if base is not torch.nn.Module for member in vars(base).values())
    methods = (inspect.unwrap(member) for member in members if inspect.isfunction(member))
    return " ".join({name for method in methods for name in method.__code__.co_names})


def _own_attributes(step: Any) -> list[str]:
    if _LISTS_ATTRIBUTES:
        return list(step.__dict__)
    return [name for name in _names_in_methods(type(step)).split() if name in step.__dict__]


def is_plain_tensor(value: Any) -> bool:
    """A node would not see the class of any other."""
    return type(value) is Tensor or type(value) is torch.nn.Parameter


def described(value: Any, is_ours: Callable[[Any], bool], unknown: list[bool]) -> Any:
    """`value` as a node's argument. `unknown` gets an entry if that cannot be done."""
    if isinstance(value, enum.Enum):
        return "member", key_of(type(value)), value.name
    if value is None or isinstance(value, (bool, int, float, str, torch.dtype, torch.device)) or is_plain_tensor(value):
        return value
    if isinstance(value, (list, tuple, torch.nn.ModuleList)):
        items = tuple([described(item, is_ours, unknown) for item in value])
        return "tuple" if isinstance(value, tuple) else "list", items
    if type(value) is dict:
        return "dict", described(list(value.items()), is_ours, unknown)
    if isinstance(value, type):
        return "kept", key_of(value)
    if isinstance(value, torch.nn.Module) and is_ours(value):
        names = [*_own_attributes(value), *value._modules, *value._parameters, *value._buffers]
        attributes = {name: getattr(value, name) for name in names if name not in _NOT_ATTRIBUTES}
        return "step", key_of(type(value)), described(attributes, is_ours, unknown)
    unknown.append(True)
    return None


def _built(description: Any) -> Any:
    if type(description) is not tuple:
        return float(description) if isinstance(description, torch.SymFloat) else description
    kind, content, *rest = description
    if kind in ("list", "tuple"):
        return (list if kind == "list" else tuple)(map(_built, content))
    if kind == "dict":
        return dict(_built(content))
    if kind != "step":
        return _KEPT[content][rest[0]] if kind == "member" else _KEPT[content]
    step = object.__new__(_KEPT[content])
    torch.nn.Module.__init__(step)
    vars(step).update(_built(rest[0]))
    return step


@disable
def outside_the_graph(function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    return function(*args, **kwargs)


@disable
def _called(path: str, arguments: Any, gives_sizes: bool) -> Any:
    args, kwargs = _built(arguments)
    result = pkgutil.resolve_name(path)(*args, **kwargs)
    if gives_sizes:  # a node can give only tensors
        return args[0].new_empty([0, *result] if isinstance(result, list) else [0, result])
    if is_recorded() and not all(isinstance(leaf, Tensor) for leaf in tree_leaves(result)):
        raise NoTorchForm(f"{path} gives more than tensors")
    return _without_groups(result) if is_recorded() else result


def _without_groups(result: Any) -> Any:
    if type(result) not in LISTS_AND_TUPLES:
        return result
    return (tuple if isinstance(result, tuple) else list)(map(_without_groups, result))


@allow_in_graph
def node(path: str, arguments: Any, gives_sizes: bool) -> Any:
    """The call of the function at "module:name"."""
    return _called(path, arguments, gives_sizes)


def call_function(function: Callable[..., Any], path: str, returns: str, args: Any, kwargs: dict[str, Any]) -> Any:
    """For a function under `adjust_input`. A user's has no `path`, as Dynamo could not tell when its work changes."""
    unknown: list[bool] = []
    arguments = described([args, kwargs], lambda _: False, unknown)
    if unknown or not (path and args and is_plain_tensor(args[0])):
        return outside_the_graph(function, args, kwargs)
    result = node(path, arguments, returns != "")
    return result.shape[1] if returns == "size" else list(result.shape[1:]) if returns else result
