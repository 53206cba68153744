"""Signatures as source text, the same on every version of Python."""

import ast
import contextlib
import enum
import inspect
import re
import sys
import types
import typing
from typing import Any

import torch

WIDTH = 120
_SPELT_IN_FULL = ("numpy", "torch", "PIL")


def home_of(value: Any) -> str:
    """The module that defines it. A class may give its public package as its own, for the sake of pickles."""
    if (package := value.__module__) not in ("pixmill.transforms", "pixmill.v1", "pixmill.albumentations"):
        return package
    inner = (module for name, module in sys.modules.items() if name.startswith(f"{package}."))
    homes = [
        m for m in inner if m.__name__ != package and hasattr(m, "__file__") and vars(m).get(value.__name__) is value
    ]
    definition = re.compile(rf"^(class|def) {value.__name__}\b", re.MULTILINE)  # other modules may import it
    return next(m.__name__ for m in homes if definition.search(inspect.getsource(m)))


class Writer:
    def __init__(self) -> None:
        self.imports: set[tuple[str, str]] = set()
        """What the text so far refers to: a module and a name in it, or "" for the module itself."""

    def _name(self, kind: Any) -> str:
        module = "typing" if kind is Any else home_of(kind)
        if module.startswith(_SPELT_IN_FULL):
            module = "torch" if getattr(torch, kind.__name__, None) is kind else module
            self.imports.add((module, ""))
            return f"{module}.{kind.__name__}"
        if module != "builtins":
            self.imports.add((module.removesuffix("._local"), kind.__name__))  # pathlib has moved its classes
        return kind.__name__

    def annotation(self, value: Any) -> str:
        origin, arguments = typing.get_origin(value), typing.get_args(value)
        if value is inspect.Parameter.empty:
            return self._name(Any)
        if value is None or value is types.NoneType:
            return "None"
        if value is Ellipsis or isinstance(value, (str, typing.ForwardRef)):
            return "..." if value is Ellipsis else getattr(value, "__forward_arg__", value)
        if isinstance(value, list):
            return f"[{', '.join(map(self.annotation, value))}]"
        if origin in (typing.Union, types.UnionType):
            return " | ".join(map(self.annotation, arguments))
        if origin is not None:
            inner = map(self.default if origin is typing.Literal else self.annotation, arguments)
            return f"{self._name(origin)}[{', '.join(inner)}]"
        return self._name(value)

    def default(self, value: Any) -> str:
        if isinstance(value, enum.Enum):
            return f"{self._name(type(value))}.{value.name}"
        if isinstance(value, torch.dtype):
            self.imports.add(("torch", ""))
            return str(value)
        with contextlib.suppress(SyntaxError, ValueError):
            ast.literal_eval(repr(value))
            return repr(value).replace("'", '"')
        return "..."

    def parameters(self, parameters: list[inspect.Parameter]) -> list[str]:
        written, starred = [], False
        for parameter in parameters:
            stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
            if parameter.kind is parameter.KEYWORD_ONLY and not starred:
                written.append("*")
            starred = parameter.kind >= parameter.VAR_POSITIONAL
            typed = "" if parameter.name == "self" else f": {self.annotation(parameter.annotation)}"
            default = "" if parameter.default is parameter.empty else f" = {self.default(parameter.default)}"
            written.append(stars + parameter.name + typed + default)
        return written


def wrapped(opening: str, items: list[str], closing: str, indent: str = "") -> str:
    """On one line if that fits, else with as many items on each line as do."""
    if len(line := indent + opening + ", ".join(items) + closing) <= WIDTH:
        return line
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) + 2 <= WIDTH:
            lines[-1] += f" {item},"
        else:
            lines.append(f"{indent}    {item},")
    return "\n".join([indent + opening, *lines, indent + closing])
