"""The fixed-size and the padded families against transformers."""

import numpy as np
import PIL.Image
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import pixmill
from pixmill.interop.processors.accelerated import why_not_accelerated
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

SMALL, BOUNDED = {"height": 24, "width": 40}, {"shortest_edge": 40, "longest_edge": 67}
SHORTEST = st.fixed_dictionaries({"shortest_edge": st.integers(8, 48)})
LIMITS = st.one_of(
    st.fixed_dictionaries({"shortest_edge": st.integers(20, 48), "longest_edge": st.integers(200, 300)}),
    st.fixed_dictionaries({"max_height": st.integers(32, 64), "max_width": st.integers(32, 64)}),
)
FLAG = st.booleans()
FRAMING = {"do_resize": FLAG, "do_center_crop": FLAG, "crop_size": heights_and_widths(), "do_pad": FLAG}
BASE = {"size": heights_and_widths() | SHORTEST | LIMITS, "pad_size": heights_and_widths(64, 90), **FRAMING}
DETR = BASE | {"size": heights_and_widths() | LIMITS, "do_convert_annotations": FLAG}
MAPS = BASE | {"do_reduce_labels": FLAG}
DPT = {"keep_aspect_ratio": FLAG, "ensure_multiple_of": st.integers(1, 7), "size_divisor": st.integers(1, 9)}
PAN = {"pan_and_scan_min_crop_size": 12, "pan_and_scan_max_num_crops": 4, "pan_and_scan_min_ratio_to_activate": 1.2}
SAM = {"size": {"longest_edge": 48}, "pad_size": {"height": 48, "width": 48}, "mask_size": {"longest_edge": 20}}

FAMILIES = {  # a small processor's options, and those to draw
    "ViT": ({"size": SMALL}, BASE),
    "CLIP": ({"size": {"shortest_edge": 21}, "crop_size": SMALL}, BASE),
    "ConvNext": ({"size": {"shortest_edge": 24}}, FRAMING | {"size": SHORTEST, "crop_pct": st.floats(0.5, 1)}),
    "DINOv3ViT": ({"size": SMALL}, BASE),
    "Llava": ({"size": {"shortest_edge": 21}, "crop_size": SMALL, "do_pad": True}, FRAMING),
    "Gemma3": ({"size": SMALL, **PAN}, {"size": heights_and_widths(), "do_pan_and_scan": FLAG}),
    "Beit": ({"size": SMALL}, MAPS),
    "DPT": ({"size": SMALL, "size_divisor": 5}, MAPS | DPT | {"size": heights_and_widths(16)}),
    "Segformer": ({"size": SMALL}, MAPS),
    "Detr": ({"size": BOUNDED}, DETR),
    "Yolos": ({"size": BOUNDED}, DETR),
    "RTDetr": ({"size": SMALL}, DETR),
    "RfDetr": ({"size": SMALL}, DETR),
    "Sam": (SAM, FRAMING | {"size": st.fixed_dictionaries({"longest_edge": st.integers(20, 48)})}),
    "Sam2": ({"size": SMALL, "mask_size": SMALL}, BASE | {"return_tensors": st.just("pt")}),
}
RELATIVES = "DeiT", "Bit", "Siglip", "Blip", "ConditionalDetr", "DeformableDetr", "GroundingDino"
LIKE_DETR = "ConditionalDetr", "DeformableDetr", "GroundingDino", "Yolos", "RfDetr"  # large, and the same code
WITH_MAPS, WITH_BOXES = ("Beit", "DPT", "Segformer", "Sam", "Sam2"), ("Detr", "Yolos", "RTDetr", "RfDetr")
WITHOUT_PIL = "DINOv3ViT", "RfDetr", "Sam2"
few_examples = settings(max_examples=max(settings().max_examples // 25, 1))


def size_of(image):
    if isinstance(image, PIL.Image.Image):
        return image.size[::-1]
    return image.shape[:2] if isinstance(image, np.ndarray) else image.shape[1:]


def label_maps(images, kind="L"):
    maps = [np.array(picture(*size_of(image), "L", seed=9)) // 43 * 51 for image in images]
    if kind in ("L", "P", "I"):
        return [PIL.Image.fromarray(each).convert(kind) for each in maps]
    return [each.astype(kind) for each in maps]


def annotations(images):
    def of_image(number, height, width):
        boxes = np.random.default_rng(number).uniform(0, 0.7, (number % 3 + 1, 4)) * [width, height, width, height]
        return [{"bbox": box, "category_id": i, "area": box[2] * box[3]} for i, box in enumerate(boxes.tolist())]

    return [{"image_id": i, "annotations": of_image(i, *size_of(image))} for i, image in enumerate(images)]


def companions(name, images):
    return [label_maps(images)] if name in WITH_MAPS else [annotations(images)] if name in WITH_BOXES else []


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.long] * (name in LIKE_DETR)) for name in (*FAMILIES, *RELATIVES)]
)
def test_at_its_defaults(name):
    images = [picture(37, 50)]
    assert assert_like_original(built(name), images, *companions(name, images), return_tensors="pt") is not None


@pytest.mark.parametrize("name", FAMILIES)
def test_odd_shapes_and_modes(name):
    assert_like_original_on_odd_pictures(built(name, **FAMILIES[name][0]), return_tensors="pt")


