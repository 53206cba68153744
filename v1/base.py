"""What the classes of torchvision's first API add to v2's."""

import inspect
from types import MethodType
from typing import Any, ClassVar, Self

import torch

from ..core.interpolation import Interpolation, InterpolationMode, interpolation_name
from ..pipeline.base import HOOKS, Transform, as_root_of_graph
from ..pipeline.overrides import Untouched
from ..pipeline.sample import Params


def as_member(interpolation: Interpolation) -> InterpolationMode:
    """A step keeps the enum's member, whichever form it was given."""
    return InterpolationMode(interpolation_name(interpolation))


class _SignatureOfInit:
    """For a class that inherits its `__init__`, `inspect.signature` would show the arguments of our `__new__`."""

    def __get__(self, step: Any, cls: Any) -> inspect.Signature | None:
        return inspect.signature(MethodType(cls.__init__, cls)) if step is None else None


class FirstApiStep(Transform):
    """Takes its input by position or by name."""

    _input: ClassVar[str] = "img"
    __signature__ = _SignatureOfInit()

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        """Some of torchvision's classes are no modules, so their subclasses often skip `super().__init__()`."""
        step = super().__new__(cls)
        torch.nn.Module.__init__(step)
        return step

    def forward(
        self, *inputs: Any, generator: torch.Generator | None = None, layout: str | None = None, **named: Any
    ) -> Any:
        if type(inputs) is not tuple:  # as the root of torch.fx, it gets one proxy for them all
            return as_root_of_graph(self, inputs, generator, layout)
        if not inputs and self._input in named:
            inputs = (named.pop(self._input),)
        return super().forward(*inputs, generator=generator, layout=layout, **named)


class DrawsInGetParams(FirstApiStep):
    """A step whose `get_params` users replace. Theirs gets the real image, and ours draws as v2's `make_params`."""

    _lazy = Untouched(*HOOKS, "get_params")

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return super().make_params(flat_inputs) if self._lazy else self._ask_get_params(flat_inputs)

    def _ask_get_params(self, flat_inputs: list[Any]) -> Params:
        """Call `get_params` as torchvision's `forward` does, and give its answer in the form of `make_params`."""
        raise NotImplementedError
