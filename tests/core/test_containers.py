"""Arrays and tensors: what comes in, with whatever strides and axes, is what goes out."""

import itertools
import warnings

import numpy as np
import pytest
import torch
from torchvision import tv_tensors

import pixmill
from pixmill import functional as F
from pixmill import transforms as T
from support import as_chw, assert_same, in_containers, noise, to_array

work = T.Compose([T.Pad([1, 2, 3, 4], 9), T.Resize((7, 19)), T.RandomHorizontalFlip(1)])


def test_the_callers_type_comes_back_without_a_warning():
    for name, given in in_containers(noise(3, 10, 40)).items():
        with warnings.catch_warnings(action="error"):
            results = work(given), F.center_crop(given, 4), F.resize(given, [10, 40]), F.vflip(given)
        for result in results:
            assert type(result) is type(given), name
            assert not isinstance(result, np.ndarray) or min(result.strides) >= 0, name


@pytest.mark.parametrize("kind", [tv_tensors.Image, tv_tensors.Video, tv_tensors.Mask, pixmill.Image])
def test_marked_tensors_keep_their_class(kind):
    image = kind(noise(2, 3, 10, 40))
    for result in (work(image), F.crop(image, 1, 1, 2, 2), F.to_dtype(image, torch.float32)):
        assert type(result) is kind


def test_layout_is_never_guessed_from_sizes():
    assert T.Pad(50)(np.zeros((100, 100, 3), np.uint8)).shape == (200, 200, 3)
    assert F.pad(np.zeros((1, 1000, 3), np.uint8), 1).shape == (3, 1002, 3)
    assert F.pad(np.zeros((3, 20, 20), np.uint8), 1).shape == (5, 22, 20)
    assert F.pad(torch.zeros(6, 512, 512, dtype=torch.uint8), 1).shape == (6, 514, 514)
    assert F.pad(torch.zeros(20, 20, 3, dtype=torch.uint8), 1).shape == (20, 22, 5)


@pytest.mark.parametrize("layout", ["".join(axes) for axes in itertools.permutations("NCHW")])
def test_any_order_of_axes(layout):
    batch, order = noise(2, 3, 10, 40), [*map("NCHW".index, layout)]
    given, expected = batch.permute(order).contiguous(), work(batch).permute(order)
    assert torch.equal(work(given, layout=layout), expected)
    assert np.array_equal(work(given.numpy(), layout=layout), expected)
    assert torch.equal(T.Compose(work.transforms, layout=layout)(given), expected)
    assert torch.equal(F.crop(given, 1, 2, 3, 4, layout=layout), batch[..., 1:4, 2:6].permute(order))
    assert_same(F.to_image(given, layout=layout), batch)


def test_a_layout_without_channels_makes_a_batch_of_grey_images():
    stack = noise(5, 10, 40)
    assert np.array_equal(work(stack.numpy(), layout="NHW"), work(stack))
    assert F.to_image(stack.numpy(), layout="NHW").shape == (5, 1, 10, 40)


def test_a_layout_holds_until_a_step_changes_the_container():
    image = noise(3, 10, 40)
    steps = [T.Pad(1), lambda x: x, T.Pad(1), T.ToImage(), lambda x: x, T.Pad(1)]
    assert_same(T.Compose(steps, layout="HWC")(image.permute(1, 2, 0)), F.pad(image, 3))
    assert_same(T.Compose(steps, layout="CHW")(image.numpy()), F.pad(image, 3))


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5, 16, 200])
@pytest.mark.parametrize("batch", [(), (1,), (2, 3), (2, 1, 2, 1)])
def test_each_channel_of_each_image_is_independent(batch, channels):
    images = noise(*batch, channels, 6, 35)
    expected = torch.stack([work(plane) for plane in images.reshape(-1, 6, 35)]).reshape(*batch, channels, 7, 19)
    for name, given in in_containers(images).items():
        assert_same(work(given), expected, note=name)


@pytest.mark.parametrize("shape", [(0, 3, 6, 8), (2, 0, 3, 6, 8), (0, 6, 8)])
def test_empty_batches(shape):
    for given in (torch.zeros(shape, dtype=torch.uint8), to_array(torch.zeros(shape, dtype=torch.uint8))):
        result = T.Compose([work, T.RandomResizedCrop(5), T.ToDtype(torch.float32, True), T.Normalize([0], [1])])(given)
        assert (as_chw(result).shape, as_chw(result).dtype) == ((*shape[:-2], 5, 5), torch.float32)


@pytest.mark.parametrize("shape", [(1, 3, 9, 70), (2, 1, 9, 70), (2, 3, 1, 70), (2, 3, 9, 1), (1, 1, 1, 1)])
def test_broadcast_axes(shape):
    tensor = noise(*shape).expand(2, 3, 9, 70)
    expected = work(tensor.contiguous())
    assert_same(work(tensor), expected)
    assert_same(work(np.moveaxis(tensor.numpy(), 1, -1)), expected)


def test_rarer_kinds_of_array(tmp_path):
    array = to_array(noise(3, 9, 70, dtype=torch.float32))
    np.save(tmp_path / "image.npy", array)
    fields = np.zeros(array.shape, [("flag", "u1"), ("value", "f4")])
    fields["value"] = array
    for given in (np.load(tmp_path / "image.npy", "r"), array.astype(">f4"), np.asfortranarray(array), fields["value"]):
        assert_same(work(given), work(array))
    assert_same(work(np.stack([array, array / 2])[::-1])[1], work(array))


@pytest.mark.parametrize("code", np.typecodes["AllInteger"])
def test_every_name_that_numpy_has_for_an_integer(code):
    assert F.hflip(np.array([[1, 2]], code)).tolist() == [[2, 1]]


def test_rarer_kinds_of_tensor():
    image = noise(3, 9, 70, dtype=torch.float32)
    with torch.inference_mode():
        inference = image.clone()
    negated_lazily = torch.complex(image, -image).conj().imag
    for given in (inference, negated_lazily, torch.nn.Parameter(image, False), image.clone().share_memory_()):
        assert_same(work(given), work(image))


def test_a_channels_last_batch_stays_so():
    batch = noise(2, 3, 9, 70)
    assert work(batch).is_contiguous()
    assert work(batch.contiguous(memory_format=torch.channels_last)).is_contiguous(memory_format=torch.channels_last)


def test_a_default_device_does_not_move_the_result():
    image, crop = noise(3, 9, 70), T.Compose([T.RandomResizedCrop(5), T.ToDtype(torch.float32), T.Normalize([3], [7])])
    with torch.device("meta"):
        assert crop(image).device.type == "cpu"


def test_pixmills_image_class_acts_like_torchvisions():
    for kind in (pixmill.Image, tv_tensors.Image):
        image = kind(np.zeros((4, 6), np.float32))
        assert image.shape == (1, 4, 6)
        assert {type(image.clone()), type(image.to(torch.uint8)), type(image.detach())} == {kind}
        assert {type(image + 1), type(image[0]), type(torch.stack([image, image]))} == {torch.Tensor}
