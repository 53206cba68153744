"""The workspace into which programs write their GPU passes: the real one, and what stands for it while tracing.

A trace cannot know what the workspace will hold, so no branch may depend on that. Growing a buffer and making a table
are therefore calls that a run makes only if it has to.
"""

import itertools
import math
import weakref
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from ...core.addresses import address_of
from ...core.open_numbers import Open, either, tracing
from ...core.packing import OpenBytes, joined
from ...core.pixels import Memory
from ..gpu import handover, queue
from ..gpu.parameters import ADDRESS, CAPACITY, SIZE, TABLE_ALIGNMENT, Deferred, HostBytes, size_of
from ..gpu.passes import PASSES, SCRATCH_SIZE, WORKSPACE_WORDS, Workspace
from ..gpu.schedule import Group, extent_of_memory
from ..tagged import TaggedArray
from . import rows

_SLOTS, _SLOT_COUNT = WORKSPACE_WORDS, 1 << 16
"""After the words of any workspace comes a hash table, each slot of which has 0 or the address of an entry."""
_OFFSET, _NUMBERS, _KEY = 0, 1, 3
"""The words of an entry: a table's offset in the parameters, two numbers that describe it, and its key. That is the id
of the form of the call that makes the table, and then the call's open numbers."""
_MOST_BYTES = 1 << 25
"""A workspace whose parameters have outgrown this is dropped, tables and all."""

_by_address: "weakref.WeakValueDictionary[int, ProgramWorkspace]" = weakref.WeakValueDictionary()
_idle: defaultdict[tuple[int, int], list["ProgramWorkspace"]] = defaultdict(list)
"""By GPU and stream."""


class ProgramWorkspace(Workspace):
    """It serves batch after batch on one stream. Tables stay at the start of its parameters, on the GPU too.

    Each upload overwrites the rest, which is safe as the stream has run the last batch's kernels by then.
    """

    def __init__(self) -> None:
        header = np.zeros(_SLOTS + _SLOT_COUNT, np.int64)
        super().__init__((), header.data)
        self.address = address_of(header)
        _by_address[self.address] = self
        self.entries: dict[int, Any] = {}
        """What keeps each slot's entry alive, and its form, so that no other form gets that id."""
        self.tables: dict[bytes, int] = {}
        self.new_tables: list[tuple[np.ndarray, bytes]] = []
        self.kept, self.sent = TABLE_ALIGNMENT, 0
        """How many bytes at the start of the parameters stay, and how many of those `block` has."""
        self.block: Any = ()
        self.stream = -1, -1
        self.chains: list[np.ndarray] = []
        self.objects: list[list[Any]] = []
        """Those of each run, which keep its sources and its destination alive until the launch."""
        self.last: Any = None
        """The last result, if `explain` asks."""

    def written(self, is_alone: bool) -> Group:
        """The programs' chains. Their results are new memory, so only what they read can tie them to other work."""
        held = () if is_alone else itertools.chain.from_iterable(self.objects)
        sources = (each.pixels for each in held if type(each) is TaggedArray and type(each.pixels) is Memory)
        return Group(np.concatenate(self.chains), (0, 1), list(map(extent_of_memory, sources)))

    def uploaded(self, device: int) -> torch.Tensor:
        values, stream = self.parameters.array(), _current_stream(device)
        if len(self.block) < len(values) or stream != self.stream:
            with torch.inference_mode(False):  # a later call may write to it outside that mode
                self.block = handover.block_on(device, self.parameters.words[CAPACITY])
            self.stream, self.sent = stream, 0
        handover.uploaded_bytes(device, values[self.sent :], self.block[self.sent : len(values)])
        self.sent = self.kept
        return self.block

    def put_back(self, device: int) -> None:
        """Once it is launched. The tables that are new in this batch join those that stay."""
        parameters, tables = self.parameters, self.tables
        if parameters.words[CAPACITY] <= _MOST_BYTES:
            self.clear()
            parameters.words[SIZE] = self.kept
            for entry, table in self.new_tables:
                entry[_OFFSET] = tables.get(table) or tables.setdefault(table, parameters.append(table))
            self.kept, self.new_tables, self.chains, self.objects, self.last = parameters.words[SIZE], [], [], [], None
            _idle[_current_stream(device)].append(self)


def _current_stream(device: int) -> tuple[int, int]:
    return device, handover.current_stream(device)


