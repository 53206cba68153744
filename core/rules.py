"""The base classes of the rules that an operator lists."""

import abc
from typing import Any


class ArgumentValidateRule(abc.ABC):
    """A check of an operator's arguments. `verify` gets them all by name, and raises if they will not do.

    >>> class Even(pixmill.ArgumentValidateRule):
    ...     @classmethod
    ...     def verify(cls, *, rows, **_):
    ...         if rows % 2:
    ...             raise ValueError(f"rows must be even, got {rows}")
    >>> Even.verify(rows=3, columns=4)
    Traceback (most recent call last):
    ValueError: rows must be even, got 3
    """

    @classmethod
    @abc.abstractmethod
    def verify(cls, *args: Any, **arguments: Any) -> None: ...


class DataValidateRule(abc.ABC):
    """A check of each image that an operator is given. `verify` raises if it will not do.

    The image has a `shape`, a `dtype` and a `layout`, and `np.asarray` gives its values.

    >>> class NotBlack(pixmill.DataValidateRule):
    ...     @classmethod
    ...     def verify(cls, data):
    ...         if not np.asarray(data).any():
    ...             raise ValueError(f"the image of shape {data.shape} is black")
    >>> NotBlack.verify(np.zeros((4, 6)))
    Traceback (most recent call last):
    ValueError: the image of shape (4, 6) is black
    """

    @classmethod
    @abc.abstractmethod
    def verify(cls, data: Any) -> None: ...
