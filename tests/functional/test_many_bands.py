"""Images of many bands and of 16 bits, for which torchvision has no answer."""

import numpy as np
import PIL.Image
import pytest
import torch

from pixmill import functional as F
from pixmill import transforms as T
from support import seeded
from support.every_transform import SHAPE, example, transform_names
from support.programs import assert_programs_equal_eager_steps

KINDS = pytest.mark.parametrize(
    ("dtype", "white", "step"), [(np.uint8, 255, 1), (np.uint16, 65535, 1), (np.float32, 1, 1e-6)]
)


def bands(dtype, white, *shape):
    return (np.random.default_rng(0).random(shape) ** 2 * white).astype(dtype)


@KINDS
@pytest.mark.parametrize("count", [2, 4, 13])
def test_grey_is_the_mean_of_the_bands(count, dtype, white, step):
    images = bands(dtype, white, 2, 9, 70, count)
    images[1] = images[1] / 2
    reals = images.astype(float)
    for function, axes in (F.adjust_contrast, (1, 2, 3)), (F.adjust_saturation, 3):
        expected = np.clip(1.6 * reals - 0.6 * reals.mean(axes, keepdims=True), 0, white)
        assert abs(function(images, 1.6) - expected).max() <= 1.01 * step
    for grey, channels in (F.rgb_to_grayscale(images), 1), (T.RandomGrayscale(1)(images), count):
        assert (grey.shape[-1], grey.dtype) == (channels, dtype)
        assert abs(grey - reals.mean(3, keepdims=True)).max() <= step


@pytest.mark.parametrize("dtype", [torch.uint16, torch.int16, torch.int32])
@pytest.mark.parametrize("clip", [True, False])
def test_noise_on_wide_integers(dtype, clip):
    white = torch.iinfo(dtype).max
    image = torch.from_numpy(bands(np.int64, white, 5, 9, 70))
    expected = image + (seeded(0, torch.randn, image.shape)[0].double() * 0.2 * white + 0.1 * white).long()
    expected = (expected.clamp(0, white) if clip else expected).to(dtype)
    actual = seeded(0, F.gaussian_noise, image.to(dtype), 0.1, 0.2, clip)[0]
    assert actual.dtype == dtype
    assert (actual.long() - expected.long()).abs().max() <= 1


def test_selecting_channels():
    image = bands(np.uint16, 65535, 4, 6, 13)
    assert np.array_equal(T.SelectChannels([12, 0, 0, -2])(image), image[..., [12, 0, 0, -2]])
    assert F.select_channels(image[..., 0], [0, 0]).shape == (4, 6, 2)
    colour = PIL.Image.new("RGBA", (1, 1), (1, 2, 3, 4))
    assert [F.select_channels(colour, picks).getpixel((0, 0)) for picks in (3, [2, 1, 0])] == [4, (3, 2, 1)]
    for picks, error in ([13], ValueError), ([], ValueError), ("rgb", TypeError):
        with pytest.raises(error, match="channels"):
            F.select_channels(image, picks)


def test_a_pipeline_on_bands_is_a_program():
    steps = [T.SelectChannels(range(1, 7)), T.ColorJitter(0.4, 0.4, 0.4), T.RandomGrayscale(0.3), T.GaussianNoise()]
    assert_programs_equal_eager_steps(T.Compose(steps), [bands(np.uint16, 65535, 9, 70, 13)])


NEED_RGB = {"ColorJitter", "RandomPhotometricDistort", "RandomShiftHSV"}  # with a change of hue
NEED_OTHER_INPUT = {
    "DepthToSpace",
    "DetectionMixUp",
    "JPEG",
    "LinearTransformation",
    "Mosaic",
    "Normalize",
    "ToPILImage",
}


@pytest.mark.long
@pytest.mark.parametrize("name", sorted(set(transform_names()) - NEED_RGB - NEED_OTHER_INPUT))
def test_every_step_takes_six_bands_of_16_bits(name):
    step, usual = example(T, name)
    if not isinstance(usual, torch.Tensor) or usual.shape != SHAPE:
        pytest.skip("it takes a batch or annotations")
    for seed in range(20):
        assert seeded(seed, step, torch.from_numpy(bands(np.uint16, 65535, 6, *SHAPE[1:])))[0] is not None
