"""Every decoder gives Pillow's pixels in every region, and stays within its memory."""

import ctypes
import io
import json
import os

import numpy as np
import PIL.Image
import pytest

from pixmill.engine.files import libraries
from pixmill.engine.files.jpeg_header import jpeg_header
from pixmill.engine.files.jpeg_regions import _agrees_with_pillow, region_by, working_decoders
from support import run_python
from support.image_files import (
    DECODERS,
    available_decoders,
    decoding_with,
    jpeg_files,
    jpeg_sampled,
    picture,
    rare_jpeg_files,
    saved,
)


@pytest.fixture(params=DECODERS[:2])
def decoder(request):
    with decoding_with(request.param) as found:
        yield found


def whole_by_pillow(data, shrink):
    image = PIL.Image.open(io.BytesIO(data))
    image.draft(None, (image.width // shrink, image.height // shrink))
    return np.atleast_3d(np.asarray(image))


def regions_at_every_edge(height, width):
    for x in range(width):
        yield from ((0, x, height, width - x), (0, 0, height, x + 1), (x % height, x, 1, 1))
    for y in range(height):
        yield from ((y, 0, height - y, width), (0, 0, y + 1, width), (y, width // 2, min(2, height - y), 1))


def assert_regions_equal_pillows(decoder, data, shrink=1, may_decline=False):
    expected = whole_by_pillow(data, shrink)
    for top, left, height, width in regions_at_every_edge(*expected.shape[:2]):
        found = region_by(decoder, data, jpeg_header(data), (top, left, height, width), shrink)
        if found is not None or not may_decline:
            assert np.array_equal(found, expected[top : top + height, left : left + width]), (top, left, height, width)


@pytest.mark.parametrize("name", jpeg_files())
def test_a_region_equals_that_of_the_whole_at_every_edge_and_scale(decoder, name):
    for shrink in (1, 2, 4, 8):
        assert_regions_equal_pillows(decoder, jpeg_files()[name], shrink)


@pytest.mark.parametrize("name", list(rare_jpeg_files())[:6])
def test_a_rare_sampling_is_decoded_rightly_or_declined(decoder, name):
    for shrink in (1, 2, 4, 8):
        assert_regions_equal_pillows(decoder, rare_jpeg_files()[name], shrink, may_decline=decoder.name == "TurboJPEG")


@pytest.mark.parametrize("luma", [(1, 1), (2, 1), (2, 2), (1, 2), (4, 1)])
def test_tiny_images_and_narrow_last_blocks(decoder, luma):
    for height, width in [(1, 1), (2, 3), (3, 4), (4, 5), (16, 16), (17, 17), (18, 18), (33, 34), (32, 35), (9, 49)]:
        assert_regions_equal_pillows(decoder, jpeg_sampled([luma, (1, 1), (1, 1)], height, width))


@pytest.mark.parametrize("lie", [{"height": 200}, {"width": 200}, {"width": 20}])
def test_a_file_that_is_not_as_its_header_was_read_is_declined(decoder, lie):
    data = saved(picture())
    assert region_by(decoder, data, jpeg_header(data)._replace(**lie), (0, 0, 8, 8), 1) is None


def test_a_library_whose_pixels_differ_fails_the_trial(decoder):
    def one_level_off(data, request):
        filled = decoder.fill(data, request)
        ctypes.c_uint8.from_address(request.origin + 3 * request.width // 2).value ^= 1
        return filled

    assert _agrees_with_pillow(decoder)
    assert not _agrees_with_pillow(libraries.Decoder("other", one_level_off))


def test_libjpeg_refuses_all_but_its_own_interface():
    with decoding_with("libjpeg-turbo"):
        assert sum(map(_agrees_with_pillow, libraries._pillows_libjpeg())) == 1


def test_pillows_wheel_lends_its_library():
    """Otherwise the tests of that decoder would all be skipped, and nobody would notice."""
    if not os.path.isdir(os.path.dirname(PIL.__path__[0]) + "/pillow.libs"):  # noqa: PTH112, PTH120
        pytest.skip("this is not Pillow's wheel for Linux")
    assert "libjpeg-turbo" in available_decoders()


def test_the_environment_chooses_among_the_libraries(monkeypatch, tmp_path):
    def names():
        return list(dict.fromkeys(decoder.name for decoder in working_decoders()))

    usual = [name for name in DECODERS[:2] if name in available_decoders()]
    without_turbojpeg = [name for name in usual if name != "TurboJPEG"]
    assert names() == usual
    if os.environ.get("PIXMILL_TURBOJPEG", "off").lower() not in ("", "off"):
        assert usual[0] == "TurboJPEG"
        (tmp_path / "lib").mkdir()
        (tmp_path / "lib" / libraries._TURBOJPEG_FILE).symlink_to(os.environ["PIXMILL_TURBOJPEG"])
        monkeypatch.delenv("PIXMILL_TURBOJPEG")
        monkeypatch.setenv("CONDA_PREFIX", str(tmp_path))
        assert names() == usual
    for unusable in (tmp_path / "missing.so", PIL.Image.core.__file__):  # the second loads, like an older version
        monkeypatch.setenv("PIXMILL_TURBOJPEG", str(unusable))
        with pytest.warns(RuntimeWarning, match="PIXMILL_TURBOJPEG must be"):
            assert names() == without_turbojpeg
    monkeypatch.setenv("PIXMILL_TURBOJPEG", "off")
    assert names() == without_turbojpeg
    monkeypatch.setenv("PIXMILL_LIBJPEG", "off")
    assert names() == []


IN_ANOTHER_PROCESS = """
    import json, resource, types
    import numpy as np
    from pixmill.cpu_kernels import jpeg_scan
    from pixmill.engine.files import jpeg_thinning, libraries
    from pixmill.engine.files.jpeg_header import jpeg_header
    from pixmill.engine.files.jpeg_regions import region_by
    from support import SIDES, guarded
    from support.fuzzing import fuzz
    from support.image_files import available_decoders, jpeg_files, picture, saved

    decoders = list(filter(None, available_decoders().values()))
    for side in SIDES:
        for size in range(2, 200):
            scan = guarded(np.array([7] * (size - 2) + [255, 217], np.uint8), side)
            record = jpeg_scan.Scan.packing.pack(scan.ctypes.data)
            assert [libraries._marker_after()(record, 0, end) for end in (size, size - 1)] == [217, 0]
        for decoder in decoders:
            for data in jpeg_files().values():
                for width in (1, 7, 16, 33, 51):
                    rows = guarded(np.zeros((3, width, jpeg_header(data).components), np.uint8), side)
                    place = rows.ctypes.data, rows.strides[0]
                    assert decoder.fill(data, libraries.Request(1, rows.shape[2], 61, 83, 30, 32, 3, width, *place))

    def peak():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    cut = saved(picture(400, 400), progressive=True)[:9000]  # fails when half a megabyte has been allocated
    before = peak()
    for decoder in decoders * 600:
        assert region_by(decoder, cut, jpeg_header(cut), (0, 0, 9, 9), 1) is None
    assert peak() < 1.1 * before, "an error leaks the library's memory"

    def empty(size, dtype):
        return guarded(np.zeros(size, dtype))

    def frombuffer(*arguments, **options):
        return guarded(np.frombuffer(*arguments, **options))

    jpeg_thinning.np = types.SimpleNamespace(**vars(np) | {"empty": empty, "frombuffer": frombuffer})
    print(json.dumps(fuzz(0, 1000)))
"""


def test_no_file_crashes_hangs_leaks_or_gives_other_pixels_than_pillows():
    outcomes = json.loads(run_python(IN_ANOTHER_PROCESS))
    for name in available_decoders():
        assert min(outcomes[f"{name} decoded"], outcomes[f"{name} refused"]) > 150
