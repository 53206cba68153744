"""Making torchvision's per-type functions, which take plain arrays: each marks its input and calls the general one."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from torch.compiler import is_dynamo_compiling

from ..core.annotations import Mask
from ..core.arguments import MAX_SIDE
from ..engine.border import tag
from ..engine.coordinates import tag_boxes, tag_keypoints

Variant = Callable[..., Any]
_POSITIONAL = inspect.Parameter.POSITIONAL_OR_KEYWORD
_FACTS = {
    "format": inspect.Parameter("format", _POSITIONAL),
    "canvas_size": inspect.Parameter("canvas_size", _POSITIONAL, annotation=Sequence[int]),
    "clamping_mode": inspect.Parameter("clamping_mode", _POSITIONAL, default="soft", annotation=str | None),
}
_ONLY_FOR_PIXELS = ("interpolation", "antialias", "fill")


def _described(variant: Variant, function: Variant, suffix: str, parameters: list[inspect.Parameter]) -> Variant:
    variant.__name__ = variant.__qualname__ = f"{function.__name__}_{suffix}"
    variant.__module__ = str(__package__)  # where pickle finds it
    variant.__doc__ = f"`{function.__name__}` for unmarked {suffix.replace('_', ' ')} data.\n\n    {function.__doc__}"
    variant.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return variant


def renamed(function: Variant, first: str, suffix: str | None = None) -> Variant:
    """`function` with another name for its input, and that name or `suffix` added to its own."""

    def variant(*args: Any, **kwargs: Any) -> Any:
        return function(kwargs.pop(first), **kwargs) if not args and first in kwargs else function(*args, **kwargs)

    own = list(inspect.signature(function).parameters.values())
    return _described(variant, function, suffix or first, [own[0].replace(name=first), *own[1:]])


def for_images_and_videos(function: Variant) -> tuple[Variant, Variant]:
    return renamed(function, "image"), renamed(function, "video")


def _own_parameters(function: Variant, dropped: Sequence[str]) -> dict[str, inspect.Parameter]:
    parameters = list(inspect.signature(function).parameters.values())[1:]
    return {p.name: p for p in parameters if p.kind is _POSITIONAL and p.name not in dropped}


def _with_arguments(
    run: Variant, function: Variant, suffix: str, first: str, parameters: list[inspect.Parameter]
) -> Variant:
    signature = inspect.Signature([inspect.Parameter(first, _POSITIONAL), *parameters])
    path = f"{__package__}:{function.__name__}_{suffix}"

    def variant(*args: Any, **kwargs: Any) -> Any:
        if is_dynamo_compiling():
            from ..engine.torch_ops.compiling import call_function

            return call_function(variant, path, first, "", args, kwargs)
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return run(bound.arguments.pop(first), **bound.arguments)

    return _described(variant, function, suffix, list(signature.parameters.values()))


def for_masks(function: Variant, with_interpolation: bool = False) -> Variant:
    def run(mask: Any, **options: Any) -> Any:
        return function(tag(Mask(mask)), **options)._deliver().data

    dropped = ("antialias",) if with_interpolation else ("antialias", "interpolation")
    return _with_arguments(run, function, "mask", "mask", list(_own_parameters(function, dropped).values()))


def _for_coordinates(function: Variant, suffix: str, first: str, order: str, gives_canvas: bool) -> Variant:
    """`order` names the parameters after the first; "..." stands for the function's own that it does not name."""
    own, names = _own_parameters(function, _ONLY_FOR_PIXELS), order.split()
    parameters: list[inspect.Parameter] = []
    for name, _, default in (word.partition("=") for word in names):
        parameters += [p for p in own.values() if p.name not in names] if name == "..." else [(own | _FACTS)[name]]
        if default:
            parameters[-1] = parameters[-1].replace(default=default)

    def run(data: Any, format: Any = None, canvas_size: Any = None, clamping_mode: Any = None, **options: Any) -> Any:
        if "canvas_size" not in names:  # a crop, for which any canvas that it cuts will do
            canvas_size = MAX_SIDE, MAX_SIDE
        if suffix == "keypoints":
            result = function(tag_keypoints(data, canvas_size), **options)
        else:
            result = function(tag_boxes(data, format, canvas_size, clamping_mode), **options)
        return (result._deliver(), result.canvas) if gives_canvas else result._deliver()

    return _with_arguments(run, function, suffix, first, parameters)


def for_boxes(
    function: Variant, order: str = "format canvas_size ... clamping_mode", gives_canvas: bool = False
) -> Variant:
    return _for_coordinates(function, "bounding_boxes", "bounding_boxes", order, gives_canvas)


def for_keypoints(
    function: Variant, order: str = "canvas_size ...", gives_canvas: bool = False, first: str = "keypoints"
) -> Variant:
    return _for_coordinates(function, "keypoints", first, order, gives_canvas)
