"""What the tests of plans share."""

import numpy as np
import torch
from torch.utils._pytree import tree_leaves, tree_map

from pixmill import Spec
from pixmill import functional as F
from pixmill import transforms as T

from . import noise
from .every_transform import all_states, assert_same_results, seed_all

CHW, HWC = Spec((3, 20, 26), torch.uint8, "CHW"), Spec((20, 26, 3), np.uint8, "HWC")
TAIL = [T.ToImage(), T.ToDtype(torch.float32, scale=True), T.Normalize((0.4, 0.5, 0.6), (0.2, 0.3, 0.4))]
EVAL = T.Compose([T.Resize(14), T.CenterCrop(12), *TAIL])
TRAIN = T.Compose([T.RandomResizedCrop(12), T.RandomHorizontalFlip(), *TAIL])


def images(*shape, dtype=torch.uint8, count=3):
    """Unlike in their statistics too, so that nothing left over from one suits the next."""
    return [(noise(*shape, dtype=dtype, seed=i) / (i + 1)).to(dtype) for i in range(count)]


def spec_of(image):
    usual = "CHW" if isinstance(image, torch.Tensor) else "HWC"
    return Spec(image.shape, image.dtype, usual.rjust(image.ndim, "N"))


def empty(spec):
    return (torch if isinstance(spec.dtype, torch.dtype) else np).empty(spec.shape, dtype=spec.dtype)


def assert_as_a_call(planned, call, inputs):
    for seed, image in enumerate(inputs):
        seed_all(seed)
        expected, states = call(image), all_states()
        seed_all(seed)
        assert_same_results(planned.submit(image), expected)
        assert all_states() == states
        out = tree_map(empty, planned.output_spec)
        seed_all(seed)
        assert planned.submit(image, out=out) is out
        for got, wanted in zip(tree_leaves(out), tree_leaves(expected), strict=True):
            assert np.array_equal(np.asarray(got), np.asarray(wanted).reshape(got.shape), equal_nan=True)


def statistics(x):
    return F.adjust_contrast(F.autocontrast(F.equalize(F.resize(x, [15, 33]))), 0.5)


def long_chain(x):
    for _ in range(8):
        x = F.vertical_flip(F.gaussian_blur(x, 3))
    return x
