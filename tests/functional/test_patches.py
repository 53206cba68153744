"""Patches and tiles against reshapes and transposes, and the resize to a budget against its bounds."""

import numpy as np
import PIL.Image
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision import tv_tensors

import pixmill
from pixmill import functional as F
from pixmill import transforms as T
from pixmill.engine.cpu import transfers
from support import CONTAINERS, as_chw, assert_same, in_containers, noise, to_pil
from support.onnx_models import runtime
from support.programs import assert_programs_equal_eager_steps, programs_of

MEAN, STD = (0.4, 0.5, 0.6), (0.2, 0.3, 0.4)


def reshaped(images, patch_size, merge=1, depth=1, video=False, channels_last=False):
    clips = images if video else images.unsqueeze(-4)
    *batch, frames, channels, height, width = clips.shape
    clips = clips[..., torch.arange(frames + -frames % depth).clamp(max=frames - 1), :, :, :]
    (p, q), spans = patch_size, -(-frames // depth)
    parts = clips.reshape(-1, spans, depth, channels, height // p // merge, merge, p, width // q // merge, merge, q)
    order = (2, 6, 9, 3) if channels_last else (3, 2, 6, 9)
    return parts.permute(0, 1, 4, 7, 5, 8, *order).reshape(*batch, -1, channels * depth * p * q)


def unfolded(images, height, width):
    return images.unfold(-2, height, height).unfold(-2, width, width).flatten(-4, -3).transpose(-4, -3)


def normalized(image):
    return F.normalize(F.to_dtype(F.to_image(image), torch.float32, scale=True), MEAN, STD)


@st.composite
def cuttings(draw):
    size, merge = (draw(st.integers(1, 5)), draw(st.sampled_from([1, 2, 3, 14, 16, 17, 33]))), draw(st.integers(1, 3))
    batch = draw(st.lists(st.integers(1, 5), max_size=2))
    sides = (side * merge * draw(st.integers(1, 3)) for side in size)
    dtype = draw(st.sampled_from([torch.uint8, torch.bfloat16, torch.float32]))
    images = noise(*batch, draw(st.integers(1, 4)), *sides, dtype=dtype)
    return images, (size, merge, draw(st.integers(1, 3)), bool(batch) and draw(st.booleans()), draw(st.booleans()))


@given(cuttings(), st.sampled_from(sorted(CONTAINERS)))
def test_patches_and_tiles_are_those_of_a_reshape(cutting, name):
    images, how = cutting
    given = in_containers(images).get(name, images)
    patches, tiles = F.patchify(given, *how), F.tile(given, how[0])
    assert type(patches) is type(tiles) is (np.ndarray if isinstance(given, np.ndarray) else torch.Tensor)
    assert torch.equal(torch.as_tensor(patches), reshaped(images, *how))
    assert torch.equal(as_chw(tiles), unfolded(images, *how[0]))


@given(cuttings(), st.data())
def test_later_steps_fuse(cutting, data):
    images, how = cutting
    for cut, expected in (
        (lambda x: F.patchify(x, *how), reshaped(images.flip(-2), *how)),
        (lambda x: F.tile(x, how[0]), unfolded(images.flip(-2), *how[0])),
    ):
        top, left = (data.draw(st.integers(0, side - 1)) for side in expected.shape[-2:])
        area = top, left, expected.shape[-2] - top, data.draw(st.integers(1, expected.shape[-1] - left))
        fused = pixmill.adjust_input(lambda x: F.vflip(F.crop(cut(F.vflip(x)), *area)))  # noqa: B023
        assert torch.equal(fused(images), expected[..., top:, left : left + area[3]].flip(-2))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("channels_last", [False, True])
def test_resizing_normalising_and_cutting_are_one_pass(dtype, channels_last):
    steps = [T.ResizeToBudget(28, 6000), T.ToImage(), T.ToDtype(torch.float32, scale=True), T.Normalize(MEAN, STD)]
    steps += [T.ToDtype(dtype), T.Patchify(14, 2, 2, channels_last=channels_last)]
    pipeline, photos = T.Compose(steps), [to_pil(noise(3, *size)) for size in ((70, 131), (40, 50), (90, 33))]
    expected = reshaped(T.Compose(steps[:-1])(photos[0]), (14, 14), 2, 2, channels_last=channels_last)
    assert torch.equal(pipeline(photos[0]), expected)
    assert pixmill.explain(pipeline, photos[0]).kernel_calls == 1
    assert_programs_equal_eager_steps(pipeline, photos, seeds=range(2))
    assert programs_of(pipeline)


def test_each_frame_and_tile_keeps_its_own_statistics():
    def prepared(x):
        return normalized(F.resize(F.autocontrast(x), (8, 12)))

    clips = noise(2, 3, 3, 9, 20) // torch.arange(1, 7, dtype=torch.uint8).view(2, 3, 1, 1, 1)
    patches = pixmill.adjust_input(lambda x: F.patchify(prepared(x), 2, 2, 2, video=True))
    assert torch.equal(patches(clips), reshaped(prepared(clips), (2, 2), 2, 2, video=True))
    tiles = pixmill.adjust_input(lambda x: F.autocontrast(F.tile(prepared(x), 4)))
    assert torch.equal(tiles(clips), F.autocontrast(unfolded(prepared(clips), 4, 4)))


def test_a_plan_keeps_nothing_of_the_last_clip():
    pipeline = T.Compose([T.Resize((4, 4)), T.Patchify(4, temporal_patch_size=4, video=True)])
    plan = pixmill.plan(pipeline, pixmill.Spec((3, 3, 9, 9), torch.uint8, "NCHW"))
    for seed in range(4):
        assert_same(plan.submit(clip := noise(3, 3, 9, 9, seed=seed)), pipeline(clip))


def test_patches_are_written_into_a_batch():
    pipeline = T.Compose([T.ToTensor(), T.Normalize(MEAN, STD), T.Patchify(4)])
    photos, collate = [to_pil(noise(3, 8, 12, seed=seed)) for seed in range(4)], pixmill.Collate(pipeline)
    for _ in range(3):
        assert torch.equal(collate([(photo, 0) for photo in photos])[0], torch.stack(list(map(pipeline, photos))))


@pytest.mark.parametrize("shape", [(3, 3, 8, 12), (3, 3, None, None)])
def test_they_are_exported(shape):
    clip, tiles = noise(3, 3, 8, 12), pixmill.adjust_input(lambda x: F.tile(x, (2, 3)))
    for step in (T.Patchify((2, 3), 2, 2), T.Patchify(4, 1, 2, True, True), T.Patchify(2, video=True), tiles):
        serve = runtime(pixmill.to_onnx(step, pixmill.Spec(shape, torch.uint8, "NCHW")))
        assert np.array_equal(serve(clip.numpy())[0], step(clip))


def test_tiles_that_exceed_the_cache(monkeypatch):
    tiles = pixmill.adjust_input(lambda x, width: F.tile(normalized(x), (3, width)))
    images = {width: noise(3, 6, 2 * width) for width in (4, 16, 20, 23, 64)}
    expected = {width: tiles(image, width) for width, image in images.items()}
    monkeypatch.setattr(transfers, "last_cache_size", lambda: 0)
    assert all(torch.equal(tiles(image, width), expected[width]) for width, image in images.items())


def test_tiles_follow_the_layout():
    image = noise(4, 6)
    assert F.tile(image, (2, 3)).shape == F.tile(image.numpy(), (2, 3)).shape == (4, 2, 3)
    assert F.tile(noise(3, 5, 4, 6), (2, 3), layout="CNHW").shape == (5, 4, 3, 2, 3)


@given(st.integers(1, 3000), st.integers(1, 3000), st.integers(1, 32), st.integers(1, 2000), st.floats(0, 0.25))
def test_a_size_keeps_its_budget(height, width, multiple, squares, share):
    most = squares * multiple**2
    boxes = pixmill.Boxes(torch.zeros(0, 4), "XYXY", (height, width))
    rows, columns = F.resize_to_budget(boxes, multiple, most, int(share * most)).canvas_size
    assert rows % multiple == columns % multiple == 0 < rows * columns <= most
    nearest = [max(round(side / multiple), 1) * multiple for side in (height, width)]
    if share * most <= round(height / multiple) * round(width / multiple) * multiple**2 and np.prod(nearest) <= most:
        assert [rows, columns] == nearest
    elif min(rows, columns) > multiple:
        assert (rows - multiple) / (columns + multiple) < height / width < (rows + multiple) / (columns - multiple)


def test_a_resize_to_a_budget_is_a_resize():
    image, mask = noise(3, 10, 15), tv_tensors.Mask(noise(10, 15))
    resized = T.ResizeToBudget(14, 9000, 56 * 56, "bicubic")(tv_tensors.Image(image), mask)
    assert_same(resized[0].data, F.resize(image, (56, 70), "bicubic"))
    assert_same(resized[1], F.resize(mask, (56, 70)))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: F.patchify(noise(3, 28, 42), 14, 2), pixmill.InvalidArgument, "multiples of 28 and 28, got 28 x 42"),
        (lambda: F.tile(noise(3, 0, 4), 2), pixmill.InvalidArgument, "positive multiples"),
        (lambda: F.patchify(noise(3, 4, 4), 2, video=True), pixmill.InvalidArgument, "video=True needs"),
        (lambda: F.tile(tv_tensors.Mask(noise(4, 4)), 2), TypeError, "got mask"),
        (lambda: T.ResizeToBudget(28, 700), ValueError, "max_pixels must be an integer from 784"),
        (lambda: F.resize_to_budget(PIL.Image.new("L", (4, 4)), 2, 8, 9), ValueError, "min_pixels"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
