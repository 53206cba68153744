"""Sharing a large job between threads, in a way that survives `fork`."""

import contextlib
import functools
import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import torch

from ...core.addresses import address_of
from ...cpu_kernels import many, stage

SAMPLES_PER_THREAD = 1 << 21
"""With less work than this, waking a thread costs more than it saves."""


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="pixmill")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def _holding(task: Callable[[], None], _buffers: object) -> None:
    """Holds the buffers, which an interrupted caller would otherwise free under the kernel."""
    task()


def thread_count(samples: int, parts: int) -> int:
    """Torch's thread count is the limit, so a DataLoader's workers use one each."""
    return max(min(torch.get_num_threads(), samples // SAMPLES_PER_THREAD, parts), 1)


def run_together(tasks: Sequence[Callable[[], None]], buffers: object) -> None:
    futures = []
    for task in tasks[1:]:
        try:
            futures.append((_pool().submit(_holding, task, buffers), task))
        except RuntimeError:  # pools close when the main thread ends, though other threads may go on
            task()
    tasks[0]()
    for future, task in futures:
        if future.cancel():  # the pool's threads may all be busy with the tasks that this one is part of
            task()
        else:
            future.result()


def run_each(tasks: Sequence[Callable[[], object]]) -> None:
    """Long tasks that release the GIL, each on the next free thread. The earliest task's error is raised."""
    waiting = deque(enumerate(tasks))
    errors: dict[int, Exception] = {}

    def work() -> None:
        with contextlib.suppress(IndexError):
            while not errors:
                index, task = waiting.popleft()
                try:
                    task()
                except Exception as error:
                    errors[index] = error

    try:
        run_together([work] * max(min(torch.get_num_threads(), len(tasks)), 1), None)
    finally:
        waiting.clear()  # after an interrupt
    if errors:
        raise errors[min(errors)]


def run_rows(job: bytes | int, rows: int, samples: int, buffers: object) -> None:
    """One job, with a share of its rows for each thread."""
    threads = thread_count(samples, rows // (4 * stage.STRIP))
    shares = pairwise(rows * part // threads for part in range(threads + 1))
    run_together([functools.partial(stage.run, job, *share) for share in shares], buffers)


def run_jobs(jobs: np.ndarray, samples: int, buffers: object) -> None:
    """Each row of `jobs` is the address of one and its number of rows.

    They may differ much in cost, so each thread takes the next when it is free.
    """
    jobs, ticket = np.ascontiguousarray(jobs), np.zeros(1, np.int64)
    record = many.Jobs.packing.pack(stage.drive.address(), address_of(jobs), len(jobs), address_of(ticket))

    def task() -> None:
        if failure := many.entry()(record):
            raise stage.error_of(failure)

    run_together([task] * thread_count(samples, len(jobs)), (buffers, jobs, ticket))