@contextmanager
def collecting_passes(table: np.ndarray, devices: Sequence[int | None], objects: list[Any]) -> Iterator[None]:
    """For a run on the rows of `table`, whose images are on those devices. Afterwards its passes are in the queue."""
    spaces: dict[int, Any] = {}
    places = [(rows.start_of(place), device) for place, device in enumerate(devices) if device is not None]
    for start, device in places:
        if device not in spaces:  # it leaves the queue meanwhile, as a call to Python may launch what waits there
            spaces[device] = queue.state.written.pop(device, None) or _taken(device)
        table[:, start + rows.WORKSPACE] = spaces[device].address
    try:
        yield
        for start, device in places:
            spaces[device].chains.append(table[:, start + rows.FIRST_PASS : start + rows.PASS_COUNT + 1].copy())
            spaces[device].objects.append(objects)
            if queue.state.on_launch is not None and table[0, start + rows.PASS_COUNT]:
                spaces[device].last = objects[0].described(start // rows.WORDS)
    finally:
        queue.state.written.update((device, space) for device, space in spaces.items() if space.chains)
    if queue.state.waiting is None or not objects[0].defers_launches:
        queue.run()


def _taken(device: int) -> ProgramWorkspace:
    try:
        return _idle[_current_stream(device)].pop()
    except IndexError:
        return ProgramWorkspace()


def _grow(address: int, start: int, size: int) -> None:
    space = _by_address[address]
    (space.passes if start == PASSES else space.parameters).grow(size)


def _remember(address: int, slot: int, form: Any, numbers: list[Any], call: Deferred) -> None:
    """Make a table, and put its entry in that slot."""
    space, made = _by_address[address], call.made()
    table, *described = made if type(made) is tuple else (made, 0, 0)
    table = bytes(table)
    key = (np.float64(number).view(np.int64) if type(number) is float else number for number in numbers)
    entry = np.array([space.tables.get(table) or space.parameters.add(table), *described, id(form), *key], np.int64)
    space.new_tables.append((entry, table))
    space.entries[slot], space.words[_SLOTS + slot] = (entry, form), address_of(entry)


def _word(address: Any, index: int, like: Any = 0) -> Any:
    return tracing.tracer.load(address, 8 * index, like)


def _set_word(address: Any, index: int, number: Any) -> None:
    tracing.tracer.store(address, 8 * index, number)


def write_parts(address: Any, parts: Sequence[Any]) -> None:
    """One after another. Each is bytes, an array, `OpenBytes` or `HostBytes`."""
    tracer = tracing.tracer
    for lies_elsewhere, alike in itertools.groupby(parts, lambda part: type(part) is HostBytes):
        pieces: list[Any] = list(alike)
        pieces = pieces if lies_elsewhere else [joined(pieces)]
        for part in pieces:
            source = part.address if lies_elsewhere else tracer.constants(np.frombuffer(part.content, np.uint8)).address
            tracer.copy(address, source, size_of(part))
            for offset, code, number in part.holes if type(part) is OpenBytes else ():
                tracer.store(address, offset, number, code)
            address = address + size_of(part)


class _OpenBuffer:
    """Stands for the `Buffer` whose words begin at `start` among those of the workspace at `space`."""

    def __init__(self, space: Open, start: int, alignment: int) -> None:
        self.space, self.start, self.alignment = space, start, alignment

    def append(self, *parts: Any) -> Any:
        space, start = self.space, self.start
        offset = _word(space, start + SIZE)
        if parts:
            end = offset + (sum(map(size_of, parts)) + (self.alignment - 1) & -self.alignment)
            tracing.tracer.call_if(end > _word(space, start + CAPACITY), _grow, space, start, end)
            _set_word(space, start + SIZE, end)
            write_parts(_word(space, start + ADDRESS) + offset, parts)
        return offset

    def add(self, *parts: Any) -> Any:
        if type(parts[0]) is Deferred:
            return _word(self._entry_for(parts[0]), _OFFSET)
        return self.append(*(bytes(part) if type(part) is np.ndarray else part for part in parts))

    def add_described(self, call: Deferred) -> tuple[Any, ...]:
        entry = self._entry_for(call)
        return _word(entry, _OFFSET), _word(entry, _NUMBERS), _word(entry, _NUMBERS + 1)

    def _entry_for(self, call: Deferred) -> Any:
        """The address of the table's entry. If its slot is empty or holds another's, Python makes the table first."""
        tracer, numbers = tracing.tracer, list[Any]()
        form = tracer.forms.of(call, numbers)
        slot = form.number * 7919 % _SLOT_COUNT
        for number in numbers:
            slot = (
                slot * 1021 + (math.trunc(number * 4096) if type(number.value) is float else number) & _SLOT_COUNT - 1
            )
        place, blank = self.space + 8 * slot, tracer.constants(np.zeros(_KEY + 1 + len(numbers), np.int64)).address
        entry = either(entry := _word(place, _SLOTS), entry, blank)
        missing = _word(entry, _KEY) != id(form)
        entry = either(missing, blank, entry)  # another form's key may be shorter
        for index, number in enumerate(numbers, _KEY + 1):
            missing |= _word(entry, index, number.value) != number
        tracer.call_if(missing, _remember, self.space, slot, form, numbers, call)
        return _word(place, _SLOTS)


class OpenWorkspace(Workspace):
    """Stands for the `ProgramWorkspace` at an open address."""

    def __init__(self, address: Open) -> None:
        self.address = address
        self.parameters, self.passes = _OpenBuffer(address, 0, TABLE_ALIGNMENT), _OpenBuffer(address, PASSES, 8)  # type: ignore[assignment]

    @property
    def scratch_size(self) -> Any:
        return _word(self.address, SCRATCH_SIZE)

    @scratch_size.setter
    def scratch_size(self, size: Any) -> None:
        _set_word(self.address, SCRATCH_SIZE, size)

    def place(self, view: Any, images: int, height: int, width: int) -> None:
        """A program's memory is never movable, and `ProgramWorkspace.written` finds its extents if they matter."""
