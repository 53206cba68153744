"""Running a pipeline as programs. Its steps are split at each cut into segments, and each segment is one program."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.nn.modules.module import _global_forward_hooks, _global_forward_pre_hooks

from ..core.containers import gpu_of
from ..core.in_torch import IN_TORCH
from ..core.interception import is_intercepted, needs_torch
from ..core.pixels import Memory, device_of
from ..core.roles import ANNOTATIONS, MASK, PICTURES, PLAIN, ROLE_OF_TYPE
from ..cpu_kernels.interpreter import interpret
from ..engine.border import TAGGED, role_of, tag, tagged
from ..engine.destinations import Destination
from ..engine.files.encoded import Encoded
from ..engine.placement import placed
from ..engine.program.images import ImagePrograms, can_be_traced
from ..engine.program.lone import LoneImages
from ..engine.program.tracer import Tracer
from ..engine.tagged import TaggedArray
from ..engine.tracking import Tracked
from ..engine.user_kernels import has_kernels
from . import draws
from .cuts import Cut, Snapshot, cut_by, inner_cut, own_cut
from .image_choice import kind_of
from .sample import Sample, listened
from .steps import is_called_as_usual, run_step
from .structure import narrowed, views_in
from .traced_sample import Riders, Settings, TracedSample, is_moved_by_steps

_EAGER_SAMPLES = 2
"""Tracing takes as long as ten eager calls, which a pipeline that is made for one call would not repay."""
_PLAIN = Settings(None, None)
_IN_TORCH = "it runs in torch's own operations"


def why_untraceable(image: Any) -> str | None:
    """For a tagged image or mask."""
    if type(image) is not TaggedArray or has_kernels(image.container.kind):
        return "it is within an operator, or has kernels of the user's"
    if type(image.pixels) is not Memory and device_of(image.pixels) == IN_TORCH:
        return _IN_TORCH
    if not can_be_traced(image):
        return "it is empty"
    if image.container.mode in ("P", "PA") and image.container.role is not MASK:
        return "its palette differs from image to image"
    return "it is a draft" if type(image.pixels) is Encoded and image.pixels.file.draft else None


def _are_views(traced: dict[int, Any], sample: Sample) -> bool:
    """Whether each plain leaf is a view by itself, and so is certainly an image."""
    views = views_in(sample.structure)
    return all(range(place, place + 1) in views for place, leaf in traced.items() if leaf.container.role is PLAIN)


def _sorted_out(sample: Sample) -> tuple[dict[int, Any], list[int]] | str:
    """The tagged leaves to trace, by their places, and the places of those that ride along. Or why there are none."""
    traced, riding, sizes = {}, [], set()
    for place, leaf in enumerate(sample.leaves):
        if not is_moved_by_steps(leaf):
            continue
        role = role_of(leaf)
        if (role not in PICTURES and role not in ANNOTATIONS) or has_kernels(kind_of(leaf)):
            return "the sample holds a class of the user's"
        if len(sample.leaves) == 1 and type(leaf) is torch.Tensor and needs_torch(leaf):  # known without opening it
            return f"of the image, {_IN_TORCH}"
        try:
            leaf = tagged(leaf, sample.layout if role in PICTURES else None)
        except (RuntimeError, TypeError, ValueError):  # the step that takes it will say what is wrong
            return "the sample holds what no step can read"
        sizes.add(leaf._size())
        if role in PICTURES or (role is MASK and leaf.ndim == 2):
            if reason := why_untraceable(leaf):
                return f"of the image, {reason}"
            traced[place] = leaf
        else:
            riding.append(place)
            sample.leaves[place] = leaf
    roles = [leaf.container.role for leaf in traced.values() if leaf.container.role is not MASK]
    if not roles:
        return "the sample has no image"
    if len(sizes) > 1 or (PLAIN in roles and len(roles) > 1 and not _are_views(traced, sample)):
        return "the sample has parts of several sizes, or a plain array beside its image"
    return traced, riding


class Segment:
    """Steps that run as one program, on `device` if that is given. With `own`, it is the `_run` of that one step."""

    def __init__(self, steps: list[Any], device: str | None, own: bool = False) -> None:
        self.steps, self.device, self.own = steps, device, own
        self.programs = ImagePrograms(self._trace, draws.rules() or (0, 0))
        self.lone = LoneImages(self.programs, _PLAIN, why_untraceable)
        self.if_annotated: Sequence[Part] | None = None
        """What runs in its place on a sample with annotations, if it cannot take those. With no parts, it is eager."""

    def _trace(self, tracer: Tracer, images: list[TaggedArray], settings: Settings) -> tuple[list[TaggedArray], Any]:
        sample = TracedSample(tracer, images, settings)
        self._run_eagerly(sample)
        sample._follow_layout()
        return sample.leaves, sample.layout

    def _run_eagerly(self, sample: Sample) -> None:
        for place in sample.in_turn(range(len(self.steps))):
            self.steps[place]._run(sample) if self.own else run_step(self.steps[place], sample)

    def result_for(self, value: Any, generator: Any) -> Any:
        """The caller's result for a sample that is one real image, with no layout or device. None for any other."""
        if self.device is not None or ROLE_OF_TYPE[type(value)] not in PICTURES:
            return None
        try:
            image = tag(value)
        except (RuntimeError, TypeError, ValueError):  # the step that takes it will say what is wrong
            return None
        return self.lone.result_for(image, generator)

    def run(self, sample: Sample, destination: Destination | None, before_cut: bool = False) -> None:
        is_plain = sample.structure is sample.layout is sample.device is None and type(destination) is Destination
        is_plain = is_plain and not (before_cut and gpu_of(sample.leaves[0]) is not None)
        if is_plain and (result := self.result_for(sample.leaves[0], draws.current_generator())) is not None:
            sample.leaves[0] = result
            return None
        found = _sorted_out(sample)
        if isinstance(found, str):
            if sample.listener is not None:
                sample.listener.cut(self.steps[0], found)
            return self._run_eagerly(sample)
        (traced, riding), leaves, device = found, sample.leaves, self.device or sample.device
        if self.if_annotated is not None and (riding or any(role_of(leaf) is MASK for leaf in traced.values())):
            return (
                _run_parts(self.if_annotated, sample, destination) if self.if_annotated else self._run_eagerly(sample)
            )
        images = list(traced.values()) if device is None else [placed(image, device) for image in traced.values()]
        settings = Settings(sample.layout, device, frozenset([role_of(leaves[place]) for place in riding]))
        if len(traced) > 1 and views_in(sample.structure):
            kept = map(traced.__contains__, range(len(leaves)))
            settings = settings._replace(structure=narrowed(sample.structure, kept))
        if destination is not None:
            destination.borrows = sample.borrows
            if before_cut and device_of(images[0].pixels) is not None:
                destination = None  # a finished image takes a launch of its own, which the cut may not need
        for place in riding if device is not None else ():  # masks with channels move too, even if no step applies
            if role_of(leaves[place]) is MASK:
                leaves[place] = placed(tagged(leaves[place]), device)
        places = list(traced)
        riders = Riders(sample, riding, places) if riding else None
        results, layout = self.programs.run(images, destination, settings, riders, draws.current_generator())
        for place, result in zip(places, results, strict=True):
            sample.leaves[place] = result
        sample.alone = False
        if destination is not None:
            sample.layout = layout
        return None


