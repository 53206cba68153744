"""Arguments that are numbers as a rule, and may be tensors with a derivative where torchvision's may."""

import math
from typing import Any

from torch import Tensor

from ...core import arguments
from ...core.errors import NoTorchForm
from ...core.in_torch import InTorch
from ...core.interception import needs_torch
from ...core.pixels import Pixels
from ..primitives.colour import Tone, toned
from .forms.colour import CURVES
from .operands import as_floats, beside, first_channels, tensor_of, with_others_kept
from .running import as_images, in_batch


def number_or_learned(name: str, value: Any, low: float = -math.inf) -> Any:
    """As `arguments.number`, but a tensor that may not be read stays one, and is not checked."""
    if type(value) is not float and isinstance(value, Tensor) and value.numel() == 1 and needs_torch(value):
        return value.reshape(())
    return arguments.number(name, value, low)


def is_learned(*numbers: Any) -> bool:
    return any(type(number) is not float and isinstance(number, Tensor) for number in numbers)


def toned_by_any(pixels: Pixels, colours: int, kind: int, first: Any, second: Any = 0.0) -> Pixels:
    """As `toned`, with parameters from `number_or_learned`."""
    if type(first) is float is type(second) or not is_learned(first, second):
        return toned(pixels, colours, kind, first, second)
    if not pixels.dtype.is_float:
        raise NoTorchForm(f"a factor that is learned or traced needs a float image, got {pixels.dtype}")
    images = as_images(tensor_of(pixels))
    first, second = beside(first, images), beside(second, images)
    curved = CURVES[kind](as_floats(first_channels(images, colours)), Tone(pixels, colours, 1, ()), first, second)
    return InTorch(in_batch(with_others_kept(curved.to(images.dtype), images), pixels.batch))
