"""The ONNX forms of the primitives of a resize."""

import math
from typing import Any

from ...core.arithmetic import filters
from ...core.arithmetic.geometry import AS_OPENCV
from ...core.dtypes import FLOAT32, FLOAT64, INT64, UINT8, real_dtype
from ...core.symbols import NotExportable, larger, same
from ...engine.primitives.resampling import LARGE_NEAREST, Nearest, Resample, nearest_axis, nearest_indices
from .geometry import counted, is_fixed
from .writer import Arithmetic, Writer, writes


def _by_resize(out: Writer, self: Resample, name: str, height: Any, width: Any) -> str:
    attributes: dict[str, Any] = {
        "mode": "linear",
        "antialias": int(self.antialias),
        "exclude_outside": int(self.antialias),
    }
    if self.kind == filters.CUBIC:
        attributes |= {"mode": "cubic", "cubic_coeff_a": -0.5 if self.antialias else -0.75}
    # All four sizes, as onnxruntime's optimiser loses track of the attribute `axes` when it moves a Transpose.
    sizes = out.integers([math.prod(self.batch), self.channels, height, width])
    return out.node("Resize", name, "", "", sizes, **attributes)


def _weights(out: Writer, kind: int, source: Any, target: Any) -> str:
    """For a filter that Resize lacks: a matrix with a row for each output."""
    node, scale = Arithmetic(out, FLOAT64), source / target
    inputs, outputs = (node("Add", out.cast(counted(out, 0, n), INT64, FLOAT64), 0.5) for n in (source, target))
    centres = node("Unsqueeze", node("Mul", outputs, out.number(scale, FLOAT64)), out.integers([1]))
    offset = node("Mul", node("Sub", inputs, centres), out.number(1 / larger(scale, 1.0), FLOAT64))
    radius = filters.RADIUS[kind]
    weights = out.cast(
        node("And", node("Greater", offset, -radius), node("LessOrEqual", offset, radius)), INT64, FLOAT64
    )
    if kind != filters.BOX:
        angle = node("Max", node("Mul", node("Abs", offset), math.pi), 1e-9)
        if kind == filters.LANCZOS:
            window = node("Div", node("Sin", part := node("Div", angle, radius)), part)
        else:
            swing = node("Mul", node("Sin", node("Add", angle, math.pi / 2)), filters.HAMMING_SWING)
            window = node("Add", swing, filters.HAMMING_BASE)
        weights = node("Mul", node("Mul", weights, window), node("Div", node("Sin", angle), angle))
    return node("Div", weights, node("ReduceSum", weights, out.integers([1])))


@writes(Resample)
def _resample(out: Writer, self: Resample) -> str:
    if self.step or self.kind in (filters.AREA, filters.LANCZOS_4):
        raise NotExportable("resizes with one of OpenCV's filters, and ONNX has none like that one")
    name, source, has_resize = out.image(self.source), self.source, self.kind in (filters.TRIANGLE, filters.CUBIC)
    node = Arithmetic(out, FLOAT32 if has_resize else real_dtype(self.dtype))  # onnxruntime resizes no float64
    if self.kind == filters.CUBIC and any(each.op_type == "Transpose" for each in out.nodes):
        # onnxruntime would move the Transpose past the Resize, and then lack a kernel for those axes. This stops it.
        name = out.node("Gather", name, out.integers(range(self.channels)), axis=1)
    # Levels that are rounded between the passes can end 2 apart, where ties in both go the other way. Unrounded ones
    # stay within 1. But a filter that overshoots must be clipped between them, as in the kernel.
    if self.kind == filters.TRIANGLE or (
        has_resize and (self.dtype is not UINT8 or self.rounding == filters.UNCLIPPED)
    ):
        resized = _by_resize(out, self, out.cast(name, self.dtype, FLOAT32), self.height, self.width)
        return node.rounded(resized, UINT8) if self.dtype is UINT8 else out.cast(resized, FLOAT32, self.dtype)
    for down, given, wanted in (False, source.width, self.width), (True, source.height, self.height):
        if same(given, wanted):
            continue
        name = out.cast(name, self.dtype, node.dtype)
        if has_resize:
            name = _by_resize(out, self, name, self.height if down else source.height, self.width)
        else:
            matrix = out.cast(_weights(out, self.kind, given, wanted), FLOAT64, node.dtype)
            name = node("MatMul", matrix, name) if down else node("MatMul", name, node("Transpose", matrix))
        name = node.rounded(name, UINT8) if self.dtype is UINT8 else name
    return name


def _nearest_indices(out: Writer, self: Nearest, source: Any, target: Any) -> str:
    """The kernel's own arithmetic. Runtimes differ in how their Resize breaks ties, and a tie is a whole pixel."""
    offset, total = 0.5 * self.centred, self.height + self.width
    if is_fixed(source, target, total):
        return out.integers(nearest_indices(nearest_axis(self, source, target, 0, 0), target, source).tolist())
    if self.rule == AS_OPENCV:
        raise NotExportable("resizes an image of a free size by OpenCV's nearest pixels; give the spec a fixed size")
    large = out.node("Greater", out.number(total, INT64), out.constant(LARGE_NEAREST, INT64))
    detour = out.node("Where", large, out.constant(offset, FLOAT64), out.constant(0, FLOAT64))
    scale = out.cast(out.node("Div", out.number(source, FLOAT32), out.number(target, FLOAT32)), FLOAT32, FLOAT64)
    if self.dtype is FLOAT64:
        scale = out.node(
            "Where", large, out.node("Div", out.number(source, FLOAT64), out.number(target, FLOAT64)), scale
        )
    centres = out.node("Add", out.cast(counted(out, 0, target), INT64, FLOAT64), out.constant(offset, FLOAT64))
    positions = out.cast(out.node("Sub", out.node("Mul", centres, scale), detour), FLOAT64, FLOAT32)
    positions = out.node("Add", positions, out.cast(detour, FLOAT64, FLOAT32))
    return out.node("Min", out.cast(positions, FLOAT32, INT64), out.number(source - 1, INT64))


@writes(Nearest)
def _nearest(out: Writer, self: Nearest) -> str:
    name = out.image(self.source)
    for axis, source, target in (2, self.source.height, self.height), (3, self.source.width, self.width):
        if self.step or not same(source, target):
            name = out.node("Gather", name, _nearest_indices(out, self, source, target), axis=axis)
    return name
