"""Pixel values to test with. No global random generator moves."""

import math

import numpy as np
import torch

CONTENTS = ("ramp", "noise", "extremes", "flat")
"""The easiest to read comes first, so that a failing case shrinks to it."""


def noise(*shape: int, dtype: torch.dtype = torch.uint8, seed: int = 0, extremes: bool = False) -> torch.Tensor:
    """Values from black to white, or only those two."""
    random = np.random.default_rng(seed)
    if dtype.is_floating_point or dtype is torch.bool:
        shares = random.random(shape)
        return torch.from_numpy(shares.round() if extremes or dtype is torch.bool else shares).to(dtype)
    white, kind = torch.iinfo(dtype).max, np.dtype(str(dtype).removeprefix("torch."))
    values = random.integers(0, 1 if extremes else white, shape, kind, endpoint=True)
    return torch.from_numpy(values * white if extremes else values)


def filled(shape: tuple[int, ...], dtype: torch.dtype, content: str, seed: int) -> torch.Tensor:
    if content == "flat":
        return noise(1, dtype=dtype, seed=seed).expand(shape).contiguous()
    if content != "ramp":
        return noise(*shape, dtype=dtype, seed=seed, extremes=content == "extremes")
    counts = np.arange(1, math.prod(shape) + 1).reshape(shape) % (2 if dtype is torch.bool else 101)
    return torch.from_numpy(counts / 100 if dtype.is_floating_point else counts).to(dtype)
