"""What the GPU must compute as the CPU does, through the public API. The simulator takes the first of each choice."""

# ruff: noqa: B023  (each function is called within the turn of the loop that makes it)

import functools
import itertools
import math
from collections import defaultdict
from unittest import mock

import numpy as np
import PIL.Image
import pytest
import torch

import pixmill
from pixmill import albumentations as A
from pixmill import functional as F
from pixmill import transforms as T
from pixmill.core.addresses import Constants
from pixmill.core.arithmetic import elementwise
from pixmill.core.arithmetic.histograms import BY_LOWER_AND_EQUAL, BY_SHARE
from pixmill.core.dtypes import ALL
from pixmill.core.simulation import SIMULATED
from pixmill.engine.evaluation import in_memory
from pixmill.engine.gpu import passes, schedule
from pixmill.engine.primitives.elementwise import Elementwise
from pixmill.engine.primitives.gathering import Gather
from pixmill.engine.program import gpu_workspace
from pixmill.functional import filters, histograms, mixing, noise, pillow_effects

from ..containers import pil_image
from ..seeded_colour import OF_ANY_CHANNELS, OF_RGB
from .programs import assert_same_on_the_gpu, compare_random_pipelines

U8, I16, I32, I64 = torch.uint8, torch.int16, torch.int32, torch.int64
F16, BF16, F32, F64 = torch.float16, torch.bfloat16, torch.float32, torch.float64
EVERY_DTYPE = [dtype.torch for dtype in ALL]
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
MODES = F.InterpolationMode
CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


def image(dtype, *shape):
    """Random samples over the dtype's whole range, or over [0, 1]."""
    random = np.random.default_rng(shape)
    if dtype.is_floating_point or dtype is torch.bool:
        values = torch.from_numpy(random.random(shape))
        return values > 0.5 if dtype is torch.bool else values.to(dtype)
    data = random.integers(256, size=(*shape[:-1], shape[-1] * dtype.itemsize), dtype=np.uint8)
    return torch.from_numpy(data).view(dtype)


def channels_last(tensor):
    return tensor.movedim(-3, -1).contiguous().movedim(-1, -3)


def on_a_real_gpu(tensor):
    return tensor.cuda() if torch.cuda.is_available() and not SIMULATED else tensor


def rounding(dtype):
    """How far apart two results may be whose floats were summed in another order."""
    return {F16: 1e-3, BF16: 8e-3, F32: 2e-6, F64: 1e-12}.get(dtype, int(dtype is not U8))


class Comparison:
    def __init__(self, thorough):
        self.thorough, self.launches = thorough, []

    def each(self, *choices, quick=1):
        """Every combination, or only the first few."""
        combinations = list(itertools.product(*choices))[: None if self.thorough else quick]
        return [each[0] for each in combinations] if len(choices) == 1 else combinations

    def results(self, compute, tolerance=0, note=None):
        """`compute(device)` must give the same on both, from the same draws."""
        outcomes, launch = [], schedule.Schedule.launch
        with mock.patch.object(schedule.Schedule, "launch", autospec=True, side_effect=launch) as launched:
            for device in ("cpu", "gpu"):
                torch.manual_seed(1)
                outcomes.append(compute(device))
        self.launches = [each.name for call in launched.call_args_list for each in call.args[0].launches]
        assert type(outcomes[0]) is type(outcomes[1])
        assert self.launches, f"nothing ran on the GPU for {note}"
        cpu, gpu = (each.cpu() if torch.is_tensor(each) else torch.from_numpy(np.array(each)) for each in outcomes)
        torch.testing.assert_close(gpu, cpu, rtol=0, atol=tolerance, equal_nan=True, msg=lambda text: f"{note}: {text}")

    def __call__(self, function, given, tolerance=0, note=None):
        """`function` is of a tagged array, so that its steps fuse."""
        whole = pixmill.adjust_input(lambda x: function(x))
        described = note, getattr(given, "dtype", None) or given.mode, getattr(given, "shape", None) or given.size
        self.results(lambda device: whole(given, device=device), tolerance, described)


