import numpy as np
import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from torchvision.transforms.v2 import functional as TF

from pixmill import functional as F
from support import DTYPES, assert_same, assert_same_as_torchvision, images, noise, sizes, to_array

any_images = images(DTYPES, (3, 1, 2, 4, 7), 130, batches=((), (), (2,), (2, 1, 3)))
MODES = ["constant", "edge", "reflect", "symmetric"]


@given(any_images, st.sampled_from([("horizontal_flip", -2), ("hflip", -2), ("vertical_flip", -3), ("vflip", -3)]))
def test_flips(image, flip):
    name, axis = flip
    if image.dtype is torch.uint16:  # which torch cannot flip
        assert_same(getattr(F, name)(image), np.flip(to_array(image), axis))
    else:
        assert_same_as_torchvision(lambda T: getattr(T.functional, name), image)


@given(any_images, st.integers(-40, 140), st.integers(-40, 140), sizes())
def test_crop(image, top, left, size):
    assume(top + size[0] >= 0 and left + size[1] >= 0)  # torchvision gets the shape wrong beyond that
    assert_same_as_torchvision(lambda T: lambda x: T.functional.crop(x, top, left, *size), image)


@given(any_images, sizes(140) | st.integers(1, 140) | st.tuples(st.integers(1, 140)))
def test_center_crop(image, size):
    assert_same_as_torchvision(lambda T: lambda x: T.functional.center_crop(x, size), image)


@pytest.mark.parametrize("mode", MODES)
@given(images((torch.uint8, torch.int16, torch.float32, torch.float64), (3, 1, 4), batches=((), (2,))), st.data())
def test_pad(mode, image, data):
    reach = (min(image.shape[-2:]) - 1) // 2
    amounts = st.integers(-reach, reach if mode in ("reflect", "symmetric") else 70)
    padding = data.draw(amounts | st.sampled_from([1, 2, 4]).flatmap(lambda count: st.tuples(*[amounts] * count)))
    levels = st.integers(0, 255) | st.floats(0, 255, width=32)  # torchvision rounds a fill to float32
    fills = st.none() | levels | st.tuples(levels) | st.tuples(*[levels] * image.shape[-3])
    fill = data.draw(fills) if mode == "constant" else None
    assert_same_as_torchvision(lambda T: lambda x: T.functional.pad(x, padding, fill, mode), image)


@pytest.mark.parametrize("mode", MODES)
@given(images(DTYPES[:-3], max_side=9), st.tuples(*[st.integers(0, 40)] * 4))
def test_pad_of_any_width_is_numpys(mode, image, padding):
    left, top, right, bottom = padding
    expected = np.pad(to_array(image), ((top, bottom), (left, right), (0, 0)), mode)
    assert_same(F.pad(image, padding, padding_mode=mode), expected)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_fill_in_every_dtype(dtype):
    image = noise(3, 4, 5, dtype=dtype)
    assert_same(F.pad(image, 2, [1, 0, 100.75]), TF.pad(image, 2, [1, 0, 100.75]))


def test_a_crop_inside_is_a_view():
    tensor = noise(3, 8, 9)
    assert F.crop(tensor, 1, 2, 3, 4).data_ptr() == tensor[:, 1:, 2:].data_ptr()
    array = to_array(tensor)
    assert np.shares_memory(F.center_crop(array, 3), array)
    assert not np.shares_memory(F.hflip(array), array)


def test_a_crop_far_away_is_black():
    for corner in (-(2**30) + 1, 2**30 - 1):
        assert_same(F.crop(noise(3, 8, 9), corner, corner, 2, 3), torch.zeros(3, 2, 3, dtype=torch.uint8))
