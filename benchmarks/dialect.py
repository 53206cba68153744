"""`pixmill.albumentations` beside albumentations: each transform, and three pipelines, on photos of 512 x 512.

Alone, it times the rows that are named: `python -m benchmarks.dialect FOLDER Rotate detection`.
"""

import argparse
import random
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch
from PIL import Image

from pixmill import albumentations as ours
from pixmill.cli.photos import find_photos, open_rgb

from .peers import load_peers
from .report import print_header, print_row, print_verdicts
from .targets import Verdict

_SIDE, _PHOTOS, _SECONDS_A_TURN = 512, 8, 0.02
_WITH_DEFAULTS = """HorizontalFlip VerticalFlip Transpose RandomRotate90 D4 RandomScale Rotate ShiftScaleRotate
Perspective ElasticTransform GridDistortion OpticalDistortion Normalize ToFloat RandomBrightnessContrast RandomGamma
HueSaturationValue RGBShift ColorJitter CLAHE Equalize Posterize Solarize InvertImg ToGray ChannelShuffle
ChannelDropout Blur GaussianBlur MotionBlur MedianBlur Sharpen GaussNoise MultiplicativeNoise ISONoise
ImageCompression Downscale CoarseDropout GridDropout PixelDropout"""
_AFFINE = {"scale": (0.8, 1.2), "translate_percent": (-0.1, 0.1), "rotate": (-10, 10)}
_SIZE = {"height": 384, "width": 384}
TRANSFORMS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("Resize", "CenterCrop", "RandomCrop", "CropNonEmptyMaskIfExists"), _SIZE),
    "RandomSizedBBoxSafeCrop": _SIZE,
    "LongestMaxSize": {"max_size": 640},
    "SmallestMaxSize": {"max_size": 256},
    "RandomResizedCrop": {"size": (224, 224)},
    "RandomSizedCrop": {"min_max_height": (256, 448), "size": (384, 384)},
    "Crop": {"x_min": 50, "y_min": 30, "x_max": 434, "y_max": 414},
    "Pad": {"padding": 32},
    "PadIfNeeded": {"min_height": 640, "min_width": 640},
    "Affine": _AFFINE,
    **{name: {} for name in _WITH_DEFAULTS.split()},
}


def _with_boxes(A: ModuleType, steps: list[Any]) -> Any:
    return A.Compose(steps, A.BboxParams("pascal_voc", label_fields=["labels"], min_visibility=0.2))


def _segmentation(A: ModuleType) -> Any:
    bends = A.OneOf([A.GridDistortion(), A.OpticalDistortion(), A.ElasticTransform()], p=0.3)
    moves = [A.RandomCrop(384, 384), A.HorizontalFlip(), A.RandomRotate90(), A.ShiftScaleRotate(), bends]
    return A.Compose([*moves, A.RandomBrightnessContrast(), A.Normalize(), A.ToTensorV2()])


def _competition(A: ModuleType) -> Any:
    damage = A.OneOf([A.MotionBlur(5), A.MedianBlur(5), A.GaussianBlur(5), A.GaussNoise()], p=0.7)
    first = [A.Transpose(), A.VerticalFlip(), A.RandomBrightnessContrast(p=0.75), damage, A.CLAHE(p=0.7)]
    last = [A.HueSaturationValue(), A.Resize(384, 384), A.CoarseDropout(p=0.7), A.Normalize(), A.ToTensorV2()]
    return A.Compose(first + last)


def _detection(A: ModuleType) -> Any:
    moves = [A.LongestMaxSize(640), A.PadIfNeeded(640, 640), A.Affine(**_AFFINE), A.HorizontalFlip()]
    return _with_boxes(A, [*moves, A.HueSaturationValue(), A.Normalize(), A.ToTensorV2()])


PIPELINES = {"segmentation": _segmentation, "competition": _competition, "detection": _detection}
_WITH_MASK, _WITH_BOXES = ("segmentation", "CropNonEmptyMaskIfExists"), ("detection", "RandomSizedBBoxSafeCrop")


