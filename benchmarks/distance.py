"""How far a whole pipeline's pixels are from torchvision's, under one seed."""

import importlib
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any

import numpy as np
import torch
from PIL import Image

from pixmill import transforms

from .inputs import CHW, PIL
from .report import print_header, print_row
from .workloads import STD, WORKLOADS

WORKS = (
    "train",
    "eval",
    "small",
    "resize-bilinear",
    "resize-bicubic",
    "jitter",
    "rotate",
    "blur5",
    "simclr",
    "randaugment",
)


def _levels(result: Any) -> torch.Tensor:
    """CHW, in steps of 1/255 of the range, with any normalisation's scale undone."""
    if isinstance(result, Image.Image):
        return torch.from_numpy(np.array(result)).permute(2, 0, 1).float()
    return result * torch.tensor(STD).view(-1, 1, 1) * 255 if result.is_floating_point() else result.float()


def measure_distance(photos: Sequence[Image.Image], peers: Mapping[str, ModuleType]) -> None:
    if "torchvision" not in peers:
        return
    print_header(
        "Distance from torchvision",
        "The largest difference in levels, and the share of samples that differ.",
        ["work", "tensor path, largest", "tensor path, share", "PIL path, largest", "PIL path, share"],
    )
    modules = transforms, importlib.import_module("torchvision.transforms.v2")
    for work in WORKS:
        pipelines, images = list(map(WORKLOADS[work].build, modules)), WORKLOADS[work].inputs.by_container(photos)
        cells = []
        for container in (CHW, PIL):
            largest = differing = total = 0
            for seed, image in enumerate(images[container]):
                results = []
                for pipeline in pipelines:
                    torch.manual_seed(seed)
                    results.append(_levels(pipeline(image)))
                gap = (results[0] - results[1]).abs().round()
                largest, differing = max(largest, int(gap.max())), differing + int(gap.count_nonzero())
                total += gap.numel()
            cells += [str(largest), f"{100 * differing / total:.2g}%"]
        print_row([work, *cells])
