"""AutoAugment, RandAugment, TrivialAugmentWide and AugMix against torchvision's."""

import pytest
import torch
from torchvision import tv_tensors
from torchvision.transforms import v2

import pixmill
from pixmill import transforms as T
from pixmill.transforms.learned_policies import SUB_POLICIES
from support import assert_same, in_containers, noise, seeded, to_pil
from support.reference import with_shear_ties_as_ours

POLICIES = {
    **{name: lambda T, name=name: T.AutoAugment(T.AutoAugmentPolicy[name]) for name in ("IMAGENET", "CIFAR10", "SVHN")},
    "rand": lambda T: T.RandAugment(),
    "strong rand": lambda T: T.RandAugment(3, 16, 17, T.InterpolationMode.BILINEAR),
    "trivial": lambda T: T.TrivialAugmentWide(fill=[9, 99, 199]),
    "augmix": lambda T: T.AugMix(),
    "partial augmix": lambda T: T.AugMix(10, 2, 2, 0.5, all_ops=False),
}
each_policy = pytest.mark.parametrize("make", POLICIES.values(), ids=POLICIES)


def with_log(theirs):
    """The list that gets (name, magnitude, input, output) for each operation of torchvision's policy."""
    log, apply = [], theirs._apply_image_or_video_transform

    def logged(image, name, magnitude, **kwargs):
        log.append((name, magnitude, image, apply(image, name, magnitude, **kwargs)))
        return log[-1][-1]

    theirs._apply_image_or_video_transform = logged
    return log


@each_policy
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.uint8, 1), (torch.float32, 1e-4)])
def test_same_draws_and_each_operation_within_tolerance(make, dtype, tolerance):
    ours, theirs = make(T), make(v2)
    apply, options = (
        theirs._apply_image_or_video_transform,
        {"interpolation": theirs.interpolation, "fill": theirs._fill},
    )
    log = with_log(theirs)
    for seed in range(40):
        image = noise(3, 23, 31, dtype=dtype, seed=seed)
        log.clear()
        (_, record), state = seeded(seed, ours.record, image)
        assert torch.equal(state, seeded(seed, theirs, image)[1])
        params = record["steps"][0]["params"]
        operations = [op for chain in params.get("chains") or [params["operations"]] for op in chain]
        assert operations == [[name, magnitude] for name, magnitude, *_ in log]
        for name, magnitude, before, after in log:
            result = T.RandAugment.transform(ours, before, {"operations": [[name, magnitude]]})
            after = with_shear_ties_as_ours(result, after, apply, before, name, magnitude, **options)
            assert_same(result, after, tolerance, name)


@each_policy
def test_every_container_gives_the_same(make):
    for seed in range(6):
        first, *others = (seeded(seed, make(T), image)[0] for image in in_containers(noise(3, 23, 31)).values())
        for other in others:
            assert_same(other, first)


@pytest.mark.parametrize("kind", [torch.Tensor, tv_tensors.Video])
@pytest.mark.parametrize("shape", [(3, 12, 17), (1, 12, 17), (4, 3, 12, 17), (2, 3, 3, 12, 17)])
def test_augmix_blends_as_torchvision(shape, kind):
    image = noise(*shape).as_subclass(kind)
    for seed in range(5):
        (result, state), (expected, expected_state) = (seeded(seed, M.AugMix(chain_depth=1), image) for M in (T, v2))
        assert type(result) is kind
        assert torch.equal(state, expected_state)
        assert_same(result, expected, 1)


def test_the_learned_tables_and_enums_are_torchvisions():
    for policy in v2.AutoAugmentPolicy:
        assert SUB_POLICIES[T.AutoAugment(policy).policy] == v2.AutoAugment(policy)._policies


def test_a_policy_fuses_with_its_neighbours():
    tail = [T.ToImage(), T.ToDtype(torch.float32, scale=True)]
    pipeline = T.Compose([T.RandomResizedCrop(16), T.RandAugment(interpolation="bilinear"), *tail])
    for seed in range(30):
        torch.manual_seed(seed)
        assert pixmill.explain(pipeline, to_pil(noise(3, 23, 31))).kernel_calls == 1


def test_a_subclass_may_replace_the_operations():
    class OnlyPosterize(T.RandAugment):
        _AUGMENTATION_SPACE = {"Posterize": v2.RandAugment._AUGMENTATION_SPACE["Posterize"]}  # noqa: RUF012

    image = noise(3, 8, 8)
    assert_same(OnlyPosterize(magnitude=30)(image), image & 0xF0)


@each_policy
def test_a_sample_has_one_image_and_no_annotations(make):
    image = to_pil(noise(3, 8, 8))
    assert make(T)({"image": image, "label": 3})["label"] == 3
    for other in (image, tv_tensors.Mask(noise(8, 8))):
        with pytest.raises(TypeError, match="one image or video"):
            make(T)(image, other)
    with pytest.raises(ValueError, match=r"pixmill\.Mask"):
        make(T)(image, noise(8, 8).numpy())


def test_augmix_never_blends_palette_indices():
    with pytest.raises(TypeError, match="mode P"):
        T.AugMix()(to_pil(noise(1, 8, 8), "P"))


@pytest.mark.parametrize(
    ("kind", "argument", "value"),
    [
        (T.AutoAugment, "policy", "mnist"),
        (T.RandAugment, "num_ops", -1),
        (T.RandAugment, "magnitude", 31),
        (T.TrivialAugmentWide, "num_magnitude_bins", 1),
        (T.AugMix, "severity", 11),
        (T.AugMix, "mixture_width", 0),
        (T.AugMix, "alpha", 0.0),
    ],
)
def test_bad_arguments(kind, argument, value):
    with pytest.raises(ValueError, match=f"{argument} must be"):
        kind(**{argument: value})
