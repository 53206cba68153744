"""`accelerate` on open_clip's pipelines."""

import pytest
import torch
from torchvision import transforms as v1
from torchvision.transforms import v2

import pixmill
from support import assert_same, noise, to_pil
from support.every_transform import all_states, seed_all
from support.programs import assert_programs_equal_eager_steps

theirs = pytest.importorskip("open_clip.transform")
pytestmark = pytest.mark.filterwarnings("ignore:Unused augmentation cfg items")
LEVEL = 1.01 / 255 / 0.26
JITTER = {"color_jitter": (0.3, 0, 0, 0), "color_jitter_prob": 0.6, "gray_scale_prob": 0.4}
PIPELINES = {
    "train": lambda: theirs.image_transform(24, True),
    "train, jittered": lambda: theirs.image_transform(24, True, aug_cfg=JITTER),
    "train, by timm": lambda: theirs.image_transform(24, True, aug_cfg={"use_timm": True}),
    "shortest": lambda: theirs.image_transform(24, False),
    "shortest, oblong": lambda: theirs.image_transform((24, 16), False),
    "longest": lambda: theirs.image_transform(24, False, resize_mode="longest", fill_color=90),
    "squash": lambda: theirs.image_transform(24, False, resize_mode="squash", interpolation="bilinear"),
    "random sizes": lambda: v1.Compose(
        [
            theirs.ResizeKeepRatio(24, 0.5, random_scale_prob=0.5, random_aspect_prob=0.5),
            theirs._convert_to_rgb,
            v1.ToTensor(),
        ]
    ),
}


def run(seed, transform, image):
    seed_all(seed)
    return transform(image), all_states()


@pytest.mark.parametrize("name", PIPELINES)
def test_a_pipeline_is_converted_whole(name, tmp_path):
    # Of low contrast, since Pillow and torch clip a filter's overshoot at different points.
    original, images = PIPELINES[name](), [to_pil(noise(3, *size) // 2 + 64) for size in ((45, 70), (33, 20))]
    images += [] if "timm" in name else [images[0].convert(mode) for mode in ("L", "P")]
    ours = pixmill.accelerate(original)
    explanation = pixmill.explain(ours, images[0])
    assert (explanation.foreign_steps, explanation.cuts, explanation.kernel_calls) == ([], [], 1)
    pixmill.save(ours, tmp_path / "saved.json")
    loaded = pixmill.load(tmp_path / "saved.json")
    for seed, image in enumerate(images * 2):
        (result, states), (expected, expected_states) = run(seed, ours, image), run(seed, original, image)
        assert states == expected_states
        # Pillow's resize is a level from the tensors', which the jitter and the grey can each add to.
        assert_same(result, expected, LEVEL * (3 if "jittered" in name else 1))
        assert_same(run(seed, loaded, image)[0], result)
    assert_programs_equal_eager_steps(ours, images[:2], seeds=range(2))


def test_all_four_jitters_give_the_pixels_of_torchvisions_tensor_path():
    """Pillow's hue is up to a dozen levels from that."""
    jitter, pixels = (0.32, 0.32, 0.32, 0.08), noise(3, 45, 70)
    original = theirs.image_transform(24, True, aug_cfg={"color_jitter": jitter, "color_jitter_prob": 1.0})
    crop, *_, normalize = original.transforms
    crop = v2.RandomResizedCrop(crop.size, crop.scale, crop.ratio, crop.interpolation)
    on_tensors = v2.Compose([crop, v2.ColorJitter(*jitter), v2.ToDtype(torch.float32, scale=True), normalize])
    ours = pixmill.accelerate(original)
    for seed in range(5):
        assert_same(run(seed, ours, to_pil(pixels))[0], run(seed, on_tensors, pixels)[0], 1e-5)


def test_a_tensor_keeps_its_channels_and_is_scaled():
    original, grey = v1.Compose([theirs.MaybeConvertMode(), theirs.MaybeToTensor()]), noise(1, 5, 7)
    for image in (grey, grey.double(), grey[0].numpy()):
        assert_same(pixmill.accelerate(original)(image), original(image), 1e-7)


def test_another_mode_stays_with_open_clip():
    step = theirs.MaybeConvertMode("L")
    assert pixmill.accelerate(v1.Compose([v1.Pad(1), step])).transforms[1] is step
