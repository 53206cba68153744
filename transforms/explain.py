"""Showing what a pipeline does: which steps fuse into which compiled call."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from ..core.pixels import Pixels
from ..cpu_kernels.stage import name_of
from ..cpu_kernels.target import INSTRUCTION_SET
from ..engine.evaluation import watch
from ..engine.primitive import Region, Stages
from . import draws
from .containers import Compose, Container
from .sample import Listener, Params, listening, step_name


class Explanation(str):
    """The text, which a notebook or prompt shows without quotes."""

    kernel_calls: int
    """How many times the pipeline entered compiled code."""
    foreign_steps: list[str]
    """The steps that are not pixmill's own, and so ran as they are."""

    def __repr__(self) -> str:
        return str(self)


class _Narrator(Listener):
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.waiting: list[str] = []
        self.foreign_steps: list[str] = []
        self.kernel_calls = 0

    def params(self, step: Any, draw: Callable[[], Params | None]) -> Params | None:
        params = draw()
        if step._lazy and not (isinstance(step, Container) and params is not None):
            self.waiting.append(step_name(step) + (" (skipped by this draw)" if params is None else ""))
        return params

    @contextmanager
    def foreign(self, step: Any) -> Iterator[None]:
        self.flush()
        self.foreign_steps.append(step_name(step))
        self.lines.append(f"not fused, runs as it is: {step_name(step)}")
        yield

    def kernel_call(self, result: Pixels, stages: Stages, source: Region) -> None:
        self.kernel_calls += 1
        shape = " x ".join(map(str, (*result.batch, result.channels, result.height, result.width)))
        self.lines += [
            f"kernel {self.kernel_calls} ({INSTRUCTION_SET}): {', '.join(self.waiting) or 'for the same step'}",
            f"    stages: {' -> '.join(map(name_of, stages))}",
            f"    reads {source[2]} x {source[3]} pixels, writes {shape} {result.dtype}",
        ]
        self.waiting = []

    def flush(self) -> None:
        if self.waiting:
            self.lines.append(f"no kernel needed: {', '.join(self.waiting)}")
        self.waiting = []


@contextmanager
def _generators_restored() -> Iterator[None]:
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng(devices=[]), draws.drawing_from(None):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


def explain(pipeline: Callable[..., Any], *inputs: Any) -> Explanation:
    """Run `pipeline` on an image or sample, and say which steps fused into which kernel, on which instruction set.

    It describes the draw that the next call would make, and leaves the random generators as they were.

    >>> pipeline = T.Compose([T.Resize(32), T.CenterCrop(24), T.ToImage(), T.ToDtype(torch.float32, scale=True)])
    >>> pixmill.explain(pipeline, PIL.Image.new("RGB", (80, 60)))  # doctest: +ELLIPSIS
    kernel 1 (...): Resize, CenterCrop, ToImage, ToDtype
        stages: read -> resample_bytes -> write_scaled
        reads 53 x 53 pixels, writes 3 x 24 x 24 float32
    """
    if not callable(pipeline):
        raise TypeError(f"pipeline must be a transform or another callable, got {pipeline!r}")
    narrator = _Narrator()
    previous, watch.on_call = watch.on_call, narrator.kernel_call
    try:
        with _generators_restored(), listening(narrator):
            Compose([pipeline])(*inputs)
    finally:
        watch.on_call = previous
    narrator.flush()
    explanation = Explanation("\n".join(narrator.lines) or "no kernel needed")
    explanation.kernel_calls, explanation.foreign_steps = narrator.kernel_calls, narrator.foreign_steps
    return explanation
