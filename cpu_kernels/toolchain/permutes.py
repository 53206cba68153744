"""Moves between the 32-bit lanes of a register, chosen at run time."""

from numba import types

from ..target import INSTRUCTION_SET, LANES
from .instructions import _x86, rearranged
from .operations import Value, operation
from .vectors import add, bit_and, multiply, view


@operation
def picked_words(register: Value, picks: Value) -> Value:
    """For each int32 of `picks`, modulo `LANES`, the 32 bits of `register` that it names."""
    if INSTRUCTION_SET == "portable":
        places = view(add(multiply(bit_and(picks, LANES - 1), 0x04040404), 0x03020100), types.uint8)
        return view(rearranged(view(register, types.uint8), places), register.dtype)
    name = "permvar.si" if INSTRUCTION_SET == "avx512" else "permd"
    return view(_x86(name, types.int32, view(register, types.int32), picks), register.dtype)
