"""Noise and dropout that follow from a seed. All images of a batch, and of one size, get the same."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import arguments
from ..core.addresses import Constants
from ..core.arithmetic import noise
from ..core.dtypes import FLOAT32, UINT8, UINT16
from ..core.open_numbers import Held, any_open, tracing
from ..core.packing import table
from ..core.pixels import Pixels
from ..engine.border import adjust_input
from ..engine.evaluation import in_memory
from ..engine.primitives.combine import AddNoise
from ..engine.primitives.noise import Cover, Noise, Stream
from ..engine.primitives.values import cast
from ..engine.program.stand_ins import OpenAddress, lasting
from ..engine.tagged import TaggedArray, fill_constants
from .modes import has_alpha, with_colours_changed

SEEDS = (1 << 28) - 1
"""How many there are: the most that a program draws by itself."""
FILLINGS = {"random": noise.RANDOM_SAMPLES, "random_uniform": noise.RANDOM_HOLES}
_EVERYWHERE = 1, Constants(np.array([0, 0, arguments.MAX_SIDE, arguments.MAX_SIDE], np.int64))
_UNBOUNDED = -math.inf, math.inf
_MOST = 1e30


def _checked_seed(seed: Any) -> int:
    return arguments.integer("seed", seed, 0, SEEDS)


def _noisy(pixels: Pixels, colours: int, seed: int, per_channel: bool, kind: int, *amounts: Any) -> Pixels:
    dtype, stream = pixels.dtype, Stream(_checked_seed(seed), per_channel, colours)
    source = pixels if dtype is UINT8 else cast(pixels, FLOAT32)
    return cast(Noise(source, stream, kind, dtype.is_integer, amounts, (0, dtype.white)), dtype)


@adjust_input
def normal_noise(image: Any, seed: int, mean: float, sigma: float, per_channel: bool = True) -> Any:
    """Add normal noise, on the scale where white is 1, and clip. Integers get only its whole part."""
    white = image.pixels.dtype.white
    mean, sigma = arguments.number("mean", mean, -1, 1) * white, arguments.number("sigma", sigma, 0, 1) * white
    return with_colours_changed(image, _noisy, seed, per_channel, noise.ADD_NORMAL, mean, sigma)


@adjust_input
def coarse_normal_noise(image: Any, seed: int, mean: float, sigma: float, per_channel: bool, scale: float) -> Any:
    """As `normal_noise`, with the noise drawn at `scale` times the size and enlarged. No program can hold this."""
    mean, sigma = arguments.number("mean", mean, -1, 1), arguments.number("sigma", sigma, 0, 1)

    def add(pixels: Pixels, colours: int) -> Pixels:
        dtype, height, width = pixels.dtype, pixels.height, pixels.width
        floats = TaggedArray(cast(in_memory(pixels), FLOAT32), image.container)
        small = floats._window(0, 0, max(int(height * scale), 1), max(int(width * scale), 1))
        stream = _stream(image, seed, per_channel)
        field = Noise(
            _covered(small, stream, _EVERYWHERE, 1.0, 0).pixels, stream, noise.ADD_NORMAL, False, (0, 1), _UNBOUNDED
        )
        enlarged = in_memory(floats._with(field)._resized(height, width, "bilinear", False).pixels)
        amounts = mean * dtype.white, sigma * dtype.white
        return cast(AddNoise(floats.pixels, enlarged, colours, *amounts, dtype.is_integer, (0, dtype.white)), dtype)

    return image if 0 in image._size() else with_colours_changed(image, add)


@adjust_input
def uniform_gain_noise(image: Any, seed: int, low: float, high: float, per_channel: bool = True) -> Any:
    """Multiply each sample by a number from `low` to `high`, and clip."""
    low, high = arguments.number_range("multiplier", (low, high), 0, _MOST)
    return with_colours_changed(image, _noisy, seed, per_channel, noise.MULTIPLY_UNIFORM, low, high - low)


def _with_sensor_noise(pixels: Pixels, colours: int, seed: int, turn: float, intensity: float) -> Pixels:
    if colours != 3:
        raise ValueError(f"a camera's noise needs an image of 3 channels, got {colours}")
    return _noisy(pixels, 3, seed, True, noise.SENSOR, turn, intensity)


@adjust_input
def sensor_noise(image: Any, seed: int, hue_sigma: float, intensity: float) -> Any:
    """A camera's noise at high ISO: normal noise in the hue, in degrees, and pixels that light up.

    A pixel goes `intensity` of the way to white for each of its Poisson events, whose rate is `intensity` times the
    deviation of the image's lightness.
    """
    turn, intensity = arguments.number("hue_sigma", hue_sigma, 0, 1e6), arguments.number("intensity", intensity, 0, 1e6)
    return with_colours_changed(image, _with_sensor_noise, seed, turn / 360, intensity)


def _covered(image: TaggedArray, stream: Stream, holes: Any, chance: float, fill: Any, colours: Any = None) -> Any:
    """`colours` says for each whether it is covered. By default all are."""
    pixels, filling = image.pixels, noise.GIVEN_FILL
    if isinstance(fill, str):
        if pixels.dtype not in (UINT8, UINT16, FLOAT32):
            raise TypeError(f"a random fill needs an image of uint8, uint16 or float32, got {pixels.dtype}")
        filling, fill = FILLINGS[fill], 0
    colour = lasting(fill_constants(arguments.fill_values(fill), pixels.dtype, pixels.channels, image.container.mode))
    covered = table(colours or [1] * stream.colours, np.int64)
    return image._with(Cover(pixels, stream, holes, round(chance * noise.CERTAIN), covered, filling, colour))


def _stream(image: TaggedArray, seed: int, per_channel: bool = False) -> Stream:
    return Stream(_checked_seed(seed), per_channel, image.pixels.channels - has_alpha(image))


@adjust_input
def drop_pixels(image: Any, seed: int, probability: float, fill: Any = 0, per_channel: bool = False) -> Any:
    """Set each pixel of an image or mask, or each sample, to `fill` with that probability. See `fill_holes`."""
    return _covered(image, _stream(image, seed, per_channel), _EVERYWHERE, arguments.probability(probability), fill)


@adjust_input
def drop_channels(image: Any, channels: Sequence[int], fill: Any = 0) -> Any:
    """Set those channels to `fill`. A number that is no channel's is passed over, so a program can draw fewer."""
    if not arguments.is_sequence(channels):
        raise TypeError(f"channels must be a sequence of channel numbers, got {channels!r}")
    given = [arguments.integer("channels", each) for each in channels]
    dropped = [sum(channel == each for each in given) for channel in range(image.pixels.channels)]
    return _covered(image, _stream(image, 0), _EVERYWHERE, 1.0, fill, dropped)


