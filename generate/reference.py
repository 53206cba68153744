"""A page of Markdown for a public package, from its signatures and docstrings."""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any

import pixmill
import pixmill.testing
from pixmill.functional import per_type

from .signatures import Writer, home_of, wrapped

PACKAGES = pixmill, pixmill.transforms, pixmill.functional, pixmill.rules, pixmill.testing
DIALECTS = pixmill.v1, pixmill.v1.functional, pixmill.albumentations
PACKAGES += DIALECTS
_MANY = 40
_CONVENTIONS = (
    "Examples use `pixmill`, `T` (`pixmill.transforms`), `F` (`pixmill.functional`), "
    "`A` (`pixmill.albumentations`), `np`, `torch` and `PIL`."
)
_PLACEMENT = """Signatures leave out the keywords [`layout`](../start.md#layouts) and [`device`](../gpu.md).
Every transform and every function of an image takes them."""


def page_name(package: ModuleType) -> str:
    return f"{package.__name__.removeprefix('pixmill.')}.md"


def _docstring(value: Any) -> str:
    """With each run of prompts and their output in a fence."""
    text = inspect.cleandoc(value.__doc__ or "")
    return re.sub(r"^>>> .*(?:\n.+)*", lambda example: f"```pycon\n{example[0]}\n```", text, flags=re.MULTILINE)


def _signature(name: str, value: Any, hidden: Sequence[str] = ()) -> str:
    if isinstance(value, type):
        value = next(filter(inspect.isfunction, (value.__init__, value.__new__)), None)
        if value is None:
            return ""
    parameters = [p for p in inspect.signature(value).parameters.values() if p.name not in ("self", "cls", *hidden)]
    return f"```py\n{wrapped(f'{name}(', Writer().parameters(parameters), ')')}\n```"


def _members(kind: type) -> Iterator[str]:
    if hasattr(kind, "__members__"):
        yield "Members: " + ", ".join(f"`{name}`" for name in kind.__members__) + "."
    for name, member in vars(kind).items():
        member = getattr(member, "__func__", member)
        if name[0] != "_" and (inspect.isfunction(member) or isinstance(member, property)) and member.__doc__:
            yield f"### `{kind.__name__}.{name}`"
            yield from [] if isinstance(member, property) else [_signature(name, member)]
            yield _docstring(member)


def _entry(names: list[str], value: Any, variants: list[str], hidden: Sequence[str]) -> Iterator[str]:
    yield f"## `{names[0]}`"
    if callable(value) and not hasattr(value, "__members__"):
        yield _signature(names[0], value, hidden)
    yield _docstring(value)
    if names[1:]:
        yield "Also named " + ", ".join(f"`{name}`" for name in names[1:]) + "."
    if variants:
        yield "For unmarked data: " + ", ".join(f"`{name}`" for name in variants) + "."
    kind = value if isinstance(value, type) else getattr(value, "__annotations__", {}).get("return")
    if kind is value or (getattr(kind, "__module__", "").startswith("pixmill.") and not _is_public(kind)):
        yield from _members(kind)


def _is_public(kind: type) -> bool:
    return any(kind.__name__ in package.__all__ for package in PACKAGES)


def _index(families: dict[str, list[str]]) -> str:
    every = sorted((link for links in families.values() for link in links), key=str.lower)
    if len(every) < _MANY:
        return ", ".join(every)
    rows = [f"| {family} | {', '.join(links)} |" for family, links in sorted(families.items())]
    return "\n".join(["| family | names |", "|---|---|", *rows])


def reference_page(package: ModuleType) -> str:
    public = {name: getattr(package, name) for name in sorted(package.__all__, key=str.lower)}
    entries = {name: value for name, value in public.items() if getattr(value, "__name__", name) == name}  # no aliases
    variants, families = defaultdict(list), defaultdict(list)
    for name, value in list(entries.items()):
        if name in per_type.__all__:  # its docstring starts with the name of the general function
            variants[value.__doc__.split("`")[1]].append(name)
            del entries[name]
        else:
            families[home_of(value).rpartition(".")[2].replace("_", " ")].append(f"[`{name}`](#{name.lower()})")
    hidden = ("layout", "device") if package in (pixmill.transforms, pixmill.functional, *DIALECTS) else ()
    parts = [
        "<!-- Written by `make generate`. Change the docstrings instead. -->",
        f"# `{package.__name__}`",
        " | ".join(f"[`{other.__name__}`]({page_name(other)})" for other in PACKAGES),
        _docstring(package),
        f"{_CONVENTIONS}\n{_PLACEMENT}" if hidden else _CONVENTIONS,
        _index(families),
    ]
    for name, value in entries.items():
        aliases = [other for other in public if public[other] is value and other != name]
        parts += _entry([name, *aliases], value, variants[name], hidden)
    return "\n\n".join(filter(None, parts)) + "\n"
