"""Resizes, warps and distortions against albumentations."""

from unittest import mock

import albumentations as theirs
import numpy as np
import pytest
import torch
from albumentations.augmentations.geometric import functional as their_functions

from pixmill import albumentations as A
from support.albumentations_oracle import (
    assert_is_traced,
    assert_same_distribution,
    assert_same_draws,
    assert_same_results,
    picture,
    pipeline,
    targets,
)

pytestmark = pytest.mark.filterwarnings("ignore:ShiftScaleRotate is a special case")
TIES = 0.002
"""The share of a mask's pixels whose position float32 may round to the other neighbour."""
MOVES = {"scale": (0.7, 1.3), "translate_percent": (-0.2, 0.1), "rotate": (-50, 70), "shear": (-15, 10)}
FILLS = {"fill": (9, 200.6, 300), "fill_mask": 7}
RESIZES = [
    ("Resize", {"height": 20, "width": 70}),
    ("Resize", {"height": 20, "width": 31, "area_for_downscale": "image"}),
    ("LongestMaxSize", {"max_size": [30, 77]}),
    ("LongestMaxSize", {"max_size_hw": (50, 40)}),
    ("SmallestMaxSize", {"max_size": 29}),
    ("SmallestMaxSize", {"max_size_hw": (None, 80)}),
    ("RandomScale", {"scale_limit": 0.6}),
    ("RandomResizedCrop", {"size": (30, 24)}),
    ("RandomSizedCrop", {"min_max_height": (10, 45), "size": (24, 30), "w2h_ratio": 1.3}),
    ("RandomSizedBBoxSafeCrop", {"height": 24, "width": 30, "erosion_rate": 0.3}),
    ("Downscale", {"scale_range": (0.2, 0.9)}),
]
WARPS = [
    ("Rotate", FILLS),
    ("Rotate", {"crop_border": True, "rotate_method": "ellipse"}),
    ("Affine", {**MOVES, **FILLS}),
    ("Affine", {**MOVES, "fit_output": True, "keep_ratio": True}),
    ("Affine", {"translate_px": {"x": (-9, 9)}, "scale": {"y": (0.5, 2)}, "balanced_scale": True}),
    ("ShiftScaleRotate", {"shift_limit_y": 0.3, "scale_limit": (0.1, 0.4)}),
    ("Perspective", FILLS),
    ("Perspective", {"scale": 0.2, "keep_size": False}),
    ("Perspective", {"fit_output": True}),
]
DISTORTIONS = [
    ("ElasticTransform", {"alpha": 60, "sigma": 4, **FILLS}),
    ("ElasticTransform", {"alpha": 30, "sigma": 9, "keypoint_remapping_method": "direct"}),
    ("GridDistortion", {}),
    ("GridDistortion", {"num_steps": 4, "normalized": False, **FILLS}),
    ("OpticalDistortion", {"distort_limit": (0.2, 0.6), **FILLS}),
    ("OpticalDistortion", {"distort_limit": 0.2, "mode": "fisheye"}),
]


@pytest.fixture
def convert(monkeypatch):
    """Gives our params for theirs. Their distortions keep only maps, so this watches what those are made from."""
    spies = {}
    for name in ("generate_grid", "get_camera_matrix_distortion_maps", "get_fisheye_distortion_maps"):
        monkeypatch.setattr(
            their_functions, name, spies.setdefault(name, mock.Mock(wraps=getattr(their_functions, name)))
        )

    def converted(params, step):
        if isinstance(step, theirs.GridDistortion):
            return dict(zip(("steps_x", "steps_y"), spies["generate_grid"].call_args.args[1:3], strict=True))
        if isinstance(step, theirs.OpticalDistortion):
            name = "get_camera_matrix_distortion_maps" if step.mode == "camera" else "get_fisheye_distortion_maps"
            return {"k": spies[name].call_args.args[1]}
        if isinstance(step, theirs.ElasticTransform):
            return {"displacement": (moves_in(params) * 2 / params["map_x"].shape[::-1])[None]}
        return params

    return converted


