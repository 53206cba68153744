"""`Record.invert` takes predictions from a pipeline's result back to its input. Flips swap keypoints on both ways."""

import json
import pickle
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import torch
from torchvision import tv_tensors

import pixmill
from pixmill import albumentations as A
from pixmill import functional as F
from pixmill import transforms as T
from pixmill import v1
from support import noise
from support.every_transform import example, transform_names
from support.programs import assert_programs_equal_eager_steps

SIZE = (48, 64)
BOXES = torch.tensor([[22.0, 16, 40, 30], [28.5, 20.25, 33, 27]])
POINTS = torch.tensor([[[24.0, 20], [36, 21], [30, 28.5]]])
PAIRS = [(0, 1)]


def marked():
    mask = torch.zeros(SIZE, dtype=torch.uint8)
    mask[16:30, 22:40] = 5
    boxes = tv_tensors.BoundingBoxes(BOXES, format="XYXY", canvas_size=SIZE)
    return {"boxes": boxes, "points": tv_tensors.KeyPoints(POINTS, canvas_size=SIZE), "mask": tv_tensors.Mask(mask)}


def spot():
    """An image with one bright square, whose middle is at x = 26, y = 22."""
    image = torch.zeros(3, *SIZE, dtype=torch.uint8)
    image[:, 19:25, 23:29] = 255
    return image


def found_in(image):
    """What a perfect detector would say: a box around the middle of the brightness."""
    weights = F.to_image(image)[0].double().as_subclass(torch.Tensor)
    weights = weights - weights.min()
    x, y = (
        (weights.sum(axis) * (torch.arange(weights.shape[1 - axis]) + 0.5)).sum() / weights.sum() for axis in (0, 1)
    )
    return {"boxes": torch.tensor([[x - 1, y - 1, x + 1, y + 1]])}


def assert_finds_the_spot(predictions, tolerance=0.3):
    boxes = predictions["boxes"]
    assert ((boxes[:, :2] + boxes[:, 2:]) / 2 - torch.tensor([26, 22])).abs().max() < tolerance


class Corner(pixmill.Operator):
    def _kernel(self, image):
        return F.vertical_flip(F.resize(F.crop(image, 4, 6, 40, 50), [60, 60]))


UPRIGHT = {
    "letterbox": T.Compose(
        [T.Letterbox((100, 90), fill=0), T.ToImage(), T.ToDtype(torch.float32, True), T.ToPureTensor()]
    ),
    "crops": T.Compose([T.RandomResizedCrop(96, (0.7, 1)), T.ColorJitter(0.1), T.CenterCrop(80), T.Pad(3)]),
    "flips": T.RandomOrder([T.RandomHorizontalFlip(1, keypoint_pairs=PAIRS), T.RandomVerticalFlip(1), T.Resize(96)]),
    "quarter turn": T.RandomRotation((90, 90), expand=True),
    "zoom": T.RandomAffine(0, (0.1, 0.1), (1.1, 1.5), interpolation="bilinear", size=(70, 80)),
    "operator": T.Compose([T.Pad(1), Corner(), T.RandomApply([T.Pad(2)], 0)]),
}
TURNED = {
    "expanded": T.RandomRotation((20, 40), "bilinear", expand=True),
    "affine": T.RandomAffine(40, (0.1, 0.1), (1, 1.4), 10, "bilinear"),
    "perspective": T.Compose([T.Resize(96), T.RandomPerspective(0.3, 1)]),
}


@pytest.mark.parametrize("name", [*UPRIGHT, *TURNED])
def test_annotations_come_back_where_they_were(name):
    step = (UPRIGHT | TURNED)[name]
    step = T.Compose(step.transforms[:-1]) if name == "letterbox" else step
    (_, target), record = step.record(spot(), marked(), generator=torch.Generator().manual_seed(0))
    back = pixmill.Record(json.loads(json.dumps(record))).invert(target)
    assert [type(leaf) for leaf in back.values()] == [type(leaf) for leaf in marked().values()]
    assert back["boxes"].canvas_size == back["points"].canvas_size == SIZE
    torch.testing.assert_close(back["points"].data, POINTS, atol=1e-3, rtol=0)
    if name in UPRIGHT:
        torch.testing.assert_close(back["boxes"].data, BOXES, atol=1e-3, rtol=0)
    else:
        assert (back["boxes"][:, :2] < BOXES[:, :2]).all()
        assert (back["boxes"][:, 2:] > BOXES[:, 2:]).all()
    assert (back["mask"][17:29, 23:39] == 5).all()
    assert (back["mask"] != marked()["mask"]).sum() < 40


