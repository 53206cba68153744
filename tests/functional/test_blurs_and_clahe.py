"""The box, median and motion blurs and CLAHE, against OpenCV and NumPy."""

import cv2
import numpy as np
import PIL.Image
import pytest
import torch
from numpy.lib.stride_tricks import sliding_window_view

import pixmill
from pixmill import functional as F
from pixmill import transforms as T
from pixmill.core.arithmetic.colour_spaces import FROM_LAB, FROM_YCRCB, TO_LAB, TO_YCRCB
from pixmill.engine.primitives.colour_spaces import ConvertColours
from support.albumentations_oracle import picture
from support.programs import assert_programs_equal_eager_steps

SHAPES = (1, 1, 1), (2, 5, 3), (37, 131, 6)
FILTERS = {
    "box": lambda x: F.box_blur(x, (5, 3)),
    "median": lambda x: F.median_blur(x, 5),
    "large median": lambda x: F.median_blur(x, 15),
    "motion": lambda x: F.motion_blur(x, 7, 25, 0.3, (1, -1)),
    "clahe": lambda x: F.clahe(x, 3, (3, 2)),
}


def samples(shape, dtype):
    rng = np.random.default_rng(shape)
    if dtype.startswith("float"):
        return rng.normal(size=shape).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def squares(image, size, mode):
    padded = np.pad(image, [(size // 2, size // 2)] * 2 + [(0, 0)], mode)
    return sliding_window_view(padded, (size, size), (0, 1)).reshape(*image.shape, -1)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "float16", "float32"])
def test_the_median_is_exact(dtype):
    for shape in SHAPES:
        image = samples(shape, dtype)
        for size in (1, 3, 5, 7, 9, 15):
            expected = np.sort(squares(image, size, "edge"))[..., size * size // 2]
            np.testing.assert_array_equal(F.median_blur(image, size), expected)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_the_largest_median_counts_without_overflow(dtype):
    image = samples((2, 9, 1), dtype)
    np.testing.assert_array_equal(F.median_blur(image, 255), np.median(squares(image, 255, "edge"), -1))


@pytest.mark.parametrize(("dtype", "tolerance"), [("uint8", 0.6), ("uint16", 0.6), ("float32", 1e-6)])
def test_box_and_motion_blur_are_means(dtype, tolerance):
    for shape in SHAPES:
        image = samples(shape, dtype)
        for size in (1, 3, 9):
            around = squares(image, size, "reflect").astype(float)
            square = around.reshape(*shape, size, size)
            for result, taps in (
                (F.box_blur(image, size), around),
                (F.box_blur(image, (size, 1)), square[..., size // 2, :]),
                (F.motion_blur(image, size, 90), square[..., size // 2]),
                (F.motion_blur(image, size, 0, 1), square[..., size // 2, size // 2 :]),
            ):
                assert result.dtype == dtype
                np.testing.assert_allclose(result, taps.mean(-1), 0, tolerance)


def test_gaussian_blur_and_sharpness_take_many_bands_of_16_bits():
    image = samples((9, 20, 13), "uint16")
    for apply in (lambda x: F.gaussian_blur(x, 5), lambda x: F.adjust_sharpness(x, 0.5)):
        np.testing.assert_allclose(apply(image), 65535 * apply(image / 65535), 0, 1.3)  # sharpness rounds twice


def test_the_angle_of_motion_is_counter_clockwise():
    dot = np.pad(np.array([[255]], np.uint8), 2)
    np.testing.assert_array_equal(F.motion_blur(dot, 3, 45)[1:4, 1:4], 85 * np.eye(3)[::-1])


def assert_converts_as_opencv(colours):
    convert = pixmill.adjust_input(lambda x, kind: x._with(ConvertColours(x.pixels, kind)))
    for kind, code in (
        (TO_LAB, cv2.COLOR_RGB2LAB),
        (FROM_LAB, cv2.COLOR_LAB2RGB),
        (TO_YCRCB, cv2.COLOR_RGB2YCrCb),
        (FROM_YCRCB, cv2.COLOR_YCrCb2RGB),
    ):
        assert np.array_equal(convert(colours, kind), cv2.cvtColor(colours, code)), kind


def test_colour_spaces_have_opencvs_bytes():
    assert_converts_as_opencv(samples((500, 1001, 3), "uint8"))


@pytest.mark.long
def test_every_colour_has_opencvs_bytes():
    assert_converts_as_opencv(np.arange(1 << 24, dtype="<u4").view("u1").reshape(4096, 4096, 4)[..., :3].copy())


@pytest.mark.parametrize(("clip_limit", "grid"), [(2.5, (8, 8)), (0, (1, 1)), (40, (4, 3)), (0.01, (2, 7))])
@pytest.mark.parametrize("gain", [1, 200], ids=["uint8", "uint16"])
def test_clahe_of_each_band_has_opencvs_values(clip_limit, grid, gain):
    for shape in (3, 2, 1), (48, 64, 3), (48, 131, 5):
        image = picture(*shape) * (np.uint16(gain) if gain > 1 else np.uint8(1)).reshape(1)
        bands = [cv2.createCLAHE(clip_limit, grid).apply(band.copy()) for band in image.transpose(2, 0, 1)]
        np.testing.assert_array_equal(F.clahe(image, clip_limit, grid, per_channel=True), np.dstack(bands))


def test_clahe_keeps_alpha_and_the_scale_of_other_dtypes():
    image = picture(channels=4)
    result = np.asarray(F.clahe(PIL.Image.fromarray(image)))
    np.testing.assert_array_equal(result, np.dstack([F.clahe(image[..., :3]), image[..., 3]]))
    np.testing.assert_allclose(F.clahe(image / np.float32(255)), F.clahe(image) / 255, 0, 1e-6)
    deep = image.astype(np.int16) * 50
    np.testing.assert_allclose(F.clahe(deep, 0), F.clahe(deep.astype(np.uint16), 0) / 2, 0, 1)


@pytest.mark.parametrize("apply", FILTERS.values(), ids=FILTERS)
def test_containers_batches_and_crops_give_the_same_pixels(apply):
    images = np.stack([picture(41, 70, seed=seed) for seed in range(2)])
    expected = np.stack([apply(image) for image in images])
    np.testing.assert_array_equal(apply(PIL.Image.fromarray(images[0])), expected[0])
    np.testing.assert_array_equal(apply(torch.from_numpy(images).permute(0, 3, 1, 2)).permute(0, 2, 3, 1), expected)
    for top, left in (0, 1), (19, 30):
        fused = pixmill.adjust_input(lambda x, *box: F.vflip(F.crop(apply(F.invert(x)), *box)))
        np.testing.assert_array_equal(
            fused(255 - images, top, left, 21, 39), expected[:, top : top + 21, left : left + 39][:, ::-1]
        )
    assert apply(torch.zeros(3, 0, 8)).shape == (3, 0, 8)


def test_the_classes_run_in_programs():
    steps = T.BoxBlur(3), T.MotionBlur(5, direction=(-1, 1)), T.MedianBlur(3), T.CLAHE((1, 4), 3), T.RandomCrop(20)
    assert_programs_equal_eager_steps(T.Compose(steps), [picture(), picture(45, 40)])


def test_only_the_median_takes_a_mask():
    mask = pixmill.Mask(np.pad(np.array([[7]], np.uint8), 1))
    assert not F.median_blur(mask, 3).data.any()
    for name in ("box", "motion", "clahe"):
        with pytest.raises(TypeError, match="mask"):
            FILTERS[name](mask)
    with pytest.raises(TypeError, match="mode P"):
        F.median_blur(PIL.Image.new("P", (3, 3)), 3)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda x: F.box_blur(x, 4), "kernel_size"),
        (lambda x: F.box_blur(x, 10**6 + 1), "kernel_size"),
        (lambda x: F.median_blur(x, 257), "kernel_size"),
        (lambda x: F.motion_blur(x, 2), "kernel_size"),
        (lambda x: F.motion_blur(x, 3, np.nan), "angle"),
        (lambda x: F.motion_blur(x, 3, 0, 2), "direction"),
        (lambda x: F.clahe(x, -1), "clip_limit"),
        (lambda x: F.clahe(x, 2, 0), "grid_size"),
        (lambda x: F.clahe(x, 2, 5000), "grid_size"),
    ],
)
def test_bad_arguments_are_named(call, name):
    with pytest.raises(ValueError, match=name):
        call(picture())
