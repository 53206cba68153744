"""Containers that draw which of their steps to run."""

import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..core import arguments
from ..core.open_numbers import either, larger, smaller
from ..core.roles import BOXES, KEYPOINTS
from ..engine.border import role_of, tagged
from ..pipeline import draws
from ..pipeline.base import Transform
from ..pipeline.rehearsal import rehearse
from ..pipeline.sample import Params, Sample
from ..pipeline.steps import is_called_as_usual, run_step
from ..transforms.containers import Container
from .arguments import weighted
from .coordinates import filtered
from .step import Step, as_arrays
from .targets import Rules, call_by_names, takes_names

Steps = Sequence[Callable[..., Any]]


def _filter(sample: Sample) -> None:
    for place, leaf in enumerate(sample.leaves):
        if role_of(leaf) in (BOXES, KEYPOINTS):
            sample.leaves[place] = filtered(tagged(leaf))


class FilterTargets(Transform):
    """Drops the boxes and keypoints that the call's params drop. Our own `DualTransform` does that by itself."""

    def _run(self, sample: Sample) -> None:
        sample.change_annotations(_filter)


FILTER = FilterTargets()


def checked_steps(transforms: Any) -> Steps:
    if isinstance(transforms, Step):
        warnings.warn("transforms should be a list, and is taken as a list of one step", stacklevel=5)
        return [transforms]
    return transforms if type(transforms) in (list, tuple) and not transforms else Container(transforms).transforms


def _forced(step: Any, sample: Sample) -> None:
    step._run(sample, True) if isinstance(step, Step) else step._run(sample)


class BaseCompose(Step):
    """The base of containers. One is also a sequence of its steps.

    >>> len(A.Sequential([A.HorizontalFlip(), A.VerticalFlip()]))
    2
    """

    _forces = False
    """Whether a step that it picks runs whatever its own `p`."""

    def __init__(self, transforms: Steps, p: float) -> None:
        super().__init__()
        self.transforms, self.p = checked_steps(transforms), arguments.probability(p)

    def __len__(self) -> int:
        return len(self.transforms)

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Any]:
        return iter(self.transforms)

    def __getitem__(self, index: Any) -> Any:
        return self.transforms[index]

    def __repr__(self) -> str:
        lines = [*map(repr, self.transforms), *filter(None, [self.extra_repr()])]
        return f"{type(self).__name__}(\n" + textwrap.indent("\n".join(lines), "    ") + "\n)"

    def _nested(self) -> Any:
        """What runs in its place within another container."""
        return self

    def _inner_steps(self) -> Sequence[Any]:
        return [step._nested() if isinstance(step, BaseCompose) else step for step in self.transforms]

    def _unwrapped_steps(self) -> Sequence[Any]:
        return [step for step in self.transforms if isinstance(step, BaseCompose) and step._nested() is not step]

    def _rules(self) -> Rules:
        """What it lacks, it takes from a `Compose` within it."""
        rules = self._own_rules()
        for inner in [step._rules() for step in self.transforms if isinstance(step, BaseCompose)]:
            rules = Rules(
                rules.bbox_params or inner.bbox_params,
                rules.keypoint_params or inner.keypoint_params,
                {**inner.additional_targets, **rules.additional_targets},
                rules.is_check_shapes,
                self,
            )
        return rules

    def _own_rules(self) -> Rules:
        return super()._rules()

    def _run(self, sample: Sample, forced: bool = False) -> None:
        """Runs the steps whose places `make_params` gives under the key "order"."""
        as_arrays(sample)
        steps = self._inner_steps()
        params = self._params_if_applied(sample, [], forced) if steps else None
        order = [] if params is None else params["order"]
        if len(order) < len(steps) and self.p:
            rehearse(steps, sample.leaves)
        self._run_steps(steps, [arguments.integer("a step's place", i, 0, len(steps) - 1) for i in order], sample)

    def _run_steps(self, steps: Sequence[Any], order: Sequence[int], sample: Sample) -> None:
        for place in sample.in_turn(order):
            step = steps[place]
            if takes_names(step) and not is_called_as_usual(step):
                call_by_names(step, sample, self._forces)
            else:
                run_step(step, sample, _forced if self._forces else None)
                if not (takes_names(step) or self._runs_in_order):
                    FILTER._run(sample)


class Sequential(BaseCompose):
    """With probability `p`, run all the transforms in order.

    >>> both = A.Sequential([A.HorizontalFlip(p=1), A.VerticalFlip(p=1)], p=1)
    >>> both(image=np.array([[1, 2], [3, 4]], np.uint8))["image"].tolist()
    [[4, 3], [2, 1]]
    """

    def __init__(self, transforms: Steps, p: float = 0.5) -> None:
        super().__init__(transforms, p)

    def _applies(self, forced: bool) -> bool:
        return forced or super()._applies(forced)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"order": list(range(len(self.transforms)))}


