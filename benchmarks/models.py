"""Transforms inside a model: forward and backward, against torchvision and kornia."""

import importlib
import importlib.util
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

import torch
from PIL import Image

from pixmill import functional as F
from pixmill import transforms

from .report import print_header, print_row
from .targets import Verdict
from .timing import Contestant, seconds_per_image

_AFFINE, _JITTER = (15, (0.1, 0.1), (0.9, 1.1)), (0.4, 0.4, 0.4, 0.1)
Row = tuple[str, torch.Tensor, Any, str, Any]
"""A name, a batch, our steps, and the peer's name and steps, which are None if it is not installed."""


def _batch(photos: Sequence[Image.Image], count: int, size: Sequence[int]) -> torch.Tensor:
    return torch.stack([F.to_tensor(F.resize(photos[index % len(photos)], size)) for index in range(count)])


def _eval_steps(T: ModuleType) -> Any:
    return T.Compose([T.Resize(256), T.CenterCrop(224), T.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])])


def _forward_and_backward(steps: Any) -> Callable[[torch.Tensor], Any]:
    return lambda batch: torch.autograd.grad(result := steps(batch), batch, result.detach())


def _compared(title: str, rows: Sequence[Row], passes: int) -> list[Verdict]:
    note = "Milliseconds for a batch of floats, forward and backward."
    print_header(title, note, ["steps", "pixmill", "peer", "its time", "ratio"])
    verdicts = []
    for name, batch, ours, peer, theirs in rows:
        contestants = {"pixmill": ours} | ({} if theirs is None else {peer: theirs})
        runs = {key: _forward_and_backward(steps) for key, steps in contestants.items()}
        seconds = seconds_per_image(
            {key: Contestant(run, [batch.requires_grad_()]) for key, run in runs.items()}, passes
        )
        ratio = seconds[peer] / seconds["pixmill"] if peer in seconds else None
        compared = [f"{seconds[peer] * 1e3:.0f}", f"{ratio:.2f}x"] if ratio else ["", ""]
        print_row([name, f"{seconds['pixmill'] * 1e3:.0f}", peer, *compared])
        verdicts.append(Verdict(name, f"no slower than {peer}", compared[1], ratio and ratio >= 1))
    return verdicts


def _eval_row(name: str, photos: Sequence[Image.Image], peers: Mapping[str, ModuleType], wrap: Any) -> Row:
    theirs = wrap(_eval_steps(importlib.import_module("torchvision.transforms.v2"))) if "torchvision" in peers else None
    return name, _batch(photos, 32, (375, 500)), wrap(_eval_steps(transforms)), "torchvision", theirs


def measure_models(photos: Sequence[Image.Image], peers: Mapping[str, ModuleType], passes: int) -> list[Verdict]:
    steps = [transforms.RandomAffine(*_AFFINE, interpolation="bilinear"), transforms.ColorJitter(*_JITTER)]
    ours, theirs = transforms.PerSample(transforms.Compose(steps)), None
    if importlib.util.find_spec("kornia"):
        K = importlib.import_module("kornia.augmentation")
        theirs = torch.nn.Sequential(K.RandomAffine(*_AFFINE, p=1.0), K.ColorJitter(*_JITTER, p=1.0))
    augmented = [
        (
            f"PerSample of affine and colour jitter, 64 of {side} x {side}",
            _batch(photos, 64, (side, side)),
            ours,
            "kornia",
            theirs,
        )
        for side in (224, 32)
    ]
    return _compared(
        "Models", [_eval_row("eval steps, 32 images", photos, peers, lambda steps: steps), *augmented], passes
    )


def measure_compiled_models(
    photos: Sequence[Image.Image], peers: Mapping[str, ModuleType], passes: int
) -> list[Verdict]:
    return _compared(
        "Compiled models", [_eval_row("eval steps, 32 images, compiled", photos, peers, torch.compile)], passes
    )
