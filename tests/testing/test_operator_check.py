"""Each law is proved by an operator that breaks it, and it alone."""

import functools
import itertools
import random
import threading

import numpy as np
import PIL.Image
import pytest
import torch
from hypothesis import strategies as st

import pixmill
from pixmill import functional as F
from pixmill import transforms as T
from pixmill.core.pixels import Memory
from pixmill.testing import check_operator, images, samples
from pixmill.testing.laws import LAWS


def spoils_its_input(image):
    result = F.invert(image)
    image[...] = 0
    return result


def flips_by_pythons_generator(image):
    return F.invert(image) if random.random() < 0.5 else image


def always_gives_a_tensor(image):
    return F.to_image(image)


def goes_through_an_array(image):
    return PIL.Image.fromarray(np.asarray(image))


def takes_the_last_axis_for_the_width(image):
    return F.hflip(image) if not isinstance(image, np.ndarray) else image[..., ::-1]


def trusts_the_strides(image):
    return image.as_strided(image.shape, torch.empty(image.shape).stride()).clone()


def ignores_the_layout(image, layout=None):
    return F.hflip(image)


def scales_by_the_whole_batch(image):
    return image / image.max().clamp(min=0.01)


@pixmill.adjust_input
def peeks_at_the_chain(image):
    return image if type(image.pixels) is Memory else F.invert(image)


class TopRows(pixmill.Operator):
    def _kernel(self, image):
        return F.slice(image, [0], [2], axis_names="H", out_of_bounds_policy="pad")


class FirstEntries(pixmill.Operator):
    def _kernel(self, image):
        return F.slice(image, [0], [1], axes=[-2])


class HoldsALock(T.Identity):
    def __init__(self):
        super().__init__()
        self.lock = threading.Lock()


class ForgetsItsArgument:
    def __init__(self, padding=0):
        self.padding = padding

    def __call__(self, image):
        return F.pad(image, self.padding)

    def __reduce__(self):
        return type(self), ()


TENSORS = {"container": "torch"}
BROKEN = [
    ("unchanged", spoils_its_input, TENSORS),
    ("seed", flips_by_pythons_generator, {}),
    ("type", always_gives_a_tensor, {}),
    ("containers", takes_the_last_axis_for_the_width, {}),
    ("containers", trusts_the_strides, TENSORS),
    ("containers", ignores_the_layout, {}),
    ("containers", FirstEntries(), {}),
    ("batch", scales_by_the_whole_batch, {**TENSORS, "dtype": torch.float32}),
    ("fusion", peeks_at_the_chain, {}),
    ("pickle", HoldsALock(), {}),
    ("pickle", ForgetsItsArgument(1), {}),
    *(("type", goes_through_an_array, {"mode": mode}) for mode in ("P", "CMYK")),
]


@pytest.mark.parametrize(("law", "op", "options"), BROKEN)
def test_a_broken_law_is_named(law, op, options):
    with pytest.raises(AssertionError, match=f'(?s)breaks the law "{LAWS[law][0]}".*smallest input: a '):
        check_operator(op, max_examples=15, **options)


def test_every_law_has_a_broken_operator():
    assert {law for law, *_ in BROKEN} == set(LAWS)


@pytest.mark.parametrize(("law", "op", "options"), [BROKEN[index] for index in (0, 2, 7, 8, 9)])
def test_the_other_laws_still_hold_for_it(law, op, options):
    check_operator(op, skip=law, max_examples=8, **options)


def test_the_input_is_the_smallest():
    def wrong_from_five_columns(image):
        return image.zero_() if image.shape[-1] >= 5 else image

    with pytest.raises(AssertionError) as caught:
        check_operator(wrong_from_five_columns, **TENSORS)
    assert "torch.uint8, shape (1, 1, 5), strides (5, 5, 1): [[[1, 2, 3, 4, 5]]]" in str(caught.value)


@pytest.mark.parametrize(
    "op",
    [
        F.invert,
        functools.partial(F.resize, size=[3, 5]),
        TopRows(),
        T.RandomCrop(4),
        T.GaussianNoise(),
        T.FiveCrop(2),
        T.Grayscale(),
        T.Normalize([0.5], [0.2]),
        T.Compose([T.RandomResizedCrop(5), T.RandomHorizontalFlip()]),
    ],
    ids=lambda op: type(op).__name__,
)
def test_lawful_operators_pass_and_leave_the_generator_alone(op):
    state = torch.get_rng_state()
    check_operator(op, max_examples=10)
    assert torch.equal(state, torch.get_rng_state())


def test_samples():
    check_operator(T.RandomResizedCrop(5), samples(), max_examples=10)

    def unmarks_the_boxes(sample):
        return sample | {"boxes": sample["boxes"].data}

    with pytest.raises(AssertionError, match="type comes back"):
        check_operator(unmarks_the_boxes, samples(), max_examples=10)
    with pytest.raises(AssertionError, match=r"type comes back.*\n.*Boxes of canvas_size \(1, 1\)"):
        check_operator(lambda sample: sample | {"image": F.pad(sample["image"], 1)}, samples(), max_examples=10)


def test_only_the_kinds_of_input_that_were_asked_for_are_tried():
    mirrored = functools.partial(PIL.Image.Image.transpose, method=PIL.Image.Transpose.FLIP_LEFT_RIGHT)
    check_operator(mirrored, images(container="pil"), max_examples=10)
    with pytest.raises(AssertionError, match=r'law "it runs.*\n.*it raised AttributeError'):
        check_operator(mirrored, max_examples=10)


def test_an_accident_is_not_taken_for_a_refusal():
    with pytest.raises(AssertionError, match="it raised ValueError: operands could not be broadcast"):
        check_operator(lambda image: image * np.ones(3, image.dtype), container="numpy", channels=2)


def test_refusing_one_container_alone_breaks_a_law():
    def only_tensors(image):
        if not isinstance(image, torch.Tensor):
            raise TypeError("needs a tensor")
        return image

    with pytest.raises(AssertionError, match=r"layouts agree.*\n.*raises TypeError: needs a tensor"):
        check_operator(only_tensors, max_examples=10)


def test_refusing_everything_is_no_pass():
    with pytest.raises(AssertionError, match=r"refused every input.*crop size"):
        check_operator(T.RandomCrop(50), max_examples=10)


def test_an_operator_that_fails_once_is_reported():
    calls = itertools.count()
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        check_operator(lambda image: 1 / (next(calls) - 3) and image, max_examples=10)


def test_inputs_must_be_images():
    with pytest.raises(TypeError, match="inputs must draw images"):
        check_operator(F.invert, st.integers())
