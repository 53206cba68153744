import copy
import functools
import json
import pickle
import random

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import torch
from torchvision import tv_tensors

import pixmill
from pixmill import (
    ArgumentValidateRule,
    DataValidateRule,
    Operator,
    adjust_input,
    get_HWC_from_layout_dynamic,
    get_HWC_from_layout_pipeline,
    rules,
)
from pixmill import functional as F
from pixmill import transforms as T
from support import as_chw, assert_same, noise, seeded, to_array, to_pil

IMAGE = noise(3, 20, 30)
CONTAINERS = pytest.mark.parametrize("contained", [to_pil, to_array, torch.clone, tv_tensors.Image])


class PositiveRows(ArgumentValidateRule):
    @classmethod
    def verify(cls, *, rows, **_):
        if rows < 1:
            raise ValueError(f"rows must be at least 1, got {rows}")


@adjust_input
def top_rows(image, rows, device=None):
    PositiveRows.verify(rows=rows)
    height, _, _ = get_HWC_from_layout_dynamic(image)
    return F.slice(image, [0], [min(rows, height)], axes=[image.layout.index("H")], device=device)


class TopRows(Operator):
    arg_rules = (PositiveRows,)
    preprocess_data = get_HWC_from_layout_pipeline

    def __init__(self, rows, device=None):
        super().__init__(device=device, rows=rows)
        self.rows = rows

    def _kernel(self, data):
        _, width, _, image = data
        return F.slice(image, (0, 0), (width, self.rows), axis_names="WH", out_of_bounds_policy="pad", fill_values=0)


def operator(kernel, **attributes):
    return type("Custom", (Operator,), {"_kernel": staticmethod(kernel), **attributes})()


def annotated(image=IMAGE):
    size = F.get_size(image)
    return {
        "image": image,
        "mask": pixmill.Mask(noise(*size).numpy()),
        "masks": tv_tensors.Mask(noise(2, *size)),
        "boxes": tv_tensors.BoundingBoxes([[6.0, 5, 22, 14]], format="XYXY", canvas_size=size),
        "points": pixmill.KeyPoints(torch.tensor([[9.0, 7]]), canvas_size=size),
        "label": 3,
    }


def assert_same_annotations(actual, expected):
    for key in ("mask", "masks", "boxes", "points"):
        assert type(actual[key]) is type(expected[key])
        assert np.array_equal(actual[key].data, expected[key].data), key
        assert F.get_size(actual[key]) == F.get_size(expected[key])
    assert actual["label"] == 3


@CONTAINERS
def test_a_function_and_a_class_keep_the_container(contained):
    image = contained(IMAGE)
    for result, expected in (
        (top_rows(image, 5), IMAGE[:, :5]),
        (top_rows(image, 50, "cpu"), IMAGE),
        (TopRows(5, "cpu")(image), IMAGE[:, :5]),
        (T.Compose([TopRows(23)])(image), torch.nn.functional.pad(IMAGE, (0, 0, 0, 3))),
    ):
        assert type(result) is type(image)
        assert torch.equal(as_chw(result), expected)


def test_it_fuses_with_its_neighbours():
    steps = [T.Resize((16, 24)), TopRows(9), operator(TopRows(7)), T.ToImage(), T.ToDtype(torch.float32, scale=True)]
    explanation = pixmill.explain(T.Compose(steps), to_pil(IMAGE))
    assert (explanation.kernel_calls, explanation.foreign_steps) == (1, [])
    assert "Resize, TopRows, Custom, ToImage" in explanation


