"""Routes: chains of windows, resizes and pointwise steps that are lowered once, with their geometry left open.

A photo's pixels push the interpreter out of the processor's caches, so describing and lowering a pipeline on each call
takes as long as its kernel. Along a route, one small kernel draws and fills in the geometry instead.
"""

import copy
import ctypes
import functools
import os
import struct
import threading
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import torch

from ..core.arithmetic.borders import CONSTANT
from ..core.containers import open_array
from ..core.pixels import Constants, Memory, Pixels
from ..cpu_kernels import route, stage
from ..cpu_kernels.generator import STATE_SIZE
from ..cpu_kernels.route import PAD, POINTWISE, RANDOM_BOX, RANDOM_CROP, Move
from ..cpu_kernels.strided import Transfer
from .evaluation import FEW_STAGES, room_for
from .files.encoded import Encoded
from .primitive import LOWERINGS, Primitive, Stages
from .resampling import Resample
from .tagged import TaggedArray, fill_constants
from .threads import SAMPLES_PER_THREAD
from .transfers import lower_read, strides_of, writer
from .windows import Window

_HEAD = route.Route.packing
_HEAD_SIZE = _HEAD.size
_WORDS_USED = struct.Struct("=40xq").unpack_from
_READ_END = _HEAD_SIZE + Transfer.packing.size
_read_place = struct.Struct(f"={_HEAD_SIZE + Transfer.fields['height'].offset}xqq40xq").unpack_from
"""The height, width and origin in the first of the drawn stages."""
_FILE_ROW = 1 << 32
"""A file has no addresses yet. With this row stride from 0, the origin that is drawn spells a row and a column."""
Fields = tuple[int, ...]
Source = Memory | Encoded


def source_fields(source: Source) -> Fields | None:
    """An image as the kernel takes it, or None if it does not."""
    if isinstance(source, Encoded):
        return None if source.file.draft else (source.height, source.width, 0, 0, 0, 0, _FILE_ROW, 1, 0)
    usable = source.channels and source.height and source.width and source.pixel_stride >= 0 and not source.batch
    return (source.height, source.width, *strides_of(source)) if usable and source.device is None else None


def gpu_fields(source: Memory) -> Fields | None:
    """The same for an image on a GPU. What is drawn for it is only ever scheduled there."""
    strides = source.channel_stride, source.row_stride, source.pixel_stride
    usable = source.channels and source.height and source.width
    return (source.height, source.width, source.origin, 0, 0, *strides, 0) if usable else None


def with_file_decoded(drawn: bytes, source: Encoded) -> bytes:
    """Stages that were drawn for a file can run only after this, and while `source` holds its pixels."""
    height, width, origin = _read_place(drawn)
    read: Stages = []
    lower_read(*source.holding((*divmod(origin, _FILE_ROW), height, width)), read)
    return b"".join([drawn[:_HEAD_SIZE], *reversed(read), drawn[_READ_END:]])


@functools.cache
def kernel() -> Any:
    """Keeps the GIL, as it is over in well under a microsecond."""
    return ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.c_char_p)(route.follow_route.address())


class _Words(dict[int, torch.Tensor]):
    """Filling one of these takes that many words from a generator."""

    def __missing__(self, count: int) -> torch.Tensor:
        with torch.inference_mode(False):
            words = torch.empty(count, dtype=torch.int32, device="cpu")
        return self.setdefault(count, words) if count < 64 else words


class _Advancing:
    """Threads take turns from reading a generator's state to advancing it, or they would draw the same numbers."""

    def __init__(self) -> None:
        self.lock, self.words = threading.Lock(), _Words()


_advancing = _Advancing()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_advancing.__init__)  # type: ignore[misc]


class _Ending(NamedTuple):
    """What depends on the result's size, which is usually the same on every call."""

    size: tuple[int, ...]
    allocate: Callable[[], tuple[Any, int, int]]
    finish: Callable[..., bytes]


