"""The forms of what only albumentations' steps use."""

import pytest
import torch

from pixmill.core.errors import NoTorchForm
from support import assert_same, noise
from support.seeded_colour import OF_ANY_CHANNELS, OF_RGB
from support.torch_ops import in_torch_ops

STEPS = {name: step for name, step in (OF_RGB | OF_ANY_CHANNELS).items() if name != "sensor noise"}


@pytest.mark.parametrize("name", STEPS)
def test_values_are_the_kernels_and_gradients_flow(name):
    for dtype, limit in (torch.uint8, 1), (torch.float32, 1e-4):
        images = noise(2, 3, 9, 11, dtype=dtype)
        with in_torch_ops():
            actual = STEPS[name](images)
        assert_same(actual, STEPS[name](images), limit)
    assert torch.autograd.grad(STEPS[name](images.requires_grad_()).square().sum(), images)[0].any()


def test_sensor_noise_says_that_it_has_no_derivative():
    with pytest.raises(NoTorchForm, match="ISONoise has no derivative"):
        OF_RGB["sensor noise"](noise(3, 4, 4, dtype=torch.float32).requires_grad_())
