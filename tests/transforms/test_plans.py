"""A plan gives what a call gives, and nothing that can change between calls is frozen into it."""

import functools
import gc
import pickle
import random
import sys
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import PIL.Image
import pytest
import torch
from torch.utils._pytree import tree_leaves, tree_map
from torchvision import tv_tensors
from torchvision.transforms import v2

import pixmill
from pixmill import InvalidArgument, Spec, plan
from pixmill import functional as F
from pixmill import transforms as T
from pixmill.core import containers
from pixmill.engine import threads
from pixmill.engine.planned import replay, slots, submitters
from support import assert_same, guarded_scratch, noise, run_python, seeded, to_array
from support.every_transform import all_states, assert_same_results, example, seed_all, transform_names

CHW, HWC = Spec((3, 20, 26), torch.uint8, "CHW"), Spec((20, 26, 3), np.uint8, "HWC")
TAIL = [T.ToImage(), T.ToDtype(torch.float32, scale=True), T.Normalize((0.4, 0.5, 0.6), (0.2, 0.3, 0.4))]
EVAL = T.Compose([T.Resize(14), T.CenterCrop(12), *TAIL])
TRAIN = T.Compose([T.RandomResizedCrop(12), T.RandomHorizontalFlip(), *TAIL])
UNEVEN = {
    *("RandomApply", "RandomChoice", "RandomOrder", "RandomResize", "RandomRotation", "RandomShortestSize"),
    *("RandomZoomOut", "ScaleJitter"),
}
"""The examples whose size depends on the draw."""


def images(*shape, dtype=torch.uint8, count=3):
    """Unlike in their statistics too, so that nothing left over from one suits the next."""
    return [(noise(*shape, dtype=dtype, seed=i) / (i + 1)).to(dtype) for i in range(count)]


def spec_of(image):
    usual = "CHW" if isinstance(image, torch.Tensor) else "HWC"
    return Spec(image.shape, image.dtype, usual.rjust(image.ndim, "N"))


def empty(spec):
    return (torch if isinstance(spec.dtype, torch.dtype) else np).empty(spec.shape, dtype=spec.dtype)


def assert_as_a_call(planned, call, inputs):
    for seed, image in enumerate(inputs):
        seed_all(seed)
        expected, states = call(image), all_states()
        seed_all(seed)
        assert_same_results(planned.submit(image), expected)
        assert all_states() == states
        out = tree_map(empty, planned.output_spec)
        seed_all(seed)
        assert planned.submit(image, out=out) is out
        for got, wanted in zip(tree_leaves(out), tree_leaves(expected), strict=True):
            assert np.array_equal(np.asarray(got), np.asarray(wanted).reshape(got.shape), equal_nan=True)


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


def statistics(x):
    return F.adjust_contrast(F.autocontrast(F.equalize(F.resize(x, [15, 33]))), 0.5)


def long_chain(x):
    for _ in range(8):
        x = F.vertical_flip(F.gaussian_blur(x, 3))
    return x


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
def test_functions_are_replayed(name, batch, dtype):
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


@pytest.mark.parametrize("pipeline", [T.Identity(), T.CenterCrop(5), T.RandomCrop(5), T.RandomHorizontalFlip(0.1)])
def test_a_result_is_packed_and_never_a_view_of_the_input(pipeline):
    image = noise(3, 20, 26)
    result = seeded(0, plan(pipeline, CHW).submit, image)[0]
    assert result.is_contiguous()
    assert not np.shares_memory(result.numpy(), image.numpy())


class Brightest(T.Transform):
    def transform(self, inpt, params):
        return inpt // 2 if inpt.max() == 77 else inpt


def peeking(x):
    return F.invert(x) if np.asarray(x).max() == 77 else x


def after_a_transform(x):
    x = T.Pad(1)(x)
    return F.invert(x) if x.max() == 77 else x


