"""An accelerated processor does all that the original does, and leaves to it what it does not know."""

import collections
import copy
import functools
import io
import itertools
import pickle
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import PIL.Image
import pytest
import torch
from torch.utils.data import DataLoader

import pixmill
from pixmill import functional as F
from pixmill.engine.cpu import threads
from pixmill.interop.processors.accelerated import conversion_for
from pixmill.interop.processors.checking import Checked, difference
from pixmill.interop.processors.conversion import Conversion
from support import run_python
from support.processors import assert_like_original, built, picture

transformers = pytest.importorskip("transformers")
SIZE, PHOTO = {"height": 16, "width": 16}, picture(40, 70)
TINY = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8, "image_size": 16}


@pytest.fixture
def original():
    return built("ViT", size=SIZE)


@pytest.fixture
def fast(original):
    return pixmill.accelerate(original)


@pytest.fixture
def without_original():
    """While it lasts, a call that is left to the original raises."""
    with mock.patch("pixmill.interop.processors.accelerated.BAD_INPUT", ()):
        yield


def jpeg_of(image):
    image.save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def clip_processor():
    words = {"<|startoftext|>": 0, "<|endoftext|>": 1, "a</w>": 2}
    tokenizer = transformers.CLIPTokenizer(vocab=words, merges=[])
    return transformers.CLIPProcessor(built("CLIP", size=16, crop_size=16), tokenizer)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_it_looks_like_the_original(original, fast):
    fast(PHOTO)
    assert isinstance(fast, type(original))
    assert (repr(fast), vars(fast), fast.to_dict()) == (repr(original), vars(original), original.to_dict())
    assert type(original) is transformers.ViTImageProcessor


@pytest.mark.parametrize("make", [lambda: built("Detr"), clip_processor])
def test_it_saves_the_originals_files(make, tmp_path):
    original = make()
    pixmill.accelerate(original).save_pretrained(tmp_path / "ours")
    original.save_pretrained(tmp_path / "theirs")
    assert files_in(tmp_path / "ours") == files_in(tmp_path / "theirs")


@pytest.mark.parametrize(
    "copied", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x)), pixmill.accelerate]
)
def test_a_copy_is_accelerated(original, fast, copied):
    fast(PHOTO)
    assert_like_original(original, PHOTO, fast=copied(fast))


def test_a_multimodal_processor(without_original):
    original = clip_processor()
    fast = pickle.loads(pickle.dumps(pixmill.accelerate(original)))
    ours, theirs = (each(text=["a", "a"], images=[PHOTO, PHOTO], return_tensors="pt") for each in (fast, original))
    assert difference(ours, theirs, 1 / 255 / 0.26) is None
    assert pixmill.explain(fast, PHOTO).taken_over == ["CLIPImageProcessor"]
    assert "has not been through" in pixmill.explain(original)


def test_attributes_may_change_at_any_time(original, fast):
    changes = [
        lambda each: setattr(each, "image_mean", [0.1, 0.2, 0.3]),
        lambda each: each.image_mean.reverse(),
        lambda each: each.size.__setitem__("height", 9),
        lambda each: setattr(each, "size", {"shortest_edge": 12}),
        lambda each: each.size.update(shortest_edge=14),
    ]
    for change in changes:
        before = original.to_dict()
        change(fast)
        assert original.to_dict() == before
        change(original)
        for _ in range(3):
            assert assert_like_original(original, PHOTO, fast=fast, return_tensors="pt") is not None


def test_a_size_in_a_dict_of_another_class_may_change(fast):
    size, holding = collections.OrderedDict(SIZE), pixmill.accelerate(fast)
    holding.size = size
    for size["height"] in 16, 9:
        for result in fast(PHOTO, size=size), holding(PHOTO):
            assert result["pixel_values"][0].shape == (3, size["height"], 16)


def test_options_that_keep_changing_are_checked_only_once_they_recur(original, fast):
    def call(side, converted):
        assert_like_original(original, PHOTO, fast=fast, converted=converted, size={"height": side, "width": 7})

    with mock.patch.object(Checked, "_fault", autospec=True, side_effect=Checked._fault) as checks:
        for side in range(5, 20):
            call(side, side < 13)
        assert checks.call_count == 8
        for count in range(9):
            call(20, count == 8 or None)
        assert checks.call_count == 9


