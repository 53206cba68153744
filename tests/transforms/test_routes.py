"""From its third call, a pipeline of crops, flips, resizes and conversions draws in compiled code."""

import threading

import numpy as np
import PIL.Image
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pixmill import transforms as T

sides = st.integers(1, 40)
sizes = st.tuples(sides, sides)
borders = st.sampled_from(["constant", "edge", "reflect", "symmetric"])
filters = st.sampled_from(["bilinear", "bicubic", "lanczos"])
steps = st.one_of(
    st.builds(T.RandomResizedCrop, sizes, st.sampled_from([(0.08, 1), (1, 1), (0.9, 3)]), interpolation=filters),
    st.builds(T.Resize, sizes | sides, filters),
    st.builds(T.Resize, st.none() | sides, filters, st.integers(41, 60)),
    st.builds(T.RandomCrop, sizes, st.none() | st.integers(0, 9), st.just(True), st.just(7), borders),
    st.builds(T.Pad, st.tuples(*[st.integers(0, 50)] * 4), st.just((1, 2, 3)), borders),
    st.builds(T.CenterCrop, sizes),
    st.builds(T.RandomHorizontalFlip, st.sampled_from([0, 0.3, 1])),
    st.builds(T.RandomVerticalFlip),
    st.builds(T.ToImage),
    st.builds(T.ToDtype, st.just(torch.float32), st.just(True)),
)
containers = st.sampled_from([np.asarray, PIL.Image.fromarray, lambda array: torch.from_numpy(array).permute(2, 0, 1)])


def photo(height=30, width=37):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), dtype=np.uint8)


def outcome(call, image):
    try:
        result = call(image)
    except ValueError as error:
        return str(error)
    array = np.asarray(result)
    return type(result), array.shape, array.dtype, array.tobytes(), torch.get_rng_state().numpy().tobytes()


@given(st.lists(steps, min_size=1, max_size=5), st.lists(sizes, min_size=4, max_size=8), containers)
def test_a_route_equals_the_ordinary_way(chain, image_sizes, wrap):
    pipeline, images = T.Compose(chain), [wrap(photo(*size)) for size in image_sizes]
    torch.manual_seed(0)
    expected = [outcome(pipeline.forward, image) for image in images]
    torch.manual_seed(0)
    assert [outcome(pipeline, image) for image in images] == expected


def warm_pipeline():
    pipeline = T.Compose([T.RandomResizedCrop(8), T.RandomHorizontalFlip(), T.ToTensor(), T.Normalize([0.5], [0.2])])
    for _ in range(4):
        pipeline(photo())
    return pipeline


def test_the_train_pipeline_takes_its_route(monkeypatch):
    pipeline = warm_pipeline()
    monkeypatch.setattr(T.RandomResizedCrop, "make_params", None)
    assert pipeline(photo()).shape == (3, 8, 8)


@pytest.mark.parametrize(
    "change",
    [
        lambda steps: setattr(steps[0], "size", (5, 6)),
        lambda steps: steps[3].mean.__setitem__(0, 9.0),
        lambda steps: steps.append(T.Pad(1)),
        lambda steps: steps[2].register_forward_hook(lambda _step, _inputs, result: result + 1),
    ],
)
def test_a_change_shows_on_the_next_call(change):
    pipeline, results = warm_pipeline(), []
    for call in (pipeline, lambda image: (change(pipeline.transforms), pipeline(image))[1], pipeline.forward):
        torch.manual_seed(0)
        results.append(outcome(call, photo()))
    assert results[0] != results[1] == results[2]


def test_threads_never_share_a_draw():
    pipeline, ramp = T.Compose([T.RandomCrop(1), T.ToImage()]), np.arange(60000, dtype=np.int32)[None]
    torch.manual_seed(0)
    expected = sorted(pipeline(ramp).item() for _ in range(2000))
    torch.manual_seed(0)
    drawn = []
    threads = [
        threading.Thread(target=lambda: drawn.extend([pipeline(ramp).item() for _ in range(500)])) for _ in "abcd"
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(drawn) == expected
