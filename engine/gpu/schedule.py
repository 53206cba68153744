"""Scheduling work for the GPU: the passes of many chains, gathered into as few launches as their order allows.

A launch runs one kernel over a table of passes of any sizes, so the number of launches depends on how long the chains
are, and not on how many there are.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core.pixels import Memory, Pixels, dense_size
from ...core.simulation import SIMULATED
from ...cpu_kernels.stage import FUNCTION_RAISED, error_of
from ...cpu_kernels.toolchain.cache import cached
from ...cuda_kernels.toolchain import driver, packages
from ...cuda_kernels.toolchain.kernel import BY_NUMBER, KERNELS, MOST_SHIFTS, Kernel, Launch, file_of
from . import (  # noqa: F401
    handover,
    lower_colour,
    lower_filters,
    lower_moves,
    lower_neighbours,
    lower_noise,
    lower_patches,
    lower_values,
)
from .passes import PassHead, Work, Workspace, lowered
from .views import Extent, extent_of, view_of

_MOST_BLOCKS = 2**31 - 1
_HEAD_WORDS = PassHead.size // 8


class ScheduledLaunch(NamedTuple):
    kernel: Kernel
    blocks: int
    table: tuple[int, int, int, int, int]
    """The fields of a `Launch` from `passes` to `first_blocks`."""

    @property
    def name(self) -> str:
        return self.kernel.function.__name__


@functools.cache
def ptx_of(kernel: Kernel) -> bytes:
    def compiled() -> bytes:
        from ...cuda_kernels.toolchain import compiler

        return compiler.ptx_of(kernel)

    if kernel in KERNELS:
        return cached(file_of(kernel), compiled)
    packages.compiler_parts()  # whose absence is not the function's fault
    try:  # a user's function may depend on anything, so it is not kept on disk
        return compiled()
    except Exception as error:
        raise TypeError("this pointwise function uses something that Numba has only on the CPU") from error


@functools.cache
def _loaded(kernel: Kernel, device: int) -> Any:
    ptx = ptx_of(kernel)
    with driver.on_device(device):
        return driver.load(kernel, ptx)


class Schedule:
    """Launches, the bytes that they need on the device, and how much scratch memory. Both must be 32-byte aligned."""

    def __init__(self, space: Workspace, launches: list[ScheduledLaunch]) -> None:
        self.parameters, self.scratch_size, self.launches = space.parameters.array(), space.scratch_size, launches
        self.raised, self.uploaded = space.raised, space.uploaded

    def load(self, device: int) -> list[Any]:
        """Compile and load the kernels, if that is still to do. A launch does too, but not in a capture."""
        return [] if SIMULATED else [_loaded(each.kernel, device) for each in self.launches]

    def arguments(self, parameters_address: int, scratch_address: int, shifts: Sequence[int]) -> list[Launch]:
        shifts = *shifts, *[0] * (MOST_SHIFTS - len(shifts))
        return [Launch(parameters_address, scratch_address, *each.table, *shifts) for each in self.launches]

    def launch(
        self, device: int, stream: int, parameters_address: int, scratch_address: int, shifts: Sequence[int] = ()
    ) -> None:
        """Enqueue everything. `shifts` says how many bytes each movable memory has moved since it was scheduled.

        If a user's function in it can raise, this also waits for `stream`, the current one, and raises if it did.
        """
        if self.raised is not None and handover.is_capturing():
            raise RuntimeError(
                "a CUDA graph cannot report errors, so it cannot capture a pointwise function that raises or indexes "
                "by a pixel's value; run that step outside the graph"
            )
        self._enqueue(device, stream, parameters_address, scratch_address, shifts)
        if self.raised is not None and handover.take_flag(self.raised, device):
            raise error_of(FUNCTION_RAISED)

    def _enqueue(
        self, device: int, stream: int, parameters_address: int, scratch_address: int, shifts: Sequence[int]
    ) -> None:
        launches = zip(self.launches, self.arguments(parameters_address, scratch_address, shifts), strict=True)
        if SIMULATED:
            from ...cuda_kernels.toolchain import simulator

            for each, arguments in launches:
                simulator.launch(each.kernel, each.blocks, arguments)
            return
        kernels = self.load(device)
        with driver.on_device(device):
            for loaded, (each, arguments) in zip(kernels, launches, strict=True):
                driver.launch(each.kernel, loaded, each.blocks, stream, arguments)


class Group(NamedTuple):
    """Chains whose passes are in a workspace, and that do not touch each other's results."""

    passes: Any
    """For each chain: the offset of its first pass, and how many it has."""
    writes: Extent
    reads: Sequence[Extent]


