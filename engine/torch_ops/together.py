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
        if type(step) is Tone and len(step.curves) > 3:
            curves = (step.curves[start : start + 3] for start in range(0, len(step.curves), 3))
            steps += [Tone(step.source, step.colours, step.white, curve, step.lookup, step.fit) for curve in curves]
        elif type(step) in (Resample, Nearest) and steps and type(steps[-1]) is Window and steps[-1].only_crops:
            steps[-1] = ResizedCrop(steps[-1], step)
        else:
            steps.append(step)
    return steps


def _likeness(step: Any) -> Any:
    source = step.source
    sizes = source.channels, int(source.height), int(source.width), step.channels, int(step.height), int(step.width)
    return type(step), form_of(step).alike(step), step.dtype, source.dtype, sizes


class _Bundle:
    """Samples whose chains are alike from first to last, so that their images need never be taken apart."""

    def __init__(self, to_go: Sequence[int], samples: list[int], images: list[Tensor]) -> None:
        self.to_go, self.samples = list(to_go), samples
        """For each step that has not run, a number that steps share if they are alike."""
        self.images = images
        """Theirs as far as they have come: in one NCHW tensor, or at first in one of ...CHW for each."""


def _joined(images: Sequence[Tensor]) -> Tensor:
    """As NCHW."""
    if len(images) == 1:
        return as_images(images[0])
    return torch.stack(list(images)) if {each.ndim for each in images} == {3} else torch.cat([*map(as_images, images)])


def computed_together(column: Sequence[Pixels]) -> Tensor:
    """The results, which have one shape, stacked."""
    sources, chains = zip(*(chain_of(into_torch(pixels)) for pixels in column), strict=True)
    if len(devices := sorted(map(str, {source.tensor.device for source in sources}))) > 1:
        raise ValueError(f"results must be on one device to be stacked, got some on {' and '.join(devices)}")
    steps = list(map(_regrouped, chains))
    numbers: dict[Hashable, int] = {}
    alike: dict[tuple[int, ...], list[int]] = {}
    for sample, chain in enumerate(steps):
        likenesses = [numbers.setdefault(_likeness(step), len(numbers)) for step in chain]
        alike.setdefault(tuple(likenesses), []).append(sample)
    bundles = [_Bundle(key, samples, [sources[i].tensor for i in samples]) for key, samples in alike.items()]
    # The one with the most steps to go chooses the next, so that a step which only some have leaves the rest in line.
    while wanted := max((bundle.to_go for bundle in bundles), key=len)[:1]:
        group = [bundle for bundle in bundles if bundle.to_go[:1] == wanted]
        each = [steps[sample][-len(bundle.to_go)] for bundle in group for sample in bundle.samples]
        images = run(each, _joined([part for bundle in group for part in bundle.images]))
        counts = [images.shape[0] // len(each) * len(bundle.samples) for bundle in group]
        for bundle, share in zip(group, images.split_with_sizes(counts) if len(group) > 1 else [images], strict=True):
            bundle.images, bundle.to_go = [share], bundle.to_go[1:]
    return in_batch(_in_first_order(bundles), (len(column), *column[0].batch))


def _in_first_order(bundles: Sequence[_Bundle]) -> Tensor:
    if len(bundles) == 1 < len(bundles[0].samples):  # one sample alone might still be a view of the caller's
        return _joined(bundles[0].images)
    shares: dict[int, Tensor] = {}
    for bundle in bundles:
        images, count = _joined(bundle.images), len(bundle.samples)
        shares |= zip(bundle.samples, images.chunk(count) if count > 1 else [images], strict=True)
    return torch.cat([shares[sample] for sample in sorted(shares)])