def test_no_number_is_used_without_a_check(original, fast):
    for side in range(5, 15):
        fast(PHOTO, size={"height": side, "width": 7})
    with (
        mock.patch.object(Conversion, "rescaled", lambda self, image: image),
        pytest.warns(UserWarning, match="failed on a probe image"),
    ):
        results = [fast(PHOTO, size=SIZE) for _ in range(10)]
    assert difference(results, [original(PHOTO)] * 10, 0) is None


@pytest.mark.filterwarnings("ignore:.* is not accelerated")
def test_an_integer_is_not_taken_for_the_float_that_it_equals(fast):
    fast(PHOTO, rescale_factor=1.0)
    with pytest.raises(Exception, match="expected float, got int"):
        fast(PHOTO, rescale_factor=1)
    for fast.rescale_factor in 1.0, 1:
        expected = built("ViT", size=SIZE, rescale_factor=fast.rescale_factor)(PHOTO, do_normalize=False)
        assert difference(fast(PHOTO, do_normalize=False), expected, 1) is None


@pytest.mark.parametrize("kind", [list, tuple])
def test_an_attribute_is_not_taken_for_an_equal_one_with_other_types(fast, kind):
    fast.image_std = kind([1.0] * 3)
    floats = conversion_for(fast, {})
    fast.image_std = kind([1] * 3)
    assert conversion_for(fast, {}) is not floats
    fast.image_std = kind([1.0] * 3)
    assert conversion_for(fast, {}) is floats


def test_another_default_device_is_left_to_the_original():
    fast = pixmill.accelerate(original := built("Qwen2VL"))
    with torch.device("meta"):
        ours, theirs = (each(PHOTO, return_tensors="pt") for each in (fast, original))
        assert "default device" in pixmill.explain(fast, PHOTO)
    assert [each.device for each in ours.values()] == [each.device for each in theirs.values()]


class Collator:
    def __init__(self, processor):
        self.processor = processor

    def __call__(self, images):
        return collated(images, self.processor)


def collated(images, processor):
    return processor(images, return_tensors="pt")


@pytest.mark.parametrize("holding", [Collator, lambda processor: functools.partial(collated, processor=processor)])
def test_a_collate_function_that_holds_one(original, holding):
    loader = DataLoader([PHOTO] * 2, 2, collate_fn=holding(original))
    assert "pass the loader or the dataset through pixmill.accelerate" in pixmill.explain(loader)
    with warnings.catch_warnings(action="error"):
        ours = pixmill.accelerate(loader)
    (taken,) = pixmill.explain(ours).taken_over
    assert taken.startswith("collate_fn.")
    assert difference(list(ours), list(loader), 2.01 / 255) is None
    assert not pixmill.explain(loader).taken_over


def test_a_held_processor_that_gains_nothing_is_named():
    collator = Collator(built("Donut"))
    with pytest.warns(UserWarning, match="DonutImageProcessor is not accelerated, as") as caught:
        assert pixmill.accelerate(collator) is collator
    assert [each.filename for each in caught] == [__file__]


def test_a_tokenizer_comes_back_as_it_is():
    tokenizer = clip_processor().tokenizer
    with pytest.warns(UserWarning, match="found nothing to convert"):
        assert pixmill.accelerate(tokenizer) is tokenizer


def test_the_check_is_no_part_of_an_explanation(fast):
    assert pixmill.explain(Collator(fast), PHOTO).kernel_calls == 1


def test_every_kind_of_input(original, fast, tmp_path):
    PHOTO.save(tmp_path / "photo.png")
    batch = np.stack([np.array(PHOTO)] * 2)
    transparent = picture(20, 30)
    transparent.info["transparency"] = transparent.getpixel((0, 0))
    inputs = [str(tmp_path / "photo.png"), batch, torch.from_numpy(batch), [[PHOTO], [PHOTO, PHOTO]], (PHOTO, batch[0])]
    for images in [*inputs, picture(3, 9, "HWC array"), transparent]:
        assert assert_like_original(original, images, fast=fast, do_convert_rgb=True) is not None
    assert assert_like_original(original, picture(3, 9, "HWC array"), input_data_format="channels_last") is not None


