"""Arguments that are numbers as a rule, and may be tensors with a derivative where torchvision's may."""

import math
from collections.abc import Callable
from typing import Any

from torch import Tensor

from ...core import arguments
from ...core.arithmetic.borders import REFLECT
from ...core.errors import NoTorchForm
from ...core.in_torch import InTorch
from ...core.interception import needs_torch
from ...core.pixels import Pixels
from ..primitives.colour import Tone, toned
from .forms.colour import CURVES, hue_turned
from .forms.moves import padded
from .forms.stencils import convolved
from .operands import as_floats, beside, constant, first_channels, tensor_of, with_others_kept
from .running import as_images, in_batch, without_autocast


def number_or_learned(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> Any:
    """As `arguments.number`, but a tensor that may not be read stays one, and is not checked."""
    if type(value) is not float and isinstance(value, Tensor) and value.numel() == 1 and needs_torch(value):
        return value.reshape(())
    return arguments.number(name, value, low, high)


def is_learned(*numbers: Any) -> bool:
    return any(type(number) is not float and isinstance(number, Tensor) for number in numbers)


def _changed(pixels: Pixels, colours: int, change: Callable[..., Tensor], *numbers: Any) -> Pixels:
    """With the first `colours` channels replaced by `change(those as NCHW, *numbers)`."""
    if not pixels.dtype.is_float:
        raise NoTorchForm(f"a number that is learned or traced needs a float image, got {pixels.dtype}")
    images = as_images(tensor_of(pixels))
    with without_autocast(images):
        changed = change(as_floats(first_channels(images, colours)), *(beside(each, images) for each in numbers))
    return InTorch(in_batch(with_others_kept(changed.to(images.dtype), images), pixels.batch))


def toned_by_any(pixels: Pixels, colours: int, kind: int, first: Any, second: Any = 0.0) -> Pixels:
    """As `toned`, with parameters from `number_or_learned`."""
    if type(first) is float is type(second) or not is_learned(first, second):
        return toned(pixels, colours, kind, first, second)
    tone = Tone(pixels, colours, 1, ())
    return _changed(pixels, colours, lambda images, *numbers: CURVES[kind](images, tone, *numbers), first, second)


def with_learned_hue(pixels: Pixels, turn: Tensor) -> Pixels:
    return _changed(pixels, 3, lambda images, turn: hue_turned(images, turn, 1), turn)


def with_learned_blur(pixels: Pixels, x_size: int, y_size: int, x_sigma: Any, y_sigma: Any) -> Pixels:
    def blurred(images: Tensor, x_sigma: Any, y_sigma: Any) -> Tensor:
        images = padded(pixels, images, y_size // 2, x_size // 2, REFLECT)
        for size, sigma, shape in (x_size, x_sigma, (1, -1)), (y_size, y_sigma, (-1, 1)):
            distances = constant(list(range(-(size // 2), size // 2 + 1)), images) / sigma
            images = convolved(images, (distances.square() / -2).softmax(0).view(shape), pixels.channels)
        return images

    return _changed(pixels, pixels.channels, blurred, x_sigma, y_sigma)
