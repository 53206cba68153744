"""Stages that do arithmetic between two inputs. A second input that is one pixel wide stands for a whole row."""

from typing import Any

from ..core.arithmetic.elementwise import combined, whole_quotient
from .combine import Combine, pull_first
from .stage import in_place_stage, pull, source_of
from .toolchain.compiler import inline
from .toolchain.pointers import Pointer, address_of, load, store
from .toolchain.records import STATIC
from .toolchain.vectors import Vector, splat


class Elementwise(Combine):
    lanes: int = STATIC
    operation: int
    swapped: int
    """Whether the second input is the left operand."""


@inline
def operands(self: Any, first: Pointer, second: Pointer, x: int, repeats: bool) -> tuple[Vector, Vector]:
    own = load(first, x, self.lanes)
    other = splat(second[0], self.item, self.lanes) if repeats else load(second, x, self.lanes)
    return (other, own) if self.swapped else (own, other)


@in_place_stage
def combine_samples(self: Elementwise, y: int, count: int) -> int:
    rows, others, operation = pull_first(self, y, count), pull(self, y, count, self.item), self.operation
    repeats, other_pitch = source_of(self).width == 1, source_of(self).pitch
    for line in range(count * self.channels):
        first, second = rows + line * self.pitch, others + line * other_pitch
        for x in range(0, self.width, self.lanes):
            left, right = operands(self, first, second, x, repeats)
            store(first, x, combined(operation, left, right))
    return address_of(rows)


@in_place_stage
def divide_floats(self: Elementwise, y: int, count: int) -> int:
    rows, others = pull_first(self, y, count), pull(self, y, count, self.item)
    repeats, other_pitch = source_of(self).width == 1, source_of(self).pitch
    for line in range(count * self.channels):
        first, second = rows + line * self.pitch, others + line * other_pitch
        for x in range(0, self.width, self.lanes):
            left, right = operands(self, first, second, x, repeats)
            store(first, x, left / right)
    return address_of(rows)


@in_place_stage
def divide_integers(self: Elementwise, y: int, count: int) -> int:
    """One at a time, as no instruction set divides vectors of integers."""
    rows, others = pull_first(self, y, count), pull(self, y, count, self.item)
    step, other_pitch, swapped = int(source_of(self).width > 1), source_of(self).pitch, self.swapped
    for line in range(count * self.channels):
        first, second = rows + line * self.pitch, others + line * other_pitch
        for x in range(self.width):
            own, other = first[x], second[x * step]
            first[x] = whole_quotient(other if swapped else own, own if swapped else other)
    return address_of(rows)