class OneOf(BaseCompose):
    """With probability `p`, run one of the transforms. Their own `p` are the weights by which it is picked.

    >>> A.OneOf([A.HorizontalFlip(p=0.2), A.VerticalFlip(p=0)], p=1)(image=np.array([[1, 2]], np.uint8))["image"]
    array([[2, 1]], dtype=uint8)
    """

    _forces = True

    def __init__(self, transforms: Steps, p: float = 0.5) -> None:
        super().__init__(transforms, p)
        weights = [step.p if takes_names(step) else 1.0 for step in self]
        if weights and not any(weights):
            raise ValueError("transforms must hold a step whose p is above zero, got none")
        self.transforms_ps = [weight / sum(weights) for weight in weights]

    def _applies(self, forced: bool) -> bool:
        return forced or super()._applies(forced)

    def _choices(self) -> Sequence[Params]:
        return [{"order": [place]} for place, weight in enumerate(self.transforms_ps) if weight]

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"order": [weighted(self.transforms_ps)]}


class OneOrOther(BaseCompose):
    """Run `first` with probability `p`, and else `second`.

    >>> A.OneOrOther(A.HorizontalFlip(), A.VerticalFlip(), p=1)(image=np.array([[1, 2]], np.uint8))["image"]
    array([[2, 1]], dtype=uint8)
    """

    _forces = True

    def __init__(self, first: Any = None, second: Any = None, transforms: Steps | None = None, p: float = 0.5) -> None:
        if transforms is None and (first is None or second is None):
            raise ValueError("OneOrOther needs both first and second, or else transforms")
        super().__init__([first, second] if transforms is None else transforms, p)
        if len(self) != 2:
            warnings.warn(f"OneOrOther runs only the first or the last of its {len(self)} transforms", stacklevel=4)

    @classmethod
    def _arguments_of(cls, step: Any) -> dict[str, Any]:
        placement = {name: value for name in ("layout", "device") if (value := getattr(step, name, None))}
        return {"transforms": step.transforms, "p": step.p} | placement

    def _chance_to_run(self) -> float:
        return 1.0

    def _applies(self, forced: bool) -> bool:
        return True

    def _choices(self) -> Sequence[Params]:
        return [{"order": [place]} for place, weight in ((0, self.p), (len(self) - 1, 1 - self.p)) if weight]

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"order": [either(draws.chance(self.p), 0, len(self) - 1)]}


class SomeOf(BaseCompose):
    """With probability `p`, pick `n` of the transforms evenly, and run them in their order, each with its own `p`.

    >>> both = A.SomeOf([A.HorizontalFlip(p=1), A.VerticalFlip(p=1)], n=2)
    >>> both(image=np.array([[1, 2], [3, 4]], np.uint8))["image"].tolist()
    [[4, 3], [2, 1]]
    """

    def __init__(self, transforms: Steps, n: int = 1, replace: bool = False, p: float = 1) -> None:
        super().__init__(transforms, p)
        self.n, self.replace = arguments.integer("n", n, 0, 64), arguments.flag("replace", replace)
        if self.n > len(self) and not self.replace:
            warnings.warn(f"n is {n}, and there are only {len(self)} transforms: all are picked", stacklevel=4)
            self.n = len(self)

    def _applies(self, forced: bool) -> bool:
        """albumentations' `force_apply` does not reach this container."""
        return super()._applies(False)

    def _choices(self) -> Sequence[Params]:
        return [{"order": [place]} for place in range(len(self))] if self.n == 1 else ()

    def _picked(self) -> list[int]:
        if self.replace:
            return [draws.below(len(self)) for _ in range(self.n)]
        return draws.permutation(len(self))[: self.n]

    def make_params(self, flat_inputs: list[Any]) -> Params:
        order = self._picked()
        for end in range(len(order) - 1, 0, -1):  # a sort for which a program needs no branch
            for i in range(end):
                order[i], order[i + 1] = smaller(order[i], order[i + 1]), larger(order[i], order[i + 1])
        return {"order": order}


class RandomOrder(SomeOf):
    """As `SomeOf`, but the picked transforms run in a random order.

    >>> both = A.RandomOrder([A.HorizontalFlip(p=1), A.VerticalFlip(p=1)], n=2)
    >>> both(image=np.array([[1, 2], [3, 4]], np.uint8))["image"].tolist()
    [[4, 3], [2, 1]]
    """

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"order": self._picked()}
