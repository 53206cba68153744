"""What the separable filters share: taps for both axes, and a ring of rows that are already filtered across.

Width goes first, as in torch, which matters where the rows between the passes are rounded. The ring is filled a strip
at a time, and a slot remembers which strip it holds, so rows may be asked for in any order.
"""

from typing import Any

import numpy as np

from .stage import STRIP, Stage, allocate, job_at, out_of_memory, pull, source_of
from .taps import Axis
from .toolchain.compiler import inline
from .toolchain.pointers import Pointer, call_address, pointer
from .toolchain.records import STATE, Int64s

_RING_BUDGET = 1 << 20  # bytes; a taller filter filters rows again rather than hold them


class Separable(Stage):
    compute_taps: int
    rows: Axis
    columns: Axis
    ring: int = STATE
    slot_size: int = STATE
    slots: int = STATE
    held: Int64s = STATE


@inline
def prepare_ring(self: Any, slot_size: int) -> bool:
    call_address(self.compute_taps, self.rows, self.job, 0)
    call_address(self.compute_taps, self.columns, self.job, 0)
    slots = 2
    while (slots - 1) * STRIP + 1 < self.rows.taps and (slots < 8 or slots * slot_size < _RING_BUDGET):
        slots *= 2
    self.slots, self.slot_size = slots, slot_size
    self.ring = allocate(self.job, slots * (slot_size + 8))
    self.held = pointer(self.ring + slots * slot_size, np.int64)
    return not out_of_memory(self)


@inline
def slot_of(self: Any, strip: int) -> int:
    return int(self.ring + (strip & (self.slots - 1)) * self.slot_size)


@inline
def claim_slot(self: Any, strip: int) -> bool:
    """Mark the slot of `strip` as holding it. True if the caller has yet to fill it."""
    name, slot = (job_at(self.job).image << 30) + strip + 1, strip & (self.slots - 1)
    missing = self.held[slot] != name
    self.held[slot] = name
    return bool(missing)


@inline
def pull_strip(self: Any, strip: int, dtype: Any) -> Pointer:
    """Rows past the source's end hold leftovers, and get no weight."""
    return pull(self, STRIP * strip, min(STRIP, source_of(self).height - STRIP * strip), dtype)
