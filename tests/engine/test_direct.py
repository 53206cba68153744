"""Work that goes from row to row in one stage gives what the general chain gives."""

import itertools

import numpy as np
import pytest
import torch

import pixmill
from pixmill import functional as F
from pixmill.cpu_kernels import stage
from support import CONTAINERS, as_chw, noise, pil_image

WIDTHS = (1, 2, 5, 6, 15, 16, 17, 21, 22, 23, 43, 63, 64, 65, 130)


def stages_of(function, image):
    return pixmill.explain(function, image).split("stages: ")[1].splitlines()[0]


@pytest.mark.parametrize("container", ["tensor", "array"])
@pytest.mark.parametrize("dtype", [torch.uint8, torch.int16, torch.float32, torch.float64], ids=str)
def test_flips_of_crops_for_every_size_of_pixel(container, dtype):
    for channels, width in itertools.product((1, 2, 3, 4, 5, 9), WIDTHS):
        pixels = noise(channels, 7, width + 3, dtype=dtype, seed=width)
        image = CONTAINERS[container](pixels)
        for flip, axes in ((F.hflip, [2]), (F.vflip, [1]), (lambda x: F.vflip(F.hflip(x)), [1, 2])):
            fused = pixmill.adjust_input(lambda x, flip=flip, width=width: F.crop(flip(x), 2, 1, 4, width))
            assert torch.equal(as_chw(fused(image)), pixels.flip(axes)[:, 2:6, 1 : 1 + width]), (channels, width)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_changes_of_bits_leave_alpha_alone(mode):
    changes = (
        (F.invert, np.invert),
        (lambda x: F.posterize(x, 3), lambda levels: levels & 0xE0),
        (lambda x: F.solarize(x, 100), lambda levels: np.where(levels >= 100, ~levels, levels)),
    )
    for (ours, reference), width in itertools.product(changes, WIDTHS):
        image = pil_image(mode, 5, width)
        levels = np.atleast_3d(np.array(image))
        expected = reference(levels)
        assert np.array_equal(ours(levels), expected)
        if "A" in mode:
            expected[..., -1] = levels[..., -1]
        assert np.array_equal(np.atleast_3d(ours(image)), expected)


def test_equal_layouts_take_one_stage():
    pixels = noise(3, 9, 40)
    for image in (pixels, CONTAINERS["array"](pixels), pil_image("RGB", 9, 40)):
        functions = F.hflip, F.vflip, F.invert, lambda x: F.rotate(x, 180)
        assert {stages_of(function, image) for function in functions} == {"move_rows"}
    assert stages_of(F.hflip, CONTAINERS["channels-last tensor"](pixels)) == "read -> window -> write"


@pytest.mark.parametrize("flip", [F.hflip, F.vflip])
def test_crops_of_a_padded_image_keep_any_border_that_they_reach(flip):
    pixels = noise(3, 6, 70)
    whole = flip(F.pad(pixels, 1, fill=9))
    for top, left in itertools.product(range(3), repeat=2):
        fused = pixmill.adjust_input(lambda x, y0, x0: F.crop(flip(F.pad(x, 1, fill=9)), y0, x0, 6, 70))
        assert torch.equal(fused(pixels, top, left), whole[:, top : top + 6, left : left + 70])


@pytest.mark.parametrize("container", ["tensor", "array"])
@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32], ids=str)
def test_constant_borders_take_one_stage(container, dtype):
    for channels, width in itertools.product((1, 3, 5), (1, 22, 65)):
        pixels, fill = noise(2, channels, 6, width, dtype=dtype), list(range(1, channels + 1))
        expected = torch.tensor(fill, dtype=dtype).reshape(-1, 1, 1).repeat(2, 1, 12, width + 71)
        expected[..., 1:7, 70:-1] = pixels
        images = pixels if container == "tensor" else pixels.permute(0, 2, 3, 1).contiguous().numpy()
        for flip, axes in ((lambda x: x, []), (F.hflip, [3]), (F.vflip, [2])):
            fused = pixmill.adjust_input(lambda x, flip=flip, fill=fill: flip(F.pad(x, [70, 1, 1, 5], fill)))
            assert torch.equal(as_chw(fused(images)), expected.flip(axes)), (channels, width)
            assert channels == 5 or stages_of(fused, images) == "move_rows"  # AVX2 mirrors no pixel so wide


