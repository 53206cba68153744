"""What only a real GPU can show: streams, graphs, torch's allocator, forks."""

import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

import pixmill
from pixmill import functional as F
from pixmill import transforms as T

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
CASES = runpy.run_path(str(Path(__file__).with_name("placement_cases.py")))["CASES"]
SPEC = pixmill.Spec((3, 100, 130), torch.uint8, "CHW", "gpu")


def photo():
    return torch.randint(256, SPEC.shape, dtype=torch.uint8)


def two_passes(image):
    return F.to_dtype(F.gaussian_blur(F.resize(image, [48, 64]), [3, 3], [1.0, 1.0]), torch.float32, scale=True)


def assert_like_the_cpu(result, image):
    torch.testing.assert_close(result.cpu(), two_passes(image), rtol=0, atol=1e-6)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.__name__)
def test_the_cases(case):
    case()


def test_work_follows_the_current_stream():
    image, stream = photo(), torch.cuda.Stream()
    late, source = torch.zeros_like(image, device="cuda"), image.cuda()
    two_passes(source)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(10**9)
        result = two_passes(late.copy_(source))  # on another stream, it would read the zeros
        assert not stream.query(), "the call waited for the GPU"
    stream.synchronize()
    assert_like_the_cpu(result, image)


def test_a_batch_does_not_wait_for_the_gpu():
    batched = T.PerSample(T.Compose([T.RandomResizedCrop(32), T.RandAugment(), T.RandomErasing(value="random")]))
    images, labels = torch.stack([photo() for _ in range(64)]).cuda(), torch.arange(64).cuda()
    torch.cuda.set_sync_debug_mode("error")
    try:
        mixed, _ = T.CutMix(num_classes=64)(batched(images), labels)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert mixed.is_cuda


def test_results_come_from_torchs_allocator():
    image = photo().cuda()
    before = torch.cuda.memory_allocated()
    result = F.resize(image, [256, 256])
    assert torch.cuda.memory_allocated() - before == result.nbytes


def test_a_plan_runs_on_the_stream_given_and_from_threads():
    planned, images = pixmill.plan(two_passes, SPEC), [photo() for _ in range(8)]

    def submit(image):
        stream = torch.cuda.Stream()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(10**7)
            source = image.pin_memory().cuda(non_blocking=True)
        result = planned.submit(source, stream=stream)
        stream.synchronize()
        return result

    with ThreadPoolExecutor(4) as pool:
        for result, image in zip(pool.map(submit, images), images, strict=True):
            assert_like_the_cpu(result, image)
    with pytest.raises(pixmill.InvalidArgument, match=r"torch\.cuda\.Stream"):
        planned.submit(images[0].cuda(), stream=7)


def test_a_plan_that_is_dropped_keeps_its_constants_for_the_stream():
    def patched(image):
        return F.erase(image, 0, 0, 100, 130, torch.full(SPEC.shape, 7, dtype=torch.uint8, device="cuda"))

    planned, image, stream = pixmill.plan(patched, SPEC), photo().cuda(), torch.cuda.Stream()
    planned.submit(image, stream=stream)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(10**9)
    result = planned.submit(image, stream=stream)
    del planned
    others = [torch.zeros_like(image) for _ in range(64)]
    stream.synchronize()
    assert (result == 7).all()
    assert not torch.stack(others).any()


def test_a_submit_can_be_captured_in_a_graph():
    planned, source, graph = pixmill.plan(two_passes, SPEC), photo().cuda(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = planned.submit(source)
    del planned
    for image in (photo(), photo()):
        source.copy_(image)
        graph.replay()
        assert_like_the_cpu(result, image)


def test_a_second_input_on_the_gpu_is_refused_for_an_image_on_the_cpu():
    with pytest.raises(ValueError, match="one device"):
        F.erase(photo(), 0, 0, 2, 2, torch.zeros(3, 2, 2, dtype=torch.uint8).cuda())


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_a_tensor_is_worked_on_where_it_is():
    image = photo()
    result = two_passes(image.to("cuda:1"))
    assert (result.device.index, torch.cuda.current_device()) == (1, 0)
    assert_like_the_cpu(result, image)
    assert F.hflip(result, device="cuda:0").device.index == 0


def test_a_forked_worker_is_told_what_to_do():
    torch.zeros(1).cuda()
    on_gpu = T.PerSample(T.Resize(8), device="gpu")
    loader = torch.utils.data.DataLoader([photo()], num_workers=1, collate_fn=on_gpu, multiprocessing_context="fork")
    with pytest.raises(RuntimeError, match="spawn"):
        next(iter(loader))
