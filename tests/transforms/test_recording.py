"""`generator=`, `record` and `replay`, for every transform and for other people's code."""

import json
import random

import numpy as np
import pytest
import torch
from torchvision.transforms import v2

from pixmill import transforms as T
from support import assert_same, noise, to_pil
from support.every_transform import SHAPE, all_states, assert_same_results, example, seed_all, transform_names


class Shift(T.Transform):
    def make_params(self, flat_inputs):
        return {"by": (int(torch.randint(9, ())),), "gain": torch.rand(1)}

    def transform(self, inpt, params):
        assert type(params["by"]) is tuple
        return inpt.roll(params["by"]) * params["gain"]


class Field(T.Transform):
    def make_params(self, flat_inputs):
        return {"field": torch.rand(flat_inputs[0].shape)}

    def transform(self, inpt, params):
        return inpt + params["field"] + torch.rand(1)


class OwnObject(T.Transform):
    def make_params(self, flat_inputs):
        return {"rows": slice(int(torch.randint(9, ())), None)}

    def transform(self, inpt, params):
        return inpt[:, params["rows"]]


class OwnForward(T.Transform):
    def forward(self, image):
        return T.RandomCrop(9)(image) + torch.rand(1)


class OwnCompose(T.Compose):
    def forward(self, image):
        return super().forward(image) + torch.rand(1)


class OwnCrop(T.RandomCrop):
    def make_params(self, flat_inputs):
        return super().make_params(flat_inputs) | {"top": int(torch.randint(3, ()))}


def hooked():
    step = T.RandomCrop(9)
    step.register_forward_hook(lambda module, inputs, output: output + torch.rand(1))
    return T.Compose([step])


OTHERS = {
    "params with a tuple and a tensor": Shift,
    "a field of noise": Field,
    "params that JSON cannot hold": OwnObject,
    "own forward": OwnForward,
    "subclass of a built-in": lambda: OwnCrop(9),
    "subclass of Compose": lambda: OwnCompose([T.RandomCrop(9)]),
    "hooked": hooked,
    "lambda": lambda: T.Lambda(lambda image: image + torch.rand(1)),
    "foreign": lambda: T.Compose([T.RandomCrop(16), v2.RandomRotation(40), T.RandomCrop(12), OwnForward(), Field()]),
    "nested": lambda: T.MultiView([T.RandomOrder([Shift(), T.RandomApply([v2.RandomCrop(9), T.GaussianNoise()])])] * 2),
}
each_transform = pytest.mark.parametrize("name", [*transform_names(), *OTHERS])


def case(name):
    return (OTHERS[name](), noise(*SHAPE, dtype=torch.float32)) if name in OTHERS else example(T, name)


@each_transform
def test_a_generator_gives_the_global_ones_draws_and_leaves_that_alone(name):
    transform, image = case(name)
    for seed in range(4):
        torch.manual_seed(seed)
        expected, expected_state = transform(image), torch.get_rng_state()
        seed_all(99)
        before, generator = all_states(), torch.Generator().manual_seed(seed)
        assert_same_results(transform(image, generator=generator), expected)
        assert torch.equal(generator.get_state(), expected_state)
        assert all_states() == before


@each_transform
def test_record_is_a_call_and_replay_repeats_it(name):
    transform, image = case(name)
    for seed in range(4):
        seed_all(seed)
        expected, expected_states = transform(image), all_states()
        seed_all(seed)
        result, record = transform.record(image)
        assert_same_results(result, expected)
        assert all_states() == expected_states
        assert json.loads(json.dumps(record, allow_nan=False)) == record
        assert len(json.dumps(record)) < 25_000

        seed_all(99)
        before = all_states()
        assert transform.record(image, generator=torch.Generator().manual_seed(seed))[1] == record
        assert_same_results(transform.replay(record, image), expected)
        assert all_states() == before


def test_replay_rewinds_pythons_and_numpys_generators_for_foreign_code():
    pipeline = T.Compose([lambda x: x + random.gauss(0, 1) + np.random.normal(), lambda x: x * 2])  # noqa: NPY002
    result, record = pipeline.record(torch.zeros(1, 2, 2))
    assert [set(entry["generators"]) for entry in record["steps"]] == [{"python", "numpy"}, set()]
    before = all_states()
    assert_same(pipeline.replay(json.loads(json.dumps(record)), torch.zeros(1, 2, 2)), result)
    assert all_states() == before


def test_replay_on_another_image_and_container():
    pipeline, image = T.Compose([T.RandomCrop(9), T.RandomHorizontalFlip(), T.RandomVerticalFlip()]), noise(*SHAPE)
    result, record = pipeline.record(to_pil(image))
    assert_same(pipeline.replay(record, 255 - image.numpy(), layout="CHW").transpose(1, 2, 0), 255 - np.asarray(result))


def test_record_with_several_arguments():
    crop = T.RandomCrop(9)
    (image, label), record = crop.record(noise(*SHAPE), "cat")
    assert label == "cat"
    assert_same(crop.replay(record, noise(*SHAPE), "dog")[0], image)


CROP, FLIP = T.RandomCrop(9), T.RandomHorizontalFlip()


def edited(transform, **changes):
    record = transform.record(noise(*SHAPE))[1]
    record["steps"][0].update(changes)
    return record


@pytest.mark.parametrize(
    ("transform", "record", "message"),
    [
        (FLIP, lambda: edited(CROP), "step 1 is RandomCrop, and the pipeline's is RandomHorizontalFlip"),
        (T.Compose([CROP, FLIP]), lambda: edited(CROP), "goes on to RandomHorizontalFlip"),
        (CROP, lambda: edited(T.Compose([CROP, FLIP])), "ends after 1 steps, before RandomHorizontalFlip"),
        (CROP, lambda: edited(CROP, params={}), "params for RandomCrop lack 'needs_pad'"),
        (CROP, lambda: edited(CROP, params=[1]), "must be an object or null"),
        (CROP, lambda: edited(CROP) | {"version": 2}, "version 2.*a newer pixmill"),
        (CROP, lambda: edited(CROP) | {"steps": [3]}, "must be a list of objects"),
        (CROP, lambda: [1, 2], "pixmill.record"),
        (T.RandomChoice([CROP]), lambda: edited(T.RandomChoice([CROP]), params={"order": [1]}), "from 0 to 0, got 1"),
        (OwnForward(), lambda: edited(OwnForward(), generators={"torch": "AAAA"}), "OwnForward is damaged"),
        (OwnForward(), lambda: edited(OwnForward(), generators=None), "no state"),
    ],
)
def test_a_record_that_does_not_fit_is_refused(transform, record, message):
    record = record()
    before = all_states()
    with pytest.raises(ValueError, match=message):
        transform.replay(record, noise(*SHAPE))
    assert all_states() == before
    assert CROP(noise(*SHAPE)).shape == (3, 9, 9)


@pytest.mark.parametrize("call", [CROP, CROP.record, OwnForward()])
def test_a_generator_must_be_torchs(call):
    with pytest.raises(TypeError, match=r"generator must be a torch\.Generator"):
        call(noise(*SHAPE), generator=np.random.default_rng(0))
