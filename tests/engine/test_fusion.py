"""A pipeline equals its steps run one by one."""

import numpy as np
import PIL.Image
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import pixmill
from pixmill import functional as F
from pixmill import transforms as T
from support import (
    CONTAINERS,
    PIL_MODES,
    assert_same,
    images,
    in_containers,
    noise,
    pil_image,
    seeded,
    seeds,
    sizes,
    step_by_step,
    to_array,
)

borders = st.sampled_from(["constant", "edge", "reflect", "symmetric"])
filters = st.sampled_from([mode.value for mode in T.InterpolationMode])
geometry = st.one_of(
    st.builds(T.Resize, sizes(130), filters),
    st.builds(T.Resize, sizes(), st.sampled_from(["bilinear", "bicubic"]), antialias=st.none()),
    st.builds(T.RandomResizedCrop, sizes(), interpolation=filters),
    st.builds(T.CenterCrop, sizes()),
    st.builds(T.RandomCrop, sizes(), st.integers(0, 5), st.just(True), st.integers(0, 1), borders),
    st.builds(T.Pad, st.tuples(*[st.integers(0, 40)] * 4), st.integers(0, 1), borders),
    st.builds(T.RandomHorizontalFlip, st.just(0.9)),
    st.builds(T.RandomVerticalFlip, st.just(0.9)),
)
to_floats = st.builds(
    lambda mean, std, scale: T.Compose([T.ToDtype(torch.float32, scale), T.Normalize([mean], [std])]),
    *(st.floats(0, 1), st.floats(0.1, 2), st.booleans()),
)
values = st.one_of(
    to_floats,
    st.builds(T.ToDtype, st.sampled_from([torch.uint8, torch.int16, torch.float16, torch.float32]), st.booleans()),
    st.sampled_from([T.ToImage(), T.ToPureTensor(), T.Identity()]),
)


def flat(steps):
    return [leaf for step in steps for leaf in (flat(step.transforms) if isinstance(step, T.Compose) else [step])]


def assert_fuses_exactly(steps, image, seed=0):
    (result, state), (expected, expected_state) = (
        seeded(seed, run, image) for run in (T.Compose(steps), step_by_step(flat(steps)))
    )
    assert type(result) is type(expected)
    assert_same(result, expected)
    assert torch.equal(state, expected_state)
    return result


@settings(max_examples=3 * settings().max_examples)
@given(
    images((torch.uint8, torch.float32), (3, 1, 4), 130, batches=((), (), (3,))),
    st.lists(geometry | geometry | values, min_size=2, max_size=7),
    seeds,
    st.data(),
)
def test_random_pipelines(image, steps, seed, data):
    containers = in_containers(image, pil=False)
    result = assert_fuses_exactly(steps, containers[data.draw(st.sampled_from(list(containers)))], seed)
    assert_same(result, seeded(seed, T.Compose(steps), image)[0])


@given(
    st.sampled_from(PIL_MODES),
    sizes(),
    st.lists(geometry, min_size=1, max_size=4),
    st.sampled_from([T.Identity(), T.ToImage(), T.ToTensor()]),
    st.lists(geometry, max_size=2),
    seeds,
)
def test_random_pipelines_on_pil_images(mode, size, before, conversion, after, seed):
    assert_fuses_exactly([*before, conversion, *after], pil_image(mode, *size), seed)


usual_geometry = st.one_of(
    st.builds(T.Resize, sizes() | st.integers(1, 40), st.sampled_from(["bilinear", "bicubic"])),
    st.builds(T.Resize, st.none() | st.integers(8, 30), max_size=st.integers(31, 60)),
    st.builds(
        T.RandomResizedCrop, sizes(), st.sampled_from([(0.08, 1), (0.9, 2)]), st.sampled_from([(0.7, 1.3), (4, 9)])
    ),
    st.builds(T.CenterCrop, sizes(40)),
    st.builds(
        T.RandomCrop, sizes(20), st.none() | st.tuples(*[st.integers(0, 9)] * 4), st.booleans(), st.just(1), borders
    ),
    st.builds(T.Pad, st.tuples(*[st.integers(0, 20)] * 4), st.integers(0, 1), borders),
    st.builds(T.RandomHorizontalFlip, st.floats(0, 1)),
    st.builds(T.RandomVerticalFlip),
)
conversions = st.sampled_from([T.ToImage(), T.ToTensor(), T.PILToTensor(), T.ToPILImage()])


def outcome(run, image, state):
    torch.set_rng_state(state)
    try:
        return run(image), torch.get_rng_state()
    except (TypeError, ValueError) as error:
        return type(error), state


