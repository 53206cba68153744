"""The notebooks run in a real Jupyter kernel, and pictures behave there as a user expects."""

import re
from pathlib import Path

import nbformat
import pytest
import torch
from jupyter_client import KernelManager
from nbclient import NotebookClient

from support.every_transform import transform_names

NOTEBOOKS = sorted(Path(__file__).parents[1].glob("notebooks/*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Gives each cell's outputs. One kernel serves all, since imports take longer than the cells; names are reset."""
    folder = tmp_path_factory.mktemp("kernel")
    manager = KernelManager(transport="ipc", ip=str(folder / "socket"), connection_file=str(folder / "kernel.json"))
    manager.start_kernel(cwd=folder, extra_arguments=["--HistoryManager.enabled=False"])

    def execute(cells):
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("%reset -f"), *cells])
        client = NotebookClient(notebook, km=manager, timeout=1200, startup_timeout=300)
        try:
            client.execute()
        finally:
            client.kc.stop_channels()
        return [cell.outputs for cell in notebook.cells[1:] if cell.cell_type == "code"]

    yield execute
    manager.shutdown_kernel(now=True)


def kinds(outputs):
    return [set(output.data) for output in outputs if "data" in output]


@each_notebook
def test_it_is_stored_without_outputs(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@each_notebook
def test_it_runs_and_shows_pictures(run, path):
    outputs = [output for cell in run(nbformat.read(path, as_version=4).cells) for output in cell]
    assert any("image/png" in kind for kind in kinds(outputs))
    if path.stem.endswith("gpu") and not torch.cuda.is_available():
        assert "there is no GPU" in "".join(output.get("text", "") for output in outputs)


def test_a_picture_appears_once_and_pipelines_are_html(run):
    cells = {
        "import pixmill, torch; from pixmill import transforms as T; image = torch.rand(3, 4, 4)": 0,
        "pixmill.show(image)": 1,
        "for _ in range(2): picture = pixmill.show(image)": 2,
        "picture": 1,
        "display(pixmill.preview(T.Identity(), image))": 1,
        "picture = pixmill.show(image, display=False)": 0,
    }
    rich = ["T.Compose([T.Identity()])", "pixmill.explain(T.Identity(), image)"]
    outputs = list(map(kinds, run([nbformat.v4.new_code_cell(code) for code in [*cells, *rich]])))
    assert outputs[: len(cells)] == [[{"image/png", "text/plain"}] * count for count in cells.values()]
    assert outputs[len(cells) :] == [[{"text/html", "text/plain"}]] * 2


def test_the_gallery_has_every_transform():
    (gallery,) = (path for path in NOTEBOOKS if path.stem.endswith("gallery"))
    assert set(transform_names()) - set(re.findall(r"\bT\.(\w+)\(", gallery.read_text(encoding="utf-8"))) == set()
