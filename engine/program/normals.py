"""`torch.randn` in float32, several times faster: the same numbers, and the same state of the generator afterwards."""

import ctypes
import functools
import math
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ...core.addresses import address_of
from ...core.interception import is_intercepted
from ...core.pixels import check_fits_memory
from ...cpu_kernels.generator import STATE_SIZE, WORDS
from ...cpu_kernels.normals import SLACK, Normals, make_normals
from .running import drawing_turn

_FEWEST = 4096  # for fewer, copying the state takes longer than torch does
_PROBE = 50_003
_PLACE, _PLACE_OFFSET = struct.Struct("=iiq"), 8
"""In a state: one more than the words that are left, whether it is seeded, and the next word's index."""


@functools.cache
def _kernel() -> Any:
    return ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)(make_normals.address())


def _by_kernel(count: int, generator: torch.Generator) -> torch.Tensor | None:
    """None if the state is not as expected, or if another thread has drawn meanwhile."""
    before = generator.get_state().numpy().tobytes()
    left, seeded, position = _PLACE.unpack_from(before, _PLACE_OFFSET)
    if len(before) != STATE_SIZE or not 0 < left <= WORDS or (left > 1 and left + position != WORDS + 1):
        return None
    state, out = np.frombuffer(bytearray(before), np.uint8), np.empty(count + SLACK, np.float32)
    position = _kernel()(Normals.packing.pack(address_of(state), address_of(out)), count, WORDS + 1 - left)
    _PLACE.pack_into(state.data, _PLACE_OFFSET, WORDS + 1 - position, seeded, position)
    with drawing_turn():
        if generator.get_state().numpy().tobytes() != before:
            return None
        generator.set_state(torch.from_numpy(state))
    return torch.from_numpy(out[:count])


@functools.cache
def kernel_agrees() -> bool:
    """Whether this build of torch gives the kernel's numbers, to the last bit."""
    ours, theirs = (torch.Generator().manual_seed(1) for _ in range(2))
    made, expected = _by_kernel(_PROBE, ours), torch.randn(_PROBE, dtype=torch.float32, device="cpu", generator=theirs)
    return made is not None and torch.equal(made, expected) and torch.equal(ours.get_state(), theirs.get_state())


def normals(shape: Sequence[int], dtype: torch.dtype, generator: torch.Generator | None) -> torch.Tensor:
    """`torch.randn` on the CPU."""
    count, is_seen = math.prod(shape), torch._C._len_torch_dispatch_stack() or is_intercepted()  # as under `generator=`
    if dtype is torch.float32 and not is_seen and count >= _FEWEST and kernel_agrees():
        check_fits_memory(4 * count, f"noise of shape {tuple(shape)}")
        if (made := _by_kernel(count, generator or torch.default_generator)) is not None:
            return made.view(shape)
    # The draws of `randn`, which takes no generator where torch leaves a size free.
    return torch.empty(shape, dtype=dtype, device="cpu").normal_(generator=generator)
