"""An accelerated processor: a copy in a subclass of the same name, whose `preprocess` runs a conversion if it can."""

import copy
import functools
import inspect
import itertools
import operator
import types
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from torch._C import _is_torch_function_mode_enabled

from ...core.interception import is_intercepted
from ..loaders.copies import copy_with, rebound
from .checking import BAD_INPUT, Checked
from .classes import Unsupported, code_of, family_of, is_image_processor

_MOST_CONVERSIONS = 64
_CHECKED_AT_ONCE = 8
"""Sets of options. A size or a frame rate may be new in each call, so later sets are checked only if they recur."""
_CALLS_TO_WAIT = 8
"""The original takes about as long for these as for a check."""
_END = (object(),)
_PLAIN = frozenset({type(None), bool, int, float, str})


def _is_record(value: Any) -> bool:
    """Such as transformers' `SizeDict`."""
    return hasattr(type(value), "__dataclass_fields__")


def _frozen(value: Any) -> Any:
    """What has a hash, and equals another such value only for equal contents. A factor of 1 is not one of 1.0."""
    kind = type(value)
    if isinstance(value, dict):
        kinds = tuple(map(type, value.values()))
        return *value, *kinds, *(value.values() if _PLAIN.issuperset(kinds) else map(_frozen, value.values()))
    if isinstance(value, (list, tuple)):
        return kind, *map(type, value), *map(_frozen, value)
    if _is_record(value):
        return kind, _frozen(vars(value))
    if isinstance(value, (np.ndarray, torch.Tensor)):
        raise Unsupported("an attribute or an argument is a tensor or an array, which may change unseen")
    return value if isinstance(value, Hashable) else id(value)


def _detached(value: Any) -> Any:
    """A copy of the lists, dicts and sizes in a value, which shares all else."""
    if isinstance(value, (dict, list)):
        twin = copy.copy(value)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            twin[key] = _detached(item)
        return twin
    if type(value) is tuple:
        return tuple(map(_detached, value))
    return copy.copy(value) if _is_record(value) else value


def _copy_in(kind: type, processor: Any) -> Any:
    twin: Any = object.__new__(kind)
    vars(twin).update(_detached(vars(processor)))
    return rebound(twin, processor)


def _mutable_parts(value: Any) -> Iterator[Any]:
    """The lists, dicts and sizes within a value. A size is there as the dict of its fields."""
    if _is_record(value):
        value = vars(value)
    if isinstance(value, (dict, list)):
        yield value
    if isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _mutable_parts(item)


def _views_of(part: Any) -> tuple[Any, ...]:
    """What shows the contents of a dict or a list as they change, with a mark for their end."""
    return (part, part.values(), _END) if isinstance(part, dict) else (part, _END)


class _Conversions:
    """A processor's conversions, and a quick way to tell that its attributes are as they were at the last call."""

    def __init__(self) -> None:
        self.by_attributes: dict[Any, dict[Any, Checked | str]] = {}
        self.last: tuple[list[Any], list[Any], dict[Any, Checked | str]] = [None], [], {}
        """Views of the mutable parts of the attributes, the objects that those showed, and the conversions for them."""
        self.count = 0
        """Of all that have been made."""

    def for_attributes(self, attributes: dict[str, Any]) -> dict[Any, Checked | str]:
        """By a call's options."""
        views, contents, found = self.last
        if views[0] is attributes and all(map(operator.is_, itertools.chain(*views), contents)):
            return found
        if len(self.by_attributes) >= _MOST_CONVERSIONS:
            self.by_attributes.clear()
        found = self.by_attributes.setdefault(_frozen(attributes), {})
        views = [view for part in _mutable_parts(attributes) for view in _views_of(part)]
        self.last = views, list(itertools.chain(*views)), found
        return found


class Accelerated:
    """What pixmill keeps lies in a slot, since `save_pretrained` writes all that is in the instance's dict."""

    __slots__ = ()
    _class_before: ClassVar[type]
    _family: ClassVar[Any]
    _parameters: ClassVar[tuple[str, ...]]
    """Those of the original's `preprocess` that may be given by position. The first is the images."""
    _conversions: _Conversions

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    def __reduce_ex__(self, protocol: Any) -> Any:
        """The subclass has no name to be imported by, so the processor travels in its first class."""
        if "_class_before" not in vars(type(self)):  # a user has derived a class from it
            return super().__reduce_ex__(protocol)
        return accelerated_processor, (_copy_in(self._class_before, self),)


def check_untouched(processor: Any) -> None:
    if replaced := code_of(type(processor)).replaced(processor):
        raise Unsupported(f"its {', '.join(replaced)} is the user's")


