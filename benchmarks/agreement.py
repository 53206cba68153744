"""Whether a pretrained classifier sees the same in pixmill's pixels as in torchvision's. It downloads the weights."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

import pixmill
from pixmill import transforms as T
from pixmill.cli.photos import open_rgb

from .report import print_header, print_row
from .targets import Verdict
from .workloads import WORKLOADS

MODEL = "resnet18.a1_in1k"
_GOAL = "the same top class on 99% of photos"


def measure_agreement(paths: Sequence[Path], peers: Mapping[str, ModuleType]) -> list[Verdict]:
    if missing := {"timm", "torchvision"} - peers.keys():
        return [Verdict(MODEL, _GOAL, f"needs {' and '.join(sorted(missing))}", None)]
    try:
        model = peers["timm"].create_model(MODEL, pretrained=True).eval()
    except Exception as error:  # the hub's client has errors of its own
        return [Verdict(MODEL, _GOAL, f"needs the weights ({type(error).__name__})", None)]

    @torch.inference_mode()
    def probabilities(read: Callable[[Path], Any], pipeline: Callable[[Any], Any]) -> torch.Tensor:
        return torch.cat([model(pipeline(read(path))[None]) for path in paths]).softmax(1)

    theirs = WORKLOADS["eval"].build(importlib.import_module("torchvision.transforms.v2"))
    ours = probabilities(pixmill.open_image, WORKLOADS["eval"].build(T))
    readers = {"Pillow": open_rgb, "decode_image": lambda path: peers["torchvision"].io.decode_image(path, "RGB")}
    columns = ["torchvision's reader", "same top class", "largest change of a probability"]
    print_header("Agreement", f"timm's {MODEL} after open_image and the eval pipeline, against torchvision.", columns)
    verdicts = []
    for name, read in readers.items():
        reference = probabilities(read, theirs)
        same = int((ours.argmax(1) == reference.argmax(1)).sum())
        measured = f"{same} of {len(paths)}"
        print_row([name, measured, f"{(ours - reference).abs().max():.4f}"])
        verdicts.append(Verdict(f"{MODEL}, torchvision with {name}", _GOAL, measured, same >= 0.99 * len(paths)))
    return verdicts
