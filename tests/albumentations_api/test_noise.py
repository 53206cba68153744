"""Noise and dropout against albumentations. It is given our noise, which is read off a plain image."""

from types import SimpleNamespace

import albumentations as theirs
import numpy as np
import pytest
import torch
from albumentations.augmentations.pixel.functional import iso_noise

import pixmill
from pixmill import albumentations as A
from pixmill import functional as F
from pixmill.engine.border import tagged
from pixmill.functional import noise
from pixmill.pipeline.sample import listening
from support.albumentations_oracle import (
    Supplying,
    assert_is_traced,
    assert_results_close,
    assert_same_distribution,
    assert_same_draws,
    assert_same_results,
    both_results,
    picture,
    pipeline,
    targets,
)

DTYPES = pytest.mark.parametrize("dtype", [np.uint8, np.float32])


def given(step, params, image):
    with listening(Supplying(step, params)):
        return step(image=image)["image"]


def grey_like(image):
    return np.full(image.shape, 0.5, np.float32)


def assert_mostly_equal(actual, expected):
    """The noise was read off with rounding errors, which may tip a level."""
    assert_results_close({"image": actual}, {"image": expected}, levels=1 if actual.dtype == np.uint8 else 0.025)
    assert actual.dtype != np.uint8 or (actual != expected).mean() < 0.01


@DTYPES
@pytest.mark.parametrize("arguments", [{}, {"per_channel": False}, {"noise_scale_factor": 0.3}])
def test_gauss_noise_of_one_field(arguments, dtype):
    step = A.GaussNoise(**arguments, p=1)
    for image in picture(channels=5, dtype=dtype), picture(channels=0, dtype=dtype):
        field = (given(step, {"seed": 3, "mean": 0, "sigma": 1 / 16}, grey_like(image)) - 0.5) * 16
        expected = theirs.GaussNoise().apply(image, (field * 0.3 + 0.1) * (255 if dtype == np.uint8 else 1))
        assert_mostly_equal(given(step, {"seed": 3, "mean": 0.1, "sigma": 0.3}, image), expected)


@DTYPES
@pytest.mark.parametrize("per_channel", [False, True])
def test_multiplicative_noise(per_channel, dtype):
    image, arguments = picture(channels=5, dtype=dtype), {"multiplier": (0.2, 1.9), "per_channel": per_channel}
    step = A.MultiplicativeNoise(**arguments, elementwise=True, p=1)
    field = given(step, {"seed": 3}, grey_like(image)) * 2
    assert_mostly_equal(given(step, {"seed": 3}, image), theirs.MultiplicativeNoise().apply(image, field))
    assert_same_results("MultiplicativeNoise", arguments, {"image": image}, levels=0)


@DTYPES
def test_iso_noise_of_one_field(dtype):
    image, intensity = picture(dtype=dtype), 0.4
    unit = image / np.float32(255 if dtype == np.uint8 else 1)
    result = noise.sensor_noise(unit, 3, 0, intensity)
    before, after = ((each.max(-1) + each.min(-1)) / 2 for each in (unit, result))
    events = np.round((after - before) / (1 - before) / intensity)
    turns = (noise.normal_noise(grey_like(before), 3, 0, 1 / 16) - 0.5) * 16
    fields = SimpleNamespace(poisson=lambda rate, size: events, normal=lambda mean, sigma, size: turns * sigma)
    expected = iso_noise(image, 1.0, intensity, fields)
    params = {"random_seed": 3, "color_shift": 1.0, "intensity": intensity}
    assert_mostly_equal(given(A.ISONoise(p=1), params, image), expected)


NOISES = [
    ("GaussNoise", {"std_range": (0.1, 0.1), "mean_range": (0.05, 0.05)}),
    ("GaussNoise", {"std_range": (0.1, 0.1), "per_channel": False}),
    ("MultiplicativeNoise", {"elementwise": True}),
    ("MultiplicativeNoise", {"elementwise": True, "per_channel": True}),
    ("ISONoise", {"color_shift": (1, 1), "intensity": (0.6, 0.6)}),
    ("PixelDropout", {"dropout_prob": 0.3}),
    ("PixelDropout", {"dropout_prob": 0.3, "per_channel": True}),
    ("GridDropout", {"ratio": 0.9, "random_offset": False, "holes_number_xy": (1, 1), "fill": "random"}),
]


@pytest.mark.parametrize(("name", "arguments"), NOISES)
def test_fields_are_distributed_alike(name, arguments):
    """So are the differences between channels and between neighbours, which shows what is independent."""
    image, their_step = np.full((128, 128, 3), (0.6, 0.5, 0.4), np.float32), getattr(theirs, name)(**arguments, p=1)
    image[:64] /= 2
    their_step.set_random_seed(0)
    torch.manual_seed(0)
    results = getattr(A, name)(**arguments, p=1)(image=image)["image"], their_step(image=image)["image"]
    for axis, count in (0, 0), (0, 1), (1, 1), (2, 1):
        ours, expected = (np.diff(each, count, axis)[::2, ::2, 0].ravel().astype(float).round(3) for each in results)
        assert_same_distribution(ours, expected, f"differences along axis {axis}")


def test_normal_noise_has_its_tails():
    field = (noise.normal_noise(np.full((600, 600), 0.5, np.float32), 1, 0, 1 / 16).astype(float) - 0.5) * 16
    assert [(field**power).mean() for power in (1, 2, 4)] == pytest.approx([0, 1, 3], abs=0.01, rel=0.02)
    assert 850 < (abs(field) > 3).sum() < 1100  # 972 are expected


