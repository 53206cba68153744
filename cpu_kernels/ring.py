"""A ring of rows that a filter has prepared.

It is filled a strip at a time, and a slot remembers which strip it holds, so rows may be asked for in any order.
"""

from typing import Any

import numpy as np

from .stage import STRIP, Stage, allocate, image_name, out_of_memory, pull, source_of
from .toolchain.compiler import inline
from .toolchain.pointers import Pointer, pointer
from .toolchain.records import STATE, Int64s


class Ringed(Stage):
    ring: int = STATE
    slot_size: int = STATE
    slots: int = STATE
    held: Int64s = STATE


@inline
def allocate_ring(self: Any, slots: int, slot_size: int) -> bool:
    """`slots` is a power of two."""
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
    name, slot = (image_name(self) << 30) + strip + 1, strip & (self.slots - 1)
    missing = self.held[slot] != name
    self.held[slot] = name
    return bool(missing)


@inline
def pull_strip(self: Any, strip: int, dtype: Any) -> Pointer:
    """Rows past the source's end hold leftovers, and get no weight."""
    return pull(self, STRIP * strip, min(STRIP, source_of(self).height - STRIP * strip), dtype)