def _overlaps(extents: np.ndarray, extent: Extent) -> np.ndarray:
    return (extents[:, 0] < extent[1]) & (extent[0] < extents[:, 1])


def _meetings(extents: np.ndarray, writes: np.ndarray) -> int:
    """The overlaps of an extent with a write: all writes that begin before its end, less those over by then."""
    begun = np.searchsorted(np.sort(writes[:, 0]), extents[:, 1])
    return int((begun - np.searchsorted(np.sort(writes[:, 1]), extents[:, 0], "right")).sum())


def _waves(groups: list[Group]) -> list[list[Group]]:
    """Each group goes in the wave after any earlier one that touches the same memory, if either of them writes it."""
    if len(groups) < 2:
        return [groups] if groups else []
    touches = np.array([(*extent, i) for i, group in enumerate(groups) for extent in (group.writes, *group.reads)])
    writes = np.array([group.writes for group in groups])
    if _meetings(touches, writes) == len(groups):
        return [groups]
    levels = np.full(len(groups), -1)
    for index, group in enumerate(groups):
        earlier = [touches[_overlaps(touches, group.writes), 2], *(_overlaps(writes, read) for read in group.reads)]
        levels[index] = max(levels[others].max(initial=-1) for others in earlier) + 1
    return [list(itertools.compress(groups, levels == level)) for level in range(levels.max() + 1)]


def _launches(space: Workspace, passes: np.ndarray) -> Iterator[ScheduledLaunch]:
    """Each has the next pass of the chain that has most left, and of all chains whose next pass has the same kernel."""
    words, places, left = space.passes.array().view(np.int64), passes[:, 0] >> 3, passes[:, 1]
    while left[longest := left.argmax()]:
        kernel, _, size = words[places[longest] :][:_HEAD_WORDS].tolist()
        taken, length = (words.take(places, mode="clip") == kernel) & (left > 0), _HEAD_WORDS + size // 8
        rows = np.ndarray((len(words) - length + 1, length), np.int64, words, 0, (8, 8))[places[taken]]
        yield _launch(space, BY_NUMBER[kernel], rows[:, 1].tolist(), rows[:, _HEAD_WORDS:].tobytes())
        places, left = places + taken * length, left - taken


def _launch(space: Workspace, kernel: Kernel, blocks: list[int], records: bytes) -> ScheduledLaunch:
    total, count, alike = sum(blocks), len(blocks), blocks.count(blocks[0]) == len(blocks)
    if total > _MOST_BLOCKS:
        raise MemoryError(f"this batch needs {total} blocks of threads, and one launch can have {_MOST_BLOCKS}")
    first_blocks = 0 if alike else space.parameters.append(np.cumsum([0, *blocks[:-1]]))
    table = space.parameters.append(records), len(records) // count, count, blocks[0] if alike else 0, first_blocks
    return ScheduledLaunch(kernel, total, table)


def extent_of_memory(memory: Memory) -> Extent:
    return extent_of(view_of(memory), math.prod(memory.batch), memory.height, memory.width)


def lowered_into(space: Workspace, pixels: Pixels, out: Memory) -> Group:
    """Add the passes that compute `pixels` into `out`."""
    work, target = Work(space, out.device), view_of(out)
    chain = lowered(work, pixels, (0, 0, out.height, out.width))
    writes: Any = space.place(target, chain.images, out.height, out.width)
    chain.write_to(target)
    return Group([(work.first, work.count)], writes, work.reads)


def schedule_groups(space: Workspace, groups: list[Group]) -> Schedule:
    """The result is as if the groups ran one after another."""
    packages.version()  # a missing extra is told of before anything is uploaded
    waves = (np.concatenate([group.passes for group in wave]) for wave in _waves(groups))
    return Schedule(space, [launch for passes in waves for launch in _launches(space, passes)])


def schedule(requests: Sequence[tuple[Pixels, Memory]], movable: Sequence[Memory] = ()) -> Schedule:
    """Launches that compute each of the pixels into its memory, as if one after another."""
    if len(movable) > MOST_SHIFTS:
        raise ValueError(f"a plan on the GPU can have at most {MOST_SHIFTS} inputs and outputs, got {len(movable)}")
    space = Workspace(list(map(extent_of_memory, movable)))
    return schedule_groups(space, [lowered_into(space, pixels, out) for pixels, out in requests if dense_size(out)])
