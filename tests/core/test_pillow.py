"""PIL images keep their mode and its meaning, however Pillow holds their pixels."""

import io
import pickle

import numpy as np
import PIL.Image
import pytest
from torchvision.transforms.v2 import functional as TF

from pixmill import functional as F
from pixmill import transforms as T
from pixmill.core import pillow
from support import PIL_MODES, as_chw, assert_same, noise, pil_image, to_array, to_pil

each_mode = pytest.mark.parametrize("mode", PIL_MODES)


@pytest.fixture(autouse=True, params=["in place", "copied"])
def access(request, monkeypatch):
    """Also as under a Pillow whose rows cannot be found."""
    if request.param == "copied":
        monkeypatch.setattr(pillow, "ROW_TABLE_OFFSET", None)
    else:
        assert pillow.ROW_TABLE_OFFSET is not None, "this Pillow's images are copied, which is slow"


def assert_same_image(actual, expected, tolerance=0):
    assert (actual.mode, actual.getpalette()) == (expected.mode, expected.getpalette())
    assert_same(actual, expected, tolerance)


@pytest.mark.parametrize("mode", [*PIL_MODES, "I;16B", "PA", "YCbCr", "HSV", "RGBX"])
@pytest.mark.parametrize("size", [(1, 1), (9, 70)])
def test_moves_are_pillows(mode, size):
    image = pil_image(mode, *size)
    for move in (lambda F: F.hflip(image), lambda F: F.vflip(image), lambda F: F.crop(image, -1, 0, 5, 67)):
        assert_same_image(move(F), move(TF))
    assert_same_image(image, pil_image(mode, *size))


@each_mode
def test_pad_is_torchvisions(mode):
    image = pil_image(mode, 9, 70)
    assert_same_image(F.pad(image, [1, 2, 3, 4], 1), TF.pad(image, [1, 2, 3, 4], 1))
    assert_same_image(F.center_crop(image, [12, 40]), TF.center_crop(image, [12, 40]))
    reflected = F.pad(image, 3, padding_mode="reflect")
    assert (reflected.mode, reflected.getpalette()) == (mode, image.getpalette())
    assert_same(reflected, F.pad(as_chw(image), 3, padding_mode="reflect"))


@pytest.mark.parametrize(("mode", "tolerance"), [("L", 1), ("RGB", 1), ("CMYK", 1), ("I", 1), ("I;16", 1), ("F", 1e-6)])
def test_resize_is_near_pillows(mode, tolerance):
    image = pil_image(mode, 30, 70)
    assert_same_image(F.resize(image, [13, 41]), TF.resize(image, [13, 41]), tolerance)


@pytest.mark.parametrize("mode", ["1", "P"])
def test_indices_are_never_blended(mode):
    image = pil_image(mode, 32, 64)
    assert_same_image(F.resize(image, [8, 128], "bicubic"), TF.resize(image, [8, 128], "bicubic"))


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_alpha_weighs_colours_as_in_pillow(mode):
    """The box filter has Pillow's rounding, so this checks the weighing alone."""
    image = pil_image(mode, 200, 300)
    assert_same_image(F.resize(image, [150, 170], "box"), TF.resize(image, [150, 170], "box"))


def test_no_colour_bleeds_from_transparent_pixels():
    array = np.array([[[255, 0, 0, 0], [0, 0, 255, 255]]], np.uint8)
    assert F.resize(PIL.Image.fromarray(array), [1, 1]).getpixel((0, 0)) == (0, 0, 255, 128)
    assert F.resize(array, [1, 1]).tolist() == [[[128, 0, 128, 128]]]


def test_palette_transparency_and_info_are_kept():
    image = pil_image("P", 5, 6)
    image.putpalette(noise(40).tolist(), "RGBA")
    image.info["dpi"] = (300, 300)
    result = F.crop(T.Pad(1)(image), 1, 1, 5, 6)
    assert result.convert("RGBA").tobytes() == image.convert("RGBA").tobytes()
    assert result.info == image.info
    assert result.info is not image.info


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("RGB", "jpg"), ("P", "gif"), ("P", "png"), ("L", "bmp"), ("P", "bmp"), ("RGBA", "tiff"), ("I;16", "tiff")],
)
def test_files_that_are_not_loaded_yet_or_are_mapped(mode, suffix, tmp_path):
    """Pillow maps an uncompressed file, and a BMP's rows then run backwards."""
    pil_image(mode, 9, 70).save(path := tmp_path / f"image.{suffix}")
    with PIL.Image.open(path) as lazy, PIL.Image.open(path) as loaded:
        assert_same_image(F.hflip(lazy), TF.hflip(loaded))


def test_an_image_over_someone_elses_buffer():
    array = to_array(noise(4, 9, 70))
    upside_down = PIL.Image.frombuffer("RGBA", (60, 9), array.tobytes(), "raw", "RGBA", 280, -1)
    assert upside_down.readonly
    assert_same(F.hflip(upside_down), array[::-1, 59::-1])


def test_an_image_in_several_blocks_of_memory():
    """Pillow splits one of over 16 MiB."""
    tensor = noise(3, 2100, 2100)
    image = to_pil(tensor)
    assert_same(F.vflip(image), tensor.flip(1))
    assert_same(F.resized_crop(image, 1900, 50, 200, 300, [20, 30]), F.resize(tensor[:, 1900:, 50:350], [20, 30]))


def test_the_current_frame_is_read():
    first, second, file = pil_image("L", 5, 6), pil_image("L", 7, 8, seed=1), io.BytesIO()
    first.save(file, "tiff", save_all=True, append_images=[second])
    with PIL.Image.open(file) as frames:
        assert_same_image(F.hflip(frames), TF.hflip(first))
        frames.seek(1)
        assert_same_image(F.hflip(frames), TF.hflip(second))


@each_mode
def test_pillow_can_go_on_with_a_result(mode):
    image = pil_image(mode, 9, 70)
    result, expected = F.hflip(image), TF.hflip(image)
    for use in (lambda x: x.convert("RGBA"), lambda x: x.resize((5, 4)), lambda x: pickle.loads(pickle.dumps(x))):
        assert_same_image(use(result), use(expected))
    assert (result.histogram(), result.getbbox()) == (expected.histogram(), expected.getbbox())
    result.putpixel((0, 0), 1)
    assert_same_image(image, pil_image(mode, 9, 70))


def test_an_image_with_no_pixels():
    assert F.hflip(PIL.Image.new("RGB", (0, 3))).size == (0, 3)
    assert F.pad(PIL.Image.new("L", (0, 0)), 1, 7).tobytes() == bytes([7] * 4)


def test_a_closed_or_cut_file_raises_pillows_error():
    pil_image("RGB", 90, 70).save(file := io.BytesIO(), "png")
    with pytest.raises(OSError, match="truncated"):
        F.hflip(PIL.Image.open(io.BytesIO(file.getvalue()[:9000])))
    (closed := PIL.Image.open(file)).load()
    closed.close()
    with pytest.raises(ValueError, match="closed"):
        F.hflip(closed)
