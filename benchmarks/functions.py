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

SIZES = (32, 32), (128, 96), (500, 375)
SLACK = 10e-6
UINT8, FLOAT32 = "uint8", "float32"
TENSORS = CHW, CHANNELS_LAST
_MAKES_NO_IMAGE = re.compile("^(get_|is_|register_|InterpolationMode|uniform_temporal)|_(mask|bounding_box|keypoints)")
_NOT_IN_TORCHVISION = (
    *("box_blur", "clahe", "median_blur", "motion_blur", "select_channels", "shift_hsv"),
    *("grid_distortion", "optical_distortion", "resize_to_budget", "rot90", "transpose"),
    *("depth_to_space", "patchify", "slice", "space_to_depth", "tile"),
)


@dataclass(frozen=True)
class Call:
    """A function's arguments after the image, and the inputs that torchvision's takes."""

    arguments: Mapping[str, Any] = field(default_factory=dict)
    dtypes: tuple[str, ...] = (UINT8, FLOAT32)
    containers: tuple[str, ...] = (PIL, *TENSORS)
    for_floats: Mapping[str, Any] = field(default_factory=dict)
    grey: bool = False


def calls_at(width: int, height: int) -> dict[str, Call]:
    box = {"top": height // 9, "left": width // 8, "height": 3 * height // 4, "width": 2 * width // 3}
    size = [3 * height // 5] * 2
    patch = {"i": box["top"], "j": box["left"], "h": 2 * height // 5, "w": 2 * width // 5}
    corners = [[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]]
    moved = [[x * width // 100, y * height // 100] for x, y in ((6, 5), (94, 12), (88, 93), (3, 88))]
    waves = 0.02 * torch.sin(torch.arange(height * width * 2).view(1, height, width, 2) / 97)
    return {
        "adjust_brightness": Call({"brightness_factor": 1.3}),
        "adjust_contrast": Call({"contrast_factor": 1.3}),
        "adjust_gamma": Call({"gamma": 0.8}),
        "adjust_hue": Call({"hue_factor": 0.1}),
        "adjust_saturation": Call({"saturation_factor": 1.3}),
        "adjust_sharpness": Call({"sharpness_factor": 1.7}),
        "affine": Call({"angle": 20, "translate": [10, 5], "scale": 1.1, "shear": [5, 0]}),
        "autocontrast": Call(),
        "center_crop": Call({"output_size": size}),
        "convert_image_dtype": Call({"dtype": torch.float32}, containers=TENSORS, for_floats={"dtype": torch.uint8}),
        "crop": Call(box),
        "elastic": Call({"displacement": waves}),
        "equalize": Call(),
        "erase": Call({**patch, "v": torch.zeros(3, 1, 1)}),
        "five_crop": Call({"size": size}),
        "gaussian_blur": Call({"kernel_size": [5, 5]}),
        "gaussian_noise": Call(containers=TENSORS),
        "grayscale_to_rgb": Call(grey=True),
        "horizontal_flip": Call(),
        "invert": Call(),
        "jpeg": Call({"quality": 75}, (UINT8,)),
        "normalize": Call({"mean": MEAN, "std": STD}, (FLOAT32,)),
        "pad": Call({"padding": [16]}),
        "permute_channels": Call({"permutation": [2, 0, 1]}),
        "perspective": Call({"startpoints": corners, "endpoints": moved}),
        "pil_to_tensor": Call(dtypes=(UINT8,), containers=(PIL,)),
        "posterize": Call({"bits": 4}),
        "resize": Call({"size": size}),
        "resized_crop": Call({**box, "size": size}),
        "rgb_to_grayscale": Call(),
        "rotate": Call({"angle": 30}),
        "solarize": Call({"threshold": 128}, for_floats={"threshold": 0.5}),
        "ten_crop": Call({"size": size}),
        "to_dtype": Call({"scale": True}, containers=TENSORS, for_floats={"dtype": torch.uint8}),
        "to_grayscale": Call(),
        "to_image": Call(containers=(PIL, NUMPY, *TENSORS)),
        "to_pil_image": Call(containers=(NUMPY, *TENSORS)),
        "to_tensor": Call(containers=(PIL, NUMPY)),
        "vertical_flip": Call(),
    }


CALLS = calls_at(*SIZES[-1])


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
    name: str, call: Call, dtype: str, images: Mapping[str, list[Any]], reference: ModuleType | None
) -> Iterator[tuple[Column, Contestant]]:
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
    return [verdict for size in SIZES for verdict in _measure_at(size, photos, reference, passes)]


def _measure_at(
    size: tuple[int, int], photos: Sequence[Image.Image], reference: ModuleType | None, passes: int
) -> Iterator[Verdict]:
    images = {
        dtype: Inputs(size, limit=8, repeats=500 // size[0], float32=dtype == FLOAT32).by_container(photos)
        for dtype in (UINT8, FLOAT32)
    }
    columns = [Column(library, container) for library in ("pixmill", "torchvision") for container in CONTAINERS]
    print_header(
        f"Every function at {size[0]} x {size[1]}",
        "Microseconds an image. The verdict compares each library's fastest container.",
        ["function", *map(", ".join, columns)],
    )
    for name, call in calls_at(*size).items():
        for dtype in call.dtypes:
            with warnings.catch_warnings(action="ignore"):  # torchvision has deprecated some
                seconds = seconds_per_image(dict(_contestants(name, call, dtype, images[dtype], reference)), passes)
            work = f"{name}, {dtype}"
            print_row([work, *(f"{seconds[column] * 1e6:.1f}" if column in seconds else "" for column in columns)])
            yield _verdict(f"{work}, {size[0]} x {size[1]}", seconds)


def _verdict(work: str, seconds: Mapping[Column, float]) -> Verdict:
    goal = f"at most {SLACK * 1e6:g} microseconds behind {TORCHVISION_BEST.name}"
    ours, theirs = (
        [t for column, t in seconds.items() if column.library == name] for name in ("pixmill", "torchvision")
    )
    if not theirs:
        return Verdict(work, goal, "needs torchvision", None)
    behind = min(ours) - min(theirs)
    return Verdict(work, goal, f"{min(theirs) / min(ours):.2f}x ({behind * 1e6:+.0f})", behind <= SLACK)
