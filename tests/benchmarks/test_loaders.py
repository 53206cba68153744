import re
import sys
from pathlib import Path

import pytest

from support import pil_image, run_python

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, and reads Linux's count of memory")


@pytest.mark.long
def test_memory_stays_flat_as_sizes_change():
    """The benchmark makes a million calls. This counts Python's objects too, which shows a small leak sooner."""
    code = """
        import gc, sys
        sys.path.append(sys.argv[1])
        from benchmarks.leaks import resident_sizes

        resident_sizes(60_000)  # fills the bounded caches
        gc.collect()
        blocks, sizes = sys.getallocatedblocks(), resident_sizes(20_000)
        gc.collect()
        print(sizes[-1] - sizes[0], sys.getallocatedblocks() - blocks)
    """
    growth, objects = map(int, run_python(code, ROOT).split())
    assert growth < 4 << 20
    assert objects < 1000  # each kind of call is made over 2,000 times


@pytest.mark.long
def test_the_loader_rows_run_beside_their_peers(tmp_path):
    pil_image("RGB", 70, 90).save(tmp_path / "photo.jpg")
    code = """
        import sys
        sys.path.append(sys.argv.pop())
        from benchmarks import __main__, loaders

        for name, row in loaders.LOADER_ROWS.items():
            loaders.LOADER_ROWS[name] = row._replace(batch_size=1, batches=2)
        __main__.main()
    """
    report = run_python(
        code, tmp_path, "--passes", 1, "--rows", "loader-train", "loader-simclr", "loader-ssd", "loader-cifar", ROOT
    )
    assert re.search(r"\| loader-train, accelerate\(loader\) \| 3x the best peer \| [\d.]+x \|", report)
    assert re.search(r"\| loader-simclr, open_image and Collate \| 6x torchvision with Pillow \| [\d.]+x \|", report)
    assert re.search(r"warm cache \| 10x torchvision with Pillow \| [\d.]+x \|", report)
    assert re.search(r"\| loader-cifar, accelerate\(loader\) \| 12x torchvision with Pillow \| [\d.]+x \|", report)
    assert re.search(r"\| loader-ssd \| the changed import alone \| [\d,]+ \| [\d.]+x \|", report)
