"""The two ways in which a plan runs: frozen, as its jobs alone, and live, as a call's program."""

import contextlib
from collections.abc import Sequence
from typing import Any

import PIL.Image
import torch

from ...core.errors import InvalidArgument
from ...core.roles import PICTURES
from ...core.simulation import SIMULATED
from ...core.spec import Spec
from ...engine.border import memory_of, role_of, tag, untag
from ...engine.cpu.frozen import CpuRunner
from ...engine.freezing import FrozenJobs, origin_of
from ...engine.gpu.devices import device_name
from ...engine.program.pinned import PinnedProgram
from ...engine.tagged import TaggedArray
from .. import draws
from ..segments import Segment, known_parts, why_untraceable
from ..steps import is_called_as_usual
from ..structure import Structure, outline
from ..traced_sample import Settings
from .calls import Call, Outputs, Results, write
from .slots import Slot, is_packed

_FIRST_RUNS = 8
"""How often planning runs a live pipeline's program, so that its usual branches are traced before the first submit."""


class Way:
    live_steps: tuple[str, ...] = ()
    has_run_one = False
    """Whether it has `run_one(x, out, x's address, out's address)`, a quicker `run` for one input and one output.

    That returns None once `out` is written, and else the `Results` to give to `finished`.
    """

    def __init__(self, specs: list[Spec], structure: Structure, kinds: list[type]) -> None:
        """The spec of each result, how they are nested, and the class of each."""
        self.specs, self.structure, self.kinds = specs, structure, kinds
        names = ["out"] if self.structure is None else [f"out[{i}]" for i in range(len(self.specs))]
        self.slots = [Slot(name, spec, written=True) for name, spec in zip(names, self.specs, strict=True)]
        self.allocators = [slot.allocator(kind) for slot, kind in zip(self.slots, kinds, strict=True)]

    def new_outputs(self) -> list[Any]:
        return [allocate()[0] for allocate in self.allocators]

    def run(self, inputs: Sequence[Any], outs: Sequence[Any] | None, addresses: Sequence[int]) -> Sequence[Any]:
        """Everything has been checked. `addresses` are those of the inputs, and of `outs` if there are any."""
        raise NotImplementedError


class Frozen(Way):
    """Only kernels run."""

    def __init__(self, like: Way, frozen: FrozenJobs) -> None:
        super().__init__(like.specs, like.structure, like.kinds)
        self.runner: Any
        if (gpu := self.slots[0].gpu) is not None:
            from ...engine.gpu.frozen import GpuRunner  # imports the CUDA packages

            self.runner = GpuRunner(frozen, gpu)
        else:
            self.runner, self.has_run_one = CpuRunner(frozen), self.structure is None

    def run_one(self, x: Any, out: Any, start: int, place: int) -> None:
        self.runner.run((x, out), (start, place))

    def run(self, inputs: Sequence[Any], outs: Sequence[Any] | None, addresses: Sequence[int]) -> Sequence[Any]:
        if outs is None:
            outs = self.new_outputs()
            addresses = [*addresses, *map(origin_of, outs)]
        self.runner.run((inputs, outs), tuple(addresses))
        return outs