@case
def windows(same):
    for dtype, mode in same.each(
        [U8, I64, F16, F32, torch.bool], ["constant", "reflect", "edge", "symmetric"], quick=2
    ):
        padded = lambda x: F.pad(F.hflip(x), [2, 1, 4, 3], 1, mode)  # noqa: E731
        same(lambda x: F.vflip(F.crop(padded(x), 1, 0, 7, 13)), image(dtype, 2, 3, 5, 9), note=mode)
    for dtype, size in same.each([I64, U8, I16, F32], [(3, 36), (1, 1), (40, 133)]):
        for given in (
            image(dtype, 5, *size),
            channels_last(image(dtype, 3, *size)),
            channels_last(image(dtype, 4, *size)),
        ):
            same(F.hflip, given)
    same(lambda x: F.pad(F.invert(F.pad(x, 1, (1, 2, 3))), [1, 0], 9), image(U8, 3, 2, 3))
    same(lambda x: F.pad(x, 2, 7), torch.zeros(3, 0, 4, dtype=U8))
    for angle in same.each([90, 180, 270]):
        same(lambda x: F.rotate(F.invert(x), angle, expand=True), image(U8, 3, 6, 35))
    for mode, size in same.each([MODES.NEAREST, MODES.NEAREST_EXACT], [(5, 21), (150, 3)]):
        same(lambda x: F.hflip(F.resize(x, size, mode)), image(I16, 2, 9, 14))


@case
def channels_and_blocks(same):
    same(lambda x: F.permute_channels(x, [5, 0, 3, 2, 1, 4]), image(U8, 6, 3, 5))
    same(lambda x: F.permute_channels(F.invert(x), [2, 0, 1]), image(U8, 3, 3, 5))
    same(lambda x: F.normalize(F.invert(x), MEAN, STD), image(F32, 1, 3, 5))
    for dtype, block, mode, layout in same.each(
        [F32, U8, F16, I64], [2, 3, 4], ["DCR", "CRD"], [torch.clone, channels_last]
    ):
        for height, width in same.each([(2, 3), (5, 32)]):
            given = layout(image(dtype, 2, 5 * block * block, height, width))
            same(lambda x: F.depth_to_space(x, block, mode), given, note=(block, mode))
        same(lambda x: F.vflip(F.crop(F.depth_to_space(x, block, mode), 1, 1, 2, 4)), given)
        same(lambda x: F.space_to_depth(x, block, mode), layout(image(dtype, 2, 2 * block, 4 * block)))


@case
def blocks_in_whole_chunks(same):
    for block, dtype, start in same.each([3, 2, 4, 5], [U8, F16, I64], [0, 1]):
        height, width = (9, 112) if same.thorough else (5, 16)
        deep = image(dtype, 1 + same.thorough, (1 + same.thorough) * block * block, height, width + 16)
        mode, area = "CRD" if block % 2 else "DCR", (0, start, height, width)
        same(lambda x: F.depth_to_space(F.crop(x, *area), block, mode), deep, note=block)
        assert same.launches == ["trade_blocks"]
        wide, area = F.depth_to_space(deep, block), (0, start, height * block, width * block)
        same(lambda x: F.space_to_depth(F.vflip(F.crop(x, *area)), block, mode), wide, note=block)
        assert same.launches == ["trade_blocks"]


@case
def channels_last_blocks_in_whole_chunks(same):
    kinds = [(2, U8, 3), (3, U8, 3), (4, U8, 1), (2, F16, 5), (3, I64, 2), (2, F32, 128)]
    for (block, dtype, channels), mode, start in same.each(kinds, ["CRD", "DCR"], [0, 1]):
        height, width = (5, 16 if channels > 5 else 112) if same.thorough else (2, 8)
        deep = channels_last(image(dtype, 1 + same.thorough, channels * block * block, height, width + 16))
        area = 0, start, height, width
        same(lambda x: F.depth_to_space(F.crop(x, *area), block, mode), deep, note=(block, mode))
        assert same.launches == ["trade_blocks"]
        if channels > 1:  # one channel has no layout to keep
            wide, area = channels_last(F.depth_to_space(deep, block)), (0, start, height * block, width * block)
            same(lambda x: F.space_to_depth(F.vflip(F.crop(x, *area)), block, mode), wide, note=(block, mode))
            assert same.launches == ["trade_blocks"]
    same(lambda x: F.depth_to_space(x, 2), channels_last(image(F32, 4 * 129, 1, 2)))  # a pixel is more than a tile
    assert same.launches != ["trade_blocks"]


