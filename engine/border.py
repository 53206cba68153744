"""The one border between callers' objects and tagged arrays."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
import PIL.Image
import torch

from ..core.annotations import Mask
from ..core.arguments import check_device
from ..core.containers import open_array, open_plain_tensor, open_tensor
from ..core.layouts import check_layout
from ..core.mask_container import MaskContainer
from ..core.pillow import open_pillow
from ..core.pixels import Memory
from ..core.roles import ANNOTATIONS, BOXES, KEYPOINTS, RASTERS, ROLE_OF_TYPE
from .coordinates import TaggedBoxes, TaggedKeyPoints, tag_boxes, tag_keypoints
from .evaluation import deliver
from .tagged import TaggedArray
from .user_kernels import KERNELS, stand_in

Function = TypeVar("Function", bound=Callable[..., Any])
TAGGED = frozenset({TaggedArray, TaggedBoxes, TaggedKeyPoints})
_OPENERS: dict[type, Callable[[Any, Any], Memory]] = {np.ndarray: open_array, torch.Tensor: open_plain_tensor}
"""The commonest types of input, which need none of the questions that `tag` asks."""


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


def tag(value: Any, layout: str | None = None) -> Any:
    """`value` as a tagged array, or as tagged coordinates, without a copy."""
    role = ROLE_OF_TYPE[type(value)]
    if role in ANNOTATIONS:
        if role is BOXES:
            return tag_boxes(value, value.format, value.canvas_size, getattr(value, "clamping_mode", "soft"))
        if role is KEYPOINTS:
            return tag_keypoints(value, value.canvas_size)
        if isinstance(value, Mask):
            usual = "HW" if isinstance(value.data, PIL.Image.Image) or value.data.ndim < 3 else "CHW"
            memory = memory_of(value.data, value.layout or layout or usual)
            return TaggedArray(memory, MaskContainer(memory.container, value))
    memory = memory_of(value, layout)
    return TaggedArray(memory, memory.container)


def tagged(value: Any, layout: str | None = None) -> Any:
    """`value`, tagged if it is not yet."""
    return value if type(value) in TAGGED else tag(value, layout)


def like_input(inpt: Any, result: Any) -> Any:
    """A tagged `result`, left so only if `inpt` came so."""
    return result if type(inpt) in TAGGED else result._deliver()


def untag(result: Any) -> Any:
    """`result` with each tagged array in it computed and back in its container."""
    if type(result) in TAGGED:
        return result._deliver()
    if type(result) in (tuple, list):
        return type(result)(map(untag, result))
    return {key: untag(value) for key, value in result.items()} if type(result) is dict else result


def with_keywords(signature: inspect.Signature, *names: str) -> inspect.Signature:
    """`signature` with those of `names` that it lacks as keyword-only parameters that default to None."""
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=str | None)
        for name in names
        if name not in signature.parameters
    ]
    return signature.replace(parameters=sorted([*signature.parameters.values(), *added], key=lambda p: p.kind))


def adjust_input(function: Function) -> Function:
    """Let a function of a tagged array take a PIL image, a tensor or a NumPy array, and return the same type.

    The image is the first argument. The function also gains the keywords `layout` and `device`. Whatever it does with
    pixmill's functions runs as one pass over the pixels.

    >>> import numpy as np
    >>> from pixmill import adjust_input, functional as F
    >>> @adjust_input
    ... def mirrored_top(image, rows):
    ...     return F.horizontal_flip(F.crop(image, 0, 0, rows, F.get_size(image)[1]))
    >>> mirrored_top(np.arange(6, dtype=np.uint8).reshape(2, 3), 1)
    array([[2, 1, 0]], dtype=uint8)
    """
    signature = inspect.signature(function)
    if not signature.parameters:
        raise TypeError(f"adjust_input needs a function whose first parameter is the image, got {function!r}")
    first = next(iter(signature.parameters))
    takes_layout, takes_device = "layout" in signature.parameters, "device" in signature.parameters

    @functools.wraps(function)
    def adjusted(*args: Any, **kwargs: Any) -> Any:
        layout = None
        if kwargs:
            layout = kwargs.get("layout") if takes_layout else kwargs.pop("layout", None)
            device = kwargs.get("device") if takes_device else kwargs.pop("device", None)
            if layout is not None:
                check_layout(layout)
            if device is not None:
                check_device(device)
            if not args and first in kwargs:
                args = (kwargs.pop(first),)
        if not args or type(args[0]) in TAGGED:
            return function(*args, **kwargs)
        if KERNELS and (kernel := stand_in(adjusted, type(args[0]))) is not None:
            return kernel(*args, **kwargs)
        if opener := _OPENERS.get(type(args[0])):
            memory = opener(args[0], layout)
            image = TaggedArray(memory, memory.container)
        else:
            image = tag(args[0], layout)
        result = function(image, *args[1:], **kwargs) if kwargs or len(args) > 1 else function(image)
        return deliver(result.pixels, result.container) if type(result) is TaggedArray else untag(result)

    adjusted.__signature__ = with_keywords(signature, "layout", "device")  # type: ignore[attr-defined]
    return cast(Function, adjusted)
