"""Running a processor's steps on a call's images: as a program, or on chains that Python has put together."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from ...engine.border import tag, tagged
from ...engine.placement import placed_together
from ...engine.stacks import Stack, Stacks, stacked
from ...engine.tagged import TaggedArray
from ...functional.conversion import as_tensor
from ...pipeline.base import Transform
from ...pipeline.batching import images_through, samples_through, upload
from ...pipeline.sample import Sample
from .joining import mapped


class Preprocess(Transform):
    """A function of one tagged image as a step of ours, so that it is traced. Its result is a new plain tensor."""

    def __init__(self, name: str, steps: Callable[[TaggedArray], TaggedArray]) -> None:
        super().__init__()
        self.__name__, self.steps = name, steps

    def transform(self, inpt: Any, params: dict[str, Any]) -> Any:
        return self.steps(as_tensor(inpt, torch.Tensor))._copied()

    def run_on(self, images: Sequence[Any], device: str | None) -> Any:
        """The results as one stacked tensor, or as a list if their shapes differ."""
        if len(images) == 1 and device is None:
            return self(images[0]).unsqueeze_(0)
        stacks = Stacks(len(images), False, lambda container: True)
        results = images_through(self, images, device, stacks)
        if results is None:
            samples = [Sample((image,), None, device) for image in images]
            if device is not None:
                upload(samples, device)
            results = [sample.assembled() for sample in samples_through(self, samples, stacks)]
        if all(type(result) is Stack for result in results):
            return results[0].value()
        # A view would keep the whole stack, of which the other entries were never written.
        return [each.value()[i].clone() if type(each) is Stack else each for i, each in enumerate(results)]


def lazily(images: Sequence[Any], device: str | None) -> list[TaggedArray]:
    """Prepared images on their way to plain tensors, for work on one that depends on the others."""
    sources = list(map(tag, images))
    return [as_tensor(image, torch.Tensor) for image in (placed_together(sources, device) if device else sources)]


def written(images: Sequence[TaggedArray]) -> Any:
    """Computed on several threads: as one stacked tensor, or as a list if their shapes differ."""
    if len({(image.shape, image.dtype) for image in images}) == 1:
        return stacked(images, tagged, False)
    return mapped(lambda image: image._copied()._deliver(), images)
