"""`preview`: what a pipeline makes of an image, draw by draw or step by step."""

import copy
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import PIL.Image
import torch

from .. import albumentations as A
from ..albumentations.containers import FILTER
from ..core import arguments
from ..core.annotations import Annotation
from ..functional.values import per_channel
from ..pipeline.base import Transform
from ..pipeline.draws import current_generator
from ..pipeline.other_samples import Batch
from ..pipeline.recording import generators_restored
from ..pipeline.sample import Listener, Params, Sample, listening, step_name
from ..pipeline.structure import mapped
from ..transforms.branching import MultiView
from ..transforms.containers import Compose, Container
from .gallery import MOST_PICTURES, Gallery, Names
from .rasters import Normalization, Rendering
from .screen import presented
from .showing import checked_scenes, common_length


class _Witness(Listener):
    """Notes which steps ran, and how the last `Normalize` among them is undone."""

    def __init__(self) -> None:
        self.ran: list[str] = []
        self.skipped = False
        self.normalization: Normalization | None = None

    def remark_on(self, name: str) -> str:
        """What the step of that name, which has just ended, did."""
        ran, skipped = dict.fromkeys(self.ran), self.skipped
        self.ran, self.skipped = [], False
        if name in ran:
            return "undone for display" if name.endswith("Normalize") and self.normalization else ""
        return ", ".join(ran) or ("skipped by this draw" if skipped else "")

    def _note(self, step: Any) -> None:
        self.ran.append(step_name(step))
        if step_name(step).endswith("Normalize") and hasattr(step, "mean") and hasattr(step, "std"):
            self.normalization = per_channel("mean", step.mean), per_channel("std", step.std)

    def params(self, step: Any, draw: Callable[[], Params | None]) -> Params | None:
        params = draw()
        self.skipped |= params is None
        if params is not None and step._lazy and not isinstance(step, (Container, A.BaseCompose)):
            self._note(step)
        return params

    @contextmanager
    def foreign(self, step: Any) -> Iterator[None]:
        self._note(step)
        yield


class _Tap(Transform):
    """Stands between two steps, and hands over the sample with the layout that it has there."""

    _in_python, _needs_real_images = "it shows the sample", True

    def __init__(self, look: Callable[[Any, str | None], None]) -> None:
        super().__init__()
        self.look = look

    def _run(self, sample: Sample) -> None:
        self.look(sample.value(), sample.layout)


def _in_sequence(step: Any) -> list[Any]:
    """The steps of a plain `Compose`, ours or torchvision's, or of a `Sequential`; else none."""
    kind = type(step)
    if kind is A.Compose:  # its chance, and its filters of boxes, are among these
        return list(step._nested()._inner_steps()) if step._nested() is step._parts[0] else []
    if kind.__name__ == "Compose" and kind.__module__.startswith(("pixmill.", "torchvision.")):
        return list(step.transforms)
    return list(step) if kind is torch.nn.Sequential else []


def _tapped(step: Any, tap_after: Callable[[Any], list[_Tap]]) -> list[Any]:
    if not (steps := _in_sequence(step)):
        return [step] if step is FILTER else [step, *tap_after(step)]
    inner = [tapped for each in steps for tapped in _tapped(each, tap_after)]
    return [Compose(inner, layout=getattr(step, "layout", None), device=getattr(step, "device", None))]  # type: ignore[call-arg]


def _copy(leaf: Any) -> Any:
    """For steps that work in place."""
    if isinstance(leaf, torch.Tensor):
        return leaf.detach().clone()
    return copy.deepcopy(leaf) if isinstance(leaf, (np.ndarray, PIL.Image.Image, Annotation)) else leaf


