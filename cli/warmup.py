"""`pixmill warmup`: compiles ahead what pipelines on bytes and 32-bit floats need, by running each kind of step."""

import io
import os
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from PIL import Image

from .. import albumentations as A
from .. import functional as F
from .. import transforms as T
from ..core.annotations import Boxes, Mask
from ..cpu_kernels.checksums import sign_rows
from ..cpu_kernels.target import INSTRUCTION_SET
from ..cpu_kernels.toolchain.cache import chosen_folder
from ..cpu_kernels.toolchain.kernel import Kernel
from ..interop import open_image
from ..pipeline.collate import Collate
from .progress import with_progress

SIDE = 160
SAMPLE_DTYPES = torch.uint8, torch.float32
MASK_DTYPES = torch.bool, torch.uint8, torch.int16, torch.int32, torch.int64
FLOAT_RESULTS = torch.float32, torch.float16, torch.bfloat16

Case = tuple[Callable[[Any], Any], Any]


def _geometry() -> Iterator[Callable[[Any], Any]]:
    yield from (T.RandomHorizontalFlip(1), T.Pad(3), T.RandomRotation((90, 90)))
    for interpolation in ("nearest", "bilinear", "bicubic"):
        yield T.Resize(SIDE // 3, interpolation)
        yield T.RandomRotation((20, 20), interpolation)
        yield T.RandomPerspective(0.3, 1, interpolation)
        yield T.ElasticTransform(9.0, 2.0, interpolation)


def _colour() -> Iterator[Callable[[Any], Any]]:
    yield from (T.ColorJitter(0.4, 0.4, 0.4, 0.1), T.Grayscale(3), T.RandomChannelPermutation())
    yield from (T.RandomAutocontrast(1), T.RandomEqualize(1), T.RandomInvert(1), T.RandomPosterize(4, 1))
    yield from (T.RandomSolarize(0.5, 1), lambda image: F.adjust_gamma(image, 2.2), T.RandomAdjustSharpness(2, 1))
    yield from (T.GaussianBlur(5), T.GaussianNoise(), T.RandomErasing(1), T.RandomErasing(1, value="random"))
    yield from (T.RandomShiftHSV(9, p=1), A.ColorJitter(p=1), A.ToGray(method="max", p=1), A.CoarseDropout(p=1))
    yield from (A.GaussNoise(p=1), A.ISONoise(p=1), A.Normalize(normalization="image"))
    yield from (T.MedianBlur(3), T.MotionBlur(3), T.CLAHE())
    yield from (T.AugMix(), T.Compose([T.SpaceToDepth(2), T.DepthToSpace(2)]))
    yield lambda image: F.depth_to_space(F.space_to_depth(image, 2), 2)
    yield from (T.Patchify(2), T.Compose([T.Patchify(2), T.Pad(1)]))
    for dtype in (torch.uint8, *FLOAT_RESULTS):
        yield T.ToDtype(dtype)
        yield T.ToDtype(dtype, scale=True)
    for dtype in FLOAT_RESULTS:
        yield T.Compose([T.ToDtype(dtype, scale=True), T.Normalize([0.5], [0.2])])


def _cases() -> Iterator[Case]:
    pixels = np.random.default_rng(0).integers(0, 256, (SIDE, SIDE, 3), np.uint8)
    for dtype in SAMPLE_DTYPES:
        interleaved = torch.from_numpy(pixels).permute(2, 0, 1).to(dtype)
        for image in (interleaved, interleaved.contiguous()):
            yield from ((step, image) for step in (*_geometry(), *_colour()))
            batch = image.expand(2, -1, -1, -1), torch.arange(2)
            yield from ((step, batch) for step in (T.MixUp(num_classes=2), T.CutMix(num_classes=2)))
            sample = image, Boxes([[0, 0, 9, 9]], "XYXY", (SIDE, SIDE))
            yield from ((step([sample]), sample) for step in (T.CopyPaste, T.DetectionMixUp))
    for dtype in MASK_DTYPES:
        mask = Mask(torch.from_numpy(pixels[..., 0]).to(dtype))
        yield from ((step, mask) for step in _geometry())
        yield T.ToDtype({Mask: torch.int64}), mask
    yield T.ToDtype({Mask: torch.uint8}), Mask(pixels[..., 0] > 0)
    yield from ((step, pixels) for step in (A.Normalize(), T.JPEG(50)))
    yield lambda image: F.depth_to_space(F.space_to_depth(image, 2), 2), pixels  # both ways with channels last
    yield T.Resize(SIDE // 3), Image.fromarray(pixels).convert("RGBA")
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG")
    collate = Collate(T.Compose([T.RandomResizedCrop(SIDE // 3), T.ToTensor()]))
    yield from ((collate, [image]) for image in (open_image(file), Image.fromarray(pixels)))
    yield Kernel.address, sign_rows  # for a PixelCache


def run_warmup() -> None:
    folder = chosen_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OSError(f"cannot make the cache folder {folder} ({error.strerror}); set PIXMILL_CACHE_DIR") from error
    if not os.access(folder, os.W_OK):
        raise PermissionError(f"cannot write to the cache folder {folder}; set PIXMILL_CACHE_DIR")
    cases = list(_cases())
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        for step, value in with_progress(cases, len(cases), "compiling"):
            step(value)
    print(f"The {INSTRUCTION_SET} kernels are in {folder}")