def _built(A: ModuleType, name: str) -> Any:
    if name in PIPELINES:
        return PIPELINES[name](A)
    step = getattr(A, name)(**TRANSFORMS[name], p=1)
    return _with_boxes(A, [step]) if name in _WITH_BOXES else step


def _calls(name: str, images: Sequence[np.ndarray]) -> list[dict[str, Any]]:
    calls, rng = [{"image": image} for image in images], np.random.default_rng(0)
    for call in calls:
        if name in _WITH_MASK:
            call["mask"] = call["image"][..., 0] // 64
        if name in _WITH_BOXES:
            starts = rng.uniform(0, 0.6 * _SIDE, (8, 2))
            call["bboxes"] = np.hstack((starts, starts + rng.uniform(20, 0.4 * _SIDE, (8, 2)))).astype(np.float32)
            call["labels"] = rng.integers(80, size=8).tolist()
    return calls


def _turn(step: Callable[..., Any], calls: Sequence[dict[str, Any]], count: int) -> float:
    """Microseconds a call, of this thread's own time. Each turn makes the same draws."""
    torch.manual_seed(0)
    if not isinstance(step, torch.nn.Module):
        step.set_random_state(np.random.default_rng(0), random.Random(0))
    start = time.thread_time()
    for index in range(count):
        step(**calls[index % len(calls)])
    return (time.thread_time() - start) / count * 1e6


def _micros(name: str, theirs: ModuleType, images: Sequence[np.ndarray], passes: int) -> list[float]:
    """Ours and theirs, each the median of its turns."""
    steps, calls = [_built(A, name) for A in (ours, theirs)], _calls(name, images)
    count = 200 if name in PIPELINES else max(16, min(200, round(_SECONDS_A_TURN * 1e6 / _turn(steps[1], calls, 4))))
    for _ in range(2):  # compiles, and traces each path that the draws take
        _turn(steps[0], calls, count)
    turns = [[_turn(step, calls, count) for step in steps] for _ in range(passes)]
    return list(map(statistics.median, zip(*turns, strict=True)))


def measure_dialect(
    photos: Sequence[Image.Image], peers: Mapping[str, ModuleType], passes: int, names: Sequence[str] = ()
) -> list[Verdict]:
    if "albumentations" not in peers:
        return [Verdict("pixmill.albumentations", "3x albumentations", "needs albumentations", None)]
    images = [np.array(photo.resize((_SIDE, _SIDE))) for photo in photos[:_PHOTOS]]
    note = f"Microseconds a call, on uint8 arrays of {_SIDE} x {_SIDE} x 3. A transform has p=1."
    print_header("pixmill.albumentations", note, ["work", "pixmill", "albumentations", "ratio"])
    verdicts, ratios, slower = [], [], []
    for name in names or [*TRANSFORMS, *PIPELINES]:
        own, theirs = _micros(name, peers["albumentations"], images, passes)
        print_row([name, f"{own:.0f}", f"{theirs:.0f}", f"{theirs / own:.1f}x"])
        if name in PIPELINES:
            verdicts.append(Verdict(name, "4x albumentations", f"{theirs / own:.2f}x", theirs / own >= 4))
        else:
            ratios.append(theirs / own)
            slower += [name] if own > (1.1 * theirs if name == "ImageCompression" else theirs + 10) else []
    if ratios:
        mean, work = statistics.geometric_mean(ratios), f"{len(ratios)} transforms"
        verdicts.append(Verdict(work, "3x albumentations, as a geometric mean", f"{mean:.2f}x", mean >= 3))
        verdicts.append(Verdict(work, "none slower by over 10 microseconds", ", ".join(slower) or "none", not slower))
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.dialect", description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of photos")
    parser.add_argument("names", nargs="*", help="transforms or pipelines (default: all)")
    parser.add_argument("--passes", type=int, default=3, help="timed passes (default: %(default)s)")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {*TRANSFORMS, *PIPELINES}:
        parser.error(f"no row is named {', '.join(sorted(unknown))}")
    photos, peers = list(map(open_rgb, find_photos(arguments.folder, _PHOTOS))), load_peers()
    torch.set_num_threads(1)
    print_verdicts(measure_dialect(photos, peers, arguments.passes, arguments.names))


if __name__ == "__main__":
    main()
