"""Mosaic, CopyPaste and DetectionMixUp: the pixels, and that every object keeps all that belongs to it."""

import collections
import json
import pickle

import numpy as np
import PIL.Image
import pytest
import torch
from torchvision import tv_tensors

import pixmill
from pixmill import albumentations as A
from pixmill import functional as F
from pixmill import transforms as T
from pixmill.engine.files.image_file import decodings_told_to
from support import noise, seeded
from support.annotations import assert_same_sample, in_numpy
from support.image_files import picture, saved
from support.programs import assert_programs_equal_eager_steps

SIZES = [(30, 40), (44, 28), (24, 24), (60, 90), (31, 17)]


def scene(number, count=None, format="XYXY"):
    """Each object is a rectangle whose level, in the image and in the semantic mask, is its label."""
    (height, width), count = SIZES[number], number % 3 + 1 if count is None else count
    labels = 10 * (number + 1) + torch.arange(count)
    corners = torch.tensor([[2, 1 + 7 * k, width - 3 - k, 7 + 7 * k] for k in range(count)]).reshape(-1, 4)
    masks = torch.zeros(count, height, width, dtype=torch.uint8)
    for mask, (left, top, right, bottom) in zip(masks, corners.tolist(), strict=True):
        mask[top:bottom, left:right] = 1
    levels = (masks * labels[:, None, None]).sum(0)
    boxes = tv_tensors.BoundingBoxes(corners.float(), format="XYXY", canvas_size=(height, width))
    target = {
        "boxes": F.convert_bounding_box_format(boxes, new_format=format),
        "masks": tv_tensors.Mask(masks),
        "semantic": tv_tensors.Mask(levels),
        "keypoints": tv_tensors.KeyPoints((corners[:, None, :2] + corners[:, None, 2:]) / 2, canvas_size=SIZES[number]),
        "labels": labels,
        "names": list(map(str, labels.tolist())),
        "area": labels * 2.0,
        "iscrowd": labels % 2,
        "image_id": torch.tensor([number]),
        "orig_size": torch.tensor([height, width]),
    }
    return tv_tensors.Image(levels.to(torch.uint8).expand(3, -1, -1)), target


DATASET = [scene(number) for number in range(5)]
STEPS = {
    "Mosaic": lambda dataset, **more: T.Mosaic((72, 80), dataset, interpolation="nearest-exact", **more),
    "CopyPaste": lambda dataset, **more: T.CopyPaste(dataset, interpolation="nearest-exact", **more),
    "DetectionMixUp": lambda dataset, **more: T.DetectionMixUp(dataset, interpolation="nearest-exact", **more),
}
each_step = pytest.mark.parametrize("name", STEPS)


def assert_in_step(image, target, blended=False):
    labels, masks = torch.as_tensor(target["labels"]), torch.as_tensor(np.asarray(target["masks"]))
    assert target["names"] == list(map(str, labels.tolist()))
    assert (target["area"].tolist(), target["iscrowd"].tolist()) == ((labels * 2).tolist(), (labels % 2).tolist())
    assert target["boxes"].canvas_size == target["keypoints"].canvas_size == tuple(masks.shape[1:]) == image.shape[1:]
    boxes = np.asarray(F.convert_bounding_box_format(target["boxes"], new_format="XYXY"))
    for label, mask, box, points in zip(labels, masks, boxes, np.asarray(target["keypoints"]), strict=True):
        if mask.any():
            ys, xs = np.nonzero(mask.numpy())
            assert np.abs(box - (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1)).max() <= 1
        assert points.shape == (1, 2)
        if not blended:
            assert (image[:, mask > 0] == label).all()
            assert (target["semantic"][mask > 0] == label).all()
    if not blended:
        assert torch.equal(masks.sum(0) > 0, image[0] > 0)


@each_step
@pytest.mark.parametrize("format", ["XYXY", "CXCYWH"])
def test_objects_keep_all_that_belongs_to_them(name, format):
    step, counts = STEPS[name](DATASET), set()
    for seed in range(10):
        own = scene(seed % 5, format=format)
        image, target = seeded(seed, step, *own)[0]
        assert_in_step(image, target, blended=name == "DetectionMixUp")
        assert target["boxes"].format.name == format
        assert type(target["masks"]) is tv_tensors.Mask
        assert target["image_id"] is own[1]["image_id"]
        assert target["orig_size"] is own[1]["orig_size"]
        assert_same_sample(own, scene(seed % 5, format=format))
        counts.add(len(target["labels"]) - len(own[1]["labels"]))
    assert max(counts) > 0


