import random

import pytest
import torch

import pixmill
from pixmill import transforms as T
from pixmill.cpu_kernels.target import INSTRUCTION_SET
from support import in_containers, noise

TAIL = [T.ToImage(), T.ToDtype(torch.float32, scale=True), T.Normalize([0.5] * 3, [0.2] * 3)]


@pytest.mark.parametrize(
    "head",
    [
        [T.RandomResizedCrop(24), T.RandomHorizontalFlip(1)],
        [T.Resize(32), T.CenterCrop(24)],
        [T.Compose([T.RandomCrop(32, padding=4)]), T.Identity(), T.RandomVerticalFlip(1)],
    ],
)
def test_a_classification_pipeline_is_one_kernel_call(head):
    for image in in_containers(noise(3, 50, 60)).values():
        explanation = pixmill.explain(T.Compose([*head, *TAIL]), image)
        assert (explanation.kernel_calls, explanation.foreign_steps) == (1, [])
        assert f"({INSTRUCTION_SET})" in explanation
        assert f"{type(head[-1]).__name__}, ToImage, ToDtype, Normalize" in explanation


def test_only_the_pixels_behind_a_crop_are_read():
    text = pixmill.explain(T.Compose([T.Resize(500), T.CenterCrop(10)]), noise(1, 1000, 1000))
    rows, _, columns = text.partition("reads ")[2].split()[:3]
    assert 20 <= int(rows) == int(columns) < 32


def test_fusion_goes_on_either_side_of_a_callable():
    def mine(image):
        return image

    text = pixmill.explain(T.Compose([T.Resize(32), T.Pad(1), mine, T.Resize(16), *TAIL]), noise(3, 50, 60))
    assert (text.kernel_calls, text.foreign_steps) == (2, ["mine"])
    assert text.index("Resize, Pad") < text.index("mine") < text.index("Resize, ToImage")


def test_steps_that_need_no_kernel_or_are_skipped():
    text = pixmill.explain(T.Compose([T.CenterCrop(4), T.RandomHorizontalFlip(0)]), noise(3, 9, 9))
    assert (text.kernel_calls, text) == (0, "no kernel needed: CenterCrop, RandomHorizontalFlip (skipped by this draw)")


def test_no_generator_moves():
    before = torch.get_rng_state(), random.getstate()
    pixmill.explain(T.Compose([T.RandomCrop(4), lambda x: x * random.random()]), noise(3, 9, 9))
    assert torch.equal(torch.get_rng_state(), before[0])
    assert random.getstate() == before[1]
