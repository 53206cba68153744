"""Times the CUDA back end beside torchvision on the same GPU, and against a plain copy. Prints Markdown."""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

import pixmill
from pixmill import transforms as T
from pixmill.cli.photos import find_photos, open_rgb

from .report import print_header, print_row, print_verdicts
from .targets import Verdict
from .workloads import MEAN, STD, WORKLOADS

_BATCH = 256
_PIPELINES = ("train", "eval", "simclr", "randaugment")
_CYCLES_A_SECOND = 3e9  # more than any GPU's clock

Call = Callable[[], Any]


def _wall_seconds(call: Call) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    call()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def _device_seconds(call: Call) -> float:
    """The GPU spins until the host has queued everything, so that the events enclose no waiting for the host."""
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    torch.cuda._sleep(int((2 * _wall_seconds(call) + 1e-3) * _CYCLES_A_SECOND))
    start.record()
    call()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / 1e3


def _medians(clock: Callable[[Call], float], calls: Mapping[str, Call], passes: int) -> dict[str, float]:
    """Interleaved, after a pass that compiles."""

    def timed(call: Call) -> float:
        torch.manual_seed(0)
        return clock(call)

    rounds = [{name: timed(call) for name, call in calls.items()} for _ in range(1 + passes)]
    return {name: statistics.median(seconds[name] for seconds in rounds[1:]) for name in calls}


def _pipeline_row(name: str, images: list[torch.Tensor], passes: int) -> tuple[float, float, float]:
    """The device's seconds, the wall clock's, and the speed-up."""
    ours = T.PerSample(WORKLOADS[name].build(T))
    theirs = WORKLOADS[name].build(importlib.import_module("torchvision.transforms.v2"))
    calls = {"ours": lambda: ours(images), "theirs": lambda: torch.stack([theirs(image) for image in images])}
    wall, device = _medians(_wall_seconds, calls, passes), _medians(_device_seconds, {"": calls["ours"]}, passes)[""]
    launches, ratio = pixmill.explain(ours, images).kernel_calls, wall["theirs"] / wall["ours"]
    milliseconds = (f"{seconds * 1e3:.2f}" for seconds in (device, wall["ours"], wall["theirs"]))
    print_row([name, str(launches), *milliseconds, f"{ratio:.1f}x"])
    return device, wall["ours"], ratio


def measure_pipelines(photos: Sequence[Image.Image], passes: int, batch: int = _BATCH) -> list[Verdict]:
    note = f"Milliseconds for {batch} photos of different sizes, already on the GPU, to one stacked batch."
    print_header("Pipelines", note, ["work", "launches", "device", "wall", "torchvision's loop, wall", "speed-up"])
    arrays = (np.array(photos[i % len(photos)]) for i in range(batch))
    images = [torch.from_numpy(array).permute(2, 0, 1).contiguous().cuda() for array in arrays]
    device, wall, ratio = {name: _pipeline_row(name, images, passes) for name in _PIPELINES}["train"]
    return [
        Verdict("train", "under 1 ms of device time", f"{device * 1e3:.2f} ms", device < 1e-3),
        Verdict("train", "within 1.5 ms of wall time", f"{wall * 1e3:.2f} ms", wall <= 1.5e-3),
        Verdict("train", "10x torchvision's loop", f"{ratio:.1f}x", ratio >= 10),
    ]


def _bandwidth_row(
    name: str, step: Any, peer: Callable[[Any], Any], image: torch.Tensor, passes: int, layout: str = "NCHW"
) -> Verdict:
    plan = pixmill.plan(step, pixmill.Spec(image.shape, image.dtype, layout, "gpu"))
    out = plan.submit(image)
    moved = image.nbytes + out.nbytes
    source, target = torch.empty(2, moved // 2, dtype=torch.uint8, device=image.device)
    calls = {"ours": lambda: plan.submit(image, out=out), "peer": lambda: peer(image)}
    seconds = _medians(_device_seconds, calls | {"copy": lambda: target.copy_(source)}, passes)
    share = seconds["copy"] / seconds["ours"]
    print_row([name, *(f"{moved / each / 1e9:.0f}" for each in seconds.values()), f"{share:.0%}"])
    return Verdict(name, "70% of copy bandwidth", f"{share:.0%}", share >= 0.7)


def measure_bandwidth(passes: int, frames: Sequence[int] = (32, 3, 1080, 1920)) -> list[Verdict]:
    """The batches are several times the size of the GPU's cache."""
    note = "Gigabytes read and written a second of device time, planned. The peer is torch's or torchvision's function."
    print_header("Bandwidth", note, ["work", "pixmill", "peer", "a copy of as many bytes", "share of the copy"])
    theirs = importlib.import_module("torchvision.transforms.v2")
    levels, verdicts = torch.randint(256, tuple(frames), dtype=torch.uint8).cuda(), []
    for block in (2, 3, 4):
        apart, together = torch.nn.PixelUnshuffle(block), torch.nn.PixelShuffle(block)
        verdicts += [
            _bandwidth_row(f"DepthToSpace {block}", T.DepthToSpace(block, "CRD"), together, apart(levels), passes),
            _bandwidth_row(f"SpaceToDepth {block}", T.SpaceToDepth(block, "CRD"), apart, levels, passes),
        ]
    deep, to_space, shuffle = torch.pixel_unshuffle(levels, 2), T.DepthToSpace(2, "CRD"), torch.nn.PixelShuffle(2)
    to_depth, unshuffle = T.SpaceToDepth(2, "CRD"), torch.nn.PixelUnshuffle(2)
    pixels, wide = deep.movedim(1, -1).contiguous(), levels.movedim(1, -1).contiguous()
    verdicts += [
        _bandwidth_row("DepthToSpace 2, float32", to_space, shuffle, deep / 255, passes),
        _bandwidth_row("DepthToSpace 2, NHWC", to_space, lambda x: shuffle(x.movedim(-1, 1)), pixels, passes, "NHWC"),
        _bandwidth_row("SpaceToDepth 2, NHWC", to_depth, lambda x: unshuffle(x.movedim(-1, 1)), wide, passes, "NHWC"),
        _bandwidth_row("Normalize", T.Normalize(MEAN, STD), theirs.Normalize(MEAN, STD), levels / 255, passes),
    ]
    for name in ("float32", "float16", "bfloat16"):
        dtype = getattr(torch, name)
        both = (each.Compose([each.ToDtype(dtype, True), each.Normalize(MEAN, STD)]) for each in (T, theirs))
        verdicts.append(_bandwidth_row(f"ToDtype to {name} and Normalize", *both, levels, passes))
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of photos")
    parser.add_argument("--passes", type=int, default=9, help="timed passes; the median counts (default: %(default)s)")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        print("Skipped: this benchmark needs an NVIDIA GPU, and torch finds none.")
        return
    photos = [open_rgb(path) for path in find_photos(arguments.folder, _BATCH)]
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {len(photos)} photos.")
    print_verdicts(measure_pipelines(photos, arguments.passes) + measure_bandwidth(arguments.passes))


if __name__ == "__main__":
    main()
