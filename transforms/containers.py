"""Transforms that run other transforms."""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from ..pipeline.base import Transform
from ..pipeline.sample import Params, Sample, check_type
from ..pipeline.steps import run_steps


class Container(Transform):
    def __init__(self, transforms: Sequence[Callable[..., Any]]) -> None:
        super().__init__()
        if not isinstance(transforms, (Sequence, torch.nn.ModuleList)) or not all(map(callable, transforms)):
            raise TypeError(f"transforms must be a sequence of callables, got {transforms!r}")
        for step in transforms:
            if isinstance(step, type) and issubclass(step, torch.nn.Module):
                raise TypeError(f"transforms must hold instances, got the class {step.__name__}: call it to make one")
        if not transforms:
            raise ValueError("transforms must hold at least one transform, got none")
        self.transforms = transforms

    def _inner_steps(self) -> Sequence[Any]:
        return self.transforms if type(self.transforms) is list else list(self.transforms)

    def __repr__(self) -> str:
        lines = [*map(repr, self.transforms), *filter(None, [self.extra_repr()])]
        return f"{type(self).__name__}(\n" + textwrap.indent("\n".join(lines), "    ") + "\n)"


class Compose(Container):
    """Run transforms in order. Neighbouring pixmill steps become one pass; any other callable runs between two passes.

    >>> pipeline = T.Compose([T.Resize(32), T.CenterCrop(24), T.ToImage(), T.ToDtype(torch.float32, scale=True)])
    >>> pipeline(PIL.Image.new("RGB", (80, 60))).shape
    torch.Size([3, 24, 24])
    """

    _runs_in_order = True

    def _run(self, sample: Sample) -> None:
        run_steps(self._inner_steps(), range(len(self.transforms)), sample)


class Identity(Transform):
    """Return the sample as it is.

    >>> T.Identity()("anything")
    'anything'
    """

    def transform(self, inpt: Any, params: Params) -> Any:
        return inpt

    def _run(self, sample: Sample) -> None:
        if not self._lazy:
            super()._run(sample)


class Lambda(Transform):
    """Apply a function to each leaf of the sample, or to those of the given types. It gets real images.

    >>> T.Lambda(lambda x: x * 2, torch.Tensor)(torch.ones(1, 2), 3)
    (tensor([[2., 2.]]), 3)
    """

    _transformed_types = (object,)
    _in_python, _needs_real_images = "it calls a function of the user's", True
    _is_a_users_function = True

    def __init__(self, lambd: Callable[[Any], Any], *types: type) -> None:
        super().__init__()
        if not callable(lambd):
            raise TypeError(f"lambd must be callable, got {lambd!r}")
        if not all(isinstance(kind, type) for kind in types):
            raise TypeError(f"types must be classes, got {types!r}")
        self.lambd, self.types = lambd, types or (object,)

    def transform(self, inpt: Any, params: Params) -> Any:
        return self.lambd(inpt) if isinstance(inpt, self.types) else inpt

    def _run(self, sample: Sample) -> None:
        sample.compute()
        with sample.foreign(self):
            self.check_inputs(sample.leaves)
            places = self._places_for_user_code(sample)
            self._transform_leaves(sample, places, self.make_params([sample.leaves[i] for i in places]))
        sample.become(sample.value())

    def _places_among_real_objects(self, sample: Sample) -> list[int]:
        arrays = (i for i, leaf in enumerate(sample.leaves) if isinstance(leaf, np.ndarray))  # all, as in torchvision
        places = sorted({*sample.candidates_of_any_rank(), *arrays})
        return [i for i in places if check_type(sample.leaves[i], self._transformed_types)]

    def extra_repr(self) -> str:
        return f"{getattr(self.lambd, '__name__', self.lambd)}, types={[kind.__name__ for kind in self.types]}"
