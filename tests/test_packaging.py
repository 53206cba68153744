"""What a user gets from `pip install`, built from the files that git would keep."""

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import textwrap
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from PIL import Image

from pixmill.cpu_kernels.target import INSTRUCTION_SET

ROOT = Path(__file__).parents[1]
NOT_SHIPPED = {"benchmarks", "docs", "generate", "notebooks", "tests"}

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
    environment = {**os.environ, "PIXMILL_INSTRUCTION_SET": INSTRUCTION_SET}  # whose kernels other tests have compiled
    run(sys.executable, "-P", "-m", "build", "--no-isolation", cwd=export, env=environment)
    return next(export.glob("dist/*.whl"))


def test_wheel_holds_all_source_and_nothing_else(wheel, exported_names):
    source = {
        name for name in exported_names if name.endswith((".py", ".pyi")) and name.split("/")[0] not in NOT_SHIPPED
    }
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name and "/built/" not in name}
    assert shipped == {f"pixmill/{name}" for name in [*source, "py.typed"]}


def test_the_oldest_run_has_the_declared_lower_bounds():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    bounds = [*declared["dependencies"], f"python{declared['requires-python']}"]
    (line,) = re.findall(r"(?m)^OLDEST = (.*)", (ROOT / "Makefile").read_text(encoding="utf-8"))
    tested = re.findall(r"(\w+)=([\d.]+)", line.replace("pytorch", "torch"))
    assert {f"{name}>={version.removesuffix('.0')}" for name, version in tested} == set(bounds)


def requirements_of(texts, extras=("",)):
    wanted = map(Requirement, texts or ())
    return [each for each in wanted if not each.marker or any(each.marker.evaluate({"extra": e}) for e in extras)]


def lend(requirements, site, lent):
    """Links what `requirements` would install from this environment into `site`, which saves gigabytes."""
    for requirement in requirements:
        if (key := (requirement.name, *sorted(requirement.extras))) not in lent:
            lent.add(key)
            distribution = importlib.metadata.distribution(requirement.name)
            for name in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
                if not (site / name).is_symlink():
                    (site / name).symlink_to(distribution.locate_file(name))
            lend(requirements_of(distribution.requires, ("", *requirement.extras)), site, lent)


@pytest.fixture(scope="module")
def as_new_user(wheel, tmp_path_factory):
    """Runs a program of a new environment that has the wheel and what it declares, in a folder outside the checkout."""
    home = tmp_path_factory.mktemp("user")
    venv.create(home / "env", symlinks=True)
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    lend(requirements_of(declared), next(home.glob("env/lib/python*/site-packages")), set())
    outside = {"cwd": home, "env": {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}}
    install = "install", "--no-index", "--no-deps", "--no-compile", wheel
    run(sys.executable, "-P", "-m", "pip", "--python", home / "env/bin/python", *install, **outside)
    return lambda program, *arguments: run(home / "env/bin" / program, *arguments, **outside)


def test_the_readme_runs_from_the_wheel(as_new_user):
    where = "from importlib.util import find_spec as f; print('/env/' in f('pixmill').origin, f('torchvision'))"
    assert as_new_user("python", "-c", where).split() == ["True", "None"]
    assert int(as_new_user("python", "-P", ROOT / "tests/support/pages.py", ROOT / "README.md").split()[-1]) > 0


def test_the_usual_pipelines_compile_nothing_after_the_wheel_is_installed(as_new_user, tmp_path):
    code = f"""
        import io, os, numpy as np, torch
        os.environ["PIXMILL_CACHE_DIR"] = {str(tmp_path)!r}
        from PIL import Image
        import pixmill
        from pixmill import albumentations as A
        from pixmill import transforms as T

        torch.set_num_threads(2)
        photo = Image.effect_noise((500, 375), 60).convert("RGB")
        photo.save(file := io.BytesIO(), "JPEG")
        crop = [T.RandomResizedCrop(224), T.RandomHorizontalFlip()]
        tail = [T.ToImage(), T.ToDtype(torch.float32, scale=True), T.Normalize([0.5] * 3, [0.2] * 3)]
        for steps in (
            [*crop, *tail],
            [T.Resize(256, "bicubic"), T.CenterCrop(224), *tail],
            [T.RandomCrop(32, padding=4), *tail],
            [*crop, T.RandAugment(interpolation="bilinear"), *tail, T.RandomErasing()],
            [*crop, T.RandAugment(interpolation="bicubic"), *tail, T.RandomErasing(1, value="random")],
            [*crop, T.ColorJitter(0.4, 0.4, 0.4, 0.1), T.RandomGrayscale(), T.GaussianBlur(23), *tail],
        ):
            pipeline = T.Compose(steps)
            for image in (photo, T.ToImage()(photo).contiguous()) * 5:
                pipeline(image)
            pixmill.Collate(pipeline)([pixmill.open_image(file) for _ in range(8)])
        pipeline = A.Compose([A.RandomResizedCrop((224, 224)), A.HorizontalFlip(), A.Normalize()])
        for _ in range(8):
            pipeline(image=np.array(photo), mask=np.array(photo.convert("L")))
    """
    as_new_user("python", "-c", textwrap.dedent(code))
    assert [path.name for path in tmp_path.rglob("*.bin")] == []


def test_installed_command_runs_without_the_extras(as_new_user, tmp_path):
    Image.new("RGB", (90, 60)).save(tmp_path / "black.png")
    output = as_new_user("pixmill", "demo", tmp_path, "--images", "8")
    assert "images a second" in output
    assert "torchvision" not in output