@each_step
def test_numpy_samples_and_dicts_get_the_same(name):
    expected = in_numpy(seeded(1, STEPS[name](DATASET), *scene(1))[0])
    as_dicts = [collections.OrderedDict(image=image, **target) for image, target in in_numpy(DATASET)]
    result = seeded(1, STEPS[name](as_dicts), as_dicts[1])[0]
    assert type(result) is collections.OrderedDict
    assert_same_sample((result.pop("image"), dict(result)), expected)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32, torch.int16])
def test_a_mosaic_is_its_resized_images_around_the_centre(dtype):
    images = [noise(2, *size, dtype=dtype) for size in SIZES]
    step = T.Mosaic((50, 64), images, center_range=(0, 1), fill=(1, 0))
    for seed in range(6):
        result, record = step.record(images[0], generator=torch.Generator().manual_seed(seed))
        params = record["steps"][0]["params"]
        (y, x), canvas = params["center"], torch.zeros(2, 150, 192, dtype=dtype)
        canvas[0] = 1
        for turn, index in enumerate([0, *params["others"]]):
            factor = min(25 / SIZES[index][0], 32 / SIZES[index][1])
            rows, columns = (round(side * factor) for side in SIZES[index])
            below, right = divmod((params["quarter"] + turn) % 4, 2)
            top, left = 50 + y - rows * (not below), 64 + x - columns * (not right)
            canvas[:, top : top + rows, left : left + columns] = F.resize(images[index], [rows, columns])
        assert torch.equal(result, canvas[:, 50:100, 64:128])


def test_keypoints_move_with_their_boxes():
    _, target = T.Mosaic(90, DATASET, center_range=(0.5, 0.5))(*scene(0))
    boxes = target["boxes"]
    torch.testing.assert_close(target["keypoints"][:, 0], (boxes[:, :2] + boxes[:, 2:]) / 2)


def test_a_box_stays_on_its_own_image():
    sample = noise(3, 10, 10), pixmill.Boxes([[-5.0, -5, 20, 20]], "XYXY", (10, 10))
    boxes = T.Mosaic(20, [sample], center_range=(0.5, 0.5))(sample)[1].data.tolist()
    assert sorted(boxes) == [[x, y, x + 10, y + 10] for x in (0, 10) for y in (0, 10)]


def test_a_mosaic_drops_what_falls_off_and_fills_masks_only_by_type():
    step = T.Mosaic(80, [scene(1)], center_range=(0, 0), fill=114)
    image, target = step(*scene(1))
    assert target["labels"].tolist() == [20, 21]
    assert image[0, -1, -1] == 114
    assert target["semantic"][-1, -1] == 0
    assert not target["masks"][:, -1, -1].any()
    step.fill = {tv_tensors.Mask: 255, "others": 114}
    _, target = step(*scene(1))
    assert target["semantic"][-1, -1] == 255
    assert not target["masks"][:, -1, -1].any()


@pytest.mark.parametrize(
    "later",
    [T.RandomCrop(30), T.RandomAffine(20, (0.2, 0.2), (0.5, 1.5), size=(30, 36)), T.RandomVerticalFlip()],
    ids=lambda step: type(step).__name__,
)
def test_later_steps_fuse_and_change_nothing(later):
    mosaic = T.Mosaic((72, 80), DATASET)
    pipeline = T.Compose([mosaic, later, T.RandomHorizontalFlip(0)])
    assert_programs_equal_eager_steps(pipeline, [scene(0), scene(3)], range(3))
    for seed in range(3):
        apart = seeded(seed, lambda sample: later(mosaic(sample)), scene(0))[0]
        assert_same_sample(seeded(seed, pipeline, scene(0))[0], apart, 0)


