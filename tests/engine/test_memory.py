import sys

import pytest

from support import run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's count of memory")


def test_100_megapixels_need_a_tenth_of_their_size_beyond_input_and_output():
    code = """
        import re
        from pathlib import Path
        import numpy as np, torch
        from pixmill import transforms as T

        def peak():
            return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])

        tail = [T.ToImage(), T.ToDtype(torch.float32, scale=True), T.Normalize([0.5], [0.2])]
        pipelines = [
            T.Compose([T.RandomResizedCrop(224, (0.9, 1)), T.RandomHorizontalFlip(1), *tail]),
            T.Compose([T.Pad(9, padding_mode="reflect"), *tail, T.Resize(256, "bicubic"), T.CenterCrop(224)]),
            T.Resize((2, 2000)),
        ]
        for pipeline in pipelines:
            pipeline(np.zeros((30, 30, 3), np.uint8))
        array = np.full((10000, 10000, 3), 7, np.uint8)
        before = peak()
        for pipeline in pipelines:
            for image in (array[..., ::-1], torch.from_numpy(array).view(3, 10000, 10000)):
                pipeline(image)
        print((peak() - before) / array.nbytes)
    """
    assert float(run_python(code)) < 0.1


def test_running_out_of_scratch_at_any_point_raises_and_frees_the_rest():
    code = """
        import itertools, torch
        from pixmill import transforms as T
        from support import guarded_scratch, noise

        steps = [T.Resize((20, 40)), T.Pad(2, padding_mode="edge"), T.Resize(9, "nearest"), T.ToDtype(torch.float32)]
        pipeline, image = T.Compose([*steps, T.Resize(5)]), noise(3, 30, 50)
        expected = pipeline(image)
        for granted in itertools.count():
            with guarded_scratch(fail_from=granted):
                try:
                    assert torch.equal(pipeline(image), expected)
                    break
                except MemoryError:
                    pass
        print(granted)
    """
    assert int(run_python(code)) > 10
