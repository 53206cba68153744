from pixmill.cpu_kernels import target
from support import run_python

CODE = """
    import contextlib, hashlib
    import torch
    from pixmill import adjust_input, functional as F
    from support import SIDES, guarded, guarded_scratch, noise

    digest = hashlib.sha256()
    for dtype in (torch.uint8, torch.float32):
        for side, width in zip(SIDES * 4, (3, 31, 64, 65, 127, 128, 129, 257)):
            image = guarded(noise(2, 3, 11, width, dtype=dtype), side)
            patch = guarded(noise(3, 5, width - 1, dtype=dtype, seed=1), side)
            steps = (
                lambda x: F.gaussian_blur(x, [min(2 * width - 1, 101), 21], 20),
                lambda x: F.gaussian_blur(x, 5),
                lambda x: F.adjust_sharpness(x, 1.7),
                lambda x: F.erase(F.erase(x, 6, 1, 5, width, patch), 0, 0, 11, width - 2, 1),
            )
            for step in steps:
                fused = adjust_input(lambda x: F.vflip(F.crop(step(x), 2, 1, 8, width - 1)))
                with guarded_scratch(side):
                    digest.update(step(image).numpy().tobytes() + fused(image).numpy().tobytes())
    for step in steps:
        for blocks in range(10):
            with guarded_scratch(fail_from=blocks), contextlib.suppress(MemoryError):
                step(image)
    print(digest.hexdigest())
"""


def test_every_instruction_set_gives_the_same_bytes_and_stays_inside_its_buffers():
    assert len({run_python(CODE, PIXMILL_INSTRUCTION_SET=name) for name in target.AVAILABLE}) == 1