def test_only_the_pixels_that_survive_are_decoded():
    files = [pixmill.open_image(saved(picture(160, 160), "JPEG")) for _ in range(2)]
    mosaic, decoded = T.Mosaic(320, files, center_range=(0.5, 0.5)), []
    for later, most, count in [
        (T.CenterCrop(40), 24 * 24, 4),
        (T.RandomAffine(5, size=(40, 40)), 40 * 40, 4),
        (pixmill.adjust_input(lambda image: F.crop(image, 0, 0, 30, 30)), 30 * 30, 1),
    ]:
        pipeline = T.Compose([mosaic, later])
        for _ in range(4):
            with decodings_told_to(lambda decoder, file, height, width, shrink: decoded.append(height * width)):
                pipeline(files[0])
            assert len(decoded) == count
            assert max(decoded) <= most
            decoded.clear()


@each_step
@pytest.mark.parametrize("empty", ["arrays", "defaults", "no keys"])
@pytest.mark.filterwarnings("ignore:CopyPaste found no boxes")
def test_samples_without_objects(name, empty):
    image, target = scene(2, count=0)
    if empty == "defaults":
        target |= {"labels": torch.tensor([]), "area": [], "masks": torch.zeros(0)}
    elif empty == "no keys":
        target = {key: target[key] for key in ("image_id", "semantic")}
    for own, other in [((image, target), scene(1)), (scene(1), (image, target))]:
        result = seeded(0, STEPS[name]([other]), *own)[0]
        result[1]["area"] = torch.as_tensor(result[1]["area"])
        assert_in_step(*result, blended=name == "DetectionMixUp")
        assert result[1]["labels"].dtype == torch.int64
        assert len(result[1]["labels"])
    assert len(STEPS[name]([(image, target)])(image, target)[1].get("boxes", ())) == 0


def test_mixup_blends_inside_the_other_image_and_takes_the_stronger_labels():
    own = torch.full((3, 8, 12), 200, dtype=torch.uint8), tv_tensors.Mask(torch.full((8, 12), 1))
    step = T.DetectionMixUp([(torch.full((3, 4, 4), 100, dtype=torch.uint8), tv_tensors.Mask(torch.full((4, 4), 2)))])
    record = step.record(*own)[1]
    for lam, level, label in [(0.75, 175, 1), (0.25, 125, 2)]:
        record["steps"][0]["params"] |= {"lam": lam, "place": [0.0, 1.0]}
        image, mask = step.replay(record, *own)
        assert (image == torch.tensor([200] * 4 + [level] * 8)).all()
        assert (mask == torch.tensor([1] * 4 + [label] * 8)).all()


def test_copy_paste_by_boxes_shrinks_and_drops_and_keeps_nan():
    def sample(level, boxes, labels):
        return torch.full((1, 8, 8), level), pixmill.Boxes(np.float32(boxes), "XYXY", (8, 8)), torch.tensor(labels)

    step = T.CopyPaste([sample(2.0, [[0, 0, 8, 3]], [9])])
    image, boxes, labels = step(*sample(torch.nan, [[1, 1, 2, 2], [1.5, 1, 4, 6.5], [5, 5, 7, 7]], [1, 2, 3]))
    assert (image[:, :3] == 2).all()
    assert image[:, 3:].isnan().all()
    assert boxes.data.tolist() == [[1.5, 3, 4, 6.5], [5, 5, 7, 7], [0, 0, 8, 3]]
    assert labels.tolist() == [2, 3, 9]


def test_copy_paste_says_so_if_it_has_nothing_to_cut_by():
    sample = noise(3, 8, 8), tv_tensors.Mask(noise(8, 8))
    with pytest.warns(UserWarning, match="no boxes or instance masks"):
        assert_same_sample(T.CopyPaste([sample])(sample), sample)


