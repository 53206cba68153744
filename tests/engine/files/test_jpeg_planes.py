"""Our JPEG decoder gives Pillow's pixels in every region, leaves the rest to Pillow, and stays within its memory."""

import ast
import io
import random
import sys

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pixmill import functional as F
from pixmill import open_image
from pixmill.cpu_kernels import target
from pixmill.engine.files import jpeg_planes
from pixmill.engine.files.image_file import decodings_told_to
from pixmill.engine.files.jpeg_header import jpeg_header
from pixmill.engine.files.jpeg_planes import decoded_planes
from support import run_python
from support.image_files import by_pillow, jpeg_files, jpeg_sampled, picture, rare_jpeg_files, saved, segment
from support.jpeg_coding import jpeg_coded

FULL = 1, 1
SAMPLINGS = [
    [FULL],
    *([luma, FULL, FULL] for luma in (FULL, (2, 1), (1, 2), (2, 2))),
    *([luma, chroma, chroma] for luma, chroma in (((2, 2), (1, 2)), ((2, 2), (2, 1)), ((2, 1), (2, 1)))),
]
OURS = {
    *("4:4:4", "4:2:2", "4:2:0", "4:4:0", "grey", "grey in large units", "restart markers", "quality 100"),
    *("bytes after the end", "thumbnail", "fill bytes", "stereo pair", "4:2:2 in tall units", "4:4:4 in wide units"),
}
FILES = jpeg_files() | rare_jpeg_files()


def decoded(data, region, shrink=1):
    planes = decoded_planes(data, jpeg_header(data), region, shrink, 3)
    return planes and planes.in_colour(region, 3)


