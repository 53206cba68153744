"""Following the letters of a layout through a graph, so that a plan can say what its result's axes are."""

from collections.abc import Sequence
from typing import Any

from ...engine.arrays import Constant
from .nodes import Network, Node


def _argument(node: Node, place: int, name: str) -> Any:
    return node.inputs[place] if len(node.inputs) > place else node.attributes.get(name)


def _after(node: Node, letters: str) -> str | None:
    rank = len(letters)
    if node.op_type == "Transpose":
        order = node.attributes.get("perm") or range(rank)[::-1]
        return "".join(letters[axis % rank] for axis in order) if len(order) == rank else None
    if node.op_type == "Gather":
        indices = _argument(node, 1, "indices")
        return letters if isinstance(indices, Constant) and len(indices.shape) == 1 else None
    if node.op_type not in ("Squeeze", "Unsqueeze"):
        return letters
    axes = _argument(node, 1, "axes")
    if type(axes) is not list or not axes:
        return None
    if node.op_type == "Squeeze":
        return "".join(letter for axis, letter in enumerate(letters) if not {axis, axis - rank} & set(axes))
    result = list(letters)
    for axis in sorted(axis % (rank + len(axes)) for axis in axes):
        result.insert(axis, "N" if axis == 0 or "C" in result else "C")
    return "".join(result)


def layout_of_results(network: Network, layouts: Sequence[str | None]) -> str | None:
    """That of all the outputs, if it is known, is one and the same, and is still an image's."""
    known = dict(zip(network.inputs, layouts, strict=False))
    for node in network.nodes:
        letters = max((known.get(value) or "" for value in node.reads()), key=len)
        known |= dict.fromkeys(node.outputs, _after(node, letters) if letters else None)
    found = {known.get(output) for output in network.outputs}
    layout = found.pop() if len(found) == 1 else None
    return layout if layout and layout.count("H") == layout.count("W") == 1 and layout.count("C") < 2 else None
