"""Every public name of the installed torchvision.transforms.v2 is here, with its signature."""

import enum
import inspect
import pickle

import pytest
from torchvision.transforms import v2

from pixmill import functional as F
from pixmill import transforms as T
from support import assert_same, noise

PUBLIC = [
    pytest.param(ours, theirs, name, id=name)
    for ours, theirs in ((T, v2), (F, v2.functional))
    for name in dir(theirs)
    if not name.startswith("_") and callable(getattr(theirs, name))
]


def plain(default):
    """Each library has its own enums, and takes their strings as well."""
    return default.value if isinstance(default, enum.Enum) else default


def parameters(function):
    return [(p.name, p.kind, plain(p.default)) for p in inspect.signature(function).parameters.values()]


def assert_same_signature(ours, theirs):
    ours, theirs = parameters(ours), parameters(theirs)
    if [kind for _, kind, _ in theirs] == [inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD]:
        theirs = []  # nn.Module's constructor, which accepts nothing
    added = [p for p in ours if p not in theirs and p[1] is inspect.Parameter.KEYWORD_ONLY]
    assert [p for p in ours if p not in added] == theirs
    assert all(default is not inspect.Parameter.empty for _, _, default in added)


@pytest.mark.parametrize(("ours", "theirs", "name"), PUBLIC)
def test_name_and_signature(ours, theirs, name):
    assert name in ours.__all__
    ours, theirs = getattr(ours, name), getattr(theirs, name)
    if isinstance(theirs, enum.EnumType):
        assert {member.name: member.value for member in ours} == {member.name: member.value for member in theirs}
        return
    assert_same_signature(ours, theirs)
    if hasattr(theirs, "get_params"):
        assert_same_signature(ours.get_params, theirs.get_params)


def test_a_variant_is_its_function():
    video = noise(2, 3, 8, 9)
    assert_same(F.crop_video(video=video, top=1, left=2, height=3, width=4), video[..., 1:4, 2:6])
    assert_same(F.horizontal_flip_image(video[0].numpy(), layout="CHW").transpose(1, 2, 0), video[0].flip(-1))
    assert (F.get_num_frames_video(video), F.get_image_size(video), F.get_image_num_channels(video)) == (2, [9, 8], 3)
    assert pickle.loads(pickle.dumps(F.resize_image)) is F.resize_image
