"""The operations that each instruction set does its own way. All ways give the same bytes."""

import functools
from typing import Any

from llvmlite import ir
from numba import types

from ..target import CPU, INSTRUCTION_SET, LANES, REGISTER, TRIPLE
from .operations import Value, VectorType, call, code, llvm_type, operation
from .pointers import STREAM_ALIGNMENT, advance, load, store, stream
from .vectors import (
    add,
    add_neighbours,
    bit_and,
    bit_xor,
    constant,
    convert,
    every,
    interleave,
    join,
    less,
    maximum,
    minimum,
    multiply,
    part,
    shift_right,
    shuffle,
    splat,
    subtract,
    suffix,
    view,
    where,
)

WINDOW = 64 if INSTRUCTION_SET == "avx512" else 16
"""The bytes that one lane of `pick_bytes` can choose from."""
WINDOWS = REGISTER // WINDOW
"""Windows in a register."""
NO_BYTE = 0x80
"""The pick that every odd byte must hold."""

LOOKS_UP_QUICKLY = INSTRUCTION_SET == "avx512"

_X86 = INSTRUCTION_SET != "portable"
# LLVM finds most Arm instructions by itself, but makes byte lookups into sixteen loads.
_ARM = TRIPLE.startswith(("aarch64", "arm64"))