def test_a_function_in_a_compose_fuses_is_planned_and_keeps_its_draws():
    steps = [T.Resize((16, 24)), functools.partial(top_rows, rows=9), F.hflip, T.ToImage()]
    explanation, pipeline = pixmill.explain(T.Compose(steps), to_pil(IMAGE)), T.Compose(steps)
    assert (explanation.kernel_calls, explanation.foreign_steps) == (1, [])
    assert "Resize, top_rows, horizontal_flip, ToImage" in explanation
    spec, expected = pixmill.Spec(IMAGE.shape, torch.uint8, "CHW"), F.resize(IMAGE, [16, 24])[:, :9].flip(-1)
    assert pixmill.plan(pipeline, spec).live_steps == ()
    assert_same(pipeline(IMAGE.numpy(), layout="CHW"), expected)

    @adjust_input
    def shifted(image):
        return F.crop(image, int(torch.randint(9, ())), 0, 5, 5)

    pipeline = T.Compose([shifted, T.Pad(1)])
    result, params = pipeline.record(IMAGE)
    assert_same(pipeline.replay(params, IMAGE), result)
    assert_same(pipeline(IMAGE, generator=torch.Generator().manual_seed(5)), seeded(5, pipeline, IMAGE)[0])
    assert pixmill.plan(pipeline, spec).live_steps == ("shifted",)


def test_a_class_in_a_kernel_fuses_and_keeps_the_layout():
    step, array = operator(lambda x: F.hflip(T.Resize((8, 9))(x))), IMAGE.numpy()
    assert pixmill.explain(step, IMAGE).kernel_calls == 1
    assert np.array_equal(step(array, layout="CHW"), F.resize(IMAGE, [8, 9]).flip(-1))


def test_the_kernel_is_abstract():
    with pytest.raises(TypeError, match="_kernel"):
        type("Idle", (Operator,), {})()
    with pytest.raises(TypeError, match="must return an image"):
        operator(lambda image: None)(IMAGE)


@pytest.mark.parametrize("kernel", [lambda x: x.max(), lambda x: x[:2], lambda x: 255 - x, torch.as_tensor])
def test_an_image_that_is_taken_for_an_array_says_how_to_get_one(kernel):
    with pytest.raises((AttributeError, RuntimeError, TypeError), match=r"np\.asarray\(image\)"):
        operator(kernel)(IMAGE)


def test_rules_get_every_keyword_but_device():
    seen = []
    rule = type("Rule", (ArgumentValidateRule,), {"verify": classmethod(lambda cls, **given: seen.append(given))})
    kind = type("Custom", (Operator,), {"arg_rules": [rule, rule], "_kernel": lambda self, image: image})
    assert kind(device="cpu", a=1, cls_=2, layout="HWC").layout == "HWC"
    assert seen == [{"a": 1, "cls_": 2, "layout": "HWC"}] * 2
    with pytest.raises(ValueError, match="at least 1, got 0"):
        TopRows(0)
    with pytest.raises(ValueError, match=r"device.*'tpu'"):
        TopRows(1, "tpu")


def test_the_order_of_a_call_and_what_the_rules_see():
    events = []

    class Look(DataValidateRule):
        @classmethod
        def verify(cls, data):
            events.append((data.shape, data.dtype, np.asarray(data).tolist()))

    step = operator(
        lambda pair: events.append("kernel") or pair[1],
        input_rules=[Look],
        preprocess_data=lambda image: (events.append("preprocess"), image),
    )
    T.Compose([T.CenterCrop((2, 4)), T.ToDtype(torch.int16), step])(IMAGE)
    assert events == [((3, 2, 4), torch.int16, IMAGE[:, 9:11, 13:17].tolist()), "preprocess", "kernel"]


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine where the move fails")
def test_the_move_to_the_gpu_is_between_the_rules_and_the_kernel():
    step = operator(lambda image: pytest.fail("the kernel ran"), input_rules=[rules.FloatImage])
    step.device = "gpu"
    with pytest.raises(TypeError, match="float image"):
        step(IMAGE)
    with pytest.raises(RuntimeError, match="NVIDIA GPU"):
        step(IMAGE.float())


GEOMETRY = {
    "slice": lambda x: F.slice(x, (-2, 3), (25, 12), out_of_bounds_policy="pad"),
    "axis by number": lambda x: top_rows(x, 11),
    "same size": lambda x: F.crop(x, 2, 2, 20, 30),
    "several": lambda x: F.pad(F.hflip(F.resize(x, [14, 45], "bicubic")), 2),
    "warp": lambda x: F.rotate(x, 25, "bilinear", expand=True),
    "blocks": lambda x: F.space_to_depth(x, 2),
    "nested operator": TopRows(8),
    "class": T.Resize((10, 45)),
    "pipeline": T.Compose([T.Pad(2), TopRows(9), functools.partial(top_rows, rows=8), T.RandomHorizontalFlip(1)]),
}


