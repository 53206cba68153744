"""Every kernel gives what the CPU does: in Numba's simulator, compiled and emulated, and on any GPU at hand."""

import sys

import pytest
import torch

from support import run_python
from support.gpu.cases import CASES, Comparison


def test_every_kernel_and_primitive_in_the_simulator():
    run_python("from support.gpu.without_gpu import simulate; simulate()", NUMBA_ENABLE_CUDASIM=1)


@pytest.mark.skipif(sys.platform != "linux", reason="the emulator's threads are glibc's contexts")
@pytest.mark.parametrize(
    "cases",
    [
        pytest.param(("bytes_are_looked_up", "ragged_batches"), id="those of training"),
        pytest.param((), id="all", marks=pytest.mark.long),
    ],
)
def test_kernels_compile_assemble_cleanly_and_give_the_cpus_pixels_in_the_emulator(cases):
    """One process does both, as most of the time goes into compiling. A kernel's variants serve every dtype."""
    code = "import sys; from support.gpu.without_gpu import emulate; emulate(*sys.argv[1:])"
    run_python(code, *cases, NUMBA_ENABLE_CUDASIM=None)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("name", CASES)
def test_on_a_gpu(name):
    CASES[name](Comparison(thorough=True))
