"""PerSample: a draw for each image of a batch, beside torchvision's loop and on more threads."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

import torch
from PIL import Image

from pixmill import transforms as T

from .inputs import CHW, NUMPY, PHOTOS, PIL, THUMBNAILS
from .report import print_header, print_row
from .targets import Verdict
from .timing import Contestant, seconds_per_image
from .workloads import WORKLOADS

_THUMBNAILS, _PHOTOS, _REPEATS = 256, 64, 4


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

    batched, batch = T.PerSample(WORKLOADS["train"].build(T)), _filled(PHOTOS.by_container(photos)[PIL], _PHOTOS)
    by_threads = seconds_per_image({n: Contestant(_on_threads(n, batched), [batch] * _REPEATS) for n in (1, 2)}, passes)
    for threads, batch_seconds in by_threads.items():
        print_row([f"{_PHOTOS} photos, train, threads: {threads}", f"{batch_seconds / _PHOTOS * 1e6:.1f}"])
    ratio = by_threads[1] / by_threads[2]
    return [*verdicts, Verdict("PerSample, photos, two threads", "1.7x one", f"{ratio:.2f}x", ratio >= 1.7)]
