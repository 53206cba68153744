"""What filters over a pixel's neighbours share: a ring that holds every source row that one strip of results reads."""

from typing import Any

import numpy as np

from .resample import slot_of
from .stage import STRIP, Stage, allocate, out_of_memory, source_of
from .toolchain.compiler import inline
from .toolchain.pointers import pointer
from .toolchain.records import STATE, Int64s


class Stencil(Stage):
    """Pixel (y, x) is centred on the source's pixel (top + y, left + x)."""

    top: int
    left: int
    ring: int = STATE
    slot_size: int = STATE
    slots: int = STATE
    held: Int64s = STATE


@inline
def prepare_ring(self: Any, radius: int, row_size: int) -> bool:
    slots, rows = 1, min(2 * (radius + STRIP) - 1, source_of(self).height)
    while slots * STRIP < rows:
        slots *= 2
    self.slots, self.slot_size = slots, STRIP * row_size
    self.ring = allocate(self.job, slots * (self.slot_size + 8))
    self.held = pointer(self.ring + slots * self.slot_size, np.int64)
    return not out_of_memory(self)


@inline
def ring_row(self: Any, row: int) -> int:
    return int(slot_of(self, row // STRIP) + row % STRIP * (self.slot_size // STRIP))
