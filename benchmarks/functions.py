"""Every public function that makes an image, on uint8 and float32, beside torchvision's."""

import importlib
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from types import ModuleType
from typing import Any

import torch
from PIL import Image

from pixmill import functional

from .inputs import CHANNELS_LAST, CHW, CONTAINERS, NUMPY, PIL, Inputs
from .report import print_header, print_row
from .targets import TORCHVISION_BEST, Column, Verdict
from .timing import Contestant, seconds_per_image
from .workloads import MEAN, STD

WIDTH, HEIGHT = 500, 375
UINT8, FLOAT32 = "uint8", "float32"
TENSORS = CHW, CHANNELS_LAST
_MAKES_NO_IMAGE = re.compile("^(get_|is_|register_|InterpolationMode|uniform_temporal)|_(mask|bounding_box|keypoints)")
_NOT_IN_TORCHVISION = ("depth_to_space", "patchify", "resize_to_budget", "slice", "space_to_depth", "tile")


@dataclass(frozen=True)
class Call:
    """A function's arguments after the image, and the inputs that torchvision's takes."""

    arguments: Mapping[str, Any] = field(default_factory=dict)
    dtypes: tuple[str, ...] = (UINT8, FLOAT32)
    containers: tuple[str, ...] = (PIL, *TENSORS)
    for_floats: Mapping[str, Any] = field(default_factory=dict)
    grey: bool = False


_BOX = {"top": 40, "left": 60, "height": 280, "width": 320}
_CORNERS = [[0, 0], [WIDTH - 1, 0], [WIDTH - 1, HEIGHT - 1], [0, HEIGHT - 1]]
_WAVES = 0.02 * torch.sin(torch.arange(HEIGHT * WIDTH * 2).view(1, HEIGHT, WIDTH, 2) / 97)

CALLS = {
    "adjust_brightness": Call({"brightness_factor": 1.3}),
    "adjust_contrast": Call({"contrast_factor": 1.3}),
    "adjust_gamma": Call({"gamma": 0.8}),
    "adjust_hue": Call({"hue_factor": 0.1}),
    "adjust_saturation": Call({"saturation_factor": 1.3}),
    "adjust_sharpness": Call({"sharpness_factor": 1.7}),
    "affine": Call({"angle": 20, "translate": [10, 5], "scale": 1.1, "shear": [5, 0]}),
    "autocontrast": Call(),
    "center_crop": Call({"output_size": [224, 224]}),
    "convert_image_dtype": Call({"dtype": torch.float32}, containers=TENSORS, for_floats={"dtype": torch.uint8}),
    "crop": Call(_BOX),
    "elastic": Call({"displacement": _WAVES}),
    "equalize": Call(),
    "erase": Call({"i": 40, "j": 60, "h": 150, "w": 200, "v": torch.zeros(3, 1, 1)}),
    "five_crop": Call({"size": [224, 224]}),
    "gaussian_blur": Call({"kernel_size": [5, 5]}),
    "gaussian_noise": Call(containers=TENSORS),
    "grayscale_to_rgb": Call(grey=True),
    "horizontal_flip": Call(),
    "invert": Call(),
    "jpeg": Call({"quality": 75}, (UINT8,)),
    "normalize": Call({"mean": MEAN, "std": STD}, (FLOAT32,)),
    "pad": Call({"padding": [16]}),
    "permute_channels": Call({"permutation": [2, 0, 1]}),
    "perspective": Call({"startpoints": _CORNERS, "endpoints": [[30, 20], [470, 45], [440, 350], [15, 330]]}),
    "pil_to_tensor": Call(dtypes=(UINT8,), containers=(PIL,)),
    "posterize": Call({"bits": 4}),
    "resize": Call({"size": [224, 224]}),
    "resized_crop": Call({**_BOX, "size": [224, 224]}),
    "rgb_to_grayscale": Call(),
    "rotate": Call({"angle": 30}),
    "solarize": Call({"threshold": 128}, for_floats={"threshold": 0.5}),
    "ten_crop": Call({"size": [224, 224]}),
    "to_dtype": Call({"scale": True}, containers=TENSORS, for_floats={"dtype": torch.uint8}),
    "to_grayscale": Call(),
    "to_image": Call(containers=(PIL, NUMPY, *TENSORS)),
    "to_pil_image": Call(containers=(NUMPY, *TENSORS)),
    "to_tensor": Call(containers=(PIL, NUMPY)),
    "vertical_flip": Call(),
}


def unlisted() -> list[str]:
    """Public image functions with no row, under any of their names."""
    listed = [getattr(functional, name) for name in CALLS]
    return [
        name
        for name in functional.__all__
        if getattr(functional, name) not in listed
        and name.removesuffix("_image").removesuffix("_video") not in CALLS
        and name not in _NOT_IN_TORCHVISION
        and not _MAKES_NO_IMAGE.search(name)
    ]


def _contestants(
    name: str, dtype: str, images: Mapping[str, list[Any]], reference: ModuleType | None
) -> Iterator[tuple[Column, Contestant]]:
    call = CALLS[name]
    arguments = {**call.arguments, **(call.for_floats if dtype == FLOAT32 else {})}
    if call.grey:
        images = {container: list(map(functional.rgb_to_grayscale, each)) for container, each in images.items()}
    ours = (*call.containers, NUMPY) if CHW in call.containers else call.containers
    for library, module, containers in (("pixmill", functional, ours), ("torchvision", reference, call.containers)):
        for container in containers:
            if module is not None and container in images:
                function: Callable[[Any], Any] = partial(getattr(module, name), **arguments)
                yield Column(library, container), Contestant(function, images[container])


def measure_functions(photos: Sequence[Image.Image], peers: Mapping[str, ModuleType], passes: int) -> list[Verdict]:
    if missing := unlisted():
        raise LookupError(f"these public functions need an entry in benchmarks/functions.py: {', '.join(missing)}")
    reference = importlib.import_module("torchvision.transforms.v2.functional") if "torchvision" in peers else None
    images = {
        dtype: Inputs((WIDTH, HEIGHT), limit=8, float32=dtype == FLOAT32).by_container(photos)
        for dtype in (UINT8, FLOAT32)
    }
    columns = [Column(library, container) for library in ("pixmill", "torchvision") for container in CONTAINERS]
    print_header(
        "Every function",
        f"Microseconds for a photo of {WIDTH} x {HEIGHT}. The verdict compares each library's fastest container.",
        ["function", *map(", ".join, columns)],
    )
    verdicts, goal = [], f"1x {TORCHVISION_BEST.name}"
    for name, call in CALLS.items():
        for dtype in call.dtypes:
            with warnings.catch_warnings(action="ignore"):  # torchvision has deprecated some
                seconds = seconds_per_image(dict(_contestants(name, dtype, images[dtype], reference)), passes)
            work = f"{name}, {dtype}"
            print_row([work, *(f"{seconds[column] * 1e6:.1f}" if column in seconds else "" for column in columns)])
            verdicts.append(_verdict(work, goal, seconds))
    return verdicts


def _verdict(work: str, goal: str, seconds: Mapping[Column, float]) -> Verdict:
    ours, theirs = (
        [t for column, t in seconds.items() if column.library == name] for name in ("pixmill", "torchvision")
    )
    if not theirs:
        return Verdict(work, goal, "needs torchvision", None)
    return Verdict(work, goal, f"{min(theirs) / min(ours):.2f}x", min(ours) <= min(theirs))
