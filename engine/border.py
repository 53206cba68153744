"""The one border between callers' objects and tagged arrays."""

import contextlib
import functools
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np
import PIL.Image
import torch
from torch.compiler import is_dynamo_compiling
from torch.fx import Proxy

from ..core.annotations import Mask
from ..core.arguments import check_device
from ..core.containers import open_array, open_plain_tensor, open_tensor
from ..core.layouts import check_layout
from ..core.mask_container import MaskContainer
from ..core.pillow import open_pillow
from ..core.pixels import Memory
from ..core.roles import ANNOTATIONS, BOXES, KEYPOINTS, RASTERS, ROLE_OF_TYPE
from ..core.views import LISTS_AND_TUPLES
from .coordinates import TaggedBoxes, TaggedKeyPoints, check_box_dtype, tag_boxes, tag_keypoints
from .evaluation import deliver
from .files.encoded import Encoded
from .files.lazy_image import LazyImage
from .movable import Movable
from .placement import placed
from .tagged import TaggedArray
from .torch_ops.proxies import recorded
from .tracking import Tracked, is_built_in
from .user_kernels import stand_in

Function = TypeVar("Function", bound=Callable[..., Any])
_UNTRACKED = frozenset({TaggedArray, TaggedBoxes, TaggedKeyPoints})
TAGGED: frozenset[type[Movable]] = _UNTRACKED | {Tracked}
_OPENERS: dict[type, Callable[[Any, Any], Memory]] = {
    np.ndarray: open_array,
    torch.Tensor: open_plain_tensor,
    PIL.Image.Image: open_pillow,
}
"""The commonest types of input, which need none of the questions that `tag` asks."""
_SIZES: dict[Any, str] = {int: "size", list[int]: "sizes"}
_KEYWORD_TYPES = {"layout": str | None, "device": str | torch.device | None}


def role_of(leaf: Any) -> str:
    return leaf.container.role if type(leaf) in TAGGED else ROLE_OF_TYPE[type(leaf)]


def memory_of(value: Any, layout: str | None) -> Memory:
    if isinstance(value, np.ndarray):
        return open_array(value, layout)
    if isinstance(value, PIL.Image.Image):
        return open_pillow(value)
    if isinstance(value, torch.Tensor) and ROLE_OF_TYPE[type(value)] in RASTERS:
        return open_tensor(value, layout)
    raise TypeError(f"the input must be a PIL image, a torch tensor or a NumPy array, got {type(value).__name__}")


def source_of(value: Any, layout: str | None) -> Memory | Encoded:
    """As `memory_of`, but an image that is still in its file stays there."""
    return Encoded(value) if type(value) is LazyImage and value._im is None else memory_of(value, layout)


def tag(value: Any, layout: str | None = None) -> Any:
    """`value` as a tagged array, or as tagged coordinates, without a copy."""
    if opener := _OPENERS.get(type(value)):
        memory = opener(value, layout)
        return TaggedArray(memory, memory.container)
    role = ROLE_OF_TYPE[type(value)]
    if role in ANNOTATIONS:
        if role is BOXES:
            return tag_boxes(value, value.format, value.canvas_size, getattr(value, "clamping_mode", "soft"))
        if role is KEYPOINTS:
            return tag_keypoints(value, value.canvas_size)
        if isinstance(value, Mask):
            usual = "HW" if isinstance(value.data, PIL.Image.Image) or value.data.ndim < 3 else "CHW"
            source = source_of(value.data, value.layout or layout or usual)
            return TaggedArray(source, MaskContainer(source.container, value))
    source = source_of(value, layout)
    return TaggedArray(source, source.container)


def tagged(value: Any, layout: str | None = None) -> Any:
    """`value`, tagged if it is not yet, and checked as if it were tagged now."""
    if type(value) is TaggedBoxes:  # an earlier step may have converted them
        check_box_dtype(value)
    return value if type(value) in TAGGED else tag(value, layout)


def like_input(inpt: Any, result: Any) -> Any:
    """A tagged `result`, left so only if `inpt` came so."""
    return result if type(inpt) in TAGGED else result._deliver()


def untag(result: Any) -> Any:
    """`result` with each tagged array in it computed and back in its container."""
    if type(result) in TAGGED:
        return result._deliver()
    if type(result) in LISTS_AND_TUPLES:
        return type(result)(map(untag, result))
    return {key: untag(value) for key, value in result.items()} if type(result) is dict else result


def with_keywords(signature: inspect.Signature, *names: str) -> inspect.Signature:
    """`signature` with those of `names` that it lacks as keyword-only parameters that default to None."""
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_KEYWORD_TYPES[name])
        for name in names
        if name not in signature.parameters
    ]
    return signature.replace(parameters=sorted([*signature.parameters.values(), *added], key=lambda p: p.kind))


