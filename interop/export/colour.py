"""The ONNX forms of the primitives of tone and colour."""

import functools
import math

import numpy as np

from ...core.arithmetic import colour
from ...core.dtypes import INT64, real_dtype
from ...core.symbols import NotExportable
from ...engine.primitives.colour import GREY, HUE, Mix, Tone
from .geometry import sliced
from .writer import Arithmetic, Writer, writes


def _over_image(node: Arithmetic, op_type: str, name: str) -> str:
    return node(op_type, name, node.out.integers([2, 3]))


def _luma(node: Arithmetic, name: str) -> str:
    terms = [node("Mul", sliced(node.out, name, {1: (c, c + 1)}), weight) for c, weight in enumerate(colour.LUMA)]
    return functools.reduce(functools.partial(node, "Add"), terms)


def _blended(node: Arithmetic, name: str, other: str, ratio: float, white: int) -> str:
    return node("Clip", node("Add", node("Mul", name, ratio), node("Mul", other, 1 - ratio)), 0, white)


def _equalized(out: Writer, levels: str, self: Tone) -> str:
    node = Arithmetic(out, INT64)
    flat = node("Reshape", levels, [0, 0, -1])
    zeros = node("Expand", 0, out.integers([math.prod(self.batch), self.channels, 256]))
    counts = node("ScatterElements", zeros, flat, node("Expand", 1, node("Shape", flat)), axis=2, reduction="add")
    darker = node("CumSum", counts, 2, exclusive=1)
    step = node("Div", node("ReduceMax", node("Mul", darker, node("Min", counts, 1)), [2]), 255)
    table = node("Min", node("Div", node("Add", darker, node("Div", step, 2)), node("Max", step, 1)), 255)
    result = node("Where", node("Equal", step, 0), flat, node("GatherElements", table, flat, axis=2))
    return node("Reshape", result, node("Shape", levels))


def _curve(node: Arithmetic, name: str, self: Tone, kind: float, first: float, second: float) -> str:
    white = self.white
    if kind == colour.BRIGHTEN:
        name = node("Mul", name, first)
        return node("Clip", node("Add", name, second) if second else name, 0, white)
    if kind == colour.LINE and self.lookup is not None:
        _, gains, offsets, _ = self.lookup.values.reshape(-1, 4).T[..., None, None]
        return node("Clip", node("Add", node("Mul", name, gains), offsets), first, second)
    if kind == colour.FITTED_LINE:
        raise NotExportable("needs the mean, deviation or range of all of an image's bands, which has no form in ONNX")
    if kind == colour.POSTERIZE:
        return node("Mul", node.truncated(node("Clip", node("Mul", name, first), 0, second)), 1 / first)
    if kind == colour.SOLARIZE:
        negative = node("Sub", white, name)
        return negative if first == -math.inf else node("Where", node("GreaterOrEqual", name, first), negative, name)
    if kind == colour.GAMMA:
        name = name if first % 1 == 0 else node("Where", node("Less", name, 0), 0, name)
        name = node("Pow", node("Mul", name, 1 / white) if white > 1 else name, first)
        name = name if second == 1 else node("Clip", node("Mul", name, second), 0, 1)
        return node("Mul", name, white + 1 - 1e-3) if white > 1 else name
    if kind == colour.CONTRAST:
        grey = name if self.channels == 1 else node.truncated(_luma(node, name)) if white > 1 else _luma(node, name)
        return _blended(node, name, _over_image(node, "ReduceMean", grey), first, white)
    if kind == colour.STRETCH:
        low, high = _over_image(node, "ReduceMin", name), _over_image(node, "ReduceMax", name)
        stretched = node("Div", node("Sub", name, low), node("Mul", node("Sub", high, low), 1 / white))
        return node("Clip", node("Where", node("Equal", low, high), name, stretched), 0, white)
    levels = node.out.cast(name, node.dtype, INT64)
    if self.lookup is None or kind == colour.EQUALIZE:
        return node.out.cast(_equalized(node.out, levels, self), INT64, node.dtype)
    starts = node.out.constant(256 * np.arange(self.channels)[:, None, None], INT64)
    return node("Gather", self.lookup.values.reshape(-1), node("Add", levels, starts))


@writes(Tone)
def _tone(out: Writer, self: Tone) -> str:
    name, node = out.image(self.source), Arithmetic(out, real_dtype(self.dtype))
    for start in range(0, len(self.curves), 3):
        curved = _curve(node, out.cast(name, self.dtype, node.dtype), self, *self.curves[start : start + 3])
        name = out.cast(curved, node.dtype, self.dtype)
    return name


def _hue_turned(node: Arithmetic, name: str, turn: float) -> str:
    """Hues are in sixths of the circle. Each channel falls from the highest sample to the lowest, and rises again."""
    high, low = (node(op_type, name, node.out.integers([1])) for op_type in ("ReduceMax", "ReduceMin"))
    spread, planes = node("Sub", high, low), [sliced(node.out, name, {1: (c, c + 1)}) for c in range(3)]
    divisor = node("Max", spread, 1e-30)
    hue, *others = (
        node("Add", node("Div", node("Sub", planes[c - 2], planes[c - 1]), divisor), 2 * c) for c in range(3)
    )
    for plane, other in zip(planes[1:], others, strict=True):
        hue = node("Where", node("Equal", plane, high), other, hue)
    phase = node("Mod", node("Add", hue, 6 * (turn + 1) + np.array([5, 3, 1])[:, None, None]), 6, fmod=1)
    return node("Sub", high, node("Mul", spread, node("Clip", node("Min", phase, node("Sub", 4, phase)), 0, 1)))


@writes(Mix)
def _mix(out: Writer, self: Mix) -> str:
    node = Arithmetic(out, real_dtype(self.dtype))
    name = out.cast(out.image(self.source), self.dtype, node.dtype)
    if self.kind == HUE:
        name, gain = _hue_turned(node, name, self.amount), colour.TO_LEVELS * colour.TO_UNIT
        return out.cast(node("Mul", name, gain) if self.white > 1 else name, node.dtype, self.dtype)
    grey = _luma(node, name)
    if self.kind == GREY:
        return out.node("Concat", *[out.cast(grey, node.dtype, self.dtype)] * 3, axis=1)
    blended = _blended(node, name, node.truncated(grey) if self.white > 1 else grey, self.amount, self.white)
    return out.cast(blended, node.dtype, self.dtype)
