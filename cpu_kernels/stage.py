"""Stages, and the driver that runs a chain of them in one call.

A stage is a kernel `(self, y, count)` that returns rows `y` to `y + count` of its result, `count` being at most
`STRIP`. It asks the stage before it for the rows that it needs, in any order, so nothing between the source and the
destination is larger than a few rows.

Rows travel as a strip of planar lines: channel `c` of row `r` starts at item `(r * channels + c) * pitch`. A strip
belongs to whoever asked for it until they ask again, so a stage that keeps the shape and dtype works in place. Lines
may be read and written up to their pitch, which leaves room for a whole vector after the last pixel. Reads may also
stray `MARGIN` bytes before a strip and a line after it.

A stage keeps nothing in its strip between calls, nor the strip's address: a later stage may lend it another for a call.
"""

import ctypes
import functools
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.packing import packer
from .toolchain.compiler import inline, subroutine
from .toolchain.kernel import Kernel, Statics
from .toolchain.pointers import Pointer, address_of, call_address, copy, on_stack, pointer, prefetch
from .toolchain.records import STATE, Record, record_at

STRIP = 4
MARGIN = 256
NIBBLE = 192
UPCOMING = 512
FUNCTION_RAISED = 2


class Job(Record):
    """The head of a job: a chain of stages that fills one result. The stages follow, source first."""

    calloc: int
    malloc: int
    free: int
    size: int
    image: int = STATE
    """Which image of the batch is being made."""
    earlier: int = STATE
    """At least how many images a plan's earlier calls have made with this job."""
    last: int = STATE
    """The address of the last stage."""
    blocks: int = STATE
    """The latest allocation; each starts with the address of the one before."""
    out_of_memory: int = STATE
    """1, or `FUNCTION_RAISED` if a user's function has ended the job in the same way."""
    upcoming: int = STATE
    """A list of the pieces of memory that the source's next rows lie in: see `fetch_ahead`."""
    announced: int = STATE
    fetched: int = STATE


class Stage(Record):
    kernel: int
    """0 leaves the stage out."""
    size: int
    itemsize: int
    """Of the items in the stage's own strip; 0 if it has none."""
    channels: int
    height: int
    width: int
    job: int = STATE
    source: int = STATE
    pitch: int = STATE
    strip: int = STATE
    prepared: int = STATE


job_at, stage_at = record_at(Job), record_at(Stage)
_JOB_SIZE, _UPCOMING_SIZE = Job.packing.size, 8 * UPCOMING


@inline
def source_of(self: Any) -> Any:
    return stage_at(self.source)


@inline
def image_name(self: Any) -> int:
    """Above 0, and new for each image that the job makes. What a stage keeps of one image goes under this name."""
    return int(job_at(self.job).earlier + job_at(self.job).image + 1)


@inline
def pull(self: Any, y: int, count: int, dtype: Any) -> Pointer:
    """Rows of the stage before `self`."""
    return pointer(call_address(stage_at(self.source).kernel, self.source, y, count), dtype)


@inline
def _owned(job: Job, block: int) -> int:
    if block == 0:
        job.out_of_memory = 1
        return 0
    pointer(block, np.int64)[0] = job.blocks
    job.blocks = block
    return (block + 71) & -64


@subroutine
def allocate(job_address: int, size: int) -> int:
    """Zeroed memory at a cache line's start, freed when the job ends. After a failure, `out_of_memory` is set."""
    return _owned(job_at(job_address), call_address(job_at(job_address).calloc, size + 72, 1))


@inline
def allocate_unset(job_address: int, size: int) -> int:
    """As `allocate`, for a block so large that zeroing it would take noticeable time."""
    return _owned(job_at(job_address), call_address(job_at(job_address).malloc, size + 72))


@inline
def out_of_memory(self: Any) -> bool:
    """Once true, a stage returns its strip as it is: the result is thrown away."""
    return bool(job_at(self.job).out_of_memory != 0)


@inline
def fetch_until(upcoming: int, fetched: int, end: int) -> int:
    """Ask for a job's `upcoming` pieces from `fetched` to `end`, and give its new `fetched`."""
    while fetched < end:
        piece = pointer(pointer(upcoming, np.int64)[fetched], np.uint8)
        prefetch(piece, 0)
        prefetch(piece, 64)
        prefetch(piece, 128)
        fetched += 1
    return fetched


@inline
def fetch_pieces(job: Job, count: int) -> None:
    job.fetched = fetch_until(job.upcoming, job.fetched, min(job.fetched + count, job.announced))


@inline
def fetch_ahead(self: Any) -> None:
    """Ask for a little of the rows that will be read next. Call this once for each line of work.

    A core has room for about a dozen misses, so asking for a whole strip at once would stall it just as reading does.
    """
    fetch_pieces(job_at(self.job), 3)


