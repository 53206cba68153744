import math

import numpy as np
import PIL.Image
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision import tv_tensors
from torchvision.transforms.v2 import functional as V

from pixmill import adjust_input
from pixmill import functional as F
from pixmill.core.warps import Affine
from pixmill.engine.primitives.warping import HARD_BILINEAR
from support import (
    DTYPES,
    PIL_MODES,
    as_chw,
    assert_same,
    assert_same_as_torchvision,
    images,
    noise,
    pil_image,
    seeds,
    to_pil,
)

NEAREST, BILINEAR, BICUBIC = 0, 2, 3
MODES = ("constant", "edge", "reflect", "symmetric")
COEFFICIENTS = [1.1, 0.2, -4.0, -0.1, 1.2, -3.0, 0.002, 0.003]


def field(image, seed=0, strength=0.3):
    return (noise(1, *F.get_size(image), 2, dtype=torch.float32, seed=seed) - 0.5) * strength


WARPS = {
    "rotate": lambda L, image, *args, **kwargs: L.rotate(image, 31.7, *args, **kwargs),
    "affine": lambda L, image, *args, **kwargs: L.affine(image, -12.3, [2.6, -3.3], 0.83, [7, -4], *args, **kwargs),
    "perspective": lambda L, image, *args, **kwargs: L.perspective(
        image, None, None, *args, coefficients=COEFFICIENTS, **kwargs
    ),
    "elastic": lambda L, image, *args, **kwargs: L.elastic(image, field(image), *args, **kwargs),
}
each_warp = pytest.mark.parametrize("warp", WARPS.values(), ids=WARPS)

pictures = images((torch.uint8, torch.float32), (3, 1, 2, 4, 5), batches=((), (), (2,), (2, 2)))
smooth_or_not = st.sampled_from([NEAREST, BILINEAR])
angles = st.floats(-400, 400) | st.sampled_from([0, 45, 90, 180, 270, -90, 360])
points = st.lists(st.floats(-40, 80) | st.integers(-40, 80), min_size=2, max_size=2)


def check(call, image, interpolation):
    """torch's grid is rounded by its BLAS, so a nearest warp may take either neighbour where two are equally near."""
    expected = call(V, image, interpolation)
    tolerance = 1 if image.dtype is torch.uint8 else 1e-4
    if interpolation == NEAREST:
        height, width = image.shape[-2:]
        rows, columns = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
        parities = call(V, torch.stack([rows % 2, columns % 2, rows * 0 + 1]).double(), BILINEAR)
        weights = torch.cat([parities[:2] / parities[2], parities[2:]])
        tied = ((weights - 0.5).abs() < 1e-3).any(0) | ((parities[2] > 0) & (parities[2] < 0.501))
        assert_same(call(F, image, NEAREST) * ~tied, expected * ~tied)
        tolerance = 255
    assert_same_as_torchvision(lambda T: lambda x: call(T.functional, x, interpolation), image, tolerance=tolerance)


@given(pictures, angles, smooth_or_not, st.booleans(), st.none() | points)
def test_rotate(image, angle, interpolation, expand, center):
    check(lambda L, x, how: L.rotate(x, angle, how, expand, center), image, interpolation)


@given(
    pictures,
    angles,
    points,
    st.floats(0.5, 3) | st.just(1.0),
    st.floats(-40, 40) | st.lists(st.floats(-40, 40), min_size=1, max_size=2),
    smooth_or_not,
    st.none() | points,
)
def test_affine(image, angle, shift, scale, shear, interpolation, center):
    check(lambda L, x, how: L.affine(x, angle, shift, scale, shear, how, None, center), image, interpolation)


@given(pictures, st.lists(st.integers(-9, 9), min_size=8, max_size=8), smooth_or_not)
def test_perspective(image, moves, interpolation):
    start = [[0, 0], [70, 0], [70, 60], [0, 60]]
    end = (np.array(start) + np.reshape(moves, (4, 2))).tolist()
    check(lambda L, x, how: L.perspective(x, start, end, how), image, interpolation)