@pytest.mark.parametrize("name", GEOMETRY)
def test_annotations_follow_the_geometry_among_changes_of_colour(name):
    move, sample = GEOMETRY[name], annotated(to_pil(IMAGE))
    step = operator(lambda x: F.invert(move(F.gaussian_blur(F.to_image(F.jpeg(F.rgb_to_grayscale(x), 90)), 3))))
    expected = {key: leaf if key in ("image", "label") else move(leaf) for key, leaf in sample.items()}
    result = step(sample)
    assert_same_annotations(result, expected)
    assert F.get_size(result["image"]) == F.get_size(result["boxes"])
    del sample["image"]
    assert_same_annotations(operator(move)(sample), expected)


def test_a_mask_is_padded_with_zeros():
    image, mask = operator(lambda x: F.pad(x, 1, (7, 8, 9)))(IMAGE, tv_tensors.Mask(torch.ones(20, 30)))
    assert (image[:, 0, 0].tolist(), mask[0, 0]) == ([7, 8, 9], 0)


def test_geometry_that_is_found_in_the_pixels_moves_annotations():
    def to_content(image):
        rows = np.flatnonzero(np.asarray(F.to_image(F.resize(image, [20, 3]))).any((0, 2)))
        return F.slice(image, [rows[0]], [len(rows)], axis_names="H")

    sample = annotated(F.pad(IMAGE[:, :12], [0, 3, 0, 5]))
    assert_same_annotations(operator(to_content)(sample), operator(lambda x: F.crop(x, 3, 0, 12, 30))(sample))
    with pytest.raises(ValueError, match="two images"):
        operator(to_content)(to_pil(IMAGE), to_pil(sample["image"]))
    with pytest.raises(TypeError, match="needs an image"):
        operator(to_content)(sample["mask"])


def test_a_change_of_colour_leaves_annotations_alone():
    sample = {**annotated(), "plain": np.zeros((20, 30)), "small": pixmill.Mask(np.zeros((2, 2)))}
    for step in (operator(F.invert), operator(lambda x: 255 - np.asarray(x), keeps_geometry=True)):
        result = step(sample)
        assert_same(result.pop("image"), 255 - IMAGE)
        assert all(result[key] is sample[key] for key in result)


@pytest.mark.parametrize(
    "step",
    [
        operator(lambda x: np.asarray(x)[..., ::-1]),
        operator(lambda x: F.invert(x.with_pixels(np.asarray(x)[..., ::-1]))),
        operator(adjust_input(lambda x: x.with_pixels(np.asarray(x)[..., ::-1]))),
        operator(lambda x: np.asarray(x)[..., :5], keeps_geometry=True),
        operator(lambda x: F.five_crop(x, 4)),
        operator(T.Compose([T.Pad(0), lambda x: x.flip(-1), TopRows(20)])),
        operator(lambda x: operator(lambda y: (y, y))(x.with_pixels(np.asarray(x)[..., ::-1]))[0]),
        operator(lambda x: F.slice(x, [1], [2], axes=[0], out_of_bounds_policy="pad")),
    ],
)
def test_annotations_are_never_left_behind(step):
    batch = noise(2, 3, 20, 30)
    step(batch, "label")
    for leaf in list(annotated().values())[1:-1]:
        with pytest.raises(ValueError, match=r"cannot move the sample's.*keeps_geometry"):
            step(batch, leaf)
    with pytest.raises(ValueError, match=r"pixmill\.Mask"):
        step(batch, np.zeros((20, 30)))


@CONTAINERS
def test_new_pixels_return_in_the_callers_type(contained):
    image = contained(IMAGE)
    for kernel, expected in (
        (lambda x: np.flip(np.asarray(x), x.layout.index("W")), IMAGE.flip(-1)),
        (lambda x: 255 - torch.from_numpy(np.asarray(x)), 255 - IMAGE),
        (lambda x: np.asarray(x).max(x.layout.index("C")), IMAGE.amax(0, keepdim=True)),
        (lambda x: PIL.ImageOps.flip(to_pil(IMAGE)), IMAGE.flip(-2)),
    ):
        result = T.Compose([operator(kernel), T.RandomHorizontalFlip(1)])(image)
        assert type(result) is type(image)
        assert torch.equal(as_chw(result), expected.flip(-1))


