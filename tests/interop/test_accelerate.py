"""`accelerate` on torchvision's two APIs and its presets."""

import pickle

import pytest
import torch
from torchvision import models
from torchvision import transforms as v1
from torchvision.transforms import v2

import pixmill
from pixmill import transforms as T
from support import assert_same, noise, seeded, to_pil
from support.every_transform import SHAPE, all_states, assert_same_results, example, seed_all, transform_names
from support.reference import with_shear_ties_as_ours

pytestmark = pytest.mark.filterwarnings("ignore:.*ToTensor.*deprecated")
CLASSES = [
    pytest.param(module, name, id=f"{module.__name__.rpartition('.')[2]}.{name}")
    for module in (v1, v2)
    for name in transform_names()
    if hasattr(module, name) and name != "Lambda"
]


def run(seed, transform, image):
    seed_all(seed)
    return transform(image), all_states()


def their_example(module, name):
    if (module, name) == (v1, "ColorJitter"):  # one operation: after two, a difference of one level can grow
        return v1.ColorJitter(hue=0.2), noise(*SHAPE)
    theirs, image = example(module, name)
    return theirs, to_pil(image) if name in ("PILToTensor", "ToTensor") else image


@pytest.mark.parametrize(("module", "name"), CLASSES)
def test_every_class_is_replaced_and_draws_the_same(module, name, tmp_path):
    theirs, image = their_example(module, name)
    ours = pixmill.accelerate(theirs)
    assert pixmill.explain(ours, image).foreign_steps == []
    pixmill.save(ours, tmp_path / "saved.json")
    loaded = pixmill.load(tmp_path / "saved.json")
    for seed in range(5):
        (result, states), (expected, expected_states) = run(seed, ours, image), run(seed, theirs, image)
        assert states == expected_states
        assert_same_results(run(seed, loaded, image)[0], result)
        # v2's pixels have tests of their own. Those two warps blend their fill twice in torchvision.
        if module is v2 or name in ("ElasticTransform", "RandomPerspective"):
            assert_same_results(result, run(seed, example(T, name)[0], image)[0])
        elif name not in V1_POLICIES:
            floats = isinstance(expected, torch.Tensor) and expected.is_floating_point()
            assert_same_results(result, expected, 1e-3 if floats else 1)


V1_POLICIES = ("AugMix", "AutoAugment", "RandAugment", "TrivialAugmentWide")


@pytest.mark.parametrize("name", V1_POLICIES)
def test_v1_policies_pick_the_same_operations(name, monkeypatch):
    log, apply = [], v1.autoaugment._apply_op

    def logged(image, operation, magnitude, **kwargs):
        log.append((operation, magnitude, image, apply(image, operation, magnitude, **kwargs)))
        return log[-1][-1]

    monkeypatch.setattr(v1.autoaugment, "_apply_op", logged)
    theirs = getattr(v1, name)(interpolation=v1.InterpolationMode.NEAREST)
    ours = pixmill.accelerate(theirs)
    for seed in range(60):
        log.clear()
        (_, record), state = seeded(seed, ours.record, noise(*SHAPE))
        assert torch.equal(state, seeded(seed, theirs, noise(*SHAPE))[1])
        params = record["steps"][0]["params"]
        assert [op for ops in params.get("chains") or [params["operations"]] for op in ops] == [[*op[:2]] for op in log]
        for operation, magnitude, before, after in log:
            result = T.RandAugment.transform(ours, before, {"operations": [[operation, magnitude]]})
            options = {"interpolation": theirs.interpolation, "fill": None}
            after = with_shear_ties_as_ours(result, after, apply, before, operation, magnitude, **options)
            assert_same(result, after, 1, operation)


@pytest.mark.parametrize(
    "arguments", [((20, 9),), ((20, 26),), (24, None, True, 7), ((30, 40), (2, 3), True, 0, "reflect")], ids=str
)
def test_v1_random_crop(arguments):
    theirs, image = v1.RandomCrop(*arguments), noise(*SHAPE)
    for seed in range(5):
        (result, states), (expected, wanted) = run(seed, pixmill.accelerate(theirs), image), run(seed, theirs, image)
        assert states == wanted
        assert_same(result, expected)


