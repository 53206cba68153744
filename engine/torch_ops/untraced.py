"""Keeping `torch.compile` out of calls that can be no part of a graph. Importing this does not import Dynamo."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from torch.compiler import is_dynamo_compiling

Function = TypeVar("Function", bound=Callable[..., Any])


def breaks_the_graph(function: Function) -> Function:
    """Dynamo would otherwise read the engine's Python, for seconds, and may fail on it."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if is_dynamo_compiling():
            from .compiling import outside_the_graph

            return outside_the_graph(function, args, kwargs)
        return function(*args, **kwargs)

    return cast(Function, call)