LIVE = {
    "Brightest": T.Compose([T.Pad(1), Brightest()]),
    "Lambda": T.Compose([T.Lambda(lambda x: x // 2 if x.max() == 77 else x), T.Pad(1)]),
    "np.asarray in peeking": peeking,
    "after_a_transform": after_a_transform,
    "RandomHorizontalFlip": v2.RandomHorizontalFlip(),
    "RandomInvert": T.RandomInvert(0.0),
    "PerSample": T.Compose([T.Lambda(lambda x: x[None]), T.PerSample(T.Pad(1))]),
}


@pytest.mark.parametrize("name", LIVE)
def test_what_looks_at_values_or_draws_runs_on_each_submit(name):
    planned = plan(LIVE[name], CHW)
    assert name in planned.live_steps
    assert_as_a_call(planned, LIVE[name], [*images(3, 20, 26), noise(3, 20, 26).clamp(max=77)])


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x // 3,
        lambda x: F.invert(x) if torch.is_tensor(x) else x,
        lambda x: F.invert(x) if random.random() < 0.999 else x,
        lambda x: F.rotate(x, 90 * np.random.rand()),  # noqa: NPY002
        lambda x: F.rotate(x, 90 * torch.rand(()).item()),
    ],
)
def test_functions_that_do_more_than_call_ours(function):
    before = all_states()
    planned = plan(function, CHW)
    assert all_states() == before
    assert planned.live_steps == ("<lambda>",)
    assert_as_a_call(planned, function, images(3, 20, 26))


def test_a_live_function_takes_either_library():
    image = noise(3, 20, 26).clamp(max=77)
    assert_same(plan(peeking, CHW).submit(image.numpy()), 255 - image.numpy())


def test_a_generator_of_the_users_own_is_not_frozen():
    rng, image = random.Random(0), noise(3, 20, 26)
    planned = plan(lambda x: F.invert(x) if rng.random() < 0.5 else x, CHW)
    assert {torch.equal(planned.submit(image), image) for _ in range(30)} == {True, False}


class NotBlack(pixmill.DataValidateRule):
    @classmethod
    def verify(cls, data):
        if not np.asarray(data).any():
            raise ValueError("the image is black")


class Top(pixmill.Operator):
    def _kernel(self, data):
        return F.slice(data, [0], [5], axis_names="H")


class CheckedTop(Top):
    input_rules = (NotBlack,)


class Shaken(pixmill.Operator):
    def __init__(self):
        super().__init__()
        self.rng = np.random.default_rng(0)

    def _kernel(self, data):
        return F.rotate(data, self.rng.uniform(-30, 30))


def test_an_operator_is_replayed_unless_it_looks_at_values():
    for step, live in ((Top(), ()), (CheckedTop(), ("np.asarray in CheckedTop",))):
        pipeline = T.Compose([step, *TAIL])
        planned = plan(pipeline, HWC)
        assert planned.live_steps == live
        assert_as_a_call(planned, pipeline, map(to_array, images(3, 20, 26)))
    with pytest.raises(ValueError, match="black"):
        planned.submit(np.zeros(HWC.shape, np.uint8))


def test_planning_leaves_an_operators_own_generator_where_it_was():
    step, image = Shaken(), noise(3, 20, 26)
    planned = plan(step, CHW)
    for _ in range(3):
        assert_same(planned.submit(image), step(image))


def test_hooks_run_on_each_submit():
    step, seen = T.Pad(1), []
    step.register_forward_hook(lambda *_: seen.append(1))
    planned = plan(step, Spec((20, 26, 3), torch.uint8, "HWC"))
    seen.clear()
    assert planned.submit(noise(20, 26, 3)).shape == (22, 28, 3)
    assert seen == [1]


def test_inplace_changes_the_input_as_a_call_does():
    step, image = T.Normalize([0.5], [0.25], inplace=True), noise(3, 4, 5, dtype=torch.float32)
    expected = step(image.clone())
    assert_same(plan(step, spec_of(image)).submit(image), expected)
    assert_same(image, expected)


def test_a_step_may_object_to_a_black_image():
    def not_black(x):
        assert x.any(), "black"
        return x

    planned = plan(T.Compose([not_black, T.Pad(1)]), CHW)
    with pytest.raises(AssertionError, match="black"):
        planned.submit(torch.zeros(CHW.shape, dtype=torch.uint8))


def test_a_rare_draw_that_changes_the_size_is_found_and_named():
    rare = T.Compose([T.RandomHorizontalFlip(), T.RandomApply([T.Pad(1)], 0.002), T.RandomInvert()])
    with pytest.raises(InvalidArgument, match=r"with RandomApply they .* uint8 \(3, 22, 28\), got uint8 \(3, 20, 26\)"):
        plan(rare, CHW)
    with pytest.raises(InvalidArgument, match="RandomChoice"):
        plan(T.RandomChoice([T.Identity(), T.Pad(1)], [1, 1e-6]), CHW)
    assert plan(T.Compose([rare, T.Resize((4, 4))]), CHW).output_spec.shape == (3, 4, 4)


def test_a_result_that_changes_its_shape_later_is_refused_before_it_is_written():
    planned, out = plan(T.Lambda(lambda x: x[:, : 2 + int(x.max())]), CHW), torch.zeros(3, 2, 26, dtype=torch.uint8)
    with pytest.raises(InvalidArgument, match=r"with Lambda.* expected shape \(3, 2, 26\), got shape \(3, 3, 26\)"):
        planned.submit(torch.ones(CHW.shape, dtype=torch.uint8), out)
    assert not out.any()


@pytest.mark.parametrize("step", [T.CenterCrop, T.RandomCrop])
def test_later_changes_to_the_pipeline_do_not_reach_the_plan(step):
    pipeline, image = T.Compose([step(5), T.Pad(1, fill=[1, 2, 3])]), noise(3, 20, 26)
    planned, expected = plan(pipeline, CHW), seeded(1, pipeline, image)[0]
    pipeline.transforms[0].size = (9, 9)
    pipeline.transforms.append(T.RandomInvert(1))
    for copied in (planned, pickle.loads(pickle.dumps(planned))):
        assert_same(seeded(1, copied.submit, image)[0], expected)
        assert_same(seeded(1, copied.submit, pixmill.Image(image))[0].as_subclass(torch.Tensor), expected)


def unfit_inputs():
    good = noise(3, 20, 26)
    yield good[:, :19].clone(), r"expected shape \(3, 20, 26\), got shape \(3, 19, 26\)"
    yield good[None], r"got shape \(1, 3, 20, 26\)"
    yield good.numpy()[:2], r"got shape \(2, 20, 26\)"
    yield good.to(torch.int8), "expected dtype uint8, got dtype int8"
    yield good.numpy().astype(complex), "expected dtype uint8, got dtype complex128"
    yield good.to("meta"), "expected device 'cpu', got device 'meta'"
    yield (
        noise(20, 26, 3).permute(2, 0, 1),
        r"packing, with strides \(520, 26, 1\), got strides \(1, 78, 3\)",
    )
    yield good[:1].expand(3, -1, -1), r"got strides \(0, 26, 1\)"
    yield good.numpy()[..., ::-1], r"got strides \(520, 26, -1\)"
    yield good.to_sparse(), "expected a dense tensor"
    emptied = good.clone()
    emptied.untyped_storage().resize_(0)
    yield emptied, "memory of its own"


@pytest.mark.parametrize("step", [F.invert, T.RandomInvert(1), T.RandomHorizontalFlip(1)])
@pytest.mark.parametrize("quick_checks", [True, False])
def test_misfits_are_refused_before_anything_is_written_or_drawn(step, quick_checks, monkeypatch):
    if not quick_checks:
        monkeypatch.setattr(slots, "_TensorGuards", None)
        monkeypatch.setattr(submitters, "_builtins", lambda: None)
    planned, image, out = plan(step, CHW), noise(3, 20, 26), torch.zeros(CHW.shape, dtype=torch.uint8)
    planned.submit(image, out.clone())
    unfit, before = list(unfit_inputs()), all_states()
    for value, message in unfit:
        with pytest.raises(InvalidArgument, match=f"^x does not fit.*{message}"):
            planned.submit(value, out)
        with pytest.raises(InvalidArgument, match=f"^out does not fit.*{message}"):
            planned.submit(image, value)
    locked = out.numpy()
    locked.flags.writeable = False
    with pytest.raises(InvalidArgument, match="expected a writable array, got a read-only one"):
        planned.submit(image, locked)
    with pytest.raises(InvalidArgument, match="stream"):
        planned.submit(image, out, stream=7)
    for x, wrong in (([1], out), (image, [1]), (None, None)):
        with pytest.raises(TypeError, match="must be a tensor or a NumPy array"):
            planned.submit(x, wrong)
    assert not out.any()
    assert all_states() == before
    assert planned.submit(locked).shape == CHW.shape


@pytest.mark.parametrize("step", [T.Pad(1), T.RandomCrop((4, 4), padding=1)])
@pytest.mark.parametrize("library", [np.asarray, torch.from_numpy])
def test_out_may_touch_the_input_but_not_overlap_it(step, library):
    planned, block = plan(step, Spec((2, 2), np.uint8, "HW")), library(np.arange(40, dtype=np.uint8))
    x = block[16:20].reshape(2, 2)
    for start in range(1, 20):
        with pytest.raises(InvalidArgument, match="expected memory apart from that of x, got an overlap of"):
            planned.submit(x, block[start : start + 16].reshape(4, 4))
    assert block.tolist() == list(range(40))
    for start in (0, 20):
        assert planned.submit(x, block[start : start + 16].reshape(4, 4)).tolist() == step(x).tolist()


def test_outputs_may_not_overlap_each_other():
    out = [torch.empty(3, 4, 4, dtype=torch.uint8)] * 5
    with pytest.raises(InvalidArgument, match=r"out\[1\] .* apart from that of out\[0\]"):
        plan(T.FiveCrop(4), CHW).submit(noise(3, 20, 26), out)


def test_gradients_are_never_silently_wrong():
    image = noise(3, 4, 4, dtype=torch.float32)
    planned, out, weight = plan(F.invert, spec_of(image)), image.clone(), torch.ones(1, requires_grad=True)
    loss = (out * weight).sum()
    planned.submit(image, out)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with pytest.raises(InvalidArgument, match="requires_grad"):
        planned.submit(image, out.requires_grad_())
    with torch.inference_mode():
        assert_same(planned.submit(image, torch.empty(3, 4, 4)), 1 - image)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (((3, 4), np.uint8, "CHW"), InvalidArgument, "a letter for each axis"),
        (((3, -4), np.uint8, "HW"), InvalidArgument, "shape must be an integer from 0"),
        (((3, 4), np.uint8, "XY"), InvalidArgument, "one H, one W"),
        ((3, np.uint8, "HW"), TypeError, "shape"),
        (((3, 4), complex, "HW"), TypeError, "dtype"),
        (((3, 4), np.uint8, "HW", "tpu"), ValueError, "device"),
        (((None, 4), np.uint8, "HW"), InvalidArgument, r"every length.*\(None, 4\)"),
        (((10**6, 10**9), np.uint8, "HW"), MemoryError, "too large"),
    ],
)
def test_bad_specs(arguments, error, message):
    with pytest.raises(error, match=message):
        plan(F.invert, Spec(*arguments))


