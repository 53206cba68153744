"""Noting what each step of a call has drawn, for `ReplayCompose` and `save_applied_params`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..pipeline.base import Transform
from ..pipeline.sample import Listener, Params, Sample


class Noting(Listener):
    """Stands in front of the listener that the sample has, if it has one."""

    def __init__(self, behind: Listener | None) -> None:
        self.behind = behind or Listener()
        for name, method in vars(Listener).items():
            if callable(method) and name not in vars(Noting):
                setattr(self, name, getattr(self.behind, name))
        self.applied: list[tuple[Any, Params]] = []
        """Each step that has run, with its params. Those of a container are left out."""

    def params(self, step: Any, draw: Callable[[], Params | None]) -> Params | None:
        params = self.behind.params(step, draw)
        if params is not None and not hasattr(step, "transforms"):
            self.applied.append((step, params))
        return params

    @contextmanager
    def foreign(self, step: Any) -> Iterator[None]:
        with self.behind.foreign(step):
            yield
        if not isinstance(step, Transform) and (params := getattr(step, "params", None)):  # albumentations' own
            self.applied.append((step, params))


@contextmanager
def heard_by(listener: Listener, sample: Sample) -> Iterator[None]:
    before, sample.listener = sample.listener, listener
    try:
        yield
    finally:
        sample.listener = before
