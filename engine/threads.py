"""Sharing the rows of a large job between threads, in a way that survives `fork`."""

import functools
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import torch

from ..cpu_kernels import stage

SAMPLES_PER_THREAD = 1 << 21
"""With less work than this, waking a thread costs more than it saves."""


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="pixmill")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def _run(program: bytes, start: int, stop: int, _buffers: object) -> None:
    """Holds the buffers, which an interrupted caller would otherwise free under the kernel."""
    stage.run(program, start, stop)


def run_rows(program: bytes, rows: int, samples: int, buffers: object) -> None:
    """Torch's thread count is the limit, so a DataLoader's workers use one each."""
    threads = min(torch.get_num_threads(), samples // SAMPLES_PER_THREAD, rows // (4 * stage.STRIP))
    if threads < 2:
        stage.run(program, 0, rows)
        return
    own, *others = pairwise(rows * part // threads for part in range(threads + 1))
    futures = []
    for share in others:
        try:
            futures.append(_pool().submit(_run, program, *share, buffers))
        except RuntimeError:  # pools close when the main thread ends, though other threads may go on
            stage.run(program, *share)
    stage.run(program, *own)
    for future in futures:
        future.result()
