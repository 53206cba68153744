import colorsys

import cv2
import numpy as np
import pytest
import torch

from pixmill import functional as F
from pixmill import transforms as T
from support import CONTAINERS, as_chw, assert_same, noise, pil_image, seeded
from support.programs import assert_programs_equal_eager_steps


def by_opencv(image, hue, saturation, value, saturation_gain, value_gain):
    h, s, v = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2HSV).astype(np.int16))
    s = np.where(s == 0, 0, np.clip(s * saturation_gain + saturation, 0, 255))
    planes = (h + hue) % 180, s, np.clip(v * value_gain + value, 0, 255)
    return cv2.cvtColor(np.dstack(planes).astype(np.uint8), cv2.COLOR_HSV2RGB)


@pytest.mark.parametrize("step", [61, pytest.param(1, marks=pytest.mark.long)])
@pytest.mark.parametrize("amounts", [(7.5, -12, 9, 1, 1), (-200.5, 40, -30, 1, 1), (0, 0, 0, 1.625, 0.75)])
def test_levels_are_opencvs(amounts, step):
    colours = np.arange(0, 1 << 24, step, dtype=np.uint32)
    image = colours[: len(colours) & -256].view(np.uint8).reshape(-1, 256, 4)[..., :3].copy()
    actual = F.shift_hsv(image, *amounts[:3], sat_gain=amounts[3], val_gain=amounts[4])
    assert np.array_equal(actual, by_opencv(image, *amounts))


@pytest.mark.parametrize(("dtype", "white"), [(np.float32, 1), (np.float64, 1), (np.uint16, 65535)])
def test_other_dtypes_are_not_rounded_to_levels(dtype, white):
    image = (np.random.default_rng(0).random((1, 300, 3)) * white).astype(dtype)
    expected = [
        colorsys.hsv_to_rgb((h - 50.5 / 180) % 1, min(s * 1.2 + 9 / 255, 1), max(v - 20.5 / 255, 0))
        for h, s, v in (colorsys.rgb_to_hsv(*pixel) for pixel in image[0].astype(float) / white)
    ]
    actual = F.shift_hsv(image, -50.5, 9, -20.5, sat_gain=1.2)
    assert actual.dtype == dtype
    assert abs(actual[0] / white - expected).max() < 2e-5


def test_every_container_gives_the_same_and_alpha_is_kept():
    image = noise(3, 9, 70)
    expected = F.shift_hsv(image, 30, 20, -10)
    for make in CONTAINERS.values():
        assert_same(as_chw(F.shift_hsv(make(image), 30, 20, -10)), expected)
    pil = pil_image("RGBA", 5, 9)
    colours, alpha = as_chw(pil).split(3)
    assert_same(as_chw(F.shift_hsv(pil, 30)), torch.cat([F.shift_hsv(colours, 30), alpha]))


def test_a_grey_image_has_only_a_value_and_no_shift_changes_nothing():
    assert F.shift_hsv(np.array([[0, 100, 200]], np.uint8), 9, 9, 5, val_gain=1.5).tolist() == [[5, 155, 255]]
    assert_same(F.shift_hsv(noise(3, 9, 9)), noise(3, 9, 9))


def test_the_class_draws_within_its_ranges_and_is_traced():
    step = T.RandomShiftHSV(10, (1, 2), val_gain=1.5, p=1)
    drawn = np.array([list(seeded(seed, step.make_params, [])[0].values()) for seed in range(200)])
    assert np.allclose([drawn.min(0), drawn.max(0)], [[-10, 1, 0, 1, 0], [10, 2, 0, 1, 2.5]], atol=0.4)
    assert_programs_equal_eager_steps(step, [noise(3, 9, 70), noise(1, 9, 70), noise(3, 5, 5, dtype=torch.float32)])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: F.shift_hsv(noise(5, 4, 4), 1), "1 or 3 channels, got 5"),
        (lambda: F.shift_hsv(noise(3, 4, 4), val_gain=-1), "val_gain"),
        (lambda: T.RandomShiftHSV(sat_shift=(2, 1)), "sat_shift"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