@pytest.mark.parametrize("name", ["GaussNoise", "MultiplicativeNoise"])
def test_amounts_are_distributed_alike(name):
    image, their_step = np.full((16, 16), 0.5, np.float32), getattr(theirs, name)(p=1)
    their_step.set_random_seed(0)
    torch.manual_seed(0)
    ours, expected = ([step(image=image)["image"] for _ in range(300)] for step in (getattr(A, name)(p=1), their_step))
    for statistic in np.mean, np.std:
        assert_same_distribution(statistic(ours, (1, 2)), statistic(expected, (1, 2)))


def holes_of(params):
    holes = np.reshape(params["holes"], (-1, 4))
    holes = holes[holes[:, 3] > holes[:, 1]]
    return [len(holes), *holes[0], *holes[-1], *(holes[:, 2:] - holes[:, :2]).sum(0)]


DROPOUTS = [
    ("CoarseDropout", {"num_holes_range": (2, 9), "hole_height_range": (0.2, 0.6), "fill_mask": 9}),
    ("CoarseDropout", {"hole_height_range": (5, 60), "hole_width_range": (9, 30), "fill": (0, 1, 1)}),
    ("GridDropout", {"fill": 1, "fill_mask": 9}),
    ("GridDropout", {"unit_size_range": (9, 14), "ratio": 0.8}),
    ("GridDropout", {"holes_number_xy": (2, 5), "random_offset": False, "shift_xy": (7, 2)}),
]


@pytest.mark.parametrize(
    ("name", "arguments", "numbers"),
    [
        *((*each, holes_of) for each in DROPOUTS),
        ("ISONoise", {}, lambda params: [params["color_shift"], params["intensity"]]),
        ("MultiplicativeNoise", {"per_channel": True}, lambda params: params["multiplier"]),
    ],
)
def test_draws_are_distributed_alike(name, arguments, numbers):
    assert_same_draws(name, arguments, numbers)


@DTYPES
@pytest.mark.parametrize(("name", "arguments"), DROPOUTS)
def test_equal_holes_give_equal_targets(name, arguments, dtype):
    for seed, rules in enumerate([{}, {"min_visibility": 0.7}, {"min_area": 80}]):
        assert_results_close(*both_results(name, arguments, targets(picture(dtype=dtype), seed), seed, **rules))


def test_each_hole_gets_one_random_colour():
    result = noise.fill_holes(
        np.zeros((2, 600, 3), np.uint8), [[x, 0, x + 2, 2] for x in range(0, 600, 2)], "random_uniform"
    )
    assert (result[:, 1::2] == result[0, ::2]).all()
    assert_same_distribution(result[0, ::2].ravel(), np.arange(256))


@pytest.mark.parametrize("rules", [{"min_visibility": 0.6}, {"min_area": 70}])
def test_pixel_dropout_of_one_field(rules):
    arguments, data = {"dropout_prob": 0.4, "drop_value": (1, 2, 3), "mask_drop_value": 9, "p": 1}, targets()
    step, their_step = A.PixelDropout(**arguments), theirs.PixelDropout(**arguments)
    dropped = given(step, {"seed": 3}, np.zeros(data["mask"].shape, np.uint8)) > 0
    fields = {"drop_mask": dropped[..., None], "drop_values": np.uint8([1, 2, 3]), "mask_drop_mask": dropped}
    their_step.get_params_dependent_on_data = lambda params, data: fields | {"mask_drop_values": np.uint8(9)}
    with listening(Supplying(step, {"seed": 3})):
        actual = pipeline(A, step, **rules)(**data)
    assert_results_close(actual, pipeline(theirs, their_step, **rules)(**data))
    assert 0 < len(actual["bboxes"]) < len(data["bboxes"])


@DTYPES
def test_they_are_one_program(dtype):
    steps = [getattr(A, name)(**arguments) for name, arguments in (*NOISES[::2], *DROPOUTS)]
    steps += [A.MultiplicativeNoise(per_channel=True), A.PixelDropout(drop_value=None, mask_drop_value=1)]
    assert_is_traced(*steps, inputs=[targets(picture(dtype=dtype))], seeds=range(9))


def test_a_later_crop_does_not_move_the_noise():
    image = picture(40, 150)
    for name, arguments in NOISES:
        step = getattr(A, name)(**arguments)
        params = step.make_params([tagged(image)])
        noisy = pixmill.adjust_input(lambda x, step=step, params=params: step.transform(x, params))
        cropped = pixmill.adjust_input(lambda x, noisy=noisy: F.vflip(F.crop(noisy(x), 7, 21, 30, 99)))
        assert np.array_equal(cropped(image), noisy(image)[36:6:-1, 21:120]), name


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: A.CoarseDropout(fill="inpaint_ns"), "lacks fill='inpaint_ns'"),
        (lambda: A.CoarseDropout(hole_width_range=(8, 16)), "hole_width_range"),
        (lambda: A.CoarseDropout(fill=(1, 2), p=1)(image=picture()), "3 channels"),
        (lambda: A.GridDropout(unit_size_range=(9, 99), p=1)(image=picture()), "unit_size_range"),
        (lambda: A.ISONoise(p=1)(image=picture(channels=0)), "3 channels, got 1"),
        (lambda: A.GaussNoise((5, 50)), "std_range"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
