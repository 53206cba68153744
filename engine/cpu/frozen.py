"""Running frozen jobs on the CPU. Each keeps its tables and strips, which take 7% of the time of a photo's resize."""

import functools
import math
import weakref
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from ...core.addresses import address_of
from ...cpu_kernels import kept_jobs, stage
from ...cpu_kernels.strided import Strides
from ...cpu_kernels.toolchain.records import Record
from ..freezing import FrozenJobs, Lowered
from .threads import SAMPLES_PER_THREAD, run_together, thread_count


def _origin_offsets(record: type[Record]) -> Iterator[int]:
    for offset, annotation in record.fields.values():
        if annotation is Strides:
            yield offset + Strides.fields["origin"].offset
        elif isinstance(annotation, type) and issubclass(annotation, Record):
            yield from (offset + inner for inner in _origin_offsets(annotation))


def _origin_words(job: Lowered) -> Iterator[int]:
    """Which of the job's 64-bit words hold the address of an image."""
    start = stage.Job.packing.size
    for packed in job.stages:
        yield from ((start + offset) // 8 for offset in _origin_offsets(stage.kernel_of(packed).record))
        start += len(packed)


def _size_of(job: Lowered) -> tuple[int, int]:
    """Its rows, and how many samples it reads and writes."""
    out, images, read = job.out, math.prod(job.out.batch), stage.Stage.packing.unpack_from(job.stages[0])[3:]
    return images * out.height, images * (out.channels * out.height * out.width + math.prod(read))


def _release(release: Callable[[int, int, int], int], words: np.ndarray) -> None:
    release(address_of(words), 0, 0)


class _Workspace:
    """All that one run changes: the scratch buffers, and a copy of each job for each thread that shares it."""

    def __init__(self, frozen: FrozenJobs) -> None:
        self.threads, self.scratch = torch.get_num_threads(), [np.zeros(size, np.uint8) for _, size in frozen.scratch]
        self.scratch_addresses = tuple(map(address_of, self.scratch))
        self.origins: list[tuple[memoryview, int, int, int]] = []
        """For each address that a run sets: a job's words, which word, the index of a buffer and an offset in that."""
        self.shares: list[list[tuple[int, int, int]]] = []
        """For each job and thread: the address of its copy, and its range of rows."""
        for job in frozen.jobs:
            rows, samples = _size_of(job)
            threads = thread_count(samples, rows // (4 * stage.STRIP))
            shares = pairwise(rows * part // threads for part in range(threads + 1))
            self.shares.append([(self._copy_of(job, frozen), *share) for share in shares])

    def _copy_of(self, job: Lowered, frozen: FrozenJobs) -> int:
        words = np.frombuffer(stage.job(job.stages), np.int64).copy()
        places = ((word, frozen.locate(words.item(word))) for word in _origin_words(job))
        self.origins += [(words.data, word, *place) for word, place in places if place]
        weakref.finalize(self, _release, kept_jobs.entry(kept_jobs.release), words).atexit = False
        return address_of(words)


class CpuRunner:
    def __init__(self, frozen: FrozenJobs) -> None:
        self.frozen, self.drive = frozen, kept_jobs.entry(kept_jobs.drive_again)
        self.idle: list[_Workspace] = []
        """A run takes one, or makes one. One that fails is not put back."""
        self.large = any(_size_of(job)[1] >= 2 * SAMPLES_PER_THREAD for job in frozen.jobs)

    def run(self, owners: Any, addresses: tuple[int, ...]) -> None:
        """`addresses` are those of the inputs, then of the outputs. `owners` keeps their memory alive."""
        try:
            workspace = self.idle.pop()
        except IndexError:
            workspace = _Workspace(self.frozen)
        if self.large and workspace.threads != torch.get_num_threads():
            workspace = _Workspace(self.frozen)
        addresses += workspace.scratch_addresses
        for words, word, buffer, offset in workspace.origins:
            words[word] = addresses[buffer] + offset
        for shares in workspace.shares:
            if self.large:
                run_together([functools.partial(self._run_share, share) for share in shares], (owners, workspace))
            else:
                self._run_share(shares[0])
        self.idle.append(workspace)

    def _run_share(self, share: tuple[int, int, int]) -> None:
        if failure := self.drive(*share):
            raise stage.error_of(failure)