def test_planning_makes_the_checks_of_a_call():
    with pytest.raises(TypeError, match="float"):
        plan(T.Normalize([0], [1]), CHW)
    with pytest.raises(ValueError, match="larger than"):
        plan(functools.partial(F.five_crop, size=99), CHW)
    with pytest.raises(InvalidArgument, match="expected 'HWC' in spec, got 'CHW'"):
        plan(T.Pad(1, layout="HWC"), CHW)
    with pytest.raises(InvalidArgument, match="results must be images, tensors or arrays, got int"):
        plan(F.get_size, CHW)
    with pytest.raises(MemoryError):
        plan(T.Resize((10**6, 10**6)), CHW)
    with pytest.raises(InvalidArgument, match=r"as from a plain Tensor, got .*float32.* from a ndarray"):
        plan(T.ToTensor(), CHW).submit(noise(3, 20, 26).numpy())
    with pytest.raises(TypeError, match="Spec"):
        plan(EVAL, CHW.shape)


def test_scratch_memory_is_taken_when_planning_and_freed_with_the_plan():
    function, image = lambda x: F.rotate(statistics(x), 10), noise(3, 80, 90)
    expected = function(image)
    with guarded_scratch() as scratch:
        planned = plan(function, spec_of(image))
        requests = scratch.requests
        assert_same(planned.submit(image), expected)
        assert_same(planned.submit(image.numpy()), expected.numpy())
        assert scratch.blocks
        assert scratch.requests == requests
        planned._first.replay.idle.clear()  # as when another thread is using it
        scratch.fail_from = requests + 2
        with pytest.raises(MemoryError):
            planned.submit(image)
        scratch.fail_from = None
        assert_same(planned.submit(image), expected)
        del planned
        gc.collect()


