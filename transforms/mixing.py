"""Transforms that mix the images of a batch, and their labels."""

import math
from typing import Any

import numpy as np
import torch

from ..core.annotations import plain_tensor
from ..core.arguments import integer, number
from ..core.pixels import check_fits_memory
from ..core.roles import ANNOTATIONS, PICTURES, PLAIN, VIDEO
from ..engine.border import tagged, untag
from ..engine.placement import placed
from ..functional.mixing import blend_with_previous, paste_from_previous
from ..pipeline import draws
from ..pipeline.sample import Params, Sample, is_pil, kind_of, query_size, role_of
from .labels import LabelsGetter, WithLabels


def checked_alpha(alpha: Any) -> float:
    if not 1e-38 < (checked := number("alpha", alpha)) < 1e38:
        raise ValueError(f"alpha must be greater than 0, and fit a float32; got {alpha!r}")
    return checked


def beta_share(alpha: float) -> float:
    """A draw from Beta(alpha, alpha), made as `torch.distributions` makes it."""
    concentration = torch.tensor([[alpha, alpha]], device="cpu")
    return torch._sample_dirichlet(concentration, generator=draws.state.generator)[0, 0].item()


class _Mix(WithLabels):
    _in_python, _needs_real_images = "it mixes a computed batch with itself", True

    def __init__(
        self, *, alpha: float = 1.0, num_classes: int | None = None, labels_getter: LabelsGetter = "default"
    ) -> None:
        super().__init__(labels_getter)
        self.alpha = checked_alpha(alpha)
        self.num_classes = None if num_classes is None else integer("num_classes", num_classes, 1)

    @classmethod
    def _arguments_of(cls, step: Any) -> dict[str, Any]:
        getter = getattr(step, "labels_getter", None) or getattr(step, "_labels_getter", None)
        if getattr(getter, "__name__", "") == "_find_labels_default_heuristic":  # torchvision keeps only the function
            getter = "default"
        return super()._arguments_of(step) | {"labels_getter": getter}

    def _check_labels(self, labels: Any) -> None:
        if role_of(labels) is not PLAIN:
            raise ValueError(f"labels must be a tensor or a NumPy array, got {type(labels).__name__}")
        shape, classes = tuple(labels.shape), self.num_classes
        if len(shape) == 1 and classes is None:
            raise ValueError(f"num_classes must be given for labels that are indices, got None for shape {shape}")
        if len(shape) not in (1, 2) or shape[1:] not in ((), (classes or shape[-1],)):
            raise ValueError(f"labels must have the shape (N,) or (N, {classes or 'num_classes'}), got {shape}")

    def _check_batch(self, leaf: Any, count: int) -> None:
        batch = leaf.pixels.batch
        axes = (1, 2) if kind_of(leaf) is np.ndarray else (2,) if role_of(leaf) is VIDEO else (1,)
        if len(batch) not in axes or batch[0] != count:
            raise ValueError(
                f"{type(self).__name__} needs a batch of {count} images or videos, one for each label; "
                f"got shape {leaf.shape} ({leaf.layout})"
            )

    def _mixed_labels(self, labels: Any, lam: float) -> Any:
        shares: Any = plain_tensor(untag(labels))
        if shares.ndim == 1:
            classes: Any = self.num_classes
            check_fits_memory(8 * classes * (len(shares) + 1), f"a batch of labels for {classes} classes")
            hits = shares.long()[:, None] == torch.arange(classes, device=shares.device)
            if shares.is_floating_point() or not hits.any(1).all():
                raise ValueError(f"labels must be integers from 0 to {classes - 1} (num_classes - 1), got {labels}")
            shares = hits.float()
        shares = shares if shares.is_floating_point() else shares.float()
        mixed = shares.roll(1, 0) * (1 - lam) + shares * lam
        return mixed.numpy() if issubclass(kind_of(labels), np.ndarray) else mixed

    def _run(self, sample: Sample) -> None:
        if any(role_of(leaf) in ANNOTATIONS or is_pil(leaf) for leaf in sample.leaves):
            raise ValueError(
                f"{type(self).__name__} takes batches and labels: no PIL images, masks, boxes or keypoints"
            )
        labels = self._labels(sample)
        self._check_labels(labels)
        leaves = sample.leaves
        label_places = [i for i, leaf in enumerate(leaves) if leaf is labels]
        if not label_places:
            raise ValueError("labels_getter must return one of the sample's own tensors or arrays, got a new one")
        places = [i for i in sample.candidates(without=labels) if role_of(leaves[i]) in PICTURES]
        for i in places:
            batch = tagged(leaves[i], sample.layout)
            self._check_batch(batch, labels.shape[0])
            leaves[i] = placed(batch, sample.device) if self._lazy else leaves[i]
        params = self._params(sample, [leaves[i] for i in places])
        if params is not None:
            params.update(labels=labels, batch_size=labels.shape[0])
            self._transform_leaves(sample, places + label_places, params)


class MixUp(_Mix):
    """Blend each image of a batch with the one before it, by a share drawn from Beta(alpha, alpha). Labels follow.

    Labels are class indices, with `num_classes`, or a row of probabilities for each image; they come back as rows.

    >>> images, labels = T.MixUp(num_classes=5)(torch.rand(2, 3, 4, 4), torch.tensor([0, 3]))
    >>> labels.shape, labels.sum().round().item()
    (torch.Size([2, 5]), 2.0)
    """

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"lam": beta_share(self.alpha)}

    def transform(self, inpt: Any, params: Params) -> Any:
        return (self._mixed_labels if inpt is params["labels"] else blend_with_previous)(inpt, params["lam"])


class CutMix(_Mix):
    """Cover a random rectangle of each image of a batch with that of the one before it. Labels follow, as in `MixUp`.

    >>> images, labels = T.CutMix(num_classes=5)(torch.rand(2, 3, 4, 4), torch.tensor([0, 3]))
    >>> images.shape, labels.shape
    (torch.Size([2, 3, 4, 4]), torch.Size([2, 5]))
    """

    def make_params(self, flat_inputs: list[Any]) -> Params:
        reach, (height, width) = math.sqrt(1 - beta_share(self.alpha)) / 2, query_size(flat_inputs)
        if not (height and width):
            raise ValueError(f"CutMix needs images with pixels, got {height} x {width}")
        x, y, across, down = draws.below(width), draws.below(height), int(reach * width), int(reach * height)
        left, top, right, bottom = max(x - across, 0), max(y - down, 0), min(x + across, width), min(y + down, height)
        return {
            "box": (left, top, right, bottom),
            "lam_adjusted": 1 - (right - left) * (bottom - top) / (width * height),
        }

    def transform(self, inpt: Any, params: Params) -> Any:
        if inpt is params["labels"]:
            return self._mixed_labels(inpt, params["lam_adjusted"])
        return paste_from_previous(inpt, params["box"])
