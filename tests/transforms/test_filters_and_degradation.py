import json

import pytest
import torch
from torchvision import transforms as v1

from pixmill import transforms as T
from support import assert_same, assert_same_as_torchvision, noise, seeded, step_by_step

MAKERS = {
    "blur": (lambda T: T.GaussianBlur((5, 9)), 1),
    "fixed blur": (lambda T: T.GaussianBlur(3, 0.7), 1),
    "sharpness": (lambda T: T.RandomAdjustSharpness(1.8, p=0.7), 0),
    "erasing": (lambda T: T.RandomErasing(), 0),
    "erasing a colour": (lambda T: T.RandomErasing(1.0, value=(0.1, 2, 200)), 0),
    "erasing with noise": (lambda T: T.RandomErasing(0.9, value="random"), 0),
    "erasing that seldom fits": (lambda T: T.RandomErasing(1.0, (0.8, 1.0), (0.2, 5), "random"), 0),
    "erasing nothing": (lambda T: T.RandomErasing(1.0, (0, 0.001), value="random"), 0),
    "noise": (lambda T: T.GaussianNoise(0.05, 0.2), 0),
}


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32])
def test_same_draws_and_pixels_as_torchvision(name, dtype):
    make, levels = MAKERS[name]
    tolerance = levels if dtype is torch.uint8 else 2e-6
    for seed in range(6):
        assert_same_as_torchvision(make, noise(*[2][: seed % 2], 3, 21, 34, dtype=dtype), seed, tolerance)


@pytest.mark.parametrize("quality", [30, (5, 95)])
def test_jpeg_draws_as_torchvision(quality):
    assert_same_as_torchvision(lambda T: T.JPEG(quality), noise(3, 21, 34))


@pytest.mark.parametrize("name", MAKERS)
def test_a_generator_is_used_and_a_record_replays(name):
    transform, image = MAKERS[name][0](T), noise(3, 21, 34)
    (expected, record), _ = seeded(3, transform.record, image)
    state = torch.get_rng_state()
    assert_same(transform(image, generator=torch.Generator().manual_seed(3)), expected)
    assert_same(transform.replay(json.loads(json.dumps(record)), image), expected)
    assert torch.equal(torch.get_rng_state(), state)


def test_a_pipeline_equals_its_steps():
    steps = [T.GaussianBlur(5), T.GaussianNoise(), T.JPEG(80), T.RandomAdjustSharpness(2), T.RandomCrop(16)]
    steps += [T.ToDtype(torch.float32, scale=True), T.Normalize([0.5], [0.2]), T.RandomErasing(0.8, value="random")]
    image = noise(2, 3, 30, 40)
    for seed in range(5):
        assert_same(seeded(seed, T.Compose(steps), image)[0], seeded(seed, step_by_step(steps), image)[0])


@pytest.mark.parametrize("arguments", [((0.1, 0.3), (0.5, 2)), ((0.1, 0.3), (0.5, 2), [1.0]), ((1, 1), (1, 1))])
def test_static_get_params(arguments):
    image = noise(3, 20, 20)
    ours, theirs = (seeded(1, module.RandomErasing.get_params, image, *arguments)[0] for module in (T, v1))
    assert ours[:4] == theirs[:4]
    assert torch.equal(ours[4], theirs[4])
    assert seeded(1, T.GaussianBlur.get_params, 1, 2)[0] == seeded(1, v1.GaussianBlur.get_params, 1, 2)[0]


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32, torch.float64])
@pytest.mark.parametrize("batch", [(), (2, 3)])
def test_linear_transformation_matches_torchvision(dtype, batch):
    matrix, mean = torch.randn(60, 60) / 60, torch.rand(60)
    image = noise(*batch, 3, 4, 5, dtype=dtype)
    assert_same_as_torchvision(lambda T: T.LinearTransformation(matrix, mean), image, pil=False)


@pytest.mark.parametrize(
    ("image", "matrix"),
    [(torch.bool, torch.float32), (torch.uint8, torch.bool), (torch.uint16, torch.int64), (torch.uint8, torch.cfloat)],
)
def test_linear_transformation_names_dtypes_that_have_no_product(image, matrix):
    step = T.LinearTransformation(torch.ones(2, 2, dtype=matrix), torch.ones(2, dtype=matrix))
    with pytest.raises(TypeError, match=f"an image of {image} by a transformation_matrix of {matrix}"):
        step(torch.ones(1, 1, 2, dtype=image))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: T.GaussianBlur(4), ValueError, "odd"),
        (lambda: T.GaussianBlur(3, (2, 1)), ValueError, "sigma"),
        (lambda: T.RandomAdjustSharpness(-1), ValueError, "sharpness_factor"),
        (lambda: T.RandomErasing(value="noise"), ValueError, "value"),
        (lambda: T.RandomErasing(value={}), TypeError, "value"),
        (lambda: T.RandomErasing(scale=(0, 2)), ValueError, "scale"),
        (lambda: T.RandomErasing(ratio=(2, 1)), ValueError, "ratio"),
        (lambda: T.RandomErasing(1, value=(1, 2))(noise(3, 9, 9)), ValueError, "3 channels"),
        (lambda: T.GaussianNoise(sigma=-1), ValueError, "sigma"),
        (lambda: T.JPEG(True), TypeError, "quality"),
        (lambda: T.JPEG((9, 5)), ValueError, "quality"),
        (lambda: T.LinearTransformation(torch.ones(2, 3), torch.ones(2)), ValueError, "square"),
        (lambda: T.LinearTransformation(torch.eye(2), torch.ones(3)), ValueError, "mean_vector"),
        (lambda: T.LinearTransformation(torch.eye(2), torch.ones(2))(noise(1, 2, 2)), ValueError, "2 samples"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()
