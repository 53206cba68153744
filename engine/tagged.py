"""The tagged array: pixels that may not have been computed yet, and the container that they will go back into."""

import functools
import math
from typing import Any

import numpy as np

from ..core.addresses import Constants
from ..core.arguments import MAX_SIDE, is_too_long
from ..core.arithmetic.borders import CONSTANT
from ..core.containers import ArrayContainer, Container
from ..core.dtypes import BOOL, DType
from ..core.in_torch import IN_TORCH
from ..core.pixels import Pixels, device_of
from ..core.replacement import container_like, opened_like
from ..core.symbols import FREE_SIZES, Symbol
from ..core.warps import Mapping
from .evaluation import deliver, in_container, note_reading, uploaded
from .primitives.resampling import resampled
from .primitives.warping import Transpose, warped
from .primitives.windows import Window, copied, inner_window


class TaggedArray:
    """What a function under `adjust_input` gets in place of the caller's image.

    It has a `shape`, a `dtype` and a `layout` (a letter for each axis), and `np.asarray` gives its pixels. Every
    pixmill function takes one and returns one without computing anything, which is how their work fuses.
    """

    __slots__ = ("container", "pixels")

    def __init__(self, pixels: Pixels, container: Container) -> None:
        self.pixels, self.container = pixels, container

    @property
    def layout(self) -> str:
        return self.container.layout.letters

    @property
    def shape(self) -> tuple[int, ...]:
        return self.container.layout.shape_of(self.pixels)

    @property
    def ndim(self) -> int:
        return len(self.layout)

    @property
    def dtype(self) -> Any:
        """A torch dtype if the caller gave a tensor, else a NumPy one."""
        return self.container.native_dtype(self.pixels.dtype)

    def __repr__(self) -> str:
        return f"TaggedArray({self.container.kind.__name__}, {self.pixels.dtype}, {self.layout}, shape={self.shape})"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """Always a new array, so changing it cannot reach the caller's image."""
        if self.pixels.dtype.numpy is None:
            raise TypeError(f"NumPy has no {self.pixels.dtype}; convert the image with to_dtype first")
        note_reading("np.asarray")
        return np.asarray(deliver(self.pixels, ArrayContainer(self.container.layout)), dtype)

    def with_pixels(self, values: Any) -> "TaggedArray":
        """A copy of `values` in place of this image: the caller gets it in the type that they gave.

        `values` is an array or a tensor in this image's layout, with or without a channel axis, or a PIL image.
        """
        memory = opened_like(values, self.container.layout)
        device = device_of(self.pixels)
        container = container_like(self.container, memory)
        return TaggedArray(
            memory
            if device in (None, memory.device) or IN_TORCH in (device, memory.device)
            else uploaded([(memory, None)], device)[0],
            container,
        )

    # The methods below are for pixmill's own functions, and trust their arguments.

    def _size(self) -> tuple[int, int]:
        return self.pixels.height, self.pixels.width

    def _with(self, pixels: Pixels) -> "TaggedArray":
        """Other pixels, in the same container."""
        return TaggedArray(pixels, self.container if pixels.channels == 1 else self.container.with_channel_axis())

    def _deliver(self) -> Any:
        return deliver(self.pixels, self.container)

    def _computed(self) -> "TaggedArray":
        """The same pixels in memory, for several results to read."""
        return TaggedArray(in_container(self.pixels, self.container), self.container)

    def _copied(self) -> "TaggedArray":
        """For a function that has changed nothing, where torchvision's gives a copy."""
        return self._with(copied(self.pixels))

    def _window(
        self, top: int, left: int, height: int, width: int, border: int = CONSTANT, fill: tuple[float, ...] = (0,)
    ) -> "TaggedArray":
        """A rectangle that may reach outside the image."""
        pixels = self.pixels
        is_known = not isinstance(pixels.height + pixels.width, Symbol)  # else one primitive must serve every size
        if is_known and top >= 0 and left >= 0 and top + height <= pixels.height and left + width <= pixels.width:
            if height == pixels.height and width == pixels.width:
                return self
            return TaggedArray(inner_window(pixels, top, left, height, width, 1, 1), self.container)
        if is_too_long(height) or is_too_long(width):
            raise MemoryError(f"a result of {height} x {width} pixels is too large; a side may have {MAX_SIDE}")
        if border != CONSTANT and not (pixels.height and pixels.width):
            raise ValueError(f"an image of {pixels.height} x {pixels.width} pixels can only be padded with a constant")
        constants = fill_constants(fill, pixels.dtype, pixels.channels, self.container.mode)
        return TaggedArray(Window(pixels, top, left, height, width, 1, 1, border, constants), self.container)

    def _flipped(self, y_step: int, x_step: int) -> "TaggedArray":
        """Each step is 1, or -1 to reverse that axis."""
        pixels = self.pixels
        if y_step < 0 and type(turned := pixels.exposed(Transpose)) is Transpose:
            # A flip takes one row at a time, and a transposition makes four whatever it is asked for.
            return TaggedArray(turned.source, self.container)._flipped(x_step, y_step)._transposed()
        height, width = pixels.height, pixels.width
        top, left = 0 if y_step > 0 else height - 1, 0 if x_step > 0 else width - 1
        return TaggedArray(inner_window(pixels, top, left, height, width, y_step, x_step), self.container)

    def _transposed(self) -> "TaggedArray":
        return TaggedArray(Transpose(self.pixels), self.container)

    def _resized(self, height: int, width: int, interpolation: str, antialias: bool) -> "TaggedArray":
        pixels = self.pixels
        if (
            not isinstance(pixels.height + pixels.width, FREE_SIZES)
            and height == pixels.height
            and width == pixels.width
        ):
            return self
        return TaggedArray(resampled(pixels, self.container, height, width, interpolation, antialias), self.container)

    def _warped(self, mapping: Mapping, interpolation: str, border: int, fill: tuple[float, ...]) -> "TaggedArray":
        pixels, container = self.pixels, self.container
        constants = fill_constants(fill, pixels.dtype, pixels.channels, container.mode)
        return TaggedArray(warped(pixels, container, mapping, interpolation, border, constants), container)


@functools.lru_cache(maxsize=256)
def fill_constants(fill: tuple[float, ...], dtype: DType, channels: int, mode: str | None) -> Constants:
    """A fill value for each channel, in the image's dtype."""
    if len(fill) not in (1, channels):
        raise ValueError(f"fill must be one value or one for each of the image's {channels} channels, got {fill}")
    for value in fill:
        if dtype.is_float:
            fits = not 1e300 < abs(value) < math.inf
        else:
            fits = not math.isnan(min(value, 1)) if dtype is BOOL else dtype.lowest - 1 < value < dtype.white + 1
        if not fits:
            limits = f" ({dtype.lowest} to {dtype.white})" if dtype.is_integer else ""
            raise ValueError(f"fill must be a number that fits the image's dtype {dtype}{limits}, got {value!r}")
    values = [int(value) if dtype.is_integer else value for value in fill]
    if mode == "1":
        values = [255 if value else 0 for value in values]
    return Constants(dtype.array(values * (channels // len(values))))