def test_a_result_shares_nothing_with_its_input(fast):
    image = picture(16, 16, "CHW tensor")
    fast(image, do_rescale=False, do_normalize=False, return_tensors="pt")["pixel_values"].zero_()
    assert torch.equal(image, picture(16, 16, "CHW tensor"))


def test_a_file_is_decoded_only_where_it_is_needed(without_original):
    original, data = built("CLIP", size=16, crop_size=16), jpeg_of(picture(64, 320))
    fast, image = pixmill.accelerate(original), pixmill.open_image(data)
    assert "320 pixels" not in (explanation := pixmill.explain(fast, image))
    assert "decode (" in explanation
    ours = fast([image, pixmill.open_image(data)], return_tensors="pt")
    assert image._im is None
    assert difference(ours, original([PIL.Image.open(io.BytesIO(data))] * 2, return_tensors="pt"), 0.016) is None


@pytest.mark.parametrize("transparency", [{}, {"transparency": PHOTO.getpixel((0, 0))}])
def test_a_png_file_is_decoded_early_only_for_its_transparency(original, transparency):
    PHOTO.save(file := io.BytesIO(), "PNG", **transparency)
    image = pixmill.open_image(file.getvalue())
    ours = pixmill.accelerate(original)(image, do_convert_rgb=True, do_resize=False)
    assert (image._im is None) == (not transparency)
    assert difference(ours, original(image, do_convert_rgb=True, do_resize=False), 1e-6) is None


@pytest.mark.parametrize("name", ["ViT", "Detr"])
def test_a_list_runs_on_several_threads(name, without_original):
    fast, images = pixmill.accelerate(built(name, size={"height": 600, "width": 600})), [picture(700, 700)] * 4
    expected = fast(images, return_tensors="pt")
    with (
        mock.patch("torch.get_num_threads", return_value=2),
        mock.patch.object(threads, "run_together", wraps=threads.run_together) as together,
    ):
        assert difference(fast(images, return_tensors="pt"), expected, 0) is None
    assert max(len(call.args[0]) for call in together.call_args_list) == 2


def test_threads_may_share_one(original, fast, without_original):
    images = [picture(20 + i, 50 - i) for i in range(12)]
    with ThreadPoolExecutor(4) as pool:
        assert difference(list(pool.map(fast, images)), list(map(original, images)), 2.01 / 255) is None


@pytest.mark.parametrize(
    ("inputs", "arguments"),
    [
        ([], {}),
        ([[]], {}),
        ([None], {}),
        ([PHOTO], {"size": {"depth": 3}}),
        ([PHOTO], {"sise": 3}),
        ([PHOTO], {"resample": 4}),
    ],
)
def test_errors_are_the_originals(original, fast, inputs, arguments):
    with pytest.raises(Exception) as theirs:  # noqa: PT011
        original.preprocess(*inputs, **arguments)
    with pytest.raises(theirs.type) as ours:
        fast.preprocess(*inputs, **arguments)
    assert str(ours.value) == str(theirs.value)


def test_a_gradient_is_kept(fast):
    image = picture(20, 30, "float tensor").requires_grad_()
    fast(image, return_tensors="pt")["pixel_values"].sum().backward()
    assert image.grad.all()


def test_an_unknown_argument_is_left_to_the_original():
    class Kwargs(transformers.processing_utils.ImagesKwargs, total=False):
        do_sharpen: bool

    class Sharpening(transformers.ViTImageProcessor):
        valid_kwargs = Kwargs

    fast = pixmill.accelerate(Sharpening(size=SIZE))
    assert "does not know the argument do_sharpen" in pixmill.explain(fast, PHOTO, do_sharpen=True)
    assert pixmill.explain(fast, PHOTO).kernel_calls == 1


