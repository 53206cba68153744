"""What can be known of launches without running them. No memory is touched, so the addresses are made up."""

import importlib
import pkgutil

import pytest
import torch

import pixmill
from pixmill import functional as F
from pixmill import transforms as T
from pixmill.core.containers import tensor_container
from pixmill.core.dtypes import UINT8
from pixmill.core.pixels import Memory, dense, dense_size
from pixmill.cuda_kernels.toolchain.kernel import KERNELS
from pixmill.engine.files.encoded import Encoded
from pixmill.engine.gpu.passes import GPU_LOWERINGS
from pixmill.engine.gpu.schedule import schedule
from pixmill.engine.primitives.primitive import LOWERINGS, Primitive
from pixmill.engine.program.stand_ins import Outside
from pixmill.engine.tagged import TaggedArray
from pixmill.engine.torch_ops.forms.resizing import ResizedCrop
from pixmill.pipeline.sample import Sample
from pixmill.pipeline.segments import run_pipeline

APART = 1 << 40


def on_gpu(place, *shape, device=0, interleaved=False):
    return dense(Memory(None, None, UINT8, 0, shape, [0] * len(shape)), None, place * APART, interleaved, device)


def request(change, source, place):
    image = TaggedArray(source, tensor_container(torch.Tensor, len(source.batch) + 3))
    if isinstance(change, T.Transform):  # calling it would compute its result
        run_pipeline(change, sample := Sample((image,), None), None)
        pixels = sample.leaves[0].pixels
    else:
        pixels = change(image).pixels
    return pixels, dense(pixels, None, place * APART, False, 0)


def names(requests):
    return [launch.name for launch in schedule(requests).launches]


def test_every_primitive_has_both_back_ends():
    for module in pkgutil.walk_packages(pixmill.engine.__path__, "pixmill.engine."):
        importlib.import_module(module.name)
    # A file is decoded on the host, before either back end reads it. `Outside` only stands for other pixels.
    primitives = {kind for kind in Primitive.__subclasses__() if "pixmill.engine." in kind.__module__}
    primitives -= {Encoded, Outside, ResizedCrop}  # the last is made by the torch back end, for itself
    assert len(primitives) > 20
    assert primitives - set(LOWERINGS) == set()
    assert primitives - set(GPU_LOWERINGS) == set()


def test_kernels_fit_the_shared_memory_that_every_gpu_grants_unasked():
    assert max(kernel.shared_size for kernel in KERNELS) <= 48 << 10


@pytest.mark.parametrize(
    ("step", "most"), [(T.ColorJitter(0.4, 0.4, 0.4, 0.1), 4), (T.GaussianBlur(5), 2), (T.RandomRotation(30), 2)]
)
def test_launches_do_not_grow_with_the_batch(step, most):
    pipeline = T.Compose([T.RandomResizedCrop(32), T.RandomHorizontalFlip(), step, T.ToDtype(torch.float16, True)])
    for count in (16, 200):
        assert len(names([request(pipeline, on_gpu(1 + i, 3, 40 + i, 90), 500 + i) for i in range(count)])) == most


def test_moves_and_normalize_take_the_lean_kernel():
    normalized = lambda x: F.normalize(F.to_dtype(x, torch.float32, True), [0.5], [0.2])  # noqa: E731
    for change in (normalized, lambda x: F.depth_to_space(x, 2), F.hflip):
        pixels, out = request(change, on_gpu(1, 8, 12, 64, 64), 2)
        expected = ["move_and_convert" if pixels.channels == 12 else "trade_blocks"]
        assert names([(pixels, out)]) == expected
        pixels, _ = request(change, on_gpu(1, 8, 12, 64, 64, interleaved=True), 2)
        assert names([(pixels, dense(pixels, None, out.origin, True, 0))]) == expected


def test_a_request_waits_for_those_whose_memory_it_touches():
    first, other = request(F.invert, on_gpu(1, 3, 8, 8), 2), request(F.invert, on_gpu(3, 3, 8, 8), 4)
    assert len(names([first, other])) == 1
    for source, place in ((first[1], 5), (other[0].source, 1), (other[0].source, 2)):
        assert len(names([first, request(F.invert, source, place)])) == 2


def test_a_long_chain_uses_its_scratch_memory_again():
    def blurred(image):
        for _ in range(1500):
            image = F.gaussian_blur(image, 3)
        return image

    chain = request(blurred, on_gpu(1, 4, 64, 64), 2)
    assert schedule([chain]).scratch_size == 2 * dense_size(chain[1])


def test_what_a_launch_cannot_do_is_refused():
    with pytest.raises(ValueError, match="one GPU"):
        schedule([request(F.invert, on_gpu(1, 3, 8, 8, device=1), 2)])
    with pytest.raises(MemoryError, match="blocks"):
        schedule([request(F.invert, on_gpu(1, 2**20, 1, 2**10, 2**11), 9)])
    with pytest.raises(ValueError, match="at most 8"):
        schedule([], [on_gpu(1 + i, 1, 1, 1) for i in range(9)])
