"""The warp kernels stay inside their buffers, and give the same bytes on every instruction set."""

import functools

import pytest

from pixmill import functional as F
from pixmill.cpu_kernels import target
from support import guarded_scratch, noise, run_python

WILD_WARPS = """
import hashlib, itertools, math
import torch
from support import SIDES, guarded, guarded_scratch, noise
from pixmill import adjust_input, functional as F

digest = hashlib.sha256()
shapes = (1, 1, 1), (3, 2, 33), (5, 57, 7), (2, 3, 24, 28), (2, 89, 65)
kinds = (torch.uint8, 0), (torch.uint8, 2), (torch.uint8, 3), (torch.float32, 2), (torch.float32, 3)
for side, shape, (dtype, how), mode in itertools.product(SIDES, shapes, kinds, ("constant", "edge", "reflect")):
    image, (height, width) = guarded(noise(*shape, dtype=dtype), side), shape[-2:]
    moves = noise(1, height, width, 2, dtype=torch.float32) * 5 - 2.5
    for start, value in enumerate([math.nan, math.inf, -math.inf, 3e38, -1e9]):
        moves.view(-1)[start::13] = value
    planar = moves.movedim(-1, 1).contiguous().movedim(1, -1)
    options = {"interpolation": how, "fill": 1, "padding_mode": mode}
    corner = adjust_input(lambda x: F.crop(F.rotate(x, 200, **options), height - 1, width // 2, 1, 1))
    with guarded_scratch(side):
        results = (
            F.rotate(image, 33, expand=True, **options),
            F.rotate(image, 90, expand=True, **options),
            F.affine(image, 170, [0.5, 1e12], 1e-30, 10, **options),
            F.affine(image, 1, [0, 0], 1e-45, 0, **options),
            F.perspective(image, None, None, coefficients=[1, 0, 0, 0, 1, 0, -2, 0], **options),
            F.perspective(image, None, None, coefficients=[1, 0, -9, 0, 1, -9, -0.05, -0.02], **options),
            F.elastic(image, guarded(moves, side), **options),
            F.elastic(image, guarded(planar, side), **options),
            corner(image),
        )
    for result in results:
        assert not result.isnan().any(), "unset scratch reached the result"
        digest.update(result.numpy().tobytes())
print(digest.hexdigest())
"""


@functools.cache
def wild_warps(instruction_set):
    return run_python(WILD_WARPS, PIXMILL_INSTRUCTION_SET=instruction_set)


@pytest.mark.parametrize("instruction_set", target.AVAILABLE)
def test_wild_positions_are_safe_and_alike_everywhere(instruction_set):
    assert wild_warps(instruction_set) == wild_warps(target.AVAILABLE[0])


@pytest.mark.parametrize("angle", [30, 90])
def test_running_out_of_memory_raises(angle):
    image = noise(3, 20, 20)
    with guarded_scratch() as scratch:
        F.rotate(image, angle, "bilinear")
    for granted in range(scratch.requests):
        with guarded_scratch(fail_from=granted), pytest.raises(MemoryError):
            F.rotate(image, angle, "bilinear")
