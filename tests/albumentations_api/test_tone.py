"""Curves, colours and values against albumentations: equal params give its pixels, and the draws are alike."""

import numpy as np
import pytest

from pixmill import albumentations as A
from support.albumentations_oracle import (
    assert_is_traced,
    assert_results_close,
    assert_same_draws,
    assert_same_results,
    both_results,
    picture,
    targets,
)

ANY, RGB = (3, 0, 5), (3,)
FITTED = "image", "image_per_channel", "min_max", "min_max_per_channel"
CASES = [
    ("Normalize", {}, ANY),
    ("Normalize", {"mean": 0.3, "std": 2, "max_pixel_value": 1}, ANY),
    ("ToFloat", {}, ANY),
    ("ToFloat", {"max_value": 100}, RGB),
    ("RandomBrightnessContrast", {"brightness_limit": 0.6, "contrast_limit": 1.5}, ANY),
    ("RandomGamma", {"gamma_limit": (30, 300)}, ANY),
    ("RGBShift", {"r_shift_limit": 0.3, "g_shift_limit": (-90, 5)}, (3, 0, 2)),
    ("Posterize", {"num_bits": (1, 7)}, ANY),
    ("Posterize", {"num_bits": [(1, 2), (3, 5), (7, 7)]}, RGB),
    ("Solarize", {"threshold_range": (0.1, 0.9)}, ANY),
    ("InvertImg", {}, ANY),
    ("HueSaturationValue", {"hue_shift_limit": 200, "sat_shift_limit": 150, "val_shift_limit": 80}, RGB),
    ("HueSaturationValue", {"hue_shift_limit": 0, "sat_shift_limit": 0}, (3, 0, 1)),
    ("ColorJitter", {"brightness": 0.5, "contrast": 0.9, "saturation": (0, 3)}, (3, 0)),
    ("ColorJitter", {"brightness": 0, "hue": 0}, RGB),
    ("ToGray", {}, RGB),
    ("ToGray", {"num_output_channels": 1}, RGB),
    ("ToGray", {"method": "from_lab"}, RGB),
    *(("ToGray", {"method": each, "num_output_channels": 2}, (3, 5)) for each in ("average", "max", "desaturation")),
    ("ChannelShuffle", {}, ANY),
    ("ChannelDropout", {"channel_drop_range": (1, 2), "fill": 1}, (3, 5)),
]


def image_of(channels, dtype):
    """OpenCV rounds the HSV of the pixels after a row's last whole vector differently, so there are none."""
    return {"image": picture(21, 64, channels, dtype)}


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize(("name", "arguments", "channel_counts"), CASES)
def test_equal_params_give_equal_pixels(name, arguments, channel_counts, dtype):
    levels = 0 if dtype == np.uint8 and name not in ("Normalize", "ToFloat") else 0.025  # 1e-4 of white
    for channels in channel_counts:
        assert_same_results(name, arguments, image_of(channels, dtype), levels=levels)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("normalization", FITTED)
def test_normalising_by_the_images_own_numbers(normalization, dtype):
    """albumentations gives float64 for some."""
    for channels in ANY:
        actual, expected = both_results(
            "Normalize", {"normalization": normalization}, {"image": picture(9, 70, channels, dtype)}
        )
        assert_results_close(actual, expected | {"image": expected["image"].astype(np.float32)})


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_brightness_as_a_share_of_the_mean(dtype):
    data = image_of(5, dtype)

    def as_share(params, _):
        return params | {"beta": params["beta"] / data["image"].mean()}

    assert_same_results("RandomBrightnessContrast", {"brightness_by_max": False}, data, convert=as_share, levels=0.025)


def test_the_end_of_a_row_is_within_a_level_and_other_targets_stay():
    assert_same_results("HueSaturationValue", {}, levels=1)


def listed(*names):
    return lambda params: np.concatenate([np.ravel(params[name]) for name in names])


@pytest.mark.parametrize(
    ("name", "arguments", "numbers"),
    [
        ("RandomBrightnessContrast", {"brightness_limit": (0.3, -0.1)}, listed("alpha", "beta")),
        ("RandomBrightnessContrast", {"contrast_limit": 2, "ensure_safe_range": True}, listed("alpha", "beta")),
        ("RandomGamma", {}, listed("gamma")),
        ("RandomGamma", {"gamma_limit": 150}, listed("gamma")),
        ("RGBShift", {"g_shift_limit": 1, "b_shift_limit": (3, 50)}, listed("noise_map")),
        ("Posterize", {"num_bits": (2, 5)}, listed("num_bits")),
        ("Posterize", {"num_bits": [(1, 2), (3, 5), (7, 7)]}, listed("num_bits")),
        ("Solarize", {"threshold_range": (0.2, 0.7)}, listed("threshold")),
        ("HueSaturationValue", {}, listed("hue_shift", "sat_shift", "val_shift")),
        ("ColorJitter", {"contrast": 1.5}, listed("brightness", "contrast", "saturation", "hue", "order")),
        ("ChannelShuffle", {}, listed("channels_shuffled")),
        ("ChannelDropout", {"channel_drop_range": (1, 2)}, lambda p: [c in p["channels_to_drop"] for c in range(3)]),
    ],
)
def test_draws_are_distributed_alike(name, arguments, numbers):
    assert_same_draws(name, arguments, numbers)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_they_are_one_program(dtype):
    steps = [getattr(A, name)(**arguments, p=0.5) for name, arguments, _ in CASES[4:15]]
    steps += [A.RandomBrightnessContrast(brightness_by_max=False), A.ChannelDropout((1, 2)), A.ToGray(p=0.2)]
    assert_is_traced(*steps, A.Normalize(normalization="image"), inputs=[targets(picture(dtype=dtype))], seeds=range(9))


def test_sixteen_bits_keep_their_range():
    image = picture(dtype=np.float32)
    deep, line = (
        (image * 65535).round().astype(np.uint16),
        {"brightness_limit": (0.1, 0.1), "contrast_limit": (0.2, 0.2)},
    )
    for step in A.RandomBrightnessContrast(**line, p=1), A.RandomGamma((70, 70), p=1), A.InvertImg(p=1), A.ToGray(p=1):
        assert abs(step(image=deep)["image"] / 65535 - step(image=image)["image"]).max() < 2e-4
    assert abs(A.ToFloat()(image=deep)["image"] - image).max() < 1e-5


def test_a_flat_image_normalises_to_zero():
    for normalization in FITTED:
        assert not A.Normalize(normalization=normalization)(image=np.full((5, 7, 3), 0.25, np.float32))["image"].any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: A.ToGray(method="pca"), "lacks method='pca'"),
        (lambda: A.RandomBrightnessContrast(brightness_by_max=False, ensure_safe_range=True), "lacks ensure_safe"),
        (lambda: A.Normalize(std=(1, 0, 1)), "std"),
        (lambda: A.Posterize(8), "num_bits"),
        (lambda: A.Posterize([(1, 2)] * 4, p=1)(image=picture()), "3 channels; got 4"),
        (lambda: A.ToGray(p=1)(image=picture(channels=4)), "3 channels, got 4"),
        (lambda: A.RGBShift(p=1)(image=picture(channels=4)), "3 channels, got 4"),
        (lambda: A.HueSaturationValue(p=1)(image=picture(channels=2)), "1 or 3 channels, got 2"),
        (lambda: A.ChannelDropout((1, 3), p=1)(image=picture()), "channel_drop_range"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
