"""The dialect among the rest of pixmill: loaders, files, torchvision's steps, `accelerate`, `save` and pictures."""

import copy
import json
import pickle

import albumentations as theirs
import numpy as np
import PIL.Image
import pytest
import torch
from torch.utils.data import DataLoader, Dataset, default_collate

import pixmill
from pixmill import albumentations as A
from pixmill import transforms as T
from support.albumentations_oracle import assert_results_close, picture, pipeline, targets
from support.programs import assert_programs_equal_eager_steps, outcome

STEPS = [name for name in A.__all__ if issubclass(getattr(A, name), A.BasicTransform)]
STEPS = [name for name in STEPS if name not in ("BasicTransform", "DualTransform", "ImageOnlyTransform", "Lambda")]
REQUIRED = {"height": 20, "width": 24, "size": (20, 24), "min_max_height": (20, 30)}
SMALLER = {
    "Crop": {"x_max": 30, "y_max": 30},
    "LongestMaxSize": {"max_size": 40},
    "SmallestMaxSize": {"max_size": 40},
    "PadIfNeeded": {"min_height": 40, "min_width": 40},
}


def example(library, name):
    taken = getattr(A, name).__init__.__signature__.parameters
    required = {
        key: value for key, value in REQUIRED.items() if key in taken and taken[key].default is taken[key].empty
    }
    return getattr(library, name)(**required, **SMALLER.get(name, {}), p=0.9)


def seeded(call, *inputs, **named):
    torch.manual_seed(3)
    return outcome(lambda: call(*inputs, **named))


def training(A):
    return [A.RandomCrop(30, 30), A.OneOf([A.HorizontalFlip(), A.RandomRotate90()], p=0.9), A.ToTensorV2()]


@pytest.mark.parametrize("name", STEPS)
def test_every_step_is_converted_saved_pickled_and_replayed(name, tmp_path):
    ours = pipeline(A, example(A, name), A.NoOp(), min_area=2)
    converted = pixmill.accelerate(pipeline(theirs, example(theirs, name), theirs.NoOp(), min_area=2))
    assert type(converted[0]) is type(ours[0])
    pixmill.save(ours, tmp_path / "saved.json")
    expected = seeded(ours, **targets())
    assert not isinstance(expected[0], type), expected
    for twin in (converted, pixmill.load(tmp_path / "saved.json"), pickle.loads(pickle.dumps(ours))):
        assert seeded(twin, **targets()) == expected
    result, record = ours.record(**targets())
    assert_results_close(ours.replay(json.loads(json.dumps(record)), **targets()), result, distance=0)


@pytest.mark.parametrize("name", STEPS)
def test_every_step_does_the_same_through_hooks_and_on_several_images(name):
    def result(step, **data):
        torch.manual_seed(3)
        return pipeline(A, step, min_visibility=0.3)(**data)

    def apply(self, img, **params):
        return super(type(self), self).apply(img, **params)

    step, data = example(A, name), targets()
    expected, hooked = result(step, **data), copy.deepcopy(step)
    hooked.__class__ = type("Hooked", (type(step),), {"apply": apply})
    assert_results_close(result(hooked, **data), expected)
    several = result(step, images=[data.pop("image")] * 2, masks=np.stack([data.pop("mask")] * 2), **data)
    several |= {"image": several.pop("images")[1], "mask": several.pop("masks")[1]}
    assert_results_close(several, expected)


def test_containers_are_converted_saved_and_copied(tmp_path):
    def build(A):
        some = A.SomeOf([A.D4(), A.Compose([A.Pad(2)], p=0.4)], 2, True, p=0.7)
        other = A.OneOrOther(A.Sequential([A.Transpose()]), A.RandomOrder([A.NoOp(), A.VerticalFlip()], 2), p=0.3)
        return A.Compose([some, other, *training(A)], additional_targets={"depth": "mask"}, seed=4)

    pixmill.save(build(A), tmp_path / "saved.json")
    twins = build(A), pixmill.load(tmp_path / "saved.json"), pixmill.accelerate(build(theirs)), copy.deepcopy(build(A))
    data = {"image": picture(), "depth": picture(channels=0)}
    results = [[outcome(twin, data)[0] for _ in range(2)] for twin in twins]
    assert results[1:] == results[:1] * 3


class Doubled(theirs.HorizontalFlip):
    def apply_to_mask(self, mask, **params):
        return super().apply_to_mask(mask, **params) * 2


@pytest.mark.filterwarnings("ignore:Got processor")
def test_steps_that_we_lack_keep_their_place_and_targets():
    kept = [theirs.CropAndPad(px=-3, keep_size=False), Doubled(p=1), theirs.OneOf([theirs.ToSepia(p=0.01)], p=1)]
    original = pipeline(theirs, theirs.Transpose(p=1), *kept, theirs.Crop(4, 4, 28, 30), min_visibility=0.4)
    original.add_targets({"image_2": "image"})
    converted, data = pixmill.accelerate(original), {**targets(), "image_2": picture(seed=4)}
    generator = kept[0].py_random
    for _ in range(4):
        assert_results_close(converted(**data), original(**copy.deepcopy(data)))
    assert kept[0].py_random is generator
    assert pixmill.explain(converted, **data).foreign_steps == ["CropAndPad", "Doubled", "ToSepia"]


@pytest.mark.parametrize(
    "original", [theirs.ReplayCompose([theirs.NoOp()]), theirs.Compose([theirs.Mosaic()]), theirs.ToSepia()]
)
def test_what_cannot_be_converted_comes_back(original):
    with pytest.warns(UserWarning, match="nothing to convert"):
        assert pixmill.accelerate(original) is original


