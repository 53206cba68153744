"""Running a program on images that differ in nothing but their address, as a plan's do."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ...core.addresses import address_of
from ...core.pixels import Memory
from ...cpu_kernels import stage
from ..border import tag
from ..cpu.threads import SAMPLES_PER_THREAD
from ..destinations import Destination, form_number
from ..tagged import TaggedArray
from . import jobs
from .images import FIRST_IMAGE, ImagePrograms, form_of_image
from .rows import JOB, OUTSIDE, READ, ROWS, SOURCE, TARGET, WRITTEN, start_of
from .running import Run
from .stand_ins import numbers_of

_SOURCE_ORIGIN, _TARGET_ORIGIN = SOURCE + 2, TARGET + 2
_ROW_SIZE = 8 * start_of(1)


class _Objects(list[Any]):
    """The objects of a run. The caller's image is tagged only if Python needs it, which is rare."""

    layout: str | None

    def __getitem__(self, handle: Any) -> Any:
        held = super().__getitem__(handle)
        return tag(held, self.layout) if handle == FIRST_IMAGE else held


class PinnedProgram:
    """The program for images like `image`, with its row filled in once for results that lie like `target`."""

    def __init__(
        self, programs: ImagePrograms, settings: Any, image: TaggedArray, target: TaggedArray, new: Callable[[], Any]
    ) -> None:
        """`new` makes the destination that takes any other result."""
        source, room = image.pixels, target.pixels
        assert type(source) is Memory
        assert type(room) is Memory
        self.program = programs._program((form_of_image(image),), [image._size()], new(), settings)
        self.layout, self.new, self.default_dtype = settings.layout, new, torch.get_default_dtype()
        self.row = 0, *numbers_of(source), form_number(room, target.container), *numbers_of(room)
        self.tables = source.image_offsets, room.image_offsets  # the row holds their addresses
        self.idle: list[tuple[Run, memoryview, int, _Objects, Destination]] = []

    def _new_state(self) -> tuple[Run, memoryview, int, _Objects, Destination]:
        row, objects = np.zeros(start_of(1), np.int64), _Objects([destination := self.new(), None])
        row[: len(self.row)], objects.layout = self.row, self.layout
        return Run(self.program), row.data[start_of(0) :], address_of(row), objects, destination

    def run(self, value: Any, origin: int, target: Any, target_origin: int, generator: Any) -> Any:
        """None once the result is in `target`, at that address. One that cannot go there is returned."""
        try:
            state = self.idle.pop()
        except IndexError:
            state = self._new_state()
        run, words, address, objects, destination = state
        words[_SOURCE_ORIGIN], words[_TARGET_ORIGIN] = origin, target_origin
        objects += value, target
        result = run.results(address, _ROW_SIZE, 1, objects, generator)[0][0][0]
        if result is None:
            if words[OUTSIDE] or words[WRITTEN] + words[READ] >= SAMPLES_PER_THREAD:
                jobs.run_one(words, objects, destination, 0)
            else:  # the same, without the calls that a small image would notice
                stage.run(words[JOB], 0, words[ROWS])
            result = destination.result(0, 0) if destination.rooms else None
        del objects[FIRST_IMAGE:]
        self.idle.append(state)
        return result