OTHERS = {
    "v1": v1.Compose([v1.Resize(96), v1.RandomCrop(90), v1.RandomHorizontalFlip(1), v1.RandomRotation(20, 2)]),
    "function": T.Compose([T.Resize(70), pixmill.adjust_input(lambda image: F.rotate(image, 25, "bilinear"))]),
    "layout": T.Compose([T.Resize(96), T.Compose([T.RandomVerticalFlip(1)], layout="CHW")], device="cpu"),
}


@pytest.mark.parametrize("name", [*UPRIGHT, *TURNED, *OTHERS])
def test_what_is_seen_in_the_result_is_found_in_the_input(name):
    result, record = (UPRIGHT | TURNED | OTHERS)[name].record(spot(), generator=torch.Generator().manual_seed(1))
    assert_finds_the_spot(record.invert(found_in(result)), 1 if name == "expanded" else 0.3)
    assert_finds_the_spot(found_in(record.invert(F.to_image(result))))


@pytest.mark.parametrize("name", transform_names())
def test_every_transform_is_undone_or_says_that_it_cannot_be(name):
    step, sample = example(T, name)
    moves = [move for route in step.record(sample)[1]["routes"] for move in route["moves"]]
    refused = {move["step"] for move in moves if move["move"] in ("foreign", "opaque")}
    without_inverse = ("CopyPaste", "DetectionMixUp", "ElasticTransform", "Lambda", "Mosaic", "Patchify")
    assert refused == ({name} if name in without_inverse or name.endswith("Distortion") else set())


def test_a_detectors_plain_output():
    flip = T.RandomHorizontalFlip(1, keypoint_pairs=PAIRS)
    _, record = T.Compose([T.Letterbox(20), flip]).record(PIL.Image.new("RGB", (40, 20)))
    masks = torch.zeros(2, 1, 20, 20)
    masks[0, 0, 5:15, :10] = 0.75
    output = {
        "boxes": torch.tensor([[0.0, 5, 10, 15], [2, 0, 4, 8]]),
        "labels": torch.tensor([3, 4]),
        "scores": torch.tensor([0.9, 0.5]),
        "masks": masks,
        "keypoints": torch.tensor([[[1.0, 5, 1], [4, 6, 0]]] * 2),
        "keypoints_scores": torch.tensor([[0.25, 0.5]] * 2),
    }
    (back,) = record.invert([output])
    assert back["boxes"].tolist() == [[20, 0, 40, 20], [32, 0, 36, 6]]
    assert back["labels"] is output["labels"]
    assert back["scores"] is output["scores"]
    assert back["keypoints"][0].tolist() == [[30, 2, 0], [36, 0, 1]]
    assert back["keypoints_scores"][0].tolist() == [0.5, 0.25]
    assert back["masks"].shape == (2, 1, 20, 40)
    assert back["masks"][0, 0, 9, 18:22].tolist() == [0, 0.1875, 0.5625, 0.75]
    assert output["boxes"][0].tolist() == [0, 5, 10, 15]


def test_other_forms_of_predictions():
    _, record = T.Compose([T.CenterCrop(10), T.Resize(20)]).record(np.zeros((20, 10, 3), np.uint8))
    assert record.invert({"bboxes": [[2, 2, 8, 8, 0.5]]}) == {"bboxes": [[1, 6, 4, 9, 0.5]]}
    rounded = record.invert({"boxes": np.int16([[3, 2, 9, 4]])}, format="XYWH")["boxes"]
    assert rounded.dtype == np.int16
    assert rounded.tolist() == [[2, 6, 4, 2]]
    assert record.invert({"boxes": torch.zeros(0, 4), "masks": torch.zeros(0, 1, 20, 20)})["masks"].shape == (
        0,
        1,
        20,
        10,
    )
    assert record.invert(np.ones((20, 20), np.int64), fill=255)[:, 0].tolist() == [255] * 5 + [1] * 10 + [255] * 5
    assert record.invert({"out": torch.rand(1, 21, 20, 20)})["out"].shape == (1, 21, 20, 10)
    rotated = record.invert(pixmill.Boxes([[10.0, 10, 4, 2, 30]], "CXCYWHR", (20, 20)))
    np.testing.assert_allclose(rotated.data, [[5, 10, 2, 1, 30]], atol=1e-4)


