"""What the families that keep an image's resolution have in common: their sizes come from the original's own code."""

import functools
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import torch

from ..loaders.copies import copy_with
from .classes import BACK_ENDS
from .conversion import Conversion, Size


@functools.cache
def _measuring(kind: type) -> type:
    """A subclass in which the back end's `resize` gives the size that it is asked for, and does nothing."""

    def resize(self: Any, image: Any, size: Any, *how: Any, **more: Any) -> Size:
        return size.height, size.width

    back_end = next(base for base in kind.__mro__ if base.__name__ in BACK_ENDS)
    return type("Measuring", (kind, type("MeasuringBackEnd", (back_end,), {"resize": resize})), {})


def blank(*shape: int) -> torch.Tensor:
    """For a function that needs an image only for its shape."""
    return torch.empty((), dtype=torch.uint8, device="cpu").expand(shape)


def integers(conversion: Conversion, values: list[Any]) -> Any:
    """Sizes or counts for the result. Where it is to hold tensors, making one here is much quicker than its own way."""
    return torch.from_numpy(np.array(values, np.int64)) if conversion.options.return_tensors == "pt" else values


class AnyResolution(Conversion):
    ignores: ClassVar[tuple[str, ...]] = "do_center_crop", "do_pad", "pad_size"
    as_they_are: ClassVar[tuple[str, ...]] = ()
    """The entries that the original adds to its finished `BatchFeature`, so that they never become tensors."""

    def __init__(self, processor: Any, arguments: Mapping[str, Any]) -> None:
        super().__init__(processor, arguments)
        self.measuring = copy_with(processor, _measuring(processor.__class__))
        """The original, with methods that give the size that they would resize to."""
        self._measured = functools.lru_cache(maxsize=1024)(self.measure)

    def measure(self, *shape: int) -> Size:
        """What the original resizes an image, or a clip, of that shape to. Its channels are left out."""
        raise NotImplementedError

    def size_for(self, *shape: int) -> Size:
        return self.ask(self._measured, *shape)

    def batch_feature(self, kind: Any, data: dict[str, Any]) -> Any:
        later = {key: data.pop(key) for key in self.as_they_are if key in data}
        result = super().batch_feature(kind, data)
        result.update(later)
        return result
