"""Comparing results, with each other and with torchvision's."""

import torch

import pixmill
from pixmill.testing import assert_images_close
from pixmill.testing.containers import as_chw

from .containers import in_containers


def assert_same(actual, expected, tolerance=0, note=""):
    """The same dtype, shape and pixels, whatever the two containers are."""
    assert_images_close(as_chw(actual), as_chw(expected), atol=tolerance, msg=str(note))


def with_shear_ties_as_ours(result, expected, apply, image, operation, magnitude, **options):
    """At a nearest shear's tie, the processor's BLAS decides which neighbour torch takes. Either is right."""
    mode = options["interpolation"]
    if not operation.startswith("Shear") or getattr(mode, "value", mode) != "nearest":
        return expected
    less, more = (apply(image, operation, magnitude * (1 + step), **options) for step in (-1e-4, 1e-4))
    return torch.where((less != more) & ((result == less) | (result == more)), result, expected)


def seeded(seed, transform, *inputs):
    """The result of a call after seeding torch's generator, and the generator's state afterwards."""
    torch.default_generator.manual_seed(seed)
    return transform(*inputs), torch.get_rng_state()


def step_by_step(steps):
    """What `Compose(steps)` does, with nothing fused."""

    def run(sample):
        for step in steps:
            sample = step(sample)
        return sample

    return run


def assert_same_as_torchvision(make, image, seed=0, tolerance=0, pil=True):
    """`make(T)` gives a transform, or any callable, from either library's module (functions are in `T.functional`).

    Ours must give torchvision's pixels within `tolerance`, and leave the generator as it does. Every other container
    must give exactly our pixels, and no input may change. Pass `pil=False` where a PIL image means something else.
    """
    from torchvision.transforms import v2

    expected, expected_state = seeded(seed, make(v2), image.clone())
    ours, first = make(pixmill.transforms), None
    for name, given in in_containers(image, pil).items():
        result, state = seeded(seed, ours, given)
        assert torch.equal(state, expected_state), f"{name}: the generator's state differs from torchvision's"
        if first is None:
            assert_same(first := result, expected, tolerance, f"{name} against torchvision")
        else:
            assert_same(result, first, 0, f"{name} against a contiguous tensor")
        assert_same(given, image, 0, f"{name}: the input changed")
    return first
