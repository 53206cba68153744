"""What the resizes of bytes and of floats share: the taps of both axes."""

from typing import Any

from .ring import Ringed
from .taps import Axis
from .toolchain.compiler import inline
from .toolchain.pointers import call_address


class Separable(Ringed):
    compute_taps: int
    """The address of that kernel."""
    rows: Axis
    columns: Axis


@inline
def prepare_taps(self: Any) -> None:
    call_address(self.compute_taps, self.rows, self.job, 0)
    call_address(self.compute_taps, self.columns, self.job, 0)
