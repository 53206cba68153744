import copy
import math
import pickle

import numba
import numpy as np
import PIL.Image
import pytest
import torch

import pixmill
from pixmill import functional as F
from pixmill import transforms as T
from support import as_chw, assert_same, noise, to_array, to_pil

IMAGE = noise(3, 9, 70)
SQUARES = np.arange(16) ** 2


@pixmill.pointwise
def stretched(value, gain=1.7):
    """Around the middle."""
    return (value - 100) * gain + 100 if value != 7 else math.nan


@pixmill.pointwise
def swapped(pixel):
    red, green, blue = pixel
    return blue, green / 2, red - green


def in_python(function, image, dtype):
    """Of each pixel, with the conversion that `pointwise` promises."""
    pixels = torch.tensor([function(pixel) for pixel in image.flatten(1).T.tolist()], dtype=torch.float64)
    if not dtype.is_floating_point:
        pixels = pixels.nan_to_num(0).clamp(torch.iinfo(dtype).min, torch.iinfo(dtype).max)
    return pixels.to(torch.float32 if dtype is torch.float16 else dtype).to(dtype).T.reshape(-1, *image.shape[1:])


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int16, torch.float16, torch.float32])
def test_it_computes_what_python_does(dtype):
    image = noise(3, 9, 70, dtype=dtype)
    assert_same(stretched(image), in_python(lambda pixel: list(map(stretched.function, pixel)), image, dtype))
    assert_same(swapped(image), in_python(swapped.function, image, dtype))


@pytest.mark.parametrize("contained", [to_pil, to_array])
def test_every_container_gives_the_same(contained):
    for step in (stretched, swapped):
        result = step(contained(IMAGE), device="cpu")
        assert type(result) is type(contained(IMAGE))
        assert torch.equal(as_chw(result), step(IMAGE))
    assert_same(swapped(torch.stack([IMAGE, IMAGE.flip(0)]))[1], swapped(IMAGE.flip(0)))


def test_it_fuses_and_leaves_annotations_alone():
    steps = [T.Resize((6, 40)), stretched, swapped, T.CenterCrop(5), T.ToImage(), T.ToDtype(torch.float32, scale=True)]
    explanation = pixmill.explain(T.Compose(steps), to_pil(IMAGE))
    assert (explanation.kernel_calls, explanation.foreign_steps) == (1, [])
    assert "Resize, stretched, swapped, CenterCrop" in explanation
    one_by_one = IMAGE
    for step in steps:
        one_by_one = step(one_by_one)
    assert_same(T.Compose(steps)(IMAGE), one_by_one)
    assert pixmill.explain(pixmill.adjust_input(lambda x: swapped(F.hflip(stretched(x)))), IMAGE).kernel_calls == 1
    mask = pixmill.Mask(IMAGE)
    assert swapped(IMAGE, mask)[1] is mask
    assert stretched(mask) is mask


