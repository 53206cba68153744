"""The stage that runs a user's compiled function over each row."""

from typing import Any

from .stage import FUNCTION_RAISED, Stage, job_at, out_of_memory, pull, source_of, stage
from .toolchain.pointers import call_address, copy, pointer
from .toolchain.records import STATIC


class Call(Stage):
    item: Any = STATIC
    loop: int
    """The address of a `RowLoop`."""
    colours: int
    """If not 0, the loop takes one line, and serves this many channels; the others are passed on."""


@stage
def call_function(self: Call, y: int, count: int) -> int:
    rows, pitch = pull(self, y, count, self.item), self.pitch
    for r in range(0 if out_of_memory(self) else count):
        given = rows + r * source_of(self).channels * pitch
        lines = pointer(self.strip, self.item) + r * self.channels * pitch
        for c in range(self.channels if self.colours else 1):
            if c >= self.colours > 0:
                copy(lines + c * pitch, given + c * pitch, self.width)
            elif call_address(self.loop, given + c * pitch, lines + c * pitch, pitch, self.width):
                job_at(self.job).out_of_memory = FUNCTION_RAISED
                return self.strip
    return self.strip
