"""The blurs, sharpening, equalising and compression, against albumentations."""

import math
from types import SimpleNamespace

import albumentations as theirs
import cv2
import numpy as np
import pytest
from albumentations.augmentations.blur.functional import create_motion_kernel

from pixmill import albumentations as A
from pixmill import functional as F
from support.albumentations_oracle import assert_is_traced, assert_same_draws, assert_same_results, picture


def gaussian_params(params, step=None):
    half = params["kernel"][len(params["kernel"]) // 2 :]
    sigma = math.sqrt(0.5 / math.log(half[0] / half[1])) if len(half) > 1 else 1.0
    return {"kernel_size": len(params["kernel"]), "sigma": sigma}


def sharpen_params(params, step=None):
    alpha, matrix = params["alpha"], params["sharpening_matrix"]
    return {"alpha": alpha, "lightness": None if matrix is None else (float(matrix[1, 1]) - 1) / alpha - 7}


CASES = [
    ("Blur", {}, None, 1),
    ("Blur", {"blur_limit": (41, 99)}, None, 1),
    ("MedianBlur", {"blur_limit": 9}, None, 0),
    ("GaussianBlur", {}, gaussian_params, 1),
    ("GaussianBlur", {"blur_limit": 5}, gaussian_params, 1),
    ("Sharpen", {}, sharpen_params, 1),
    ("ImageCompression", {"quality_range": (5, 100)}, None, 0),
    ("ImageCompression", {"quality_range": (5, 100), "compression_type": "webp"}, None, 1),
    ("CLAHE", {}, None, 0),
    ("CLAHE", {"clip_limit": (2, 50), "tile_grid_size": (4, 3)}, None, 0),
    *(("Equalize", {"mode": mode, "by_channels": by}, None, 0) for mode in ("cv", "pil") for by in (True, False)),
]


@pytest.mark.parametrize(("name", "arguments", "convert", "levels"), CASES)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_equal_params_give_equal_pixels(name, arguments, convert, levels, dtype):
    levels = levels if dtype is np.uint8 or name == "ImageCompression" else 0
    further = {"CLAHE": (), "Equalize": (), "MedianBlur": (4, 5)}.get(name, (2, 5))  # those that albumentations takes
    for channels in 0, 1, 3, *further:
        data = {"image": picture(channels=channels, dtype=dtype)}
        assert_same_results(name, arguments, data, convert=convert, levels=levels)
    data = {"images": np.stack([picture(dtype=dtype, seed=seed) for seed in range(2)])}
    assert_same_results(name, arguments, data, [0], convert, levels=levels)


@pytest.mark.parametrize("mode", ["cv", "pil"])
def test_equalize_on_few_levels(mode):
    for image in (np.full((30, 30), 7, np.uint8), picture(channels=0) // 128 + 9, picture(3, 4)):
        assert_same_results("Equalize", {"mode": mode}, {"image": image}, [0])


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.uint8, 1), (np.float32, 1e-6)])
def test_motion_blur_has_their_line(dtype, tolerance):
    rng, image = np.random.default_rng(0), picture(channels=5, dtype=dtype)
    for size in [3, 5, 7, 21] * 20:
        angle, (direction, *shift) = rng.uniform(0, 360), rng.uniform(-1, 1, 3)
        given = iter(shift)
        kernel = create_motion_kernel(size, angle, direction, True, SimpleNamespace(uniform=lambda *_: next(given)))  # noqa: B023
        expected = theirs.MotionBlur().apply(image, kernel / kernel.sum())
        shift = [each * (size // 2) / 2 for each in shift]
        actual = A.MotionBlur().apply(image, kernel_size=size, angle=angle, direction=direction, shift=shift)
        np.testing.assert_allclose(actual.astype(float), expected, 0, tolerance)


def test_floats_are_clipped_where_albumentations_clips_them():
    data = {"image": 3 * picture(dtype=np.float32) - 1}
    for name, convert in ("Blur", None), ("GaussianBlur", gaussian_params), ("MedianBlur", None), ("CLAHE", None):
        assert_same_results(name, {}, data, [0], convert)


def test_the_gaussian_method_does_not_wrap_around_on_levels():
    arguments = {"method": "gaussian", "kernel_size": 7, "sigma": 1.5, "alpha": (0.9, 0.9)}
    assert_same_results("Sharpen", arguments, {"image": picture(dtype=np.float32)}, [0], sharpen_params)
    image = picture()
    expected = theirs.Sharpen(**arguments, p=1)(image=image / np.float32(255))["image"] * 255
    np.testing.assert_allclose(A.Sharpen(**arguments, p=1)(image=image)["image"], expected, 0, 0.501)


def test_a_sigma_of_zero_follows_from_the_size():
    result = A.GaussianBlur((7, 7), 0, p=1)(image=picture())["image"]
    np.testing.assert_allclose(result.astype(int), cv2.GaussianBlur(picture(), (7, 7), 1.4), 0, 1)


def line_of(kernel):
    ys, xs = np.nonzero(kernel) - np.array(len(kernel) // 2)
    return [len(kernel), len(ys), ys.mean(), xs.mean(), np.ptp(ys), np.ptp(xs), (ys * xs).mean()]


def our_line(params):
    size = params["kernel_size"]
    dot = np.pad(np.ones((1, 1), np.float32), size)
    spread = A.MotionBlur().apply(dot, **params)
    return line_of(F.center_crop(spread, size)[::-1, ::-1])


@pytest.mark.parametrize(
    ("name", "arguments", "numbers", "their_numbers"),
    [
        ("Blur", {}, lambda params: [params["kernel"]], None),
        ("MedianBlur", {"blur_limit": (5, 11)}, lambda params: [params["kernel"]], None),
        ("CLAHE", {}, lambda params: [params["clip_limit"]], None),
        ("ImageCompression", {}, lambda params: [params["quality"]], None),
        ("Sharpen", {}, lambda params: [*params.values()], lambda params: [*sharpen_params(params).values()]),
        ("GaussianBlur", {}, lambda params: [*params.values()], lambda params: [*gaussian_params(params).values()]),
        ("GaussianBlur", {"blur_limit": 5}, lambda p: [p["kernel_size"]], lambda p: [len(p["kernel"])]),
        ("MotionBlur", {}, our_line, lambda params: line_of(params["kernel"])),
        (
            "MotionBlur",
            {"blur_limit": (9, 15), "allow_shifted": False, "angle_range": (10, 50), "direction_range": (0, 1)},
            our_line,
            lambda params: line_of(params["kernel"]),
        ),
    ],
)
def test_draws_have_their_distribution(name, arguments, numbers, their_numbers):
    assert_same_draws(name, arguments, numbers, their_numbers)


@pytest.mark.parametrize("blur_limit", [2, 4, (0, 5), (7, 3), (4, 6)])
def test_sizes_are_put_right_with_a_warning(blur_limit):
    with pytest.warns(UserWarning, match="blur_limit"):
        expected = theirs.Blur(blur_limit).blur_limit
    with pytest.warns(UserWarning, match="blur_limit"):
        assert A.Blur(blur_limit).blur_limit == expected


def test_what_is_lacking_says_so():
    with pytest.raises(NotImplementedError, match="mask"):
        A.Equalize(mask=np.ones((4, 4), np.uint8))
    with pytest.raises(NotImplementedError, match="blur_limit=301"):
        A.MedianBlur(301)


def test_all_but_compression_are_traced():
    blurs = A.Blur(), A.MotionBlur(), A.MedianBlur(), A.GaussianBlur()
    assert_is_traced(*blurs, A.Sharpen(), A.Sharpen(method="gaussian"), A.CLAHE(), A.Equalize(by_channels=False))
