"""Threads, forks and spawned workers."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

from pixmill import functional as F
from pixmill import transforms as T
from support import assert_same, noise, pil_image, run_python, to_pil


def train(T, side=24):
    tail = [T.ToImage(), T.ToDtype(torch.float32, scale=True), T.Normalize([0.5] * 3, [0.25] * 3)]
    return T.Compose([T.RandomResizedCrop(side), T.RandomHorizontalFlip(), *tail])


@pytest.fixture
def set_threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@pytest.mark.parametrize(
    "make",
    [
        lambda: noise(3, 1501, 1400),
        lambda: to_pil(noise(3, 1501, 1400)),
        lambda: noise(7, 11, 3, 150, 190),
        lambda: noise(3, 3, 700, 700, dtype=torch.float32),
    ],
    ids=["tensor", "pil", "batch", "floats"],
)
def test_several_threads_give_the_bytes_of_one(make, set_threads):
    image, results = make(), []
    side = F.get_size(image)[0] - 11
    pipeline = T.Compose([T.Resize(side, "bicubic"), T.RandomVerticalFlip(1), T.Pad(3, padding_mode="reflect")])
    for threads in (1, 2, 5):
        set_threads(threads)
        results.append(pipeline(image))
        assert_same(results[-1], results[0], note=f"{threads} threads")


def test_one_pipeline_in_many_threads():
    pipeline, images = train(T), [pil_image("RGB", 40 + i, 90 - i, i) for i in range(40)]

    def run(index):
        return pipeline(images[index % 40], generator=torch.Generator().manual_seed(index))

    with ThreadPoolExecutor(8) as pool:
        assert_same(torch.stack(list(pool.map(run, range(600)))), torch.stack([*map(run, range(600))]))


@pytest.fixture
def folder(tmp_path):
    for index in range(6):
        (tmp_path / str(index % 2)).mkdir(exist_ok=True)
        pil_image("RGB", 50 + index, 70, index).save(tmp_path / f"{index % 2}/{index}.png")
    return tmp_path


def epoch(dataset, context, workers):
    torch.manual_seed(4)
    loader = DataLoader(dataset, 2, True, num_workers=workers, multiprocessing_context=context, timeout=600)
    return torch.cat([images for images, _ in loader])


@pytest.mark.parametrize(("context", "workers"), [("fork", 2), ("spawn", 1)])
def test_workers_repeat_torchvisions_epoch(folder, context, workers):
    dataset = ImageFolder(folder, train(T))
    dataset[0]  # compiled and used in the parent first
    expected = epoch(ImageFolder(folder, v2.Compose([v2.ToImage(), train(v2)])), "fork", workers)
    assert_same(epoch(dataset, context, workers), expected, 1.01 / 255 / 0.25)


def test_the_pool_works_after_a_fork_and_after_the_main_thread_ends():
    code = """
        import os, signal, threading
        import numpy as np, torch
        from pixmill import functional as F

        torch.set_num_threads(3)
        image = np.random.default_rng(0).integers(0, 256, (2000, 2000, 3), np.uint8)

        def report(who):
            pooled = any(thread.name.startswith("pixmill") for thread in threading.enumerate())
            print(who, np.array_equal(F.vflip(image), image[::-1]), pooled, flush=True)

        report("first")
        report("second")
        if (child := os.fork()) == 0:
            signal.alarm(120)
            report("child")
            os._exit(0)
        os.waitpid(child, 0)
        threading.Thread(target=lambda: (threading.main_thread().join(), report("late"))).start()
    """
    assert run_python(code).splitlines() == [
        "first True False",
        "second True True",
        "child True False",
        "late True False",
    ]
