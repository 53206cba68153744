"""The kernels of a plan: they run programs that keep their strips and tables from one call to the next."""

import ctypes
import functools
from collections.abc import Callable

import numpy as np

from .stage import free_blocks, job_at, link_stages, make_rows
from .toolchain.compiler import inline
from .toolchain.kernel import Kernel
from .toolchain.pointers import Pointer, pointer
from .toolchain.records import Int64s, Record, record_at


class Submission(Record):
    """The addresses of the caller's buffers follow."""

    task: int
    """The address of the first `Task`."""


class Task(Record):
    job: int
    """The address of a program that is this task's alone, and is changed as it runs."""
    start: int
    stop: int
    places: Int64s
    """For each origin in the program: its address, the number of its buffer, and its offset within that."""
    place_count: int
    following: int
    """The next task, or 0."""


task_at = record_at(Task)


@inline
def run_chain(address: int, buffers: Pointer) -> int:
    """Run the task at `address` and those that follow it. As `drive`, 0 unless a job failed."""
    while address:
        task = task_at(address)
        job, places = job_at(task.job), task.places
        for i in range(0, 3 * task.place_count, 3):
            pointer(places[i], np.int64)[0] = buffers[places[i + 1]] + places[i + 2]
        if not job.last:
            link_stages(task.job)
        make_rows(job, task.start, task.stop)
        if job.out_of_memory:
            return job.out_of_memory
        job.earlier += job.image + 1
        address = task.following
    return 0


@Kernel
def run_tasks(self: Submission, _: int, __: int) -> int:
    return run_chain(self.task, pointer(self, np.int64) + 1)


@Kernel
def free_tasks(self: Submission, _: int, __: int) -> int:
    address = self.task
    while address:
        free_blocks(job_at(task_at(address).job))
        address = task_at(address).following
    return 0


@functools.cache
def entry(kernel: Kernel) -> Callable[[bytes], int]:
    """Takes a packed `Submission`, and releases the GIL."""
    return ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_char_p)(kernel.address())
