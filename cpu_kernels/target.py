"""Which instruction set this process compiles for."""

import functools
import math
import os
from pathlib import Path

from llvmlite import binding as llvm
from numba.core import config

_AVX2 = {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"}
_AVX512 = _AVX2 | {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl", "avx512vbmi", "avx512vnni"}


def _usable_features() -> set[str]:
    """What the processor has, less what Numba's own settings rule out."""
    try:
        features = {name for name, present in llvm.get_host_cpu_features().items() if present}
    except RuntimeError:  # LLVM cannot read them on every platform
        return set()
    if config.CPU_FEATURES is not None:
        features &= {flag[1:] for flag in config.CPU_FEATURES.split(",") if flag.startswith("+")}
    if not config.ENABLE_AVX:
        features.discard("avx")
    return features


def _choose() -> str:
    wanted = os.environ.get("PIXMILL_INSTRUCTION_SET") or AVAILABLE[0]
    if wanted not in AVAILABLE:
        raise ValueError(f"PIXMILL_INSTRUCTION_SET must be one of {AVAILABLE} on this processor, got {wanted!r}")
    return wanted


_FEATURES = _usable_features()
AVAILABLE = [name for name, needs in (("avx512", _AVX512), ("avx2", _AVX2), ("portable", set())) if needs <= _FEATURES]
INSTRUCTION_SET = _choose()

# A level, not the exact processor, so that one cache serves a fleet of machines.
TRIPLE = llvm.get_process_triple()
CPU, CPU_FEATURES = {
    "avx512": ("x86-64-v4", "+avx512vbmi,+avx512vnni"),
    "avx2": ("x86-64-v3", ""),
    "portable": ("x86-64-v2" if {"sse4.2", "popcnt"} <= _FEATURES else "generic", ""),
}[INSTRUCTION_SET]

REGISTER = {"avx512": 64, "avx2": 32, "portable": 16}[INSTRUCTION_SET]
"""Bytes in a vector register."""
LANES = REGISTER // 4
"""32-bit lanes in a vector register."""


@functools.cache
def last_cache_size() -> float:
    """Bytes in the third level of cache; infinite where the system does not say."""
    try:
        return 1024 * int(Path("/sys/devices/system/cpu/cpu0/cache/index3/size").read_text().strip().removesuffix("K"))
    except (OSError, ValueError):
        return math.inf
