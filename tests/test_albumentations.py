"""What docs/from-albumentations.md says of the two libraries, checked against the installed albumentations."""

import inspect
import re
from pathlib import Path

import albumentations as A
import cv2
import numpy as np
import pytest
import skimage.data
import torch
from albumentations.pytorch import ToTensorV2

import pixmill
from pixmill import functional as F
from pixmill import transforms as T

PAGE = (Path(__file__).parents[1] / "docs/from-albumentations.md").read_text(encoding="utf-8")
PHOTO = np.ascontiguousarray(skimage.data.chelsea()[100:160, 150:240])
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
TO_FLOAT = T.ToDtype(torch.float32, scale=True)


def distance(theirs, ours, image=PHOTO):
    one, other = theirs(image=image)["image"], ours(image)
    assert one.shape == other.shape
    return np.abs(one.astype(float) - other).max()


@pytest.mark.parametrize(
    ("theirs", "ours", "most"),
    [
        (A.HorizontalFlip(p=1), T.RandomHorizontalFlip(1), 0),
        (A.VerticalFlip(p=1), T.RandomVerticalFlip(1), 0),
        (A.CenterCrop(40, 50), T.CenterCrop((40, 50)), 0),
        (A.Crop(5, 7, 45, 37), lambda image: F.crop(image, 7, 5, 30, 40), 0),
        (A.Pad((1, 2, 3, 4), fill=9), T.Pad((1, 2, 3, 4), 9), 0),
        (A.Pad(3, border_mode=cv2.BORDER_REPLICATE), T.Pad(3, padding_mode="edge"), 0),
        (A.Pad(3, border_mode=cv2.BORDER_REFLECT_101), T.Pad(3, padding_mode="reflect"), 0),
        (A.Pad(3, border_mode=cv2.BORDER_REFLECT), T.Pad(3, padding_mode="symmetric"), 0),
        (A.Resize(20, 30), T.Resize((20, 30), antialias=False), 1),
        (A.Resize(22, 31, cv2.INTER_CUBIC), T.Resize((22, 31), "bicubic", antialias=False), 1),
        (A.Resize(30, 45, cv2.INTER_NEAREST), T.Resize((30, 45), "nearest"), 0),
        (A.Resize(20, 30, cv2.INTER_AREA), T.Resize((20, 30), "box"), 1),
        (A.SmallestMaxSize(40), T.Resize(40, antialias=False), 1),
        (A.LongestMaxSize(45), T.Resize(None, max_size=45, antialias=False), 1),
        (A.Compose([A.LongestMaxSize(90), A.PadIfNeeded(90, 90)]), T.Letterbox(90), 0),
        (
            A.Rotate((20, 20), border_mode=cv2.BORDER_REPLICATE, p=1),
            lambda image: F.rotate(image, 20, "bilinear", padding_mode="edge"),
            2,
        ),
        (
            A.Affine(rotate=20, border_mode=cv2.BORDER_REPLICATE, p=1),
            T.RandomAffine((-20, -20), interpolation="bilinear", padding_mode="edge"),
            2,
        ),
        (A.ColorJitter((1.3, 1.3), 0, 0, 0, p=1), T.ColorJitter((1.3, 1.3)), 1),
        (A.ColorJitter(0, (1.3, 1.3), 0, 0, p=1), T.ColorJitter(0, (1.3, 1.3)), 1),
        (A.ColorJitter(0, 0, (1.3, 1.3), 0, p=1), T.ColorJitter(0, 0, (1.3, 1.3)), 1),
        (A.RandomGamma((120, 120), p=1), lambda image: F.adjust_gamma(image, 1.2), 1),
        (A.ToGray(p=1), T.RandomGrayscale(1), 1),
        (A.InvertImg(p=1), T.RandomInvert(1), 0),
        (A.Posterize(3, p=1), T.RandomPosterize(3, 1), 0),
        (A.Solarize((0.5, 0.5), p=1), T.RandomSolarize(0.5 * 255, 1), 0),
        (A.ImageCompression(quality_range=(50, 50), p=1), lambda image: F.jpeg(image[..., ::-1], 50)[..., ::-1], 0),
        (A.AutoContrast(method="pil", p=1), T.RandomAutocontrast(1), 1),
        (A.GaussianBlur((5, 5), (1, 1), p=1), T.GaussianBlur(5, 1), 1),
        (A.ToFloat(), TO_FLOAT, 1e-6),
        (A.Normalize(MEAN, STD), T.Compose([TO_FLOAT, T.Normalize(MEAN, STD)]), 1e-5),
    ],
    ids=lambda value: type(value).__name__,
)
def test_counterparts_agree(theirs, ours, most):
    assert distance(theirs, ours) <= most


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (A.Resize(20, 30), T.Resize((20, 30))),
        (A.Affine(rotate=20, p=1), T.RandomAffine((20, 20), interpolation="bilinear")),
        (A.Equalize(p=1), T.RandomEqualize(1)),
        (A.Equalize("pil", p=1), T.RandomEqualize(1)),
        (A.AutoContrast(p=1), T.RandomAutocontrast(1)),
        (A.ColorJitter(0, 0, 0, (0.1, 0.1), p=1), T.ColorJitter(hue=(0.1, 0.1))),
        (A.RandomBrightnessContrast((0.2, 0.2), (0, 0), p=1), T.ColorJitter((1.2, 1.2))),
        (A.ImageCompression(quality_range=(50, 50), p=1), T.JPEG(50)),
        (A.CenterCrop(41, 51), T.CenterCrop((41, 51))),
    ],
    ids=lambda value: type(value).__name__,
)
def test_lookalikes_differ(theirs, ours):
    assert distance(theirs, ours) > 1