def moves_in(params):
    """In pixels, for their elastic params."""
    y, x = np.indices(params["map_x"].shape)
    return np.stack((params["map_x"] - x, params["map_y"] - y), -1)


@pytest.mark.parametrize(("name", "arguments"), RESIZES + WARPS + DISTORTIONS)
def test_equal_params_give_equal_results(name, arguments, convert):
    share = 0 if (name, arguments) in RESIZES else TIES
    assert_same_results(name, arguments, convert=convert, levels=1, mask_share=share, distance=5e-3)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("flag", range(7))
def test_every_filter_of_a_resize(flag, dtype):
    for size, channels in ((17, 23), 3), ((80, 91), 0), ((20, 75), 5), ((37, 26), 1):
        data = {"image": picture(channels=channels, dtype=dtype)}
        arguments = {"height": size[0], "width": size[1], "interpolation": flag}
        levels = 0 if flag in (0, 6) else 1 if dtype is np.uint8 else 0.01
        assert_same_results("Resize", arguments, data, range(1), levels=levels)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize(("down", "up"), [(0, 0), (1, 0), (2, 0), (3, 0), (4, 0), (6, 6), (0, 1), (0, 2)])
def test_every_filter_of_a_downscale(down, up, dtype):
    arguments = {"scale_range": (0.15, 0.9), "interpolation_pair": {"downscale": down, "upscale": up}}
    assert_same_results("Downscale", arguments, {"image": picture(dtype=dtype)}, levels=1)


@pytest.mark.parametrize("border_mode", range(5))
@pytest.mark.parametrize(("name", "arguments"), [("Affine", MOVES), WARPS[-1], DISTORTIONS[-2]])
def test_every_border_and_filter_of_a_warp(name, arguments, border_mode, convert):
    for flag, dtype, channels in (1, np.uint8, 3), (2, np.uint8, 3), (3, np.float32, 3), (2, np.float32, 0):
        how = {**arguments, "border_mode": border_mode, "interpolation": flag, "fill": (1, 0, 1)}
        data = {"image": picture(channels=channels, dtype=dtype), "mask": targets()["mask"]}
        assert_same_results(
            name, how, data, range(2), convert, levels=1 if dtype is np.uint8 else 0.02, mask_share=TIES
        )


@pytest.mark.parametrize("border_mode", [2, 4])
def test_a_mirroring_border_repeats_boxes(border_mode):
    data = {name: value for name, value in targets().items() if name != "keypoints"}
    assert_same_results("Affine", {**MOVES, "border_mode": border_mode}, data, levels=1, mask_share=TIES)


@pytest.mark.parametrize(("name", "arguments"), [RESIZES[0], ("Affine", MOVES)])
def test_masks_can_be_blended(name, arguments):
    soft = picture(channels=0, dtype=np.float32)
    result = getattr(A, name)(**arguments, mask_interpolation=1, p=1)(image=soft, mask=soft)
    assert np.array_equal(result["mask"], result["image"])


def test_halving_takes_every_other_pixel_of_a_mask():
    mask = np.arange(500, dtype=np.int32)[None].repeat(4, 0)
    halved = A.Affine(scale=0.5, p=1)(image=np.zeros((4, 500), np.uint8), mask=mask)["mask"]
    assert halved[1, 125:375].tolist() == list(range(1, 500, 2))


def test_pixels_past_the_last_cell_of_a_grid_repeat_its_edge():
    ramp = np.arange(14, dtype=np.uint8)[None].repeat(5, 0)
    result = A.GridDistortion(5, 0, normalized=False, p=1)(image=ramp)["image"]
    assert result[0, -3:].tolist() == [12, 12, 12]


def test_a_scale_that_would_mirror_boxes_without_end_is_refused():
    with pytest.raises(ValueError, match="scale is too small"):
        pipeline(A, A.Affine(1e-6, border_mode=4, p=1))(**targets())


def test_one_fill_value_serves_every_channel():
    black = np.zeros((40, 40, 6), np.uint8)
    for step in A.OpticalDistortion((5, 5), fill=7, p=1), A.Perspective((0.2, 0.2), fit_output=True, fill=7, p=1):
        result = step(image=black, generator=torch.Generator().manual_seed(0))["image"]
        assert result.max((0, 1)).tolist() == [7] * 6


