"""Kernels, their variants, and how plain Python functions become theirs."""

import builtins
import dis
import hashlib
from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from ...core.kernel_sources import sources_digest
from . import packages
from .language import Static


class Variant(NamedTuple):
    name: str
    word: Any
    """Unsigned integers that hold the bits of a sample in their low end."""
    signed: Any
    real: Any
    position: Any
    """The floats that a warp finds its positions in."""
    word_size: int
    wide: bool
    fuses: bool
    """Whether kernels that filter or warp go on to run pointwise steps. That makes them slow to compile."""


NARROW_VARIANT = Variant("narrow", np.uint32, np.int32, np.float32, np.float32, 4, False, True)
WIDE_VARIANT = Variant("wide", np.uint64, np.int64, np.float64, np.float64, 8, True, False)
VARIANTS = NARROW_VARIANT, WIDE_VARIANT
"""For samples of up to four bytes, and for those of eight. Only the second computes in float64."""

MOST_SHIFTS = 8


class Launch(NamedTuple):
    """The arguments of every kernel."""

    parameters: int
    scratch: int
    passes: int
    """The offset in the parameters of a table of passes."""
    pass_size: int
    pass_count: int
    blocks_each: int
    """How many blocks a pass has, if all have as many. Else 0."""
    first_blocks: int
    """The offset of a table with the first block of each pass."""
    shift_0: int
    shift_1: int
    shift_2: int
    shift_3: int
    shift_4: int
    shift_5: int
    shift_6: int
    shift_7: int


class Kernel:
    """A function of a `Launch`, in one variant. Whatever Python functions it calls are compiled into it."""

    def __init__(
        self, function: Callable[[Launch], None], variant: Variant, shared_size: int = 0, residents: int = 1
    ) -> None:
        self.function, self.variant, self.shared_size = function, variant, shared_size
        self.residents = residents
        """How many blocks must fit a multiprocessor at once, which limits the registers that a thread gets."""
        self.name = f"{function.__name__}_{variant.name}"
        self.number = len(BY_NUMBER) + 1
        """What stands for it in a packed pass. Never 0."""
        BY_NUMBER[self.number] = self


BY_NUMBER: dict[int, Kernel] = {}
KERNELS: list[Kernel] = []
"""The built-in ones: all but those of users' functions."""


def kernel(
    shared_words: int = 0, residents: int = 1, variants: tuple[Variant, ...] = VARIANTS
) -> Callable[[Any], tuple[Kernel, ...]]:
    """Gives the function's kernel for each variant, so that the usual two can be indexed by `wide`.

    `residents` holds for the narrow variant.
    """

    def make(function: Callable[[Launch], None]) -> tuple[Kernel, ...]:
        made = tuple(
            Kernel(function, variant, shared_words * variant.word_size, residents if variant is NARROW_VARIANT else 1)
            for variant in variants
        )
        KERNELS.extend(made)
        return made

    return make


def rebound(function: Any, variant: Variant, meaning: Callable[[Any, Variant], Any]) -> Any:
    """A copy of `function` whose globals are the variant's values for static names, and `meaning` of the others."""
    known, names = {**vars(builtins), **function.__globals__}, {"__name__": function.__module__}
    for name in known.keys() & {each.argval for each in dis.get_instructions(function) if each.opname == "LOAD_GLOBAL"}:
        value = known[name]
        names[name] = getattr(variant, value.name) if isinstance(value, Static) else meaning(value, variant)
    copy = FunctionType(function.__code__, names, function.__name__, function.__defaults__, function.__closure__)
    copy.__qualname__ = function.__qualname__
    return copy


def file_of(kernel: Kernel) -> str:
    """The name under which a kernel's PTX is kept, which changes with its source and the compiler's."""
    sources = sources_digest(kernel.function.__module__, f"{__package__}.compiler")
    return f"cuda-{kernel.name}-{sources}-{hashlib.sha256(repr(packages.version()).encode()).hexdigest()[:8]}"
