"""`accelerate` on an object of the user's that holds pipelines, and on what holds none."""

import functools
import pickle
import types
import warnings

import pytest
import torch
from torch.utils.data import DataLoader, TensorDataset
from torchvision import transforms as v1

import pixmill
from pixmill import functional as F
from pixmill import transforms as T
from support import assert_same, noise, seeded


class MultiCrop:
    def __init__(self):
        flip = v1.RandomHorizontalFlip()
        self.large = v1.Compose([v1.RandomCrop(12), flip])
        self.small, self.same = [v1.Compose([v1.RandomCrop(4), flip, torch.flipud])] * 2, self.large

    def __call__(self, image):
        return [self.large(image), *(pipeline(image) for pipeline in self.small)]


def assert_same_views(ours, theirs):
    for view, expected in zip(*(seeded(1, each, noise(3, 16, 20))[0] for each in (ours, theirs)), strict=True):
        assert_same(view, expected)


def test_a_copy_holds_the_converted_pipelines():
    theirs = MultiCrop()
    theirs.itself = theirs
    ours = pixmill.accelerate(theirs)
    assert type(ours) is MultiCrop
    assert all(isinstance(pipeline, T.Compose) for pipeline in (ours.large, *ours.small))
    assert ours.same is ours.large
    assert type(theirs.large) is type(theirs.small[0]) is v1.Compose
    assert_same_views(pickle.loads(pickle.dumps(ours)), theirs)


@pytest.mark.parametrize("container", [v1.Compose, T.Compose])
def test_such_an_object_is_found_among_steps(container):
    theirs = container([T.Pad(1), v1.RandomApply([MultiCrop()], 1.0)])
    ours = pixmill.accelerate(theirs)
    assert isinstance(ours.transforms[1].transforms[0].large, T.Compose)
    assert type(theirs.transforms[1].transforms[0].large) is v1.Compose
    assert_same_views(ours, theirs)


def test_a_method_among_the_attributes_is_the_copys():
    theirs = MultiCrop()
    theirs.views = theirs.__call__
    ours = pixmill.accelerate(theirs)
    assert (ours.views.__self__, theirs.views.__self__) == (ours, theirs)


def test_a_partial_holds_its_function_and_arguments():
    def both(first, image, second):
        return first(image), second(image)

    theirs = functools.partial(both, v1.RandomCrop(5), second=v1.RandomCrop(3))
    ours = pixmill.accelerate(theirs)
    assert isinstance(ours.args[0], T.Transform)
    assert isinstance(ours.keywords["second"], T.Transform)
    assert_same_views(ours, theirs)
    assert isinstance(pixmill.accelerate(functools.partial(F.resize, size=3)), T.Compose)


def test_the_object_need_not_be_callable():
    module = type("DataModule", (), {})()
    module.pipelines = {"train": v1.RandomCrop(4), "views": MultiCrop()}
    ours = pixmill.accelerate(module).pipelines
    assert isinstance(ours["train"], T.Transform)
    assert isinstance(ours["views"].large, T.Compose)
    with pytest.raises(TypeError, match="pipeline must be"):
        pixmill.accelerate(types.SimpleNamespace(size=4))


@pytest.mark.parametrize(
    "given",
    [
        torch.flipud,
        torch.nn.Linear(2, 2),
        v1.Compose([torch.flipud]),
        TensorDataset(torch.zeros(2)),
        DataLoader(TensorDataset(torch.zeros(2))),
    ],
    ids=lambda given: type(given).__name__,
)
def test_nothing_to_convert_is_a_warning(given):
    with pytest.warns(UserWarning, match="found nothing to convert.* It takes") as caught:
        pixmill.accelerate(given)
    assert caught[0].filename == __file__


def test_what_runs_on_pixmill_already_is_no_warning():
    with warnings.catch_warnings(action="error"):
        for given in (T.Pad(1), F.hflip, T.Compose([T.Pad(1), torch.flipud])):
            assert isinstance(pixmill.accelerate(given), T.Transform)
        assert type(pixmill.accelerate(pixmill.accelerate(MultiCrop()))) is MultiCrop