def test_a_distortion_keeps_keypoints_that_overlap_and_drops_boxes_that_it_does_not_show():
    composed = pipeline(A, A.OpticalDistortion((-0.5, -0.5), mode="fisheye", p=1))
    boxes, points = [[0, 0, 2, 2], [20, 15, 30, 25]], [[25, 18, 0, 1]] * 2
    result = composed(image=picture(), bboxes=boxes, labels=["corner", "middle"], keypoints=points)
    assert (result["labels"], len(result["keypoints"])) == (["middle"], 2)


def matrix_and_size(params):
    sizes = [params[name] for name in ("max_height", "max_width", "x_min", "y_max") if params.get(name, -1) >= 0]
    return [*np.ravel(params["matrix"][:2]), *params.get("output_shape", ())[:2], *sizes]


@pytest.mark.parametrize(("name", "arguments"), RESIZES[2:] + WARPS)
def test_draws(name, arguments):
    def numbers(params):
        if "crop_coords" in params:
            left, top, right, bottom = params["crop_coords"]
            return left, top, right - left, bottom - top
        return matrix_and_size(params) if "matrix" in params else [params["scale"]]

    if name == "RandomSizedBBoxSafeCrop":
        crops = []
        for library in A, theirs:
            composed = pipeline(library, library.RandomSizedBBoxSafeCrop(**arguments))
            composed.set_random_seed(0)
            data = {"image": picture(), "keypoints": []}
            for boxes in [[9, 5, 20, 20], [15, 12, 40, 30]], []:
                given = {**data, "bboxes": boxes, "labels": [0] * len(boxes), "keypoints": [[26, 18, 0, 1]]}
                crops.append(np.array([row for _ in range(150) for row in composed(**given)["keypoints"]]))
        for ours, original in zip(crops[:2], crops[2:], strict=True):
            for column in 0, 1, 3:
                assert_same_distribution(ours[:, column].round(3), original[:, column].round(3))
    else:
        assert_same_draws(name, arguments, numbers, count=300)


@pytest.mark.parametrize(("name", "arguments"), DISTORTIONS[2:])
def test_draws_of_grids_and_lenses(name, arguments, convert):
    step = getattr(theirs, name)(**arguments)

    def numbers(params):
        return np.hstack(list(params.values()))

    assert_same_draws(name, arguments, numbers, lambda params: numbers(convert(params, step)), count=200)


@pytest.mark.parametrize(
    "arguments",
    [
        {"sigma": 3},
        {"sigma": 12},
        {"sigma": 50, "same_dxdy": True},
        {"sigma": 10, "noise_distribution": "uniform"},
        {"sigma": 20, "approximate": True},
    ],
)
def test_draws_of_elastic_fields(arguments):
    def numbers(moves):
        """At the corners, on an edge and inside; the slopes; and how x and y go together."""
        slopes = moves[18, 30] - moves[18, 24], moves[22, 26] - moves[15, 26]
        return np.hstack(
            (*moves[[0, -1, 0, 18], [0, -1, 26, 26]], *slopes, moves[-1, 9, 0] * moves[0, 9, 1], moves.std())
        )

    def ours(params):
        return numbers(params["displacement"][0].numpy() * (52 / 2, 37 / 2))

    assert_same_draws("ElasticTransform", {"alpha": 99, **arguments}, ours, lambda p: numbers(moves_in(p)), count=250)


@pytest.mark.parametrize("cases", [RESIZES[2::2], RESIZES[7::2], WARPS[1:4], WARPS[4:7], DISTORTIONS[::2]])
def test_programs_equal_eager_steps(cases):
    assert_is_traced(*(getattr(A, name)(**arguments, p=0.8) for name, arguments in cases), seeds=range(4))


def test_lanczos_is_refused_for_a_warp():
    with pytest.raises(NotImplementedError, match=r"interpolation=cv2\.INTER_LANCZOS4"):
        A.Rotate(interpolation=4)
