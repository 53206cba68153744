"""Running a program: entering the interpreter, doing what it asks of Python, and tracing what it has not met yet."""

import ctypes
import functools
import os
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ...core.addresses import address_of
from ...core.arithmetic.operations import INSTRUCTION_SIZE
from ...core.open_numbers import NotTraceable, tracing
from ...core.switches import switched
from ...cpu_kernels.generator import Generator
from ...cpu_kernels.interpreter import CALLS_OUT, FINISHED, NEEDS_GENERATOR, NEEDS_HELP, UNTRACED, Machine, interpret
from .code import Code
from .forms import taken_apart
from .tracer import Tracer

_MOST_INSTRUCTIONS = 1 << 18
"""A program that has grown beyond this starts afresh with its next run, so that its memory stays bounded."""
_FIRST_ROOM, _FIRST_LOG = 1 << 14, 1 << 7

_WORD = {name: field.offset // 8 for name, field in Machine.fields.items()}
_SAMPLE, _SITE, _CALLS, _LOGGED = (_WORD[name] for name in ("sample", "site", "calls", "logged"))
_USED = _WORD["generator"] + Generator.fields["used"].offset // 8
_NO_NUMBERS: Any = iter(())
_reset = Machine.packing.pack_into


@functools.cache
def interpreter() -> Any:
    """It keeps the GIL, as it takes about a microsecond for a sample."""
    return ctypes.PYFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 3)(interpret.address())


class _Words(dict[int, torch.Tensor]):
    """Filling one of these takes that many words from a generator."""

    def __missing__(self, count: int) -> torch.Tensor:
        with torch.inference_mode(False):
            words = torch.empty(count, dtype=torch.int32, device="cpu")
        return self.setdefault(count, words) if count < 64 else words


class _Turns:
    def __init__(self) -> None:
        self.drawing, self.words = threading.Lock(), _Words()
        """Held from reading a generator's state to advancing it, or two threads would draw the same numbers."""
        self.tracing = threading.RLock()


_turns = _Turns()
if hasattr(os, "register_at_fork"):  # a child must not inherit a trace that another thread has half added
    os.register_at_fork(
        before=lambda: _turns.tracing.acquire(),
        after_in_parent=lambda: _turns.tracing.release(),
        after_in_child=_turns.__init__,  # type: ignore[misc]
    )


def drawing_turn() -> Any:
    """The lock to hold from reading a generator's state to changing it."""
    return _turns.drawing


class Program:
    """`body(tracer)` is the Python that it repeats. `rules` are the fields of the kernels' `Generator`."""

    def __init__(self, body: Callable[[Tracer], Any], rules: tuple[int, int]) -> None:
        self.body, self.rules, self.code = body, rules, Code()
        self.idle: list[Run] = []
        self.traces = 0

    def take_run(self) -> "Run":
        try:
            return self.idle.pop()
        except IndexError:
            return Run(self)


