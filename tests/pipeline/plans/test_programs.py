"""A live plan runs the program of a plain call, and has it write into `out`."""

import numpy as np
import pytest
import torch

import pixmill
from pixmill import Spec, plan
from pixmill import functional as F
from pixmill import transforms as T
from pixmill.engine.destinations import Destination
from support import assert_same, noise, seeded, to_array
from support.plans import CHW, HWC, TRAIN, assert_as_a_call, empty, images

HALVE = T.Lambda(lambda x: x // 2)


@pytest.mark.parametrize("pipeline", [TRAIN, T.Compose([HALVE, TRAIN]), T.MultiView([TRAIN, TRAIN])])
def test_the_first_submit_has_a_program_write_into_out(pipeline, monkeypatch):
    planned, image = plan(pipeline, CHW), noise(3, 20, 26)
    expected, specs = seeded(0, pipeline, image)[0], planned.output_spec
    out = list(map(empty, specs)) if isinstance(specs, list) else empty(specs)
    monkeypatch.setattr(Destination, "room", None)
    monkeypatch.setattr("pixmill.pipeline.plans.calls.compute_into", None)
    seeded(0, planned.submit, image, out)
    torch.testing.assert_close(out, list(expected) if isinstance(out, list) else expected, rtol=0, atol=0)


@pytest.mark.parametrize(
    "pipeline",
    [
        T.RandomApply([T.ToImage()]),  # the class of the result depends on the draw
        T.RandomChoice([T.Identity(), T.RandomInvert(1)]),
        T.Compose([T.RandomHorizontalFlip(), T.RandomErasing(1, value="random")]),
        T.Compose([T.RandomVerticalFlip(), *[T.GaussianBlur(3), T.RandomVerticalFlip(1)] * 5]),  # several jobs
    ],
)
def test_what_a_program_leaves_to_python_is_finished(pipeline):
    assert_as_a_call(plan(pipeline, CHW), pipeline, images(3, 20, 26, count=6))


def test_results_keep_their_places_beside_one_that_no_step_takes():
    def with_a_plain_copy_first(x):
        return x.clone(), pixmill.Image(x)

    pipeline = T.Compose([with_a_plain_copy_first, T.RandomInvert(1)])
    assert_as_a_call(plan(pipeline, CHW), pipeline, images(3, 20, 26))


def test_draws_follow_the_default_dtype():
    planned, image = plan(TRAIN, HWC), to_array(noise(3, 20, 26))
    torch.set_default_dtype(torch.float64)
    try:
        assert_as_a_call(planned, TRAIN, [image])
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_batch_with_a_layout_of_its_own():
    step, batch = T.RandomCrop(5), noise(2, 9, 11, 3)
    planned = plan(step, Spec(batch.shape, np.uint8, "NHWC"))
    assert_same(seeded(1, planned.submit, batch)[0], seeded(1, lambda x: step(x, layout="NHWC"), batch)[0])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("step", [F.invert, T.RandomInvert()])
def test_torchscript_is_refused(step):
    planned = plan(step, CHW)
    with pytest.raises(RuntimeError, match="cannot trace"):
        torch.jit.trace(lambda x: planned.submit(x), noise(3, 20, 26))
