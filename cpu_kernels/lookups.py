"""Looking a line up in a table that is too large for registers."""

from .target import LANES
from .toolchain.compiler import inline
from .toolchain.operations import Value, operation
from .toolchain.pointers import Pointer, load, store
from .toolchain.vectors import smallest_lane


@operation
def _look_up_each(table: Value, indices: Value, out: Value) -> None:
    for lane in range(LANES):
        store(out, lane, load(table, smallest_lane(load(indices, lane, 1)), 1))


@inline
def look_up_line(table: Pointer, indices: Pointer, out: Pointer, width: int) -> None:
    """Whole vectors of indices, which `out` may overwrite. Storing each entry is quicker than building a vector."""
    for x in range(0, width, LANES):
        _look_up_each(table, indices + x, out + x)
