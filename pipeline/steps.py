"""Running one step of a pipeline eagerly: its Python runs, and describes the work as primitives."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from ..core.in_torch import IN_TORCH
from ..core.pixels import device_of
from ..engine.border import takes_tagged_arrays
from ..engine.tagged import TaggedArray
from ..engine.torch_ops.running import check_derivatives
from .sample import Sample, name_of

OWN_PROGRAMS = "it runs a program of its own for each sample or view"


class Runnable:
    """What `Transform` tells the code that runs it. A new class sets these only if it is unusual."""

    _segments: Any = None
    """What `segments.py` knows of the step. It is in no slot, as `torch.export` cannot wrap a module that has any."""
    _in_python: ClassVar[str | None] = None
    """Why no program can hold the step, if that is so."""
    _needs_real_images: ClassVar[bool] = False
    """Whether such a step computes its input first, so that the steps before it may as well."""
    _draws_in_python: ClassVar[bool] = False
    """Whether a program calls out to `_draw`, which may then use any code. It gets the images' shapes, not pixels."""
    _runs_in_order: ClassVar[bool] = False
    """Whether it does nothing but run its `_inner_steps`."""
    _is_a_users_function: ClassVar[bool] = False
    """Whether its `transform` only calls one, so that `torch.compile` may trace that."""

    def _why_in_python(self, annotated: bool) -> str | None:
        """As `_in_python`, for a sample that has or has not masks, boxes or keypoints."""
        return self._in_python

    def _unwrapped_steps(self) -> Sequence[Any]:
        """Those that it holds, but whose parts run in their place. A change to one still counts."""
        return ()

    def _inner_steps(self) -> Sequence[Any]:
        """Those that it may run on the sample."""
        return ()

    def _chance_to_run(self) -> float:
        """That of a draw which does not skip the step. Planning tries both outcomes, however rare one is."""
        return 1.0

    def _choices(self) -> Sequence[dict[str, Any]]:
        """All that it can draw, if it picks one of its inner steps. Planning tries each."""
        return ()


def is_called_as_usual(step: Any) -> bool:
    """Whether it is ours and a call of it would do only what its `_run` does."""
    return isinstance(step, Runnable) and step._called_as_usual and not (step._forward_hooks or step._forward_pre_hooks)  # type: ignore[attr-defined]


def run_step(step: Any, sample: Sample, run: Callable[[Any, Sample], None] | None = None) -> None:
    """Run one of ours within the sample's pass, by `run` if that is given. Anything else is called."""
    if sample.listener is None:
        return _run_step(step, sample, run)
    with sample.listener.running(sample):
        return _run_step(step, sample, run)


def _run_step(step: Any, sample: Sample, run: Callable[[Any, Sample], None] | None) -> None:
    if not is_called_as_usual(step):
        sample.fuse(step) if takes_tagged_arrays(step) else sample.call(step)
    elif step.device is not None and step.device != sample.device:
        with sample.running_on(step.device):
            run_step(step, sample, run)
    elif step.layout is not None and step.layout != sample.layout:
        with sample.laid_out_as(step.layout):
            run_step(step, sample, run)
    elif run is None:
        step._run(sample)
    else:
        run(step, sample)
    for leaf in sample.leaves:
        if type(leaf) is TaggedArray and device_of(leaf.pixels) == IN_TORCH:
            check_derivatives(leaf.pixels, functools.partial(name_of, step))  # while it is known which step to name


def run_steps(steps: Sequence[Any], places: Sequence[int], sample: Sample) -> None:
    """The steps at those places, in turn."""
    for place in sample.in_turn(places):
        run_step(steps[place], sample)
