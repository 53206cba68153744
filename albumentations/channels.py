"""Transforms that rearrange channels."""

from typing import Any

from ..functional import permute_channels
from ..pipeline import draws
from ..pipeline.sample import Params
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
