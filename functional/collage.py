"""Putting several images into one: the pixels of Mosaic, CopyPaste and DetectionMixUp. Arguments are trusted."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.addresses import Constants, address_of
from ..core.arithmetic.borders import CONSTANT
from ..core.arithmetic.elementwise import ADD, MULTIPLY, SUBTRACT
from ..core.arithmetic.values import ROUND
from ..core.dtypes import INT16, INT32, INT64, UINT8, DType
from ..core.in_torch import IN_TORCH
from ..core.pixels import Memory, Pixels, device_of
from ..engine.evaluation import in_memory, uploaded
from ..engine.primitives.elementwise import Elementwise
from ..engine.primitives.paste import Paste
from ..engine.primitives.values import cast
from ..engine.primitives.windows import Window, inner_window
from ..engine.program.sealing import cost_of
from ..engine.slices import padded_slice, within
from ..engine.tagged import fill_constants
from ..engine.torch_ops.operands import into_torch
from .mixtures import weighted_sum

_MOST_COST = 24
"""A longer chain is computed before it is pasted, as each of its stages is a frame on the machine's stack."""
_INTEGERS = {dtype.itemsize: dtype for dtype in (UINT8, INT16, INT32, INT64)}


class Piece(NamedTuple):
    """Pixels and their place on a canvas. They may reach outside it."""

    pixels: Pixels
    top: int
    left: int
    channel: int = 0


def _repeated(values: np.ndarray, dtype: DType, batch: tuple[int, ...], channels: int) -> Memory:
    """One plane that stands for every channel of every image."""
    strides = (0,) * (len(batch) + 1) + values.strides
    return Memory(None, values, dtype, address_of(values), (*batch, channels, *values.shape), strides)


def pasted(canvas: Pixels, piece: Piece) -> Pixels:
    """A piece with fewer channels than the canvas must land on zeros."""
    pixels = piece.pixels
    top, rows = within(piece.top, pixels.height, canvas.height)
    left, columns = within(piece.left, pixels.width, canvas.width)
    if not (rows and columns and pixels.channels):
        return canvas
    if device_of(canvas) is device_of(pixels) is None:
        patch = pixels if cost_of(pixels) < _MOST_COST else in_memory(pixels)
        return Paste(canvas, patch, piece.top, piece.left, pixels.width, piece.channel)
    patch, channel = inner_window(pixels, top - piece.top, left - piece.left, rows, columns, 1, 1), piece.channel
    if IN_TORCH in (device_of(canvas), device_of(patch)):
        return Paste(into_torch(canvas), patch, top, left, columns, channel)
    if patch.channels < canvas.channels:  # a GPU pastes all channels, so the others get what they have now
        spans = [*map(range, canvas.batch), range(-channel, canvas.channels - channel)]
        others = _as_bits(in_memory(inner_window(canvas, top, left, rows, columns, 1, 1)))
        patch = padded_slice(patch, spans, fill_constants((0,), patch.dtype, canvas.channels, None))
        patch = _retyped(in_memory(Elementwise(_as_bits(patch), ADD, others, False)), canvas.dtype)
    return Paste(canvas, in_memory(patch), top, left, columns)


def collage(pieces: Sequence[Piece], channels: int, height: int, width: int, fill: Constants) -> Pixels:
    """A canvas of `fill` with the pieces on it. On the CPU, only the part of each that is read later is computed."""
    first = pieces[0].pixels
    blank = _repeated(np.zeros((1, 1), np.int64), first.dtype, first.batch, channels)
    if (device := device_of(first)) not in (None, IN_TORCH):
        blank = uploaded([(blank, None)], device)[0]
    canvas: Pixels = Window(blank, 1, 0, height, width, 1, 1, CONSTANT, fill)  # all of it lies below the one pixel
    for piece in pieces:
        canvas = pasted(canvas, piece)
    return canvas


def blended(image: Pixels, piece: Piece, share: float) -> Pixels:
    """`image` mixed with a piece that lies inside it. `share` is the image's own. Integers are rounded."""
    other = piece.pixels
    image = into_torch(image) if device_of(other) == IN_TORCH else image
    if (other.height, other.width) == (image.height, image.width):
        return cast(weighted_sum(image, other, share, 1 - share), image.dtype, ROUND)
    image = in_memory(image)
    under = inner_window(image, piece.top, piece.left, other.height, other.width, 1, 1)
    return pasted(image, piece._replace(pixels=blended(under, piece, share)))


def _retyped(memory: Any, dtype: DType) -> Any:
    if type(memory) is not Memory:  # the torch back end computes with the values, so that gradients flow
        return memory
    view = copy.copy(memory)
    view.container, view.dtype = None, dtype
    return view


def _as_bits(memory: Any) -> Any:
    return _retyped(memory, _INTEGERS[memory.dtype.itemsize])


def covered(image: Pixels, piece: Piece, stencil: np.ndarray) -> Pixels:
    """`image` with a piece that lies inside it, wherever `stencil`, a bool array of the piece's size, is set.

    It computes `under + (over - under) * stencil` on the samples' bits, which is exact for every dtype, and for NaN.
    """
    over = piece.pixels
    if IN_TORCH in (device_of(image), device_of(over)):
        image, over = into_torch(image), into_torch(over)
    image, over = in_memory(image), _as_bits(in_memory(over))
    under = in_memory(inner_window(_as_bits(image), piece.top, piece.left, over.height, over.width, 1, 1))
    weights = in_memory(cast(_repeated(stencil.astype(np.uint8), UINT8, over.batch, over.channels), over.dtype))
    change = Elementwise(Elementwise(over, SUBTRACT, under, False), MULTIPLY, weights, False)
    return pasted(
        image, piece._replace(pixels=_retyped(in_memory(Elementwise(change, ADD, under, False)), image.dtype))
    )


def cleared(image: Pixels, top: int, left: int, stencil: np.ndarray) -> Pixels:
    """As `covered`, with zeros for the piece."""
    zeros, (rows, columns) = fill_constants((0,), image.dtype, image.channels, None), stencil.shape
    blank = Window(image, image.height, 0, rows, columns, 1, 1, CONSTANT, zeros)
    return covered(image, Piece(blank, top, left), stencil)
