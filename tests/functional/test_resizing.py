import numpy as np
import PIL.Image
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torchvision.transforms import InterpolationMode as TheirMode
from torchvision.transforms.v2 import functional as TF

from pixmill import adjust_input
from pixmill import functional as F
from pixmill.core.arithmetic.filters import EXACT, TRIANGLE
from pixmill.engine.primitives.resampling import Resample
from support import DTYPES, assert_same, assert_same_as_torchvision, images, noise, sizes, to_pil

# Elsewhere torch resizes uint8 through floats, or with other weights.
LEVELS = 0 if torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512") else 1
SMOOTH = [("bilinear", True), ("bicubic", True), ("lanczos", True), ("bilinear", False), ("bicubic", False)]
targets = sizes(130).filter(lambda size: size[1] > 1)  # torch gets a single column wrong
each_filter = pytest.mark.parametrize(("name", "antialias"), SMOOTH)


def resizing(size, name="bilinear", antialias=True, max_size=None):
    return lambda T: lambda image: T.functional.resize(image, size, name, max_size, antialias)


@each_filter
@given(images(channels=(3, 1, 2, 4, 5), max_side=130), targets)
def test_uint8_has_torchvisions_bytes(name, antialias, image, size):
    assert_same_as_torchvision(resizing(size, name, antialias), image, tolerance=LEVELS, pil=antialias)


@each_filter
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ((1000, 1500), (20, 30)),
        ((375, 500), (224, 224)),
        ((7, 40000), (5, 3)),
        ((40000, 7), (3, 5)),
        ((3, 70001), (3, 1)),
        ((900, 1400), (2, 1300)),  # a filter taller than the ring of rows
        ((1, 1), (300, 500)),
        ((3, 2), (1, 5000)),
        ((300, 40), (300, 41)),
        ((40, 300), (41, 300)),
    ],
)
def test_extreme_ratios(name, antialias, before, after):
    image = noise(3, *before)
    assert_same(F.resize(image, after, name, None, antialias), TF.resize(image, after, name, None, antialias), LEVELS)
    image = image / 255
    tolerance = 1e-4 * max(1, max(*before, *after) / 512)
    assert_same(
        F.resize(image, after, name, None, antialias), TF.resize(image, after, name, None, antialias), tolerance
    )


@pytest.mark.parametrize("name", ["bilinear", "bicubic"])
def test_every_shrink_to_a_sixtieth(name):
    image = noise(1, 5, 1200)
    for width in [*range(20, 330), *range(330, 1200, 13)]:
        assert_same(F.resize(image, [4, width], name), TF.resize(image, [4, width], name), LEVELS, f"width {width}")


@each_filter
@settings(max_examples=40)
@given(images((torch.float32, torch.float64), (3, 1, 4), 130), targets)
def test_floats(name, antialias, image, size):
    assert_same_as_torchvision(resizing(size, name, antialias), image, tolerance=1e-4, pil=antialias)


@each_filter
@settings(max_examples=30)
@given(images((torch.uint8, torch.float32), (3, 1, 5)), st.integers(1, 70))
def test_a_single_column_is_filtered_across_and_then_down(name, antialias, image, height):
    across = torch.cat([TF.resize(plane[None], [len(plane), 1], name, None, antialias) for plane in image])
    expected = TF.resize(across.mT.contiguous(), [1, height], name, None, antialias).mT
    tolerance = LEVELS if image.dtype is torch.uint8 else 1e-4
    assert_same(F.resize(image, [height, 1], name, None, antialias), expected, tolerance)


@pytest.mark.parametrize("name", ["nearest", "nearest-exact"])
def test_nearest_settles_ties_as_torch_does(name):
    for source in (2, 6, 10, 14):
        row = torch.arange(source, dtype=torch.uint8).reshape(1, 1, -1)
        for size in [[height, width] for height in (1, 130) for width in range(1, 128)]:
            assert_same(F.resize(row, size, name), TF.resize(row, size, name), note=f"{source} to {size}")


@pytest.mark.parametrize("name", ["nearest", "nearest-exact"])
@given(images((torch.uint8, torch.float32, torch.float64, torch.int16, torch.bool), (3, 1, 4), 200), sizes(200))
def test_nearest_picks_the_same_pixels(name, image, size):
    assert_same_as_torchvision(resizing(size, name), image, pil=name == "nearest-exact")


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(dtype):
    image = noise(2, 3, 24, 34, dtype=dtype)
    if dtype in (torch.int32, torch.int64):
        image >>= 8 * dtype.itemsize - 17  # torchvision computes in float32
    steps = {torch.float16: 2**-11, torch.bfloat16: 2**-8, torch.float32: 1e-4, torch.float64: 1e-4, torch.bool: 0}
    tolerance = steps.get(dtype, 1)
    assert_same_as_torchvision(resizing((16, 68)), image, tolerance=tolerance)


@pytest.mark.parametrize("name", ["box", "hamming"])
@given(images(max_side=130), sizes(130))
def test_pillows_own_filters_have_its_bytes(name, image, size):
    expected = to_pil(image).resize(size[::-1], PIL.Image.Resampling[name.upper()])
    assert_same(F.resize(image, size, name), expected)
    assert_same(F.resize(to_pil(image), size, name), expected)


