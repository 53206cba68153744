"""Transforms across the images of a batch or the frames of a clip."""

import json

import numpy as np
import PIL.Image
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision import tv_tensors
from torchvision.transforms import v2

import pixmill
from pixmill import transforms as T
from support import assert_same_as_torchvision, seeded, seeds, step_by_step
from support.annotations import assert_same_sample, in_numpy

each_mix = pytest.mark.parametrize("name", ["MixUp", "CutMix"])


@each_mix
@given(seeds, st.integers(1, 4), st.integers(1, 70), st.sampled_from([0.2, 1.0, 5.0]), st.booleans(), st.booleans())
def test_mixes_are_torchvisions(name, seed, count, width, alpha, video, soft):
    torch.manual_seed(seed)
    images = tv_tensors.Video(torch.rand(count, 2, 3, 9, width)) if video else torch.rand(count, 3, 9, width)
    sample = {"images": images, "labels": torch.rand(count, 7) if soft else torch.randint(7, (count,)), "ids": "a"}
    ours, theirs = (getattr(module, name)(alpha=alpha, num_classes=7) for module in (T, v2))
    (result, state), (expected, expected_state) = seeded(seed, ours, sample), seeded(seed, theirs, sample)
    assert torch.equal(state, expected_state)
    assert_same_sample(result, expected, 1e-6 if name == "MixUp" else 0)
    assert_same_sample(seeded(seed, ours, in_numpy(sample))[0], in_numpy(result), 0)


@each_mix
def test_mixes_fuse_and_are_recorded_and_saved(name, tmp_path):
    mix = getattr(T, name)(alpha=0.7, num_classes=4)
    steps = [T.Pad(2), mix, T.RandomCrop(9), T.ToDtype(torch.float32, scale=True)]
    sample = torch.randint(256, (4, 3, 10, 12), dtype=torch.uint8), torch.arange(4)
    pixmill.save(T.Compose(steps), tmp_path / "mix.json")
    for seed in range(10):
        result, params = T.Compose(steps).record(*sample, generator=torch.Generator().manual_seed(seed))
        assert_same_sample(seeded(seed, step_by_step(steps), sample)[0], result, 0)
        assert_same_sample(
            pixmill.load(tmp_path / "mix.json").replay(json.loads(json.dumps(params)), *sample), result, 0
        )


def test_mixup_rounds_integers():
    images = torch.tensor([0, 255], dtype=torch.uint8).reshape(2, 1, 1, 1)
    (mixed, _), params = T.MixUp(num_classes=2).record(images, torch.arange(2))
    lam = params["steps"][0]["params"]["lam"]
    assert (mixed.dtype, mixed.flatten().tolist()) == (torch.uint8, [round(255 * (1 - lam)), round(255 * lam)])


@each_mix
def test_rows_of_labels_before_the_images_are_not_taken_for_them(name):
    images, labels = torch.rand(3, 1, 8, 8), torch.eye(3)
    expected, _ = seeded(0, getattr(T, name)(), images, labels)
    result, _ = seeded(0, getattr(T, name)(labels_getter=lambda sample: sample[0]), labels, images)
    assert_same_sample(result[::-1], expected, 0)


@each_mix
@pytest.mark.parametrize(
    ("options", "images", "labels", "words"),
    [
        ({"num_classes": 3}, PIL.Image.new("L", (4, 4)), torch.arange(2), "PIL"),
        ({"num_classes": 3}, pixmill.Mask(torch.zeros(2, 1, 4, 4)), torch.arange(2), "masks"),
        ({"num_classes": 3}, torch.zeros(2, 4, 4), torch.arange(2), r"batch of 2.*\(2, 4, 4\)"),
        ({"num_classes": 3}, torch.zeros(3, 1, 4, 4), torch.arange(2), r"batch of 2.*\(3, 1, 4, 4\)"),
        ({"num_classes": 3}, torch.zeros(2, 1, 4, 4), torch.tensor([0, 3]), "0 to 2"),
        ({"num_classes": 3}, torch.zeros(2, 1, 4, 4), torch.zeros(2), "integers"),
        ({"num_classes": 3}, torch.zeros(2, 1, 4, 4), torch.zeros(2, 4), r"\(N, 3\), got \(2, 4\)"),
        ({}, torch.zeros(2, 1, 4, 4), torch.arange(2), "num_classes"),
        ({"labels_getter": lambda sample: sample[1] + 0}, torch.zeros(2, 1, 4, 4), torch.eye(2), "own tensors"),
        ({"alpha": 0}, None, None, "alpha"),
    ],
)
def test_bad_input_to_a_mix(name, options, images, labels, words):
    with pytest.raises(ValueError, match=words):
        getattr(T, name)(**options)(images, labels)


@given(st.integers(1, 40), st.integers(1, 20), st.booleans())
def test_temporal_subsampling_is_torchvisions(frames, count, batch):
    clip = torch.randint(256, (2,) * batch + (frames, 3, 5, 7), dtype=torch.uint8)
    assert_same_as_torchvision(lambda T: T.UniformTemporalSubsample(count), clip, pil=False)
    assert_same_as_torchvision(
        lambda T: T.Compose([T.Pad(1), T.UniformTemporalSubsample(count), T.CenterCrop(4)]), clip, pil=False
    )


def test_subsampling_copies_no_frames_of_its_own_and_leaves_the_clip_alone():
    clip = tv_tensors.Video(torch.rand(9, 3, 8, 8))
    pipeline = T.Compose([T.UniformTemporalSubsample(3), T.Normalize([0.5], [2.0], inplace=True), T.Resize(4)])
    before = clip.clone()
    assert (type(pipeline(clip)), pixmill.explain(pipeline, clip).kernel_calls) == (tv_tensors.Video, 1)
    assert torch.equal(clip, before)


@pytest.mark.parametrize("clip", [np.zeros((4, 4, 3)), torch.zeros(0, 3, 4, 4)])
def test_subsampling_needs_frames(clip):
    with pytest.raises((TypeError, ValueError), match="frame"):
        T.UniformTemporalSubsample(2)(clip)
