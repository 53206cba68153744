"""Flips, turns, crops and pads against albumentations."""

import pytest

from pixmill import albumentations as A
from support.albumentations_oracle import assert_is_traced, assert_same_draws, assert_same_results

CASES = [("HorizontalFlip", {}), ("VerticalFlip", {}), ("ChannelShuffle", {})]


@pytest.mark.parametrize(("name", "arguments"), CASES)
def test_equal_params_give_equal_results(name, arguments):
    assert_same_results(name, arguments)


def test_draws():
    assert_same_draws("ChannelShuffle", {}, lambda params: params["channels_shuffled"])


def test_programs_equal_eager_steps():
    assert_is_traced(A.HorizontalFlip(), A.OneOf([A.VerticalFlip(), A.ChannelShuffle()]), A.ToTensorV2())