@CONTAINERS
def test_a_functions_array_returns_in_the_callers_type_if_it_is_an_image(contained):
    image, mirror = contained(IMAGE), adjust_input(lambda x: np.flip(np.asarray(x), x.layout.index("W")))
    for result, expected in ((mirror(image), IMAGE.flip(-1)), (T.Compose([mirror, F.hflip])(image), IMAGE)):
        assert type(result) is type(image)
        assert torch.equal(as_chw(result), expected)
    assert type(adjust_input(lambda x: np.asarray(x).max(x.layout.index("C")))(image)) is type(image)
    assert type(adjust_input(lambda x: np.bincount(np.asarray(x).ravel()))(image)) is np.ndarray
    assert adjust_input(lambda x: np.asarray(x) / 2)(to_pil(IMAGE)).shape == (20, 30, 3)


def test_new_pixels_that_do_not_fit():
    with pytest.raises(TypeError, match=r"no PIL mode.*ToImage"):
        operator(lambda x: np.asarray(x) / 2)(to_pil(IMAGE))
    with pytest.raises(ValueError, match=r"layout 'CHW'.*\(1800,\)"):
        operator(lambda x: np.asarray(x).ravel())(IMAGE)


def test_a_kernel_may_fill_one_buffer_again():
    buffer, batch = np.empty((3, 20, 30), np.uint8), noise(3, 3, 20, 30)
    assert_same(T.PerSample(operator(lambda x: np.subtract(255, x, out=buffer)))(batch), 255 - batch)


class Shift(Operator):
    def _kernel(self, image):
        left = random.randrange(4) + np.random.randint(4)  # noqa: NPY002
        return F.crop(image, int(torch.randint(9, ())), left, 11, 12)


def test_every_leaf_gets_the_same_draw():
    results = set()
    for _ in range(8):
        first, second, mask = Shift()(to_pil(IMAGE), tv_tensors.Image(IMAGE), tv_tensors.Mask(IMAGE))
        assert torch.equal(as_chw(first), second)
        assert np.array_equal(second, mask)
        results.add(first.tobytes())
    assert len(results) > 2


def test_draws_are_recorded_and_come_from_the_given_generator():
    pipeline = T.Compose([T.RandomVerticalFlip(), Shift(), T.RandomCrop(5)])
    for _ in range(4):
        result, params = pipeline.record(IMAGE)
        assert_same(pipeline.replay(json.loads(json.dumps(params)), IMAGE), result)
    step, state = operator(lambda x: F.crop(x, int(torch.randint(999, ())) % 9, 0, 3, 3)), torch.get_rng_state()
    result = step(IMAGE, generator=torch.Generator().manual_seed(5))
    assert torch.equal(torch.get_rng_state(), state)
    assert_same(result, seeded(5, step, IMAGE)[0])


def test_per_sample_equals_a_loop():
    step, batch = operator(lambda x: F.crop(x, int(torch.randint(9, ())), 0, 5, 5)), noise(6, 3, 20, 30)
    expected = seeded(1, lambda images: torch.stack(list(map(step, images))), batch)[0]
    assert_same(seeded(1, T.PerSample(step), batch)[0], expected)


def test_copies_and_files(tmp_path):
    step = TopRows(4)
    assert repr(step) == "TopRows(rows=4)"
    for other in (pickle.loads(pickle.dumps(step)), copy.deepcopy(step)):
        assert_same(other(IMAGE), IMAGE[:, :4])
    with pytest.raises(TypeError, match="cannot save TopRows"):
        pixmill.save(step, tmp_path / "step.json")


