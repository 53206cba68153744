"""Every example in a docstring, the README or the docs runs, every public name has one, and the docs' links work."""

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
from support import run_python
from support.pages import run_blocks

ROOT = Path(__file__).parents[1]
NAMES = {"T": pixmill.transforms, "F": pixmill.functional, "np": np, "torch": torch, "PIL": PIL, "pixmill": pixmill}
NAMES["A"] = pixmill.albumentations
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PUBLIC_PACKAGES = (
    "pixmill",
    "pixmill.transforms",
    "pixmill.functional",
    "pixmill.testing",
    "pixmill.interop",
    "pixmill.v1",
    "pixmill.albumentations",
)


def modules_of(package):
    yield package.__name__
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        if module.name not in ("pixmill.__main__", "pixmill.benchmarks", "pixmill.generate", "pixmill.tests"):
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


@pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=[pytest.mark.long] * (page.name == "ray.md")) for page in PAGES],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_python_blocks(page):
    apart = "import pathlib, sys, support.pages; support.pages.run_blocks(pathlib.Path(sys.argv[1]), {})"
    if page.name == "ray.md":  # it changes the environment, and Ray's processes end with the one that made them
        run_python(apart, page)
    elif page.name == "gpu.md" and not torch.cuda.is_available():
        calmly = "from support.gpu.without_gpu import stop_busy_waiting; stop_busy_waiting(); "
        run_python(calmly + apart, page, NUMBA_ENABLE_CUDASIM=1)
    else:
        run_blocks(page, NAMES)


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in [*PAGES, *ROOT.glob("notebooks/*.ipynb")]:
        for path, anchor in re.findall(
            r"\]\(((?:[\w./-]+\.(?:md|ipynb|py))?)(#[\w-]+)?\)", page.read_text(encoding="utf-8")
        ):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor[1:] not in anchors_of(target)):
                broken.append(f"{page.name}: {path}{anchor}")
    assert broken == []