@pytest.mark.parametrize(
    ("weights", "shape"),
    [
        (models.ResNet50_Weights.DEFAULT, (3, 90, 120)),
        (models.segmentation.FCN_ResNet50_Weights.DEFAULT, (3, 90, 120)),
        (models.detection.FasterRCNN_ResNet50_FPN_Weights.DEFAULT, (3, 90, 120)),
        (models.video.R3D_18_Weights.DEFAULT, (4, 3, 90, 120)),
    ],
    ids=str,
)
def test_presets(weights, shape):
    theirs, image = weights.transforms(), noise(*shape)
    ours = pixmill.accelerate(theirs)
    explanation = pixmill.explain(ours, image)
    assert (explanation.foreign_steps, explanation.kernel_calls) == ([], 1)
    for given in [image, to_pil(image)] if len(shape) == 3 else [image]:
        assert_same_results(ours(given), theirs(given), 1.01 / 255 / 0.216)  # one level, once normalised


class Named(v2.CenterCrop):
    def __init__(self):
        super().__init__(12)


class Brighter(v2.CenterCrop):
    def transform(self, inpt, params):
        return super().transform(inpt, params) | 1


class Backwards(v1.Compose):
    def __call__(self, image):
        return v1.Compose(self.transforms[::-1])(image)


class FixedCorner(v1.RandomCrop):
    @staticmethod
    def get_params(img, output_size):
        return 0, 0, *output_size


def changed(step, **attributes):
    vars(step).update(attributes)
    return step


def hooked(step):
    step.register_forward_hook(lambda module, inputs, output: output | 1)
    return step


@pytest.mark.parametrize(
    "step",
    [
        Brighter(12),
        Backwards([v1.Pad(1), v1.CenterCrop(9)]),
        FixedCorner(9),
        hooked(v2.Pad(1)),
        changed(v2.Pad(1), forward=torch.flipud),
        changed(v2.RandAugment(), _AUGMENTATION_SPACE={"Invert": (lambda *_: None, False)}),
        changed(v1.AutoAugment(), policies=[(("Invert", 1.0, None),) * 2]),
        v1.Lambda(torch.flipud),
        v2.Lambda(torch.flipud),
        torch.flipud,
    ],
    ids=lambda step: type(step).__name__,
)
def test_a_step_with_behaviour_of_its_own_stays_and_runs(step):
    theirs, image = v1.Compose([v2.RandomCrop(16), v1.RandomApply([step], 1.0), Named()]), noise(*SHAPE)
    ours = pixmill.accelerate(theirs)
    assert ours.transforms[1].transforms[0] is step
    assert pixmill.explain(ours, image).foreign_steps == [getattr(step, "__name__", type(step).__name__)]
    assert_same(run(1, ours, image)[0], run(1, theirs, image)[0])
    with pytest.warns(UserWarning, match="nothing to convert"):
        assert isinstance(pixmill.accelerate(step), T.Compose)


def test_mixed_containers_and_the_original_is_unchanged():
    inner = T.RandomApply(torch.nn.ModuleList([v2.RandomCrop(9)]), 1.0)
    theirs = torch.nn.Sequential(v1.Pad(2), torch.nn.Identity(), T.Compose([v1.Compose([]), inner]))
    before, ours = repr(theirs), pickle.loads(pickle.dumps(pixmill.accelerate(theirs)))
    assert repr(theirs) == before
    assert pixmill.explain(ours, noise(*SHAPE)).foreign_steps == []
    assert_same(run(1, ours, noise(*SHAPE))[0], run(1, theirs, noise(*SHAPE))[0])


@pytest.mark.parametrize("kind", [v1.RandomChoice, v1.RandomOrder])
def test_a_generator_stands_in_for_pythons(kind):
    ours, before = pixmill.accelerate(kind([v1.Pad(1), v1.CenterCrop(9)])), all_states()
    shapes = [ours(noise(*SHAPE), generator=torch.Generator().manual_seed(seed % 10)).shape for seed in range(20)]
    assert shapes[:10] == shapes[10:]
    assert len(set(shapes)) == 2
    assert all_states() == before


@pytest.mark.parametrize("pipeline", [None, [v2.Pad(1)], v2.Pad, models.ResNet50_Weights.DEFAULT.transforms])
def test_only_a_callable_is_a_pipeline(pipeline):
    with pytest.raises(TypeError, match="pipeline must be"):
        pixmill.accelerate(pipeline)
