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
LIMITS: dict[str, tuple[float | None, float | None]] = dict.fromkeys(("train", "eval", "randaugment"), (3, 0.3))
LIMITS |= {"loader": (5, 0.3), "simclr": (None, None), "timm-train": (None, None)}

PROGRAM = """
import io, sys, time, torch
if sys.argv[1].startswith("timm"):
    import timm.data
from PIL import Image
import pixmill
from benchmarks.workloads import WORKLOADS
image = Image.effect_noise((500, 375), 60).convert("RGB")
image.save(file := io.BytesIO(), "JPEG")
start = time.perf_counter()
if sys.argv[1] == "loader":
    collate = pixmill.Collate(WORKLOADS["train"].build(pixmill.transforms))
    files = [pixmill.open_image(file) for _ in range(64)]
    loader = torch.utils.data.DataLoader(files, 32, num_workers=2, collate_fn=collate, multiprocessing_context="fork")
    next(batches := iter(loader))
else:
    WORKLOADS[sys.argv[1]].build(pixmill.transforms)(image)
print(time.perf_counter() - start)
"""


def measure_startup() -> list[Verdict]:
    print_header(
        "Seconds to the first result",
        "In a new process, after the imports. The targets are for a wheel: an editable install has no kernels.",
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
