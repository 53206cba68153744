"""Graphs against onnx's reference and onnxruntime, their place in pipelines and plans, and models that are wrong."""

import itertools
import pickle
import random

import numpy as np
import onnx
import PIL.Image
import pytest
import torch
from onnx.reference import ReferenceEvaluator

import pixmill
from pixmill import transforms as T
from support import guarded, run_python
from support.onnx_models import model_of, node, runtime

F32 = np.float32


def values(*shape, dtype=F32):
    return np.asarray(np.random.default_rng(sum(shape)).random(shape) * 100, dtype)


def assert_equal(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def run(op_type, *inputs, opset=19, **attributes):
    names = [f"x{i}" for i in range(len(inputs))]
    model = model_of([node(op_type, ",".join(names), **attributes)], dict(zip(names, inputs, strict=True)), opset=opset)
    return pixmill.from_onnx(model)(*inputs)


class RandomGraph:
    """Each method picks an operation that suits the latest value, and gives NumPy's result for it."""

    def __init__(self, seed):
        self.random, self.nodes, self.constants = random.Random(seed), [], {}
        shape = [self.random.choice([1, 1, 2, 3, 4, 5, 9, 35]) for _ in range(self.random.randint(0, 4))]
        self.values = {"x": values(*shape, dtype=self.random.choice([F32, F32, np.uint8])).reshape(shape)}
        self.name = "x"
        for _ in range(self.random.randint(1, 7)):
            x = self.values[self.name]
            choices = [self.unsqueeze, self.arithmetic, self.cast, self.clip]
            if x.ndim and 0 < x.size < 20_000:
                choices += self.transpose, self.slice, self.pad, self.concat, self.squeeze, self.gather, self.split
            result = np.asarray(self.random.choice(choices)(x))
            self.values[self.name] = result

    def add(self, op_type, *inputs, more_outputs=(), **attributes):
        names = [each if isinstance(each, str) else f"c{len(self.constants) + i}" for i, each in enumerate(inputs)]
        self.constants |= {
            f"c{len(self.constants) + i}": 0 if isinstance(each, str) else each for i, each in enumerate(inputs)
        }
        self.name = f"v{len(self.nodes)}"
        self.nodes.append(node(op_type, ",".join(names), ",".join([self.name, *more_outputs]), **attributes))

    def unsqueeze(self, x):
        axis = self.random.randint(-x.ndim - 1, x.ndim)
        self.add("Unsqueeze", self.name, [axis])
        return np.expand_dims(x, axis)

    def squeeze(self, x):
        self.add("Squeeze", self.name)
        return x.squeeze()

    def transpose(self, x):
        order = self.random.sample(range(x.ndim), x.ndim)
        self.add("Transpose", self.name, perm=order)
        return x.transpose(order)

    def slice(self, x):
        axis, step = self.random.randrange(x.ndim), self.random.choice([1, 1, -1, -1, 2, -3, 2**62])
        start, end = self.random.choice([0, 1]), self.random.choice([-1, 99, 2**63 - 1])
        start, end = (start, end) if step > 0 else (end, self.random.choice([0, -99, -(2**63)]))
        self.add("Slice", self.name, [start], [end], [axis], [step])
        return x[(slice(None),) * axis + (slice(start, end, step),)]

    def pad(self, x):
        mode = self.random.choice(["constant", "edge", "reflect", "wrap"])
        pads = [self.random.choice([0, 0, 0, 1, 4]) for _ in range(2 * x.ndim)]
        self.add("Pad", self.name, pads, x.dtype.type(7), mode=mode)
        fill = {"constant_values": 7} if mode == "constant" else {}
        return np.pad(x, np.reshape(pads, (2, -1)).T, mode, **fill)

    def concat(self, x):
        axis = self.random.randrange(x.ndim)
        other = values(*x.shape[:axis], 2, *x.shape[axis + 1 :], dtype=x.dtype)
        self.add("Concat", self.name, other, self.name, axis=axis)
        return np.concatenate([x, other, x], axis)

    def split(self, x):
        axis = self.random.randrange(x.ndim)
        self.add("Split", self.name, more_outputs=[f"rest{len(self.nodes)}"], axis=axis, num_outputs=2)
        return np.array_split(x, 2, axis)[0]

    def gather(self, x):
        axis = self.random.randrange(x.ndim)
        shape = self.random.choice([(), (3,), (11,), (2, 2)])
        indices = np.random.default_rng(axis).integers(-x.shape[axis], x.shape[axis], shape)
        self.add("Gather", self.name, indices, axis=axis)
        return x.take(indices, axis)

    def cast(self, x):
        self.add("Cast", self.name, to=onnx.TensorProto.FLOAT)
        return x.astype(F32)

    def clip(self, x):
        self.add("Clip", self.name, x.dtype.type(20), x.dtype.type(70))
        return x.clip(20, 70)

    def arithmetic(self, x):
        shape = [self.random.choice([1, 1, length if length != 1 else 3]) for length in x.shape][
            self.random.randint(0, 2) :
        ]
        other = np.asarray(values(*shape, dtype=x.dtype) + 1).reshape(shape)
        divide = (
            np.divide if x.dtype == F32 else lambda a, b: np.where(b == 0, 0, a // np.maximum(b, 1)).astype(b.dtype)
        )
        name, function = self.random.choice(
            [("Add", np.add), ("Sub", np.subtract), ("Mul", np.multiply), ("Div", divide)]
        )
        operands = self.random.choice(
            [[(self.name, x), (other, other)]] * 3 + [[(other, other), (self.name, x)], [(self.name, x)] * 2]
        )
        self.add(name, operands[0][0], operands[1][0])
        with np.errstate(all="ignore"):
            return function(operands[0][1], operands[1][1])


def test_random_graphs_equal_numpy():
    for seed in range(300):
        graph = RandomGraph(seed)
        x, names = graph.values["x"], [graph.name, graph.nodes[0].output[0]][: 1 + (seed % 3 == 0)]
        pipeline = pixmill.from_onnx(model_of(graph.nodes, {"x": x}, names, **graph.constants))
        reversed_in_memory = np.flip(np.flip(x).copy()) if x.ndim else x
        given = [guarded(x, "end") if x.ndim > 1 else x, torch.from_numpy(x), reversed_in_memory, x.T.copy().T][
            seed % 4
        ]
        results = pipeline(given)
        for result, name in zip(results if len(names) > 1 else [results], names, strict=True):
            assert isinstance(result, torch.Tensor) == (seed % 4 == 1)
            np.testing.assert_array_equal(np.asarray(result), graph.values[name], f"seed {seed}", strict=True)
            assert not np.shares_memory(np.asarray(result), x)


TRANSFORMATIONS = (
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
    "tf_crop_and_resize",
)


def test_every_kind_of_resize_on_any_axes_equals_the_reference():
    pick = random.Random(0)
    modes = [
        {"mode": "nearest", "nearest_mode": name}
        for name in ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    ]
    for mode, antialias, outside, a in itertools.product(["linear", "cubic"], [0, 1], [0, 1], [-0.5, -0.75]):
        modes.append({"mode": mode, "antialias": antialias, "exclude_outside": outside, "cubic_coeff_a": a})
    for attributes, transformation, by_sizes in itertools.product(modes, TRANSFORMATIONS, [True, True, False]):
        x = values(*pick.choice([(13,), (7, 10), (9, 12, 3), (2, 3, 8, 5), (2, 4, 3, 5, 6)]))
        axes = sorted(pick.sample(range(x.ndim), pick.randint(1, min(x.ndim, 3))))
        sizes = [pick.choice([1, 2, 4, 16, 2 * x.shape[axis]]) for axis in axes]
        scales = np.array([pick.choice([0.5, 0.625, 1, 1.75, 2]) for _ in axes], F32)
        roi = np.array([-0.125] * len(axes) + [0.75] * len(axes), F32)
        inputs = "x,roi,,sizes" if by_sizes else "x,roi,scales"
        step = node(
            "Resize",
            inputs,
            axes=axes,
            coordinate_transformation_mode=transformation,
            extrapolation_value=9.0,
            **attributes,
        )
        model = model_of([step], {"x": x}, roi=roi, **{"sizes": sizes} if by_sizes else {"scales": scales})
        if transformation != "tf_crop_and_resize":
            model.graph.node[0].input[1] = ""
        (expected,) = ReferenceEvaluator(model).run(None, {"x": x})
        np.testing.assert_allclose(
            pixmill.from_onnx(model)(x), expected, 0, 2e-4, err_msg=f"{x.shape} {step}", strict=True
        )


@pytest.mark.parametrize("transformation", ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"])
@pytest.mark.parametrize("rounding", ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"])
def test_a_nearest_resize_breaks_ties_as_onnxruntime_does(transformation, rounding):
    ramp = np.arange(100, dtype=F32)
    for inputs, amounts in (("x,,n", np.arange(1, 30, dtype=F32) / 10), ("x,,,n", np.arange(10, 300, 10))):
        step = node("Resize", inputs, coordinate_transformation_mode=transformation, nearest_mode=rounding)
        model = model_of([step], {"x": ramp, "n": amounts[:1]})
        ours, theirs = pixmill.from_onnx(model), runtime(model)
        for amount in amounts[:, None]:
            assert_equal(ours(ramp, amount), theirs(ramp, amount)[0])


def test_a_resize_of_levels_rounds_and_saturates():
    x = np.array([0, 0, 255, 255], np.uint8)
    model = model_of([node("Resize", "x,,,sizes", mode="cubic")], {"x": x}, sizes=[9])
    assert_equal(pixmill.from_onnx(model)(x), ReferenceEvaluator(model).run(None, {"x": x})[0])


IMAGE = values(1, 4, 6, 10)
SCALES = np.array([1, 1, 0.6, 1.7], F32)
OLDER_FORMS = {
    "Resize 10, nearest": (node("Resize", "x,scales"), 10),
    "Resize 10, linear": (node("Resize", "x,scales", mode="linear"), 10),
    "Resize 11": (node("Resize", "x,none,scales", coordinate_transformation_mode="tf_half_pixel_for_nn"), 11),
    "Resize 11, sizes": (node("Resize", "x,none,none,sizes", mode="linear"), 11),
    "Pad 2": (node("Pad", pads=[0, 0, 1, -2, 0, 1, 3, 2], value=1.5), 7),
    "Slice 1": (node("Slice", starts=[1, -3], ends=[100, -1], axes=[1, 3]), 9),
    "Clip 6": (node("Clip", min=20.0, max=50.5), 10),
    "Squeeze 1": (node("Squeeze", axes=[0]), 10),
    "Unsqueeze 11": (node("Unsqueeze", axes=[-1, 1]), 11),
    "Split 2": (node("Split", "x", "rest,y", split=[1, 3], axis=1), 10),
    "Split 11, equal": (node("Split", "x", "rest,y", axis=-1), 11),
    "DepthToSpace 1": (node("DepthToSpace", blocksize=2), 9),
}


@pytest.mark.parametrize("name", OLDER_FORMS)
def test_older_opsets_equal_onnxruntime(name):
    step, opset = OLDER_FORMS[name]
    model = model_of([step], {"x": IMAGE}, opset=opset, scales=SCALES, none=np.zeros(0, F32), sizes=[1, 4, 9, 4])
    np.testing.assert_allclose(pixmill.from_onnx(model)(IMAGE), runtime(model)(IMAGE)[0], 0, 1e-4, strict=True)


def test_the_first_opsets_which_onnxruntime_no_longer_runs():
    x, y = values(2, 3, 4), values(3)
    assert_equal(run("Add", x, y, opset=6, broadcast=1, axis=1), x + y[:, None])
    assert_equal(run("Abs", -x, opset=1, consumed_inputs=[0]), x)
    assert_equal(run("Cast", x, opset=1, to="DOUBLE"), x.astype(np.float64))
    assert_equal(run("Concat", x, x, opset=1), np.concatenate([x, x], 1))
    assert_equal(run("Pad", y, opset=1, paddings=[1, 2]), np.pad(y, (1, 2)))


def test_integer_division_truncates_and_never_traps():
    for dtype in np.int32, np.int8:
        low = np.iinfo(dtype).min
        a, b = np.array([[-7, 7, -7, 7, low, low, low, 5], [2, -2, -2, 2, -1, 1, 3, 0]], dtype)
        assert_equal(run("Div", a, b), np.array([-3, -3, 3, 3, low, low, -(-int(low) // 3), 0], dtype))
    a, b = np.array([[-(2**63), 2**63 - 1, -(2**62) - 1, 1], [-1, 3, 2, 0]])
    assert run("Div", a, b).tolist() == [-(2**63), (2**63 - 1) // 3, -(2**61), 0]
    a, b = np.array([[2**64 - 1, 2**64 - 1, 2**64 - 2], [2**64 - 1, 2, 2**64 - 1]], np.uint64)
    assert run("Div", a, b).tolist() == [1, 2**63 - 1, 0]


def test_special_floats_and_half_floats():
    x = np.array([np.nan, -np.inf, -0.0, 3], F32)
    assert_equal(run("Clip", x, np.array(-1, F32), np.array(2, F32)), x.clip(-1, 2))
    assert run("Abs", x).tobytes() == abs(x).tobytes()
    half = values(40, dtype=np.float16)
    assert_equal(run("Div", half, half[::-1]), half / half[::-1])


def preprocessing():
    image = values(30, 40, 3, dtype=np.uint8)
    nodes = [
        node("Cast", "x", "a", to=onnx.TensorProto.FLOAT),
        node("Resize", "a,,,sizes", "b", mode="linear", axes=[0, 1]),
        node("CenterCropPad", "b,crop", "c", axes=[0, 1]),
        node("Sub", "c,mean", "d"),
        node("Div", "d,std", "e"),
        node("Transpose", "e", "f", perm=[2, 0, 1]),
        node("Unsqueeze", "f,front", "y"),
    ]
    constants = {"sizes": [24, 32], "crop": [20, 20], "mean": values(3), "std": values(3)[::-1] + 1, "front": [0]}
    return model_of(nodes, {"x": image}, **constants), image


def test_a_preprocessing_graph_is_one_kernel_for_every_container(tmp_path):
    model, image = preprocessing()
    onnx.save(model, tmp_path / "model.onnx")
    pipeline = pixmill.from_onnx(tmp_path / "model.onnx")
    expected = pipeline(image)
    np.testing.assert_allclose(expected, runtime(model)(image)[0], 0, 1e-4, strict=True)
    explanation = pixmill.explain(pipeline, image)
    assert (explanation.kernel_calls, explanation.foreign_steps) == (1, [])
    assert "Cast, Resize, CenterCropPad, Sub, Div, Transpose, Unsqueeze" in explanation
    assert torch.equal(pipeline(torch.from_numpy(image)), torch.from_numpy(expected))
    assert_equal(pipeline(PIL.Image.fromarray(image)), expected)
    assert_equal(pickle.loads(pickle.dumps(pipeline))(image), expected)
    assert_equal(pixmill.from_onnx(model.SerializeToString())(image), expected)
    result, record = pipeline.record(image)
    assert_equal(pipeline.replay(record, image), result)
    with pytest.raises(TypeError, match="cannot save"):
        pixmill.save(pipeline, tmp_path / "saved.json")


def test_a_graph_fuses_with_the_steps_around_it():
    x = torch.from_numpy(values(3, 8, 9))
    graph = pixmill.from_onnx(model_of([node("Mul", "x,two")], {"x": x.numpy()}, two=F32(2)))
    pipeline = T.Compose([T.RandomHorizontalFlip(1), graph, T.Pad(1)])
    assert torch.equal(pipeline(x), torch.nn.functional.pad(2 * x.flip(-1), [1] * 4))
    assert pixmill.explain(pipeline, x).kernel_calls == 1


def test_a_plan_replays_a_graph():
    model, image = preprocessing()
    pipeline = pixmill.from_onnx(model)
    plan = pixmill.plan(pipeline, pixmill.Spec(image.shape, np.uint8, "HWC"))
    assert (plan.output_spec, plan.live_steps) == (pixmill.Spec((1, 3, 20, 20), F32, "NCHW"), ())
    out = np.zeros((1, 3, 20, 20), F32)
    for given in image, 255 - image:
        assert_equal(plan.submit(given, out=out), pipeline(given))
        assert_equal(plan.submit(torch.from_numpy(given)).numpy(), pipeline(given))


def test_a_plan_of_several_inputs_and_outputs():
    a, b = values(4, 6), values(6)
    nodes = [node("Sub", "b,a", "c"), node("Split", "c", "d,e", num_outputs=2), node("Concat", "e,a,d", "f", axis=0)]
    pipeline = pixmill.from_onnx(model_of(nodes, {"a": a, "b": b}, ["f", "d", "b"]))
    plan = pixmill.plan(pipeline, [pixmill.Spec(a.shape, F32, None), pixmill.Spec(b.shape, F32, None)])
    assert plan.live_steps == ()
    for inputs in (a, b), (a * 2, b + 1):
        for result, expected in zip(plan.submit(inputs), pipeline(*inputs), strict=True):
            assert_equal(result, expected)


def test_sizes_at_run_time_can_be_called_but_not_planned():
    x, pads = values(3, 4), np.array([1, 0, 0, 2])
    pipeline = pixmill.from_onnx(model_of([node("Pad", "x,pads")], {"x": x, "pads": pads}))
    assert_equal(pipeline(x, pads), np.pad(x, [(1, 0), (0, 2)]))
    assert_equal(pipeline(x, [0, 0, -1, 0]), x[:2])
    with pytest.raises(pixmill.InvalidArgument, match=r"not planned.*Pad.*pads at run time"):
        pixmill.plan(pipeline, [pixmill.Spec(x.shape, F32, "HW"), pixmill.Spec([4], np.int64, None)])


def test_a_graph_runs_on_the_simulated_gpu(tmp_path):
    x = values(1, 4, 3, 5)
    nodes = [
        node("Resize", "x,,,sizes", "a", mode="cubic", coordinate_transformation_mode="align_corners"),
        node("Div", "gains,a", "b"),
        node("Pad", "b,pads", "c", mode="wrap"),
        node("Concat", "c,c", "d", axis=1),
        node("DepthToSpace", "d", "e", blocksize=2),
        node("Transpose", "e", perm=[0, 2, 3, 1]),
    ]
    constants = {"sizes": [1, 4, 2, 4], "gains": values(4, 1, 1), "pads": [0, 0, 1, 0, 0, 0, 0, 1]}
    onnx.save(model_of(nodes, {"x": x}, **constants), tmp_path / "model.onnx")
    code = """
import sys, torch, pixmill
x, on_gpu = torch.rand(1, 4, 3, 5) + 1, pixmill.from_onnx(sys.argv[1], device="cuda")
print(torch.allclose(on_gpu(x), pixmill.from_onnx(sys.argv[1])(x)), "(cuda:0)" in pixmill.explain(on_gpu, x))
"""
    assert run_python(code, str(tmp_path / "model.onnx"), NUMBA_ENABLE_CUDASIM=1) == "True True\n"


def test_a_long_graph():
    nodes = [node("Add", f"v{i},{'one' if i % 2 else 'v0'}", f"v{i + 1}") for i in range(1500)]
    x = np.ones(3, F32)
    assert_equal(pixmill.from_onnx(model_of(nodes, {"v0": x}, ["v1500"], one=F32(1)))(x), x * 1501)


def test_all_that_is_unsupported_is_named_at_load():
    nodes = [
        node("Relu", "x", "a", name="first"),
        node("Resize", "a,,,sizes", "b", mode="area", sharpness=2),
        node("Cast", "b", "c", to=onnx.TensorProto.STRING),
        node("Abs", "c", "d", domain="com.example"),
        node("Softmax", "d"),
    ]
    with pytest.raises(pixmill.InvalidArgument) as caught:
        pixmill.from_onnx(model_of(nodes, {"x": IMAGE}, sizes=[1, 1, 1, 1]))
    for words in "Relu (node 'first')", "mode='area'", "'sharpness'", "Cast: to=", "com.example::1::Abs", "Softmax":
        assert words in str(caught.value)


WRONG = {
    "is not an input": [node("Abs", "z", "y"), node("Abs", "y", "z")],
    "defined twice": [node("Abs"), node("Abs")],
    "missing a required argument": [node("Add")],
    "too many": [node("Abs", "x,x")],
    "has 2 outputs": [node("Abs", "x", "y,z")],
    "must hold integers": [node("Transpose", perm=[0.5])],
    "must not repeat": [node("Transpose", perm=[0, 0, 1, 2])],
    "axes must be from": [node("Concat", axis=4)],
    "must have length 1": [node("Squeeze", axes=[1])],
    "do not broadcast": [node("Add", "x,three")],
    "one dtype": [node("Add", "x,zero")],
    "steps must not be 0": [node("Slice", "x,zero,zero,zero,zero")],
    "cannot be split": [node("Split", "x", "y,z", split=[5, -1], axis=1)],
    "must agree": [node("Concat", "x,three", axis=0)],
    "cut off more": [node("Pad", pads=[0, -9, 0, 0, 0, 0, 0, 0])],
    "too large": [node("Pad", pads=[2**29] * 8)],
    "it may have": [node("Pad", pads=[2**62] * 8)],
    "exactly one of scales and sizes": [node("Resize")],
    "scales must be finite": [node("Resize", "x,,nan", axes=[0])],
    "roi must have": [node("Resize", "x,,three", axes=[0, 1, 2], coordinate_transformation_mode="tf_crop_and_resize")],
    "multiple of 9": [node("DepthToSpace", blocksize=3)],
    "indices must be": [node("Gather", "x,three")],
}


@pytest.mark.parametrize("words", WRONG)
def test_a_wrong_model_gets_a_clear_error(words):
    model = model_of(WRONG[words], {"x": IMAGE}, three=np.ones(3, F32), zero=[0], nan=np.array([np.nan], F32))
    with pytest.raises((pixmill.InvalidArgument, TypeError, MemoryError), match=words):
        pixmill.from_onnx(model)(IMAGE)


def test_a_damaged_file_is_an_error_or_still_a_model():
    (model, image), pick, refused = preprocessing(), random.Random(0), 0
    for _ in range(400):
        data = bytearray(model.SerializeToString())
        data[pick.randrange(len(data))] = pick.choice([0, 1, 7, 127, 128, 255])
        try:
            pixmill.from_onnx(bytes(data))(image[:0] if data[-1] == 0 else image)
        except (pixmill.InvalidArgument, TypeError, MemoryError):
            refused += 1
    assert 200 < refused < 400


def test_a_model_in_memory_reads_no_files():
    model = model_of([node("Add", "x,c")], {"x": IMAGE}, c=F32(1))
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "weights.bin")
    with pytest.raises(pixmill.InvalidArgument, match="another file"):
        pixmill.from_onnx(model)


def test_wrong_inputs_are_named():
    pipeline = pixmill.from_onnx(model_of([node("Abs")], {"x": IMAGE}))
    with pytest.raises(pixmill.InvalidArgument, match=r"'x': expected float32 of shape \(1, 4, 6, 10\), got float64"):
        pipeline(IMAGE.astype(np.float64))
    with pytest.raises(pixmill.InvalidArgument, match=r"got float32 of shape \(4, 6, 10\)"):
        pipeline(IMAGE[0])
    with pytest.raises(TypeError, match="takes the 1 inputs"):
        pipeline(IMAGE, IMAGE)
    with pytest.raises(TypeError, match="must be a NumPy array or a tensor"):
        pipeline("image")
    with pytest.raises(ValueError, match="an ONNX graph has no derivative"):
        pipeline(torch.from_numpy(IMAGE).requires_grad_())
    with pytest.raises(TypeError, match="model_or_path"):
        pixmill.from_onnx(None)
