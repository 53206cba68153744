"""Random numbers, taken from torch's generator exactly as torchvision's transforms take them.

Each is drawn into a tensor that the thread keeps, which is several times quicker than making one. While a
pipeline is traced they are open numbers, which its program draws by itself.
"""

import functools
import itertools
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch

from ..core import arguments
from ..core.addresses import address_of
from ..core.arguments import MOST_DRAWN
from ..core.arithmetic.operations import DRAW_BELOW, DRAW_UNIFORM
from ..core.interception import aside, is_intercepted, why_no_draw
from ..core.open_numbers import either, in_python, real, single, tracing
from ..core.switches import switched
from ..cpu_kernels.generator import STATE_SIZE
from ..engine.program.running import Program
from ..engine.program.tracer import Tracer

_MOST_FROM_ONE_WORD = 1 << 28  # for a larger count, torch takes two
_MOST_SHUFFLED = 16  # the instructions grow with the square of the count


def _cell(dtype: torch.dtype) -> tuple[torch.Tensor, Any]:
    with torch.inference_mode(False):
        tensor = torch.empty(1, dtype=dtype, device="cpu")
    return tensor, _Item(tensor) if dtype in (torch.float16, torch.bfloat16) else memoryview(tensor.numpy())  # type: ignore[arg-type]


class _Item:
    """Reads a tensor of a dtype that a memoryview cannot."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self.tensor = tensor

    def __getitem__(self, index: int) -> float:
        return self.tensor.item()


class _Cells(dict[torch.dtype, tuple[torch.Tensor, Any]]):
    def __missing__(self, dtype: torch.dtype) -> tuple[torch.Tensor, Any]:
        self[dtype] = _cell(dtype)
        return self[dtype]


class _State(threading.local):
    generator: torch.Generator | None = None
    """What this thread draws from. None is torch's global generator."""

    def __init__(self) -> None:
        self.cells = _Cells()
        with torch.inference_mode(False), aside():
            tensor = torch.empty(2, dtype=torch.float32, device="cpu")
            self.pair = tensor, tensor.numpy()


state = _State()


def current_generator() -> torch.Generator:
    return state.generator or torch.default_generator


def _aside(draw: Callable[..., Any], *arguments: Any) -> Any:
    """For a user's code that draws through ours while torch intercepts. Built-in steps draw aside as a whole."""
    if refusal := why_no_draw("a step"):
        raise refusal
    with aside():
        return draw(*arguments)


def _uniform(low: float, high: float) -> float:
    if is_intercepted():
        return _aside(_uniform, low, high)
    tensor, value = state.cells[torch.get_default_dtype()]
    tensor.uniform_(low, high, generator=state.generator)
    return value[0]


def _below(count: int) -> int:
    if is_intercepted():
        return _aside(_below, count)
    tensor, value = state.cells[torch.int64]
    tensor.random_(count, generator=state.generator)
    return value[0]


def _permutation(count: int) -> list[int]:
    if is_intercepted():
        return _aside(_permutation, count)
    return torch.randperm(count, generator=state.generator, device="cpu").tolist()


def _shuffled(count: int, below: Callable[[int], Any]) -> list[Any]:
    """The swaps of `torch.randperm`, for which a program needs no branch."""
    order: list[Any] = list(range(count))
    for place in range(count - 1):
        other, first = place + below(count - place), order[place]
        for later in range(place + 1, count):
            order[place], order[later] = (
                either(other == later, order[later], order[place]),
                either(other == later, first, order[later]),
            )
    return order


def _probe(uniform: Callable[[float, float], Any], below: Callable[[int], Any], shuffled: Callable[[int], Any]) -> Any:
    """Draws that show how torch rounds them, and what it does with one that rounds to the end of its range."""
    return [uniform(low, high) for low, high in [(0.3, 1.7), (1.0, 1 + 2**-23)] * 16], shuffled(6), below(1000)


