"""What a program must keep of a sample and of a step, though it sees only their forms."""

import numpy as np
import PIL.Image
import pytest
import torch
from torchvision import tv_tensors

import pixmill
from pixmill import transforms as T
from pixmill.core.layouts import layout_for
from support.programs import assert_programs_equal_eager_steps


def picture(height=30, width=37):
    return PIL.Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), dtype=np.uint8))


@pytest.mark.parametrize("views", [T.FiveCrop(8), T.TenCrop(8), T.MultiView([T.RandomResizedCrop(8)] * 2)])
def test_views_that_become_plain_tensors_stay_images(views):
    pipeline = T.Compose([views, T.ToTensor(), T.RandomHorizontalFlip(), T.Normalize([9.0], [1.0])])
    for _ in range(4):
        assert all(view.max() <= -8 for view in pipeline(picture()))
    assert_programs_equal_eager_steps(pipeline, [picture(), {"label": 3, "image": picture(), "name": "a"}])
    assert len(pixmill.explain(pipeline, picture()).cuts) == 1


def test_a_step_in_place_changes_overlapping_views_once():
    step, image = T.Normalize([1.0], [1.0], inplace=True), tv_tensors.Image(torch.zeros(1, 6, 6))
    for _ in range(4):
        assert torch.stack(step(T.FiveCrop(5)(image))).unique().tolist() == [-1]


@pytest.mark.parametrize("before", [[], [T.Resize(9)]])
def test_an_image_that_has_become_a_second_plain_tensor_is_not_left_behind(before):
    pipeline = T.Compose([*before, T.ToTensor(), T.RandomHorizontalFlip()])
    for _ in range(4):
        with pytest.raises(ValueError, match="leave behind a plain tensor"):
            pipeline(picture(), picture().convert("L"))


@pytest.mark.parametrize(
    ("step", "name", "value"),
    [
        (T.RandomCrop(9), "size", (np.int64(7), np.int64(8))),
        (T.RandomCrop(9), "size", (np.int64(9), np.int64(9))),
        (T.RandomResize(8, 16), "min_size", np.int32(5)),
        (T.RandomAffine(0, (0.1, 0.1)), "translate", (np.float32(0.2), np.float32(0.3))),
    ],
)
def test_a_schedule_may_set_numpy_numbers(step, name, value):
    pipeline = T.Compose([step])
    assert_programs_equal_eager_steps(pipeline, [picture()])
    setattr(step, name, value)
    assert_programs_equal_eager_steps(pipeline, [picture(), picture(20, 21)])


@pytest.mark.parametrize("step", [T.ToImage(), T.ToTensor(), T.ToPILImage(), T.SpaceToDepth(2)])
def test_samples_of_several_parts_may_differ_in_size(step):
    arrays = [np.array(picture(*size)) for size in ((30, 36), (8, 12), (40, 26))]
    assert_programs_equal_eager_steps(step, [(array, pixmill.Mask(array[..., 0])) for array in arrays], range(2))
    assert_programs_equal_eager_steps(step, [[PIL.Image.fromarray(array)] * 2 for array in arrays], range(2))


def test_leaves_after_a_filtered_list_of_labels_keep_their_places():
    boxes = tv_tensors.BoundingBoxes([[0, 0, 0, 0], [1, 2, 9, 9]], format="XYXY", canvas_size=(30, 37))
    sample = {"labels": ["cat", "dog"], "boxes": boxes, "image": picture(), "name": "a"}
    pipeline = T.Compose([T.SanitizeBoundingBoxes(), T.RandomHorizontalFlip(), T.ToImage()])
    assert_programs_equal_eager_steps(pipeline, [sample])
    assert pipeline(sample)["labels"] == ["dog"]


def test_random_grayscale_copies_a_grey_tensor():
    pipeline, image = T.Compose([T.RandomGrayscale(1), T.Normalize([1.0], [1.0], inplace=True)]), torch.zeros(1, 2, 2)
    assert all(pipeline(image).max() == -1 for _ in range(4))
    assert not image.any()


