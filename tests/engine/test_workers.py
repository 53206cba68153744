"""DataLoader workers of every kind, begun with an empty cache and after the parent has used threads."""

import json
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import pixmill
from pixmill import transforms as T
from pixmill.pipeline.draws import drawing_from
from support import noise, run_python

PROGRAM = """
    import hashlib, io, json, multiprocessing, threading
    import numpy as np, PIL.Image, torch
    from torch.utils.data import DataLoader
    import pixmill
    from pixmill import transforms as T
    from pixmill.cpu_kernels.toolchain.kernel import Kernel

    compiled, build = [], Kernel.build
    Kernel.build = lambda self, statics, *rest: compiled.append(self.file(statics)) or build(self, statics, *rest)
    collate = pixmill.Collate(T.Compose([T.RandomCrop(700), T.RandomHorizontalFlip(), T.ToImage()]))

    def pooled():
        return any(thread.name.startswith("pixmill") for thread in threading.enumerate())

    def reporting(samples):
        return collate(samples), pooled(), torch.utils.data.get_worker_info().id, list(compiled)

    def epochs(samples, method, persistent, workers=2):
        torch.manual_seed(1)
        options = dict(multiprocessing_context=method, persistent_workers=persistent, timeout=1200)
        loader = DataLoader(samples, 2, num_workers=workers, collate_fn=reporting, **options)
        batches = [batch for _ in range(2) for batch in loader]
        return {
            "images": [hashlib.md5(image.numpy()).hexdigest() for batch in batches for image in batch[0]],
            "pooled": any(batch[1] for batch in batches),
            "compiled": sum({batch[2]: batch[3] for batch in batches}.values(), []),
        }

    if __name__ == "__main__":
        multiprocessing.set_forkserver_preload(["pixmill"])
        torch.set_num_threads(3)
        pixels = np.random.default_rng(0).integers(0, 256, (900, 900, 3), np.uint8)
        PIL.Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG")
        report = {"cold": epochs([pixels] * 6, "fork", True, workers=3)}
        samples = [pixmill.open_image(file)] * 4 + [pixels] * 4
        collate(samples[:4]), collate(samples[4:])
        report["parent"] = {"pooled": pooled(), "compiled": list(compiled)}
        for method in ("fork", "spawn", "forkserver"):
            report[method] = epochs(samples, method, True)
        report["anew"], report["anew again"] = (epochs(samples, "fork", False) for _ in range(2))
        print(json.dumps(report))
"""


def test_workers_compile_once_use_one_thread_and_draw_their_own_repeatable_numbers(tmp_path):
    (script := tmp_path / "train.py").write_text(textwrap.dedent(PROGRAM))
    start = "import runpy, sys; runpy.run_path(sys.argv[1], run_name='__main__')"
    report = json.loads(run_python(start, script, PIXMILL_CACHE_DIR=tmp_path / "cache"))

    cold, parent = report.pop("cold"), report.pop("parent")
    assert len(cold["compiled"]) > 3
    assert sorted(cold["compiled"] + parent["compiled"]) == sorted(path.stem for path in tmp_path.rglob("*.bin"))
    assert report["spawn"]["compiled"] == report["forkserver"]["compiled"] == []

    assert parent["pooled"]
    for run in (cold, *report.values()):
        assert not run["pooled"]
        assert len(set(run["images"])) == len(run["images"])  # from one photo, in all workers and both epochs
    assert report["fork"]["images"] == report["spawn"]["images"] == report["forkserver"]["images"]
    assert report["anew"]["images"] == report["anew again"]["images"]
    assert report["anew"]["images"][:8] == report["fork"]["images"][:8]


@pytest.mark.parametrize("step", [T.RandomHorizontalFlip(), T.ColorJitter(0.4)], ids=["flip", "jitter"])
def test_one_collate_in_many_threads_of_a_worker(step, monkeypatch):
    monkeypatch.setattr("torch.utils.data.get_worker_info", object)
    collate = pixmill.Collate(T.Compose([T.RandomResizedCrop(24), step]))
    images = [noise(3, 40 + i, 90 - i, seed=i) for i in range(6)]

    def batch(seed):
        with drawing_from(torch.Generator().manual_seed(seed)):
            return collate(images).clone()

    with ThreadPoolExecutor(8) as pool:
        assert torch.equal(torch.cat(list(pool.map(batch, range(200)))), torch.cat(list(map(batch, range(200)))))
