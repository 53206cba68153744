"""The operations that each instruction set does its own way. All ways give the same bytes."""

from typing import Any

from llvmlite import ir
from numba import types

from ..target import INSTRUCTION_SET, LANES, REGISTER
from .operations import Value, VectorType, call, code, llvm_type, operation
from .pointers import load, store
from .vectors import (
    add,
    add_neighbours,
    bit_and,
    bit_xor,
    convert,
    every,
    interleave,
    join,
    less,
    maximum,
    minimum,
    multiply,
    shuffle,
    subtract,
    view,
    where,
)

WINDOW = 64 if INSTRUCTION_SET == "avx512" else 16
"""The bytes that one lane of `pick_bytes` can choose from."""
WINDOWS = REGISTER // WINDOW
"""Windows in a register."""
NO_BYTE = 0x80
"""The pick that every odd byte must hold."""

_X86 = INSTRUCTION_SET != "portable"


def _x86(name: str, dtype: Any, *operands: Value) -> Value:
    name = f"avx512.{name}.512" if INSTRUCTION_SET == "avx512" else f"avx2.{name}"
    kind = VectorType(dtype, 8 * REGISTER // dtype.bitwidth)
    return Value(kind, call(f"llvm.x86.{name}", llvm_type(kind), *(operand.ir for operand in operands)))


@operation
def load_windows(line: Value, first: Value, last: Value) -> Value:
    """A register of bytes: the window at `first`, then the one at `last` if there is room for two."""
    return join(*(load(line, start, WINDOW) for start in (first, last)[:WINDOWS]))


@operation
def pick_bytes(windows: Value, picks: Value) -> Value:
    """Each 16-bit lane gets the byte of its own window that the lane's low byte in `picks` names."""
    if INSTRUCTION_SET == "avx2":
        return view(_x86("pshuf.b", types.uint8, windows, picks), types.int16)
    if INSTRUCTION_SET == "avx512":
        picked = _x86("permvar.qi", types.uint8, windows, picks)
        zeros = Value(picked.type, picked.ir.type(None))
        return view(shuffle(picked, (i + REGISTER * (i % 2) for i in range(REGISTER)), zeros), types.int16)
    # LLVM knows this pattern: it becomes tbl on Arm and pshufb with SSSE3.
    indices, lanes = bit_and(picks, WINDOW - 1).ir, windows.ir.type(ir.Undefined)
    for lane in map(ir.IntType(32), range(WINDOW)):
        byte = code().extract_element(windows.ir, code().extract_element(indices, lane))
        lanes = code().insert_element(lanes, byte, lane)
    return bit_and(view(Value(windows.type, lanes), types.int16), 0xFF)


@operation
def add_pair_products(total: Value, left: Value, right: Value) -> Value:
    """`total` plus, in each 32-bit lane, the dot product of the two int16 that `left` and `right` hold there."""
    left, right = view(left, types.int16), view(right, types.int16)
    if INSTRUCTION_SET == "avx512":
        return _x86("vpdpwssd", types.int32, total, left, right)
    if INSTRUCTION_SET == "avx2":
        return add(total, _x86("pmadd.wd", types.int32, left, right))
    return add(total, add_neighbours(multiply(convert(left, types.int32), convert(right, types.int32))))


def _clamped(vector: Value, dtype: Any) -> Value:
    return convert(minimum(maximum(vector, 0), 255), dtype)


@operation
def level_pairs(first: Value, second: Value) -> Value:
    """Two registers of int32, clamped to [0, 255], as the low and high halves of one."""
    if not _X86:
        return view(interleave(_clamped(first, types.int16), _clamped(second, types.int16)), types.int32)
    packed = minimum(_x86("packusdw", types.uint16, first, second), 255)  # four of each in every 128 bits
    return view(shuffle(packed, (i // 8 * 8 + i % 8 // 2 + i % 2 * 4 for i in range(2 * LANES))), types.int32)


@operation
def levels(*quarters: Value) -> Value:
    """Four registers of int32, clamped to [0, 255], as one register of bytes."""
    if not _X86:
        return _clamped(join(*quarters), types.uint8)
    halves = [_x86("packssdw", types.int16, *quarters[i : i + 2]) for i in (0, 2)]
    packed = view(_x86("packuswb", types.uint8, *halves), types.int32)
    return view(shuffle(packed, (i % (LANES // 4) * 4 + i // (LANES // 4) for i in range(LANES))), types.uint8)


@operation
def split_three(pixels: Value) -> tuple[Value, ...]:
    """Three registers of interleaved samples, as one register for each channel."""
    return tuple(every(pixels, channel, 3) for channel in range(3))


@operation
def split_four(pixels: Value) -> tuple[Value, ...]:
    """Four registers of interleaved samples, as one register for each channel."""
    if INSTRUCTION_SET != "avx2" or pixels.dtype.bitwidth != 8:
        return tuple(every(pixels, channel, 4) for channel in range(4))
    # Group by channel within each 128 bits, then transpose those 32-bit groups.
    grouped = shuffle(pixels, (i // 16 * 16 + i % 4 * 4 + i % 16 // 4 for i in range(pixels.lanes)))
    return tuple(view(every(view(grouped, types.int32), channel, 4), pixels.dtype) for channel in range(4))


@operation
def prepare_table(table: Value) -> None:
    """Rewrite 256 bytes in the form that `look_up` takes."""
    if INSTRUCTION_SET == "avx2":  # within each half, every row of 16 becomes its difference from the row before
        for start in reversed(range(0, 256, 16)):
            if start % 128:
                store(table, start, bit_xor(load(table, start, 16), load(table, start - 16, 16)))


@operation
def look_up(table: Value, indices: Value) -> Value:
    """A register of bytes, each replaced by its entry in a prepared table."""
    if not _X86:
        lanes = indices.ir
        for lane in map(ir.IntType(32), range(REGISTER)):
            index = code().zext(code().extract_element(indices.ir, lane), ir.IntType(64))
            lanes = code().insert_element(lanes, code().load(code().gep(table.ir, [index])), lane)
        return Value(indices.type, lanes)
    if INSTRUCTION_SET == "avx512":
        low, high = (
            _x86("vpermi2var.qi", types.uint8, load(table, half, 64), indices, load(table, half + 64, 64))
            for half in (0, 128)
        )
    else:  # a negative index picks 0, so the differences add up as far as the row that is wanted
        within = bit_and(indices, 127)
        low = high = bit_and(indices, 0)
        for start in range(0, 128, 16):
            rows = (shuffle(load(table, half + start, 16), [*range(16)] * 2) for half in (0, 128))
            low, high = map(bit_xor, (low, high), (_x86("pshuf.b", types.uint8, row, within) for row in rows))
            within = subtract(within, 16)
    return where(less(view(indices, types.int8), 0), high, low)
