"""Sealing a chain of primitives between two steps, so that the next step is traced once whatever came before it."""

from typing import Any

from ...core.in_torch import IN_TORCH
from ...core.open_numbers import tracing
from ...core.pixels import Pixels, device_of
from ..evaluation import reads_upwards
from ..tagged import TaggedArray
from ..torch_ops.running import without_derivative

MOST_COST = 96
"""A costlier chain is left to Python, which splits it into several jobs."""
_UPWARD_COST = 24


class Sealed(Pixels):
    """Stands for a chain that the program has stowed. The few facts about it that steps ask for are open numbers."""

    __slots__ = ("address", "cost", "device", "in_memory", "streams", "top", "without_derivative")

    def __init__(self, chain: Pixels) -> None:
        self.dtype, self.batch, self.channels = chain.dtype, chain.batch, chain.channels
        self.height, self.width, self.device = chain.height, chain.width, device_of(chain)
        self.without_derivative = without_derivative(chain) if self.device == IN_TORCH else None
        facts = cost_of(chain), chain.in_memory, chain.streams, id(type(chain))
        self.cost, self.in_memory, self.streams, self.top = map(tracing.tracer.left_open, facts)  # type: ignore[misc]
        self.address = tracing.tracer.stow(chain)

    def opened(self) -> Any:
        return tracing.tracer.fetch(self.address)

    def exposed(self, *classes: type) -> Any:
        return self.opened() if sum(self.top == id(kind) for kind in classes) else self

    def _real(self, store: Any) -> Any:
        return store.stowed(self.address)


def cost_of(chain: Pixels) -> Any:
    cost = 0
    while chain.source is not None:
        cost, chain = cost + (_UPWARD_COST if reads_upwards(chain) else 1), chain.source
    return cost + chain.cost if isinstance(chain, Sealed) else cost


def sealed(image: TaggedArray) -> TaggedArray:
    return image if type(image.pixels) is Sealed else TaggedArray(Sealed(image.pixels), image.container)
