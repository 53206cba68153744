"""Swapping rows and columns, and turning by right angles."""

from collections.abc import Sequence
from typing import Any

from .. import functional as F
from ..core import arguments
from ..core.open_numbers import entry
from ..core.roles import GEOMETRY
from ..pipeline import draws
from ..pipeline.base import RandomlyApplied, Transform
from ..pipeline.sample import Params


class RandomTranspose(RandomlyApplied):
    """Swap rows and columns with probability `p`.

    >>> T.RandomTranspose(1.0)(torch.tensor([[[1, 2]]])).tolist()
    [[[1], [2]]]
    """

    __module__ = "pixmill.transforms"
    _roles = GEOMETRY

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.transpose(inpt)


class RandomRot90(Transform):
    """Turn anticlockwise by a number of quarter turns that is picked evenly from `k`, or is `k`.

    >>> T.RandomRot90((1, 3))(torch.zeros(3, 4, 6)).shape
    torch.Size([3, 6, 4])
    """

    __module__ = "pixmill.transforms"
    _roles = GEOMETRY

    def __init__(self, k: int | Sequence[int] = (0, 1, 2, 3)) -> None:
        super().__init__()
        self.k = tuple(arguments.integer("k", turns) for turns in (k if arguments.is_sequence(k) else [k]))  # type: ignore[union-attr]
        if not self.k:
            raise ValueError(f"k must be an integer or a sequence of at least one, got {k!r}")

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"k": entry(self.k, draws.below(len(self.k))) if len(self.k) > 1 else self.k[0]}

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.rot90(inpt, params["k"])
