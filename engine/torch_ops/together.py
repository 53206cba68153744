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

    def __init__(self, likenesses: Sequence[Hashable]) -> None:
        self.likenesses = likenesses
        self.samples: list[int] = []
        self.images: list[Tensor] = []
        """Theirs as far as they have come, in one NCHW tensor or several."""


def _joined(images: Sequence[Tensor]) -> Tensor:
    return images[0] if len(images) == 1 else torch.cat(list(images))


def computed_together(column: Sequence[Pixels]) -> Tensor:
    """The results, which have one shape, stacked."""
    sources, chains = zip(*(chain_of(into_torch(pixels)) for pixels in column), strict=True)
    if len(devices := sorted(map(str, {source.tensor.device for source in sources}))) > 1:
        raise ValueError(f"results must be on one device to be stacked, got some on {' and '.join(devices)}")
    steps = list(map(_regrouped, chains))
    bundles: dict[Hashable, _Bundle] = {}
    for sample, source in enumerate(sources):
        likenesses = tuple(map(_likeness, steps[sample]))
        bundle = bundles.setdefault(likenesses, _Bundle(likenesses))
        bundle.samples.append(sample)
        bundle.images.append(as_images(source.tensor))
    # Those with the most steps to go move first, so that a step which only some have leaves the rest in line.
    for to_go in range(max(map(len, steps)), 0, -1):
        groups: dict[Hashable, list[_Bundle]] = {}
        for bundle in bundles.values():
            if len(bundle.likenesses) >= to_go:
                groups.setdefault(bundle.likenesses[-to_go], []).append(bundle)
        for group in groups.values():
            each = [steps[sample][-to_go] for bundle in group for sample in bundle.samples]
            images = run(each, _joined([part for bundle in group for part in bundle.images]))
            counts = [images.shape[0] // len(each) * len(bundle.samples) for bundle in group]
            for bundle, share in zip(group, images.split(counts) if len(group) > 1 else [images], strict=True):
                bundle.images = [share]
    return in_batch(_in_first_order(list(bundles.values())), (len(column), *column[0].batch))


def _in_first_order(bundles: Sequence[_Bundle]) -> Tensor:
    if len(bundles) == 1 < len(bundles[0].samples):  # one sample alone might still be a view of the caller's
        return _joined(bundles[0].images)
    shares: dict[int, Tensor] = {}
    for bundle in bundles:
        shares |= zip(
            bundle.samples, _joined(bundle.images).unflatten(0, (len(bundle.samples), -1)).unbind(), strict=True
        )
    return torch.cat([shares[sample] for sample in sorted(shares)])
