"""Whether memory stays flat over a great many calls with changing sizes."""

import io
import mmap
import sys
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

import pixmill
from pixmill import functional as F
from pixmill import transforms as T

from .report import print_header, print_row
from .targets import Verdict
from .workloads import WORKLOADS, normalized

CALLS, CHECKS = 1_000_000, 5
ALLOWED_GROWTH = 8 << 20
"""After the first fifth of the calls: ten bytes for each of the rest, which is less than any Python object."""


def _jpeg(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG")
    return file.getvalue()


def _ways() -> list[Callable[[np.ndarray, int], Any]]:
    """Each takes an image and a side. Sizes change on the way in and on the way out."""
    train = normalized(T, T.RandomResizedCrop(32), T.RandomHorizontalFlip())
    scaled, collate = normalized(T, T.Resize(24)), pixmill.Collate(train)
    colour = normalized(T, T.RandomResize(16, 64), *WORKLOADS["simclr"].build(T).transforms[1:4], T.RandAugment())
    return [
        lambda pixels, side: train(pixels),
        lambda pixels, side: train(pixmill.open_image(_jpeg(pixels))),
        lambda pixels, side: scaled(Image.fromarray(pixels)),
        lambda pixels, side: colour(pixels),
        lambda pixels, side: collate([(pixels, side)] * (1 + side % 3)),
        lambda pixels, side: F.resize(torch.from_numpy(pixels).permute(2, 0, 1), [side, side + 7], "bicubic"),
        lambda pixels, side: F.rotate(pixels, side + len(pixels) / 99, "bilinear", expand=True, fill=side),
        lambda pixels, side: F.gaussian_blur(pixels, 5, side / len(pixels)),
        lambda pixels, side: T.Compose([T.Pad(side % 9), T.RandomCrop(8)])(pixels, pixmill.Mask(pixels[..., 0])),
    ]


def resident_sizes(calls: int) -> list[int]:
    """The process's bytes after each fifth of the calls."""
    random, ways, sizes, numbers = np.random.default_rng(0), _ways(), [], count()
    canvas = random.integers(0, 256, (200, 200, 3), np.uint8)
    for _ in range(CHECKS):
        for _ in range(calls // CHECKS):
            height, width, side = random.integers(16, 200, 3).tolist()
            ways[next(numbers) % len(ways)](canvas[:height, :width], side)
        sizes.append(int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE)
    return sizes


def measure_leaks() -> list[Verdict]:
    if sys.platform != "linux":
        print("\nSkipping leaks: it reads Linux's /proc.")
        return []
    print_header("Megabytes over many calls", "Resident memory, as sizes change with each call.", ["calls", "memory"])
    sizes = resident_sizes(CALLS)
    for check, size in enumerate(sizes, 1):
        print_row([f"{CALLS * check // CHECKS:,}", f"{size / 1e6:.1f}"])
    growth, goal = sizes[-1] - sizes[0], f"grows under {ALLOWED_GROWTH / 1e6:.0f} MB"
    return [Verdict(f"memory over {CALLS:,} calls", goal, f"{growth / 1e6:+.1f} MB", growth < ALLOWED_GROWTH)]
