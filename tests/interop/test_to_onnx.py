"""Exported pipelines in onnxruntime, and read back."""

import functools
import random

import numpy as np
import onnx
import PIL.Image
import pytest
import timm.data
import torch
import torchvision
from torchvision.transforms import v2

import pixmill
from pixmill import Spec
from pixmill import functional as F
from pixmill import transforms as T
from pixmill.engine import foreign
from support import noise
from support.onnx_models import runtime
from support.rare_draws import RARELY_RANDOM

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
LEVEL = 1.001 / 255 / min(STD)
SIZES = (21, 34), (34, 21), (16, 16), (9, 50), (45, 12), (61, 83)
TO_FLOAT = T.ToDtype(torch.float32, scale=True)


def evaluation(T, interpolation="bilinear"):
    resize = T.Resize(18, v2.InterpolationMode(interpolation))
    return T.Compose(
        [resize, T.CenterCrop(15), T.ToImage(), T.ToDtype(torch.float32, scale=True), T.Normalize(MEAN, STD)]
    )


class Kernel(pixmill.Operator):
    preprocess_data = pixmill.get_HWC_from_layout_pipeline

    def __init__(self, function):
        super().__init__()
        self.function = function

    def _kernel(self, data):
        height, width, _, image = data
        return self.function(image, height, width)


def trimmed(image, height, width, border=5):
    return F.slice(image, (border, border), (max(width - 2 * border, 0), max(height - 2 * border, 0)))


def squared(image, height, width):
    side = max(height, width)
    left, top = (side - width) // 2, (side - height) // 2
    return F.pad(image, [left, top, side - width - left, side - height - top], padding_mode="edge")


@pixmill.adjust_input
def top_rows(image, rows):
    return F.slice(image, [0], [min(rows, F.get_size(image)[0])], axis_names="H")


@pixmill.pointwise
def halved(value):
    return value // 2


