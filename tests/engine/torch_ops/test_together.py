"""`PerSample` in torch's operations: a loop's results, without a loop."""

import pytest
import torch
from torch.testing import assert_close

from pixmill import Collate
from pixmill import transforms as T
from pixmill.testing.content import noise
from support.reference import seeded

STEPS = {
    "crop": [T.RandomCrop(9, padding=3), T.RandomCrop(7)],
    "resized crop": [T.RandomResizedCrop(9, (0.1, 0.5), interpolation="bicubic")],
    "nearest resized crop": [T.RandomResizedCrop(9, (0.1, 0.5), interpolation="nearest")],
    "flips": [T.RandomHorizontalFlip(), T.RandomVerticalFlip(), T.Normalize([0.5], [0.3])],
    "warps": [T.RandomAffine(30, scale=(0.8, 1.2), interpolation="bilinear", fill=0.5), T.RandomPerspective()],
    "colour": [T.ColorJitter(0.4, 0.4, 0.4, 0.1), T.RandomGrayscale(0.5), T.RandomChannelPermutation()],
}


def result_and_gradient(function, batch):
    result, state = seeded(0, function, batch)
    return result, state, torch.autograd.grad(result.square().sum(), batch)


@pytest.mark.parametrize("name", STEPS)
@pytest.mark.parametrize("frames", [(), (2,)])
def test_it_equals_a_loop_and_the_kernels(name, frames):
    steps, batch = T.Compose(STEPS[name]), noise(6, *frames, 3, 12, 14, dtype=torch.float64).requires_grad_()
    actual = result_and_gradient(T.PerSample(steps), batch)
    assert_close(actual, result_and_gradient(lambda batch: torch.stack(list(map(steps, batch))), batch))
    assert_close(actual[0], seeded(0, T.PerSample(steps), batch.detach())[0])


@pytest.mark.parametrize("name", STEPS)
def test_the_operations_on_pixels_do_not_grow_with_the_batch(name):
    def nodes(count):
        result = T.PerSample(T.Compose(STEPS[name]))(torch.rand(count, 3, 12, 14, requires_grad=True))
        found, waiting = set(), {result.grad_fn}
        while waiting:
            found |= waiting
            waiting = {each for node in waiting for each, _ in node.next_functions if each} - found
        return sum("Unsqueeze" not in node.name() for node in found)  # a view of each image

    assert nodes(192) < 1.5 * nodes(48)


def test_collate():
    image = noise(3, 12, 14, dtype=torch.float32).requires_grad_()
    images, _ = Collate(T.CenterCrop(8))([(image, 7)] * 3)
    assert torch.autograd.grad(images.sum(), image)[0].sum() == images.numel()


def test_a_list_of_samples_with_masks_and_labels():
    sizes = (12, 14), (20, 9), (12, 14)
    samples = [(noise(3, *size, dtype=torch.float32).requires_grad_(), 7) for size in sizes]
    batched = T.PerSample(T.RandomResizedCrop(8))
    (images, labels), _ = seeded(0, batched, samples)
    assert_close((images, labels), tuple(seeded(0, batched, [(x.detach(), y) for x, y in samples])[0]))
    assert all(each.any() for each in torch.autograd.grad(images.sum(), [x for x, _ in samples]))
