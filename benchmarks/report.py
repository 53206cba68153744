"""Prints Markdown, a row as soon as it is measured."""

import platform
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from types import ModuleType

from pixmill.cpu_kernels.target import INSTRUCTION_SET

from .targets import Verdict


def print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(title: str, note: str, columns: Sequence[str]) -> None:
    print(f"\n## {title}\n\n{note}\n")
    print_row(columns)
    print("|---|" + "--:|" * (len(columns) - 1))


def print_machine(peers: Mapping[str, ModuleType]) -> None:
    versions = {"Python": platform.python_version()}
    versions |= {name: version(name) for name in ("numba", "numpy", "pillow", "torch")}
    versions |= {name: module.__version__ for name, module in peers.items()}
    print(f"{_cpu_name()}, {INSTRUCTION_SET} kernels, one thread.")
    print(", ".join(f"{name} {number}" for name, number in versions.items()) + ".")


def print_verdicts(verdicts: Sequence[Verdict]) -> None:
    words = {True: "met", False: "**missed**", None: "not measured"}
    print_header(
        "Targets",
        f"{sum(bool(verdict.met) for verdict in verdicts)} of {len(verdicts)} met.",
        ["work", "target", "measured", "verdict"],
    )
    for work, target, measured, met in verdicts:
        print_row([work, target, measured, words[met]])


def _cpu_name() -> str:
    if sys.platform == "darwin":
        return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
    if sys.platform == "linux" and (found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())):
        return found[1]
    return platform.processor() or platform.machine()
