"""Where a step that mixes samples, such as Mosaic, finds the others: in a dataset, or in the current batch."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..core.switches import switched
from . import draws


class _State(threading.local):
    batch: "Batch | None" = None
    reading: tuple[int, ...] = ()
    """The ids of the datasets whose `__getitem__` is running for a step."""


_state = _State()


class Batch:
    """The samples that a pipeline is about to get, one after another."""

    def __init__(self, samples: Sequence[Any]) -> None:
        self.samples, self.current = samples, 0

    def __len__(self) -> int:
        return len(self.samples)

    def __call__(self, index: int) -> Any:
        return self.samples[index]

    def __iter__(self) -> Iterator[Any]:
        """Each sample is the current one until the next is asked for."""
        for index, sample in enumerate(self.samples):
            self.current = index
            yield sample

    @contextmanager
    def offered(self) -> Iterator["Batch"]:
        """Within this block, the steps that have no dataset take from this batch."""
        with switched(_state, "batch", self):
            yield self

    def drawn(self, count: int) -> list[int]:
        """The indices of other samples than the current one, which repeat only if the batch is too small."""
        others = [index + (index >= self.current) for index in draws.permutation(len(self) - 1)] or [self.current]
        return [others[place % len(others)] for place in range(count)]


class FromDataset:
    """Holds a dataset for a step, whose attributes are otherwise printed, and compared on every call."""

    def __init__(self, dataset: Any) -> None:
        has_items = all(hasattr(type(dataset), name) for name in ("__getitem__", "__len__"))
        if not has_items or isinstance(dataset, (str, bytes, dict)) or getattr(dataset, "ndim", 1) == 0:
            raise TypeError(f"dataset must be None, or have a length and a sample at each index; got {dataset!r:.60}")
        self.dataset = dataset

    def __len__(self) -> int:
        return len(self.dataset)

    def __call__(self, index: int) -> Any:
        if id(self.dataset) in _state.reading:
            raise ValueError(
                "dataset must not have the step that takes samples from it among its own transforms, which would never "
                "end; give the step a second dataset object without transforms"
            )
        with switched(_state, "reading", (*_state.reading, id(self.dataset))):
            return self.dataset[index]

    def drawn(self, count: int) -> list[int]:
        if not len(self):
            raise ValueError("dataset must have at least one sample, got an empty one")
        return [draws.below(len(self)) for _ in range(count)]


def current_batch(step_name: str) -> Batch:
    if _state.batch is None:
        raise ValueError(
            f"{step_name} needs other samples: give it a dataset, or run its pipeline in pixmill.Collate to take them "
            "from the batch"
        )
    return _state.batch