class Route:
    def __init__(self, source: Memory, result: TaggedArray, moves_of: dict[Pixels, list[tuple[float, ...]]]) -> None:
        self.pixels, self.container = result.pixels, result.container  # the chain holds the stages' constants
        self.inherits = result.container is source.container and source.container.mode is not None
        """Whether the result is a PIL image with the palette and info of its input."""
        self.may_be_a_view = False
        """Whether the ordinary way may need no kernel at all."""
        self.ending = self.ending_for(2, 2)
        node = writer(result.pixels, room_for(result.pixels, result.container))[2]
        stages: Stages = []
        groups = []
        while isinstance(node, Primitive):
            LOWERINGS[type(node)](node, (0, 0, 1, 1), stages)
            groups.append(moves_of.get(node, [(POINTWISE,)]))
            node = node.source
        lower_read(source, (0, 0, 1, 1), stages)
        self.stages, moves = stages.pop(), []
        for packed, group in zip(reversed(stages), reversed(groups), strict=True):
            moves += [(kind, len(self.stages), *values, *[0] * (6 - len(values))) for kind, *values in group]
            self.stages += packed
        self.moves = Constants(np.frombuffer(b"".join(Move.packing.pack(*move) for move in moves), np.uint8))
        self.draws = any(kind >= RANDOM_BOX and kind != route.CENTER_CROP for kind, *_ in moves)
        self.pack_head = functools.partial(_HEAD.pack, self.moves.address, len(moves))

    def result(self, height: int, width: int) -> TaggedArray:
        """What a result of that size is like."""
        return TaggedArray(Window(self.pixels, 0, 0, height, width), self.container)

    def finisher(self, out: Memory) -> Callable[..., bytes]:
        """Makes a program of drawn stages. It writes where `out` is, or with the same strides at another place."""
        pack, fields, _ = writer(self.pixels, out)
        pack, (origin, _, _, *strides) = functools.partial(pack, out.channels, out.height, out.width), strides_of(out)
        rest = 0, *strides, *fields
        return lambda drawn, offset, rows=0: stage.program([drawn[_HEAD_SIZE:], pack(origin + offset, rows, *rest)])

    def programs(self, drawn: list[bytes], out: Memory, offsets: np.ndarray) -> np.ndarray:
        """As `finisher` for many at once: a row of words for each, which writes at its offset in `out`."""
        words = np.tile(np.frombuffer(self.finisher(out)(drawn[0], 0), np.int64), (len(drawn), 1))
        stages = np.frombuffer(b"".join(drawn), np.int64).reshape(len(drawn), -1)[:, _HEAD_SIZE // 8 :]
        write = stage.Job.packing.size // 8 + stages.shape[1]
        words[:, write - stages.shape[1] : write] = stages
        words[:, write + stage.Stage.packing.size // 8] += offsets  # a write's own fields begin with its origin
        return words

    def ending_for(self, height: int, width: int) -> _Ending:
        out = room_for(self.result(height, width).pixels, self.container)
        allocate, out.origin = self.container.allocator(out), 0
        return _Ending((height, width), allocate, self.finisher(out))

    size_of = staticmethod(struct.Struct("=qq").unpack_from)
    """The height and width of the result of drawn stages."""

    def draw_each(self, sources: Iterable[Fields | None], generator: torch.Generator) -> list[bytes]:
        """The stages for each source in turn, up to the first that must take the ordinary way."""
        drawn, used, follow, head, stages = [], 0, kernel(), self.pack_head, self.stages
        with _advancing.lock:
            state = generator.get_state() if self.draws else None
            address = 0 if state is None else state.data_ptr()
            for fields in sources:
                # A new object, so the kernel may write to it.
                if fields is None or not follow(packed := head(address, *fields) + stages):
                    break
                used += _WORDS_USED(packed)[0]
                drawn.append(packed)
            if used:
                _advancing.words[used].random_(generator=generator)
        return drawn

    def run(self, source: Source, generator: torch.Generator) -> Any:
        """The caller's result, or None, with nothing drawn, if this image must take the ordinary way."""
        if self.may_be_a_view or source.channels * source.height * source.width >= 2 * SAMPLES_PER_THREAD:
            return None
        for drawn in self.draw_each((source_fields(source),), generator):
            ending, size = self.ending, self.size_of(drawn)
            if size != ending.size:
                ending = self.ending = self.ending_for(*size)
            if type(source) is Encoded:
                drawn = with_file_decoded(drawn, source)
            result, origin, row_table = ending.allocate()
            stage.run(ending.finish(drawn, origin, row_table), 0, size[0])
            return source.container.finished(result) if self.inherits else result
        return None


class RouteBuilder:
    """Follows one image through a pipeline's steps. The sizes along the way mean nothing."""

    def __init__(self, source: Source) -> None:
        if isinstance(source, Encoded):
            source = Memory(source.container, None, source.dtype, 0, (source.channels, 2, 2), (0, 0, 0))
        self.source = copy.copy(source)
        self.source.value = self.source.owner = None  # a route outlives the image that it was made from
        self.source.device = None
        self.source.pixel_stride = abs(source.pixel_stride)
        self.source.container = source.container.without_metadata()
        self.image = TaggedArray(self.source, self.source.container)
        self.moves_of: dict[Pixels, list[tuple[float, ...]]] = {}
        self.pad((0, 0, 0, 0))

    def _add(self, pixels: Pixels, *move: float) -> None:
        self.image, self.moves_of[pixels] = TaggedArray(pixels, self.image.container), [move]

    def pad(self, amounts: tuple[int, int, int, int], border: int = CONSTANT, fill: tuple[float, ...] = (0,)) -> None:
        pixels = self.image.pixels
        constants = fill_constants(fill, pixels.dtype, pixels.channels, self.image.container.mode)
        self._add(Window(pixels, 0, 0, 2, 2, 1, 1, border, constants), PAD, *amounts)

    def narrow(self, *move: float) -> None:
        """A crop or a flip, which joins the window before it."""
        if type(self.image.pixels) is not Window:
            self.pad((0, 0, 0, 0))
        self.moves_of[self.image.pixels].append(move)

    def resize(self, resized: TaggedArray, *move: float) -> None:
        """`resized` is the image at some other size, which shows what a resize of it consists of."""
        if type(resized.pixels) is not Resample or resized.pixels.source is not self.image.pixels:
            raise NotImplementedError("this resize is more than one filter")
        self._add(resized.pixels, *move)

    def only_moves(self) -> bool:
        """Whether the image may still be the caller's own pixels, or a view of them."""
        pixels, container = self.image.pixels, self.image.container
        while pixels in self.moves_of:
            pixels = pixels.source
        return pixels is self.source and type(container) is type(self.source.container)

    def route(self) -> Route:
        if self.image.container.mode and not self.image.container.in_place():  # type: ignore[attr-defined]
            raise NotImplementedError("the result must be copied into its PIL image")
        built = Route(self.source, self.image, self.moves_of)
        if len(self.moves_of) > FEW_STAGES or (built.draws and not _follows_torch(self.source.dtype.bits)):
            raise NotImplementedError("this pipeline is too long, or torch's generator is not the one that we know")
        built.may_be_a_view = self.only_moves() and len(self.moves_of) == 1
        return built


@functools.cache
def _follows_torch(bits: str) -> bool:
    """Whether the kernel reads this version of torch's generator rightly. The kernels for `bits` are loaded already."""
    ours, theirs = torch.Generator().manual_seed(1), torch.Generator().manual_seed(1)
    if ours.get_state().numel() != STATE_SIZE:
        return False
    ramp = open_array(np.arange(101, dtype=bits.removeprefix("u"))[None], None)
    builder = RouteBuilder(ramp)
    builder.narrow(RANDOM_CROP, 1, 1)
    probe = Route(builder.source, builder.image, builder.moves_of)
    expected = torch.randint(101, (4,), generator=theirs, device="cpu").tolist()
    return [probe.run(ramp, ours).item() for _ in expected] == expected
