"""What `show` draws, read back from the picture's pixels."""

import io
import pickle
import sys

import numpy as np
import PIL.Image
import pytest
import torch
from hypothesis import given, settings
from torchvision import tv_tensors

import pixmill
from pixmill import Boxes, KeyPoints, Mask, show
from pixmill import functional as F
from pixmill.core.pillow import MODES
from pixmill.display.overlay import PALETTE
from pixmill.testing import samples
from support import in_containers, noise, to_array

IMAGE = noise(3, 160, 200)
BLACK = np.zeros((160, 200, 3), np.uint8)
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def extent(picture, colour=None):
    """Left, top, right and bottom of what has the colour, or of what is not black."""
    pixels = np.asarray(picture)
    rows, columns = np.nonzero(pixels.any(-1) if colour is None else (pixels == colour).all(-1))
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def test_every_container_and_layout_shows_its_own_pixels():
    floats = IMAGE / 255
    inputs = [*in_containers(IMAGE).values(), tv_tensors.Image(IMAGE), floats, floats.clone().requires_grad_()]
    for picture in [*map(show, inputs), show(IMAGE.numpy(), layout="CHW"), show(IMAGE.permute(2, 1, 0), layout="WHC")]:
        assert np.array_equal(picture, to_array(IMAGE))


def test_an_opened_file_is_shown(tmp_path):
    PIL.Image.fromarray(to_array(IMAGE)).save(tmp_path / "noise.png")
    assert np.array_equal(show(pixmill.open_image(tmp_path / "noise.png")), to_array(IMAGE))


def test_mean_and_std_give_the_true_colours_back():
    assert np.array_equal(show(F.normalize(IMAGE / 255, MEAN, STD), mean=MEAN, std=STD), to_array(IMAGE))


@pytest.mark.parametrize(
    ("values", "levels", "remark"),
    [
        (torch.tensor([-2.0, -1, 2]), [0, 64, 255], "stretched from -2 to 2"),
        (torch.tensor([-0.1, 0.25, 1.1], dtype=torch.bfloat16), [0, 64, 255], ""),
        (np.array([0, 1000, 4000], ">u2"), [0, 64, 255], "stretched from 0 to 4000"),
        (np.array([-1.7e308, 0, 1.7e308]), [0, 128, 255], "stretched from -1.7e+308 to 1.7e+308"),
        (np.array([False, True, True]), [0, 255, 255], ""),
        (torch.tensor([7, 7, 7]), [128, 128, 128], "all 7"),
    ],
)
def test_any_range_is_made_visible_and_says_so(tiles, values, levels, remark):
    show(values[None], size=3)
    assert (np.asarray(tiles[0].picture)[0, :, 0].tolist(), tiles[0].detail) == (levels, remark)


def test_pixels_that_are_not_finite_stand_out(tiles):
    show(torch.tensor([[0.0, float("nan"), float("inf"), 1]]), size=4)
    assert np.asarray(tiles[0].picture)[0].tolist() == [[0, 0, 0], [255, 0, 255], [255, 0, 255], [255, 255, 255]]
    assert "2 not finite" in tiles[0].detail


@pytest.mark.parametrize("mode", MODES)
def test_every_pil_mode(mode):
    assert show(PIL.Image.new(mode, (5, 4))).mode == "RGB"


def test_palettes_and_transparency():
    indexed = PIL.Image.new("P", (4, 4), 1)
    indexed.putpalette([0, 0, 0, 10, 200, 30])
    assert show(indexed).getcolors()[0][1] == (10, 200, 30)
    for clear in (show(PIL.Image.new("RGBA", (4, 4), (255, 0, 0, 0))), show(np.zeros((4, 4, 4), np.uint8), alpha=True)):
        assert {colour for _, colour in clear.getcolors()} == {(255,) * 3, (214,) * 3}


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_a_fourth_band_is_a_picture_of_its_own(tiles, dtype):
    show(np.ones((4, 4, 4), dtype) * np.array([1, 1, 1, 0], dtype))
    assert [tile.title for tile in tiles] == [f"channel {band}" for band in range(4)]
    assert "alpha=True" in tiles.footer


