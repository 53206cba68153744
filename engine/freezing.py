"""Freezing a call for a plan: noting the jobs that it runs, and the buffers that those read and write.

Each back end can then run the same jobs with other buffers in place of those: see `cpu.frozen` and `gpu.frozen`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch

from ..core.addresses import address_of
from ..core.pixels import Memory, Pixels
from ..core.switches import switched
from .evaluation import watch
from .primitives.primitive import Stages


class Lowered(NamedTuple):
    """A job that has run: what it computed, where to, and its stages. A job on a GPU has no stages."""

    pixels: Pixels
    out: Memory
    stages: Stages


class Buffer(NamedTuple):
    start: int
    size: int

    def holds(self, address: int) -> bool:
        return 0 <= address - self.start < self.size


def origin_of(value: Any) -> int:
    """The address of the first item of an array or tensor."""
    return address_of(value) if isinstance(value, np.ndarray) else value.data_ptr()


def buffer_of(value: Any) -> Buffer:
    """The memory of a contiguous array or tensor."""
    return Buffer(origin_of(value), value.nbytes)


def _allocation_of(value: Any) -> Buffer:
    """All the memory that an array or a tensor is a view of."""
    while isinstance(value, np.ndarray) and isinstance(value.base, (np.ndarray, torch.Tensor)):
        value = value.base
    if isinstance(value, np.ndarray):
        return buffer_of(value)
    storage = value.untyped_storage()
    return Buffer(storage.data_ptr(), storage.nbytes())


def memories_in(pixels: Pixels) -> Iterator[Memory]:
    """All that `pixels` are made from: the source, and the second inputs along the way."""
    waiting: list[Any] = [pixels]
    seen = set()
    while waiting:
        node = waiting.pop()
        if isinstance(node, Memory):
            yield node
        elif isinstance(node, (list, tuple)):
            waiting += node
        elif isinstance(node, Pixels) and node not in seen:
            seen.add(node)
            names = [name for kind in type(node).__mro__ for name in getattr(kind, "__slots__", ())]
            waiting += [*(getattr(node, name, None) for name in names), *getattr(node, "__dict__", {}).values()]


class FrozenJobs:
    def __init__(self, inputs: Sequence[Any]) -> None:
        self.inputs = list(map(buffer_of, inputs))
        self.outputs: list[Buffer] = []
        self.scratch: list[Buffer] = []
        """What lies between two jobs, and depends on the inputs. Any other memory that jobs read is constant."""
        self.jobs: list[Lowered] = []
        self.constants: list[Lowered] = []
        """Jobs that need not run again. They are kept since others read their results."""

    @property
    def buffers(self) -> list[Buffer]:
        return [*self.inputs, *self.outputs, *self.scratch]

    def locate(self, address: int) -> tuple[int, int] | None:
        """The index in `buffers` of the one that holds `address`, and the offset in it. None for a constant."""
        return next(((i, address - each.start) for i, each in enumerate(self.buffers) if each.holds(address)), None)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Add each job that this thread runs within."""
        with switched(watch, "on_call", lambda *_: None), switched(watch, "on_job", self._add):
            yield

    def _add(self, pixels: Pixels, out: Memory, stages: Stages) -> None:
        self.jobs.append(Lowered(pixels, out, stages))
        in_a_buffer = isinstance(out.value, (np.ndarray, torch.Tensor)) and not out.row_table
        if in_a_buffer and not self.locate(out.origin) and self.reads_a_buffer(pixels):
            self.scratch.append(_allocation_of(out.value))

    def reads_a_buffer(self, pixels: Pixels) -> bool:
        return any(self.locate(memory.origin) for memory in memories_in(pixels))

    def changes_inputs(self) -> bool:
        return any(buffer.holds(job.out.origin) for job in self.jobs for buffer in self.inputs)

    def add_output(self, value: Any) -> None:
        self.outputs.append(buffer_of(value))
        self.scratch = [buffer for buffer in self.scratch if buffer != self.outputs[-1]]

    def finish(self) -> None:
        """Set the constant jobs apart, and free the buffers. Their addresses then only tell them from each other."""
        self.constants = [job for job in self.jobs if not self.locate(job.out.origin)]
        self.jobs = [job for job in self.jobs if self.locate(job.out.origin)]
        for job in self.jobs:
            for memory in (job.out, *memories_in(job.pixels)):
                if self.locate(memory.origin):
                    memory.value = memory.owner = None
