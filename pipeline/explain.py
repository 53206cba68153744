"""Showing what a pipeline does: which steps fuse into which compiled call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..core.arguments import check_pipeline
from ..core.pixels import Pixels, lengths_of
from ..core.switches import switched
from ..cpu_kernels import stage
from ..cpu_kernels.target import INSTRUCTION_SET
from ..engine.destinations import Destination
from ..engine.evaluation import watch
from ..engine.files.image_file import ImageFile, decodings_told_to
from ..engine.gpu import queue
from ..engine.primitives.primitive import Region, Stages
from .markup import FOREIGN, SKIPPED, explanation_html
from .other_samples import Batch
from .recording import generators_restored
from .sample import Listener, Params, Sample, listening, name_of, step_name
from .segments import run_pipeline
from .steps import OWN_PROGRAMS


class Explanation(str):
    """The text, which a notebook or prompt shows without quotes."""

    kernel_calls: int
    """How many times the pipeline entered compiled code."""
    foreign_steps: list[str]
    """The steps that are not pixmill's own, and so ran as they are."""
    cuts: list[tuple[str, str]]
    """The name of each step that no program holds, and the reason. Its Python runs on every call."""
    taken_over: list[str]
    """For a loader or a dataset, the work that pixmill does."""
    left: list[str]
    """For a loader or a dataset, the work that it does not do, each with what to change."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return explanation_html(self)


def _described(pixels: Pixels) -> str:
    return " x ".join(map(str, lengths_of(pixels))) + f" {pixels.dtype}"


class _Narrator(Listener):
    sees_programs = True

    def __init__(self, pipeline: Any, name: str | None) -> None:
        self.pipeline, self.name = pipeline, name
        self.lines: list[str] = []
        self.waiting: list[str] = []
        self.foreign_steps: list[str] = []
        self.cuts: dict[tuple[str, str], None] = {}
        self.kernel_calls = 0

    def cut(self, step: Any, reason: str) -> None:
        if not (step is self.pipeline and reason == OWN_PROGRAMS):  # around everything, such a step cuts nothing
            self.cuts[name_of(step), reason] = None

    def params(self, step: Any, draw: Callable[[], Params | None]) -> Params | None:
        params = draw()
        if step._lazy and not (hasattr(step, "transforms") and params is not None):
            self.waiting.append(step_name(step) + (SKIPPED if params is None else ""))
        return params

    def part(self, name: str) -> None:
        self.waiting.append(name)

    @contextmanager
    def foreign(self, step: Any) -> Iterator[None]:
        self.flush()
        self.foreign_steps.append(step_name(step))
        self.lines.append(f"{FOREIGN}: {step_name(step)}")
        yield

    def decoding(self, decoder: str, file: ImageFile, height: int, width: int, shrink: int) -> None:
        scale = f" at 1/{shrink} scale" if shrink > 1 else ""
        source = f"a {file.height} x {file.width} {file.format} file"
        self.lines.append(f"decode ({decoder}): {height} x {width} pixels{scale} from {source}")

    def kernel_call(self, result: Pixels, stages: Stages, source: Region) -> None:
        reading = f"reads {source[2]} x {source[3]} pixels, writes {_described(result)}"
        self.kernel(INSTRUCTION_SET, f"stages: {' -> '.join(map(stage.name_of, stages))}", reading)

    def launches(self, device: int, result: Pixels, schedule: Any) -> None:
        for launch in schedule.launches:
            last = [f"writes {_described(result)}"] if launch is schedule.launches[-1] else []
            self.kernel(f"cuda:{device}", f"launch: {launch.name}", *last)

    def kernel(self, place: str, *details: str) -> None:
        self.kernel_calls += 1
        steps = self.name or ", ".join(dict.fromkeys(self.waiting) if len(self.waiting) > 64 else self.waiting)
        self.lines += [f"kernel {self.kernel_calls} ({place}): {steps or 'for the same step'}"]
        self.lines += [f"    {detail}" for detail in details]
        self.waiting = []

    def flush(self) -> None:
        if self.waiting:
            self.lines.append(f"no kernel needed: {', '.join(self.waiting)}")
        self.waiting = []


def explain_call(pipeline: Callable[..., Any], *inputs: Any) -> Explanation:
    check_pipeline(pipeline)
    with Batch([inputs[0] if len(inputs) == 1 else inputs]).offered():  # a Mosaic without a dataset repeats the sample
        return narrated(pipeline, lambda: run_pipeline(pipeline, Sample(inputs, None), Destination()))


def narrated(pipeline: Any, run: Callable[[], object], name: str | None = None) -> Explanation:
    """The kernels that `run` enters on behalf of `pipeline`. With `name`, each is given that in place of its steps."""
    narrator = _Narrator(pipeline, name)
    with (
        generators_restored(),
        listening(narrator),
        decodings_told_to(narrator.decoding),
        switched(watch, "on_call", narrator.kernel_call),
        switched(queue.state, "on_launch", narrator.launches),
    ):
        run()
    narrator.flush()
    cuts = [f"cut at {name}: {reason}" for name, reason in narrator.cuts]
    explanation = Explanation("\n".join([*(narrator.lines or ["no kernel needed"]), *cuts]))
    explanation.cuts, explanation.taken_over, explanation.left = list(narrator.cuts), [], []
    explanation.kernel_calls, explanation.foreign_steps = narrator.kernel_calls, narrator.foreign_steps
    return explanation
