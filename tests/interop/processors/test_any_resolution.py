"""Processors that keep an image's resolution, against transformers' own."""

from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import pixmill
from pixmill.interop.processors.checking import difference
from support import run_python
from support.image_files import saved
from support.processors import (
    assert_like_original,
    assert_like_original_on_odd_pictures,
    built,
    heights_and_widths,
    is_usual,
    options,
    picture,
    pictures,
)

pytestmark = pytest.mark.filterwarnings("ignore:The given NumPy array is not writable")
_flag, _filter = st.booleans(), st.sampled_from([0, 1, 2, 3])
_few = settings(max_examples=max(settings().max_examples // 12, 4))


def _longest(low, high):
    return st.fixed_dictionaries({"longest_edge": st.integers(low, high)})


_QWEN = {
    "size": st.fixed_dictionaries({"shortest_edge": st.integers(1, 3000), "longest_edge": st.integers(3000, 9000)}),
    "patch_size": st.sampled_from([3, 14, 16]),
    "merge_size": st.integers(1, 3),
    "temporal_patch_size": st.integers(1, 3),
}
_SMALL_TILES = {"size": {"longest_edge": 64}, "max_image_size": {"longest_edge": 16}}
_IDEFICS = {
    "size": _longest(8, 90) | heights_and_widths(),
    "max_image_size": _longest(8, 40),
    **dict.fromkeys(("do_resize", "do_pad", "do_image_splitting", "return_row_col_info"), _flag),
}
FAMILIES = {
    "Qwen2VL": ({}, _QWEN),
    "Siglip2": ({}, {"patch_size": st.sampled_from([2, 14]), "max_num_patches": st.integers(1, 70)}),
    "Pixtral": (
        {},
        {
            "size": _longest(20, 90) | heights_and_widths(),
            "patch_size": heights_and_widths(1, 16),
            **dict.fromkeys(("do_resize", "do_pad"), _flag),
        },
    ),
    "LlavaNext": (
        {"size": {"shortest_edge": 16}, "crop_size": 16, "image_grid_pinpoints": [[16, 32], [32, 16], [32, 48]]},
        {
            "size": heights_and_widths(8, 24) | st.just({"shortest_edge": 20}),
            "crop_size": heights_and_widths(8, 24),
            "image_grid_pinpoints": st.lists(st.lists(st.integers(16, 50), min_size=2, max_size=2), min_size=1),
            **dict.fromkeys(("do_resize", "do_center_crop", "do_pad"), _flag),
        },
    ),
    "Idefics3": (_SMALL_TILES, _IDEFICS),
    "SmolVLM": (_SMALL_TILES, _IDEFICS),
    "GotOcr2": (
        {"size": {"height": 16, "width": 24}, "crop_to_patches": True},
        {
            "size": heights_and_widths(8, 24),
            "min_patches": st.integers(1, 3),
            "max_patches": st.integers(3, 9),
            **dict.fromkeys(("do_resize", "crop_to_patches"), _flag),
        },
    ),
}
"""For each: options that keep its results small, and strategies for those of a call."""
VIDEOS = "Qwen2VLVideoProcessor", "Qwen3VLVideoProcessor"
_SMALL_VIDEO = {"size": {"shortest_edge": 2000, "longest_edge": 9000}, "cap_pixels_per_frame": False}


@pytest.mark.parametrize("name", FAMILIES)
def test_at_its_defaults_from_an_image_and_from_a_file(name):
    processor, photo = built(name), picture(150, 211)
    fast = pixmill.accelerate(processor)
    assert assert_like_original(processor, photo, fast=fast, return_tensors="pt")
    file = saved(photo, "JPEG")
    lazy, decoded = pixmill.open_image(file), pixmill.open_image(file).copy()
    assert torch.equal(*(fast(image, return_tensors="pt").pixel_values for image in (lazy, decoded)))


@pytest.mark.parametrize("name", FAMILIES)
def test_odd_shapes_and_modes(name):
    assert_like_original_on_odd_pictures(built(name, **FAMILIES[name][0]))


@pytest.mark.parametrize("name", FAMILIES)
@_few
@given(st.data(), pictures())
def test_drawn_options(name, data, images):
    processor = built(name, **FAMILIES[name][0])
    arguments = data.draw(options(resample=_filter, **FAMILIES[name][1]))
    assert_like_original(processor, images, converted=is_usual(processor, images, **arguments) or None, **arguments)


@pytest.mark.parametrize("name", sorted(set(FAMILIES) - {"Idefics3", "SmolVLM"}))
def test_the_pil_back_end(name):
    processor = built(f"{name}ImageProcessorPil", **FAMILIES[name][0])
    assert assert_like_original(processor, [picture(40, 70), picture(66, 31)])


@pytest.mark.parametrize("splits", [True, False])
def test_samples_with_several_images_or_none(splits):
    samples = [[picture(40, 70), picture(12, 9)], [], [picture(66, 31)]]
    processor = built("Idefics3", **_SMALL_TILES, do_image_splitting=splits)
    result = assert_like_original(processor, samples, return_row_col_info=True, return_tensors="pt")
    assert result["rows"][1] == []


def test_smolvlm_with_text_images_and_videos(monkeypatch):
    transformers, words = pytest.importorskip("transformers"), {"<|startoftext|>": 0, "<|endoftext|>": 1, "a</w>": 2}
    monkeypatch.setattr("transformers.models.smolvlm.processing_smolvlm.num2words", str)
    tokenizer = transformers.CLIPTokenizer(vocab=words, merges=[])
    tiles = [f"<row_{row}_col_{column}>" for row in range(1, 5) for column in range(1, 5)]
    tokenizer.add_tokens(["<image>", "<video>", "<fake_token_around_image>", "<global-img>", *tiles])
    parts = built("SmolVLM", **_SMALL_TILES), tokenizer, built("SmolVLMVideoProcessor", **_SMALL_TILES)
    original = transformers.SmolVLMProcessor(*parts, image_seq_len=2)
    fast, images = pixmill.accelerate(original), [[picture(40, 70), picture(12, 9, "L")], [], [picture(66, 31)]]

    def compare(**arguments):
        ours, theirs = (each(**arguments) for each in (fast, original))
        assert difference(ours, theirs, 2.01 / 255) is None

    with mock.patch("pixmill.interop.processors.accelerated.BAD_INPUT", ()):
        for more in {}, {"return_tensors": "pt"}, {"return_tensors": "np"}, {"do_image_splitting": False}:
            compare(text=["<image> a <image>", "a", "a <image>"], images=images, padding=True, **more)
        compare(text="<image>", images=images[0][0], return_tensors="pt")
    compare(text="<video>", videos=[clip(2, 20, 30, "RGB")], do_sample_frames=False, return_tensors="pt")
    assert pixmill.explain(fast, images[0][0]).taken_over == ["SmolVLMImageProcessor"]


def clip(frames, height, width, kind):
    if kind == "RGB":
        return [picture(height, width, kind, seed) for seed in range(frames)]
    stack = np.stack if kind.endswith("array") else torch.stack
    return stack([picture(height, width, kind, seed) for seed in range(frames)])


_KINDS = "RGB", "HWC array", "CHW array", "HWC tensor", "CHW tensor", "float tensor"


@pytest.mark.parametrize("name", VIDEOS)
def test_videos_at_the_defaults(name):
    processor = built(name)
    fast = pixmill.accelerate(processor)
    for kind in _KINDS:
        assert assert_like_original(processor, clip(5, 37, 53, kind), fast=fast, return_tensors="pt")
    assert pixmill.explain(fast, clip(2, 9, 9, "RGB")).taken_over == [name]


@pytest.mark.parametrize("name", VIDEOS)
@_few
@given(
    st.lists(st.tuples(st.integers(1, 9), st.integers(5, 90), st.integers(5, 90)), min_size=1, max_size=2),
    st.sampled_from(_KINDS),
    options(**_QWEN, **dict.fromkeys(("do_sample_frames", "return_metadata", "cap_pixels_per_frame"), _flag)),
    st.sampled_from([{}, {"fps": 1}, {"num_frames": 4, "fps": None}]),
)
def test_videos_with_drawn_options(name, shapes, kind, arguments, sampling):
    metadata = [{"total_num_frames": shape[0], "fps": 3} for shape in shapes]
    videos, processor = [clip(*shape, kind) for shape in shapes], built(name, **_SMALL_VIDEO)
    assert_like_original(processor, videos, video_metadata=metadata, **arguments, **sampling)


@pytest.mark.filterwarnings("ignore:The image decoding and encoding capabilities")
@pytest.mark.parametrize("name", ["Qwen2VL", "Siglip2", *VIDEOS])
def test_images_that_are_whole_patches_already(name):
    processor, is_video = built(name, patch_size=4), name in VIDEOS
    given = [picture(16, 24, "float tensor", seed) for seed in range(3)]
    arguments = {"do_resize": False, "return_tensors": "pt", **({"do_sample_frames": False} if is_video else {})}
    assert assert_like_original(processor, torch.stack(given), **arguments) is not None


@pytest.mark.parametrize("name", ["Qwen2VL", "Siglip2"])
def test_the_original_takes_tensors_that_no_kernel_can_read(name):
    processor, images = built(name), [picture(40, 70, "float tensor").to("meta")] * 2
    ours, theirs = (each(images)["pixel_values"][0] for each in (pixmill.accelerate(processor), processor))
    assert (type(ours), ours.shape, ours.device) == (torch.Tensor, theirs.shape, theirs.device)


def test_frames_in_files(tmp_path):
    processor, paths = built(VIDEOS[0], **_SMALL_VIDEO), [str(tmp_path / f"{number}.png") for number in range(3)]
    for path, frame in zip(paths, clip(3, 30, 40, "RGB"), strict=True):
        frame.save(path)
    by_name = assert_like_original(processor, [[paths]], return_tensors="pt")
    opened = pixmill.accelerate(processor)(list(map(pixmill.open_image, paths)), return_tensors="pt")
    assert torch.equal(opened.pixel_values_videos, by_name.pixel_values_videos)


def test_the_original_takes_frames_that_are_not_rgb():
    frames = [picture(30, 40, "RGBA")] * 2
    assert_like_original(built(VIDEOS[0], **_SMALL_VIDEO), frames, converted=False)


@pytest.mark.long
def test_the_gpu_back_end_gives_the_cpus_results():
    code = """
        import pixmill, torch
        from pixmill.interop.processors.checking import difference
        from support.processors import built, picture

        images, small = [picture(9, 14), picture(12, 5)], {"shortest_edge": 16, "longest_edge": 64}
        calls = [
            (built("Qwen2VL", size=small, patch_size=2), images),
            (built("Qwen2VLVideoProcessor", size=small, patch_size=2), [images[0]] * 3),
            (built("Siglip2", patch_size=2, max_num_patches=7), images),
            (built("LlavaNext", size={"shortest_edge": 4}, crop_size=4, image_grid_pinpoints=[[4, 8], [8, 8]]), images),
            (built("Idefics3", size={"longest_edge": 8}, max_image_size={"longest_edge": 4}, resample=2), images),
        ]
        for processor, given in calls:
            fast = pixmill.accelerate(processor)
            assert "(cuda:0)" in pixmill.explain(fast, given, device="cuda")
            ours, on_the_cpu = (fast(given, device=device, return_tensors="pt") for device in ("cuda", None))
            assert difference(ours, on_the_cpu, 1e-5) is None
    """
    run_python(code, NUMBA_ENABLE_CUDASIM=1)
