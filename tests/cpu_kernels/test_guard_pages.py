"""Every kernel, on every instruction set, with its input, its result and its scratch against protected pages.

A new kernel needs a line in `CASES`. The table runs in a subprocess, where a stray access is a fault and not the end of
the suite. To run some of it by hand: `PYTHONPATH=tests python tests/cpu_kernels/test_guard_pages.py NAME...`.
"""

import copy
import functools
import hashlib
import itertools
import json
import math
import re
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
import torch

import pixmill
from pixmill import albumentations as A
from pixmill import functional as F
from pixmill import transforms as T
from pixmill.core.addresses import Constants
from pixmill.core.arithmetic.elementwise import DIVIDE, SUBTRACT
from pixmill.core.arithmetic.histograms import BY_SHARE
from pixmill.cpu_kernels import stage, target
from pixmill.engine.primitives.elementwise import Elementwise
from pixmill.engine.primitives.gathering import Gather
from pixmill.functional.histograms import equalize_by
from pixmill.functional.mixtures import weighted_sum
from support import CONTAINERS, SIDES, as_chw, guarded, guarded_scratch, noise, pil_image, run_python
from support.guards import Guards
from support.image_files import jpeg_sampled
from support.programs import assert_programs_equal_eager_steps
from support.seeded_colour import OF_ANY_CHANNELS, OF_RGB

U8, I16, F16, BF16, F32, F64 = torch.uint8, torch.int16, torch.float16, torch.bfloat16, torch.float32, torch.float64
SIZES = ((1, 1), (3, 5), (18, 33), (9, 64), (37, 131))
LAYOUTS = (
    *("tensor", "channels-last tensor", "spread tensor"),
    *("array", "array of reversed channels", "array of reversed rows and columns"),
    "batch",
)


class Case(NamedTuple):
    """`run` gets an image of each size, with each of `dtypes`, `channels` and `layouts`, and in PIL `modes`.

    It returns an image or a tuple of them.
    """

    run: Callable
    dtypes: tuple = (U8, F32)
    channels: tuple = (1, 3, 4)
    modes: tuple = ()
    sizes: tuple = SIZES
    layouts: tuple = LAYOUTS


def to_normalized(*steps):
    return T.Compose([*steps, T.ToImage(), T.ToDtype(F32, scale=True), T.Normalize([0.4], [0.2])])


@pixmill.adjust_input
def mixed_with_itself(image):
    return F.to_image(image)._with(weighted_sum(F.vflip(image).pixels, image.pixels, 0.3, 0.7))


def alone_and_fused(step, dtypes, widths):
    """A case that also asks `step` for a part of its result only, upside down, from a source that is not in memory."""
    fused = pixmill.adjust_input(lambda x: F.vflip(F.crop(step(step(F.hflip(x))), 2, 1, 8, x.shape[-1] - 1)))
    sizes = tuple((11, width) for width in widths)
    return Case(lambda x: (step(x), fused(x)), dtypes, (3,), sizes=sizes, layouts=("batch",))


@pixmill.adjust_input
def graph_primitives(image):
    """Whole and in part. The second input is a whole image, or one sample for each row."""
    pixels, results = image.pixels, []
    column = copy.copy(pixels)
    column.pixel_stride = 0
    for operation in SUBTRACT, DIVIDE:
        shifted = image if operation == SUBTRACT else F.invert(image)
        results += [Elementwise(shifted.pixels, operation, second, second is pixels) for second in (pixels, column)]
    for down, length in (True, pixels.height), (False, pixels.width):
        indices, fill = np.arange(3 * 19).reshape(3, 19) * 7 % (length + 1), Constants(pixels.dtype.array([1]))
        results.append(Gather(pixels, down, indices[:1], None, fill))
        results += [Gather(pixels, down, indices, indices % 3 / 4, fill)] if pixels.dtype.is_float else []
    return tuple(part for each in map(image._with, results) for part in (each, F.center_crop(each, [1, 3])))


def in_turn(steps):
    return pixmill.adjust_input(lambda x: functools.reduce(lambda image, step: step(image), steps.values(), x))


def erased_twice(image):
    width = image.shape[-1]
    patch = GUARDS.beside(noise(3, 5, width - 1, dtype=image.dtype, seed=1))
    return F.erase(F.erase(image, 6, 1, 5, width, patch), 0, 0, 11, width - 2, 1)


def mosaic_of_itself(image):
    sample = {"image": image, "masks": pixmill.Mask(image)}
    result = T.Mosaic((2 * image.shape[-2], 2 * image.shape[-1]), [sample])(sample)
    return result["image"], result["masks"].data


