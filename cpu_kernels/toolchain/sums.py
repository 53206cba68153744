"""Sums between the 32-bit lanes of registers. Moves within 16 bytes are the quickest that x86 has."""

from .operations import Value, operation
from .vectors import add, shuffle


@operation
def add_halves(first: Value, second: Value, run: int) -> Value:
    """In each 16 bytes of both, the lower half plus the upper. The sums take turns, `run` lanes at a time."""
    lower = [i - i % 4 + (i % 4 // 2 if run == 1 else i % 2) + i // run % 2 * first.lanes for i in range(first.lanes)]
    return add(shuffle(first, lower, second), shuffle(first, (i + 2 for i in lower), second))


@operation
def add_neighbours_by_sixteen(register: Value) -> Value:
    """The first 16 bytes plus the second, then the third plus the fourth. The rest is unspecified."""
    even = [i + i // 4 * 4 for i in range(register.lanes)]
    return add(shuffle(register, even), shuffle(register, (i + 4 for i in even)))
