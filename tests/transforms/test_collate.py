"""Collate gives what the default collate does after the pipeline, in a worker and outside one."""

import collections
import io
import pickle
import types
import weakref

import numpy as np
import PIL.Image
import pytest
import torch
from torch.utils._pytree import tree_flatten
from torch.utils.data import DataLoader, default_collate
from torchvision import tv_tensors
from torchvision.transforms import v2

import pixmill
from pixmill import transforms as T
from pixmill.engine.cpu import transfers
from support import noise, seeded, to_array, to_pil

Row = collections.namedtuple("Row", "name image label")
TAIL = [T.ToImage(), T.ToDtype(torch.float32, scale=True), T.Normalize([0.4, 0.5, 0.6], [0.2, 0.3, 0.4])]
TRAIN = T.Compose([T.RandomResizedCrop(12), T.RandomHorizontalFlip(), *TAIL])
COLOUR = T.Compose([T.RandomResizedCrop(9), T.ColorJitter(0.4, 0.4), *TAIL, T.RandomErasing()])
PIPELINES = {
    "train": TRAIN,
    "colour": COLOUR,
    "bytes": T.Compose([T.RandomCrop(26, pad_if_needed=True), T.ToImage()]),
    "foreign inside": T.Compose([T.ToImage(), v2.RandomInvert(), T.RandomCrop(9)]),
    "foreign last": T.Compose([T.Resize((80, 80)), *TAIL, lambda image: image * torch.rand(())]),
    "foreign altogether": lambda image: (TRAIN(image), 5),
    "views": T.MultiView([TRAIN, COLOUR, TRAIN]),
    "nested views": T.Compose([T.RandomVerticalFlip(), T.MultiView([T.MultiView([TRAIN, TRAIN]), COLOUR])]),
    "steps after views": T.Compose(
        [T.MultiView([T.RandomCrop(9), T.RandomCrop(9)]), lambda views: views[::-1][0], *TAIL]
    ),
    "five crops": T.Compose([T.ToImage(), T.FiveCrop(8)]),
}
CONTAINERS = {"pil": to_pil, "numpy": to_array, "tensor": lambda image: image, "marked": tv_tensors.Image}
SHAPES = {
    "bare": lambda image, i: image,
    "tuple": lambda image, i: (image, i),
    "named tuple": lambda image, i: Row(f"{i}.jpg", image, i / 3),
    "dict": lambda image, i: {"x": [image], "y": {"soft": np.arange(3) * i, "flag": i > 2}},
    "dict in any order": lambda image, i: dict([("label", i), ("image", image)][:: 1 if i % 2 else -1]),
    "ordered dict": lambda image, i: collections.OrderedDict(label=torch.tensor(i), image=image),
}


@pytest.fixture(params=["main", "worker"])
def process(request, monkeypatch):
    """Takes a worker's ways without the cost of starting one."""
    if request.param == "worker":
        monkeypatch.setattr("torch.utils.data.get_worker_info", object)
    return request.param


def photos(count=5):
    return [noise(3, 24 + 5 * (i % 3), 31 - i % 7, seed=i) for i in range(count)]


def assert_identical(actual, expected):
    (leaves, structure), (expected_leaves, expected_structure) = tree_flatten(actual), tree_flatten(expected)
    assert structure == expected_structure
    for leaf, other in zip(leaves, expected_leaves, strict=True):
        assert type(leaf) is type(other)
        if isinstance(other, (pixmill.Boxes, pixmill.Mask, tv_tensors.TVTensor)):
            assert vars(leaf) | {"data": 0} == vars(other) | {"data": 0}
        np.testing.assert_array_equal(np.asarray(leaf), np.asarray(other), strict=True)


def assert_collates_as(collate, samples, reference):
    (actual, state), (expected, expected_state) = seeded(3, collate, samples), seeded(3, reference)
    assert_identical(actual, expected)
    assert torch.equal(state, expected_state)
    return actual


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("name", PIPELINES)
def test_the_image_is_transformed_in_its_place(name, container, process):
    pipeline, images = PIPELINES[name], list(map(CONTAINERS[container], photos()))
    for shape in SHAPES.values():
        assert_collates_as(
            pixmill.Collate(pipeline),
            [shape(image, i) for i, image in enumerate(images)],
            lambda shape=shape: default_collate([shape(pipeline(image), i) for i, image in enumerate(images)]),
        )