def test_a_patch_covers_an_image_that_is_upside_down():
    pixels, patch = noise(3, 19, 9), noise(3, 4, 5, seed=1)
    fused = pixmill.adjust_input(lambda x: F.erase(F.vflip(x), 1, 2, 4, 5, patch))
    assert torch.equal(fused(pixels), F.erase(pixels.flip(1), 1, 2, 4, 5, patch))


def through_strips(function, pixels):
    """A change of layout takes the general chain."""
    return function(CONTAINERS["channels-last tensor"](pixels))


@pytest.mark.parametrize("container", ["tensor", "array"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_curves_of_floats_take_one_stage(container, dtype):
    curves = pixmill.adjust_input(lambda x: F.invert(F.adjust_brightness(F.adjust_gamma(x, 0.7), 1.2)))
    cropped = pixmill.adjust_input(lambda x: F.crop(F.solarize(x, 0.5), 1, 0, 5, F.get_size(x)[1]))
    for function, width in itertools.product((F.invert, curves, cropped), WIDTHS):
        pixels = noise(3, 7, width, dtype=dtype, seed=width)
        assert torch.equal(as_chw(function(CONTAINERS[container](pixels))), through_strips(function, pixels)), width
    assert stages_of(curves, CONTAINERS[container](pixels)) == "tone_floats"


def test_one_plane_is_repeated_in_one_stage():
    pixels = noise(2, 1, 7, 70)
    assert torch.equal(F.grayscale_to_rgb(pixels), pixels.expand(2, 3, 7, 70))
    assert stages_of(F.grayscale_to_rgb, pixels) == "move_rows"


@pytest.mark.parametrize("container", ["tensor", "array"])
@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32], ids=str)
def test_a_patch_of_one_colour_takes_one_stage(container, dtype):
    colour = noise(3, 1, 1, dtype=dtype, seed=1)
    erased = pixmill.adjust_input(lambda x, box, *crop: F.crop(F.erase(x, *box, colour), *crop))
    boxes = (2, 5, 6, 70), (0, 0, 11, 150), (3, 149, 1, 1), (4, 4, 0, 9), (4, 4, 3, 0)
    crops = (0, 0, 11, 150), (3, 9, 4, 30), (0, 80, 11, 70), (8, 0, 3, 150), (1, 0, 9, 5)
    for (i, j, h, w), (top, left, height, width) in itertools.product(boxes, crops):
        pixels = noise(3, 11, 150, dtype=dtype)
        image, expected = CONTAINERS[container](pixels), pixels.clone()
        expected[:, i : i + h, j : j + w] = colour
        result = erased(image, (i, j, h, w), top, left, height, width)
        assert torch.equal(as_chw(result), expected[:, top : top + height, left : left + width])
    assert stages_of(pixmill.adjust_input(lambda x: F.erase(x, 1, 2, 3, 4, 7)), image) == "move_rows"


@pytest.mark.parametrize(
    "function", [F.vflip, F.hflip, F.invert, lambda x: F.pad(x, 2), lambda x: F.adjust_gamma(x, 2)]
)
@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32], ids=str)
def test_any_shares_of_the_rows_fill_every_plane(function, dtype, monkeypatch):
    """The stage takes its lines plane by plane, so a share of the rows is not those rows."""
    pixels, run = noise(2, 3, 11, 70, dtype=dtype), stage.run
    expected = torch.stack([through_strips(function, image) for image in pixels])
    monkeypatch.setattr(
        stage, "run", lambda job, _, rows: [run(job, *share) for share in ((13, rows), (0, 6), (6, 13))]
    )
    assert torch.equal(function(pixels), expected)


@pytest.mark.parametrize("size", [(3, 0), (0, 3)])
def test_an_empty_patch_is_not_read(size):
    pixels = noise(1, 5, 5)
    assert torch.equal(F.erase(pixels, 1, 1, *size, torch.tensor(7, dtype=torch.uint8)), pixels)