@functools.cache
def rules() -> tuple[int, int] | None:
    """How the kernels' generator gives this build of torch's draws. None if it cannot: programs then call out."""

    def traced(tracer: Tracer) -> Any:
        def below(count: int) -> Any:
            return tracer.drawn(DRAW_BELOW, (count,), _below)

        return _probe(
            lambda *ends: tracer.drawn(DRAW_UNIFORM, ends, uniform), below, lambda count: _shuffled(count, below)
        )

    def uniform(low: float, high: float) -> float:
        return torch.empty((), dtype=torch.float32, device="cpu").uniform_(low, high, generator=generator).item()

    generator, row = torch.Generator(), np.zeros(1, np.int64)
    if generator.get_state().numel() != STATE_SIZE:
        return None
    program = Program(traced, (0, 0))
    with drawing_from(generator.manual_seed(1)), switched(tracing, "tracer", None):
        expected = _probe(uniform, _below, _permutation), generator.get_state().tolist()
        run = program.take_run()
        run.results(address_of(row), 8, 1, [], generator)  # a trace draws with torch
        for program.rules in itertools.product((1, 0), repeat=2):  # type: ignore[assignment]
            (drawn,) = run.results(address_of(row), 8, 1, [], generator.manual_seed(1))
            if (drawn, generator.get_state().tolist()) == expected:
                return program.rules
    return None


def _kernel_draws() -> bool:
    """Whether a program that is being traced can draw by itself."""
    return torch.get_default_dtype() is torch.float32 and rules() is not None


def uniform(low: float, high: float) -> float:
    """`torch.empty(1).uniform_(low, high).item()`"""
    if (tracer := tracing.tracer) is None:
        return _uniform(low, high)
    if _kernel_draws() and (low >= -MOST_DRAWN) & (low <= high) & (high <= MOST_DRAWN):
        return tracer.drawn(DRAW_UNIFORM, (real(low), real(high)), _uniform)
    return tracer.call_out(_uniform, (low, high))


def below(count: int) -> int:
    """`int(torch.randint(count, ()))`"""
    if (tracer := tracing.tracer) is None:
        return _below(count)
    if _kernel_draws() and (count > 0) & (count < _MOST_FROM_ONE_WORD):
        return tracer.drawn(DRAW_BELOW, (count,), _below)
    return tracer.call_out(_below, (count,))


def permutation(count: int) -> list[int]:
    """`torch.randperm(count).tolist()`"""
    if tracing.tracer is None:
        return _permutation(count)
    return _shuffled(count, below) if count <= _MOST_SHUFFLED else tracing.tracer.call_out(_permutation, (count,))


def permutation_tensor(count: int) -> Any:
    """`torch.randperm(count)`. While tracing, a list."""
    return (
        torch.randperm(count, generator=state.generator, device="cpu") if tracing.tracer is None else permutation(count)
    )


def _as_drawn(number: float) -> float:
    """Rounded to the dtype of draws, as torch does before it compares one with a number."""
    dtype = torch.get_default_dtype()
    return single(number) if dtype is torch.float32 else torch.tensor(number, dtype=dtype, device="cpu").item()


def chance(p: float) -> bool:
    """`torch.rand(1) < p`"""
    return uniform(0.0, 1.0) < _as_drawn(p)


def at_most(p: float) -> bool:
    """`torch.rand(()) <= p`"""
    return uniform(0.0, 1.0) <= _as_drawn(p)


def pair() -> Any:
    """`torch.rand(2)`, as two NumPy scalars of its dtype."""
    if is_intercepted():
        return _aside(pair)
    dtype = torch.get_default_dtype()
    if dtype is not torch.float32:
        return torch.rand(2, generator=state.generator, device="cpu").double().numpy()
    tensor, values = state.pair
    tensor.uniform_(generator=state.generator)
    return values[0], values[1]


@in_python
def exponential(value: float) -> float:
    """Of a drawn value, as torch rounds it."""
    return torch.tensor([value], device="cpu").exp().item()


def drawing_from(generator: torch.Generator | None) -> AbstractContextManager[None]:
    return switched(state, "generator", arguments.generator(generator))