MASKS = {
    "torchvision": lambda labels: tv_tensors.Mask(labels.long()),
    "pil": lambda labels: pixmill.Mask(PIL.Image.fromarray(labels.numpy())),
    "bits": lambda labels: pixmill.Mask(PIL.Image.fromarray(labels.numpy() > 99)),
    "numpy": lambda labels: pixmill.Mask(labels.numpy()),
    "instances": lambda labels: pixmill.Mask(torch.stack([labels > 9, labels < 99])),
    "second image": lambda labels: to_pil(labels.expand(3, -1, -1)),
}


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("name", ["bytes", "views"])
def test_a_sample_with_more_to_move_goes_whole(name, mask, process):
    pipeline = T.MultiView([PIPELINES["bytes"]] * 2) if name == "views" else PIPELINES[name]
    pairs = [[("image", to_pil(image)), ("mask", MASKS[mask](image[1])), ("id", 4)] for image in photos()]
    for samples in ([dict(pair) for pair in pairs], [dict(pair[:: (-1) ** i]) for i, pair in enumerate(pairs)]):
        assert_collates_as(
            pixmill.Collate(pipeline), samples, lambda s=samples: default_collate(list(map(pipeline, s)))
        )


def test_arrays_stay_interleaved_and_clips_gain_an_axis(process):
    crop = T.RandomCrop(9)
    for samples in (
        list(map(to_array, photos())),
        [tv_tensors.Video(image.expand(4, -1, -1, -1)) for image in photos()],
    ):
        assert_collates_as(pixmill.Collate(crop), samples, lambda s=samples: default_collate(list(map(crop, s))))


def test_arrays_that_no_step_takes_are_stacked_with_the_others(process):
    sometimes, arrays = T.RandomApply([T.RandomHorizontalFlip(1)]), [to_array(noise(3, 4, 5, seed=i)) for i in range(9)]
    assert_collates_as(pixmill.Collate(sometimes), arrays, lambda: default_collate(list(map(sometimes, arrays))))


@pytest.mark.parametrize("kind", [collections.UserDict, types.MappingProxyType, type("Record", (dict,), {})])
def test_any_mapping_can_be_a_sample(kind):
    batch, _ = seeded(3, pixmill.Collate(TRAIN), [kind({"image": image, "label": 4}) for image in photos()])
    expected, _ = seeded(3, lambda: default_collate([kind({"image": TRAIN(image), "label": 4}) for image in photos()]))
    assert type(batch) is type(expected)
    assert_identical(dict(batch), dict(expected))


def test_a_view_is_written_before_a_later_one_changes_its_source():
    views = T.MultiView([T.RandomHorizontalFlip(1), T.Normalize([1], [2], inplace=True)])
    first, second = pixmill.Collate(views)([torch.zeros(1, 4, 4)])
    assert (first.unique().item(), second.unique().item()) == (0, -0.5)


def test_hooks_are_called():
    pipeline = T.Compose([T.RandomCrop(9)])
    pipeline.register_forward_hook(lambda step, inputs, result: result * 0)
    assert not pixmill.Collate(pipeline)(photos()).any()


@pytest.mark.parametrize("name", ["train", "colour", "views"])
def test_a_worker_makes_no_tensor_for_an_image_and_no_stacking_copy(name, monkeypatch):
    monkeypatch.setattr("torch.utils.data.get_worker_info", object)
    collate, images = pixmill.Collate(PIPELINES[name]), list(map(to_pil, photos()))
    collate(images)
    monkeypatch.setattr("torch.stack", None)
    monkeypatch.setattr("pixmill.engine.tagged.deliver", None)
    assert all(batch.is_shared() and batch.is_contiguous() for batch in tree_flatten(collate(images))[0])


def test_what_a_foreign_step_makes_is_let_go_before_the_next_sample():
    alive, counts = weakref.WeakValueDictionary(), []

    def decode(image):
        counts.append(len(alive))
        alive[len(counts)] = decoded = image.clone()
        return decoded

    pixmill.Collate(T.Compose([decode, TRAIN]))(photos())
    assert counts == [0] * 5


def files(kind):
    for image in photos():
        to_pil(image).save(file := io.BytesIO(), kind)
        yield pixmill.open_image(file)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize("name", PIPELINES)
