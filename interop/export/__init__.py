"""Writing a pipeline as an ONNX model: its steps state primitives as usual, and each primitive has an ONNX form.

The steps run on an image without pixels. Free sizes are symbols: a step runs once for each outcome of its comparisons,
and the outcomes merge into one formula.
"""
