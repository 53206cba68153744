"""A kernel's file name changes with every file that its code comes from, and with no other kernel's."""

import shutil
from pathlib import Path

import pytest

from pixmill.core import kernel_sources


@pytest.mark.parametrize(
    ("changed", "matters"),
    [
        ("cpu_kernels/blur.py", True),
        ("cpu_kernels/ring.py", True),
        ("cpu_kernels/target.py", True),
        ("cpu_kernels/toolchain/operations.py", True),
        ("core/arithmetic/__init__.py", True),
        ("core/arithmetic/borders.py", True),
        ("cpu_kernels/jpeg/idct.py", False),
        ("cuda_kernels/warp.py", False),
    ],
)
def test_which_changes_rename_the_blur_kernels(changed, matters, tmp_path, monkeypatch):
    def digest():
        for function in (kernel_sources._file_of, kernel_sources._read):
            function.cache_clear()
        return kernel_sources.sources_digest.__wrapped__("pixmill.cpu_kernels.blur")

    for folder in ("cpu_kernels", "cuda_kernels", "core/arithmetic"):
        source = Path(kernel_sources.__file__).parents[1] / folder
        shutil.copytree(source, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    with monkeypatch.context() as patch:
        patch.setattr(kernel_sources, "_ROOT", tmp_path)
        before = digest()
        with (tmp_path / changed).open("a") as file:
            file.write("\n")
        after = digest()
    assert digest() == before
    assert (after != before) == matters
