"""Searching for the smallest input on which an operator breaks a law."""

import contextlib
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

import hypothesis
import numpy as np
import torch
from hypothesis import strategies as st

from ..core.arguments import integer, number
from ..pipeline.sample import step_name
from ..pipeline.structure import mapped
from . import choices
from .containers import container_of
from .image_strategies import images, seeds
from .laws import LAWS, NEIGHBOURS, Refusal, Trial, picture_in, traits_of
from .refusals import summary
from .sample_strategies import check_image_options

_SURVEYED = 60


def _search(test: Callable[[Any], None], strategy: st.SearchStrategy[Any], max_examples: int, seed: int) -> None:
    settings = hypothesis.settings(
        max_examples=max_examples,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    hypothesis.seed(seed)(settings(hypothesis.given(strategy)(lambda value: test(value))))()


def _described(leaf: Any) -> str:
    container = container_of(leaf)
    if container is None:
        return repr(leaf)
    if container == "pil":
        head = f"a PIL image of mode {leaf.mode}, {leaf.width} wide and {leaf.height} high"
    else:
        strides = leaf.stride() if container == "torch" else leaf.strides
        head = f"a {type(leaf).__name__} of {leaf.dtype}, shape {tuple(leaf.shape)}, strides {strides}"
    values = leaf.detach().cpu().double() if container == "torch" and leaf.is_floating_point() else leaf
    return f"{head}: {' '.join(np.array2string(np.asarray(values), threshold=100, separator=', ').split())}"


def _surveyed(inputs: st.SearchStrategy[Any], seed: int) -> set[str]:
    traits: set[str] = set()
    strangers: list[Any] = []

    def look(value: Any) -> None:
        traits.update(traits_of(value))
        strangers.extend([value] if picture_in(value) is None else [])

    _search(look, inputs, _SURVEYED, seed)
    if strangers:
        raise TypeError(f"inputs must draw images or samples that hold one, got {strangers[0]!r:.60}")
    return traits


def _hold_to(
    title: str, law: Callable[[Trial], Iterator[str]], trials: st.SearchStrategy[Trial], examples: int, seed: int
) -> None:
    __tracebackhide__ = True
    failures: list[tuple[Trial, str, Exception | None]] = []

    def test(trial: Trial) -> None:
        try:
            fault, cause = next(law(trial), None), None
        except Exception as error:
            fault, cause = " ".join([f"it raised {summary(error)}", *getattr(error, "__notes__", ())]), error
        if fault is not None:
            failures[:] = [(trial, fault, cause)]
            raise AssertionError

    # Hypothesis runs the smallest case last. It calls a test flaky if the operator is, which is a failure all the same.
    with contextlib.suppress(AssertionError, hypothesis.errors.Flaky):
        _search(test, trials, examples, seed)
    for trial, fault, cause in failures:
        details = f"{fault}\nsmallest input: {mapped(_described, trial.given)}\nseed: torch.manual_seed({trial.seed})"
        name = step_name(getattr(trial.op, "func", trial.op))
        raise AssertionError(f'{name} breaks the law "{title}"\n{textwrap.indent(details, "  ")}') from cause


def check_operator(
    op: Callable[..., Any],
    inputs: st.SearchStrategy[Any] | None = None,
    *,
    skip: Any = (),
    atol: float | None = None,
    max_examples: int = 50,
    seed: int = 0,
    **image_options: Any,
) -> None:
    """Hold a function or a transform of one image or sample to the laws that pixmill's own steps keep.

    The laws, by the names that `skip` takes: the input is "unchanged"; a "seed" repeats it; the caller's "type" comes
    back; "containers" and layouts agree; a "batch" equals the loop; "fusion" changes nothing; it survives "pickle". An
    AssertionError names the first that is broken, and the smallest input that breaks it.

    Narrow the inputs with the keywords of `images`, or pass a strategy. `op` may refuse some of them by raising a
    TypeError or a ValueError. Results are compared as in `assert_images_close`.

    It must refuse an input in every container or in none. Any other exception fails, as does one from inside NumPy,
    torch or Pillow, and refusing every input. The search repeats itself until you change `seed`, and seeds only torch's
    generator. It is a Hypothesis search itself, so vary the arguments of `op` with a loop, not with `@given`.

    >>> from pixmill.testing import check_operator
    >>> check_operator(T.RandomCrop(4), max_examples=10)
    >>> check_operator(torch.Tensor.neg_, container="torch")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    AssertionError: neg_ breaks the law "the input is unchanged"...
    """
    __tracebackhide__ = True
    if not callable(op) or isinstance(op, type):
        raise TypeError(f"op must be a function or an instance of a transform, got {op!r:.60}")
    check_image_options(image_options, "check_operator")
    if "layout" in image_options:
        raise TypeError("check_operator tries other layouts by itself, and takes no layout")
    if inputs is not None and (image_options or not isinstance(inputs, st.SearchStrategy)):
        raise TypeError(
            f"inputs must be a Hypothesis strategy, with no keywords of images beside it; got {inputs!r:.60}"
        )
    skipped = [] if isinstance(skip, (list, tuple)) and not skip else choices.names("skip", skip, LAWS, ())
    atol = None if atol is None else number("atol", atol, 0)
    examples, seed = integer("max_examples", max_examples, 1, 10**6), integer("seed", seed, 0, 2**64)
    inputs = images(**image_options) if inputs is None else inputs
    allowed = _surveyed(inputs, seed)
    trials = st.builds(Trial, st.just(op), inputs, seeds, st.sampled_from(NEIGHBOURS), st.just(allowed), st.just(atol))
    results: set[str | None] = set()

    def runs(trial: Trial) -> Iterator[str]:
        result = trial.result()
        results.add(summary(result.error) if isinstance(result, Refusal) else None)
        yield from ()

    with torch.random.fork_rng(devices=[]):
        _hold_to("it runs, or refuses with a TypeError or ValueError", runs, trials, examples, seed)
        if None not in results:
            raise AssertionError(
                f"{step_name(op)} refused every input, so no law could be checked: {min(map(str, results))}\n"
                "  say what it takes, as in check_operator(op, dtype=torch.float32, min_side=64)"
            )
        for name, (title, law) in LAWS.items():
            if name not in skipped:
                batches = name == "batch" and "batch" in allowed
                chosen = trials.filter(lambda trial: "batch" in traits_of(trial.given)) if batches else trials
                _hold_to(title, law, chosen, examples, seed)
