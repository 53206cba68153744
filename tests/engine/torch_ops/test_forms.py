"""Each primitive's torch form gives the kernels' values and torchvision's gradients."""

import importlib
import inspect
import pkgutil

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.utils._pytree import tree_leaves, tree_map_only
from torchvision.transforms import functional as first_api
from torchvision.transforms import v2

from pixmill import adjust_input
from pixmill import functional as F
from pixmill import transforms as T
from pixmill.core.errors import NoTorchForm
from pixmill.engine import primitives
from pixmill.engine.border import takes_tagged_arrays
from pixmill.engine.primitives.primitive import Primitive
from pixmill.engine.torch_ops import registry
from pixmill.testing.content import noise
from support.every_transform import example, transform_names
from support.reference import assert_same, seeded
from support.torch_ops import CALLS, SHARED, WITHOUT_DERIVATIVE, in_torch_ops

MODULES = [
    importlib.import_module(f"{primitives.__name__}.{each.name}") for each in pkgutil.iter_modules(primitives.__path__)
]
PRIMITIVES = {
    kind
    for module in MODULES
    for kind in vars(module).values()
    if isinstance(kind, type) and issubclass(kind, Primitive) and kind.__module__ == module.__name__
} - {Primitive}
# What the forms need not read, since other fields say the same.
REDUNDANT = {"Patches": {"video"}, "Tone": {"packed"}}
ALWAYS_IN_FLOAT32 = "saturation of bands", "shift_hsv"  # so a step of 1e-6 is lost in their rounding
REFUSED = "CLAHE", "JPEG", "ToPILImage"
HOLD_OTHER_SAMPLES = "CopyPaste", "DetectionMixUp", "Mosaic"  # of uint8; their own tests have gradients


@pytest.mark.parametrize("primitive", sorted(PRIMITIVES, key=str), ids=lambda kind: kind.__name__)
def test_a_primitive_has_a_form_that_reads_each_field_or_says_that_it_has_no_derivative(primitive):
    declared = registry.declared()
    assert primitive in declared, "use `in_torch` or `has_no_derivative`, in a file of engine/torch_ops/forms/"
    if declared[primitive] is not None:
        source = inspect.getsource(inspect.getmodule(declared[primitive].run))
        unread = {name for name in registry.fields_of(primitive) if f".{name}" not in source}
        assert unread <= REDUNDANT.get(primitive.__name__, set())


def test_every_function_has_a_call():
    functions = {each.__name__ for name in F.__all__ if takes_tagged_arrays(each := getattr(F, name))}
    untried = functions - {name.split()[0] for name in CALLS | WITHOUT_DERIVATIVE}
    of_no_tensor = {"pil_to_tensor", "to_pil_image", "to_tensor"}
    assert {name for name in untried - of_no_tensor if not name.startswith("get_")} == {"clahe", "jpeg"}


def test_what_has_no_form_is_refused_by_name():
    class Swirl(Primitive):
        pass

    swirled = adjust_input(lambda image: image._with(Swirl(image.pixels)))
    with pytest.raises(NoTorchForm, match="Swirl has no form"):
        swirled(torch.ones(3, 4, 4, device="meta"))
    with pytest.raises(NoTorchForm, match="Window with the border 99"):
        adjust_input(lambda image: image._window(-1, 0, 2, 2, 99))(torch.ones(3, 4, 4, device="meta"))


def floats(*shape, dtype=torch.float64):
    return noise(*shape, dtype=dtype).requires_grad_()


@pytest.mark.parametrize("name", CALLS | WITHOUT_DERIVATIVE)
@settings(max_examples=settings().max_examples // 50)
@given(st.integers(1, 3), st.integers(5, 24), st.integers(5, 24), st.integers(0, 99))
def test_values_are_the_kernels(name, count, height, width, seed):
    call = (CALLS | WITHOUT_DERIVATIVE)[name]
    for dtype, limit in [(torch.float32, 1e-4), (torch.uint8, 1)][: 1 if name == "normalize" else 2]:
        images = noise(count, 3, height, width, dtype=dtype, seed=seed)
        expected, _ = seeded(0, call, F, images)
        with in_torch_ops():
            actual, _ = seeded(0, call, F, images)
        assert_same(actual, expected, limit if expected.dtype is dtype else 1e-6)


def gradient(call, library, images):
    result, _ = seeded(0, call, library, images)
    return torch.autograd.grad(result, images, noise(*result.shape, dtype=result.dtype, seed=1))[0]


@pytest.mark.parametrize("name", [name for name in SHARED if name != "autocontrast"])  # torchvision's raises
def test_gradients_are_torchvisions(name):
    images = floats(2, 3, 8, 10)
    theirs = first_api if name in ("adjust_hue", "adjust_sharpness") else v2.functional  # v2's raise
    torch.testing.assert_close(
        gradient(SHARED[name], F, images), gradient(SHARED[name], theirs, images), atol=1e-5, rtol=1e-5
    )


@pytest.mark.parametrize("name", CALLS)
def test_first_and_second_derivatives_in_both_modes(name):
    def call(images):
        return seeded(0, CALLS[name], F, images)[0]

    images, steps = floats(2, 3, 5, 6), {"eps": 1e-3, "atol": 1e-3} if name in ALWAYS_IN_FLOAT32 else {}
    assert torch.autograd.gradcheck(call, images, fast_mode=True, check_forward_ad=True, **steps)
    assert torch.autograd.gradgradcheck(call, images, fast_mode=True, **steps)


@pytest.mark.parametrize("name", WITHOUT_DERIVATIVE)
def test_a_function_without_a_derivative_names_itself(name):
    with pytest.raises(NoTorchForm, match=f"{name}.* has no derivative"):
        WITHOUT_DERIVATIVE[name](F, floats(2, 3, 8, 8, dtype=torch.float32))


def as_floats(sample, change):
    """Its images in float32, and changed."""
    return tree_map_only(
        torch.Tensor,
        lambda x: change(F.to_dtype(x, torch.float32, True)) if type(x) is torch.Tensor and x.ndim > 2 else x,
        sample,
    )


@pytest.mark.parametrize("name", [name for name in transform_names() if name not in REFUSED + HOLD_OTHER_SAMPLES])
def test_a_class_gives_the_kernels_values_and_a_gradient(name):
    step, sample = example(T, name)
    for seed in range(2):
        expected = seeded(seed, step, as_floats(sample, torch.clone))
        try:
            actual = seeded(seed, step, as_floats(sample, lambda x: x.clone().requires_grad_()))
        except NoTorchForm as error:
            assert "equalize has no derivative" in str(error)  # noqa: PT017
            continue
        assert any(getattr(leaf, "requires_grad", False) for leaf in tree_leaves(actual))
        for one, other in zip(tree_leaves(actual), tree_leaves(expected), strict=True):
            if isinstance(other, torch.Tensor):
                torch.testing.assert_close(one, other, atol=1e-3 if one.dtype is torch.half else 1e-4, rtol=0)
