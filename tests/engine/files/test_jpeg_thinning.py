"""The smaller file that a draft is decoded from."""

import io

import numpy as np
import PIL.Image
import pytest

from pixmill.engine.files import jpeg_thinning
from pixmill.engine.files.jpeg_header import jpeg_header
from pixmill.engine.files.jpeg_regions import region_by
from pixmill.engine.files.jpeg_thinning import thinned
from support.image_files import DECODERS, by_pillow, decoding_with, jpeg_files, picture, rare_jpeg_files, saved

FILES = {
    name: data
    for name, data in (jpeg_files() | rare_jpeg_files()).items()
    if (header := jpeg_header(data)) and header.single_scan
}
_checks = np.indices((61, 83)) // 8
FILES["extremes"] = saved(PIL.Image.fromarray((_checks.sum(0) % 2 * 255).astype(np.uint8)), quality=100)
FILES["long runs of zeros"] = saved(PIL.Image.fromarray((np.indices((61, 83)).sum(0) % 2 * 40).astype(np.uint8)))
FILES["long codes"] = saved(picture(grain=200), quality=100, restart_marker_rows=1)


def drafted(data, shrink):
    image = PIL.Image.open(io.BytesIO(data))
    image.draft(None, (image.width // shrink, image.height // shrink))
    return np.asarray(image, int)


@pytest.mark.parametrize("name", FILES)
def test_with_every_coefficient_kept_it_holds_the_same_pixels(name, monkeypatch):
    monkeypatch.setattr(jpeg_thinning, "_last_kept", lambda side: 63)
    data = FILES[name]
    expected = np.asarray(by_pillow(data, None))
    for top, left, height, width in [(0, 0, 61, 83), (34, 35, 20, 20), (34, 2, 27, 40), (2, 66, 9, 17)]:
        around = max(top - 2, 0), max(left - 2, 0), height + 4, width + 4
        thin, y, x = thinned(data, jpeg_header(data), around, 1)
        found = np.asarray(by_pillow(thin, None))[top - y :, left - x :][:height, :width]
        assert np.array_equal(found, expected[top : top + height, left : left + width])


def test_it_is_smaller_and_keeps_what_the_shrink_does():
    data = saved(picture(256, 320, grain=25), quality=95, subsampling=0)
    for shrink, share, error in ((2, 0.35, 5), (4, 0.2, 2), (8, 0.1, 0)):
        thin = thinned(data, jpeg_header(data), (0, 0, 256 // shrink, 320 // shrink), shrink)[0]
        assert len(thin) < share * len(data)
        assert np.abs(drafted(thin, shrink) - drafted(data, shrink)).mean() <= error


@pytest.mark.parametrize("decoder_name", DECODERS[:2])
def test_a_drafts_pixels_do_not_depend_on_the_region(decoder_name, monkeypatch):
    rng = np.random.default_rng(0)
    for sampling in ("4:4:4", "4:2:2", "4:2:0"):
        data = saved(picture(203, 411), quality=90, subsampling=sampling)
        for shrink in (2, 4, 8):
            monkeypatch.setattr(jpeg_thinning, "SMALLEST_FILE", len(data))
            unthinned, header = drafted(data, shrink), jpeg_header(data)
            with decoding_with(decoder_name) as decoder:
                whole = region_by(decoder, data, header, (0, 0, *unthinned.shape[:2]), shrink)
                assert shrink == 8 or not np.array_equal(whole, unthinned)
                for _ in range(40):
                    rows, columns = (sorted(rng.choice(n + 1, 2, replace=False).tolist()) for n in whole.shape[:2])
                    region = rows[0], columns[0], rows[1] - rows[0], columns[1] - columns[0]
                    found = region_by(decoder, data, header, region, shrink)
                    assert np.array_equal(found, whole[slice(*rows), slice(*columns)])


def test_damage_is_left_to_the_decoder():
    data = FILES["restart markers"]
    tables, scan = data.index(b"\xff\xc4"), jpeg_header(data).scan
    for damaged in (
        data[: scan + 300] + data[-2:],
        data[:scan] + data[scan:].replace(b"\xff\xd1", b"", 1),
        data[:scan] + b"\xff\x00" * 9 + data[scan:],
        data[:tables] + data[tables:].replace(b"\xff\xc4", b"\xff\xfe"),
        data[: tables + 5] + b"\x05" + data[tables + 6 :],
    ):
        assert thinned(damaged, jpeg_header(damaged), (0, 0, 31, 42), 2) is None
