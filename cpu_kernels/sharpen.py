"""The stage that moves each pixel towards, or away from, a smoothed one. Those at the image's edge are only clamped."""

from typing import Annotated, Any

from ..core.arithmetic.mixing import clamped, sharpened
from .reals import as_items
from .ring import claim_slot, pull_strip, slot_of
from .stage import STRIP, allocate, out_of_memory, source_of, stage
from .stencil import Stencil, prepare_ring, ring_row
from .target import REGISTER
from .toolchain.compiler import inline
from .toolchain.pointers import Pointer, copy, load, pointer, store
from .toolchain.records import STATE, STATIC
from .toolchain.vectors import Vector, convert


class Sharpen(Stencil):
    item: Any = STATIC
    total: Any = STATIC
    """A dtype that holds the sum of 13 samples."""
    real: Any = STATIC
    whole: int = STATIC
    """Whether the samples are integers, whatever their dtype here."""
    colours: int
    smoothing: float
    white: float
    columns: Annotated[Any, "total"] = STATE
    """For the line being made: each source sample plus those above and below it."""


@inline
def summand(self: Sharpen, line: Pointer, x: int) -> Vector:
    return convert(load(line, x, REGISTER), self.total)


@inline
def sharpen_line(self: Sharpen, above: Pointer, line: Pointer, below: Pointer, out: Pointer) -> None:
    columns, left, width, smoothing, white = self.columns, self.left, self.width, self.smoothing, self.white
    source_width = source_of(self).width
    for x in range(0, source_width, REGISTER):
        store(columns, x, summand(self, above, x) + summand(self, line, x) + summand(self, below, x))
    for x in range(left, left + width, REGISTER):
        square = load(columns, x - 1, REGISTER) + load(columns, x, REGISTER) + load(columns, x + 1, REGISTER)
        total, value = convert(square + 4 * summand(self, line, x), self.real), load(line, x, REGISTER)
        result = sharpened(convert(value, self.real), total, smoothing, self.whole)
        store(out, x - left, as_items(clamped(result, 0, white), self.item))
    if left == 0:
        store(out, 0, clamped(load(line, 0, 1), 0, white))
    if left + width == source_width:
        store(out, width - 1, clamped(load(line, source_width - 1, 1), 0, white))


@stage
def sharpen(self: Sharpen, y: int, count: int) -> int:
    source, top = source_of(self), self.top + y
    row_size = self.channels * source.pitch
    if not self.prepared:
        self.columns = pointer(allocate(self.job, 8 * source.pitch + 128) + 64, self.total)
        self.prepared = prepare_ring(self, 1, row_size * self.itemsize)
    if out_of_memory(self):
        return self.strip
    for strip in range(max(top - 1, 0) // STRIP, min(top + count, source.height - 1) // STRIP + 1):
        if claim_slot(self, strip):
            copy(pointer(slot_of(self, strip), self.item), pull_strip(self, strip, self.item), STRIP * row_size)
    for row in range(top, top + count):
        for c in range(self.channels):
            line = pointer(ring_row(self, row), self.item) + c * source.pitch
            out = pointer(self.strip, self.item) + ((row - top) * self.channels + c) * self.pitch
            if c < self.colours and 0 < row < source.height - 1:
                above, below = pointer(ring_row(self, row - 1), self.item), pointer(ring_row(self, row + 1), self.item)
                sharpen_line(self, above + c * source.pitch, line, below + c * source.pitch, out)
                continue
            for x in range(0, self.width, REGISTER):
                store(out, x, clamped(load(line, self.left + x, REGISTER), 0, self.white))
    return self.strip