@case
def patches(same):
    for dtype, frames, last in same.each([U8, F32, BF16], [3, 4, 1], [False, True], quick=2):
        clips = image(dtype, 2, frames, 2, 4, 6)
        same(lambda x: F.patchify(F.hflip(x), (1, 3), 2, 2, True, last), clips, note=last)
        same(lambda x: F.crop(F.patchify(x, 2, 1, 2, channels_last=last), 1, 3, 4, 9), clips[0], note=last)
        same(lambda x: F.crop(F.tile(F.autocontrast(x), (2, 3)), 1, 1, 1, 2), clips[0, :2], rounding(dtype))
    levels = lambda x: F.to_dtype(F.resize(x, [4, 4]), F32, scale=True)  # noqa: E731
    same(lambda x: F.patchify(F.normalize(levels(x), MEAN, STD), 2), image(U8, 3, 5, 7), 1e-6)


@case
def casts(same):
    special = [0.0, -0.0, 0.5, 1.5, 2.5, -1.5, 255.9, 256, -129, 7e4, 3e9, -3e9, 1e19, 1e30, 1e-7, math.inf, math.nan]
    pairs = [(F32, BF16), (F32, F16), (F16, I16), (F64, I64), (I32, F64), (F64, F32), (BF16, torch.bool), (I16, I64)]
    for given, dtype in same.each([*pairs, *itertools.permutations(EVERY_DTYPE, 2)], quick=len(pairs)):
        samples = image(given, 1, 2, len(special))
        if given.is_floating_point:
            samples[0, 0] = torch.tensor(special, dtype=F64).to(given)
        rounded_twice = given in (I64, torch.uint64) and dtype in (F32, BF16)
        samples = samples.view(I64).div(2**11, rounding_mode="floor").abs().view(given) if rounded_twice else samples
        same(lambda x: F.to_dtype(x, dtype), samples, note=dtype)
    for given, dtype in same.each([(I16, U8), (U8, I64), (I64, torch.int8), (torch.uint64, I32), (F32, U8), (U8, F16)]):
        same(lambda x: F.to_dtype(x, dtype, scale=True), image(given, 3, 4, 9), note=dtype)


@case
def normalize(same):
    for dtype, layout, size in same.each(
        [F32, F16, BF16, F64], [torch.clone, channels_last], [(3, 8), (7, 33), (32, 64)]
    ):
        same(lambda x: F.normalize(x, MEAN, STD), layout(image(dtype, 2, 3, *size)))
        same(lambda x: F.normalize(F.to_dtype(x, dtype, True), MEAN, STD), layout(image(U8, 2, 3, *size)))
    with mock.patch.object(passes, "_SAMPLES_AT_ONCE", 100):  # several turns for each thread
        same(lambda x: F.normalize(x, [0.4], [0.3]), image(F32, 1, 69, 61))
        same(lambda x: F.normalize(F.to_dtype(F.vflip(x), F16, True), [0.4], [0.3]), image(U8, 1, 69, 64))
    same(lambda x: F.normalize(x, [0.1 * c for c in range(6)], [1.5] * 6), image(F32, 6, 2, 4))


@case
def bytes_are_looked_up(same):
    """Every level in every channel. A block has tables for eight interleaved channels, and beyond that none."""
    levels = torch.arange(256, dtype=U8).view(4, 64)
    for dtype, layout, channels in same.each([BF16, F16, F32], [channels_last, torch.clone], [8, 9, 1, 3], quick=2):
        mean, std = [0.1 * c for c in range(channels)], [0.2 + 0.1 * c for c in range(channels)]
        given = layout(torch.stack([levels + 7 * c for c in range(channels)]))
        same(lambda x: F.normalize(F.to_dtype(F.hflip(x), dtype, True), mean, std), given, note=dtype)
        assert same.launches == ["move_and_convert"]
    for given, dtype in same.each([torch.int8, torch.bool], [F16, I32]):
        same(lambda x: F.to_dtype(F.pad(x, [1, 2], 0, "reflect"), dtype), image(given, 2, 5, 9), note=dtype)


@case
def tables_and_channels_last_blocks_in_programs_and_plans(same):
    halves = [T.ToDtype(F16, True), T.Normalize(MEAN, STD)]
    cropped = T.PerSample(T.Compose([T.RandomCrop(8), T.RandomHorizontalFlip(), *halves], device="gpu"))
    for layout in same.each([channels_last, torch.clone]):
        launched = assert_same_on_the_gpu(cropped, photos([(9, 12), (40, 13), (21, 30), (9, 9)], layout), 0)
        assert launched == [["move_and_convert"]] * 2
    steps = [(T.DepthToSpace(2), 12, "trade_blocks"), (T.SpaceToDepth(2), 3, "trade_blocks")]
    for step, channels, kernel in [*steps, (T.Compose(halves), 3, "move_and_convert")]:
        given = image(U8, 1, 4, 16, channels)

        def submitted(device):
            planned = pixmill.plan(step, pixmill.Spec(given.shape, U8, "NHWC", device))
            return planned.submit(on_a_real_gpu(given) if device == "gpu" else given)

        same.results(submitted, note=step)
        assert set(same.launches) == {kernel}  # planning runs it too


