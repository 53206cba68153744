"""Distortions and OpenCV's filters in ONNX."""

from functools import partial

import numpy as np
import pytest
import torch

import pixmill
from pixmill import Spec
from pixmill import albumentations as A
from pixmill import functional as F
from support import noise
from support.onnx_models import runtime

SPEC = Spec((1, 3, 11, 20), torch.uint8, "NCHW")
STEPS = {
    "grid": (partial(F.grid_distortion, x_steps=[1, 3], y_steps=[2, 1]), 1),
    "nearest grid": (partial(F.grid_distortion, x_steps=[1, 3], y_steps=[2, 1], interpolation="nearest"), 0),
    "lens": (partial(F.optical_distortion, k=0.6, fill=9), 1),
    "nearest": (A.Resize(7, 33, 0), 0),
    "linear": (A.Resize(7, 33), 1),
    "cubic": (A.Resize(7, 33, 2), 1),
}


@pytest.mark.parametrize("name", STEPS)
def test_the_model_gives_the_same_pixels(name):
    (step, levels), batch = STEPS[name], noise(1, 3, 11, 20)
    result = np.asarray(runtime(pixmill.to_onnx(step, SPEC))(batch.numpy()), int)
    assert abs(result - step(batch).numpy()).max() <= levels


@pytest.mark.parametrize("step", [A.Resize(7, 9, 3), A.Affine(0.7, border_mode=3, p=1)])
def test_what_onnx_lacks_is_refused(step):
    with pytest.raises(pixmill.InvalidArgument, match="ONNX has none"):
        pixmill.to_onnx(step, SPEC)
