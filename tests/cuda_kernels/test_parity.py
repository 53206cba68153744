"""Every kernel gives what the CPU does: in Numba's simulator, compiled and emulated, and on any GPU at hand."""

import sys

import pytest
import torch

from support import run_python
from support.gpu.cases import CASES, Comparison


@pytest.mark.long  # the emulator runs the same cases
def test_every_kernel_and_primitive_in_the_simulator():
    run_python("from support.gpu.without_gpu import simulate; simulate()", NUMBA_ENABLE_CUDASIM=1)


@pytest.mark.skipif(sys.platform != "linux", reason="the emulator's threads are glibc's contexts")
def test_every_kernel_compiles_assembles_cleanly_and_gives_the_cpus_pixels_in_the_emulator():
    """One process does both, as most of the time goes into compiling. A kernel's variants serve every dtype."""
    run_python("from support.gpu.without_gpu import emulate; emulate()", NUMBA_ENABLE_CUDASIM=None)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("name", CASES)
def test_on_a_gpu(name):
    CASES[name](Comparison(thorough=True))
