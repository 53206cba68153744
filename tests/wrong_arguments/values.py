"""Arguments that work, by the name of their parameter, and values that hardly any parameter takes."""

import fractions
import io
import math

import numpy as np
import PIL.Image
import torch
from torchvision import tv_tensors

import pixmill
from pixmill import functional as F
from pixmill import transforms as T
from support import noise, to_pil

SIZE = (6, 8)
CORNERS = [[0, 0], [7, 0], [7, 5], [0, 5]]


class Anything:
    def __new__(cls, value=None, *args, **kwargs):
        return value


def unchanged(value=None, *args, **kwargs):
    return value


def image(*batch, dtype=torch.uint8):
    return noise(*batch, 3, *SIZE, dtype=dtype)


def floats(*batch):
    return image(*batch, dtype=torch.float32)


def boxes():
    return pixmill.Boxes(torch.tensor([[1.0, 1, 4, 5]]), "XYXY", SIZE)


def points():
    return pixmill.KeyPoints(torch.tensor([[1.0, 2]]), SIZE)


def png():
    to_pil(image()).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def spec():
    return pixmill.Spec((3, *SIZE), torch.uint8, "CHW")


def registered():
    pixmill.register_lowering("onnx", "Registered", replace=True)(unchanged)
    return "Registered"


def new_class():
    return type("Marked", (tv_tensors.TVTensor,), {})


WRONG = [
    *(
        None,
        True,
        -1,
        0,
        3,
        300,
        10**9,
        2**31,
        -(2**63),
        10**400,
        0.5,
        -2.5,
        1e30,
        1e308,
        math.nan,
        math.inf,
        -math.inf,
    ),
    *(1j, fractions.Fraction(1, 3), "", "wrong", "a\0b", b"wrong", ..., slice(1), range(2), range(10**12)),
    *([], (), [None], ["a", "b"], [-1], [0, 0], [2, 1], [0.5, math.nan], [1e30, 1e30], [10**9] * 2, [1, 2, 3], [2] * 9),
    *([[1, 2], [3]], [[1, 2], [3, 4]], [[0, 0]] * 4, [None] * 4, [[]], {}, {"wrong": 1}, {1: 2}, {int: "a"}, {1, 2}),
    *(
        object(),
        Anything,
        unchanged,
        np.float32(math.nan),
        np.uint8(200),
        np.str_("wrong"),
        torch.complex64,
        np.dtype("O"),
    ),
    *(np.array(2), np.zeros(0), np.ones(2), np.ones((2, 2)), np.array(["a", "b"]), np.full((2, 2), None)),
    *(np.zeros((0, 4, 3), np.uint8), np.zeros((2, 2, 0), np.uint8), np.zeros((2, 2, 3), complex)),
    *(torch.tensor(2), torch.ones(2), torch.zeros(0), torch.ones(1, 4), torch.full((1, 4), math.nan)),
    *(torch.zeros(3, 0, 4), torch.zeros(0, 3, 2, 2), torch.zeros(5, 2, 2), torch.zeros(2, 2, dtype=torch.complex64)),
    *(torch.ones(1, device="meta"), torch.ones(2, device="meta"), torch.ones(3, *SIZE, device="meta")),
    *(torch.eye(4).to_sparse(), torch.ones(3, *SIZE, requires_grad=True), torch.ones(2, requires_grad=True)),
    *(PIL.Image.new("LAB", (2, 2)), PIL.Image.new("P", (2, 2)), PIL.Image.new("RGB", (0, 2))),
    *(pixmill.Mask(np.zeros(SIZE, np.uint8)), boxes(), points()),
]