@given(pictures, seeds, smooth_or_not)
def test_elastic(image, seed, interpolation):
    check(lambda L, x, how: L.elastic_transform(x, field(image, seed), how), image, interpolation)


def test_expanded_sizes_are_torchvisions():
    for height, width in (1, 1), (2, 5), (20, 30), (33, 33), (101, 64):
        image = torch.zeros(0, height, width)
        for angle in (*range(0, 360, 15), 0.001, 36.86989764584402):
            for center in None, [3, 7.5]:
                expected = V.rotate(image, angle, expand=True, center=center).shape
                assert F.rotate(image, angle, expand=True, center=center).shape == expected


def test_rotate_is_anticlockwise_and_affine_clockwise():
    dot = np.zeros((21, 21), np.uint8)
    dot[10, 18] = 255
    assert np.argwhere(F.rotate(dot, 30)).tolist() == [[6, 17]]
    assert np.argwhere(F.affine(dot, 30, [0, 0], 1.0, 0)).tolist() == [[14, 17]]


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float16, torch.float32, torch.int64])
@pytest.mark.parametrize("shape", [(3, 1, 1), (1, 5, 70), (2, 5, 37, 18), (3, 64, 64)])
def test_quarter_turns_move_pixels_unchanged(dtype, shape):
    image = noise(*shape, dtype=dtype)
    for turns in range(-1, 5):
        for interpolation in NEAREST, BILINEAR:
            assert_same(F.rotate(image, 90 * turns, interpolation, expand=True), image.rot90(turns, (-2, -1)))


def test_no_turn_gives_a_copy():
    image = noise(3, 4, 5)
    assert F.rotate(image, 0).data_ptr() != image.data_ptr()


@each_warp
@pytest.mark.parametrize("fill", [0, 128, [10, 200, 255]])
def test_fill_is_blended_once(warp, fill):
    image, levels = noise(3, 40, 50), torch.tensor(fill).reshape(-1, 1, 1)
    expected = warp(V, image.float() - levels, BILINEAR, fill=None) + levels
    assert_same(warp(F, image, BILINEAR, fill=fill).float(), expected, 0.51)
    assert_same(warp(F, image.float(), BILINEAR, fill=fill), expected, 255e-4)
    assert_same(warp(F, image, NEAREST, fill=fill), warp(V, image, NEAREST, fill=fill))


@pytest.mark.parametrize("interpolation", [BILINEAR, BICUBIC])
def test_a_constant_image_with_its_own_fill_has_no_rim(interpolation):
    image = torch.full((3, 40, 50), 128, dtype=torch.uint8)
    assert_same(F.affine(image, 30, [0, 0], 1.0, 0, interpolation, fill=128), image)


@pytest.mark.parametrize("fill", [math.nan, -math.inf, 0.1])
def test_a_float_fill_is_exact_outside(fill):
    result = F.rotate(torch.ones(1, 40, 40), 45, BILINEAR, fill=fill)[0]
    torch.testing.assert_close(result[[0, 0, 39], [0, 39, 0]], torch.full((3,), fill), rtol=0, atol=0, equal_nan=True)
    assert result[20, 20] == pytest.approx(1)


@pytest.mark.parametrize("name", ["rotate", "affine", "perspective"])
@pytest.mark.parametrize(("mode", "tolerance"), [("RGB", 1), ("L", 1), ("F", 1e-4)])
def test_bicubic_is_pillows(name, mode, tolerance):
    image, warp = pil_image(mode, 41, 53), WARPS[name]
    result = warp(F, image, BICUBIC, fill=7)
    assert_same(result, warp(V, image, BICUBIC, fill=7), tolerance)
    assert_same(warp(F, as_chw(image), BICUBIC, fill=7), result)


