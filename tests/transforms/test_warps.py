import json

import pytest
import torch
from torchvision import tv_tensors
from torchvision.transforms import v2

from pixmill import KeyPoints
from pixmill import functional as F
from pixmill import transforms as T
from support import assert_same, assert_same_as_torchvision, noise, seeded

MAKERS = {
    "rotation": lambda T, **more: T.RandomRotation(40, "bilinear", **more),
    "expanded rotation": lambda T, **more: T.RandomRotation((10, 200), "bilinear", True, [5, 9], **more),
    "plain affine": lambda T, **more: T.RandomAffine(20, interpolation="bilinear", **more),
    "affine": lambda T, **more: T.RandomAffine(20, (0.2, 0.1), (0.7, 1.3), 10, "bilinear", **more),
    "sheared affine": lambda T, **more: T.RandomAffine(0, shear=(-5, 5, 0, 9), interpolation=2, center=[3, 4], **more),
    "perspective": lambda T, **more: T.RandomPerspective(0.6, 0.7, **more),
    "elastic": lambda T, **more: T.ElasticTransform((30.0, 50.0), (2.0, 3.1), **more),
    "rough elastic": lambda T, **more: T.ElasticTransform(3, 0, **more),
}
each_maker = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


@each_maker
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.uint8, 1), (torch.float32, 1e-4)])
def test_same_draws_and_pixels(make, dtype, tolerance):
    for seed in range(4):
        # With any other fill, torchvision blends the rim twice.
        assert_same_as_torchvision(lambda T: make(T, fill=None), noise(3, 37, 50, dtype=dtype), seed, tolerance)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("RandomRotation", ([-10.0, 50.0],)),
        ("RandomAffine", ([-10.0, 50.0], [0.3, 0.1], [0.5, 2.0], [0.0, 1.0, 2.0, 3.0], [50, 30])),
        ("RandomPerspective", (51, 30, 0.7)),
        ("ElasticTransform", ([5.0, 9.0], [0.0, 0.0], [20, 30])),
    ],
)
def test_get_params(name, arguments):
    ours, theirs = (seeded(3, getattr(library, name).get_params, *arguments) for library in (T, v2))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


@each_maker
def test_a_mask_follows_its_image_with_its_own_fill(make):
    labels = noise(1, 37, 50) % 100
    transform = make(T, fill={tv_tensors.Mask: 255, "others": 0})
    result, _ = seeded(3, transform, {"image": tv_tensors.Image(labels), "more": [tv_tensors.Mask(labels)]})
    transform.interpolation, transform.fill = "nearest", 255
    assert_same(result["more"][0], seeded(3, transform, labels)[0])
    assert (result["more"][0] == 255).any()
    assert result["image"].max() < 100


@each_maker
@pytest.mark.parametrize("mode", ["edge", "reflect", "symmetric"])
def test_padding_leaves_no_dark_corner(make, mode):
    assert seeded(0, make(T, padding_mode=mode), torch.full((3, 37, 50), 200, dtype=torch.uint8))[0].min() == 200


@each_maker
def test_a_generator_of_ones_own_and_replay(make):
    image, pipeline = noise(3, 37, 50), T.Compose([make(T)])
    (expected, params), _ = seeded(0, pipeline.record, image)
    before = torch.get_rng_state()
    assert_same(pipeline(image, generator=torch.Generator().manual_seed(0)), expected)
    assert_same(pipeline.replay(json.loads(json.dumps(params)), image), expected)
    assert torch.equal(torch.get_rng_state(), before)


def test_perspective_corners_on_a_line_leave_the_image_as_it_is():
    line = noise(3, 1, 30)
    assert_same(T.RandomPerspective(p=1.0)(line), line)
    torch.manual_seed(0)
    for _ in range(300):
        assert F.get_size(T.RandomPerspective(1.0, 1.0)(noise(1, 4, 4))) == [4, 4]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: T.RandomRotation(-1), "degrees"),
        (lambda: T.RandomRotation((1, 2, 3)), "degrees"),
        (lambda: T.RandomRotation((30, 10)), "lower bound first"),
        (lambda: T.RandomRotation(5, "box"), "interpolation"),
        (lambda: T.RandomRotation(5, padding_mode="wrap"), "padding_mode"),
        (lambda: T.RandomAffine(5, translate=(0, 1.5)), "translate"),
        (lambda: T.RandomAffine(5, scale=(0, 1)), "scale"),
        (lambda: T.RandomAffine(5, shear=(1, 2, 3)), "shear"),
        (lambda: T.RandomPerspective(1.5), "distortion_scale"),
        (lambda: T.ElasticTransform([1, 2, 3]), "alpha"),
        (lambda: T.ElasticTransform(1, (0, 2)), "sigma"),
    ],
)
def test_bad_arguments(make, words):
    with pytest.raises(ValueError, match=words):
        make()


@pytest.mark.parametrize("size", [(20, 28), (60, 70)])
@pytest.mark.parametrize(
    "make",
    [
        lambda **size: T.RandomRotation(40, "bilinear", **size),
        lambda **size: T.RandomAffine(40, scale=(0.5, 1.5), shear=9, interpolation="bilinear", **size),
        lambda **size: T.RandomPerspective(0.4, **size),
    ],
)
def test_a_size_keeps_the_middle_of_a_warp(make, size):
    image, points = torch.rand(3, 40, 50, generator=torch.Generator().manual_seed(0)), torch.tensor([[22.0, 17.0]])
    sample = image, KeyPoints(points, (40, 50))
    whole, sized, shared = make(), make(size=size), (min(size[0], 40), min(size[1], 50))
    for seed in range(6):
        expected = whole(sample, generator=torch.Generator().manual_seed(seed))
        result = sized(sample, generator=torch.Generator().manual_seed(seed))
        assert result[0].shape[1:] == result[1].canvas_size == size
        torch.testing.assert_close(*(T.CenterCrop(shared)(each[0]) for each in (result, expected)), atol=1e-4, rtol=0)
        shift = torch.tensor([size[1] - 50, size[0] - 40]) / 2
        torch.testing.assert_close(result[1].data, expected[1].data + shift, atol=1e-3, rtol=0)


def test_a_size_does_not_go_with_expand():
    with pytest.raises(ValueError, match="size must be None when expand"):
        T.RandomRotation(10, expand=True, size=8)
