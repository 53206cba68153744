"""What kernels are written with (vectors, pointers, records) and what turns them into cached machine code."""