def test_a_result_that_cannot_be_allocated_is_a_memory_error(monkeypatch):
    def refuse(*_):
        raise RuntimeError("not enough memory")

    usual = [slots._empty_strided]
    for module in (slots, submitters):
        monkeypatch.setattr(module, "_empty_strided", lambda *arguments: usual[0](*arguments))
    planned, image = plan(F.invert, CHW), noise(3, 20, 26)
    planned.submit(image)
    usual[0] = refuse
    with pytest.raises(MemoryError):
        planned.submit(image)


@pytest.mark.parametrize("kind", [np.asarray, torch.as_tensor, pixmill.Image, tv_tensors.Image])
def test_a_tiny_submit_stays_out_of_python_and_leaks_no_reference(kind, monkeypatch):
    planned = plan(T.Compose([T.Pad(1), T.ToImage()]), Spec((3, 2, 2), torch.uint8, "CHW"))
    image, out = kind(noise(3, 2, 2)), kind(noise(3, 4, 4))
    expected = planned.submit(image, out).tolist()
    monkeypatch.setattr(slots.Slot, "address", None)
    counts = [sys.getrefcount(each) for each in (image, out)]
    for _ in range(3):
        assert planned.submit(image, out) is out
        result = planned.submit(image)
        assert type(result) is type(T.ToImage()(image))
        assert result.tolist() == out.tolist() == expected
        made = weakref.ref(result)
        del result
        assert made() is None
    assert [sys.getrefcount(each) for each in (image, out)] == counts


