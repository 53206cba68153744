"""`PerSample` in torch's operations: a loop's results, without a loop."""

from unittest import mock

import pytest
import torch
from torch.testing import assert_close

from pixmill import Collate
from pixmill import transforms as T
from pixmill.testing.content import noise
from support.every_transform import SHAPE, all_states, example, seed_all, transform_names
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


def outcome(batched, batch):
    seed_all(0)
    try:
        result = batched(batch)
    except (RuntimeError, TypeError, ValueError) as error:
        return type(error), str(error)
    return result, all_states()


@pytest.mark.parametrize("name", transform_names())
def test_a_program_describes_the_chains_that_eager_steps_do(name):
    batch = noise(4, *SHAPE, dtype=torch.float32).requires_grad_()
    batched = T.PerSample(T.Compose([T.RandomVerticalFlip(), example(T, name)[0], T.RandomHorizontalFlip()]))
    with mock.patch("pixmill.transforms.per_sample.chains_through", return_value=None):
        expected, rest = outcome(batched, batch)
    for _ in range(2):
        actual, actual_rest = outcome(batched, batch)
        assert actual_rest == rest
        if isinstance(expected, torch.Tensor):
            assert_close(actual, expected, rtol=0, atol=0)
            assert_close(*(torch.autograd.grad(each.sum(), batch, retain_graph=True) for each in (actual, expected)))


def test_a_program_is_what_draws():
    batched, batch = T.PerSample(T.ColorJitter(0.4)), torch.rand(4, 3, 5, 6, requires_grad=True)
    seeded(0, batched, batch)
    with mock.patch("pixmill.pipeline.draws._uniform", side_effect=AssertionError):
        seeded(0, batched, batch)


def test_a_program_names_the_step_without_a_derivative():
    with pytest.raises(RuntimeError, match="in RandAugment, equalize has no derivative"):
        T.PerSample(T.RandAugment(4))(torch.rand(40, 3, 5, 6, requires_grad=True))


def test_a_step_may_name_the_device():
    batch = torch.rand(4, 3, 5, 6, requires_grad=True)
    assert_close(T.PerSample(T.Compose([T.RandomHorizontalFlip(1, device="cpu")]))(batch), batch.flip(3))


def test_a_step_in_place_changes_each_image():
    source = torch.ones(3, 1, 2, 2, requires_grad=True)
    images = [each * 1 for each in source]
    result = T.PerSample(T.Normalize([0.0], [0.5], inplace=True))(images)
    assert_close((result, torch.stack(images)), (2 * source, 2 * source))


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
