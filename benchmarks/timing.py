"""Times several contestants in turn, so that a slow spell of the machine falls on all of them."""

import random
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch

Key = TypeVar("Key")


def seed_global_generators(seed: int) -> None:
    """timm draws from all three."""
    torch.manual_seed(seed)
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002


class Contestant(NamedTuple):
    call: Callable[[Any], Any]
    images: Sequence[Any]
    seed: Callable[[int], Any] = seed_global_generators


def seconds_per_image(contestants: Mapping[Key, Contestant], passes: int) -> dict[Key, float]:
    """The best of `passes`, after one more that warms up and compiles."""
    rounds = [{key: _one_pass(contestant) for key, contestant in contestants.items()} for _ in range(1 + passes)]
    return {key: min(seconds[key] for seconds in rounds[1:]) for key in contestants}


def _one_pass(contestant: Contestant) -> float:
    call, images, seed = contestant
    seed(0)  # Every pass does the same work, and pixmill and torchvision draw the same crops.
    start = time.perf_counter()
    for image in images:
        call(image)
    return (time.perf_counter() - start) / len(images)
