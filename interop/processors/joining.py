"""Results that hold several parts for each image, such as its patches or tiles. Each is computed where it belongs."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from ...core.pixels import dense, dense_size, device_of
from ...engine import arrays
from ...engine.cpu.threads import run_each
from ...engine.evaluation import compute_into, watch
from ...engine.tagged import TaggedArray
from .classes import Unsupported


def mapped(function: Callable[..., Any], images: Sequence[TaggedArray], *more: Sequence[Any]) -> list[Any]:
    """As `map`, on several threads. A GPU's current stream, and `explain`, belong to this thread, and so keep it."""
    if len(images) == 1 or device_of(images[0].pixels) is not None or watch.on_call is not None:
        return list(map(function, images, *more))
    results: list[Any] = [None] * len(images)

    def run(index: int, *arguments: Any) -> None:
        results[index] = function(*arguments)

    run_each([functools.partial(run, *each) for each in zip(range(len(images)), images, *more, strict=True)])
    return results


def _entries(part: TaggedArray) -> tuple[int, ...]:
    """The shape of a matrix of patches or of a batch of tiles. One image counts as a batch."""
    return (1, *part.shape) if part.layout == "CHW" else part.shape


def count_of(parts: Sequence[TaggedArray]) -> int:
    """How many patches or tiles they have."""
    return sum(_entries(part)[0] for part in parts)


def joined(groups: Sequence[Sequence[TaggedArray]]) -> torch.Tensor:
    """A tensor with an entry for each group: its parts end to end, then zeros up to the length of the longest."""
    parts, counts, rooms = [part for group in groups for part in group], list(map(count_of, groups)), []
    if len({(_entries(part)[1:], part.dtype, device_of(part.pixels)) for part in parts}) != 1:
        raise Unsupported("the results differ in size or in device")
    first, device = parts[0].pixels, device_of(parts[0].pixels)
    result, view = arrays.dense(first.dtype, (len(groups), max(counts), *_entries(parts[0])[1:]), first, True)
    for index, (group, count) in enumerate(zip(groups, counts, strict=True)):
        origin = view.origin + index * view.strides[0]
        for part in group:
            rooms.append(dense(part.pixels, result, origin, False, device))
            origin += dense_size(part.pixels)
        if count < view.shape[1]:
            result[index, count:] = 0
    mapped(lambda part, room: compute_into(part.pixels, room), parts, rooms)
    return result
