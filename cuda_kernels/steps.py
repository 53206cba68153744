"""The pointwise steps that a pass ends with: a list in the parameters, run on a thread's words in its registers.

All threads of a block take the same branches, and each step serves sixteen samples, so the list costs little. A word
holds a sample's bits in its low end; those above them mean nothing. Steps on reals take the variant's floats.
"""

import math

import numpy as np

from ..core.arithmetic import convert, view, where
from ..core.arithmetic.colour import (
    bits_changed,
    brightened,
    clipped,
    hue_turned,
    luma,
    posterized,
    shares_of,
    solarized,
    stretched,
)
from ..core.arithmetic.elementwise import DIVIDE, combined
from ..core.arithmetic.mixing import clamped, noisy, weighted
from ..core.arithmetic.moments import on_line
from ..core.arithmetic.power import power
from ..core.arithmetic.values import bfloat16_bits, premultiplied, rescaled, unpremultiplied
from .tiles import Pass, Spot, Tile, View, own_spot, resolved
from .toolchain.kernel import Launch
from .toolchain.language import (
    FUSES,
    GLOBAL,
    PARAMETERS,
    REAL,
    SIGNED,
    WIDE,
    WORD,
    WORD_SIZE,
    Lanes,
    afresh,
    from_float16,
    load,
    row,
    row_numbers,
    saturated,
    scalar,
    spread,
    stacked,
    to_float16,
)
from .toolchain.records import Real, Record, Word
from .transfers import as_reals, read, write

END, SCALE, TO_REAL, TO_HALF, FROM_HALF, TO_BFLOAT16, TO_INTEGER, SHIFT, NONZERO = range(9)
"""In the wide variant, the "half" of `TO_HALF` and `FROM_HALF` is float32."""
BITS, PICK, PREMULTIPLY, UNPREMULTIPLY, FILL, LOOK_UP = range(9, 15)
MULTIPLY, CLIP, CONTRAST, STRETCH, POSTERIZE, SOLARIZE, POWER, LINE, GREY, SATURATE, HUE = range(15, 26)
PASTE, WEIGHTED_SUM, NOISE, ARITHMETIC = range(26, 30)
STATISTICS = 4
"""The reals that describe a channel: the mean luma, its lowest sample, its highest, and one to align them."""


class Step(Record):
    kind: int
    length: int
    """In bytes, up to the next step."""


class Scale(Step):
    gain: Real
    second_gain: Real
    normalization: int


class Integers(Step):
    """A step that reads integers, whose value is `((word & mask) ^ sign) - sign`."""

    mask: Word
    sign: Word


class Shift(Integers):
    left: Word
    right: Word


class ToInteger(Step):
    rounds: int
    lowest: Word
    highest: Word


class Bits(Integers):
    colours: int
    threshold: Word
    """With its sign bit flipped."""
    flipped: Word
    kept: Word


class Pick(Step):
    picks: int
    """A hexadecimal digit for each channel, from the lowest. For steps of alpha, the channel that it is in."""


class Rectangle(Record):
    top: int
    left: int
    height: int
    width: int


class Fill(Step):
    """Outside a rectangle."""

    inside: Rectangle
    words: int


class Colour(Step):
    colours: int
    """How many channels, from the first, it changes."""
    table: int
    """The address of 256 levels, or of `STATISTICS` reals, for each colour."""
    image_stride: int
    first: Real
    second: Real
    white: Real


class WithOperand(Step):
    operand: View


class Paste(WithOperand):
    covered: Rectangle


class WeightedSum(WithOperand):
    weights: int
    image_stride: int


class Noise(WithOperand):
    colours: int
    mean: Real
    sigma: Real
    whole_steps: int
    low: Real
    high: Real


class Arithmetic(WithOperand):
    operation: int
    swapped: int


def ranks_of(words: Lanes, step: Integers) -> Lanes:
    """Unsigned numbers in the order of the integers."""
    return words & step.mask ^ step.sign


def to_integers(reals: Lanes, step: ToInteger) -> Lanes:
    if step.rounds:
        reals = round(reals)
    if scalar(step.lowest == 0):
        return min(saturated(reals, WORD), step.highest)
    return view(min(max(saturated(reals, SIGNED), view(step.lowest, SIGNED)), view(step.highest, SIGNED)), WORD)


