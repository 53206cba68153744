"""Writing a pipeline as an ONNX model: its steps state primitives as usual, and each primitive has an ONNX form."""
