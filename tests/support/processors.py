"""Comparing an accelerated Hugging Face processor with the original. Processors are built from their classes."""

import copy
import warnings
from unittest import mock

import numpy as np
import PIL.Image
import pytest
import torch
from hypothesis import strategies as st

import pixmill
from pixmill.interop.processors import accelerated
from pixmill.interop.processors.checking import difference

MODES = "RGB", "RGBA", "L", "LA", "P", "1", "CMYK"
ARRAYS = "HWC array", "CHW array", "HWC tensor", "CHW tensor", "float tensor"


def built(name, **options):
    """`built("ViT")`, or with the whole name of a class that does not end in ImageProcessor."""
    transformers = pytest.importorskip("transformers")
    return getattr(transformers, name if "Processor" in name else f"{name}ImageProcessor")(**options)


def picture(height, width, kind="RGB", seed=0):
    """Noise, as a PIL image of one of `MODES` or as one of `ARRAYS`."""
    pixels = np.random.default_rng(seed).integers(0, 256, (height, width, 4), np.uint8)
    if kind in MODES:
        return PIL.Image.fromarray(pixels if "A" in kind else pixels[..., :3]).convert(kind)
    pixels = np.ascontiguousarray(pixels[..., :3] if kind.startswith("HWC") else pixels[..., :3].transpose(2, 0, 1))
    if kind.endswith("array"):
        return pixels
    return torch.from_numpy(pixels).float() if kind.startswith("float") else torch.from_numpy(pixels)


def odd_pictures():
    """Calls' images: odd shapes, every mode and container, and lists."""
    alone = [picture(37, 53, kind) for kind in (*MODES, *ARRAYS)]
    shapes = [picture(*size) for size in ((1, 1), (2, 90), (131, 7), (64, 64), (203, 310))]
    return [*alone, *shapes, [picture(40, 70), picture(66, 31)], [picture(40, 70, seed=seed) for seed in range(3)]]


@st.composite
def pictures(draw, kinds=("RGB", "RGB", "L", "RGBA", "HWC array", "CHW tensor"), most=3, sides=(5, 150)):
    """A list of images of one kind."""
    kind, sizes = draw(st.sampled_from(kinds)), st.tuples(st.integers(*sides), st.integers(*sides))
    sizes = draw(st.lists(sizes, min_size=1, max_size=most))
    return [picture(*size, kind, seed) for seed, size in enumerate(sizes)]


def heights_and_widths(low=8, high=64):
    return st.fixed_dictionaries({"height": st.integers(low, high), "width": st.integers(low, high)})


def options(**more):
    """Any subset of the options that all processors have, and of `more`, each given as a strategy."""
    common = {
        "resample": st.sampled_from([0, 2, 3]),
        "do_convert_rgb": st.booleans(),
        "do_rescale": st.booleans(),
        "rescale_factor": st.sampled_from([1 / 255, 1 / 127.5]),
        "do_normalize": st.booleans(),
        "image_mean": st.sampled_from([0.5, [0.4, 0.5, 0.6]]),
        "image_std": st.sampled_from([0.25, [0.2, 0.3, 1.0]]),
        "return_tensors": st.sampled_from(["pt", "np"]),
    }
    return st.fixed_dictionaries({}, optional=common | more)


def is_usual(processor, images, **arguments):
    """Whether pixmill must do the work. Bits, alpha and inks that are not made RGB may be left to the original."""
    first = images[0] if isinstance(images, list) else images
    converts = arguments.get("do_convert_rgb", processor.do_convert_rgb)
    return bool(converts) or getattr(first, "mode", None) not in ("1", "LA", "RGBA", "CMYK")


def _one_level(processor, arguments):
    def option(name):
        return arguments.get(name, getattr(processor, name, None))

    level = option("rescale_factor") if option("do_rescale") else 1
    return level / np.min(option("image_std")) if option("do_normalize") else level


def assert_like_original(processor, *inputs, fast=None, converted=True, **arguments):
    """A call gives the original's keys, types, shapes and integers, and its pixels within one level.

    It gives None where the original raises. With `converted`, pixmill must have done the work itself; None accepts
    either. Pass `fast` to use one accelerated copy for several calls. The PIL back end is allowed two levels.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("error" if converted else "ignore", ".* is not accelerated")
        fast = pixmill.accelerate(processor) if fast is None else fast
        try:
            theirs = processor(*copy.deepcopy(inputs), **copy.deepcopy(arguments))
        except (ArithmeticError, AttributeError, RuntimeError, TypeError, ValueError):
            return None
        with mock.patch.object(accelerated, "BAD_INPUT", () if converted else accelerated.BAD_INPUT):
            ours = fast(*inputs, **arguments)
    if converted:
        assert isinstance(fast, accelerated.Accelerated)
    elif converted is False:
        assert pixmill.explain(fast, *inputs, **arguments).left
    levels = 2.001 if type(processor).__name__.endswith("Pil") else 1.001
    assert difference(ours, theirs, levels * _one_level(processor, arguments)) is None
    return ours


def assert_like_original_on_odd_pictures(processor, **arguments):
    """At least half of them must be taken by the original, so that something is compared."""
    fast, calls = pixmill.accelerate(processor), odd_pictures()
    results = [
        assert_like_original(processor, images, fast=fast, converted=is_usual(processor, images) or None, **arguments)
        for images in calls
    ]
    assert 2 * sum(result is not None for result in results) >= len(calls)
