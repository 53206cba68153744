"""Targets, their formats, containers and users' subclasses, against albumentations."""

import copy
import inspect
import pickle
import random

import albumentations as theirs
import numpy as np
import PIL.Image
import pytest
import torch

from pixmill import albumentations as A
from support import run_python
from support.albumentations_oracle import (
    assert_results_close,
    assert_same_distribution,
    picture,
    pipeline,
    targets,
)
from support.programs import outcome

CLASSES = [name for name in A.__all__ if name != "BaseCompose"]


def moves(A):
    return [A.HorizontalFlip(p=1), A.Crop(10, 5, 45, 30), A.Transpose(p=1), A.Pad(3)]


def assert_same_calls(build, data, calls=4):
    """The first two calls are eager, and the others run programs."""
    expected, ours, before = build(theirs)(**copy.deepcopy(data)), build(A), outcome(dict, data)[0]
    for _ in range(calls):
        assert_results_close(actual := ours(**data), expected)
        assert [type(value) for value in actual.values()] == [type(expected[key]) for key in actual]
    assert outcome(dict, data)[0] == before


@pytest.mark.parametrize("name", CLASSES)
def test_same_arguments_and_defaults(name):
    def listed(library):
        given = inspect.signature(getattr(library, name).__init__).parameters.values()
        return [(each.name, each.default) for each in given if each.name not in ("layout", "device")]

    assert listed(A) == listed(theirs)


@pytest.mark.parametrize("form", ["coco", "pascal_voc", "albumentations", "yolo"])
@pytest.mark.parametrize("convert", [np.array, np.ndarray.tolist])
def test_box_formats(form, convert):
    data = targets()
    starts, ends = np.split(data["bboxes"], 2, 1)
    rows = {"coco": (starts, ends - starts), "yolo": ((starts + ends) / 2, ends - starts)}.get(form, (starts, ends))
    rows = np.hstack(rows) / ((52, 37) * 2 if form in ("yolo", "albumentations") else 1)
    data = {"image": data["image"], "bboxes": convert(np.column_stack((rows, np.arange(5))))}
    data |= {"names": list("abcde"), "ids": np.arange(5) * 7, "scores": [0.5, 1.0, 0.25, 0.0, 2.0]}
    assert_same_calls(lambda A: A.Compose(moves(A), A.BboxParams(form, ["names", "ids", "scores"])), data)


@pytest.mark.parametrize(
    "options",
    [
        {"min_area": 60},
        {"min_visibility": 0.7},
        {"min_visibility": 0.7, "check_each_transform": False},
        {"min_width": 8, "min_height": 4},
        {"max_accept_ratio": 1.5},
        {"min_area": 1e6},
    ],
)
def test_which_boxes_are_kept(options):
    for seed in range(3):
        assert_same_calls(lambda A: pipeline(A, *moves(A), **options), targets(seed=seed))


def test_boxes_are_filtered_after_a_first_step_that_is_skipped():
    assert_same_calls(lambda A: pipeline(A, A.NoOp(p=0), A.Transpose(p=1), min_width=12), targets())


@pytest.mark.parametrize("options", [{"clip": True}, {"filter_invalid_bboxes": True}])
def test_boxes_beyond_the_image(options):
    data = {"image": picture(), "bboxes": [[-5, 8, 30, 60], [9, 9, 20, 20]], "labels": ["a", "b"]}
    assert_same_calls(lambda A: A.Compose(moves(A), A.BboxParams("pascal_voc", ["labels"], **options)), data)


@pytest.mark.parametrize("form", ["xy", "yx", "xya", "xys", "xyas", "xysa", "xyz"])
@pytest.mark.parametrize("options", [{}, {"remove_invisible": False, "angle_in_degrees": False}])
def test_keypoint_formats(form, options):
    points = np.random.default_rng(0).uniform(0, 36, (9, len(form))).tolist()
    data = {"image": picture(), "keypoints": points, "names": list("abcdefghi")}
    assert_same_calls(lambda A: A.Compose(moves(A), None, A.KeypointParams(form, ["names"], **options)), data)


