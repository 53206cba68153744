"""What a user gets from `pip install`, built from the files that git would keep."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).parents[1]
NOT_SHIPPED = {"benchmarks", "docs", "notebooks", "tests"}

pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def exported_names():
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0")
    return [name for name in names if (ROOT / name).is_file()]


@pytest.fixture(scope="module")
def wheel(exported_names, tmp_path_factory):
    export = tmp_path_factory.mktemp("export")
    for name in exported_names:
        (export / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, export / name)
    # With no --wheel flag it is built from the source distribution, which checks that one too.
    run(sys.executable, "-P", "-m", "build", "--no-isolation", cwd=export)
    return next(export.glob("dist/*.whl"))


def test_wheel_holds_all_source_and_nothing_else(wheel, exported_names):
    source = {name for name in exported_names if name.endswith(".py") and name.split("/")[0] not in NOT_SHIPPED}
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert shipped == {f"pixmill/{name}" for name in [*source, "py.typed"]}


def test_installed_command_runs_without_the_extras(wheel, tmp_path):
    site = tmp_path / "site"
    run(sys.executable, "-P", "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    for extra in ("hypothesis", "skimage", "timm", "torchvision"):
        (site / f"{extra}.py").write_text("raise ModuleNotFoundError(__name__)")
    (tmp_path / "photos").mkdir()
    Image.new("RGB", (90, 60)).save(tmp_path / "photos/black.png")
    outside = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}

    assert str(site) in run(
        sys.executable, "-c", "import importlib.util as u; print(u.find_spec('pixmill'))", **outside
    )
    output = run(sys.executable, site / "bin/pixmill", "demo", "photos", "--images", "8", **outside)
    assert "images a second" in output
    assert "torchvision" not in output
