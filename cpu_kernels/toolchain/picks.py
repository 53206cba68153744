"""Picking bytes from several registers into one."""

import functools
from collections.abc import Sequence

from numba import types

from ..target import INSTRUCTION_SET
from .instructions import rearranged, rearranged_by_sixteen
from .operations import Value
from .vectors import bit_or, less, view, where


def picked_from_each(registers: Sequence[Value], picks: Sequence[Value]) -> Value:
    """Each byte comes from its own window of the register whose pick for it is not `NO_BYTE`."""
    if INSTRUCTION_SET == "avx2":  # there, NO_BYTE gives 0, and a blend is slow
        return functools.reduce(bit_or, map(rearranged_by_sixteen, registers, picks))
    made = rearranged(registers[0], picks[0])
    for register, own in zip(registers[1:], picks[1:], strict=True):
        made = where(less(view(own, types.int8), 0), made, rearranged(register, own))
    return made
