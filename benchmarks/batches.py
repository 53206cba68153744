"""PerSample: a draw for each image of a batch, beside torchvision's loop and on more threads."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

import torch
from PIL import Image

from pixmill import transforms as T

from .inputs import CHW, NUMPY, PIL, THUMBNAILS
from .report import print_header, print_row
from .targets import Verdict
from .timing import Contestant, seconds_per_image
from .workloads import WORKLOADS

_THUMBNAILS, _REPEATS = 256, 4


def _filled(images: Sequence[Any], count: int) -> list[Any]:
    return [images[i % len(images)] for i in range(count)]


def _on_threads(threads: int, call: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def threaded(batch: Any) -> None:
        torch.set_num_threads(threads)
        call(batch)
        torch.set_num_threads(1)

    return threaded


def measure_batches(photos: Sequence[Image.Image], peers: Mapping[str, ModuleType], passes: int) -> list[Verdict]:
    print_header("Batches", "Microseconds an image, the stacked result included.", ["work", "time"])
    small = {name: _filled(images, _THUMBNAILS) for name, images in THUMBNAILS.by_container(photos).items()}
    ours = {"a stacked tensor": torch.stack(small[CHW]), "a list of PIL": small[PIL], "a list of NumPy": small[NUMPY]}
    batched = T.PerSample(WORKLOADS["small"].build(T))
    contestants = {f"PerSample, {name}": Contestant(batched, [batch] * _REPEATS) for name, batch in ours.items()}
    loops = [f"torchvision's loop, {name}" for name in (PIL, CHW) if "torchvision" in peers]
    for loop, name in zip(loops, (PIL, CHW), strict=False):
        pipeline = WORKLOADS["small"].build(importlib.import_module("torchvision.transforms.v2"))
        contestants[loop] = Contestant(lambda batch, step=pipeline: torch.stack(list(map(step, batch))), [small[name]])
    seconds = seconds_per_image(contestants, passes)
    for name, batch_seconds in seconds.items():
        print_row([f"{_THUMBNAILS} of 32 x 32, {name}", f"{batch_seconds / _THUMBNAILS * 1e6:.1f}"])
    verdicts = []
    for name in ours if loops else ():
        ratio = min(seconds[loop] for loop in loops) / seconds[f"PerSample, {name}"]
        verdicts.append(Verdict(f"PerSample, {name}", "20x torchvision's loop", f"{ratio:.2f}x", ratio >= 20))

    return verdicts + [_second_thread(_filled(photos, count), passes) for count in (64, 256)]


def _second_thread(batch: list[Image.Image], passes: int) -> Verdict:
    batched = T.PerSample(WORKLOADS["train"].build(T))
    seconds = seconds_per_image({n: Contestant(_on_threads(n, batched), [batch] * _REPEATS) for n in (1, 2)}, passes)
    for threads, batch_seconds in seconds.items():
        print_row([f"{len(batch)} photos, train, threads: {threads}", f"{batch_seconds / len(batch) * 1e6:.1f}"])
    ratio = seconds[1] / seconds[2]
    return Verdict(f"PerSample, {len(batch)} photos, two threads", "1.7x one", f"{ratio:.2f}x", ratio >= 1.7)
