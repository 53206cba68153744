"""The kernel that draws a pipeline's crops and flips and writes them into a program made beforehand.

It does for windows and resizes what the transforms and the lowering do in Python, with the same formulas. Anything
unusual, an error included, it declines, and the pipeline then runs the ordinary way from the same generator state.
"""

import numpy as np

from ..core.arithmetic.geometry import (
    Box,
    below,
    centred,
    random_box,
    resized_span,
    scaled_size,
    uniform,
    window_span,
)
from .generator import Draws
from .resample import Separable
from .stage import stage_at
from .strided import Strides, Transfer
from .toolchain.compiler import inline
from .toolchain.kernel import Kernel
from .toolchain.pointers import address_of, copy, pointer
from .toolchain.records import STATE, Record, record_at
from .window import Window

POINTWISE, PAD, RESIZE, SCALE, RANDOM_BOX, RANDOM_CROP, CENTER_CROP, FLIP_ACROSS, FLIP_DOWN = range(9)
"""The first four begin a stage. The others narrow or turn the window that a PAD began."""
_LARGEST_SIDE = 1 << 16


class Move(Record):
    kind: int
    stage: int
    """The offset of its stage in the program."""
    a: float
    b: float
    c: float
    d: float
    e: float
    f: float


class Route(Record):
    """Followed by the stages to fill in, of which the first reads the source."""

    result_height: int = STATE
    result_width: int = STATE
    moves: int
    count: int
    draws: Draws
    height: int
    width: int
    source: Strides


move_at, window_at, separable_at, transfer_at = map(record_at, (Move, Window, Separable, Transfer))
_ROUTE_SIZE, _MOVE_SIZE, _STRIDES_SIZE = Route.packing.size, Move.packing.size, Strides.packing.size


@inline
def drawn_box(draws: Draws, move: Move, height: int, width: int) -> Box:
    if move.kind == RANDOM_BOX:
        return random_box(draws, height, width, (move.a, move.b), (move.c, move.d), (move.e, move.f))
    rows, columns = int(move.a), int(move.b)
    if move.kind == CENTER_CROP:
        return centred(height, rows), centred(width, columns), rows, columns
    top = below(draws, height - rows + 1) if rows < height else 0
    return top, below(draws, width - columns + 1) if columns < width else 0, rows, columns


@inline
def apply_move(draws: Draws, move: Move, place: int, height: int, width: int) -> tuple[int, int]:
    """Record the move in its stage, and give the size after it."""
    kind, window, resample = move.kind, window_at(place), separable_at(place)
    if kind == POINTWISE:
        return height, width
    if kind == PAD:
        window.height, window.width = height, width  # of its source, until the regions are known
        window.left, window.top, window.x_step, window.y_step = -int(move.a), -int(move.b), 1, 1
        return height + int(move.b + move.d), width + int(move.a + move.c)
    if kind <= SCALE:
        rows, columns = int(move.a), int(move.b)
        if kind == SCALE:
            rows, columns = scaled_size(height, width, rows, columns)
        resample.rows.source, resample.columns.source = height, width
        resample.rows.target, resample.columns.target = rows, columns
        return rows, columns
    if kind < FLIP_ACROSS:
        top, left, rows, columns = drawn_box(draws, move, height, width)
        window.top, window.left = window.top + window.y_step * top, window.left + window.x_step * left
        return (rows, columns) if rows <= height and columns <= width else (0, 0)
    if uniform(draws, 0.0, 1.0) < move.a:
        if kind == FLIP_ACROSS:
            window.left, window.x_step = window.left + window.x_step * (width - 1), -window.x_step
        else:
            window.top, window.y_step = window.top + window.y_step * (height - 1), -window.y_step
    return height, width


@inline
def narrow_window(window: Window, top: int, left: int, height: int, width: int) -> Box:
    top, left = window.top + window.y_step * top, window.left + window.x_step * left
    source_top, rows = window_span(top, window.y_step, height, window.height, window.border)
    source_left, columns = window_span(left, window.x_step, width, window.width, window.border)
    window.top, window.left = top - source_top, left - source_left
    if (window.top | window.left) == 0 and window.y_step + window.x_step == 2 and rows == height and columns == width:
        window.kernel = 0
    return source_top, source_left, rows, columns


@inline
def narrow_resample(resample: Separable, top: int, left: int, height: int, width: int) -> Box:
    down, across = resample.rows, resample.columns
    if down.source == down.target and across.source == across.target:
        resample.kernel = 0
        return top, left, height, width
    down.start, across.start = top, left
    down.skipped, rows = resized_span(down.source, down.target, top, height, down.radius)
    across.skipped, columns = resized_span(across.source, across.target, left, width, across.radius)
    return down.skipped, across.skipped, rows, columns


@Kernel
def follow_route(self: Route, _: int, __: int) -> int:
    """1 if the stages are filled in, 0 if the ordinary way must be taken."""
    stages, height, width = address_of(self) + _ROUTE_SIZE, self.height, self.width
    for i in range(self.count):
        move = move_at(self.moves + i * _MOVE_SIZE)
        height, width = apply_move(self.draws, move, stages + move.stage, height, width)
        if not (0 < height < _LARGEST_SIDE and 0 < width < _LARGEST_SIDE):
            return 0
    self.result_height, self.result_width, top, left = height, width, 0, 0
    for i in range(self.count - 1, -1, -1):
        move = move_at(self.moves + i * _MOVE_SIZE)
        if move.kind <= SCALE:
            place, made = stages + move.stage, (height, width)
            if move.kind == PAD:
                top, left, height, width = narrow_window(window_at(place), top, left, height, width)
            elif move.kind != POINTWISE:
                top, left, height, width = narrow_resample(separable_at(place), top, left, height, width)
            stage_at(place).height, stage_at(place).width = made
    read = transfer_at(stages)
    copy(pointer(read.memory, np.uint8), pointer(self.source, np.uint8), _STRIDES_SIZE)
    read.height, read.width = height, width
    read.memory.origin += top * self.source.row_stride + left * self.source.pixel_stride
    if self.source.row_table:
        read.memory.row_table += 8 * top
    return 1 - self.draws.unsure
