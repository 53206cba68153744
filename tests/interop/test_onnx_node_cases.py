"""The onnx package's own cases for every operation that from_onnx reads."""

import re
import warnings

import numpy as np
import onnx
import pytest
from onnx.backend.test.loader import load_model_tests

import pixmill

OPERATIONS = {
    *("DepthToSpace", "SpaceToDepth", "Resize", "Pad", "Slice", "CenterCropPad", "Transpose", "Cast", "Clip"),
    *("Add", "Sub", "Mul", "Div", "Abs", "Sum", "Split", "Concat", "Squeeze", "Unsqueeze", "Identity", "Constant"),
    "Gather",
}
# Each must be refused when it is loaded, with the words on the right.
NOT_PLAIN_TENSORS_IN_OUR_DTYPES = {
    "test_identity_sequence": "only tensors are supported, got a sequence",
    "test_identity_opt": "only tensors are supported, got an? optional",
    r"test_cast(like)?_\w*FLOAT8E(4M3FN|5M2|8M0)\w*": "not supported",  # floats of 8 bits
    r"test_cast(like)?_\w*FLOAT4E2M1\w*": "not supported",  # floats of 4 bits
    r"test_cast(like)?_\w*INT[24](_\w+)?": "not supported",  # integers of 2 or 4 bits
    r"test_cast(like)?_\w*STRING\w*": "not supported",
}


def as_array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def check(case):
    model = case.model
    for pattern, words in NOT_PLAIN_TENSORS_IN_OUR_DTYPES.items():
        if re.fullmatch(pattern, case.name):
            with pytest.raises(pixmill.InvalidArgument, match=words):
                pixmill.from_onnx(model)
            return False
    pipeline = pixmill.from_onnx(model)
    for inputs, outputs in case.data_sets:
        results = pipeline(*map(as_array, inputs))
        for result, expected in zip(results if len(outputs) > 1 else [results], map(as_array, outputs), strict=True):
            assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
            if "resize" in case.name:
                np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-6)
            else:
                np.testing.assert_array_equal(
                    *(x.astype(np.float32) if x.dtype.kind == "V" else x for x in (result, expected))
                )
    return True


def node_cases():
    with warnings.catch_warnings(action="ignore"):
        cases = load_model_tests(kind="node")
    return [case for case in cases if {node.op_type for node in case.model.graph.node} <= OPERATIONS]


def test_every_node_case_passes():
    """One test, as making the cases takes far longer than running them."""
    passed, failures = set(), {}
    for case in node_cases():
        try:
            if check(case):
                passed |= {node.op_type for node in case.model.graph.node}
        except (Exception, pytest.fail.Exception) as error:
            failures[case.name] = error
    assert not failures
    assert passed == OPERATIONS
