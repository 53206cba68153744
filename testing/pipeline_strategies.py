"""Strategies for pipelines."""

from typing import Any

import torch
from hypothesis import strategies as st

from .. import transforms as T
from ..core.arguments import integer
from . import choices
from .steps import CONTAINERS, GENERAL, GENERAL_CONTAINERS, PARTICULAR, Step, containers, steps

_NAMES = (*(GENERAL | PARTICULAR), *CONTAINERS)
_USUAL_ENDING = (
    Step("ToImage", {}),
    Step("ToDtype", {"dtype": torch.float32, "scale": True}),
    Step("Normalize", {"mean": [0.5], "std": [0.25]}),
)


def _choice(value: Any) -> Any:
    """The name of a built-in class, or a strategy for the caller's own steps."""
    built_in = isinstance(value, type) and getattr(T, value.__name__, None) is value
    name = value.__name__ if built_in else value
    if isinstance(name, st.SearchStrategy) or (isinstance(name, str) and name in _NAMES):
        return name
    if callable(value) and not isinstance(value, type):
        return st.just(value)
    raise ValueError(
        "transforms must hold transforms, strategies for them, or built-in classes or their names "
        f"({', '.join(_NAMES)}); got {value!r:.60}"
    )


def pipeline_cases(transforms: Any = None, min_steps: int = 1, max_steps: int | None = None) -> st.SearchStrategy[Step]:
    """As `pipelines`, before they are built."""
    low = integer("min_steps", min_steps, 1, 100)
    high = low + 4 if max_steps is None else integer("max_steps", max_steps, low, 1000)
    chosen = choices.several("transforms", transforms, _choice, [*GENERAL, *GENERAL_CONTAINERS], _NAMES)
    general = transforms != choices.ANY
    simple = [
        steps(each, general and each in GENERAL) if isinstance(each, str) else each
        for each in chosen
        if each not in CONTAINERS
    ]
    # Picking from a list gives each class the same chance, where `one_of` would give it to each of its alternatives.
    inner = st.sampled_from(simple or [steps(name, True) for name in GENERAL]).flatmap(lambda one: one)
    nested = [containers(name, inner) for name in chosen if name in CONTAINERS]
    step = st.sampled_from([*simple, *nested]).flatmap(lambda one: one)

    @st.composite
    def cases(draw: st.DrawFn) -> Step:
        body = draw(st.lists(step, min_size=low, max_size=high))
        endings = [0, 0, *range(1, len(_USUAL_ENDING) + 1)] if transforms in (None, choices.ANY) else [0]
        return Step("Compose", {"transforms": [*body, *_USUAL_ENDING[: draw(st.sampled_from(endings))]][:high]})

    return cases()


def pipelines(
    transforms: Any = None, *, min_steps: int = 1, max_steps: int | None = None
) -> st.SearchStrategy[T.Compose]:
    """A Hypothesis strategy for a `Compose` of random steps. It shrinks to few steps with small or default arguments.

    Left alone, its pipelines accept all that `images()` and `samples()` draw. `transforms` is a list to choose from:
    built-in classes or their names, your own steps, or strategies for those. "any" is all built-in classes, and such a
    pipeline may refuse its input.

    >>> from hypothesis import find
    >>> from pixmill.testing import pipelines
    >>> find(pipelines([T.RandomInvert, T.Pad]), lambda pipeline: pipeline(torch.zeros(1, 4, 4)).shape[-1] > 4)
    ... # doctest: +ELLIPSIS
    Compose(
        Pad(padding=1, ...)
    )
    """
    return pipeline_cases(transforms, min_steps, max_steps).map(Step.build)