Part = Segment | Cut


def _in_order(steps: Sequence[Any], annotated: bool, device: str | None, layout: str | None) -> list[Any]:
    """The steps, with those of a plain `Compose` in its place if it holds a cut."""
    opened = []
    for step in steps:
        plain = is_called_as_usual(step) and step._runs_in_order and not (step.device or step.layout)
        opens = plain and not own_cut(step, annotated) and inner_cut(step, annotated, device, layout)
        opened += _in_order(step._inner_steps(), annotated, device, layout) if opens else [step]
    return opened


def _split(steps: Sequence[Any], annotated: bool, device: str | None, layout: str | None) -> list[Part]:
    parts: list[Part] = []
    for step in _in_order(steps, annotated, device, layout):
        own_device = step.device if is_called_as_usual(step) and step.device != "cpu" else None
        last = parts[-1] if parts else None
        if cut := cut_by(step, annotated, own_device or device, layout):
            parts.append(cut)
        elif isinstance(last, Segment) and (own_device or device) in (None, last.device or device):
            last.steps.append(step)
        else:
            parts.append(Segment([step], own_device))
    for part in () if annotated else parts:
        if isinstance(part, Segment) and any(cut_by(step, True, part.device or device, layout) for step in part.steps):
            part.if_annotated = _split(part.steps, True, device, layout)
    return parts


def _cut_as_a_whole(step: Any, annotated: bool) -> Cut | None:
    return own_cut(step, annotated) or inner_cut(step, annotated, step.device, step.layout)