def test_bands_and_a_value_range(tiles):
    image = np.broadcast_to(np.uint16([0, 1000, 2000, 3000, 9000, 200]), (4, 4, 6))
    for bands, colour in [((3, 2, 1), (255, 170, 85)), (-1, (17,) * 3), ([4], (255,) * 3)]:
        show(image, bands=bands, value_range=(0, 3000))
        assert [(tile.picture.getpixel((0, 0)), tile.detail) for tile in tiles] == [
            (colour, "stretched from 0 to 3000")
        ]
    show(image, bands=[5, 1])
    assert [tile.title for tile in tiles] == ["channel 5", "channel 1"]
    pixmill.preview(pixmill.transforms.Pad(1), image, draws=1, bands=(3, 2, 1), value_range=(0, 3000))
    assert [tile.picture.getpixel((80, 80)) for tile in tiles] == [(255, 170, 85)] * 2


def test_percentiles_stretch_each_band_past_its_outliers(tiles):
    ramp = np.arange(101.0).reshape(1, 101, 1) * [1, 10, 100]
    ramp[0, -1] = 1e9
    show(ramp, percentiles=(10, 90), size=101)
    assert [tiles[0].picture.getpixel((x, 0)) for x in (5, 30, 95)] == [(0,) * 3, (64,) * 3, (255,) * 3]


def test_a_detectors_plain_output_is_drawn_as_marked_ones_are():
    boxes, points = (
        torch.tensor([[20.0, 40, 120, 100], [90, 110, 150, 150]]),
        torch.tensor([[[30.0, 60, 1]], [[9, 9, 0]]]),
    )
    masks = torch.zeros(2, 1, 160, 200)
    masks[0, 0, 50:90, 30:100] = 0.8
    plain = {"boxes": boxes.requires_grad_(), "labels": torch.tensor([1, 0]), "masks": masks, "keypoints": points}
    shown = KeyPoints([[[30.0, 60]], [[np.nan, np.nan]]], (160, 200))
    marked = plain | {"boxes": Boxes(boxes, "XYXY", (160, 200)), "masks": Mask(masks), "keypoints": shown}
    assert show(BLACK, plain).tobytes() == show(BLACK, marked).tobytes()
    as_lists = {"boxes": boxes.tolist(), "labels": [1, 0], "scores": [0.931, 0.5]}
    by_name = {"boxes": boxes, "labels": torch.tensor([1, 0])}
    assert show(BLACK, as_lists).tobytes() == show(BLACK, by_name, names=["0 0.50", "1 0.93"]).tobytes()


@pytest.mark.parametrize("empty", [{}, {"boxes": torch.tensor([]), "labels": []}])
@pytest.mark.parametrize("images", [[BLACK] * 2, np.stack([BLACK] * 2)], ids=["list", "batch"])
def test_an_image_without_objects_gets_none_of_its_neighbours(tiles, images, empty):
    output = {
        "boxes": torch.tensor([[20.0, 40, 60, 70], [90, 110, 150, 150]]),
        "keypoints": torch.tensor([[[30.0, 60, 1]], [[99, 120, 1]]]),
        "labels": [1, 0],
    }
    show(BLACK, output, size=200)
    alone = tiles[0].picture.tobytes()
    show(images, [empty, output], size=200)
    assert not np.asarray(tiles[0].picture).any()
    assert tiles[1].picture.tobytes() == alone


def test_each_image_gets_its_own_detections(tiles):
    outputs = [{"boxes": torch.tensor([[20.0, 40, 60, 70]]), "scores": torch.ones(1)}, {"boxes": torch.zeros(0, 4)}]
    show([BLACK[:80, :100], BLACK], outputs, size=200)
    assert np.abs(np.subtract(extent(tiles[0].picture), (40, 66, 120, 140))).max() <= 2  # with its score on top
    assert not np.asarray(tiles[1].picture).any()


@pytest.mark.parametrize("format", ["XYXY", "XYWH", "CXCYWH"])
@pytest.mark.parametrize("size", [100, 200, 400])
def test_a_box_is_drawn_where_it_is(format, size):
    ours = F.convert_bounding_box_format(Boxes([[20.0, 40, 120, 100]], "XYXY", (160, 200)), new_format=format)
    theirs = tv_tensors.BoundingBoxes(ours.data, format=format, canvas_size=(160, 200))
    for boxes in (ours, theirs):
        expected = np.array([20, 40, 120, 100]) * size / 200
        assert np.abs(extent(show(BLACK, boxes, size=size)) - expected).max() <= 2


