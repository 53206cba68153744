"""`torch.compile`. Its front end, Dynamo, reads bytecode and cannot follow ours, so a whole call becomes one node.

Dynamo reads this file instead. It turns the arguments, and the attributes of steps, into nested tuples, and so compiles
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
from torch.compiler import allow_in_graph, assume_constant_result, disable

from ...core.errors import NoTorchForm
from ...core.interception import is_recorded
from ...core.views import Crops, Views
from .node_results import Whole, is_plain_tensor, put_together, took_apart, with_groups, without_groups

_NOT_ATTRIBUTES = (*vars(torch.nn.Module()), "_compiled_call_impl", "_segments")
_LISTS_ATTRIBUTES = torch.__version__ >= "2.14"
"""Whether Dynamo is known to be able to go through an object's `__dict__`."""
_SEQUENCES: dict[str, Any] = {"list": list, "tuple": tuple, "views": Views, "crops": Crops}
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


def described(value: Any, is_ours: Callable[[Any], bool], unknown: list[bool]) -> Any:
    """`value` as a node's argument. `unknown` gets an entry if that cannot be done."""
    if isinstance(value, enum.Enum):
        return "member", key_of(type(value)), value.name
    if value is None or isinstance(value, (bool, int, float, str, torch.dtype, torch.device)) or is_plain_tensor(value):
        return value
    if isinstance(value, (list, tuple, torch.nn.ModuleList)):
        items = tuple([described(item, is_ours, unknown) for item in value])
        if isinstance(value, tuple):
            return "crops" if type(value) is Crops else "tuple", items
        return "views" if type(value) is Views else "list", items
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
    if kind in _SEQUENCES:
        return _SEQUENCES[kind](map(_built, content))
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


def _sample_among(args: Any) -> Any:
    """A function takes one input first. A step comes first itself, and takes any number."""
    if not isinstance(args[0], torch.nn.Module):
        return args[0]
    return args[1] if len(args) == 2 else tuple(args[1:])


@disable
def _called(path: str, arguments: Any, gives_sizes: bool) -> Any:
    args, kwargs = _built(arguments)
    result = pkgutil.resolve_name(path)(*args, **kwargs)
    if gives_sizes:  # a node can give only tensors
        return args[0].new_empty([0, *result] if isinstance(result, list) else [0, result])
    parts: list[Any] = []
    if took_apart(_sample_among(args), result, parts):
        return without_groups(parts) if is_recorded() else parts
    if is_recorded():
        raise NoTorchForm(f"{path} changes more than the tensors of its input")
    return Whole(result)


@allow_in_graph
def _node(path: str, arguments: Any, gives_sizes: bool) -> Any:
    return _called(path, arguments, gives_sizes)


def call_as_node(path: str, args: Any, arguments: Any, keeps_groups: bool = False) -> Any:
    """The call of the function at "module:name". `arguments` is `args` and its keywords, `described`."""
    parts = _node(path, arguments, False)
    if isinstance(parts, Whole):
        return parts.result
    return put_together(_sample_among(args), [with_groups(part) if keeps_groups else part for part in parts])


def call_function(
    function: Callable[..., Any], path: str, first: str, returns: str, args: Any, kwargs: dict[str, Any]
) -> Any:
    """`first` names the function's input. A user's has no `path`, as Dynamo could not tell when its work changes."""
    if not args and first in kwargs:
        args, kwargs = (kwargs[first],), {name: value for name, value in kwargs.items() if name != first}
    unknown: list[bool] = []
    arguments = described([args, kwargs], lambda _: False, unknown)
    if unknown or not (path and args and is_plain_tensor(args[0])):
        return outside_the_graph(function, args, kwargs)
    if not returns:
        return call_as_node(path, args, arguments)
    sizes = _node(path, arguments, True).shape
    return sizes[1] if returns == "size" else list(sizes[1:])
