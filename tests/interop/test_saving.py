"""`save` and `load`."""

import json
import math
import os
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import torch
from torchvision import tv_tensors
from torchvision.transforms import v2

import pixmill
from pixmill import transforms as T
from pixmill.pipeline.json_values import from_json, to_json
from support import assert_same, run_python, seeded
from support.every_transform import MIX_SAMPLES, assert_same_results, example, transform_names

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "pipeline.json"


def reloaded(transform, path):
    pixmill.save(transform, path)
    json.loads(path.read_text(), parse_constant=pytest.fail)
    return pixmill.load(str(path))


@pytest.mark.parametrize("name", [name for name in transform_names() if name not in ("Lambda", *MIX_SAMPLES)])
def test_every_class_comes_back(name, path):
    transform, image = example(T, name)
    loaded = reloaded(transform, path)
    assert (type(loaded), repr(loaded)) == (type(transform), repr(transform))
    for seed in range(3):
        assert_same_results(seeded(seed, loaded, image)[0], seeded(seed, transform, image)[0])


def test_layout_device_added_keywords_and_changed_attributes_are_kept(path):
    rotation = T.RandomRotation(30, padding_mode="reflect", layout="CHW", device="cpu")
    rotation.degrees = [5.0, 6.0]
    loaded = reloaded(rotation, path)
    assert (loaded.layout, loaded.device, loaded.padding_mode, loaded.degrees) == ("CHW", "cpu", "reflect", [5, 6])


def test_per_type_dicts_and_other_libraries_enums(path):
    fill = {tv_tensors.Mask: 255, PIL.Image.Image: (1, 2, 3), np.ndarray: -math.inf, pixmill.Image: 4, "others": None}
    dtypes = {torch.Tensor: torch.bfloat16, tv_tensors.Image: None}
    steps = [T.Pad(1, fill), T.ToDtype(dtypes), T.Resize(4, v2.InterpolationMode.BICUBIC)]
    pad, to_dtype, resize = reloaded(T.RandomApply(torch.nn.ModuleList(steps)), path).transforms
    assert (pad.fill, to_dtype.dtype, resize.interpolation) == (fill, dtypes, T.InterpolationMode.BICUBIC)


@pytest.mark.parametrize(
    "value",
    [
        [math.nan, math.inf, -0.0, 2**70, (1, [2, ()]), {"$step": 1}, {3: None}],
        torch.tensor([[math.nan, 1.5]], dtype=torch.bfloat16).T,
        torch.tensor(True),
        torch.empty(0, 4),
        np.arange(6, dtype=np.uint16).reshape(2, 3)[:, ::-1],
    ],
    ids=repr,
)
def test_values_come_back(value):
    assert repr(from_json(json.loads(json.dumps(to_json(value), allow_nan=False)))) == repr(value)


def test_loading_needs_no_torchvision(path):
    pixmill.save(T.Pad(1, {tv_tensors.Image: 7}), path)
    code = """
        import sys, pixmill
        print(pixmill.load(sys.argv[1]).fill == {pixmill.Image: 7}, "torchvision" in sys.modules, "timm" in sys.modules)
    """
    assert run_python(code, path).split() == ["True", "False", "False"]


class Resize(T.Resize):
    """A subclass that hides behind its base's name."""


def hooked():
    step = T.CenterCrop(3)
    step.register_forward_hook(lambda *_: None)
    return step


@pytest.mark.parametrize(
    ("step", "name"),
    [
        (T.Lambda(abs), "Lambda"),
        (abs, "abs"),
        (Resize(3), "Resize"),
        (v2.Pad(1), "Pad.*accelerate"),
        (hooked(), "Cent"),
    ],
)
def test_code_is_refused_by_name_and_the_old_file_stays(step, name, path):
    path.write_text("old")
    with pytest.raises(TypeError, match=f"cannot save {name}"):
        pixmill.save(T.Compose([T.Pad(1), T.RandomApply([step])]), path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_what_would_not_load_is_not_saved(path):
    flip = T.RandomHorizontalFlip()
    flip.p = 7
    with pytest.raises(ValueError, match="cannot save RandomHorizontalFlip: p must be"):
        pixmill.save(flip, path)


def test_a_failed_write_leaves_the_old_file(path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*pipeline\.json"):
        pixmill.save(T.Pad(1), path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_saving_keeps_links_and_permissions(path):
    path.touch(0o600)
    (link := path.with_name("link.json")).symlink_to(path)
    pixmill.save(T.Pad(1), link)
    assert (link.is_symlink(), path.stat().st_mode & 0o777, pixmill.load(path).padding) == (True, 0o600, 1)


def document(step, version=1):
    return json.dumps({"format": "pixmill.pipeline", "version": version, "pipeline": step})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a saved pipeline"),
        (document({"$step": "Identity"})[:-9], "not a saved pipeline"),
        pytest.param("[" * 100_000, "not a saved pipeline", id="deep"),
        ("[]", "pixmill.pipeline"),
        (document({"$step": "Identity"}, 2), "version 2.*a newer pixmill"),
        (document({"$step": "Identity"}, "1"), "version '1'"),
        (document(None), "must be a step"),
        (document({"$step": "Compose", "transforms": [{"$step": "Swirl"}]}), "unknown step 'Swirl'"),
        (document({"$step": "Lambda", "lambd": "abs"}), "unknown step 'Lambda'"),
        (document({"$step": "Compose", "transforms": [{"$class": "torch.Tensor"}]}), "only be a key"),
        (document({"$step": "Pad", "padding": 1, "colour": 3}), "cannot load Pad.*colour"),
        (document({"$step": "Pad", "padding": "wide"}), "cannot load Pad: padding must be"),
        (document({"$step": "Pad", "padding": {"$code": "1"}}), "no kind that this pixmill knows"),
        (document({"$step": "Pad", "padding": 1, "fill": {"$dict": [[{"$class": "os.PathLike"}, 1]]}}), "os.PathLike"),
        (document({"$step": "ToDtype", "dtype": {"$dtype": "load"}}), "cannot read the value.*load"),
        (document({"$step": "Pad", "padding": {"$tensor": {"dtype": "int8", "shape": [9], "base64": ""}}}), "tensor"),
    ],
)
def test_a_bad_file_is_refused(text, message, path):
    path.write_text(text)
    with pytest.raises(ValueError, match=message):
        pixmill.load(path)


def test_files_of_version_1_always_open():
    """Never regenerate these: they stand for the files that users keep."""
    pipeline = pixmill.load(FIXTURES / "pipeline_v1.json")
    record = json.loads((FIXTURES / "record_v1.json").read_text())
    expected = torch.from_numpy(np.load(FIXTURES / "result_v1.npy"))
    image = (torch.arange(3 * 20 * 26) * 37 % 251).to(torch.uint8).reshape(3, 20, 26)
    assert_same(pipeline.replay(record, image), expected, 0.02)  # one level, once normalised
