"""Operations on one 64-bit word, for streams of bits that begin at the top of each byte."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .operations import Value, call, code, operation
from .pointers import advance
from .vectors import convert

_WORD = ir.IntType(64)


def _word_place(data: Value, index: Any) -> Any:
    return code().bitcast(advance(data, index).ir, _WORD.as_pointer())


@operation
def load_big_endian(data: Value, index: Any) -> Value:
    return Value(types.int64, code().bswap(code().load(_word_place(data, index), align=1)))


@operation
def store_big_endian(data: Value, index: Any, word: Value) -> None:
    code().store(code().bswap(word.ir), _word_place(data, index), align=1)


@operation
def shifted_down(word: Value, count: Any) -> Value:
    """With zeros coming in at the top, whatever the sign."""
    return Value(types.int64, code().lshr(word.ir, convert(count, types.int64).ir))


@operation
def bit_length(word: Value) -> Value:
    return Value(types.int64, code().sub(_WORD(64), call("llvm.ctlz.i64", _WORD, word.ir, cgutils.false_bit)))
