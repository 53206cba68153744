"""Users' kernels for their own TVTensor classes."""

import pytest
import torch
from torchvision import tv_tensors

from pixmill import functional as F
from pixmill import transforms as T
from pixmill.engine.user_kernels import KERNELS
from support import assert_same, noise


class Point(tv_tensors.TVTensor):
    pass


class Normals(tv_tensors.Image):
    pass


@pytest.fixture(autouse=True)
def no_kernels_left():
    yield
    KERNELS.clear()


def point(x, y):
    return torch.tensor([x, y]).as_subclass(Point)


def test_a_function_calls_the_kernel_with_torchvisions_keywords():
    F.register_kernel(F.rotate, Point)(lambda inpt, **arguments: arguments)
    nearest = F.InterpolationMode.NEAREST
    assert F.rotate(point(1, 2), 30) == dict(angle=30, interpolation=nearest, expand=False, center=None, fill=None)  # noqa: C408
    assert F.rotate_image(point(1, 2), 30, padding_mode="edge")["padding_mode"] == "edge"
    with pytest.raises(TypeError, match="got Point"):
        F.hflip(point(1, 2))


def test_a_transform_uses_the_kernels_that_there_are_and_passes_the_rest():
    @F.register_kernel("crop", Point)
    def moved(inpt, top, left, height, width):
        return point(inpt[0] - left, inpt[1] - top)

    image, pipeline = noise(3, 20, 26), T.Compose([T.RandomCrop(19), T.RandomInvert(1.0), T.Pad(0)])
    result, place = pipeline(image, point(12, 10))
    assert type(place) is Point
    assert_same(255 - result[:, place[1], place[0]], image[:, 10, 12])


def test_a_subclass_of_image_uses_its_kernel_and_else_the_images():
    F.register_kernel("hflip", Normals)(lambda inpt: Normals(-inpt.flip(-1)))
    normals = Normals(noise(3, 8, 9, dtype=torch.float32))
    result = T.Compose([T.CenterCrop((8, 5)), T.RandomHorizontalFlip(1.0)])(normals)
    assert_same(result, -normals[..., 2:7].flip(-1))


@pytest.mark.parametrize(
    ("functional", "kind", "message"),
    [
        ("swirl", Point, "functional must be"),
        (abs, Point, "functional must be"),
        ("crop", tv_tensors.Image, "your own subclass"),
        ("crop", torch.Tensor, "your own subclass"),
        ("horizontal_flip", Point, "already has a kernel"),
    ],
)
def test_bad_registrations(functional, kind, message):
    F.register_kernel("hflip", Point)(abs)
    with pytest.raises(ValueError, match=message):
        F.register_kernel(functional, kind)
