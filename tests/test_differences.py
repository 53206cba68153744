"""The first three and the last two tables of docs/differences.md: torchvision differs, and what pixmill gives."""

import io
import warnings

import numpy as np
import PIL.Image
import pytest
import torch
from torchvision import transforms as v1
from torchvision import tv_tensors
from torchvision.transforms import v2

import pixmill
from pixmill import transforms as T
from pixmill.core.errors import NoTorchForm
from support import as_chw, noise, pil_image, to_array, to_pil

IMAGE, FLOATS, BIG = noise(3, 6, 8), noise(3, 6, 8, dtype=torch.float32), 2**24 + 1
RAMP = (torch.arange(640) % 256).to(torch.uint8).reshape(1, 1, 640)
NEAREST_RAMP = v2.Resize((1, 480), v2.InterpolationMode.NEAREST_EXACT)(RAMP).flatten().tolist()


def row(*values, dtype=torch.uint8):
    return torch.tensor([[values]], dtype=dtype)


def flat(image):
    return as_chw(image).flatten().tolist()


def distance(image, other):
    return (as_chw(image).int() - other.int()).abs().max().item()


def warnings_of(function, *inputs):
    with warnings.catch_warnings(record=True, action="always") as caught:
        function(*inputs)
    return len(caught)


def as_png(image):
    image.save(file := io.BytesIO(), "png")
    return PIL.Image.open(file)


def input_after(T, *steps):
    image = torch.ones(1, 2, 2)
    T.Compose(steps)(image)
    return flat(image)


def channels_last(image):
    return image.movedim(-3, -1).contiguous().movedim(-1, -3)


def under_global_hook(pipeline):
    seen = []
    with torch.nn.modules.module.register_module_forward_hook(lambda step, *_: seen.append(type(step).__name__)):
        pipeline(IMAGE)
    return seen