@case
def tone_and_colour(same):
    changes = {
        "hue": lambda x: F.adjust_hue(x, 0.21),
        "chain": lambda x: F.adjust_gamma(F.posterize(F.solarize(F.adjust_brightness(x, 1.3), 0.7), 5), 0.8, 1.1),
        "saturation": lambda x: F.adjust_saturation(x, 1.7),
        "grey": F.rgb_to_grayscale,
        "posterize": lambda x: F.posterize(x, 3),
        "invert": F.invert,
        "hue back": lambda x: F.adjust_hue(x, -0.5),
        **{f"gamma {g}": lambda x, g=g: F.adjust_gamma(x, g) for g in (0, 0.5, 1.01, 2, 3, 2.2)},
    }
    for dtype, name in same.each([U8, F32, F64, I16, F16, I32], changes, quick=5):
        tolerance = rounding(dtype) if dtype in (F64, I32) and name.startswith(("gamma", "chain")) else 0  # of `pow`
        same(changes[name], image(dtype, 3, 4, 33 if dtype is not U8 or not same.thorough else 999), tolerance, name)
    same(changes["chain"], image(F64, 3, 2, 5), 1e-12)
    same(F.invert, image(torch.int8, 1, 2, 5))
    for mode in same.each(["RGBA", "L", "LA", "CMYK", "P"]):
        same(lambda x: F.adjust_saturation(F.adjust_brightness(x, 0.6), 0.3), pil_image("RGBA", 3, 6))
        same(F.grayscale_to_rgb if mode != "RGBA" else F.invert, pil_image(mode, 3, 6))
    same(lambda x: pillow_effects.add_to_shadows(x, 50), image(U8, 3, 2, 9))


@case
def seeded_colour(same):
    def in_part(step):
        return lambda x: F.hflip(F.crop(step(F.vflip(x)), 1, 2, 4, 6))

    for steps, channels in (OF_RGB, 3), (OF_ANY_CHANNELS, 5):
        for name, step in steps.items():
            if same.thorough or not ("line of" in name or "contrast" in name):  # sensor noise measures too
                same(in_part(step), image(U8, channels, 5, 9), note=name)
            for dtype in same.each([U8, F32], quick=0):
                tolerance = rounding(dtype) if "line" in name or "contrast" in name or "sensor" in name else 0
                same(step, channels_last(image(dtype, 2, channels, 37, 131)), tolerance, name)
    same(OF_RGB["shift HSV"], image(F64, 3, 2, 5))
    same(OF_ANY_CHANNELS["dropped pixels"], image(I64, 2, 3, 9))
    if same.thorough:
        same(OF_ANY_CHANNELS["line of all channels"], image(F64, 6, 3, 9), rounding(F64))
        same(lambda x: noise.coarse_normal_noise(x, 1, 0, 0.1, True, 0.5), image(F32, 3, 8, 9), rounding(F32))
        steps = [A.ColorJitter(), A.RGBShift(), A.GaussNoise(), A.ISONoise(), A.CoarseDropout(), A.GridDropout()]
        batched = T.PerSample(T.Compose([*steps, A.ChannelDropout(), T.CenterCrop(8)]), device="gpu")
        for seed in range(4):
            assert_same_on_the_gpu(batched, photos([(9, 12), (40, 13), (21, 30)]), seed)


