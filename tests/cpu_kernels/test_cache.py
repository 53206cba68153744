"""What gets compiled, and where it is kept."""

import os

import pytest
import torch
from numba.core import event

from pixmill import transforms as T
from pixmill.cpu_kernels import stage
from pixmill.cpu_kernels.toolchain import cache
from support import in_containers, noise, run_python, seeded


def test_no_compile_for_a_new_size_seed_value_or_container():
    def pipelines(n):
        tail = [T.ToImage(), T.ToDtype(torch.float32, scale=True), T.Normalize([0.1 * n] * 3, [0.3 + n] * 3)]
        resize = T.Resize(3 * n + 2, ["bilinear", "bicubic", "lanczos"][n % 3])
        crop = T.RandomCrop(n + 4, n, True, n, ["constant", "edge", "reflect", "symmetric"][n % 4])
        flips = T.RandomHorizontalFlip(min(n, 0.5)), T.RandomVerticalFlip(min(n, 0.5))
        return [T.Compose([step, *flips, *tail]) for step in (T.RandomResizedCrop(5 * n + 1), resize, crop)]

    def loaded():
        """Counted as well as compiles, since a kernel may come from the disk."""
        return sum(len(each.kernel.loaded) for each in stage.STAGE_KERNELS)

    pipelines(0)[0](noise(3, 20, 30))
    before = loaded()
    with event.install_recorder("numba:compile") as compiles:
        for n in range(1, 25):
            for image in in_containers(noise(3, n * n, 700 // n)).values():
                for pipeline in pipelines(n):
                    pipeline(image)
    assert (compiles.buffer, loaded()) == ([], before)


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_no_later_call_of_a_pipeline_needs_another_kernel(dtype):
    code = f"""
        import torch
        from pixmill import transforms as T
        from pixmill.cpu_kernels.toolchain.kernel import Kernel

        def counted(kernel, *statics, address=Kernel.address):
            asked.extend([] if statics in kernel.loaded else [kernel.name(statics)])
            return address(kernel, *statics)

        Kernel.address, asked = counted, []
        torch.manual_seed(0)

        def print_late_kernels(steps, channels):
            pipeline, image = T.Compose(steps), torch.zeros(channels, 9, 9, dtype=torch.{dtype})
            pipeline(image)
            asked.clear()
            for _ in range(100):
                pipeline(image)
            print(asked)

        print_late_kernels([T.RandomVerticalFlip(0.05), T.RGB()], 1)  # alone, the last is a direct stage
        for last in (
            T.RandomHorizontalFlip(),  # is a program from its third call
            T.RandomErasing(0.05),
            T.RandomApply([T.Compose([T.GaussianBlur(5)])], 0.05),
            T.RandomChoice([T.Identity(), T.RandomRotation(9)], [19, 1]),
            T.RandAugment(),
        ):
            print_late_kernels([T.RandomResizedCrop(20), last], 3)
    """
    assert run_python(code).split() == ["[]"] * 6


def test_loading_the_kernels_of_skipped_steps_runs_no_code_of_the_callers_and_draws_nothing():
    calls = []
    skipped = T.RandomApply([calls.append, T.Lambda(calls.append), T.GaussianNoise(), T.RandomCrop(999)], 1e-9)
    _, state = seeded(0, skipped, noise(3, 4, 4, dtype=torch.int16))
    assert not calls
    assert torch.equal(state, seeded(0, torch.rand, 1)[1])


def test_a_new_process_without_torchvision_compiles_once_and_mends_a_damaged_cache(tmp_path):
    code = """
        import sys
        sys.modules["torchvision"] = None
        import PIL.Image
        from numba.core import event
        import pixmill
        from pixmill import transforms as T

        with event.install_recorder("numba:compile") as compiles:
            result = T.Compose([T.Pad([1, 0], 9), T.ToImage()])(PIL.Image.new("L", (1, 1), 5))
        assert type(result) is pixmill.Image and result.tolist() == [[[9, 5, 9]]]
        print(len(compiles.buffer))
    """
    cold = int(run_python(code, PIXMILL_CACHE_DIR=tmp_path))
    assert int(run_python(code, PIXMILL_CACHE_DIR=tmp_path)) == 0
    smallest = min(tmp_path.rglob("*.bin"), key=lambda path: path.stat().st_size)
    smallest.write_bytes(smallest.read_bytes()[:-100])
    assert 0 < int(run_python(code, PIXMILL_CACHE_DIR=tmp_path)) < cold


@pytest.fixture
def places(tmp_path, monkeypatch):
    """A home and a temporary folder of the test's own, and no chosen cache."""
    for name in ("PIXMILL_CACHE_DIR", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temporary"))
    return tmp_path


def stored_under(folder):
    return list(folder.rglob("*.bin"))


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-1], lambda data: data[:-1] + b"?", lambda data: bytes(len(data))]
)
def test_a_damaged_file_is_made_again(places, damage):
    assert cache.cached("kernel", lambda: b"first") == cache.cached("kernel", lambda: b"unused") == b"first"
    [path] = stored_under(places / "home")
    path.write_bytes(damage(path.read_bytes()))
    assert cache.cached("kernel", lambda: b"second") == cache.cached("kernel", lambda: b"unused") == b"second"


def test_another_kernels_file_is_not_taken_for_this_one(places):
    cache.cached("other", lambda: b"other")
    [path] = stored_under(places)
    path.rename(path.with_stem("kernel"))
    assert cache.cached("kernel", lambda: b"code") == b"code"


def test_a_filled_cache_that_takes_no_more_is_still_read(places):
    cache.cached("kernel", lambda: b"first")
    for name in ("kernel", "new"):  # not even root can open a folder for writing
        (cache.chosen_folder() / f"{name}.lock").unlink(missing_ok=True)
        (cache.chosen_folder() / f"{name}.lock").mkdir()
    assert cache.cached("kernel", lambda: b"unused") == b"first"
    assert cache.cached("new", lambda: b"second") == cache.cached("new", lambda: b"unused") == b"second"
    assert [path.name for path in stored_under(places / "temporary")] == ["new.bin"]


@pytest.mark.parametrize("variable", ["PIXMILL_CACHE_DIR", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME"])
def test_a_chosen_folder_is_used(places, monkeypatch, variable):
    monkeypatch.setenv(variable, str(places / "chosen"))
    cache.cached("kernel", lambda: b"code")
    assert stored_under(places) == stored_under(places / "chosen") != []


def test_without_a_home_the_temporary_folder_serves(places):
    (places / "home").write_text("a file, so that not even root can make a folder here")
    assert cache.cached("kernel", lambda: b"first") == cache.cached("kernel", lambda: b"unused") == b"first"
    assert stored_under(places / "temporary")


def test_with_nowhere_private_to_write_kernels_are_still_made(places):
    (places / "home").touch()
    shared = places / f"temporary/pixmill-{os.getuid()}"
    shared.mkdir()
    shared.chmod(0o777)
    assert cache.cached("kernel", lambda: b"code") == b"code"
    assert not stored_under(places)
