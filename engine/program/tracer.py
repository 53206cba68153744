"""Tracing one sample: its Python runs on open numbers, and the tracer writes down the instructions that repeat it.

Arithmetic is written down only when something needs its result, and once for each block.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np

from ...core.addresses import Constants
from ...core.arithmetic import operations as op
from ...core.open_numbers import NotTraceable, Open, real, tracing, value_of
from ...core.packing import OpenBytes
from ...core.switches import switched
from .code import Block, Code, Site
from .forms import Form, put_together

_STORES = {"q": op.STORE, "Q": op.STORE, "d": op.STORE, "f": op.STORE_SINGLE, "H": op.STORE_SHORT}
_UNKNOWN_ADDRESS = 1 << 40
"""The value, while tracing, of an address that only a run has."""


class History(Protocol):
    """What the sample has drawn, and been told by Python, so far. A trace takes the same, and goes on from there."""

    objects: list[Any]

    def drawn(self, index: int, is_real: bool, draw: Callable[[], Any]) -> Any: ...

    def answer(self, index: int, ask: Callable[[], Any]) -> tuple[Any, list[Any], bytes]: ...


class Tracer:
    def __init__(self, code: Code, history: History, sample: int, row: Sequence[int]) -> None:
        self.code, self.forms, self.objects = code, code.forms, history.objects
        self.blocks: list[Block] = []
        self.sample, self.row = (Open(value, op.MOVE) for value in (sample, _UNKNOWN_ADDRESS))
        """The sample's index in the run, and the address of its row."""
        self._history, self._inputs = history, row
        self._draws = self._calls = 0
        self._stowed: list[tuple[Form, list[Any]]] = []
        self._carried: list[list[Any]] = []
        self._begin(None)

    def _begin(self, entry: Form | None) -> None:
        self._block = Block(entry, [])
        self.blocks.append(self._block)
        self._results = 0
        self._computed: dict[tuple[int, ...], int] = {}
        self._checked: set[int] = set()
        for number, register in ((self.sample, op.SAMPLE), (self.row, op.ROW)):
            number.block, number.register = self._block, register

    def _emit(self, operation: int, a: int = 0, b: int = 0, c: int = 0, to: int = 0) -> None:
        self._block.instructions.append((operation, to, a, b, c))

    def _result(self, operation: int, a: int = 0, b: int = 0, c: int = 0) -> int:
        self._results += 1
        register = self.code.register(("result", self._results))
        self._emit(operation, a, b, c, register)
        return register

    def _in_register(self, value: Any, register: int) -> Open:
        number = Open(value)
        number.block, number.register = self._block, register
        return number

    def _register(self, number: Any) -> int:
        if type(number) is not Open:
            return self.code.constant(number)
        if number.block is self._block:
            return number.register
        waiting, block = [number], self._block
        while waiting:
            last = waiting[-1]
            if last.block is block:
                waiting.pop()
            elif last.operation is None:
                raise NotTraceable(f"the open number {last} is from before a join, which did not carry it")
            elif missing := [each for each in last.operands if type(each) is Open and each.block is not block]:
                waiting += missing
            else:
                operands = list(map(self._register, last.operands[: 1 if last.operation == op.LOAD else None]))
                key = last.operation, *operands, *last.operands[len(operands) :]
                if key not in self._computed:
                    self._computed[key] = self._result(*key)
                last.block, last.register = block, self._computed[key]
        return number.register

    def settled(self, number: Open) -> Any:
        register = self._register(number)
        if register not in self._checked:
            self._checked.add(register)
            self._emit(op.CHECK, register, self.code.constant(number.value))
        return number.value

    def left_open(self, number: Any) -> Open:
        """An open integer, even for a plain one, so that paths on which it differs can be joined."""
        return Open(int(value_of(number)), op.MOVE, (number,))

    # Memory

    def input(self, word: int) -> Open:
        """That word of the sample's row."""
        return Open(self._inputs[word], op.LOAD, (self.row, 8 * word))

    def load(self, address: Any, offset: int, value: Any) -> Open:
        """The word that is there at this point of a run. `value` is what it is for the traced sample."""
        return self._in_register(value, self._result(op.LOAD, self._register(address), offset))

    def store(self, address: Any, offset: int, number: Any, code: str = "q") -> None:
        self._emit(
            _STORES[code], self._register(address), offset, self._register(real(number) if code in "df" else number)
        )

    def copy(self, address: Any, source: Any, size: Any) -> None:
        self._emit(op.COPY, *map(self._register, (address, source, size)))

    def reserved(self, size: Any, high: bool = False) -> Open:
        """The address of memory that lasts for the run. Each piece at the high end lies just before the last one."""
        register = self._result(op.RESERVE_HIGH if high else op.RESERVE_LOW, self._register(size))
        return self._in_register(_UNKNOWN_ADDRESS, register)

    def constants(self, values: np.ndarray) -> Constants:
        """A table that lasts as long as the program."""
        return self.forms.kept(Constants(values))

    def written(self, packed: OpenBytes, high: bool = False) -> Open:
        """The address of those bytes, in reserved memory."""
        address = self.reserved(len(packed) + -len(packed) % 8, high)
        self.copy(address, self.constants(np.frombuffer(packed.content, np.uint8)).address, len(packed))
        for offset, code, number in packed.holes:
            self.store(address, offset, number, code)
        return address

    def entry(self, numbers: Sequence[Any], index: Open) -> Open:
        if not (index >= 0) & (index < len(numbers)):
            raise IndexError(f"an index must be from 0 to {len(numbers) - 1}, got {index}")
        values = self.constants(np.array(numbers, np.float64 if type(numbers[0]) is float else np.int64))
        return Open(values.values.item(index.value), op.LOAD, (values.address + 8 * index, 0))

    def stow(self, value: Any) -> Open:
        """Put a value away, so that joins carry only the address that this gives, whatever its form."""
        numbers: list[Open] = []
        form = self.forms.of(value, numbers)
        address = self.reserved(8 + 8 * len(numbers))
        for place, number in enumerate((form.number, *numbers)):
            self.store(address, 8 * place, number)
        self._stowed.append((form, list(map(value_of, numbers))))
        address.value = len(self._stowed) - 1
        return address

    def fetch(self, address: Open) -> Any:
        """A stowed value. The program gets a branch for each form that may be there."""
        form, values = self._stowed[address.value]
        self.settled(Open(form.number, op.LOAD, (address, 0)))
        return form.build((Open(value, op.LOAD, (address, 8 * i)) for i, value in enumerate(values, 1)), None)

    def stowed(self, address: int) -> Any:
        form, values = self._stowed[address]
        return form.build(iter(values), self)

    # What comes from outside

    def drawn(self, operation: int, operands: Sequence[Any], draw: Callable[..., Any]) -> Open:
        """`draw` is the plain function that the operation stands for."""
        register = self._result(operation, *map(self._register, operands))
        with switched(tracing, "tracer", None):
            value = self._history.drawn(
                self._draws, operation == op.DRAW_UNIFORM, lambda: draw(*map(value_of, operands))
            )
        self._draws += 1
        return self._in_register(value, register)

    def _site(self, function: Callable[..., Any] | None, value: Any) -> tuple[int, Form, list[Open]]:
        numbers: list[Open] = []
        form = self.forms.of(value, numbers)
        places = tuple((int(type(number.value) is float), self._register(number)) for number in numbers)
        return self.code.site(Site(function, form, places)), form, numbers

    def call_out(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        site, form, numbers = self._site(function, arguments)
        with switched(tracing, "tracer", None):
            shape, values, _ = self._history.answer(
                self._calls, lambda: function(*form.build(map(value_of, numbers), self))
            )
        self._calls += 1
        address = self._in_register(_UNKNOWN_ADDRESS, self._result(op.CALL_OUT, site))
        self.settled(self.load(address, 0, self.code.answers[shape][0]))
        return put_together(shape, iter([self.load(address, 8 * i, value) for i, value in enumerate(values, 1)]))

    def call_if(self, condition: Any, function: Callable[..., None], *arguments: Any) -> None:
        """A call with no answer and no branch, such as one that fills a cache. Only a run makes it, never a trace."""
        self._emit(op.CALL_IF, self._site(function, arguments)[0], self._register(condition))

    def finish(self, result: Any) -> None:
        site, _, numbers = self._site(None, result)
        self._emit(op.FINISH, site, bool(numbers))

    # Blocks

    @property
    def has_branched(self) -> bool:
        """Since the last join."""
        return bool(self._checked)

    @contextmanager
    def carrying(self, items: list[Any]) -> Iterator[list[Any]]:
        """Each join within carries these too, and puts their stand-ins for the next block into the same list."""
        self._carried.append(items)
        yield items
        self._carried.pop()

    def join(self, name: str, *state: Any) -> Any:
        """Let all paths go on as one from here, if their states have one form. Gives the state for the next block.

        All that the rest of the trace depends on must be in `state` or be carried: where it is in the pipeline too.
        """
        numbers: list[Open] = []
        form = self.forms.of((name, self._carried, state), numbers)
        sources, targets = (
            list(map(self._register, numbers)),
            [self.code.register((form, i)) for i in range(len(numbers))],
        )
        moves = [(source, target) for source, target in zip(sources, targets, strict=True) if source != target]
        # A block may jump to itself, and then what one move overwrites may be another's source.
        moves = [(self._result(op.MOVE, source) if source in targets else source, target) for source, target in moves]
        for source, target in moves:
            self._emit(op.MOVE, source, to=target)
        self._begin(form)
        _, carried, state = form.build(map(self._in_register, map(value_of, numbers), targets), None)
        for items, stand_ins in zip(self._carried, carried, strict=True):
            items[:] = stand_ins
        return state
