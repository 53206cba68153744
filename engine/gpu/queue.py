"""Launching jobs. Within a batch, those whose results only later jobs read wait, so that all share their launches."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...core.pixels import Memory, Pixels
from . import handover

Job = tuple[Pixels, Memory]
"""What to compute, and where to put it."""


class _Queue(threading.local):
    waiting: list[Job] | None = None
    on_launch: Callable[[Sequence[Job], Any], None] | None = None
    """Told of the jobs of each schedule that this thread launches."""


state = _Queue()


def run(jobs: Sequence[Job] = ()) -> None:
    """Launch what waits, and then `jobs`, on the current stream of each one's GPU."""
    if state.waiting:
        jobs, state.waiting = [*state.waiting, *jobs], []
    by_device: dict[Any, list[Job]] = {}
    for pixels, out in jobs:
        if out.channels and out.height and out.width and all(out.batch):
            by_device.setdefault(out.device, []).append((pixels, out))
    for device, own in by_device.items():
        from .schedule import schedule  # imports the CUDA packages

        scheduled = schedule(own)
        if state.on_launch is not None:
            state.on_launch(own, scheduled)
        handover.launch(device, scheduled)


def run_soon(job: Job) -> None:
    if state.waiting is None:
        run([job])
    else:
        state.waiting.append(job)


@contextlib.contextmanager
def batching() -> Iterator[None]:
    outer, state.waiting = state.waiting, state.waiting or []
    try:
        yield
        run()
    finally:
        state.waiting = None if outer is None else state.waiting