def test_a_rotated_box_is_drawn_turned():
    turned = show(BLACK, Boxes([[100.0, 80, 100, 20, 90]], "CXCYWHR", (160, 200)))
    assert np.abs(np.subtract(extent(turned), (90, 30, 110, 130))).max() <= 2


def test_a_keypoint_is_drawn_on_its_pixel():
    left, top, right, bottom = extent(show(BLACK, KeyPoints([[150, 30]], (160, 200))), PALETTE[0])
    assert np.abs([(left + right) / 2 - 150.5, (top + bottom) / 2 - 30.5]).max() <= 0.5


def test_masks_tint_their_own_pixels_with_a_colour_for_each_label():
    labels = np.zeros((160, 200), np.uint8)
    labels[10:50, 20:60], labels[90:120, 100:180] = 1, 2
    stack = np.stack([labels == 1, labels == 2])
    masks = (
        Mask(labels),
        tv_tensors.Mask(labels),
        Mask(PIL.Image.fromarray(labels)),
        Mask(labels[..., None], layout="HWC"),
    )
    first, *others = (
        np.asarray(show(BLACK, {"masks": m, "labels": [1, 2]}, titles="").crop((10, 10, 210, 170))) for m in masks
    )
    assert all(np.array_equal(other, first) for other in others)
    objects = np.asarray(show(BLACK, {"masks": Mask(stack), "labels": [1, 2]}))
    assert np.array_equal(objects, first)
    assert np.array_equal(objects.any(-1), labels > 0)
    assert tuple(objects[30, 40]) != tuple(objects[100, 140])


def test_labels_are_written_on_boxes_in_the_words_given():
    target = {"boxes": Boxes([[20, 40, 120, 100]], "XYXY", (160, 200)), "labels": torch.tensor([1])}
    named = show(BLACK, target, names=["cat", "dog"])
    assert extent(named, PALETTE[1])[1] < 30
    assert named == show(BLACK, target, names={1: "dog"}) != show(BLACK, target)


def test_wild_coordinates_and_empty_annotations_do_no_harm():
    wild = np.array([[np.nan, 0, 5, 5], [-1e30, -1e30, 1e30, 1e30], [np.inf] * 4])
    target = {"boxes": Boxes(wild, "XYXY", (160, 200)), "points": KeyPoints(wild[:, :2], (160, 200))}
    empty = Boxes([], "XYXY", (160, 200)), KeyPoints([], (160, 200)), Mask(np.zeros((0, 160, 200)))
    assert np.array_equal(show(BLACK, target), BLACK)
    assert np.array_equal(show(BLACK, *empty, {"labels": torch.zeros(0, dtype=torch.int64)}), BLACK)


def test_annotations_alone_get_a_canvas():
    assert show(Boxes([[1, 2, 30, 40]], "XYXY", (160, 200))).size == show(Mask(np.eye(160, 200))).size == (200, 160)


