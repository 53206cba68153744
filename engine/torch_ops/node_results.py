"""A sample's way out of a node of `torch.compile`, which can give only tensors, and plain tuples and lists of them.

The node gives what became of each tensor of the sample. Dynamo puts those into the structure that it passed in.
"""

from typing import Any

import torch
from torch import Tensor

from ...core.views import GROUPS, Crops, Views

_SEQUENCES = (list, tuple, *GROUPS)


class Whole:
    """A result that has not the structure of its sample. Only a call beside the graph can give one."""

    def __init__(self, result: Any) -> None:
        self.result = result


def is_plain_tensor(value: Any) -> bool:
    """A node would not see the class of any other."""
    return type(value) is Tensor or type(value) is torch.nn.Parameter


def is_plain_sample(value: Any) -> bool:
    """Whether it is plain tensors, numbers and strings, in plain containers."""
    if type(value) is dict or type(value) in _SEQUENCES:
        return all([is_plain_sample(item) for item in (value.values() if type(value) is dict else value)])  # noqa: C419
    return value is None or is_plain_tensor(value) or isinstance(value, (bool, int, float, str))


def _is_tensors(result: Any) -> bool:
    return all(map(_is_tensors, result)) if type(result) in GROUPS else isinstance(result, Tensor)


def without_groups(result: Any) -> Any:
    """`Crops` as a tuple and `Views` as a list. Dynamo hands only those to a function such as `torch.stack`."""
    if isinstance(result, Tensor):
        return result
    return (tuple if isinstance(result, tuple) else list)(map(without_groups, result))


def with_groups(result: Any) -> Any:
    if isinstance(result, Tensor):
        return result
    return (Crops if isinstance(result, tuple) else Views)([with_groups(item) for item in result])


def took_apart(sample: Any, result: Any, parts: list[Any]) -> bool:
    """Adds what became of each tensor to `parts`. False if anything else has changed."""
    if isinstance(sample, Tensor):
        parts.append(result)
        return _is_tensors(result)
    if type(sample) is not dict and type(sample) not in _SEQUENCES:
        return result is sample
    if type(result) is not type(sample) or len(result) != len(sample):
        return False
    if type(sample) is dict:
        return all(key in result and took_apart(item, result[key], parts) for key, item in sample.items())
    return all(took_apart(item, other, parts) for item, other in zip(sample, result, strict=True))


def put_together(sample: Any, parts: list[Any]) -> Any:
    """The reverse. It empties `parts`."""
    if isinstance(sample, Tensor):
        return parts.pop(0)
    if type(sample) is dict:
        return {key: put_together(item, parts) for key, item in sample.items()}
    return type(sample)([put_together(item, parts) for item in sample]) if type(sample) in _SEQUENCES else sample
