import itertools

import numpy as np
import PIL.Image
import pytest
import torch

import pixmill
from pixmill import functional as F
from pixmill import transforms as T
from pixmill.engine.cpu import transfers
from support import assert_same, noise

MODES = ("DCR", "CRD")


def spread(deep, block, mode):
    """ONNX's definition, for ...CHW."""
    *batch, channels, height, width = deep.shape
    if mode == "CRD":
        parts = deep.reshape(-1, channels // block**2, block, block, height, width).permute(0, 1, 4, 2, 5, 3)
    else:
        parts = deep.reshape(-1, block, block, channels // block**2, height, width).permute(0, 3, 4, 1, 5, 2)
    return parts.reshape(*batch, channels // block**2, height * block, width * block)


def arrangements(batch):
    yield batch
    yield batch[1]
    yield batch.contiguous(memory_format=torch.channels_last)
    yield batch.contiguous(memory_format=torch.channels_last)[0]
    yield batch.repeat_interleave(2, -1)[..., ::2]


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int8, torch.bool, torch.bfloat16, torch.float32, torch.int64])
@pytest.mark.parametrize("block", [1, 2, 3, 4, 5])
def test_both_directions_follow_the_definition(block, dtype):
    for mode, channels, width in itertools.product(MODES, (1, 2, 3, 4, 6), (1, 7, 32, 77)):
        deep = noise(2, channels * block**2, 3, width, dtype=dtype)
        wide = spread(deep, block, mode)
        for one, other in zip(arrangements(deep), arrangements(wide), strict=True):
            assert torch.equal(F.depth_to_space(one, block, mode), other)
            assert torch.equal(F.space_to_depth(other, block, mode), one)


@pytest.mark.parametrize("block", [2, 3, 4])
def test_it_equals_onnxruntime_and_pixel_shuffle(block):
    onnx, onnxruntime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")

    def theirs(node, x):
        text = f'<ir_version: 8, opset_import: ["": 13]> g (float[n,c,h,w] x) => (float[m,d,i,j] y) {{ y = {node}(x) }}'
        session = onnxruntime.InferenceSession(onnx.parser.parse_model(text).SerializeToString())
        return torch.from_numpy(session.run(None, {"x": x.numpy()})[0])

    deep = noise(2, 3 * block**2, 5, 19, dtype=torch.float32)
    for mode in MODES:
        wide = F.depth_to_space(deep, block, mode)
        assert_same(wide, theirs(f'DepthToSpace<blocksize={block}, mode="{mode}">', deep))
    assert_same(wide, torch.pixel_shuffle(deep, block))
    assert_same(F.space_to_depth(wide, block), theirs(f"SpaceToDepth<blocksize={block}>", wide))


@pytest.mark.parametrize("block", [2, 3, 5])
def test_any_part_of_the_result_fuses(block):
    deep = noise(2, 2 * block**2, 9, 40)
    wide = spread(deep, block, "CRD")
    for box in [(1, 1, 5, 37), (block, block, block, 2 * block), (0, 2, 1, 1), (-2, 30, 9, 300)]:
        for given, function, result in ((deep, F.depth_to_space, wide), (wide, F.space_to_depth, deep)):
            cropped = pixmill.adjust_input(lambda x, f=function, box=box: F.crop(f(x, block, "CRD"), *box))
            between = pixmill.adjust_input(lambda x, f=cropped: F.vflip(f(F.invert(x))))
            assert_same(cropped(given), F.crop(result, *box))
            assert_same(between(given), F.vflip(F.crop(255 - result, *box)))
            assert pixmill.explain(between, given).kernel_calls == 1


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32])
def test_a_result_that_exceeds_the_cache(monkeypatch, dtype):
    monkeypatch.setattr(transfers, "last_cache_size", lambda: 0)
    for block, width, offset in itertools.product((2, 3, 4), (64, 80, 70), (0, 1, 16)):
        deep = noise(2, 2 * block**2, 5, width, dtype=dtype)
        wide = spread(deep, block, "DCR")
        planned = pixmill.plan(T.DepthToSpace(block), pixmill.Spec(deep.shape, dtype, "NCHW"))
        assert_same(
            planned.submit(deep, out=torch.zeros(wide.numel() + offset, dtype=dtype)[offset:].view(wide.shape)), wide
        )


def test_a_later_step_may_write_over_the_rows():
    deep = noise(12, 20, 40)
    erased = pixmill.adjust_input(lambda x: F.erase(F.depth_to_space(x, 2), 1, 2, 30, 50, 7))
    assert_same(erased(deep), F.erase(spread(deep, 2, "DCR"), 1, 2, 30, 50, 7))


def test_threads_share_the_planes():
    deep = noise(27, 400, 448)
    wide = spread(deep, 3, "CRD")
    assert_same(F.depth_to_space(deep, 3, "CRD"), wide)
    assert_same(F.space_to_depth(wide, 3, "CRD"), deep)


def test_arrays_have_their_channels_last():
    deep = noise(12, 4, 21)
    wide = spread(deep, 2, "DCR").permute(1, 2, 0).numpy()
    assert np.array_equal(F.depth_to_space(deep.permute(1, 2, 0).contiguous().numpy(), 2), wide)
    assert np.array_equal(F.space_to_depth(wide[::-1].copy()[::-1], 2), deep.permute(1, 2, 0))
    assert F.space_to_depth(wide[..., 0], 2).shape == (4, 21, 4)


def test_a_pil_image_gets_the_mode_that_holds_the_result():
    grey = PIL.Image.fromarray(noise(6, 80).numpy())
    deep = F.space_to_depth(grey, 2)
    assert (deep.mode, deep.size) == ("RGBA", (40, 3))
    assert F.depth_to_space(deep, 2) == grey
    with pytest.raises(TypeError, match=r"12 channels.*ToImage"):
        F.space_to_depth(grey.convert("RGB"), 2)


def test_empty_images():
    assert F.depth_to_space(torch.zeros(0, 8, 0, 3), 2).shape == (0, 2, 0, 6)
    assert F.space_to_depth(torch.zeros(0, 4, 6), 2).shape == (0, 2, 3)


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("multiple of 4 channels.*got 6", lambda: F.depth_to_space(torch.zeros(6, 2, 2), 2)),
        ("block_size.*got 0", lambda: F.depth_to_space(torch.zeros(4, 2, 2), 0)),
        ("block_size.*got -2", lambda: F.space_to_depth(torch.zeros(4, 2, 2), -2)),
        ("block_size.*got 1.5", lambda: F.space_to_depth(torch.zeros(4, 2, 2), 1.5)),
        ("multiples of block_size 2, got 2 x 3", lambda: F.space_to_depth(torch.zeros(1, 2, 3), 2)),
        ("mode.*'dcr'", lambda: F.depth_to_space(torch.zeros(4, 2, 2), 2, "dcr")),
    ],
)
def test_invalid_arguments(message, call):
    with pytest.raises(pixmill.InvalidArgument, match=message):
        call()
