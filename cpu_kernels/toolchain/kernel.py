"""Kernels: compiled on first need, then loaded from the disk cache and called by address."""

import functools
import inspect
import os
from collections.abc import Callable
from typing import Any

from llvmlite import binding as llvm
from numba.core.compiler_lock import global_compiler_lock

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
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), compiler.target_machine())


class Kernel:
    """A function of a record and two integers. It is compiled once for each choice of the record's static names."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.record: type[Record] = inspect.get_annotations(function)["self"]
        self.loaded: dict[Statics, int] = {}

    def name(self, statics: Statics) -> str:
        return "_".join(map(str, (self.function.__name__, *statics)))

    def build(self, statics: Statics, machine: Any) -> Any:
        record = RecordType(self.record, dict(zip(self.record.statics, statics, strict=True)))
        return compiler.build(self.function, record, f"pixmill_{self.name(statics)}", machine)

    def address(self, *statics: str | int) -> int:
        def make() -> bytes:
            machine = compiler.target_machine()
            return bytes(machine.emit_object(self.build(statics, machine)))

        with global_compiler_lock:
            if statics not in self.loaded:
                _linker().add_object_file(llvm.ObjectFileRef.from_data(cache.cached(self.name(statics), make)))
                _linker().finalize_object()
                self.loaded[statics] = _linker().get_function_address(f"pixmill_{self.name(statics)}")
            return self.loaded[statics]
