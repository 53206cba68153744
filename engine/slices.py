"""Slices along the channels and the axes of a batch."""

import copy
from collections.abc import Sequence

import torch

from ..core.addresses import Constants
from ..core.arithmetic.borders import CONSTANT
from ..core.containers import tensor_container
from ..core.in_torch import IN_TORCH, InTorch
from ..core.pixels import Pixels, device_of
from .evaluation import compute_into, in_memory, room_for
from .primitives.batches import picked_images
from .primitives.primitive import Primitive
from .primitives.windows import Window, picked_channels
from .torch_ops.operands import samples
from .torch_ops.running import computed


def within(start: int, length: int, size: int) -> tuple[int, int]:
    """The start and length of the part of a span that lies on an axis of that size."""
    first = min(max(start, 0), size)
    return first, min(max(start + length, first), size) - first


def _inside(span: range, size: int) -> range:
    start, length = within(span.start, len(span), size)
    return range(start, start + length)


def _picked_batch(pixels: Pixels, spans: Sequence[range]) -> Pixels:
    for axis, span in enumerate(spans):
        if len(span) != pixels.batch[axis]:
            pixels = picked_images(in_memory(pixels), axis, span)
    return pixels


def sliced(pixels: Pixels, spans: Sequence[range]) -> Pixels:
    """`spans` has one for each axis of the batch, and then one of the channels. What lies outside is left out."""
    *batch, channels = map(_inside, spans, (*pixels.batch, pixels.channels))
    return picked_channels(_picked_batch(pixels, batch), tuple(channels))


def _padded_in_torch(inside: Pixels, spans: Sequence[range], fill: Constants) -> InTorch:
    tensor = computed(inside)
    out = samples(fill, tensor)[:, None, None].expand(*map(len, spans), *tensor.shape[-2:]).clone()
    starts = (max(-span.start, 0) for span in spans)
    out[tuple(slice(start, start + length) for start, length in zip(starts, tensor.shape, strict=False))] = tensor
    return InTorch(out)


def padded_slice(pixels: Pixels, spans: Sequence[range], fill: Constants) -> Pixels:
    """As `sliced`, with a value for each channel wherever the spans reach outside."""
    whole, inside = Primitive(pixels), sliced(pixels, spans)
    if device_of(pixels) == IN_TORCH:
        return _padded_in_torch(inside, spans, fill)
    whole.batch, whole.channels = tuple(map(len, spans[:-1])), len(spans[-1])
    out = room_for(whole, tensor_container(torch.Tensor, len(spans) + 2))
    compute_into(Window(out, out.height, 0, out.height, out.width, 1, 1, CONSTANT, fill), out)
    if all(inside.batch) and inside.channels:
        starts = [max(-span.start, 0) for span in spans]
        places = [range(start, start + length) for start, length in zip(starts, inside.batch, strict=False)]
        view = copy.copy(in_memory(_picked_batch(out, places)))
        view.origin, view.channels = out.origin + starts[-1] * out.channel_stride, inside.channels
        compute_into(inside, view)
    return out
