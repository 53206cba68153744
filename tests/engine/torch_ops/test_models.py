"""Transforms inside a model: gradients, torch.func, traces, torch.compile, and tensors without values."""

import warnings
from functools import partial

import numpy as np
import pytest
import torch
import torchvision
from torch._subclasses import FakeTensorMode
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torchvision import tv_tensors
from torchvision.transforms import v2

import pixmill
from pixmill import albumentations as A
from pixmill import functional as F
from pixmill import transforms as T
from pixmill import v1
from pixmill.core.errors import NoTorchForm
from pixmill.testing.content import noise
from support.reference import seeded
from support.torch_ops import CALLS, Operations

MEAN, STD = [0.4, 0.5, 0.6], [0.2, 0.3, 0.4]


def images(*shape, seed=0):
    return noise(*(shape or (2, 3, 20, 26)), dtype=torch.float32, seed=seed)


def eval_steps(T, size=12):
    return T.Compose([T.Resize(size), T.CenterCrop(8), T.Normalize(MEAN, STD)])


class Model(torch.nn.Module):
    def __init__(self, steps):
        super().__init__()
        torch.manual_seed(0)
        self.steps, self.head = steps, torch.nn.Linear(3 * 8 * 8, 4)
        self.tied = self.head  # torch.export then wraps every module in a subclass

    def forward(self, x):
        return self.head(self.steps(x).flatten(1))


def compiled(function, **options):
    torch.compiler.reset()
    return torch.compile(function, **{"backend": "aot_eager", "fullgraph": True} | options)


def with_gradient(function, x):
    x = x.clone().requires_grad_()
    result = function(x)
    return result, torch.autograd.grad(result.square().sum(), x)[0]


def close(actual, expected):
    assert_close(actual, expected, atol=2e-4, rtol=1e-4)


@pytest.mark.parametrize("library", [T, v1])
def test_a_pgd_attack_reaches_torchvisions_loss(library):
    def attacked(model):
        clean, labels = images(), torch.tensor([1, 3])
        x = clean
        for _ in range(6):  # enough calls for a program to be made
            loss = torch.nn.functional.cross_entropy(model(x := x.detach().requires_grad_()), labels)
            x = (x + 0.01 * torch.autograd.grad(loss, x)[0].sign()).clamp(clean - 0.03, clean + 0.03)
        return loss

    ours = Model(eval_steps(library))
    close(attacked(ours), attacked(Model(eval_steps(v2))))
    assert attacked(ours) > 1.2 * torch.nn.functional.cross_entropy(ours(images()), torch.tensor([1, 3]))


def test_a_tensor_under_no_grad_keeps_the_kernels():
    with torch.no_grad(), Operations() as operations:
        result = eval_steps(T)(images().requires_grad_())
    assert torch.equal(result, eval_steps(T)(images()))
    assert "interpolate" not in operations.names


def test_a_program_is_not_used_for_a_tensor_with_a_tangent():
    steps, x, tangent = eval_steps(T), images(), images(seed=1)
    for _ in range(4):
        steps(x)
    with forward_ad.dual_level():
        actual = forward_ad.unpack_dual(steps(forward_ad.make_dual(x, tangent))).tangent
        listed = T.PerSample(steps)([x[0], forward_ad.make_dual(x[1], tangent[1])])
        close(forward_ad.unpack_dual(listed).tangent[1], actual[1])
    close(actual, steps(x + tangent) - steps(x))


