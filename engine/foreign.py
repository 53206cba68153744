"""The registry that maps another framework's operation to a subgraph of ours."""

from collections.abc import Callable
from typing import Any

ForeignLowering = Callable[[Any], Any]
"""Given the foreign operation, gives what replaces it, or None if this one must stay as it is."""

_LOWERINGS: dict[tuple[str, str], ForeignLowering] = {}


def register(framework: str, op_type: str, lowering: ForeignLowering) -> None:
    if _LOWERINGS.setdefault((framework, op_type), lowering) is not lowering:
        raise ValueError(f"{op_type!r} of {framework!r} has a lowering already")


def lowering_of(framework: str, op_type: str) -> ForeignLowering | None:
    return _LOWERINGS.get((framework, op_type))
