"""What surrounds a compile: a line for whoever is watching, and a rest for the garbage collector."""

import contextlib
import gc
import itertools
import sys
from collections.abc import Iterator

_numbers = itertools.count(1)


def _is_watched() -> bool:
    """Whether standard error is a terminal or a notebook's cell, where a line can be taken back."""
    if sys.stderr is None:
        return False
    return type(sys.stderr).__module__.startswith("ipykernel") or bool(getattr(sys.stderr, "isatty", bool)())


@contextlib.contextmanager
def compiling(file: str) -> Iterator[None]:
    """Numba makes millions of objects, and looking through them for cycles would take a seventh of its time."""
    line = f"pixmill: compiling kernel {next(_numbers)} for this machine ({file.rpartition('-')[0][:24]})"
    collects, watched = gc.isenabled(), _is_watched()
    gc.disable()
    try:
        if watched:
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
        yield
    finally:
        if collects:
            gc.enable()
        if watched:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
