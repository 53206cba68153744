"""Graphs of operations: how lowerings build them, the operations that ONNX names, and how they run."""