def _new_conversion(processor: Accelerated, arguments: Mapping[str, Any]) -> Checked | str:
    try:
        conversion = processor._family(_copy_in(processor._class_before, processor), arguments)
        processor._conversions.count += 1
        return Checked(conversion, arguments, _CALLS_TO_WAIT if processor._conversions.count > _CHECKED_AT_ONCE else 0)
    except Unsupported as reason:
        return str(reason)


def conversion_for(processor: Accelerated, arguments: dict[str, Any]) -> Checked:
    """For the processor's attributes as they are now, and a call's options."""
    check_untouched(processor)
    try:
        conversions = processor._conversions
    except AttributeError:
        conversions = processor._conversions = _Conversions()  # type: ignore[misc]
    known = conversions.for_attributes(vars(processor))
    key = _frozen(arguments), torch.get_default_dtype()
    if (found := known.get(key)) is None:
        if len(known) >= _MOST_CONVERSIONS:
            known.clear()
        found = known[key] = _new_conversion(processor, _detached(arguments))
    if isinstance(found, str):
        raise Unsupported(found)
    return found


def converted_call(processor: Accelerated, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
    """The call's result. It raises one of `BAD_INPUT` if the original has to do the work."""
    names = processor._parameters
    arguments = {names[0]: args[0], **kwargs} if len(args) == 1 else dict(zip(names, args, strict=False), **kwargs)
    if len(arguments) != len(args) + len(kwargs) or names[0] not in arguments:
        raise Unsupported("the arguments do not fit the original's parameters")
    if torch.compiler.is_compiling() or is_intercepted():
        raise Unsupported("torch is compiling or tracing the call")
    if _is_torch_function_mode_enabled() and not torch.empty(0).is_cpu:
        raise Unsupported("torch's default device is not the CPU")
    images, inputs = arguments.pop(names[0]), {}
    for name in processor._family.inputs:
        if (value := arguments.pop(name, None)) is not None:
            inputs[name] = value
    return conversion_for(processor, arguments)(images, inputs)


def _standing_in(kind: Any) -> Callable[..., Any]:
    @functools.wraps(kind.preprocess)
    def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        try:
            return converted_call(self, args, kwargs)
        except BAD_INPUT:
            pass  # the original's error, if any, is not to be chained to ours
        return kind.preprocess(self, *args, **kwargs)

    method.stands_in = True  # type: ignore[attr-defined]
    return method


@functools.cache
def _class_for(kind: Any) -> type:
    """It has the original's name and module, since saved files hold those."""
    family = family_of(kind)
    _, *parameters = inspect.signature(kind.preprocess).parameters.values()
    body = {
        "__module__": kind.__module__,
        "__qualname__": kind.__qualname__,
        "__doc__": kind.__doc__,
        "__slots__": ("_conversions",),
        "_class_before": kind,
        "_family": family,
        "_parameters": tuple(each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD)
        or ("images",),
        "preprocess": _standing_in(kind),
    }
    return types.new_class(kind.__name__, (Accelerated, kind), exec_body=lambda names: names.update(body))


def image_processors_in(processor: Any) -> dict[str, Any]:
    """The attributes of a multimodal processor that are image or video processors."""
    return {name: value for name, value in vars(processor).items() if is_image_processor(value)}


def accelerated_processor(processor: Any) -> Any:
    """A copy. One of a class that pixmill does not know stays in that class."""
    if not is_image_processor(processor):
        held = image_processors_in(processor)
        return copy_with(processor, **{name: accelerated_processor(each) for name, each in held.items()})
    kind: Any = type(processor)
    try:
        return _copy_in(kind if isinstance(processor, Accelerated) else _class_for(kind), processor)
    except Unsupported:
        return _copy_in(kind, processor)


def _image_processors_of(processor: Any) -> list[Any]:
    return [processor] if is_image_processor(processor) else list(image_processors_in(processor).values())


def _why_left(image_processor: Any) -> str | None:
    try:
        family_of(type(image_processor))
        check_untouched(image_processor)
    except Unsupported as reason:
        return str(reason)
    return None


def why_not_accelerated(processor: Any) -> str | None:
    """What has the original do every call, whatever its arguments. For a multimodal one, that of all that it holds."""
    reasons = list(map(_why_left, _image_processors_of(processor))) or ["it holds no image processor"]
    return reasons[0] if all(reasons) else None


def has_more_to_gain(processor: Any) -> bool:
    """Whether `accelerated_processor` gives something faster."""
    return not all(isinstance(each, Accelerated) or _why_left(each) for each in _image_processors_of(processor))
