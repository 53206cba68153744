"""C's `setjmp` and `longjmp`, for a library whose error handler must not return. POSIX only."""

from llvmlite import ir
from numba import types

from .operations import Value, call, operation

JUMP_SIZE = 1024
"""More bytes than any system's `jmp_buf`."""


@operation
def set_jump(buffer: Value) -> Value:
    """0 now, and 1 when `long_jump` comes back here. Variables that changed in between must not be used then."""
    result = call("_setjmp", ir.IntType(32), buffer.ir)
    result.callee.attributes.add("returns_twice")
    return Value(types.int32, result)


@operation
def long_jump(buffer: Value) -> None:
    call("_longjmp", ir.VoidType(), buffer.ir, ir.IntType(32)(1)).callee.attributes.add("noreturn")
