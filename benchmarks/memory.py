"""Peak memory beyond input and output, on a 100-megapixel image."""

import multiprocessing
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import torch

from pixmill import transforms

from .inputs import CHW, CONTAINERS, NUMPY
from .report import print_header, print_row
from .targets import Verdict
from .workloads import WORKLOADS, halve

WORKS = {name: WORKLOADS[name].build for name in ("train", "eval", "resize-bilinear")} | {"halve": halve}
MEASURED_CONTAINERS = (NUMPY, CHW)
SIDE = 10_000
INPUT_BYTES = 3 * SIDE * SIDE
ALLOWED_SHARE = 0.1


def measure_memory() -> list[Verdict]:
    if sys.platform != "linux":
        print("\nSkipping memory: it reads Linux's /proc.")
        return []
    print_header(
        "Megabytes beyond input and output",
        f"Peak resident memory on a {SIDE} x {SIDE} RGB image of {INPUT_BYTES / 1e6:.0f} MB.",
        ["work", *MEASURED_CONTAINERS],
    )
    # A process for each figure, so that no buffer left by earlier work hides an allocation.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    verdicts = []
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for work in WORKS:
            extras = [pool.submit(_extra_bytes, work, container).result() for container in MEASURED_CONTAINERS]
            print_row([work, *(f"{extra / 1e6:.1f}" for extra in extras)])
            share, goal = max(extras) / INPUT_BYTES, f"under {ALLOWED_SHARE:.0%} of the input"
            verdicts.append(Verdict(f"memory, {work}", goal, f"{share:.1%}", share < ALLOWED_SHARE))
    return verdicts


def _extra_bytes(work: str, container: str) -> int:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    call = WORKS[work](transforms)
    warm_up, image = (CONTAINERS[container](np.full((side, side, 3), 128, np.uint8)) for side in (SIDE // 5, SIDE))
    call(warm_up)  # The compiler's memory does not grow with the image.
    Path("/proc/self/clear_refs").write_text("5")  # Resets this process's peak to its present size.
    before = _peak_bytes()
    result = call(image)
    return max(0, _peak_bytes() - before - result.nbytes)


def _peak_bytes() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[0])