def _with_arrays_as_images(function: Callable[..., Any]) -> Callable[..., Any]:
    """A user's function may also return what is no image, such as a histogram. That stays an array."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        result, image = function(*args, **kwargs), args[0] if args else None
        if type(result) is np.ndarray and isinstance(image, TaggedArray) and image.container.kind is not np.ndarray:
            one_channel = tuple(n for n, letter in zip(image.shape, image.layout, strict=True) if letter != "C")
            if result.ndim == image.ndim or result.shape == one_channel:
                with contextlib.suppress(TypeError):  # the caller's type cannot hold it
                    return image.with_pixels(result)
        return result

    return call


def adjust_input(function: Function) -> Function:
    """Let a function of a tagged array take a PIL image, a tensor or a NumPy array, and return the same type.

    The image is the first argument. The function also gains the keywords `layout` and `device`. Whatever it does with
    pixmill's functions runs as one pass over the pixels. It may also return new pixels as an array in the same layout.

    >>> import numpy as np
    >>> from pixmill import adjust_input, functional as F
    >>> @adjust_input
    ... def mirrored_top(image, rows):
    ...     return F.horizontal_flip(F.crop(image, 0, 0, rows, F.get_size(image)[1]))
    >>> mirrored_top(np.arange(6, dtype=np.uint8).reshape(2, 3), 1)
    array([[2, 1, 0]], dtype=uint8)
    """
    signature = inspect.signature(function) if callable(function) else inspect.Signature()
    if not signature.parameters:
        raise TypeError(f"adjust_input needs a function whose first parameter is the image, got {function!r}")
    first = next(iter(signature.parameters))
    takes_layout, takes_device = "layout" in signature.parameters, "device" in signature.parameters
    any_rank = getattr(function, "takes_any_rank", False)
    path = (
        f"{function.__module__}:{function.__qualname__}"
        if is_built_in(function) and "<" not in function.__qualname__
        else ""
    )
    returns = _SIZES.get(signature.return_annotation, "") if path else ""
    body = function if is_built_in(function) else _with_arrays_as_images(function)

    @functools.wraps(function)
    def adjusted(*args: Any, **kwargs: Any) -> Any:
        if is_dynamo_compiling():
            from .torch_ops.compiling import call_function

            return call_function(adjusted, path, first, returns, args, kwargs)
        layout = device = None
        if kwargs and (not args or "layout" in kwargs or "device" in kwargs):
            layout = kwargs.get("layout") if takes_layout else kwargs.pop("layout", None)
            device = kwargs.get("device") if takes_device else kwargs.pop("device", None)
            if layout is not None:
                check_layout(layout)
            if device is not None:
                check_device(device)
            if not args and first in kwargs:
                args = (kwargs.pop(first),)
        if not args or type(args[0]) in _UNTRACKED:
            if args and device is not None:
                args = placed(args[0], device), *args[1:]
            return body(*args, **kwargs)
        if opener := _OPENERS.get(type(args[0])):
            if any_rank and getattr(args[0], "ndim", 2) < 2:  # such as labels, which run as one row
                row = adjusted(args[0].reshape(1, -1), *args[1:], **kwargs, device=device)
                return args[0] if row.dtype == args[0].dtype and device is None else row.reshape(args[0].shape)
            memory = opener(args[0], layout)
            image = TaggedArray(memory, memory.container)
        elif type(args[0]) is Tracked:
            return args[0].through(body, device, args[1:], kwargs)
        elif kernel := stand_in(adjusted, type(args[0])):
            return kernel(*args, **kwargs)
        elif isinstance(args[0], Proxy):
            placement = {name: value for name, value in (("layout", layout), ("device", device)) if value is not None}
            return recorded(adjusted, args, kwargs | placement, args[0])
        else:
            image = tag(args[0], layout)
        if device is not None:
            image = placed(image, device)
        result = body(image, *args[1:], **kwargs) if kwargs or len(args) > 1 else body(image)
        return deliver(result.pixels, result.container) if type(result) is TaggedArray else untag(result)

    given, *others = signature.parameters.values()
    if given.annotation is Movable:  # what the caller gives is not yet tagged
        signature = signature.replace(parameters=[given.replace(annotation=Any), *others])
    adjusted.__signature__ = with_keywords(signature, "layout", "device")  # type: ignore[attr-defined]
    return cast(Function, adjusted)


_ADJUSTED = adjust_input(role_of).__code__


def takes_tagged_arrays(step: Any) -> bool:
    """Whether it is a function under `adjust_input`, or a `partial` of one that names no image or layout."""
    if type(step) is functools.partial and not step.args and step.keywords.get("layout") is None:
        step = step.func
    return type(step) is FunctionType and step.__code__ is _ADJUSTED
