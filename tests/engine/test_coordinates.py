"""Boxes and keypoints under each geometric step: against torchvision, and against the pixels of a mask."""

import numpy as np
import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from torchvision import tv_tensors
from torchvision.transforms import v2

import pixmill
from pixmill import functional as F
from pixmill import transforms as T
from support import seeded, seeds
from support.annotations import ROTATED, UPRIGHT, assert_same_sample, in_numpy, random_boxes, random_keypoints

MOVES = {
    "horizontal flip": lambda T: T.RandomHorizontalFlip(1.0),
    "vertical flip": lambda T: T.RandomVerticalFlip(1.0),
    "pad": lambda T: T.Pad([3, 4, 5, 6]),
    "zoom out": lambda T: T.RandomZoomOut(p=1.0),
    "random crop": lambda T: T.RandomCrop((20, 25), padding=3),
    "centre crop": lambda T: T.CenterCrop((21, 20)),
    "resize": lambda T: T.Resize((77, 41)),
    "scale jitter": lambda T: T.ScaleJitter((100, 100), (0.5, 2.0)),
    "resized crop": lambda T: T.RandomResizedCrop(50, (0.4, 1.0)),
}
WARPS = {
    "rotation": lambda T: T.RandomRotation(180),
    "quarter turn": lambda T: T.RandomRotation((90, 90), expand=True),
    "affine": lambda T: T.RandomAffine(40, (0.2, 0.2), (0.7, 1.3), (-10, 10, -10, 10), center=(10, 20)),
    "perspective": lambda T: T.RandomPerspective(p=1.0),
    "elastic": lambda T: T.ElasticTransform(sigma=2.0),
}
STEPS = MOVES | WARPS
canvases = st.tuples(st.integers(24, 200), st.integers(24, 200))
few = settings(max_examples=settings().max_examples // 5)


def compare(name, sample, seed, tolerance=1e-3):
    expected, expected_state = seeded(seed, STEPS[name](v2), sample)
    result, state = seeded(seed, STEPS[name](T), sample)
    assert torch.equal(state, expected_state)
    assert_same_sample(result, expected, tolerance)
    assert_same_sample(seeded(seed, STEPS[name](T), in_numpy(sample))[0], in_numpy(result), 0)


@pytest.mark.parametrize("name", STEPS)
@few
@given(seeds, canvases, st.sampled_from(UPRIGHT), st.sampled_from(["soft", "hard", None]), st.booleans())
def test_upright_boxes_and_keypoints_are_torchvisions(name, seed, size, format, mode, wide):
    dtype = torch.float64 if wide else torch.float32
    compare(name, [random_boxes(seed, size, format, dtype, 6, mode), random_keypoints(seed, size, dtype)], seed)


@pytest.mark.parametrize("name", STEPS)
@few
@given(seeds, canvases, st.sampled_from(UPRIGHT), st.sampled_from([torch.int16, torch.int32, torch.int64]))
def test_integers_truncate_as_torchvisions(name, seed, size, format, dtype):
    """torchvision's float32 may land just under a whole number in a warp, and so truncate to the one before."""
    sample = [random_boxes(seed, size, format, dtype), random_keypoints(seed, size, dtype)]
    compare(name, sample, seed, 0 if name in (*MOVES, "quarter turn") else 1)


@pytest.mark.parametrize("name", STEPS)
@few
@given(seeds, canvases, st.sampled_from(ROTATED), st.sampled_from(["soft", "hard", None]))
def test_rotated_boxes_are_torchvisions(name, seed, size, format, mode):
    """In float64, as torchvision's clamp magnifies rounding. A box that is clamped to nothing has no direction."""
    boxes = random_boxes(seed, size, format, torch.float64, 4, mode)
    results = [seeded(seed, STEPS[name](module), boxes)[0] for module in (T, v2)]
    for result in results:
        result[F.convert_bounding_box_format(result, new_format="XYWHR")[:, 2:4].abs().amin(1) < 1e-6] = 0
    assert_same_sample(*results)
    assert_same_sample(*(seeded(seed, STEPS[name](T), given)[0].data.tolist() for given in (boxes, in_numpy(boxes))))


@given(seeds, canvases, st.sampled_from(ROTATED), st.sampled_from(["soft", "hard"]))
def test_rotated_boxes_are_clamped_in_float64(seed, size, format, mode):
    boxes = random_boxes(seed, size, format, clamping_mode=mode)
    assert_same_sample(
        F.clamp_bounding_boxes(boxes), F.clamp_bounding_boxes(boxes.to(torch.float64)).to(boxes.dtype), 0
    )


@pytest.mark.parametrize("format", ROTATED)
@pytest.mark.parametrize("mode", ["soft", "hard"])
def test_rotated_boxes_with_level_sides_are_clamped_as_upright_ones(format, mode):
    boxes = pixmill.Boxes(np.array([[5.0, 40, 30, 40, 0], [5, 40, 40, 30, 90]]), "CXCYWHR", (50, 100))
    clamped = F.clamp_bounding_boxes(F.convert_bounding_box_format(boxes, new_format=format), clamping_mode=mode)
    corners = F.convert_bounding_box_format(clamped, new_format="XYXYXYXY").data.reshape(2, 4, 2)
    np.testing.assert_allclose(np.hstack([corners.min(1), corners.max(1)]), [[0, 20, 20, 50]] * 2, atol=1e-9)


@given(seeds, canvases, st.floats(-180, 180))
def test_an_expanded_turn_gives_torchvisions_numbers_on_the_images_canvas(seed, size, angle):
    image, boxes = torch.zeros(1, *size, dtype=torch.uint8), random_boxes(seed, size, clamping_mode=None)
    result = F.rotate(boxes, angle, expand=True)
    assert list(result.canvas_size) == F.get_size(F.rotate(image, angle, expand=True))
    torch.testing.assert_close(result, v2.functional.rotate(boxes, angle, expand=True), rtol=0, atol=1e-3)


def drawn(box, size):
    mask = np.zeros(size, np.uint8)
    mask[box[1] : box[3], box[0] : box[2]] = 1
    return pixmill.Mask(mask), pixmill.Boxes(np.array([box], np.float32), "XYXY", size)


def distance(mask, boxes):
    """From the box around the mask's pixels to the box that was transformed."""
    rows, columns = mask.data.nonzero()
    return abs(boxes.data[0] - [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]).max()


@pytest.mark.parametrize("name", MOVES)
@few
@given(seeds, canvases, st.data())
def test_a_box_stays_on_its_pixels(name, seed, size, data):
    left, top = data.draw(st.integers(0, size[1] - 8)), data.draw(st.integers(0, size[0] - 8))
    box = left, top, data.draw(st.integers(left + 8, size[1])), data.draw(st.integers(top + 8, size[0]))
    (mask, boxes), _ = seeded(seed, MOVES[name](T), drawn(box, size))
    assert mask.shape == boxes.canvas_size
    assume(mask.data.any())
    assert distance(mask, boxes) <= (1 if name in ("resize", "scale jitter", "resized crop") else 0) + 1e-4


@pytest.mark.parametrize(
    "step",
    [
        T.RandomAffine(180, (0.1, 0.1), (0.7, 1.3), (-10, 10, -10, 10)),
        T.RandomRotation(180, expand=True),
        T.RandomRotation(20, expand=True, center=(20, 80)),
    ],
    ids=["affine", "expanded", "expanded off centre"],
)
@few
@given(seeds)
def test_a_box_stays_on_its_pixels_under_a_warp(step, seed):
    (mask, boxes), _ = seeded(seed, step, drawn((40, 35, 75, 60), (100, 120)))
    assert distance(mask, boxes) <= 2


@pytest.mark.parametrize("side", range(11, 16))
def test_a_centre_crop_that_pads_moves_a_box_with_its_pixels(side):
    assert distance(*T.CenterCrop(side)(drawn((2, 3, 6, 8), (10, 10)))) == 0


def test_a_flip_counts_edges_for_a_box_and_pixels_for_a_keypoint():
    boxes, points = T.RandomHorizontalFlip(1.0)(
        pixmill.Boxes([[10, 0, 10, 0]], "XYXY", (5, 100)), pixmill.KeyPoints([[10, 0]], (5, 100))
    )
    assert (boxes.data.tolist(), points.data.tolist()) == ([[90, 0, 90, 0]], [[89, 0]])


def test_narrow_integers_never_wrap():
    boxes = pixmill.Boxes(np.array([[200, 10, 220, 30]], np.uint8), "XYXY", (240, 240))
    assert F.convert_bounding_box_format(boxes, new_format="CXCYWH").data.tolist() == [[210, 20, 20, 20]]
    assert F.crop(boxes, 20, 210, 9, 9).data.tolist() == [[0, 0, 9, 9]]
    assert F.pad(boxes, 50).data.tolist() == [[250, 60, 255, 80]]


def test_wide_integers_stay_exact():
    points = pixmill.KeyPoints([[2**24 + 1, 0]], (1, 2**25))
    assert F.pad(points, 2).data.tolist() == [[2**24 + 3, 2]]


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_floats_round_after_each_step(dtype):
    boxes, steps = random_boxes(0, (60, 80), dtype=dtype), [T.Resize((77, 41)), T.Pad(101), T.Resize(50)]
    result = T.Compose(steps)(boxes)
    assert result.dtype is dtype
    assert torch.equal(result, steps[2](steps[1](steps[0](boxes))))


@pytest.mark.parametrize("name", STEPS)
@pytest.mark.parametrize("format", UPRIGHT + ROTATED)
def test_no_objects(name, format):
    size = (30, 40)
    masks, points = tv_tensors.Mask(torch.zeros(0, *size, dtype=torch.uint8)), random_keypoints(0, size, shape=(0, 3))
    given = random_boxes(0, size, format, count=0)
    image, masks, boxes, points = STEPS[name](T)(torch.zeros(3, *size, dtype=torch.uint8), masks, given, points)
    assert (masks.shape, boxes.shape, points.shape) == ((0, *image.shape[1:]), given.shape, (0, 3, 2))
    assert boxes.canvas_size == points.canvas_size == image.shape[1:]


@pytest.mark.parametrize("name", STEPS)
@pytest.mark.filterwarnings("error")
def test_the_callers_numbers_are_never_changed_or_shared(name):
    values = random_boxes(0, (30, 40)).numpy()[::-1]
    values.flags.writeable = False
    result = STEPS[name](T)(pixmill.Boxes(values, "XYXY", (30, 40)))
    assert not np.shares_memory(result.data, values)
    assert min(result.data.strides) > 0


def test_a_subclass_keeps_its_class():
    class Faces(tv_tensors.BoundingBoxes):
        pass

    result = F.resize(Faces([[0, 0, 2, 2]], format="XYXY", canvas_size=(4, 4)), [8, 8])
    assert (type(result), result.tolist(), result.canvas_size) == (Faces, [[0, 0, 4, 4]], (8, 8))


BOXES = pixmill.Boxes([[0, 0, 2, 2]], "XYXY", (4, 4))
TV_FACTS = {"format": "XYXY", "canvas_size": (4, 4)}


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: F.hflip(tv_tensors.BoundingBoxes(torch.zeros(3, 5), **TV_FACTS)), ValueError, r"\(N, 4\).*\(3, 5\)"),
        (lambda: F.hflip(tv_tensors.BoundingBoxes(torch.zeros(4), requires_grad=True, **TV_FACTS)), ValueError, "grad"),
        (lambda: F.hflip(pixmill.Boxes([[0, 0, 2, 2, 0]], "XYWHR", (4, 4))), ValueError, "float"),
        (lambda: F.hflip(pixmill.Boxes(np.ones((1, 4), bool), "XYXY", (4, 4))), TypeError, "bool"),
        (lambda: F.pad(BOXES, 1, padding_mode="reflect"), ValueError, "padding_mode.*boxes.*reflect"),
        (lambda: F.resize(pixmill.KeyPoints([[0, 0]], (0, 4)), [2, 2]), ValueError, r"\(0, 4\)"),
        (lambda: F.normalize(BOXES, [0], [1]), TypeError, "needs an image, got boxes"),
        (lambda: T.FiveCrop(2)(torch.zeros(3, 4, 4), BOXES), TypeError, "needs an image, got boxes"),
    ],
)
def test_bad_input(call, error, words):
    with pytest.raises(error, match=words):
        call()
