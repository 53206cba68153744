"""Splitting a chain of primitives into passes, and the registry of their GPU lowerings.

A pass reads a view, runs at most one kernel that filters or warps, then any pointwise steps, and writes. As on the CPU,
the region that is needed is found from the result back to the source. Then each primitive, from the source on, joins
the open pass if it can; if not, that pass is closed into scratch memory, and the next one reads it there.

Programs trace this code, so its numbers and flags may be open. Hence `|`, `&` and `either` in place of branches.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...core.dtypes import DType
from ...core.open_numbers import cached_when_plain, either, larger, smaller
from ...core.pixels import Memory, Pixels
from ...cuda_kernels import steps
from ...cuda_kernels.converting import Convert, move_and_convert
from ...cuda_kernels.pointwise import pointwise
from ...cuda_kernels.tiles import BASE_SHIFT, IN_PARAMETERS, IN_SCRATCH, MOVABLE, SQUARE_TILES, Pass, blocks_of
from ...cuda_kernels.toolchain.kernel import Kernel
from ...cuda_kernels.toolchain.language import THREADS
from ...cuda_kernels.toolchain.records import Record
from ..primitives.primitive import Region
from . import handover
from .parameters import SIZE, TABLE_ALIGNMENT, Buffer, HostBytes, size_of
from .views import COLUMNS, ROWS, Extent, View, as_planes, extent_of, view_of

ANYWHERE, BY_CHANNEL, BY_PLACE = range(3)
"""What a step's result depends on besides the sample's value: nothing, its channel, or also its row and column.

A later crop, flip or change of channels can go into the pass's view only if no step would notice.
"""
_END = steps.Step.pack(False, steps.END, 0)
PASSES, SCRATCH_SIZE, WORKSPACE_WORDS = 3, 6, 7
"""A workspace's words are those of the buffer of parameters, those of the buffer of passes, and the scratch size."""
_SCRATCH_ALIGNMENT = 256
_SAMPLES_AT_ONCE, _MOST_TURNS = 1 << 23, 16
"""Once a pass has enough samples to fill a GPU several times over, its threads take several turns."""


class GpuLowering(NamedTuple):
    reads: Callable[[Any, Region], Region] | None
    """The region of its source that a region of the primitive needs, if that is another."""
    lower: Callable[[Any, Region, "Chain"], None]
    traceable: Callable[[Any], bool]
    """Whether `lower` takes open numbers. If not, a program leaves the whole image to Python."""


GPU_LOWERINGS: dict[type, GpuLowering] = {}


def never(primitive: Any) -> bool:
    return False


def lowers(
    primitive: type, reads: Callable[[Any, Region], Region] | None = None, traceable: Any = lambda self: True
) -> Callable[[Any], Any]:
    def register(lower: Any) -> Any:
        if GPU_LOWERINGS.setdefault(primitive, GpuLowering(reads, lower, traceable)).lower is not lower:
            raise ValueError(f"{primitive.__name__} has a GPU lowering already")
        return lower

    return register


class PassHead(Record):
    """What comes before each record in a workspace's `passes`."""

    kernel: int
    blocks: int
    record_size: int


