import math

import numpy as np
import PIL.Image
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torchvision import tv_tensors
from torchvision.transforms.v2 import functional as reference

import pixmill
from pixmill import functional as F
from support import as_chw, assert_same, assert_same_as_torchvision, images, noise, pil_image

USUAL = {"dtypes": (torch.uint8, torch.float32), "channels": (3, 1), "batches": ((), (2,), (2, 1))}


@settings(max_examples=40)
@given(images(**USUAL), st.data())
def test_blur_matches_torchvision(image, data):
    size = [2 * data.draw(st.integers(0, min(side - 1, 20))) + 1 for side in (image.shape[-1], image.shape[-2])]
    sigma = data.draw(st.none() | st.floats(0.01, 9) | st.lists(st.floats(0.1, 30), min_size=1, max_size=2))
    tolerance = 1 if image.dtype is torch.uint8 else 2e-6
    assert_same_as_torchvision(lambda T: lambda x: T.functional.gaussian_blur(x, size, sigma), image, 0, tolerance)


@pytest.mark.parametrize("sigma", [0.23, 0.46, 0.69, 1.0, 1.39, 2.0, 5.0])
def test_blur_gives_torchvisions_bytes_on_nearly_all_pixels_even_of_noise(sigma):
    image = noise(3, 60, 90)
    assert (F.gaussian_blur(image, 23, sigma) != reference.gaussian_blur(image, 23, sigma)).float().mean() < 0.005


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(torch.int16, 1), (torch.bool, 0), (torch.float16, 2e-3), (torch.float64, 1e-14)]
)
def test_blur_of_other_dtypes(dtype, tolerance):
    image = noise(5, 20, 30, dtype=dtype)
    assert_same(F.gaussian_blur(image, 7), reference.gaussian_blur(image, 7), tolerance)


def test_wide_integers_keep_their_low_bits():
    image = torch.full((1, 5, 5), 2**24 + 1, dtype=torch.int32)
    assert_same(F.gaussian_blur(image, 3), image)
    assert_same(F.adjust_sharpness(image, 2), image)


@pytest.mark.parametrize("mode", ["1", "LA", "RGBA", "CMYK", "F"])
def test_blur_keeps_the_mode(mode):
    image = pil_image(mode, 12, 17)
    result = F.gaussian_blur(image, 3)
    assert result.mode == mode
    assert_same(result, F.gaussian_blur(as_chw(image), 3))


@pytest.mark.parametrize("size", [1, 5, 23, 63, 65])
def test_blur_keeps_every_flat_level(size):
    image = torch.arange(256, dtype=torch.uint8).view(256, 1, 1).expand(256, 33, 33)
    for sigma in (0.1, 0.7, 2, 1e9):
        assert_same(F.gaussian_blur(image, size, sigma), image)


@pytest.mark.parametrize("size", [[127, 1], [63, 63], [141, 31]])
def test_long_blurs_match_torchvision(size):
    image = noise(1, 40, 80, extremes=True)
    assert_same(F.gaussian_blur(image, size, 30), reference.gaussian_blur(image, size, 30), 1)


def test_an_infinite_pixel_does_not_spread_through_taps_of_no_weight():
    image = torch.zeros(1, 1, 21)
    image[..., 10] = math.inf
    assert F.gaussian_blur(image, [21, 1], 0.2).isfinite().sum() == 18


@settings(max_examples=40)
@given(images(**USUAL), st.floats(0, 4) | st.sampled_from([0.1, 1.9, 1e20]))
def test_sharpness_matches_torchvision(image, factor):
    tolerance = 0
    if image.is_floating_point():
        image, factor, tolerance = image * 1.2 - 0.1, min(factor, 4), 2e-6
    assert_same_as_torchvision(lambda T: lambda x: T.functional.adjust_sharpness(x, factor), image, 0, tolerance)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.int16, 0), (torch.float16, 2e-3), (torch.float64, 1e-14)])
def test_sharpness_of_other_dtypes(dtype, tolerance):
    image = noise(3, 20, 30, dtype=dtype)
    assert_same(F.adjust_sharpness(image, 1.7), reference.adjust_sharpness(image, 1.7), tolerance)


def test_sharpness_takes_any_number_of_channels():
    image = noise(5, 9, 11)
    assert_same(F.adjust_sharpness(image, 2), reference.adjust_sharpness(image[:, None], 2)[:, 0])


@pytest.mark.parametrize("mode", ["LA", "RGBA"])
def test_sharpness_keeps_alpha(mode):
    image = pil_image(mode, 12, 17)
    result, given = as_chw(F.adjust_sharpness(image, 2)), as_chw(image)
    assert_same(result, torch.cat([reference.adjust_sharpness(given[:-1], 2), given[-1:]]))


@given(images(**USUAL, min_side=12, max_side=140), st.data())
def test_fused_filters_equal_their_steps(image, data):
    height, width = image.shape[-2:]
    top, left = data.draw(st.integers(0, height - 1)), data.draw(st.integers(0, width - 1))
    box = top, left, data.draw(st.integers(1, height - top)), data.draw(st.integers(1, width - left))
    choices = [F.vflip, F.hflip, lambda x: F.gaussian_blur(x, [23, 13], 3), lambda x: F.adjust_sharpness(x, 2)]
    steps = data.draw(st.lists(st.sampled_from(choices), min_size=1, max_size=4))

    def run(x):
        for step in steps:
            x = step(x)
        return F.crop(x, *box)

    assert_same(pixmill.adjust_input(run)(image), run(image))


def test_empty_images_pass():
    assert F.gaussian_blur(torch.zeros(0, 3, 8, 8), 3).shape == (0, 3, 8, 8)
    assert F.gaussian_blur(torch.zeros(3, 0, 8), 3).shape == (3, 0, 8)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((4,), ValueError, "kernel_size must be odd"),
        (([3, 2],), ValueError, "kernel_size must be odd"),
        ((-1,), ValueError, "kernel_size"),
        (([3, 3, 3],), ValueError, "kernel_size"),
        ((17,), ValueError, "kernel_size must be less than twice"),
        ((3, 0), ValueError, "sigma must be positive"),
        ((3, math.nan), ValueError, "sigma"),
        ((3, [1, 2, 3]), ValueError, "sigma"),
        ((3, "wide"), TypeError, "sigma"),
    ],
)
def test_bad_blur_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        F.gaussian_blur(np.zeros((8, 20), np.uint8), *arguments)


@pytest.mark.parametrize("image", [PIL.Image.new("P", (8, 8)), tv_tensors.Mask(torch.zeros(8, 8))])
def test_labels_are_never_blurred(image):
    with pytest.raises(TypeError, match="labels or palette indices"):
        F.gaussian_blur(image, 3)


def test_a_negative_sharpness_is_refused():
    with pytest.raises(ValueError, match="sharpness_factor"):
        F.adjust_sharpness(noise(3, 4, 4), -0.1)