def test_a_layout_is_one_object_however_it_is_asked_for():
    layout = layout_for(4, "CHW")
    layout_for.cache_clear()
    assert layout_for(4, "HWC", "NCHW") is layout


def test_a_step_that_is_given_another_class_is_obeyed():
    class Whole(T.RandomCrop):
        def transform(self, inpt, params):
            return inpt

    pipeline = T.Compose([T.RandomCrop(9)])
    assert [pipeline(picture()).size for _ in range(4)] == [(9, 9)] * 4
    pipeline.transforms[0].__class__ = Whole
    assert pipeline(picture()).size == picture().size


@pytest.mark.parametrize("idle", [T.Identity, T.ToPureTensor, T.RandomHorizontalFlip])
def test_a_view_that_only_some_samples_leave_unchanged_is_stacked(idle):
    batch = torch.randint(256, (6, 3, 8, 9), dtype=torch.uint8)
    torch.manual_seed(1)
    views = T.PerSample(T.MultiView([T.RandomAffine(20), idle()]))(batch)
    torch.manual_seed(1)
    expected = [(T.RandomAffine(20)(image), idle()(image)) for image in batch]
    for view, images in zip(views, zip(*expected, strict=True), strict=True):
        assert torch.equal(view, torch.stack(images))
    torch.manual_seed(1)
    views, _ = pixmill.Collate(T.MultiView([T.RandomAffine(20), idle()]))([(image, 0) for image in batch])
    assert torch.equal(views[1], torch.stack([second for _, second in expected]))


def test_results_in_room_that_was_got_ahead_are_new_and_keep_their_marks():
    """From the fifth call on, a program is given room for each result before it starts."""
    pipeline, results = T.Compose([T.RandomHorizontalFlip(1), T.Pad(1)]), []
    for seed in range(8):
        labels = np.random.default_rng(seed).integers(0, 9, (4, 6), np.uint8)
        sample = np.dstack([labels] * 3), pixmill.Mask(labels), pixmill.Mask(PIL.Image.fromarray(labels))
        results.append((np.pad(labels[:, ::-1], 1), pipeline(*sample)))
    for expected, (image, array_mask, pil_mask) in results:
        assert (type(array_mask.data), type(pil_mask.data)) == (np.ndarray, PIL.Image.Image)
        assert image[..., 1].tolist() == array_mask.data.tolist() == np.asarray(pil_mask).tolist() == expected.tolist()


@pytest.mark.parametrize(
    "steps",
    [
        [T.RandomHorizontalFlip()],
        [T.RandomRot90()],
        [T.RandomCrop(3, 1), T.ToTensor(), T.RandomErasing()],
        [T.RandomInvert(), T.ToPILImage()],
    ],
    ids=["sometimes the input", "two sizes", "a tensor", "a PIL image"],
)
def test_runs_of_images_of_one_form(steps):
    """Each call of such a run uses what the last one has left, which no other image may."""
    pipeline, rng = T.Compose(steps), np.random.default_rng(0)
    views = [lambda x: x[:5], lambda x: x[::2], lambda x: x[:5, ::-1], lambda x: x[:4], lambda x: x[:5, :, 0]]
    arrays = [view(rng.integers(0, 256, (10, 7, 3), np.uint8)) for view in views for _ in range(12)]
    if not isinstance(steps[-1], T.ToPILImage):
        arrays += [PIL.Image.fromarray(arrays[index % 48]) for index in range(0, 96, 3)]
    torch.manual_seed(0)
    results = list(map(pipeline, arrays))
    torch.manual_seed(0)
    for array, result in zip(arrays, results, strict=True):
        expected = pipeline.record(array)[0]  # which is eager
        assert type(result) is type(expected)
        assert np.array_equal(result, expected)


def test_an_empty_image_after_a_run_of_others_is_eager():
    pipeline = T.Compose([T.RandomInvert(1), T.Pad(1)])
    for height in (3, 4, 5, 6, 7, 0, 3):
        image = np.zeros((height, 4, 3), np.uint8)
        assert np.array_equal(pipeline(image), np.pad(~image, ((1, 1), (1, 1), (0, 0))))