def test_a_failed_check_leaves_the_work_to_the_original(original, fast):
    with mock.patch.object(Conversion, "rescaled", lambda self, image: image):
        with pytest.warns(UserWarning, match="failed on a probe image: pixel_values is off by"):
            assert difference(fast(PHOTO), original(PHOTO), 0) is None
        with warnings.catch_warnings(action="error"):
            assert "failed on a probe image" in pixmill.explain(fast, PHOTO).left[0]


def test_the_check_sees_how_a_crop_is_rounded():
    fast = pixmill.accelerate(built("CLIP", size=224))
    with (
        mock.patch.object(Conversion, "cropped_to", lambda self, image, size: F.center_crop(image, size)),
        pytest.warns(UserWarning, match="failed on a probe image"),
    ):
        fast(PHOTO)


def inverted(self, image, *args, **kwargs):
    return 255 - image[..., :16, :16]


def test_a_subclass_keeps_its_methods():
    harmless = type("Harmless", (transformers.ViTImageProcessor,), {"post_process": inverted, "size": SIZE})
    assert_like_original(harmless(), PHOTO)
    own = type("Own", (transformers.ViTImageProcessor,), {"resize": inverted})()
    with pytest.warns(UserWarning, match="Own is not accelerated, as its resize is the user's"):
        assert_like_original(own, PHOTO, fast=pixmill.accelerate(own), converted=False)
    derived = type("Derived", (type(pixmill.accelerate(harmless())),), {"resize": inverted})()
    assert difference(derived(PHOTO), own(PHOTO), 0) is None


def test_a_property_is_read_on_every_call():
    sides = itertools.count(8)
    size = property(lambda self: next(sides), lambda self, value: None)
    with pytest.warns(UserWarning, match="its size is the user's"):
        fast = pixmill.accelerate(type("Growing", (transformers.ViTImageProcessor,), {"size": size})())
    assert len({fast(PHOTO)["pixel_values"][0].shape for _ in range(3)}) == 3


@pytest.mark.parametrize("where", ["instance", "subclass", "class", "base"])
def test_a_patch_counts_for_as_long_as_it_lasts(original, fast, where):
    usual = [fast(PHOTO) for _ in range(4)][-1]
    owner = {"instance": fast, "subclass": type(fast), "class": type(original), "base": type(original).__base__}[where]
    with mock.patch.object(owner, "resize", inverted.__get__(fast) if owner is fast else inverted):
        result = fast(PHOTO, do_rescale=False, do_normalize=False)["pixel_values"][0]
        assert np.array_equal(result.permute(1, 2, 0), 255 - np.array(PHOTO)[:16, :16])
        assert "its resize is the user's" in pixmill.explain(fast)
    assert difference(fast(PHOTO), usual, 0) is None
    assert pixmill.explain(fast).kernel_calls == 1


def test_a_patch_may_be_there_from_the_start():
    own = type("Own", (transformers.ViTImageProcessor,), {})(size=SIZE)
    fast = pixmill.accelerate(type(own)(size=SIZE))
    with mock.patch.object(transformers.ViTImageProcessor, "preprocess", inverted):
        assert "its preprocess is the user's" in pixmill.explain(fast)
    assert_like_original(own, PHOTO, fast=fast)


def test_a_patched_function_counts(original):
    fast, module = pixmill.accelerate(original), sys.modules[type(original).__base__.__module__]
    fast(PHOTO, size={"shortest_edge": 12})
    with mock.patch.object(module, "get_resize_output_image_size", return_value=(5, 6)):
        assert fast(PHOTO, size={"shortest_edge": 12})["pixel_values"][0].shape == (3, 5, 6)


