"""Transforms that rearrange or blank channels."""

from collections.abc import Sequence
from typing import Any

from ..core import arguments
from ..core.open_numbers import either
from ..functional import permute_channels
from ..functional.noise import drop_channels
from ..pipeline import draws
from ..pipeline.sample import Params
from .arguments import between, pair, whole
from .base import ImageOnlyTransform


class ChannelShuffle(ImageOnlyTransform):
    """Put the channels in a random order.

    >>> sorted(A.ChannelShuffle(p=1)(image=np.array([[[1, 2, 3]]], np.uint8))["image"][0, 0].tolist())
    [1, 2, 3]
    """

    def make_params(self, flat_inputs: list[Any]) -> Params:
        channels = flat_inputs[0].pixels.channels
        return {"channels_shuffled": draws.permutation(channels) if channels > 1 else None}

    def _change(self, inpt: Any, params: Params) -> Any:
        order = params["channels_shuffled"]
        return inpt if order is None else permute_channels(inpt, order)


class ChannelDropout(ImageOnlyTransform):
    """Set a number of random channels, from `channel_drop_range`, to `fill`.

    >>> sorted(A.ChannelDropout(fill=9, p=1)(image=np.ones((1, 1, 3), np.uint8))["image"][0, 0].tolist())
    [1, 1, 9]
    """

    def __init__(self, channel_drop_range: Sequence[int] = (1, 1), fill: float = 0, p: float = 0.5) -> None:
        super().__init__(p)
        self.channel_drop_range = whole("channel_drop_range", pair("channel_drop_range", channel_drop_range, 1))
        self.fill = arguments.number("fill", fill)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        """If fewer than the most channels are dropped, -1 stands for the others."""
        channels, (least, most) = flat_inputs[0].pixels.channels, self.channel_drop_range
        if most >= channels:
            raise ValueError(f"channel_drop_range must leave one of the {channels} channels, got {(least, most)}")
        count, order = between(least, most), draws.permutation(channels)
        return {"channels_to_drop": [either(place < count, order[place], -1) for place in range(most)]}

    def _change(self, inpt: Any, params: Params) -> Any:
        return drop_channels(inpt, params["channels_to_drop"], self.fill)
