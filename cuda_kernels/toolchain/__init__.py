"""What CUDA kernels are written with, compiled by, simulated in and launched through."""
