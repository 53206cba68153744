"""Running a chain for each sample of a batch, with one call of a form for all samples that are at a like step."""

from collections.abc import Hashable, Sequence
from typing import Any

import torch
from torch import Tensor

from ...core.pixels import Pixels
from ..primitives.colour import Tone
from ..primitives.resampling import Nearest, Resample
from ..primitives.windows import Window
from .forms.resizing import ResizedCrop
from .operands import into_torch
from .registry import form_of
from .running import as_images, chain_of, in_batch, run


def _regrouped(chain: Sequence[Any]) -> list[Any]:
    """The steps in which samples are likeliest to agree: one curve at a time, and a crop with its resize."""
    steps: list[Any] = []
    for step in chain:
        if type(step) is Tone:
            curves = (step.curves[start : start + 3] for start in range(0, len(step.curves), 3))
            steps += [Tone(step.source, step.colours, step.white, curve, step.lookup, step.fit) for curve in curves]
        elif type(step) in (Resample, Nearest) and steps and type(steps[-1]) is Window and steps[-1].only_crops:
            steps[-1] = ResizedCrop(steps[-1], step)
        else:
            steps.append(step)
    return steps


def _likeness(step: Pixels, images: Tensor) -> Any:
    sizes = *map(int, images.shape), step.channels, int(step.height), int(step.width)
    return type(step), form_of(step).alike(step), step.dtype, images.dtype, sizes


def computed_together(column: Sequence[Pixels]) -> Tensor:
    """The results, which have one shape, stacked."""
    sources, chains = zip(*(chain_of(into_torch(pixels)) for pixels in column), strict=True)
    if len(devices := sorted({str(source.tensor.device) for source in sources})) > 1:
        raise ValueError(f"results must be on one device to be stacked, got some on {' and '.join(devices)}")
    current, waiting = [as_images(source.tensor) for source in sources], list(map(_regrouped, chains))
    whole = None  # all of `current` in one tensor, while one call has made them all
    # Those with the most steps to go move first, so that a step which only some have leaves the rest in line.
    while most := max(map(len, waiting)):
        groups: dict[Hashable, list[int]] = {}
        for sample, steps in enumerate(waiting):
            if len(steps) == most:
                groups.setdefault(_likeness(steps[0], current[sample]), []).append(sample)
        for group in groups.values():
            is_all = len(group) == len(column)
            images = whole if is_all and whole is not None else torch.cat([current[sample] for sample in group])
            images = run([waiting[sample].pop(0) for sample in group], images)
            whole = images if is_all else None
            for sample, share in zip(group, images.unflatten(0, (len(group), -1)).unbind(), strict=True):
                current[sample] = share
    return in_batch(torch.cat(current) if whole is None else whole, (len(column), *column[0].batch))
