"""The colour transforms: torchvision's draws and pixels."""

import json

import pytest
import torch
from torchvision import tv_tensors
from torchvision.transforms import v2

from pixmill import transforms as T
from support import as_chw, assert_same, assert_same_as_torchvision, noise, pil_image, seeded

TRANSFORMS = {
    "jitter": lambda T: T.ColorJitter(0.4, 0.4, 0.4, 0.1),
    "partial jitter": lambda T: T.ColorJitter(1.5, 0, (1, 1), (-0.5, 0.2)),
    "no jitter": lambda T: T.ColorJitter(),
    "distort": lambda T: T.RandomPhotometricDistort(),
    "permutation": lambda T: T.RandomChannelPermutation(),
    "random grey": lambda T: T.RandomGrayscale(0.6),
    "invert": lambda T: T.RandomInvert(),
    "posterize": lambda T: T.RandomPosterize(3),
    "solarize": lambda T: T.RandomSolarize(0.5),
    "autocontrast": lambda T: T.RandomAutocontrast(),
    "equalize": lambda T: T.RandomEqualize(),
}
MODE_SETTERS = {"grey": lambda T: T.Grayscale(), "tripled grey": lambda T: T.Grayscale(3), "rgb": lambda T: T.RGB()}


@pytest.mark.parametrize("name", TRANSFORMS | MODE_SETTERS)
@pytest.mark.parametrize("shape", [(3, 23, 41), (1, 23, 41), (2, 3, 9, 70)])
def test_same_as_torchvision(name, shape):
    make, image = (TRANSFORMS | MODE_SETTERS)[name], noise(*shape) // 2 + 40
    for seed in range(4):
        assert_same_as_torchvision(make, image, seed)
        assert_same_as_torchvision(make, image / 255, seed, 1e-5, pil=False)


@pytest.mark.parametrize("name", TRANSFORMS)
@pytest.mark.parametrize("mode", ["LA", "RGBA"])
def test_alpha_is_kept(name, mode):
    image = pil_image(mode, 20, 30)
    for seed in range(6):
        result = seeded(seed, TRANSFORMS[name](T), image)[0]
        assert result.mode == mode
        assert_same(result.getchannel("A"), image.getchannel("A"))


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_record_replays_and_masks_are_left_alone(name):
    transform, sample = TRANSFORMS[name](T), (tv_tensors.Image(noise(3, 20, 30)), tv_tensors.Mask(noise(20, 30)))
    result, params = transform.record(sample)
    assert_same(transform.replay(json.loads(json.dumps(params)), sample)[0], result[0])
    assert result[1] is sample[1]


def test_the_order_of_channels_is_free_for_any_number():
    assert_same_as_torchvision(TRANSFORMS["permutation"], noise(5, 4, 6))


def test_a_palette_image_turns_grey_by_its_colours():
    image = pil_image("P", 5, 6)
    assert_same(T.RandomGrayscale(1)(image), v2.Grayscale()(as_chw(image.convert("RGB"))))


def test_jitter_keeps_ranges_and_draws_as_torchvision():
    ours, theirs = (TRANSFORMS["partial jitter"](library) for library in (T, v2))
    ranges = [
        [getattr(each, name) for name in ("brightness", "contrast", "saturation", "hue")] for each in (ours, theirs)
    ]
    assert ranges[0] == ranges[1]
    (order, *drawn), (expected_order, *expected) = (
        seeded(3, each.get_params, *ranges[0])[0] for each in (ours, theirs)
    )
    assert torch.equal(order, expected_order)
    assert drawn == expected


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: T.ColorJitter(hue=0.6), ValueError, "hue"),
        (lambda: T.ColorJitter(brightness=-0.1), ValueError, "brightness"),
        (lambda: T.ColorJitter(contrast=(1.2, 0.8)), ValueError, "contrast"),
        (lambda: T.ColorJitter(saturation=(1, 2, 3)), TypeError, "saturation"),
        (lambda: T.RandomPhotometricDistort(hue=(-0.6, 0)), ValueError, "hue"),
        (lambda: T.Grayscale(2), ValueError, "num_output_channels"),
        (lambda: T.RandomPosterize(9), ValueError, "bits"),
        (lambda: T.RandomSolarize(None), TypeError, "threshold"),
    ],
)
def test_bad_arguments(make, error, message):
    with pytest.raises(error, match=message):
        make()
