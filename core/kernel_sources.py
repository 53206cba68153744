"""Which source files go into a kernel, so that its compiled code is kept until one of them changes."""

import functools
import hashlib
import re
from pathlib import Path

_ROOT = Path(__file__).parents[1]
_COMPILED_FOLDERS = "cpu_kernels/", "cuda_kernels/", "core/arithmetic/"
_RELATIVE_IMPORT = re.compile(rb"^ *from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@functools.cache
def _file_of(module: tuple[str, ...]) -> str | None:
    """None for what is no module, or holds no code that kernels are made of."""
    names = "/".join(module) + ".py", "/".join((*module, "__init__.py"))
    return next((name for name in names if name.startswith(_COMPILED_FOLDERS) and (_ROOT / name).is_file()), None)


@functools.cache
def _read(file: str) -> tuple[bytes, frozenset[str]]:
    """A file's digest, and the files that it imports."""
    source, imported = (_ROOT / file).read_bytes(), set()
    for dots, path, names in _RELATIVE_IMPORT.findall(source):
        module = *file.split("/")[: -len(dots)], *filter(None, path.decode().split("."))
        imported.add(found := _file_of(module))
        if found is None or found.endswith("__init__.py"):  # from a folder, whole files can be imported
            imported.update(_file_of((*module, name)) for name in re.findall(r"\w+", names.decode()))
    return hashlib.sha256(source).digest(), frozenset(filter(None, imported))


@functools.cache
def sources_digest(*modules: str) -> str:
    """Changes with these modules of pixmill, and with all the kernel code that they import, however indirectly."""
    files = [file for module in modules if (file := _file_of(tuple(module.split(".")[1:])))]
    for file in files:  # grows as it goes
        files += sorted(_read(file)[1].difference(files))
    return hashlib.sha256(b"".join(_read(file)[0] for file in files)).hexdigest()[:16]