_RIGHT = {
    **dict.fromkeys(("a", "b", "image", "img", "inpt", "inputs", "obj"), image),
    **dict.fromkeys(("brightness_factor", "contrast_factor", "gamma", "saturation_factor", "sharpness_factor"), 1.5),
    **dict.fromkeys(("i", "j", "left", "top", "v", "padding", "scale"), 1),
    **dict.fromkeys(("bits", "h", "height", "kernel_size", "min_size", "num_samples", "w", "width"), 3),
    **dict.fromkeys(("angle", "degrees", "max_size", "quality", "shear", "threshold", "transform_num"), 10),
    **dict.fromkeys(("anchor", "img_size", "output_size", "shape", "size", "target_size", "translate"), (2, 3)),
    **dict.fromkeys(("brightness", "contrast", "ratio", "saturation", "scale_ranges", "shears"), (0.5, 1)),
    **dict.fromkeys(("endpoints", "startpoints"), CORNERS),
    **dict.fromkeys(("function", "lambd"), lambda: unchanged),
    **dict.fromkeys(("mean", "std"), (0.5,)),
    **dict.fromkeys(("types", "types_or_checks"), lambda: torch.Tensor),
    **dict.fromkeys(("distortion_scale", "hue_factor", "sigma_max", "sigma_min"), 0.25),
    **dict.fromkeys(("block_size", "multiple", "patch_size"), 2),
    **dict.fromkeys(("x_steps", "y_steps"), (1, 2)),
    "k": 1,
    "max_pixels": 16,
    "bounding_box": lambda: tv_tensors.BoundingBoxes(boxes().data, format="XYXY", canvas_size=SIZE),
    "bounding_boxes": lambda: boxes().data,
    "canvas_size": SIZE,
    "clamping_mode": "hard",
    "data": image,
    "displacement": lambda: torch.zeros(1, *SIZE, 2),
    "dtype": torch.float32,
    "flat_inputs": lambda: [image(), boxes(), points()],
    "format": "XYXY",
    "framework": "onnx",
    "functional": "hflip",
    "hue": None,
    "key_points": points,
    "keypoints": lambda: points().data,
    "layout": "CHW",
    "mask": lambda: image()[0],
    "op": lambda: F.invert,
    "op_type": "Unheard",
    "path": "pipeline.json",
    "permutation": (2, 0, 1),
    "channels": (2, 0),
    "pic": lambda: to_pil(image()),
    "pipeline": lambda: T.Compose([T.CenterCrop(4)]),
    "source": png,
    "spec": spec,
    "tv_tensor_cls": new_class,
    "video": lambda: image(2),
    "x": lambda: noise(4, *SIZE),
}
_PARTICULAR = {
    "Boxes": {"data": lambda: boxes().data},
    "KeyPoints": {"data": lambda: points().data},
    "Record": {"stored": lambda: T.Pad(1).record(image())[1]},
    "Spec": {"shape": (3, *SIZE)},
    "ElasticTransform.get_params": {"alpha": (1, 1), "sigma": (0.2, 0.2)},
    "RandomAffine.get_params": {"degrees": (0, 9), "translate": (0.1, 0.1)},
    "RandomErasing.get_params": {"scale": (0.1, 0.3)},
    "RandomResizedCrop.get_params": {"scale": (0.1, 0.3)},
    "RandomRotation.get_params": {"degrees": (0, 9)},
    "center_crop_keypoints": {"inpt": lambda: points().data},
    "check_operator": {"max_examples": 1, "skip": ("containers", "batch", "fusion", "pickle", "type", "unchanged")},
    "check_type": {"obj": 1, "types_or_checks": (int,)},
    **{name: {"flat_inputs": (1, "a")} for name in ("has_all", "has_any")},
    "clamp_bounding_boxes": {"inpt": boxes},
    "clamp_keypoints": {"inpt": points},
    "convert_bounding_box_format": {"inpt": boxes, "new_format": "XYWH"},
    "from_onnx": {"model_or_path": lambda: pixmill.to_onnx(T.CenterCrop(4), spec())},
    "get_num_frames": {"inpt": lambda: image(2)},
    "get_size_keypoints": {"keypoints": points},
    "normalize": {"inpt": floats},
    "normalize_image": {"image": floats},
    "normalize_video": {"video": lambda: floats(2)},
    "pointwise": {"function": lambda: lambda value: value},
    "preview": {"draws": 1, "size": 16},
    "register_lowering": {"replace": True},
    "sanitize_bounding_boxes": {"bounding_boxes": boxes},
    "show": {"size": 16},
    "tile": {"size": 2},
    "to_pil_image": {"pic": image},
    "to_tensor": {"inpt": lambda: to_pil(image())},
    "uniform_temporal_subsample": {"inpt": lambda: image(2)},
    "unregister_lowering": {"op_type": registered},
}


def right_arguments(name, parameters):
    """For those that need one. A parameter that is not listed above gets an image."""
    needed = [each.name for each in parameters if each.default is each.empty and each.kind is not each.VAR_KEYWORD]
    names = [each.name for each in parameters]
    particular = {key: value for key, value in _PARTICULAR.get(name, {}).items() if key in names}
    given = {key: _RIGHT.get(key, image) for key in needed} | particular
    return {key: value() if callable(value) else value for key, value in given.items()}