def test_labels_keep_their_types():
    labels = {
        "ints": [3, 4],
        "large": [2**60 + 1, 1],
        "tensor": torch.tensor([5, 6]),
        "rows": np.eye(2),
        "any": [(), {}],
    }
    crop = A.Compose([A.Crop(0, 0, 9, 9)], A.BboxParams("coco", list(labels)))
    result = crop(image=picture(), bboxes=[[1, 1, 3, 3], [20, 20, 3, 3]], **labels)
    assert outcome(dict, {name: result[name] for name in labels})[0] == [
        *outcome(dict, {name: values[:1] for name, values in labels.items()})[0]
    ]
    assert type(result["ints"][0]) is int
    for given in (labels, {name: [] for name in labels}):
        result = crop(image=picture(), bboxes=[], **given)
        assert [len(result[name]) for name in ("bboxes", *labels)] == [0] * 6


SEVERAL = [picture(seed=seed) for seed in range(3)]
GREY = [image[..., 0] for image in SEVERAL]


@pytest.mark.parametrize(
    "data",
    [
        {"images": SEVERAL, "masks": GREY},
        {"images": np.stack(GREY), "masks": np.stack(SEVERAL)},
        {"image": GREY[0], "mask": SEVERAL[1].astype(np.int32), "masks": [], "name": "cat"},
        {"mask_2": GREY[2].astype(np.float32), "image_2": SEVERAL[0], "image": SEVERAL[1], "mask": GREY[0]},
    ],
)
def test_several_images_and_masks(data):
    further = {"image_2": "image", "mask_2": "mask"}
    assert_same_calls(lambda A: A.Compose(moves(A)[:3], additional_targets=further), data)


@pytest.mark.parametrize("transpose_mask", [False, True])
def test_to_tensor(transpose_mask):
    for data in ({"image": GREY[0], "mask": SEVERAL[0]}, {"images": np.stack(SEVERAL), "masks": np.stack(SEVERAL)}):
        assert_same_calls(lambda A: A.Compose([A.VerticalFlip(p=1), A.ToTensorV2(transpose_mask)]), data)
    assert_same_calls(lambda A: A.ToTensorV2(), {"image": SEVERAL[0], "mask": GREY[0].astype(np.int64)})


def test_a_step_alone_takes_the_inner_formats():
    data = {
        "image": picture(),
        "bboxes": np.array([[0.1, 0.2, 0.5, 0.9, 7]]),
        "keypoints": np.array([[3.0, 4, 0, 1, 2]]),
    }
    assert_same_calls(lambda A: A.Transpose(p=1), data)


def test_pil_images_become_arrays_and_tensors_stay():
    flip, (image, mask) = A.Compose([A.HorizontalFlip(p=0), A.Crop(1, 2, 9, 9)]), (SEVERAL[0], GREY[1])
    for _ in range(4):
        result = flip(image=PIL.Image.fromarray(image), mask=PIL.Image.fromarray(mask))
        assert_results_close(result, {"image": image[2:9, 1:9], "mask": mask[2:9, 1:9]})
        tensor = torch.from_numpy(image).permute(2, 0, 1)
        assert torch.equal(flip(image=tensor)["image"], tensor[:, 2:9, 1:9])


def marking(A, side, p):
    """Its padding shows that it has run, and in which order."""
    return A.Pad((side, 0, 0, 0), fill=side, p=p)


