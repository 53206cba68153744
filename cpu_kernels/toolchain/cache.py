"""Object files on disk, keyed on everything that went into them."""

import contextlib
import functools
import hashlib
import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import llvmlite
import numba

from ...core.waiting import compiling
from .. import target

_DIGEST_SIZE = hashlib.sha256().digest_size


def _folder_name(*versions: str) -> str:
    """For this processor. A file's own name says what source it is made of."""
    settings = *versions, target.TRIPLE, target.CPU, target.CPU_FEATURES
    return f"{target.INSTRUCTION_SET}-{hashlib.sha256(repr(settings).encode()).hexdigest()[:16]}"


_VERSION = _folder_name(numba.__version__, llvmlite.__version__)
SHIPPED = Path(__file__).parents[1] / "built" / _folder_name()
"""The kernels that were compiled with the wheel. They call nothing of Numba, so any version of it will do."""


def _candidates() -> Iterator[Path]:
    if chosen := os.environ.get("PIXMILL_CACHE_DIR"):
        yield Path(chosen)
    elif chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "pixmill")
    else:
        with contextlib.suppress(RuntimeError):  # no home folder
            yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pixmill")
    if hasattr(os, "getuid"):
        with contextlib.suppress(OSError):
            # Others can write to the temporary folder, and this is code: use only a folder that is ours alone.
            private = Path(tempfile.gettempdir(), f"pixmill-{os.getuid()}")
            private.mkdir(mode=0o700, exist_ok=True)
            status = private.lstat()
            if stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077:
                yield private


def chosen_folder() -> Path:
    """Where kernels are looked for first."""
    for folder in _candidates():
        return folder / _VERSION
    raise FileNotFoundError("there is no home or temporary folder to keep kernels in; set PIXMILL_CACHE_DIR")


def _checksum(path: Path, code: bytes) -> bytes:
    """With the name, since another kernel's file is sound too, and would be called at an address that it lacks."""
    return hashlib.sha256(f"{path.parent.name}/{path.name}".encode() + code).digest()


def _read(path: Path) -> bytes | None:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, code = content[:_DIGEST_SIZE], content[_DIGEST_SIZE:]
    return code if checksum == _checksum(path, code) else None


def write(path: Path, code: bytes) -> None:
    partial = path.with_suffix(f".{os.getpid()}")
    partial.write_bytes(_checksum(path, code) + code)
    partial.replace(path)


@contextlib.contextmanager
def _exclusive(path: Path) -> Iterator[None]:
    """Lets one process compile while those that started with it wait. Without locks, each compiles."""
    with path.open("ab") as lock:
        with contextlib.suppress(ImportError, OSError):
            import fcntl

            fcntl.lockf(lock, fcntl.LOCK_EX)
        yield


def cached(name: str, make: Callable[[], bytes]) -> bytes:
    """The object file `name` from the wheel, or from the first folder that has it or can take it, made if need be."""
    if code := _read(SHIPPED / f"{name}.bin"):
        return code
    make = functools.cache(make)
    for folder in _candidates():
        path = folder / _VERSION / f"{name}.bin"
        if code := _read(path):
            return code
        with contextlib.suppress(OSError), compiling(name):
            path.parent.mkdir(parents=True, exist_ok=True)
            with _exclusive(path.with_suffix(".lock")):
                if code := _read(path):
                    return code
                write(path, make())
                return make()
    with compiling(name):
        return make()
