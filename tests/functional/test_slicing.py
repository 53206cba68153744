import numpy as np
import PIL.Image
import pytest
import torch

import pixmill
from pixmill import functional as F
from support import assert_same, noise, to_pil

MARGIN = 12


def expected_slice(array, axes, anchor, shape, policy, fill):
    index = [slice(MARGIN, MARGIN + size) for size in array.shape]
    for axis, start, length in zip(axes, anchor, shape, strict=True):
        stop = start + length
        if policy == "trim_to_shape":
            start, stop = np.clip([start, stop], 0, array.shape[axis])
        index[axis] = slice(MARGIN + start, MARGIN + stop)
    return np.pad(array, MARGIN, constant_values=fill)[tuple(index)]


@pytest.mark.parametrize("policy", ["pad", "trim_to_shape"])
@pytest.mark.parametrize("layout", ["HW", "CHW", "HWC", "NCHW", "NHWC", "HNWC"])
def test_any_axes_equal_numpy(layout, policy):
    random = np.random.default_rng(len(layout))
    flipped = pixmill.adjust_input(lambda x, *args, **options: F.slice(F.hflip(x), *args, **options))
    for turn in range(40):
        array = random.integers(0, 200, random.integers(1, 5, len(layout))).astype([np.uint8, np.float32][turn % 2])
        axes = random.permutation(len(layout))[: random.integers(0, len(layout) + 1)] - len(layout) * (turn % 3 == 0)
        anchor, shape = random.integers(-3, 5, len(axes)), random.integers(0, 6, len(axes))
        expected = expected_slice(array, axes, anchor, shape, policy, 222)
        options = {"axes": axes, "out_of_bounds_policy": policy, "fill_values": 222, "layout": layout}
        mirror = np.flip(array, layout.index("W")).copy()
        for result in (
            F.slice(array, anchor, shape, **options),
            F.slice(torch.from_numpy(array), anchor, shape, **options).numpy(),
            flipped(mirror, anchor, shape, **options),
        ):
            assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
            assert np.array_equal(result, expected)


def test_axes_by_name_and_by_default():
    video = noise(4, 3, 6, 8)
    assert_same(F.slice(video, (1, 2), (5, 3)), video[..., 2:5, 1:6])
    assert_same(F.slice(video, (1, 2, 1), (2, 3, 1), axis_names="NHC"), video[1:3, 1:2, 2:5])
    assert_same(F.slice(video, 1, 2, axes=-1), video[..., 1:3])


def test_a_trimmed_slice_may_ask_for_all_that_follows():
    image = noise(3, 6, 8)
    assert_same(F.slice(image, (2, 1), (2**63 - 1, 2**40), (1, 0), None, "trim_to_shape"), image[1:, 2:])


def test_each_channel_of_the_result_has_its_fill():
    result = F.slice(
        torch.ones(1, 1, 1), (0, 0), (3, 2), axis_names="CW", out_of_bounds_policy="pad", fill_values=[7, 8, 9]
    )
    assert result.tolist() == [[[1, 7]], [[8, 8]], [[9, 9]]]


def test_pil_images():
    image = noise(3, 6, 8)
    assert F.slice(to_pil(image), (1, 2), (5, 3)) == to_pil(image[:, 2:5, 1:6])
    assert F.slice(to_pil(image), [1], [1], axis_names="C") == to_pil(image[1:2])
    opaque = F.slice(to_pil(image), [0], [4], axes=[2], out_of_bounds_policy="pad", fill_values=255)
    assert opaque == to_pil(image).convert("RGBA")
    with pytest.raises(TypeError, match=r"0 channels.*ToImage"):
        F.slice(to_pil(image), [0], [0], axis_names="C")


@pytest.mark.parametrize("mode", ["1", "L", "P", "LA", "RGB", "I;16B", "F"])
def test_an_empty_slice_is_in_bounds(mode):
    image = PIL.Image.new(mode, (8, 6))
    for anchor, shape in [((0, 0), (0, 0)), ((99, 1), (0, 3)), ((2, -9), (3, 0)), ((7, 7), (5, 0))]:
        result = F.slice(image, anchor, shape)
        assert (result.mode, result.size) == (mode, shape)
        assert F.slice(torch.zeros(3, 6, 8), anchor, shape).shape == (3, *shape[::-1])


def test_annotations_move_as_under_a_crop():
    boxes = pixmill.Boxes(torch.tensor([[2.0, 1, 7, 5]]), format="XYXY", canvas_size=(6, 8))
    points = pixmill.KeyPoints(torch.tensor([[2.0, 3]]), canvas_size=(6, 8))
    for leaf in (boxes, points, pixmill.Mask(noise(6, 8)), pixmill.Mask(noise(2, 6, 8))):
        result, expected = F.slice(leaf, (1, 2), (5, 3)), F.crop(leaf, 2, 1, 3, 5)
        assert_same(result.data, expected.data)
        assert F.get_size(result) == [3, 5]


@pytest.mark.parametrize(
    ("error", "message", "arguments"),
    [
        (pixmill.InvalidArgument, r"from 4 to 9.*axis 2 \(W\) has size 8", {"anchor": (4, 0), "shape": (5, 1)}),
        (pixmill.InvalidArgument, "from -1 to 0", {"anchor": (0, -1)}),
        (pixmill.InvalidArgument, r"axis 0 \(C\)", {"shape": (4, 1), "axes": (0, 1)}),
        (ValueError, "shape.*got -1", {"shape": (1, -1)}),
        (ValueError, "anchor.*0.5", {"anchor": (0.5, 0)}),
        (ValueError, "an entry for the axes 'WH'", {"anchor": (0,)}),
        (ValueError, r"axes must be from -3 to 2.*\(0, 3\)", {"axes": (0, 3)}),
        (ValueError, "only once", {"axes": (2, -1)}),
        (ValueError, "axis_names.*'CHW'.*'NH'", {"axis_names": "NH"}),
        (TypeError, "axis_names.*string", {"axis_names": (0, 1)}),
        (ValueError, "either axes or axis_names", {"axes": (1, 2), "axis_names": "HW"}),
        (ValueError, "out_of_bounds_policy.*'wrap'", {"out_of_bounds_policy": "wrap"}),
        (ValueError, "fill.*300", {"shape": (9, 9), "out_of_bounds_policy": "pad", "fill_values": 300}),
    ],
)
def test_bad_arguments(error, message, arguments):
    with pytest.raises(error, match=message):
        F.slice(noise(3, 6, 8), **{"anchor": (0, 0), "shape": (1, 1), **arguments})