def test_bicubic_elastic_is_torchs_but_clips():
    image = noise(3, 30, 40, extremes=True)
    expected = V.elastic(image.float(), field(image), BICUBIC)
    assert expected.max() > 256
    assert_same(F.elastic(image.float(), field(image), BICUBIC), expected, 255e-4)
    assert_same(F.elastic(image, field(image), BICUBIC).float(), expected.clamp(0, 255), 0.51)


@pytest.mark.parametrize("mode", MODES[1:])
@pytest.mark.parametrize("interpolation", [NEAREST, BILINEAR, BICUBIC])
@pytest.mark.parametrize("size", [(1, 1), (1, 7), (2, 3), (37, 45)])
def test_padding_modes_mean_what_they_do_for_pad(mode, interpolation, size):
    image = noise(3, *size, dtype=torch.float64)
    padded = torch.from_numpy(np.pad(image.numpy(), [(0, 0), (150, 150), (150, 150)], mode))
    for angle, shift, scale in (31.7, [20.3, -30.1], 0.6), (0, [-50, 41], 1.0), (90, [9, 3], 1.0):
        if interpolation == NEAREST and angle == 90 and (size[0] - size[1]) % 2:
            continue  # every pixel is a tie
        result = F.affine(image, angle, shift, scale, 0, interpolation, fill=9, padding_mode=mode)
        assert_same(result, F.center_crop(F.affine(padded, angle, shift, scale, 0, interpolation), size), 1e-9)


@each_warp
@pytest.mark.parametrize("mode", MODES[1:])
def test_levels_are_padded_as_floats_are(warp, mode):
    image = noise(5, 37, 45)
    result = warp(F, image, BILINEAR, padding_mode=mode)
    assert_same(result.float(), warp(F, image.float(), BILINEAR, padding_mode=mode).round())


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(dtype):
    image, rotate = noise(2, 20, 37, dtype=dtype), WARPS["rotate"]
    places = rotate(V, torch.arange(1.0, image.numel() + 1).reshape(image.shape), NEAREST).long()
    assert_same(rotate(F, image, NEAREST, fill=1), torch.cat([torch.ones(1, dtype=dtype), image.flatten()])[places])


@pytest.mark.parametrize(
    ("dtype", "tolerance"),
    [
        (torch.bool, 0.5001),
        (torch.int16, 0.7),
        (torch.int32, 2**31 * 1e-5),
        (torch.bfloat16, 0.002),
        (torch.float64, 1e-12),
    ],
    ids=str,
)
def test_other_dtypes_blend_at_full_precision(dtype, tolerance):
    image, rotate = noise(2, 20, 37, dtype=dtype), WARPS["rotate"]
    result = rotate(F, image, BILINEAR, fill=1)
    assert result.dtype is dtype
    assert_same(result.double(), rotate(V, image.double() - 1, BILINEAR) + 1, tolerance)


@each_warp
def test_masks_are_nearest_and_keep_large_labels(warp):
    labels = noise(30, 40).long() + 2**24
    result = warp(F, tv_tensors.Mask(labels), BILINEAR, fill=2**40 + 1)
    small = warp(V, tv_tensors.Mask(labels - 2**24), fill=-1).as_subclass(torch.Tensor)
    assert type(result) is tv_tensors.Mask
    assert_same(result, torch.where(small < 0, 2**40 + 1, small + 2**24))


@pytest.mark.parametrize("mode", PIL_MODES)
def test_pil_modes_are_kept(mode):
    image = pil_image(mode, 20, 30)
    result = F.rotate(image, 31.7)
    assert (result.mode, result.getpalette()) == (mode, image.getpalette())
    assert_same(result, F.rotate(as_chw(image), 31.7))
    if mode in ("1", "P"):
        assert F.rotate(image, 31.7, BILINEAR) == result


@each_warp
@pytest.mark.parametrize("interpolation", [BILINEAR, BICUBIC])
def test_transparent_pixels_do_not_bleed(warp, interpolation):
    pixels = np.zeros((30, 40, 4), np.uint8)
    pixels[:, ::2], pixels[:, 1::2] = (255, 0, 0, 0), (0, 0, 255, 255)
    assert np.asarray(warp(F, PIL.Image.fromarray(pixels), interpolation, fill=[255, 0, 0, 0]))[..., 0].max() == 0
    assert warp(F, pixels, interpolation)[..., 0].max() > 100