def converted(launch: Launch, kind: int, address: int, channels: Lanes, words: Lanes) -> Lanes:
    if kind == SCALE:
        scale = Scale(address)
        pairs = launch.parameters + scale.normalization + channels * (2 * WORD_SIZE)
        mean, inverse_std = load(PARAMETERS, pairs, REAL, REAL), load(PARAMETERS, pairs + WORD_SIZE, REAL, REAL)
        return view(rescaled(view(words, REAL), scale.gain, scale.second_gain, mean, inverse_std), WORD)
    step = Integers(address)
    if kind == TO_REAL:
        if scalar(step.sign == 0):
            return view(convert(words & step.mask, REAL), WORD)
        return view(convert(view(ranks_of(words, step) - step.sign, SIGNED), REAL), WORD)
    if kind == TO_HALF:
        if WIDE:
            return convert(view(convert(view(words, REAL), np.float32), np.uint32), WORD)
        return to_float16(view(words, REAL))
    if kind == FROM_HALF:
        if WIDE:
            return view(convert(view(convert(words, np.uint32), np.float32), REAL), WORD)
        return view(from_float16(words), WORD)
    if kind == TO_BFLOAT16:
        return bfloat16_bits(words)
    if kind == TO_INTEGER:
        return to_integers(view(words, REAL), ToInteger(address))
    if kind == SHIFT:
        shift = Shift(address)
        return (ranks_of(words, step) >> shift.right) - (step.sign >> shift.right) << shift.left
    return convert(words & step.mask != 0, WORD)


def picked(words: Lanes, picks: Lanes) -> Lanes:
    lower, upper = where(picks == 0, row(words, 0), row(words, 1)), where(picks == 2, row(words, 2), row(words, 3))
    return where(picks < 2, lower, upper)


def is_within(spot: Spot, rectangle: Rectangle) -> Lanes:
    xs, y = spot.xs - rectangle.left, spot.y - rectangle.top
    return (xs >= 0) & (xs < rectangle.width) & (0 <= y < rectangle.height)


def table_of(launch: Launch, step: Colour, spot: Spot, size: int) -> Lanes:
    return resolved(launch, step.table) + spot.image * step.image_stride + min(spot.channels, step.colours - 1) * size


def with_levels_changed(launch: Launch, kind: int, address: int, spot: Spot, words: Lanes) -> Lanes:
    levels = words & 255
    if kind == LOOK_UP:
        step = Colour(address)
        entries = load(GLOBAL, table_of(launch, step, spot, 256) + convert(levels, np.int64), np.uint8, WORD)
        return where(spot.channels < step.colours, entries, words)
    last = Pick(address).picks
    alpha = picked(levels, convert(last, np.int64))
    if kind == PREMULTIPLY:
        return where(spot.channels < last, premultiplied(levels, alpha), words)
    return where(spot.channels < last, convert(unpremultiplied(as_reals(levels, 1), as_reals(alpha, 1)), WORD), words)


def rewritten(launch: Launch, kind: int, address: int, spot: Spot, words: Lanes) -> Lanes:
    if kind == BITS:
        bits = Bits(address)
        changed = bits_changed(words, ranks_of(words, bits) >= bits.threshold, bits.flipped, bits.kept)
        return where(spot.channels < bits.colours, changed, words)
    if kind == PICK:
        return picked(words, Pick(address).picks >> 4 * row_numbers() & 15)
    if kind == FILL:
        fill = Fill(address)
        values = load(PARAMETERS, launch.parameters + fill.words + 8 * spot.channels, WORD, WORD)
        return where(is_within(spot, fill.inside), words, values)
    if WIDE:
        return words
    return with_levels_changed(launch, kind, address, spot, words)


def raised(reals: Lanes, exponent: Lanes, negative_sign: Lanes) -> Lanes:
    if scalar(exponent == 0.5):
        return math.sqrt(reals)
    if scalar(exponent == 2):
        return reals * reals
    if scalar(exponent == 3):
        return reals * reals * reals
    if WIDE:
        return math.pow(reals, exponent)
    return where(exponent == 0, 1, power(reals, exponent, negative_sign))