class _HeldTable(OpenAddress):
    """Stands for `Constants` that Python makes in each call."""

    __slots__ = ("stands_for",)


def checked_holes(holes: Any) -> np.ndarray:
    """As a new array, with a row of four int64 for each."""
    numbers = arguments.as_numbers(holes)
    if numbers.size % 4 or not (np.abs(numbers, dtype=np.float64) <= arguments.MAX_SIDE).all():
        raise ValueError(f"holes must have a left, top, right and bottom for each, in pixels; got {holes!r:.80}")
    return numbers.astype(np.int64).reshape(-1, 4)


def _hole_table(holes: Any) -> tuple[int, Constants, int]:
    constants = Constants(checked_holes(holes))
    return len(constants.values), constants, constants.address


def _holes(holes: Any) -> tuple[int, Any]:
    if type(holes) is Held:
        count, real, address = tracing.tracer.call_out(_hole_table, (holes,))
        held = _HeldTable(address)
        held.stands_for = real  # type: ignore[attr-defined]
        return count, held
    if type(holes) is list and any_open(*holes):
        return len(holes) // 4, table(holes, np.int64)
    return _hole_table(holes)[:2]


@adjust_input
def fill_holes(image: Any, holes: Any, fill: Any = 0, seed: int = 0) -> Any:
    """Fill rectangles of an image or mask. `holes` has the left, top, right and bottom of each, flat or in rows.

    `fill` is a number, one for each channel, "random" for noise, or "random_uniform" for a random colour in each hole.
    """
    return _covered(image, _stream(image, seed), _holes(holes), 1.0, fill)