def _neon(name: str, dtype: Any, *operands: Value) -> Value:
    kind = VectorType(dtype, 128 // dtype.bitwidth)
    return Value(kind, call(f"llvm.aarch64.neon.{name}.{suffix(kind)}", llvm_type(kind), *(v.ir for v in operands)))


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
        even = _hidden(ir.IntType(64)(0x5555555555555555), "r")  # seen, it would be a separate AND, not a mask
        return view(where(Value(None, code().bitcast(even, ir.VectorType(ir.IntType(1), 64))), picked, 0), types.int16)
    if _ARM or CPU != "generic":  # there, NO_BYTE gives 0
        return view(rearranged(windows, picks), types.int16)
    return bit_and(view(rearranged(windows, picks), types.int16), 0xFF)


@operation
def rearranged(window: Value, picks: Value) -> Value:
    """`WINDOW` bytes: for each of `picks`, the byte of `window` that it names."""
    if INSTRUCTION_SET == "avx512":
        return _x86("permvar.qi", types.uint8, window, picks)
    if _ARM:
        return _neon("tbl1", types.uint8, window, picks)
    if CPU != "generic":
        return Value(window.type, call("llvm.x86.ssse3.pshuf.b.128", window.ir.type, window.ir, picks.ir))
    indices, lanes = bit_and(picks, WINDOW - 1).ir, window.ir.type(ir.Undefined)
    for lane in map(ir.IntType(32), range(WINDOW)):
        byte = code().extract_element(window.ir, code().extract_element(indices, lane))
        lanes = code().insert_element(lanes, byte, lane)
    return Value(window.type, lanes)


@operation
def rearranged_by_sixteen(register: Value, picks: Value) -> Value:
    """A register of bytes: for each of `picks`, the byte that it names in its own run of 16."""
    return _x86("pshuf.b", types.uint8, register, picks) if _X86 else rearranged(register, picks)


@operation
def add_pair_products(total: Value, left: Value, right: Value) -> Value:
    """`total` plus, in each 32-bit lane, the dot product of the two int16 that `left` and `right` hold there."""
    left, right = view(left, types.int16), view(right, types.int16)
    if INSTRUCTION_SET == "avx512":
        return _x86("vpdpwssd", types.int32, total, left, right)
    if INSTRUCTION_SET == "avx2":
        return add(total, _x86("pmadd.wd", types.int32, left, right))
    products = multiply(convert(left, types.int32), convert(right, types.int32))
    if _ARM:
        return add(total, _neon("addp", types.int32, part(products, 0, 2), part(products, 1, 2)))
    return add(total, add_neighbours(products))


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
def narrowed_by_sixteen(first: Value, second: Value) -> Value:
    """Two registers as one, clamped from int32 to int16 or from int16 to uint8.

    Each 16 bytes of the result hold the lanes from the same 16 bytes of `first`, and then those of `second`.
    """
    name, dtype = ("packssdw", types.int16) if first.dtype == types.int32 else ("packuswb", types.uint8)
    if _X86:
        return _x86(name, dtype, first, second)
    return convert(minimum(maximum(join(first, second), dtype.minval), dtype.maxval), dtype)


def _quarters_in_order(packed: Value) -> Value:
    """Packing takes four bytes of each register in turn."""
    order = (i % (LANES // 4) * 4 + i // (LANES // 4) for i in range(LANES))
    return view(shuffle(view(packed, types.int32), order), types.uint8)


@operation
def low_bytes(*quarters: Value) -> Value:
    """As `levels`, for int32 that are negative and hold a level in their low 16 bits."""
    if not _X86:
        return convert(join(*quarters), types.uint8)
    words = [view(quarter, types.int16) for quarter in quarters]
    halves = [view(_x86("packuswb", types.uint8, *words[i : i + 2]), types.int16) for i in (0, 2)]
    return _quarters_in_order(_x86("packuswb", types.uint8, *halves))


@operation
def levels(*quarters: Value) -> Value:
    """Four registers of int32, clamped to [0, 255], as one register of bytes."""
    if not _X86:
        return _clamped(join(*quarters), types.uint8)
    halves = [_x86("packssdw", types.int16, *quarters[i : i + 2]) for i in (0, 2)]
    return _quarters_in_order(_x86("packuswb", types.uint8, *halves))


def _blend(registers: list[Value], choice: dict[int, int]) -> Value:
    """Lane i of register `choice[i]`."""
    result, lanes = registers[0], registers[0].lanes
    for which in range(1, len(registers)):
        result = shuffle(result, (i + lanes * (choice[i] == which) for i in range(lanes)), registers[which])
    return result


def _permute(vector: Value, indices: list[int]) -> Value:
    """As `shuffle`, as one instruction that LLVM will not merge with its neighbours into something slower."""
    size = vector.dtype.bitwidth // 8
    picks = constant(types.uint8, (index * size + byte for index in indices for byte in range(size)))
    return view(_x86("permvar.qi", types.uint8, view(vector, types.uint8), opaque(picks)), vector.dtype)


def opaque(vector: Value) -> Value:
    """`vector`, in an x86 register whose contents the optimiser cannot see."""
    return Value(vector.type, _hidden(vector.ir, "v"))


def _hidden(value: Any, register_class: str) -> Any:
    identity = ir.InlineAsm(ir.FunctionType(value.type, [value.type]), "", f"={register_class},0")
    return code().call(identity, [value], attrs=("readnone", "nounwind"))


@operation
def load_three(pixels: Value, index: Value, lanes: int) -> tuple[Value, ...]:
    """Three registers of interleaved samples, as one register for each channel."""
    if INSTRUCTION_SET != "avx512":  # LLVM knows this pattern
        whole = load(pixels, index, 3 * lanes)
        return tuple(every(whole, channel, 3) for channel in range(3))
    # A channel's samples are in different lanes of each register, so two blends gather them and one permute sorts them.
    registers = [load(advance(pixels, index), i * lanes, lanes) for i in range(3)]
    return tuple(
        _permute(_blend(registers, {i % lanes: i // lanes for i in places}), [i % lanes for i in places])
        for places in (range(channel, 3 * lanes, 3) for channel in range(3))
    )


@operation
def store_three(pixels: Value, index: Value, *channels: Value) -> None:
    """The inverse of `load_three`."""
    if INSTRUCTION_SET != "avx512":
        store(pixels, index, interleave(*channels))
        return
    lanes = channels[0].lanes
    pixel_at = [{place % lanes: place // 3 for place in range(channel, 3 * lanes, 3)} for channel in range(3)]
    spread = [_permute(vector, [at[i] for i in range(lanes)]) for vector, at in zip(channels, pixel_at, strict=True)]
    for start in range(0, 3 * lanes, lanes):
        store(advance(pixels, index), start, _blend(spread, {i: (start + i) % 3 for i in range(lanes)}))


@operation
def stream_three(pixels: Value, index: Value, *channels: Value) -> None:
    """As `store_three`, past the caches. LLVM knows the pattern for plain stores only."""
    lanes = channels[0].lanes
    run = lanes * STREAM_ALIGNMENT // REGISTER
    hidden = opaque if _X86 else lambda vector: vector
    pixel_at = [{place % run: place // 3 for place in range(channel, 3 * run, 3)} for channel in range(3)]
    spread = [
        hidden(shuffle(vector, (i - i % run + at[i % run] for i in range(lanes))))
        for vector, at in zip(channels, pixel_at, strict=True)
    ]
    thirds = [hidden(_blend(spread, {i: (third * run + i % run) % 3 for i in range(lanes)})) for third in range(3)]
    for piece in range(3 * lanes // run):
        stream(advance(pixels, index), piece * run, part(thirds[piece % 3], piece // 3, lanes // run))


@operation
def load_four(pixels: Value, index: Value, lanes: int) -> tuple[Value, ...]:
    """Four registers of interleaved samples, as one register for each channel."""
    if not _X86 or pixels.dtype.bitwidth != 8:
        whole = load(pixels, index, 4 * lanes)
        return tuple(every(whole, channel, 4) for channel in range(4))
    registers = [load(advance(pixels, index), i * lanes, lanes) for i in range(4)]
    # Group each register by channel, then transpose the quarters.
    order = [i % (lanes // 4) * 4 + i // (lanes // 4) for i in range(lanes)]
    if INSTRUCTION_SET == "avx512":
        a, b, c, d = (view(_permute(register, order), types.int64) for register in registers)
        quarters = [(*range(half, half + 4), *range(8 + half, 12 + half)) for half in (0, 4)]
        pairs = [(opaque(shuffle(a, picks, b)), opaque(shuffle(c, picks, d))) for picks in quarters]
        picks = [[i // 2 * 4 + i % 2 + odd for i in range(8)] for odd in (0, 2)]
        return tuple(view(shuffle(low, each, high), pixels.dtype) for low, high in pairs for each in picks)
    in_halves = [i // 16 * 16 + i % 4 * 4 + i % 16 // 4 for i in range(lanes)]
    a, b, c, d = (opaque(view(shuffle(register, in_halves), types.int32)) for register in registers)
    twos = [[i // 4 * 4 + i % 4 // 2 + i % 2 * 8 + start for i in range(8)] for start in (0, 2)]
    fours = [[i // 4 * 4 + i % 2 + i % 4 // 2 * 8 + start for i in range(8)] for start in (0, 2)]
    pairs = [(opaque(shuffle(a, picks, b)), opaque(shuffle(c, picks, d))) for picks in twos]
    planes = (opaque(shuffle(low, picks, high)) for low, high in pairs for picks in fours)
    return tuple(view(shuffle(plane, (0, 4, 1, 5, 2, 6, 3, 7)), pixels.dtype) for plane in planes)


@operation
def upper_product(words: Value, factor: Any) -> Value:
    """The high half of each uint16 times the low 16 bits of `factor`. Any number of whole registers."""
    factors = splat(factor, types.uint16, REGISTER // 2)
    registers = [part(words, i, 2 * words.lanes // REGISTER) for i in range(2 * words.lanes // REGISTER)]
    if _X86:
        return join(*(_x86("pmulhu.w", types.uint16, register, factors) for register in registers))
    products = join(*(multiply(convert(each, types.uint32), convert(factors, types.uint32)) for each in registers))
    return convert(shift_right(products, 16), types.uint16)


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
    if _ARM:  # each instruction covers 64 entries, and gives 0 for the others
        quarters = [[load(table, start + row, 16) for row in range(0, 64, 16)] for start in range(0, 256, 64)]
        found = (_neon("tbl4", types.uint8, *rows, bit_xor(indices, 64 * i)) for i, rows in enumerate(quarters))
        return functools.reduce(bit_xor, found)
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


def _on_words(name: str, left: Value, right: Value) -> Value:
    count = 2 * left.lanes // REGISTER
    return join(*(_x86(name, types.uint16, part(left, i, count), part(right, i, count)) for i in range(count)))


@operation
def high_product(words: Value, factor: Value) -> Value:
    """words * factor >> 16, for whole registers of uint16 and one factor."""
    if _X86:
        return _on_words("pmulhu.w", words, splat(factor, types.uint16, words.lanes))
    return convert(shift_right(multiply(convert(words, types.uint32), factor), 16), types.uint16)


@operation
def rounded_product(words: Value, factor: int) -> Value:
    """words * factor >> 15, rounded to the nearest with ties up, for a register of int16."""
    if _X86:
        return _x86("pmul.hr.sw", types.int16, words, splat(factor, types.int16, words.lanes))
    return convert(shift_right(add(multiply(convert(words, types.int32), factor), 1 << 14), 15), types.int16)


@operation
def mean_of_two(left: Value, right: Value) -> Value:
    """Rounded up, for whole registers of uint16."""
    if _X86:
        return _on_words("pavg.w", left, right)
    total = add(convert(left, types.uint32), convert(right, types.uint32))
    return convert(shift_right(add(total, 1), 1), types.uint16)