@pytest.mark.parametrize("name", FAMILIES)
@few_examples
@given(data=st.data(), images=pictures(), per_call=FLAG, annotated=FLAG)
def test_drawn_options(name, data, images, per_call, annotated):
    fixed, drawn = FAMILIES[name]
    chosen = {"return_tensors": "pt"} if name == "Sam2" else {}
    chosen |= data.draw(options(**drawn))
    with_pil = name not in WITHOUT_PIL and data.draw(st.sampled_from([False, False, True]))
    kind = f"{name}ImageProcessor{'Pil' * with_pil}"
    processor, arguments = (built(kind, **fixed), chosen) if per_call else (built(kind, **fixed | chosen), {})
    # A size that leaves every probe too large to pad, or without a pixel, leaves the work to the original.
    pads_to_a_size = (fixed | chosen).get("pad_size") and chosen.get("do_pad", processor.do_pad)
    converted = (is_usual(processor, images, **arguments) and not pads_to_a_size and not with_pil) or None
    others = companions(name, images) if annotated else []
    assert_like_original(processor, images, *others, converted=converted, **arguments)


@pytest.mark.parametrize("name", [name for name in FAMILIES if name not in WITHOUT_PIL])
@pytest.mark.parametrize("tensors", ["pt", None])
def test_the_pil_back_end(name, tensors):
    processor = built(f"{name}ImageProcessorPil", **FAMILIES[name][0])
    images = [picture(40, 70), picture(66, 31)]
    maps = [label_maps(images)] if name in ("Segformer", "Sam") else []
    assert assert_like_original(processor, images, *maps, return_tensors=tensors) is not None


@pytest.mark.parametrize("kind", ["L", "P", "I", "uint8", "int64", "float32"])
@pytest.mark.parametrize("reduced", [False, True])
def test_label_maps_of_any_type(kind, reduced):
    images, processor = [picture(40, 70), picture(66, 31)], built("Segformer", size=SMALL, do_reduce_labels=reduced)
    result = assert_like_original(processor, images, segmentation_maps=label_maps(images, kind), return_tensors="pt")
    assert (result["labels"].shape, result["labels"].dtype) == ((2, 24, 40), torch.int64)


@pytest.mark.parametrize("name", LIKE_DETR)
def test_detrs_relatives(name):
    images = [picture(40, 70), picture(66, 31)]
    assert assert_like_original(built(name, size=BOUNDED), images, annotations(images), return_tensors="pt")["labels"]


@pytest.mark.filterwarnings("ignore:__array__ implementation")
@pytest.mark.parametrize("name", ["Detr", "Yolos", "RfDetr"])
@pytest.mark.parametrize("arguments", [{}, {"do_convert_annotations": False}, {"do_resize": False}])
def test_polygons_and_keypoints(name, arguments):
    pytest.importorskip("pycocotools")
    images = [picture(40, 70), picture(66, 31)]
    targets = annotations(images)
    for each in [each for target in targets for each in target["annotations"]]:
        x, y, width, height = each["bbox"]
        each["segmentation"] = [[x, y, x + width, y, x, y + height], [1.0, 1.0, 9.0, 2.0, 4.0, 8.0]]
        each["keypoints"] = [x, y, 2]
    targets[1]["annotations"][0]["bbox"][2] = 0  # is dropped
    processor = built(name, size=BOUNDED, do_pad=True)
    arguments = {"return_segmentation_masks": True, "return_tensors": "pt", **arguments}
    result = assert_like_original(processor, images, targets, **arguments)
    for labels in result["labels"]:
        assert labels["masks"].shape == (1, *result["pixel_mask"].shape[1:])
        assert labels["masks"].any()


def test_panoptic_annotations(tmp_path):
    images, targets = [picture(40, 70), picture(66, 31)], []
    for number, ids in enumerate(label_maps(images, "uint8")):
        PIL.Image.fromarray(np.dstack([ids // 128 + 1, 0 * ids, 0 * ids])).save(tmp_path / f"{number}.png")
        segments = [{"id": i, "category_id": i, "iscrowd": 0, "area": 9} for i in (1, 2)]
        targets.append({"image_id": number, "file_name": f"{number}.png", "segments_info": segments})
    processor = built("Detr", size=BOUNDED, format="coco_panoptic")
    result = assert_like_original(processor, images, targets, masks_path=tmp_path, return_tensors="pt")
    assert result["labels"][1]["masks"].shape[1:] == result["pixel_mask"].shape[1:]


def test_pan_and_scan():
    processor, images = built("Gemma3", size=SMALL, **PAN), [picture(30, 100), picture(30, 30), picture(61, 29)]
    assert assert_like_original(processor, images, do_pan_and_scan=True)["num_crops"] == [3, 0, 2]


@pytest.mark.parametrize("name", ["LayoutLMv2", "Donut"])
def test_a_class_with_code_that_pixmill_does_not_know_keeps_it(name):
    with pytest.warns(UserWarning, match=f"{name}ImageProcessor has its own .*_preprocess"):
        fast = pixmill.accelerate(built(name))
    assert "which pixmill does not know" in pixmill.explain(fast)


@pytest.mark.long
def test_every_processor_of_transformers():
    """None gives other pixels, and those that only set options are converted."""
    transformers, images, converted = pytest.importorskip("transformers"), [picture(90, 130)], 0
    for name in [name for name in dir(transformers) if name.endswith(("ImageProcessor", "ImageProcessorPil"))]:
        try:
            processor = built(name)
            theirs = processor(images, return_tensors="pt")
        except Exception:  # it needs another package, other inputs, or a download
            continue
        if not why_not_accelerated(processor) and "pixel_values" in theirs:
            assert_like_original(processor, images, converted=None, return_tensors="pt")
            converted += not pixmill.explain(pixmill.accelerate(processor), images, return_tensors="pt").left
    assert converted > 50
