"""Kernels: compiled on first need, then loaded from the disk cache and called by address."""

import functools
import inspect
import itertools
import os
from collections.abc import Callable
from typing import Any

from llvmlite import binding as llvm
from numba.core.compiler_lock import global_compiler_lock

from ...core.kernel_sources import sources_digest
from . import cache, compiler
from .records import Record, RecordType

Statics = tuple[str | int, ...]

if hasattr(os, "register_at_fork"):  # a child must not inherit a compile that another thread has half done
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


@functools.cache
def _linker() -> Any:
    """LLVM's ORC linker, which reports a missing symbol. Its older MCJIT ends the process instead."""
    return llvm.create_lljit_compiler(compiler.target_machine())


_library_numbers = itertools.count()


def _linked(code: bytes, symbol: str) -> int:
    """Loads an object file for as long as the process lives, and gives the address of `symbol` in it."""
    builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process().export_symbol(symbol)
    try:
        library = builder.link(_linker(), f"{symbol}_{next(_library_numbers)}")  # a failed link uses up its name
    except RuntimeError as error:
        raise RuntimeError(f"cannot load the kernel {symbol} on this system: {error}") from None
    library.detach()  # or collecting it would unload the code
    return library[symbol]


class Kernel:
    """A function of a record and two integers. It is compiled once for each choice of the record's static names."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.record: type[Record] = inspect.get_annotations(function)["self"]
        self.loaded: dict[Statics, int] = {}

    def name(self, statics: Statics) -> str:
        return "_".join(map(str, (self.function.__name__, *statics)))

    def file(self, statics: Statics) -> str:
        """The name of its object file, which changes with its source and the compiler's."""
        return f"{self.name(statics)}-{sources_digest(self.function.__module__, compiler.__name__)}"

    def build(self, statics: Statics, machine: Any) -> Any:
        record = RecordType(self.record, dict(zip(self.record.statics, statics, strict=True)))
        return compiler.build(self.function, record, f"pixmill_{self.name(statics)}", machine)

    def code(self, statics: Statics) -> bytes:
        def make() -> bytes:
            machine = compiler.target_machine()
            return bytes(machine.emit_object(self.build(statics, machine)))

        return cache.cached(self.file(statics), make)

    def address(self, *statics: str | int) -> int:
        with global_compiler_lock:
            if statics not in self.loaded:
                self.loaded[statics] = _linked(self.code(statics), f"pixmill_{self.name(statics)}")
            return self.loaded[statics]
