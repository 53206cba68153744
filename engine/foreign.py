"""The registry that maps another framework's operation to a subgraph of ours."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

ForeignLowering = Callable[[Any, Any], Any]
"""Given the operation and a graph, adds the nodes that replace it."""
Lowering = TypeVar("Lowering", bound=ForeignLowering)
ParseParams = Callable[[dict[str, Any]], Any]
Registration = tuple[ForeignLowering, ParseParams | None]

ONNX, TORCHVISION = FRAMEWORKS = "onnx", "torchvision"

_REGISTERED: dict[tuple[str, str], Registration] = {}
_OWN: dict[tuple[str, str], Registration] = {}
"""pixmill's, which a user's may stand in front of."""


def type_name(kind: type) -> str:
    """The path of a class without its private modules, such as "torchvision.transforms.v2.Resize"."""
    parts = [part for part in kind.__module__.split(".") if not part.startswith("_")]
    return ".".join([*dict.fromkeys(parts), kind.__qualname__])


def _key(framework: str, op_type: str | type) -> tuple[str, str]:
    if not isinstance(framework, str) or framework not in FRAMEWORKS:
        raise ValueError(f"framework must be one of {FRAMEWORKS}, got {framework!r}")
    if isinstance(op_type, type) and framework == TORCHVISION:
        return framework, type_name(op_type)
    if not isinstance(op_type, str) or not op_type:
        raise TypeError(f"op_type must be the name of an operation, or for {TORCHVISION!r} a class; got {op_type!r}")
    return framework, op_type


def register_lowering(
    framework: str, op_type: str | type, *, parse_params: ParseParams | None = None, replace: bool = False
) -> Callable[[Lowering], Lowering]:
    """A decorator: `from_onnx` ("onnx") or `accelerate` ("torchvision") builds that operation with this function.

    The function gets `op`, which has the attributes, and `graph`, which has `input`, `add` and `set_outputs`.
    `parse_params` maps the dict of attributes to another first. A type that has a lowering needs `replace=True`.

    | framework | types, in the order in which they are tried before pixmill's own handling |
    |---|---|
    | "onnx" | "ai.onnx::11::Add" (domain, the model's opset, name), "ai.onnx::Add", "Add" |
    | "torchvision" | the class or its path, such as "torchvision.transforms.v2.Resize"; its bare name |

    A function that returns `NotImplemented` passes the operation on to the next. The path of a class that `accelerate`
    already converts needs `replace=True` too.

    | in the function | meaning |
    |---|---|
    | `op.attributes` | the node's attributes, or the step's public ones; also `op.a`, `op["a"]`, `op.get("a", 0)` |
    | `op.op_type`, `op.original_type` | this operation, and the one of the model or pipeline that it is part of |
    | `op.num_inputs`, `op.num_outputs`, `op.source` | the last is the `NodeProto` or the step itself |
    | `graph.input(i)` | the operation's input `i` |
    | `graph.add(op_type, *inputs, **attributes)` | adds a node, and gives its output or a tuple of them |
    | `graph.set_outputs(values)` | connects the results, in order |

    `graph.add` takes as its `op_type`:

    - An ONNX operation that `from_onnx` knows; "AddN" is `Sum`. Any input may be a constant, by position or by its ONNX
      name. Python numbers take the other operand's dtype. `Split` needs constant sizes or `num_outputs`.
    - A function's name, such as "resize", or a function under `adjust_input`, with one value and then its arguments.
      In an ONNX graph the axes are ...CHW unless `layout=` says otherwise.
    - A pixmill transform, with one value.
    - Any registered type. A bare name is in ONNX's own domain; write "my.domain::Name" for another.

    A cycle, an input that does not exist and a wrong number of outputs raise an `InvalidArgument`. A graph's `nodes`
    have each `op_type` and `original_type`, and `explain` and errors name the latter.

    >>> class Mirror:
    ...     def __call__(self, image):
    ...         return image.flip(-1)
    >>> @pixmill.register_lowering("torchvision", Mirror)
    ... def mirror(op, graph):
    ...     graph.set_outputs([graph.add("horizontal_flip", graph.input(0))])
    >>> pixmill.accelerate(Mirror())(np.array([[1, 2, 3]], np.uint8))
    array([[3, 2, 1]], dtype=uint8)
    >>> pixmill.unregister_lowering("torchvision", Mirror)
    """
    key = _key(framework, op_type)
    if parse_params is not None and not callable(parse_params):
        raise TypeError(f"parse_params must be a function of the attributes, or None; got {parse_params!r}")

    def register(lowering: Lowering) -> Lowering:
        if not callable(lowering):
            raise TypeError(f"a lowering must be a function of (op, graph), got {lowering!r}")
        if not replace and (key in _REGISTERED or key in _OWN):
            raise ValueError(f"{key[1]!r} of {framework!r} is already registered; pass replace=True to replace it")
        _REGISTERED[key] = lowering, parse_params
        return lowering

    return register


def unregister_lowering(framework: str, op_type: str | type) -> None:
    """Remove what `register_lowering` registered. pixmill's own handling of the type, if it has any, applies again.

    >>> @pixmill.register_lowering("onnx", "Relu")
    ... def relu(op, graph):
    ...     graph.set_outputs([graph.add("Clip", graph.input(0), min=0)])
    >>> pixmill.unregister_lowering("onnx", "Relu")
    """
    key = _key(framework, op_type)
    if _REGISTERED.pop(key, None) is None:
        own = ", and pixmill's own can only be replaced" if key in _OWN else ""
        raise ValueError(f"no lowering was registered for {key[1]!r} of {framework!r}{own}")


def register_own(framework: str, op_type: str, lowering: ForeignLowering) -> None:
    _OWN[framework, op_type] = lowering, None


def lowerings_of(framework: str, names: Sequence[str]) -> list[tuple[str, Registration]]:
    """Those under any of an operation's names, the one to try first first."""
    return [
        (name, table[framework, name]) for table in (_REGISTERED, _OWN) for name in names if (framework, name) in table
    ]