@inline
def link_stages(base: int) -> None:
    """Join the stages of the job at `base`, and give them their strips."""
    job, place = job_at(base), base + _JOB_SIZE
    while place < base + job.size:
        stage = stage_at(place)
        stage.job, stage.source, stage.pitch = base, job.last, (stage.width + 127) & -64
        if stage.kernel and stage.itemsize:
            size = (STRIP * stage.channels + 1) * stage.pitch * stage.itemsize
            stage.strip = allocate(base, size + 2 * MARGIN) + MARGIN
        job.last, place = place if stage.kernel else job.last, place + stage.size


@inline
def make_rows(job: Job, start: int, stop: int) -> None:
    last = stage_at(job.last)
    job.upcoming, job.announced, job.fetched = address_of(on_stack(np.int64, _UPCOMING_SIZE)), 0, 0
    job.image, y = start // last.height, start % last.height
    while start < stop and not job.out_of_memory:
        count = min(STRIP, min(last.height - y, stop - start))
        call_address(last.kernel, address_of(last), y, count)
        start, y = start + count, y + count
        if y == last.height:
            job.image, y = job.image + 1, 0


@inline
def free_blocks(job: Job) -> None:
    while job.blocks:
        job.blocks, freed = pointer(job.blocks, np.int64)[0], job.blocks
        call_address(job.free, freed)


@Kernel
def drive(self: Job, start: int, stop: int) -> int:
    """Make rows `start` to `stop` of the batch, counted through all its images. The job is only read."""
    base = call_address(self.calloc, self.size, 1)
    if base == 0:
        return 1
    copy(pointer(base, np.uint8), pointer(self, np.uint8), self.size)
    job = job_at(base)
    link_stages(base)
    make_rows(job, start, stop)
    failed = job.out_of_memory
    free_blocks(job)
    call_address(job.free, base)
    return failed


class StageKernel(dict[Statics, Callable[..., bytes]]):
    """`kernel[statics](channels, height, width, *fields)` packs one stage of a job, compiling on first need."""

    def __init__(self, function: Callable[..., Any], in_place: bool) -> None:
        self.kernel, self.in_place = Kernel(function), in_place
        STAGE_KERNELS.append(self)

    def __missing__(self, statics: Statics) -> Callable[..., bytes]:
        record = self.kernel.record
        item = dict(zip(record.statics, statics, strict=True)).get("item", "uint8")
        itemsize = 0 if self.in_place else np.dtype(str(item)).itemsize
        self[statics] = packer(record.packing, self.kernel.address(*statics), record.packing.size, itemsize)
        return self[statics]


STAGE_KERNELS: list[StageKernel] = []


def stage(function: Callable[..., Any]) -> StageKernel:
    """A stage with a strip of its own, of the static dtype `item` (or of bytes)."""
    return StageKernel(function, in_place=False)


def in_place_stage(function: Callable[..., Any]) -> StageKernel:
    """A stage that needs no strip: it changes its source's, or writes the destination."""
    return StageKernel(function, in_place=True)


def kernel_of(packed: bytes) -> Kernel:
    """Which kernel a packed stage runs."""
    address = Stage.packing.unpack_from(packed)[0]
    return next(each.kernel for each in STAGE_KERNELS if address in each.kernel.loaded.values())


def name_of(packed: bytes) -> str:
    return kernel_of(packed).function.__name__


_LIBC = ctypes.CDLL("ucrtbase" if os.name == "nt" else None)
ALLOCATOR = [ctypes.cast(function, ctypes.c_void_p).value for function in (_LIBC.calloc, _LIBC.malloc, _LIBC.free)]
"""The addresses of the `calloc`, `malloc` and `free` that jobs get their scratch memory from."""


_pack_job = packer(Job.packing)


def pack_head(size: int) -> Any:
    """`size` is that of the whole job."""
    return _pack_job(*ALLOCATOR, size)


def job(stages: list[bytes]) -> bytes:
    body = b"".join(stages)
    return pack_head(_JOB_SIZE + len(body)) + body


@functools.cache
def _driver() -> Any:
    return ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)(drive.address())


class FunctionRaised(ValueError):
    pass


def error_of(failure: int) -> Exception:
    """For what a failed job returns."""
    if failure == FUNCTION_RAISED:
        return FunctionRaised(
            "a pointwise function raised an exception, or indexed out of range, for a pixel of this image; "
            "to see why, call its plain Python, which is its attribute `function`"
        )
    return MemoryError("there is not enough memory for the filter tables and row buffers of this transform")


def run(packed: bytes | int, start: int, stop: int) -> None:
    """Run a job, or the one at an address, over a range of rows, with the GIL released."""
    if failure := _driver()(packed, start, stop):
        raise error_of(failure)