CONTAINERS = {
    "array": (lambda T: T.Pad(1)(to_array(IMAGE)).shape, (8, 10, 3)),
    "two axes": (lambda T: T.Pad(1)(IMAGE[0]).shape, (8, 10)),
    "PIL rounding": (lambda T: flat(T.Resize(30)(pil_image("L", 99, 99))), flat(v2.Resize(30)(noise(1, 99, 99)))),
    "gradient": (lambda T: T.RandomEqualize(1)(FLOATS.clone().requires_grad_()), NoTorchForm),
    "script": (lambda T: torch.jit.script(T.Resize(2)), RuntimeError),
    "no image": (lambda T: T.Resize(2)("photo.jpg"), TypeError),
    "labels first": (lambda T: T.RandomHorizontalFlip(1)(torch.tensor([1, 2]), IMAGE)[0].tolist(), [1, 2]),
    "mask as an array": (lambda T: T.Pad(1)(IMAGE, np.zeros((6, 8))), ValueError),
    "second array": (lambda T: type(T.ToImage()(to_array(IMAGE), np.zeros((2, 2)))[1]), np.ndarray),
    "mask as a tensor": (lambda T: T.Pad(1)(IMAGE, torch.zeros(6, 8)), ValueError),
    "every crop": (lambda T: T.Compose([T.FiveCrop(2), T.ToDtype(torch.float32)])(IMAGE)[4].dtype, torch.float32),
    "strides from PIL": (lambda T: T.ToImage()(to_pil(IMAGE)).is_contiguous(), True),
    "strides of one image": (lambda T: T.Resize(4)(channels_last(IMAGE)).is_contiguous(), True),
    "strides of a batch": (lambda T: T.RandomRotation(9)(channels_last(noise(2, 3, 6, 8))).stride(1), 1),
    "PIL key": (lambda T: T.Pad(1, {PIL.Image.Image: 5})(as_png(PIL.Image.new("L", (1, 1)))).getpixel((0, 0)), 5),
    "grey video": (lambda T: T.Grayscale()(tv_tensors.Video(IMAGE[None])).shape, (1, 1, 6, 8)),
    "video to RGB": (lambda T: T.RGB()(tv_tensors.Video(IMAGE[None, :1])).shape, (1, 3, 6, 8)),
    "global hook": (lambda T: under_global_hook(T.Compose([T.Pad(1)])), ["Compose"]),
}
GEOMETRY = {
    "box filter": (lambda T: flat(T.Resize((1, 1), "box")(row(10, 20))), [15]),
    "one column": (lambda T: flat(T.Resize((2, 1))(row(0, 0.5, 1, dtype=torch.float32).mT)), [0.1875, 0.8125]),
    "wide label resized": (lambda T: flat(T.Resize(1)(tv_tensors.Mask(torch.full((2, 2), BIG)))), [BIG]),
    "wide pixel resized": (lambda T: flat(T.Resize(1)(torch.full((1, 2, 2), BIG))), [BIG]),
    "wide pixel padded": (lambda T: flat(T.Pad([1, 0], 0, "edge")(torch.full((1, 1, 1), BIG))), [BIG] * 3),
    "overshoot": (lambda T: flat(T.Resize((1, 9), "bicubic")(row(0, 0, 127, 127, dtype=torch.int8)))[6], 127),
    "uint16 rounds": (lambda T: flat(T.Resize((1, 4))(row(0, 3, dtype=torch.uint16))), [0, 1, 2, 3]),
    "crop above the image": (lambda T: T.functional.crop(IMAGE, -5, -5, 2, 2).shape, (3, 2, 2)),
    "fraction": (lambda T: T.functional.crop(to_pil(IMAGE), 0.5, 0, 2, 2), ValueError),
    "empty crop": (lambda T: T.functional.crop(IMAGE, 0, 0, 0, 0), ValueError),
    "empty after padding": (lambda T: T.Pad(-3)(IMAGE), ValueError),
    "thin random crop": (lambda T: T.RandomResizedCrop(3, ratio=(20, 30))(IMAGE).shape, (3, 3, 3)),
    "wide reflection": (lambda T: flat(T.Pad([2, 0], 0, "reflect")(row(1, 2))), [1, 2, 1, 2, 1, 2]),
    "cut and reflect": (lambda T: flat(T.Pad([-2, 0, 2, 0], 0, "reflect")(to_pil(row(1, 2, 3, 4)))), [3, 4, 3, 2]),
    "thin resize": (lambda T: T.Resize(4, max_size=8)(noise(1, 1, 99)).shape, (1, 1, 8)),
    "nearest tie": (lambda T: flat(T.Resize((1, 480), "nearest")(to_pil(RAMP))), NEAREST_RAMP),
    "fill too large": (lambda T: T.Pad(1, 256)(to_pil(IMAGE)), ValueError),
    "warp's fill too small": (lambda T: T.RandomRotation((9, 9), fill=-1)(IMAGE).shape, ValueError),
    "unused fill": (lambda T: T.Pad(1, (1, 2, 3), "edge")(IMAGE).shape, (3, 8, 10)),
}
VALUES = {
    "16-bit PIL": (lambda T: flat(T.ToTensor()(PIL.Image.new("I;16", (1, 1), 40000))), [40000]),
    "too bright for PIL": (lambda T: flat(T.ToPILImage()(row(1.02, dtype=torch.float32))), [255]),
    "too bright for uint8": (lambda T: flat(T.ToDtype(torch.uint8, True)(row(1.02, dtype=torch.float32))), [255]),
    "white half": (lambda T: flat(T.ToDtype(torch.uint8, True)(row(1, dtype=torch.float16))), [255]),
    "white uint16": (lambda T: flat(T.ToDtype(torch.uint16, True)(row(1, dtype=torch.float32))), [65535]),
    "wide to half": (lambda T: flat(T.ToDtype(torch.float16, True)(row(65535, dtype=torch.uint16))), [1.0]),
    "bool to PIL": (lambda T: T.ToPILImage()(IMAGE[0] > 9).mode, "1"),
    "uint16 to PIL": (lambda T: T.ToPILImage()(row(9, dtype=torch.uint16)).mode, "I;16"),
    "mode of another dtype": (lambda T: T.ToPILImage("RGB")(IMAGE.int()), TypeError),
    "complex": (lambda T: T.ToDtype(torch.complex64)(IMAGE), TypeError),
    "mean for each pixel": (lambda T: T.functional.normalize(FLOATS, FLOATS, [1.0]), ValueError),
    "NaN mean": (lambda T: T.Normalize([float("nan")], [1.0])(FLOATS), ValueError),
    "in place after a crop": (lambda T: input_after(T, T.CenterCrop(1), T.Normalize([1], [1], True)), [1.0] * 4),
}
SHEARED = v2.functional.affine(IMAGE, 0, [0, 0], 1, [20, 0], v2.InterpolationMode.BILINEAR)
ARGUMENTS = {
    "warp of a PIL image": (
        lambda T: distance(T.functional.affine(to_pil(IMAGE), 0, [0, 0], 1, [20, 0], 2), SHEARED) <= 1,
        True,
    ),
    "highest first": (lambda T: T.RandomResizedCrop(3, scale=(1, 0.5)), ValueError),
    "layout": (lambda T: T.Pad(1, layout="HWC")(IMAGE).shape, (5, 8, 8)),
    "class of an error": (lambda T: T.Pad("abc"), TypeError),
    "dimensions of a mask": (lambda T: T.functional.get_dimensions(tv_tensors.Mask(IMAGE[0])), [1, 6, 8]),
    "a mask's fill in a list": (lambda T: flat(T.functional.pad(tv_tensors.Mask(IMAGE[0]), 1, [7]))[0], 7),
    "ToTensor warns": (lambda T: warnings_of(T.ToTensor), 0),
    "erasing warns": (lambda T: warnings_of(T.RandomErasing(1), tv_tensors.Image(IMAGE), tv_tensors.Mask(IMAGE[0])), 0),
}
CASES = CONTAINERS | GEOMETRY | VALUES | ARGUMENTS
FIRST_API = {
    "bicubic": (lambda T: distance(T.Resize(12, 3)(IMAGE), v2.Resize(12, 3)(IMAGE)) <= 1, True),
    "integer alpha": (lambda T: T.ElasticTransform(5).alpha, [5.0, 5.0]),
    "one kernel size": (lambda T: T.functional.gaussian_blur(IMAGE, [3]).shape, IMAGE.shape),
    "p above 1": (lambda T: T.RandomHorizontalFlip(2), ValueError),
}