@pytest.mark.parametrize("name", ["box", "hamming"])
@settings(max_examples=30)
@given(images((torch.float32,), (1,)), sizes())
def test_pillows_own_filters_on_floats(name, image, size):
    assert_same(F.resize(image, size, name), to_pil(image).resize(size[::-1], PIL.Image.Resampling[name.upper()]), 1e-5)


@given(sizes(300), st.none() | st.integers(1, 200), st.none() | st.integers(1, 300))
def test_shorter_side_and_max_size(shape, size, max_size):
    image = torch.zeros(1, *shape, dtype=torch.uint8)
    try:
        expected = TF.resize(image, size, max_size=max_size).shape
    except RuntimeError:  # a side of 0
        assert sorted(F.resize(image, size, max_size=max_size).shape[1:]) == [1, max_size]
    except ValueError:
        with pytest.raises(ValueError, match="max_size"):
            F.resize(image, size, max_size=max_size)
    else:
        assert F.resize(image, size, max_size=max_size).shape == expected


@settings(max_examples=60)
@given(images(), st.integers(0, 20), st.integers(0, 20), sizes(), targets, st.sampled_from(["bilinear", "bicubic"]))
def test_resized_crop(image, top, left, box, size, name):
    make = lambda T: lambda x: T.functional.resized_crop(x, top, left, *box, size, name)  # noqa: E731
    assert_same_as_torchvision(make, image, tolerance=LEVELS)


def test_every_way_to_name_an_interpolation():
    image = noise(3, 20, 30)
    expected = F.resize(image, 9, "bicubic")
    assert not torch.equal(expected, F.resize(image, 9))
    for spelling in (F.InterpolationMode.BICUBIC, TheirMode.BICUBIC, PIL.Image.BICUBIC, PIL.Image.Resampling.BICUBIC):
        assert_same(F.resize(image, 9, spelling), expected)
    for code in map(PIL.Image.Resampling, range(6)):
        assert_same(F.resize(image, 9, int(code)), F.resize(image, 9, code.name.lower()))
    assert {mode.name: mode.value for mode in F.InterpolationMode} == {mode.name: mode.value for mode in TheirMode}


def test_antialiasing_keeps_a_thin_line():
    row = torch.tensor([[[0, 0, 0, 255, 0, 0, 0, 0]]], dtype=torch.uint8)
    assert F.resize(row, [1, 2]).tolist() == [[[46, 27]]]
    assert F.resize(row, [1, 2], antialias=False).tolist() == [[[0, 0]]]
    assert F.resize(row, [1, 2], antialias=None).tolist() == [[[0, 0]]]
    with pytest.warns(UserWarning, match="always antialiased"):
        assert np.asarray(F.resize(to_pil(row), [1, 2], antialias=False)).tolist() == [[46, 27]]


def test_nearest_means_nearest_exact_for_pil():
    row = torch.tensor([[[0, 1, 2, 3]]], dtype=torch.uint8)
    assert F.resize(row, [1, 2], "nearest").tolist() == [[[0, 2]]]
    assert F.resize(row, [1, 2], "nearest-exact").tolist() == [[[1, 3]]]
    assert np.asarray(F.resize(to_pil(row), [1, 2], "nearest")).tolist() == [[1, 3]]


@pytest.mark.parametrize("value", [float("nan"), float("inf")])
def test_a_pixel_that_is_not_finite_spoils_only_its_neighbours(value):
    image = noise(1, 40, 40, dtype=torch.float32)
    image[0, 20, 20] = value
    assert torch.equal(F.resize(image, [17, 17]).isfinite(), TF.resize(image, [17, 17]).isfinite())


@each_filter
@pytest.mark.parametrize("size", [(41, 33), (3, 90), (200, 7), (97, 61)])
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5])
def test_floats_have_the_same_bits_wherever_they_come_from(name, antialias, size, channels):
    image = noise(channels, 97, 61, dtype=torch.float32)
    image[0, 50, 30], image[-1, -1, -1] = float("inf"), float("nan")
    resize = adjust_input(lambda x, before=lambda x: x: F.resize(before(x), size, name, None, antialias))
    expected = resize(image)
    for result in (
        resize(image.permute(1, 2, 0).contiguous().permute(2, 0, 1)),
        resize(image.mT.contiguous().mT),
        resize(image.flip(2), F.hflip),
        resize(image.double(), lambda x: F.normalize(F.to_dtype(x, torch.float32), [0.0], [1.0])),
    ):
        torch.testing.assert_close(result, expected, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last], ids=str)
def test_float_rows_without_taps_are_black(memory_format):
    """As where float32 rounds the centres of a side of 2 ** 25 to beyond its end. Here, a long step does that."""
    image = torch.ones(1, 3, 10, 40).contiguous(memory_format=memory_format)
    result = adjust_input(lambda x: x._with(Resample(x.pixels, 11, 20, TRIANGLE, True, EXACT, 2.0)))(image)
    assert result[..., :5, :].all()
    assert not result[..., 6:, :].any()