@each_step
def test_every_frame_of_a_clip_is_mixed_alike(name):
    def clip(sample):
        return tv_tensors.Video(torch.stack([sample[0], sample[0] // 2])), sample[1]

    expected = seeded(2, STEPS[name](DATASET), scene(1))[0]
    frames, target = seeded(2, STEPS[name](list(map(clip, DATASET))), clip(scene(1)))[0]
    assert torch.equal(frames[0], expected[0])
    assert (frames[1].int() - expected[0] // 2).abs().max() <= 1
    assert_same_sample(target, expected[1])


def test_pil_images_and_pil_masks():
    def sample(level):
        return PIL.Image.new("RGB", (8, 8), (level,) * 3), pixmill.Mask(PIL.Image.new("P", (8, 8), level))

    image, mask = T.Mosaic(16, [sample(2)], center_range=(0.5, 0.5))(*sample(1))
    assert (image.mode, mask.data.mode) == ("RGB", "P")
    assert np.array_equal(np.asarray(image)[..., 0], mask)
    assert np.bincount(np.asarray(mask).ravel()).tolist() == [0, 64, 192]


@pytest.mark.parametrize("workers", [0, 1])
def test_collate_offers_the_other_samples_of_the_batch(workers):
    step = T.Mosaic(96, center_range=(0.5, 0.5), interpolation="nearest-exact")
    dataset = [*DATASET[:3], (DATASET[3][0] * 0, {"semantic": tv_tensors.Mask(torch.zeros(SIZES[3], dtype=int))})]
    collate = pixmill.Collate(T.Compose([step, T.RandomHorizontalFlip()]), stack=False)
    loader = torch.utils.data.DataLoader(dataset, 4, num_workers=workers, collate_fn=collate)
    for each in (loader, pixmill.accelerate(loader)):
        images, targets = next(iter(each))
        for image, target in zip(images, targets, strict=True):
            assert_in_step(image, target)
            assert sorted(target["labels"].tolist()) == [10, 20, 21, 30, 31, 32]


def test_stacked_batches_and_a_batch_of_one():
    samples = [(torch.full((1, 4, 4), level, dtype=torch.uint8), level) for level in (1, 2, 3, 4)]
    step = T.Mosaic(8, center_range=(0.5, 0.5))
    for batched in (pixmill.Collate(step), T.PerSample(step)):
        images, labels = batched(samples)
        assert images.sum((1, 2, 3)).tolist() == [160] * 4
        assert labels.tolist() == [1, 2, 3, 4]
        assert (batched(samples[1:2])[0] == 2).all()


class Noisy:
    def __len__(self):
        return 3

    def __getitem__(self, index):
        return T.RandomCrop(12)(*scene(index))


@each_step
def test_record_generator_and_pickle_cover_what_the_dataset_and_pre_transform_draw(name):
    step = STEPS[name](Noisy(), pre_transform=T.RandomRotation(30))
    before = torch.get_rng_state()
    result, record = step.record(*scene(0), generator=torch.Generator().manual_seed(5))
    assert_same_sample(pickle.loads(pickle.dumps(step)).replay(json.loads(json.dumps(record)), *scene(0)), result, 0)
    assert_same_sample(step(*scene(0), generator=torch.Generator().manual_seed(5)), result, 0)
    assert torch.equal(before, torch.get_rng_state())
    assert_same_sample(seeded(5, step, *scene(0))[0], result, 0)


def test_saving_needs_a_step_without_a_dataset(tmp_path):
    step = T.DetectionMixUp(pre_transform=T.Mosaic(40, fill=114), per_image=["weather"])
    pixmill.save(T.Compose([T.Mosaic(40), T.CopyPaste(share=0.2), step]), tmp_path / "mix.json")
    pipelines = pixmill.load(tmp_path / "mix.json"), T.Compose([T.Mosaic(40), T.CopyPaste(share=0.2), step])
    assert_same_sample(*(seeded(0, pixmill.Collate(each, stack=False), DATASET)[0] for each in pipelines), 0)
    with pytest.raises(TypeError, match=r"cannot save Mosaic: .*dataset"):
        pixmill.save(T.Mosaic(40, DATASET), tmp_path / "mix.json")


def changed(**entries):
    image, target = scene(1)
    return image, target | entries


@pytest.mark.parametrize(
    ("own", "others", "message"),
    [
        (scene(1), None, "give it a dataset"),
        (scene(1), [], "at least one sample"),
        ((scene(1)[0] / 255, scene(1)[1]), DATASET, "float32 of 3 channels and uint8.*pre_transform"),
        (changed(boxes=torch.ones(2, 4)), DATASET, r"Tensor at sample\[1\]\['boxes'\].*pixmill.Boxes"),
        (changed(area=torch.ones(7)), DATASET, r"each object at sample\[1\]\['area'\]"),
        (changed(depth=tv_tensors.Image(torch.ones(SIZES[1]))), DATASET, "one has no picture there"),
        (changed(masks=tv_tensors.Mask(torch.ones(2, 1, *SIZES[1]))), DATASET, "no other axes in front"),
        (changed(semantic=tv_tensors.Mask(torch.ones(0, *SIZES[1]))), DATASET, "of 0 channels and"),
        (scene(1), [changed(masks=tv_tensors.Mask(torch.ones(2, 5, 5)))], "one height and width"),
        (scene(1)[0], DATASET, "one structure"),
        (PIL.Image.new("P", (4, 4)), [PIL.Image.new("P", (4, 4))], "palettes"),
    ],
)
def test_what_cannot_be_mixed_is_refused(own, others, message):
    with pytest.raises((TypeError, ValueError), match=message):
        T.Mosaic(40, others)(own)


def test_per_image_keeps_an_entry_that_only_looks_like_one_for_each_object():
    sample = changed(gps=torch.tensor([52.0, 13.0]))
    assert len(T.DetectionMixUp([sample])(sample)[1]["gps"]) == 4
    assert len(T.DetectionMixUp([sample], per_image=["gps"])(sample)[1]["gps"]) == 2


@pytest.mark.parametrize(("key", "counts"), [("bbox_scales", (2, 2)), ("scale", (1, 3))])
def test_the_sizes_of_objects_are_not_taken_for_the_images(key, counts):
    own, other = ((image, target | {key: target["labels"]}) for image, target in map(scene, (0, 1), counts))
    target = T.DetectionMixUp([other])(own)[1]
    assert torch.equal(target[key], target["labels"])
    assert target["orig_size"].tolist() == [30, 40]


@pytest.mark.parametrize("center", [0.1, 0.9])
def test_masks_without_boxes_that_fall_off_the_mosaic_are_dropped(center):
    dataset = [(image, {key: target[key] for key in ("masks", "labels")}) for image, target in [scene(1, 4)]]
    image, target = T.Mosaic(88, dataset, center_range=(center, center), interpolation="nearest-exact")(dataset[0])
    assert 4 <= len(target["labels"]) < 16
    shown = [image[0][mask.bool()].unique().tolist() for mask in target["masks"]]
    assert shown == target["labels"][:, None].tolist()


def test_targets_by_name_are_refused():
    data = {"image": np.zeros((8, 8, 3), np.uint8), "mask": np.zeros((8, 8), np.uint8)}
    pipeline = A.Compose([T.Mosaic(16, [data["image"]])])
    assert pipeline(image=data["image"])["image"].shape == (16, 16, 3)
    with pytest.raises(TypeError, match=r"call by names; put it in a T\.Compose"):
        pipeline(**data)


def test_a_dataset_that_runs_the_step_itself_is_refused():
    class Circular(Noisy):
        def __getitem__(self, index):
            return step(*scene(index))

    step = T.Mosaic(40, Circular())
    with pytest.raises(ValueError, match="second dataset object"):
        step.dataset[0]


@each_step
def test_gradients_reach_both_images(name):
    (own, target), (other, others_target) = ((image.data.float(), target) for image, target in (scene(3), scene(1)))
    expected = seeded(0, STEPS[name]([(other, others_target)]), own, target)[0]
    for image in (own, other):
        result = seeded(0, STEPS[name]([(other, others_target)]), own.requires_grad_(image is own), target)[0]
        other.requires_grad_()
        assert_same_sample((result[0].detach(), result[1]), expected)
        assert torch.autograd.grad(result[0].sum(), image)[0].any()


def test_preview_and_explain_repeat_the_sample_for_want_of_a_batch():
    pipeline = T.Compose([T.Mosaic(40), T.CenterCrop(20)])
    assert pixmill.preview(pipeline, *scene(0), draws=1, size=20).mode == "RGB"
    assert pixmill.explain(pipeline, scene(0)[0]).kernel_calls == 1


def test_sanitizing_by_keys_keeps_the_extras_in_step_without_a_cut():
    sanitize = T.SanitizeBoundingBoxes(labels_getter=["labels", "names", "area", "iscrowd", "keypoints"])
    pipeline = T.Compose([STEPS["Mosaic"](DATASET), T.RandomCrop(30), sanitize])
    for seed in range(6):
        assert_in_step(*seeded(seed, pipeline, *scene(2))[0])
    assert [name for name, _ in pixmill.explain(pipeline, scene(2)).cuts] == ["Mosaic"]
    with pytest.raises(ValueError, match="needs a dict with those keys"):
        sanitize(scene(2)[0], {"boxes": scene(2)[1]["boxes"]})
