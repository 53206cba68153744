"""Comparing a class of `pixmill.albumentations` with the one that it stands in for."""

import copy
import math

import albumentations as theirs
import numpy as np
import torch

from pixmill import albumentations as ours
from pixmill.engine.border import tagged
from pixmill.pipeline.sample import Listener, listening

from .programs import assert_programs_equal_eager_steps


def picture(height=37, width=52, channels=3, dtype=np.uint8, seed=0):
    """Smooth shapes under a little noise. With no channels, it has two axes."""
    rng, (y, x) = np.random.default_rng(seed), np.mgrid[:height, :width]
    waves = [np.sin(x / rng.uniform(3, 9) + y / rng.uniform(4, 11) + rng.uniform(0, 6)) for _ in range(channels or 1)]
    values = np.clip(0.5 + 0.45 * np.stack(waves, -1) + rng.normal(0, 0.04, (height, width, len(waves))), 0, 1)
    values = values if channels else values[..., 0]
    return (values * 255).round().astype(dtype) if dtype == np.uint8 else values.astype(dtype)


def targets(image=None, seed=0):
    """The arguments of a call with every kind of target, for the params of `pipeline`."""
    image, rng = picture(seed=seed) if image is None else image, np.random.default_rng(seed)
    height, width = image.shape[:2]
    starts = rng.uniform(0, 0.6, (5, 2))
    boxes = np.concatenate((starts, starts + rng.uniform(0.1, 0.4, (5, 2))), 1) * (width, height, width, height)
    points = rng.uniform(0.02, 0.95, (6, 4)) * (width - 1, height - 1, 360, 3)
    return {
        "image": image,
        "mask": picture(height, width, 0, seed=seed + 1) // 50,
        "bboxes": boxes.astype(np.float32),
        "labels": list("abcde"),
        "keypoints": points.astype(np.float32),
    }


def pipeline(library, *steps, **box_options):
    boxes = library.BboxParams("pascal_voc", ["labels"], **box_options)
    return library.Compose(list(steps), boxes, library.KeypointParams("xyas"))


class Supplying(Listener):
    """Gives one step these params in place of its draws."""

    def __init__(self, step, params):
        self.step, self.given = step, params

    def params(self, step, draw):
        return self.given if step is self.step else draw()


def both_results(name, arguments, data, seed=0, convert=None, **box_options):
    """(ours, theirs), where ours is given what theirs has drawn: `convert(params, their_step)`, or else just that."""
    their_step, our_step = (getattr(library, name)(**{"p": 1, **arguments}) for library in (theirs, ours))
    data = {"labels": [], "bboxes": np.zeros((0, 4)), **data}
    original = pipeline(theirs, their_step, theirs.NoOp(), **box_options)  # it warns if no step takes boxes
    original.set_random_seed(seed)
    expected = original(**copy.deepcopy(data))
    params = convert(their_step.params, their_step) if convert else their_step.params
    with listening(Supplying(our_step, params)):
        return pipeline(ours, our_step, **box_options)(**data), expected


def assert_results_close(actual, expected, levels=0, mask_share=0.0, distance=1e-3):
    """`levels` counts in 255ths for floats too. `mask_share` of a mask's pixels may differ."""
    assert actual.keys() == expected.keys()
    for key, wanted in expected.items():
        got = actual[key]
        if key.startswith(("image", "mask")):
            assert (type(got), np.shape(got)) == (type(wanted), np.shape(wanted)), key
            got, wanted = np.asarray(got), np.asarray(wanted)
            assert got.dtype == wanted.dtype, key
            gaps = abs(got.astype(float) - wanted)
            if key.startswith("mask"):
                assert (gaps > 0).sum() <= mask_share * gaps.size, key
            else:
                assert gaps.max() <= (levels if got.dtype == np.uint8 else levels / 255 + 1e-5), (key, gaps.max())
        elif key.startswith(("bboxes", "keypoints")):
            assert len(got) == len(wanted), (key, got, wanted)
            gaps = np.asarray(got, float) - wanted if len(got) else np.zeros((1, 4))
            if key.startswith("keypoints") and gaps.shape[1] == 4:
                gaps[:, 2] = (gaps[:, 2] + 180) % 360 - 180
            assert abs(gaps).max() <= distance, (key, got, wanted)
        else:
            assert list(got) == list(wanted), key


def assert_same_results(name, arguments, data=None, seeds=range(3), convert=None, **limits):
    """With equal params. `data` is the call's arguments, by default `targets()`."""
    for seed in seeds:
        given = targets(seed=seed) if data is None else data
        assert_results_close(*both_results(name, arguments, given, seed, convert), **limits)


def assert_same_distribution(first, second, what=""):
    """The two-sample test of Kolmogorov and Smirnov, which equal distributions fail once in 10,000 seeds."""
    first, second = np.sort(np.round(first, 6)), np.sort(np.round(second, 6))
    both = np.concatenate((first, second))
    gap = abs(first.searchsorted(both, "right") / len(first) - second.searchsorted(both, "right") / len(second)).max()
    assert gap < 2.23 * math.sqrt(1 / len(first) + 1 / len(second)), f"{what}: the distributions differ by {gap:.2f}"


def assert_same_draws(name, arguments, numbers, their_numbers=None, image=None, count=400):
    """`numbers(params)` gives a list of what a draw has decided. Each entry must be distributed alike in both."""
    image = picture() if image is None else image
    their_step, our_step = (getattr(library, name)(**{"p": 1, **arguments}) for library in (theirs, ours))
    their_step.set_random_seed(0)
    torch.manual_seed(0)

    def their_draw():
        params = their_step.update_transform_params(their_step.get_params(), {"image": image})
        return params | their_step.get_params_dependent_on_data(params, {"image": image})

    expected = np.array([(their_numbers or numbers)(their_draw()) for _ in range(count)], float)
    actual = np.array([numbers(our_step.make_params([tagged(image)])) for _ in range(count)], float)
    assert actual.shape == expected.shape
    for place in range(expected.shape[1]):
        assert_same_distribution(actual[:, place], expected[:, place], f"{name}, number {place}")


def assert_is_traced(*steps, inputs=None, seeds=range(6)):
    """The steps are one program, which equals their eager run, on every kind of target."""
    composed = pipeline(ours, *steps)
    assert_programs_equal_eager_steps(composed, inputs or [targets(), targets(picture(45, 40))], seeds)
    (segment,) = composed._parts[0]._segments.parts
    assert segment.programs.programs
