"""Running the CUDA kernels: cases that compare them with the CPU, and two stand-ins for a GPU."""