def test_torch_func():
    steps, x = (
        T.Compose([T.RandomAffine(20, interpolation="bilinear"), T.ColorJitter(0.2, 0.2), eval_steps(T)]),
        images(),
    )
    result, gradient = seeded(0, with_gradient, steps, x)[0]
    close(seeded(0, torch.func.grad(lambda x: steps(x).square().sum()), x)[0], gradient)
    close(seeded(0, torch.func.vmap(steps, randomness="same"), x)[0], result)
    close(torch.func.functionalize(eval_steps(T))(x), eval_steps(T)(x))
    close(torch.func.grad(lambda x: T.Normalize(torch.tensor(MEAN), [2])(x).sum())(x), torch.full_like(x, 0.5))
    small = images(3, 8, 9)
    close(torch.func.jacfwd(eval_steps(T, 9))(small), torch.func.jacrev(eval_steps(T, 9))(small))
    with pytest.raises(NoTorchForm, match="RandomAffine draws once"):
        torch.func.vmap(steps, randomness="different")(x)


def jit_trace(function, x):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return torch.jit.trace(function, x, check_trace=False)


TRACERS = {
    "make_fx": lambda model, x: make_fx(model)(x),
    "make_fx before dispatch": lambda model, x: make_fx(model, pre_dispatch=True)(x),
    "export": lambda model, x: torch.export.export(model, (x,), strict=False).module(),
    "strict export": lambda model, x: torch.export.export(model, (x,), strict=True).module(),
    "jit.trace": jit_trace,
    "fx": lambda model, x: torch.fx.symbolic_trace(model),
    "compile": lambda model, x: compiled(model),
}


@pytest.mark.parametrize(
    "tracer", [pytest.param(name, marks=pytest.mark.long if "strict" in name else ()) for name in TRACERS]
)
def test_a_traced_model_works_on_other_images(tracer):
    model = Model(eval_steps(T))
    for _ in range(4):
        model(images())
    traced = TRACERS[tracer](model, images())
    close(with_gradient(traced, images(seed=1)), with_gradient(Model(eval_steps(v2)), images(seed=1)))


@pytest.mark.parametrize("tracer", ["make_fx", "export", "jit.trace", "compile"])
def test_a_draw_is_never_baked_into_a_trace(tracer):
    with pytest.raises(Exception, match="RandomCrop is random"):
        TRACERS[tracer](Model(T.Compose([T.Resize(12), T.RandomCrop(8)])), images())(images())


def test_jit_trace_says_that_it_holds_sizes():
    with pytest.warns(torch.jit.TracerWarning, match="holds the sizes"):
        traced = torch.jit.trace(eval_steps(T), images())
    close(traced(images(5, 3, 20, 26)), eval_steps(T)(images(5, 3, 20, 26)))


@pytest.mark.parametrize(
    "root", [T.RandomCrop(8), v1.RandomCrop(8), Model(T.RandomCrop(8)), lambda x: F.gaussian_noise(x)]
)
def test_fx_draws_on_each_call(root):
    traced = torch.fx.symbolic_trace(root)
    for seed in range(2):
        assert_close(seeded(seed, traced, images()), seeded(seed, root, images()))


def test_script_names_export():
    with pytest.raises(RuntimeError, match=r"torch\.export"):
        torch.jit.script(Model(T.Resize(8)))


def test_export_leaves_the_batch_and_the_size_free():
    free = {0: torch.export.Dim("batch"), 2: torch.export.Dim("height"), 3: torch.export.Dim("width")}
    model = Model(eval_steps(T, (12, 14)))
    exported = torch.export.export(model, (images(),), dynamic_shapes=(free,), strict=False).module()
    close(exported(images(5, 3, 33, 17)), model(images(5, 3, 33, 17)))


@pytest.mark.long
def test_one_compiled_graph_serves_many_sizes():
    graphs, model = [], Model(eval_steps(T))
    run = compiled(model, dynamic=True, backend=lambda graph, _: graphs.append(graph) or graph)
    batches = images(2, 3, 20, 26), images(5, 3, 31, 47)
    close([with_gradient(run, x) for x in batches], [with_gradient(model, x) for x in batches])
    assert len(graphs) == 1


@pytest.mark.long
def test_noise_is_drawn_within_the_graph():
    noisy = T.GaussianNoise()
    close(seeded(0, compiled(noisy, dynamic=True), images()), seeded(0, noisy, images()))