CONTAINERS = {
    "OneOf": lambda A, steps: A.OneOf(steps, p=0.8),
    "SomeOf": lambda A, steps: A.SomeOf(steps, 2, p=0.8),
    "SomeOf, replace": lambda A, steps: A.SomeOf(steps, 2, True),
    "RandomOrder": lambda A, steps: A.RandomOrder(steps, 2),
    "OneOrOther": lambda A, steps: A.OneOrOther(*steps[:2], p=0.2),
    "Sequential": lambda A, steps: A.Sequential(steps),
    "forced": lambda A, steps: A.OneOf([A.Compose(steps[:1], p=0.3), A.Sequential(steps[1:], p=0.1)], p=1),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_containers_draw_alike(name):
    seen = []
    for library in (A, theirs):
        steps = [marking(library, side, p) for side, p in ((1, 0.9), (2, 0.3), (4, 0.6))]
        composed = library.Compose([CONTAINERS[name](library, steps)], p=0.9)
        if library is theirs:  # its `seed` gives all steps the same numbers, so that their chances go together
            composed.set_random_state(np.random.default_rng(0), random.Random(0))
        rows = [composed(image=np.zeros((1, 1), np.uint8))["image"][0] for _ in range(600)]
        seen.append([len(row) * 10 + row[0] for row in rows])
    assert set(seen[0]) == set(seen[1])
    assert_same_distribution(*seen)


def test_force_apply():
    for step in (A.Pad(1, p=1e-9), A.Compose([A.Pad(1)], p=0), A.OneOf([A.Pad(1, p=1e-9)], p=0)):
        for _ in range(4):
            assert step(image=GREY[0])["image"].shape == (37, 52)
        assert step(image=GREY[0], force_apply=True)["image"].shape == (39, 54)


def test_a_change_to_a_pipeline_is_noticed():
    inner = A.Compose([A.Pad(1)])
    composed = A.Compose([inner])
    for change, height in (
        (lambda: None, 39),
        (lambda: inner.transforms.append(A.Pad(2)), 43),
        (lambda: setattr(inner[0], "padding", 2), 45),
        (lambda: setattr(inner, "p", 0), 37),
        (lambda: setattr(composed, "transforms", [A.Pad(5)]), 47),
    ):
        change()
        assert [len(composed(image=GREY[0])["image"]) for _ in range(4)] == [height] * 4


def users_steps(A):
    class Shift(A.DualTransform):
        def __init__(self, by, p=1):
            super().__init__(p=p)
            self.by = by

        @property
        def targets_as_params(self):
            return ["extra"]

        def get_params(self):
            return {"by": self.py_random.randint(self.by, self.by)}

        def get_params_dependent_on_data(self, params, data):
            return {"by": params["by"] + data["extra"][0], "width": params["shape"][1]}

        def apply(self, img, by, **params):
            return img[:, by:]

        def apply_to_bboxes(self, bboxes, by, width, **params):
            bboxes[:, [0, 2]] = (bboxes[:, [0, 2]] * width - by) / (width - by)
            return bboxes

        def apply_to_keypoints(self, keypoints, by, **params):
            return keypoints - (by, 0, 0, 0, 0)

    class Darken(A.ImageOnlyTransform):
        def apply(self, img, **params):
            img //= 2
            return img

    class FlipAndMark(A.HorizontalFlip):
        def apply_to_mask(self, mask, **params):
            return super().apply_to_mask(mask, **params) + 1

    class CropAndCount(A.CenterCrop):
        def __call__(self, force_apply=False, **data):
            return super().__call__(force_apply=force_apply, **data) | {"extra": [len(data["bboxes"])]}

    own = [Shift(9), Darken(p=1), A.OneOf([FlipAndMark(p=0.01)], p=1), CropAndCount(30, 30)]
    return [A.VerticalFlip(p=1), *own, A.Lambda(mask=twice), A.Transpose(p=1)]


def twice(mask, shape, **params):
    return mask * 2


def test_users_subclasses():
    def build(A):
        composed = pipeline(A, *users_steps(A), min_visibility=0.3)
        composed.add_targets({"image_2": "image"})
        return composed

    assert_same_calls(build, {**targets(), "image_2": picture(seed=5), "extra": [3]})


class Noise(A.ImageOnlyTransform):
    def apply(self, img, **params):
        return img + self.random_generator.integers(99, size=img.shape, dtype=np.uint8) + self.py_random.randrange(99)


def test_seeds():
    def drawn(seed, torch_seed):
        torch.manual_seed(torch_seed)
        composed = A.Compose([A.RandomCrop(9, 9), Noise(p=1), theirs.RandomCrop(4, 4)], seed=seed)
        composed = pickle.loads(pickle.dumps(composed))
        return [composed(image=GREY[0])["image"].tobytes() for _ in range(6)]

    state = random.getstate()
    assert drawn(1, 0) == drawn(1, 5) != drawn(2, 0)
    assert drawn(None, 0) == drawn(None, 0) != drawn(None, 5)
    assert len(set(drawn(1, 0))) == 6
    assert random.getstate() == state


def test_replay_compose():
    steps = [A.RandomCrop(30, 30), A.RandomOrder([A.D4(), A.Pad((0, 1, 2, 3))], 2), Noise(p=1), A.NoOp(p=0)]
    replaying = A.ReplayCompose(steps, A.BboxParams("pascal_voc", ["labels"]), A.KeypointParams("xyas"))
    for _ in range(5):
        first = replaying(**targets())
        saved = pickle.loads(pickle.dumps(first.pop("replay")))
        again = A.ReplayCompose.replay(saved, **targets())
        assert again.pop("replay") is saved
        assert_results_close(again, first)
    assert [node["applied"] for node in saved["transforms"]] == [True, True, True, False]
    assert len(saved["transforms"][0]["params"]["crop_coords"]) == 4
    assert A.Compose([replaying])(**targets())["replay"]["applied"]


def test_save_applied_params():
    composed = A.Compose([A.NoOp(p=0), A.OneOf([A.CenterCrop(5, 6)], p=1)], save_applied_params=True)
    for _ in range(4):
        ((name, params),) = composed(image=GREY[0])["applied_transforms"]
        assert (name, params["crop_coords"]) == ("CenterCrop", (23, 16, 29, 21))


def test_outdated_arguments_warn():
    with pytest.warns(UserWarning, match="always_apply") as caught:
        steps = [A.RandomCrop(4, 4, always_apply=True), Noise(always_apply=False, p=0.2)]
    assert [warning.filename for warning in caught] == [__file__] * 2
    with pytest.raises(ValueError, match="always_apply"):
        A.Compose(steps, strict=True)


BOXES = A.Compose([A.NoOp()], A.BboxParams("pascal_voc", ["labels"]), A.KeypointParams("xy"))
GIVEN = {"image": GREY[0], "labels": [1]}


@pytest.mark.parametrize(
    ("kind", "message", "call"),
    [
        (AttributeError, "no 'RandomFog'.*import it from there", lambda: A.RandomFog),
        (NotImplementedError, "lacks volumes", lambda: A.NoOp()(image=GREY[0], volume=SEVERAL[0])),
        (ValueError, "needs an image", lambda: A.NoOp()(mask=GREY[0])),
        (TypeError, "image must be.*list", lambda: A.NoOp()(image=[[1]])),
        (ValueError, "image must have 2 or 3 axes", lambda: A.NoOp()(image=np.stack(SEVERAL))),
        (TypeError, "by name", lambda: A.NoOp()(GREY[0], mask=GREY[0])),
        (TypeError, "by name", lambda: BOXES(GREY[0])),
        (ValueError, "one height and width", lambda: BOXES(image=GREY[0], mask=GREY[0].T)),
        (ValueError, "bbox_params", lambda: A.Compose([A.NoOp()])(image=GREY[0], bboxes=[[1, 2, 3, 4]])),
        (ValueError, "bbox_params", lambda: A.NoOp()(image=GREY[0], bboxes=np.array([[1, 2, 3, 4]]))),
        (ValueError, "within the image.*clip", lambda: BOXES(**GIVEN, bboxes=[[1, 2, 3, 40]])),
        (ValueError, "within the image", lambda: BOXES(**GIVEN, bboxes=[[1, 2, 3, np.nan]])),
        (ValueError, "above zero", lambda: BOXES(**GIVEN, bboxes=[[3, 2, 3, 4]])),
        (ValueError, "rows of numbers", lambda: BOXES(**GIVEN, bboxes=[[1, 2, 3, 4, "cat"]])),
        (ValueError, "each of the 2 bboxes, got 1", lambda: BOXES(**GIVEN, bboxes=[[1, 2, 3, 4]] * 2)),
        (ValueError, "'labels', which the call lacks", lambda: BOXES(image=GREY[0], bboxes=[[1, 2, 3, 4]])),
        (ValueError, "keypoint must lie within", lambda: BOXES(**GIVEN, keypoints=[[52, 0]])),
        (ValueError, "strict.*'msak'", lambda: A.Compose([A.NoOp()], strict=True)(image=GREY[0], msak=GREY[0])),
        (TypeError, "flipud cannot take.*Lambda", lambda: A.Compose([np.flipud])(image=GREY[0], mask=GREY[0])),
        (ValueError, "format must be one of", lambda: A.BboxParams("xyxy")),
        (ValueError, "additional target 'depth'", lambda: A.Compose([], additional_targets={"depth": "map"})),
        (ValueError, "border_mode", lambda: A.Pad(border_mode=7)),
        (ValueError, "exactly one of min_height", lambda: A.PadIfNeeded(pad_height_divisor=4)),
    ],
)
def test_bad_input(kind, message, call):
    with pytest.raises(kind, match=message):
        call()


@pytest.mark.long
def test_the_folder_does_not_hide_albumentations_in_a_checkout():
    in_checkout = "import pathlib, sys; sys.path.insert(0, str(pathlib.Path(sys.argv[1]).parents[1])); "
    run_python(in_checkout + "import albumentations; assert albumentations.RandomFog", A.__file__)