@pytest.mark.long  # the notebook runs all three too
def test_pipeline_trainer_and_datasets(original, fast, tmp_path, without_original):
    datasets = pytest.importorskip("datasets")
    model = transformers.ViTForImageClassification(transformers.ViTConfig(**TINY))
    pipelines = [
        transformers.pipeline("image-classification", model, image_processor=each) for each in (fast, original)
    ]
    assert pipelines[0].image_processor is fast
    ours, theirs = ([each["score"] for each in pipeline(PHOTO)] for pipeline in pipelines)
    assert ours == pytest.approx(theirs, abs=1e-4)

    def prepare(batch):
        return {**fast(batch["image"], return_tensors="pt"), "labels": batch["label"]}

    data = datasets.Dataset.from_dict({"image": [PHOTO] * 2, "label": [0, 1]})
    assert np.shape(data.map(prepare, batched=True)[0]["pixel_values"]) == (3, 16, 16)
    assert datasets.fingerprint.Hasher.hash(fast) == datasets.fingerprint.Hasher.hash(pixmill.accelerate(original))
    how = transformers.TrainingArguments(tmp_path, max_steps=1, remove_unused_columns=False, use_cpu=True)
    trainer = transformers.Trainer(model, how, train_dataset=data.with_transform(prepare), processing_class=fast)
    trainer.train()
    assert (tmp_path / "checkpoint-1/preprocessor_config.json").read_text() == original.to_json_string()


@pytest.mark.parametrize("name", ["ViT", "CLIP", "ConvNext", "DINOv3ViT", "DPT"])
def test_plans_and_onnx(name):
    onnxruntime = pytest.importorskip("onnxruntime")
    size = {"shortest_edge": 20} if name in ("CLIP", "ConvNext") else SIZE
    original = built(name, size=size, crop_size=SIZE, **{"keep_aspect_ratio": True} if name == "DPT" else {})
    model = pixmill.to_onnx(original, pixmill.Spec((1, None, None, 3), np.uint8, "NHWC"))
    session = onnxruntime.InferenceSession(model.SerializeToString())
    for height, width in (40, 70), (63, 30):
        image = np.array(picture(8, 8).resize((width, height), PIL.Image.BILINEAR))
        expected = pixmill.accelerate(original)(image, return_tensors="pt")["pixel_values"]
        planned = pickle.loads(pickle.dumps(pixmill.plan(original, pixmill.Spec(image.shape, np.uint8, "HWC"))))
        assert torch.equal(planned.submit(image), expected[0])
        assert not planned.live_steps
        (served,) = session.run(None, {"image": image[None]})
        assert np.abs(served - expected.numpy()).max() <= 1.01 / 255 / min(original.image_std)


def test_what_cannot_be_planned_is_named():
    spec = pixmill.Spec((20, 30, 3), np.uint8, "HWC")
    pan = {"pan_and_scan_min_crop_size": 9, "pan_and_scan_max_num_crops": 4, "pan_and_scan_min_ratio_to_activate": 1.2}
    with pytest.raises(pixmill.InvalidArgument, match="Gemma3ImageProcessor, as it makes patches, tiles or crops"):
        pixmill.plan(built("Gemma3", size=SIZE, do_pan_and_scan=True, **pan), spec)
    with pytest.raises(pixmill.InvalidArgument, match="DonutImageProcessor has its own"):
        pixmill.to_onnx(built("Donut"), spec)
    with pytest.raises(pixmill.InvalidArgument, match="needs RGB images here, got 4 channels"):
        pixmill.plan(built("ViT", size=SIZE), pixmill.Spec((20, 30, 4), np.uint8, "HWC"))
    with pytest.raises(pixmill.InvalidArgument, match="pass its image_processor"):
        pixmill.plan(clip_processor(), spec)
    with pytest.raises(pixmill.InvalidArgument, match="its __call__ is the user's"):
        pixmill.plan(type("Own", (transformers.ViTImageProcessor,), {"__call__": inverted})(), spec)


@pytest.mark.long
def test_on_the_gpu_simulator():
    code = """
        import pixmill
        from support.gpu.without_gpu import stop_busy_waiting
        from support.processors import built, picture
        from pixmill.interop.processors.checking import difference
        stop_busy_waiting()
        images = [picture(6, 9), picture(8, 5)]
        for name, size in ("ViT", 4), ("Detr", {"shortest_edge": 4, "longest_edge": 200}):
            fast = pixmill.accelerate(built(name, size=size))
            assert "(cuda:0)" in pixmill.explain(fast, images, device="cuda")
            ours, on_the_cpu = (fast(images, device=device, return_tensors="pt") for device in ("cuda", None))
            assert difference(ours, on_the_cpu, 1e-5) is None
    """
    run_python(code, NUMBA_ENABLE_CUDASIM=1)
