"""`accelerate` on timm's pipelines."""

import json

import pytest
import torch
from timm.data import auto_augment, create_transform
from timm.data.random_erasing import RandomErasing
from torchvision import tv_tensors

import pixmill
from support import assert_same, noise, to_pil
from support.every_transform import all_states, assert_same_results, seed_all

LEVEL = 1.01 / 255 / 0.224
"""One level, once normalised."""


def run(seed, transform, image):
    seed_all(seed)
    return transform(image), all_states()


def photo(seed=0, channels=3):
    """Soft patches with a little grain, in a part of the range."""
    patches = pixmill.functional.resize(noise(channels, 6, 8, seed=seed), [45, 61])
    return to_pil(patches // 4 * 3 + noise(channels, 45, 61, seed=seed) // 8)


TRAINING = {"is_training": True, "color_jitter": None}
PLAIN = {
    "eval": {"interpolation": "bicubic"},
    "eval of a rectangle": {"input_size": (3, 24, 40)},
    "squash": {"crop_mode": "squash", "crop_border_pixels": 3},
    "border": {"crop_mode": "border", "crop_pct": 1.0},
    "prefetcher": {"use_prefetcher": True},
    "no augmentation": {"is_training": True, "no_aug": True},
    "random filter": {**TRAINING, "interpolation": "random", "vflip": 0.5},
    "impossible crop": {**TRAINING, "scale": (2, 3), "ratio": (0.5, 0.6)},
    "keep ratio, centre": {**TRAINING, "train_crop_mode": "rkrc"},
    "keep ratio, anywhere": {**TRAINING, "train_crop_mode": "rkrr"},
    **{
        f"erase {mode}": {**TRAINING, "re_prob": 0.8, "re_mode": mode, "re_count": 3}
        for mode in ("const", "rand", "pixel")
    },
}
AUGMENTED = {
    "jitter": {"is_training": True, "color_jitter_prob": 0.8, "grayscale_prob": 0.2, "gaussian_blur_prob": 0.5},
    **{
        policy: {**TRAINING, "auto_augment": policy, "interpolation": "random", "re_prob": 0.25, "re_mode": "pixel"}
        for policy in ("rand-m9-mstd0.5-inc1", "rand-n3-mstd101-tweights", "v0", "originalr", "3a", "augmix-m5-w2")
    },
}
PIPELINES = PLAIN | AUGMENTED


@pytest.mark.parametrize("name", PIPELINES)
def test_no_step_is_left_and_all_draw_the_same(name, tmp_path):
    theirs = create_transform(**{"input_size": 32, **PIPELINES[name]})
    ours = pixmill.accelerate(theirs)
    pixmill.save(ours, tmp_path / "saved.json")  # which refuses any foreign step, whether or not a draw reaches it
    loaded = pixmill.load(tmp_path / "saved.json")
    for seed in range(8):
        (result, states), (expected, expected_states) = run(seed, ours, photo(seed)), run(seed, theirs, photo(seed))
        assert states == expected_states
        assert_same_results(run(seed, loaded, photo(seed))[0], result)
        if name in PLAIN:
            assert_same_results(result, expected, 1 if name == "prefetcher" else LEVEL)


@pytest.mark.parametrize("name", PIPELINES)
def test_generator_record_and_replay(name):
    ours = pixmill.accelerate(create_transform(**{"input_size": 32, **PIPELINES[name]}))
    for seed in range(4):
        result, record = run(seed, ours.record, photo())[0]
        before = all_states()
        assert_same(ours.replay(json.loads(json.dumps(record)), photo()), result)
        first, again = (ours(photo(), generator=torch.Generator().manual_seed(seed)) for _ in range(2))
        assert_same(first, again)
        assert all_states() == before


@pytest.mark.parametrize("name", auto_augment.NAME_TO_OP)
@pytest.mark.parametrize(("channels", "fill"), [(3, (124, 116, 104)), (1, 77)])
def test_each_operation_is_within_a_level_of_pillows(name, channels, fill):
    hparams = {"translate_const": 20, "img_mean": fill, "magnitude_std": 0.5}
    for seed, magnitude in enumerate([0, 1, 3, 5, 7, 9, 10, 12]):
        theirs, image = auto_augment.AugmentOp(name, 0.9, magnitude, hparams), photo(seed, channels)
        (result, states), (expected, wanted) = run(seed, pixmill.accelerate(theirs), image), run(seed, theirs, image)
        assert states == wanted
        assert_same(result, expected, 1, f"magnitude {magnitude}")


@pytest.mark.parametrize("blended", [False, True])
def test_augmix_blends_as_timm(blended):
    ops = auto_augment.augmix_ops(transforms=["Invert", "PosterizeIncreasing", "SolarizeIncreasing"], magnitude=5)
    theirs = auto_augment.AugMixAugment(ops, width=2, blended=blended)
    for seed in range(8):  # timm truncates after each of its two blends
        assert_same(run(seed, pixmill.accelerate(theirs), photo())[0], run(seed, theirs, photo())[0], 2)


def test_erasing_a_batch_leaves_the_input_alone():
    theirs, batch = (
        RandomErasing(0.9, mode="pixel", num_splits=2, device="cpu"),
        noise(6, 3, 9, 11, dtype=torch.float32),
    )
    result, states = run(0, pixmill.accelerate(theirs), batch)
    assert_same(batch, noise(6, 3, 9, 11, dtype=torch.float32))
    expected, expected_states = run(0, theirs, batch)
    assert states == expected_states
    assert_same(result, expected)


def test_an_operation_with_a_function_of_the_users_stays():
    theirs = auto_augment.rand_augment_transform("rand-p1.0", transforms=["Invert"])
    theirs.ops[0].aug_fn = lambda image, **_: image
    assert pixmill.explain(pixmill.accelerate(theirs), photo()).foreign_steps == ["AugmentOp"] * 2


@pytest.mark.parametrize("policy", ["rand-m9", "v0", "augmix-m3"])
def test_a_policy_never_leaves_a_mask_behind(policy):
    ours = pixmill.accelerate(create_transform(32, is_training=True, auto_augment=policy))
    with pytest.raises(TypeError, match="no masks"):
        ours(photo(), tv_tensors.Mask(noise(45, 61)))