def regions_at_every_edge(height, width):
    for x in range(width):
        yield from ((0, x, height, width - x), (0, 0, height, x + 1), (x % height, x, 1, 1))
    for y in range(height):
        yield from ((y, 0, height - y, width), (0, 0, y + 1, width), (y, width // 2, min(2, height - y), 1))


def some_regions(height, width, count=4):
    rng = random.Random(0)
    yield 0, 0, height, width
    for top, left in ((rng.randrange(height), rng.randrange(width)) for _ in range(count)):
        yield top, left, rng.randint(1, height - top), rng.randint(1, width - left)


def assert_pillows_pixels(data, regions=some_regions):
    expected = np.asarray(by_pillow(data))
    for region in regions(*expected.shape[:2]):
        top, left, height, width = region
        assert np.array_equal(decoded(data, region), expected[top : top + height, left : left + width]), region


def decoder_of(data):
    """Which one a crop uses. Its pixels must be Pillow's either way."""
    told = []
    with decodings_told_to(lambda name, *_: told.append(name)):
        assert F.crop(open_image(data), 3, 5, 50, 70).tobytes() == by_pillow(data).crop((5, 3, 75, 53)).tobytes()
    return told


@pytest.mark.parametrize("name", FILES)
def test_each_kind_of_file_goes_to_its_decoder(name):
    assert decoder_of(FILES[name]) == ["pixmill" if name in OURS else "Pillow"]


@pytest.mark.parametrize("name", sorted(OURS))
def test_a_region_at_every_edge(name):
    assert_pillows_pixels(FILES[name], regions_at_every_edge)


@pytest.mark.parametrize("factors", SAMPLINGS)
def test_tiny_images_and_narrow_last_blocks(factors):
    for size in [(1, 1), (2, 3), (3, 4), (4, 5), (5, 6), (16, 16), (17, 17), (18, 18), (33, 34), (32, 35), (9, 49)]:
        assert_pillows_pixels(jpeg_sampled(factors, *size), regions_at_every_edge)


@pytest.mark.parametrize("factors", SAMPLINGS)
def test_any_huffman_codes_and_restart_interval(factors):
    rng = random.Random(str(factors))
    for interval in (0, 0, 1, 2, 7, 50, 1000):
        assert_pillows_pixels(jpeg_coded(rng, factors, 70, 101, interval))


def test_every_pair_of_chroma_levels():
    blue, red = np.indices((256, 256), np.uint8).repeat(8, 1).repeat(8, 2)  # a flat block is stored exactly
    image = PIL.Image.merge("YCbCr", [PIL.Image.fromarray(plane) for plane in (blue * 37 + red * 11, blue, red)])
    assert_pillows_pixels(saved(image, quality=100, subsampling=0), lambda *size: [(0, 0, *size)])


@st.composite
def contents(draw):
    """Photos, and the extremes: flat, black and white noise, checks, and detail beside a flat area."""
    height, width, seed = draw(st.integers(1, 150)), draw(st.integers(1, 150)), draw(st.integers(0, 99))
    photo, (y, x) = np.asarray(picture(height, width, seed, 3 * seed)), np.indices((height, width, 1))[:2]
    kinds = (
        photo,
        photo * 0 + seed % 2 * 255,
        (photo & 1) * 255,
        (y + x >> seed % 4) % 2 * [255, 255, 0],
        photo * (y < 20),
    )
    return kinds[draw(st.integers(0, len(kinds) - 1))].astype(np.uint8)


@given(
    contents(),
    st.sampled_from(["RGB", "L"]),
    st.fixed_dictionaries(
        {"subsampling": st.integers(0, 2), "optimize": st.booleans(), "quality": st.integers(1, 100)},
        optional={
            "restart_marker_blocks": st.integers(1, 40),
            "restart_marker_rows": st.integers(1, 3),
            "smooth": st.integers(0, 100),
            "qtables": st.lists(st.lists(st.integers(1, 300), min_size=64, max_size=64), min_size=1, max_size=3),
        },
    ),
)
def test_pillows_encoder(pixels, mode, options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PIL.ImageFile, "MAXBLOCK", 1 << 20)  # noise outgrows Pillow's guess at the file's size
        assert_pillows_pixels(saved(PIL.Image.fromarray(pixels).convert(mode), **options))


@given(
    contents(), st.sampled_from(["444", "422", "420", "440"]), st.integers(0, 100), st.integers(0, 30), st.booleans()
)
def test_opencvs_encoder(pixels, sampling, quality, interval, optimize):
    options = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{sampling}")]
    options += [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_RST_INTERVAL, interval]
    assert_pillows_pixels(
        cv2.imencode(".jpg", pixels, [*options, cv2.IMWRITE_JPEG_OPTIMIZE, int(optimize)])[1].tobytes()
    )


@pytest.mark.parametrize("options", [{}, {"subsampling": 0}, {"restart_marker_rows": 1}, {"restart_marker_rows": 40}])
def test_files_of_many_rounds_whose_flat_areas_fill_a_lanes_room(options):
    pixels = np.array(picture(1100, 1500))
    pixels[200:900] = 255
    assert_pillows_pixels(saved(PIL.Image.fromarray(pixels), **options))


def test_lanes_that_never_fall_into_step():
    """With one table for all components, nothing in the scan tells which block of a unit is which."""
    assert_pillows_pixels(jpeg_sampled([(2, 2), FULL, FULL], 400, 400))


@pytest.mark.parametrize("name", ["4:4:4", "4:2:2", "4:2:0", "4:4:0", "grey", "4:2:2 in tall units"])
@pytest.mark.parametrize("shrink", [2, 4, 8])
def test_a_drafts_regions_are_parts_of_the_whole(name, shrink):
    size = -(-61 // shrink), -(-83 // shrink)
    whole = decoded(FILES[name], (0, 0, *size), shrink)
    for top, left, height, width in regions_at_every_edge(*size):
        found = decoded(FILES[name], (top, left, height, width), shrink)
        assert np.array_equal(found, whole[top : top + height, left : left + width])


@pytest.mark.parametrize("sampling", ["4:4:4", "4:2:0"])
@pytest.mark.parametrize("shrink", [2, 4, 8])
def test_a_draft_is_pillows_but_for_rounding(sampling, shrink):
    data = saved(picture(160, 240, grain=30), subsampling=sampling)
    theirs = PIL.Image.open(io.BytesIO(data))
    theirs.draft(None, (240 // shrink, 160 // shrink))
    errors = decoded(data, (0, 0, theirs.height, theirs.width), shrink).astype(int) - np.asarray(theirs)
    assert np.abs(errors).max() <= 3  # a level of luma, and one of chroma
    assert np.abs(errors.mean((0, 1))).max() < 0.25


def changed(data, token, offset, new):
    at = data.index(token) + offset
    return data[:at] + new + data[at + len(new) :]


PLAIN, RESTARTS = FILES["4:2:0"], FILES["restart markers"]
NO_JFIF = PLAIN[:2] + PLAIN[20:]
DOUBTFUL = {
    "cut": PLAIN[:-300],
    "cut, with an end marker": PLAIN[:-1200] + PLAIN[-2:],
    "a marker in the scan": changed(PLAIN, b"\xff\xda", 900, b"\xff\xd3"),
    "restart markers out of order": changed(RESTARTS, b"\xff\xd1", 1, b"\xd2"),
    "a missing restart marker": changed(RESTARTS, b"\xff\xdd", 4, b"\0\2"),
    "too many codes": changed(PLAIN, b"\xff\xc4", 5, b"\2\1\3"),
    "a DC value of 16 bits": changed(PLAIN, b"\xff\xc4", 21, b"\x10"),
    "a table that is not there": changed(PLAIN, b"\xff\xda", 6, b"\x22"),
    "a quantization table that is not there": changed(PLAIN, b"\xff\xc0", 12, b"\3"),
    "samples far out of range": changed(FILES["quality 100"], b"\xff\xdb", 5, b"\x1f" * 64),
    "far more pixels than bytes": changed(PLAIN, b"\xff\xc0", 5, b"\x20\0\x20\0"),
    "RGB by Adobe's segment": NO_JFIF[:2] + segment(0xEE, b"Adobe\0d\0\0\0\0\0") + NO_JFIF[2:],
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_doubtful_file_gets_pillows_verdict(name):
    data = DOUBTFUL[name]
    assert decoded(data, (0, 0, 61, 83)) is None
    try:
        expected = by_pillow(data).crop((0, 0, 83, 61)).tobytes()
    except OSError:
        with pytest.raises(OSError, match="cannot read"):
            F.crop(open_image(data), 0, 0, 1, 1)
    else:
        assert F.crop(open_image(data), 0, 0, 61, 83).tobytes() == expected


def test_a_pillow_with_another_libjpeg_decodes_everything(monkeypatch):
    monkeypatch.setattr(jpeg_planes, "_pillow_has_our_pixels", lambda: False)
    assert decoder_of(PLAIN) == ["Pillow"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
@pytest.mark.parametrize(
    "instruction_set",
    [target.AVAILABLE[0], *(pytest.param(name, marks=pytest.mark.long) for name in target.AVAILABLE[1:])],
)
def test_no_mutant_strays_hangs_or_gives_other_pixels_than_pillows(instruction_set):
    code = "from support.jpeg_fuzzing import fuzz; print(fuzz(0, 20000))"
    outcomes = ast.literal_eval(run_python(code, PIXMILL_INSTRUCTION_SET=instruction_set))
    assert min(outcomes["decoded"], outcomes["declined"], 10 * outcomes["drafted"]) > 3000


def test_every_crop_of_a_mutant_gets_pillows_verdict():
    outcomes = ast.literal_eval(run_python("from support.fuzzing import fuzz; print(fuzz(0, 1000))"))
    assert min(outcomes["decoded"], outcomes["refused"]) > 150
