"""Arguments that may be a dict, with a value for each type of input and the key "others" for the rest."""

from typing import Any

from ..core.arguments import fill_values
from ..core.roles import IMAGE, PLAIN, ROLE_OF_TYPE
from .sample import kind_of


def _key(kind: Any) -> Any:
    """torchvision's class for a role and ours are one key; PIL's and plain arrays' are their own."""
    if not isinstance(kind, type) or not kind.__module__.startswith(("pixmill.", "torchvision.", "PIL.")):
        return kind
    if kind.__module__.startswith("PIL."):
        return "PIL", IMAGE
    return kind if ROLE_OF_TYPE[kind] is PLAIN else ROLE_OF_TYPE[kind]


def for_type_of(inpt: Any, values: dict[Any, Any], default: Any) -> Any:
    kind = kind_of(inpt)
    if kind in values:
        return values[kind]
    wanted = _key(kind)
    matches = (value for key, value in values.items() if isinstance(key, type) and _key(key) == wanted)
    return next(matches, values.get("others", default))


def check_keys(name: str, values: dict[Any, Any]) -> None:
    for key in values:
        if not isinstance(key, type) and key != "others":
            raise TypeError(f"the keys of {name} must be classes or 'others', got {key!r}")


def checked_fill(fill: Any) -> Any:
    if isinstance(fill, dict):
        check_keys("fill", fill)
    for value in fill.values() if isinstance(fill, dict) else [fill]:
        fill_values(value)
    return fill


def fill_for(inpt: Any, fill: Any) -> Any:
    return for_type_of(inpt, fill, None) if isinstance(fill, dict) else fill
