"""The bridge between Numba and LLVM: Python functions that emit instructions where a kernel calls them.

An operation runs at compile time. Literal integers reach it as `int`, dtypes as Numba types, and everything else as a
`Value`. Its result type is found by running it once on a scratch function, so it is written only once.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, models, register_model

ADDRESS = ir.IntType(8).as_pointer()


class VectorType(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"pixmill.Vector({dtype}, {lanes})")


class AddressType(types.Type):
    """Anything that is held as a machine address."""


class PointerType(AddressType):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"pixmill.Pointer({dtype})")


def llvm_type(kind: Any) -> ir.Type:
    if isinstance(kind, VectorType):
        return ir.VectorType(llvm_type(kind.dtype), kind.lanes)
    if isinstance(kind, AddressType):
        return ADDRESS
    if isinstance(kind, types.Float):
        return ir.FloatType() if kind.bitwidth == 32 else ir.DoubleType()
    return ir.IntType(1 if isinstance(kind, types.Boolean) else kind.bitwidth)


class Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, llvm_type(kind))


register_model(VectorType)(Model)
register_model(PointerType)(Model)


@dataclass
class Value:
    """An LLVM value with its Numba type."""

    type: Any
    ir: Any

    @property
    def dtype(self) -> Any:
        return getattr(self.type, "dtype", self.type)

    @property
    def lanes(self) -> int:
        return int(self.type.lanes)


_builders: list[ir.IRBuilder] = []  # guarded by Numba's compiler lock


def code() -> Any:
    """The builder at the place where the running operation was called."""
    return _builders[-1]


@contextmanager
def emitting(builder: ir.IRBuilder) -> Iterator[None]:
    _builders.append(builder)
    try:
        yield
    finally:
        _builders.pop()


def call(name: str, result: ir.Type, *args: Any) -> Any:
    """Call an LLVM intrinsic or a C library function. LLVM completes the names of overloaded intrinsics."""
    prototype = ir.FunctionType(result, [arg.type for arg in args])
    return code().call(cgutils.get_or_insert_function(code().module, prototype, name), args)


def _emit(function: Callable[..., Any], builder: ir.IRBuilder, kinds: Sequence[Any], values: Sequence[Any]) -> Any:
    def argument(kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Literal):
            return kind.literal_value
        return kind.instance_type if isinstance(kind, types.NumberClass) else Value(kind, value)

    with emitting(builder):
        return function(*map(argument, kinds, values))


@functools.cache
def _result_type(function: Callable[..., Any], kinds: tuple[Any, ...]) -> Any:
    scratch = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), []), "scratch")
    static = (types.Literal, types.NumberClass)
    values = [None if isinstance(kind, static) else llvm_type(kind)(ir.Undefined) for kind in kinds]
    result = _emit(function, ir.IRBuilder(scratch.append_basic_block()), kinds, values)
    if isinstance(result, tuple):
        return types.BaseTuple.from_types([part.type for part in result])
    return types.none if result is None else result.type


def declare(name: Any, result_type: Callable[[tuple[Any, ...]], Any], literals: bool) -> None:
    """Teach Numba the type of `name(...)`. `result_type` gives None for arguments that are not ours."""

    class Template(AbstractTemplate):
        key = name
        prefer_literal = literals

        def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            result = None if keywords else result_type(tuple(args))
            return None if result is None else signature(result, *args)

    infer_global(name, types.Function(Template))


def implement(name: Any, function: Callable[..., Any], *patterns: tuple[Any, ...]) -> None:
    """Make `name(...)` in a kernel run the operation `function`, for arguments whose types fit one of `patterns`."""

    def result_type(kinds: tuple[Any, ...]) -> Any:
        fits = (len(pattern) == len(kinds) and all(map(isinstance, kinds, pattern)) for pattern in patterns)
        return _result_type(function, kinds) if not patterns or any(fits) else None

    def lower(context: Any, builder: ir.IRBuilder, sig: Any, args: Sequence[Any]) -> Any:
        result = _emit(function, builder, sig.args, args)
        if isinstance(result, tuple):
            return context.make_tuple(builder, sig.return_type, [part.ir for part in result])
        return context.get_dummy_value() if result is None else result.ir

    declare(name, result_type, literals=not patterns)
    for pattern in patterns or [(types.VarArg(types.Any),)]:
        lower_builtin(name, *pattern)(lower)


def operation(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make `function` callable from kernels. Other operations call it as the plain function that it is."""
    implement(function, function)
    return function
