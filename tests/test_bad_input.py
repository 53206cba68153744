"""Bad input gets an error that names the cause, and the next call works."""

import numpy as np
import PIL.Image
import pytest
import torch

from pixmill import functional as F
from pixmill import transforms as T
from support import assert_same, noise, seeded, to_array, to_pil

NAN = float("nan")
IMAGE, FLOATS = noise(3, 6, 8), noise(3, 6, 8, dtype=torch.float32)
HUGE = 2**29
DAMAGED = {"format": "pixmill.record", "version": 1, "steps": [{"step": "ColorJitter", "params": {"fn_idx": None}}]}


def changed(step, **attributes):
    vars(step).update(attributes)
    return step


BAD = [
    (TypeError, "got list", lambda: F.resize([[1]], 4)),
    (TypeError, "got NoneType", lambda: F.hflip(None)),
    (TypeError, "needs an image.*str", lambda: T.Resize(4)("photo.jpg")),
    (TypeError, "no arguments", lambda: T.Resize(4)()),
    (TypeError, "empty sample", lambda: T.Compose([T.Resize(4)])({})),
    (ValueError, "2 axes", lambda: T.Resize(4)(torch.zeros(5))),
    (ValueError, "2 axes", lambda: F.hflip(np.array(5))),
    (TypeError, "complex64", lambda: F.hflip(IMAGE.to(torch.complex64))),
    (TypeError, "dtype.*O", lambda: F.hflip(np.full((2, 2), None))),
    (TypeError, "dense", lambda: F.hflip(FLOATS.to_sparse())),
    (ValueError, "mode.*LAB", lambda: F.invert(PIL.Image.new("LAB", (2, 2)))),
    (ValueError, "0 x 4", lambda: F.resize(torch.zeros(3, 0, 4), [2, 2])),
    (ValueError, "0 x 4", lambda: T.RandomResizedCrop(2)(torch.zeros(3, 0, 4))),
    (ValueError, "0 x 4", lambda: F.pad(torch.zeros(3, 0, 4), 1, padding_mode="edge")),
    (ValueError, "same height and width", lambda: T.RandomCrop(2)(to_pil(IMAGE), PIL.Image.new("L", (3, 3)))),
    (ValueError, "size.*got 0", lambda: T.Resize(0)),
    (ValueError, "size.*got -1", lambda: F.resize(IMAGE, [4, -1])),
    (ValueError, "size.*nan", lambda: T.CenterCrop(NAN)),
    (ValueError, "size.*got 0", lambda: T.RandomResizedCrop((0, 4))),
    (ValueError, "size", lambda: T.Resize([1, 2, 3])),
    (TypeError, "size.*'big'", lambda: T.RandomCrop("big")),
    (ValueError, "max_size", lambda: T.Resize(None)),
    (ValueError, "max_size", lambda: T.Resize(8, max_size=8)),
    (ValueError, "max_size", lambda: T.Resize([8, 8], max_size=9)),
    (ValueError, "interpolation.*'cubic'", lambda: T.Resize(8, "cubic")),
    (ValueError, "antialias", lambda: F.resize(IMAGE, 4, "lanczos", antialias=False)),
    (TypeError, "antialias.*'warn'", lambda: T.Resize(8, antialias="warn")),
    (ValueError, "height.*got 0", lambda: F.crop(IMAGE, 0, 0, 0, 2)),
    (ValueError, "top.*0.5", lambda: F.crop(IMAGE, 0.5, 0, 2, 2)),
    (ValueError, "left", lambda: F.crop(IMAGE, 0, 2**70, 2, 2)),
    (ValueError, "scale.*nan", lambda: T.RandomResizedCrop(4, (NAN, 1))),
    (ValueError, "scale.*lowest", lambda: T.RandomResizedCrop(4, (1, 0.5))),
    (ValueError, "ratio", lambda: T.RandomResizedCrop(4, ratio=(0, 1))),
    (ValueError, "p must.*nan", lambda: T.RandomHorizontalFlip(NAN)),
    (ValueError, "p must.*1.5", lambda: T.RandomVerticalFlip(1.5)),
    (ValueError, r"\(11, 11\) is larger than the padded image", lambda: T.RandomCrop(11, 2)(IMAGE)),
    (ValueError, "padding", lambda: T.Pad([1, 2, 3])),
    (ValueError, "padding.*nan", lambda: F.pad(IMAGE, NAN)),
    (ValueError, "leaves nothing", lambda: F.pad(IMAGE, -3)),
    (ValueError, "padding_mode.*'wrap'", lambda: T.Pad(1, padding_mode="wrap")),
    (ValueError, "fill.*256", lambda: F.pad(IMAGE, 1, 256)),
    (ValueError, "fill.*nan", lambda: F.pad(IMAGE, 1, NAN)),
    (ValueError, "fill.*3 channels", lambda: F.pad(IMAGE, 1, [1, 2])),
    (TypeError, "fill.*'red'", lambda: T.Pad(1, "red")),
    (TypeError, "keys of fill", lambda: T.Pad(1, {"mask": 1})),
    (ValueError, "broadcast", lambda: T.Normalize([0.5, 0.5], [1.0])(FLOATS)),
    (ValueError, "mean.*nan", lambda: T.Normalize([NAN], [1.0])),
    (ValueError, "mean", lambda: F.normalize(FLOATS, [], [1.0])),
    (ValueError, "std.*zero", lambda: T.Normalize([0.5], [1.0, 0.0, 1.0])),
    (ValueError, "std.*float32", lambda: F.normalize(FLOATS, [0.5], [1e-60])),
    (TypeError, "float image.*ToDtype", lambda: T.Normalize([0.5], [1.0])(IMAGE)),
    (TypeError, "ToImage", lambda: T.Compose([T.Resize(4), T.Normalize([0.5], [1.0])])(to_pil(IMAGE))),
    (ValueError, "inplace.*shape", lambda: F.normalize(FLOATS[:1].clone(), [0.5] * 3, [1.0], True)),
    (ValueError, "inplace.*broadcast", lambda: F.normalize(torch.ones(1).expand(3, 2, 2), [0.5], [1.0], True)),
    (ValueError, "read-only", lambda: F.normalize(np.frombuffer(bytes(32)).reshape(2, 2), [0.5], [1.0], True)),
    (TypeError, "dtype.*'float'", lambda: T.ToDtype("float")),
    (TypeError, "bfloat16.*ToImage", lambda: F.to_dtype(to_array(IMAGE), torch.bfloat16)),
    (ValueError, "no entry", lambda: T.ToDtype({np.ndarray: torch.float32})(IMAGE)),
    (ValueError, "1 to 4 channels", lambda: F.to_pil_image(noise(5, 2, 2))),
    (ValueError, "one image", lambda: F.to_pil_image(IMAGE[None])),
    (ValueError, "mode.*'L'", lambda: T.ToPILImage("L")(IMAGE)),
    (TypeError, "no PIL mode", lambda: F.to_pil_image(IMAGE.long())),
    (ValueError, "layout.*'HC'", lambda: T.Resize(4, layout="HC")),
    (ValueError, "4 axes", lambda: F.hflip(IMAGE, layout="NCHW")),
    (ValueError, "device.*'tpu'", lambda: F.hflip(IMAGE, device="tpu")),
    (TypeError, "generator", lambda: T.RandomCrop(2)(IMAGE, generator=7)),
    (TypeError, "callables", lambda: T.Compose([T.Resize(4), 5])),
    (ValueError, "num_ops.*65536", lambda: T.RandAugment(10**9)),
    (TypeError, "generator.*got 7", lambda: F.gaussian_noise(FLOATS, generator=7)),
    (TypeError, "brightness.*two numbers", lambda: T.ColorJitter.get_params(1, None, None, None)),
    (TypeError, "record, whose step 1, ColorJitter", lambda: T.ColorJitter().replay(DAMAGED, IMAGE)),
    (ValueError, "at least one", lambda: T.Compose([])),
    (MemoryError, "too large", lambda: F.resize(IMAGE, [HUGE, HUGE])),
    (MemoryError, "too large", lambda: F.pad(to_array(IMAGE), HUGE // 2)),
    (MemoryError, "too large", lambda: F.center_crop(to_pil(IMAGE), HUGE)),
    (MemoryError, "too large", lambda: F.pad(IMAGE, HUGE)),
    (MemoryError, "too large", lambda: F.hflip(IMAGE.expand(2**40, 3, 6, 8))),
    (MemoryError, "resize of rows", lambda: F.resize(torch.ones(1).expand(2**20, 99, 2**20), [1, 1])),
    (ValueError, "too large", lambda: T.Resize(10**12)),
    (ValueError, "v must.*too large", lambda: F.erase(IMAGE, 0, 0, 1, 1, 10**400)),
    (ValueError, "value must.*too large", lambda: T.RandomErasing(value=[10**400])),
    (ValueError, "degrees.*1e.39", lambda: T.RandomRotation(1e39)),
    (ValueError, "shear.*1e.39", lambda: T.RandomAffine(0, shear=(0, 1e39))),
    (ValueError, "scale.*1e.39", lambda: T.RandomAffine(0, scale=(1, 1e39))),
    (ValueError, "sigma.*1e.39", lambda: T.GaussianBlur(3, 1e39)),
    (TypeError, "expand.*True or False", lambda: F.rotate(IMAGE, 90, expand=torch.tensor([True, False]))),
    (ValueError, "size.*got -4", lambda: changed(T.Resize(4), size=[-4])(IMAGE)),
    (ValueError, "got 0", lambda: changed(T.RandomCrop(4), size=(0, 0))(IMAGE)),
    (ValueError, "size.*got 0", lambda: changed(T.RandomResizedCrop(4), size=(0, 0))(IMAGE)),
    (ValueError, "std.*zero", lambda: changed(T.Normalize([0.5], [1.0]), std=[0.0])(FLOATS)),
]


@pytest.mark.parametrize(("error", "message", "call"), BAD, ids=[message for _, message, _ in BAD])
def test_the_cause_is_named_and_the_next_call_works(error, message, call):
    good = T.Compose([T.RandomResizedCrop(4), T.ToDtype(torch.float32, scale=True), T.Normalize([0.5], [0.2])])
    expected = seeded(1, good, IMAGE)[0]
    with pytest.raises(error, match=message):
        call()
    assert_same(seeded(1, good, IMAGE)[0], expected)


@pytest.mark.parametrize("truth", [torch.tensor(True), torch.tensor([0.2]) < 0.5, np.array(True), np.int64(1)])
def test_a_flag_may_be_a_tensor_or_an_array(truth):
    assert F.rotate(IMAGE, 90, expand=truth).shape == (3, 8, 6)


def test_a_step_that_raises_leaves_no_generator_in_place():
    generator = torch.Generator()
    with pytest.raises(ZeroDivisionError):
        T.Compose([T.RandomCrop(2), lambda x: 1 / 0])(IMAGE, generator=generator)
    own, shared = generator.get_state(), torch.get_rng_state()
    T.RandomCrop(2)(IMAGE)
    assert torch.equal(generator.get_state(), own)
    assert not torch.equal(torch.get_rng_state(), shared)
