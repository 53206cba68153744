"""An instance of every transform class, for the tests that must not miss one."""

import random

import numpy as np
import torch
from torchvision import tv_tensors

from pixmill import transforms as T
from pixmill.core.views import Crops
from pixmill.testing.content import noise

from .annotations import assert_same_sample, detection_sample, random_keypoints
from .reference import assert_same

SHAPE = (3, 20, 26)
"""Of the uint8 or float image that they all take."""


def _steps(T):
    return [T.RandomCrop(9), T.RandomHorizontalFlip(), T.Pad(2)]


def _annotated(seed, size):
    points = random_keypoints(seed, size, shape=(5, 2))
    return {"image": noise(3, *size), "points": points, **detection_sample(seed, size)[1]}


MIX_SAMPLES = ("CopyPaste", "DetectionMixUp", "Mosaic")
"""Their examples hold a dataset."""
_ARGUMENTS = {
    **dict.fromkeys(("Compose", "MultiView", "RandomApply", "RandomOrder"), lambda T: [_steps(T)]),
    **dict.fromkeys(("CenterCrop", "FiveCrop", "Letterbox", "RandomResizedCrop", "TenCrop"), lambda T: [(9, 12)]),
    "AugMix": lambda T: [7, 2],
    "AutoAugment": lambda T: [T.AutoAugmentPolicy.SVHN],
    **dict.fromkeys(("BoxBlur", "MedianBlur", "MotionBlur"), lambda T: [3]),
    "CLAHE": lambda T: [(1, 4), (3, 2)],
    "ColorJitter": lambda T: [0.4, 0, (0.5, 0.7), 0.1],
    "ConvertBoundingBoxFormat": lambda T: [tv_tensors.BoundingBoxFormat.CXCYWH],
    "ConvertImageDtype": lambda T: [torch.float16],
    "CopyPaste": lambda T: [[_annotated(1, (7, 9))]],
    "DepthToSpace": lambda T: [2, "CRD"],
    "DetectionMixUp": lambda T: [[noise(3, 6, 9), noise(3, 8, 5)]],
    "ElasticTransform": lambda T: [9.0, 2.0],
    "GaussianBlur": lambda T: [(3, 5), (0.3, 1.5)],
    "Grayscale": lambda T: [3],
    "JPEG": lambda T: [(20, 90)],
    "Lambda": lambda T: [lambda image: image[..., :5]],
    "LinearTransformation": lambda T: [torch.eye(1560).flip(0), noise(1560, dtype=torch.float32)],
    "Mosaic": lambda T: [(24, 30), [noise(3, 6, 9), noise(3, 8, 5)]],
    "Normalize": lambda T: [(0.4, 0.5, 0.6), (0.2, 0.3, 0.4)],
    "Pad": lambda T: [(1, 2, 3, 4), 0, "reflect"],
    "Patchify": lambda T: [(5, 13), 2, 2],
    "PerSample": lambda T: [T.Compose(_steps(T))],
    "RandomAdjustSharpness": lambda T: [1.7],
    "RandomAffine": lambda T: [20, (0.1, 0.2), (0.8, 1.2), (-5, 5, -9, 9), T.InterpolationMode.NEAREST, 1, (4, 5)],
    "RandomChoice": lambda T: [_steps(T), [1, 2, 5]],
    "RandomCrop": lambda T: [(26, 40), (1, 2, 3, 4), True],
    "RandomErasing": lambda T: [0.8, (0.1, 0.3), (0.5, 2), "random"],
    "RandomGrayscale": lambda T: [0.6],
    "RandomIoUCrop": lambda T: [0.4, 0.9, 0.6, 1.8, [0.1, 0.2], 9],
    "RandomPosterize": lambda T: [3],
    "RandomResize": lambda T: [8, 16],
    "RandomRotation": lambda T: [40, T.InterpolationMode.NEAREST, True],
    "RandomShiftHSV": lambda T: [20, (5, 30), 0, 0.2, 0.4, 0.9],
    "RandomShortestSize": lambda T: [[8, 12], 14],
    "RandomSolarize": lambda T: [0.5],
    "Resize": lambda T: [9, T.InterpolationMode.BICUBIC, 11],
    "ResizeToBudget": lambda T: [4, 200, 32],
    "SanitizeBoundingBoxes": lambda T: [3, 20],
    "SanitizeKeyPoints": lambda T: ["default"],
    "ScaleJitter": lambda T: [(16, 18), (0.5, 1.5)],
    "SelectChannels": lambda T: [[2, 0, 2]],
    "SetClampingMode": lambda T: [None],
    "SpaceToDepth": lambda T: [2],
    "ToDtype": lambda T: [torch.float32, True],
    "UniformTemporalSubsample": lambda T: [3],
}
_NEED_ANNOTATIONS = ("Clamp", "ConvertBounding", "CopyPaste", "RandomIoUCrop", "Sanitize", "SetClampingMode")
_NEED_FLOATS = ("GaussianNoise", "LinearTransformation", "Normalize", "RandomErasing")


def transform_names():
    classes = (name for name in T.__all__ if isinstance(getattr(T, name), type) and name != "Transform")
    return [name for name in classes if issubclass(getattr(T, name), T.Transform)]


def example(T, name):
    """The class `name` of the module `T`, and an input for it. A class with required arguments needs an entry above."""
    if name in ("CutMix", "MixUp"):
        batch = {"images": noise(4, *SHAPE, dtype=torch.float32), "labels": torch.arange(4)}
        return getattr(T, name)(alpha=0.8, num_classes=5), batch
    frames = (5,) if name in ("PerSample", "UniformTemporalSubsample") else ()
    image = noise(*frames, *SHAPE, dtype=torch.float32 if name in _NEED_FLOATS else torch.uint8)
    if name == "DepthToSpace":
        image = noise(12, *SHAPE[1:])
    if name.startswith(_NEED_ANNOTATIONS):
        image = _annotated(0, SHAPE[1:])
    return getattr(T, name)(*_ARGUMENTS.get(name, lambda T: [])(T)), image


def seed_all(seed):
    torch.default_generator.manual_seed(seed)
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002


def all_states():
    """Of torch's, Python's and NumPy's global generators, in a form that compares with ==."""
    _, key, *rest = np.random.get_state()  # noqa: NPY002
    return torch.get_rng_state().numpy().tobytes(), random.getstate(), key.tobytes(), rest


def assert_same_results(actual, expected, tolerance=0):
    """As `assert_same`, for an image, a sequence of them or a dict, and with the same classes."""
    assert type(actual) is type(expected) or (type(actual), type(expected)) == (Crops, tuple)
    if isinstance(expected, dict):
        assert_same_sample(actual, expected, tolerance, tolerance)
    elif isinstance(expected, (list, tuple)):
        for one, other in zip(actual, expected, strict=True):
            assert_same_results(one, other, tolerance)
    else:
        assert_same(actual, expected, tolerance)
