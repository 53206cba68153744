"""From an ONNX model to a pipeline."""

import math
import os
from typing import Any

import numpy as np

from ..core.errors import InvalidArgument
from ..engine.arrays import Constant, numpy_dtype
from ..engine.foreign import ONNX
from .graphs.building import DEFAULT_DOMAIN, Builder, Operation
from .graphs.nodes import Network, place_of
from .graphs.operations import DTYPES, OPERATIONS
from .graphs.pipeline import OnnxPipeline, Port


def onnx_package() -> Any:
    try:
        import onnx
    except ImportError as error:
        raise ImportError("this needs the onnx package: pip install 'pixmill[onnx]'") from error
    return onnx


def _loaded(model: Any) -> Any:
    onnx = onnx_package()
    if isinstance(model, onnx.ModelProto):
        return model
    if not isinstance(model, (str, os.PathLike, bytes)):
        raise TypeError(f"model_or_path must be an onnx.ModelProto, its bytes or a path, got {type(model).__name__}")
    try:
        return onnx.load_model_from_string(model) if isinstance(model, bytes) else onnx.load(os.fspath(model))
    except (OSError, MemoryError):
        raise
    except Exception as error:  # each of its parsers has errors of its own
        raise InvalidArgument(
            f"{'this' if isinstance(model, bytes) else model} is not an ONNX model: {error}"
        ) from error


def _dtype(number: int) -> Any:
    if number not in DTYPES:
        names = {value: name for name, value in onnx_package().TensorProto.DataType.items()}
        raise InvalidArgument(f"the dtype {names.get(number, number)} is not supported")
    return DTYPES[number]


def _values(tensor: Any) -> np.ndarray:
    onnx, dtype = onnx_package(), _dtype(tensor.data_type)
    if tensor.data_location == onnx.TensorProto.EXTERNAL:  # a model in memory must not choose which files are read
        raise InvalidArgument("its data is in another file; pass the model's path, or load it with onnx.load")
    if min(tensor.dims, default=0) < 0 or math.prod(tensor.dims) > tensor.ByteSize():
        raise InvalidArgument(f"its data does not fill shape {tuple(tensor.dims)}")
    return onnx.numpy_helper.to_array(tensor).view(numpy_dtype(dtype))


def _attribute(attribute: Any) -> Any:
    onnx = onnx_package()
    value = onnx.helper.get_attribute_value(attribute)

    def plain(item: Any) -> Any:
        if isinstance(item, bytes):
            return item.decode(errors="replace")
        return _values(item) if isinstance(item, onnx.TensorProto) else item

    return [plain(item) for item in value] if isinstance(value, list) else plain(value)


def _port(info: Any) -> Port:
    kind, tensor = info.type.WhichOneof("value"), info.type.tensor_type
    if kind not in (None, "tensor_type"):
        raise InvalidArgument(f"only tensors are supported, got a {kind}")
    lengths = tuple(
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else None for dim in tensor.shape.dim
    )
    return Port(
        info.name,
        _dtype(tensor.elem_type).name if tensor.elem_type else None,
        lengths if tensor.HasField("shape") else None,
    )


def _in_present_form(op: Operation, opset: int) -> None:
    """What older opsets said in another way, other than by an attribute in place of an input."""
    attributes = op.attributes
    if opset < 6:
        attributes.pop("consumed_inputs", None)
    if op.op_type == "Pad" and opset < 2 and "paddings" in attributes:
        attributes["pads"] = attributes.pop("paddings")
    if op.op_type == "Concat" and opset < 4:
        attributes.setdefault("axis", 1)
    if op.op_type == "Resize" and opset < 11:
        op._inputs = *op._inputs[:1], None, *op._inputs[1:]
        attributes.update(coordinate_transformation_mode="asymmetric", nearest_mode="opset_10")