def test_the_number_of_channels_may_change():
    grey = pixmill.pointwise(lambda red, green, blue: (red + green + blue) // 3)(to_pil(IMAGE))
    assert grey == to_pil((IMAGE.sum(0, keepdim=True) // 3).byte())
    tinted = pixmill.pointwise(numba.njit(lambda value: (value, 0, value > 99)))(np.array([[5, 200]], np.uint8))
    assert tinted.tolist() == [[[5, 0, 0], [200, 0, 1]]]


def test_where_both_forms_compile_python_decides():
    assert_same(pixmill.pointwise(lambda pixel: 1 if pixel else 0)(IMAGE), IMAGE.clamp(max=1))
    assert_same(pixmill.pointwise(lambda rgb: max(rgb))(IMAGE), IMAGE.amax(0, keepdim=True))
    assert_same(pixmill.pointwise(lambda rgb: np.array(rgb).sum() // 3)(IMAGE), (IMAGE.sum(0)[None] // 3).byte())


def test_alpha_and_palettes():
    assert stretched(PIL.Image.new("RGBA", (1, 1), (110, 0, 255, 110))).getpixel((0, 0)) == (117, 0, 255, 110)
    indexed = to_pil(IMAGE).quantize(9)
    for step in (stretched, swapped):
        assert step(indexed).convert("RGB") == step(indexed.convert("RGB"))


def test_wide_integers_are_exact():
    assert pixmill.pointwise(lambda value: value + 1)(torch.tensor([[2**60]])).item() == 2**60 + 1


def test_division_by_zero_is_numpys():
    step = pixmill.pointwise(lambda value: (100 // value, 100 % value, 100 / value))
    assert step(torch.tensor([[[0, 3]]], dtype=torch.int16)).flatten().tolist() == [0, 33, 0, 1, 32767, 33]


def test_an_exception_ends_the_call_and_the_next_works():
    squared, small = pixmill.pointwise(lambda value: SQUARES[value]), IMAGE % 16
    large = torch.full((3, 1200, 1200), 99, dtype=torch.uint8)
    for call in (lambda: squared(IMAGE), lambda: squared(large), lambda: T.PerSample(squared)([small, IMAGE])):
        with pytest.raises(ValueError, match="pointwise function raised"):
            call()
    assert_same(squared(small), small * small)
    assert squared(PIL.Image.new("LA", (1, 1), (3, 99))).getpixel((0, 0)) == (9, 99)


def helper(value):
    return value


def endless(value):
    return endless(value) + 1


@pytest.mark.parametrize(
    ("message", "function"),
    [
        ("'helper'", lambda value: helper(value)),
        ("'endless'", endless),
        ("must return a number", lambda value: "text"),
        ("must return a number", lambda value: 1 if value else None),
        ("for a pixel of 3 channels, tuple index", lambda rgb: rgb[3]),
        ("takes 2 channels, got an image of 3", lambda first, second: first),
    ],
)
def test_a_function_that_cannot_compile(message, function):
    with pytest.raises(TypeError, match=message) as raised:
        pixmill.pointwise(function)(IMAGE)
    assert "\n" not in str(raised.value)
    assert raised.value.__context__ is None


@pytest.mark.parametrize("given", [3, math.sqrt, lambda: 1, lambda *values: 1, lambda value, *, gain: 1])
def test_what_is_no_function_of_a_pixel(given):
    with pytest.raises(TypeError, match="pointwise needs a function"):
        pixmill.pointwise(given)


def test_a_function_without_a_source_file():
    names = {}
    exec("def halved(value):\n    return value // 2", names)
    assert_same(pixmill.pointwise(names["halved"])(IMAGE), IMAGE // 2)


def test_pickles_and_names():
    assert (stretched.__name__, stretched.__doc__) == ("stretched", "Around the middle.")
    pipeline = T.Compose([stretched, pixmill.pointwise(helper)])
    expected = pipeline(IMAGE)
    for other in (pickle.loads(pickle.dumps(pipeline)), copy.deepcopy(pipeline)):
        assert other.transforms[0] is stretched
        assert_same(other(IMAGE), expected)


def test_a_plan_replays_it_and_reports_an_exception():
    @pixmill.pointwise
    def checked(red, green, blue):
        if (red, green, blue) == (1, 2, 3):
            raise ArithmeticError("the forbidden colour")
        return blue, green, red

    planned = pixmill.plan(T.Compose([stretched, checked]), pixmill.Spec(IMAGE.shape, torch.uint8, "CHW"))
    assert planned.live_steps == ()
    planned = pixmill.plan(checked, planned.input_spec)
    with pytest.raises(ValueError, match="pointwise function raised"):
        planned.submit(torch.tensor([1, 2, 3], dtype=torch.uint8).view(3, 1, 1).expand_as(IMAGE).contiguous())
    assert_same(planned.submit(IMAGE), IMAGE.flip(0))
