"""What Dynamo reads in place of a transform's `forward`. See `engine/torch_ops/compiling.py`."""

from collections.abc import Callable
from typing import Any

import torch
from torch.compiler import assume_constant_result

from ..engine.torch_ops.compiling import described, is_plain_tensor, node, outside_the_graph
from .cuts import adds_only
from .overrides import is_built_in
from .steps import Runnable

_FORWARD = __name__.rpartition(".")[0] + ".base:Transform.forward"


@assume_constant_result
def _does_only_our_work(kind: Any) -> bool:
    return issubclass(kind, Runnable) and kind._lazy and kind._called_as_usual and adds_only(kind)


@assume_constant_result
def _does_only_users_work(kind: Any) -> bool:
    """Whether its hooks, on one plain tensor, are all that a call of it comes to."""
    ours = next(filter(is_built_in, kind.__mro__))
    takes_all = kind._selection_is_ours and kind._transformed_types is ours._transformed_types
    return takes_all and (ours._is_a_users_function or Runnable in ours.__bases__)


def _is_ours(step: Any) -> bool:
    return _does_only_our_work(type(step)) and not (len(step._forward_hooks) or len(step._forward_pre_hooks))


def call_step(forward: Callable[..., Any], step: Any, inputs: Any, generator: Any, layout: str | None) -> Any:
    """One node if all the work is ours. Dynamo traces a user's steps itself, and anything else breaks the graph."""
    unknown = [True for each in inputs if not is_plain_tensor(each)]
    if generator is None and not unknown:
        arguments = described(
            [[step, *inputs], {"layout": layout}], lambda each: each is step or _is_ours(each), unknown
        )
        if not unknown and _does_only_our_work(type(step)):
            return node(_FORWARD, arguments, False)
        if len(inputs) == 1 and layout is None and step.layout is None and step.device is None:
            if step._runs_in_order and _does_only_our_work(type(step)):
                return _in_order(step.transforms, inputs[0])
            if _does_only_users_work(type(step)):
                step.check_inputs([inputs[0]])
                return step.transform(inputs[0], step.make_params([inputs[0]]))
    return outside_the_graph(forward, (step, *inputs), {"generator": generator, "layout": layout})


def _in_order(steps: Any, image: torch.Tensor) -> Any:
    for step in steps:
        image = step(image)
    return image