class _Reader:
    def __init__(self, model: Any) -> None:
        opsets = {entry.domain or DEFAULT_DOMAIN: entry.version for entry in model.opset_import}
        self.builder = Builder(ONNX, opsets)
        self.values: dict[str, Any] = {}
        self.problems: list[str] = []

    def attempt(self, place: str, read: Any, *arguments: Any) -> Any:
        """None after a problem, which is kept so that one error can name them all."""
        try:
            return read(*arguments)
        except (TypeError, ValueError) as error:
            self.problems.append(f"{place}: {error}")
        except Exception as error:
            error.add_note(f"while reading {place}")
            raise

    def define(self, name: str, value: Any) -> None:
        if name in self.values:
            self.problems.append(f"the name {name!r} is defined twice")
        self.values[name] = self.builder.value() if value is None else value

    def value(self, name: str) -> Any:
        if name not in self.values:
            raise InvalidArgument(f"{name!r} is not an input, an initializer or the output of an earlier node")
        return self.values[name]

    def read_node(self, node: Any) -> None:
        domain = node.domain or DEFAULT_DOMAIN
        names = self.builder.keys_for(domain, node.op_type)
        self.builder.original_type, self.builder.node_name = names[0], node.name
        outputs = self.attempt(place_of(names[0], node.name), self._outputs, node, names, domain == DEFAULT_DOMAIN)
        for name, value in zip(node.output, outputs or [None] * len(node.output), strict=True):
            if name:
                self.define(name, value)

    def _outputs(self, node: Any, names: list[str], is_standard: bool) -> list[Any]:
        inputs = [self.value(name) if name else None for name in node.input]
        while inputs and inputs[-1] is None:
            inputs.pop()
        attributes = {attribute.name: _attribute(attribute) for attribute in node.attribute}
        op = Operation(node.op_type, attributes, inputs, len(node.output), node)
        outputs, maker = self.builder.lowered(op, names), "its lowering set"
        if outputs is None:
            if not is_standard or node.op_type not in OPERATIONS:
                raise InvalidArgument("the operation is not supported, and has no lowering")
            if DEFAULT_DOMAIN not in self.builder.opsets:
                raise InvalidArgument("the model does not say which opset it uses")
            _in_present_form(op, self.builder.opsets[DEFAULT_DOMAIN])
            outputs, maker = self.builder.built_in(op), "the operation gives"
        if len(outputs) != len(node.output):
            raise InvalidArgument(f"the node has {len(node.output)} outputs, and {maker} {len(outputs)}")
        return outputs


def from_onnx(model_or_path: Any, device: Any = None) -> OnnxPipeline:
    """A pipeline that runs an ONNX graph of pre- or post-processing on pixmill's kernels.

    It takes the graph's inputs by position, as NumPy arrays or tensors with the axes that the graph has, and gives the
    first one's type back; several outputs come as a tuple. One `InvalidArgument` names all that is not supported.

    The model is a `ModelProto`, its bytes or a path. Inputs must have the dtypes and fixed lengths that it declares;
    one with an initializer is a constant, and a PIL image counts as an HWC array. Sizes, pads and axes may be inputs
    too, but such a graph cannot be planned. Results are new and contiguous. Where ONNX leaves a result open:

    | case | result |
    |---|---|
    | integer overflow, the lowest integer divided by -1 included | wraps |
    | integer division by zero | 0 |
    | `Cast` of a float that does not fit an integer | the nearest end, and 0 for NaN |
    | a linear or cubic `Resize` of integers | computed in floats, rounded once and clipped |
    | a length times a scale | rounded to float32 and then down, as in onnxruntime |
    | a tie in a nearest `Resize` | onnxruntime's; in float64 for `half_pixel_symmetric` and `tf_crop_and_resize` |

    >>> import onnx
    >>> model = onnx.parser.parse_model('''<ir_version: 8, opset_import: ["" : 18]>
    ...     distance (float[N] a, float[N] b) => (float[N] c) { difference = Sub(a, b)  c = Abs(difference) }''')
    >>> pixmill.from_onnx(model)(torch.tensor([1.0, 5.0]), torch.tensor([4.0, 3.0]))
    tensor([3., 2.])
    """
    model = _loaded(model_or_path)
    graph, reader = model.graph, _Reader(model)
    for tensor in graph.initializer:
        values = reader.attempt(f"initializer {tensor.name!r}", _values, tensor)
        reader.define(tensor.name, None if values is None else Constant(values))
    for sparse in graph.sparse_initializer:
        reader.problems.append(f"initializer {sparse.values.name!r}: sparse tensors are not supported")
        reader.define(sparse.values.name, None)
    given = [info for info in graph.input if info.name not in reader.values]
    ports = [reader.attempt(f"input {info.name!r}", _port, info) for info in given]
    for info in given:
        reader.define(info.name, None)
    inputs = [reader.values[info.name] for info in given]
    for node in graph.node:
        reader.read_node(node)
    outputs = [reader.attempt(f"output {info.name!r}", reader.value, info.name) for info in graph.output]
    if not outputs:
        reader.problems.append("the graph has no outputs")
    if reader.problems:
        raise InvalidArgument("\n  ".join(["cannot read this ONNX model:", *dict.fromkeys(reader.problems)]))
    return OnnxPipeline(ports, Network(inputs, reader.builder.nodes, outputs), device=device)  # type: ignore[call-arg]