class Workspace:
    """What the chains of one schedule share: the parameters, scratch memory, and the passes that await a launch."""

    def __init__(self, movable: Sequence[Extent] = (), words: memoryview | None = None) -> None:
        self.words, self.movable = words or memoryview(bytearray(8 * WORKSPACE_WORDS)).cast("q"), movable
        self.parameters, self.passes = Buffer(self.words[:PASSES], TABLE_ALIGNMENT), Buffer(self.words[PASSES:], 8)
        self.clear()

    def clear(self) -> None:
        self.parameters.words[SIZE] = self.passes.words[SIZE] = self.scratch_size = 0
        self.parameters.offsets.clear()
        self.parameters.append(bytes(TABLE_ALIGNMENT))  # offset 0 stands for no table, and has zeros to read
        self.raised: Any = None
        """A byte on the GPU that kernels set if a user's function raises, or None if no chain has one that can."""

    @property
    def scratch_size(self) -> int:
        return self.words[SCRATCH_SIZE]

    @scratch_size.setter
    def scratch_size(self, size: int) -> None:
        self.words[SCRATCH_SIZE] = size

    def uploaded(self, device: int) -> Any:
        """The parameters, as a tensor on that GPU."""
        return handover.uploaded_bytes(device, self.parameters.array())

    def scratch(self, size: int) -> int:
        """The address of that much new scratch memory."""
        start = self.scratch_size
        self.scratch_size = start + (size + _SCRATCH_ALIGNMENT - 1 & -_SCRATCH_ALIGNMENT)
        return IN_SCRATCH + start

    def place(self, view: View, images: int, height: int, width: int) -> Extent | None:
        """Gives the extent of a view of device memory. If that memory is movable, its address is marked to say so."""
        extent = extent_of(view, images, height, width)
        for index, (low, high) in enumerate(self.movable):
            if low <= extent[0] and extent[1] <= high:
                view.origin += MOVABLE + (index << BASE_SHIFT)
                break
        return extent


class Work:
    """The passes that make one result, which run one after another, and the device memory that they read."""

    __slots__ = ("count", "device", "first", "reads", "space", "spare")

    def __init__(self, space: Workspace, device: int | None) -> None:
        self.space, self.device = space, device
        self.first, self.count = space.passes.append(), 0
        """The offset of its first pass in the workspace, and how many lie there."""
        self.reads: list[Any] = []
        self.spare = 0, 0
        """The address and the size of scratch memory that no later pass reads."""

    def add_pass(self, kernel: int, blocks: int, size: int, *record: Any) -> None:
        """`kernel` is a kernel's number. The record, of that size, may be in parts."""
        self.space.passes.append(PassHead.pack(False, kernel, blocks, size), *record)
        self.count += 1

    def spare_scratch(self, size: int) -> int:
        """The address of the spare scratch memory, which is replaced first if it is smaller than that."""
        address, held = self.spare
        too_small = held < size
        self.spare = either(too_small, self.space.scratch(size * too_small), address), larger(held, size)
        return self.spare[0]

    def error_flag(self) -> int:
        """The address of the workspace's `raised`."""
        if self.space.raised is None:
            self.space.raised = handover.block_on(self.device, 1).zero_()
        return int(self.space.raised.data_ptr())

    def reading(self, memory: Memory, region: Region) -> View:
        """A view of that region. Memory on the host is copied into the parameters."""
        (top, left, height, width), view = region, view_of(memory)
        view.origin += top * memory.row_stride + left * memory.pixel_stride
        if memory.device is None:
            if memory.row_table:
                raise ValueError("a PIL image must be uploaded before the GPU can read it")
            low, high = extent_of(view, math.prod(memory.batch), height, width)
            view.origin += IN_PARAMETERS + self.space.parameters.append(HostBytes(low, high - low)) - low
        elif memory.device != self.device:
            raise ValueError(f"all inputs must be on one GPU, got cuda:{memory.device} and cuda:{self.device}")
        else:
            self.reads.append(self.space.place(view, math.prod(memory.batch), height, width))
        return view


@cached_when_plain
def tile_shift_for(height: int, width: int) -> Any:
    """The `tile_shift` of the widest tiles that leave hardly more threads idle than the best do."""
    blocks = [blocks_of(1, 1, height, width, shift) for shift in range(THREADS.bit_length())]
    enough, widest = 9 * functools.reduce(smaller, blocks), 0
    for shift, count in enumerate(blocks):
        widest = either(8 * count <= enough, shift, widest)
    return widest


def tile_shift_of(view: View, height: int, width: int) -> Any:
    return either(view.is_turned() & (height > 1), SQUARE_TILES, tile_shift_for(height, width))


