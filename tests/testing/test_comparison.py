import re

import numpy as np
import PIL.Image
import pytest
import torch
from torchvision import tv_tensors

import pixmill
from pixmill.testing import assert_images_close
from support import in_containers, noise, pil_image, to_array, to_pil

IMAGE = noise(3, 5, 7) // 2
NAN, INF = float("nan"), float("inf")


def changed(image, place, amount):
    image = image.clone()
    image[place] += amount
    return image


def boxes(right=4.0, format="XYXY", canvas=(5, 7)):
    return pixmill.Boxes([[0.0, 0.0, right, 2.0]], format, canvas)


def with_another_palette(image):
    image.putpalette(range(30))
    return image


def test_equal_pixels_pass_in_any_two_containers():
    for image in (IMAGE, IMAGE[:1]):
        for one in in_containers(image).values():
            assert_images_close(one, to_pil(image))
    assert_images_close(IMAGE[0], IMAGE[0].numpy())
    assert_images_close(IMAGE.numpy(), to_pil(IMAGE), layout="CHW")
    assert_images_close(torch.tensor([[NAN, INF]]), np.float32([[NAN, INF]]))
    theirs = tv_tensors.BoundingBoxes([[0.0, 0, 4, 2]], format="XYXY", canvas_size=(5, 7))
    assert_images_close((IMAGE, {"boxes": theirs, "id": 3}), (to_pil(IMAGE), {"boxes": boxes(), "id": 3}))


def test_tolerances():
    assert_images_close(changed(IMAGE, 0, 2), IMAGE, atol=2)
    assert_images_close(torch.full((2, 2), 5e-5), torch.zeros(2, 2))
    assert_images_close(torch.full((2, 2), 101.0), torch.full((2, 2), 100.0), rtol=0.011)
    with pytest.raises(AssertionError, match=r"^my note\n"):
        assert_images_close(torch.full((2, 2), 5e-5), torch.zeros(2, 2), atol=0, msg="my note")


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        (to_pil(changed(IMAGE, (2, 3, 4), 9)), IMAGE, "1 of 105 values differ by more than 0. The largest difference"),
        (IMAGE, to_array(changed(IMAGE, (2, 3, 4), 9)), "is 9, at channel 2, row 3, column 4"),
        (changed(IMAGE, (0, slice(1, 3), slice(2, 6)), 1), IMAGE, "rows 1 to 2 and columns 2 to 5"),
        (changed(IMAGE.expand(2, 3, 5, 7), (1, 0, 0, 6), 1), IMAGE.expand(2, 3, 5, 7), "image 1, channel 0, row 0"),
        (np.int64([[2**62 + 1]]), np.int64([[2**62]]), "difference is 1,"),
        (np.int8([[127]]), np.int8([[-128]]), "difference is 255,"),
        (np.array([[True]]), np.array([[False]]), "1 where 0 was expected"),
        (torch.tensor([[NAN]]), torch.zeros(1, 1), "nan where 0 was expected"),
        (torch.tensor([[INF]]), torch.tensor([[-INF]]), "inf where -inf was expected"),
        (IMAGE, to_pil(IMAGE.mT), "(3, 5, 7) and (3, 7, 5)"),
        (IMAGE[0], IMAGE[:1], "(5, 7) and (1, 5, 7)"),
        (IMAGE.float(), to_pil(IMAGE), "dtypes differ: float32 and uint8"),
        (PIL.Image.new("HSV", (1, 1)), PIL.Image.new("RGB", (1, 1)), "modes differ"),
        (pil_image("P", 2, 2), with_another_palette(pil_image("P", 2, 2)), "palettes differ"),
        ({"boxes": boxes(4.5)}, {"boxes": boxes()}, "in ['boxes'], 1 of 4 values"),
        (boxes(format="XYWH"), boxes(), "formats differ"),
        (boxes(canvas=(5, 8)), boxes(), "canvas sizes differ"),
        ([IMAGE, 3], [IMAGE, 4], "in [1], 3 where 4 was expected"),
        ([IMAGE], [IMAGE, IMAGE], "entries differ"),
        ([IMAGE], IMAGE, "a list where a Tensor was expected"),
    ],
)
def test_a_difference_is_placed_and_measured(a, b, words):
    with pytest.raises(AssertionError, match=re.escape(words)):
        assert_images_close(a, b)


def test_a_mask_is_read_in_its_own_layout():
    assert_images_close(pixmill.Mask(to_array(IMAGE), layout="HWC"), pixmill.Mask(IMAGE))


def test_a_sample_may_hold_words_and_nan():
    assert_images_close((IMAGE, np.array(["cat"]), NAN), (IMAGE, np.array(["cat"]), NAN))
    with pytest.raises(AssertionError, match=r"in \[1\], .*dog.* where .*cat"):
        assert_images_close((IMAGE, np.array(["dog"])), (IMAGE, np.array(["cat"])))


def test_a_reversed_axis_of_one_entry_becomes_a_tensor():
    boxes = pixmill.Boxes(np.float32([[0, 1, 2, 3]])[::-1], "XYXY", (5, 7))
    assert_images_close(pixmill.transforms.ToPureTensor()(boxes), torch.tensor([[0.0, 1, 2, 3]]))
