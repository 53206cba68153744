"""Random annotations in torchvision's classes, the same in ours, and comparing samples that hold them."""

import numpy as np
import torch
from torch.utils._pytree import tree_flatten, tree_map
from torchvision import tv_tensors
from torchvision.transforms.v2.functional import convert_bounding_box_format

import pixmill
from pixmill.testing.containers import to_array

UPRIGHT, ROTATED = ("XYXY", "XYWH", "CXCYWH"), ("XYWHR", "CXCYWHR", "XYXYXYXY")


def random_boxes(seed, size, format="XYXY", dtype=torch.float32, count=6, clamping_mode="soft", reach=0.2):
    """Some lie outside the canvas, by up to `reach` times its size."""
    random, extent = np.random.default_rng(seed), np.array(size[::-1])
    if format in UPRIGHT:
        ends = np.sort(random.uniform(-reach, 1 + reach, (count, 2, 2)), 1) * extent
        boxes = convert_bounding_box_format(torch.from_numpy(ends.reshape(count, 4)), "XYXY", format)
    else:
        centres, sides = random.uniform(-reach, 1 + reach, (count, 2)), random.uniform(0.1, 0.6, (count, 2))
        boxes = np.hstack([centres * extent, sides * extent, random.uniform(-180, 180, (count, 1))])
        boxes = convert_bounding_box_format(torch.from_numpy(boxes), "CXCYWHR", format)
    return tv_tensors.BoundingBoxes(boxes.to(dtype), format=format, canvas_size=size, clamping_mode=clamping_mode)


def random_keypoints(seed, size, dtype=torch.float32, shape=(6, 3), reach=0.1):
    points = np.random.default_rng(seed).uniform(-reach, 1 + reach, (*shape, 2)) * size[::-1]
    return tv_tensors.KeyPoints(torch.from_numpy(points).to(dtype), canvas_size=size)


def detection_sample(seed, size=(48, 64), count=5, format="XYXY", dtype=torch.float32):
    generator = torch.Generator().manual_seed(seed)
    image, masks = (torch.randint(256, (n, *size), generator=generator, dtype=torch.uint8) for n in (3, count))
    target = {
        "boxes": random_boxes(seed, size, format, dtype, count, reach=0),
        "masks": tv_tensors.Mask(masks),
        "labels": torch.arange(count),
        "name": "photo",
        "id": seed,
    }
    return tv_tensors.Image(image), target


def in_numpy(sample):
    """The sample as a user without torchvision has it."""

    def convert(leaf):
        if isinstance(leaf, tv_tensors.BoundingBoxes):
            return pixmill.Boxes(leaf.numpy(), leaf.format, leaf.canvas_size, leaf.clamping_mode)
        if isinstance(leaf, tv_tensors.KeyPoints):
            return pixmill.KeyPoints(leaf.numpy(), leaf.canvas_size)
        if isinstance(leaf, tv_tensors.Mask):
            return pixmill.Mask(leaf.numpy())
        if isinstance(leaf, torch.Tensor):
            return to_array(leaf.as_subclass(torch.Tensor)) if leaf.ndim > 2 else leaf.numpy()
        return leaf

    return tree_map(convert, sample)


def assert_same_sample(actual, expected, tolerance=1e-3, levels=0):
    """The same structure, classes and metadata. `tolerance` is for coordinates and floats, `levels` for images."""
    (ours, structure), (theirs, expected_structure) = tree_flatten(actual), tree_flatten(expected)
    assert structure == expected_structure
    for mine, other in zip(ours, theirs, strict=True):
        assert type(mine) is type(other)
        if not hasattr(other, "shape"):
            assert mine == other
            continue
        for name in ("format", "canvas_size", "clamping_mode"):
            assert getattr(mine, name, None) == getattr(other, name, None), name
        assert (mine.dtype, mine.shape) == (other.dtype, other.shape)
        mine, allowed = np.asarray(mine), levels if isinstance(other, (tv_tensors.Image, tv_tensors.Video)) else 0
        if hasattr(other, "canvas_size") or mine.dtype.kind == "f":
            allowed = tolerance
        np.testing.assert_allclose(mine.astype(float), np.asarray(other).astype(float), rtol=0, atol=allowed)