def test_compile_notices_a_changed_step():
    steps = eval_steps(T)
    run = compiled(steps, backend="eager")
    run(images())
    steps.transforms[0].size[0], steps.transforms[2].mean[1] = 10, 0.1
    close(run(images()), steps(images()))


class AddWidth(T.Transform):
    def make_params(self, flat_inputs):
        return {"width": T.query_size(flat_inputs)[1]}

    def transform(self, inpt, params):
        return F.hflip(inpt) + params["width"]


@pytest.mark.long
def test_compile_takes_functions_and_the_users_own_steps_in_one_graph():
    mean, steps = torch.tensor(MEAN), T.Compose([T.ToImage(), T.Lambda(torch.sin), AddWidth(), abs, v1.Resize(9)])

    def model(x):
        height, width = F.get_size(x)
        x = F.resize(steps(x), [height // 2, width // 2], T.InterpolationMode.BICUBIC)
        return torch.stack(F.five_crop(F.normalize(x, mean, STD), 4))

    close(with_gradient(compiled(model), images()), with_gradient(model, images()))


def test_compile_takes_a_sample_in_one_graph():
    def run(steps):
        return with_gradient(lambda x: steps({"image": x, "labels": [3, torch.ones(2), "cat"]})["image"], images())

    close(run(compiled(eval_steps(T), backend="eager")), run(eval_steps(v2)))
    assert compiled(eval_steps(T), backend="eager")(images(), 3)[1] == 3


@pytest.mark.long
def test_compile_takes_a_named_input_and_a_plain_mask():
    def model(F, x):
        return F.resize(inpt=x, size=[7, 9]), F.resize_mask(x, [7, 9])

    close(compiled(lambda x: model(F, x))(images()), model(v2.functional, images()))


@pytest.mark.long
@pytest.mark.parametrize("last", [T.Lambda(torch.neg), T.Normalize(MEAN, STD)])
def test_a_compiled_step_after_crops_changes_them_all(last):
    steps = T.Compose([torch.sin, T.FiveCrop(4), last, torch.stack])
    close(compiled(steps, fullgraph=False)(images()), steps(images()))


def test_a_compiled_step_refuses_crops_that_have_lost_their_class():
    steps = torch.nn.Sequential(T.FiveCrop(4), T.Normalize(MEAN, STD))
    with pytest.raises(TypeError, match="put both steps in one Compose"):
        compiled(steps, fullgraph=False, backend="eager")(images())


def test_random_steps_under_compile_draw_as_torchvisions():
    def steps(T):
        return T.Compose([T.RandomResizedCrop(8), T.RandomHorizontalFlip(), T.ColorJitter(0.3, 0.3)])

    ours, theirs = compiled(steps(T), fullgraph=False, backend="eager"), steps(v2)
    for seed in range(4):
        close(seeded(seed, with_gradient, ours, images()), seeded(seed, with_gradient, theirs, images()))


@pytest.mark.long
def test_what_cannot_be_in_a_graph_runs_beside_it():
    x = noise(3, 20, 26)
    sample = tv_tensors.Image(x), tv_tensors.Mask(x[0])
    flip = pixmill.plan(F.hflip, pixmill.Spec(x.shape, x.dtype, "CHW"))

    def model(x, sample):
        return T.JPEG(50)(x + 1), F.jpeg(x, 20), T.Resize(9)(sample), flip.submit(x + 2)

    assert_close(compiled(model, fullgraph=False, backend="eager")(x, sample), model(x, sample), atol=0, rtol=0)


def test_a_collate_function_runs_beside_the_graph():
    collate = pixmill.Collate(T.RandomCrop(5))

    def model(x):
        return collate([(x + 1, 0), (x, 1)])[0] * 2

    run, x = compiled(model, fullgraph=False, backend="eager"), images(3, 8, 9)
    for seed in range(3):  # enough calls for a program to be made
        close(seeded(seed, run, x), seeded(seed, model, x))


@pytest.mark.long
def test_inductor():
    model = Model(eval_steps(T))
    close(with_gradient(compiled(model, backend="inductor"), images()), with_gradient(model, images()))


@pytest.mark.long
def test_no_function_is_baked_into_a_trace():
    x, other = images(2, 3, 8, 10), images(2, 3, 8, 10, seed=1)
    for name, call in CALLS.items():
        traced = make_fx(lambda x: call(F, x))(x)  # noqa: B023
        assert_close(seeded(0, traced, other), seeded(0, call, F, other), atol=1e-4, rtol=0, msg=name)


@pytest.mark.long
def test_every_function_on_meta_and_fake_tensors():
    x = images(2, 3, 8, 10)
    for name, call in CALLS.items():
        with FakeTensorMode() as mode:
            fake = call(F, mode.from_tensor(x))
        meta, shape = call(F, x.to("meta")), call(F, x).shape
        assert (fake.shape, meta.shape, meta.is_meta) == (shape, shape, True), name


def test_a_model_with_random_steps_runs_without_values():
    steps = T.Compose([T.RandomResizedCrop(12), T.ColorJitter(0.2, hue=0.1), T.RandAugment(), eval_steps(T)])
    assert Model(steps).to("meta")(images().to("meta")).shape == (2, 4)
    with FakeTensorMode():
        assert steps(torch.empty(5, 3, 20, 26)).shape == (5, 3, 8, 8)


def _with_argument(name):
    x, field = images(2, 3, 4, 5), images(1, 4, 5, 2) / 5
    return {
        "displacement": (lambda T, field: T.functional.elastic(x, field), field),
        "matrix": (
            lambda T, matrix: T.Compose([T.LinearTransformation(matrix, matrix[0]), T.Pad(1)])(x),
            images(60, 60),
        ),
        "brightness": (lambda T, factor: T.functional.adjust_brightness(x, factor), torch.tensor(1.3)),
        "gamma": (lambda T, gamma: T.functional.adjust_gamma(x, gamma), torch.tensor(1.3)),
        "sigma": (lambda T, sigma: seeded(0, T.functional.gaussian_noise, x, 0.0, sigma)[0], torch.tensor(0.2)),
        "blur": (lambda T, sigma: T.functional.gaussian_blur(x, [3, 5], [sigma, 2 * sigma]), torch.tensor(0.7)),
        "mean": (lambda T, mean: T.functional.normalize(x, mean, STD), images(3)),
        "std": (lambda T, std: T.functional.normalize(x, MEAN, std), images(3) + 1),
        "v": (lambda T, v: T.functional.erase(x, 1, 1, 2, 3, v), images(3, 2, 1)),
    }[name]


@pytest.mark.parametrize("name", ["brightness", "gamma", "sigma", "blur", "displacement", "matrix", "mean", "std", "v"])
def test_gradients_reach_a_tensor_argument(name):
    call, argument = _with_argument(name)
    actual, expected = (with_gradient(lambda each: call(library, each), argument) for library in (T, v2))  # noqa: B023
    assert_close(actual, expected, atol=1e-3, rtol=1e-4)


def test_gradients_reach_the_arguments_that_v1_differentiates():
    def run(T, numbers):
        return T.Normalize(numbers, STD)(T.functional.adjust_hue(images(2, 3, 4, 5), numbers[0]))

    actual, expected = (with_gradient(partial(run, T), torch.tensor(MEAN)) for T in (v1, torchvision.transforms))
    close(actual, expected)


@pytest.mark.parametrize("name", ["adjust_brightness", "adjust_saturation", "adjust_hue"])
def test_a_black_sample_has_torchvisions_gradient(name):
    x = images(2, 3, 4, 5).index_fill(1, torch.tensor(0), 0)
    ours, theirs = (getattr(T.functional, name) for T in (v1, torchvision.transforms))
    close(with_gradient(lambda x: ours(x, 0.2), x), with_gradient(lambda x: theirs(x, 0.2), x))


def test_albumentations():
    steps = [
        A.RandomResizedCrop((9, 9)),
        A.Affine(rotate=20, p=1),
        A.RandomBrightnessContrast(p=1),
        A.ChannelShuffle(1),
    ]
    pipeline, x, mask = A.Compose(steps), images(3, 20, 26), noise(20, 26)
    for seed in range(4):
        actual, _ = seeded(seed, lambda: pipeline(image=x.clone().requires_grad_(), mask=mask))
        close(actual, seeded(seed, lambda: pipeline(image=x, mask=mask))[0])
        assert actual["image"].requires_grad
    with pytest.raises(NoTorchForm, match="is random"):
        make_fx(lambda x: steps[-1](image=x)["image"])(x)


def test_inplace_changes_the_callers_tensor():
    def run(T, x):
        T.Normalize(MEAN, STD, inplace=True)(doubled := 2 * x)
        return doubled

    close(with_gradient(lambda x: run(T, x), images()), with_gradient(lambda x: run(v2, x), images()))


def test_containers_and_layouts_come_back():
    x = images().requires_grad_()
    image, mask = T.Resize(8)(tv_tensors.Image(x, requires_grad=True), tv_tensors.Mask(noise(20, 26)))
    assert (type(image), image.requires_grad, mask.shape) == (tv_tensors.Image, True, (8, 10))
    assert F.resize(x.to(memory_format=torch.channels_last), 8).is_contiguous(memory_format=torch.channels_last)
    assert F.crop(x, 1, 1, 2, 2)._base is x
    for layout, given in ("HWNC", x.permute(2, 3, 0, 1)), ("WH", x[0, 0]), ("CHW", x[None]):
        close(F.resize(given, [7, 9], layout=layout), F.resize(given.detach(), [7, 9], layout=layout))
    with torch.autocast("cpu"):
        close(F.gaussian_blur(x, 3), F.gaussian_blur(x.detach(), 3))


@pixmill.pointwise
def doubled(value):
    return 2 * value


class Median(pixmill.Operator):
    def _kernel(self, image):
        return np.full_like(image, np.median(image))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda x: T.JPEG(50)(x.detach().byte().to("meta")), "jpeg has no derivative"),
        (lambda x: A.Compose([A.Posterize(p=1), A.Resize(4, 4)])(image=x), "in Posterize, the conversion to uint8"),
        (T.Compose([T.ToDtype(torch.uint8, True), T.ToDtype(torch.float32)]), "conversion to uint8 has no derivative"),
        (T.RandomEqualize(1), "equalize has no derivative"),
        (T.ToPILImage(), "PIL image"),
        (doubled, r"pointwise\(doubled\) has no derivative"),
        (T.Compose([Median()]), "Median"),
        (lambda x: F.rotate(x.detach(), x[0, 0, 0]), "reading angle as a number has no derivative"),
        (lambda x: F.hflip(pixmill.KeyPoints(x[0, :, :2], (4, 4))), "moving keypoints has no derivative"),
    ],
)
def test_a_gradient_is_never_cut_in_silence(step, message):
    with pytest.raises(NoTorchForm, match=message):
        step(images(3, 8, 8).requires_grad_())


def test_a_plan_says_what_it_cannot_do():
    x = images(3, 8, 8)
    flip = pixmill.plan(F.hflip, pixmill.Spec(x.shape, x.dtype, "CHW"))
    with pytest.raises(NoTorchForm, match="a plan runs only kernels"):
        make_fx(lambda x: flip.submit(x))(x)
    with forward_ad.dual_level(), pytest.raises(pixmill.InvalidArgument, match="tangent"):
        flip.submit(forward_ad.make_dual(x, x))
    with torch.no_grad():
        assert torch.equal(flip.submit(x.requires_grad_()), x.flip(-1))
