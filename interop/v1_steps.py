"""The steps of torchvision's first transforms API that draw otherwise than v2's, and what its presets need."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import torch

from .. import functional as F
from ..core import arguments
from ..core.arguments import Fill
from ..core.roles import GEOMETRY
from ..transforms import draws, policies
from ..transforms.base import Transform
from ..transforms.branching import Selection, checked_weights
from ..transforms.learned_policies import SUB_POLICIES
from ..transforms.per_type import checked_fill, fill_for
from ..transforms.policies import Policy, Space
from ..transforms.sample import Params, Sample, query_size
from ..transforms.windows import random_corner
from .global_random import python_random


class V1RandomChoice(Selection):
    def __init__(self, transforms: Sequence[Callable[..., Any]], p: Sequence[float] | None = None) -> None:
        super().__init__(transforms)
        self.p = None if p is None else checked_weights("p", p, len(transforms))

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"order": python_random().choices(range(len(self.transforms)), self.p)}


class V1RandomOrder(Selection):
    def make_params(self, flat_inputs: list[Any]) -> Params:
        order = list(range(len(self.transforms)))
        python_random().shuffle(order)
        return {"order": order}


class V1RandomCrop(Transform):
    """Draws both coordinates unless neither has room, and pads in up to three goes, which shows in mirrored borders."""

    _roles = GEOMETRY

    def __init__(
        self,
        size: int | Sequence[int],
        padding: int | Sequence[int] | None = None,
        pad_if_needed: bool = False,
        fill: Fill = 0,
        padding_mode: str = "constant",
    ) -> None:
        super().__init__()
        self.size = arguments.height_and_width("size", size)
        self.padding = arguments.left_top_right_bottom(0 if padding is None else padding)
        self.pad_if_needed = arguments.flag("pad_if_needed", pad_if_needed)
        arguments.border(padding_mode)
        self.fill, self.padding_mode = checked_fill(fill), padding_mode

    def make_params(self, flat_inputs: list[Any]) -> Params:
        (height, width), (rows, columns), (left, top, right, bottom) = query_size(flat_inputs), self.size, self.padding
        height, width = height + top + bottom, width + left + right
        paddings = [list(self.padding)] if any(self.padding) else []
        if self.pad_if_needed and width < columns:
            paddings.append([columns - width, 0])
            width = 2 * columns - width
        if self.pad_if_needed and height < rows:
            paddings.append([0, rows - height])
            height = 2 * rows - height
        top, left = random_corner(height, width, rows, columns)
        return {"paddings": paddings, "top": top, "left": left}

    def transform(self, inpt: Any, params: Params) -> Any:
        for padding in params["paddings"]:
            inpt = F.pad(inpt, padding, fill_for(inpt, self.fill), self.padding_mode)
        return F.crop(inpt, params["top"], params["left"], *self.size)


def _v1_space(space: Space, most_bits: int, spread: int) -> Space:
    """The solarize threshold is in levels, and the bits are rounded before they are subtracted."""

    def bits(count: int, height: int, width: int) -> torch.Tensor:
        return most_bits - (torch.arange(count, device="cpu") / ((count - 1) / spread)).round()

    return space | {"Posterize": (bits, False), "Solarize": (policies.between(255.0, 0.0), False)}


class _V1Policy(Policy):
    _operations: ClassVar = Policy._operations | {"Solarize": lambda image, level, *_: F.solarize(image, level)}

    def _negates(self) -> bool:
        return draws.below(2) == 1


class V1AutoAugment(_V1Policy, policies.AutoAugment):
    _AUGMENTATION_SPACE = _v1_space(policies.AutoAugment._AUGMENTATION_SPACE, 8, 4)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        pairs, size, operations = SUB_POLICIES[self.policy], query_size(flat_inputs), []
        place, chances, signs = self.get_params(len(pairs))
        for (name, probability, level), chance, positive in zip(pairs[place], chances, signs.tolist(), strict=True):
            if chance <= probability:
                bins, signed = self._AUGMENTATION_SPACE[name]
                magnitude = policies.magnitude_at(bins, 10, size, lambda: level)  # noqa: B023
                operations.append([name, -magnitude if signed and not positive else magnitude])
        return {"operations": operations}


class V1RandAugment(_V1Policy, policies.RandAugment):
    _AUGMENTATION_SPACE = _v1_space(policies.RandAugment._AUGMENTATION_SPACE, 8, 4)


class V1TrivialAugmentWide(_V1Policy, policies.TrivialAugmentWide):
    _AUGMENTATION_SPACE = _v1_space(policies.TrivialAugmentWide._AUGMENTATION_SPACE, 8, 6)


class V1AugMix(_V1Policy, policies.AugMix):
    _PARTIAL_AUGMENTATION_SPACE = _v1_space(policies.AugMix._PARTIAL_AUGMENTATION_SPACE, 4, 4)
    _AUGMENTATION_SPACE = _v1_space(policies.AugMix._AUGMENTATION_SPACE, 4, 4)


class ChannelsBeforeFrames(Transform):
    """A ...TCHW tensor as a ...CTHW view, which is what the video models take."""

    def _run(self, sample: Sample) -> None:
        sample.become(sample.value().transpose(-4, -3))