def test_files_are_decoded_for_the_batch_and_stay_lazy(name, kind, threads, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    pipeline, images = PIPELINES[name], list(files(kind))
    assert_collates_as(
        pixmill.Collate(pipeline),
        [(image, 1) for image in images],
        lambda: default_collate([(pipeline(image.copy()), 1) for image in files(kind)]),
    )
    assert [image._im for image in images] == [None] * 5


def detection_samples(marks, counts=(2, 0, 1, 3)):
    def target(image, count):
        size, boxes = tuple(image.shape[1:]), torch.tensor([[1.0, 2, 19, 19]]).expand(count, 4)
        mark = tv_tensors.BoundingBoxes if marks is tv_tensors else pixmill.Boxes
        masks = marks.Mask(image[:count] > 99)
        return {"boxes": mark(boxes, format="XYXY", canvas_size=size), "masks": masks, "labels": torch.arange(count)}

    return [(to_pil(image), target(image, n) | {"id": n}) for image, n in zip(photos(), counts, strict=False)]


DETECTION = T.Compose([T.RandomResize(60, 160), T.RandomHorizontalFlip(), *TAIL, T.SanitizeBoundingBoxes()])


@pytest.mark.parametrize("marks", [pixmill, tv_tensors])
def test_without_stacking_each_entry_is_a_list(marks, process):
    samples = detection_samples(marks)
    images, targets = assert_collates_as(
        pixmill.Collate(DETECTION, stack=False),
        samples,
        lambda: list(map(list, zip(*map(DETECTION, samples), strict=True))),
    )
    assert targets[0]["labels"].untyped_storage().nbytes() < images[0].nbytes


@pytest.mark.parametrize("shape", ["bare", "tuple", "named tuple", "dict in any order"])
def test_without_stacking_the_outermost_container_stays(shape, process):
    batch = pixmill.Collate(T.Resize(8), stack=False)([SHAPES[shape](image, 3) for image in photos(2)])
    images = [T.Resize(8)(image) for image in photos(2)]
    expected = {"tuple": [images, [3, 3]], "named tuple": Row(["3.jpg"] * 2, images, [1.0] * 2), "bare": images}
    assert_identical(batch, expected.get(shape, {"label": [3, 3], "image": images}))


def test_unstacked_results_reach_the_main_process_with_their_classes():
    pipeline, samples = T.Compose([T.Resize(120), *TAIL]), detection_samples(tv_tensors)
    collate = pixmill.Collate(pipeline, stack=False)
    expected = [collate(samples[:2]), collate(samples[2:])]
    assert_identical(list(DataLoader(samples, 2, num_workers=1, collate_fn=collate)), expected)


def test_equal_numbers_of_boxes_are_stacked(process):
    pipeline, samples = PIPELINES["bytes"], detection_samples(tv_tensors, (2, 2, 2))
    assert_collates_as(pixmill.Collate(pipeline), samples, lambda: default_collate(list(map(pipeline, samples))))


def test_it_pickles():
    collate = pickle.loads(pickle.dumps(pixmill.Collate(TRAIN, stack=False)))
    assert repr(collate) == f"Collate({TRAIN!r}, stack=False)"


@pytest.mark.parametrize(
    ("pipeline", "samples", "error", "message"),
    [
        (T.Resize(10), photos(2), ValueError, r"\(3, 10, 12\) for sample 0 and.* \(3, 10, 10\) for sample 1"),
        (T.Compose([T.Resize(10), T.RandomInvert()]), photos(2), ValueError, r"for sample 1.*stack=False"),
        (TRAIN, detection_samples(pixmill), ValueError, r"\(2, 4\) for sample 0 and \(0, 4\).*stack=False"),
        (T.RandomCrop(9), list(map(to_pil, photos())), TypeError, "ToImage"),
        (T.Compose([T.RandomInvert(1)]), list(map(to_pil, photos())), TypeError, "ToImage"),
        (TRAIN, [(to_pil(image), image[0].numpy()) for image in photos()], ValueError, "pixmill.Mask"),
        (TRAIN, [("a.jpg", 1)], TypeError, "needs an image"),
        (TRAIN, [], ValueError, "at least one sample"),
        (TRAIN, photos(1)[0], TypeError, "list of samples.*got Tensor"),
        ("train", [], TypeError, "pipeline must be.*'train'"),
    ],
)
def test_bad_batches(pipeline, samples, error, message):
    with pytest.raises(error, match=message):
        pixmill.Collate(pipeline)(samples)


def test_samples_of_different_lengths_are_named():
    with pytest.raises(ValueError, match="as many entries, got 1 and 2"):
        pixmill.Collate(T.Pad(1), stack=False)([(photos(1)[0], 1), (photos(1)[0],)])


@pytest.mark.parametrize("width", [4, 16, 17, 20, 36, 64])
def test_a_batch_that_is_written_past_the_caches(width, monkeypatch):
    pipeline = T.Compose([T.RandomResizedCrop((7, width)), *TAIL, T.RandomErasing()])
    images = [noise(3, 30, 40 + i) for i in range(6)]
    torch.manual_seed(0)
    expected = torch.stack([pipeline(image) for image in images])
    monkeypatch.setattr(transfers, "last_cache_size", lambda: 8 * expected.numel())  # room for one image, not a batch
    torch.manual_seed(0)
    assert torch.equal(pixmill.Collate(pipeline)(images), expected)