class Photos(Dataset):
    def __init__(self, transform):
        self.transform = transform

    def __len__(self):
        return 8

    def __getitem__(self, index):
        return self.transform(image=picture(), mask=picture(channels=0))


@pytest.mark.parametrize("seed", [None, 7])
def test_workers_and_epochs_never_repeat_each_other(seed):
    original = theirs.Compose([theirs.RandomCrop(20, 20), theirs.RandomToneCurve(p=1), theirs.ToTensorV2()], seed=seed)
    loader = pixmill.accelerate(DataLoader(Photos(original), batch_size=4, num_workers=2))
    assert type(loader.dataset.transform) is A.Compose
    assert "RandomToneCurve" in pixmill.explain(loader).foreign_steps
    batches = [batch for _ in range(2) for batch in loader]
    for key in ("image", "mask"):
        assert len({batch[key].numpy().tobytes() for batch in batches}) == 4


@pytest.mark.parametrize("wrap", [lambda step: step, lambda step: T.Compose([step])])
def test_collate_gives_what_calls_would(wrap):
    composed = A.Compose(training(A))
    samples = [{"image": picture(seed=i), "mask": picture(channels=0, seed=i), "label": i} for i in range(5)]
    expected = seeded(lambda: default_collate([composed(**sample) for sample in samples]))
    assert seeded(pixmill.Collate(wrap(composed)), samples) == expected
    pairs = [(PIL.Image.fromarray(sample["image"]), sample["label"]) for sample in samples]
    expected = seeded(lambda: default_collate([(composed(image=image)["image"], label) for image, label in pairs]))
    assert seeded(pixmill.Collate(wrap(composed)), pairs) == expected

    detection = pipeline(A, *training(A))
    samples = [
        {"image": picture(), "bboxes": targets(seed=i)["bboxes"].tolist(), "labels": [*"abcde"]} for i in range(4)
    ]
    expected = seeded(lambda: {key: list(each) for key, each in columns(detection, samples).items()})
    assert seeded(pixmill.Collate(wrap(detection), stack=False), samples) == expected


def columns(composed, samples):
    results = [composed(**sample) for sample in samples]
    return {key: [result[key] for result in results] for key in results[0]}


def test_files_are_decoded_only_where_needed(tmp_path):
    PIL.Image.fromarray(picture(200, 300)).save(path := tmp_path / "photo.jpg")
    PIL.Image.fromarray(picture(200, 300, 0)).save(mask := tmp_path / "mask.png")
    composed = A.Compose(training(A))
    for _ in range(4):
        lazily = seeded(composed, image=pixmill.open_image(path), mask=PIL.Image.open(mask))
        assert lazily == seeded(composed, image=np.array(PIL.Image.open(path)), mask=np.array(PIL.Image.open(mask)))
    explanation = pixmill.explain(composed, image=pixmill.open_image(path))
    assert "30 x 30 pixels from a 200 x 300 JPEG" in explanation
    assert (explanation.kernel_calls, explanation.cuts) == (1, [])


def test_torchvisions_steps_among_albumentations():
    mixed = pipeline(A, A.Transpose(p=1), T.CenterCrop((20, 31)), T.RandomInvert(1), A.VerticalFlip(p=1), min_area=9)
    steps = theirs.Transpose(p=1), theirs.CenterCrop(20, 31), theirs.InvertImg(p=1), theirs.VerticalFlip(p=1)
    for _ in range(4):
        assert_results_close(mixed(**targets()), pipeline(theirs, *steps, min_area=9)(**targets()))


def test_albumentations_among_torchvisions_steps():
    data = targets()
    marks = pixmill.Boxes(data["bboxes"].astype(int), "XYXY", (37, 52)), pixmill.KeyPoints([[3, 4]], (37, 52))
    sample = {"image": data["image"], "mask": pixmill.Mask(data["mask"]), "others": marks}
    mixed = T.Compose([T.Pad(1), A.HorizontalFlip(p=1), A.Lambda(), A.Compose([A.CenterCrop(21, 30)]), T.ToImage()])
    plain = T.Compose([T.Pad(1), T.RandomHorizontalFlip(1), T.CenterCrop((21, 30)), T.ToImage()])
    for _ in range(4):
        assert outcome(mixed, sample)[:2] == outcome(plain, sample)[:2]


@pytest.mark.parametrize("p", [1, 0.9])
def test_preview(p):
    composed = pipeline(A, *training(A))
    composed.p = p
    with_steps, with_draws = (pixmill.preview(composed, targets(), steps=s, display=False) for s in (True, False))
    assert with_steps.size != with_draws.size


def test_a_model_that_holds_steps_can_be_initialised():
    seen = []
    torch.nn.Sequential(A.HorizontalFlip(), A.Lambda(), A.Compose([A.NoOp()])).apply(seen.append)
    assert len(seen) == 4


def test_several_images_are_one_program():
    composed = A.Compose([A.RandomCrop(9, 12), A.D4(), A.ToTensorV2()], additional_targets={"other": "image"})
    data = {"image": picture(), "other": picture(channels=0, dtype=np.float32), "mask": picture(channels=0)}
    assert_programs_equal_eager_steps(composed, [data])
    assert pixmill.explain(composed, data).cuts == []


def test_a_record_maps_boxes_back():
    data = targets()
    result, record = pipeline(A, A.Pad(3), A.D4(), A.ToTensorV2()).record(**data)
    back = record.invert(pixmill.Boxes(result["bboxes"], "XYXY", result["mask"].shape))
    np.testing.assert_allclose(back.data, data["bboxes"], atol=1e-4)