@case
def statistics(same):
    changes = {
        "contrast": lambda x: F.crop(F.adjust_contrast(F.hflip(x), 1.4), 0, 1, 2, 3),
        "equalize": F.equalize,
        "autocontrast": lambda x: F.autocontrast(F.adjust_brightness(x, 0.6)),
    }
    for name, shape in same.each(changes, [(3, 9, 70), (2, 1, 3, 4), (2, 3, 70, 131)], quick=0):
        for dtype in (U8, F32, F64, I16):
            same(changes[name], image(dtype, *shape), rounding(dtype) if name == "contrast" else 0, name)
    same(changes["contrast"], image(U8, 3, 3, 5))
    same(F.equalize, image(U8, 1, 20, 27) // 3)
    same(changes["contrast"], image(F32, 3, 3, 5), rounding(F32))
    same(F.autocontrast, image(F64, 2, 3, 5) / 2)
    for change, dtype in same.each([F.autocontrast, F.equalize], [U8, F32], quick=0):
        same(change, torch.full((3, 20, 20), 1, dtype=dtype))
        same(lambda x: change(F.to_dtype(x, dtype, True)), image(U8, 2, 3, 30, 30) // 2 + 3)
    if same.thorough:
        same(F.autocontrast, image(U8, 2, 6, 5, 7) // 2)


@case
def resizes(same):
    same(lambda x: F.hflip(F.resize(x, [18, 34])), image(U8, 3, 50, 45))
    same(lambda x: F.resize(x, [3, 5], MODES.BICUBIC), image(F32, 5, 7, 4), rounding(F32))
    same(lambda x: F.resize(x, [3, 5]), image(F64, 1, 7, 4), rounding(F64))
    same(lambda x: F.resize(x, [3, 5]), pil_image("RGBA", 4, 9))
    filters = [(MODES.BILINEAR, True), (MODES.BILINEAR, False), (MODES.BICUBIC, True), (MODES.BICUBIC, False)]
    filters += [(MODES.LANCZOS, True), (MODES.BOX, True), (MODES.HAMMING, True)]
    shapes = [((150, 90), (19, 37)), ((9, 7), (35, 66)), ((1, 1), (2, 3)), ((200, 40), (1, 40))]
    for (mode, antialias), (given, size), dtype in same.each(filters, shapes, [U8, F32], quick=0):
        resized = lambda x: F.resize(F.vflip(x), size, mode, antialias=antialias)  # noqa: E731
        same(resized, channels_last(image(dtype, 3, *given)), rounding(dtype), (mode, antialias, size))
    for dtype in same.each([I16, I32, F16, BF16, F64], quick=0):
        same(lambda x: F.vflip(F.center_crop(F.resize(x, 30), 20)), image(dtype, 2, 2, 41, 53), rounding(dtype))
    if same.thorough:
        same(lambda x: F.pad(F.resize(F.pad(x, 5, 9), [20, 40]), 3, 0, "reflect"), image(U8, 3, 30, 30))


@case
def stencils(same):
    same(lambda x: F.gaussian_blur(x, [3, 5], [0.8, 1.1]), image(U8, 3, 18, 34))
    same(lambda x: F.gaussian_blur(x, [1, 37], [1.0, 9.0]), image(F64, 1, 19, 2), 1e-15)
    same(lambda x: F.adjust_sharpness(x, 1.8), image(U8, 3, 4, 34))
    same(lambda x: F.adjust_sharpness(x, 0.3), image(F64, 1, 3, 4))
    for dtype, size in same.each([(U8, 3), (U8, 63), (F32, 23), (F32, 35), (I16, 5), (U8, 99)], quick=0):
        blurred = lambda x: F.gaussian_blur(x, size, size / 5)  # noqa: E731
        given = channels_last(image(dtype, 3, 52, 51))
        same(lambda x: F.hflip(F.crop(blurred(x), 33, 0, 19, 34 if size < 50 else 5)), given, note=size)
    for dtype, factor in same.each([U8, F32, F16, I16, I32], [0.0, 2.5], quick=0):
        same(lambda x: F.vflip(F.crop(F.adjust_sharpness(x, factor), 1, 0, 18, 34)), image(dtype, 2, 3, 19, 37))
    if same.thorough:
        same(lambda x: F.adjust_sharpness(x, 2.0), pil_image("RGBA", 6, 7))
        same(lambda x: pillow_effects.box_gaussian_blur(x, 1.5), image(U8, 3, 20, 20))


@case
def neighbours(same):
    same(lambda x: F.hflip(F.crop(F.motion_blur(x, 5, 30, 0.5), 1, 1, 3, 34)), image(U8, 3, 5, 36))
    same(lambda x: F.motion_blur(x, 3, 90), image(F64, 1, 2, 3))
    for dtype in same.each([U8, F64, I16, F16, F32, I64, torch.bool], quick=2):
        same(lambda x: F.median_blur(x, 3), image(dtype, 1, 2, 3))
    for dtype, size in same.each([U8, I16, F32], [5, 9], quick=0):
        given = channels_last(image(dtype, 2, 5, 19, 37))
        same(lambda x: F.hflip(F.crop(F.median_blur(x, size), 3, 1, 16, 34)), given)
        same(lambda x: filters.laplacian_sharpen(x, 0.4, 0.7), given)
        same(lambda x: filters.unsharp_mask(x, 0.4, 17, size**size), given)


@case
def equalizing(same):
    same(lambda x: F.clahe(x, 40, (2, 1)), image(U8, 3, 5, 9))
    for rule, per_channel in same.each([BY_SHARE, BY_LOWER_AND_EQUAL], [False, True]):
        same(lambda x: histograms.equalize_by(x, rule, per_channel), image(U8, 3, 20, 30) // 3 + 9)
    for dtype, channels, limit in same.each([U8, torch.uint16], [3, 5], [0, 9], quick=0):
        given = channels_last(image(dtype, 2 if dtype is U8 else 1, channels, 41, 70))
        same(lambda x: F.hflip(F.crop(F.clahe(x, limit, (2, 3 if dtype is U8 else 1)), 3, 5, 30, 60)), given)
    if same.thorough:
        same(F.clahe, pil_image("RGBA", 6, 7))
        steps = T.MotionBlur(5, direction=(-1, 1)), T.CLAHE((1, 9), 2), T.MedianBlur(3), T.RandomCrop(9)
        pipeline = T.Compose(steps, device="gpu")
        for seed in range(5):  # the later calls are programs
            assert_same_on_the_gpu(pipeline, image(U8, 3, 12, 15 + seed), seed)


@case
def warps(same):
    field = torch.from_numpy(np.random.default_rng(0).normal(0, 0.2, (1, 5, 34, 2))).float()
    corners = [[0, 0], [33, 0], [33, 4], [0, 4]], [[3, 1], [30, 0], [36, 5], [1, 3]]
    ways = {
        "rotate": lambda x, **how: F.hflip(F.rotate(x, 33, expand=True, **how)),
        "perspective": lambda x, **how: F.perspective(x, *corners, **how),
        "elastic": lambda x, **how: F.crop(F.elastic(x, field, **how), 1, 2, 4, 31),
        "affine": lambda x, **how: F.affine(x, -20, [3, 1], 0.4, [10, 0], **how),
    }
    quick = [("affine", MODES.BILINEAR, U8), ("perspective", MODES.NEAREST, I64), ("elastic", MODES.BICUBIC, F64)]
    everything = itertools.product(ways, [MODES.NEAREST, MODES.BILINEAR, MODES.BICUBIC], [U8, F32, I32])
    for name, mode, dtype in same.each([*quick, *everything], quick=len(quick)):
        for padding in same.each(["constant", "edge", "reflect", "symmetric"] if dtype is U8 else ["constant"]):
            how = {"interpolation": mode, "fill": [1, 0, 1], "padding_mode": padding}
            same(lambda x: ways[name](x, **how), image(dtype, 3, 5, 34), note=(name, mode, padding))
    long = image(U8, 1, 1, 2**18 + 1)
    same(lambda x: F.crop(F.affine(x, 0, [0.3, 0], 1, [0, 0], MODES.BILINEAR), 0, 2**18 - 8, 1, 9), long)
    small = image(U8, 3, 5, 9)
    same(lambda x: F.optical_distortion(x, 0.7, fill=[1, 0, 1]), small)
    same(lambda x: F.crop(F.grid_distortion(x, [1, 3], [2, 1]), 1, 2, 4, 6), small)
    if same.thorough:
        for step in (
            A.Affine(scale=(0.3, 0.3), rotate=20, interpolation=2, border_mode=3, p=1),
            A.OpticalDistortion((0.5, 0.5), border_mode=4, p=1),
            *(A.Resize(*size, flag) for flag in (0, 1, 3, 6) for size in ((3, 7), (11, 4))),
            A.Downscale((0.7, 0.7), {"downscale": 1, "upscale": 0}, p=1),
        ):
            same(lambda x: step.transform(x, step.make_params([x])), small, note=step)
        same(lambda x: F.rotate(x, 10, MODES.BILINEAR, fill=(9, 8, 7, 200)), pil_image("RGBA", 20, 40))
        same(lambda x: F.elastic(x, field * math.nan), image(U8, 2, 5, 5, 34))
        same(lambda x: F.elastic(x, field * 1e38, padding_mode="edge"), image(U8, 1, 5, 34))
        same(
            lambda x: pillow_effects.affine_from_centre(x, (1, 0.3, 0, 0, 1, 0), MODES.BILINEAR, 5), image(U8, 3, 9, 9)
        )


@case
def mixed_samples(same):
    def sample(dtype, *size):
        return {"image": image(dtype, 3, *size), "masks": pixmill.Mask(image(torch.bool, 2, *size))}

    steps = [functools.partial(T.Mosaic, (6, 8)), T.CopyPaste, T.DetectionMixUp]
    for dtype, step in same.each([U8, F32], steps, quick=2):

        def mixed(device):
            result = step([sample(dtype, 3, 3)], device=device)(sample(dtype, 4, 5))
            return torch.cat([result["image"].cpu(), result["masks"].data.cpu()])

        same.results(mixed, rounding(dtype), step)


@case
def second_inputs(same):
    for dtype in same.each([U8, F32, F64, F16]):
        given, patch = image(dtype, 2, 3, 6, 9), image(dtype, 3, 2, 5)
        same(lambda x: F.hflip(F.erase(F.vflip(F.erase(x, 0, 0, 2, 2, 1)), 1, 3, 2, 5, patch)), given)
        same(lambda x: F.hflip(F.gaussian_noise(x, 0.1, 0.3)), given)
        same(lambda x: mixing.blend_with_previous(x, 0.3), given)
    for dtype in same.each([U8, I64, I16, F32], quick=0):
        given = image(dtype, 3, 3, 20, 37)
        same(lambda x: F.crop(mixing.paste_from_previous(x, (2, 3, 30, 9)), 4, 5, 9, 30), given)
        same(lambda x: F.to_dtype(mixing.blend_with_previous(F.to_dtype(x, I16), 0.3), F32), given)
    for dtype in same.each([U8, F32], quick=0):
        turned = lambda x: F.vflip(F.hflip(F.resize(x, [18, 35], MODES.NEAREST if dtype is F32 else MODES.BILINEAR)))  # noqa: E731
        same(lambda x: F.gaussian_noise(F.erase(turned(x), 1, 3, 2, 5, image(dtype, 3, 2, 5))), image(dtype, 3, 9, 9))


@case
def graph_primitives(same):
    """ONNX graphs make these two, in too many ways to reach all from small graphs."""

    def arithmetic(x, operation, swapped):
        return x._with(Elementwise(x.pixels, operation, in_memory(F.hflip(F.vflip(x)).pixels), swapped))

    dtypes = [I16, I64, F32, U8, torch.int8, I32, torch.uint32, torch.uint64, F64]
    for operation, swapped, dtype in same.each(range(elementwise.DIVIDE, -1, -1), [True, False], dtypes, quick=3):
        if operation != elementwise.DISTANCE or dtype.is_signed:
            given = image(dtype, 2, 3, 7)
            given[0, 0, :3] = torch.tensor([0, 1, -1]).to(dtype)
            same(lambda x: arithmetic(x, operation, swapped), given, note=(operation, swapped))

    def gathered(x, down, indices, weights):
        fill = Constants(x.pixels.dtype.array([3]))
        return F.crop(x._with(Gather(x.pixels, down, indices, weights, fill)), 1, 1, 4, 4)

    random = np.random.default_rng(0)
    for down, dtype in same.each([True, False], [F32, F64], quick=2):
        indices, weights = random.integers(7, size=(3, 9)), random.random((3, 9)).round(1)
        same(lambda x: gathered(x, down, indices, weights), image(dtype, 2, 6, 6))
    for down, dtype, most in same.each([False, True], [U8, I64], [6, 7], quick=2):
        same(lambda x: gathered(x, down, np.arange(9)[None] * 3 % most, None), image(dtype, 2, 6, 6))


TABLE = np.array([5, 6, 7])


@case
def user_functions(same):
    def root(value, gain=-3.5):
        return math.sqrt(abs(value)) * gain * 1e3

    def reordered(red, green, blue):
        return blue, red / 2, green > 9, TABLE[int(abs(red)) % 3], 70000

    def summed(pixel):
        return pixel[0] + pixel[2]

    for function, dtype in same.each([(root, I16), (reordered, U8), (summed, F64)], quick=2):
        same(lambda x: F.hflip(pixmill.pointwise(function)(x)), image(dtype, 2, 3, 3, 6), note=function)

    @pixmill.pointwise
    def unsafe(value):
        return TABLE[value]

    good, bad = torch.tensor([[1, 2, 0]], dtype=I16), torch.tensor([[1, 3, 30000]], dtype=I16)
    plan = pixmill.plan(unsafe, pixmill.Spec((1, 3), I16, "HW", device="gpu"))
    for run in (lambda x: unsafe(x, device="gpu"), lambda x: plan.submit(on_a_real_gpu(x))):
        with pytest.raises(ValueError, match="pointwise function raised"):
            run(bad)
        assert run(good).tolist() == [[6, 7, 5]]
    with mock.patch.object(schedule.handover, "take_flag", side_effect=AssertionError("the host waits")):
        same(pixmill.pointwise(root), image(I16, 1, 2, 3))


@case
def gamma_of_negatives(same):
    for gamma, dtype in same.each([2.2, 0.5, 3], [F32, F64]):
        same(lambda x: F.adjust_gamma(x, gamma), torch.tensor([[[-0.01, -2, 0, 0.3, 1]]], dtype=dtype), note=gamma)


@case
def pillows_ties(same):
    row = PIL.Image.frombytes("P", (64, 2), bytes(range(128)))
    assert F.resize(row, [2, 48], device="gpu").tobytes() == row.resize((48, 2)).tobytes()


def photos(sizes, layout=channels_last):
    return [layout(image(U8, 3, *size)) for size in sizes]


@case
def ragged_batches(same):
    sizes = [(21, 30), (40, 13), (9, 9)] + [(60 + 7 * i, 190 - 9 * i) for i in range(9 * same.thorough)]
    for dtype, layout in same.each([F32, F16, BF16], [channels_last, torch.clone]):
        side = 36 if same.thorough else 7
        steps = [T.RandomResizedCrop(side), T.RandomHorizontalFlip(), T.ToDtype(dtype, True), T.Normalize(MEAN, STD)]
        same.results(lambda device: T.PerSample(T.Compose(steps), device=device)(photos(sizes, layout)))
        assert same.launches == ["resample"]
    for policy in same.each([T.ColorJitter(0.4, 0.4, 0.4, 0.1), T.RandAugment(), T.TrivialAugmentWide(), T.AugMix()]):
        steps = [policy, T.CenterCrop(8), T.RandomErasing(value="random")]
        given = photos([*sizes[:3], (20, 45)] * 4 if same.thorough else [(8, 9), (17, 33)])
        same.results(lambda device: T.PerSample(T.Compose(steps), device=device)(given), note=policy)


@case
def flips_around_a_resize(same):
    flips = [T.RandomHorizontalFlip(), T.RandomVerticalFlip()]
    pipelines = [
        [*flips, T.RandomResizedCrop((5, 9)), *flips, T.ToDtype(F32, True), T.Normalize(MEAN, STD)],
        [T.Resize(9), T.ToDtype(BF16, True), *flips, T.RandomCrop(7)],
    ]
    given = photos([(9, 12), (40, 13), (21, 30), (9, 9)] * (4 if same.thorough else 1))
    for steps in same.each(pipelines):
        same.results(lambda device: T.PerSample(T.Compose(steps), device=device)(given))
        assert [name for name in same.launches if name != "move_and_convert"] == ["resample"]  # some need no resize
    padded = [T.RandomCrop(9, padding=2), T.Resize(5)]
    same.results(lambda device: T.PerSample(T.Compose(padded), device=device)(given[:2]))


@case
def albumentations_with_targets(same):
    data = {"image": np.array(pil_image("RGB", 7, 9)), "mask": image(U8, 7, 9).numpy(), "bboxes": [[1, 1, 6, 5]]}

    def run(device):
        steps = [A.PadIfNeeded(8, 8, border_mode=4), A.RandomCrop(6, 6), A.D4(), A.ToTensorV2()]
        composed = A.Compose(steps, A.BboxParams("coco"), device=device)
        results = [composed(**data) for _ in range(12 if same.thorough else 3)]  # the third call runs a program
        parts = (torch.as_tensor(value).cpu().flatten().float() for result in results for value in result.values())
        return torch.cat(list(parts))

    same.results(run)


@case
def programs_equal_eager_steps(same):
    compare_random_pipelines(range(25), 20, 5) if same.thorough else compare_random_pipelines(range(2), 5, 3)


@case
def tables_that_collide_or_are_dropped(same):
    for name, value in same.each([("_SLOT_COUNT", 1), ("_MOST_BYTES", 0)]):
        with (
            mock.patch.object(gpu_workspace, name, value),
            mock.patch.object(gpu_workspace, "_idle", defaultdict(list)),
        ):
            batched = T.PerSample(T.RandomResizedCrop(6), device="gpu")
            for seed in range(2):
                assert_same_on_the_gpu(batched, photos([(9, 12), (40, 13), (21, 30)]), seed)
