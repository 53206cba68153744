"""How long a new process waits for its first result."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from .report import print_header, print_row
from .targets import Verdict

CACHE_STATES = ("empty cache", "warm cache")
# Seconds allowed in each state; None is no target.
LIMITS: dict[str, tuple[float, float | None]] = {"train": (10, 1.5), "eval": (10, 1.5), "small": (10, 1.5)}
LIMITS |= dict.fromkeys(("simclr", "randaugment", "timm-eval", "timm-train"), (25, None))

PROGRAM = """
import sys, time, torch
if sys.argv[1].startswith("timm"):
    import timm.data
start = time.perf_counter()
from PIL import Image
from pixmill import transforms
from benchmarks.workloads import WORKLOADS
workload = WORKLOADS[sys.argv[1]]
pipeline, image = workload.build(transforms), Image.new("RGB", workload.inputs.size or (500, 375))
torch.manual_seed(0)
for _ in range(20):  # Enough draws to reach the steps that a pipeline often skips.
    pipeline(image)
print(time.perf_counter() - start)
"""


def measure_startup() -> list[Verdict]:
    print_header(
        "Seconds to the first result",
        "In a new process, after importing torch (and timm, for its rows). It includes 20 draws.",
        ["work", *CACHE_STATES],
    )
    verdicts = []
    for work, limits in LIMITS.items():
        if work.startswith("timm") and importlib.util.find_spec("timm") is None:
            continue
        with tempfile.TemporaryDirectory() as cache:
            waits = [_first_result(work, cache) for _ in CACHE_STATES]  # The first run warms it for the second.
        print_row([work, *(f"{wait:.2f}" for wait in waits)])
        for state, wait, limit in zip(CACHE_STATES, waits, limits, strict=True):
            if limit is not None:
                verdicts.append(
                    Verdict(f"first {work} result, {state}", f"under {limit} s", f"{wait:.2f} s", wait < limit)
                )
    return verdicts


def _first_result(work: str, cache: str) -> float:
    environment = {**os.environ, "PIXMILL_CACHE_DIR": cache}
    root = Path(__file__).parents[1]
    return float(subprocess.check_output([sys.executable, "-c", PROGRAM, work], env=environment, cwd=root))