def test_a_translucent_fill_keeps_its_colour():
    result = F.rotate(to_pil(noise(4, 20, 20), "RGBA"), 45, BILINEAR, fill=[100, 0, 0, 128])
    assert result.getpixel((0, 0)) == pytest.approx((100, 0, 0, 128), abs=1)


@each_warp
@given(pictures, st.sampled_from([NEAREST, BILINEAR, BICUBIC]), st.sampled_from(MODES), st.data())
def test_fusion_changes_nothing(warp, image, interpolation, mode, data):
    height, width = image.shape[-2:]
    top, left = data.draw(st.integers(0, height - 1)), data.draw(st.integers(0, width - 1))
    box = top, left, data.draw(st.integers(1, height - top)), data.draw(st.integers(1, width - left))

    def steps(x):
        return F.vflip(F.crop(warp(F, F.hflip(x), interpolation, fill=1, padding_mode=mode), *box))

    assert_same(adjust_input(steps)(image), steps(image))


@pytest.mark.parametrize("angle", [90, 270, 17, 200])
def test_a_small_crop_of_a_large_warp(angle):
    image = noise(3, 301, 203)

    def steps(x):
        return F.resize(F.crop(F.rotate(F.rotate(x, 5), angle, BILINEAR, expand=True), 70, 101, 31, 45), [20, 20])

    assert_same(adjust_input(steps)(image), steps(image))


@pytest.mark.parametrize("shape", [(3, 1201, 1300), (5, 3, 500, 601)])
@pytest.mark.parametrize("angle", [31.7, 90])
def test_threads_change_nothing(shape, angle, monkeypatch):
    image = noise(*shape)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    alone = F.rotate(image, angle, BILINEAR, expand=True)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    assert_same(F.rotate(image, angle, BILINEAR, expand=True), alone)


def test_a_side_too_long_for_float32():
    line = noise(1, 1, 3_000_001)
    assert_same(F.affine(line, 0, [5.25, 0], 1.0, 0)[..., 5:], line[..., :-5])


@pytest.mark.parametrize("shape", [(0, 3, 4, 5), (0, 4, 5), (3, 0, 5), (3, 4, 0)])
@each_warp
def test_empty_images(warp, shape):
    assert warp(F, torch.zeros(shape), BILINEAR).shape == shape


def test_displacements_of_any_layout_and_dtype():
    image = noise(3, 20, 37)
    moves = field(image).half()
    expected = F.elastic(image, moves.float())
    planar = moves.float().movedim(-1, 1).contiguous().movedim(1, -1)
    backwards = moves.float().numpy()[:, ::-1, ::-1, ::-1].copy()[:, ::-1, ::-1, ::-1]
    for given_moves in moves, moves.double(), planar, planar.numpy()[..., ::-1].copy()[..., ::-1], backwards:
        assert_same(F.elastic(image, given_moves), expected)


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, 1e30])
def test_a_wild_displacement_gives_the_fill(value):
    image = noise(3, 20, 37)
    moves = torch.zeros(1, 20, 37, 2)
    moves[0, 3, 5, 0] = moves[0, 7, 30, 1] = value
    expected = image.clone()
    expected[:, 3, 5] = expected[:, 7, 30] = 9
    assert_same(F.elastic(image, moves, fill=9), expected)


@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "bicubic"])
def test_the_horizon_gives_the_fill(interpolation):
    """The divisor is 0 at the centres of row 2."""
    image = noise(3, 6, 9, dtype=torch.float32)
    result = F.perspective(image, None, None, interpolation, 0.25, [1, 0, 0, 0, 1, 0, 0, -0.4])
    assert (result[:, 2] == 0.25).all()


