"""What filters over a pixel's neighbours share: a ring that holds every source row that one strip of results reads."""

from typing import Any

from .ring import Ringed, allocate_ring, slot_of
from .stage import STRIP, source_of
from .toolchain.compiler import inline


class Stencil(Ringed):
    """Pixel (y, x) is centred on the source's pixel (top + y, left + x)."""

    top: int
    left: int


@inline
def prepare_ring(self: Any, radius: int, row_size: int) -> bool:
    slots, rows = 1, min(2 * (radius + STRIP) - 1, source_of(self).height)
    while slots * STRIP < rows:
        slots *= 2
    return allocate_ring(self, slots, STRIP * row_size)


@inline
def ring_row(self: Any, row: int) -> int:
    return int(slot_of(self, row // STRIP) + row % STRIP * (self.slot_size // STRIP))
