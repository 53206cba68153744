"""What the separable filters share: taps for both axes, and a ring of rows.

For levels, width goes first, as in torch, because the rows between the passes are rounded.
"""

from typing import Any

from .ring import Ringed, allocate_ring
from .stage import STRIP
from .taps import Axis
from .toolchain.compiler import inline
from .toolchain.pointers import call_address

_RING_BUDGET = 1 << 20  # bytes; a taller filter filters rows again rather than hold them


class Separable(Ringed):
    compute_taps: int
    rows: Axis
    columns: Axis


@inline
def prepare_ring(self: Any, slot_size: int) -> bool:
    call_address(self.compute_taps, self.rows, self.job, 0)
    call_address(self.compute_taps, self.columns, self.job, 0)
    slots = 2
    while (slots - 1) * STRIP + 1 < self.rows.taps and (slots < 8 or slots * slot_size < _RING_BUDGET):
        slots *= 2
    return allocate_ring(self, slots, slot_size)