class Run:
    """All that one call of a program changes. It can serve call after call."""

    def __init__(self, program: Program) -> None:
        self.program, self.enter = program, interpreter()
        self.objects: list[Any] = []
        """What the handles of `Held` objects refer to."""
        self.words = memoryview(bytearray(Machine.packing.size)).cast("q")
        self.address = address_of(np.asarray(self.words))
        self.room, self.log = np.empty(_FIRST_ROOM, np.uint8), np.empty(_FIRST_LOG, np.int64)
        self.answers: list[tuple[Any, list[Any], bytes]] = []
        """What Python has told the sample `answered` so far."""
        self.answered = -1
        self.row: Any = None
        """For the caller, to keep one sample's row in."""
        self._load(program.code)

    def put_back(self) -> None:
        """Once its jobs are done. A run that has failed is not put back."""
        self.objects = []
        self.program.idle.append(self)

    def give_up_room(self) -> None:
        """For a caller who will run the jobs later. The list of objects keeps alive all that they point to."""
        self.room = np.empty_like(self.room)
        self.ends = address_of(self.room), address_of(self.room) + len(self.room)

    def _load(self, code: Code) -> None:
        """Take a copy of the code, which other threads may go on adding to."""
        with _turns.tracing:
            self.code, self.version = code, code.version
            self.instructions, registers = np.array(code.words), np.array(code.registers)
        self.views = registers.data.cast("B").cast("q"), registers.view(np.float64).data
        self.head = address_of(self.instructions), address_of(registers), address_of(self.log), len(self.log)
        self.ends = address_of(self.room), address_of(self.room) + len(self.room)

    def results(self, rows: int, row_size: int, count: int, objects: list[Any], generator: Any) -> list[Any]:
        """What the body gives for each of `count` samples, whose rows lie at that address."""
        program, words, enter, machine = self.program, self.words, self.enter, self.address
        if self.version != program.code.version or self.code is not program.code:
            self._load(program.code)
        _reset(words, 0, *self.head, *program.rules, rows, row_size, count, *self.ends)
        self.objects, self.answered = objects, -1
        objects.append((self.room, self.code))
        results: list[Any] = []
        if not self.version:
            self._go_on(UNTRACED, rows, row_size)
        answer, draws = None, self.code.draws
        while True:
            if draws:
                with _turns.drawing:
                    state = generator.get_state()
                    status = enter(machine, answer, state.data_ptr())
                    if words[_USED]:
                        _turns.words[words[_USED]].random_(generator=generator)
            else:
                status = enter(machine, answer, None)
            if status != FINISHED:
                answer, draws = self._go_on(status, rows, row_size), status == NEEDS_GENERATOR
                continue
            done, site = words[_SAMPLE], self.code.sites[words[_SITE]]
            if done > len(results) + 1:  # the samples whose results hold no open number have gone by
                results += self._constant_results(rows, row_size, len(results), done - 1)
            results.append(self._value(site) if site.places else site.form.build(_NO_NUMBERS, self))
            if done == count:
                return results
            answer, draws = None, False

    def _go_on(self, status: int, rows: int, row_size: int) -> bytes | None:
        """Do what the interpreter has stopped for. Gives the answer, if it has called out."""
        words = self.words
        if status == CALLS_OUT:
            site: Any = self.code.sites[words[_SITE]]
            return self.answer(words[_CALLS], lambda: site.function(*self._value(site)))[2]
        if status == NEEDS_HELP:
            site = self.code.sites[words[_SITE]]
            site.function(*self._value(site))
        elif status != NEEDS_GENERATOR:
            self._trace(rows + row_size * words[_SAMPLE], row_size) if status == UNTRACED else self._make_room()
            self._start_sample_again()
        return None

    def _value(self, site: Any) -> Any:
        views = self.views
        return site.form.build(iter([views[is_real][register] for is_real, register in site.places]), self)

    def _constant_results(self, rows: int, row_size: int, start: int, stop: int) -> list[Any]:
        words = np.frombuffer(ctypes.string_at(rows + start * row_size, (stop - start) * row_size), np.int64)
        numbers = words[:: row_size // 8].tolist()
        values = {number: self._value(self.code.sites[number]) for number in set(numbers)}
        return [values[number] for number in numbers]

    def stowed(self, address: int) -> Any:
        form = self.code.forms.numbered[ctypes.c_int64.from_address(address).value]
        return form.build(form.unpacked(ctypes.string_at(address + 8, 8 * len(form.codes))), self)

    def answer(self, index: int, ask: Callable[[], Any]) -> tuple[Any, list[Any], bytes]:
        """The shape, the numbers and the bytes of the sample's answer with that index. Python is asked only once."""
        if self.answered != self.words[_SAMPLE]:
            self.answers, self.answered = [], self.words[_SAMPLE]
        if index == len(self.answers):
            numbers: list[Any] = []
            shape = taken_apart(ask(), numbers, self.objects)
            self.answers.append((shape, numbers, self.code.packed_answer(shape, numbers)))
        return self.answers[index]

    def drawn(self, index: int, is_real: bool, draw: Callable[[], Any]) -> Any:
        if index == len(self.log):
            self.log = np.resize(self.log, 2 * index)
        log = self.log.view(np.float64) if is_real else self.log
        if index == self.words[_LOGGED]:
            log[index], self.words[_LOGGED] = draw(), index + 1
        return log.item(index)

    def _trace(self, row: int, row_size: int) -> None:
        code, inputs = self.code, np.frombuffer(ctypes.string_at(row, row_size), np.int64).tolist()
        with _turns.tracing:
            tracer = Tracer(code, self, self.words[_SAMPLE], inputs)
            with switched(tracing, "tracer", tracer):
                tracer.finish(self.program.body(tracer))
            code.add(tracer.blocks)
            self.program.traces += 1
            if code.version == self.version:
                raise NotTraceable("the interpreter has stopped on a path that is traced already")
            if len(code.words) > _MOST_INSTRUCTIONS * INSTRUCTION_SIZE:
                self.program.code = Code()

    def _make_room(self) -> None:
        if self.words[_LOGGED] == len(self.log):
            self.log = np.resize(self.log, 2 * len(self.log))
            return
        self.room = np.empty(4 * len(self.room), np.uint8)  # the earlier samples' jobs stay in the old one
        self.objects.append(self.room)
        self.words[_WORD["low"]], self.words[_WORD["high"]] = (
            address_of(self.room),
            address_of(self.room) + len(self.room),
        )

    def _start_sample_again(self) -> None:
        self._load(self.code)
        for name, value in zip(("code", "registers", "log", "log_size", "position"), (*self.head, 0), strict=True):
            self.words[_WORD[name]] = value