def test_blocks_scale_annotations():
    sample = annotated(noise(12, 20, 30))
    result = T.DepthToSpace(2, "CRD")(sample)
    assert_same(result["image"], torch.pixel_shuffle(sample["image"], 2))
    assert np.array_equal(result["mask"].data, np.kron(sample["mask"].data, np.ones((2, 2))))
    assert result["boxes"].tolist() == [[12, 10, 44, 28]]
    assert T.DepthToSpace(2)(sample["boxes"]).canvas_size == (40, 60)
    assert_same_annotations(T.SpaceToDepth(2, "CRD")(result), sample)
    with pytest.raises(pixmill.InvalidArgument, match=r"block_size.*got 0"):
        T.SpaceToDepth(0)


RULES = [
    (rules.Size, "size", (3, 4), 0, T.CenterCrop),
    (rules.Probability, "p", 0.5, 1.5, T.RandomHorizontalFlip),
    (rules.Padding, "padding", (1, 2), (1, 2, 3), T.Pad),
    (rules.PaddingMode, "padding_mode", "edge", "wrap", lambda mode: T.Pad(1, padding_mode=mode)),
    (rules.Fill, "fill", None, "red", lambda fill: T.Pad(1, fill)),
    (rules.Interpolation, "interpolation", "bicubic", "cubic", lambda name: T.Resize(4, name)),
    (rules.KernelSize, "kernel_size", 3, 4, T.GaussianBlur),
    (rules.Sigma, "sigma", 1.0, -1, lambda sigma: F.gaussian_blur(IMAGE, 3, sigma)),
    (rules.PositiveInteger, "height", 1, 0, lambda height: F.crop(IMAGE, 0, 0, height, 1)),
    (rules.NonNegativeInteger, "num_samples", 0, -1, T.UniformTemporalSubsample),
    (rules.Number, "angle", -3.5, float("nan"), lambda angle: F.rotate(IMAGE, angle)),
    (rules.NonNegativeNumber, "contrast_factor", 0, -1, lambda factor: F.adjust_contrast(IMAGE, factor)),
    (rules.Range, "scale", (1, 2), (2, 1), lambda scale: T.RandomResizedCrop(4, scale)),
    (rules.Flag, "expand", True, "yes", lambda expand: F.rotate(IMAGE, 1, expand=expand)),
]


@pytest.mark.parametrize(("rule", "keyword", "good", "bad", "built_in"), RULES, ids=[row[1] for row in RULES])
def test_a_shipped_rule_is_the_built_in_check(rule, keyword, good, bad, built_in):
    rule.verify(**{keyword: good})
    with pytest.raises((TypeError, ValueError)) as theirs:
        built_in(bad)
    with pytest.raises(theirs.type) as ours:
        rule.verify(**{keyword: bad})
    assert str(ours.value) == str(theirs.value)
    with pytest.raises(theirs.type, match=r"^mine "):
        rule.of("fine", "mine").verify(fine=good, mine=bad, other=bad)
    with pytest.raises(TypeError, match="checks the keyword 'mine'"):
        rule.of("mine").verify(other=good)


def test_shipped_rules_for_data():
    for rule, good, bad in (
        (rules.FloatImage, IMAGE.float(), IMAGE),
        (rules.GreyOrRGB, PIL.Image.new("RGBA", (2, 2)), noise(4, 2, 2)),
        (rules.Intensities, IMAGE, IMAGE.bool()),
    ):
        step = operator(F.hflip, input_rules=[rule])
        step(good)
        with pytest.raises(TypeError, match="got"):
            step(bad)


def test_a_plan_neither_freezes_a_draw_nor_skips_a_look_at_the_pixels():
    spec = pixmill.Spec(IMAGE.shape, torch.uint8, "CHW")
    shifted = pixmill.plan(Shift(), spec)
    assert len({shifted.submit(IMAGE).numpy().tobytes() for _ in range(8)}) > 2
    assert_same(pixmill.plan(operator(lambda x: np.asarray(x) // 2), spec).submit(IMAGE), IMAGE // 2)


def test_the_built_in_operators_take_layout_and_device():
    deep = noise(4, 5, 12)
    assert T.DepthToSpace(2, layout="HWC", device="cpu")(deep).shape == (8, 10, 3)
    assert T.SpaceToDepth(2, "CRD", layout="CHW")(deep[:, :4].numpy()).shape == (16, 2, 6)