@pytest.mark.parametrize(
    ("step", "given"),
    [
        (T.MultiView([T.Identity(), T.RandomHorizontalFlip(1), T.Resize(96)]), spot()),
        (T.TenCrop((44, 60)), spot()),
        (T.PerSample(T.RandomCrop(40)), [spot()] * 3),
        (T.PerSample(T.RandomCrop(40)), torch.stack([spot()] * 3)),
    ],
)
def test_each_view_and_each_image_of_a_batch_has_its_own_way_back(step, given):
    pipeline = T.Compose([T.Pad(1), step, T.RandomVerticalFlip(1)] if torch.is_tensor(given) else [step, T.Pad(2)])
    results, record = pipeline.record(given, generator=torch.Generator().manual_seed(0))
    for each in record.invert(list(map(found_in, results))):
        assert_finds_the_spot(each)
    with pytest.raises(ValueError, match=f"each of the {len(results)} images"):
        record.invert(found_in(results[0]))


def test_a_step_without_an_inverse_is_named():
    def halved(image):
        return image // 2

    predictions = {"boxes": BOXES * 2}
    record = T.Compose([halved, T.Resize(96)]).record(spot())[1]
    with pytest.raises(ValueError, match=r"halved has no inverse.*ignore=\['halved'\]"):
        record.invert(predictions)
    assert torch.equal(record.invert(predictions, ignore=["halved"])["boxes"], BOXES)
    for step, name in [(T.ElasticTransform(), "ElasticTransform"), (lambda image: image[:, :9], "<lambda>")]:
        with pytest.raises(ValueError, match=f"{name} has no inverse"):
            T.Compose([T.Pad(1), step, T.Pad(1)]).record(spot())[1].invert(predictions, ignore=[name])


def test_wrong_predictions_and_old_or_damaged_records():
    record = pickle.loads(pickle.dumps(T.Resize(96).record(spot())[1]))
    with pytest.raises(TypeError, match="must hold boxes"):
        record.invert(BOXES)
    with pytest.raises(ValueError, match=r"a row for each.*\(2, 51\)"):
        record.invert({"keypoints": torch.zeros(2, 51)})
    with pytest.raises(ValueError, match=r"result, \(96, 128\); got \(48, 64\)"):
        record.invert(marked())
    record["routes"][0]["moves"][0]["size"] = "large"
    with pytest.raises(ValueError, match="damaged"):
        record.invert({"boxes": BOXES})
    stored = json.loads((Path(__file__).parents[1] / "interop/fixtures/record_v1.json").read_text())
    with pytest.raises(ValueError, match=r"cannot be inverted.*can still be replayed"):
        pixmill.Record(stored).invert({"boxes": BOXES})


class Dimmer(A.ImageOnlyTransform):
    def apply(self, img, **params):
        return img // 2


DIALECT = {
    "containers": lambda: [A.OneOf([A.HorizontalFlip()], p=1), Dimmer(p=1), A.SomeOf([A.VerticalFlip(p=1)], 1)],
    "quarter turns": lambda: [A.Transpose(p=1), A.RandomRotate90(p=1), A.D4(p=1), T.Pad((1, 2, 3, 4))],
    "letterbox": lambda: [A.LongestMaxSize(128), A.PadIfNeeded(128, 128), A.Affine(scale=(1, 1.2), p=1), A.ToFloat()],
}


