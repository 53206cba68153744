"""How long a new process waits for its first result."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from .report import print_header, print_row
from .targets import Verdict

CACHE_STATES = ("empty cache", "warm cache")
# Seconds allowed in each state.
LIMITS = {"train": (10, 1.5), "eval": (10, 1.5), "small": (10, 1.5)}

PROGRAM = """
import sys, time, torch
start = time.perf_counter()
from PIL import Image
from pixmill import transforms
from benchmarks.workloads import WORKLOADS
workload = WORKLOADS[sys.argv[1]]
workload.build(transforms)(Image.new("RGB", workload.inputs.size or (500, 375)))
print(time.perf_counter() - start)
"""


def measure_startup() -> list[Verdict]:
    print_header("Seconds to the first result", "In a new process, after `import torch`.", ["work", *CACHE_STATES])
    verdicts = []
    for work, limits in LIMITS.items():
        with tempfile.TemporaryDirectory() as cache:
            waits = [_first_result(work, cache) for _ in CACHE_STATES]  # The first run warms it for the second.
        print_row([work, *(f"{wait:.2f}" for wait in waits)])
        for state, wait, limit in zip(CACHE_STATES, waits, limits, strict=True):
            verdicts.append(Verdict(f"first {work} result, {state}", f"under {limit} s", f"{wait:.2f} s", wait < limit))
    return verdicts


def _first_result(work: str, cache: str) -> float:
    environment = {**os.environ, "PIXMILL_CACHE_DIR": cache}
    root = Path(__file__).parents[1]
    return float(subprocess.check_output([sys.executable, "-c", PROGRAM, work], env=environment, cwd=root))