@settings(max_examples=3 * settings().max_examples)
@given(
    st.lists(
        st.one_of(usual_geometry, st.booleans().flatmap(lambda late: values if late else conversions)),
        min_size=1,
        max_size=5,
    ),
    st.lists(usual_geometry, max_size=3),
    st.lists(sizes(90), min_size=6, max_size=6),
    st.sampled_from([*PIL_MODES, *CONTAINERS]),
    st.integers(0, 700),
)
def test_a_pipeline_in_steady_use(later, first, shapes, kind, drawn_before):
    """After its first calls a pipeline may take another way to its kernel, which must not show."""
    steps = [*first, *later]
    pipeline, one_by_one = T.Compose(steps), step_by_step(flat(steps))
    torch.default_generator.manual_seed(drawn_before)
    torch.rand(drawn_before), torch.randn(1)
    state = torch.get_rng_state()
    for index, shape in enumerate(shapes):
        dtype = torch.float32 if drawn_before % 3 == 0 and kind != "pil" else torch.uint8
        image = pil_image(kind, *shape, index) if kind in PIL_MODES else CONTAINERS[kind](noise(3, *shape, dtype=dtype))
        (result, our_state), (expected, state) = outcome(pipeline, image, state), outcome(one_by_one, image, state)
        assert type(result) is type(expected)
        assert torch.equal(our_state, state)
        if isinstance(expected, type):
            assert result is expected
            continue
        assert_same(result, expected)
        if isinstance(expected, PIL.Image.Image):
            assert (result.mode, result.getpalette(), result.info) == (
                expected.mode,
                expected.getpalette(),
                expected.info,
            )


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_way_through_pil_keeps_its_meaning(channels):
    steps = [T.ToPILImage(), T.Resize((9, 11)), T.Resize(5, "nearest"), T.ToTensor(), T.Resize(7, "nearest")]
    assert_fuses_exactly(steps, noise(channels, 20, 30, dtype=torch.float32))


def test_thousands_of_steps():
    assert_fuses_exactly([T.Pad(1, 9), T.RandomCrop(12), T.RandomHorizontalFlip()] * 1500, noise(3, 12, 12))


@pytest.mark.parametrize("turn", [T.RandomVerticalFlip(1), T.Pad([0, 199], padding_mode="reflect")])
def test_a_chain_that_is_read_upwards_is_cut_into_short_passes(turn):
    """Filters that are read upwards redo rows. In one pass that cost would multiply along the chain."""
    steps = [step for i in range(20) for step in (T.Resize((200 + i % 2 * 30, 64 + i % 2), "bicubic"), turn)]
    image = noise(3, 220, 64)
    passes = [line for line in pixmill.explain(T.Compose(steps), image).splitlines() if "stages:" in line]
    assert 0 < max(line.count("resample") for line in passes) <= 7
    assert_same(T.Compose(steps)(image), step_by_step(steps)(image))


def test_normalize_in_place_after_a_view_leaves_the_input_alone():
    image = noise(3, 9, 9, dtype=torch.float32)
    for first in (T.CenterCrop(4), T.RandomHorizontalFlip(1)):
        T.Compose([first, T.Normalize([0.5], [2.0], inplace=True)])(image)
        assert_same(image, noise(3, 9, 9, dtype=torch.float32))


def test_a_users_function_fuses_and_returns_the_callers_type():
    @pixmill.adjust_input
    def views(image, side):
        small = F.resize(F.hflip(image), [side, side])
        return {"small": small, "others": [F.vflip(small), image.shape]}

    image = noise(3, 20, 30)
    for given_image in in_containers(image).values():
        result = views(given_image, side=8)
        assert type(result["small"]) is type(result["others"][0]) is type(given_image)
        assert_same(result["others"][0], F.resize(image.flip(2), [8, 8]).flip(1))
    assert views(image=to_array(image), side=8, layout="WHC")["others"][1] == (20, 30, 3)
    assert pixmill.explain(lambda x: views(x, 8), image).kernel_calls == 2


def test_a_tagged_array_gives_a_copy_of_its_pixels():
    @pixmill.adjust_input
    def spoil(image):
        np.asarray(image)[...] = 0
        return image.layout, image.dtype, np.asarray(image)

    array = to_array(noise(3, 4, 5))
    layout, dtype, pixels = spoil(array)
    assert (layout, dtype) == ("HWC", np.uint8)
    assert_same(pixels, noise(3, 4, 5))
    assert spoil(noise(2, 3, 4, 5))[:2] == ("NCHW", torch.uint8)