class _Preview:
    def __init__(self, pipeline: Any, inputs: tuple[Any, ...], layout: str | None, gallery: Gallery) -> None:
        self.pipeline, self.inputs, self.gallery = pipeline, inputs, gallery
        self.layout = layout if layout is not None or not isinstance(pipeline, Transform) else pipeline.layout
        self.groups: list[Any] = []
        modules = pipeline.modules() if isinstance(pipeline, torch.nn.Module) else ()
        self.has_views = any(isinstance(module, MultiView) for module in modules)

    def add(self, value: Any, layout: str | None, title: str, remark: str, normalization: Normalization | None) -> None:
        scenes = [scene for group in checked_scenes(value, layout, f"what {title} gives") for scene in group]
        self.groups.append(scenes)
        for scene in scenes:
            fits = normalization and max(map(len, normalization)) in (1, scene.values.shape[-1])
            if self.has_views and ((scene.values >= 0) & (scene.values <= 1)).all():
                fits = False  # the Normalize that ran was another view's
            heading = f"{title} {scene.title}".strip()
            self.gallery.add(scene, normalization if fits else None, heading, f"{scene.description}\n{remark}".strip())

    def run(self, title: str | None) -> None:
        """Adds the result of one call under `title`, or without one that of each step."""
        witness = _Witness()

        def tap(name: str) -> _Tap:
            def look(value: Any, layout: str | None) -> None:
                self.add(value, layout, name, "" if title else witness.remark_on(name), witness.normalization)

            return _Tap(look)

        steps = _tapped(self.pipeline, lambda step: [] if title else [tap(step_name(step))])
        with listening(witness):
            Compose([*steps, *([tap(title)] if title else [])])(*mapped(_copy, self.inputs), layout=self.layout)


def preview(
    pipeline: Callable[..., Any],
    *inputs: Any,
    draws: int = 7,
    steps: bool = False,
    seed: int | None = None,
    names: Names = None,
    value_range: Sequence[float] | None = None,
    percentiles: Sequence[float] | None = None,
    bands: int | Sequence[int] | None = None,
    alpha: bool = False,
    columns: int | None = None,
    size: int | None = None,
    layout: str | None = None,
    display: bool = True,
) -> PIL.Image.Image:
    """Display an image or sample beside several `draws` of `pipeline`, or with `steps=True` after each of its steps.

    The draws are those that the next calls would make, or those of `seed`. No random generator moves, and the input is
    never changed. A `Normalize` is undone for display. The other arguments and the result are those of `show`.

    `steps=True` also opens nested `Compose`s and `nn.Sequential`s, and says what a random container chose or skipped.

    >>> pipeline = T.Compose([T.RandomResizedCrop(160), T.ColorJitter(0.4, 0.4), T.RandomHorizontalFlip()])
    >>> image = PIL.Image.new("RGB", (200, 150), "teal")
    >>> pixmill.preview(pipeline, image, draws=3).save("draws.png")
    >>> pixmill.preview(pipeline, image, steps=True).save("steps.png")
    """
    arguments.check_pipeline(pipeline)
    count, steps = arguments.integer("draws", draws, 1, MOST_PICTURES - 1), arguments.flag("steps", steps)
    display = arguments.flag("display", display)
    if isinstance(pipeline, A.Compose) and len(inputs) == 1:
        inputs = (pipeline._marked(inputs[0]),)
    value = inputs[0] if len(inputs) == 1 else inputs
    view = _Preview(
        pipeline, inputs, layout, Gallery(columns, size, names, Rendering(value_range, percentiles, bands, alpha))
    )
    checked_scenes(value, view.layout, "preview's input")
    view.add(value, view.layout, "input", "", None)
    with generators_restored(), Batch([value]).offered():  # a Mosaic without a dataset repeats the sample
        if seed is not None:
            for reseed in (current_generator().manual_seed, random.seed, np.random.seed):
                reseed(arguments.integer("seed", seed, 0, 2**32 - 1))
        for title in [None] if steps else [f"draw {number + 1}" for number in range(count)]:
            view.run(title)
    return presented(view.gallery.picture(common_length(view.groups)), display)