def outcome(run, library):
    try:
        return run(library)
    except Exception as error:
        return type(error)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("run", "expected"), CASES.values(), ids=CASES)
def test_difference(run, expected):
    assert outcome(run, T) == expected
    assert outcome(run, v2) != expected, "torchvision agrees now: take the row out of docs/differences.md"


@pytest.mark.parametrize(("run", "expected"), FIRST_API.values(), ids=FIRST_API)
def test_difference_in_the_first_api(run, expected):
    assert outcome(run, pixmill.v1) == expected
    assert outcome(run, v1) != expected, "torchvision agrees now: take the row out of docs/differences.md"


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_normalize_differs_in_the_last_bit_alone(dtype):
    image = noise(3, 40, 50, dtype=dtype)
    ours, theirs = (each.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])(image) for each in (T, v2))
    assert torch.equal(torch.nextafter(theirs, ours), ours)
    assert 0.2 < (ours != theirs).float().mean() < 0.5


def test_a_fill_for_each_channel_keeps_float64():
    image = torch.zeros(2, 1, 1, dtype=torch.float64)
    assert T.functional.pad(image, 1, [0.1, 0.2])[:, 0, 0].tolist() == [0.1, 0.2]


def test_an_iou_crop_refuses_rotated_boxes_whatever_it_draws():
    boxes = pixmill.Boxes([[4.0, 4, 2, 2, 30]], "CXCYWHR", (8, 8))
    with pytest.raises(ValueError, match="upright"):
        T.RandomIoUCrop(sampler_options=[1.0])(noise(3, 8, 8), boxes)


def test_coordinates_do_not_become_flags():
    boxes = pixmill.Boxes(torch.tensor([[0.0, 0, 2, 2]]), "XYXY", (8, 8))
    for marked in (boxes, pixmill.KeyPoints(torch.tensor([[1.0, 2]]), (8, 8))):
        with pytest.raises(TypeError, match="cannot be converted to dtype bool"):
            T.functional.to_dtype(marked, torch.bool)