def test_a_pointwise_function_that_raises_leaves_the_plan_usable():
    @pixmill.pointwise
    def checked(value):
        if value > 2:
            raise ValueError
        return value / 2

    image = noise(3, 2, 2, dtype=torch.float32)
    planned = plan(checked, spec_of(image))
    for _ in range(2):
        assert_same(planned.submit(image), image / 2)
        with pytest.raises(ValueError, match="pointwise function raised"):
            planned.submit(image + 3)


@pytest.mark.parametrize(
    "pipeline",
    [long_chain, T.Compose([T.Resize(200), *TAIL]), T.Compose([T.RandomCrop(200), *TAIL]), T.ColorJitter(0.2, 0.2)],
)
def test_with_out_nothing_of_an_images_size_is_allocated(pipeline, monkeypatch):
    image = to_array(noise(3, 240, 300))
    planned = plan(pipeline, spec_of(image))
    out = empty(planned.output_spec)
    for module in (containers, slots):
        monkeypatch.setattr(module, "_empty_strided", None)
    tracemalloc.start()
    try:
        planned.submit(image, out)
        assert tracemalloc.get_traced_memory()[1] < image.nbytes // 10
    finally:
        tracemalloc.stop()


def test_a_plan_holds_on_to_no_image():
    made = []

    def function(x):
        made.append(weakref.ref(x.pixels.value if hasattr(x, "pixels") else x))
        return long_chain(x)

    planned = plan(function, HWC)
    image = to_array(noise(3, 20, 26))
    made += weakref.ref(image), weakref.ref(planned.submit(image))
    del image
    gc.collect()
    assert [each() for each in made if each() is not None] == []


@pytest.mark.parametrize("pipeline", [lambda x: statistics(long_chain(x)), T.RandomEqualize(1)])
def test_threads_share_a_plan(pipeline):
    inputs = images(3, 90, 110, count=4)
    planned, start = plan(pipeline, spec_of(inputs[0])), threading.Barrier(4)

    def agrees(image):
        expected = pipeline(image)
        start.wait()
        return all(torch.equal(planned.submit(image), expected) for _ in range(40))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(agrees, inputs))


def test_a_large_image_is_shared_between_threads(monkeypatch):
    for module in (replay, threads):
        monkeypatch.setattr(module, "SAMPLES_PER_THREAD", 100)
    inputs, function = images(2, 3, 70, 26), lambda x: F.five_crop(F.equalize(F.gaussian_blur(x, 5)), (60, 9))
    planned = plan(function, spec_of(inputs[0]))
    for count in (3, 1, 2):
        monkeypatch.setattr(torch, "get_num_threads", lambda count=count: count)
        assert_as_a_call(planned, function, inputs)
        assert len(planned._first.replay.idle[0].shared[0]) == count


def test_a_plan_survives_fork():
    run_python("""
        import os, numpy as np, pixmill
        from pixmill import functional as F

        image = np.random.default_rng(0).integers(0, 256, (1200, 1500, 3), dtype=np.uint8)
        planned = pixmill.plan(F.horizontal_flip, pixmill.Spec(image.shape, image.dtype, "HWC"))
        if not os.fork():
            os._exit(not np.array_equal(planned.submit(image), image[:, ::-1]))
        assert os.wait()[1] == 0
    """)
