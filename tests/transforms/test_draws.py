"""With one seed, a class gives torchvision's pixels and leaves the generator where torchvision's does."""

import inspect
from pathlib import Path

import PIL.Image
import pytest
import skimage
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from torchvision.transforms import v2

from pixmill import transforms as T
from support import as_chw, assert_same, assert_same_as_torchvision, images, noise, seeded, seeds, sizes

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
LEVELS = 0 if torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512") else 1
CLASSES = """CenterCrop Compose ConvertImageDtype Lambda Normalize Pad RandomCrop RandomHorizontalFlip RandomResizedCrop
RandomVerticalFlip Resize ToDtype ToPILImage"""
FUNCTIONS = """center_crop convert_image_dtype crop horizontal_flip normalize pad pil_to_tensor resize resized_crop
to_dtype to_image to_pil_image to_tensor vertical_flip"""


def parameters_of(function):
    return [
        (name, getattr(each.default, "value", each.default))
        for name, each in inspect.signature(function).parameters.items()
        if name not in ("layout", "device", "keypoint_pairs")
    ]


@pytest.mark.parametrize("name", [*CLASSES.split(), *FUNCTIONS.split()])
def test_same_parameters_and_defaults(name):
    ours, theirs = (getattr(module if name[0].isupper() else module.functional, name) for module in (T, v2))
    assert parameters_of(ours) == parameters_of(theirs)


def ranges(low, high):
    return st.tuples(st.floats(low, high), st.floats(low, high)).map(sorted)


@given(images(min_side=4, max_side=200), sizes(min_side=2), ranges(0.01, 1.5), ranges(0.3, 3), seeds)
def test_random_resized_crop(image, size, scale, ratio, seed):
    assert_same_as_torchvision(lambda T: T.RandomResizedCrop(size, scale, ratio), image, seed, LEVELS)


def test_boxes_of_large_images_round_alike():
    """The larger the side, the more often a last bit of the aspect ratio decides it."""
    image = torch.zeros(1, 1, 1).expand(1, 30000, 40000)
    crops = [module.RandomResizedCrop(8) for module in (T, v2)]
    ours, theirs = (seeded(1, lambda crop: [crop.make_params([image]) for _ in range(3000)], crop) for crop in crops)
    assert ours[0] == theirs[0]
    assert torch.equal(ours[1], theirs[1])


@pytest.mark.parametrize("shape", [(375, 500), (9, 700), (1100, 1200)])
def test_a_long_run_keeps_in_step(shape):
    """Pixels hold their own coordinates, so the result shows the box and the flips."""
    image = torch.stack(torch.meshgrid(*(torch.arange(side).float() for side in shape), indexing="ij"))

    def run(T):
        steps = [T.RandomResizedCrop(2, antialias=False), T.RandomHorizontalFlip(), T.RandomVerticalFlip(0.3)]
        pipeline = T.Compose([*steps, T.RandomCrop(2, 1, padding_mode="edge")])
        return torch.stack([pipeline(image) for _ in range(400)])

    (ours, our_state), (theirs, their_state) = seeded(7, run, T), seeded(7, run, v2)
    assert_same(ours, theirs, 0.01)
    assert torch.equal(our_state, their_state)


@given(
    images(min_side=6, max_side=40),
    sizes(40),
    st.none() | st.integers(0, 5) | st.tuples(*[st.integers(0, 5)] * 2) | st.tuples(*[st.integers(-2, 5)] * 4),
    st.sampled_from([{}, {"fill": 77}, {"padding_mode": "edge"}]),
    st.booleans(),
    seeds,
)
def test_random_crop(image, size, padding, options, pad_if_needed, seed):
    def make(T):
        return T.RandomCrop(size, padding, pad_if_needed, **options)

    try:
        make(v2)(image)
    except ValueError:
        with pytest.raises(ValueError, match="larger than"):
            make(T)(image)
        assume(False)
    assert_same_as_torchvision(make, image, seed)


@pytest.mark.parametrize("name", ["RandomHorizontalFlip", "RandomVerticalFlip"])
@pytest.mark.parametrize("p", [0, 0.3, 1])
def test_flips(name, p):
    for seed in range(8):
        assert_same_as_torchvision(lambda T: getattr(T, name)(p), noise(3, 4, 5), seed)


@pytest.mark.parametrize("seed", range(5))
def test_static_get_params(seed):
    image = noise(3, 30, 40)
    for ask in (
        lambda T: T.RandomResizedCrop.get_params(image, [0.1, 1.0], [0.5, 2.0]),
        lambda T: T.RandomCrop.get_params(image, (30, 12)),
        lambda T: T.RandomCrop.get_params(image, (30, 40)),
    ):
        (ours, our_state), (theirs, their_state) = seeded(seed, ask, T), seeded(seed, ask, v2)
        assert ours == theirs
        assert torch.equal(our_state, their_state)


def test_draws_follow_the_default_dtype():
    torch.set_default_dtype(torch.float64)
    try:
        for seed in range(5):
            assert_same_as_torchvision(lambda T: recipe(T, "train", 2), noise(3, 30, 40), seed, LEVELS)
    finally:
        torch.set_default_dtype(torch.float32)


def recipe(T, name, steps=None):
    head = {
        "train": [T.RandomResizedCrop(224), T.RandomHorizontalFlip()],
        "eval": [T.Resize(256), T.CenterCrop(224)],
        "small": [T.RandomCrop(32, padding=4), T.RandomHorizontalFlip()],
    }[name]
    return T.Compose([*head, T.ToImage(), T.ToDtype(torch.float32, scale=True), T.Normalize(MEAN, STD)][:steps])


@pytest.mark.parametrize("name", ["train", "eval", "small"])
@pytest.mark.parametrize("photo", ["astronaut.png", "chelsea.png", "rocket.jpg", "camera.png"])
def test_classification_recipes_on_photos(name, photo):
    with PIL.Image.open(Path(skimage.data_dir, photo)) as opened:
        image = as_chw(opened).contiguous()
        result = assert_same_as_torchvision(lambda T: recipe(T, name), image, 3, 1e-6 + LEVELS / 255 / min(STD))
        assert_same(seeded(3, recipe(T, name), opened)[0], result)


def test_a_generator_of_ones_own_leaves_the_global_one_alone():
    image = noise(3, 30, 40)
    pipeline = T.Compose([T.RandomCrop(20), lambda x: x + torch.randint(9, ()).byte(), T.RandomResizedCrop(8)])
    expected, expected_state = seeded(5, pipeline, image)
    generator = torch.Generator().manual_seed(5)
    result, state = seeded(6, lambda: pipeline(image, generator=generator))
    assert_same(result, expected)
    assert torch.equal(generator.get_state(), expected_state)
    assert torch.equal(state, torch.Generator().manual_seed(6).get_state())
