"""From its third call, a pipeline runs as programs. They give what its eager steps give, with the same draws."""

import threading

import numpy as np
import PIL.Image
import pytest
import timm.data
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import pixmill
from pixmill import transforms as T
from pixmill import v1
from pixmill.engine.program import running
from pixmill.pipeline import draws
from support.annotations import detection_sample
from support.every_transform import example, transform_names
from support.programs import assert_programs_equal_eager_steps, eagerly, outcome, programs_of

IN_PYTHON = {
    *("Lambda", "JPEG", "LinearTransformation"),  # they call a user's function or torch, or compress
    *("AugMix", "CutMix", "MixUp", "FiveCrop", "TenCrop", "UniformTemporalSubsample"),  # they need computed pixels
    *("MultiView", "PerSample"),  # they run programs of their own
    *("CopyPaste", "DetectionMixUp", "Mosaic"),  # they take other samples
}


def photo(height=30, width=37, channels=3):
    return np.random.default_rng(height).integers(0, 256, (height, width, channels), dtype=np.uint8)


def as_tensor(array):
    return torch.from_numpy(array).permute(2, 0, 1)


@pytest.mark.parametrize("name", transform_names())
def test_a_pipeline_with_any_class_is_one_program(name):
    step, sample = example(T, name)
    pipeline = T.Compose([T.RandomHorizontalFlip(), step, T.Identity()])
    assert_programs_equal_eager_steps(pipeline, [sample], range(10))
    cuts = [cut for cut, _ in pixmill.explain(pipeline, sample).cuts]
    if name in IN_PYTHON:
        assert cuts[0] == name
    else:
        assert cuts == []
        assert len(pipeline._segments.parts) == 1
        assert [program.traces > 0 for program in programs_of(pipeline)] == [True]


@pytest.mark.parametrize("name", sorted(set(transform_names()) - IN_PYTHON))
def test_any_class_takes_images_of_several_sizes_and_kinds(name):
    step, _ = example(T, name)
    arrays = [photo(*size) for size in ((20, 26), (20, 26), (20, 26), (34, 18), (12, 40))]
    images = [*map(PIL.Image.fromarray, arrays), *(as_tensor(array) / 255 for array in arrays)]
    assert_programs_equal_eager_steps(step, images, range(2))


sides = st.integers(1, 40)
sizes = st.tuples(sides, sides)
borders = st.sampled_from(["constant", "edge", "reflect", "symmetric"])
filters = st.sampled_from(["bilinear", "bicubic", "lanczos", "nearest"])
samplers = st.sampled_from(["bilinear", "nearest"])
geometry = st.one_of(
    st.builds(T.RandomResizedCrop, sizes, st.sampled_from([(0.08, 1), (1, 1), (0.9, 3)]), interpolation=filters),
    st.builds(T.Resize, sizes | sides, filters),
    st.builds(T.Resize, st.none() | sides, filters, st.integers(41, 60)),
    st.builds(T.RandomCrop, sizes, st.none() | st.integers(0, 9), st.booleans(), st.just(7), borders),
    st.builds(T.Pad, st.tuples(*[st.integers(-3, 20)] * 4), st.just(3), borders),
    st.builds(T.CenterCrop, sizes),
    st.builds(T.RandomHorizontalFlip, st.sampled_from([0, 0.3, 1])),
    st.builds(T.RandomVerticalFlip),
    st.builds(T.RandomRotation, st.sampled_from([30, (90, 90), 0]), samplers, st.booleans()),
    st.builds(T.RandomAffine, st.sampled_from([0, 20]), st.just((0.2, 0.1)), interpolation=samplers),
    st.builds(T.RandomPerspective),
    st.builds(T.RandomZoomOut, st.just(5), st.just((1, 1.5))),
)
values = st.one_of(
    st.builds(T.ColorJitter, *[st.sampled_from([0, 0.4])] * 4),
    st.builds(T.GaussianBlur, st.sampled_from([1, 3, 9])),
    st.builds(T.RandomErasing, st.just(0.7), value=st.sampled_from([0, 1, "random"]), inplace=st.just(False)),
    *map(st.builds, (T.RandomGrayscale, T.RandomInvert, T.RandomEqualize, T.RandomAutocontrast, T.Grayscale, T.RGB)),
    *map(st.builds, (T.RandomPhotometricDistort, T.RandomChannelPermutation, T.GaussianNoise, T.Identity, T.ToImage)),
    st.builds(T.ToDtype, st.just(torch.float32), st.just(True)),
    st.builds(T.Lambda, st.just(lambda image: image)),
)
policies = st.one_of(
    *(st.builds(kind, interpolation=samplers) for kind in (T.AutoAugment, T.RandAugment, T.TrivialAugmentWide))
)


def pipelines(steps):
    lists = lambda inner: st.lists(inner, min_size=1, max_size=3)  # noqa: E731
    containers = st.sampled_from([T.Compose, T.RandomApply, T.RandomChoice, T.RandomOrder])
    nested = st.recursive(
        steps, lambda inner: st.builds(lambda kind, each: kind(each), containers, lists(inner)), max_leaves=4
    )
    return st.builds(T.Compose, st.lists(nested, min_size=1, max_size=5))


