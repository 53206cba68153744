"""The fixed-size and the padded families against transformers."""

import pytest

from support.processors import assert_like_original_on_odd_pictures, built

SMALL = {"height": 24, "width": 40}
FAMILIES = {
    "ViT": {"size": SMALL},
    "CLIP": {"size": {"shortest_edge": 21}, "crop_size": SMALL},
    "ConvNext": {"size": {"shortest_edge": 24}},
    "DINOv3ViT": {"size": SMALL},
    "Gemma3": {"size": SMALL},
    "Beit": {"size": SMALL},
    "DPT": {"size": SMALL},
    "Segformer": {"size": SMALL},
    "Detr": {"size": {"shortest_edge": 40, "longest_edge": 67}},
    "Yolos": {"size": {"shortest_edge": 40, "longest_edge": 67}},
    "RTDetr": {"size": SMALL},
    "RfDetr": {"size": SMALL},
    "Sam": {"size": {"longest_edge": 48}, "pad_size": {"height": 48, "width": 48}},
    "Sam2": {"size": SMALL},
}


@pytest.mark.parametrize("name", FAMILIES)
def test_odd_shapes_and_modes(name):
    assert_like_original_on_odd_pictures(built(name, **FAMILIES[name]), return_tensors="pt")
