"""Every example in a docstring, the README or the docs runs, and every public name has one."""

import doctest
import importlib
import pkgutil
import re
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import torch
import torchvision  # noqa: F401  (ToImage's class depends on it: import it whichever tests ran before)

import pixmill

ROOT = Path(__file__).parents[1]
NAMES = {"T": pixmill.transforms, "F": pixmill.functional, "np": np, "torch": torch, "PIL": PIL, "pixmill": pixmill}
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PUBLIC_PACKAGES = ("pixmill", "pixmill.transforms", "pixmill.functional", "pixmill.testing", "pixmill.interop")


def modules_of(package):
    yield package.__name__
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        if module.name not in ("pixmill.__main__", "pixmill.benchmarks", "pixmill.tests"):
            yield from modules_of(importlib.import_module(module.name)) if module.ispkg else [module.name]


MODULES = list(modules_of(pixmill))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    assert doctest.testmod(importlib.import_module(name), globs=dict(NAMES), verbose=False).failed == 0


@pytest.mark.parametrize("name", [name for name in PUBLIC_PACKAGES if name in MODULES])
def test_every_public_name_has_an_example(name):
    package = importlib.import_module(name)
    public = {name: getattr(package, name) for name in package.__all__}
    assert [name for name, value in public.items() if callable(value) and ">>>" not in (value.__doc__ or "")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_python_blocks(page):
    """A page's blocks run in order and share their names. One with prompts is checked against its output."""
    text, names = page.read_text(encoding="utf-8"), {**NAMES, "__name__": "__main__"}
    for block in re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        code, line = block[1], text.count("\n", 0, block.start(1))
        if ">>> " in code:
            test = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), line)
            assert doctest.DocTestRunner(verbose=False).run(test, clear_globs=False).failed == 0
            names = test.globs
        else:
            exec(compile("\n" * line + code, page, "exec"), names)
