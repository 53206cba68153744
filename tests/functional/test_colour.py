"""The colour functions against torchvision's, and on what it does not take."""

import os

import numpy as np
import PIL.Image
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torchvision import tv_tensors
from torchvision.transforms.v2 import functional as reference

from pixmill import adjust_input
from pixmill import functional as F
from pixmill.cpu_kernels import stage
from pixmill.engine import evaluation
from support import as_chw, assert_same, assert_same_as_torchvision, images, noise, pil_image

factors = st.floats(0, 3) | st.sampled_from([0.0, 0.5, 1.0, 2.0, 3.0, 1000.0])
ARGUMENTS = {
    "adjust_brightness": [factors],
    "adjust_contrast": [st.floats(0, 3)],
    "adjust_saturation": [factors],
    "adjust_hue": [st.floats(-0.5, 0.5)],
    "adjust_gamma": [factors, st.just(1) | st.floats(0, 2)],
    "invert": [],
    "posterize": [st.integers(0, 8)],
    "solarize": [st.floats(-1, 1)],
    "autocontrast": [],
    "equalize": [],
    "rgb_to_grayscale": [st.sampled_from([1, 3])],
    "grayscale_to_rgb": [],
}
PER_CHANNEL = {
    "adjust_brightness": [1.3],
    "adjust_gamma": [0.7, 0.9],
    "invert": [],
    "posterize": [3],
    "solarize": [0.6],
    "autocontrast": [],
    "equalize": [],
}
ADJUSTMENTS = {**PER_CHANNEL, "adjust_contrast": [0.7], "adjust_saturation": [1.6], "adjust_hue": [-0.21]}


def adjust(name, image, functional=F):
    return getattr(functional, name)(image, *ADJUSTMENTS[name])


def dull(*shape, seed=0):
    """Levels that leave autocontrast and equalize something to do."""
    return noise(*shape, seed=seed) // 3 + noise(*shape, seed=seed + 1) // 3 + 20


