"""Imports point one way through the folders, and the library stands without torchvision."""

import ast
import graphlib
import importlib.util
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Top to bottom. A module may import from its own folder and from later rows.
LAYERS = [
    {"__main__"},
    {"cli"},
    {"__init__"},
    {"display", "interop"},
    {"testing"},
    {"albumentations", "v1"},
    {"transforms"},
    {"pipeline"},
    {"rules"},
    {"functional"},
    {"engine"},
    {"cpu_kernels", "cuda_kernels"},
    {"core"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}
FOLDERS = {path.parent.name for path in ROOT.glob("*/__init__.py")} - {"benchmarks", "generate", "tests"}
SOURCES = sorted([*ROOT.glob("*.py"), *(path for folder in FOLDERS for path in (ROOT / folder).rglob("*.py"))])
each_source = pytest.mark.parametrize("source", [path.relative_to(ROOT) for path in SOURCES], ids=Path.as_posix)


def layer_of(source):
    return source.parts[0].removesuffix(".py")


def imports_of(source):
    """Every imported name as a list of its absolute parts, those inside functions included."""
    package = ".".join(["pixmill", *source.parent.parts])
    for node in ast.walk(ast.parse((ROOT / source).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


@each_source
def test_imports_point_down(source):
    own = layer_of(source)
    assert own in DEPTH, f"give {own} a row in LAYERS"
    for package, *inside in imports_of(source):
        if package == "pixmill":
            other = inside[0] if inside and inside[0] in DEPTH else "__init__"
            assert other == own or DEPTH[other] > DEPTH[own], f"{source} imports from {other}"


def test_files_form_no_cycle():
    modules = {("pixmill", *path.relative_to(ROOT).with_suffix("").parts): path.relative_to(ROOT) for path in SOURCES}
    modules |= {parts[:-1]: source for parts, source in modules.items() if parts[-1] == "__init__"}

    def file_of(parts):
        return next(modules[tuple(parts[:end])] for end in range(len(parts), 0, -1) if tuple(parts[:end]) in modules)

    graph = {
        source: {file_of(parts) for parts in imports_of(source) if parts[0] == "pixmill"} for source in modules.values()
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(SOURCES)


@each_source
def test_only_the_benchmark_imports_a_peer(source):
    if source != Path("cli/benchmark.py"):  # It times torchvision, where that is installed.
        assert not {"torchvision", "transformers"} & {parts[0] for parts in imports_of(source)}


def test_kernels_know_neither_pil_nor_torch():
    for source in (path.relative_to(ROOT) for path in SOURCES):
        if layer_of(source).endswith("_kernels"):
            assert not {"PIL", "torch"} & {parts[0] for parts in imports_of(source)}, source
