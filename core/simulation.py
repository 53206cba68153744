"""Numba's CUDA simulator runs kernels in Python, and tensors on the CPU then stand for the GPU's memory."""

import contextlib
import threading

from numba.core import config

from .switches import switched

SIMULATED = bool(config.ENABLE_CUDASIM)


class _Tensors(threading.local):
    on_gpu = False


tensors = _Tensors()


def tensors_on_gpu() -> contextlib.AbstractContextManager[None]:
    """Within this, every tensor counts as a CUDA tensor."""
    return switched(tensors, "on_gpu", True)
