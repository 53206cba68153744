"""What Dynamo reads in place of a transform's `forward`. See `engine/torch_ops/compiling.py`."""

from collections.abc import Callable
from typing import Any

from torch.compiler import assume_constant_result, disable

from ..engine.torch_ops.compiling import call_as_node, described, outside_the_graph
from ..engine.torch_ops.node_results import is_plain_sample, is_plain_tensor
from .cuts import adds_only
from .overrides import is_built_in
from .steps import Runnable

_FORWARD = __name__.rpartition(".")[0] + ".base:Transform.forward"


def _asked_once(question: Callable[[Any], bool]) -> Callable[[Any], bool]:
    """For a question about a class. After a graph break Dynamo would compile it by itself, and fail on `Untouched`."""
    hidden = disable(question)

    def answer(kind: Any) -> bool:
        return hidden(kind)

    return assume_constant_result(answer)


@_asked_once
def _does_only_our_work(kind: Any) -> bool:
    return issubclass(kind, Runnable) and kind._lazy and kind._called_as_usual and adds_only(kind)


@_asked_once
def _does_only_users_work(kind: Any) -> bool:
    """Whether its hooks, on one plain tensor, are all that a call of it comes to."""
    ours = next(filter(is_built_in, kind.__mro__))
    takes_all = kind._selection_is_ours and kind._transformed_types is ours._transformed_types
    return takes_all and (ours._is_a_users_function or Runnable in ours.__bases__)


def _is_ours(step: Any) -> bool:
    return _does_only_our_work(type(step)) and not (len(step._forward_hooks) or len(step._forward_pre_hooks))


def _may_be_crops(value: Any) -> bool:
    """In a graph, `FiveCrop` and `TenCrop` give a plain tuple, of which a step would change only the first tensor."""
    if type(value) is not tuple or len(value) not in (5, 10):
        return False
    return all([is_plain_tensor(item) and item.ndim > 1 and item.shape == value[0].shape for item in value])  # noqa: C419


def _refuse_crops(step: Any) -> None:
    raise TypeError(
        f"under torch.compile, {type(step).__name__} cannot tell whether a tuple of equal tensors holds the crops of "
        "FiveCrop or TenCrop; put both steps in one Compose, or stack the crops first"
    )


def call_step(
    forward: Callable[..., Any], step: Any, inputs: Any, generator: Any, layout: str | None, is_followed: bool = False
) -> Any:
    """One node if all the work is ours. Dynamo traces a user's steps itself, and anything else breaks the graph.

    If it `is_followed` by another transform, crops and views keep the classes which tell that one to change them all.
    """
    if len(inputs) == 1 and _may_be_crops(inputs[0]):
        outside_the_graph(_refuse_crops, (step,), {})
    if generator is None and inputs and is_plain_sample(inputs):
        args = [step, *inputs]
        unknown: list[bool] = []
        arguments = described([args, {"layout": layout}], lambda each: each is step or _is_ours(each), unknown)
        if not unknown and _does_only_our_work(type(step)):
            return call_as_node(_FORWARD, args, arguments, is_followed)
        is_one_tensor = len(inputs) == 1 and is_plain_tensor(inputs[0])
        if is_one_tensor and layout is None and step.layout is None and step.device is None:
            if step._runs_in_order and _does_only_our_work(type(step)):
                return _in_order(forward, list(step.transforms), inputs[0], is_followed)
            if _does_only_users_work(type(step)):
                step.check_inputs([inputs[0]])
                return step.transform(inputs[0], step.make_params([inputs[0]]))
    return outside_the_graph(forward, (step, *inputs), {"generator": generator, "layout": layout})


def _in_order(forward: Callable[..., Any], steps: list[Any], value: Any, is_followed: bool) -> Any:
    followed = [*[isinstance(step, Runnable) for step in steps[1:]], is_followed]
    for place, step in enumerate(steps):
        if isinstance(step, Runnable) and _is_ours(step):
            value = call_step(forward, step, (value,), None, None, followed[place])
        else:
            value = step(value)
    return value
