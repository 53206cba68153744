import numpy as np
import PIL.Image
import pytest
import torch

from pixmill import Boxes, KeyPoints, Mask
from pixmill import functional as F
from pixmill import transforms as T
from support import noise
from support.programs import assert_programs_equal_eager_steps

HEIGHT, WIDTH = 61, 83
CALLS = {
    "grid": lambda x, **how: F.grid_distortion(x, [1, 2.2, 0.7], [1.3, 0.6], **how),
    "camera": lambda x, **how: F.optical_distortion(x, -0.4, **how),
    "fisheye": lambda x, **how: F.optical_distortion(x, 0.5, "fisheye", **how),
}


def places(name):
    """x and y in the source, from the definitions in the docstrings."""
    y, x = np.mgrid[:HEIGHT, :WIDTH].astype(float)
    if name == "grid":
        return (
            np.interp(x / (WIDTH - 1), [0, 1 / 3, 2 / 3, 1], [0, 1, 3.2, 3.9]) / 3.9 * (WIDTH - 1),
            np.interp(y / (HEIGHT - 1), [0, 0.5, 1], [0, 1.3, 1.9]) / 1.9 * (HEIGHT - 1),
        )
    x, y = x - (WIDTH - 1) / 2, y - (HEIGHT - 1) / 2
    r = np.hypot(x / WIDTH, y / HEIGHT) if name == "camera" else np.hypot(x, y) / np.hypot(WIDTH / 2, HEIGHT / 2)
    gain = 1 - 0.4 * (r**2 + r**4) if name == "camera" else 1 + 0.5 * r**2
    return x * gain + (WIDTH - 1) / 2, y * gain + (HEIGHT - 1) / 2


@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])
@pytest.mark.parametrize("name", CALLS)
def test_pixels_follow_the_definition(name, interpolation):
    image = noise(3, HEIGHT, WIDTH)
    grid = torch.from_numpy((np.stack(places(name), -1) + 0.5) / [WIDTH / 2, HEIGHT / 2] - 1)[None]
    padding = "border" if name == "grid" else "zeros"
    expected = torch.nn.functional.grid_sample(image[None].double(), grid, interpolation, padding, False)[0]
    result = CALLS[name](image, interpolation=interpolation)
    assert (result - expected.clamp(0, 255)).abs().max() < 0.51
    array = image.permute(1, 2, 0).contiguous().numpy()
    for given in array, PIL.Image.fromarray(array):
        assert np.array_equal(CALLS[name](given, interpolation=interpolation), result.permute(1, 2, 0))


@pytest.mark.parametrize("name", CALLS)
def test_annotations_follow_the_pixels(name):
    x, y = places(name)
    pixels = np.array([[20, 15], [41, 30], [65, 44]])
    shown = np.stack((x, y), -1)[pixels[:, 1], pixels[:, 0]] + 0.5
    np.testing.assert_allclose(CALLS[name](KeyPoints(shown, (HEIGHT, WIDTH))).data, pixels + 0.5, atol=0.01)

    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    mask[12:47, 17:68] = 7
    moved = CALLS[name](Mask(mask)).data
    assert set(np.unique(moved)) == {0, 7}
    rows, columns = np.nonzero(moved)
    box = CALLS[name](Boxes(np.array([[17.0, 12, 68, 47]]), "XYXY", (HEIGHT, WIDTH))).data[0]
    np.testing.assert_allclose(box, [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], atol=1)


@pytest.mark.parametrize("step", [T.RandomGridDistortion(3, p=0.8), T.RandomOpticalDistortion(0.5, p=0.8, fill=9)])
def test_programs_equal_eager_steps(step):
    boxes = Boxes(np.array([[3.0, 4, 15, 12]]), "XYXY", (20, 26))
    inputs = [noise(3, 20, 26), (noise(3, 20, 26), Mask(noise(20, 26)), boxes), noise(3, 17, 31)]
    assert_programs_equal_eager_steps(T.Compose([step, T.RandomCrop(9)]), inputs, range(4))


def test_an_empty_image_stays_empty():
    for call in CALLS.values():
        assert call(torch.zeros(3, 0, 4)).shape == (3, 0, 4)


@pytest.mark.parametrize("steps", [[], [0, 0], [1, -1], 3, [float("nan")]])
def test_bad_steps_are_named(steps):
    with pytest.raises((TypeError, ValueError), match="y_steps must"):
        F.grid_distortion(noise(3, 4, 4), [1], steps)