def wild_warps(image, **options):
    """Positions that are huge, infinite or NaN."""
    height, width = F.get_size(image)
    moves = noise(1, height, width, 2, dtype=F32) * 5 - 2.5
    for start, value in enumerate([math.nan, math.inf, -math.inf, 3e38, -1e9]):
        moves.view(-1)[start::13] = value
    corner = pixmill.adjust_input(lambda x: F.crop(F.rotate(x, 200, **options), height - 1, width // 2, 1, 1))
    return (
        F.rotate(image, 33, expand=True, **options),
        F.rotate(image, 90, expand=True, **options),
        F.affine(image, 170, [0.5, 1e12], 1e-30, 10, **options),
        F.affine(image, 1, [0, 0], 1e-45, 0, **options),
        F.perspective(image, None, None, coefficients=[1, 0, 0, 0, 1, 0, -2, 0], **options),
        F.perspective(image, None, None, coefficients=[1, 0, -9, 0, 1, -9, -0.05, -0.02], **options),
        F.elastic(image, GUARDS.beside(moves), **options),
        F.elastic(image, GUARDS.beside(moves.movedim(-1, 1).contiguous().movedim(1, -1)), **options),
        corner(image),
        F.optical_distortion(image, 3, **options),
        F.optical_distortion(image, -1e30, "fisheye", **options),
        F.grid_distortion(image, [0, 1e30, 1], [1, 3], options["interpolation"]),
    )


@pixmill.adjust_input
def like_opencv(image):
    steps = [
        *(A.Resize(*size, flag) for flag in (0, 2, 3, 4) for size in ((1, 9), (19, 40))),
        *(A.Downscale((scale, scale), {"downscale": flag, "upscale": 0}) for flag in (0, 1, 3) for scale in (0, 0.7)),
        *(A.Affine(scale, rotate=30, interpolation=2, border_mode=3) for scale in (1e-30, 0.1)),
    ]
    return tuple(step.transform(image, step.make_params([image])) for step in steps)


def through_blocks(image):
    """Each direction from memory to memory, and within a chain that cuts blocks."""
    block = next(block for block in (2, 3, 4, 5) if block**2 * 3 == F.get_num_channels(image))
    fused = pixmill.adjust_input(
        lambda x: F.space_to_depth(F.crop(F.depth_to_space(F.hflip(x), block), 1, 1, block, 33 * block), block)
    )
    wide = F.depth_to_space(image, block, "CRD")
    return wide, F.space_to_depth(wide, block, "CRD"), fused(image)


def through_patches(image):
    """Each order of a row, both written straight out and within a chain."""
    (height, width), video = F.get_size(image), image.ndim > 3
    padded = pixmill.adjust_input(lambda x, last: F.pad(F.patchify(x, (1, width), channels_last=last), [-1, 0, 2, 1]))
    whole = [F.patchify(image, (height, width), 1, 3, video, last) for last in (False, True)]
    return *whole, padded(image, False), padded(image, True), F.tile(image, (height, 1))


COLOUR_STEPS = {
    "brightness": lambda x: F.adjust_brightness(x, 1.3),
    "contrast": lambda x: F.adjust_contrast(x, 0.7),
    "saturation": lambda x: F.adjust_saturation(x, 1.6),
    "hue": lambda x: F.adjust_hue(x, -0.21),
    "gamma": lambda x: F.adjust_gamma(x, 0.7),
    "posterize": lambda x: F.posterize(x, 3),
    "solarize": lambda x: F.solarize(x, 100),
    "invert": F.invert,
    "autocontrast": lambda x: F.autocontrast(F.adjust_brightness(x, 0.5)),
    "equalize": lambda x: F.equalize(F.adjust_brightness(x, 0.5)),
}
FILTER_STEPS = {
    "wide blur": lambda x: F.gaussian_blur(x, [min(2 * x.shape[-1] - 1, 101), 21], 20),
    "blur": lambda x: F.gaussian_blur(x, 5),
    "sharpness": lambda x: F.adjust_sharpness(x, 1.7),
    "erase": erased_twice,
}


def from_jpeg_files(image):
    """Files of the image's size: all of each, a crop from an odd column, and a draft."""
    size, results = F.get_size(image), []
    for luma in ((1, 1), (2, 1), (1, 2), (2, 2)):
        file = pixmill.open_image(jpeg_sampled([luma, (1, 1), (1, 1)], *size), draft=True)
        views = file, F.crop(file, 1, 1, size[0], max(size[1] - 2, 1)), F.resize(file, [2, 9])
        results += map(F.to_image, views)
    return tuple(results)


CASES = {
    "JPEG files": Case(from_jpeg_files, (U8,), (3,), sizes=(*SIZES, (70, 193)), layouts=("tensor",)),
    "JPEG artefacts": Case(lambda x: F.jpeg(x, 40), (U8,), (1, 3), ("RGB", "CMYK"), (*SIZES, (16, 128), (33, 191))),
    "flip": Case(F.hflip, (U8, I16, F32, F64), (1, 2, 3, 4, 5), ("1", "LA", "RGB", "CMYK", "I;16")),
    "flip down": Case(F.vflip),
    "half turn of a crop": Case(lambda x: F.vflip(F.hflip(F.crop(x, 1, 2, 8, 22))), sizes=SIZES[2:], modes=("RGB",)),
    "long rows": Case(lambda x: F.adjust_brightness(x, 1.1), channels=(3,), sizes=((70, 531),)),
    "curves of floats": Case(pixmill.adjust_input(lambda x: F.invert(F.adjust_gamma(x, 0.7))), (F32,), (1, 3)),
    "grey to RGB": Case(F.grayscale_to_rgb, (U8,), (1,)),
    "erase to the edges": Case(
        lambda x: F.erase(x, 0, 1, 99, 999, GUARDS.beside(noise(3, 1, 1, dtype=U8))),
        (U8,),
        (3,),
        layouts=("tensor", "array"),
    ),
    "crop outside": Case(lambda x: F.crop(x, -2, 3, 11, 70)),
    "pad": Case(T.Pad([1, 2, 65, 3], fill=1), modes=("RGB",)),
    "pad edge": Case(T.Compose([T.Pad([67, 0, 1, 5], padding_mode="edge"), T.RandomHorizontalFlip(1)])),
    "pad reflect": Case(T.Pad(7, padding_mode="reflect")),
    "nearest": Case(T.Resize((11, 47), "nearest")),
    "bilinear": Case(T.Resize((11, 47)), (U8, F32, F64), modes=("RGB", "RGBA", "LA")),
    "bicubic, not antialiased": Case(T.Resize((20, 65), "bicubic", antialias=False)),
    "lanczos": Case(T.Resize((2, 3), "lanczos")),
    "hamming": Case(T.Resize((7, 16), "hamming")),
    "mild shrink": Case(T.Resize((3, 67)), (F32, F64), (3,), sizes=((5, 100), (7, 170), (9, 201))),
    "OpenCV's filters": Case(like_opencv, channels=(3,), sizes=((1, 1), (2, 33), (57, 70)), layouts=("tensor",)),
    "strong shrink": Case(
        T.Resize((2, 17), "bicubic"), channels=(3,), sizes=tuple((5, width) for width in (75, 100, 180, 400, 3000))
    ),
    "filter taller than the ring": Case(T.Resize((1, 1100)), channels=(3,), sizes=((420, 1000),)),
    "train": Case(to_normalized(T.RandomResizedCrop((9, 33)), T.RandomHorizontalFlip()), (U8,), modes=("RGB",)),
    "eval": Case(to_normalized(T.Resize((40, 50)), T.CenterCrop((7, 15))), (U8,)),
    "to float": Case(to_normalized(), (U8, F32, F16, BF16)),
    "to float, channels last": Case(lambda x: F.to_dtype(x, F32, True), (U8,), (3,), layouts=("array",)),
    "grey to three means": Case(T.Normalize([0.1, 0.2, 0.3], [1.0]), (F32,), (1,)),
    "normalize in place": Case(T.Normalize([0.1], [0.3], inplace=True), (F32,)),
    "to half": Case(T.ToDtype(F16), (F32,)),
    "to levels": Case(T.ToDtype(U8, scale=True), (I16, F32)),
    "blur": Case(T.GaussianBlur((5, 3)), sizes=SIZES[1:]),
    "rotate": Case(T.RandomRotation(180, "bilinear", fill=1), modes=("RGB",)),
    "perspective, nearest": Case(T.RandomPerspective(p=1, interpolation="nearest"), sizes=SIZES[2:]),
    "rotate, nearest": Case(T.RandomRotation(180), (U8, I16, F32), (1, 3)),
    "jitter": Case(T.ColorJitter(0.4, 0.4, 0.4, 0.2), channels=(1, 3)),
    "grey": Case(T.Grayscale(), channels=(3,)),
    "tone": Case(lambda x: F.posterize(F.equalize(F.autocontrast(x)), 3), channels=(1, 3)),
    "invert": Case(F.invert, (U8, I16), (3, 4), ("RGB", "RGBA")),
    "elastic": Case(lambda x: F.elastic(x, noise(1, *F.get_size(x), 2, dtype=F32) - 0.5), channels=(3,)),
    "sharpness": Case(lambda x: F.adjust_sharpness(x, 1.7), channels=(1, 3)),
    "median": Case(lambda x: tuple(F.median_blur(x, size) for size in (3, 7, 13)), (U8, I16), (1, 3)),
    "motion blur": Case(lambda x: (F.motion_blur(x, 5, 40, 0.5), F.motion_blur(x, 141, 200)), channels=(1, 3)),
    "clahe": Case(lambda x: F.clahe(x, 3, (3, 2)), (U8, I16), (1, 3)),
    "equalize luma": Case(pixmill.adjust_input(lambda x: equalize_by(x, BY_SHARE, False)), (U8,), (3,)),
    "weighted sum": Case(mixed_with_itself, channels=(3,)),
    "noise": Case(F.gaussian_noise, channels=(3,)),
    "seeded colour": alone_and_fused(in_turn(OF_RGB), (U8, F32), (2, 65, 129)),
    "seeded bands": alone_and_fused(in_turn(OF_ANY_CHANNELS), (U8, F32), (2, 65, 129))._replace(channels=(1, 5)),
    "graph primitives": Case(graph_primitives, channels=(3,), layouts=("tensor", "batch")),
    "blocks": Case(through_blocks, (U8,), (12, 27, 48, 75), layouts=("tensor", "array", "batch")),
    "patches": Case(through_patches, (U8, F32), (1, 3), layouts=("tensor", "array", "batch")),
    "pointwise": Case(pixmill.pointwise(lambda red, green, blue: (blue, red // 2)), (U8,), (3,)),
    "padded channels": Case(lambda x: F.slice(x, [-1], [5], axis_names="C", out_of_bounds_policy="pad"), (U8,)),
    "erase": Case(T.RandomErasing(1, value=1), channels=(3,)),
    "mosaic": Case(mosaic_of_itself, (U8, F32), (3,), layouts=("tensor",)),
    "erase after a resize": Case(T.Compose([T.Resize((9, 40)), T.RandomErasing(1), T.Pad(1)]), channels=(3,)),
    **{f"{name}, fused": alone_and_fused(step, (U8,), (2, 64, 65, 200)) for name, step in COLOUR_STEPS.items()},
    **{
        f"{name}, fused": alone_and_fused(step, (U8, F32), (3, 31, 64, 65, 127, 128, 129, 257))
        for name, step in FILTER_STEPS.items()
    },
    **{
        f"wild warps, {interpolation}, {mode}": Case(
            functools.partial(wild_warps, interpolation=interpolation, fill=1, padding_mode=mode),
            channels=channels,
            sizes=((1, 1), (2, 33), (57, 7), (89, 65)),
            layouts=("tensor", "batch"),
        )
        for interpolation, channels in (("nearest", (1, 3)), ("bilinear", (1, 2, 3, 5)), ("bicubic", (3,)))
        for mode in ("constant", "edge", "reflect")
    },
    **{
        f"wild warps in place, {interpolation}": Case(
            functools.partial(wild_warps, interpolation=interpolation, fill=1),
            (U8,),
            (3, 4),
            ("RGB",),
            ((2, 2), (2, 33), (57, 7)),
            ("array",),
        )
        for interpolation in ("nearest", "bilinear")
    },
}


def inputs_of(case, side):
    for size, dtype, channels in itertools.product(case.sizes, case.dtypes, case.channels):
        image = noise(channels, *size, dtype=dtype, seed=size[1])
        for name in case.layouts:
            if name == "batch":
                yield guarded(torch.stack([image, noise(*image.shape, dtype=dtype)]), side)
            elif dtype is not BF16 or "tensor" in name:
                yield guarded(CONTAINERS[name](image), side)
    for size, mode in itertools.product(case.sizes, case.modes):
        yield guarded(pil_image(mode, *size), side)


def digest_of(case, side):
    digest = hashlib.sha256()
    for seed, image in enumerate(inputs_of(case, side)):
        torch.default_generator.manual_seed(seed)
        with GUARDS.around(side):
            results = case.run(image)
        for result in map(as_chw, results if isinstance(results, tuple) else [results]):
            assert not result.isnan().any(), "unset scratch reached the result"
            digest.update(result.flatten().clone(memory_format=torch.contiguous_format).view(U8).numpy())
    return digest.hexdigest()


def refuse_each_block(case):
    """Whichever allocation fails, the call must raise, touch nothing, and free what it had."""
    few = case._replace(channels=case.channels[-1:], sizes=case.sizes[-1:], layouts=case.layouts[-1:])
    for image in inputs_of(few, "end"):
        for granted in itertools.count():
            torch.default_generator.manual_seed(0)
            with guarded_scratch(fail_from=granted) as scratch:
                try:
                    case.run(image)
                except MemoryError:
                    continue
            assert scratch.requests <= granted, "a refused allocation went unnoticed"
            break


def stages_of(case):
    images = inputs_of(case._replace(sizes=case.sizes[-1:]), "end")
    text = pixmill.explain(lambda _: [case.run(image) for image in images] and None, None)
    return {name for line in re.findall(r"stages: (.*)", text) for name in line.split(" -> ")}


def check_programs():
    """They write the same stages as the eager way, so they too stay in their buffers."""
    colour = T.RandomApply([T.ColorJitter(0.4, 0.4, 0.4, 0.1), T.GaussianBlur(5)])
    steps = [
        T.RandomResizedCrop((19, 21)),
        colour,
        T.RandAugment(interpolation="bilinear"),
        T.ToTensor(),
        T.RandomErasing(),
    ]
    images = [np.random.default_rng(0).integers(0, 256, (side, 37, 3), np.uint8) for side in (23, 40)]
    for side in SIDES:
        with GUARDS.around(side):
            assert_programs_equal_eager_steps(T.Compose(steps), images, range(20))


def run_cases(names):
    if len(names) == len(CASES):
        check_programs()
    digests = {}
    for name in names:
        print("running", name, file=sys.stderr, flush=True)
        digests[name] = [digest_of(CASES[name], side) for side in SIDES]
        refuse_each_block(CASES[name])
    return {
        "digests": digests,
        "reached": sorted({stage for name in names for stage in stages_of(CASES[name])}),
        "instruction set": target.INSTRUCTION_SET,
        "guarded": min(GUARDS.scratch_blocks, GUARDS.buffers),
    }


TARGETS = {name: {"PIXMILL_INSTRUCTION_SET": name} for name in target.AVAILABLE}
TARGETS["generic"] = {"PIXMILL_INSTRUCTION_SET": None, "NUMBA_CPU_NAME": "generic"}
BEST, *OTHERS = TARGETS
MOST_USED = "JPEG files", "JPEG artefacts", "train", "strong shrink", "brightness, fused"


@functools.cache
def checked_report(name, cases):
    code = "import runpy, sys; runpy.run_path(sys.argv.pop(1), run_name='__main__')"
    report = json.loads(run_python(code, __file__, *cases, **TARGETS[name]))
    assert report["instruction set"] == ("portable" if name == "generic" else name)
    assert report["guarded"] > 10 * len(cases), "the guards no longer reach the kernels"
    unsteady = [case for case, (start, end) in report["digests"].items() if start != end]
    assert not unsteady, f"on {name}, these depend on memory that is not theirs"
    return report


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
@pytest.mark.parametrize(
    ("others", "cases"),
    [
        pytest.param(OTHERS[:1], MOST_USED, id="the next instruction set, in part"),
        pytest.param(OTHERS, tuple(CASES), id="every instruction set", marks=pytest.mark.long),
    ],
)
def test_kernels_stay_in_their_buffers_and_instruction_sets_agree(others, cases):
    """Each instruction set takes minutes to compile."""
    first = checked_report(BEST, tuple(CASES))
    reached = set(first["reached"])
    for name in others:
        report = checked_report(name, cases)
        differing = [case for case in cases if report["digests"][case] != first["digests"][case]]
        assert not differing, f"{name} and {BEST} give other bytes"
        reached.update(report["reached"])  # some stages serve one instruction set
    unreached = {each.kernel.function.__name__ for each in stage.STAGE_KERNELS} - reached
    assert not unreached, "add a line to CASES that runs each of these"


def test_kernels_have_different_names():
    """The name is the key of the disk cache and the symbol that is linked."""
    names = [each.kernel.function.__name__ for each in stage.STAGE_KERNELS]
    assert {name for name in names if names.count(name) > 1} == set()


if __name__ == "__main__":
    GUARDS = Guards()
    print(json.dumps(run_cases(sys.argv[1:] or CASES)))
