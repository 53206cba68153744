"""Interleaved bytes are sampled where they lie. They must give what the same pixels give as planes."""

from functools import partial

import numpy as np
import PIL.Image
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pixmill import adjust_input
from pixmill import functional as F
from support import images, noise, to_array, to_pil

each_interpolation = pytest.mark.parametrize("interpolation", ["nearest", "bilinear"])
shifts = st.lists(st.floats(-40, 40) | st.sampled_from([0, 0.5, -0.5, 1, -1]), min_size=2, max_size=2)


@each_interpolation
@given(images((torch.uint8,), (3, 4), batches=((), (2,))), st.floats(-180, 180) | st.just(0), shifts, st.floats(0.2, 5))
def test_the_layout_changes_nothing(interpolation, image, angle, shift, scale):
    options = {"interpolation": interpolation, "fill": [9, 130, 255, 201][: image.shape[-3]]}

    @adjust_input
    def warps(x):
        height, width = F.get_size(x)
        moved = F.affine(x, angle, shift, scale, 0, **options)
        coefficients = [scale, 0.1, shift[0], -0.2, 1, shift[1], angle / 3000, -0.01]
        return (
            moved,
            F.crop(moved, height // 2, width // 2, 1 + height // 4, 1 + width // 4),
            F.rotate(F.crop(x, height // 3, width // 3, 1 + height // 2, 1 + width // 2), angle, **options),
            F.perspective(x, None, None, coefficients=coefficients, **options),
            F.elastic(x, (noise(1, height, width, 2, dtype=torch.float32) - 0.5) * scale, **options),
        )

    interleaved = image.movedim(-3, -1).contiguous().movedim(-1, -3)
    for result, expected in zip(warps(interleaved), warps(image), strict=True):
        assert torch.equal(result, expected)


@each_interpolation
def test_rows_that_are_not_evenly_spaced(interpolation):
    image, usual = noise(3, 90, 70), PIL.Image.core.get_block_size()
    PIL.Image.core.set_block_size(4096)
    try:
        scattered = to_pil(image).copy()
    finally:
        PIL.Image.core.set_block_size(usual)
    expected = to_array(F.rotate(image, 20, interpolation, fill=(1, 2, 3)))
    for source in (scattered, to_pil(image), to_array(image.flip(1))[::-1]):
        np.testing.assert_array_equal(F.rotate(source, 20, interpolation, fill=(1, 2, 3)), expected)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32], ids=str)
def test_the_untested_middle_of_a_row_is_what_crops_too_narrow_for_one_give(dtype):
    image, random = noise(3, 41, 300, dtype=dtype), np.random.default_rng(0)
    sizes = np.array([1, 1, 100, 0.2, 1, 20, 0.004, 0.02])
    warps = [partial(F.affine, angle=0, translate=[0.5, 0], scale=1e-30, shear=[89.9999999, 0])]
    for spread in (0.01, 0.3, 1) * 4:
        a, b, c, d, e, f, g, h = (random.normal(0, spread, 8) * sizes).tolist()
        warps.append(partial(F.affine, angle=60 * a, translate=[c, f], scale=2**b, shear=[20 * d, 0]))
        warps.append(
            partial(F.perspective, startpoints=None, endpoints=None, coefficients=[1 + a, b, c, d, 1 + e, f, g, h])
        )
    for warp in warps:
        bilinear = partial(warp, interpolation="bilinear", fill=1)
        crops = adjust_input(lambda x, warp=bilinear: [F.crop(warp(x), 0, left, 41, 3) for left in range(0, 300, 3)])
        expected = torch.cat(crops(image), 2)
        assert torch.equal(bilinear(image), expected)
        assert torch.equal(bilinear(image.permute(1, 2, 0).contiguous().permute(2, 0, 1)), expected)
