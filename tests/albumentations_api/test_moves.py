"""Flips, turns, crops and pads against albumentations."""

import albumentations as theirs
import numpy as np
import pytest
import torch

from pixmill import albumentations as A
from support.albumentations_oracle import (
    assert_is_traced,
    assert_same_distribution,
    assert_same_draws,
    assert_same_results,
    picture,
    targets,
)

SMALL, LARGE = {"height": 20, "width": 31}, {"height": 48, "width": 45, "pad_if_needed": True}
CASES = [
    *((name, {}) for name in ("HorizontalFlip", "VerticalFlip", "Transpose", "RandomRotate90", "D4", "NoOp")),
    *(("Pad", {"padding": (3, 40, 61, 2), "border_mode": mode}) for mode in range(5)),
    ("Pad", {"padding": (2, 5), "fill": 7.6, "fill_mask": 255}),
    ("PadIfNeeded", {"min_height": 44, "min_width": 20, "position": "random", "border_mode": 4}),
    ("Crop", {"x_min": 3, "y_min": 9, "x_max": 52, "y_max": 30}),
    ("Crop", {"x_min": 3, "y_min": 9, "x_max": 60, "y_max": 44, "pad_if_needed": True, "border_mode": 2}),
    ("CenterCrop", SMALL),
    ("CenterCrop", {**LARGE, "fill": 9, "fill_mask": 3}),
    ("RandomCrop", SMALL),
    ("RandomCrop", {**LARGE, "pad_position": "random", "border_mode": 1}),
    ("CropNonEmptyMaskIfExists", SMALL),
]


@pytest.mark.parametrize(("name", "arguments"), CASES)
def test_equal_params_give_equal_results(name, arguments):
    assert_same_results(name, arguments, seeds=range(24 if name == "D4" else 8 if "90" in name else 2))
    for image in (picture(channels=0), picture(channels=6, dtype=np.float32)):
        assert_same_results(name, arguments, targets(image), seeds=[1])


def corners(params):
    return [*params["crop_coords"], *(params.get("pad_params") or {}).values()]


def sides(params):
    return [params[f"pad_{side}"] for side in ("top", "bottom", "left", "right")]


@pytest.mark.parametrize("position", ["center", "top_left", "top_right", "bottom_left", "bottom_right", "random"])
def test_positions_of_padding(position):
    count = 300 if position == "random" else 20
    divisor = {"min_height": 44, "min_width": None, "pad_width_divisor": 19, "position": position}
    assert_same_draws("PadIfNeeded", divisor, sides, count=count)
    beyond = {"x_max": 61, "y_max": 44, "pad_if_needed": True}
    for name, arguments in (("Crop", beyond), ("CenterCrop", LARGE), ("RandomCrop", LARGE)):
        assert_same_draws(name, {**arguments, "pad_position": position}, corners, count=count)


def test_draws():
    elements = ["e", "r90", "r180", "r270", "v", "hvt", "h", "t"]
    assert_same_draws("D4", {}, lambda params: [elements.index(params["group_element"])])
    assert_same_draws("RandomRotate90", {}, lambda params: [params["factor"]])
    assert_same_draws("RandomCrop", {"height": 35, "width": 40}, corners)
    assert_same_draws("CenterCrop", SMALL, corners, count=20)
    assert_same_draws("Pad", {"padding": (1, 2)}, sides, count=20)


@pytest.mark.parametrize("ignored", [{"ignore_values": [5], "ignore_channels": [1]}, {"ignore_values": [1, 2, 5]}])
def test_crops_around_a_mask(ignored):
    places, mask = np.arange(90 * 100, dtype=np.float32).reshape(90, 100), np.zeros((90, 100, 2), np.uint8)
    mask[80:, 3:9, 0], mask[2:9, 60:, 0], mask[40:, 70:, 0], mask[:20, :20, 1] = 1, 1, 5, 2
    starts = []
    for library in (A, theirs):
        crop = library.Compose([library.CropNonEmptyMaskIfExists(12, 16, **ignored)], seed=0)
        starts.append(np.array([divmod(crop(image=places, mask=mask)["image"][0, 0], 100) for _ in range(300)]))
    for axis in range(2):
        assert_same_distribution(starts[0][:, axis], starts[1][:, axis])


def test_a_crop_is_new_contiguous_memory():
    image, crop = picture(), A.RandomCrop(9, 9)
    for _ in range(5):
        result = crop(image=image)["image"]
        assert result.flags.c_contiguous
        assert not np.shares_memory(result, image)


@pytest.mark.parametrize("step", [A.Crop(0, 0, 60, 9), A.CenterCrop(40, 9), A.CropNonEmptyMaskIfExists(40, 9)])
def test_a_crop_that_does_not_fit_raises(step):
    for _ in range(4):
        with pytest.raises(ValueError, match=r"at least .* got 37 x 52"):
            step(image=picture(), mask=picture(channels=0))


def test_programs_equal_eager_steps():
    torch.manual_seed(0)
    assert_is_traced(A.RandomCrop(40, 30, True, "random"), A.D4(), A.PadIfNeeded(44, 44, border_mode=2), A.ToTensorV2())
    turns = A.OneOf([A.RandomRotate90(), A.Transpose(), A.Compose([A.HorizontalFlip(), A.Pad(2)], p=0.5)], p=0.8)
    assert_is_traced(turns, A.SomeOf([A.VerticalFlip(), A.CenterCrop(30, 30), A.NoOp()], 2))
