"""Users keep pickles, which name each class's module and attributes. Never write the stored file again."""

import pickle
from pathlib import Path

import pytest
import torch

from pixmill import transforms as T
from support.every_transform import assert_same_results, example

STORED = pickle.loads(Path(__file__).with_name("every_class_0_1.pickle").read_bytes())


@pytest.mark.parametrize("name", STORED)
def test_a_stored_transform_acts_like_a_new_one(name):
    fresh, sample = example(T, name)
    results = []
    for step in (STORED[name], fresh):
        torch.manual_seed(3)
        results.append(step(sample))
    assert repr(STORED[name]) == repr(fresh)
    assert_same_results(*results)