def curved(launch: Launch, kind: int, step: Colour, spot: Spot, reals: Lanes) -> Lanes:
    if kind == MULTIPLY:
        return reals * step.first
    if kind == CLIP:
        return brightened(reals, step.first, step.second, step.white)
    if kind == POSTERIZE:
        return posterized(reals, step.first, step.second)
    if kind == SOLARIZE:
        return solarized(reals, step.first, step.white)
    if kind == POWER:
        return raised(reals, step.first, step.second)
    table = table_of(launch, step, spot, STATISTICS * WORD_SIZE)
    if kind == CONTRAST:
        return clipped(shares_of(reals, load(GLOBAL, table, REAL, REAL), step.first, step.second), step.white)
    low, high = load(GLOBAL, table + WORD_SIZE, REAL, REAL), load(GLOBAL, table + 2 * WORD_SIZE, REAL, REAL)
    if kind == LINE:  # the table has a centre, a gain and an offset
        return on_line(reals, load(GLOBAL, table, REAL, REAL), low, high, step.first, step.second)
    return clipped(where(low == high, reals, stretched(reals, low, high, step.white)), step.white)


def mixed(kind: int, step: Colour, reals: Lanes) -> Lanes:
    red, green, blue = row(reals, 0), row(reals, 1), row(reals, 2)
    if kind == HUE:
        red, green, blue = hue_turned(red, green, blue, step.first, convert(0, REAL), scalar(step.white > 1))
        return stacked(red, green, blue, blue)
    grey = luma(red, green, blue)
    if kind == GREY:
        return spread(grey)
    grey = where(step.white > 1, math.floor(grey), grey)
    return clipped(shares_of(reals, grey, step.first, step.second), step.white)


def with_operand(launch: Launch, kind: int, address: int, spot: Spot, words: Lanes) -> Lanes:
    memory, paste, place = WithOperand(address).operand, Paste(address), spot
    if kind == PASTE:
        covered = paste.covered
        xs = min(max(spot.xs - covered.left, 0), covered.width - 1)
        place = Spot(spot.image, spot.channels, min(max(spot.y - covered.top, 0), covered.height - 1), xs)
    operand = read(launch, memory, place)
    if kind == PASTE:
        return where(is_within(spot, paste.covered), operand, words)
    own, other = view(words, REAL), as_reals(operand, memory.itemsize)
    if kind == WEIGHTED_SUM:
        step = WeightedSum(address)
        pair = launch.parameters + step.weights + spot.image * step.image_stride
        first, second = load(PARAMETERS, pair, REAL, REAL), load(PARAMETERS, pair + WORD_SIZE, REAL, REAL)
        return view(weighted(own, other, first, second), WORD)
    if kind == NOISE:
        noise = Noise(address)
        reals = clamped(noisy(own, other, noise.mean, noise.sigma, noise.whole_steps), noise.low, noise.high)
        return where(spot.channels < noise.colours, view(reals, WORD), words)
    arithmetic = Arithmetic(address)
    left, right = (other, own) if arithmetic.swapped else (own, other)
    return view(left / right if arithmetic.operation == DIVIDE else combined(arithmetic.operation, left, right), WORD)


def after_steps(launch: Launch, this: Pass, own: Spot, words: Lanes) -> Lanes:
    address = launch.parameters + this.steps
    while Step(address).kind != END:
        kind = Step(address).kind
        spot = Spot(own.image, afresh(row(own.channels, 0)) + row_numbers(), own.y, afresh(own.xs))
        if kind < BITS:
            words = converted(launch, kind, address, spot.channels, words)
        elif kind < MULTIPLY:
            words = rewritten(launch, kind, address, spot, words)
        elif kind < PASTE:
            step, reals = Colour(address), view(words, REAL)
            reals = curved(launch, kind, step, spot, reals) if kind < GREY else mixed(kind, step, reals)
            words = where(spot.channels < step.colours, view(reals, WORD), words)
        else:
            words = with_operand(launch, kind, address, spot, words)
        address += Step(address).length
    return words


def after_conversions(launch: Launch, this: Pass, channels: Lanes, words: Lanes) -> Lanes:
    """For a pass whose steps all come before `BITS`."""
    address = launch.parameters + this.steps
    while Step(address).kind != END:
        words = converted(launch, Step(address).kind, address, channels, words)
        address += Step(address).length
    return words


def finish(launch: Launch, this: Pass, tile: Tile, words: Lanes) -> None:
    """How a filter or a warp ends, in a thread that is not idle."""
    if FUSES:
        words = after_steps(launch, this, own_spot(this, tile), words)
    write(launch, this, tile, words)
