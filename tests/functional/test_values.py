import itertools

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.transforms.v2 import functional as TF

from pixmill import functional as F
from support import DTYPES, assert_same, assert_same_as_torchvision, images, in_containers, noise, to_array

FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
# Each pair is a kernel to compile: every dtype meets uint8 and float32, and a few meet each other.
PAIRS = [
    *(pair for pair in itertools.permutations(DTYPES, 2) if {torch.uint8, torch.float32} & set(pair)),
    *[(torch.int64, torch.int16), (torch.uint16, torch.int32), (torch.int16, torch.uint16)],
    *[(torch.float64, torch.int32), (torch.float64, torch.float16), (torch.float16, torch.bfloat16)],
]


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize(("source", "target"), PAIRS, ids=str)
def test_to_dtype(source, target, scale):
    image = noise(3, 9, 37, dtype=source)
    if source.is_floating_point:
        image = image * (0.99 if scale else 100)
    try:
        expected = TF.to_dtype(image, target, scale)
    except (TypeError, RuntimeError) as error:
        with pytest.raises(type(error), match="dtype"):
            F.to_dtype(image, target, scale)
        return
    for name, given_image in in_containers(image, pil=False).items():
        if target is not torch.bfloat16 or "tensor" in name:
            assert_same(F.to_dtype(given_image, target, scale), expected, note=name)


@pytest.mark.parametrize("half", FLOATS[:2], ids=str)
def test_every_half_float_widens_and_every_tie_narrows_as_in_torch(half):
    every = torch.arange(-(2**15), 2**15, dtype=torch.int16).view(half).reshape(1, 256, 256)
    assert_same(F.to_dtype(every, torch.float32), every.float())
    values = every.flatten().float()
    ties = (values[1:] / 2 + values[:-1] / 2).reshape(1, 1, -1)
    for floats in (ties, ties.nextafter(ties * 2), ties.nextafter(ties * 0), ties * 1e6):
        assert_same(F.to_dtype(floats, half), floats.to(half))


def test_every_level_survives_the_way_to_float_and_back():
    levels = torch.arange(256, dtype=torch.uint8).reshape(1, 1, -1)
    assert_same(F.convert_image_dtype(levels), TF.convert_image_dtype(levels))
    assert_same(F.to_dtype(F.to_dtype(levels, torch.float32, True), torch.uint8, True), levels)


def test_numpy_names_of_dtypes():
    array = to_array(noise(3, 2, 2))
    assert F.to_dtype(array, np.float32).dtype == F.to_dtype(array, np.dtype("float32")).dtype == np.float32
    assert F.to_dtype(noise(3, 2, 2), np.int16).dtype is torch.int16


@given(images(FLOATS, (3, 1, 4), batches=((), (2,))), st.booleans(), st.data())
def test_normalize(image, inplace, data):
    lengths = st.sampled_from([1, image.shape[-3]])
    mean = data.draw(lengths.flatmap(lambda n: st.tuples(*[st.floats(0, 1)] * n)))
    std = data.draw(lengths.flatmap(lambda n: st.tuples(*[st.floats(0.125, 2)] * n)))
    tolerance = 8 * torch.finfo(image.dtype).eps  # one step of the largest result
    result = assert_same_as_torchvision(
        lambda T: lambda x: T.functional.normalize(x, mean, std), image, tolerance=tolerance, pil=False
    )
    for name, each in in_containers(image, pil=False).items():
        if inplace and name != "read-only array":
            assert_same(F.normalize(each, mean, std, inplace=True), result, note=name)
            assert_same(each, result, note=name)


def test_a_grey_image_broadcasts_to_three_means():
    image, mean, std = noise(1, 4, 5, dtype=torch.float32), [0.1, 0.2, 0.3], [1.0, 2.0, 4.0]
    expected = TF.normalize(image, mean, std)
    for grey in (image, image[0], image[0].numpy(), to_array(image)):
        assert_same(F.normalize(grey, mean, std), expected)


@pytest.mark.parametrize(
    "spell", [tuple, np.array, torch.tensor, lambda values: torch.tensor(values).reshape(1, 3, 1, 1)[0]]
)
def test_mean_and_std_in_any_sequence(spell):
    image = noise(3, 4, 5, dtype=torch.float32)
    assert_same(F.normalize(image, spell([0.5, 0, 1]), spell([1, 2, 4])), TF.normalize(image, [0.5, 0, 1], [1, 2, 4]))


def test_normalize_in_place_tells_autograd():
    weight, image = torch.ones(1, requires_grad=True), torch.ones(1, 2, 2)
    loss = (weight * image).sum()
    assert F.normalize(image, [0.5], [1.0], inplace=True) is image
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
