import numpy as np
import PIL.Image
import pytest
import torch
from torchvision import tv_tensors
from torchvision.transforms import functional as V1
from torchvision.transforms.v2 import functional as TF

from pixmill import functional as F
from support import PIL_MODES, assert_same, in_containers, noise, pil_image, to_array


@pytest.mark.parametrize("mode", [*PIL_MODES, "YCbCr", "HSV", "PA"])
@pytest.mark.parametrize("name", ["to_image", "pil_to_tensor"])
def test_pil_to_a_tensor_of_the_same_values(name, mode):
    image = pil_image(mode, 9, 70)
    result, expected = getattr(F, name)(image), getattr(TF, name)(image)
    assert type(result) is type(expected)
    assert_same(result, expected)


@pytest.mark.parametrize("mode", sorted({*PIL_MODES} - {"I;16"}))
def test_to_tensor_from_pil(mode):
    assert_same(F.to_tensor(pil_image(mode, 40, 70)), V1.to_tensor(pil_image(mode, 40, 70)))


def test_to_tensor_on_a_bilevel_image_drawn_with_ones():
    assert F.to_tensor(PIL.Image.new("1", (2, 1), 1)).tolist() == [[[1.0, 1.0]]]


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int32, torch.float64, torch.bool], ids=str)
def test_to_tensor_from_an_array(dtype):
    array = to_array(noise(3, 40, 70, dtype=dtype))
    for given in (array, array[..., 0]):
        assert_same(F.to_tensor(given), V1.to_tensor(given))


def test_to_tensor_follows_the_default_dtype():
    image = pil_image("L", 30, 40)
    torch.set_default_dtype(torch.float64)
    try:
        assert_same(F.to_tensor(image), V1.to_tensor(image), 1e-15)
    finally:
        torch.set_default_dtype(torch.float32)


def test_to_image_from_every_container():
    image = noise(3, 9, 70)
    for name, given in in_containers(image).items():
        result = F.to_image(given)
        assert type(result) is tv_tensors.Image
        assert_same(result, image, note=name)
    assert F.to_image(image).data_ptr() == image.data_ptr()
    assert F.to_image(image[0]).shape == F.to_image(image[0].numpy()).shape == (1, 9, 70)


@pytest.mark.parametrize(
    ("dtype", "channels", "mode"),
    [
        *((dtype, channels, None) for dtype in (torch.uint8, torch.float32, torch.float64) for channels in range(1, 5)),
        *((torch.int16, 1, None), (torch.int32, 1, None), (torch.float32, 1, "F"), (torch.float16, 3, None)),
        *((torch.uint8, 3, "YCbCr"), (torch.uint8, 3, "HSV"), (torch.uint8, 4, "CMYK"), (torch.uint8, 4, "RGBX")),
    ],
    ids=str,
)
def test_to_pil_image(dtype, channels, mode):
    image = noise(channels, 9, 70, dtype=dtype)
    expected = TF.to_pil_image(image, mode)
    for name, given in in_containers(image, pil=False).items():
        result = F.to_pil_image(given, mode)
        assert (result.mode, result.size, result.tobytes()) == (expected.mode, expected.size, expected.tobytes()), name


def test_sizes():
    for given in in_containers(noise(3, 4, 6)).values():
        assert (F.get_size(given), F.get_num_channels(given), F.get_dimensions(given)) == ([4, 6], 3, [3, 4, 6])
    assert F.get_dimensions(np.zeros((4, 6))) == F.get_dimensions(torch.zeros(4, 6)) == [1, 4, 6]