@pytest.mark.parametrize("name", ARGUMENTS)
@settings(max_examples=settings().max_examples // 3)
@given(image=images((torch.uint8, torch.float32), batches=((), (2,), (2, 2))), data=st.data())
def test_same_as_torchvision(name, image, data):
    arguments = [data.draw(each) for each in ARGUMENTS[name]]
    if name == "solarize" and image.dtype is torch.uint8:
        arguments[0] *= 255
    if name in ("autocontrast", "equalize"):
        image = image // 2 + 9 if image.dtype is torch.uint8 else image / 2 + 0.1
    tolerance = 2e-6 if image.is_floating_point() else int(name == "adjust_gamma")  # torch's power is not exact
    assert_same_as_torchvision(
        lambda T: lambda x: getattr(T.functional, name)(x, *arguments),
        image,
        tolerance=tolerance,
        pil=image.dtype is torch.uint8,
    )


@pytest.mark.parametrize("amount", [-0.5, -0.31, -1 / 6, -1e-9, 0, 0.013, 0.1, 0.25, 1 / 3, 0.5])
def test_hue_and_saturation_give_torchvisions_bytes_over_the_colour_cube(amount):
    """Every colour under HYPOTHESIS_PROFILE=long."""
    step = 1 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 5
    levels = torch.arange(0, 256, step, dtype=torch.uint8)
    for image in torch.stack(torch.meshgrid(levels, levels, levels, indexing="ij"), 1).split(16):
        assert_same(F.adjust_hue(image, amount), reference.adjust_hue(image, amount))
        assert_same(F.adjust_saturation(image, 1 + 2 * amount), reference.adjust_saturation(image, 1 + 2 * amount))


@pytest.mark.parametrize("name", ADJUSTMENTS)
@pytest.mark.parametrize(
    ("dtype", "tolerance"),
    [(torch.int8, 1), (torch.int16, 1), (torch.float64, 1e-12), (torch.float16, 6e-3), (torch.bfloat16, 4e-2)],
)
def test_other_dtypes(name, dtype, tolerance):
    image = noise(2, 3, 21, 37, dtype=dtype)
    exact = name in ("invert", "posterize", "solarize", "equalize")
    if name == "equalize" and dtype is torch.bfloat16:  # torchvision wraps what rounds to white
        image = image.clamp(max=0.99)
    tolerance = 0 if exact else 2e-6 if name == "adjust_hue" and tolerance < 1e-6 else tolerance
    assert_same(adjust(name, image), adjust(name, image, reference), tolerance)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_floats_round_once(dtype):
    image = noise(3, 9, 37, dtype=dtype)
    assert_same(F.adjust_saturation(image, 1.6), reference.adjust_saturation(image.float(), 1.6).to(dtype))


@pytest.mark.parametrize("dtype", [torch.int32, torch.int64])
def test_wide_integers_keep_every_bit(dtype):
    image = noise(3, 5, 19, dtype=dtype)
    for name, arguments in [("invert", []), ("posterize", [5]), ("solarize", [torch.iinfo(dtype).max // 2 + 1])]:
        assert_same(getattr(F, name)(image, *arguments), getattr(reference, name)(image, *arguments))


@pytest.mark.parametrize("dtype", [np.uint16, np.int32, np.uint64])
def test_white_does_not_wrap(dtype):
    white = np.iinfo(dtype).max
    image = np.array([[[white, 0, 0]]], dtype)
    assert F.adjust_brightness(image, 2).tolist() == [[[white, 0, 0]]]
    assert F.adjust_hue(image, 0.5).tolist() == [[[0, white, white]]]
    assert F.invert(image).tolist() == [[[0, white, white]]]
    assert F.equalize(image).tolist() == [[[white - (white >> 8), 0, 0]]]
    assert F.posterize(image, 1).tolist() == [[[white - (white >> 1), 0, 0]]]


@pytest.mark.parametrize("gamma", [0, 0.01, 0.5, 1, 2.2, 4, 5])
def test_gamma_on_floats_outside_the_usual_range(gamma):
    image = torch.tensor([[[0, -0.0, 1e-42, 1e-20, 1, 7.5, -0.5, -2, torch.inf, torch.nan]]])
    expected = (image.clamp(0) if gamma % 1 else image) ** gamma
    torch.testing.assert_close(F.adjust_gamma(image, gamma), expected, rtol=1e-5, atol=1e-30, equal_nan=True)


def test_an_integer_factor_does_not_wrap():
    assert F.adjust_brightness(torch.tensor([[[130]]], dtype=torch.uint8), 2).item() == 255


def test_a_huge_factor_saturates():
    image = torch.tensor([200, 100, 0], dtype=torch.uint8).view(3, 1, 1)
    for function, expected in [(F.adjust_brightness, [255, 255, 0]), (F.adjust_saturation, [255, 0, 0])]:
        assert function(image, 1e30).flatten().tolist() == expected


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32])
@settings(max_examples=settings().max_examples // 2)
@given(names=st.lists(st.sampled_from([*ADJUSTMENTS, "crop", "flip", "resize", "pad"]), min_size=2, max_size=7))
def test_fused_steps_equal_single_steps_in_one_call(dtype, names):
    moves = {
        "crop": lambda x: F.crop(x, 2, 3, F.get_size(x)[0] - 3, F.get_size(x)[1] - 9),
        "flip": F.vertical_flip,
        "resize": lambda x: F.resize(x, [31, 90]),
        "pad": lambda x: F.pad(x, 2, padding_mode="reflect"),
    }

    def steps(image):
        for name in names:
            image = moves[name](image) if name in moves else adjust(name, image)
        return image

    image = F.to_dtype(dull(2, 3, 40, 131), dtype, scale=True)
    assert_same(adjust_input(steps)(image), steps(image))


def test_neighbouring_curves_are_one_table(monkeypatch):
    calls = []
    monkeypatch.setattr(evaluation.watch, "on_call", lambda _, stages, region: calls.append(stages))
    adjust_input(lambda x: F.invert(F.adjust_gamma(F.adjust_brightness(F.equalize(x), 1.2), 2)))(dull(3, 9, 9))
    assert [list(map(stage.name_of, call)) for call in calls] == [["read", "measure_histogram", "tone_levels", "write"]]


@pytest.mark.parametrize("name", ["adjust_contrast", "autocontrast", "equalize"])
def test_threads_and_long_rows_do_not_change_statistics(name):
    image, threads = dull(3, 3, 110, 4500), torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        result = adjust(name, image)
    finally:
        torch.set_num_threads(threads)
    assert_same(result, adjust(name, image, reference))


@pytest.mark.parametrize("name", ADJUSTMENTS)
def test_flat_and_empty_images(name):
    flat = torch.full((3, 20, 30), 77, dtype=torch.uint8)
    assert_same(adjust(name, flat), adjust(name, flat, reference))
    for shape in [(0, 3, 4, 5), (3, 0, 5), (3, 4, 0)]:
        assert adjust(name, torch.zeros(shape)).shape == shape


def test_autocontrast_ignores_nan():
    result = F.autocontrast(torch.tensor([[[torch.nan, 0.25, 0.5, 0.75]]]))
    assert_same(result, torch.tensor([[[torch.nan, 0, 0.5, 1]]]))


@pytest.mark.parametrize("name", PER_CHANNEL)
@pytest.mark.parametrize("channels", [2, 5])
def test_curves_take_any_number_of_channels(name, channels):
    image = dull(channels, 30, 40)
    assert_same(adjust(name, image), adjust(name, image[:, None], reference)[:, 0])


@pytest.mark.parametrize("name", ADJUSTMENTS)
@pytest.mark.parametrize("mode", ["LA", "RGBA"])
def test_alpha_is_kept(name, mode):
    image = pil_image(mode, 30, 70).point(lambda level: level // 2 + 30)
    result, pixels = adjust(name, image), as_chw(image).contiguous()
    assert result.mode == mode
    assert_same(result, torch.cat([adjust(name, pixels[:-1], reference), pixels[-1:]]))


@pytest.mark.parametrize("name", ADJUSTMENTS)
def test_cmyk_is_adjusted_as_rgb(name):
    image = pil_image("CMYK", 30, 20)
    result = adjust(name, image)
    assert result.mode == "CMYK"
    assert_same(result, adjust(name, image.convert("RGB")).convert("CMYK"))


@pytest.mark.parametrize("mode", ["I", "I;16", "F"])
def test_deep_modes_are_adjusted_as_their_dtype(mode):
    image = pil_image(mode, 9, 20)
    assert_same(F.adjust_contrast(image, 0.5), F.adjust_contrast(as_chw(image), 0.5))


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "PA", "RGB", "RGBA", "RGBX", "CMYK", "I", "F"])
def test_grey_and_rgb_set_the_mode(mode):
    image = pil_image(mode, 9, 70)
    if mode in ("I", "F"):
        image = PIL.Image.fromarray(np.linspace(-20, 300, 630).reshape(9, 70).astype(np.asarray(image).dtype))
    rgb, grey, tripled = F.grayscale_to_rgb(image), F.to_grayscale(image), F.to_grayscale(image, 3)
    assert (rgb.mode, grey.mode, tripled.mode) == ("RGB", "L", "RGB")
    assert_same(rgb, image.convert("RGB"))
    assert_same(grey, image.convert("L"), 1)
    assert_same(tripled, grey.convert("RGB"))


def test_16_bit_grey_is_scaled_to_levels():
    assert F.grayscale_to_rgb(PIL.Image.new("I;16", (1, 1), 40000)).getpixel((0, 0)) == (156, 156, 156)


def test_a_new_mode_drops_the_old_ones_transparency_and_profile():
    image = pil_image("P", 2, 2)
    image.info = {"transparency": b"\0\1", "icc_profile": b"profile", "dpi": (72, 72)}
    assert F.grayscale_to_rgb(image).info == {"dpi": (72, 72)}
    assert len(image.info) == 3


@pytest.mark.parametrize("name", sorted(ADJUSTMENTS.keys() - {"adjust_contrast", "autocontrast", "equalize"}))
@pytest.mark.parametrize(("mode", "kind"), [("P", "RGB"), ("P", "RGBA"), ("PA", "RGB")])
def test_a_palette_changes_and_its_indices_stay(name, mode, kind):
    image = pil_image(mode, 30, 30)
    image.putpalette(noise(256 * len(kind)).tolist(), kind)
    before = image.convert("RGBA")
    result = adjust(name, image)
    assert (result.mode, result.tobytes()) == (mode, image.tobytes())
    assert_same(result.convert("RGBA"), adjust(name, before))
    assert_same(image.convert("RGBA"), before)


def test_what_palette_and_bilevel_images_allow():
    palette, bilevel = pil_image("P", 30, 30), pil_image("1", 5, 9)
    assert_same(F.equalize(palette), reference.equalize(palette))
    assert F.invert(bilevel).mode == "1"
    assert_same(F.invert(bilevel), ~as_chw(bilevel))
    assert_same(F.adjust_hue(bilevel, 0.2), bilevel)


def test_no_level_of_a_pil_image_reaches_a_threshold_of_256():
    image = pil_image("RGB", 20, 20)
    assert_same(F.solarize(image, 256), image)


@pytest.mark.parametrize("permutation", [[2, 0, 1], (0, 1, 2), [-1, 0, 0], torch.tensor([1, 0, 2])])
def test_permute_channels(permutation):
    assert_same_as_torchvision(lambda T: lambda x: T.functional.permute_channels(x, permutation), noise(3, 9, 70))


RGB, FIVE = noise(3, 4, 4), noise(5, 4, 4)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: F.adjust_hue(RGB, 0.51), ValueError, "hue_factor.*-0.5 to 0.5.*0.51"),
        (lambda: F.adjust_brightness(RGB, -1), ValueError, "brightness_factor"),
        (lambda: F.adjust_contrast(RGB, float("nan")), ValueError, "contrast_factor"),
        (lambda: F.adjust_saturation(RGB, "1"), TypeError, "saturation_factor"),
        (lambda: F.adjust_gamma(RGB, -1), ValueError, "gamma"),
        (lambda: F.posterize(RGB, 9), TypeError, "bits.*0 to 8"),
        (lambda: F.solarize(RGB / 255, 128), TypeError, "threshold must be at most 1"),
        (lambda: F.to_grayscale(RGB, 2), ValueError, "num_output_channels"),
        (lambda: F.adjust_hue(FIVE, 0.1), TypeError, "adjust_hue.*1 or 3 channels, got 5"),
        (lambda: F.grayscale_to_rgb(FIVE[:2]), ValueError, "got 2"),
        (lambda: F.permute_channels(RGB, [0, 1]), ValueError, "permutation.*3 channels"),
        (lambda: F.permute_channels(RGB, [0, 1, 3]), ValueError, "permutation"),
        (lambda: F.invert(RGB > 9), TypeError, "bool"),
        (lambda: F.invert(tv_tensors.Mask(RGB)), TypeError, "mask"),
        (lambda: F.adjust_contrast(pil_image("P", 2, 2), 0.1), ValueError, "'P'.*RGB"),
        (lambda: F.adjust_gamma(pil_image("1", 2, 2), 2), ValueError, "'1'.*RGB"),
        (lambda: F.to_grayscale(pil_image("HSV", 2, 2)), ValueError, "'HSV'"),
        (lambda: F.invert(pil_image("YCbCr", 2, 2)), ValueError, "'YCbCr'"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()
