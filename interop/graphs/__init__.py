"""Graphs of operations: how lowerings build them, the operations that ONNX names, and how they run.

An array of any rank runs on the image kernels by giving each axis a place in ...CHW. So transposes and squeezes cost
nothing, and a concatenation computes into views of its result.
"""
