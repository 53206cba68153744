import PIL.Image
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torchvision.transforms.v2 import functional as reference

from pixmill import functional as F
from pixmill.engine.program import normals
from support import as_chw, assert_same, assert_same_as_torchvision, images, noise, pil_image, seeded, seeds

BATCHES = (), (2,), (1, 2)


@settings(max_examples=40)
@given(
    images((torch.uint8, torch.float32), (3, 1, 5), batches=BATCHES),
    st.tuples(st.floats(-1, 1), st.floats(0, 2), st.booleans()),
    seeds,
)
def test_noise_matches_torchvision(image, arguments, seed):
    assert_same_as_torchvision(lambda T: lambda x: T.functional.gaussian_noise(x, *arguments), image, seed)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float16, 1e-3), (torch.float64, 0)])
def test_noise_on_other_floats(dtype, tolerance):
    assert_same_as_torchvision(lambda T: T.functional.gaussian_noise, noise(3, 9, 11, dtype=dtype), 0, tolerance)


@pytest.mark.parametrize("mode", ["LA", "RGBA"])
def test_noise_keeps_alpha(mode):
    image = pil_image(mode, 9, 11)
    colours = seeded(0, reference.gaussian_noise, as_chw(image).contiguous())[0][:-1]
    assert_same(seeded(0, F.gaussian_noise, image)[0], torch.cat([colours, as_chw(image)[-1:]]))


@settings(max_examples=25)
@given(images(batches=BATCHES), st.integers(1, 100))
def test_jpeg_matches_torchvision(image, quality):
    assert_same_as_torchvision(lambda T: lambda x: T.functional.jpeg(x, quality), image)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_jpeg_has_the_codecs_bytes_at_every_quality(mode):
    """Sides go through every remainder of a unit. Black and white give the largest coefficients, and most ties."""
    for quality in range(1, 101):
        image = pil_image(mode, 1 + quality % 37, 1 + 7 * quality % 83)
        for each in image, image.point(lambda level: 255 * (level > 127)):
            assert F.jpeg(each, quality).tobytes() == reference.jpeg(each, quality).tobytes(), (quality, each.size)


def test_jpeg_between_other_steps():
    def steps(T):
        return T.Compose([T.CenterCrop((41, 133)), T.RandomVerticalFlip(1), T.JPEG(30), T.RandomCrop((20, 70))])

    assert_same_as_torchvision(steps, noise(3, 50, 150))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: F.gaussian_noise(noise(3, 4, 4), sigma=-1), "sigma"),
        (lambda: F.gaussian_noise(noise(3, 4, 4, dtype=torch.bool)), "bool"),
        (lambda: F.gaussian_noise(PIL.Image.new("P", (4, 4))), "mode P"),
        (lambda: F.jpeg(noise(3, 4, 4), 0), "quality"),
        (lambda: F.jpeg(noise(2, 4, 4), 50), "2 channels"),
        (lambda: F.jpeg(torch.zeros(3, 4, 4), 50), "float32"),
        (lambda: F.jpeg(PIL.Image.new("RGBA", (4, 4)), 50), "mode RGBA"),
        (lambda: F.jpeg(noise(1, 1, 65501), 50), "65500"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("drawn_before", [0, 1, 500, 623, 624])
def test_large_noise_is_torchs_own_and_leaves_its_generator_alike(drawn_before):
    for count in 4096, 4097, 4096 + 16, 4096 + 127, 4992 - 16 - 1, 4992, 100_003:
        ours, theirs = (torch.Generator().manual_seed(count) for _ in range(2))
        for generator in ours, theirs:
            torch.rand(drawn_before, generator=generator)
        assert torch.equal(normals.normals((1, count), torch.float32, ours), torch.randn(1, count, generator=theirs))
        assert torch.equal(ours.get_state(), theirs.get_state())


def test_noise_does_not_undo_another_threads_draws(monkeypatch):
    ours, theirs, kernel = torch.Generator().manual_seed(0), torch.Generator().manual_seed(0), normals._kernel()
    if not normals.kernel_agrees():
        pytest.skip("torch makes the noise on this machine")
    monkeypatch.setattr(normals, "_kernel", lambda: ours.manual_seed(5) and kernel)
    assert torch.equal(
        normals.normals((5000,), torch.float32, ours), torch.randn(5000, generator=theirs.manual_seed(5))
    )
