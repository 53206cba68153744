"""Small ONNX models for tests, and onnxruntime as their oracle."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper


def model_of(nodes, inputs, outputs=("y",), opset=19, **constants):
    """`inputs` maps each name to an example of it. Nodes may be in any domain."""
    ports = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(example.dtype), example.shape)
        for name, example in inputs.items()
    ]
    initializers = [onnx.numpy_helper.from_array(np.asarray(values), name) for name, values in constants.items()]
    graph = helper.make_graph(
        nodes, "test", ports, list(map(helper.make_empty_tensor_value_info, outputs)), initializers
    )
    others = [helper.make_opsetid(domain, 1) for domain in {node.domain for node in nodes} - {""}]
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset), *others], ir_version=9)


def node(op_type, inputs="x", outputs="y", **attributes):
    """Names are separated by commas."""
    return helper.make_node(op_type, inputs.split(",") if inputs else [], outputs.split(","), **attributes)


def runtime(model):
    """A function of the model's inputs that gives the list of its outputs."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    return lambda *inputs: session.run(
        None, dict(zip((port.name for port in session.get_inputs()), inputs, strict=True))
    )