class Chain:
    """The open pass of a chain, which makes the needed region of the primitives lowered so far."""

    __slots__ = (
        *("binding", "buffer", "channels", "core", "core_fields", "dtype", "fuses", "has_steps", "height", "images"),
        *(
            "mirrored",
            "only_converts",
            "parameters",
            "shortcut",
            "steps",
            "upside_down",
            "view",
            "wide",
            "width",
            "work",
        ),
    )

    def __init__(self, work: Work, view: View, pixels: Pixels, region: Region) -> None:
        self.work, self.parameters, self.images = work, work.space.parameters, math.prod(pixels.batch)
        self.dtype: DType = pixels.dtype
        self.channels, self.height, self.width = pixels.channels, region[2], region[3]
        self._open(view, (0, 0))

    def _open(self, view: View, buffer: tuple[int, int]) -> None:
        self.view, self.buffer, self.wide = view, buffer, view.itemsize == 8
        """`buffer` is the address and the size of the scratch memory that the view is of, if any."""
        self.core, self.fuses = 0, True
        """The number of the kernel that filters or warps (0 for none), and whether steps can follow in its pass."""
        self.core_fields: Any = b""
        self.steps: list[Any] = []
        self.binding, self.has_steps, self.only_converts = ANYWHERE, False, True
        """What the steps depend on, whether there are any, and whether the pass at most changes dtype and scale."""
        self.shortcut: Callable[[View], bool] | None = None
        """Adds a quicker pass in this one's place if the target allows, and says so. The next primitive clears it."""
        self.mirrored = self.upside_down = False
        """Flips that cannot go into the view, and go into the write."""

    def lower(self, primitives: Sequence[tuple[Pixels, Region]]) -> None:
        """Add each primitive, for the region that is needed of it. They are given from the last to the first."""
        for pixels, region in reversed(primitives):
            self.shortcut = None
            GPU_LOWERINGS[type(pixels)].lower(pixels, region, self)
            self.dtype, self.channels, self.height, self.width = pixels.dtype, pixels.channels, region[2], region[3]

    def add_pass(self, kernel: Kernel, blocks: int, record: type[Record], *fields: Any) -> None:
        self.work.add_pass(kernel.number, blocks, record.size, record.pack(_takes_doubles(kernel), *fields))

    def write_to(self, target: View) -> None:
        if self.shortcut and self.shortcut(target):
            return
        target.flip(ROWS, self.height, self.upside_down)
        source, shape, own_fields = self.view, (self.channels, self.height, self.width), self.core_fields
        if not self.wide and self.only_converts and (planes := as_planes(source, target, self.width)):
            kernel, (source, target, count, width) = move_and_convert[0].number, planes
            source.channels = target.channels = self.height
            turns = smaller(self.images * count * self.height * width // _SAMPLES_AT_ONCE + 1, _MOST_TURNS)
            turns = smaller(turns, larger(self.height * width // (16 * THREADS), 1))  # a plane must still fill a block
            shape = 4 * count, -(-self.height // (4 * turns)), width
            own_fields = Convert.pack(False, 0 if count == self.channels else self.channels, start=Pass.size)
            shift = tile_shift_for(*shape[1:])
        else:
            kernel = either(self.core, self.core, pointwise[self.wide].number)
            shift = either(self.core, SQUARE_TILES, tile_shift_of(source, self.height, self.width))
        parameters, blocks = self.parameters, blocks_of(self.images, *shape, shift)
        views = source.fields(parameters) + target.fields(parameters)
        start = Pass.pack(False, *shape, shift, self.mirrored, parameters.add(*self.steps, _END), *views)
        self.work.add_pass(kernel, blocks, Pass.size + size_of(own_fields), start, own_fields)

    def close(self) -> None:
        """Write the open pass to scratch memory, in planes whose rows are aligned, and open one that reads it."""
        size, work = self.dtype.itemsize, self.work
        row = (self.width + 3 & -4) * size
        axes = [self.channels * self.height * row, self.height * row, row, size]
        address = work.spare_scratch(self.images * axes[0])
        self.write_to(View(address, size, self.channels, axes.copy()))
        buffer, work.spare = work.spare, self.buffer
        self._open(View(address, size, self.channels, axes), buffer)

    def movable_view(self, binding: int) -> View:
        """The view, for the caller to move samples in. Ends the pass first if a step depends on more than `binding`."""
        if (self.core != 0) | (self.binding > binding):
            self.close()
        return self.view

    def in_memory(self) -> View:
        """A view of the pixels themselves, with strides."""
        if not self.view.has_strides() or self.core | self.has_steps:
            self.close()
        return self.view

    def set_core(self, kernel: Kernel, record: type[Record], *fields: Any, fuses: bool = True) -> None:
        """Begin a pass of a kernel that filters or warps. `fields` are those that its record adds to a `Pass`."""
        self.in_memory()
        self.core, self.fuses, self.only_converts = kernel.number, fuses and kernel.variant.fuses, False
        self.core_fields = record.pack(_takes_doubles(kernel), *fields, start=Pass.size)

    def flip(self, y_step: int, x_step: int) -> None:
        """Flip the write if the pass depends on where samples lie, and else the view."""
        written = (self.core != 0) | (self.binding == BY_PLACE)
        if y_step < 0:
            self.upside_down ^= written
            self.view.flip(ROWS, self.height, written ^ True)
        if x_step < 0:
            self.mirrored ^= written
            self.view.flip(COLUMNS, self.width, written ^ True)

    def begin_steps(self, binding: int, result: DType | None = None) -> None:
        """Make sure that the open pass can take steps from the present dtype to `result`."""
        wide = self.dtype.itemsize == 8 or (result is not None and result.itemsize == 8)
        if self.core | self.has_steps if wide != self.wide else not self.fuses:
            self.close()
        self.wide, self.binding = wide, larger(self.binding, binding)

    def add_step(self, record: type[steps.Step], kind: int, *fields: Any) -> None:
        self.steps.append(record.pack(self.wide, kind, record.size, *fields))
        self.has_steps, self.only_converts = True, kind < steps.BITS and self.only_converts

    def rectangle(self, top: int, left: int, height: int, width: int) -> Region:
        """Where steps see a part of the region. They run before the flips of the write."""
        top = either(self.upside_down, self.height - top - height, top)
        return top, either(self.mirrored, self.width - left - width, left), height, width

    def operand(self, view: View, height: int, width: int) -> tuple[int, ...]:
        """The fields of the view of a step's second input, flipped to match."""
        view.flip(ROWS, height, self.upside_down)
        view.flip(COLUMNS, width, self.mirrored)
        return view.fields(self.parameters)


def _takes_doubles(kernel: Kernel) -> bool:
    return bool(kernel.variant.position.__name__ == "float64")


def needed(pixels: Pixels, region: Region) -> tuple[list[tuple[Pixels, Region]], Any, Region]:
    """The primitives from `pixels` back, each with the region that is needed of it. Then what they read, and where."""
    primitives = []
    while type(pixels) in GPU_LOWERINGS and (region[2] != 0) & (region[3] != 0):
        primitives.append((pixels, region))
        reads = GPU_LOWERINGS[type(pixels)].reads
        pixels, region = pixels.source, reads(pixels, region) if reads else region
    return primitives, pixels, region


def lowered(work: Work, pixels: Pixels, region: Region) -> Chain:
    """A chain whose open pass makes that region of `pixels`."""
    primitives, source, region = needed(pixels, region)
    if region[2] and region[3]:
        view = work.reading(source, region)
    else:  # an empty image that is padded: what is read is never used
        view = View(IN_PARAMETERS, source.dtype.itemsize, source.channels, [0, 0, 0, 0])
    chain = Chain(work, view, source, region)
    chain.lower(primitives)
    return chain
