"""Taking a sample apart and putting it together again, as torch's pytree does but quicker for plain containers."""

from collections.abc import Iterator
from typing import Any

from torch.utils._pytree import tree_flatten, tree_unflatten

from ..core.roles import OTHER, ROLE_OF_TYPE

Structure = tuple[Any, Any] | None
"""A container's class and the structures of its items; None and torch's description of it; or None for a leaf."""

_SCALARS = frozenset({bool, float, int, str})


def flattened(value: Any, leaves: list[Any]) -> Structure:
    """Adds the leaves of `value` to `leaves`."""
    kind = type(value)
    if kind is tuple or kind is list:
        return kind, [flattened(item, leaves) for item in value]
    if kind is dict:
        return kind, {key: flattened(item, leaves) for key, item in value.items()}
    if kind in _SCALARS or ROLE_OF_TYPE[kind] is not OTHER:
        leaves.append(value)
        return None
    inner, description = tree_flatten(value)
    leaves += inner
    return None, description


def assembled(structure: Structure, leaves: Iterator[Any]) -> Any:
    if structure is None:
        return next(leaves)
    kind, items = structure
    if kind is dict:
        return {key: assembled(item, leaves) for key, item in items.items()}
    if kind is None:
        return tree_unflatten([next(leaves) for _ in range(items.num_leaves)], items)
    return kind([assembled(item, leaves) for item in items])
