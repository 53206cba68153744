"""A plan gives what a call gives."""

import functools
import gc

import numpy as np
import PIL.Image
import pytest
import torch
from torchvision import tv_tensors

import pixmill
from pixmill import InvalidArgument, Spec, plan
from pixmill import functional as F
from pixmill import transforms as T
from support import assert_same, noise, seeded, to_array
from support.every_transform import all_states, assert_same_results, example, transform_names
from support.plans import CHW, EVAL, HWC, TRAIN, assert_as_a_call, images, long_chain, spec_of, statistics

UNEVEN = {
    *("RandomApply", "RandomChoice", "RandomOrder", "RandomResize", "RandomRotation", "RandomShortestSize"),
    *("RandomRot90", "RandomTranspose", "RandomZoomOut", "ScaleJitter"),
}
"""The examples whose size depends on the draw."""


@pytest.mark.parametrize("name", [name for name in transform_names() if torch.is_tensor(example(T, name)[1])])
def test_every_transform(name):
    step, image = example(T, name)
    before = all_states()
    if name in UNEVEN:
        with pytest.raises(InvalidArgument, match=f"with .*{name}.* depend on the draw"):
            plan(step, spec_of(image))
        return
    planned = plan(step, spec_of(image))
    assert all_states() == before
    step(image)
    if all_states() == before and name not in ("Lambda", "LinearTransformation", "ToPILImage"):
        assert planned.live_steps == ()
    inputs = images(*image.shape, dtype=image.dtype)
    assert_as_a_call(planned, step, inputs)
    if name not in ("Lambda", "PILToTensor"):
        assert_as_a_call(plan(step, spec_of(to_array(image))), step, map(to_array, inputs))


FUNCTIONS = {
    "statistics": statistics,
    "several passes": long_chain,
    "turn": lambda x: F.rotate(F.adjust_sharpness(x, 2), 90, expand=True),
    "warp": lambda x: F.rotate(F.invert(x), 20, "bilinear"),
    "warp in place": lambda x: F.rotate(x, 20),
    "view": lambda x: F.crop(x, 1, 2, 5, 6),
    "unchanged": lambda x: x,
    "empty": lambda x: F.slice(x, [0], [0], axis_names="H"),
    "only fill": lambda x: F.crop(x, 50, 50, 3, 4),
    "erase": lambda x: F.erase(x, 1, 2, 3, 4, torch.full((3, 1, 1), 1)),
    "crops of a result": lambda x: F.ten_crop(F.resize(x, 12), 9),
    "one result twice": lambda x: dict.fromkeys("ab", F.invert(x)),
    "blocks": lambda x: F.depth_to_space(F.space_to_depth(x, 2), 2, "CRD"),
    "partial": functools.partial(F.resize, size=[7, 9]),
}


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize(("batch", "dtype"), [((), torch.uint8), ((2,), torch.float32)])
def test_functions_are_frozen(name, batch, dtype):
    inputs, function = images(*batch, 3, 20, 26, dtype=dtype), FUNCTIONS[name]
    for given in (inputs, list(map(to_array, inputs))):
        planned = plan(function, spec_of(given[0]))
        assert planned.live_steps == ()
        gc.collect()
        assert_as_a_call(planned, function, given)


def test_nan_in_one_image_does_not_reach_the_next():
    def function(x):
        return F.rotate(F.resize(F.gaussian_blur(F.resize(x, [9, 31]), 3), 5, "bicubic"), 10, "bilinear")

    image = noise(3, 21, 26, dtype=torch.float32)
    planned = plan(function, spec_of(image))
    planned.submit(torch.full_like(image, torch.nan))
    assert_same(planned.submit(image), function(image))


@pytest.mark.parametrize("dtype", [torch.bool, torch.int8, torch.uint64, torch.bfloat16])
def test_unusual_dtypes(dtype):
    image = noise(3, 4, 5, dtype=dtype)
    planned = plan(F.horizontal_flip, spec_of(image))
    assert planned.live_steps == ()
    assert_same(planned.submit(image), F.horizontal_flip(image))


