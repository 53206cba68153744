import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import pixmill
from pixmill import functional as F
from pixmill import transforms as T
from support import as_chw, images, noise
from support.programs import assert_programs_equal_eager_steps

SIZE = 30, 47


@given(images(), st.integers(-5, 5))
def test_as_torch_turns_and_transposes(image, k):
    assert type(F.rot90(image, k)) is type(F.transpose(image)) is type(image)
    assert torch.equal(as_chw(F.rot90(image, k)), as_chw(image).rot90(k, (-2, -1)))
    assert torch.equal(as_chw(F.transpose(image)), as_chw(image).transpose(-2, -1))
    flipped = pixmill.adjust_input(lambda x: F.vflip(F.hflip(F.vflip(F.rot90(x, k)))))
    assert torch.equal(as_chw(flipped(image)), as_chw(image).rot90(k, (-2, -1)).flip(-1))


@pytest.mark.parametrize("turn", [F.transpose, *(T.RandomRot90(k) for k in range(4))])
@pytest.mark.parametrize("form", ["XYXY", "XYWH", "CXCYWH"])
def test_annotations_stay_on_their_pixels(turn, form):
    mask = np.zeros(SIZE, np.uint8)
    mask[4:10, 7:21], mask[5, 9] = 1, 2
    box = F.convert_bounding_box_format(pixmill.Boxes([[7, 4, 21, 10]], "XYXY", SIZE), new_format=form)
    mask, box, point = map(turn, (pixmill.Mask(mask), box, pixmill.KeyPoints([[9, 5]], SIZE)))
    (ys, xs), ((x, y),) = np.nonzero(mask.data), point.data
    assert box.canvas_size == point.canvas_size == mask.shape
    corners = F.convert_bounding_box_format(box, new_format="XYXY").data
    assert corners.tolist() == [[xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]]
    assert mask.data[y, x] == 2


@pytest.mark.parametrize("form", ["XYWHR", "CXCYWHR", "XYXYXYXY"])
def test_rotated_boxes_are_transposed(form):
    def corners(box):
        return F.convert_bounding_box_format(box, new_format="XYXYXYXY").data.reshape(4, 2)

    box = F.convert_bounding_box_format(pixmill.Boxes([[20.0, 14, 12, 6, 25]], "CXCYWHR", SIZE), new_format=form)
    np.testing.assert_allclose(corners(F.transpose(box)), corners(box)[[0, 3, 2, 1], ::-1], atol=1e-4)


def test_random_turns():
    image, turn = noise(3, 4, 6), T.RandomRot90((1, 2))
    assert {turn.record(image)[1]["steps"][0]["params"]["k"] for _ in range(20)} == {1, 2}
    pipeline = T.Compose([T.RandomRot90(), T.RandomCrop(3), T.RandomTranspose(), T.RandomVerticalFlip()])
    assert_programs_equal_eager_steps(pipeline, [image, noise(3, 9, 5)], range(12))
