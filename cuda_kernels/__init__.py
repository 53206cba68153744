"""The primitives as CUDA kernels over raw addresses. No PIL, no torch, no checks."""
