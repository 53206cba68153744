"""Destinations: where the results of a pipeline are written."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from torch import Tensor

from ..core.containers import Container, tensor_container
from ..core.pixels import Memory, Pixels
from .evaluation import deliver, room_for
from .tagged import TaggedArray

_form_numbers: dict[Any, int] = {}


def form_number(pixels: Pixels, container: Container) -> int:
    """Above 0, and equal for results that differ at most in their height and width."""
    form = pixels.dtype, pixels.channels, pixels.batch, container.form
    return _form_numbers.setdefault(form, id(form))


class Destination:
    """Gives each result a new object of the caller's type. A subclass puts them elsewhere.

    `sample` and `place` count from the first sample of a program's run, and from its first image.
    """

    shares: ClassVar[bool] = True
    """Whether an input that is unchanged, or only cropped, comes back as it is or as a view."""
    usual_batch_size: ClassVar[int] = 1
    """One program serves batches of every size, so it goes by this to choose whether to write past the caches."""
    waits = False
    """Whether `soon` keeps its tasks for later."""
    defers_launches = False
    """Whether work on a GPU may wait for the end of the batch."""

    __slots__ = ("borrows", "rooms")

    def __init__(self) -> None:
        self.rooms: dict[Any, tuple[Memory, Container]] = {}
        self.borrows = False
        """Whether other people's code may write to the current sample's sources again, so that no work can wait."""

    def expect(self, targets: np.ndarray | None) -> None:
        """A program is about to run. `targets` has a row for each of its samples, in which room may be offered."""

    def room(self, sample: int, place: int, like: Pixels, container: Container) -> Memory:
        """For a result that was offered none."""
        held_in = (
            container if like.device is None else container.tensors or tensor_container(Tensor, len(like.batch) + 3)
        )
        self.rooms[sample, place] = room = room_for(like, held_in), container
        return room[0]

    def soon(self, task: Callable[[], None]) -> None:
        """`task` fills such room."""
        task()

    def result(self, sample: int, place: int) -> Any:
        memory, container = self.rooms.pop((sample, place))
        return container.wrap(memory) if memory.device is None or container.tensors else deliver(memory, container)

    def described(self, place: int) -> Pixels:
        """What is being written, for `explain`."""
        return self.rooms[0, place][0]

    def advance(self, places: int) -> None:
        """A program has dealt with that many images of the current sample."""

    def taken(self, image: TaggedArray, place: int | None = None) -> Any:
        """What stands in the sample for an image that a program has left to Python, or that no program has seen."""
        return image._deliver()