@pytest.mark.parametrize("name", DIALECT)
@pytest.mark.parametrize("seed", range(3))
def test_the_albumentations_dialect(name, seed):
    pipeline = A.Compose([*DIALECT[name](), A.ToTensorV2()], A.BboxParams("pascal_voc"), seed=seed)
    image = spot().permute(1, 2, 0).numpy()
    result, record = pipeline.record(image=image, mask=image[..., 0], bboxes=BOXES.numpy())
    assert_finds_the_spot(record.invert(found_in(result["image"])))
    back = record.invert(result)
    np.testing.assert_allclose(back["bboxes"], BOXES, atol=1e-3)
    assert (back["mask"].numpy() != image[..., 0]).sum() <= 12


@pytest.mark.parametrize("kind", [T.RandomHorizontalFlip, T.RandomVerticalFlip])
def test_a_flip_swaps_keypoints_and_their_visibility(kind):
    target = marked() | {"visibility": torch.tensor([[2, 0, 1]]), "visible": [[True, False, True]]}
    plain, swapped = (kind(1, keypoint_pairs=pairs)(noise(3, *SIZE), target)[1] for pairs in (None, PAIRS))
    assert torch.equal(swapped["points"], plain["points"][:, [1, 0, 2]])
    assert (swapped["visibility"].tolist(), swapped["visible"]) == ([[0, 2, 1]], [[False, True, True]])
    (_, recorded), record = kind(1, keypoint_pairs=PAIRS).record(noise(3, *SIZE), target)
    assert record.invert({"person": recorded})["person"]["visibility"].tolist() == [[2, 0, 1]]
    assert target["visibility"].tolist() == plain["visibility"].tolist() == [[2, 0, 1]]
    person = {"points": pixmill.KeyPoints(POINTS[0], SIZE), "visibility": torch.tensor([2, 0, 1])}
    pipeline = T.Compose([kind(keypoint_pairs=PAIRS), T.RandomCrop(40)])
    assert_programs_equal_eager_steps(pipeline, [(noise(3, *SIZE), person), (noise(3, *SIZE), target)], range(5))


@pytest.mark.parametrize(("pairs", "message"), [([(0, 3)], "index 3"), ([(0, 1), (1, 2)], "once"), ([0, 1], "pairs")])
def test_wrong_keypoint_pairs(pairs, message):
    with pytest.raises((TypeError, ValueError), match=message):
        F.horizontal_flip(marked()["points"], keypoint_pairs=pairs)


@pytest.mark.parametrize(
    ("format", "box"),
    [
        ("yolo", [0.5, 0.4, 0.2, 0.3]),
        ("albumentations", [0.1, 0.2, 0.5, 0.9]),
        ("coco", [3.0, 4, 10, 12]),
        ("pascal_voc", [3.0, 4, 10, 12]),
    ],
)
def test_boxes_in_albumentations_formats(format, box):
    steps = [A.LongestMaxSize(128), A.PadIfNeeded(128, 128), A.HorizontalFlip(p=1)]
    result, record = A.Compose(steps, A.BboxParams(format)).record(image=np.zeros((*SIZE, 3), np.uint8), bboxes=[box])
    np.testing.assert_allclose(record.invert(result, format=format)["bboxes"], [box], atol=1e-5)


@pytest.mark.parametrize("key", ["pred_boxes", "pred_masks", "gt_keypoints"])
def test_predictions_under_another_key_are_not_left_behind(key):
    record = T.Resize(96).record(spot())[1]
    with pytest.raises(ValueError, match=f"{key}.*left behind"):
        record.invert({"boxes": BOXES, key: torch.zeros(2, 4)})
    assert record.invert({"boxes": BOXES, "num_keypoints": torch.tensor([3, 1])})["num_keypoints"].tolist() == [3, 1]


def test_a_mosaic_is_not_called_foreign():
    with pytest.raises(ValueError, match="Mosaic has no inverse: it makes new pixels"):
        T.Mosaic(40, [spot()]).record(spot())[1].invert({"boxes": BOXES})


@pytest.mark.parametrize("key", ["joints_vis", "keypoint_weights"])
def test_pose_datasets_names_for_visibility(key):
    sample = {"image": spot(), "keypoints": tv_tensors.KeyPoints(POINTS, canvas_size=SIZE), key: np.array([[0, 1, 2]])}
    assert T.RandomHorizontalFlip(1, keypoint_pairs=PAIRS)(sample)[key].tolist() == [[1, 0, 2]]
