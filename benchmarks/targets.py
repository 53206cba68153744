"""What a speed target is, and the verdict on one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from .inputs import CHANNELS_LAST, CHW, CONTAINERS, NUMPY, PIL


class Column(NamedTuple):
    library: str
    container: str


class Verdict(NamedTuple):
    work: str
    target: str
    measured: str
    met: bool | None  # None: a peer that the target speaks of is not installed.


class Baseline(NamedTuple):
    """The fastest of some columns."""

    name: str
    columns: tuple[Column, ...]


TORCHVISION_PIL = Baseline("torchvision on PIL", (Column("torchvision", PIL),))
TORCHVISION_BEST = Baseline("torchvision's best", tuple(Column("torchvision", c) for c in (PIL, CHW, CHANNELS_LAST)))
ALBUMENTATIONS = Baseline("albumentations", (Column("albumentations", NUMPY),))
TORCHVISION_CHANNELS_LAST = Baseline("torchvision on channels-last", (Column("torchvision", CHANNELS_LAST),))
OPENCV = Baseline("OpenCV", (Column("OpenCV", NUMPY),))
TIMM = Baseline("timm", (Column("timm", PIL),))
# Bare OpenCV is no transform library, so it is not among these.
BEST_PEER = Baseline("the best peer", TORCHVISION_BEST.columns + ALBUMENTATIONS.columns)


@dataclass(frozen=True)
class Target:
    """pixmill is `speedup` times as fast as the baseline, from every one of `containers`."""

    speedup: float
    baseline: Baseline
    containers: tuple[str, ...] = tuple(CONTAINERS)

    def verdicts(self, work: str, seconds: Mapping[Column, float]) -> Iterator[Verdict]:
        goal = f"{self.speedup:g}x {self.baseline.name}"
        if missing := {column.library for column in self.baseline.columns} - {column.library for column in seconds}:
            yield Verdict(work, goal, f"needs {' and '.join(sorted(missing))}", None)
            return
        baseline = min(seconds[column] for column in self.baseline.columns if column in seconds)
        for column, own in seconds.items():
            if column.library == "pixmill" and column.container in self.containers:
                ratio = baseline / own
                yield Verdict(f"{work}, {column.container} in", goal, f"{ratio:.2f}x", ratio >= self.speedup)