def test_sizes_are_rounded_there_and_truncated_here():
    assert A.SmallestMaxSize(25)(image=PHOTO)["image"].shape == (25, 38, 3)
    assert T.Resize(25)(PHOTO).shape == (25, 37, 3)


def test_a_crop_larger_than_the_image():
    with pytest.raises(Exception, match="exceeds"):
        A.CenterCrop(100, 100)(image=PHOTO)
    assert T.CenterCrop(100)(PHOTO).shape == (100, 100, 3)


def test_steps_that_happen_half_of_the_time():
    names = re.findall(r"`(\w+)`", PAGE.partition("default to `p=0.5`")[0].rpartition("\n\n")[2])
    assert len(names) > 5
    assert {inspect.signature(getattr(A, name).__init__).parameters["p"].default for name in names} == {0.5}


def test_every_name_on_the_page_exists():
    for library, prefix in ((A, "A"), (T, "T"), (F, "F")):
        assert [name for name in re.findall(rf"\b{prefix}\.(\w+)", PAGE) if not hasattr(library, name)] == []


def test_torchs_seed_does_not_reach_it():
    def crop():
        torch.manual_seed(0)
        return A.Compose([A.RandomCrop(8, 8)])(image=PHOTO)["image"].tobytes()

    assert len({crop() for _ in range(5)}) > 1


def test_annotations_that_leave_the_image_are_dropped_there_and_kept_here():
    boxes, points = np.array([[0.0, 0, 5, 5], [40, 25, 50, 35]]), np.array([[2.0, 2], [45, 30]])
    options = {"bbox_params": A.BboxParams("pascal_voc"), "keypoint_params": A.KeypointParams("xy")}
    theirs = A.Compose([A.CenterCrop(20, 20), A.HorizontalFlip(p=1)], **options)(
        image=PHOTO, bboxes=boxes, keypoints=points
    )
    marked = pixmill.Boxes(boxes, "XYXY", (60, 90)), pixmill.KeyPoints(points, (60, 90))
    _, our_boxes, our_points = T.Compose([T.CenterCrop(20), T.RandomHorizontalFlip(1)])(PHOTO, *marked)
    assert (len(our_boxes), len(our_points)) == (2, 2)
    np.testing.assert_allclose(theirs["bboxes"], our_boxes[1:], atol=1e-4)
    np.testing.assert_allclose(theirs["keypoints"], our_points[1:], atol=1e-4)


def test_to_image_is_its_conversion_to_a_tensor():
    assert torch.equal(ToTensorV2()(image=PHOTO)["image"], T.ToImage()(PHOTO))
