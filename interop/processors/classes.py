"""What a processor's class tells: its back end, its family, and whether a user has replaced a part of it."""

import functools
import inspect
import operator
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

Family = TypeVar("Family", bound=type)

BACK_ENDS = {"TorchvisionBackend": "torchvision", "BaseImageProcessorFast": "torchvision", "PilBackend": "pil"}
_FAMILIES: dict[str, Any] = {}
_ASIDE = re.compile(r"__|post_process|(from|to|get_\w+)_(dict|json)|\w+_pretrained|push_to|register_for|filter_masks")
"""Matches the methods that take no part in preprocessing. A `__call__` does nothing but call `preprocess`."""
_ONLY_OF_OPTIONS = frozenset({"_standardize_kwargs", "_further_process_kwargs", "_validate_preprocess_kwargs"})
"""The original still runs these, when it is asked for a call's options."""
_LIBRARIES = frozenset({"transformers", "huggingface_hub", "torch", "torchvision", "numpy", *sys.stdlib_module_names})


class Unsupported(Exception):
    """Says why the original has to do the work."""


def converts(*names: str) -> Callable[[Family], Family]:
    """Register a `Conversion` for transformers' classes of these names, and their twins that end in Pil or Fast."""

    def register(family: Family) -> Family:
        _FAMILIES.update(dict.fromkeys(names, family))
        return family

    return register


def _is_librarys(kind: type) -> bool:
    """Code from the Hub is in `transformers_modules`, and so counts as the user's."""
    return kind.__module__.startswith("transformers.") and "_class_before" not in vars(kind)


def _library_names(kind: type) -> set[str]:
    return {base.__name__ for base in kind.__mro__ if _is_librarys(base)}


def is_of_transformers(value: Any) -> bool:
    return bool(_library_names(type(value)))


def is_image_processor(value: Any) -> bool:
    """Video processors are among them."""
    return not _library_names(type(value)).isdisjoint(("ImageProcessingMixin", "BaseImageProcessor"))


def is_processor(value: Any) -> bool:
    """An image processor, or a multimodal one."""
    return is_image_processor(value) or "ProcessorMixin" in _library_names(type(value))


def back_end_of(kind: type) -> str | None:
    return next((BACK_ENDS[name] for name in _library_names(kind) if name in BACK_ENDS), None)


def _is_method(value: Any) -> bool:
    return isinstance(value, classmethod) or (callable(value) and not isinstance(value, type))


def _working_methods(kind: type) -> Iterator[tuple[type, str]]:
    """Each definition, by one of transformers' classes, of a method that preprocessing may call."""
    for base in filter(_is_librarys, kind.__mro__):
        yield from ((base, name) for name, value in vars(base).items() if _is_method(value) and not _ASIDE.match(name))


def _only_passes_on(method: Any) -> bool:
    """Many classes define `preprocess` for its docstring alone."""
    return set(inspect.unwrap(method).__code__.co_names) == {"super", "preprocess"}


def family_of(kind: type) -> Any:
    """The `Conversion` of the nearest registered base, if transformers' classes on the way there only set options."""
    if back_end_of(kind) is None:
        raise Unsupported(f"{kind.__name__} has code of its own in place of the torchvision or the PIL back end")
    methods = list(_working_methods(kind))
    for base in filter(_is_librarys, kind.__mro__):
        if family := _FAMILIES.get(base.__name__) or _FAMILIES.get(re.sub("(Pil|Fast)$", "", base.__name__)):
            return family
        inherited = {name for owner, name in methods if owner is not base}
        own = {name for owner, name in methods if owner is base and not is_patch(vars(base)[name])}
        own &= inherited - _ONLY_OF_OPTIONS
        if "preprocess" in own and _only_passes_on(vars(base)["preprocess"]):
            own.remove("preprocess")
        if own:
            raise Unsupported(f"{base.__name__} has its own {', '.join(sorted(own))}, which pixmill does not know")
    raise Unsupported(f"pixmill does not know {kind.__name__}")


def _function_in(value: Any) -> Any:
    """Within a static or class method, or an `lru_cache`."""
    if isinstance(value, (staticmethod, classmethod)):
        value = value.__func__
    return value.__wrapped__ if hasattr(type(value), "cache_info") else value


def is_patch(value: Any) -> bool:
    """A wrapper copies `__module__` from what it wraps, but not the globals."""
    function = _function_in(value)
    return not inspect.isfunction(function) or function.__globals__.get("__name__", "").split(".")[0] not in _LIBRARIES


class Code:
    """The methods that a class preprocesses with, and the functions of transformers that those call by name."""

    def __init__(self, kind: Any) -> None:
        methods = list(_working_methods(kind))
        self.names = frozenset(name for _, name in methods)
        own = [base for base in kind.__mro__[:-1] if not _is_librarys(base)]
        places: dict[int, tuple[Any, set[str]]] = {}  # namespaces, and the names to watch in each
        for base, name in methods:
            if inspect.getattr_static(kind, name) is not vars(base)[name]:  # only `super()` reaches it
                places.setdefault(id(base), (vars(base), set()))[1].add(name)
            function = inspect.unwrap(_function_in(vars(base)[name]))
            if inspect.isfunction(function) and not is_patch(function):
                home = function.__globals__
                if called := {used for used in function.__code__.co_names if inspect.isfunction(home.get(used))}:
                    places.setdefault(id(home), (home, set()))[1].update(called)
        self._kind, self._own = kind, list(map(vars, own))
        self._library = [vars(base) for base in kind.__mro__ if _is_librarys(base)]
        self._spaces, self._keys = zip(*places.values(), strict=True)
        self._getters = [operator.itemgetter(*keys) for keys in self._keys]
        self._options = frozenset(kind.valid_kwargs.__annotations__)
        """As properties, they could change between calls unseen."""
        self._read = operator.attrgetter(*self.names)
        self._seen: Any = None
        self._replaced: list[str] = []

    def replaced(self, processor: Any) -> list[str]:
        """Those that a user has replaced. It looks on every call, since a patch may come or go at any time."""
        try:
            now = self._read(self._kind), list(map(operator.call, self._getters, self._spaces))
        except (AttributeError, KeyError):  # a patch had added the name, and has gone
            code_of.cache_clear()  # type: ignore[attr-defined]
            return code_of(self._kind).replaced(processor)
        if now != self._seen:
            watched = zip(self._spaces, self._keys, strict=True)
            patched = {name for space, keys in watched for name in keys if is_patch(space[name])}
            for space in self._own:
                patched |= {name for name in self.names & space.keys() if not hasattr(space[name], "stands_in")}
                patched |= {name for name in self._options & space.keys() if inspect.isdatadescriptor(space[name])}
            for space in self._library:
                patched |= {name for name in self.names & space.keys() if is_patch(space[name])}
            self._replaced = sorted(patched)
            self._seen = now
        if self.names.isdisjoint(vars(processor)):
            return self._replaced
        return sorted(self.names.intersection(vars(processor)))


code_of: Callable[[type], Code] = functools.lru_cache(maxsize=256)(Code)


def helper(processor: Any, name: str) -> Any:
    """What a name means in the modules that define the processor's class, such as a function that works out sizes."""
    for base in filter(_is_librarys, type(processor).__mro__):
        if found := vars(sys.modules[base.__module__]).get(name):
            return found
    raise Unsupported(f"this version of transformers has no {name}")