# Each with its tolerance, in the result's own units.
STEPS = {
    "eval": (evaluation(T), LEVEL),
    "eval, bicubic": (evaluation(T, "bicubic"), 2 * LEVEL),
    "eval of torchvision": (evaluation(v2), LEVEL),
    "identity": (T.Identity(), 0),
    "max_size": (T.Resize(20, max_size=30), 1),
    "longest side": (T.Resize(None, max_size=25), 1),
    "not antialiased": (T.Resize((13, 40), antialias=False), 1),
    "bicubic floats": (T.Compose([TO_FLOAT, T.Resize((13, 40), "bicubic", antialias=False)]), 1e-4),
    "nearest": (T.Resize((14, 126), "nearest"), 0),
    "nearest-exact": (T.Resize(70, "nearest-exact"), 0),
    "lanczos": (T.Resize(14, "lanczos"), 2),
    "hamming": (T.Compose([TO_FLOAT, T.Resize((13, 40), "hamming")]), 1e-4),
    "through PIL": (T.Compose([T.ToPILImage(), T.Resize(12, "nearest"), T.Pad(1), T.ToTensor()]), 0),
    "to grey PIL": (T.Compose([T.ToPILImage(), T.Grayscale()]), 1),
    "box": (T.Compose([TO_FLOAT, T.Resize((14, 24), "box")]), 1e-4),
    "crop": (T.CenterCrop((16, 31)), 0),
    "pad": (T.Pad([1, 2, -3, 4], fill=(1, 2, 3)), 0),
    **{f"pad, {mode}": (T.Pad([11, 2, -3, 14], padding_mode=mode), 0) for mode in ("edge", "reflect", "symmetric")},
    "flips": (
        T.Compose([T.RandomHorizontalFlip(1), T.RandomVerticalFlip(0), T.RandomApply([T.RandomVerticalFlip(1)], 1)]),
        0,
    ),
    "letterbox": (T.Letterbox((24, 32), fill=114), 1),
    "grey and back": (T.Compose([T.Grayscale(), T.Compose([T.RGB(), T.ToTensor()])]), 1.001 / 255),
    "dtypes": (
        T.Compose(
            [T.ToDtype(torch.int16, True), T.Pad(1), T.ToDtype(torch.float64, True), T.ToDtype(torch.uint8, True)]
        ),
        0,
    ),
    "half": (T.Compose([T.ToDtype(torch.float16, True), T.Normalize(MEAN, STD), T.CenterCrop(20)]), 0),
    "blocks": (
        T.Compose(
            [T.CenterCrop(12), T.SpaceToDepth(2, "CRD"), T.DepthToSpace(2), T.SpaceToDepth(3), T.DepthToSpace(3, "CRD")]
        ),
        0,
    ),
    "posterize": (T.Compose([T.RandomInvert(1), T.RandomPosterize(3, 1)]), 0),
    "tones": (T.Compose([T.RandomInvert(1), T.RandomSolarize(99, 1), T.RandomPosterize(5, 1)]), 0),
    "autocontrast": (T.Compose([Kernel(lambda x, *_: F.adjust_brightness(x, 0.6)), T.RandomAutocontrast(1)]), 1),
    "equalize": (T.Compose([Kernel(lambda x, *_: F.adjust_gamma(x, 2)), T.RandomEqualize(1)]), 0),
    "contrast": (Kernel(lambda x, *_: F.adjust_contrast(x, 1.4)), 1),
    "saturation": (Kernel(lambda x, *_: F.adjust_saturation(x, 0.4)), 1),
    "hue": (functools.partial(F.adjust_hue, hue_factor=-0.3), 1),
    "hue of floats": (T.Compose([TO_FLOAT, functools.partial(F.adjust_hue, hue_factor=0.5)]), 1e-5),
    "a class in a kernel": (Kernel(lambda x, *_: T.CenterCrop(9)(x)), 0),
    "pointwise": (halved, 0),
    "blur": (T.GaussianBlur((3, 5), 1.2), 1),
    "sharpness": (T.RandomAdjustSharpness(1.8, 1), 1),
    "ten crops": (T.TenCrop(8), 0),
    "views": (T.MultiView([T.CenterCrop(8), T.Pad(1)]), 0),
    "linear": (
        T.Compose([T.CenterCrop(2), TO_FLOAT, T.LinearTransformation(torch.eye(12).flip(0), torch.ones(12))]),
        0,
    ),
    "trimmed": (Kernel(trimmed), 0),
    "squared": (Kernel(squared), 0),
    "shrunk if large": (Kernel(lambda x, h, w: F.resize(x, [h // 2, round(w * 0.4)]) if h > 30 else x), 1),
    "function": (functools.partial(top_rows, rows=20), 0),
}
BEYOND_FROM_ONNX = {
    "tones",
    "autocontrast",
    "equalize",
    "contrast",
    "hue",
    "hue of floats",
    "blur",
    "sharpness",
    "linear",
    "lanczos",
    "hamming",
    "box",
}


def assert_close(actual, expected, tolerance):
    expected = expected if isinstance(expected, (tuple, list)) else [expected]
    for result, wanted in zip(actual, map(np.asarray, expected), strict=True):
        assert (result.dtype, result.shape) == (wanted.dtype, wanted.shape)
        np.testing.assert_allclose(result.astype(np.float64), wanted, 0, tolerance)


def exported(pipeline, spec):
    model = pixmill.to_onnx(pipeline, spec)
    onnx.checker.check_model(model, full_check=True)
    return model


@pytest.mark.parametrize("name", STEPS)
def test_one_model_serves_every_size_and_a_fixed_one_reads_back(name):
    step, tolerance = STEPS[name]
    serve, ours = runtime(exported(step, Spec((None, None, 3), np.uint8, "HWC"))), pixmill.accelerate(step)
    for size in SIZES:
        image = noise(*size, 3).numpy()
        assert_close(serve(image), ours(image), tolerance)
    model = exported(step, Spec(image.shape, np.uint8, "HWC"))
    assert_close(runtime(model)(image), ours(image), tolerance)
    if name not in BEYOND_FROM_ONNX:
        results = pixmill.from_onnx(model)(image)
        assert_close(results if isinstance(results, tuple) else [results], ours(image), tolerance)


@pytest.mark.parametrize(
    ("shape", "layout"),
    [
        ((3, 20, 30), "CHW"),
        ((2, 3, 20, 30), "NCHW"),
        ((2, 20, 30, 3), "NHWC"),
        ((20, 30), "HW"),
        ((2, 4, 1, 20, 30), "NTCHW"),
        ((30, 3, 20), "WCH"),
    ],
)
def test_layouts_with_a_free_batch(shape, layout):
    pipeline, image = (
        T.Compose([T.Resize(12, "bicubic"), T.Pad([1, 2]), T.Normalize(MEAN, STD)]),
        noise(*shape, dtype=torch.float32),
    )
    free = [length if letter == "C" else None for length, letter in zip(shape, layout, strict=True)]
    serve = runtime(exported(pipeline, Spec(free, torch.float32, layout)))
    assert_close(serve(image.numpy()), pipeline(image, layout=layout), 1e-4)


def test_free_sizes_round_as_torchvisions():
    pipeline, pick = (
        v2.Compose([v2.Resize(23, v2.InterpolationMode.NEAREST, max_size=41), v2.CenterCrop((20, 27))]),
        random.Random(0),
    )
    serve = runtime(
        exported(
            v2.Compose([*pipeline.transforms[:1], T.MultiView([T.Identity(), pipeline.transforms[1]])]),
            Spec((1, None, None), torch.uint8, "CHW"),
        )
    )
    for _ in range(300):
        image = noise(1, pick.randint(5, 150), pick.randint(5, 150))
        assert_close(serve(image.numpy()), [pipeline.transforms[0](image), pipeline(image)], 0)


@pytest.mark.parametrize(
    "make",
    [
        lambda: torchvision.models.ResNet50_Weights.IMAGENET1K_V2.transforms(crop_size=15, resize_size=18),
        lambda: v2.Compose([v2.PILToTensor(), v2.Resize(9), v2.ConvertImageDtype(), v2.Normalize(MEAN, STD)]),
        *(functools.partial(timm.data.create_transform, 16, crop_mode=mode) for mode in ("center", "squash", "border")),
    ],
)
def test_pipelines_that_were_written_for_pil_images(make):
    serve = runtime(exported(make(), Spec((None, None, 3), torch.uint8, "HWC")))
    for size in SIZES:
        image = noise(*size, 3).numpy()
        assert_close(serve(image), pixmill.accelerate(make())(PIL.Image.fromarray(image)), LEVEL)


def test_ties_in_both_passes_of_a_resize_stay_within_a_level():
    """Weights of 1/12 and 5/12 make halves, which the kernel's fixed point rounds down and floats round up."""
    step, image = T.Resize((256, 400)), noise(3, 320, 500)
    assert_close(runtime(exported(step, Spec(image.shape, torch.uint8, "CHW")))(image.numpy()), step(image), 1)


@pytest.mark.parametrize("name", ["box", "hamming"])
def test_pillows_filters_on_levels_of_a_fixed_size(name):
    step, image = T.Resize((9, 40), name), noise(3, 31, 24)
    assert_close(runtime(exported(step, Spec(image.shape, torch.uint8, "CHW")))(image.numpy()), step(image), 1)


CORNERS = [[0, 0], [13, 0], [13, 9], [0, 9]]
WARPS = [
    functools.partial(F.rotate, angle=90, expand=True),
    functools.partial(F.rotate, angle=45, expand=True, fill=(9, 99, 199)),
    functools.partial(F.affine, angle=0, translate=[1, 0], scale=0.5, shear=0, padding_mode="reflect"),
    functools.partial(F.affine, angle=20, translate=[1, 2], scale=0.4, shear=5, padding_mode="symmetric"),
    functools.partial(F.perspective, startpoints=CORNERS, endpoints=[[1, 2], [11, 0], [9, 9], [2, 7]], fill=50),
    functools.partial(F.elastic, displacement=noise(1, 9, 13, 2, dtype=torch.float32) - 0.5, padding_mode="edge"),
]


@pytest.mark.parametrize(("interpolation", "tolerance"), [("nearest", 0), ("bilinear", 1)])
def test_warps_after_a_step_that_fixes_the_size(interpolation, tolerance):
    warps = [functools.partial(warp, interpolation=interpolation) for warp in WARPS]
    pipeline, batch = T.Compose([T.CenterCrop((9, 13)), T.MultiView(warps)]), noise(2, 3, 11, 20)
    spec = Spec((None, 3, None, None), torch.uint8, "NCHW")
    assert_close(runtime(exported(pipeline, spec))(batch.numpy()), pipeline(batch), tolerance)
    with pytest.raises(pixmill.InvalidArgument, match=r"affine.*fixed size"):
        pixmill.to_onnx(warps[3], spec)


def test_a_lowered_step_is_exported(monkeypatch):
    monkeypatch.setattr(foreign, "_REGISTERED", {})

    @pixmill.register_lowering("torchvision", torch.nn.ReLU6)
    def relu6(op, graph):
        graph.set_outputs([graph.add("hflip", graph.add("Clip", graph.add("Sub", 9, graph.input(0)), 0, 6))])

    image = noise(3, 5, 7, dtype=torch.float32) * 12
    for shape in image.shape, (3, None, None):
        serve = runtime(exported(torch.nn.ReLU6(), Spec(shape, torch.float32, "CHW")))
        assert_close(serve(image.numpy()), (9 - image).clamp(0, 6).flip(-1), 0)


def test_the_ports_say_what_is_free():
    graph = pixmill.to_onnx(T.Pad([0, 1]), Spec((None, 3, None, None), torch.uint8, "NCHW")).graph
    shapes = [
        [dim.dim_param or dim.dim_value for dim in port.type.tensor_type.shape.dim]
        for port in (*graph.input, *graph.output)
    ]
    assert shapes == [["batch", 3, "height", "width"], ["batch", 3, "output_height", "width"]]


def darken(image):
    return image


class Mine(T.Transform):
    def transform(self, inpt, params):
        return inpt


REFUSED = {
    "RandomHorizontalFlip to ONNX: it is random": T.RandomHorizontalFlip(),
    "RandomCrop to ONNX: it is random": T.RandomCrop(4),
    "RandomResizedCrop to ONNX: it is random": v2.RandomResizedCrop(4),
    "ColorJitter to ONNX: it is random": T.ColorJitter(0.2),
    "ElasticTransform to ONNX: it is random": T.ElasticTransform(),
    "GaussianNoise to ONNX: it is random": T.GaussianNoise(),
    "RandomChoice to ONNX: it is random": T.RandomChoice([T.Pad(1), T.Pad(2)]),
    "RandomApply to ONNX: it is random": T.RandomApply([T.Pad(1)]),
    "Kernel to ONNX: it is random": Kernel(lambda x, *_: F.pad(x, random.randint(1, 2))),
    "darken to ONNX: it is opaque": darken,
    "Lambda to ONNX: it is opaque": T.Lambda(darken),
    "Mine to ONNX: it is opaque": Mine(),
    "Kernel to ONNX: it is opaque": Kernel(lambda x, *_: np.asarray(x)),
    "ToPILImage to ONNX": T.ToPILImage("HSV"),
    "a slice that pads the channels": Kernel(lambda x, *_: F.slice(x, 1, 4, None, "C", "pad")),
}


@pytest.mark.parametrize("name", RARELY_RANDOM)
def test_a_draw_from_a_generator_of_the_users_own_is_refused(name):
    with pytest.raises(pixmill.InvalidArgument, match="it is random"):
        pixmill.to_onnx(RARELY_RANDOM[name], Spec((3, 8, 8), torch.uint8, "CHW"))


@pytest.mark.parametrize("words", REFUSED)
@pytest.mark.parametrize("side", [None, 8])
def test_a_random_or_opaque_step_is_refused_by_name(words, side):
    states = torch.get_rng_state(), random.getstate()
    with pytest.raises(pixmill.InvalidArgument, match=words):
        pixmill.to_onnx(T.Compose([T.Pad(1), T.Compose([REFUSED[words]])]), Spec((3, side, side), torch.uint8, "CHW"))
    assert torch.equal(torch.get_rng_state(), states[0])
    assert random.getstate() == states[1]


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x, height, width: F.pad(x, int(height * 0.1)), "free size as a Python number"),
        (lambda x, height, width: F.invert(x) if height > width else x, "different things"),
        (lambda x, *_: F.rotate(x, 10), "fixed size"),
    ],
)
def test_what_needs_a_fixed_size_says_so(function, words):
    with pytest.raises(pixmill.InvalidArgument, match=f"Kernel.*{words}"):
        pixmill.to_onnx(Kernel(function), Spec((3, None, None), torch.uint8, "CHW"))
    exported(Kernel(function), Spec((3, 30, 20), torch.uint8, "CHW"))


def test_wrong_specs():
    with pytest.raises(TypeError, match="spec must be"):
        pixmill.to_onnx(T.Pad(1), (3, 8, 8))
    with pytest.raises(pixmill.InvalidArgument, match="how many channels"):
        pixmill.to_onnx(T.Pad(1), Spec((None, 8, 8), torch.uint8, "CHW"))
    with pytest.raises(TypeError, match="needs a float image"):
        pixmill.to_onnx(T.Normalize(MEAN, STD), Spec((3, None, None), torch.uint8, "CHW"))
