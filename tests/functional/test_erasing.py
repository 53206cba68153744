import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torchvision.transforms.v2 import functional as reference

import pixmill
from pixmill import functional as F
from pixmill import transforms as T
from support import as_chw, assert_same, assert_same_as_torchvision, images, in_containers, noise, pil_image, to_array

boxes = st.tuples(*[st.integers(-5, 40)] * 2, *[st.integers(0, 90)] * 2)


def broadcastable(image, box, data):
    i, j, h, w = box
    shape = [data.draw(st.sampled_from([side, 1])) for side in image[..., i : i + h, j : j + w].shape]
    return noise(*shape, dtype=torch.float32).reshape(shape[shape[0] == 1 :]) * 200


@settings(max_examples=60)
@given(images((torch.uint8, torch.float32, torch.bfloat16), (3, 1, 5), batches=((), (2,))), boxes, st.data())
def test_matches_torchvision(image, box, data):
    v = broadcastable(image, box, data)
    assert_same_as_torchvision(lambda T: lambda x: T.functional.erase(x, *box, v), image)


@given(images(min_side=20, batches=((), (2,))), boxes, boxes, st.booleans(), st.data())
def test_fuses_with_later_steps(image, box, window, flips, data):
    v = broadcastable(image, box, data)

    def run(x):
        x = F.erase(F.erase(x, 3, 2, 9, 9, 7), *box, v)
        return F.crop(F.vflip(x) if flips else x, window[0], window[1], window[2] % 20 + 1, window[3] % 20 + 1)

    assert_same(pixmill.adjust_input(run)(image), run(image))


def test_v_may_be_numbers_or_an_array():
    image, patch = noise(3, 8, 9), noise(3, 4, 5, seed=1)
    column = torch.tensor([1, 2, 3]).view(3, 1, 1)
    for v, same in ((9, torch.tensor(9)), ([1, 2, 3], column), (to_array(patch), patch), (patch[0].numpy(), patch[0])):
        assert_same(F.erase(image, 1, 2, 4, 5, v), reference.erase(image, 1, 2, 4, 5, same))


def test_in_place_changes_the_callers_pixels():
    image = noise(3, 8, 70)
    expected = reference.erase(image, 1, 2, 4, 5, torch.tensor(9))
    for name, given_image in in_containers(image, pil=False).items():
        if name != "read-only array":
            assert_same(F.erase(given_image, 1, 2, 4, 5, 9, inplace=True), expected, note=name)
            assert_same(given_image, expected, note=name)


def test_in_place_from_a_part_of_the_same_image():
    image = noise(1, 20, 8)
    expected = reference.erase(image, 6, 0, 14, 8, image[:, :14])
    assert_same(F.erase(image, 6, 0, 14, 8, image[:, :14], inplace=True), expected)


@pytest.mark.parametrize("mode", ["1", "P", "LA", "RGBA"])
def test_keeps_mode_and_palette(mode):
    image = pil_image(mode, 8, 9)
    result = F.erase(image, 1, 2, 4, 5, 1)
    assert (result.mode, result.getpalette()) == (mode, image.getpalette())
    assert_same(result, reference.erase(as_chw(image), 1, 2, 4, 5, torch.tensor(1)))


def test_normalising_still_rides_on_the_write():
    steps = [T.ToImage(), T.ToDtype(torch.float32, scale=True), T.Normalize([0.5], [0.2]), T.RandomErasing(1.0)]
    explanation = pixmill.explain(T.Compose(steps), np.zeros((30, 30, 3), np.uint8))
    assert explanation.kernel_calls == 1
    assert "write_scaled" in explanation


@pytest.mark.parametrize(
    ("v", "error"), [(torch.zeros(3, 2, 2), ValueError), ([1, 2], ValueError), ("black", TypeError)]
)
def test_bad_values(v, error):
    with pytest.raises(error, match="v must"):
        F.erase(noise(3, 8, 9), 1, 2, 4, 5, v)