def test_each_image_of_a_batch_gets_its_own_annotations(tiles):
    boxes = [Boxes([[10 + 50 * i, 40, 50 + 50 * i, 100]], "XYXY", (160, 200)) for i in range(3)]
    masks = np.zeros((3, 160, 200), np.uint8)
    for i, mask in enumerate(masks):
        mask[40:100, 10 + 50 * i : 50 + 50 * i] = 1
    batch, targets = np.stack([BLACK] * 3), [{"boxes": box} for box in boxes]
    ways = (batch, boxes), (batch, targets), ([BLACK] * 3, targets), list(zip(batch, targets, strict=True))
    ways += (batch, masks), {"image": batch, "mask": masks}
    for value in (*ways, (batch, Mask(masks)), (np.stack([batch] * 2, 1), Mask(masks))):
        show(value, size=200)
        lefts = [extent(tile.picture)[0] for tile in tiles[:: len(tiles) // 3]]
        assert np.abs(np.subtract(lefts, [10, 60, 110])).max() <= 2


@pytest.mark.parametrize(
    ("value", "titles"),
    [
        ((IMAGE, 1), ["dog"]),
        ((IMAGE, "a name"), ["a name"]),
        ([(IMAGE, 0), (IMAGE, 1)], ["cat", "dog"]),
        ((noise(2, 3, 8, 8), torch.tensor([1, 0])), ["[0] dog", "[1] cat"]),
        (([noise(2, 3, 8, 8), noise(2, 3, 8, 8)], torch.tensor([1, 0])), ["[0] dog", "[1] cat"] * 2),
        ((noise(2, 3, 8, 8), torch.rand(2, 10)), ["[0]", "[1]"]),
        ((IMAGE, {"boxes": torch.rand(5, 4)}), [""]),
        ({"left": IMAGE, "right": IMAGE.flip(-1), "id": 7}, ["left", "right"]),
        (list(in_containers(IMAGE).values()), [""] * len(in_containers(IMAGE))),
        (noise(2, 2, 3, 8, 8), ["[0, 0]", "[0, 1]", "[1, 0]", "[1, 1]"]),
        (noise(2, 8, 8), ["channel 0", "channel 1"]),
        (torch.zeros(3, 0, 5), [""]),
    ],
)
def test_what_counts_as_a_picture_and_its_title(tiles, value, titles):
    show(value, names=["cat", "dog"])
    assert [tile.title for tile in tiles] == titles


def test_a_large_batch_is_cut_short_and_a_wrong_layout_gets_a_hint(tiles):
    show(noise(70, 3, 4, 4))
    assert (len(tiles), tiles.footer) == (64, "The first 64 of 70 pictures.")
    show(np.zeros((3, 20, 30), np.uint8))
    assert "layout=" in tiles.footer


def test_columns_and_long_titles_shape_the_sheet():
    row, column = (show([IMAGE] * 4, columns=columns, size=200) for columns in (4, 1))
    assert (row.size, column.size) == ((850, 180), (220, 690))
    titled = show([IMAGE] * 4, titles=["word " * 500, "W" * 500, "two\nlines", "ü"], size=200)
    assert titled.width == row.width
    assert row.height < titled.height < row.height + 60


def test_the_input_is_left_alone_and_the_picture_is_a_pil_image():
    image = PIL.Image.fromarray(BLACK)
    picture = show(image, Boxes([[20, 40, 120, 100]], "XYXY", (160, 200)))
    assert not np.asarray(image).any()
    assert PIL.Image.open(io.BytesIO(picture._repr_png_())).tobytes() == picture.tobytes()
    assert pickle.loads(pickle.dumps(picture)) == picture


@pytest.mark.parametrize(("terminal", "display", "opened"), [(True, True, 1), (True, False, 0), (False, True, 0)])
def test_a_viewer_opens_only_from_a_terminal(monkeypatch, terminal, display, opened):
    calls = []
    monkeypatch.setattr(PIL.Image.Image, "show", lambda image: calls.append(image))
    monkeypatch.setattr(sys, "stdout", type("Stream", (), {"isatty": lambda self: terminal})())
    show(IMAGE, display=display)
    assert len(calls) == opened


@pytest.mark.parametrize(
    ("error", "message", "inputs", "options"),
    [
        (TypeError, "must hold an image", (), {}),
        (TypeError, "must hold an image.*photo.jpg", ("photo.jpg",), {}),
        (TypeError, "must hold an image", (torch.zeros(5),), {}),
        (TypeError, "complex64", (IMAGE.to(torch.complex64),), {}),
        (TypeError, "meta", (IMAGE.to("meta"),), {}),
        (ValueError, "titles.*2 images, got 1", (IMAGE, IMAGE), {"titles": "one"}),
        (TypeError, "titles", (IMAGE,), {"titles": 3}),
        (TypeError, "names", (IMAGE,), {"names": "cat"}),
        (ValueError, "columns", (IMAGE,), {"columns": 0}),
        (ValueError, "size", (IMAGE,), {"size": 10**6}),
        (ValueError, "bands.*3 channels", (IMAGE,), {"bands": (0, 1, 3)}),
        (ValueError, "value_range.*lower first", (IMAGE,), {"value_range": (5, 5)}),
        (ValueError, "percentiles", (IMAGE,), {"percentiles": (2, 101)}),
        (ValueError, "either", (IMAGE,), {"value_range": (0, 1), "percentiles": (2, 98)}),
        (ValueError, "layout", (IMAGE,), {"layout": "NCHW"}),
        (ValueError, "mean and std.*3 channels", (IMAGE / 255,), {"mean": [0.5, 0.5]}),
    ],
)
def test_a_mistake_is_named(error, message, inputs, options):
    with pytest.raises(error, match=message):
        show(*inputs, **options)


@settings(max_examples=40)
@given(samples(box_format="any", dtype="any", mode="any", channels="any"))
def test_any_sample_is_shown(sample):
    assert show(sample, size=24).mode == "RGB"