def parts_of(step: Any, annotated: bool = False) -> list[Part]:
    """What does the work of the `_run` of one of our steps. Nothing, if the step is a cut as a whole."""
    if step._runs_in_order and not own_cut(step, annotated):
        return _split(step._inner_steps(), annotated, step.device, step.layout)
    if _cut_as_a_whole(step, annotated):
        return []
    segment = Segment([step], None, own=True)
    if not annotated and not parts_of(step, True):
        segment.if_annotated = []
    return [segment]


class _Known:
    """A step's parts, for as long as nothing in it changes."""

    def __init__(self, step: Any) -> None:
        self.step, self.samples = step, 0
        self.snapshot: Snapshot | None = None
        self.parts: list[Part] = []
        self.first: Segment | None = None
        """The first part, if a call of the step begins by computing that and nothing else."""

    def __eq__(self, other: object) -> bool:
        """It lies among the step's attributes, and is no change to them."""
        return other is None or type(other) is _Known

    def __reduce__(self) -> Any:
        return type(None), ()


def known_parts(step: Any, listener: Any, samples: int = 1) -> list[Part]:
    """As `parts_of`, for a call on that many samples. Nothing, if the call is to be eager."""
    if listener is not None:
        return parts_of(step) if listener.sees_programs else []
    if is_intercepted():
        return []
    known = step._segments
    if known is not None and known.step is not step:  # the attributes were copied from another step
        known = None
    if known is not None and known.snapshot is not None:
        if known.snapshot.holds():
            return known.parts
        known = None
    if known is None:
        vars(step)["_segments"] = known = _Known(step)
        interpret.address()  # so that all compiling is in the first call
    known.samples += samples
    if known.samples > _EAGER_SAMPLES:
        snapshot = Snapshot(step)
        known.parts, known.snapshot = parts_of(step), snapshot
        first, following = [*known.parts, None, None][:2]
        ends = following is None or (isinstance(following, Cut) and following.needs_real_images)
        hooked = step._backward_hooks or step._backward_pre_hooks or not is_called_as_usual(step)
        if isinstance(first, Segment) and ends and not (hooked or step.layout or step.device):
            known.first = first
    return known.parts


def result_of_call(step: Any, value: Any) -> Any:
    """What `step(value)` gives, without the layers of a module's call. `NotImplemented` if those have work to do."""
    known = step._segments
    if known is None or known.first is None or _global_forward_hooks or _global_forward_pre_hooks:
        return NotImplemented
    if listened.listener is not None or known.step is not step or not known.snapshot.holds():
        return NotImplemented
    result = known.first.result_for(value, draws.state.generator or torch.default_generator)
    if result is None or len(known.parts) == 1:
        return NotImplemented if result is None else result
    sample = Sample((result,), None)
    _run_parts(known.parts[1:], sample, Destination())
    return sample.value()


def _run_parts(parts: Sequence[Part], sample: Sample, destination: Destination | None) -> None:
    for index, part in enumerate(parts, 1):
        if index == len(parts):
            ending = destination
        else:
            following = parts[index]
            ending = Destination() if type(following) is Cut and following.needs_real_images else None
        if type(part) is Segment:
            part.run(sample, ending, index < len(parts))
        elif isinstance(part, Cut):
            _run_cut(part, sample, ending)


def _run_cut(cut: Cut, sample: Sample, destination: Destination | None) -> None:
    if sample.listener is not None:
        sample.listener.cut(cut.step, cut.reason)
    run_step(cut.step, sample, functools.partial(run_own, destination=destination, is_named=True))


def run_own(step: Any, sample: Sample, destination: Destination | None, is_named: bool = False) -> None:
    """Do the work of the `_run` of one of our steps. Images may be written to `destination`, or else stay lazy."""
    if parts := known_parts(step, sample.listener):
        return _run_parts(parts, sample, destination)
    if sample.listener is not None and not is_named and (cut := _cut_as_a_whole(step, False)):
        sample.listener.cut(step, cut.reason)
    sample.destination = destination if step._needs_real_images else None
    step._run(sample)
    sample.destination = None
    return None


def run_pipeline(pipeline: Callable[..., Any], sample: Sample, destination: Destination | None) -> None:
    """As `run_step`, by programs. With a destination, no image in the sample is lazy afterwards."""
    run_step(pipeline, sample, functools.partial(run_own, destination=destination))
    if destination is not None:
        sample._follow_layout()
        destination.borrows = sample.borrows
        sample.alone, finish = False, functools.partial(_finished, destination)
        sample.leaves = list(map(finish, sample.leaves))


def _finished(destination: Destination, leaf: Any) -> Any:
    if type(leaf) in (TaggedArray, Tracked):
        return destination.taken(leaf)
    return leaf._deliver() if type(leaf) in TAGGED else leaf
