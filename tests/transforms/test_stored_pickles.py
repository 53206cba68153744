"""Users keep pickles, which name each class's module and attributes. Never write a stored file again: add another."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import torch

import pixmill
from pixmill import transforms as T
from support import noise, seeded
from support.every_transform import SHAPE, assert_same_results, example, transform_names
from support.image_files import picture, saved
from support.onnx_models import model_of, node
from support.users_own import TopRows, halved


def stored(*names):
    files = (pickle.loads(Path(__file__).with_name(f"{name}.pickle").read_bytes()) for name in names)
    return {name: value for each in files for name, value in each.items()}


def graph():
    nodes = [node("Cast", "x", "a", to=1), node("Sub", "a,mean", "b"), node("Slice", "b,starts,ends,axes")]
    constants = {"mean": np.float32([[[1]], [[2]], [[3]]]), "starts": [2], "ends": [9], "axes": [1]}
    return pixmill.from_onnx(model_of(nodes, {"x": np.zeros(SHAPE, np.uint8)}, **constants))


IMAGE = noise(*SHAPE)
TRANSFORMS, OTHERS = (
    stored(
        "every_class_0_1",
        "blocks_0_1",
        "colour_0_2",
        "filters_0_2",
        "detection_0_2",
        "patches_0_2",
        "turns_0_2",
        "distortions_0_2",
    ),
    stored("toolkit_0_1"),
)
NEW_AND_USED = {
    "Operator": (lambda: TopRows(4), lambda step: step(IMAGE)),
    "pointwise": (lambda: pixmill.pointwise(halved), lambda step: step(IMAGE)),
    "from_onnx": (graph, lambda step: step(IMAGE)),
    "Spec": (lambda: pixmill.Spec(SHAPE, torch.uint8, "CHW"), lambda spec: pixmill.plan(T.Pad(1), spec).submit(IMAGE)),
    "Plan": (lambda: pixmill.plan(T.RandomCrop(5), pixmill.Spec(SHAPE, "uint8", "CHW")), lambda p: p.submit(IMAGE)),
    "Collate": (lambda: pixmill.Collate(T.RandomCrop(5)), lambda collate: collate([(IMAGE, 0), (IMAGE, 1)])),
    "open_image": (lambda: pixmill.open_image(saved(picture(9, 12), "PNG")), T.RandomCrop(5)),
}


@pytest.mark.parametrize("name", sorted(set(transform_names()) - {"Lambda", "LinearTransformation"}))
def test_a_stored_transform_acts_like_a_new_one(name):
    fresh, sample = example(T, name)
    assert repr(TRANSFORMS[name]) == repr(fresh)
    assert_same_results(*(seeded(3, step, sample)[0] for step in (TRANSFORMS[name], fresh)))


@pytest.mark.parametrize("name", NEW_AND_USED)
def test_whatever_else_is_stored_acts_like_a_new_one(name):
    new, used = NEW_AND_USED[name]
    assert_same_results(*(seeded(3, used, value)[0] for value in (OTHERS[name], new())))
