"""From a pipeline to an ONNX model."""

from typing import Any

import numpy as np
import torch

from ...core.arguments import MAX_SIDE
from ...core.containers import ArrayContainer, Container, tensor_container
from ...core.errors import InvalidArgument
from ...core.layouts import layout_for
from ...core.pixels import Pixels, lengths_of
from ...core.spec import Spec
from ...core.symbols import Symbol, length_of_axis
from ...engine.arrays import CHANNELS, slots_of
from ...engine.tagged import TaggedArray
from ..acceleration import accelerate_pipeline
from ..onnx_reading import onnx_package
from ..processors.serving import as_step
from . import colour, patches, resizing, values, warps  # noqa: F401  (they give the primitives their forms)
from .tracing import traced
from .writer import INPUT, NUMBER_OF, Writer

OPSET, IR_VERSION = 18, 8
"""The first in which Resize has antialiasing."""
_AXIS_NAMES = {"H": "height", "W": "width"}


def _free_image(spec: Spec) -> TaggedArray:
    if not isinstance(spec, Spec):
        raise TypeError(f"spec must be a pixmill.Spec, got {spec!r:.60}")
    if spec.layout is None:
        raise InvalidArgument(f"to_onnx needs a spec with a layout, such as 'HWC' or 'NCHW'; got {spec}")
    rank = len(spec.shape)
    container: Container = tensor_container(torch.Tensor, rank, spec.layout)
    # With its channels last, it stands for the PIL image or array that training had.
    if isinstance(spec.dtype, np.dtype) or (spec.layout.endswith("HWC") and spec._item.numpy is not None):
        container = ArrayContainer(layout_for(rank, "HWC", spec.layout))
    lengths = [length_of_axis(axis, MAX_SIDE) if length is None else length for axis, length in enumerate(spec.shape)]
    pixels = Pixels()
    *batch, pixels.channels, pixels.height, pixels.width = container.layout.in_chw_order(lengths, lengths)[0]  # type: ignore[arg-type]
    pixels.batch, pixels.dtype = tuple(batch), spec._item
    if isinstance(pixels.channels, Symbol):
        raise InvalidArgument(f"the spec must say how many channels there are, got shape {spec.shape} ({spec.layout})")
    return TaggedArray(pixels, container)


def _as_served(image: TaggedArray) -> TaggedArray:
    """A grey PIL image has no axis of channels in NumPy."""
    return TaggedArray(image.pixels, ArrayContainer(layout_for(2, "HW"))) if image.container.mode == "L" else image


def _missing_axes(image: TaggedArray) -> list[int]:
    """Those of ...NCHW that the image lacks."""
    batch = len(image.pixels.batch)
    return [0] * (not batch) + [max(batch, 1)] * (CHANNELS not in slots_of(image.container.layout))


def _chw_order(image: TaggedArray) -> list[int]:
    return np.argsort(slots_of(image.container.layout)).tolist()  # type: ignore[arg-type]


def _transposed(out: Writer, name: str, order: list[int]) -> str:
    return name if order == sorted(order) else out.node("Transpose", name, perm=order)


def _as_nchw(out: Writer, image: TaggedArray) -> str:
    name = _transposed(out, INPUT, _chw_order(image))
    if len(image.pixels.batch) > 1:
        return out.node("Reshape", name, out.integers([-1, *lengths_of(image.pixels)[-3:]]))
    return out.node("Unsqueeze", name, out.integers(_missing_axes(image))) if _missing_axes(image) else name


def _in_own_layout(out: Writer, image: TaggedArray) -> str:
    name = out.image(image.pixels)
    if len(image.pixels.batch) > 1:
        name = out.node("Reshape", name, out.integers(lengths_of(image.pixels)), allowzero=1)
    if missing := _missing_axes(image):
        name = out.node("Squeeze", name, out.integers(missing))
    return _transposed(out, name, np.argsort(_chw_order(image)).tolist())


def to_onnx(pipeline: Any, spec: Spec) -> Any:
    """A deterministic pipeline as an `onnx.ModelProto`, whose input is called "image" and is as `spec` says.

    A length that is None in the spec stays free, and the model computes the sizes that follow from it. A step that is
    random, or is code that pixmill cannot see into, raises an `InvalidArgument` that names it. The model of a
    Hugging Face processor gives its `pixel_values`.

    >>> pipeline = T.Compose([T.Resize(256), T.CenterCrop(224), T.ToImage(), T.ToDtype(torch.float32, scale=True)])
    >>> model = pixmill.to_onnx(pipeline, pixmill.Spec((None, None, 3), np.uint8, "HWC"))
    >>> [dim.dim_value for dim in model.graph.output[0].type.tensor_type.shape.dim]
    [3, 224, 224]
    """
    onnx, image = onnx_package(), _free_image(spec)
    out = Writer(onnx)
    out.names[image.pixels] = _as_nchw(out, image)
    results = traced(accelerate_pipeline(as_step(pipeline, spec)), image, out.image)
    results = list(map(_as_served, results))
    names = ["output"] if len(results) == 1 else [f"output_{place}" for place in range(len(results))]
    for name, result in zip(names, results, strict=True):
        out.nodes.append(onnx.helper.make_node("Identity", [_in_own_layout(out, result)], [name], name))
    free: dict[Symbol, str] = {}

    def described(name: str, image: TaggedArray) -> Any:
        shape: list[Any] = list(image.shape)
        for axis, (letter, length) in enumerate(zip(image.layout, shape, strict=True)):
            if isinstance(length, Symbol):
                own = _AXIS_NAMES.get(letter, f"batch_{axis}" if axis else "batch")
                shape[axis] = free.setdefault(length, own if name == INPUT else f"{name}_{own}")
        return onnx.helper.make_tensor_value_info(name, NUMBER_OF[image.pixels.dtype], shape)

    ports = [described(INPUT, image)], list(map(described, names, results))
    graph = onnx.helper.make_graph(out.nodes, "pixmill", *ports, list(out.constants.values()))
    opsets = [onnx.helper.make_opsetid("", OPSET)]
    return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="pixmill")