SQUARE = [[0, 0], [9, 0], [9, 9], [0, 9]]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: F.rotate(x, math.nan), ValueError, "angle"),
        (lambda x: F.rotate(x, "30"), TypeError, "angle"),
        (lambda x: F.rotate(x, 30, "lanczos"), ValueError, "interpolation"),
        (lambda x: F.rotate(x, 30, center=[1, math.inf]), ValueError, "center"),
        (lambda x: F.rotate(x, 30, center=[1e30, 0], expand=True), ValueError, "center"),
        (lambda x: F.rotate(x, 30, fill=[1, 2]), ValueError, "fill"),
        (lambda x: F.rotate(x, 30, fill=256), ValueError, "fill"),
        (lambda x: F.rotate(x, 30, padding_mode="wrap"), ValueError, "padding_mode"),
        (lambda x: F.affine(x, 0, [0], 1.0, 0), TypeError, "translate"),
        (lambda x: F.affine(x, 0, [0, 0], 0.0, 0), ValueError, "scale"),
        (lambda x: F.affine(x, 0, [0, 0], 1e-320, 0), ValueError, "not finite"),
        (lambda x: F.affine(x, 0, [0, 0], 1.0, [0, 90]), ValueError, "singular"),
        (lambda x: F.affine(x, 0, [0, 0], 1.0, [1, 2, 3]), ValueError, "shear"),
        (lambda x: F.perspective(x, SQUARE, None), ValueError, "endpoints"),
        (lambda x: F.perspective(x, SQUARE, SQUARE, coefficients=COEFFICIENTS), ValueError, "either"),
        (lambda x: F.perspective(x, SQUARE, SQUARE[:3]), ValueError, "endpoints"),
        (lambda x: F.perspective(x, SQUARE, [[0, 0], [1, 1], [2, 2], [0, 9]]), ValueError, "singular"),
        (lambda x: F.perspective(x, None, None, coefficients=[1, 2, 0, 2, 4, 0, 0, 0]), ValueError, "singular"),
        (lambda x: F.perspective(x, None, None, coefficients=[math.nan] * 8), ValueError, "finite"),
        (lambda x: F.perspective(x, None, None, coefficients=[1] * 6), ValueError, "eight"),
        (lambda x: F.elastic(x, [0]), TypeError, "displacement"),
        (lambda x: F.elastic(x, torch.zeros(1, 5, 4, 2)), ValueError, r"\(1, 4, 5, 2\)"),
        (lambda x: F.elastic(x, torch.zeros(1, 4, 5, 2, dtype=torch.complex64)), TypeError, "displacement"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        call(noise(3, 4, 5))


def test_a_hard_edge_keeps_the_fill_beside_a_rim_of_edge_pixels():
    turn = adjust_input(lambda x: x._warped(Affine((0.8, 0.6, 0, -0.6, 0.8, 0), 40, 50), HARD_BILINEAR, 0, (9,)))
    image = noise(3, 40, 50)
    assert_same(turn(image).float(), turn(image.float()).round())


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 6])
@pytest.mark.parametrize("padding_mode", ["constant", "reflect"])
def test_bicubic_levels_are_the_rounded_floats(channels, padding_mode):
    image, field = noise(2, channels, 37, 45, extremes=channels == 3), noise(1, 37, 45, 2, dtype=torch.float32) - 0.5
    options = {"interpolation": "bicubic", "fill": list(range(7, 7 + channels)), "padding_mode": padding_mode}
    for warp in (lambda x: F.rotate(x, 33, **options), lambda x: F.elastic(x, field, **options)):
        assert_same(warp(image), warp(image.float()).round().clamp(0, 255).byte())


@pytest.mark.parametrize("shift", [[3.3, -2.4], [-0.499, 0.501], [0.5, -1.5], [70.2, 0.1]])
@pytest.mark.parametrize("angle", [0, 90, 180])
def test_nearest_rounds_a_shift(angle, shift):
    check(lambda L, image, how: L.affine(image, angle, shift, 1.0, [0.0, 0.0], how), noise(3, 21, 34), NEAREST)