def test_output_spec():
    assert plan(lambda x: T.Pad(1)(x), Spec((4, 4, 3), torch.uint8, "HWC")).output_spec == Spec(
        (6, 6, 3), "uint8", None
    )
    assert plan(EVAL, HWC).output_spec == Spec((3, 12, 12), torch.float32, "CHW")
    assert plan(EVAL, HWC).output_spec.dtype is torch.float32
    assert plan(T.Resize((4, 5)), HWC).output_spec.dtype == np.uint8
    assert plan(T.FiveCrop(4), HWC).output_spec == (Spec((4, 4, 3), np.uint8, "HWC"),) * 5
    assert plan(T.RGB(), Spec((4, 5), np.uint8, "HW")).output_spec == Spec((4, 5, 3), np.uint8, "HWC")


@pytest.mark.parametrize("pipeline", [T.Resize((7, 9)), T.RandomCrop(7), FUNCTIONS["partial"], F.horizontal_flip])
@pytest.mark.parametrize("layout", ["CHW", "HWC", "NHWC", "HNCW", "HW"])
def test_the_spec_gives_the_layout_whichever_library_comes(pipeline, layout):
    image = noise(*({"N": 2, "C": 3, "H": 10, "W": 12}[letter] for letter in layout))
    planned = plan(pipeline, Spec(image.shape, torch.uint8, layout))
    assert planned.output_spec.layout == layout
    assert_as_a_call(planned, functools.partial(pipeline, layout=layout), [image, image.numpy()])


def test_classes_of_input_keep_their_meaning():
    image, step = noise(3, 20, 26), T.Resize((9, 7))
    kinds = pixmill.Image, tv_tensors.Image, tv_tensors.Mask
    assert_as_a_call(plan(step, CHW), step, [kind(image) for kind in kinds])
    pictures = [PIL.Image.fromarray(to_array(each)) for each in images(3, 20, 26)]
    for pipeline in (step, EVAL, TRAIN, F.invert):
        assert_as_a_call(plan(pipeline, HWC), pipeline, pictures)


def test_several_inputs():
    def step(image, mask):
        return F.resize(image, [9, 7]), F.resize(mask, [9, 7], "nearest")

    image, mask = noise(3, 20, 26), noise(20, 26)
    planned = plan(step, [CHW, Spec((20, 26), torch.uint8, "HW")])
    assert planned.live_steps == ()
    assert_same_results(planned.submit((image, mask)), step(image, mask))
    with pytest.raises(InvalidArgument, match="expected a tuple or list of 2 arrays, got a Tensor"):
        planned.submit(image)
    with pytest.raises(InvalidArgument, match=r"x\[1\] .* expected shape \(20, 26\), got shape \(3, 20, 26\)"):
        planned.submit((image, image))


def test_the_colour_that_erases_is_read_at_each_submit():
    image, colour = noise(1, 20, 26), noise(1, 1, 1)
    held = plan(lambda x: F.erase(x, 1, 2, 3, 4, colour), spec_of(image))
    given = plan(lambda x, v: F.erase(x, 1, 2, 3, 4, v), [spec_of(image), spec_of(colour)])
    assert held.live_steps == ()
    for level in range(3):
        expected = F.erase(image, 1, 2, 3, 4, level)
        assert torch.equal(given.submit((image, torch.full_like(colour, level))), expected)
        colour.fill_(level)
        assert torch.equal(held.submit(image), expected)


@pytest.mark.parametrize("pipeline", [T.Identity(), T.CenterCrop(5), T.RandomCrop(5), T.RandomHorizontalFlip(0.1)])
def test_a_result_is_packed_and_never_a_view_of_the_input(pipeline):
    image = noise(3, 20, 26)
    result = seeded(0, plan(pipeline, CHW).submit, image)[0]
    assert result.is_contiguous()
    assert not np.shares_memory(result.numpy(), image.numpy())