wrappers = st.sampled_from(
    [
        np.asarray,
        PIL.Image.fromarray,
        as_tensor,
        lambda array: array[::-1, ::-1],
        lambda array: PIL.Image.fromarray(array).convert("RGBA"),
        lambda array: PIL.Image.fromarray(array[..., 0]),
        lambda array: (as_tensor(array) / 255).contiguous(),
        lambda array: torch.stack([as_tensor(array)] * 2),
    ]
)


@settings(max_examples=settings().max_examples * 6 // 10)
@given(pipelines(geometry | values | policies), st.lists(sizes, min_size=1, max_size=3), wrappers)
def test_programs_equal_eager_steps(pipeline, image_sizes, wrap):
    assert_programs_equal_eager_steps(pipeline, [wrap(photo(*size)) for size in image_sizes], range(4))


@settings(max_examples=settings().max_examples // 4)
@given(
    pipelines(geometry | values),
    st.lists(sizes.filter(lambda size: min(size) > 8), min_size=2, max_size=2),
    st.sampled_from([np.asarray, as_tensor, PIL.Image.fromarray]),
)
def test_annotations_ride_along(steps, image_sizes, wrap):
    pipeline = T.Compose([steps, T.ToImage(), T.SanitizeBoundingBoxes(), T.ToPureTensor()])
    samples = [
        {
            "image": wrap(photo(*size)),
            "classes": pixmill.Mask(PIL.Image.fromarray(photo(*size)[..., 0]).convert("P")),
            **detection_sample(0, size)[1],
        }
        for size in image_sizes
    ]
    assert_programs_equal_eager_steps(pipeline, samples, range(4))


@settings(max_examples=settings().max_examples // 4)
@given(pipelines(geometry | values | policies), st.lists(sizes, min_size=3, max_size=6), st.booleans())
def test_batches_equal_eager_steps(steps, image_sizes, stacked):
    pipeline = T.Compose([steps, T.Resize((9, 7)), T.ToImage()])
    if stacked:
        batch = np.stack([photo(*image_sizes[0]) + index for index in range(len(image_sizes))])
        assert_programs_equal_eager_steps(T.PerSample(pipeline), [batch], range(2))
    else:
        samples = [(PIL.Image.fromarray(photo(*size)), index) for index, size in enumerate(image_sizes)]
        assert_programs_equal_eager_steps(pixmill.Collate(pipeline), [samples], range(2))


def warm_pipeline():
    pipeline = T.Compose([T.RandomResizedCrop(8), T.RandomHorizontalFlip(), T.ToTensor(), T.Normalize([0.5], [0.2])])
    for _ in range(4):
        pipeline(photo())
    return pipeline


@pytest.mark.parametrize(
    "change",
    [
        lambda steps: setattr(steps[0], "size", (5, 6)),
        lambda steps: steps[3].mean.__setitem__(0, 9.0),
        lambda steps: steps.append(T.Pad(1)),
        lambda steps: setattr(steps[3], "mean", torch.tensor([9.0])),
        lambda steps: steps[2].register_forward_hook(lambda _step, _inputs, result: result + 1),
    ],
)
def test_a_change_shows_on_the_next_call(change):
    pipeline, results = warm_pipeline(), []
    for call in (
        pipeline,
        lambda image: (change(pipeline.transforms), pipeline(image))[1],
        lambda image: eagerly(pipeline, image),
    ):
        torch.manual_seed(0)
        results.append(outcome(call, photo()))
    assert results[0] != results[1] == results[2]


def test_threads_never_share_a_draw():
    pipeline, ramp = T.Compose([T.RandomCrop(1), T.ToImage()]), np.arange(60000, dtype=np.int32)[None]
    torch.manual_seed(0)
    expected = sorted(pipeline(ramp).item() for _ in range(2000))
    torch.manual_seed(0)
    drawn = []
    threads = [
        threading.Thread(target=lambda: drawn.extend([pipeline(ramp).item() for _ in range(500)])) for _ in "abcd"
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(drawn) == expected


def pictures():
    return [PIL.Image.fromarray(photo(*size)) for size in ((30, 37), (30, 37), (30, 37), (41, 26))]


@pytest.mark.parametrize(
    "steps",
    [
        [
            v1.Resize(28),
            v1.RandomCrop(30, 2, pad_if_needed=True),
            v1.RandomApply(torch.nn.Sequential(v1.RandomInvert())),
        ],
        [v1.RandomChoice([v1.AutoAugment(), v1.RandAugment(3)]), v1.RandomOrder([v1.TrivialAugmentWide(), v1.Pad(1)])],
        [v1.RandomResizedCrop(9), v1.ColorJitter(0.3, 0.3), v1.RandomRotation(9), v1.ToTensor(), v1.RandomErasing()],
    ],
)
def test_the_first_api_is_one_program_too(steps):
    pipeline = v1.Compose(steps)
    assert_programs_equal_eager_steps(pipeline, pictures())
    assert pixmill.explain(pipeline, pictures()[0]).cuts == []


@pytest.mark.parametrize("policy", ["rand-m9-mstd0.5-inc1", "rand-m7-n3-t3a", "original", None])
def test_timms_pipelines_are_one_program_too(policy):
    theirs = timm.data.create_transform(
        16, True, auto_augment=policy, interpolation="random", re_prob=0.5, re_mode="pixel"
    )
    pipeline = pixmill.accelerate(theirs)
    assert_programs_equal_eager_steps(pipeline, pictures(), range(8))
    assert len(pipeline._segments.parts) == 1
    assert pixmill.explain(pipeline, pictures()[0]).cuts == []


def test_the_steps_on_each_side_of_a_cut_are_programs():
    pipeline = T.Compose([T.RandomCrop(20), T.Compose([T.ToImage(), lambda image: image + 1, T.RandAugment()])])
    assert_programs_equal_eager_steps(pipeline, pictures())
    assert [len(getattr(part, "steps", ())) for part in pipeline._segments.parts] == [2, 0, 1]
    assert all(program.traces for program in programs_of(pipeline))
    explanation = pixmill.explain(pipeline, pictures()[0])
    assert explanation.cuts == [("<lambda>", "it is not ours")]
    assert explanation.splitlines()[-1] == "cut at <lambda>: it is not ours"


def test_a_subclass_that_computes_an_argument_is_asked_every_time():
    class Alternating(T.RandomHorizontalFlip):
        calls = iter(range(100))
        p = property(lambda self: next(self.calls) % 2, lambda self, p: None)

    pipeline, image = T.Compose([Alternating(), T.ToImage()]), photo()
    assert len({pipeline(image).numpy().tobytes() for _ in range(20)}) <= 2
    assert next(Alternating.calls) >= 20


def test_a_policys_table_may_be_edited_at_any_time(monkeypatch):
    pipeline, image = T.TrivialAugmentWide(), photo()
    assert any((pipeline(image) != image).any() for _ in range(9))
    for name in list(pipeline._AUGMENTATION_SPACE)[:0:-1]:
        monkeypatch.delitem(pipeline._AUGMENTATION_SPACE, name)
    assert all((pipeline(image) == image).all() for _ in range(9))


def test_traces_grow_with_the_sum_of_the_branches():
    pipeline = T.Compose([T.RandAugment(6), *(T.RandomInvert() for _ in range(12)), T.RandomOrder([T.Pad(1)] * 6)])
    batch = np.stack([photo(12, 12)] * 500)
    T.PerSample(pipeline)(batch)
    (program,) = programs_of(pipeline)
    assert 14 < program.traces < 300


@pytest.mark.parametrize("steps", [[T.RandomVerticalFlip(1), T.GaussianBlur(3)] * 12, [T.RandAugment(150)]])
def test_a_very_long_chain_is_split_as_the_eager_one_is(steps):
    assert_programs_equal_eager_steps(T.Compose(steps), [photo(9, 9)], range(4))


def test_a_program_that_has_grown_too_large_starts_afresh(monkeypatch):
    monkeypatch.setattr(running, "_MOST_INSTRUCTIONS", 600)
    pipeline = T.Compose([T.TrivialAugmentWide(), T.ToImage()])
    assert_programs_equal_eager_steps(T.PerSample(pipeline), [pictures() * 3], range(3))
    assert all(len(program.code.words) <= 5 * 600 for program in programs_of(pipeline))


def test_the_kernels_draw_as_this_torch_does():
    assert draws.rules() is not None


@pytest.mark.parametrize("dtype", [torch.float64, torch.float16])
def test_draws_of_another_default_dtype_come_from_torch(dtype):
    pipeline = T.Compose([T.RandomResizedCrop(9), T.RandomHorizontalFlip(0.3), T.ColorJitter(0.4), T.RandomErasing()])
    assert_programs_equal_eager_steps(pipeline, pictures(), range(1))
    torch.set_default_dtype(dtype)
    try:
        assert_programs_equal_eager_steps(pipeline, pictures(), range(3))
    finally:
        torch.set_default_dtype(torch.float32)


def test_results_share_memory_only_where_eager_ones_do():
    image = as_tensor(photo())
    for steps, shares in [
        ([T.RandomCrop(9), T.RandomHorizontalFlip(0)], True),
        ([T.RandomHorizontalFlip(1)] * 2, False),
    ]:
        pipeline = T.Compose(steps)
        results = [pipeline(image) for _ in range(6)]
        assert {result.untyped_storage().data_ptr() == image.data_ptr() for result in results} == {shares}
        assert shares or len({result.data_ptr() for result in results}) == 6


def test_a_step_in_place_changes_the_input_on_every_call():
    pipeline = T.Compose([T.RandomHorizontalFlip(0), T.Normalize([1.0], [1.0], inplace=True)])
    image = torch.zeros(1, 2, 2)
    assert all(pipeline(image) is image for _ in range(6))
    assert image.unique().tolist() == [-6]