class Live(Way):
    """The pipeline runs as in a plain call, and its last pass writes the outputs."""

    def __init__(self, like: Way, live_steps: Sequence[str], call: Call) -> None:
        super().__init__(like.specs, like.structure, like.kinds)
        self.live_steps, self.call, self._form = tuple(live_steps), call, repr(self.structure)

    def prepare(self, inputs: Sequence[Any], trial: Results, runs: bool) -> None:
        """Make a transform's programs now. Without `runs` it holds a user's code, which must not see a blank image."""
        pipeline: Any = self.call.pipeline
        parts = known_parts(pipeline, None, samples=_FIRST_RUNS) if is_called_as_usual(pipeline) else []
        segment = parts[0] if len(parts) == 1 else None
        if isinstance(segment, Segment) and len(inputs) == 1 and not (pipeline.device or segment.device):
            self._pin(segment, pipeline.layout or self.call.layout, inputs[0], trial)
        # The draw that meets a fault of the pipeline's will report it.
        with contextlib.suppress(ValueError), draws.drawing_from(torch.Generator()):
            for _ in range(_FIRST_RUNS if runs and self.slots[0].gpu is None else 0):
                outs = self.new_outputs()
                if self.has_run_one:
                    self.run_one(inputs[0], outs[0], origin_of(inputs[0]), origin_of(outs[0]))
                else:
                    self.run(inputs, outs, ())

    def _pin(self, segment: Segment, layout: str | None, x: Any, trial: Results) -> None:
        """Where one program does it all, a submit needs to tell that only two addresses."""
        result = trial.leaves[0]
        if trial.structure is not None or type(result) is not TaggedArray or role_of(x) not in PICTURES:
            return
        image, container = tag(x, layout), result.container
        if self.slots[0].gpu is None and not why_untraceable(image) and container.mode is container.like is None:
            target = TaggedArray(memory_of(self.new_outputs()[0], result.layout), container)
            self.pinned = PinnedProgram(segment.programs, Settings(layout, None), image, target, Outputs)
            self.has_run_one = True

    def run_one(self, x: Any, out: Any, start: int, place: int) -> Results | None:
        pinned = self.pinned
        if torch.get_default_dtype() is not pinned.default_dtype:  # draws differ, so it is another program
            return self.call.results((x,))
        other = pinned.run(x, start, out, place, draws.state.generator or torch.default_generator)
        return None if other is None else Results([other], None, are_images=False)

    def run(self, inputs: Sequence[Any], outs: Sequence[Any] | None, addresses: Sequence[int]) -> Sequence[Any]:
        outputs = Outputs(self.slots, outs or ())
        results = self.call.results(inputs, outputs)
        for index, (leaf, out) in enumerate(zip(results.leaves, outputs.outs, strict=False)):
            if leaf is not out and outputs.holds(leaf):  # a leaf that no step took has thrown off the count
                results.leaves[index] = leaf.clone() if isinstance(leaf, torch.Tensor) else leaf.copy()
        return self.finished(results, inputs, outs)

    def finished(self, results: Results, inputs: Sequence[Any], outs: Sequence[Any] | None) -> Sequence[Any]:
        """Check the results, and put those that are not there yet into `outs`, or into memory of their own."""
        self._check(results)
        if outs is None:
            return [self._own(leaf, i, inputs) for i, leaf in enumerate(results.leaves)]
        for leaf, out, spec in zip(results.leaves, outs, self.specs, strict=True):
            if leaf is not out:
                write(leaf, out, spec.layout)
        return outs

    def _own(self, leaf: Any, index: int, inputs: Sequence[Any]) -> Any:
        """A result as `output_spec` describes it, and no view of an input."""
        value = untag(leaf)
        if isinstance(value, PIL.Image.Image):
            return value.copy() if any(value is given for given in inputs) else value
        origin = origin_of(value)
        arrays = (given for given in inputs if not isinstance(given, PIL.Image.Image))
        if is_packed(value) and not any(0 <= origin - origin_of(given) < given.nbytes for given in arrays):
            return value
        write(value, out := self.allocators[index]()[0], self.specs[index].layout)
        like = getattr(getattr(leaf, "container", None), "like", None)
        return out if like is None else like.wrap(out, like)

    def _check(self, results: Results) -> None:
        try:
            if repr(results.structure) != self._form:  # equality would overlook the order of a dict's keys
                raise InvalidArgument(f"expected the form {outline(self.structure)}, got {outline(results.structure)}")
            for (shape, dtype, _, device), slot in zip(results.forms(), self.slots, strict=True):
                # In the simulator, a tensor does not show its device.
                slot.check_form(shape, dtype, device_name(slot.gpu) if SIMULATED else device)
        except InvalidArgument as error:
            raise InvalidArgument(
                f"the pipeline, with {', '.join(self.live_steps)}, gave another result than it was planned for: "
                f"expected {str(error).partition('expected ')[2]}"
            ) from None
